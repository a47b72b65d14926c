//! What a cell's attributes and text mean. A value that breaks the format's rules is flagged, never guessed at.

use std::borrow::Cow;

use rowgate_sdk::{Cell, Result};

use super::names::Name;
use super::names::Space::{Calc, Office, Table};
use crate::context::EXACT_INTEGERS;
use crate::dates;
use crate::grid::{Grid, Place};
use crate::number_format::{NumberFormat, pad};

const DAY_MILLIS: f64 = 86_400_000.0;

/// A cell's attributes: its repeats and style, then those that [`Stated::set`] takes.
pub const ATTRIBUTES: [Name; 10] = [
    (Table, "number-columns-repeated"),
    (Table, "style-name"),
    (Table, "formula"),
    (Office, "value-type"),
    (Calc, "value-type"),
    (Office, "value"),
    (Office, "date-value"),
    (Office, "time-value"),
    (Office, "boolean-value"),
    (Office, "string-value"),
];

/// A cell's value. Any text travels beside it.
#[derive(Clone, Copy)]
pub enum Value {
    Fixed(Cell<'static>),
    Text,
    LongInteger,
    Error,
    /// Read as text, because of this fault.
    Flawed(&'static str),
}

impl Value {
    pub fn put(self, place: Place, text: &str, grid: &mut Grid) -> Result {
        match self {
            Self::Fixed(cell) => grid.put(place, cell),
            Self::Text => grid.put(place, Cell::String(text)),
            Self::LongInteger => grid.put(place, Cell::Number(text)),
            Self::Error => grid.put(place, Cell::Error(text)),
            Self::Flawed(fault) => grid.put_flagged(place, Cell::String(text), fault),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Untyped,
    Text,
    Number,
    Date,
    Time,
    Bool,
    Error,
    Unknown,
}

/// What a cell's start tag says, kept while its paragraphs are read.
#[derive(Default)]
pub struct Stated {
    kind: Kind,
    stored: String,
    has_formula: bool,
    /// Whether the writer is one that says which cells are errors.
    marks_errors: bool,
}

impl Stated {
    pub fn set(&mut self, attributes: [Option<Cow<str>>; 8]) {
        let [formula, kind, calc_kind, number, date, time, boolean, string] = attributes;
        let (kind, stored) = match kind.as_deref() {
            _ if calc_kind.as_deref() == Some("error") => (Kind::Error, None),
            Some("error") => (Kind::Error, string),
            Some("float" | "percentage" | "currency") => (Kind::Number, number),
            Some("date") => (Kind::Date, date.or(number)),
            Some("time") => (Kind::Time, time.or(number)),
            Some("boolean") => (Kind::Bool, boolean.or(number)),
            Some("string") => (Kind::Text, string),
            None if number.is_some() => (Kind::Number, number),
            None | Some("void" | "") => (Kind::Untyped, string),
            Some(_) => (Kind::Unknown, number),
        };
        (self.kind, self.has_formula, self.marks_errors) = (kind, formula.is_some(), calc_kind.is_some());
        self.stored.clear();
        self.stored.push_str(stored.as_deref().unwrap_or(""));
    }

    /// `None` for a blank. From `start` on, `text` comes with what the cell shows, and is left with the value's text.
    pub fn value(&self, format: &NumberFormat, has_paragraph: bool, text: &mut String, start: usize) -> Option<Value> {
        let (shown, is_text) = (&text[start..], matches!(self.kind, Kind::Text | Kind::Untyped));
        let stored = if is_text { &self.stored } else { self.stored.trim() };
        if self.kind == Kind::Error || self.is_unmarked_error(shown) {
            if shown.is_empty() {
                text.push_str(if stored.is_empty() { "#UNKNOWN!" } else { stored });
            }
            return Some(Value::Error);
        }
        if stored.is_empty() {
            let is_empty_text = self.kind == Kind::Text || (is_text && has_paragraph);
            return match shown {
                "" => (self.has_formula && !is_empty_text).then_some(Value::Fixed(Cell::Uncached)),
                _ if is_text => Some(Value::Text),
                _ => Some(Value::Flawed("a cell has a type but no stored value; what it shows was read as text")),
            };
        }
        text.truncate(start);
        let fixed = |cell: Option<_>, fault| cell.map_or(Value::Flawed(fault), Value::Fixed);
        let value = match self.kind {
            Kind::Text | Kind::Untyped => Value::Text,
            Kind::Number => return Some(number(stored, format, text)),
            Kind::Date => fixed(date(stored, format), "a cell's stored value is not a date; it was read as text"),
            Kind::Time => fixed(time(stored, format), "a cell's stored value is not a time; it was read as text"),
            Kind::Bool => {
                fixed(boolean(stored), "a cell's stored value is neither true nor false; it was read as text")
            }
            Kind::Error | Kind::Unknown => Value::Flawed("a cell is of an unknown type; it was read as text"),
        };
        if !matches!(value, Value::Fixed(_)) {
            text.push_str(stored);
        }
        Some(value)
    }

    /// Older writers store a failed formula as zero or as nothing, and only show the error, in the user's language.
    fn is_unmarked_error(&self, shown: &str) -> bool {
        if !self.has_formula || self.marks_errors {
            return false;
        }
        let is_name = shown
            .strip_prefix('#')
            .is_some_and(|name| name.starts_with(['¡', '¿']) || name.starts_with(char::is_uppercase));
        let is_code = shown.strip_prefix("Err:").is_some_and(|code| code.parse::<u16>().is_ok());
        match self.kind {
            Kind::Text => {
                self.stored.is_empty() && (is_code || shown == "#N/A" || (is_name && shown.ends_with(['!', '?'])))
            }
            _ => is_name || is_code,
        }
    }
}

fn number(stored: &str, format: &NumberFormat, text: &mut String) -> Value {
    let Some(number) = stored.parse::<f64>().ok().filter(|number| number.is_finite()) else {
        text.push_str(stored);
        return Value::Flawed("a cell's stored value is not a number; it was read as text");
    };
    let digits = stored.trim_start_matches(['-', '+', '0']);
    let is_long = number.abs() >= EXACT_INTEGERS && digits.bytes().all(|byte| byte.is_ascii_digit());
    match format {
        NumberFormat::Padded(pattern) if is_long && number > 0.0 => text.push_str(&pad(pattern, digits)),
        NumberFormat::Padded(pattern) if number.fract() == 0.0 && (0.0..EXACT_INTEGERS).contains(&number) => {
            text.push_str(&pad(pattern, &(number as u64).to_string()));
        }
        _ if is_long => {
            text.extend([if number < 0.0 { "-" } else { "" }, digits]);
            return Value::LongInteger;
        }
        _ => return Value::Fixed(Cell::Float(number)),
    }
    Value::Text
}

fn boolean(stored: &str) -> Option<Cell<'static>> {
    match stored {
        "true" | "1" | "TRUE" | "True" => Some(Cell::Bool(true)),
        "false" | "0" | "FALSE" | "False" => Some(Cell::Bool(false)),
        _ => None,
    }
}

fn date(stored: &str, format: &NumberFormat) -> Option<Cell<'static>> {
    // Day zero under a clock format is how some writers store a bare time.
    let stored = stored
        .strip_prefix("1899-12-30")
        .filter(|time| !time.is_empty() && *format == NumberFormat::Time)
        .unwrap_or(stored);
    dates::from_iso(stored, format)
}

/// Both are stored as a length of time. It is a time of day unless its style or its size says otherwise.
fn time(stored: &str, format: &NumberFormat) -> Option<Cell<'static>> {
    let millis = duration_millis(stored)?;
    Some(if *format != NumberFormat::Duration && (0.0..DAY_MILLIS).contains(&millis) {
        Cell::Time(millis as i64 * 1_000_000)
    } else {
        Cell::Duration(millis as i128 * 1_000_000)
    })
}

/// An ISO 8601 duration such as `PT36H10M05.5S`. Years and months have no fixed length, so there must be none.
fn duration_millis(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |rest| (-1.0, rest));
    let text = text.strip_prefix('P').filter(|text| text.ends_with(['D', 'H', 'M', 'S']))?;
    let (days, clock) = text.split_once('T').unwrap_or((text, ""));
    let days = sum_of_units(days.trim_start_matches("0Y").trim_start_matches("0M"), &[('D', DAY_MILLIS)])?;
    let millis = days + sum_of_units(clock, &[('H', 3_600_000.0), ('M', 60_000.0), ('S', 1000.0)])?;
    (millis < EXACT_INTEGERS).then(|| sign * millis.round())
}

fn sum_of_units(mut text: &str, units: &[(char, f64)]) -> Option<f64> {
    let mut sum = 0.0;
    for (unit, millis) in units {
        if let Some((count, rest)) = text.split_once(*unit) {
            sum += count.parse::<f64>().ok().filter(|count| *count >= 0.0)? * millis;
            text = rest;
        }
    }
    text.is_empty().then_some(sum)
}
