//! A value inside a `json` cell, as the value that it was before a parser spelt it. This undoes [`super::format`].

use std::borrow::Cow;

use base64::Engine;

use super::calendar::{self, NANOS_PER_DAY, NANOS_PER_SECOND};
use super::datetime::parse_time;
use super::{Value, json, number};

/// What its format says that it is, where JSON has no such kind or spells it like another.
#[derive(Clone, Copy, PartialEq)]
pub enum Stated {
    Int,
    Float,
    Decimal,
    Date,
    Time,
    Timestamp,
    Duration,
    Bytes,
}

/// Holds what a value could not borrow from its JSON.
#[derive(Default)]
pub struct Scratch {
    text: String,
    bytes: Vec<u8>,
}

/// `json` is one valid value. One that is not spelt as its `stated` kind is taken as JSON has it.
///
/// `None` for a string with half of a surrogate pair.
pub fn read<'a>(json: &'a str, stated: Option<Stated>, scratch: &'a mut Scratch) -> Option<Value<'a>> {
    let text = match json.as_bytes().first()? {
        b'n' => return Some(Value::Null),
        b't' | b'f' => return Some(Value::Bool(json == "true")),
        b'[' | b'{' => return Some(Value::Json(json)),
        b'"' => match json::string(json)? {
            Cow::Borrowed(text) => text,
            Cow::Owned(text) => {
                scratch.text = text;
                &scratch.text
            }
        },
        _ => {
            let typed = match stated {
                Some(Stated::Int) => json.parse().ok().map(Value::Int),
                Some(Stated::Float) => fast_float2::parse(json).ok().map(Value::Float),
                _ => None,
            };
            return typed.or(Some(Value::Number(json)));
        }
    };
    let typed = stated.and_then(|stated| match stated {
        Stated::Int => None,
        Stated::Float => ["NaN", "Infinity", "-Infinity"].contains(&text).then(|| text.parse().ok())?.map(Value::Float),
        Stated::Decimal => number::scan_decimal(text).map(|_| Value::Decimal(text)),
        Stated::Date => days(text)?.try_into().ok().map(Value::Date),
        Stated::Time => parse_time(text).map(Value::Time),
        Stated::Timestamp => timestamp(text),
        Stated::Duration => duration(text).map(Value::Duration),
        Stated::Bytes => {
            scratch.bytes.clear();
            base64::engine::general_purpose::STANDARD.decode_vec(text, &mut scratch.bytes).ok()?;
            Some(Value::Bytes(&scratch.bytes))
        }
    });
    typed.or(Some(Value::String(text)))
}

/// `2024-03-01`, or with an expanded year `-000001-03-01`.
fn days(text: &str) -> Option<i64> {
    const DAYS_IN_400_YEARS: i64 = 146_097;
    let mut parts = text.rsplitn(3, '-');
    let (day, month, year) = (parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?);
    let year = year.parse::<i64>().ok().filter(|year| year.unsigned_abs() < 1 << 40)? - 2000;
    Some(calendar::days(2000 + year.rem_euclid(400) as u32, month, day)? + year.div_euclid(400) * DAYS_IN_400_YEARS)
}

fn timestamp(text: &str) -> Option<Value<'static>> {
    let (date, clock) = text.split_once('T')?;
    let (time, zoned) = clock.strip_suffix('Z').map_or((clock, false), |time| (time, true));
    let nanos = i128::from(days(date)?) * i128::from(NANOS_PER_DAY) + i128::from(parse_time(time)?);
    i64::try_from(nanos / i128::from(NANOS_PER_SECOND)).is_ok().then_some(Value::Timestamp { nanos, zoned })
}

/// `PT-1.5S`.
fn duration(text: &str) -> Option<i128> {
    let seconds = number::Digits::plain(text.strip_prefix("PT")?.strip_suffix('S')?)?;
    seconds.unscaled(28, 9)?.to_i128()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_formatted_reads_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let nanos = i128::from(rng.i64(..) >> rng.u32(..64)) * 10_i128.pow(rng.u32(..10));
            let bytes = rng.u64(..).to_le_bytes();
            for (value, stated) in [
                (Value::Date(rng.i32(..) >> rng.u32(..32)), Stated::Date),
                (Value::Time(nanos.rem_euclid(NANOS_PER_DAY.into()) as i64), Stated::Time),
                (Value::Timestamp { nanos, zoned: rng.bool() }, Stated::Timestamp),
                (Value::Duration(nanos), Stated::Duration),
                (Value::Bytes(&bytes[rng.usize(..=8)..]), Stated::Bytes),
                (Value::Float(f64::NEG_INFINITY), Stated::Float),
            ] {
                let json = format!("\"{}\"", value.to_text());
                assert!(read(&json, Some(stated), &mut Scratch::default()) == Some(value), "{json}");
            }
        }
    }
}
