//! What a `Data` element stands for, given its type and its cell's number format.

use rowgate_sdk::Cell;

use crate::dates::{self, Epoch};
use crate::number_format::{NumberFormat, pad};

/// Up to here a double holds every whole number.
const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
const DAY_NANOS: i128 = 86_400_000_000_000;
/// Days from 1970 to serial 0, under each epoch.
const ZERO_1900: i128 = -25_568;
const ZERO_1904: i128 = -24_107;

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

/// `None` if the text is not of its type. `padded` is room for a code with leading zeros.
pub fn cell<'t>(
    kind: Kind,
    text: &'t str,
    format: &NumberFormat,
    epoch: Epoch,
    padded: &'t mut String,
) -> Option<Cell<'t>> {
    match kind {
        Kind::String => Some(Cell::String(text)),
        Kind::Unstated => Some(Cell::Raw(text)),
        Kind::Error => Some(Cell::Error(text.trim())),
        Kind::Number => number(text.trim(), format, epoch, padded),
        Kind::DateTime => moment(text.trim(), format, epoch),
        Kind::Boolean => match text.trim() {
            word if word == "1" || word.eq_ignore_ascii_case("true") => Some(Cell::Bool(true)),
            word if word == "0" || word.eq_ignore_ascii_case("false") => Some(Cell::Bool(false)),
            _ => None,
        },
    }
}

fn number<'t>(text: &'t str, format: &NumberFormat, epoch: Epoch, padded: &'t mut String) -> Option<Cell<'t>> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite())?;
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let is_long_integer = number.abs() >= EXACT_INTEGERS && is_digits(unsigned) && !unsigned.starts_with('0');
    match format {
        NumberFormat::Padded(pattern)
            if is_digits(text) || (number.fract() == 0.0 && (0.0..EXACT_INTEGERS).contains(&number)) =>
        {
            *padded = if is_long_integer { pad(pattern, text) } else { pad(pattern, &number.to_string()) };
            Some(Cell::String(padded))
        }
        NumberFormat::Plain | NumberFormat::Padded(_) if is_long_integer => Some(Cell::Number(text)),
        NumberFormat::Plain | NumberFormat::Padded(_) => Some(Cell::Float(number)),
        _ => dates::from_serial(number, format, epoch),
    }
}

/// Times of day and durations are written as moments too, counted from the day of serial 0.
fn moment(text: &str, format: &NumberFormat, epoch: Epoch) -> Option<Cell<'static>> {
    let cell = dates::from_iso(text, &NumberFormat::DateTime)?;
    let Cell::Timestamp(nanos) = cell else { return Some(cell) };
    let (day, time) = (nanos.div_euclid(DAY_NANOS), nanos.rem_euclid(DAY_NANOS));
    let zero = match epoch {
        Epoch::From1904 if day >= ZERO_1904 => ZERO_1904,
        // Excel counts a 29 February 1900.
        _ if day >= ZERO_1900 + 60 || day == ZERO_1900 - 1 => ZERO_1900 - 1,
        _ => ZERO_1900,
    };
    Some(match format {
        NumberFormat::Duration => Cell::Duration(nanos - zero * DAY_NANOS),
        NumberFormat::Time if day == zero => Cell::Time(time as i64),
        NumberFormat::Plain if day == ZERO_1900 && time > 0 => Cell::Time(time as i64),
        NumberFormat::Date | NumberFormat::Plain if time == 0 => Cell::Date(day as i32),
        _ => cell,
    })
}
