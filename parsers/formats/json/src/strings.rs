//! Escapes in strings.

use crate::fault::{Cause, Scan};
use crate::lanes::{LANE, byte, load, non_plain};

/// The character that the escape at `at` stands for, and where it ends. Half a surrogate pair is no character.
#[inline(always)]
pub fn escape(text: &[u8], at: usize) -> Scan<(Option<char>, usize)> {
    let plain = match byte(text, at + 1) {
        itself @ (b'"' | b'\\' | b'/') => itself,
        b'b' => 0x08,
        b'f' => 0x0C,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'u' => return unicode_escape(text, at),
        _ => return Cause::Escape.at(at + 1),
    };
    Ok((Some(plain.into()), at + 2))
}

#[inline]
fn unicode_escape(text: &[u8], at: usize) -> Scan<(Option<char>, usize)> {
    let unit = hex(text, at + 2)?;
    if (0xD800..0xDC00).contains(&unit) && text.get(at + 6..at + 8) == Some(b"\\u") {
        let low = hex(text, at + 8)?;
        if (0xDC00..0xE000).contains(&low) {
            return Ok((char::from_u32(0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00)), at + 12));
        }
    }
    Ok((char::from_u32(unit), at + 6))
}

#[inline]
fn hex(text: &[u8], at: usize) -> Scan<u32> {
    (at..at + 4).try_fold(0, |unit, at| match char::from(byte(text, at)).to_digit(16) {
        Some(digit) => Ok(unit << 4 | digit),
        None => Cause::Escape.at(at),
    })
}

/// Decodes the string whose content starts at `at`, and which has been scanned without fault.
/// Half a surrogate pair comes out as U+FFFD: the scanner has noted it, so that no row holds it.
pub fn unescape<'b>(text: &[u8], at: usize, buffer: &'b mut Vec<u8>) -> &'b [u8] {
    decode(text, at, buffer).0
}

/// The string whose content starts at `at`, and where it ends if it is sound. `buffer` only ever grows.
#[inline(never)]
pub fn decode<'b>(text: &[u8], mut at: usize, buffer: &'b mut Vec<u8>) -> (&'b [u8], Option<usize>) {
    /// A lane, and a character after any part of it.
    const ROOM: usize = 2 * LANE;
    let (mut length, mut is_valid) = (0usize, true);
    loop {
        let space = buffer.as_mut_slice();
        while let Some(room) = space.get_mut(length..length.wrapping_add(ROOM)) {
            // Copying a whole lane and keeping a part costs less than a copy of varying length.
            let lane = load(text, at);
            room[..LANE].copy_from_slice(&lane.to_array());
            let stops = non_plain(lane);
            if stops == 0 {
                (at, length) = (at + LANE, length + LANE);
                continue;
            }
            let plain = stops.trailing_zeros() as usize % LANE;
            (at, length) = (at + plain, length + plain);
            let stop = room[plain];
            if stop != b'\\' {
                let end = if is_valid && stop == b'"' { Some(at + 1) } else { None };
                return (&buffer[..length], end);
            }
            let Ok((character, end)) = escape(text, at) else { return (&buffer[..length], None) };
            is_valid &= character.is_some();
            length += character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut room[plain..]).len();
            at = end;
        }
        buffer.resize(length + 4096, 0);
    }
}
