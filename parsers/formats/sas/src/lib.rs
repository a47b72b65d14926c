//! The `sas` parser: SAS data sets (sas7bdat) and transport files (XPORT 5, 8 and 9).
//!
//! Both hold rows of fixed width. `sas7bdat` and `xport` each find the variables and the rows' bytes, and `dataset`
//! turns those into cells, with `number`, `temporal` and `text`. Only the variables and a page of rows are held.
//!
//! Two crates were weighed. `sas7bdat` 0.9 reads a whole file into memory unless it can open it by its path, needs
//! rayon and memmap2, and fails on rows that SAS has moved. `sas_xport` 0.4 takes a file that is cut within a row for
//! a whole one.

mod dataset;
mod number;
mod sas7bdat;
mod temporal;
mod text;
mod xport;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Limit, Options, Output, Result};

// The signatures are those of SAS's own files, of a variant that lacks the usual mark, of XPORT 5 and 8, and of CPORT.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "sas", "version": "0.1.0",
    "formats": [
        {"name": "sas7bdat", "extensions": ["sas7bdat"], "media_types": ["application/x-sas-data"]},
        {"name": "xpt", "open_ended": true, "extensions": ["xpt", "xport"], "media_types": ["application/x-sas-xport"]}
    ],
    "signatures": [
        {"offset": 0, "hex": "000000000000000000000000c2ea81"},
        {"offset": 16, "hex": "000000000000000000000000181f1011"},
        {"offset": 0, "hex": "484541444552205245434f52442a2a2a2a2a2a2a4c49425241525920"},
        {"offset": 0, "hex": "484541444552205245434f52442a2a2a2a2a2a2a4c49425638202020"},
        {"offset": 0, "hex": "2a2a434f4d505245535345442a2a202a2a434f4d505245535345442a2a20"}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let head = input.bytes_at(0, xport::RECORD + 1);
    if head.starts_with(&[0; 12]) {
        sas7bdat::read(&input, options, output)
    } else if head.contains(&b'\n') {
        // A transport file has no lines, so this is text that quotes one.
        Err(Error::Declined)
    } else if head.starts_with(b"**COMPRESSED** **COMPRESSED** ") {
        Err(Error::unsupported_format(
            "the file is from SAS's PROC CPORT, whose format is not published; \
             send the data set as .sas7bdat, or write it with the XPORT engine",
        ))
    } else {
        xport::read(&input, options, output)
    }
}

/// Before anything is kept for each variable.
fn check_variable_count(count: usize, options: &Options) -> Result {
    if count as u64 > options.limits.columns {
        return Err(Error::limit_exceeded(Limit::Columns, format_args!("the data set has {count} variables")));
    }
    Ok(())
}

#[cold]
fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!("the SAS file is damaged: {cause}; export it and send it again"))
}

#[cold]
fn cut_off() -> Error {
    Error::malformed("the SAS file ends too early; send the whole file again")
}
