//! The system calls that the gateway, the launcher and the fork server never need. Each fails with `EPERM`.
//!
//! These processes use libraries that no list of allowed calls could keep up with. So this filter lets through all
//! that it does not name, and kills nobody for a call that a newer libc has learnt.

use std::collections::BTreeMap;

use libc::c_long;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::syscalls::answer_first;
use crate::model::walls::Sockets;

pub struct Forbid {
    pub name: &'static str,
    numbers: &'static [c_long],
    pub because: &'static str,
}

// The libc crate does not know these yet. New calls have one number on every processor.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const OPEN_TREE_ATTR: c_long = 467;

#[rustfmt::skip]
pub const FORBIDDEN: &[Forbid] = {
    use libc::*;
    &[
        Forbid { name: "running a program", numbers: &[SYS_execve, SYS_execveat],
            because: "the launcher is started before this, and every later process is a fork" },
        Forbid { name: "tracing a process", numbers: &[SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_pidfd_getfd],
            because: "it would give another process's memory or descriptors" },
        Forbid { name: "mounts and namespaces",
            numbers: &[SYS_mount, SYS_umount2, SYS_pivot_root, SYS_chroot, SYS_open_tree, OPEN_TREE_ATTR, SYS_move_mount, SYS_fsopen,
                SYS_fsconfig, SYS_fsmount, SYS_fspick, SYS_mount_setattr, SYS_unshare, SYS_setns],
            because: "they open parts of the kernel that only a container's runtime needs" },
        Forbid { name: "io_uring", numbers: &[SYS_io_uring_setup, SYS_io_uring_enter, SYS_io_uring_register],
            because: "it makes calls that no filter sees" },
        Forbid { name: "bpf, keyrings and page faults",
            numbers: &[SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_keyctl, SYS_add_key, SYS_request_key],
            because: "attacks on the kernel often start there" },
        Forbid { name: "changing a mode or an owner by path",
            numbers: &[SYS_fchmodat, FCHMODAT2, SYS_fchownat, SYS_setxattr, SYS_lsetxattr, SETXATTRAT,
                #[cfg(target_arch = "x86_64")] SYS_chmod,
                #[cfg(target_arch = "x86_64")] SYS_chown,
                #[cfg(target_arch = "x86_64")] SYS_lchown],
            because: "Landlock does not cover that; by descriptor it reaches only what Landlock let it open" },
    ]
};

/// On x86-64, each call has a second number with this bit set.
const X32: u32 = 0x4000_0000;

/// Forbids all of [`FORBIDDEN`], and any new socket but these, to this thread and those that it starts.
pub fn forbid(sockets: Sockets) -> Result<(), String> {
    let build = || -> Result<BpfProgram, BackendError> {
        let numbers = FORBIDDEN.iter().flat_map(|forbid| forbid.numbers);
        let mut rules: BTreeMap<_, _> = numbers.map(|number| (*number, Vec::new())).collect();
        rules.insert(libc::SYS_socket, other_sockets(sockets)?);
        let (refuse, architecture) = (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH.try_into()?);
        SeccompFilter::new(rules, SeccompAction::Allow, refuse, architecture)?.try_into()
    };
    let filter = answer_first([(libc::BPF_JGE, X32)], build().map_err(|error| error.to_string())?);
    seccompiler::apply_filter(&filter).map_err(|error| error.to_string())
}

/// `socket(family, type, protocol)` is refused if any of these holds, or if there are none.
fn other_sockets(Sockets { tcp, udp, unix }: Sockets) -> Result<Vec<SeccompRule>, BackendError> {
    let test = |index, test, value: i32| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value as u64);
    let none_of = |index, values: &[i32]| {
        SeccompRule::new(values.iter().map(|value| test(index, SeccompCmpOp::Ne, *value)).collect::<Result<_, _>>()?)
    };
    // The type's higher bits are flags.
    let of_type = |kind| SeccompRule::new(vec![test(1, SeccompCmpOp::MaskedEq(0xF), kind)?]);
    let families = [(tcp || udp, libc::AF_INET), (tcp || udp, libc::AF_INET6), (unix, libc::AF_UNIX)];
    let families: Vec<_> = families.into_iter().filter_map(|(is_needed, family)| is_needed.then_some(family)).collect();
    if families.is_empty() {
        return Ok(Vec::new());
    }
    // Landlock's rules for ports know only TCP and UDP, so MPTCP or SCTP would get round them.
    let protocols = none_of(2, &[0, libc::IPPROTO_TCP, libc::IPPROTO_UDP]);
    let types = (0..=0xF).filter(|kind| *kind != libc::SOCK_STREAM && !(udp && *kind == libc::SOCK_DGRAM));
    [none_of(0, &families), protocols].into_iter().chain(types.map(of_type)).collect()
}

#[cfg(test)]
mod tests {
    use rustix::io::Errno;
    use rustix::net::{AddressFamily, SocketType, ipproto, socket};

    use super::*;

    #[test]
    fn only_the_sockets_that_are_needed_can_be_made() {
        let made_under = |sockets| {
            // The filter binds only the thread that applies it.
            let each = move || {
                forbid(sockets).unwrap();
                let kinds = [
                    (AddressFamily::INET, SocketType::STREAM, None),
                    (AddressFamily::INET, SocketType::DGRAM, None),
                    (AddressFamily::UNIX, SocketType::STREAM, None),
                    (AddressFamily::INET, SocketType::STREAM, Some(ipproto::MPTCP)),
                    (AddressFamily::NETLINK, SocketType::DGRAM, None),
                ];
                kinds.map(|(family, kind, protocol)| socket(family, kind, protocol).err() != Some(Errno::PERM))
            };
            std::thread::spawn(each).join().unwrap()
        };
        assert_eq!(made_under(Sockets::default()), [false; 5]);
        assert_eq!(made_under(Sockets { tcp: true, ..Sockets::default() }), [true, false, false, false, false]);
        assert_eq!(made_under(Sockets { tcp: true, udp: true, unix: true }), [true, true, true, false, false]);
    }

    #[test]
    #[allow(unsafe_code)]
    fn every_forbidden_call_fails_and_kills_nobody() {
        let each = || {
            forbid(Sockets::default()).unwrap();
            for number in FORBIDDEN.iter().flat_map(|forbid| forbid.numbers) {
                // SAFETY: were the call let through, these arguments would be no valid pointer, descriptor or flags.
                unsafe { libc::syscall(*number, -1_isize, -1_isize, -1_isize, -1_isize, -1_isize, -1_isize) };
                assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EPERM), "call {number}");
            }
        };
        std::thread::spawn(each).join().unwrap();
    }
}
