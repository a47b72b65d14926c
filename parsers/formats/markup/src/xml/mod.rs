//! Any other XML, as a table of records. It is read twice, and only its outline and one row are held.
//!
//! `survey` draws the `outline`, which has each path of `names` once. `choice` finds the rows in it, and `tables` tells
//! the uploader. `rows` then sends them under their `columns`, with whatever is `nested` as JSON.

mod choice;
mod columns;
mod names;
mod nested;
mod outline;
mod rows;
mod survey;
mod tables;

use std::fmt::Display;

use rowgate_sdk::{Error, Limit, Options, Output, Result, Table};
use rowgate_xml::{Fault, Leniency, Settings};

use crate::source::Source;

type Reader = rowgate_xml::Reader<'static, names::Space>;

/// Elements are read by recursion, so the stack bounds their depth whatever the `nesting` limit is.
const MAX_DEPTH: u64 = 1000;
const NO_ROOT: &str = "it has no root element";

pub fn read(source: &Source, options: &Options, output: &mut Output) -> Result {
    let outline = survey::outline(source, options, output)?;
    source.report(output)?;
    for (index, rows) in tables::choose(&outline, source.size(), options, output)? {
        let mut table = output.table(Table::records("xml").index(index))?;
        rows::write(&mut open(source, options)?, &outline, rows, options.limits, &mut table)?;
    }
    Ok(())
}

fn open(source: &Source, options: &Options) -> Result<Reader> {
    let settings = Settings::new(options.limits.nesting.min(MAX_DEPTH), |fault| match fault {
        Fault::IllFormed { cause, .. } if cause == NO_ROOT => crate::detect::no_elements(),
        Fault::IllFormed { cause, offset: Some(offset) } => ill_formed(format_args!("near byte {offset}: {cause}")),
        Fault::IllFormed { cause, offset: None } => ill_formed(cause),
        Fault::TooDeep => Error::limit_exceeded(Limit::Nesting, "the file nests its elements too deeply"),
        Fault::LateEntities => Error::active_content("the file declares XML entities; export it without them"),
    });
    Reader::open(source.text(), settings.with_leniency(Leniency::BareAmpersands), None)
}

fn ill_formed(cause: impl Display) -> Error {
    Error::malformed(format_args!("the file is not well-formed XML ({:.200}); export it again", cause.to_string()))
}
