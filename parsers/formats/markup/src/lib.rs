//! The `markup` parser: HTML tables, SpreadsheetML 2003 and web archives, which many systems export under the name
//! ".xls", and records in any other XML.
//!
//! `detect` tells them from each other, and from delimited text that starts alike. `source` settles the encoding for
//! all. `html` reads as a browser would, also for `mhtml`, and `spreadsheetml` by the same rules for cells as any other
//! workbook.

mod detect;
mod html;
mod mhtml;
mod source;
mod spreadsheetml;
mod tables;
mod xml;

use rowgate_sdk::{Input, Options, Output, Result};

use crate::detect::Kind;
use crate::source::Source;

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "markup", "version": "0.1.0",
    "prefixes": ["<", "MIME-Version:", "Mime-Version:", "X-Document-Type:", "Content-Type: multipart/related", "From:"],
    "formats": [
        {"name": "html", "extensions": ["html", "htm", "xhtml"], "media_types": ["text/html", "application/xhtml+xml"]},
        {"name": "spreadsheetml", "family": "workbook", "extensions": ["xml"],
         "media_types": ["application/xml", "text/xml"]},
        {"name": "xml", "extensions": ["xml"], "media_types": ["application/xml", "text/xml"]},
        {"name": "mhtml", "extensions": ["mht", "mhtml"], "media_types": ["application/x-mimearchive"]}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let ends = source::HeadAndTail::read(&input, options)?;
    let source = || Source::survey(input.clone(), &ends);
    match detect::kind(&ends, options, output)? {
        Kind::Html { is_certain } => html::read(&source(), is_certain, options, output),
        Kind::SpreadsheetMl => spreadsheetml::read(&source(), options, output),
        Kind::Xml => xml::read(&source(), options, output),
        Kind::Mhtml => mhtml::read(&input, options, output),
    }
}
