//! What the tests share.

mod command;

pub use command::*;
