//! Reads ISO 8601 as spreadsheets write it. Times are rounded to the millisecond, which is all that they keep.

use crate::MILLIS_PER_DAY;
use crate::calendar::days_from_civil;

/// From here on, a double does not hold every count of milliseconds.
const MAX_DURATION_MILLIS: f64 = (1_u64 << 53) as f64;

/// `YYYY-MM-DD`, as days since 1970. There is no year 0.
pub fn date(text: &str) -> Option<i64> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    match digits(year, 4)? {
        0 => None,
        year => days_from_civil(year, digits(month, 2)?, digits(day, 2)?),
    }
}

/// `hh:mm`, `hh:mm:ss` or `hh:mm:ss.fff`, as milliseconds since midnight. Rounding can make that a whole day.
pub fn time_millis(text: &str) -> Option<i64> {
    let (hour, rest) = text.split_once(':')?;
    let (minute, second) = rest.split_once(':').unwrap_or((rest, "00"));
    let (second, fraction) = second.split_once('.').unwrap_or((second, "0"));
    let (hour, minute, second) = (digits(hour, 2)?, digits(minute, 2)?, digits(second, 2)?);
    if hour > 23 || minute > 59 || second > 59 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let tenths_of_millis = digits(&format!("{fraction:0<4.4}"), 4)?;
    Some(((hour * 60 + minute) * 60 + second) * 1000 + (tenths_of_millis + 5) / 10)
}

/// An ISO 8601 duration such as `PT36H10M05.5S`. Years and months have no fixed length, so there must be none.
pub fn duration_millis(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let text = text.strip_prefix('P').filter(|text| text.ends_with(['D', 'H', 'M', 'S']))?;
    let (days, clock) = text.split_once('T').unwrap_or((text, ""));
    let days = sum_of_units(days.trim_start_matches("0Y").trim_start_matches("0M"), &[('D', MILLIS_PER_DAY as f64)])?;
    let millis = days + sum_of_units(clock, &[('H', 3_600_000.0), ('M', 60_000.0), ('S', 1000.0)])?;
    (millis < MAX_DURATION_MILLIS).then(|| sign * millis.round())
}

/// Adds up text such as `1H30M`. `units` gives the letters in the order that they must come, each with its length.
fn sum_of_units(mut text: &str, units: &[(char, f64)]) -> Option<f64> {
    let mut sum = 0.0;
    for (unit, millis) in units {
        if let Some((count, rest)) = text.split_once(*unit) {
            sum += count.parse::<f64>().ok().filter(|count| *count >= 0.0)? * millis;
            text = rest;
        }
    }
    text.is_empty().then_some(sum)
}

/// A number of exactly `count` digits.
fn digits(text: &str, count: usize) -> Option<i64> {
    if text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit()) { text.parse().ok() } else { None }
}
