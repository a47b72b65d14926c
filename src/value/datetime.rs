//! Dates and times in their everyday spellings.

use serde::{Deserialize, Serialize};

use super::calendar::{self, NANOS_PER_DAY, NANOS_PER_SECOND};
use super::marks::DateOrder;
use super::number::digit_run;

/// From 1500 up to 2400, in days from 1970.
const LIKELY_DAYS: std::ops::Range<i64> = -171_664..157_054;
/// In any calendar that businesses use.
const LAST_YEAR_IN_USE: i64 = 2700;
/// In hours. No place is further from UTC, so `14:00-16:00` is a span of time.
const FURTHEST_WEST: u32 = 12;
const FURTHEST_EAST: u32 = 14;

/// A date, perhaps with a time, as it reads in each order of day, month and year.
#[derive(Clone, Copy)]
pub struct DateTime {
    days: [Option<i64>; 3],
    pub form: DateForm,
    /// Nanoseconds from the date's midnight, less any offset.
    pub clock: Option<i64>,
    pub zoned: bool,
    /// It was read from text, so its year is only as good as that reading.
    is_written: bool,
}

/// How a date is written, from the most certain to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default, Serialize, Deserialize)]
pub enum DateForm {
    /// ISO, or with the month's name: every order reads it alike.
    #[default]
    Sure,
    /// `31.12.2024`: day first unless the column shows otherwise.
    Dotted,
    /// `03/04/2024`: the order needs evidence.
    Slashed,
    /// `03/04/24`: not even the century is written.
    ShortYear,
}

impl DateTime {
    pub fn date(days: i64) -> Self {
        Self { days: [Some(days); 3], form: DateForm::Sure, clock: None, zoned: false, is_written: false }
    }

    /// `20240131`, from 1900 to 2100.
    pub fn compact(number: i64) -> Option<Self> {
        let number = u32::try_from(number).ok().filter(|number| (1900..=2100).contains(&(number / 10_000)))?;
        calendar::days(number / 10_000, number / 100 % 100, number % 100).map(Self::date)
    }

    pub fn timestamp(nanos: i128, zoned: bool) -> Self {
        let (days, clock) = calendar::split(nanos);
        Self { clock: Some(clock), zoned, ..Self::date(days) }
    }

    pub fn days(&self, order: DateOrder) -> Option<i64> {
        self.days[order as usize]
    }

    pub fn nanos(&self, order: DateOrder) -> Option<i128> {
        Some(i128::from(self.days(order)?) * i128::from(NANOS_PER_DAY) + i128::from(self.clock.unwrap_or(0)))
    }

    /// The year, if it was written and few authors would mean it in this calendar.
    ///
    /// ```text
    /// 14/03/2567     6.1.7601     1403/01/15       A Buddhist year, a build number and a Persian year.
    /// 9999-12-31     0001-01-01   31.12.4712       These stand for "never", and are meant.
    /// ```
    pub fn unlikely_year(&self) -> Option<i64> {
        let days = self.days.iter().flatten().next().filter(|days| self.is_written && !LIKELY_DAYS.contains(days))?;
        let (year, month, day) = calendar::date(*days);
        let is_round = matches!(year % 100, 0 | 99) || matches!(year, 1 | 4712);
        let stands_for_never = year >= 9998 || (is_round && matches!((month, day), (1, 1) | (12, 30 | 31)));
        (!stands_for_never).then_some(year)
    }

    /// Whether it is surely a version, as `6.1.7601` is.
    pub fn is_a_code(&self) -> bool {
        self.form == DateForm::Dotted && self.unlikely_year() > Some(LAST_YEAR_IN_USE)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let mut scanner = Scanner(text.as_bytes());
        let mut datetime = Self { is_written: true, ..scanner.date()? };
        if !scanner.0.is_empty() {
            let has_comma = scanner.take(b",");
            if !(scanner.spaces() || has_comma || scanner.take(b"T")) {
                return None;
            }
            scanner.take(b"at ");
            let clock = scanner.time()?;
            let offset = if scanner.0.is_empty() { None } else { Some(scanner.offset()?) };
            (datetime.clock, datetime.zoned) = (Some(clock - offset.unwrap_or(0)), offset.is_some());
        }
        (scanner.0.is_empty() && datetime.days.iter().any(Option::is_some)).then_some(datetime)
    }

    /// ISO 8601 only, with `T` or a space before the time.
    pub fn parse_iso(text: &str) -> Option<Self> {
        match text.as_bytes() {
            [_, _, _, _, b'-', _, _, b'-', _, b'0'..=b'9']
            | [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', .., b'0'..=b'9' | b'Z']
                if text.starts_with(|c: char| c.is_ascii_digit()) =>
            {
                Self::parse(text).filter(|datetime| datetime.form == DateForm::Sure)
            }
            _ => None,
        }
    }
}

/// A time of day with no date, in nanoseconds.
pub fn parse_time(text: &str) -> Option<i64> {
    let mut scanner = Scanner(text.as_bytes());
    scanner.time().filter(|_| scanner.0.is_empty())
}

/// The `2024-03-14 09:00` of `2024-03-14 09:00-10:00`. A program that writes an offset also writes seconds or a `T`, and
/// a person who writes a span does neither.
pub fn start_of_span(text: &str) -> Option<&str> {
    let (start, end) = text.rsplit_once('-')?;
    let is_clock = |text: &str| matches!(text.as_bytes(), [_, _, b':', _, _] | [_, b':', _, _]);
    let (_, clock) = start.trim_end().rsplit_once(' ')?;
    (is_clock(clock) && is_clock(end.trim())).then_some(start.trim_end())
}

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
pub const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// What is left of a text.
pub struct Scanner<'a>(pub &'a [u8]);

impl Scanner<'_> {
    fn date(&mut self) -> Option<DateTime> {
        if self.name(&WEEKDAYS).is_some() {
            self.separator()?;
        }
        if let Some(month) = self.name(&MONTHS) {
            self.separator()?;
            let (day, _) = self.number(1, 2)?;
            self.ordinal();
            self.separator()?;
            return self.year_after(day, month, false);
        }
        let (first, first_digits) = self.number(1, 4)?;
        self.ordinal();
        let mark = *self.0.first()?;
        let before_separator = self.0.len();
        let separated = self.separator().is_some();
        if let Some(month) = self.name(&MONTHS) {
            if separated {
                self.separator()?;
            }
            return match first_digits {
                4 => Some(DateTime::date(calendar::days(first, month, self.number(1, 2)?.0)?)),
                1 | 2 => self.year_after(first, month, first_digits == 2),
                _ => None,
            };
        }
        // `1. 3. 2024` is how Czech and others write it.
        let is_spaced = mark == b'.' && before_separator - self.0.len() == 2;
        if !matches!(mark, b'-' | b'/' | b'.') || !(is_spaced || before_separator - self.0.len() == 1) {
            return None;
        }
        let (second, second_digits) = self.number(1, 2)?;
        if !self.take(&[mark]) || (is_spaced && !self.take(b" ")) {
            return None;
        }
        let (third, third_digits) = self.number(1, 4)?;
        let is_padded = first_digits == 2 && second_digits == 2;
        let (year, form) = match (first_digits, third_digits) {
            // `2024.1.2` is as likely a version.
            (4, 1 | 2) if mark != b'.' || is_spaced || second_digits + third_digits == 4 => {
                return Some(DateTime::date(calendar::days(first, second, third)?));
            }
            (1 | 2, 4) if third >= 1000 => (third, if mark == b'.' { DateForm::Dotted } else { DateForm::Slashed }),
            (1 | 2, 2) if mark == b'/' || is_padded => (full_year(third), DateForm::ShortYear),
            _ => return None,
        };
        let year_first = (form == DateForm::ShortYear && first_digits == 2).then(|| full_year(first));
        let days = [
            calendar::days(year, second, first),
            calendar::days(year, first, second),
            year_first.and_then(|year| calendar::days(year, second, third)),
        ];
        Some(DateTime { days, form, ..DateTime::date(0) })
    }

    /// The year of a date whose month has a name. In `09-Mar-11` the two numbers may be the other way round.
    fn year_after(&mut self, day: u32, month: u32, may_be_reversed: bool) -> Option<DateTime> {
        match self.number(2, 4)? {
            (year, 4) => Some(DateTime::date(calendar::days(year, month, day)?)),
            (year, 2) => {
                let as_written = calendar::days(full_year(year), month, day);
                let reversed = calendar::days(full_year(day), month, year).filter(|_| may_be_reversed);
                Some(DateTime {
                    days: [as_written, as_written, reversed],
                    form: DateForm::ShortYear,
                    ..DateTime::date(0)
                })
            }
            _ => None,
        }
    }

    fn time(&mut self) -> Option<i64> {
        let (mut hour, _) = self.number(1, 2)?;
        let minute = self.take(b":").then(|| self.number(2, 2))??.0;
        let (mut second, mut nanos) = (0, 0);
        if self.take(b":") {
            second = self.number(2, 2)?.0;
            if self.take(b".") || self.take(b",") {
                nanos = self.fraction()?;
            }
        }
        if let Some(is_afternoon) = self.half_of_day() {
            hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + if is_afternoon { 12 } else { 0 };
        }
        let seconds = i64::from(hour * 3600 + minute * 60 + second);
        (hour < 24 && minute < 60 && second < 60).then_some(seconds * NANOS_PER_SECOND + nanos)
    }

    /// In nanoseconds; none if a digit would be lost.
    pub fn fraction(&mut self) -> Option<i64> {
        let (digits @ [_, ..], rest) = digit_run(self.0) else { return None };
        self.0 = rest;
        let nine = digits.iter().chain(std::iter::repeat(&b'0')).take(9);
        digits
            .iter()
            .skip(9)
            .all(|digit| *digit == b'0')
            .then(|| nine.fold(0, |sum, digit| sum * 10 + i64::from(digit - b'0')))
    }

    pub fn half_of_day(&mut self) -> Option<bool> {
        let mut ahead = Scanner(self.0);
        ahead.spaces();
        let is_afternoon = ahead.take(b"pm") || ahead.take(b"p.m.");
        (is_afternoon || ahead.take(b"am") || ahead.take(b"a.m.")).then(|| {
            self.0 = ahead.0;
            is_afternoon
        })
    }

    /// In nanoseconds east of UTC. Zone names other than UTC are ambiguous, and are not read.
    pub fn offset(&mut self) -> Option<i64> {
        self.spaces();
        if self.take(b"Z") || ((self.take(b"UTC") || self.take(b"GMT")) && self.0.is_empty()) {
            return Some(0);
        }
        let sign = if self.take(b"-") { -1 } else { self.take(b"+").then_some(1)? };
        let (hours, minutes) = match self.number(2, 4)? {
            (both, 4) => (both / 100, both % 100),
            (hours, 2) => (hours, if self.take(b":") { self.number(2, 2)?.0 } else { 0 }),
            _ => return None,
        };
        let furthest = if sign < 0 { FURTHEST_WEST } else { FURTHEST_EAST };
        (hours <= furthest && minutes < 60).then(|| sign * i64::from(hours * 3600 + minutes * 60) * NANOS_PER_SECOND)
    }

    /// Leaves any digits past the `most`, as in `20240301`.
    pub fn first_digits(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let (value, length) = Scanner(&self.0[..most.min(self.0.len())]).number(fewest, most)?;
        self.0 = &self.0[length..];
        Some(value)
    }

    /// The value, and how many digits it had.
    fn number(&mut self, fewest: usize, most: usize) -> Option<(u32, usize)> {
        let (digits, rest) = digit_run(self.0);
        self.0 = rest;
        let value = || digits.iter().fold(0, |sum, digit| sum * 10 + u32::from(digit - b'0'));
        (fewest..=most).contains(&digits.len()).then(|| (value(), digits.len()))
    }

    /// One of `names`, whole or cut to three letters (or `Sept`), counted from 1.
    pub fn name(&mut self, names: &[&str]) -> Option<u32> {
        let length = self.0.iter().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
        let (word @ [_, _, _, ..], rest) = self.0.split_at(length) else { return None };
        let is_short = length == 3 || word.eq_ignore_ascii_case(b"sept");
        let fits = |name: &&str| {
            let name = name.as_bytes();
            if is_short { name.get(..length).unwrap_or(name) } else { name }.eq_ignore_ascii_case(word)
        };
        let index = names.iter().position(fits)?;
        self.0 = rest;
        Some(index as u32 + 1)
    }

    fn ordinal(&mut self) {
        [b"st", b"nd", b"rd", b"th"].iter().any(|suffix| self.take(*suffix));
    }

    fn separator(&mut self) -> Option<()> {
        let length = self.0.iter().take(3).take_while(|byte| b" ,.-/".contains(byte)).count();
        self.0 = &self.0[length..];
        (length > 0).then_some(())
    }

    /// Plain, no-break and narrow no-break ones.
    pub fn spaces(&mut self) -> bool {
        let before = self.0.len();
        while let [b' ', rest @ ..] | [0xC2, 0xA0, rest @ ..] | [0xE2, 0x80, 0xAF, rest @ ..] = self.0 {
            self.0 = rest;
        }
        self.0.len() < before
    }

    /// In any case.
    pub fn take(&mut self, word: &[u8]) -> bool {
        let found = self.0.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word));
        found.map(|(_, rest)| self.0 = rest).is_some()
    }
}

/// The POSIX window: 1969 to 2068.
pub fn full_year(two_digits: u32) -> u32 {
    two_digits + if two_digits < 69 { 2000 } else { 1900 }
}
