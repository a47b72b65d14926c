//! The `hdf5` parser.
//!
//! `format` reads the file's structures. `tree` visits every object and reports what is active, `catalog` decides which
//! are tables, `plan` and `pandas` say where a table's columns lie, and `rows` turns them into cells through `decode`.
//!
//! Every object's description is held, and of the chosen table the index of its chunks, one row of those chunks, and
//! the heap collections that its strings were lately in. A chunk is unpacked whole.
//!
//! Two crates were weighed. `hdf5-pure` 0.48 lists a group's datasets and groups but not its links, so an external
//! link cannot be found, and it keeps private what resolves lists of variable length and such strings in a compound.
//! `hdf5-reader` 0.13 takes a virtual dataset's layout for an error, ignores the flag that leaves edge chunks
//! unfiltered, has no lzf, and lists an external link only if a resolver has opened its file.

mod catalog;
mod decode;
mod format;
mod pandas;
mod pickle;
mod plan;
mod rows;
#[cfg(test)]
mod tests;
mod tree;

use std::fmt::Display;

use rowgate_sdk::{Error, Input, Options, Output, Result, Warning, WarningCode};

use crate::catalog::Catalog;
use crate::format::file::File;
use crate::tree::Tree;

// The superblock follows any user block, whose size is 512 bytes or a doubling of that.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "hdf5", "version": "0.1.0",
    "formats": [{
        "name": "hdf5", "extensions": ["h5", "hdf5"],
        "media_types": ["application/x-hdf5", "application/vnd.hdfgroup.hdf5"]
    }],
    "signatures": [
        {"offset": 0, "hex": "894844460d0a1a0a"}, {"offset": 512, "hex": "894844460d0a1a0a"},
        {"offset": 1024, "hex": "894844460d0a1a0a"}, {"offset": 2048, "hex": "894844460d0a1a0a"}
    ]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    let file = File::open(input, options.limits)?;
    let tree = Tree::read(&file, output)?;
    if !file.was_closed {
        let message = "the program that wrote the file had not closed it, so its last rows may be missing";
        output.warn(Warning::new(WarningCode::SkippedRows, message))?;
    }
    let mut catalog = Catalog::new(&file, &tree)?;
    for index in catalog.choose(options, output)? {
        rows::write(&catalog.plan(index, options)?, index, options, output)?;
    }
    Ok(())
}

#[cold]
fn damaged(cause: impl Display) -> Error {
    Error::malformed(format_args!("the HDF5 file is damaged ({cause}); export it and send it again"))
}

#[cold]
fn unsupported(feature: &str) -> Error {
    Error::unsupported_format(format_args!(
        "the HDF5 file uses {feature}, which is not read; copy its datasets into a new file, or save them as Parquet"
    ))
}

/// The first few of some names, for a message.
fn listed(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 5;
    let shown: Vec<_> = names.iter().take(SHOWN).map(|name| format!("\"{:.80}\"", name.as_ref())).collect();
    match names.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
