//! A workbook's dates and times as cells. What is not on the calendar gives `None`, never a nearby day.

use rowgate_dates::{Epoch, MILLIS_PER_DAY, NANOS_PER_MILLI, parse};
use rowgate_sdk::Cell;

use crate::NumberFormat;

/// Below this many days, a count of milliseconds is exact in a double.
const MAX_SERIAL: f64 = 1e8;
/// Under a format that shows only a clock, fewer days than this are a length of time, such as 37.5 hours. More are a
/// date that is not shown: one in 1927 or later.
pub(crate) const MAX_CLOCK_DAYS: i64 = 10_000;

/// A count of days under a date or time format. What the format hides, a time of day or a date, is kept.
pub fn from_serial(serial: f64, format: &NumberFormat, epoch: Epoch) -> Option<Cell<'static>> {
    let millis = if serial.abs() < MAX_SERIAL { (serial * MILLIS_PER_DAY as f64).round() as i64 } else { return None };
    let (day, time) = (millis.div_euclid(MILLIS_PER_DAY), millis.rem_euclid(MILLIS_PER_DAY));
    let format = format.for_number(serial);
    let is_clock = matches!(format, NumberFormat::Time | NumberFormat::DateOrTime);
    match format {
        NumberFormat::Duration => Some(Cell::Duration(nanos(millis))),
        // Under the 1900 epoch there is no day 0, so such a serial can only be a time.
        _ if day == 0 && (is_clock || epoch == Epoch::From1900) => Some(Cell::Time(time * NANOS_PER_MILLI)),
        NumberFormat::Time if day.abs() < MAX_CLOCK_DAYS => Some(Cell::Duration(nanos(millis))),
        // Read as a date, this would be in 1900.
        NumberFormat::DateOrTime if (0..366).contains(&day) => Some(Cell::Duration(nanos(millis))),
        _ => Some(date_or_timestamp(epoch.days_since_1970(day)?, time, format)),
    }
}

/// An ISO 8601 date, time or both, as ods, SpreadsheetML and Strict xlsx store them. A workbook has no zones, so a
/// final `Z` says nothing.
pub fn from_iso(text: &str, format: &NumberFormat) -> Option<Cell<'static>> {
    let text = text.strip_suffix('Z').unwrap_or(text);
    match text.split_once('T') {
        Some(("", time)) => time_of_day(time),
        Some((date, time)) => Some(date_or_timestamp(parse::date(date)?, parse::time_millis(time)?, format)),
        None if text.contains(':') => time_of_day(text),
        None => Some(date_or_timestamp(parse::date(text)?, 0, &NumberFormat::Date)),
    }
}

fn time_of_day(text: &str) -> Option<Cell<'static>> {
    parse::time_millis(text)
        .filter(|millis| *millis < MILLIS_PER_DAY)
        .map(|millis| Cell::Time(millis * NANOS_PER_MILLI))
}

/// A time of day is never dropped, even where the format shows only the date.
fn date_or_timestamp(day: i64, millis: i64, format: &NumberFormat) -> Cell<'static> {
    if millis == 0 && matches!(format.usual(), NumberFormat::Date | NumberFormat::DateOrTime) {
        Cell::Date(day as i32)
    } else {
        Cell::Timestamp(nanos(day * MILLIS_PER_DAY + millis))
    }
}

fn nanos(millis: i64) -> i128 {
    i128::from(millis) * i128::from(NANOS_PER_MILLI)
}
