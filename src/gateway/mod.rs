//! One upload's way to one result, the same for the server and for the command line.
//!
//! The gateway runs this code, so it is **trusted**: it shares a process with the credentials. It trusts neither the
//! upload nor a worker. [`intake`] holds the upload and looks at its first bytes, [`workers`] hands it to a worker,
//! [`verify`] checks all that comes back, [`output`] encodes it, and [`pipeline`] joins these up. It never decodes an
//! upload, and knows nothing of HTTP, SQL or flags.

pub mod intake;
pub mod output;
pub(crate) mod pipeline;
mod profile;
pub(crate) mod sync;
pub(crate) mod unnamed;
pub mod verify;
pub(crate) mod workers;
