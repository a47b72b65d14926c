//! Turning modules into native code: from the cache, or by a jailed compiler that can be killed.
#![allow(unsafe_code)]

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use wasmtime::{Engine, Module};

use super::cache::Cache;
use super::sources::ModuleSource;
use crate::jail::socket::DeadlineReader;
use crate::jail::{Jail, os};
use crate::model::catalog::{Catalog, ParserRule};
use crate::model::problem::{Cause, death};
use crate::protocol::spawn::{COMPILE_TIME_LIMIT, Setup};
use crate::worker::{self, Instance, Sandbox};

const MAX_OUTPUT: u64 = 1 << 30;

/// The first byte of a compiler's answer.
const COMPILED: u8 = 1;
const REFUSED: u8 = 2;
const UNCONFINED: u8 = 3;

pub struct Modules {
    engine: Engine,
    setup: Setup,
    cache: Cache,
    sources: Vec<ModuleSource>,
    loaded: Vec<Option<Sandbox>>,
    selected: Option<usize>,
    fresh: Option<Instance>,
}

impl Modules {
    pub fn load(setup: &Setup, rules: &[ParserRule]) -> Result<Self, String> {
        let engine = worker::engine().map_err(|error| format!("cannot set up wasmtime: {error:#}"))?;
        let mut sources = super::gather(setup.parsers.as_deref(), rules)?;
        sources.extend(setup.on_trial.as_deref().map(ModuleSource::read).transpose()?);
        super::confine::fork_server(setup)?;
        let cache = Cache::open(setup.cache_dir.as_deref(), &engine);
        let loaded = sources.iter().map(|_| None).collect();
        let mut modules = Self { engine, setup: setup.clone(), cache, sources, loaded, selected: None, fresh: None };
        if setup.load_all {
            let all: Vec<usize> = (0..modules.sources.len()).collect();
            all.chunks(setup.compilers).try_for_each(|indexes| modules.load_together(indexes))?;
            // So that no fork has to copy its page tables.
            os::trim_heap();
        }
        Ok(modules)
    }

    pub fn catalog(&self) -> Catalog {
        Catalog { parsers: self.sources.iter().map(|source| source.parser.clone()).collect() }
    }

    /// Makes a module the one that the next fork inherits, with an instance ready to run.
    pub fn select(&mut self, hash: [u8; 32]) -> Result<(&Sandbox, &mut Option<Instance>), String> {
        let index = self.sources.iter().position(|source| source.parser.sha256 == hash);
        let index = index.ok_or("the parser for this file is no longer loaded; send it again")?;
        if self.loaded[index].is_none() {
            self.load_together(&[index])?;
        }
        let sandbox = self.loaded[index].as_ref().expect("loaded just above");
        if self.selected != Some(index) {
            // A fork takes time for each page that it inherits.
            if let Some(previous) = self.selected.replace(index).and_then(|previous| self.loaded[previous].as_ref()) {
                os::set_inherited(previous.image(), false);
            }
            os::set_inherited(sandbox.image(), true);
            // If this fails the worker tries again, and can say why.
            self.fresh = sandbox.instantiate(self.setup.module_memory).ok();
        }
        Ok((sandbox, &mut self.fresh))
    }

    fn load_together(&mut self, indexes: &[usize]) -> Result<(), String> {
        let mut compilers = Vec::new();
        for &index in indexes {
            let source = &self.sources[index];
            match self.cache.get(source.parser.sha256).and_then(|code| self.link(&code).ok()) {
                Some(sandbox) => self.loaded[index] = Some(sandbox),
                None => compilers.push((index, Compiler::start(&self.engine, &source.wasm, &self.setup)?)),
            }
        }
        for (index, compiler) in compilers {
            let source = &self.sources[index];
            let code = compiler.finish(source)?;
            self.loaded[index] = Some(self.link(&code).map_err(|flaw| source.cannot_load(&flaw))?);
            self.cache.put(source.parser.sha256, &code);
        }
        Ok(())
    }

    fn link(&self, code: &[u8]) -> Result<Sandbox, String> {
        // SAFETY: the bytes are the output of `precompile_module`, either straight from our own compiler process, or
        // from a cache that only this user can write and that has checked them against their checksum.
        let module = unsafe { Module::deserialize(&self.engine, code) }.map_err(|error| format!("{error:#}"))?;
        Sandbox::new(&module).inspect(|sandbox| os::set_inherited(sandbox.image(), false))
    }
}

struct Compiler {
    /// Until it has been waited for.
    process: Option<Pid>,
    answer: UnixStream,
    deadline: Instant,
}

impl Compiler {
    fn start(engine: &Engine, wasm: &[u8], setup: &Setup) -> Result<Self, String> {
        let jail = Jail::for_compiler(setup);
        let compile = |mut socket: UnixStream| {
            let (verdict, body) = match jail.enter().map(|_| engine.precompile_module(wasm)) {
                Ok(Ok(code)) => (COMPILED, code),
                Ok(Err(error)) => (REFUSED, format!("{error:#}").into_bytes()),
                Err(cause) => (UNCONFINED, cause.into_bytes()),
            };
            // The verdict comes last too, so that a cut-off answer is never taken for a whole one.
            let _ = std::io::Write::write_all(&mut socket, &[&[verdict], &body[..], &[verdict]].concat());
            os::exit(0)
        };
        let started = UnixStream::pair().and_then(|(answer, theirs)| Ok((os::fork(theirs.into(), compile)?, answer)));
        let (process, answer) = started.map_err(|error| match error.kind() {
            std::io::ErrorKind::WouldBlock => Cause::NoProcess.to_string(),
            _ => format!("cannot start the compiler: {error}"),
        })?;
        Ok(Self { process: Some(process), answer, deadline: Instant::now() + COMPILE_TIME_LIMIT })
    }

    fn finish(mut self, source: &ModuleSource) -> Result<Vec<u8>, String> {
        let mut answer = Vec::new();
        let read =
            DeadlineReader { socket: &self.answer, deadline: self.deadline }.take(MAX_OUTPUT).read_to_end(&mut answer);
        match (read, &answer[..]) {
            (Ok(_), [COMPILED, code @ .., COMPILED]) => Ok(code.into()),
            (Ok(_), [REFUSED, flaw @ .., REFUSED]) => Err(source.cannot_load(&String::from_utf8_lossy(flaw))),
            (Ok(_), [UNCONFINED, cause @ .., UNCONFINED]) => Err(String::from_utf8_lossy(cause).into()),
            (Ok(_), _) => {
                let how = self.end().map(death).unwrap_or_default();
                Err(source.cannot_load(&format!("the compiler ended before it had finished ({how})")))
            }
            (Err(_), _) => {
                Err(source.cannot_load(&format!("compiling it took over {} s", COMPILE_TIME_LIMIT.as_secs())))
            }
        }
    }

    /// Kills it unless it has ended, and says how it went.
    fn end(&mut self) -> Option<ExitStatus> {
        let process = self.process.take()?;
        let _ = kill_process(process, Signal::KILL);
        let (_, status) = waitpid(Some(process), WaitOptions::empty()).ok()??;
        Some(ExitStatus::from_raw(status.as_raw()))
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.end();
    }
}
