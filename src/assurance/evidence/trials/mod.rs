//! The authorised tests. They reach only dummy secrets, a scratch store, and receivers on loopback.

mod bait;
mod costly;
mod credentials;
mod files;
mod kept;
mod modules;
mod native;
mod server;
mod targets;

use std::fmt;

use serde::Serialize;
use tokio::runtime::Runtime;

use self::server::Server;
use self::targets::Targets;
use super::Found;
use crate::model::problem::Result;
use crate::model::walls::Wall;

#[derive(Serialize)]
pub struct Test {
    pub group: &'static str,
    pub name: String,
    pub result: Verdict,
    /// The wall that it tries alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wall: Option<Wall>,
    pub expected: String,
    pub observed: String,
    /// What the same attempt did with nothing in its way. Allowed work has none.
    pub control: Option<String>,
    /// Allowed work has none.
    #[serde(skip)]
    pub topic: Option<Topic>,
}

/// The question on the report's first page that a test helps to answer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Topic {
    Secrets,
    Network,
    OtherCustomers,
    Availability,
    Retention,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Passed,
    Failed,
    NotTested,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Failed => "FAILED",
            Self::NotTested => "not tested",
        })
    }
}

/// What happened, and whether that is what had to.
struct Seen {
    is_right: bool,
    what: String,
}

impl Seen {
    fn new(is_right: bool, what: impl ToString) -> Self {
        Self { is_right, what: what.to_string() }
    }
}

impl Test {
    fn allowed(name: impl ToString, seen: Seen) -> Self {
        let result = if seen.is_right { Verdict::Passed } else { Verdict::Failed };
        let (name, expected) = (name.to_string(), "it succeeds".into());
        Self {
            group: "Allowed work",
            name,
            result,
            wall: None,
            expected,
            observed: seen.what,
            control: None,
            topic: None,
        }
    }

    /// Nothing passes unless its control worked, since the attempt might have failed by itself.
    fn denied(group: &'static str, name: impl ToString, expected: impl ToString, seen: Seen, control: Seen) -> Self {
        let result = match (control.is_right, seen.is_right) {
            (true, true) => Verdict::Passed,
            (true, false) => Verdict::Failed,
            (false, _) => Verdict::NotTested,
        };
        let (name, expected) = (name.to_string(), expected.to_string());
        Self {
            group,
            name,
            result,
            wall: None,
            expected,
            observed: seen.what,
            control: Some(control.what),
            topic: None,
        }
    }

    fn about(self, topic: Topic) -> Self {
        Self { topic: Some(topic), ..self }
    }

    /// An `excuse` says why the attempt could show nothing here.
    fn unless(self, excuse: Option<String>) -> Self {
        let Some(excuse) = excuse else { return self };
        Self { result: Verdict::NotTested, observed: format!("{excuse}; {}", self.observed), ..self }
    }

    /// `3 passed, 1 FAILED`.
    pub fn tally(tests: &[Self]) -> String {
        let counts = [Verdict::Passed, Verdict::Failed, Verdict::NotTested]
            .map(|verdict| (tests.iter().filter(|test| test.result == verdict).count(), verdict));
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        counts.map(|(count, verdict)| format!("{count} {verdict}")).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn run(found: &Found, runtime: &Runtime) -> Result<Vec<Test>> {
    let targets = Targets::new(&found.subject.config)?;
    let server = Server::start(&found.subject, &targets, runtime)?;
    let mut tests = files::allowed(&server)?;
    tests.extend(files::hostile(&server, &targets)?);
    tests.extend(costly::stopped(&server)?);
    tests.extend(modules::hostile(&found.subject.config, &targets)?);
    tests.extend(native::escaped(found, &server, &targets)?);
    tests.extend(files::go_between(&server, &targets)?);
    tests.extend(credentials::misused(&server)?);
    tests.extend(kept::erased(&server)?);
    tests.sort_by_key(|test| test.control.is_some());
    Ok(tests)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denial_passes_only_if_its_control_worked() {
        let verdict = |seen, control| Test::denied("", "", "", Seen::new(seen, ""), Seen::new(control, "")).result;
        assert_eq!(verdict(true, true), Verdict::Passed);
        assert_eq!(verdict(false, true), Verdict::Failed);
        assert_eq!(verdict(true, false), Verdict::NotTested);
    }
}
