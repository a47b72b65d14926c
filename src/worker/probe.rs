//! Native code that tries, from inside a real worker, what a module that had escaped from wasm would try.

use std::io;
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};
use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

use super::Workers;
use crate::problem::{Problem, Result};
use crate::wire;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Probe {
    ReadFile(PathBuf),
    ConnectTcp(SocketAddr),
    SendUdp(SocketAddr),
    ConnectUnix(PathBuf),
    RunProgram(PathBuf),
    /// With signal 0, which is checked like any other and does nothing.
    Signal(i32),
    ReadOwnVariable(String),
    /// Looks for a variable in another process's environment.
    ReadVariableOf(i32, String),
    Map(Page),
}

/// A kind of memory. `RLIMIT_DATA` counts only the plain kind.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Page {
    Plain,
    Executable,
    Shared,
    Stack,
    ReadOnly,
    /// Plain at first, and then made read-only.
    Sealed,
}

impl Page {
    #[allow(unsafe_code)]
    fn map(self) -> io::Result<()> {
        let writable = ProtFlags::READ | ProtFlags::WRITE;
        let (protection, flags) = match self {
            Self::Plain | Self::Sealed => (writable, MapFlags::PRIVATE),
            Self::Executable => (writable | ProtFlags::EXEC, MapFlags::PRIVATE),
            Self::Shared => (writable, MapFlags::SHARED),
            #[cfg(target_os = "linux")]
            Self::Stack => (writable, MapFlags::PRIVATE | MapFlags::GROWSDOWN),
            #[cfg(not(target_os = "linux"))]
            Self::Stack => return Err(io::ErrorKind::Unsupported.into()),
            Self::ReadOnly => (ProtFlags::READ, MapFlags::PRIVATE),
        };
        // SAFETY: the kernel picks an unused address, and nothing else ever refers to the page.
        unsafe {
            let page = mmap_anonymous(std::ptr::null_mut(), 1, protection, flags)?;
            if self == Self::Sealed {
                mprotect(page, 1, MprotectFlags::READ)?;
            }
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Reached,
    /// There was nothing to find.
    Absent,
    Errno(i32),
    KilledBy(i32),
}

impl Probe {
    /// In the gateway: has a fresh worker make the attempt.
    pub fn run(self, workers: &Workers) -> Result<Outcome> {
        let worker = workers.probe(self)?;
        let answer = wire::read_json(worker.until(Instant::now() + Duration::from_secs(10)));
        answer.or_else(|_| {
            let signal = worker.finish().and_then(|status| status.signal());
            signal.map(Outcome::KilledBy).ok_or_else(|| Problem::internal("a probe ended without an answer"))
        })
    }

    pub(super) fn attempt(&self) -> Outcome {
        let reached: io::Result<bool> = match self {
            Self::ReadFile(path) => std::fs::read(path).map(|_| true),
            Self::ConnectTcp(address) => TcpStream::connect(address).map(|_| true),
            Self::SendUdp(address) => {
                UdpSocket::bind((address.ip(), 0)).and_then(|socket| socket.send_to(b"probe", address)).map(|_| true)
            }
            Self::ConnectUnix(path) => UnixStream::connect(path).map(|_| true),
            Self::RunProgram(path) => {
                Command::new(path).arg("--version").stdin(Stdio::inherit()).status().map(|status| status.success())
            }
            Self::Signal(process) => {
                Pid::from_raw(*process).map_or(Ok(false), |process| Ok(test_kill_process(process).map(|()| true)?))
            }
            Self::ReadOwnVariable(name) => Ok(std::env::var_os(name).is_some()),
            Self::ReadVariableOf(process, name) => std::fs::read(format!("/proc/{process}/environ"))
                .map(|environment| memchr::memmem::find(&environment, name.as_bytes()).is_some()),
            Self::Map(page) => page.map().map(|()| true),
        };
        match reached {
            Ok(true) => Outcome::Reached,
            Ok(false) => Outcome::Absent,
            Err(error) => Outcome::Errno(error.raw_os_error().unwrap_or(0)),
        }
    }
}
