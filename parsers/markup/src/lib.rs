//! The `markup` parser: HTML tables and SpreadsheetML 2003, which many systems export under the name ".xls".

mod choice;
mod detect;
mod html;
mod source;
mod spreadsheetml;

// A cell must mean the same here as in any other workbook. That crate is a module of its own, and cannot be linked.
#[allow(dead_code)]
#[path = "../../workbook/src/dates.rs"]
mod dates;
#[allow(dead_code)]
#[path = "../../workbook/src/number_format.rs"]
mod number_format;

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
    let ends = source::Ends::read(&input, options)?;
    let kind = detect::kind(&ends, options, output)?;
    let source = Source::survey(input, &ends);
    match kind {
        Kind::Html { is_certain } => html::read(&source, is_certain, options, output),
        Kind::SpreadsheetMl => spreadsheetml::read(&source, options, output),
    }
}
