//! The `workbook` parser: spreadsheets, streamed sheet by sheet, and the tables of Word documents (`docx`).
//!
//! `detect` tells which kind of workbook a file is. A format's own module (`xlsx`, `xlsb`, `xls`, `ods`) finds sheets
//! and cells. The rest is common to formats: the zip (`container`) and its parts (`package`, `xml`), the OLE file
//! (`compound`), active content (`survey`, `findings`), reading the chosen sheets (`sheets`), what a cell stands for
//! (`context`, `shared_strings`, `styles`), and rows (`sorter`, `grid`).

mod bytes;
mod compound;
mod container;
mod context;
mod detect;
mod docx;
mod findings;
mod grid;
mod ods;
mod package;
mod shared_strings;
mod sheets;
mod sorter;
mod styles;
mod survey;
mod xls;
mod xlsb;
mod xlsx;
mod xml;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result};

rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "workbook",
    "version": "0.1.0",
    "formats": [
        {
            "name": "xlsx",
            "checksummed": true,
            "family": "workbook",
            "extensions": ["xlsx", "xltx"],
            "media_types": [
                "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
                "application/vnd.openxmlformats-officedocument.spreadsheetml.template"
            ]
        },
        {
            "name": "xlsm",
            "checksummed": true,
            "family": "workbook",
            "extensions": ["xlsm", "xltm"],
            "media_types": [
                "application/vnd.ms-excel.sheet.macroenabled.12",
                "application/vnd.ms-excel.template.macroenabled.12"
            ]
        },
        {
            "name": "xlsb",
            "checksummed": true,
            "family": "workbook",
            "extensions": ["xlsb"],
            "media_types": ["application/vnd.ms-excel.sheet.binary.macroenabled.12"]
        },
        {
            "name": "xls",
            "family": "workbook",
            "extensions": ["xls", "xlt"],
            "media_types": ["application/vnd.ms-excel"]
        },
        {
            "name": "ods",
            "checksummed": true,
            "family": "workbook",
            "extensions": ["ods", "ots"],
            "media_types": [
                "application/vnd.oasis.opendocument.spreadsheet",
                "application/vnd.oasis.opendocument.spreadsheet-template"
            ]
        },
        {
            "name": "docx",
            "checksummed": true,
            "extensions": ["docx", "docm", "dotx", "dotm"],
            "media_types": [
                "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
                "application/vnd.openxmlformats-officedocument.wordprocessingml.template",
                "application/vnd.ms-word.document.macroenabled.12",
                "application/vnd.ms-word.template.macroenabled.12"
            ]
        }
    ],
    "signatures": [
        {"offset": 0, "hex": "504b0304"},
        {"offset": 0, "hex": "d0cf11e0a1b11ae1"},
        {"offset": 0, "hex": "09000400"},
        {"offset": 0, "hex": "09020600"},
        {"offset": 0, "hex": "09040600"},
        {"offset": 0, "hex": "0908"}
    ]
}"#
);

/// Reads the sheets that the options ask for, or declines a file that is no workbook.
pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    detect::read(input, options, output)
}

/// The refusal for a broken workbook. Whatever the cause, the remedy is the same.
#[cold]
fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!(
        "the workbook is damaged: {cause}; save it again from a spreadsheet program, and send the whole file"
    ))
}
