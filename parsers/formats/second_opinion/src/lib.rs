//! The `second_opinion` parser: the csv crate and calamine, for `cross_check`. No upload is ever offered to it first.
//!
//! It is told the format, the table and the dialect, and guesses nothing. It shares no code with the first readers but
//! the SDK and the decoding of text. Where it knows that its library would be wrong, it says so rather than give a value:
//! it refuses the file, sends a bad row to end the comparison there, or sends one cell as [`rowgate_sdk::Cell::Uncached`].

mod delimited;
mod workbook;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result};

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "second_opinion", "version": "0.1.0",
    "formats": [
        {"name": "csv", "family": "delimited"},
        {"name": "xlsx", "family": "workbook"}, {"name": "xlsm", "family": "workbook"},
        {"name": "xlsb", "family": "workbook"}, {"name": "xls", "family": "workbook"},
        {"name": "ods", "family": "workbook"}
    ]
}"#
);

const WORKBOOKS: [&str; 5] = ["xlsx", "xlsm", "xlsb", "xls", "ods"];

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    // Only the fuzzer leaves the format out.
    let by_name = || WORKBOOKS.into_iter().find(|format| options.has_extension(&[format]));
    match options.format.as_deref().or_else(by_name) {
        Some(format) if WORKBOOKS.contains(&format) => workbook::read(input, format, options, output),
        _ => delimited::read(&input, options, output),
    }
}

/// The message ends up in a report's `not_compared`.
fn cannot(why: impl Display) -> Error {
    Error::unsupported_format(why)
}
