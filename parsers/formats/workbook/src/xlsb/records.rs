//! A binary part as a stream of records.

use std::io::{BufRead, BufReader, Read};

use rowgate_sdk::{Error, Result};

use crate::bytes::{append_utf16, too_short, u32_at};
use crate::damaged;

pub struct Records<'c> {
    reader: BufReader<Box<dyn Read + 'c>>,
    /// The length of the latest record, if it was lent from the reader's buffer.
    lent: usize,
    /// The latest record, if it did not lie whole in that buffer.
    gathered: Vec<u8>,
}

impl<'c> Records<'c> {
    pub fn new(part: impl Read + 'c) -> Self {
        Self { reader: BufReader::with_capacity(64 * 1024, Box::new(part)), lent: 0, gathered: Vec::new() }
    }

    /// A record's kind and body. By the time that there is none, the part's checksum has been compared.
    pub fn next(&mut self) -> Result<Option<(u32, &[u8])>> {
        self.reader.consume(std::mem::take(&mut self.lent));
        // Nearly every record is a cell, whose kind and length take a byte each.
        if let [kind @ 0..0x80, length @ 0..0x80, ref rest @ ..] = *self.reader.buffer()
            && usize::from(length) <= rest.len()
        {
            self.lent = 2 + usize::from(length);
            return Ok(Some((kind.into(), &self.reader.buffer()[2..self.lent])));
        }
        if self.reader.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (kind, length) = (self.number(2)?, self.number(4)? as usize);
        if length <= self.reader.buffer().len() {
            self.lent = length;
            return Ok(Some((kind, &self.reader.buffer()[..length])));
        }
        self.gathered.clear();
        let count = self.reader.by_ref().take(length as u64).read_to_end(&mut self.gathered)?;
        if count == length { Ok(Some((kind, &self.gathered))) } else { Err(cut_off()) }
    }

    /// Seven bits a byte, lowest first.
    #[inline]
    fn number(&mut self, max_bytes: u32) -> Result<u32> {
        let mut number = 0;
        for index in 0..max_bytes {
            let byte = *self.reader.fill_buf()?.first().ok_or_else(cut_off)?;
            self.reader.consume(1);
            number |= u32::from(byte & 0x7F) << (7 * index);
            if byte < 0x80 {
                break;
            }
        }
        Ok(number)
    }
}

/// Appends the string at an offset in a record, and returns the offset after it.
pub fn append_string(body: &[u8], at: usize, text: &mut String) -> Result<usize> {
    let count = match u32_at(body, at)? {
        u32::MAX => 0,
        count => count as usize,
    };
    let units = body[at + 4..].get(..count.saturating_mul(2)).ok_or_else(too_short)?;
    append_utf16(units, text);
    Ok(at + 4 + units.len())
}

pub fn cut_off() -> Error {
    damaged("the records of one of its parts are cut off")
}
