//! The `csv` parser: delimited text such as CSV and TSV, and tables printed in columns, in any encoding.
//!
//! `source` settles the encoding, and `foreign` refuses what is no table. `sniff` weighs the believable ways of
//! `reading` whatever the options leave open, and `doubt` warns if it was close. For a `dialect`, `records` then sends
//! the rows, through `index` while they are regular and through `tokeniser` when they are not. `printed` sends the rest.

mod dialect;
mod doubt;
mod foreign;
mod index;
mod marks;
mod printed;
mod reading;
mod records;
mod rules;
mod sniff;
mod source;
mod swallow;
mod tokeniser;
mod window;
mod wrapping;

use rowgate_sdk::{Input, Options, Output, Result, Table};

use crate::reading::Reading;
use crate::sniff::Verdict;
use crate::source::Source;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "csv", "version": "0.1.0", "fallback": true,
    "formats": [{
        "name": "csv", "family": "delimited",
        "extensions": ["csv", "tsv", "tab", "psv"],
        "media_types": ["text/csv", "application/csv", "text/tab-separated-values"]
    }],
    "options": [{
        "name": "csv_wrapping",
        "help": "auto, none, quotes, ; or , for a file saved again with the wrong delimiter: what was put around each line"
    }]
}"#
);

/// Small enough that a block and its cells stay in the processor's cache.
const BLOCK_BYTES: usize = 128 * 1024;

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    parse_in_blocks(input, options, output, BLOCK_BYTES)
}

/// The result never depends on `block_bytes`; tests vary it to show that.
pub fn parse_in_blocks(input: Input, options: &Options, output: &mut Output, block_bytes: usize) -> Result {
    let source = Source::survey(input, options, block_bytes)?;
    let Verdict { reading, rivals, watch, is_one_column } = sniff::weigh(&source, options)?;
    source.report(output)?;
    reading.report(output)?;
    doubt::report(&source, &reading, &rivals, output)?;
    let grid = Table::grid("csv");
    let mut table = output.table(match reading.delimiter() {
        Some(delimiter) => grid.delimiter(&delimiter),
        None => grid,
    })?;
    match &reading {
        Reading::Printed(layout) => layout.read(&source, usize::MAX, &mut table.lender()),
        Reading::Delimited(dialect) => records::write(&source, *dialect, watch, is_one_column, &mut table),
    }
}
