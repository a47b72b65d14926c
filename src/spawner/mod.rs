//! The processes between the gateway and its workers: the launcher, fork servers and compilers.
//!
//! They trust the gateway's setup, the operator's modules as far as to compile them (inside the jail), and the module
//! cache. They never see an upload, a request or a credential, so a worker that is forked from them inherits none.
//! They have no network, run no program, and write only to the cache.

mod built_in;
mod cache;
mod compile;
mod confine;
mod fork_server;
pub(crate) mod launcher;
mod modules;
mod sources;

pub use self::cache::private_folder;
pub use self::sources::gather;
