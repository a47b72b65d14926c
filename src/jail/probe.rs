//! Native code that tries, from inside a real worker, what a module that had escaped from wasm would try.

use std::fs::Permissions;
use std::io;
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};

use rustix::mm::{MapFlags, MprotectFlags, ProtFlags, mmap_anonymous, mprotect};
use rustix::process::{Pid, test_kill_process};

use super::os::UPLOAD_FD;
use crate::protocol;
use crate::protocol::probe::{MemoryKind, Probe, ProbeOutcome};

impl MemoryKind {
    #[allow(unsafe_code)]
    fn map(self, bytes: usize) -> io::Result<()> {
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
            let page = mmap_anonymous(std::ptr::null_mut(), bytes, protection, flags | MapFlags::NORESERVE)?;
            if self == Self::Sealed {
                mprotect(page, 1, MprotectFlags::READ)?;
            }
        }
        Ok(())
    }
}

impl Probe {
    /// Makes the attempt, and tells the gateway how it ended.
    pub fn answer(&self, mut gateway: &UnixStream) -> io::Result<()> {
        let Self::Linger = self else { return protocol::write_json(gateway, &self.attempt()) };
        // Fails where the kernel has no rule against debuggers to lift.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_ptracer(rustix::process::PTracer::Any);
        protocol::write_json(gateway, &std::process::id())?;
        io::Read::read(&mut gateway, &mut [0]).map(drop)
    }

    pub fn attempt(&self) -> ProbeOutcome {
        let reached: io::Result<bool> = match self {
            Self::ReadFile(path) => std::fs::File::open(path).map(|_| true),
            Self::WriteIn(folder) => tempfile::tempfile_in(folder).map(|_| true),
            Self::WriteUpload => write_upload().map(|()| true),
            Self::ConnectTcp(address) => TcpStream::connect(address).map(|_| true),
            Self::ListenTcp(address) => TcpListener::bind(address).map(|_| true),
            Self::SendUdp(address) => {
                UdpSocket::bind((address.ip(), 0)).and_then(|socket| socket.send_to(b"probe", address)).map(|_| true)
            }
            Self::ConnectUnix(path) => UnixStream::connect(path).map(|_| true),
            Self::OpenOtherSocket => other_socket().map(|()| true),
            Self::ChangeMode(path) => std::fs::set_permissions(path, Permissions::from_mode(0o600)).map(|()| true),
            Self::RunProgram(path) => {
                Command::new(path).arg("--version").stdin(Stdio::inherit()).status().map(|status| status.success())
            }
            Self::Signal(process) => pid(*process).and_then(|process| Ok(test_kill_process(process).map(|()| true)?)),
            Self::Trace(process) => pid(*process).and_then(trace).map(|()| true),
            Self::ReadUploadOf(process) => {
                std::fs::read(format!("/proc/{process}/fd/{UPLOAD_FD}")).map(|bytes| !bytes.is_empty())
            }
            Self::ReadOwnVariables => Ok(std::env::vars_os().next().is_some()),
            Self::ReadVariableOf(process, name) => std::fs::read(format!("/proc/{process}/environ"))
                .map(|environment| memchr::memmem::find(&environment, name.as_bytes()).is_some()),
            Self::Map(page) => page.map(1).map(|()| true),
            Self::Allocate(bytes) => MemoryKind::Plain.map(*bytes as usize).map(|()| true),
            Self::Linger => Ok(false),
        };
        match reached {
            Ok(true) => ProbeOutcome::Reached,
            Ok(false) => ProbeOutcome::Absent,
            Err(error) => ProbeOutcome::Errno(error.raw_os_error().unwrap_or(0)),
        }
    }
}

fn pid(id: i32) -> io::Result<Pid> {
    Pid::from_raw(id.max(0)).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

fn other_socket() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    return Ok(
        rustix::net::socket(rustix::net::AddressFamily::NETLINK, rustix::net::SocketType::DGRAM, None).map(drop)?
    );
    #[cfg(not(target_os = "linux"))]
    Err(io::ErrorKind::Unsupported.into())
}

#[allow(unsafe_code)]
fn write_upload() -> io::Result<()> {
    // SAFETY: the buffer is valid for its one byte, and a descriptor that is not open is only an error.
    let written = unsafe { libc::pwrite(UPLOAD_FD, b"x".as_ptr().cast(), 1, 0) };
    if written == 1 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn trace(process: Pid) -> io::Result<()> {
    // SAFETY: PTRACE_SEIZE with no options reads and writes no memory.
    let attached = unsafe { libc::ptrace(libc::PTRACE_SEIZE, process.as_raw_nonzero().get(), 0_usize, 0_usize) };
    if attached == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(target_os = "linux"))]
fn trace(_: Pid) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
