//! What the evidence shows, under which conditions, and what it does not.

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde::Serialize;

use super::exceptions::{ExceptionEntry, State};
use super::{Found, Test, Verdict};
use crate::model::catalog::Parser;
use crate::model::walls::Wall;
use crate::value::text::{count, hex};

/// A module, a library and its version on each line.
const LIBRARIES: &str = include_str!("../../../builtin/libraries.txt");

const NOT_COVERED: [&str; 7] = [
    "A server that is already running. This tests the configuration that it was given, in processes of its own.",
    "Side channels, such as timing or a shared processor cache.",
    "Flaws in the kernel, which every process here relies on.",
    "A parser that lies about values. Rows are checked for their form, and not against the file.",
    "Misuse of what a key may rightly do, or of a key that was stolen.",
    "The network between callers and the server: rowgate speaks plain HTTP, and relies on a proxy for TLS.",
    "What an application does with the rows. They are still a stranger's text.",
];

#[derive(Serialize)]
pub struct Claim {
    pub holds: bool,
    pub statement: &'static str,
    pub withdrawn_because: Vec<String>,
    pub made_at: String,
    pub rowgate: &'static str,
    pub wasmtime: &'static str,
    pub kernel: String,
    pub user_id: u32,
    /// Whether each is in force.
    pub walls: BTreeMap<String, bool>,
    pub landlock_version: Option<u8>,
    pub modules: Vec<ModuleFacts>,
    pub not_tested: Vec<String>,
    pub not_covered: [&'static str; 7],
}

#[derive(Serialize)]
pub struct ModuleFacts {
    pub name: String,
    pub version: String,
    pub sha256: String,
    pub origin: String,
    pub formats: Vec<String>,
    /// Each name and version. They are not known for an added module.
    pub libraries: Option<Vec<String>>,
}

impl Claim {
    pub(super) fn new(found: &Found, tests: &[Test], exceptions: &[ExceptionEntry]) -> Self {
        let with = |verdict| tests.iter().filter(move |test| test.result == verdict);
        let all_walls = || Wall::ALL.into_iter();
        let mut withdrawn_because = Vec::new();
        if let failed @ 1.. = with(Verdict::Failed).count() {
            withdrawn_because.push(format!("{} failed", count(failed as u64, "test")));
        }
        for wall in all_walls().filter(|wall| found.available.has(*wall)) {
            if !with(Verdict::Passed).any(|test| test.wall == Some(wall)) {
                withdrawn_because.push(format!("no test shows that the {wall} wall stands"));
            }
        }
        if !found.stands(Wall::Landlock) && !found.stands(Wall::Seccomp) {
            withdrawn_because.push("with neither Landlock nor seccomp, nothing holds code that escapes wasm".into());
        }
        for (what, folder) in found.misplaced() {
            withdrawn_because.push(format!("the {what} is inside the {folder}, where the gateway may write"));
        }
        for ExceptionEntry { exception, state, .. } in exceptions {
            match state {
                State::Overdue => withdrawn_because
                    .push(format!("the exception for {} was due for review on {}", exception.allows, exception.review)),
                State::Missing => {
                    withdrawn_because.push(format!("the config has no exception for {}", exception.allows))
                }
                State::Open | State::Unused => {}
            }
        }
        let (holds, system) = (withdrawn_because.is_empty(), rustix::system::uname());
        Self {
            holds,
            statement: if holds {
                "Jobs are isolated under these conditions."
            } else {
                "The claim of isolation is withdrawn."
            },
            withdrawn_because,
            made_at: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            rowgate: env!("CARGO_PKG_VERSION"),
            wasmtime: wasmtime_environ::VERSION,
            kernel: [system.sysname(), system.release(), system.machine()].map(|part| part.to_string_lossy()).join(" "),
            user_id: rustix::process::geteuid().as_raw(),
            walls: all_walls().map(|wall| (wall.to_string(), found.stands(wall))).collect(),
            landlock_version: found.available.landlock,
            modules: found.catalog.parsers.iter().map(module).collect(),
            not_tested: with(Verdict::NotTested).map(|test| test.name.clone()).collect(),
            not_covered: NOT_COVERED,
        }
    }
}

fn module(parser: &Parser) -> ModuleFacts {
    let manifest = &parser.manifest;
    let own = LIBRARIES.lines().filter_map(|line| line.strip_prefix(&manifest.name)?.strip_prefix(' '));
    ModuleFacts {
        name: manifest.name.clone(),
        version: manifest.version.clone(),
        sha256: hex(&parser.sha256),
        origin: parser.origin.clone().unwrap_or_else(|| "built in".into()),
        formats: manifest.formats.iter().map(|format| format.name.clone()).collect(),
        libraries: parser.origin.is_none().then(|| own.map(Into::into).collect()),
    }
}
