//! gzip, zstd, bzip2 and xz, which compress one file and have no list of members.

use std::io::{BufReader, Read};

use rowgate_codecs::{Fault, Framing, bzip2, gzip, xz, zstd};
use rowgate_sdk::{Error, Input, Options, Output, Result};

use crate::damaged;
use crate::unpacked::Unpacked;

const READ_BYTES: usize = 64 * 1024;

pub fn unpack_gzip(input: Input, options: &Options, output: &mut Output) -> Result {
    unpack("gzip", gzip::Decoder::new(BufReader::with_capacity(READ_BYTES, input), Framing::File), options, output)
}

pub fn unpack_zstd(input: Input, options: &Options, output: &mut Output) -> Result {
    unpack("zstd", zstd::Decoder::new(BufReader::with_capacity(READ_BYTES, input), Framing::File), options, output)
}

pub fn unpack_bzip2(input: Input, options: &Options, output: &mut Output) -> Result {
    unpack("bzip2", bzip2::Decoder::new(BufReader::with_capacity(READ_BYTES, input), Framing::File), options, output)
}

pub fn unpack_xz(input: Input, options: &Options, output: &mut Output) -> Result {
    unpack("xz", xz::Decoder::new(BufReader::with_capacity(READ_BYTES, input), Framing::File), options, output)
}

fn unpack(format: &str, mut decoder: impl Read, options: &Options, output: &mut Output) -> Result {
    let mut unpacked = Unpacked::new(output.member(format, None)?, options);
    unpacked.drain(&mut decoder, |error| match error.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(Fault::WindowTooLarge { requested }) if format == "xz" => Error::unsupported_format(format_args!(
            "the xz file needs a dictionary of {} MiB, and {} MiB is the most that is read; compress it with xz -9 or less",
            requested >> 20,
            xz::MAX_DICTIONARY_BYTES >> 20
        )),
        Some(Fault::WindowTooLarge { requested }) => Error::unsupported_format(format_args!(
            "the zstd file needs a window of {} MiB, and {} MiB is the most that is read; compress it without --long or --ultra",
            requested.div_ceil(1 << 20),
            zstd::MAX_FILE_WINDOW_BYTES >> 20
        )),
        Some(Fault::NeedsDictionary) => {
            Error::unsupported_format("the zstd file needs a separate dictionary; compress it without one")
        }
        Some(fault @ Fault::UnsupportedFeature) => Error::unsupported_format(format_args!(
            "the {format} file is not read, because {fault}; compress it with the usual settings"
        )),
        _ => damaged(format, error),
    })?;
    unpacked.finish()
}
