//! The system calls that a jailed process may make. A few harmless ones fail, and any other kills it.

use std::collections::BTreeMap;

use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::os::{SOCKET_FD, UPLOAD_FD};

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

pub const FOR_A_COMPILER: &[Allow] = &[allow!(
    "clock_gettime",
    SYS_clock_gettime,
    &[is(0, libc::CLOCK_MONOTONIC)],
    "Cranelift times its passes, and some clocks cannot be read without the kernel"
)];

/// A libc may make these of its own accord, and goes on without them. glibc's malloc asks for huge pages, say.
const DECLINED: [libc::c_long; 4] =
    [libc::SYS_madvise, libc::SYS_getrandom, libc::SYS_sched_getaffinity, libc::SYS_sched_yield];

/// Puts tests of a call's number before `filter`. A call that meets one fails with `ENOSYS`.
///
/// seccompiler can test only for equality, and gives a filter only one answer beside its default.
pub(super) fn answer_first(tests: impl IntoIterator<Item = (u32, u32)>, filter: BpfProgram) -> BpfProgram {
    let instruction = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    let load_number = instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0);
    let answers = tests.into_iter().flat_map(|(comparison, number)| {
        let skip_unless_met = instruction(libc::BPF_JMP | comparison | libc::BPF_K, 1, number);
        [skip_unless_met, instruction(libc::BPF_RET | libc::BPF_K, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32)]
    });
    [load_number].into_iter().chain(answers).chain(filter).collect()
}

/// It allows [`ALLOWED`], and `also`.
pub fn filter(also: &[Allow]) -> Result<BpfProgram, String> {
    let build = || -> Result<BpfProgram, BackendError> {
        let mut rules = BTreeMap::new();
        for allow in ALLOWED.iter().chain(also) {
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
    let allowed = build().map_err(|error| error.to_string())?;
    Ok(answer_first(DECLINED.map(|number| (libc::BPF_JEQ, number as u32)), allowed))
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    use super::*;

    /// A call's errno under the filter, or minus the signal that killed its caller.
    #[allow(unsafe_code)]
    fn outcome(also: &[Allow], number: libc::c_long, first: libc::c_int) -> i32 {
        let (filter, mut command) = (filter(also).unwrap(), std::process::Command::new("never-run"));
        // SAFETY: the child allocates nothing, and its call has a null pointer, which the kernel refuses.
        unsafe {
            command.pre_exec(move || {
                seccompiler::apply_filter(&filter).unwrap();
                libc::syscall(number, first, 0_usize, 0_usize);
                crate::jail::os::exit(std::io::Error::last_os_error().raw_os_error().unwrap())
            });
        }
        let status = command.status().unwrap();
        status.code().unwrap_or_else(|| -status.signal().unwrap())
    }

    #[test]
    fn a_harmless_call_fails_and_any_other_kills() {
        assert_eq!(DECLINED.map(|number| outcome(&[], number, 0)), [libc::ENOSYS; 4]);
        assert_eq!(outcome(&[], libc::SYS_getpid, 0), -libc::SIGSYS);
    }

    #[test]
    fn only_a_compiler_reads_a_clock_and_only_one() {
        assert_eq!(outcome(FOR_A_COMPILER, libc::SYS_clock_gettime, libc::CLOCK_MONOTONIC), libc::EFAULT);
        assert_eq!(outcome(FOR_A_COMPILER, libc::SYS_clock_gettime, libc::CLOCK_REALTIME), -libc::SIGSYS);
        assert_eq!(outcome(&[], libc::SYS_clock_gettime, libc::CLOCK_MONOTONIC), -libc::SIGSYS);
    }
}
