//! The block that stands before each entry of a tar.

use std::ops::Range;

use rowgate_sdk::Input;

pub const BLOCK: u64 = 512;

const NAME: Range<usize> = 0..100;
const SIZE: Range<usize> = 124..136;
const CHECKSUM: Range<usize> = 148..156;
const KIND: usize = 156;
const MAGIC: usize = 257;
const PREFIX: Range<usize> = 345..500;
const USTAR: &[u8] = b"ustar\0";
const GNU: &[u8] = b"ustar  \0";

pub struct Header(pub [u8; BLOCK as usize]);

impl Header {
    /// Zeros stand for what lies past the file's end.
    pub fn at(input: &Input, offset: u64) -> Self {
        let mut block = [0; _];
        input.read_at(offset, &mut block);
        Self(block)
    }

    /// Whether a file that starts with this is a tar, sound or not. v7 has no magic, so its checksum must do.
    pub fn marks_tar(&self) -> bool {
        [USTAR, GNU].iter().any(|magic| self.0[MAGIC..].starts_with(magic))
            || (self.0[CHECKSUM].contains(&0) && self.has_right_checksum())
    }

    pub fn is_zero(&self) -> bool {
        self.0 == [0; _]
    }

    /// The sum of the bytes, with spaces in the checksum's own place. Some old programs took them as signed.
    pub fn has_right_checksum(&self) -> bool {
        let bytes = || self.0[..CHECKSUM.start].iter().chain(b"        ").chain(&self.0[CHECKSUM.end..]);
        octal(&self.0[CHECKSUM]).is_some_and(|stated| {
            stated == u64::from(bytes().map(|byte| u32::from(*byte)).sum::<u32>())
                || stated as i64 == bytes().map(|byte| i64::from(byte.cast_signed())).sum::<i64>()
        })
    }

    pub fn kind(&self) -> u8 {
        self.0[KIND]
    }

    /// Only ustar has a prefix. GNU keeps times in its place.
    pub fn name(&self) -> Vec<u8> {
        let (prefix, name) = (until_nul(&self.0[PREFIX]), until_nul(&self.0[NAME]));
        if self.0[MAGIC..].starts_with(USTAR) && !prefix.is_empty() {
            [prefix, b"/", name].concat()
        } else {
            name.into()
        }
    }

    /// In octal, or in base 256 after a mark.
    pub fn size(&self) -> Option<u64> {
        match &self.0[SIZE] {
            [0x80, 0, 0, 0, digits @ ..] => digits.try_into().ok().map(u64::from_be_bytes),
            digits => octal(digits),
        }
    }
}

pub fn until_nul(field: &[u8]) -> &[u8] {
    field.split(|byte| *byte == 0).next().unwrap_or_default()
}

/// An empty field is 0.
fn octal(field: &[u8]) -> Option<u64> {
    let digit = |byte: &u8| char::from(*byte).to_digit(8).map(u64::from);
    until_nul(field).trim_ascii().iter().try_fold(0, |number, byte| Some(number * 8 + digit(byte)?))
}
