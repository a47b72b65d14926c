//! Values as text, in the spellings of rowgate's JSON output.

use std::fmt::Write;

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const NANOS_PER_DAY: i64 = 86_400 * NANOS_PER_SECOND;

pub fn int(out: &mut String, value: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(value));
}

/// `unscaled` is the value times ten to the `scale`, in digits.
pub fn decimal(out: &mut String, unscaled: &str, scale: i8) {
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let places = usize::from(scale.unsigned_abs());
    out.push_str(sign);
    if scale <= 0 {
        out.push_str(digits);
        return zeros(out, if digits == "0" { 0 } else { places });
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    out.push('.');
    zeros(out, places - fraction.len());
    out.push_str(fraction);
}

pub fn date(out: &mut String, days: i64) {
    const DAYS_PER_400_YEARS: i64 = 146_097;
    // Years that start in March put the leap day last.
    let since_march_of_year_0 = days + 719_468;
    let quarter_days = 4 * since_march_of_year_0 + 3;
    let century = quarter_days.div_euclid(DAYS_PER_400_YEARS);
    let in_century = quarter_days.rem_euclid(DAYS_PER_400_YEARS) | 3;
    let fifth_days = 5 * (in_century % 1461 / 4) + 2;
    let (month_from_march, day) = (fifth_days / 153, fifth_days % 153 / 5 + 1);
    let year = 100 * century + in_century / 1461 + i64::from(month_from_march >= 10);
    if (0..=9999).contains(&year) {
        padded(out, "", year, 4);
    } else {
        padded(out, if year < 0 { "-" } else { "+" }, year.abs(), 6);
    }
    padded(out, "-", (month_from_march + 2) % 12 + 1, 2);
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

pub fn uuid(out: &mut String, bytes: &[u8]) {
    for (index, byte) in bytes.iter().enumerate() {
        if matches!(index, 4 | 6 | 8 | 10) {
            out.push('-');
        }
        out.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    }
}

pub fn json_string(out: &mut String, text: &str) {
    let needs_escape = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(needs_escape) {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            mark @ (b'"' | b'\\') => out.extend(['\\', mark.into()]),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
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

fn padded(out: &mut String, lead: &str, number: i64, width: usize) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    out.push_str(lead);
    zeros(out, width.saturating_sub(digits.len()));
    out.push_str(digits);
}

fn zeros(out: &mut String, count: usize) {
    out.extend(std::iter::repeat_n('0', count));
}
