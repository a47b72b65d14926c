//! A worker: the one process that reads an upload's bytes. It serves one job, and exits.
//!
//! It runs **inside the jail**, and the gateway assumes that it has been taken over. It trusts its task, and neither
//! the upload nor the module: [`sandbox`] runs the module and checks what that hands over, and [`table`] turns cells
//! into typed columns. It never opens a file or a socket, and holds no credential.

mod job;
mod sandbox;
pub mod table;

pub(crate) use self::job::{LoadedModule, main};
pub(crate) use self::sandbox::{Instance, Sandbox, engine};
