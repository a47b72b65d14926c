//! Numbers that are written out in a field: `  -12.50`, `.5`, `007`, `12,5` and `1.25000e+003`.

use rowgate_sdk::Cell;
use rowgate_values::padding::unpadded;

use crate::field::Kind;

/// A double's shortest spelling has no more digits.
const DOUBLE_DIGITS: usize = 17;

/// `None` if the field holds something else. `spelling` is room for the cell's text.
#[inline(always)]
pub fn read<'s>(field: &[u8], kind: Kind, spelling: &'s mut String) -> Option<Cell<'s>> {
    // Stars fill a field whose number did not fit, and are a shapefile's null. Some writers also pad with them.
    let mut text = unpadded(field);
    while let [0 | b' ' | b'*', rest @ ..] | [rest @ .., b'*'] = text {
        text = rest;
    }
    let (is_negative, unsigned) = match text {
        // FoxPro leaves the point in a blank field.
        [] | [b'.'] => return Some(Cell::Null),
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] | rest => (false, rest),
    };
    let (whole, rest) = digits(unsigned);
    let (fraction, exponent) = if let [b'.' | b',', rest @ ..] = rest { digits(rest) } else { (&[][..], rest) };
    if (whole.is_empty() && fraction.is_empty()) || !(exponent.is_empty() || is_exponent(exponent)) {
        return None;
    }
    if kind == Kind::Whole && rest.is_empty() && whole.len() < 19 {
        let value = whole.iter().fold(0, |value, digit| value * 10 + i64::from(digit - b'0'));
        return Some(Cell::Int(if is_negative { -value } else { value }));
    }

    // As JSON spells it.
    spelling.clear();
    let whole = &whole[whole.iter().take_while(|digit| **digit == b'0').count()..];
    let parts: [&[u8]; 5] = [
        if is_negative { b"-" } else { b"" },
        if whole.is_empty() { b"0" } else { whole },
        if fraction.is_empty() { b"" } else { b"." },
        fraction,
        exponent,
    ];
    parts.into_iter().flatten().for_each(|byte| spelling.push(char::from(byte & 0x7F)));
    match kind {
        _ if !exponent.is_empty() => {}
        Kind::Decimal { .. } => return Some(Cell::Decimal(spelling)),
        Kind::Whole if fraction.is_empty() => return Some(spelling.parse().map_or(Cell::Decimal(spelling), Cell::Int)),
        Kind::Float if whole.len() + fraction.len() > DOUBLE_DIGITS => shorten(spelling, fraction.len()),
        _ => {}
    }
    Some(Cell::Number(spelling))
}

/// A shapefile has 123.456 as `123.456000000000003`. Digits that a double would print are no digits of its own, and
/// must not make the column decimal.
fn shorten(spelling: &mut String, places: usize) {
    let significant = if places > 0 { spelling.trim_end_matches('0').trim_end_matches('.') } else { spelling.as_str() };
    if significant.len() <= DOUBLE_DIGITS - 2 {
        spelling.truncate(significant.len());
    } else if let Some(double) = spelling.parse::<f64>().ok().filter(|double| format!("{double:.places$}") == *spelling)
    {
        *spelling = format!("{double:?}");
    }
}

/// The digits that `text` starts with, and the rest.
#[inline(always)]
fn digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

fn is_exponent(text: &[u8]) -> bool {
    let ([b'e' | b'E', b'+' | b'-', power @ ..] | [b'e' | b'E', power @ ..]) = text else { return false };
    matches!(digits(power), ([_, ..], []))
}
