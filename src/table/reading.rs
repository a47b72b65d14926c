//! What one cell could mean, before its column has a say.

use super::Rules;
use super::cell::{Cell, Value};
use super::moment::{Moment, parse_time};
use super::number::{self, EXACT_IN_A_DOUBLE, Numeral, Scanned};
use crate::problem::{Problem, Result};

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
    Moment(Moment),
    Time(i64),
    Duration(i128),
    Bytes(&'a [u8]),
    Json(&'a str),
    /// Digits that are no quantity. One makes its column text.
    Code,
    Word,
}

impl Rules {
    /// A cell's value, with the table's traits applied.
    #[inline]
    pub fn value<'a>(&self, cell: Cell, memory: &'a [u8]) -> Result<Value<'a>> {
        Ok(match cell.value(memory)? {
            Value::Raw("") => Value::Null,
            Value::String("") if self.is_grid => Value::Null,
            Value::Float(float) if self.traits.whole_floats => whole(float).map_or(Value::Float(float), Value::Int),
            value => value,
        })
    }

    #[inline]
    pub fn read<'a>(&self, value: Value<'a>) -> Result<Reading<'a>> {
        let not_a_number = || Problem::parser_failed("sent a number that is not one");
        Ok(match value {
            Value::Null => Reading::Null,
            Value::Raw(text) => self.read_raw(text.trim()),
            Value::String(text) if self.is_grid && is_null_word(text.trim()) => Reading::NullWord,
            Value::String(text) if self.traits.iso_strings => {
                Moment::parse_iso(text).map_or(Reading::Word, Reading::Moment)
            }
            Value::String(_) => Reading::Word,
            Value::Number(text) => match number::scan_stated(text) {
                Scanned::Numeral(numeral) => Reading::Numeral(numeral),
                Scanned::Code => Reading::Code,
                Scanned::Other => return Err(not_a_number()),
            },
            Value::Decimal(text) => Reading::Decimal(number::scan_decimal(text).ok_or_else(not_a_number)?),
            Value::Json(text) => Reading::Json(text),
            Value::Error(_) => Reading::Error,
            Value::Uncached => Reading::Uncached,
            Value::Bytes(bytes) => Reading::Bytes(bytes),
            Value::Bool(value) => Reading::Bool(value),
            Value::Int(value) => Reading::Int(value),
            Value::Float(value) => Reading::Float(value),
            Value::Date(days) => Reading::Moment(Moment::date(days.into())),
            Value::Time(nanos) => Reading::Time(nanos),
            Value::Timestamp { nanos, zoned } => Reading::Moment(Moment::timestamp(nanos, zoned)),
            Value::Duration(nanos) => Reading::Duration(nanos),
        })
    }

    pub fn read_raw<'a>(&self, text: &'a str) -> Reading<'a> {
        const LONGEST_VALUE: usize = 400;
        let is = |word: &str| text.eq_ignore_ascii_case(word);
        match text.len() {
            _ if is_null_word(text) => return Reading::NullWord,
            4 | 5 if is("true") || is("false") => return Reading::Bool(text.len() == 4),
            3 if is("nan") => return Reading::FloatWord(f64::NAN),
            3..=9 if is("inf") || is("+inf") || is("infinity") || is("+infinity") => {
                return Reading::FloatWord(f64::INFINITY);
            }
            4 | 9 if is("-inf") || is("-infinity") => return Reading::FloatWord(f64::NEG_INFINITY),
            LONGEST_VALUE.. => return Reading::Word,
            _ => {}
        }
        match number::scan(text, self.options.marks.thousands) {
            Scanned::Numeral(numeral) => Reading::Numeral(numeral),
            Scanned::Code => Reading::Code,
            Scanned::Other => match Moment::parse(text) {
                Some(moment) => Reading::Moment(moment),
                None => parse_time(text).map_or(Reading::Word, Reading::Time),
            },
        }
    }
}

#[inline(always)]
pub fn whole(float: f64) -> Option<i64> {
    let int = float as i64;
    (int as f64 == float && int.unsigned_abs() <= EXACT_IN_A_DOUBLE).then_some(int)
}

pub const NULL_WORDS: [&str; 7] = ["", "NA", "N/A", "NULL", "null", "#N/A", "\\N"];

fn is_null_word(text: &str) -> bool {
    NULL_WORDS.contains(&text)
}
