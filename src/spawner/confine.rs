//! The walls around the launcher and the fork server: no network, no programs, and no writing but to the module cache.
#![cfg_attr(not(target_os = "linux"), allow(unused_variables))]

use crate::model::walls::Requirement;
use crate::protocol::spawn::Setup;

/// Its children inherit these walls, so it keeps the reading that they will need.
pub fn launcher(setup: &Setup) -> Result<(), String> {
    confine(setup, setup.reads_files(), setup.walls.launcher_seccomp)
}

/// Once it has read its modules, it needs no file outside the cache. It has the launcher's filter already.
pub fn fork_server(setup: &Setup) -> Result<(), String> {
    if setup.reads_files() { confine(setup, false, Requirement::Off) } else { Ok(()) }
}

#[cfg(target_os = "linux")]
fn confine(setup: &Setup, reads_any_file: bool, seccomp: Requirement) -> Result<(), String> {
    use landlock::{AccessFs as Fs, RulesetCreated, RulesetCreatedAttr, make_bitflags, path_beneath_rules};

    use crate::model::walls::Sockets;

    let cache = setup.cache_dir.as_deref().and_then(super::private_folder);
    let grant = |rules: RulesetCreated| {
        let keep_code = make_bitflags!(Fs::{ReadFile | WriteFile | MakeReg | RemoveFile});
        let reading = path_beneath_rules(reads_any_file.then_some("/"), Fs::ReadFile | Fs::ReadDir);
        rules.add_rules(path_beneath_rules(cache, keep_code))?.add_rules(reading)
    };
    crate::jail::linux::confine((setup.walls.launcher_landlock, grant), (seccomp, Sockets::default())).map(drop)
}

#[cfg(not(target_os = "linux"))]
fn confine(setup: &Setup, reads_any_file: bool, seccomp: Requirement) -> Result<(), String> {
    Ok(())
}
