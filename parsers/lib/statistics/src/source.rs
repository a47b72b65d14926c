//! Reading fields in order.

use rowgate_sdk::{Input, Result};

use crate::cut_short;

const BLOCK_BYTES: u64 = 64 * 1024;

/// A buffered range of the file. A size is compared with what is left before anything is allocated for it.
pub struct Source {
    input: Input,
    pub is_big_endian: bool,
    position: u64,
    end: u64,
    /// Its bytes from `used` on are the file's from `position` on.
    buffer: Vec<u8>,
    used: usize,
}

impl Source {
    pub fn new(input: &Input) -> Self {
        Self { input: input.clone(), is_big_endian: false, position: 0, end: input.size(), buffer: Vec::new(), used: 0 }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn left(&self) -> u64 {
        self.end - self.position
    }

    /// The next bytes, or as many as are left, without passing them.
    #[inline]
    pub fn peek(&mut self, length: u64) -> &[u8] {
        let length = length.min(self.left()) as usize;
        if self.buffer.len() - self.used < length {
            self.fill(length);
        }
        &self.buffer[self.used..][..length]
    }

    #[inline]
    pub fn take(&mut self, length: u64) -> Result<&[u8]> {
        if length > self.left() {
            return Err(cut_short());
        }
        let length = self.peek(length).len();
        self.position += length as u64;
        self.used += length;
        Ok(&self.buffer[self.used - length..self.used])
    }

    pub fn skip(&mut self, length: u64) -> Result {
        if length > self.left() {
            return Err(cut_short());
        }
        self.position += length;
        self.used += length.min((self.buffer.len() - self.used) as u64) as usize;
        Ok(())
    }

    /// Passes over the next bytes, and returns them to be read on their own.
    pub fn part(&mut self, length: u64) -> Result<Self> {
        let position = self.position;
        self.skip(length)?;
        Ok(Self { is_big_endian: self.is_big_endian, position, end: self.position, ..Self::new(&self.input) })
    }

    /// An unsigned integer of up to eight bytes.
    pub fn unsigned(&mut self, width: u64) -> Result<u64> {
        let is_big_endian = self.is_big_endian;
        let bytes = self.take(width)?.iter();
        let append = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Ok(if is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
    }

    pub fn i32(&mut self) -> Result<i32> {
        Ok(self.unsigned(4)? as i32)
    }

    pub fn f64(&mut self) -> Result<f64> {
        self.unsigned(8).map(f64::from_bits)
    }

    /// Bytes that follow their own length, which has `width` bytes.
    pub fn counted(&mut self, width: u64) -> Result<&[u8]> {
        let length = self.unsigned(width)?;
        self.take(length)
    }

    #[cold]
    fn fill(&mut self, length: usize) {
        self.buffer.resize(length.max(BLOCK_BYTES.min(self.left()) as usize), 0);
        self.input.read_at(self.position, &mut self.buffer);
        self.used = 0;
    }
}
