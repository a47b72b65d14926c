//! The commands that test the product: the evidence of isolation, and the fuzzer for parser modules.
//!
//! They run in a gateway process of their own, and drive real workers and scratch servers. They trust the operator,
//! and take no wall on trust. They never run while an upload is served.

pub(crate) mod evidence;
pub mod fuzz;
pub(crate) mod probe;
