//! What a `Data` element stands for, given its type and its cell's number format.

use rowgate_dates::NANOS_PER_DAY;
use rowgate_sdk::Cell;
use rowgate_sheet::{EXACT_INTEGERS, Epoch, NumberFormat, Reading};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    String,
    Number,
    DateTime,
    Boolean,
    Error,
    Unstated,
}

impl Kind {
    pub fn named(name: Option<&str>) -> Self {
        match name {
            Some("String") => Self::String,
            Some("Number") => Self::Number,
            Some("DateTime") => Self::DateTime,
            Some("Boolean") => Self::Boolean,
            Some("Error") => Self::Error,
            _ => Self::Unstated,
        }
    }
}

/// A cell, and the warning to give if it is only the likeliest meaning.
pub type Value<'t> = (Cell<'t>, Option<&'static str>);

/// `None` if the text is not of its type. `padded` is room for a code with leading zeros.
pub fn value<'t>(
    kind: Kind,
    text: &'t str,
    format: &NumberFormat,
    epoch: Epoch,
    padded: &'t mut String,
) -> Option<Value<'t>> {
    let cell = match kind {
        Kind::String => Cell::String(text),
        Kind::Unstated => Cell::Raw(text),
        Kind::Error => Cell::Error(text.trim()),
        Kind::Number => return number(text.trim(), format, epoch, padded),
        Kind::DateTime => return date_time(text.trim(), format, epoch),
        Kind::Boolean => match text.trim() {
            word if word == "1" || word.eq_ignore_ascii_case("true") => Cell::Bool(true),
            word if word == "0" || word.eq_ignore_ascii_case("false") => Cell::Bool(false),
            _ => return None,
        },
    };
    Some((cell, None))
}

fn number<'t>(text: &'t str, format: &NumberFormat, epoch: Epoch, padded: &'t mut String) -> Option<Value<'t>> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let is_long_integer = number.abs() >= EXACT_INTEGERS
        && unsigned.bytes().all(|byte| byte.is_ascii_digit())
        && !unsigned.starts_with('0');
    match Reading::of_number(number, is_long_integer.then_some(text), format, epoch) {
        Reading::Number => Some((if is_long_integer { Cell::Number(text) } else { Cell::Float(number) }, None)),
        Reading::Code(code) => {
            *padded = code;
            Some((Cell::String(padded), None))
        }
        reading => moment(reading),
    }
}

/// Times of day and durations are written as datetimes too, counted from the day of serial 0.
fn date_time(text: &str, format: &NumberFormat, epoch: Epoch) -> Option<Value<'static>> {
    let (cell, warning) = moment(Reading::of_iso(text, format, |day| epoch.origin_for(day))?)?;
    let (Cell::Timestamp(nanos), NumberFormat::Plain) = (cell, format) else { return Some((cell, warning)) };
    // With no format, the value alone must say what it is.
    let day_length = i128::from(NANOS_PER_DAY);
    let cell = match (nanos.div_euclid(day_length) as i64, nanos.rem_euclid(day_length) as i64) {
        (day, 0) => Cell::Date(day as i32),
        (day, time) if day == Epoch::From1900.origin() => Cell::Time(time),
        _ => cell,
    };
    Some((cell, None))
}

fn moment(reading: Reading) -> Option<Value<'static>> {
    match reading {
        Reading::Moment(cell) => Some((cell, None)),
        Reading::Doubtful(cell, warning) => Some((cell, Some(warning))),
        _ => None,
    }
}
