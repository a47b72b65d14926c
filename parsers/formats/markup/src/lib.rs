//! The `markup` parser: HTML tables and SpreadsheetML 2003, which many systems export under the name ".xls".
//!
//! `detect` tells the two from each other, and from delimited text that starts with `<`. `source` settles the encoding
//! for both. `html` reads as a browser would, and `spreadsheetml` by the same rules for cells as any other workbook.

mod detect;
mod html;
mod source;
mod spreadsheetml;
mod tables;

use rowgate_sdk::{Input, Options, Output, Result};

use crate::detect::Kind;
use crate::source::Source;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "markup", "version": "0.1.0", "prefixes": ["<"],
    "formats": [
        {"name": "html", "extensions": ["html", "htm", "xhtml"], "media_types": ["text/html", "application/xhtml+xml"]},
        {"name": "spreadsheetml", "family": "workbook", "extensions": ["xml"],
         "media_types": ["application/xml", "text/xml"]}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let ends = source::HeadAndTail::read(&input, options)?;
    let kind = detect::kind(&ends, options, output)?;
    let source = Source::survey(input, &ends);
    match kind {
        Kind::Html { is_certain } => html::read(&source, is_certain, options, output),
        Kind::SpreadsheetMl => spreadsheetml::read(&source, options, output),
    }
}
