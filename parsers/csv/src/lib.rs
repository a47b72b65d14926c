//! Delimited text: CSV, TSV and their kin, in any encoding.

mod dialect;
mod index;
mod marks;
mod records;
mod sniff;
mod source;
mod tally;
mod tokeniser;

use rowgate_sdk::{Input, Options, Output, Result, Table};

use crate::source::Source;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "csv", "version": "0.1.0", "fallback": true,
    "formats": [{
        "name": "csv", "family": "delimited",
        "extensions": ["csv", "tsv", "tab", "psv"],
        "media_types": ["text/csv", "application/csv", "text/tab-separated-values"]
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
    let dialect = sniff::dialect(&source, options)?;
    source.report(output)?;
    dialect.report(output)?;
    records::write(&source, dialect, &mut output.table(Table::grid("csv"))?)
}
