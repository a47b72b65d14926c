//! The fast path through an object whose keys come as they did before: straight from text to cells, in one pass.
//!
//! It judges nothing. Whatever it does not expect, faults included, is left to [`Record`](crate::record::Record).

use rowgate_sdk::{Cell, Lender, TextKind};

use crate::keys::KeyPrefix;
use crate::lanes::{LANE, byte, end_of_plain_text, load, non_digits};
use crate::scanner::{Kind, Scanner};
use crate::strings;

/// Room for a short number and the byte after it, so that one bounds check serves for all.
type Ahead = [u8; 2 * LANE];

/// Adds the cells of the object whose members start at `at`, and returns where it ends.
/// After `None`, the row and the scanner's line must be put back.
#[inline(never)]
pub fn object<'t>(
    prefixes: &[KeyPrefix],
    scanner: &mut Scanner<'t>,
    mut at: usize,
    depth: usize,
    buffer: &mut Vec<u8>,
    table: &mut Lender<'_, '_, 't>,
) -> Option<usize> {
    let text = scanner.text;
    let mut line_ends = 0u32;
    for prefix in prefixes {
        if !prefix.is_next_column_at(text, at) {
            break;
        }
        at += prefix.length;
        line_ends = line_ends.wrapping_add(prefix.line_ends);
        let ahead: &Ahead = text.get(at..at.wrapping_add(size_of::<Ahead>()))?.first_chunk()?;
        if ahead[0] == b'"' {
            let stop = end_of_plain_text(text, at + 1);
            if byte(text, stop) == b'"' {
                table.lend(TextKind::String, text.get(at + 1..stop)?);
                at = stop + 1;
            } else {
                let (string, end) = strings::decode(text, at + 1, buffer);
                at = end?;
                table.push_text(TextKind::String, string);
            }
        } else if let Some(number) = short_number(ahead) {
            table.lend(TextKind::Number, number);
            at += number.len();
        } else {
            at = other_value(scanner, at, depth, table)?;
        }
    }
    scanner.line = scanner.line.wrapping_add(line_ends);
    let (closer, at) = scanner.token(at);
    (closer == b'}').then_some(at + 1)
}

/// A number with no exponent that ends within one lane.
#[inline(always)]
fn short_number(ahead: &Ahead) -> Option<&[u8]> {
    let sign = usize::from(ahead[0] == b'-');
    let mut stops = (non_digits(load(ahead, 0)) ^ sign as u32) | 3 << LANE;
    let mut end = stops.trailing_zeros() as usize;
    if end == sign || ahead[sign] == b'0' && end > sign + 1 {
        return None;
    }
    if ahead[end] == b'.' {
        stops &= stops - 1;
        let point = std::mem::replace(&mut end, stops.trailing_zeros() as usize);
        if end == point + 1 {
            return None;
        }
    }
    (end < LANE && ahead[end] | 0x20 != b'e').then(|| &ahead[..end])
}

#[inline(never)]
fn other_value<'t>(
    scanner: &mut Scanner<'t>,
    at: usize,
    depth: usize,
    table: &mut Lender<'_, '_, 't>,
) -> Option<usize> {
    scanner.met_lone_surrogate = false;
    let (kind, end) = scanner.value(byte(scanner.text, at), at, depth).ok()?;
    match kind {
        Kind::Number => table.lend(TextKind::Number, &scanner.text[at..end]),
        Kind::Nested if !scanner.met_lone_surrogate => table.lend(TextKind::Json, &scanner.text[at..end]),
        Kind::True | Kind::False => table.push(Cell::Bool(kind == Kind::True)),
        Kind::Null => table.push(Cell::Null),
        Kind::Nested | Kind::String | Kind::EscapedString => return None,
    }
    Some(end)
}
