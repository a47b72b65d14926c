//! A workbook stream as records, and the text in them, which may run on from one record into the next.

use std::cell::Cell;

use encoding_rs::{Encoding, WINDOWS_1252};
use rowgate_sdk::{Error, Result};

use crate::bytes::{append_utf16, too_short};
use crate::damaged;

pub const BOF: u16 = 0x0809;
pub const EOF: u16 = 0x000A;
const CONTINUE: u16 = 0x003C;

#[derive(Clone, Copy)]
pub struct Record<'s> {
    pub kind: u16,
    pub body: &'s [u8],
    /// All that follows it.
    pub rest: &'s [u8],
}

impl<'s> Record<'s> {
    #[inline]
    pub fn first(bytes: &'s [u8]) -> Option<Self> {
        let (&[a, b, c, d], rest) = bytes.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(u16::from_le_bytes([c, d]).into())?;
        Some(Self { kind: u16::from_le_bytes([a, b]), body, rest })
    }

    /// Whether it is a number, shared text, a packed number or blanks, of the right length: as nearly all are.
    #[inline]
    pub fn is_usual_cell(self) -> bool {
        matches!((self.kind, self.body.len()), (0x0203, 14) | (0x00FD | 0x027E, 10) | (0x0201, 6) | (0x00BE, 8..=518))
    }

    pub fn with_continuations(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |record| Self::first(record.rest).filter(|next| next.kind == CONTINUE))
    }

    /// A cursor at an offset in the body.
    pub fn from(self, offset: usize) -> Result<Cursor<'s>> {
        Ok(Cursor { bytes: self.body.get(offset..).ok_or_else(too_short)?, rest: self.rest })
    }
}

/// The records between a BOF and its EOF: the workbook's own, or a sheet's.
pub struct Substream<'s> {
    pub rest: &'s [u8],
    depth: usize,
}

impl<'s> Substream<'s> {
    /// `bytes` starts with the BOF, or is empty for a sheet without records.
    pub fn new(bytes: &'s [u8]) -> Self {
        Record::first(bytes).map_or(Self { rest: bytes, depth: 0 }, |bof| Self { rest: bof.rest, depth: 1 })
    }

    /// Passes over embedded charts, which keep copies of their data in records that look like cells.
    #[inline]
    pub fn next(&mut self) -> Result<Option<Record<'s>>> {
        while self.depth > 0 {
            let record = Record::first(self.rest).ok_or_else(|| damaged("its records are cut off"))?;
            self.rest = record.rest;
            match record.kind {
                BOF => self.depth += 1,
                EOF => self.depth -= 1,
                _ if self.depth == 1 => return Ok(Some(record)),
                _ => {}
            }
        }
        Ok(None)
    }
}

/// Reads through a record and those that continue it.
pub struct Cursor<'s> {
    bytes: &'s [u8],
    rest: &'s [u8],
}

impl<'s> Cursor<'s> {
    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.up_to(1)?[0])
    }

    pub fn u16(&mut self) -> Result<usize> {
        Ok(usize::from(self.u8()?) | usize::from(self.u8()?) << 8)
    }

    fn skip(&mut self, mut count: usize) -> Result {
        while count > 0 {
            count -= self.up_to(count)?.len();
        }
        Ok(())
    }

    /// At least one byte, and none beyond the end of the record that holds it.
    fn up_to(&mut self, count: usize) -> Result<&'s [u8]> {
        while self.bytes.is_empty() {
            let next = Record::first(self.rest).filter(|next| next.kind == CONTINUE).ok_or_else(too_short)?;
            (self.bytes, self.rest) = (next.body, next.rest);
        }
        let (taken, left) = self.bytes.split_at(count.min(self.bytes.len()));
        self.bytes = left;
        Ok(taken)
    }

    /// A BIFF8 string from its flags on. Each record that continues it says afresh how wide its characters are.
    fn append_unicode(&mut self, mut count: usize, text: &mut String) -> Result {
        // Some writers leave out the flags of an empty string.
        let mut flags = if count == 0 { self.u8().unwrap_or(0) } else { self.u8()? };
        let runs = if flags & 8 == 0 { 0 } else { self.u16()? };
        let phonetics = if flags & 4 == 0 { 0 } else { self.u16()? | self.u16()? << 16 };
        // Gathered only when the text is split, since a surrogate pair may be.
        let mut wide = Vec::new();
        while count > 0 {
            if self.bytes.is_empty() {
                flags = self.u8()?;
                continue;
            }
            let width = 1 + usize::from(flags & 1);
            let piece = self.up_to(count * width)?;
            if piece.len() % width != 0 {
                return Err(too_short());
            }
            count -= piece.len() / width;
            match (width, count == 0 && wide.is_empty()) {
                (1, true) => text.push_str(&encoding_rs::mem::decode_latin1(piece)),
                (_, true) => append_utf16(piece, text),
                (1, false) => wide.extend(piece.iter().flat_map(|byte| [*byte, 0])),
                (_, false) => wide.extend_from_slice(piece),
            }
        }
        append_utf16(&wide, text);
        self.skip((runs * 4).saturating_add(phonetics))
    }
}

/// How a workbook stores text: BIFF8 as Unicode, BIFF5 in a code page.
pub struct Charset {
    pub is_unicode: bool,
    pub code_page: Option<u16>,
    /// The uploader's choice, which overrides the code page.
    pub chosen: Option<&'static Encoding>,
    /// Whether text has been met whose meaning depends on a code page that the file does not state.
    pub has_guessed: Cell<bool>,
}

impl Charset {
    /// Appends a string whose length, `count`, has just been read.
    pub fn append(&self, cursor: &mut Cursor, count: usize, text: &mut String) -> Result {
        if self.is_unicode {
            return cursor.append_unicode(count, text);
        }
        let mut bytes = std::borrow::Cow::Borrowed(if count == 0 { &[][..] } else { cursor.up_to(count)? });
        while bytes.len() < count {
            let piece = cursor.up_to(count - bytes.len())?;
            bytes.to_mut().extend_from_slice(piece);
        }
        let encoding = if bytes.is_ascii() { WINDOWS_1252 } else { self.encoding()? };
        text.push_str(&encoding.decode_without_bom_handling(&bytes).0);
        Ok(())
    }

    /// Appends the string at an offset in a record, where its length takes two bytes.
    pub fn append_long(&self, record: Record, offset: usize, text: &mut String) -> Result {
        let mut cursor = record.from(offset)?;
        let count = cursor.u16()?;
        self.append(&mut cursor, count, text)
    }

    /// The string at an offset in a record, where its length takes one byte.
    pub fn short(&self, record: Record, offset: usize) -> Result<String> {
        let (mut cursor, mut text) = (record.from(offset)?, String::new());
        let count = cursor.u8()?;
        self.append(&mut cursor, count.into(), &mut text)?;
        Ok(text)
    }

    fn encoding(&self) -> Result<&'static Encoding> {
        match (self.chosen, self.code_page) {
            (Some(chosen), _) => Ok(chosen),
            // 367 is ASCII and 1200 UTF-16, which such text is not.
            (_, None | Some(0 | 367 | 1200)) => {
                self.has_guessed.set(true);
                Ok(WINDOWS_1252)
            }
            (_, Some(0x8000)) => Ok(encoding_rs::MACINTOSH),
            (_, Some(0x8001)) => Ok(WINDOWS_1252),
            (_, Some(page)) => codepage::to_encoding_no_replacement(page).ok_or_else(|| {
                Error::unsupported_format(format_args!(
                    "the workbook's text is in code page {page}, which is not read; save it as xlsx, or set `encoding`"
                ))
            }),
        }
    }
}
