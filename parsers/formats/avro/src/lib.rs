//! The `avro` parser: Avro object container files.
//!
//! `container` finds the header and the blocks, and `block` unpacks one a window at a time; only a snappy block is held
//! whole. `schema` makes a tree of `types` from the header's JSON, and `rows` follows it through the bytes, with
//! `scalar` for single values and `json` for nested ones.
//!
//! No Avro crate is used. apache-avro needs C for zstd, builds a tree with a copy of every field's name for each
//! record, and takes a file that is cut inside a block's count for a whole one. arrow-avro would be a second Arrow.

mod block;
mod columns;
mod container;
mod cursor;
mod json;
mod logical;
mod rows;
mod scalar;
mod schema;
mod types;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result, Warning, WarningCode};

use crate::block::Unpacker;
use crate::container::Container;
use crate::rows::Rows;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "avro", "version": "0.1.0",
    "formats": [{
        "name": "avro", "open_ended": true, "extensions": ["avro"],
        "media_types": ["application/avro", "application/vnd.apache.avro", "application/x-avro"]
    }],
    "signatures": [{"offset": 0, "hex": "4f626a01"}]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let container = Container::open(&input)?;
    let schema = schema::parse(&container.schema, &options.limits)?;
    let count = container.blocks()?.try_fold(0, |count: u64, block| block.map(|it| count.saturating_add(it.rows)))?;
    if let Some(invalid) = &schema.invalid_logical_type {
        let message = format!("the logical type \"{invalid}\" does not fit its field, whose stored values were read");
        output.warn(Warning::new(WarningCode::Assumed, message))?;
    }
    let mut rows = Rows::start(&schema, count, options, output)?;
    let mut unpacker = Unpacker::new(input, container.codec, options.limits);
    container.blocks()?.try_for_each(|block| rows.write(block?, &mut unpacker))
}

#[cold]
fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!("the file is damaged ({cause}); export it and send it again"))
}
