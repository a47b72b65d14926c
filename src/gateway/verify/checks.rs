//! The checks that are too costly for the gateway, and what a checker may answer to them.
//!
//! A pattern that took its checker over could pass or fail its own schema's values, and no more.

use std::io::{self, Read};

use arrow_array::StringArray;

use super::messages::MESSAGE_LENGTH;
use super::{Untrusted, violation};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::model::schema::Schema;
use crate::model::schema::keys::Sighting;
use crate::protocol::check::{Compiled, Status};
use crate::protocol::{self, Tag};

/// A yes or a no for each value that was asked about.
pub type Verdicts = Vec<bool>;

pub trait CostlyChecks {
    /// Whether each text matches the pattern at this place in [`Schema::patterns`].
    fn matches(&mut self, pattern: usize, texts: &StringArray) -> Result<Verdicts>;
    /// The row that first had each key in the set, or 0. Fails once all sets together take over `most_bytes`.
    fn remember(&mut self, set: usize, keys: &[Sighting], most_bytes: u64) -> Result<Vec<u32>>;
    /// Empties every set.
    fn forget(&mut self) -> Result;
}

/// For tests and benchmarks that start no process, and whose schemas need none.
pub struct NoChecker;

impl CostlyChecks for NoChecker {
    fn matches(&mut self, _: usize, _: &StringArray) -> Result<Verdicts> {
        Err(Problem::internal("a pattern needs a checker"))
    }

    fn remember(&mut self, _: usize, _: &[Sighting], _: u64) -> Result<Vec<u32>> {
        Err(Problem::internal("so many unique values need a checker"))
    }

    fn forget(&mut self) -> Result {
        Ok(())
    }
}

/// The outer error is the socket's, and the inner one the schema's.
pub fn read_compiled(output: Untrusted<impl Read>, schema: Option<&Schema>) -> io::Result<Result> {
    let mut json = Vec::new();
    protocol::read_frame(output.0, Tag::Json, MESSAGE_LENGTH as u64, &mut json)?;
    let Err((index, flaw)) = serde_json::from_slice::<Compiled>(&json)? else { return Ok(Ok(())) };
    Ok(Err(match schema.and_then(|schema| schema.patterns().nth(index)) {
        // This escapes the checker's words.
        Some((field, _)) => flaw.in_field(field),
        None => violation("it refused a pattern that is not there"),
    }))
}

/// `N` bytes for each of `count` values.
pub fn read_answers<const N: usize>(
    mut output: Untrusted<impl Read>,
    count: usize,
) -> io::Result<Result<Vec<[u8; N]>>> {
    let mut answer = vec![0; 1 + count * N];
    output.0.read_exact(&mut answer)?;
    if answer[0] != Status::Answered as u8 {
        return Ok(Err(too_many_values()));
    }
    Ok(Ok(answer[1..].as_chunks().0.into()))
}

pub fn too_many_values() -> Problem {
    Problem::over(Limit::Memory, "there are too many values to remember for `unique` and `primaryKey`")
}
