//! Whether a cell's text shows the number that is stored with it.
//!
//! It need not: many reports are a saved sheet in which a program replaces the text and leaves the attributes.

use rowgate_dates::calendar::civil_from_days;
use rowgate_dates::{NANOS_PER_DAY, NANOS_PER_SECOND};
use rowgate_sdk::Cell;

/// Spreadsheets show no more significant digits than this.
const MAX_DIGITS: usize = 15;
/// A difference smaller than this share of a number lies beyond those digits.
const NOISE: f64 = 5e-15;
const MARKS: [char; 7] = ['.', ',', ' ', '\'', '’', '\u{a0}', '\u{202f}'];

#[derive(Debug, PartialEq, Clone, Copy)]
pub enum Fit {
    /// The text has the whole number. `is_whole` is false for `5.00`.
    Exact { is_whole: bool },
    /// The text has lost digits or the sign, or is `1,250`, which could be read in two ways.
    Lossy { is_whole: bool },
    /// The text is one number, and not this one.
    Other,
    /// The text is a code, a word or a date.
    NoNumber,
}

/// ```text
/// stored        exact             lossy                        other
/// 1234.5        $1,234.50         1,235   1.23E+03   1.2k      17.00
/// ```
pub fn fit(text: &str, stored: f64, is_scaled: bool) -> Fit {
    let Some(numeral) = Numeral::find(text) else {
        // Accounting formats show a dash for zero.
        let is_dash = !text.contains(char::is_alphanumeric) && text.contains(['-', '–']);
        return if is_dash && stored == 0.0 {
            Fit::Exact { is_whole: true }
        } else if shows_fraction(text, stored) {
            Fit::Lossy { is_whole: false }
        } else {
            Fit::NoNumber
        };
    };
    let has_letters = numeral.around.iter().any(|text| text.contains(char::is_alphabetic));
    let has_sign = has_letters || text.contains(['-', '−', '(', '▲', '△']);
    if stored > 0.0 && numeral.around[0].starts_with('-') {
        return Fit::Other;
    }
    let scales: &[i32] = if is_scaled || has_letters { &[0, 3, 6, 9] } else { &[0] };
    for (scale, places) in scales.iter().flat_map(|scale| [(scale, numeral.last_group), (scale, 0)]) {
        let power = numeral.exponent + scale - places - if text.contains('%') { 2 } else { 0 };
        let unit = 10f64.powi(power);
        let (error, noise) = ((numeral.digits * unit - stored.abs()).abs(), stored.abs() * NOISE);
        let is_whole = power >= 0 && stored.fract() == 0.0;
        // `4.00638E+12` may be exact, but as a float where its column has integers.
        let is_plain = *scale == 0 && numeral.exponent <= 0 && !numeral.is_ambiguous();
        if error <= noise && is_plain && (stored >= 0.0 || has_sign) {
            return Fit::Exact { is_whole };
        } else if error <= unit / 2.0 + noise {
            return Fit::Lossy { is_whole };
        }
    }
    Fit::Other
}

/// The only number in a text.
struct Numeral<'t> {
    /// All its digits, as one whole number.
    digits: f64,
    marks: usize,
    /// How many digits follow a last dot or comma.
    last_group: i32,
    exponent: i32,
    /// The text before and after it.
    around: [&'t str; 2],
}

impl<'t> Numeral<'t> {
    fn find(text: &'t str) -> Option<Self> {
        let (before, rest) = text.split_at(text.find(is_digit)?);
        let run = rest.split(|next| !is_digit(next) && !MARKS.contains(&next)).next()?.trim_end_matches(MARKS);
        let (exponent, after) = match rest[run.len()..].strip_prefix(['E', 'e']).map(str::parse::<i16>) {
            Some(Ok(exponent)) => (exponent.into(), ""),
            _ => (0, &rest[run.len()..]),
        };
        let digits = || run.bytes().filter(u8::is_ascii_digit);
        let is_code = matches!(run.as_bytes(), [b'0', b'0'..=b'9', ..]) && !before.ends_with(['.', ',']);
        let count = digits().count();
        let zeros = digits().take_while(|digit| *digit == b'0').count()
            + digits().rev().take_while(|digit| *digit == b'0').count();
        if after.contains(is_digit) || is_code || count > MAX_DIGITS + zeros {
            return None;
        }
        let last_group = match run.rsplit_once(['.', ',']) {
            Some((_, group)) => group.len(),
            None if before.ends_with(['.', ',']) => count,
            None => 0,
        };
        Some(Self {
            digits: digits().fold(0.0, |number, digit| number * 10.0 + f64::from(digit - b'0')),
            marks: run.chars().count() - count,
            last_group: i16::try_from(last_group).ok()?.into(),
            exponent,
            around: [before, after],
        })
    }

    fn is_ambiguous(&self) -> bool {
        self.marks == 1 && self.last_group == 3 && self.around.iter().all(|text| matches!(*text, "" | "-"))
    }
}

/// `1 1/3` for 1.3333.
fn shows_fraction(text: &str, stored: f64) -> bool {
    let Some((left, denominator)) = text.trim_start_matches('-').split_once('/') else { return false };
    let (whole, numerator) = left.rsplit_once([' ', '\u{a0}']).unwrap_or(("0", left));
    match [whole, numerator, denominator].map(|part| part.trim().parse::<u16>().map(f64::from)) {
        [Ok(whole), Ok(above), Ok(below)] => (whole + above / below - stored.abs()).abs() <= 0.5 / below && below > 0.0,
        _ => false,
    }
}

/// Whether the text has numbers, and each is a part of this date, time or duration, as in `Mar-24` or `1/3/24 2:05 PM`.
pub fn shows_moment(text: &str, moment: Cell) -> bool {
    let nanos = match moment {
        Cell::Date(day) => i128::from(day) * i128::from(NANOS_PER_DAY),
        Cell::Time(nanos) => nanos.into(),
        Cell::Timestamp(nanos) => nanos,
        Cell::Duration(nanos) => nanos.abs(),
        _ => return false,
    };
    let without_fraction = match text.rsplit_once(['.', ',']) {
        Some((clock, fraction)) if clock.contains(':') && fraction.chars().all(is_digit) => clock,
        _ => text,
    };
    let seconds = nanos.div_euclid(NANOS_PER_SECOND.into()) as i64;
    // The text may have been rounded up to the next second.
    let fits = |seconds| {
        let parts = parts(seconds);
        numbers(without_fraction).all(|number| parts.contains(&number))
    };
    numbers(text).next().is_some() && (fits(seconds) || fits(seconds + 1))
}

fn parts(seconds: i64) -> [i64; 12] {
    const DAY: i64 = NANOS_PER_DAY / NANOS_PER_SECOND;
    let (year, month, day) = civil_from_days(seconds.div_euclid(DAY));
    let clock = seconds.rem_euclid(DAY);
    let (hour, compact) = (clock / 3600, year * 10_000 + month * 100 + day);
    let (minute, second, twelve_hour) = (clock / 60 % 60, clock % 60, (hour + 11) % 12 + 1);
    [year, year % 100, month, day, compact, hour, twelve_hour, minute, second, seconds / 3600, seconds / 60, seconds]
}

/// Each run of digits.
pub fn numbers(text: &str) -> impl Iterator<Item = i64> {
    text.split(|next| !is_digit(next)).filter(|run| !run.is_empty()).map(|run| run.parse().unwrap_or(i64::MAX))
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

#[cfg(test)]
mod tests {
    use super::Fit::{Exact, Lossy, NoNumber, Other};
    use super::*;

    #[test]
    fn a_text_is_held_against_the_stored_number() {
        for (text, stored, expected) in [
            ("$1,234.50", 1234.5, Exact { is_whole: false }),
            ("(1.234.567)", -1_234_567.0, Exact { is_whole: true }),
            ("12.5%", 0.125, Exact { is_whole: false }),
            ("0.3", 0.1 + 0.2, Exact { is_whole: false }),
            ("€ -", 0.0, Exact { is_whole: true }),
            ("1.200", 1200.0, Lossy { is_whole: true }),
            ("1 234,57 €", 1234.567, Lossy { is_whole: false }),
            ("4.00638E+12", 4_006_381_333_931.0, Lossy { is_whole: true }),
            ("1.2M", 1_234_567.0, Lossy { is_whole: true }),
            ("1 1/3", 1.3333, Lossy { is_whole: false }),
            ("5.00", -5.0, Lossy { is_whole: false }),
            ("17.00", 1234.5, Other),
            ("-5", 5.0, Other),
            ("00501", 501.0, NoNumber),
            ("555-1234", 5_551_234.0, NoNumber),
            ("123456789012345678", 1.234_567_890_123_45e17, NoNumber),
        ] {
            assert_eq!(fit(text, stored, false), expected, "{text}");
        }
    }
}
