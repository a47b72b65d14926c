//! The `archive` parser: gzip, zstd and zip. It unpacks one member, which rowgate then reads as a file of its own.
//!
//! The decoding is in `rowgate_codecs` and `rowgate_zip`. This crate chooses the member, holds it to the `unpacked`
//! limit, and words the refusals.

mod names;
mod stream;
mod unpacked;
mod zip;

use rowgate_sdk::{Error, Input, Options, Output, Result};

// A fallback, so that formats which are zips inside are offered the file first.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "archive", "version": "0.1.0", "fallback": true,
    "formats": [
        {"name": "gzip", "family": "compressed", "extensions": ["gz", "gzip"],
         "media_types": ["application/gzip", "application/x-gzip"]},
        {"name": "zstd", "family": "compressed", "extensions": ["zst", "zstd"], "media_types": ["application/zstd"]},
        {"name": "zip", "extensions": ["zip"], "media_types": ["application/zip", "application/x-zip-compressed"]}
    ],
    "signatures": [
        {"offset": 0, "hex": "1f8b"},
        {"offset": 0, "hex": "28b52ffd"}, {"offset": 1, "hex": "2a4d18"},
        {"offset": 0, "hex": "504b0304"}, {"offset": 0, "hex": "504b0506"}, {"offset": 0, "hex": "504b0708"}
    ],
    "options": [{
        "name": "zip_entries",
        "help": "visible (the default), or all: also list dot files and __MACOSX files, and open a zip that is really a document"
    }]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    match input.bytes_at(0, 4)[..] {
        [0x1F, 0x8B, ..] => stream::unpack_gzip(input, options, output),
        [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => stream::unpack_zstd(input, options, output),
        [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6] | [b'P', b'K', 7, 8] => zip::unpack(input, options, output),
        _ => Err(Error::Declined),
    }
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::malformed(format_args!("the {format} file is damaged: {cause}; compress the original again and send that"))
}
