//! Whatever weakens the boundary, beside the config's exceptions for it.

use serde::Serialize;

use super::Found;
use crate::config::Exception;
use crate::model::walls::{Wall, Weakness};

#[derive(Serialize)]
pub struct ExceptionEntry {
    #[serde(flatten)]
    pub exception: Exception,
    pub state: State,
    /// What it covers here.
    pub covers: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Open,
    /// Nothing here needs it.
    Unused,
    Overdue,
    /// Something needs one, and the config has none.
    Missing,
}

struct Weak {
    weakness: Weakness,
    subject: Option<String>,
    what: String,
}

pub(super) fn list(found: &Found) -> Vec<ExceptionEntry> {
    let (config, weak) = (&found.subject.config, weaknesses(found));
    let declared = config.exceptions.iter().map(|exception| {
        let covered = weak.iter().filter(|weak| exception.covers(weak.weakness, weak.subject.as_deref()));
        let covers: Vec<_> = covered.map(|weak| weak.what.clone()).collect();
        let state = match () {
            () if exception.is_overdue() => State::Overdue,
            () if covers.is_empty() => State::Unused,
            () => State::Open,
        };
        ExceptionEntry { exception: exception.clone(), state, covers }
    });
    let missing = weak.iter().filter(|weak| !config.allows(weak.weakness, weak.subject.as_deref())).map(|weak| {
        let (owner, reason, review) = Default::default();
        let exception = Exception { allows: weak.weakness, subject: weak.subject.clone(), owner, reason, review };
        ExceptionEntry { exception, state: State::Missing, covers: vec![weak.what.clone()] }
    });
    declared.chain(missing).collect()
}

fn weaknesses(found: &Found) -> Vec<Weak> {
    let config = &found.subject.config;
    let weak = |weakness, subject: Option<&str>, what| Weak { weakness, subject: subject.map(Into::into), what };
    let walls = [(Wall::Landlock, Weakness::MissingLandlock), (Wall::Seccomp, Weakness::MissingSeccomp)];
    let walls = walls.into_iter().filter(|(wall, _)| !found.available.has(*wall));
    let mut all: Vec<_> =
        walls.map(|(wall, weakness)| weak(weakness, None, format!("this system has no {wall}"))).collect();
    for key in found.keys.iter().filter(|key| key.is_live() && key.budget.may_ignore_active) {
        all.push(weak(
            Weakness::ActiveIgnore,
            Some(&key.project),
            format!("key {} may read files with macros", key.id),
        ));
    }
    let local = crate::server::access::Caller::local(config);
    if found.keys.is_empty() && crate::server::http::may_go_without_keys(config) && local.budget.may_ignore_active {
        all.push(weak(Weakness::ActiveIgnore, Some(&local.project), "local callers may read files with macros".into()));
    }
    for (parser, replaced) in
        found.catalog.parsers.iter().filter_map(|parser| Some((parser, parser.replaces.as_ref()?)))
    {
        let what = format!("{} replaces the built-in {replaced} parser", parser.origin.as_deref().unwrap_or_default());
        all.push(weak(Weakness::ReplacedBuiltin, Some(replaced), what));
    }
    for server in found.servers().filter(|server| server.is_exposed()) {
        all.push(weak(
            Weakness::PlaintextStore,
            Some(server.store),
            format!("{} is reached without TLS", server.address),
        ));
    }
    all
}
