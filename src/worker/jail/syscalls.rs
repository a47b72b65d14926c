//! The system calls that a jailed process may make. Any other kills it.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::worker::os::{SOCKET_FD, UPLOAD_FD};

pub struct Allow {
    pub name: &'static str,
    number: libc::c_long,
    only_if: &'static [Argument],
    pub because: &'static str,
}

/// Holds if the argument at `index`, masked, equals `value`.
struct Argument {
    index: u8,
    mask: u32,
    value: u32,
}

const fn is(index: u8, value: i32) -> Argument {
    Argument { index, mask: u32::MAX, value: value as u32 }
}

const ON_SOCKET: &[Argument] = &[is(0, SOCKET_FD)];
/// Urgent data is a little-used path in the kernel, with a record of flaws.
const NOT_URGENT: Argument = Argument { index: 3, mask: libc::MSG_OOB as u32, value: 0 };

// `RLIMIT_DATA` counts only memory that is private, writable and no stack, so that is the only usable kind on offer.
const WRITABLE: Argument = is(2, libc::PROT_READ | libc::PROT_WRITE);
const RESERVED: Argument = is(2, libc::PROT_NONE);
const PRIVATE_ANONYMOUS: Argument = Argument {
    index: 3,
    mask: !(libc::MAP_NORESERVE | libc::MAP_FIXED) as u32,
    value: (libc::MAP_ANONYMOUS | libc::MAP_PRIVATE) as u32,
};

macro_rules! allow {
    ($name:literal, $number:ident, $only_if:expr, $because:literal) => {
        Allow { name: $name, number: libc::$number, only_if: $only_if, because: $because }
    };
}

pub const ALLOWED: &[Allow] = &[
    allow!("recvmsg", SYS_recvmsg, ON_SOCKET, "the upload's descriptor arrives on the worker's own socket"),
    allow!("recvfrom", SYS_recvfrom, ON_SOCKET, "the job's options arrive on that socket"),
    allow!(
        "sendto",
        SYS_sendto,
        &[is(0, SOCKET_FD), NOT_URGENT],
        "rows leave through that socket, which is connected and takes no address"
    ),
    allow!("pread64", SYS_pread64, &[is(0, UPLOAD_FD)], "the module reads the upload, and no other descriptor"),
    allow!("mmap", SYS_mmap, &[WRITABLE, PRIVATE_ANONYMOUS], "fresh memory: never executable, shared or from a file"),
    allow!("mmap", SYS_mmap, &[RESERVED, PRIVATE_ANONYMOUS], "addresses are set aside for the module's memory"),
    allow!("mprotect", SYS_mprotect, &[WRITABLE], "the module's memory grows; nothing becomes executable"),
    allow!("munmap", SYS_munmap, &[], "memory is given back"),
    allow!("mremap", SYS_mremap, &[], "the allocator resizes large blocks"),
    allow!("brk", SYS_brk, &[], "the allocator's heap grows and shrinks"),
    allow!("rt_sigreturn", SYS_rt_sigreturn, &[], "a wasm trap is a signal, whose handler returns"),
    allow!("exit_group", SYS_exit_group, &[], "the worker ends after its one job"),
];

pub fn filter() -> Result<BpfProgram, String> {
    let build = || -> Result<BpfProgram, BackendError> {
        let mut rules = BTreeMap::new();
        for allow in ALLOWED {
            let conditions = allow.only_if.iter().map(|argument| {
                let masked = SeccompCmpOp::MaskedEq(argument.mask.into());
                SeccompCondition::new(argument.index, SeccompCmpArgLen::Dword, masked, argument.value.into())
            });
            let conditions = conditions.collect::<Result<Vec<_>, _>>()?;
            // A call passes if any of its rules holds, or if it has none.
            let alternatives: &mut Vec<_> = rules.entry(allow.number).or_default();
            if !conditions.is_empty() {
                alternatives.push(SeccompRule::new(conditions)?);
            }
        }
        let architecture = std::env::consts::ARCH.try_into()?;
        SeccompFilter::new(rules, SeccompAction::KillProcess, SeccompAction::Allow, architecture)?.try_into()
    };
    build().map_err(|error| error.to_string())
}
