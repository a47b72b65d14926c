//! Unpacks one chunk of a stream. No chunk states its size; the postscript gives the most that any may have.

use std::io::Read;

use flate2::{Decompress, FlushDecompress, Status};
use rowgate_codecs::{Framing, zstd};
use rowgate_sdk::{Error, Result};

use crate::damaged;

const USUAL_CHUNK_BYTES: u64 = 256 << 10;
/// Twice what a chunk's header can count.
const MAX_CHUNK_BYTES: u64 = 16 << 20;

/// Serves all the file's streams, so that each holds only the bytes that really came.
pub struct Codec {
    method: Method,
    room: Vec<u8>,
}

enum Method {
    Zlib(Decompress),
    Snappy,
    Lzo,
    Lz4,
    Zstd,
}

impl Codec {
    /// `None` for a file that is not compressed.
    pub fn new(code: u64, chunk_size: Option<u64>) -> Result<Option<Self>> {
        let method = match code {
            0 => return Ok(None),
            1 => Method::Zlib(Decompress::new(false)),
            2 => Method::Snappy,
            3 => Method::Lzo,
            4 => Method::Lz4,
            5 => Method::Zstd,
            _ => {
                return Err(Error::unsupported_format(format_args!(
                    "the file is compressed with {}, which is not read; use zlib, snappy or zstd",
                    if code == 6 { "Brotli" } else { "an unknown codec" }
                )));
            }
        };
        Ok(Some(Self { method, room: vec![0; chunk_size.unwrap_or(USUAL_CHUNK_BYTES).min(MAX_CHUNK_BYTES) as usize] }))
    }

    pub fn unpack(&mut self, packed: &[u8]) -> Result<&[u8]> {
        let room = &mut self.room[..];
        let size = match &mut self.method {
            Method::Zlib(inflater) => {
                inflater.reset(false);
                let status = inflater.decompress(packed, room, FlushDecompress::Finish);
                matches!(status, Ok(Status::StreamEnd)).then(|| inflater.total_out() as usize)
            }
            Method::Snappy => snap::raw::Decoder::new().decompress(packed, room).ok(),
            Method::Lzo => lzokay::decompress::decompress(packed, room).ok(),
            Method::Lz4 => lz4_flex::block::decompress_into(packed, room).ok(),
            Method::Zstd => read_into(zstd::Decoder::new(packed, Framing::Embedded), room),
        };
        size.map(|size| &room[..size]).ok_or_else(|| damaged("a chunk cannot be unpacked, or is too large"))
    }
}

/// `None` if the stream is damaged, or does not fit.
fn read_into(mut stream: impl Read, room: &mut [u8]) -> Option<usize> {
    let mut size = 0;
    while size < room.len() {
        match stream.read(&mut room[size..]).ok()? {
            0 => return Some(size),
            count => size += count,
        }
    }
    (stream.read(&mut [0]).ok()? == 0).then_some(size)
}
