//! Checked reads of the little-endian fields in binary records.

use rowgate_sdk::{Error, Result};

use crate::damaged;

#[inline]
pub fn array_at<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
    bytes.get(at..).and_then(<[u8]>::first_chunk).copied().ok_or_else(too_short)
}

#[inline]
pub fn u8_at(bytes: &[u8], at: usize) -> Result<u8> {
    array_at(bytes, at).map(u8::from_le_bytes)
}

#[inline]
pub fn u16_at(bytes: &[u8], at: usize) -> Result<u16> {
    array_at(bytes, at).map(u16::from_le_bytes)
}

#[inline]
pub fn u32_at(bytes: &[u8], at: usize) -> Result<u32> {
    array_at(bytes, at).map(u32::from_le_bytes)
}

#[inline]
pub fn f64_at(bytes: &[u8], at: usize) -> Result<f64> {
    array_at(bytes, at).map(f64::from_le_bytes)
}

/// False if the record ends before that byte, as those of some writers do.
#[inline]
pub fn has_flag(bytes: &[u8], at: usize, flag: u8) -> bool {
    bytes.get(at).is_some_and(|byte| byte & flag != 0)
}

/// Excel's four-byte number: an integer or the top of a double, perhaps in hundredths.
#[inline]
pub fn rk_at(bytes: &[u8], at: usize) -> Result<f64> {
    let rk = u32_at(bytes, at)?;
    let number = if rk & 2 == 0 { f64::from_bits(u64::from(rk & !3) << 32) } else { f64::from(rk.cast_signed() >> 2) };
    Ok(if rk & 1 == 0 { number } else { number / 100.0 })
}

/// Appends UTF-16 text. Half a surrogate pair becomes U+FFFD, for which the cell is flagged.
pub fn append_utf16(bytes: &[u8], text: &mut String) {
    let units = bytes.as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit));
    text.extend(char::decode_utf16(units).map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER)));
}

/// Whether there are `count` zero bytes in a row.
#[inline]
pub fn has_zeros(bytes: &[u8], count: usize) -> bool {
    let mut start = 0;
    // Looking from the far end of each candidate passes over most bytes unseen.
    while let Some(candidate) = bytes.get(start..start + count) {
        match candidate.iter().rposition(|byte| *byte != 0) {
            Some(at) => start += at + 1,
            None => return true,
        }
    }
    false
}

#[cold]
pub fn too_short() -> Error {
    damaged("a record is shorter than what it must hold")
}
