//! What one cell could mean, before its column has a say.

use crate::model::problem::{Problem, Result};
use crate::value::Value;
use crate::value::datetime::{DateTime, parse_time};
use crate::value::number::{self, Numeral, Scanned};
use crate::value::text::NULL_WORDS;
use crate::worker::table::Rules;

/// Text of this many bytes is no number and no date, and is not tried as one.
const LONGEST_VALUE: usize = 400;

#[derive(Clone, Copy)]
pub enum Reading<'a> {
    Null,
    /// `NA` and the like, or only spaces: null unless the column is text.
    NullWord,
    Error,
    Uncached,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// `NaN` or `inf`, written out.
    FloatWord(f64),
    Numeral(Numeral<'a>),
    /// A number that the format says is exact.
    Decimal(Numeral<'a>),
    DateTime(DateTime),
    Time(i64),
    Duration(i128),
    Bytes(&'a [u8]),
    Json(&'a str),
    /// Digits that are no quantity, such as `007`. One makes its column text.
    Code,
    Word,
}

impl<'a> Reading<'a> {
    /// A format's own types are believed, so its strings stay text, with two exceptions:
    ///
    /// ```text
    /// 12 | "N/A" | 14                 In a sheet, people type a word where a number is missing.
    /// {"due": "2024-03-01"}           JSON has no dates, and says so with `iso_strings`.
    /// ```
    #[inline]
    pub fn of(value: Value<'a>, rules: &Rules) -> Result<Self> {
        let not_a_number = || Problem::parser_failed("sent a number that is not one");
        Ok(match value {
            Value::Null => Self::Null,
            Value::Raw(text) => Self::of_raw(text.trim(), rules),
            Value::String(text) if rules.is_grid && NULL_WORDS.contains(&text.trim()) => Self::NullWord,
            Value::String(text) if rules.traits.iso_strings => {
                DateTime::parse_iso(text).map_or(Self::Word, Self::DateTime)
            }
            Value::String(_) => Self::Word,
            Value::Number(text) => match number::scan_stated(text) {
                Scanned::Numeral(numeral) => Self::Numeral(numeral),
                Scanned::Code => Self::Code,
                Scanned::Other => return Err(not_a_number()),
            },
            Value::Decimal(text) => Self::Decimal(number::scan_decimal(text).ok_or_else(not_a_number)?),
            Value::Json(text) => Self::Json(text),
            Value::Error(_) => Self::Error,
            Value::Uncached => Self::Uncached,
            Value::Bytes(bytes) => Self::Bytes(bytes),
            Value::Bool(value) => Self::Bool(value),
            Value::Int(value) => Self::Int(value),
            Value::Float(value) => Self::Float(value),
            Value::Date(days) => Self::DateTime(DateTime::date(days.into())),
            Value::Time(nanos) => Self::Time(nanos),
            Value::Timestamp { nanos, zoned } => Self::DateTime(DateTime::timestamp(nanos, zoned)),
            Value::Duration(nanos) => Self::Duration(nanos),
        })
    }

    /// Text of no stated type, already trimmed, is the first of these that it can be:
    ///
    /// ```text
    /// NA | TRUE | -inf            a word for null, a boolean or a float
    /// 1,250.5 | 007               a number or a code
    /// 31.12.2024 | 9:30 pm        a date or a time
    /// ```
    pub fn of_raw(text: &'a str, rules: &Rules) -> Self {
        if NULL_WORDS.contains(&text) {
            return Self::NullWord;
        }
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        match text.len() {
            4 | 5 if is("true") || is("false") => return Self::Bool(text.len() == 4),
            3 if is("nan") => return Self::FloatWord(f64::NAN),
            3..=9 if is("inf") || is("+inf") || is("infinity") || is("+infinity") => {
                return Self::FloatWord(f64::INFINITY);
            }
            4 | 9 if is("-inf") || is("-infinity") => return Self::FloatWord(f64::NEG_INFINITY),
            LONGEST_VALUE.. => return Self::Word,
            _ => {}
        }
        match number::scan(text, rules.options.marks.thousands) {
            Scanned::Numeral(numeral) => Self::Numeral(numeral),
            Scanned::Code => Self::Code,
            Scanned::Other => match DateTime::parse(text) {
                Some(datetime) => Self::DateTime(datetime),
                None => parse_time(text).map_or(Self::Word, Self::Time),
            },
        }
    }
}
