//! SAS data sets. The format is not published; this follows the description that Matthew Shotwell began, and what the
//! ReadStat project has found out about deleted and moved rows.
//!
//! A `header` is followed by `page`s of one size. A page holds rows side by side, or subheaders that it points to, or
//! both. The subheaders are the `dictionary` and, in a file with `compression`, the `rows` too.

mod compression;
mod dictionary;
mod header;
mod page;
mod rows;

use rowgate_sdk::{Error, Input, Options, Output, RefusalCode, Result, Table, Warning, WarningCode};

use crate::dataset::Dataset;
use dictionary::Dictionary;
use header::Header;
use rows::PagedRows;

pub fn read(input: &Input, options: &Options, output: &mut Output) -> Result {
    let header = Header::read(input)?;
    // The header shows that there is a password, but no mark of encryption is known. So the pages have to tell.
    let Dictionary { storage, variables } = Dictionary::read(input, &header, options).map_err(|error| {
        let is_unreadable = error.refusal().is_some_and(|refusal| refusal.code == RefusalCode::Malformed);
        if is_unreadable && header.has_password { encrypted() } else { error }
    })?;
    if header.has_password {
        let message =
            "the data set has a SAS password, but does not seem to be encrypted, and was read as it is stored";
        output.warn(Warning::new(WarningCode::Assumed, message))?;
    }
    let rows = PagedRows { input, header: &header, storage, max_unpacked: options.limits.unpacked };
    let dataset =
        Dataset { variables, floats: header.words.floats(), encoding_code: header.encoding_code, rows: &rows };
    dataset.write(Table::records("sas7bdat").row_count(storage.live_rows() as u64), options, output)
}

fn encrypted() -> Error {
    Error::encrypted("the SAS data set is protected by a password; save a copy without one, and send that")
}
