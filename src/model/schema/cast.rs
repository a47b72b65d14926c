//! Reading text as a field's type: a cell in the worker, and a constraint's value in the gateway.

use std::borrow::Cow;

use arrow_buffer::i256;

use super::units::without_unit;
use super::{Field, FieldType, rounding, temporal};
use crate::model::column::Type;
use crate::value::Scalar;
use crate::value::Value;
use crate::value::calendar::NANOS_PER_DAY;
use crate::value::number::{self, Digits};

/// Why a value does not fit. It completes "the value …".
pub type Why = Cow<'static, str>;

impl Field {
    /// `kind` is the field's result type.
    pub fn cast<'a>(&self, text: &'a str, kind: Type) -> Result<Scalar<'a>, Why> {
        let trimmed = text.trim();
        match self.kind {
            FieldType::Any if kind == Type::Text => Ok(Scalar::Text(text.into())),
            FieldType::String => Ok(Scalar::Text(text.into())),
            FieldType::Integer | FieldType::Number => {
                self.cast_plain_number(&self.plain_number(trimmed).ok_or_else(|| self.no_number())?, kind)
            }
            FieldType::Year => match number::digit_run(trimmed.as_bytes()) {
                ([_, _, _, _], []) => self.cast_plain_number(trimmed, kind),
                _ => Err("is not a year of four digits".into()),
            },
            FieldType::Boolean => {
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
            FieldType::Date | FieldType::Time | FieldType::Datetime | FieldType::Duration => {
                temporal::cast(self, trimmed, kind).map(Scalar::Int)
            }
            FieldType::Object | FieldType::Array | FieldType::Any => {
                let (start, flaw) = match self.kind {
                    FieldType::Object => (&['{'][..], "is not a JSON object"),
                    FieldType::Array => (&['['][..], "is not a JSON array"),
                    _ => (&['{', '['][..], "is not a JSON object or array"),
                };
                let mut json = Vec::new();
                let is_valid = trimmed.starts_with(start)
                    && crate::value::json::compact(trimmed, u64::MAX, |byte| json.push(byte)).is_ok();
                String::from_utf8(json)
                    .ok()
                    .filter(|_| is_valid)
                    .map(|json| Scalar::Text(json.into()))
                    .ok_or(flaw.into())
            }
        }
    }

    /// A value that its format has typed, and its spelling.
    pub fn cast_typed(&self, value: Value<'_>, formatted: String, kind: Type) -> Result<Scalar<'static>, Why> {
        let is_number = matches!(value, Value::Int(_) | Value::Float(_) | Value::Number(_) | Value::Decimal(_));
        let nanos = |days: i32| i128::from(days) * i128::from(NANOS_PER_DAY);
        match (self.kind, value) {
            (FieldType::String | FieldType::Any, _) if kind == Type::Text => Ok(Scalar::Text(formatted.into())),
            (FieldType::Boolean, Value::Bool(value)) => Ok(Scalar::Bool(value)),
            (FieldType::Number, Value::Float(float)) if kind == Type::Float => Ok(Scalar::Float(float)),
            (FieldType::Number, _) if is_number => self.cast_plain_number(&formatted, kind),
            // JSON's 5.0 is whole.
            (FieldType::Integer, _) if is_number => match formatted.split_once('.') {
                Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => self.cast_plain_number(whole, kind),
                _ => self.cast_plain_number(&formatted, kind),
            },
            (FieldType::Date | FieldType::Datetime, Value::Date(days)) => {
                temporal::from_datetime(nanos(days), false, kind).map(Scalar::Int)
            }
            (FieldType::Date | FieldType::Datetime, Value::Timestamp { nanos, zoned }) => {
                temporal::from_datetime(nanos, zoned, kind).map(Scalar::Int)
            }
            (FieldType::Time | FieldType::Duration, Value::Time(nanos)) => {
                temporal::micros(nanos.into()).map(Scalar::Int)
            }
            (FieldType::Duration, Value::Duration(nanos)) => temporal::micros(nanos).map(Scalar::Int),
            _ => self.cast(&formatted, kind).map(Scalar::into_owned),
        }
    }

    /// A workbook's number, if the field has a fixed number of places and only noise lies beyond them.
    pub fn cast_without_noise(&self, float: f64, kind: Type) -> Option<Scalar<'static>> {
        let places = match (self.kind, kind) {
            // The place after the last decides which way a number is rounded.
            (_, Type::Decimal { scale, .. }) => scale + u8::from(self.round),
            (FieldType::Integer, _) if float.fract() != 0.0 => 0,
            _ => return None,
        };
        self.cast_plain_number(&rounding::without_noise(float, places)?, kind).ok()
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
                let rounded = || self.round.then(|| rounding::rounded(digits.trimmed(), precision, scale)).flatten();
                digits
                    .trimmed()
                    .unscaled(precision, scale)
                    .or_else(zero)
                    .or_else(rounded)
                    .map(Scalar::Decimal)
                    .ok_or_else(|| {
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
    fn plain_number<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        if self.bare_number != Some(false) {
            return self.without_marks(text);
        }
        let (is_negative, digits) = without_unit(text)?;
        let plain = self.without_marks(digits)?;
        Some(if is_negative { format!("-{plain}").into() } else { plain })
    }

    fn without_marks<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        let decimal = self.decimal_char.unwrap_or('.');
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
            (FieldType::Number, '.') => "is not a number".into(),
            (FieldType::Number, mark) => format!("is not a number with {mark} as its decimal mark").into(),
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
