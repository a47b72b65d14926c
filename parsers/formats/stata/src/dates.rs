//! Dates and times, which are numbers counted from 1960 in the unit that the display format names.

use std::fmt::Write;

use rowgate_dates::format as iso;
use rowgate_sdk::{Cell, ColumnType};
use rowgate_statistics::Convert;
use rowgate_statistics::clock::{self, DAY, MILLISECOND, SECOND, midnight};

const EPOCH: i64 = midnight(1960, 1, 1);

/// The year and month that began after each leap second.
#[rustfmt::skip]
const LEAP_SECONDS: [(i64, i64); 27] = [
    (1972, 7), (1973, 1), (1974, 1), (1975, 1), (1976, 1), (1977, 1), (1978, 1), (1979, 1), (1980, 1),
    (1981, 7), (1982, 7), (1983, 7), (1985, 7), (1988, 1), (1990, 1), (1991, 1), (1992, 7), (1993, 7),
    (1994, 7), (1996, 1), (1997, 7), (1999, 1), (2006, 1), (2009, 1), (2012, 7), (2015, 7), (2017, 1),
];

/// `None` for a plain number. So is a year (`%ty`), which is stored as itself.
pub fn meaning(format: &[u8]) -> Option<(ColumnType, Convert)> {
    Some(match unaligned(format) {
        [b't', b'd', ..] | [b'd', ..] => (ColumnType::Date, |days, _| clock::date(EPOCH + clock::micros(days, DAY)?)),
        // A time with no date is stored as one on the first day.
        [b't', b'c', details @ ..] if shows_only_time(details) => (ColumnType::Time, |millis, out| {
            clock::time_of_day(clock::micros(millis, MILLISECOND)?).or_else(|| timestamp(millis, out))
        }),
        [b't', b'c', ..] => (ColumnType::Timestamp, timestamp),
        [b't', b'C', ..] => (ColumnType::Timestamp, with_leap_seconds),
        // Stata's weeks are not ISO's: the first starts on 1 January, and the 52nd has the days that are left.
        [b't', b'w', ..] => (ColumnType::Text, |count, out| period(count, 52, 'w', out)),
        [b't', b'm', ..] => (ColumnType::Text, |count, out| period(count, 12, '-', out)),
        [b't', b'q', ..] => (ColumnType::Text, |count, out| period(count, 4, 'Q', out)),
        [b't', b'h', ..] => (ColumnType::Text, |count, out| period(count, 2, 'H', out)),
        _ => return None,
    })
}

pub fn is_business_date(format: &[u8]) -> bool {
    unaligned(format).starts_with(b"tb")
}

fn unaligned(format: &[u8]) -> &[u8] {
    format.strip_prefix(b"%-").or_else(|| format.strip_prefix(b"%")).unwrap_or_default()
}

/// As in `%tcHH:MM:SS` and `%tchh:MM_am`.
fn shows_only_time(details: &[u8]) -> bool {
    !details.is_empty() && details.iter().all(|byte| b"HhMmSsAa:._+".contains(byte))
}

fn timestamp(millis: f64, _: &mut String) -> Option<Cell<'_>> {
    clock::timestamp(EPOCH + clock::micros(millis, MILLISECOND)?)
}

fn with_leap_seconds(millis: f64, out: &mut String) -> Option<Cell<'_>> {
    let mut micros = EPOCH + clock::micros(millis, MILLISECOND)?;
    for (year, month) in LEAP_SECONDS {
        let next_day = midnight(year, month, 1);
        match micros - next_day {
            ..0 => break,
            // The timestamp type has no 61st second.
            within @ 0..SECOND => {
                iso::date(out, next_day / DAY - 1);
                write!(out, "T23:59:60.{:03}", within / MILLISECOND).ok()?;
                return Some(Cell::String(out));
            }
            _ => micros -= SECOND,
        }
    }
    clock::timestamp(micros)
}

/// Such as `2024-03` or `2024Q1`, so that they sort as text.
fn period(count: f64, per_year: i64, mark: char, out: &mut String) -> Option<Cell<'_>> {
    let whole = count as i64;
    let (year, part) = (1960 + whole.div_euclid(per_year), whole.rem_euclid(per_year) + 1);
    if whole as f64 != count || !(1..=9999).contains(&year) {
        return None;
    }
    write!(out, "{year:04}{mark}{part:0digits$}", digits = if per_year < 10 { 1 } else { 2 }).ok()?;
    Some(Cell::String(out))
}
