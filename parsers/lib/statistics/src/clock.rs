//! Dates and times that are stored as floats, counted here in microseconds.

use rowgate_dates::calendar::days_from_civil;
use rowgate_sdk::Cell;

pub const MILLISECOND: i64 = 1000;
pub const SECOND: i64 = 1000 * MILLISECOND;
pub const DAY: i64 = 86_400 * SECOND;

/// Neither program shows a date outside these years, so such a number is something else.
const EARLIEST: i64 = midnight(1, 1, 1);
const LATEST: i64 = midnight(10_000, 1, 1) - 1;

/// Since 1970. For constants: it panics if there is no such date.
pub const fn midnight(year: i64, month: i64, day: i64) -> i64 {
    days_from_civil(year, month, day).unwrap() * DAY
}

/// The length of `count` units, or `None` beyond some 30,000 years.
#[inline]
pub fn micros(count: f64, unit: i64) -> Option<i64> {
    let size = Some(count.abs() * unit as f64).filter(|size| *size < 1e18)?;
    let whole = count.floor();
    if whole == count {
        return Some(whole as i64 * unit);
    }
    // Seconds since 1582 are about 2 µs apart as doubles, so 30.123 must not come out as 30.122999.
    let fraction = (count - whole) * unit as f64;
    let in_millis = (fraction / 1000.0).round() * 1000.0;
    let is_in_millis = (fraction - in_millis).abs() <= size * f64::EPSILON / 2.0;
    Some(whole as i64 * unit + if is_in_millis { in_millis } else { fraction.round() } as i64)
}

#[inline]
pub fn timestamp(since_1970: i64) -> Option<Cell<'static>> {
    (EARLIEST..=LATEST).contains(&since_1970).then(|| Cell::Timestamp(i128::from(since_1970) * 1000))
}

/// A timestamp unless it is midnight: a format may hide the time of day, but it is never dropped.
#[inline]
pub fn date(since_1970: i64) -> Option<Cell<'static>> {
    match since_1970 {
        EARLIEST..=LATEST if since_1970 % DAY == 0 => Some(Cell::Date((since_1970 / DAY) as i32)),
        _ => timestamp(since_1970),
    }
}

pub fn time_of_day(micros: i64) -> Option<Cell<'static>> {
    (0..DAY).contains(&micros).then(|| Cell::Time(micros * 1000))
}

pub fn duration(micros: i64) -> Cell<'static> {
    Cell::Duration(i128::from(micros) * 1000)
}
