//! The second wall, which holds even if a module has escaped from wasm: rlimits, Landlock and seccomp.
//!
//! Workers, checkers and compilers enter the jail, and the other processes take lighter walls from here. Forking and passing descriptors
//! are here too, so that this is the one folder with `unsafe` system calls. It trusts the kernel, and never reads an
//! upload.

#[cfg(target_os = "linux")]
pub mod forbidden;
#[cfg(target_os = "linux")]
pub mod linux;
pub mod os;
mod probe;
pub mod socket;
#[cfg(target_os = "linux")]
pub mod syscalls;

use std::ffi::CStr;
use std::io;
use std::os::unix::net::UnixStream;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use self::os::UPLOAD_FD;
#[cfg(target_os = "linux")]
use crate::model::walls::Weakness;
use crate::model::walls::{InForce, Requirement, Walls};
use crate::protocol;
use crate::protocol::spawn::{NotReady, Ready, Setup};

/// What the table stage may use beside the module's memory: this, and twice that memory again.
const TABLE_STAGE_BYTES: u64 = 512 << 20;
const COMPILER_BYTES: u64 = 3 << 30;
/// Addresses beyond the data: the 4 GiB and guards that wasmtime sets aside for a memory, and all code.
#[cfg(target_os = "linux")]
const SPARE_ADDRESSES: u64 = 6 << 30;

/// Only [`Jail::enter`] makes one, and a job cannot be received without it.
pub struct Confined(InForce);

/// Prepared once, and entered by each child.
pub struct Jail {
    walls: Walls,
    data_bytes: u64,
    #[cfg(target_os = "linux")]
    filter: Result<seccompiler::BpfProgram, String>,
}

impl Jail {
    pub fn for_worker(setup: &Setup) -> Self {
        Self::new(setup, Self::worker_bytes(setup.module_memory), false)
    }

    pub fn worker_bytes(module_memory: u64) -> u64 {
        module_memory * 3 + TABLE_STAGE_BYTES
    }

    pub fn for_compiler(setup: &Setup) -> Self {
        Self::new(setup, COMPILER_BYTES, true)
    }

    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    fn new(setup: &Setup, data_bytes: u64, is_compiler: bool) -> Self {
        // Hash maps ask the kernel for their seed once a thread. Have that done before it is forbidden.
        let _ = std::hash::RandomState::new();
        Self {
            walls: setup.walls,
            data_bytes,
            #[cfg(target_os = "linux")]
            filter: syscalls::filter(if is_compiler { syscalls::FOR_A_COMPILER } else { &[] }),
        }
    }

    /// A fresh child's whole life: it enters the jail, tells the gateway so, does its `work` and exits.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn run(
        &self,
        name: &CStr,
        socket: UnixStream,
        work: impl FnOnce(&'static UnixStream, &Confined) -> io::Result<()>,
    ) -> ! {
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::set_name(name);
        // The usual hook would write to standard error, which the jail answers by killing the process.
        std::panic::set_hook(Box::new(|_| os::exit(101)));
        // Never dropped: closing is not among the calls allowed.
        let socket: &'static UnixStream = Box::leak(Box::new(socket));
        let confined = self.enter();
        let ready: Ready =
            confined.as_ref().map(|confined| confined.0).map_err(|cause| NotReady::Failed(cause.clone()));
        let worked = protocol::write_json(socket, &ready).and_then(|()| match confined {
            Ok(confined) => work(socket, &confined),
            Err(_) => Ok(()),
        });
        os::exit(i32::from(worked.is_err()))
    }

    /// Confines this process for good. It must have one thread, since each wall binds only the caller.
    ///
    /// The order matters: each step forbids the calls that the one before it needed.
    pub fn enter(&self) -> Result<Confined, String> {
        let mut walls = InForce::default();
        #[cfg(target_os = "linux")]
        {
            if self.walls.rlimits != Requirement::Off {
                linux::drop_privileges(rustix::thread::CapabilitySet::empty())
                    .map_err(|error| format!("cannot drop a worker's privileges: {error}"))?;
            }
            walls.landlock = raise(self.walls.landlock, Weakness::MissingLandlock, "Landlock", || linux::landlock(Ok))?;
        }
        if self.walls.rlimits != Requirement::Off {
            self.limit_resources().map_err(|error| format!("cannot limit a worker's resources: {error}"))?;
            walls.rlimits = true;
        }
        #[cfg(target_os = "linux")]
        {
            let apply = || seccompiler::apply_filter(self.filter.as_ref()?).map_err(|error| error.to_string());
            walls.seccomp = raise(self.walls.seccomp, Weakness::MissingSeccomp, "seccomp", apply)?.is_some();
        }
        Ok(Confined(walls))
    }

    fn limit_resources(&self) -> rustix::io::Result<()> {
        // A core that is piped to a program ignores its limit, and would hold the upload.
        #[cfg(target_os = "linux")]
        rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)?;
        let limits = [
            (Resource::Data, self.data_bytes),
            // Bounds what the data limit does not count, such as a stack that is remapped larger.
            #[cfg(target_os = "linux")]
            (Resource::As, self.data_bytes + SPARE_ADDRESSES),
            (Resource::Fsize, 0),
            (Resource::Core, 0),
            (Resource::Nproc, 0),
            (Resource::Nofile, UPLOAD_FD as u64 + 1),
        ];
        limits.into_iter().try_for_each(|(resource, most)| {
            let most = Some(most.min(getrlimit(resource).maximum.unwrap_or(u64::MAX)));
            setrlimit(resource, Rlimit { current: most, maximum: most })
        })
    }
}

/// Puts up one wall with `apply`. Returns `None` if it is not up, which a required wall never is in silence.
#[cfg(target_os = "linux")]
fn raise<T>(
    need: Requirement,
    weakness: Weakness,
    name: &str,
    apply: impl FnOnce() -> Result<T, String>,
) -> Result<Option<T>, String> {
    if need == Requirement::Off {
        return Ok(None);
    }
    match apply() {
        Ok(up) => Ok(Some(up)),
        Err(_) if need == Requirement::IfPresent => Ok(None),
        Err(cause) => Err(format!(
            "cannot confine a process with {name}: {cause}.\nUse a kernel or container that has it, or accept the weaker \
             jail in the config file:\n\n{}",
            weakness.exception_template(None)
        )),
    }
}
