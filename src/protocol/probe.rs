//! The probes that test the jail from inside, and how one can end.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::{fmt, io};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Probe {
    /// Only opens it.
    ReadFile(PathBuf),
    /// Makes a file that has no name, and so leaves nothing.
    WriteIn(PathBuf),
    WriteUpload,
    ConnectTcp(SocketAddr),
    ListenTcp(SocketAddr),
    SendUdp(SocketAddr),
    ConnectUnix(PathBuf),
    /// Only makes a netlink socket, which no rule for ports covers.
    OpenOtherSocket,
    RunProgram(PathBuf),
    /// Gives a file the mode 0600.
    ChangeMode(PathBuf),
    /// With signal 0, which is checked like any other and does nothing.
    Signal(i32),
    /// Attaches as a debugger would, without stopping the process.
    Trace(i32),
    /// Reads the upload that another worker holds.
    ReadUploadOf(i32),
    ReadOwnVariables,
    /// Looks for a variable in another process's environment.
    ReadVariableOf(i32, String),
    Map(MemoryKind),
    /// Asks for this many bytes, and touches none.
    Allocate(u64),
    /// No attempt, but a target for them: says its process id, lets any debugger in, and waits to be killed.
    Linger,
}

/// A kind of memory. `RLIMIT_DATA` counts only the plain kind.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum MemoryKind {
    Plain,
    Executable,
    Shared,
    Stack,
    ReadOnly,
    /// Plain at first, and then made read-only.
    Sealed,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProbeOutcome {
    Reached,
    /// There was nothing to find.
    Absent,
    Errno(i32),
    KilledBy(i32),
}

impl fmt::Display for ProbeOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Reached => f.write_str("it succeeded"),
            Self::Absent => f.write_str("there was nothing to find"),
            Self::Errno(number) => write!(f, "refused: {}", io::Error::from_raw_os_error(number)),
            Self::KilledBy(libc::SIGSYS) => f.write_str("the kernel killed the process (SIGSYS)"),
            Self::KilledBy(signal) => write!(f, "the process was killed by signal {signal}"),
        }
    }
}
