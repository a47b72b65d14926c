//! The launcher: a fresh, single-threaded copy of this program with an empty environment, which starts fork servers.
//!
//! It exists so that no worker descends from a process that has seen a key, a variable or another upload.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;

use rustix::process::{WaitOptions, wait};

use super::{confine, fork_server};
use crate::jail::{os, socket};
use crate::model::catalog::ParserRule;
use crate::model::problem::Cause;
use crate::protocol;
use crate::protocol::spawn::{READ_RULES, Setup};

/// Reads the `[[parser]]` entries of a config file, or says what is wrong with it.
pub type ReadRules = fn(Option<&Path>) -> Result<Vec<ParserRule>, String>;

/// Serves the gateway's requests until the gateway closes its socket.
pub fn main(read_rules: ReadRules) -> io::Result<()> {
    os::die_with_parent();
    #[cfg(target_os = "linux")]
    rustix::thread::set_name(c"rowgate-launch")?;
    let gateway = os::keep_only(io::stdin().as_fd().try_clone_to_owned()?);
    rustix::stdio::dup2_stdin(io::stdout())?;
    let setup: Setup = protocol::read_json(&gateway)?;
    let confined = confine::launcher(&setup);
    while let Ok(([request], descriptors)) = socket::receive(&gateway) {
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        for control in descriptors {
            let control = UnixStream::from(control);
            let work = |control: UnixStream| match request {
                READ_RULES => send_rules(&control, &setup, read_rules),
                _ => fork_server::main(&control, &setup),
            };
            // With no descriptor to spare the socket closes, which the gateway sees.
            let Ok(theirs) = control.try_clone() else { continue };
            let fork = |()| os::fork(theirs.into(), work).map_err(|_| Cause::NoProcess.to_string());
            if let Err(cause) = confined.clone().and_then(fork) {
                let _ = protocol::write_json(&control, &Err::<(), _>(cause));
            }
        }
    }
    // Landlock stops even the signal that a confined gateway's death would send.
    os::die_in_a_second();
    while let Ok(Some(_)) = wait(WaitOptions::empty()) {}
    Ok(())
}

/// In a process of its own, since the file may hold a store's password, which no worker may inherit.
fn send_rules(gateway: &UnixStream, setup: &Setup, read_rules: ReadRules) {
    let rules = read_rules(setup.config_file.as_deref());
    let _ = protocol::write_json(gateway, &rules);
}
