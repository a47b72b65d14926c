//! A block's bytes, unpacked a window at a time: some writers put a whole table in one block.

use std::io::{self, BufReader, Read, Seek, SeekFrom};

use rowgate_codecs::{Fault, Framing, bzip2, xz, zstd};
use rowgate_sdk::{Error, Input, Limit, Limits, Result};

use crate::damaged;

const WINDOW_BYTES: u64 = 256 << 10;
const PACKED_BYTES: u64 = 64 << 10;
/// The format cannot expand further.
const SNAPPY_RATIO: u64 = 22;

#[derive(Clone, Copy)]
pub struct Block {
    pub rows: u64,
    pub offset: u64,
    pub length: u64,
}

#[derive(Clone, Copy)]
pub enum Codec {
    Null,
    Deflate,
    Snappy,
    Zstandard,
    Bzip2,
    Xz,
}

impl Codec {
    pub fn named(name: &[u8]) -> Result<Self> {
        Ok(match name {
            b"null" => Self::Null,
            b"deflate" => Self::Deflate,
            b"snappy" => Self::Snappy,
            b"zstandard" => Self::Zstandard,
            b"bzip2" => Self::Bzip2,
            b"xz" => Self::Xz,
            _ => {
                return Err(Error::unsupported_format(format_args!(
                    "the file is compressed with \"{:.40}\", which is not read; use deflate, snappy or zstandard",
                    String::from_utf8_lossy(name)
                )));
            }
        })
    }
}

pub struct Unpacker {
    /// The open block's bytes, from the first row that has not been read.
    pub window: Vec<u8>,
    rest: Box<dyn Read>,
    input: Input,
    codec: Codec,
    limits: Limits,
    unpacked: u64,
}

impl Unpacker {
    pub fn new(input: Input, codec: Codec, limits: Limits) -> Self {
        Self { window: Vec::new(), rest: Box::new(io::empty()), input, codec, limits, unpacked: 0 }
    }

    pub fn open(&mut self, block: Block) -> Result {
        self.rest = Box::new(io::empty());
        self.input.seek(SeekFrom::Start(block.offset))?;
        let stored = self.input.clone().take(block.length);
        let buffered = |stored| BufReader::with_capacity(block.length.min(PACKED_BYTES) as usize, stored);
        self.rest = match self.codec {
            _ if block.length == 0 => Box::new(stored),
            Codec::Null => Box::new(stored),
            // What follows the stream's end is passed over: Python's writers leave part of zlib's checksum there.
            Codec::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(buffered(stored))),
            Codec::Snappy => Box::new(io::Cursor::new(self.snappy(block)?)),
            Codec::Zstandard => Box::new(zstd::Decoder::new(buffered(stored), Framing::Embedded)),
            Codec::Bzip2 => Box::new(bzip2::Decoder::new(buffered(stored), Framing::Embedded)),
            Codec::Xz => Box::new(xz::Decoder::new(buffered(stored), Framing::Embedded)),
        };
        self.read(WINDOW_BYTES).map(drop)
    }

    /// Drops the `used` bytes, and adds those that the next row is `missing`.
    pub fn advance(&mut self, used: usize, missing: u64) -> Result {
        self.window.drain(..used);
        // A length is blamed on the limit only once that many bytes have really come.
        let needed = missing.min(self.limits.cell + 1);
        // The row is read again from its start, so a long one must double the window.
        if self.read(needed.max(self.window.len() as u64).max(WINDOW_BYTES))? < needed {
            return Err(damaged("a block ends before its last row does"));
        }
        if needed < missing {
            return Err(Error::limit_exceeded(Limit::Cell, format_args!("a value has {missing} bytes or more")));
        }
        Ok(())
    }

    /// Reads to the block's end, where its checksum is.
    pub fn close(&mut self, used: usize) -> Result {
        if used < self.window.len() || self.read(1)? > 0 {
            return Err(damaged("a block holds more than the rows that it states"));
        }
        self.window.clear();
        Ok(())
    }

    fn read(&mut self, most: u64) -> Result<u64> {
        let count = self.rest.by_ref().take(most).read_to_end(&mut self.window).map_err(refusal)? as u64;
        self.check_room(count)?;
        self.unpacked += count;
        Ok(count)
    }

    fn check_room(&self, count: u64) -> Result {
        if !matches!(self.codec, Codec::Null) && self.unpacked + count > self.limits.unpacked {
            return Err(Error::limit_exceeded(Limit::Unpacked, "the file's blocks unpack to too many bytes"));
        }
        Ok(())
    }

    /// The packed bytes are followed by the CRC-32 of the unpacked ones.
    fn snappy(&self, block: Block) -> Result<Vec<u8>> {
        let broken = || damaged("a block cannot be unpacked");
        let stored = self.input.bytes_at(block.offset, block.length as usize);
        let (packed, checksum) = stored.split_last_chunk().ok_or_else(broken)?;
        let size = snap::raw::decompress_len(packed).map_err(|_| broken())? as u64;
        if size > block.length * SNAPPY_RATIO {
            return Err(broken());
        }
        self.check_room(size)?;
        let bytes = snap::raw::Decoder::new().decompress_vec(packed).map_err(|_| broken())?;
        if crc32fast::hash(&bytes) != u32::from_be_bytes(*checksum) {
            return Err(damaged("a block does not match its checksum"));
        }
        Ok(bytes)
    }
}

fn refusal(error: io::Error) -> Error {
    match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(fault @ (Fault::WindowTooLarge { .. } | Fault::NeedsDictionary)) => Error::unsupported_format(
            format_args!("a block cannot be unpacked, as {fault}; export the file with the codec's usual settings"),
        ),
        _ => damaged(format_args!("a block cannot be unpacked: {error}")),
    }
}
