//! The `sqlite` parser: a stored table's rows, in stored order, straight from its b-tree.
//!
//! No SQL runs. `CREATE TABLE` is only read, to learn which value of a record belongs to which column. What is held is
//! the schema, one page for each level of the tree, one record, and a bit for each page of the file.
//!
//! SQLite itself is C. Of the readers in Rust, sqlite-read has neither `WITHOUT ROWID` nor UTF-16, sqlite-btree needs
//! mmap, and sootmark-sqlite and sqlite-core, which are for forensics, take a path or the whole file in memory.
//! sqlite3-parser compiles and runs C to build its grammar.

mod btree;
mod pager;
mod record;
mod rows;
mod schema;
mod sql;
mod text;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result, Warning, WarningCode};

use crate::pager::Pager;
use crate::schema::Schema;
use crate::text::Decoder;

// The last two signatures are a write-ahead log's, so that it is refused by name.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "sqlite", "version": "0.1.0",
    "formats": [{"name": "sqlite", "extensions": ["sqlite", "sqlite3"],
                 "media_types": ["application/vnd.sqlite3", "application/x-sqlite3"]}],
    "signatures": [
        {"offset": 0, "hex": "53514c69746520666f726d6174203300"},
        {"offset": 0, "hex": "377f0682002de218"}, {"offset": 0, "hex": "377f0683002de218"}
    ]
}"#
);

/// How to get a file that is whole, even from a database that is in use.
const SEND_A_COPY: &str = "send a copy made with `VACUUM INTO 'copy.sqlite'`";

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let mut pager = Pager::open(input)?;
    let mut decoder = Decoder::new(pager.encoding, options)?;
    let schema = Schema::read(&mut pager, &mut decoder, &options.limits)?;
    let chosen = schema.choose(&pager, options, output)?;
    if pager.has_log {
        // Nothing in the file shows whether its log was merged into it.
        let message = format_args!(
            "the database is in WAL mode, and was taken to be complete; if it was copied while a program had it open, \
             its latest changes are in its -wal file and are missing here, so {SEND_A_COPY}"
        );
        output.warn(Warning::new(WarningCode::Assumed, message))?;
    }
    for index in chosen {
        let table = schema.stored_table(index)?;
        rows::write(table, index, &mut pager, &mut decoder, &options.limits, output)?;
    }
    Ok(())
}

#[cold]
fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!("the SQLite database is damaged: {cause}; {SEND_A_COPY}"))
}
