//! Reading text as a field's type: a cell in the worker, and a constraint's value in the gateway.

use std::borrow::Cow;

use arrow_buffer::i256;

use super::{Field, Kind, temporal};
use crate::calendar::NANOS_PER_DAY;
use crate::rows::Type;
use crate::table::cell::Value;
use crate::table::number::{self, Digits};

#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Scalar<'a> {
    Bool(bool),
    /// Also a date in days, and the other temporal types in microseconds.
    Int(i64),
    Float(f64),
    /// Times ten to the scale.
    Decimal(i256),
    /// Also JSON, with no space between its tokens.
    Text(Cow<'a, str>),
}

impl Scalar<'_> {
    pub fn into_owned(self) -> Scalar<'static> {
        match self {
            Self::Bool(value) => Scalar::Bool(value),
            Self::Int(value) => Scalar::Int(value),
            Self::Float(value) => Scalar::Float(value),
            Self::Decimal(value) => Scalar::Decimal(value),
            Self::Text(text) => Scalar::Text(text.into_owned().into()),
        }
    }
}

/// Completes "the value …".
pub type Why = Cow<'static, str>;

impl Field {
    /// `kind` is the field's result type.
    pub fn cast<'a>(&self, text: &'a str, kind: Type) -> Result<Scalar<'a>, Why> {
        let trimmed = text.trim();
        match self.kind {
            Kind::Any if kind == Type::Text => Ok(Scalar::Text(text.into())),
            Kind::String => Ok(Scalar::Text(text.into())),
            Kind::Integer | Kind::Number => {
                self.cast_plain_number(&self.plain_number(trimmed).ok_or_else(|| self.no_number())?, kind)
            }
            Kind::Year => match number::digit_run(trimmed.as_bytes()) {
                ([_, _, _, _], []) => self.cast_plain_number(trimmed, kind),
                _ => Err("is not a year of four digits".into()),
            },
            Kind::Boolean => {
                let is = |given: &Option<Vec<String>>, usual: [&str; 4]| {
                    given.as_ref().map_or(usual.contains(&trimmed), |given| {
                        given.iter().any(|word| word == text || word == trimmed)
                    })
                };
                match (
                    is(&self.true_values, ["true", "True", "TRUE", "1"]),
                    is(&self.false_values, ["false", "False", "FALSE", "0"]),
                ) {
                    (false, false) => Err("is not one of the spellings of true and false".into()),
                    (is_true, _) => Ok(Scalar::Bool(is_true)),
                }
            }
            Kind::Date | Kind::Time | Kind::Datetime | Kind::Duration => {
                temporal::cast(self, trimmed, kind).map(Scalar::Int)
            }
            Kind::Object | Kind::Array | Kind::Any => {
                let (start, flaw) = match self.kind {
                    Kind::Object => (&['{'][..], "is not a JSON object"),
                    Kind::Array => (&['['][..], "is not a JSON array"),
                    _ => (&['{', '['][..], "is not a JSON object or array"),
                };
                let mut json = Vec::new();
                let is_valid = trimmed.starts_with(start)
                    && crate::json_text::compact(trimmed, u64::MAX, |byte| json.push(byte)).is_ok();
                String::from_utf8(json)
                    .ok()
                    .filter(|_| is_valid)
                    .map(|json| Scalar::Text(json.into()))
                    .ok_or(flaw.into())
            }
        }
    }

    /// A value that its format has typed, and its spelling.
    pub fn cast_typed(&self, value: Value<'_>, spelt: String, kind: Type) -> Result<Scalar<'static>, Why> {
        let is_number = matches!(value, Value::Int(_) | Value::Float(_) | Value::Number(_) | Value::Decimal(_));
        let nanos = |days: i32| i128::from(days) * i128::from(NANOS_PER_DAY);
        match (self.kind, value) {
            (Kind::String | Kind::Any, _) if kind == Type::Text => Ok(Scalar::Text(spelt.into())),
            (Kind::Boolean, Value::Bool(value)) => Ok(Scalar::Bool(value)),
            (Kind::Number, Value::Float(float)) if kind == Type::Float => Ok(Scalar::Float(float)),
            (Kind::Number, _) if is_number => self.cast_plain_number(&spelt, kind),
            // JSON's 5.0 is whole.
            (Kind::Integer, _) if is_number => match spelt.split_once('.') {
                Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => self.cast_plain_number(whole, kind),
                _ => self.cast_plain_number(&spelt, kind),
            },
            (Kind::Date | Kind::Datetime, Value::Date(days)) => {
                temporal::from_moment(nanos(days), false, kind).map(Scalar::Int)
            }
            (Kind::Date | Kind::Datetime, Value::Timestamp { nanos, zoned }) => {
                temporal::from_moment(nanos, zoned, kind).map(Scalar::Int)
            }
            (Kind::Time | Kind::Duration, Value::Time(nanos)) => temporal::micros(nanos.into()).map(Scalar::Int),
            (Kind::Duration, Value::Duration(nanos)) => temporal::micros(nanos).map(Scalar::Int),
            _ => self.cast(&spelt, kind).map(Scalar::into_owned),
        }
    }

    /// A number with a decimal point and no other mark, as a format or a constraint states it.
    pub fn cast_plain_number(&self, text: &str, kind: Type) -> Result<Scalar<'static>, Why> {
        let word = text.strip_prefix(['-', '+']).unwrap_or(text);
        if kind == Type::Float && ["nan", "inf", "infinity"].iter().any(|known| word.eq_ignore_ascii_case(known)) {
            return text.parse().map(Scalar::Float).map_err(|_| self.no_number());
        }
        let digits = Digits::plain(text).ok_or_else(|| self.no_number())?;
        match kind {
            Type::Float if digits.outgrows_a_double() || digits.is_beyond_a_double() => {
                Err("has more digits than a float holds; give the field a `precision` and `scale`".into())
            }
            Type::Float => Ok(Scalar::Float(digits.to_f64())),
            Type::Decimal { precision, scale } => {
                // Databases write a zero of eight places as 0E-8.
                let zero = || (digits.to_f64() == 0.0 && !digits.is_beyond_a_double()).then_some(i256::ZERO);
                digits.trimmed().unscaled(precision, scale).or_else(zero).map(Scalar::Decimal).ok_or_else(|| {
                    format!(
                        "has more than {} digits before the decimal mark, or more than {scale} after it",
                        precision - scale
                    )
                    .into()
                })
            }
            _ if !digits.is_integer() => Err(self.no_number()),
            _ => digits.to_i64().map(Scalar::Int).ok_or("is too large for a 64-bit integer".into()),
        }
    }

    /// Takes away the field's own marks, and with `bareNumber: false` any unit.
    fn plain_number<'a>(&self, mut text: &'a str) -> Option<Cow<'a, str>> {
        let decimal = self.decimal_char.unwrap_or('.');
        if self.bare_number == Some(false) {
            let mut start = text.find(|c: char| c.is_ascii_digit() || c == '-')?;
            let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
            // In `$.50` the mark is the number's; in `Rs.50` it is the unit's.
            start = text[..start]
                .strip_suffix(decimal)
                .filter(|unit| !unit.ends_with(char::is_alphabetic))
                .map_or(start, str::len);
            // `(5)` and `5-` are negative in a ledger, and must not lose that with their unit.
            if [&text[..start], &text[end..]]
                .iter()
                .any(|unit| unit.contains(['(', '-', '−', '–', '—', '‐', '‑', '‒', '－']))
            {
                return None;
            }
            text = text.get(start..end)?;
        }
        let (whole, fraction) =
            text.split_once(decimal).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
        let whole: Cow<'_, str> = match self.group_char.as_deref() {
            Some(" ") if whole.contains([' ', '\u{a0}', '\u{202f}']) => {
                ungrouped(whole.split([' ', '\u{a0}', '\u{202f}']))?.into()
            }
            Some(mark) if whole.contains(mark) => ungrouped(whole.split(mark))?.into(),
            _ if decimal == '.' => return Some(text.into()),
            _ => whole.into(),
        };
        (!whole.contains('.'))
            .then(|| fraction.map_or_else(|| whole.to_string(), |fraction| format!("{whole}.{fraction}")).into())
    }

    fn no_number(&self) -> Why {
        match (self.kind, self.decimal_char.unwrap_or('.')) {
            (Kind::Number, '.') => "is not a number".into(),
            (Kind::Number, mark) => format!("is not a number with {mark} as its decimal mark").into(),
            _ => "is not a whole number".into(),
        }
    }
}

/// Groups must be of three digits (or two, for lakhs), or `1,5` would pass for 15.
fn ungrouped<'a>(groups: impl Iterator<Item = &'a str>) -> Option<String> {
    let groups: Vec<_> = groups.collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let first = first.trim_start_matches(['-', '+']);
    // `0,123` is a fraction with the wrong mark.
    let is_sound = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && middle.iter().all(|group| (2..=3).contains(&group.len()))
        && last.len() == 3;
    is_sound.then(|| groups.concat())
}
