//! Asking for workers, and holding them on a leash.

mod cancel;
mod checker;
mod launcher;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use self::cancel::{Cancel, CancelOnDrop};
pub use self::checker::Checker;
use self::launcher::Launcher;
use super::sync::lock;
use super::verify::{self, Untrusted};
use crate::jail::socket::{self, DeadlineReader, DeadlineWriter};
use crate::model::catalog::{Catalog, Parser, ParserRule};
use crate::model::problem::{Cause, Problem, Result};
use crate::model::walls::InForce;
use crate::protocol::probe::Probe;
use crate::protocol::spawn::{COMPILE_TIME_LIMIT, NO_MODULE, NotReady, Ready, Setup, Task};
use crate::protocol::{self, ParseTask};

/// For things that take milliseconds unless a process is stuck.
const TIMEOUT: Duration = Duration::from_secs(10);
const SPARE_TIME: Duration = Duration::from_secs(10);
/// Lets a worker run ahead of the gateway by a few frames.
const SOCKET_BUFFER: usize = 2 << 20;

pub struct Workers {
    /// Dropped first, since the launcher waits for its fork server to end.
    current: Mutex<Arc<Generation>>,
    /// Held while a fork server starts, which may take seconds. `current` is not, since async handlers take that.
    replacing: Mutex<()>,
    launcher: Launcher,
    keeps_spares: bool,
}

/// One fork server, with the modules that it holds.
pub struct Generation {
    control: UnixStream,
    pub catalog: Catalog,
    rules: Vec<ParserRule>,
    /// At most one for each module, with the time when it was forked.
    spares: Mutex<HashMap<[u8; 32], (Worker, Instant)>>,
}

impl Workers {
    /// Call it on the main thread, before any other is started.
    pub fn start(setup: &Setup) -> Result<Self> {
        let launcher = Launcher::start(setup).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Cause::NoProcess.into(),
            _ => Problem::internal(format_args!("cannot start the launcher: {error}")),
        })?;
        let current = Mutex::new(Generation::start(&launcher, setup.rules.clone())?);
        Ok(Self { launcher, current, replacing: Mutex::default(), keeps_spares: setup.keeps_spares })
    }

    /// Reads the parsers' folder and rules again. Jobs under way finish on the old set, which stays if this fails.
    pub fn reload(&self) -> Result {
        let _replacing = lock(&self.replacing);
        let rules = self.launcher.read_rules()?.map_err(Problem::internal)?;
        let fresh = Generation::start(&self.launcher, rules)?;
        *lock(&self.current) = fresh;
        Ok(())
    }

    pub fn current(&self) -> Arc<Generation> {
        lock(&self.current).clone()
    }

    pub fn lifeline(&self) -> io::Result<UnixStream> {
        self.launcher.lifeline()
    }

    /// Jails a worker, to see that it can be done.
    pub fn check_jail(&self) -> Result<InForce> {
        self.ready(self.current(), NO_MODULE, |_| Ok(())).map(|(_, walls)| walls)
    }

    /// Has a parser compiled and linked now, to see that it can be done.
    pub fn prepare(&self, parser: &Parser) -> Result {
        self.ready(self.current(), parser.sha256, |_| Ok(())).map(drop)
    }

    /// Gives a task to a fresh worker that holds `parser`.
    pub fn parse(
        &self,
        generation: &Arc<Generation>,
        parser: &Parser,
        task: &ParseTask,
        upload: BorrowedFd<'_>,
    ) -> Result<Worker> {
        let task = Task::Parse(task);
        self.ready(generation.clone(), parser.sha256, |worker| worker.give(&task, &[upload])).map(|(worker, _)| worker)
    }

    pub fn probe(&self, probe: Probe, upload: BorrowedFd<'_>) -> Result<Worker> {
        let task = Task::Probe(probe);
        self.ready(self.current(), NO_MODULE, |worker| worker.give(&task, &[upload])).map(|(worker, _)| worker)
    }

    fn ready(
        &self,
        mut generation: Arc<Generation>,
        module: [u8; 32],
        give: impl Fn(&Worker) -> io::Result<()>,
    ) -> Result<(Worker, InForce)> {
        // A spare may have died, then the fork server, and each costs one try.
        let mut tries = 0;
        loop {
            let started = generation.take(module).and_then(|worker| {
                let ready = worker.wait_until_ready()?;
                if ready.is_ok() {
                    give(&worker)?;
                }
                Ok((worker, ready))
            });
            match started {
                Ok((_, Err(NotReady::NoProcess))) => {
                    // A spare is a process too, and may be the answer to an earlier fork that failed.
                    lock(&generation.spares).clear();
                    if tries > 0 {
                        return Err(Cause::NoProcess.into());
                    }
                }
                Ok((_, Err(NotReady::Failed(cause)))) => return Err(Problem::internal(cause)),
                Ok((_, Err(NotReady::Compiling))) => return Err(Problem::internal("a worker never became ready")),
                Ok((mut worker, Ok(walls))) => {
                    if self.keeps_spares && module != NO_MODULE {
                        generation.keep_spare(module);
                    }
                    worker.generation = Some(generation);
                    return Ok((worker, walls));
                }
                Err(error) if tries == 2 => {
                    return Err(Problem::internal(format_args!("cannot start a worker: {error}")));
                }
                Err(_) if tries == 0 => lock(&generation.spares).clear(),
                Err(_) => generation = self.replace(&generation)?,
            }
            tries += 1;
        }
    }

    fn replace(&self, failed: &Arc<Generation>) -> Result<Arc<Generation>> {
        let _replacing = lock(&self.replacing);
        if Arc::ptr_eq(&self.current(), failed) {
            tracing::warn!("the fork server stopped answering; starting another");
            let fresh = Generation::start(&self.launcher, failed.rules.clone())?;
            *lock(&self.current) = fresh;
        }
        Ok(self.current())
    }
}

impl Generation {
    fn start(launcher: &Launcher, rules: Vec<ParserRule>) -> Result<Arc<Self>> {
        let failed = |error: io::Error| Problem::internal(format_args!("cannot start the fork server: {error}"));
        let control = launcher.start_fork_server().map_err(failed)?;
        control.set_write_timeout(Some(TIMEOUT))?;
        // If this fails, the answer says why.
        let _ = protocol::write_json(&control, &rules);
        let catalog =
            protocol::read_json::<Result<Catalog, String>>(&control).map_err(failed)?.map_err(Problem::internal)?;
        Ok(Arc::new(Self { control, catalog, rules, spares: Mutex::default() }))
    }

    fn take(&self, module: [u8; 32]) -> io::Result<Worker> {
        let spare = lock(&self.spares).remove(&module);
        spare.map_or_else(|| self.fork(module), |(spare, _)| Ok(spare))
    }

    fn keep_spare(&self, module: [u8; 32]) {
        if let Entry::Vacant(place) = lock(&self.spares).entry(module)
            && let Ok(spare) = self.fork(module)
        {
            place.insert((spare, Instant::now()));
        }
    }

    /// An idle server holds no worker.
    pub fn dismiss_idle_spares(&self) {
        lock(&self.spares).retain(|_, (_, forked)| forked.elapsed() < SPARE_TIME);
    }

    fn fork(&self, module: [u8; 32]) -> io::Result<Worker> {
        let ((socket, their_socket), (leash, their_leash)) = (UnixStream::pair()?, UnixStream::pair()?);
        // Only a matter of speed, and the kernel caps it.
        let _ = rustix::net::sockopt::set_socket_send_buffer_size(&their_socket, SOCKET_BUFFER);
        socket::send(&self.control, &module, &[their_socket.as_fd(), their_leash.as_fd()])?;
        Ok(Worker { socket: Arc::new(socket), leash, generation: None })
    }
}

/// A jailed process that is ready for one task. Dropping it kills the process.
pub struct Worker {
    socket: Arc<UnixStream>,
    /// The fork server holds the other end, and kills the worker when this one closes.
    leash: UnixStream,
    /// Keeps its fork server alive while it works, even one that has been replaced.
    generation: Option<Arc<Generation>>,
}

impl Worker {
    fn wait_until_ready(&self) -> io::Result<Ready> {
        match verify::read_ready(self.output(Instant::now() + TIMEOUT))? {
            Err(NotReady::Compiling) => verify::read_ready(self.output(Instant::now() + COMPILE_TIME_LIMIT + TIMEOUT)),
            ready => Ok(ready),
        }
    }

    fn give(&self, task: &Task<&ParseTask>, descriptors: &[BorrowedFd<'_>]) -> io::Result<()> {
        self.socket.set_write_timeout(Some(TIMEOUT))?;
        // One byte carries the descriptors. It goes with the task, so that the worker is woken once.
        let mut message = vec![0];
        protocol::write_json(&mut message, task)?;
        socket::send(&self.socket, &message, descriptors)
    }

    fn input(&self, deadline: Instant) -> impl Write + '_ {
        DeadlineWriter { socket: &self.socket, deadline }
    }

    /// What it sends, until the deadline.
    pub fn output(&self, deadline: Instant) -> Untrusted<impl Read + '_> {
        Untrusted::new(DeadlineReader { socket: &self.socket, deadline })
    }

    /// For a process that has stopped answering.
    pub fn why_it_died(self, cancel: &Cancel) -> Problem {
        if let Err(cancelled) = cancel.check() {
            return cancelled;
        }
        let Some(status) = self.finish() else {
            return Problem::internal("the process that starts workers died during this job; send the file again");
        };
        tracing::warn!(%status, "a worker died");
        Cause::WorkerDied(status).into()
    }

    /// Kills the process unless it has ended, and waits until it is gone. `None` if its fork server has gone too.
    pub fn finish(self) -> Option<ExitStatus> {
        self.leash.shutdown(Shutdown::Write).ok()?;
        let mut status = [0; 4];
        DeadlineReader { socket: &self.leash, deadline: Instant::now() + TIMEOUT }.read_exact(&mut status).ok()?;
        Some(ExitStatus::from_raw(i32::from_le_bytes(status)))
    }
}
