//! A quick pass over a sheet's bytes, without parsing them, for signs that it needs slower handling.

use std::io::Read;

use memchr::memmem::Finder;
use rowgate_sdk::Result;

use crate::grid::Place;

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
    let signs = ["&#", "DDE(", "dde("].map(Finder::new);
    let reference = Finder::new(" r=");
    let (mut hints, mut last, mut bytes) = (Hints::default(), Place::default(), Vec::new());
    loop {
        let is_last = part.by_ref().take(BLOCK).read_to_end(&mut bytes)? == 0;
        let own = if is_last { bytes.len() } else { bytes.len().saturating_sub(OVERLAP) };
        hints.may_have_dde = hints.may_have_dde
            || memchr::memchr2(b'|', 0, &bytes).is_some()
            || signs.iter().any(|sign| sign.find(&bytes).is_some());
        for at in reference.find_iter(&bytes).take_while(|at| *at < own) {
            let place = place(bytes.get(at + " r='".len()..).unwrap_or_default());
            // Rows have no column, and may be opened twice.
            if place.column > 0 {
                hints.seems_unordered |= place <= last;
                last = place;
            } else if bytes[..at].ends_with(b"row") {
                hints.seems_unordered |= place.row < last.row;
                last = last.max(place);
            }
        }
        if is_last {
            return Ok(hints);
        }
        bytes.drain(..own);
    }
}

fn place(reference: &[u8]) -> Place {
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
