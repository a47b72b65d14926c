//! How each type is written as text: the same in JSON, in CSV, and in a column of mixed kinds.

use base64::Engine;

use crate::calendar::{self, NANOS_PER_SECOND};

#[inline]
pub fn int(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
}

pub fn boolean(out: &mut Vec<u8>, value: bool) {
    out.extend_from_slice(if value { b"true" } else { b"false" });
}

#[inline]
pub fn float(out: &mut Vec<u8>, value: f64) {
    let mut buffer = zmij::Buffer::new();
    out.extend_from_slice(match value {
        _ if value.is_finite() => buffer.format_finite(value).as_bytes(),
        f64::INFINITY => b"Infinity",
        f64::NEG_INFINITY => b"-Infinity",
        _ => b"NaN",
    });
}

/// `unscaled` is the value times ten to the `scale`, in digits.
pub fn decimal(out: &mut Vec<u8>, unscaled: &str, scale: u8) {
    let digits = unscaled.trim_start_matches('-').as_bytes();
    if digits.len() < unscaled.len() {
        out.push(b'-');
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale.into()));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if scale > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(scale) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}

#[inline]
pub fn date(out: &mut Vec<u8>, days: i64) {
    let (year, month, day) = calendar::date(days);
    let ([m0, m1], [d0, d1]) = (pair(month), pair(day));
    if (0..=9999).contains(&year) {
        let ([y0, y1], [y2, y3]) = (pair(year as u32 / 100), pair(year as u32 % 100));
        out.extend_from_slice(&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1]);
    } else {
        // ISO 8601's expanded years.
        out.extend_from_slice(format!("{year:+07}-{month:02}-{day:02}").as_bytes());
    }
}

#[inline]
pub fn time(out: &mut Vec<u8>, nanos: i64) {
    let seconds = (nanos as u64 / NANOS_PER_SECOND as u64) as u32;
    let ([h0, h1], [m0, m1], [s0, s1]) = (pair(seconds / 3600), pair(seconds / 60 % 60), pair(seconds % 60));
    out.extend_from_slice(&[h0, h1, b':', m0, m1, b':', s0, s1]);
    fraction(out, (nanos as u64 % NANOS_PER_SECOND as u64) as u32);
}

#[inline]
pub fn timestamp(out: &mut Vec<u8>, nanos: i128, zoned: bool) {
    let (days, time_of_day) = calendar::split(nanos);
    date(out, days);
    out.push(b'T');
    time(out, time_of_day);
    if zoned {
        out.push(b'Z');
    }
}

pub fn duration(out: &mut Vec<u8>, nanos: i128) {
    out.extend_from_slice(if nanos < 0 { b"PT-" } else { b"PT" });
    let (nanos, second) = (nanos.unsigned_abs(), NANOS_PER_SECOND as u128);
    out.extend_from_slice(itoa::Buffer::new().format(nanos / second).as_bytes());
    fraction(out, (nanos % second) as u32);
    out.push(b'S');
}

pub fn bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend_from_slice(base64::engine::general_purpose::STANDARD.encode(bytes).as_bytes());
}

/// Three, six or nine digits: as many as it takes to lose none.
#[inline]
fn fraction(out: &mut Vec<u8>, mut nanos: u32) {
    let mut lead = Some(b'.');
    while nanos > 0 {
        let group = nanos / 1_000_000;
        let [tens, units] = pair(group % 100);
        out.extend(lead.take());
        out.extend_from_slice(&[b'0' + (group / 100) as u8, tens, units]);
        nanos = nanos % 1_000_000 * 1000;
    }
}

#[inline(always)]
fn pair(number: u32) -> [u8; 2] {
    [b'0' + (number / 10) as u8, b'0' + (number % 10) as u8]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelt(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn edges_are_spelt_in_full() {
        assert_eq!(spelt(|out| decimal(out, "-5", 3)), "-0.005");
        assert_eq!(spelt(|out| decimal(out, "1250", 2)), "12.50");
        assert_eq!(spelt(|out| decimal(out, "0", 0)), "0");
        assert_eq!(spelt(|out| timestamp(out, -1, true)), "1969-12-31T23:59:59.999999999Z");
        assert_eq!(spelt(|out| time(out, 37_230_250_000_000)), "10:20:30.250");
        assert_eq!(spelt(|out| duration(out, -1_000_001_000)), "PT-1.000001S");
        assert_eq!(spelt(|out| date(out, 2_932_897)), "+010000-01-01");
        assert_eq!(spelt(|out| float(out, f64::NEG_INFINITY)), "-Infinity");
    }
}
