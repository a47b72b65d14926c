//! Appends ISO 8601 text, in the form that rowgate's own JSON output has.

use crate::calendar::civil_from_days;
use crate::{NANOS_PER_DAY, NANOS_PER_SECOND};

/// A year that does not fit in four digits gets a sign and at least six.
pub fn date(out: &mut String, days: i64) {
    let (year, month, day) = civil_from_days(days);
    if (0..=9999).contains(&year) {
        padded(out, "", year, 4);
    } else {
        padded(out, if year < 0 { "-" } else { "+" }, year.abs(), 6);
    }
    padded(out, "-", month, 2);
    padded(out, "-", day, 2);
}

pub fn time(out: &mut String, nanos: i64) {
    let seconds = nanos / NANOS_PER_SECOND;
    padded(out, "", seconds / 3600, 2);
    padded(out, ":", seconds / 60 % 60, 2);
    padded(out, ":", seconds % 60, 2);
    fraction(out, nanos % NANOS_PER_SECOND);
}

pub fn timestamp(out: &mut String, nanos: i128, zoned: bool) {
    date(out, nanos.div_euclid(NANOS_PER_DAY.into()) as i64);
    out.push('T');
    time(out, nanos.rem_euclid(NANOS_PER_DAY.into()) as i64);
    if zoned {
        out.push('Z');
    }
}

pub fn duration(out: &mut String, nanos: i128) {
    out.push('P');
    seconds(out, nanos);
}

/// ISO 8601, with the three parts kept apart: a month has no fixed number of days, nor a day of seconds.
pub fn interval(out: &mut String, months: i64, days: i64, nanos: i64) {
    out.push('P');
    for (count, unit) in [(months, 'M'), (days, 'D')] {
        if count != 0 {
            int(out, count);
            out.push(unit);
        }
    }
    if nanos != 0 || (months, days) == (0, 0) {
        seconds(out, nanos.into());
    }
}

fn seconds(out: &mut String, nanos: i128) {
    out.push_str(if nanos < 0 { "T-" } else { "T" });
    int(out, nanos.abs() / i128::from(NANOS_PER_SECOND));
    fraction(out, (nanos.abs() % i128::from(NANOS_PER_SECOND)) as i64);
    out.push('S');
}

/// Three, six or nine digits: as many as it takes to lose none.
fn fraction(out: &mut String, nanos: i64) {
    match nanos {
        0 => {}
        _ if nanos % 1_000_000 == 0 => padded(out, ".", nanos / 1_000_000, 3),
        _ if nanos % 1000 == 0 => padded(out, ".", nanos / 1000, 6),
        _ => padded(out, ".", nanos, 9),
    }
}

fn padded(out: &mut String, prefix: &str, number: i64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.push_str(prefix);
    out.extend(std::iter::repeat_n('0', width.saturating_sub(digits.len())));
    out.push_str(digits);
}

fn int(out: &mut String, value: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(value));
}
