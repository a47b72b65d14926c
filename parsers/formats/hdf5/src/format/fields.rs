//! The little-endian fields of a structure, read in order.

use rowgate_sdk::{Error, Result};

use crate::{damaged, unsupported};

/// How many bytes this file gives to an address, and to a length.
#[derive(Clone, Copy)]
pub struct Widths {
    pub address: u64,
    pub length: u64,
}

impl Widths {
    pub fn new(address: u8, length: u8) -> Result<Self> {
        match (address, length) {
            (2 | 4 | 8, 2 | 4 | 8) => Ok(Self { address: address.into(), length: length.into() }),
            (16 | 32, _) | (_, 16 | 32) => Err(unsupported("addresses of over 64 bits")),
            _ => Err(damaged("the superblock gives addresses an impossible size")),
        }
    }
}

pub struct Fields<'a> {
    pub rest: &'a [u8],
    pub widths: Widths,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8], widths: Widths) -> Self {
        Self { rest: bytes, widths }
    }

    #[inline]
    pub fn take(&mut self, count: u64) -> Result<&'a [u8]> {
        let count = usize::try_from(count).ok();
        count.and_then(|count| self.rest.split_off(..count)).ok_or_else(too_short)
    }

    pub fn skip(&mut self, count: u64) -> Result {
        self.take(count).map(drop)
    }

    /// A number of up to eight bytes. Every size is widened, so that sums and products of small fields cannot overflow.
    #[inline]
    pub fn uint(&mut self, width: u64) -> Result<u64> {
        Ok(little_endian(self.take(width)?))
    }

    pub fn length(&mut self) -> Result<u64> {
        self.uint(self.widths.length)
    }

    /// `None` for the undefined address, which has every bit set.
    pub fn optional_address(&mut self) -> Result<Option<u64>> {
        let bytes = self.take(self.widths.address)?;
        Ok(bytes.iter().any(|byte| *byte != 0xFF).then(|| little_endian(bytes)))
    }

    pub fn address(&mut self) -> Result<u64> {
        self.optional_address()?.ok_or_else(|| damaged("an address is missing"))
    }

    /// Text that ends in a NUL, and is padded with it to a multiple of `alignment`.
    pub fn name(&mut self, alignment: u64) -> Result<String> {
        let text = until_nul(self.rest);
        self.skip((text.len() as u64 + 1).next_multiple_of(alignment))?;
        Ok(name(text))
    }
}

#[inline]
pub fn little_endian(bytes: &[u8]) -> u64 {
    match bytes.try_into() {
        Ok(word) => u64::from_le_bytes(word),
        Err(_) => bytes.iter().rev().fold(0, |number, byte| number << 8 | u64::from(*byte)),
    }
}

/// The bytes that the format sets aside for a number which may be as large as `most`.
pub fn width_for(most: u64) -> u64 {
    u64::from(most.max(1).ilog2() / 8 + 1)
}

pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// Names are UTF-8 whatever they are marked as. One that is not is taken as Latin-1, which loses no byte.
pub fn name(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), String::from)
}

#[cold]
fn too_short() -> Error {
    damaged("a structure is shorter than its fields")
}
