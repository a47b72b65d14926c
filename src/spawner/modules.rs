//! The modules that a fork server holds. Each comes from the cache, or else from a compiler that runs beside the jobs.

use std::collections::VecDeque;

use wasmtime::Engine;

use super::cache::Cache;
use super::compile::{Compiler, link};
use super::sources::ModuleSource;
use crate::jail::os;
use crate::model::catalog::{Catalog, ParserRule};
use crate::model::problem::Cause;
use crate::protocol::spawn::{NotReady, Preload, Setup};
use crate::worker::{self, Instance, Sandbox};

pub struct Modules {
    engine: Engine,
    setup: Setup,
    cache: Cache,
    sources: Vec<ModuleSource>,
    loaded: Vec<Option<Sandbox>>,
    /// The indexes of those that are being compiled, oldest first, and of those that wait for their turn.
    compiling: Vec<(usize, Compiler)>,
    queued: VecDeque<usize>,
    selected: Option<usize>,
    fresh: Option<Instance>,
}

/// A module's index, and how its compiling has ended.
pub type Compiled = (usize, Result<(), NotReady>);

impl Modules {
    pub fn load(setup: &Setup, rules: &[ParserRule]) -> Result<Self, String> {
        let engine = worker::engine().map_err(|error| format!("cannot set up wasmtime: {error:#}"))?;
        let mut sources = super::gather(setup.parsers.as_deref(), rules)?;
        sources.extend(setup.on_trial.iter().map(|path| ModuleSource::read(path)).collect::<Result<Vec<_>, _>>()?);
        super::confine::fork_server(setup)?;
        let mut modules = Self {
            cache: Cache::open(setup.cache_dir.as_deref(), &engine),
            engine,
            setup: setup.clone(),
            loaded: sources.iter().map(|_| None).collect(),
            sources,
            compiling: Vec::new(),
            queued: VecDeque::new(),
            selected: None,
            fresh: None,
        };
        modules.preload().map_err(|failure| match failure {
            NotReady::Failed(cause) => cause,
            _ => Cause::NoProcess.to_string(),
        })?;
        Ok(modules)
    }

    fn preload(&mut self) -> Result<(), NotReady> {
        let preload = self.setup.preload;
        if preload == Preload::None {
            return Ok(());
        }
        let is_awaited = |index: &usize| preload == Preload::All || self.sources[*index].parser.origin.is_some();
        let (awaited, mut behind): (Vec<_>, Vec<_>) = (0..self.sources.len()).partition(is_awaited);
        awaited.into_iter().for_each(|index| self.load_or_queue(index));
        while !(self.compiling.is_empty() && self.queued.is_empty()) {
            self.start_compilers().into_iter().try_for_each(|(_, outcome)| outcome)?;
            self.finish_compiler(0).1?;
        }
        // Most servers are never asked for a second opinion.
        behind.retain(|index| !self.sources[*index].parser.is_second_opinion());
        behind.into_iter().for_each(|index| self.load_or_queue(index));
        Ok(())
    }

    pub fn catalog(&self) -> Catalog {
        Catalog { parsers: self.sources.iter().map(|source| source.parser.clone()).collect() }
    }

    pub fn index_of(&self, hash: [u8; 32]) -> Option<usize> {
        self.sources.iter().position(|source| source.parser.sha256 == hash)
    }

    /// Whether the module is loaded now. If not, it is being compiled, or is the next to be.
    pub fn want(&mut self, index: usize) -> bool {
        self.load_or_queue(index);
        if let Some(position) = self.queued.iter().position(|queued| *queued == index) {
            self.queued.remove(position);
            self.queued.push_front(index);
        }
        self.loaded[index].is_some()
    }

    fn load_or_queue(&mut self, index: usize) {
        let is_on_its_way = self.queued.contains(&index) || self.compiling.iter().any(|(known, _)| *known == index);
        if self.loaded[index].is_some() || is_on_its_way {
            return;
        }
        let code = self.cache.get(self.sources[index].parser.sha256);
        self.loaded[index] = code.and_then(|code| link(&self.engine, &code).ok());
        self.queued.extend(self.loaded[index].is_none().then_some(index));
        // So that no fork has to copy the page tables of what was read.
        os::trim_heap();
    }

    /// Starts as many as there is room for, and returns those that could not be started.
    pub fn start_compilers(&mut self) -> Vec<Compiled> {
        let mut failed = Vec::new();
        while self.compiling.len() < self.setup.compilers
            && let Some(index) = self.queued.pop_front()
        {
            match Compiler::start(&self.engine, &self.sources[index].wasm, &self.setup) {
                Ok(compiler) => self.compiling.push((index, compiler)),
                Err(failure) => failed.push((index, Err(failure))),
            }
        }
        failed
    }

    pub fn compilers(&self) -> impl Iterator<Item = &Compiler> {
        self.compiling.iter().map(|(_, compiler)| compiler)
    }

    /// Waits for the compiler at `position` among [`Self::compilers`].
    pub fn finish_compiler(&mut self, position: usize) -> Compiled {
        let (index, compiler) = self.compiling.remove(position);
        let source = &self.sources[index];
        let outcome = compiler.finish(source).and_then(|code| {
            self.loaded[index] = Some(link(&self.engine, &code).map_err(|flaw| source.cannot_load(&flaw))?);
            self.cache.put(source.parser.sha256, &code);
            Ok(())
        });
        os::trim_heap();
        (index, outcome.map_err(NotReady::Failed))
    }

    /// Makes a loaded module the one that the next fork inherits, with an instance ready to run.
    pub fn select(&mut self, index: usize) -> (&Sandbox, &mut Option<Instance>) {
        let sandbox = self.loaded[index].as_ref().expect("a worker is forked only once its module is loaded");
        if self.selected != Some(index) {
            // A fork takes time for each page that it inherits.
            if let Some(previous) = self.selected.replace(index).and_then(|previous| self.loaded[previous].as_ref()) {
                os::set_inherited(previous.image(), false);
            }
            os::set_inherited(sandbox.image(), true);
            // If this fails the worker tries again, and can say why.
            self.fresh = sandbox.instantiate(self.setup.module_memory).ok();
        }
        (sandbox, &mut self.fresh)
    }
}
