//! The cases, one at a time, as the units that an uncompressed file would hold.
//!
//! Bytecode has a code for each unit. Eight codes come together, followed by those of their units that are not
//! compressed.

use std::io::{Read, Seek, SeekFrom};

use rowgate_sdk::{Input, Limits, Result};
use rowgate_statistics::{Source, damaged};

use crate::dictionary::{Field, Kind};
use crate::records::{Compression, Header, Unit};
use crate::zlib::Blocks;

const PADDING: u8 = 0;
const END: u8 = 252;
const UNCOMPRESSED: u8 = 253;
const SPACES: u8 = 254;
const SYSTEM_MISSING: u8 = 255;
const BLOCK_BYTES: usize = 64 * 1024;

pub struct Data {
    units: Units,
    case: Vec<Unit>,
    /// For each unit of a case, whether it is text. Empty if the file is not compressed.
    is_text: Vec<bool>,
    /// What each code stands for in a number and in text, if it can stand there.
    meanings: Box<[[Option<Unit>; 256]; 2]>,
    /// The codes that are left of the current eight, the next one lowest.
    codes: u64,
}

pub enum Next<'d> {
    Case(&'d [Unit]),
    /// Less than a case was left.
    Fragment,
    End,
}

impl Data {
    pub fn open(input: &Input, source: Source, header: Header, fields: &[Field], limits: &Limits) -> Result<Self> {
        let reader: Box<dyn Read> = if header.compression == Compression::Zlib {
            Box::new(Blocks::open(input, source, limits)?)
        } else {
            let mut rest = input.clone();
            rest.seek(SeekFrom::Start(source.position()))?;
            Box::new(rest)
        };
        let kinds =
            fields.iter().flat_map(|field| field.units.clone().map(|_| matches!(field.kind, Kind::Text { .. })));
        let case = vec![[0; 8]; kinds.clone().count()];
        let is_text = if header.compression == Compression::None { Vec::new() } else { kinds.collect() };
        let mut meanings = Box::new([[None; 256]; 2]);
        let [in_number, in_text] = &mut *meanings;
        for code in 1..usize::from(END) {
            in_number[code] = Some(header.unit(code as f64 - header.bias));
            // Eight NULs are the number 0, and some writers compress them as that.
            in_text[code] = in_number[code].filter(|unit| *unit == [0; 8]);
        }
        in_number[usize::from(SYSTEM_MISSING)] = Some(header.unit(f64::MIN));
        in_text[usize::from(SPACES)] = Some([b' '; 8]);
        Ok(Self { units: Units { reader, buffer: Vec::new(), used: 0 }, case, is_text, meanings, codes: 0 })
    }

    pub fn next(&mut self) -> Result<Next<'_>> {
        let (filled, is_at_end) = if self.is_text.is_empty() { self.copy()? } else { self.expand()? };
        Ok(match filled {
            _ if filled == self.case.len() => Next::Case(&self.case),
            0 if is_at_end => Next::End,
            _ => Next::Fragment,
        })
    }

    /// Returns how many units it filled, and whether the data may end there.
    fn copy(&mut self) -> Result<(usize, bool)> {
        for (index, unit) in self.case.iter_mut().enumerate() {
            let Some(stored) = self.units.next()? else { return Ok((index, self.units.buffer.is_empty())) };
            *unit = stored;
        }
        Ok((self.case.len(), true))
    }

    /// As `copy`.
    fn expand(&mut self) -> Result<(usize, bool)> {
        let mut index = 0;
        while let Some(is_text) = self.is_text.get(index) {
            if self.codes == 0 {
                let Some(codes) = self.units.next()? else { return Ok((index, self.units.buffer.is_empty())) };
                // Surveys have answers thousands of bytes wide and mostly blank, which zlib shrinks to next to nothing.
                if codes == [SPACES; 8] && self.is_text[index..].starts_with(&[true; 8]) {
                    self.case[index..index + 8].copy_from_slice(&[[b' '; 8]; 8]);
                    index += 8;
                } else {
                    self.codes = u64::from_le_bytes(codes);
                }
                continue;
            }
            let code = self.codes as u8;
            self.codes >>= 8;
            self.case[index] = match (self.meanings[usize::from(*is_text)][usize::from(code)], code) {
                (Some(meaning), _) => meaning,
                (_, UNCOMPRESSED) => match self.units.next()? {
                    Some(stored) => stored,
                    None => return Ok((index, false)),
                },
                (_, PADDING) => continue,
                (_, END) => return Ok((index, self.units.are_only_padding()?)),
                _ => return Err(damaged("a compressed value is not of its variable's type")),
            };
            index += 1;
        }
        Ok((self.case.len(), true))
    }
}

struct Units {
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    used: usize,
}

impl Units {
    /// After `None`, the buffer holds the odd bytes that were left.
    #[inline(always)]
    fn next(&mut self) -> Result<Option<Unit>> {
        if self.buffer.len() - self.used < 8 {
            self.fill()?;
        }
        let unit = self.buffer[self.used..].first_chunk().copied();
        self.used += if unit.is_some() { 8 } else { 0 };
        Ok(unit)
    }

    #[cold]
    fn fill(&mut self) -> Result {
        let mut filled = self.buffer.len() - self.used;
        self.buffer.copy_within(self.used.., 0);
        self.buffer.resize(BLOCK_BYTES, 0);
        while filled < BLOCK_BYTES
            && let count @ 1.. = self.reader.read(&mut self.buffer[filled..])?
        {
            filled += count;
        }
        self.buffer.truncate(filled);
        self.used = 0;
        Ok(())
    }

    /// Reads to the end, which also has every checksum compared.
    fn are_only_padding(&mut self) -> Result<bool> {
        let mut is_padding = true;
        while let Some(unit) = self.next()? {
            is_padding &= unit == [PADDING; 8];
        }
        Ok(is_padding)
    }
}
