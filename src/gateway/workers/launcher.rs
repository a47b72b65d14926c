//! Starting the launcher, and asking it for fork servers.

use std::io::{self, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::jail::socket::{self, DeadlineReader};
use crate::model::catalog::ParserRule;
use crate::protocol;
use crate::protocol::spawn::{LAUNCHER_ARGUMENT, READ_RULES, START_FORK_SERVER, Setup};

/// The gateway's handle on the launcher process.
pub struct Launcher {
    socket: UnixStream,
    process: Child,
}

impl Launcher {
    /// Call it on the main thread: the launcher dies with the thread that starts it.
    pub fn start(setup: &Setup) -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let process = Command::new(program)
            .arg0("rowgate")
            .arg(LAUNCHER_ARGUMENT)
            .env_clear()
            .current_dir("/")
            // Out of reach of the terminal's Ctrl-C, so that the gateway decides when jobs end.
            .process_group(0)
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        protocol::write_json(&socket, setup)?;
        Ok(Self { socket, process })
    }

    /// Returns the socket of a new fork server. The request carries no path and no code.
    pub fn start_fork_server(&self) -> io::Result<UnixStream> {
        self.ask(START_FORK_SERVER)
    }

    /// The config file's `[[parser]]` entries as they now stand, or what is wrong with the file.
    pub fn read_rules(&self) -> io::Result<Result<Vec<ParserRule>, String>> {
        protocol::read_json(DeadlineReader {
            socket: &self.ask(READ_RULES)?,
            deadline: Instant::now() + Duration::from_secs(30),
        })
    }

    fn ask(&self, request: u8) -> io::Result<UnixStream> {
        let (ours, theirs) = UnixStream::pair()?;
        socket::send(&self.socket, &[request], &[theirs.as_fd()])?;
        Ok(ours)
    }

    /// A socket that is never written to, and reaches its end when the launcher dies.
    pub fn lifeline(&self) -> io::Result<UnixStream> {
        self.socket.try_clone()
    }
}

impl Drop for Launcher {
    fn drop(&mut self) {
        // Each process waits for its children, so none is orphaned, and `time` shows what they all used.
        let _ = self.socket.shutdown(Shutdown::Write);
        let mut last_word = DeadlineReader { socket: &self.socket, deadline: Instant::now() + Duration::from_secs(1) };
        // Its descendants die with it. A confined gateway may send no signal, and leaves that to the launcher's alarm.
        if matches!(last_word.read(&mut [0]), Ok(0)) || self.process.kill().is_ok() {
            let _ = self.process.wait();
        }
    }
}
