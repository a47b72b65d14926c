//! What the tests share.

mod command;
mod import;
mod module;
#[cfg(target_os = "linux")]
mod process;
mod samples;
mod server;
mod site;
mod wait;

pub use command::*;
pub use import::*;
pub use module::*;
#[cfg(target_os = "linux")]
pub use process::*;
pub use samples::*;
pub use server::*;
pub use site::*;
pub use wait::*;

/// Not `eprintln!`, whose words are shown only for a test that fails.
pub fn skipped(why: &str) {
    std::io::Write::write_all(&mut std::io::stderr(), format!("SKIPPED: {why}\n").as_bytes()).unwrap();
}
