//! Typed rows on the gateway's side. Everything that a worker sends is checked here before it is used.

mod batch;
mod column;
mod frames;
#[cfg(test)]
mod tests;

pub use self::batch::{Batch, decode};
pub use self::column::{Column, ROW_NUMBER, Type, Unit};
pub use self::frames::{Frame, Frames};
use crate::problem::Problem;

/// A sound worker never does this, whatever the file or the module.
pub fn lie(what: &str) -> Problem {
    tracing::error!(what, "a worker broke the protocol, and was killed");
    Problem::parser_failed(format_args!("process broke the protocol ({what}) and was stopped; report this as a fault"))
}
