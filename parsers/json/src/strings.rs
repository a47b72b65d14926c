//! Escapes in strings.

use crate::fault::{Cause, Scan};
use crate::lanes::{LANE, byte, load, non_plain};

/// The character that the escape at `at` stands for, and where it ends. Half a surrogate pair is no character.
#[inline]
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
    decode(text, at, buffer);
    buffer
}

/// Fills `buffer` with the string whose content starts at `at`. Returns where it ends, if it is sound.
#[inline(never)]
pub fn decode(text: &[u8], mut at: usize, buffer: &mut Vec<u8>) -> Option<usize> {
    buffer.clear();
    let mut is_sound = true;
    loop {
        // Copying a whole lane and taking some back costs less than a copy of varying length.
        let lane = load(text, at);
        buffer.extend_from_slice(&lane.to_array());
        let stops = non_plain(lane);
        if stops == 0 {
            at += LANE;
            continue;
        }
        let plain = stops.trailing_zeros() as usize;
        buffer.truncate(buffer.len() - LANE + plain);
        at += plain;
        if byte(text, at) != b'\\' {
            return (is_sound && byte(text, at) == b'"').then_some(at + 1);
        }
        let character;
        (character, at) = escape(text, at).ok()?;
        match character {
            Some(ascii @ ..='\x7F') => buffer.push(ascii as u8),
            _ => {
                is_sound &= character.is_some();
                buffer.extend(character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).bytes());
            }
        }
    }
}
