//! A workbook's dates and times as cells. What is not on the calendar gives `None`, never a nearby day.

use rowgate_sdk::Cell;

use crate::number_format::NumberFormat;

const DAY_MILLIS: i64 = 86_400_000;
const MILLI_NANOS: i64 = 1_000_000;
/// 9999-12-31, in days since 1970.
const LAST_DAY: i64 = 2_932_896;
/// Keeps a count of milliseconds exact in a double.
const LONGEST_DAYS: f64 = 1e8;

/// Where a workbook's serial numbers count from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Epoch {
    #[default]
    From1900,
    From1904,
}

impl Epoch {
    fn days_since_1970(self, serial_day: i64) -> Option<i64> {
        let day = match (self, serial_day) {
            (Self::From1904, 0..) => serial_day - 24_107,
            // Serial 60 is 29 February 1900, which Excel counts and the calendar does not.
            (Self::From1900, 1..=59) => serial_day - 25_568,
            (Self::From1900, 61..) => serial_day - 25_569,
            _ => return None,
        };
        (day <= LAST_DAY).then_some(day)
    }
}

/// A count of days under a date or time format. What the format hides, a time of day or a date, is kept.
pub fn from_serial(serial: f64, format: &NumberFormat, epoch: Epoch) -> Option<Cell<'static>> {
    let millis = (serial.abs() < LONGEST_DAYS).then(|| (serial * DAY_MILLIS as f64).round() as i64)?;
    let (day, time) = (millis.div_euclid(DAY_MILLIS), millis.rem_euclid(DAY_MILLIS));
    match format {
        NumberFormat::Duration => Some(Cell::Duration(nanos(millis))),
        // Under the 1900 epoch there is no day 0, so such a serial can only be a time.
        _ if day == 0 && (*format == NumberFormat::Time || epoch == Epoch::From1900) => {
            Some(Cell::Time(time * MILLI_NANOS))
        }
        _ => Some(moment(epoch.days_since_1970(day)?, time, format)),
    }
}

/// An ISO 8601 date, time or both, as Strict files store them. A workbook has no zones, so a final `Z` says nothing.
pub fn from_iso(text: &str, format: &NumberFormat) -> Option<Cell<'static>> {
    let text = text.strip_suffix('Z').unwrap_or(text);
    match text.split_once('T') {
        Some(("", time)) => time_of_day(time),
        Some((date, time)) => Some(moment(iso_day(date)?, iso_millis(time)?, format)),
        None if text.contains(':') => time_of_day(text),
        None => Some(moment(iso_day(text)?, 0, &NumberFormat::Date)),
    }
}

fn time_of_day(text: &str) -> Option<Cell<'static>> {
    iso_millis(text).filter(|millis| *millis < DAY_MILLIS).map(|millis| Cell::Time(millis * MILLI_NANOS))
}

fn moment(day: i64, millis: i64, format: &NumberFormat) -> Cell<'static> {
    if millis == 0 && *format == NumberFormat::Date {
        Cell::Date(day as i32)
    } else {
        Cell::Timestamp(nanos(day * DAY_MILLIS + millis))
    }
}

fn nanos(millis: i64) -> i128 {
    i128::from(millis) * i128::from(MILLI_NANOS)
}

fn iso_day(text: &str) -> Option<i64> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    let (year, month, day) = (digits(year, 4).filter(|year| *year > 0)?, digits(month, 2)?, digits(day, 2)?);
    let leap_day = i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let lengths = [31, 28 + leap_day, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let (length, earlier_months) = lengths.get(..month as usize)?.split_last()?;
    let years = year - 1;
    let since_year_one = years * 365 + years / 4 - years / 100 + years / 400 + earlier_months.iter().sum::<i64>();
    (1..=*length).contains(&day).then_some(since_year_one + day - 1 - 719_162)
}

fn iso_millis(text: &str) -> Option<i64> {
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

fn digits(text: &str, count: usize) -> Option<i64> {
    (text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}
