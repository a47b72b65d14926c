//! Escapes in strings.

use crate::fault::{Cause, Scan};
use crate::lanes::{byte, end_of_plain_text};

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
pub fn unescape<'b>(text: &[u8], mut at: usize, buffer: &'b mut Vec<u8>) -> &'b [u8] {
    buffer.clear();
    loop {
        let stop = end_of_plain_text(text, at);
        if stop > at {
            buffer.extend_from_slice(&text[at..stop]);
        }
        if byte(text, stop) != b'\\' {
            return buffer;
        }
        let Ok((character, end)) = escape(text, stop) else { return buffer };
        for byte in character.unwrap_or(char::REPLACEMENT_CHARACTER).encode_utf8(&mut [0; 4]).bytes() {
            buffer.push(byte);
        }
        at = end;
    }
}
