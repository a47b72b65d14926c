//! Turning a module into native code, by a jailed compiler that can be killed, and loading that code.
#![allow(unsafe_code)]

use std::io::Read;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};
use wasmtime::{Engine, Module};

use super::sources::ModuleSource;
use crate::jail::socket::DeadlineReader;
use crate::jail::{Jail, os};
use crate::model::problem::death;
use crate::protocol::spawn::{COMPILE_TIME_LIMIT, NotReady, Setup};
use crate::worker::Sandbox;

const MAX_OUTPUT: u64 = 1 << 30;

/// The first byte of a compiler's answer.
const COMPILED: u8 = 1;
const REFUSED: u8 = 2;
const UNCONFINED: u8 = 3;

/// `code` must come from [`Compiler::finish`], or from the cache that it was put into.
pub(super) fn link(engine: &Engine, code: &[u8]) -> Result<Sandbox, String> {
    // SAFETY: the bytes are the output of `precompile_module`, either straight from our own compiler process, or
    // from a cache that only this user can write and that has checked them against their checksum.
    let module = unsafe { Module::deserialize(engine, code) }.map_err(|error| format!("{error:#}"))?;
    Sandbox::new(&module).inspect(|sandbox| os::set_inherited(sandbox.image(), false))
}

pub struct Compiler {
    /// Until it has been waited for.
    process: Option<Pid>,
    /// It is written to only once the work is over.
    pub answer: UnixStream,
    pub deadline: Instant,
}

impl Compiler {
    pub fn start(engine: &Engine, wasm: &[u8], setup: &Setup) -> Result<Self, NotReady> {
        let jail = Jail::for_compiler(setup);
        let compile = |mut socket: UnixStream| {
            #[cfg(target_os = "linux")]
            let _ = rustix::thread::set_name(c"rowgate-compile");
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
            std::io::ErrorKind::WouldBlock => NotReady::NoProcess,
            _ => NotReady::Failed(format!("cannot start the compiler: {error}")),
        })?;
        Ok(Self { process: Some(process), answer, deadline: Instant::now() + COMPILE_TIME_LIMIT })
    }

    pub fn finish(mut self, source: &ModuleSource) -> Result<Vec<u8>, String> {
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
