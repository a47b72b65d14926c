//! gzip: every member in turn, as one stream.

use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::GzDecoder;
use rowgate_sdk::{Error, Input, Options, Output, Result};

use crate::unpacked::Unpacked;
use crate::{READ_BYTES, damaged};

pub fn unpack(input: Input, options: &Options, output: &mut Output) -> Result {
    let mut unpacked = Unpacked::new(output.member("gzip", None)?, options);
    let mut idle = BufReader::with_capacity(0, input.clone());
    let mut decoder = GzDecoder::new(BufReader::with_capacity(READ_BYTES, input));
    loop {
        unpacked.drain(&mut decoder, explain)?;
        if decoder.get_mut().fill_buf()?.first() != Some(&0x1F) {
            break;
        }
        // Resetting costs far less than a new inflater, but only works by exchanging readers.
        let source = decoder.reset(idle);
        idle = decoder.reset(source);
    }
    if !is_all_zeros(decoder.into_inner())? {
        return Err(damaged("gzip", "other data follows its end"));
    }
    unpacked.finish()
}

/// Writers that work in fixed blocks, as tar does, fill the last one with zeros.
fn is_all_zeros(mut rest: impl Read) -> io::Result<bool> {
    let mut block = [0; 4096];
    loop {
        match rest.read(&mut block)? {
            0 => return Ok(true),
            count if block[..count].iter().fold(0, |seen, byte| seen | byte) != 0 => return Ok(false),
            _ => {}
        }
    }
}

fn explain(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => damaged("gzip", "it is cut off"),
        _ => damaged("gzip", error),
    }
}
