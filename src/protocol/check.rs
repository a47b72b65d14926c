//! What the gateway asks of a checker.
//!
//! A checker gets a [`CheckTask`], and answers with [`Compiled`]. Then it takes one [`Question`] at a time. An answer
//! has no frame: it is a [`Status`] byte, and then the same number of bytes for each value.

use serde::{Deserialize, Serialize};

use crate::model::schema::pattern::Flaw;

#[derive(Serialize, Deserialize)]
pub struct CheckTask {
    pub patterns: Vec<String>,
}

/// Fails with the index of the first pattern that cannot be used.
pub type Compiled = Result<(), (usize, Flaw)>;

#[derive(Serialize, Deserialize)]
pub enum Question {
    /// Does each text match? Two frames of bytes follow: the texts' `i32` offsets, and the texts.
    /// The answer for each is a byte, which is zero for no.
    Match { pattern: usize },
    /// Which row first had each key in the set, which then remembers it? One frame of bytes follows, with a `u128` for
    /// each key and its row. The answer for each is a `u32`, which is zero for none.
    Remember { set: usize, most_bytes: u64 },
    /// Empties every set. It has no answer.
    Forget,
}

pub enum Status {
    Answered,
    /// The sets together now take more than `most_bytes`.
    Full,
}
