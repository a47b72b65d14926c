//! Recognising UTF-16 and UTF-32, and byte-order marks.

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::Encoding;

/// By a byte-order mark, or by where the zero bytes of UTF-16 and UTF-32 fall.
pub fn unicode_by_pattern(head: &[u8]) -> Option<Encoding> {
    let [utf32le, utf32be] = [false, true].map(|big_endian| Encoding::Utf32 { big_endian });
    let (utf16le, utf16be) = (Encoding::Other(UTF_16LE), Encoding::Other(UTF_16BE));
    let marked = [Encoding::Utf8, utf32le, utf32be, utf16le, utf16be];
    if let Some(encoding) = marked.into_iter().find(|encoding| head.starts_with(encoding.byte_order_mark())) {
        return Some(encoding);
    }
    memchr::memchr(0, head)?;
    let (quads, _) = head.as_chunks::<4>();
    let is_utf32 =
        |read: fn([u8; 4]) -> u32| !quads.is_empty() && quads.iter().all(|quad| (1..0x11_0000).contains(&read(*quad)));
    if is_utf32(u32::from_le_bytes) {
        return Some(utf32le);
    }
    if is_utf32(u32::from_be_bytes) {
        return Some(utf32be);
    }
    // Even in Chinese or Russian, the delimiters, digits and line ends are ASCII with a zero beside them.
    let (pairs, _) = head.as_chunks::<2>();
    let ascii =
        |at: usize| pairs.iter().filter(|pair| pair[1 - at] == 0 && matches!(pair[at], 9..=13 | 32..=126)).count();
    let (little, big) = (ascii(0), ascii(1));
    let (encoding, ascii_at, most, fewest) =
        if little > big { (utf16le, 0, little, big) } else { (utf16be, 1, big, little) };
    let is_clear = most >= (pairs.len() / 50).max(2) && most > fewest * 3;
    // A line feed with no zero beside it belongs to text of single bytes that merely has some NULs in it.
    let bare_line_ends = pairs.iter().filter(|pair| pair[ascii_at] == b'\n' && !pair.contains(&0)).count();
    if is_clear && bare_line_ends * 4 < most && !pairs.contains(&[0, 0]) { Some(encoding) } else { None }
}
