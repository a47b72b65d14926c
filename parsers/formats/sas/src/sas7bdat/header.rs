//! The file's header: the kind of machine that wrote it, and where its pages are.

use rowgate_sdk::{Error, Input, Result};

use crate::number::Floats;
use crate::{cut_off, damaged};

/// Neither a header nor a page is shorter.
const MIN_LENGTH: usize = 1024;
/// Marks a field as 8 bytes wide or aligned.
const EIGHT: u8 = 0x33;
/// Each of the three passwords is stored as a hash, mixed with a salt. This is the hash of none.
const NO_PASSWORD: [u8; 4] = *b"LNoe";

pub struct Header {
    pub words: Words,
    pub encoding_code: u8,
    length: usize,
    pub page_length: usize,
    pub page_count: usize,
    /// Each page starts with its number from 1, mixed with this.
    pub page_mask: u32,
    pub has_password: bool,
    /// Stat/Transfer gives itself away by claiming a release with no update at all.
    pub is_from_stat_transfer: bool,
}

impl Header {
    pub fn read(input: &Input) -> Result<Self> {
        let bytes = input.bytes_at(0, MIN_LENGTH);
        check_magic(&bytes)?;
        if bytes.len() < MIN_LENGTH {
            return Err(cut_off());
        }
        if bytes[37] > 1 {
            return Err(damaged("its header states no byte order"));
        }
        let words = Words { size: if bytes[32] == EIGHT { 8 } else { 4 }, is_big_endian: bytes[37] == 0 };
        // Fields move with the alignment of the timestamps before them, and then with the width of the page count.
        let sizes = &bytes[if bytes[35] == EIGHT { 200 } else { 196 }..];
        let rest = &sizes[16 + words.size..];
        let header = Self {
            words,
            encoding_code: bytes[70],
            length: words.u32(sizes, 0)? as usize,
            page_length: words.u32(sizes, 4)? as usize,
            page_count: words.word(sizes, 8)?,
            page_mask: words.u32(rest, 104)?,
            has_password: has_password(&rest[72..88]),
            is_from_stat_transfer: rest[1..].starts_with(b".0000M0"),
        };
        if header.length < MIN_LENGTH || header.page_length < MIN_LENGTH || header.page_count == 0 {
            return Err(damaged("its header states impossible sizes"));
        }
        if header.page_offset(header.page_count) > input.size() {
            return Err(cut_off());
        }
        Ok(header)
    }

    pub fn page_offset(&self, index: usize) -> u64 {
        (index as u64).saturating_mul(self.page_length as u64).saturating_add(self.length as u64)
    }
}

fn check_magic(bytes: &[u8]) -> Result {
    match bytes.get(12..16) {
        Some([0xC2, 0xEA, 0x81, 0x60]) => Ok(()),
        Some([0xC2, 0xEA, 0x81, 0x63]) => Err(Error::unsupported_format(
            "the file is a SAS catalog, which holds formats and value labels but no rows; send the .sas7bdat data set",
        )),
        Some([0xC2, 0xEA, 0x81, _]) => Err(Error::unsupported_format(
            "the file is from SAS but is no plain data set, as an index or a view is not; send a .sas7bdat data set",
        )),
        // A rare variant has zeros for most of the mark.
        Some([0, 0, 0, 0]) if bytes.get(84..92) == Some(b"SAS FILE") => Ok(()),
        _ => Err(Error::Declined),
    }
}

/// From the salt and the three hashes. Other writers than SAS may leave them zero.
fn has_password(block: &[u8]) -> bool {
    let (salt, hashes) = block.split_at(4);
    let is_set = |hash: &[u8]| hash != [0; 4] && (0..4).any(|at| hash[at] ^ salt[at] != NO_PASSWORD[at]);
    hashes.chunks(4).any(is_set)
}

/// Reads the integers of the machine that wrote the file.
#[derive(Clone, Copy)]
pub struct Words {
    /// The bytes in a word: 4 or 8.
    pub size: usize,
    pub is_big_endian: bool,
}

impl Words {
    pub fn floats(self) -> Floats {
        if self.is_big_endian { Floats::BigEndian } else { Floats::LittleEndian }
    }

    #[inline(always)]
    pub fn u16(self, bytes: &[u8], at: usize) -> Result<usize> {
        let field = field(bytes, at)?;
        Ok(if self.is_big_endian { u16::from_be_bytes(field) } else { u16::from_le_bytes(field) }.into())
    }

    #[inline(always)]
    pub fn u32(self, bytes: &[u8], at: usize) -> Result<u32> {
        let field = field(bytes, at)?;
        Ok(if self.is_big_endian { u32::from_be_bytes(field) } else { u32::from_le_bytes(field) })
    }

    /// A word that does not fit in 32 bits is read as the largest that does, which is past every limit.
    #[inline(always)]
    pub fn word(self, bytes: &[u8], at: usize) -> Result<usize> {
        if self.size == 4 {
            return Ok(self.u32(bytes, at)? as usize);
        }
        let field = field(bytes, at)?;
        let word = if self.is_big_endian { u64::from_be_bytes(field) } else { u64::from_le_bytes(field) };
        Ok(word.min(u32::MAX.into()) as usize)
    }
}

#[inline(always)]
fn field<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(|| damaged("a subheader is too short"))
}
