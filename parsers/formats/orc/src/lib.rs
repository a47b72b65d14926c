//! The `orc` parser: ORC files of versions 0.11 and 0.12.
//!
//! `tail` reads the footer, with its tree of `types`. For each `stripe`, `column` opens a reader on every `stream`, and
//! `rows` takes one value from each in turn, with `scalar` for single values and `json` for nested ones. What is held
//! is one compression chunk of each stream, and the stripe's dictionaries.
//!
//! orc-rust is not used: it cannot be built without zstd's C library, and would be a second copy of Arrow.

mod blobs;
mod calendar;
mod codec;
mod column;
mod json;
mod protobuf;
mod rows;
mod runs;
mod scalar;
mod stream;
mod stripe;
mod tail;
mod types;
mod zone;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result};

use crate::rows::Rows;
use crate::tail::Tail;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "orc", "version": "0.1.0",
    "formats": [{
        "name": "orc", "extensions": ["orc"], "media_types": ["application/vnd.apache.orc", "application/x-orc"]
    }],
    "signatures": [{"offset": 0, "hex": "4f5243"}],
    "options": [{
        "name": "orc_calendar",
        "help": "hybrid or proleptic: whether days before 15 October 1582 are Julian, in place of what the file says"
    }, {
        "name": "orc_zone",
        "help": "the writer's time zone, such as Europe/Paris, for a file that names none that is known"
    }]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    if !is_orc(&input) {
        return Err(Error::Declined);
    }
    let tail = Tail::read(input, options.limits)?;
    let mut rows = Rows::start(&tail, options, output)?;
    tail.stripes.iter().try_for_each(|stripe| rows.write(stripe))
}

/// Text may start with the magic too, as in `ORCID,name`. A file that is cut off, or is from Hive 0.11, lacks the magic
/// at its end, but starts with small numbers that no text has, not even as a delimiter.
fn is_orc(input: &Input) -> bool {
    const MAGIC_FIELD: &[u8] = b"\x82\xf4\x03\x03ORC";
    let head = input.bytes_at(0, 256);
    let end = input.bytes_at(input.size().saturating_sub(MAGIC_FIELD.len() as u64 + 1), MAGIC_FIELD.len());
    head.starts_with(b"ORC") && (end == MAGIC_FIELD || head.iter().any(|byte| matches!(byte, 0 | 2..=8)))
}

#[cold]
fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!("the file is damaged ({cause}); export it and send it again"))
}

#[cold]
fn not_utf8() -> Error {
    damaged("text is not UTF-8")
}
