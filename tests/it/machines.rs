//! Machines that users have: few processes, process 1, a root that cannot be written, and others' variables.
#![cfg(target_os = "linux")]

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Resource, Rlimit, Signal, geteuid};

use crate::capacity::assert_busy;
use crate::support::*;

#[test]
fn a_limit_on_processes_is_busy_and_is_named() {
    if !geteuid().is_root() {
        return skipped("a limit on processes counts all of a user's, so this test needs a user of its own");
    }
    let user = 54_321;
    let (mut command, home) = rowgate_as(user);
    command.env("ROWGATE_DATA_DIR", home.path());
    let server = Server::try_start(command, &["--attempts=1"]).unwrap();
    let forks = Process::find(server.id(), "rowgate-forks", |_| true);
    // Only the same user may change a limit without a further privilege.
    let set_limit = |most| {
        let (mut setter, forks) = (Command::new("true"), forks.pid());
        let limit = Rlimit { current: Some(most), maximum: Some(1000) };
        #[allow(unsafe_code)]
        // SAFETY: between fork and exec it makes one system call.
        unsafe {
            setter.pre_exec(move || Ok(rustix::process::prlimit(Some(forks), Resource::Nproc, limit).map(drop)?))
        };
        assert!(setter.uid(user).gid(user).status().unwrap().success());
    };
    set_limit(1);
    assert_busy(server.ingest("", ORDERS_CSV), 503, "ulimit -u");
    let job = server.without_credential().submit("", ORDERS_CSV);
    server.log_with("postponed");
    set_limit(1000);
    assert_eq!(server.without_credential().rows_of(&job), orders_rows());
}

#[test]
fn as_process_1_it_ends_on_a_signal_during_start_up() {
    let in_a_namespace = || {
        let mut unshare = Command::new("unshare");
        unshare.args(["--map-root-user", "--pid", "--fork", "--kill-child"]).stderr(Stdio::null());
        unshare
    };
    if !in_a_namespace().arg("true").status().is_ok_and(|status| status.success()) {
        return skipped("no namespace for processes can be made here");
    }
    // The config is a pipe that nobody writes, so the start-up goes no further.
    let folder = tempfile::tempdir().unwrap();
    let pipe = folder.path().join("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut unshare =
        in_a_namespace().args([env!("CARGO_BIN_EXE_rowgate"), "serve", "--config"]).arg(&pipe).spawn().unwrap();
    let _opened_by_both = std::fs::File::create(&pipe).unwrap();
    Process::find(unshare.id(), "rowgate", |_| true).signal(Signal::TERM);
    assert_eq!(wait_for("its end", || unshare.try_wait().unwrap()).code(), Some(128 + libc::SIGTERM));
}

#[test]
fn the_evidence_keeps_its_scratch_files_in_the_temp_dir() {
    let (site, given) = (Site::new(), tempfile::tempdir_in("/tmp").unwrap());
    let mut command = site.rowgate();
    let mut run = command.arg("evidence").arg("--temp-dir").arg(given.path()).stdout(Stdio::null()).spawn().unwrap();
    wait_for("the scratch folder", || given.path().read_dir().unwrap().next()).unwrap();
    assert!(run.wait().unwrap().success() && given.path().read_dir().unwrap().next().is_none());
}
