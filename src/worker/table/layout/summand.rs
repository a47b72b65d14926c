//! What a cell adds to its column's sum, before the column has a type or a decimal mark.

use crate::model::problem::Result;
use crate::value::Value;
use crate::value::amount::Amount;
use crate::value::marks::DecimalMark;
use crate::value::number::{self, Scanned};
use crate::worker::table::Rules;
use crate::worker::table::cells::chunk::{Chunk, Row};

/// A double holds so many digits.
const PLAIN_BYTES: usize = 15;

/// A cell's number with each decimal mark.
#[inline(always)]
pub fn amount(chunk: &Chunk<'_>, row: Row, column: usize, rules: &Rules) -> Result<[Option<f64>; 2]> {
    let cell = chunk.cell(row, column);
    match cell.is_text().then(|| plain(cell.bytes(chunk.memory))).flatten() {
        Some(readings) => Ok(readings),
        None => rules.value(cell, chunk.memory).map(in_full),
    }
}

/// `-12`, `12.5` or `12,50`. A mark with three digits after it could be either kind, and is left to the full reading.
#[inline(always)]
fn plain(text: &[u8]) -> Option<[Option<f64>; 2]> {
    let unsigned = text.strip_prefix(b"-").unwrap_or(text);
    if !(1..=PLAIN_BYTES).contains(&unsigned.len()) {
        return None;
    }
    let (mut digits, mut power, mut mark) = (0_u64, 1_u64, 0);
    for &byte in unsigned {
        match byte {
            b'0'..=b'9' => {
                (digits, power) = (digits * 10 + u64::from(byte - b'0'), if mark == 0 { 1 } else { power * 10 })
            }
            b'.' | b',' if mark == 0 => mark = byte,
            _ => return None,
        }
    }
    let size = digits as f64 / power as f64;
    let value = Some(if unsigned.len() < text.len() { -size } else { size });
    match (mark, power) {
        (0, _) => Some([value; 2]),
        (_, 1 | 1000) => None,
        (b'.', _) => Some([value, None]),
        _ => Some([None, value]),
    }
}

fn in_full(value: Value<'_>) -> [Option<f64>; 2] {
    let text = match value {
        Value::Int(int) => return [Some(int as f64); 2],
        Value::Float(float) => return [Some(float); 2],
        Value::Raw(text) | Value::String(text) | Value::Number(text) | Value::Decimal(text) => text.trim(),
        _ => return [None; 2],
    };
    let numeral = match number::scan_as_number(text, None) {
        Scanned::Numeral(numeral) => Some(numeral),
        _ => Amount::parse(text)
            .and_then(|amount| Some(number::scan_amount(amount.digits, None)?.adjusted(amount.is_negative, false))),
    };
    DecimalMark::ALL.map(|mark| Some(numeral.as_ref()?.under(mark)?.to_f64()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::worker::table::testing::{STYLES, spelling};

    #[test]
    fn the_quick_reading_agrees_with_the_full_one() {
        let (rng, mut taken) = (&mut fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let text = spelling(rng.u8(..STYLES + 7), rng);
            if let Some(readings) = plain(text.as_bytes()) {
                assert_eq!(readings, in_full(Value::Raw(&text)), "{text}");
                taken += 1;
            }
        }
        assert!(taken > 2000, "only {taken} were plain");
    }
}
