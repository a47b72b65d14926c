//! Writing checked rows in the form that was asked for. Nothing leaves until the whole file has been read.

mod held;
mod json;
mod values;

use std::path::Path;

pub use self::held::{Held, Payload};
use self::json::JsonRows;
use crate::options::{Options, Output};
use crate::problem::Result;
use crate::report::Report;
use crate::rows::{Batch, Column};

impl Output {
    pub const ALL: [Self; 2] = [Self::Json, Self::Ndjson];

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Ndjson => "application/x-ndjson",
        }
    }

    /// The usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Json => &["json"],
            Self::Ndjson => &["ndjson", "jsonl"],
        }
    }
}

/// Takes one table's rows.
pub trait Encoder: Send {
    fn write(&mut self, batch: &Batch) -> Result;
    fn finish(self: Box<Self>, report: &Report) -> Result<Payload>;
    /// What has been written so far.
    fn bytes(&self) -> u64;
}

/// The encoding may take up to `max_bytes`.
pub fn encoder(columns: &[Column], options: &Options, folder: &Path, max_bytes: u64) -> Result<Box<dyn Encoder>> {
    let held = Held::new(folder, max_bytes);
    Ok(match options.output.unwrap_or_default() {
        Output::Json => Box::new(JsonRows::document(columns, held)),
        Output::Ndjson => Box::new(JsonRows::lines(columns, held)),
    })
}
