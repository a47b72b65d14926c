//! Readers for the commonest spellings that handle eight bytes at a time in one register (SWAR).
//!
//! Each looks at a fixed window that starts at the cell, so it needs no bounds checks, and gives up on anything unusual.

use crate::value::calendar::{self, SECONDS_PER_DAY};

pub const WINDOW: usize = 40;
pub type Window = [u8; WINDOW];

const POWERS: [u64; 20] = {
    let mut powers = [1; 20];
    let mut index = 1;
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10;
        index += 1;
    }
    powers
};

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// The eight bytes from `at`, less `'0'` each.
#[inline(always)]
fn word(window: &Window, at: usize) -> u64 {
    u64::from_le_bytes(*window[at & 31..].first_chunk().expect("the window has 8 bytes past 31")) ^ ZEROS
}

/// The top bit of each byte that is no digit. Bytes after the first such may be marked wrongly.
#[inline(always)]
fn non_digits(word: u64) -> u64 {
    (word.wrapping_add(u64::from_le_bytes([0x76; 8])) | word) & u64::from_le_bytes([0x80; 8])
}

/// The number that the first `count` digits of `word` make, for 1 to 8 digits.
#[inline(always)]
fn fold(word: u64, count: usize) -> u64 {
    let digits = word.wrapping_shl(64 - 8 * count as u32);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
    fours.wrapping_mul(10_000 << 32 | 1) >> 32
}

/// The value of exactly `count` digits from `at`, for 1 to 8 digits.
#[inline(always)]
fn short_run(window: &Window, at: usize, count: usize) -> Option<u64> {
    let word = word(window, at);
    (non_digits(word).wrapping_shl(64 - 8 * count as u32) == 0).then(|| fold(word, count))
}

/// The value of exactly `count` digits from `at`, for 1 to 19 digits.
#[inline(always)]
fn run(window: &Window, at: usize, count: usize) -> Option<u64> {
    match count {
        1..=8 => short_run(window, at, count),
        9..=16 => Some(short_run(window, at, count - 8)? * POWERS[8] + short_run(window, at + count - 8, 8)?),
        17..=19 => {
            let high = short_run(window, at, count - 16)? * POWERS[8] + short_run(window, at + count - 16, 8)?;
            Some(high * POWERS[8] + short_run(window, at + count - 8, 8)?)
        }
        _ => None,
    }
}

/// An integer of up to 18 digits, which always fit in 64 bits, with no leading zero.
#[inline(always)]
pub fn int(window: &Window, length: usize) -> Option<i64> {
    let sign = usize::from(window[0] == b'-');
    let digits = length.wrapping_sub(sign);
    if (digits > 18) | ((window[sign] == b'0') & (digits > 1)) {
        return None;
    }
    let size = run(window, sign, digits)? as i64;
    Some(std::hint::select_unpredictable(sign == 1, -size, size))
}

pub struct Fraction {
    pub value: f64,
    /// The digits before the mark, of which a lone zero is none, and those after it.
    pub magnitude: usize,
    pub scale: usize,
}

/// The most digits that [`fraction`] takes before the mark.
const FRACTION_MAGNITUDE: usize = 15;

/// A number with an optional `mark` and no exponent, which a double holds as written.
#[inline(always)]
pub fn fraction(window: &Window, length: usize, mark: u8) -> Option<Fraction> {
    short_fraction(window, length, mark).or_else(|| long_fraction(window, length, mark))
}

/// Up to seven digits before the mark and eight after it. Real numbers vary in length and sign at random, so nothing
/// here branches on those.
#[inline(always)]
fn short_fraction(window: &Window, length: usize, mark: u8) -> Option<Fraction> {
    let sign = usize::from(window[0] == b'-');
    let first = word(window, sign);
    let whole_digits = (non_digits(first).trailing_zeros() / 8) as usize;
    let point = sign + whole_digits;
    let scale = length.wrapping_sub(point + 1);
    let second = word(window, point + 1);
    let starts_with_zero = first as u8 == 0;
    let is_short = (whole_digits.wrapping_sub(1) < 7) & (scale.wrapping_sub(1) < 8) & (window[point & 31] == mark);
    let has_only_digits = non_digits(second).wrapping_shl(64_u32.wrapping_sub((scale as u32).wrapping_mul(8))) == 0;
    if !(is_short & has_only_digits) | (starts_with_zero & (whole_digits > 1)) {
        return None;
    }
    let power = POWERS[scale & 15];
    let size = (fold(first, whole_digits) * power + fold(second, scale)) as i64 as f64 / power as i64 as f64;
    let value = f64::from_bits(size.to_bits() | (sign as u64) << 63);
    Some(Fraction { value, magnitude: whole_digits - usize::from(starts_with_zero), scale })
}

#[inline(never)]
fn long_fraction(window: &Window, length: usize, mark: u8) -> Option<Fraction> {
    let sign = usize::from(window[0] == b'-');
    let digits_in = |at| (non_digits(word(window, at)).trailing_zeros() / 8) as usize;
    let mut whole_digits = digits_in(sign);
    if whole_digits == 8 {
        whole_digits += digits_in(sign + 8);
    }
    let whole_digits = whole_digits.min(length.checked_sub(sign)?);
    if whole_digits > FRACTION_MAGNITUDE || (window[sign] == b'0' && whole_digits > 1) {
        return None;
    }
    let whole = run(window, sign, whole_digits)?;
    let (point, magnitude) = (sign + whole_digits, if whole == 0 { 0 } else { whole_digits });
    let signed = |size: f64| f64::from_bits(size.to_bits() | (sign as u64) << 63);
    if point == length {
        return Some(Fraction { value: signed(whole as i64 as f64), magnitude, scale: 0 });
    }
    let scale = length - point - 1;
    if window[point] != mark || (whole > 0 && whole_digits + scale > 17) {
        return None;
    }
    let digits = run(window, point + 1, scale)? + whole * POWERS[scale];
    let value = match digits {
        // Both are exact as doubles, so their quotient is rounded correctly.
        ..=0x20_0000_0000_0000 if scale < 19 => signed(digits as i64 as f64 / POWERS[scale] as i64 as f64),
        ..100_000_000_000_000_000 if mark == b'.' => fast_float2::parse(&window[..length]).ok()?,
        _ => return None,
    };
    (digits < POWERS[15] || reads_back(value, digits, scale)).then_some(Fraction { value, magnitude, scale })
}

/// Whether `value`, rounded to `scale` places, is `digits`. It has over 15 digits, and at most 15 before its point.
#[inline(always)]
fn reads_back(value: f64, digits: u64, scale: usize) -> bool {
    // The value is exactly mantissa / 2^shift, so both sides can be compared as integers.
    let mantissa = value.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let shift = 1075 - (value.to_bits() >> 52 & 0x7FF);
    let error = (u128::from(mantissa) * u128::from(POWERS[scale])).abs_diff(u128::from(digits) << shift);
    error < 1 << (shift - 1)
}

/// Eight bytes that match `pattern`, where `0` stands for any digit. Each byte then holds its digit and the next.
#[inline(always)]
fn pairs(window: &Window, at: usize, pattern: &[u8; 8]) -> Option<[u8; 8]> {
    let digits = word(window, at) ^ ZEROS ^ u64::from_le_bytes(*pattern);
    let marks = u64::from_le_bytes(pattern.map(|byte| if byte == b'0' { 0 } else { 0xFF }));
    (non_digits(digits) | digits & marks == 0).then(|| (digits * 10 + (digits >> 8)).to_le_bytes())
}

/// `2024-03-01`, at the start of the window.
#[inline(always)]
pub fn iso_date(window: &Window) -> Option<i64> {
    let [century, _, year, _, _, month, ..] = pairs(window, 0, b"0000-00-")?;
    let [.., day, _] = pairs(window, 2, b"00-00-00")?;
    calendar::days(u32::from(century) * 100 + u32::from(year), month.into(), day.into())
}

/// `31.12.2024` or `31/12/2024`, at the start of the window. Gives the year and the other two in their order.
#[inline(always)]
pub fn year_last(window: &Window, dotted: bool) -> Option<(u32, u32, u32)> {
    let (start, end) = if dotted { (b"00.00.00", b".00.0000") } else { (b"00/00/00", b"/00/0000") };
    let [first, _, _, second, _, _, century @ 10..=99, _] = pairs(window, 0, start)? else { return None };
    let [.., year, _] = pairs(window, 2, end)?;
    Some((u32::from(century) * 100 + u32::from(year), first.into(), second.into()))
}

/// Microseconds since 1970 for `days` and what follows a ten-byte date: `T10:20:30`, a fraction, and `Z` if `zoned`.
#[inline(always)]
pub fn timestamp(window: &Window, length: usize, days: i64, zoned: bool) -> Option<i64> {
    let [hour @ ..24, _, _, minute @ ..60, _, _, second @ ..60, _] = pairs(window, 11, b"00:00:00")? else {
        return None;
    };
    let end = length.checked_sub(zoned.into())?;
    let micros = match end {
        19 => 0,
        21..=26 if window[19] == b'.' => short_run(window, 20, end - 20)? * POWERS[26 - end],
        _ => return None,
    };
    let seconds = days * SECONDS_PER_DAY + i64::from(hour) * 3600 + i64::from(minute) * 60 + i64::from(second);
    (matches!(window[10], b'T' | b' ') && (!zoned || window[end] == b'Z')).then(|| seconds * 1_000_000 + micros as i64)
}

#[inline(always)]
pub fn boolean(window: &Window, length: usize) -> Option<bool> {
    let lower =
        u64::from_le_bytes(*window.first_chunk().expect("the window is longer")) | u64::from_le_bytes([0x20; 8]);
    let is_true = (length == 4) & (lower as u32 == u32::from_le_bytes(*b"true"));
    let is_false = (length == 5) & (lower << 24 == u64::from_le_bytes(*b"\0\0\0false"));
    (is_true | is_false).then_some(is_true)
}
