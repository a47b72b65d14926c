//! The fork server: holds the compiled modules, and forks workers and checkers. No job's data passes through it.
//!
//! A request is a module's hash and two sockets. The worker gets the first. The second is its leash: when the gateway
//! lets go of that, the worker is killed, and its exit status is sent back.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::compile::Compiler;
use super::modules::{Compiled, Modules};
use crate::checker;
use crate::jail::{Jail, os, socket};
use crate::model::catalog::{Catalog, ParserRule};
use crate::protocol;
use crate::protocol::spawn::{CHECKER, NO_MODULE, NotReady, Ready, Setup};
use crate::worker::{self, LoadedModule};

struct Request {
    hash: [u8; 32],
    socket: UnixStream,
    leash: UnixStream,
}

struct Leashed {
    worker: Pid,
    leash: UnixStream,
}

pub fn main(control: &UnixStream, setup: &Setup) {
    #[cfg(target_os = "linux")]
    let _ = rustix::thread::set_name(c"rowgate-forks");
    let Ok(rules) = protocol::read_json::<Vec<ParserRule>>(control) else { return };
    let loaded = Modules::load(setup, &rules);
    let catalog: Result<Catalog, &String> = loaded.as_ref().map(Modules::catalog);
    if let (Ok(()), Ok(modules)) = (protocol::write_json(control, &catalog), loaded) {
        let (waiting, running, dying) = Default::default();
        ForkServer { jail: Jail::for_worker(setup), modules, waiting, running, dying }.serve(control);
    }
}

struct ForkServer {
    jail: Jail,
    modules: Modules,
    /// Each with the index of the module that it waits for.
    waiting: Vec<(usize, Request)>,
    running: Vec<Leashed>,
    dying: Vec<Leashed>,
}

impl ForkServer {
    fn serve(mut self, control: &UnixStream) {
        loop {
            for failed in self.modules.start_compilers() {
                self.answer_waiting(failed);
            }
            let leashes = self.running.iter().map(|running| &running.leash);
            let answers = self.modules.compilers().map(|compiler| &compiler.answer);
            let mut watched: Vec<_> =
                leashes.chain([control]).chain(answers).map(|socket| PollFd::new(socket, PollFlags::IN)).collect();
            if poll(&mut watched, self.longest_wait().and_then(|wait| wait.try_into().ok()).as_ref()).is_err() {
                continue;
            }
            let mut readable =
                watched.iter().map(|socket| !socket.revents().is_empty()).collect::<Vec<_>>().into_iter();
            for released in self.running.extract_if(.., |_| readable.next() == Some(true)) {
                // Until it is waited for, the id cannot pass to another process.
                let _ = kill_process(released.worker, Signal::KILL);
                self.dying.push(released);
            }
            self.reap();
            if readable.next() == Some(true) {
                let Ok((hash, descriptors)) = socket::receive(control) else { return self.end_all() };
                if let Ok([socket, leash]) = <[_; 2]>::try_from(descriptors) {
                    self.take(Request { hash, socket: socket.into(), leash: leash.into() });
                }
            }
            let is_over =
                |(compiler, has_answered): (&Compiler, _)| has_answered || compiler.deadline <= Instant::now();
            let over = self.modules.compilers().zip(readable).position(is_over);
            if let Some(position) = over {
                let compiled = self.modules.finish_compiler(position);
                self.answer_waiting(compiled);
            }
        }
    }

    fn longest_wait(&self) -> Option<Duration> {
        let deadlines =
            self.modules.compilers().map(|compiler| compiler.deadline.saturating_duration_since(Instant::now()));
        deadlines.chain((!self.dying.is_empty()).then_some(Duration::from_millis(1))).min()
    }

    /// A request for a module that has yet to be compiled is put aside, so that it holds up no other.
    fn take(&mut self, request: Request) {
        if request.hash == NO_MODULE || request.hash == CHECKER {
            return self.fork_worker(request, None);
        }
        match self.modules.index_of(request.hash) {
            Some(index) if self.modules.want(index) => self.fork_worker(request, Some(index)),
            Some(index) => {
                tell(&request.socket, NotReady::Compiling);
                self.waiting.push((index, request));
            }
            None => {
                let cause = "the parser for this file is no longer loaded; send it again";
                tell(&request.socket, NotReady::Failed(cause.into()));
            }
        }
    }

    fn answer_waiting(&mut self, (module, outcome): Compiled) {
        for (_, request) in self.waiting.extract_if(.., |(index, _)| *index == module).collect::<Vec<_>>() {
            match &outcome {
                Ok(()) => self.fork_worker(request, Some(module)),
                Err(failure) => tell(&request.socket, failure.clone()),
            }
        }
    }

    fn fork_worker(&mut self, Request { hash, socket, leash }: Request, module: Option<usize>) {
        let module = module.map(|index| self.modules.select(index));
        // The instance is taken only in the child, so this process keeps it for the next.
        let work = |socket| {
            if hash == CHECKER {
                checker::main(socket, &self.jail);
            }
            worker::main(
                socket,
                &self.jail,
                module.map(|(sandbox, fresh)| LoadedModule { sandbox, fresh: fresh.take() }),
            )
        };
        // With no descriptor to spare the socket closes, which the gateway sees.
        let Ok(theirs) = socket.try_clone() else { return };
        match os::fork(theirs.into(), work) {
            Ok(worker) => self.running.push(Leashed { worker, leash }),
            Err(_) => tell(&socket, NotReady::NoProcess),
        }
    }

    fn end_all(self) {
        for Leashed { worker, .. } in self.running.into_iter().chain(self.dying) {
            let _ = kill_process(worker, Signal::KILL);
            let _ = waitpid(Some(worker), WaitOptions::empty());
        }
    }

    fn reap(&mut self) {
        self.dying.retain_mut(|dying| match waitpid(Some(dying.worker), WaitOptions::NOHANG) {
            Ok(None) => true,
            Ok(Some((_, status))) => {
                // The gateway has usually stopped listening.
                let _ = dying.leash.write_all(&status.as_raw().to_le_bytes());
                false
            }
            Err(_) => false,
        });
    }
}

/// Answers in the place of a worker. The gateway may have stopped listening.
fn tell(socket: &UnixStream, why: NotReady) {
    let _ = protocol::write_json(socket, &Ready::Err(why));
}
