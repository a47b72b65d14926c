//! Privileges and Landlock.

use landlock::{
    ABI, Access, AccessFs, AccessNet, LandlockStatus, Ruleset, RulesetAttr, RulesetCreated, RulesetError, Scope,
};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};

use super::{forbidden, raise};
use crate::model::walls::{InForce, Requirement, Sockets, Weakness};

const NEWEST: ABI = ABI::V10;

/// A service that runs as root is left with none of its powers but those to `keep`.
pub fn drop_privileges(keep: CapabilitySet) -> rustix::io::Result<()> {
    let kept = capabilities(None)?.effective & keep;
    set_no_new_privs(true)?;
    set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() })
}

/// The walls of a process outside the jail, for good. It must have one thread, since each binds only the caller.
pub fn confine(
    (landlock_need, grant): (Requirement, impl FnOnce(RulesetCreated) -> Result<RulesetCreated, RulesetError>),
    (seccomp_need, sockets): (Requirement, Sockets),
) -> Result<InForce, String> {
    if landlock_need != Requirement::Off || seccomp_need != Requirement::Off {
        // Root may still need to open a folder that is another user's; Landlock says which.
        drop_privileges(CapabilitySet::DAC_OVERRIDE).map_err(|error| format!("cannot drop privileges: {error}"))?;
    }
    let landlock = raise(landlock_need, Weakness::MissingLandlock, "Landlock", || landlock(grant))?;
    let seccomp = raise(seccomp_need, Weakness::MissingSeccomp, "seccomp", || forbidden::forbid(sockets))?.is_some();
    Ok(InForce { rlimits: false, landlock, seccomp })
}

/// Denies every kind of access that this kernel's Landlock knows, but for what `grant` gives back. Returns its version.
pub fn landlock(grant: impl FnOnce(RulesetCreated) -> Result<RulesetCreated, RulesetError>) -> Result<u8, String> {
    let restrict = || -> Result<_, RulesetError> {
        let ruleset = Ruleset::default().handle_access(AccessFs::from_all(NEWEST))?;
        let ruleset = ruleset.handle_access(AccessNet::from_all(NEWEST))?.scope(Scope::from_all(NEWEST))?;
        grant(ruleset.create()?)?.restrict_self()
    };
    let status = restrict().map_err(|error| error.to_string())?;
    match status.landlock {
        LandlockStatus::Available { effective_abi, .. } if status.ruleset != landlock::RulesetStatus::NotEnforced => {
            Ok(effective_abi as u8)
        }
        _ => {
            Err("the kernel lacks it (it came with Linux 5.13) or has it turned off, or a container's seccomp profile \
                  forbids landlock_create_ruleset"
                .into())
        }
    }
}
