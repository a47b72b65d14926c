//! How each type is written as text: the same in JSON, in CSV, and in a column of mixed kinds.

use base64::Engine;

use super::calendar::{self, NANOS_PER_SECOND};

/// Where formatted text goes.
pub trait ByteSink {
    fn put(&mut self, bytes: &[u8]);
    /// The first `length` bytes. Copying a fixed size and stepping back beats a call to memcpy.
    fn put_prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize);
}

impl ByteSink for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        let end = self.len() + length;
        self.extend_from_slice(bytes);
        self.truncate(end);
    }
}

/// Room that is known to be enough. Unlike a `Vec`'s, its length can stay in a register.
pub struct SliceWriter<'a> {
    pub bytes: &'a mut [u8],
    pub used: usize,
}

impl ByteSink for SliceWriter<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.used..self.used + bytes.len()].copy_from_slice(bytes);
        self.used += bytes.len();
    }

    #[inline(always)]
    fn put_prefix<const N: usize>(&mut self, bytes: &[u8; N], length: usize) {
        self.bytes[self.used..self.used + N].copy_from_slice(bytes);
        self.used += length;
    }
}

const EIGHT_DIGITS: u64 = 100_000_000;

#[inline(always)]
pub fn int(out: &mut impl ByteSink, value: i64) {
    match value.unsigned_abs() {
        size @ ..EIGHT_DIGITS => short_int(out, value < 0, size),
        _ => out.put(itoa::Buffer::new().format(value).as_bytes()),
    }
}

#[inline(always)]
pub fn boolean(out: &mut impl ByteSink, value: bool) {
    out.put_prefix(std::hint::select_unpredictable(value, b"true ", b"false"), 5 - usize::from(value));
}

/// The shortest number that reads back as `value`.
#[inline(always)]
pub fn float(out: &mut impl ByteSink, value: f64) {
    const MILLION: u64 = 1_000_000;
    // Most floats were once short decimals. No two of up to 15 digits are the same double, so one that reads back is it.
    let millionths = (value.abs() * 1e6 + 0.5) as i64;
    if !(100..(EIGHT_DIGITS * MILLION) as i64).contains(&millionths) || millionths as f64 / 1e6 != value.abs() {
        return any_float(out, value);
    }
    short_int(out, value < 0.0, millionths as u64 / MILLION);
    let digits = eight_digits(millionths as u64 % MILLION) >> 8;
    let places = 7 - (digits | 0x100).leading_zeros() as usize / 8;
    out.put_prefix(&((digits | ZEROS) & !0xFF | u64::from(b'.')).to_le_bytes(), 1 + places);
}

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Lengths and signs vary at random, so nothing here branches on them.
#[inline(always)]
fn short_int(out: &mut impl ByteSink, is_negative: bool, size: u64) {
    out.put_prefix(b"-", is_negative.into());
    let digits = eight_digits(size);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    out.put_prefix(&((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize);
}

/// A digit in each byte, the first lowest.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    tens | (pairs - tens * 10) << 8
}

#[inline(always)]
fn any_float(out: &mut impl ByteSink, value: f64) {
    let mut buffer = zmij::Buffer::new();
    out.put(match value {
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

#[inline(always)]
pub fn date(out: &mut impl ByteSink, days: i64) {
    let (year, month, day) = calendar::date(days);
    let ([m0, m1], [d0, d1]) = (pair(month), pair(day));
    if (0..=9999).contains(&year) {
        let ([y0, y1], [y2, y3]) = (pair(year as u32 / 100), pair(year as u32 % 100));
        out.put(&[y0, y1, y2, y3, b'-', m0, m1, b'-', d0, d1]);
    } else {
        // ISO 8601's expanded years.
        out.put(format!("{year:+07}-{month:02}-{day:02}").as_bytes());
    }
}

#[inline(always)]
pub fn time(out: &mut impl ByteSink, nanos: i64) {
    let seconds = (nanos as u64 / NANOS_PER_SECOND as u64) as u32;
    let ([h0, h1], [m0, m1], [s0, s1]) = (pair(seconds / 3600), pair(seconds / 60 % 60), pair(seconds % 60));
    out.put(&[h0, h1, b':', m0, m1, b':', s0, s1]);
    fraction(out, (nanos as u64 % NANOS_PER_SECOND as u64) as u32);
}

#[inline(always)]
pub fn timestamp(out: &mut impl ByteSink, nanos: i128, zoned: bool) {
    let (days, time_of_day) = calendar::split(nanos);
    date(out, days);
    out.put(b"T");
    time(out, time_of_day);
    if zoned {
        out.put(b"Z");
    }
}

pub fn duration(out: &mut impl ByteSink, nanos: i128) {
    out.put(if nanos < 0 { b"PT-" } else { b"PT" });
    let (nanos, second) = (nanos.unsigned_abs(), NANOS_PER_SECOND as u128);
    out.put(itoa::Buffer::new().format(nanos / second).as_bytes());
    fraction(out, (nanos % second) as u32);
    out.put(b"S");
}

pub fn bytes(out: &mut impl ByteSink, bytes: &[u8]) {
    out.put(base64::engine::general_purpose::STANDARD.encode(bytes).as_bytes());
}

/// Three, six or nine digits: as many as it takes to lose none.
#[inline(always)]
fn fraction(out: &mut impl ByteSink, mut nanos: u32) {
    if nanos > 0 {
        out.put(b".");
    }
    while nanos > 0 {
        let group = nanos / 1_000_000;
        let [tens, units] = pair(group % 100);
        out.put(&[b'0' + (group / 100) as u8, tens, units]);
        nanos = nanos % 1_000_000 * 1000;
    }
}

#[inline(always)]
fn pair(number: u32) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 128] = {
        let (mut pairs, mut number) = ([[0; 2]; 128], 0);
        while number < 100 {
            pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
            number += 1;
        }
        pairs
    };
    PAIRS[number as usize % PAIRS.len()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn formatted(write: impl FnOnce(&mut Vec<u8>)) -> String {
        let mut out = Vec::new();
        write(&mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn the_short_ways_agree_with_the_general_ones() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300_000 {
            let number = rng.i64(..) >> rng.u32(..64);
            assert_eq!(formatted(|out| int(out, number)), number.to_string());
            let value = number as f64 / 10_f64.powi(rng.i32(0..9));
            assert_eq!(formatted(|out| float(out, value)), formatted(|out| any_float(out, value)));
        }
    }

    #[test]
    fn edges_are_spelt_in_full() {
        assert_eq!(formatted(|out| decimal(out, "-5", 3)), "-0.005");
        assert_eq!(formatted(|out| decimal(out, "1250", 2)), "12.50");
        assert_eq!(formatted(|out| decimal(out, "0", 0)), "0");
        assert_eq!(formatted(|out| timestamp(out, -1, true)), "1969-12-31T23:59:59.999999999Z");
        assert_eq!(formatted(|out| time(out, 37_230_250_000_000)), "10:20:30.250");
        assert_eq!(formatted(|out| duration(out, -1_000_001_000)), "PT-1.000001S");
        assert_eq!(formatted(|out| date(out, 2_932_897)), "+010000-01-01");
        assert_eq!(formatted(|out| float(out, f64::NEG_INFINITY)), "-Infinity");
    }
}
