//! The values that are not text.

use rowgate_dates::calendar::days_from_civil;
use rowgate_dates::{MILLIS_PER_DAY, NANOS_PER_MILLI};
use rowgate_sdk::Cell;
use rowgate_values::padding::unpadded;

use crate::field::Kind;
use crate::number;

/// 1970-01-01 as a Julian day, and in dBase 7's count.
const JULIAN_1970: i64 = 2_440_588;
const ORDINAL_1970: i64 = 719_163;
/// The years 1 to 9999.
const DAYS: std::ops::RangeInclusive<i64> = -719_162..=2_932_896;

/// `None` if the bytes cannot be what their field claims. `spelling` is room for the cell's text.
#[inline(always)]
pub fn read<'a>(kind: Kind, bytes: &'a [u8], spelling: &'a mut String) -> Option<Cell<'a>> {
    let eight = || bytes.first_chunk::<8>().copied();
    Some(match kind {
        Kind::Whole | Kind::Decimal { .. } | Kind::Float => number::read(bytes, kind, spelling)?,
        Kind::Date if bytes.iter().all(|byte| matches!(byte, 0 | b' ' | b'0' | b'*')) => Cell::Null,
        Kind::Date => date(unpadded(bytes))?,
        Kind::Logical => match unpadded(bytes).trim_ascii_start() {
            [b'T' | b't' | b'Y' | b'y' | b'1'] => Cell::Bool(true),
            [b'F' | b'f' | b'N' | b'n' | b'0'] => Cell::Bool(false),
            [] | [b'?'] => Cell::Null,
            _ => return None,
        },
        Kind::Integer => Cell::Int(i32::from_le_bytes(*bytes.first_chunk()?).into()),
        Kind::Double => Cell::Float(f64::from_le_bytes(eight()?)),
        Kind::Currency => {
            spelling.clear();
            rowgate_values::format::decimal(spelling, itoa::Buffer::new().format(i64::from_le_bytes(eight()?)), 4);
            Cell::Decimal(spelling)
        }
        // A blank has day 0, sometimes with stray milliseconds.
        Kind::DateTime if bytes[..4] == [0; 4] || bytes == [b' '; 8] => Cell::Null,
        Kind::DateTime => {
            let both = u64::from_le_bytes(eight()?);
            let (day, millis) = (i64::from(both as u32), (both >> 32) as i64);
            timestamp((day - JULIAN_1970) * MILLIS_PER_DAY + (millis <= MILLIS_PER_DAY).then_some(millis)?)?
        }
        Kind::SortableInteger | Kind::SortableDouble | Kind::SortableTimestamp if bytes.iter().all(|b| *b == 0) => {
            Cell::Null
        }
        Kind::SortableInteger => Cell::Int((i32::from_be_bytes(*bytes.first_chunk()?) ^ i32::MIN).into()),
        Kind::SortableDouble => {
            let bits = u64::from_be_bytes(eight()?);
            Cell::Float(f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !bits }))
        }
        Kind::SortableTimestamp => {
            timestamp(f64::from_be_bytes(eight()?).abs() as i64 - ORDINAL_1970 * MILLIS_PER_DAY)?
        }
        Kind::Varbinary | Kind::Character | Kind::Varchar | Kind::Memo => Cell::Bytes(bytes),
    })
}

#[inline(always)]
fn date(text: &[u8]) -> Option<Cell<'static>> {
    // Some writers pad the month and the day with a space.
    let number = |digits: &[u8]| {
        let digit = |byte: u8| byte.is_ascii_digit().then(|| i64::from(byte - b'0'));
        digits.trim_ascii_start().iter().try_fold(0, |value, byte| Some(value * 10 + digit(*byte)?))
    };
    let text: &[u8; 8] = text.try_into().ok()?;
    let days = days_from_civil(number(&text[..4])?, number(&text[4..6])?, number(&text[6..])?)?;
    DAYS.contains(&days).then_some(Cell::Date(days as i32))
}

fn timestamp(millis: i64) -> Option<Cell<'static>> {
    let nanos = i128::from(millis) * i128::from(NANOS_PER_MILLI);
    DAYS.contains(&millis.div_euclid(MILLIS_PER_DAY)).then_some(Cell::Timestamp(nanos))
}
