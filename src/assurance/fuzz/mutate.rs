//! Changing bytes in the ways that tend to break parsers.

use std::ops::Range;

use fastrand::Rng;

const MOST_BYTES: usize = 64 * 1024;

const EDGES: &[u64] = &[
    0,
    1,
    0x7F,
    0x80,
    0xFF,
    0x100,
    0x4000,
    0x7FFF,
    0xFFFF,
    0x10_0000,
    0x7FFF_FFFF,
    0xFFFF_FFFF,
    i64::MAX as u64,
    u64::MAX,
];

#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "0", "-1", "255", "16385", "65536", "1048577", "2147483648", "4294967295", "9223372036854775807",
    "-9223372036854775808", "99999999999999999999", "1e308", "1e-400", "0.000000001", "NaN", "",
];

#[rustfmt::skip]
const TOKENS: &[&str] = &[
    "\"", "'", "\\", ",", ";", "\t", "\n", "\r", "\0", " ", "[", "]", "{", "}", ":", "<", ">", "</", "/>", "&", "&#0;",
    "<![CDATA[", "<!--", "=", "-", ".", "é", "🙂", "\u{feff}", "\\ud800", "_xD800_", "null",
];

/// `donor` is another input, to take pieces from.
pub fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng, donor: &[u8]) {
    let most = MOST_BYTES.max(bytes.len());
    for _ in 0..1 << rng.u8(..3) {
        let (at, piece) = (rng.usize(..=bytes.len()), span(bytes.len(), rng));
        match rng.u8(..12) {
            0 => bytes[piece].iter_mut().take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
            1 => bytes[piece].iter_mut().take(1).for_each(|byte| *byte = rng.u8(..)),
            2 => bytes[piece].iter_mut().take(1).for_each(|byte| *byte = byte.wrapping_add_signed(rng.i8(-8..=8))),
            3 => {
                let edge = EDGES[rng.usize(..EDGES.len())].to_le_bytes();
                let mut edge = edge[..1 << rng.u8(..4)].to_vec();
                if rng.u8(..4) == 0 {
                    edge.reverse();
                }
                bytes[at..].iter_mut().zip(edge).for_each(|(byte, edge)| *byte = edge);
            }
            4 | 5 => {
                let start = at + bytes[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
                let end = start + bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                bytes.splice(start..end, NUMBERS[rng.usize(..NUMBERS.len())].bytes());
            }
            6 => drop(bytes.splice(at..at, TOKENS[rng.usize(..TOKENS.len())].bytes())),
            7 => drop(bytes.drain(if rng.u8(..8) == 0 { at..bytes.len() } else { piece })),
            8 => drop(bytes.splice(at..at, bytes[piece].to_vec())),
            9 => drop(bytes.splice(piece, donor[span(donor.len(), rng)].iter().copied())),
            // The same thing many times over is what shows a slow loop.
            repeat => {
                let piece = if repeat == 10 { piece } else { between_marks(bytes, piece) };
                let times = (1 << rng.u8(..13)).min(most.saturating_sub(bytes.len()) / piece.len().max(1));
                bytes.splice(piece.end..piece.end, bytes[piece].repeat(times));
            }
        }
        bytes.truncate(most);
    }
}

/// Usually short.
fn span(length: usize, rng: &mut Rng) -> Range<usize> {
    let start = rng.usize(..length.max(1)).min(length);
    let longest = 1 << rng.u8(..9);
    start..length.min(start + rng.usize(1..=longest))
}

/// Widens a span to whole lines, tags or objects.
fn between_marks(bytes: &[u8], span: Range<usize>) -> Range<usize> {
    let is_mark = |byte: &u8| b"\n>}".contains(byte);
    let start = bytes[..span.start].iter().rposition(is_mark).map_or(span.start, |mark| mark + 1);
    start..bytes[span.end..].iter().position(is_mark).map_or(span.end, |mark| span.end + mark + 1)
}
