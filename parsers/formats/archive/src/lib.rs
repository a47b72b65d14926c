//! The `archive` parser: gzip, zstd, bzip2, xz, zip and tar. It unpacks one member, which rowgate then reads as a file
//! of its own.
//!
//! The decoding is in `rowgate_codecs` and `rowgate_zip`. This crate chooses the member, holds it to the `unpacked`
//! limit, and words the refusals.

mod members;
mod names;
mod stream;
mod tar;
mod unpacked;
mod zip;

use rowgate_sdk::{Error, Input, Options, Output, Result};

// A fallback, so that formats which are zips inside are offered the file first.
// A v7 tar has no magic. Its signatures are the end of the checksum, any kind of entry, and no link target.
rowgate_sdk::parser!(
    parse,
    r#"{
    "name": "archive", "version": "0.1.0", "fallback": true,
    "formats": [
        {"name": "gzip", "family": "compressed", "checksummed": true, "open_ended": true,
         "extensions": ["gz", "gzip"], "media_types": ["application/gzip", "application/x-gzip"]},
        {"name": "zstd", "family": "compressed", "open_ended": true,
         "extensions": ["zst", "zstd"], "media_types": ["application/zstd"]},
        {"name": "bzip2", "family": "compressed", "checksummed": true, "open_ended": true,
         "extensions": ["bz2", "tbz2", "tbz"], "media_types": ["application/x-bzip2", "application/x-bzip"]},
        {"name": "xz", "family": "compressed", "checksummed": true, "open_ended": true,
         "extensions": ["xz", "txz"], "media_types": ["application/x-xz"]},
        {"name": "zip", "checksummed": true, "extensions": ["zip"],
         "media_types": ["application/zip", "application/x-zip-compressed"]},
        {"name": "tar", "family": "bundle", "extensions": ["tar"], "media_types": ["application/x-tar"]}
    ],
    "signatures": [
        {"offset": 0, "hex": "1f8b"},
        {"offset": 0, "hex": "28b52ffd"}, {"offset": 1, "hex": "2a4d18"},
        {"offset": 0, "hex": "425a68??314159265359"}, {"offset": 0, "hex": "425a68??177245385090"},
        {"offset": 0, "hex": "fd377a585a00"},
        {"offset": 0, "hex": "504b0304"}, {"offset": 0, "hex": "504b0506"}, {"offset": 0, "hex": "504b0708"},
        {"offset": 257, "hex": "757374617200"}, {"offset": 257, "hex": "7573746172202000"},
        {"offset": 154, "hex": "0020??0000000000"}, {"offset": 154, "hex": "2000??0000000000"}
    ],
    "options": [{
        "name": "zip_entries",
        "help": "visible (the default), or all: also list dot files and __MACOSX files, and open a zip that is really a document"
    }]
}"#
);

pub fn parse(input: Input, options: &Options, output: &mut Output) -> Result {
    // A tar starts with a file's name, which could be any other format's magic.
    if tar::Header::at(&input, 0).marks_tar() {
        return tar::unpack(input, options, output);
    }
    match input.bytes_at(0, 4)[..] {
        [0x1F, 0x8B, ..] => stream::unpack_gzip(input, options, output),
        [0x28, 0xB5, 0x2F, 0xFD] | [0x50..=0x5F, 0x2A, 0x4D, 0x18] => stream::unpack_zstd(input, options, output),
        [b'B', b'Z', b'h', b'1'..=b'9'] if is_bzip2(&input) => stream::unpack_bzip2(input, options, output),
        [0xFD, b'7', b'z', b'X'] => stream::unpack_xz(input, options, output),
        [b'P', b'K', 3, 4] | [b'P', b'K', 5, 6] | [b'P', b'K', 7, 8] => zip::unpack(input, options, output),
        _ => Err(Error::Declined),
    }
}

/// The magic and a block's mark are printable: `BZh91AY&SY`. After the block's checksum come a flag and a position in
/// the block, whose first four bits are zero, as they are in no letter.
fn is_bzip2(input: &Input) -> bool {
    match input.bytes_at(4, 11)[..] {
        [b'1', b'A', b'Y', b'&', b'S', b'Y', _, _, _, _, flag_and_position] => flag_and_position & 0x78 == 0,
        // The end mark of a stream with no blocks.
        [0x17, 0x72, ..] => true,
        _ => false,
    }
}

fn damaged(format: &str, cause: impl std::fmt::Display) -> Error {
    Error::malformed(format_args!("the {format} file is damaged: {cause}; compress the original again and send that"))
}
