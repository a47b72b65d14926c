//! The few process operations that have no safe wrapper elsewhere.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustix::process::{Pid, getpid, getppid};

/// Where every child finds its one socket.
pub const SOCKET_FD: RawFd = 3;
/// The next free descriptor, and so where a worker's upload arrives.
pub const UPLOAD_FD: RawFd = 4;

/// Runs `work` in a child that holds no descriptor but `socket` and /dev/null, and that dies with this process.
///
/// Only the launcher and the fork server call this. Neither ever starts a thread, so the child may allocate.
pub fn fork(socket: OwnedFd, work: impl FnOnce(UnixStream)) -> io::Result<Pid> {
    let parent = getpid();
    // SAFETY: the caller has one thread, so no lock is held by a thread that the child lacks.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            // The child never returns or unwinds into its parent's frames, whose descriptors it has closed.
            let worked = catch_unwind(AssertUnwindSafe(|| {
                die_with_parent();
                if getppid() == Some(parent) {
                    work(keep_only(socket));
                }
            }));
            exit(i32::from(worked.is_err()))
        }
        child => Ok(Pid::from_raw(child).expect("a child's id is positive")),
    }
}

/// Moves `socket` to [`SOCKET_FD`] and closes every descriptor above it.
///
/// Whatever owned those must never be used or dropped again, which holds at the start of a process or of [`fork`]'s child.
pub fn keep_only(socket: OwnedFd) -> UnixStream {
    let raw = socket.as_raw_fd();
    std::mem::forget(socket);
    // SAFETY: plain calls on descriptor numbers. The owners of those that are closed are out of reach, as said above,
    // and SOCKET_FD is open and has no other owner once `socket` is forgotten.
    unsafe {
        assert!(libc::dup2(raw, SOCKET_FD) == SOCKET_FD, "an open descriptor can be duplicated");
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, SOCKET_FD + 1, u32::MAX, 0) == 0 {
            return UnixStream::from_raw_fd(SOCKET_FD);
        }
        for descriptor in SOCKET_FD + 1..libc::getdtablesize() {
            libc::close(descriptor);
        }
        UnixStream::from_raw_fd(SOCKET_FD)
    }
}

pub fn die_with_parent() {
    #[cfg(target_os = "linux")]
    rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))
        .expect("SIGKILL is a valid signal");
}

/// The same for a program that is about to be started, so that it ends even if this process is killed.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn make_die_with_parent(command: &mut std::process::Command) {
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::process::CommandExt;

        use rustix::process::{Signal, set_parent_process_death_signal};
        // SAFETY: between fork and exec it makes one system call, and allocates nothing.
        unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    }
}

pub fn die_in_a_second() {
    // SAFETY: neither call has preconditions, and the default action runs no code of ours.
    unsafe {
        libc::signal(libc::SIGALRM, libc::SIG_DFL);
        libc::alarm(1);
    }
}

/// The kernel ignores a signal to process 1, as a container's command is, unless it has a handler.
///
/// With `true`, SIGTERM and SIGINT end it as they would any other. Pass `false` just before taking them over.
pub fn end_on_signals_as_process_1(ends: bool) {
    extern "C" fn end(signal: libc::c_int) {
        exit(128 + signal)
    }
    if getpid().is_init() {
        let handler = if ends { end as extern "C" fn(libc::c_int) as libc::sighandler_t } else { libc::SIG_DFL };
        for signal in [libc::SIGTERM, libc::SIGINT] {
            // SAFETY: the handler only calls `_exit`, which is safe at any moment.
            unsafe { libc::signal(signal, handler) };
        }
    }
}

/// Whether later children get this mapping. It must be one that a child does not touch unless it gets it.
pub fn set_inherited(mapping: std::ops::Range<*const u8>, is_inherited: bool) {
    #[cfg(target_os = "linux")]
    {
        let advice = if is_inherited { libc::MADV_DOFORK } else { libc::MADV_DONTFORK };
        // SAFETY: this advice changes nothing in this process, and a child that broke the rule above would only fault.
        unsafe { libc::madvise(mapping.start.cast_mut().cast(), mapping.end.addr() - mapping.start.addr(), advice) };
    }
    #[cfg(not(target_os = "linux"))]
    let _ = (mapping, is_inherited);
}

/// Gives freed memory back to the system.
pub fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `malloc_trim` has no preconditions.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Stops glibc from learning to keep large blocks. It would then hold up to 64 MiB of freed memory for each thread.
pub fn keep_heap_small() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` has no preconditions.
    unsafe {
        // Above a part of a blob, so that those are used again.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 9 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 10 << 20);
    }
}

/// Ends the process at once: no destructor or exit handler makes a call that the jail forbids.
pub fn exit(status: i32) -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(status) }
}
