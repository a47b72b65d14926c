//! A quick pass over a sheet's bytes, without parsing them, for signs that it needs slower handling.

use std::io::Read;

use memchr::memmem::Finder;
use rowgate_sdk::Result;
use wide::u8x16;

use crate::grid::Place;
use crate::xlsx::quick_bytes::Bytes;

const BLOCK: u64 = 64 * 1024;
/// Each block is searched with this much of the next, which is more than anything sought.
const OVERLAP: usize = 32;

#[derive(Default)]
pub struct Hints {
    /// Never false for a part with a DDE formula.
    pub may_have_dde: bool,
    /// If wrongly true, the cells are sorted needlessly. If wrongly false, the sheet is refused.
    pub seems_unordered: bool,
}

pub fn skim(mut part: impl Read) -> Result<Hints> {
    // A bar may hide in a character reference, and anything in UTF-16, which shows in its zero bytes.
    let character_reference = Finder::new("&#");
    let (mut hints, mut last, mut bytes) = (Hints::default(), Place::default(), Vec::new());
    loop {
        let is_last = part.by_ref().take(BLOCK).read_to_end(&mut bytes)? == 0;
        let own = if is_last { bytes.len() } else { bytes.len().saturating_sub(OVERLAP) };
        hints.may_have_dde = hints.may_have_dde
            || memchr::memchr3_iter(b'|', 0, b'(', &bytes)
                .any(|at| bytes[at] != b'(' || bytes[at.saturating_sub(3)..at].eq_ignore_ascii_case(b"DDE"))
            || character_reference.find(&bytes).is_some();
        for_each_reference(&bytes, own, |at| {
            let place = place(bytes.get(at + " r='".len()..).unwrap_or_default());
            // Rows have no column, and may be opened twice.
            if place.column > 0 {
                hints.seems_unordered |= place <= last;
                last = place;
            } else if bytes[..at].ends_with(b"row") {
                hints.seems_unordered |= place.row < last.row;
                last = last.max(place);
            }
        });
        if is_last {
            return Ok(hints);
        }
        bytes.drain(..own);
    }
}

/// Gives each place before `end` where ` r=` starts. They are too close together for a search to be begun for each.
fn for_each_reference(bytes: &[u8], end: usize, mut found: impl FnMut(usize)) {
    let mut start = 0;
    while let Some(window) = bytes[start..end].first_chunk::<34>() {
        let matches = |at: usize, byte| {
            u8x16::from_array(window[at..at + 16].try_into().unwrap_or_default()).simd_eq(u8x16::splat(byte))
        };
        let starts = |at| (matches(at, b' ') & matches(at + 1, b'r') & matches(at + 2, b'=')).to_bitmask();
        let mut bits = starts(0) | starts(16) << 16;
        while bits != 0 {
            found(start + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
        start += 32;
    }
    (start..end).filter(|at| bytes[*at..].starts_with(b" r=")).for_each(found);
}

#[inline(always)]
fn place(reference: &[u8]) -> Place {
    let mut usual = Bytes(reference);
    if let Some(place) = usual.reference().filter(|_| usual.0.first() == Some(&b'"')) {
        return place;
    }
    let mut place = Place::default();
    for byte in reference.iter().take(16) {
        match byte {
            b'A'..=b'Z' => place.column = place.column.wrapping_mul(26).wrapping_add(u32::from(byte - b'A') + 1),
            b'0'..=b'9' => place.row = place.row.wrapping_mul(10).wrapping_add(u32::from(byte - b'0')),
            _ => break,
        }
    }
    place
}
