//! Every check of what a worker says.
//!
//! The gateway runs this code, and it assumes that the worker has been taken over. A worker's socket reaches the rest
//! of the gateway only as an [`Untrusted`], which nothing outside this folder can open. What comes out of
//! [`read_reply`] is in order, bounded, escaped, of the announced types, and within the schema's constraints. It never
//! judges whether a value is the one that the file holds.
//!
//! | File | Checks |
//! |---|---|
//! | `frames.rs` | each frame's tag and length |
//! | `reply.rs` | the order of frames |
//! | `messages.rs` | every field of every message |
//! | `batch.rs` | every offset and value in a frame of rows |
//! | `cells.rs` | the places and classes of the cells that are listed for a cross-check |
//! | `table.rs` | the order and number of a table's rows and rejects |
//! | `enforce.rs` | a schema's columns and constraints |
//! | `rules.rs` | a schema's `rules` |
//! | `unique.rs` | `unique`, `uniqueKeys` and `primaryKey`, in one table or over joined members |
//! | `checks.rs` | what a checker answers |

mod batch;
mod cells;
mod checks;
mod enforce;
mod frames;
mod messages;
mod reply;
mod rules;
mod table;
#[cfg(test)]
mod tests;
mod unique;

pub use self::batch::Batch;
pub use self::cells::{Cells, ListedCell};
pub use self::checks::{CostlyChecks, NoChecker, Verdicts, read_answers, read_compiled};
pub use self::messages::{Conclusion, Finish, read_probe_outcome, read_process_id, read_ready};
pub use self::reply::{Event, read_reply, read_reply_after};
pub use self::unique::Seen;
use crate::model::problem::{Cause, Problem};

/// Something that a worker controls. Anyone can wrap a value, and only this module can unwrap one.
///
/// ```compile_fail,E0616
/// let output = rowgate::gateway::verify::Untrusted::new(std::io::empty());
/// let reader = output.0;
/// ```
pub struct Untrusted<T>(T);

impl<T> Untrusted<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }
}

/// A sound worker never does this, whatever the file or the module.
fn violation(what: &'static str) -> Problem {
    tracing::error!(what, "a worker broke the protocol, and was killed");
    Cause::ProtocolViolation(what).into()
}
