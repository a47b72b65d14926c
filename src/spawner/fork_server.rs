//! The fork server: holds the compiled modules, and forks workers and checkers. No job's data passes through it.
//!
//! A request is a module's hash and two sockets. The worker gets the first. The second is its leash: when the gateway
//! lets go of that, the worker is killed, and its exit status is sent back.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

use super::compile::Modules;
use crate::checker;
use crate::jail::{Jail, os, socket};
use crate::model::catalog::{Catalog, ParserRule};
use crate::protocol;
use crate::protocol::spawn::{CHECKER, NO_MODULE, NotReady, Ready, Setup};
use crate::worker::{self, LoadedModule};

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
        ForkServer { jail: Jail::for_worker(setup), modules, running: Vec::new(), dying: Vec::new() }.serve(control);
    }
}

struct ForkServer {
    jail: Jail,
    modules: Modules,
    running: Vec<Leashed>,
    dying: Vec<Leashed>,
}

impl ForkServer {
    fn serve(mut self, control: &UnixStream) {
        let soon = Duration::from_millis(1).try_into().ok();
        loop {
            let leashes = self.running.iter().map(|running| &running.leash);
            let mut watched: Vec<_> =
                leashes.chain([control]).map(|socket| PollFd::new(socket, PollFlags::IN)).collect();
            if poll(&mut watched, soon.as_ref().filter(|_| !self.dying.is_empty())).is_err() {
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
                let Ok((module, descriptors)) = socket::receive(control) else { return self.end_all() };
                if let Ok([socket, leash]) = <[_; 2]>::try_from(descriptors) {
                    self.fork_worker(module, socket.into(), leash.into());
                }
            }
        }
    }

    fn fork_worker(&mut self, hash: [u8; 32], socket: UnixStream, leash: UnixStream) {
        let module = match (hash != NO_MODULE && hash != CHECKER).then(|| self.modules.select(hash)).transpose() {
            Ok(module) => module,
            Err(cause) => return drop(protocol::write_json(&socket, &Ready::Err(NotReady::Failed(cause)))),
        };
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
            Err(_) => drop(protocol::write_json(&socket, &Ready::Err(NotReady::NoProcess))),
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
