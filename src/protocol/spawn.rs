//! How the gateway gets workers: what it tells the launcher and a fork server, and how a new worker answers.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ParseTask;
use super::probe::Probe;
use crate::model::catalog::ParserRule;
use crate::model::walls::{InForce, Walls};

/// The argument that makes the program a launcher.
pub const LAUNCHER_ARGUMENT: &str = "__launcher";

/// The launcher's two requests. Each is one byte, and comes with a socket for the answer.
pub const START_FORK_SERVER: u8 = 0;
pub const READ_RULES: u8 = 1;

/// A fork server is asked for a worker by a module's hash. This asks for one with no module, which can only probe.
pub const NO_MODULE: [u8; 32] = [0; 32];
/// And this asks for a checker.
pub const CHECKER: [u8; 32] = [1; 32];

/// The longest that compiling one module may take.
pub const COMPILE_TIME_LIMIT: Duration = Duration::from_secs(180);

/// What the launcher is told, once, before the gateway has read any request.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Setup {
    pub cache_dir: Option<PathBuf>,
    pub parsers: Option<PathBuf>,
    /// Read again on a reload, which the gateway can no longer do itself.
    pub config_file: Option<PathBuf>,
    /// Modules that are being checked or fuzzed. They come last in the catalog, whatever they share with the others.
    pub on_trial: Vec<PathBuf>,
    /// Goes to each fork server apart from the rest, since a reload may change it.
    #[serde(skip)]
    pub rules: Vec<ParserRule>,
    /// Have the next worker forked and jailed before its job arrives.
    pub keeps_spares: bool,
    pub preload: Preload,
    /// How many modules are compiled at once.
    pub compilers: usize,
    pub module_memory: u64,
    pub walls: Walls,
}

/// The modules that a fork server loads before it takes the first job.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Preload {
    /// Each is loaded when a job needs it.
    None,
    /// So that a faulty one stops a start or a reload. Built-in modules that the cache lacks are compiled afterwards.
    Added,
    All,
}

impl Setup {
    /// The cores are counted here, since the fork server cannot read the cgroup.
    pub fn preloading(self, preload: Preload) -> Self {
        let compilers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
        Self { preload, compilers, ..self }
    }

    /// Whether the launcher's children must open the operator's files. A reload may find those anywhere, as when a link
    /// has been turned to a new folder, and Landlock can grant only what is there now.
    pub fn reads_files(&self) -> bool {
        self.config_file.is_some() || self.parsers.is_some() || !self.on_trial.is_empty()
    }
}

/// The one thing that a worker is asked to do. The gateway lends the [`ParseTask`] that the worker then owns.
#[derive(Serialize, Deserialize)]
pub enum Task<P = Box<ParseTask>> {
    Parse(P),
    Probe(Probe),
}

/// A new worker's first message: the walls around it, or why it cannot work.
pub type Ready = Result<InForce, NotReady>;

#[derive(Clone, Serialize, Deserialize)]
pub enum NotReady {
    /// The fork server is compiling the module, and another message will follow.
    Compiling,
    /// The fork failed, so the fork server answers in its place.
    NoProcess,
    Failed(String),
}
