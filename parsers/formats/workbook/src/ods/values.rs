//! What a cell's attributes and text mean. A value that breaks the format's rules is flagged, never guessed at.

use std::borrow::Cow;

use rowgate_dates::{MILLIS_PER_DAY, NANOS_PER_MILLI, parse};
use rowgate_sdk::{Cell, Result};
use rowgate_sheet::{EXACT_INTEGERS, Epoch, NumberFormat, Reading, Stored};

use super::names::Name;
use super::names::Namespace::{Calc, Office, Table};
use crate::grid::{Grid, Position};

/// A cell's attributes: its repeats, spans and style, then those that [`CellAttributes::set`] takes.
pub const ATTRIBUTES: [Name; 12] = [
    (Table, "number-columns-repeated"),
    (Table, "number-columns-spanned"),
    (Table, "number-rows-spanned"),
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
    /// The likeliest meaning, with a warning.
    Doubtful(Cell<'static>, &'static str),
    Text,
    LongInteger,
    Error,
    /// Read as text, because of this fault.
    Invalid(&'static str),
}

impl Value {
    pub fn put(self, position: Position, text: &str, grid: &mut Grid) -> Result {
        match self {
            Self::Fixed(cell) => grid.put(position, cell),
            Self::Doubtful(cell, message) => grid.put_flagged(position, cell, message),
            Self::Text => grid.put(position, Cell::String(text)),
            Self::LongInteger => grid.put(position, Cell::Number(text)),
            Self::Error => grid.put(position, Cell::Error(text)),
            Self::Invalid(fault) => grid.put_flagged(position, Cell::String(text), fault),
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
pub struct CellAttributes {
    kind: Kind,
    stored: String,
    has_formula: bool,
    /// Whether the writer is one that says which cells are errors.
    marks_errors: bool,
}

impl CellAttributes {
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

    /// What a formula has stored, unless its writer is LibreOffice, which always calculates.
    pub fn as_stored(&self, shown: &str) -> Option<Stored> {
        if !self.has_formula || self.marks_errors {
            return None;
        }
        match (self.kind, self.stored.trim(), shown) {
            (Kind::Number, "0" | "0.0", _) | (Kind::Text, "", "") => Some(Stored::MaybePlaceholder),
            (_, "", "") => None,
            _ => Some(Stored::Result),
        }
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
                "" if self.has_formula && !is_empty_text => Some(Value::Fixed(Cell::Uncached)),
                "" => None,
                _ if is_text => Some(Value::Text),
                _ => Some(Value::Invalid("a cell has a type but no stored value; what it shows was read as text")),
            };
        }
        text.truncate(start);
        let fixed = |cell: Option<_>, fault| cell.map_or(Value::Invalid(fault), Value::Fixed);
        let value = match self.kind {
            Kind::Text | Kind::Untyped => Value::Text,
            Kind::Number => return Some(number(stored, format, text)),
            Kind::Date => date(stored, format),
            Kind::Time => fixed(time(stored, format), "a cell's stored value is not a time; it was read as text"),
            Kind::Bool => {
                fixed(boolean(stored), "a cell's stored value is neither true nor false; it was read as text")
            }
            Kind::Error | Kind::Unknown => Value::Invalid("a cell is of an unknown type; it was read as text"),
        };
        if !matches!(value, Value::Fixed(_) | Value::Doubtful(..)) {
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
        return Value::Invalid("a cell's stored value is not a number; it was read as text");
    };
    let digits = stored.trim_start_matches(['-', '+', '0']);
    let is_long = number.abs() >= EXACT_INTEGERS && digits.bytes().all(|byte| byte.is_ascii_digit());
    // Dates have a type of their own here, so a number is one whatever its style, unless it is a code.
    let is_code = matches!(format.for_number(number), NumberFormat::Padded(_));
    match is_code.then(|| Reading::of_number(number, is_long.then_some(digits), format, Epoch::From1900)) {
        Some(Reading::Code(code)) => text.push_str(&code),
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

fn date(stored: &str, format: &NumberFormat) -> Value {
    // OpenDocument counts from the day before Excel's origin, since it has no false leap day.
    match Reading::of_iso(stored, format, |_| Epoch::From1900.origin() - 1) {
        Some(Reading::Moment(cell)) => Value::Fixed(cell),
        Some(Reading::Doubtful(cell, message)) => Value::Doubtful(cell, message),
        _ => Value::Invalid("a cell's stored value is not a date; it was read as text"),
    }
}

/// Times of day and durations are both stored as a length of time. It is a time of day unless its style or its size
/// says otherwise.
fn time(stored: &str, format: &NumberFormat) -> Option<Cell<'static>> {
    let millis = parse::duration_millis(stored)?;
    Some(if *format.usual() != NumberFormat::Duration && (0.0..MILLIS_PER_DAY as f64).contains(&millis) {
        Cell::Time(millis as i64 * NANOS_PER_MILLI)
    } else {
        Cell::Duration(millis as i128 * i128::from(NANOS_PER_MILLI))
    })
}
