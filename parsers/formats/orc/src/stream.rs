//! A range of the file, unpacked a chunk at a time.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use rowgate_sdk::{Error, Input, Limit, Limits, Result};

use crate::codec::Codec;
use crate::{damaged, not_utf8};

/// How much is read at a time from a file that is not compressed.
const PLAIN_BYTES: u64 = 32 << 10;
const HEADER_BYTES: u64 = 3;
/// More than any run of integers takes, so that a low `cell` limit bounds only values.
const RUN_BYTES: u64 = 8 << 10;

pub struct Stream {
    source: Rc<Source>,
    /// What has not yet come into the buffer.
    stored: Range<u64>,
    buffer: Vec<u8>,
    at: usize,
    /// Of the whole buffer, once text has been taken from it.
    is_ascii: Option<bool>,
}

impl Stream {
    /// `stored` lies within the file.
    pub fn new(source: &Rc<Source>, stored: Range<u64>) -> Self {
        Self { source: source.clone(), stored, buffer: Vec::new(), at: 0, is_ascii: None }
    }

    #[inline(always)]
    pub fn take(&mut self, length: u64) -> Result<&[u8]> {
        let range = self.advance(length)?;
        Ok(&self.buffer[range])
    }

    /// Bytes that are known to be UTF-8.
    #[inline(always)]
    pub fn text(&mut self, length: u64) -> Result<&[u8]> {
        let range = self.advance(length)?;
        let (is_ascii, text) = (*self.is_ascii.get_or_insert_with(|| self.buffer.is_ascii()), &self.buffer[range]);
        if is_ascii || str::from_utf8(text).is_ok() { Ok(text) } else { Err(not_utf8()) }
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        Ok(self.take(N as u64)?.as_chunks().0[0])
    }

    /// Seven bits a byte, from the lowest.
    #[inline]
    pub fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..10).map(|index| index * 7) {
            let [byte] = self.array()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(damaged("a number is too long"))
    }

    pub fn read_to_end(mut self) -> Result<Vec<u8>> {
        while !self.stored.is_empty() {
            self.source.append_chunk(&mut self.stored, &mut self.buffer)?;
        }
        Ok(self.buffer)
    }

    /// ORC has no checksums, so bytes that are left over are often the only sign of damage.
    pub fn finish(&mut self) -> Result {
        while self.at == self.buffer.len() && !self.stored.is_empty() {
            self.source.append_chunk(&mut self.stored, &mut self.buffer)?;
        }
        if self.at == self.buffer.len() { Ok(()) } else { Err(left_over()) }
    }

    #[inline(always)]
    fn advance(&mut self, length: u64) -> Result<Range<usize>> {
        if length > (self.buffer.len() - self.at) as u64 {
            self.fill(length)?;
        }
        let start = self.at;
        self.at += length as usize;
        Ok(start..self.at)
    }

    #[cold]
    fn fill(&mut self, length: u64) -> Result {
        self.buffer.drain(..self.at);
        (self.at, self.is_ascii) = (0, None);
        while (self.buffer.len() as u64) < length {
            if self.stored.is_empty() {
                return Err(damaged("a column ends before its last row"));
            }
            // A length is blamed on the limit only once that many bytes have really come.
            if self.buffer.len() as u64 > self.source.limits.cell.max(RUN_BYTES) {
                return Err(Error::limit_exceeded(Limit::Cell, format_args!("a value has {length} bytes")));
            }
            self.source.append_chunk(&mut self.stored, &mut self.buffer)?;
        }
        Ok(())
    }
}

pub fn left_over() -> Error {
    damaged("a column holds more than its stripe's rows")
}

/// What all the streams of a file share.
pub struct Source {
    input: Input,
    codec: Option<RefCell<Codec>>,
    limits: Limits,
    unpacked: Cell<u64>,
}

impl Source {
    pub fn new(input: Input, codec: Option<Codec>, limits: Limits) -> Self {
        Self { input, codec: codec.map(RefCell::new), limits, unpacked: Cell::new(0) }
    }

    /// A chunk's header has its stored length, and in the lowest bit whether it was left as it is.
    fn append_chunk(&self, stored: &mut Range<u64>, out: &mut Vec<u8>) -> Result {
        let Some(codec) = &self.codec else {
            return self.append(stored, PLAIN_BYTES.min(stored.end - stored.start), out);
        };
        let mut bytes = Vec::new();
        self.append(stored, HEADER_BYTES, &mut bytes)?;
        let header = u64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], 0]));
        if header & 1 == 1 {
            return self.append(stored, header >> 1, out);
        }
        bytes.clear();
        self.append(stored, header >> 1, &mut bytes)?;
        let mut codec = codec.borrow_mut();
        let chunk = codec.unpack(&bytes)?;
        self.unpacked.update(|count| count + chunk.len() as u64);
        if self.unpacked.get() > self.limits.unpacked {
            return Err(Error::limit_exceeded(Limit::Unpacked, "the file's chunks unpack to too many bytes"));
        }
        out.extend_from_slice(chunk);
        Ok(())
    }

    fn append(&self, stored: &mut Range<u64>, length: u64, out: &mut Vec<u8>) -> Result {
        if length > stored.end - stored.start {
            return Err(damaged("a chunk goes past the end of its stream"));
        }
        let start = out.len();
        out.resize(start + length as usize, 0);
        self.input.read_at(stored.start, &mut out[start..]);
        stored.start += length;
        Ok(())
    }
}
