//! Working out an encoding from the bytes.

use std::io::{BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_16BE, UTF_16LE};
use rowgate_sdk::Input;

use crate::Encoding;

/// Lines with other than ASCII are gathered up to this size. The detector is slow, and sure of itself long before.
const EVIDENCE_BYTES: usize = 64 * 1024;

/// By a byte-order mark, or by where the zero bytes of UTF-16 and UTF-32 fall.
pub fn unicode_by_pattern(head: &[u8]) -> Option<Encoding> {
    let [utf32le, utf32be] = [false, true].map(|big_endian| Encoding::Utf32 { big_endian });
    let (utf16le, utf16be) = (Encoding::Other(UTF_16LE), Encoding::Other(UTF_16BE));
    let marked = [Encoding::Utf8, utf32le, utf32be, utf16le, utf16be].into_iter();
    if let Some(encoding) = { marked }.find(|encoding| head.starts_with(encoding.byte_order_mark())) {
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
    let is_clear = little.max(big) >= (pairs.len() / 50).max(2) && little.max(big) > little.min(big) * 3;
    let bare_line_ends =
        pairs.iter().filter(|pair| pair[usize::from(big > little)] == b'\n' && !pair.contains(&0)).count();
    (is_clear && bare_line_ends * 4 < little.max(big) && !pairs.contains(&[0, 0])).then_some(if little > big {
        utf16le
    } else {
        utf16be
    })
}

/// For a file that is not valid UTF-8: its legacy encoding, or UTF-8 after all if it is that with a few bad bytes.
pub fn guess_legacy(input: &Input) -> Encoding {
    let mut evidence = Vec::new();
    let mut lines = BufReader::with_capacity(64 * 1024, input.clone());
    let mut line = Vec::new();
    while evidence.len() < EVIDENCE_BYTES {
        // Straight to the line of the next byte that is not ASCII.
        let block = lines.fill_buf().unwrap_or_default();
        let ascii = &block[..encoding_rs::Encoding::ascii_valid_up_to(block)];
        let plain_lines = memchr::memrchr(b'\n', ascii).map_or(0, |line_end| line_end + 1);
        lines.consume(plain_lines);
        line.clear();
        if !lines.by_ref().take(EVIDENCE_BYTES as u64).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            break;
        }
        if !line.is_ascii() {
            evidence.extend_from_slice(&line);
        }
    }
    let (mut sound, mut broken) = (0, 0);
    for chunk in evidence.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    if sound >= broken * 2 {
        return Encoding::Utf8;
    }
    let letters = without_lone_symbols(&evidence);
    if letters.is_ascii() {
        return Encoding::Other(encoding_rs::WINDOWS_1252);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&letters, false);
    Encoding::Other(detector.guess(None, Utf8Detection::Deny))
}

/// The detector judges by letters, so it takes the £ of `£5` for a Polish Ł. A byte that windows-1252 has a symbol for,
/// and that is no part of a word, is left out of its evidence.
fn without_lone_symbols(text: &[u8]) -> Vec<u8> {
    let is_in_word = |at: usize| text.get(at).is_some_and(|byte| *byte >= b'@' && *byte != b'|');
    let is_lone_symbol =
        |at: usize| matches!(text[at], 0x80 | 0xA0..=0xBF) && !is_in_word(at.wrapping_sub(1)) && !is_in_word(at + 1);
    (0..text.len()).filter(|at| !is_lone_symbol(*at)).map(|at| text[at]).collect()
}
