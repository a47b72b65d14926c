//! What a stored cell means. One that breaks the format's rules is flagged or refused, never guessed at.

use rowgate_sdk::{Cell, Result};
use rowgate_sheet::{EXACT_INTEGERS, NumberFormat, Reading, Stored};

use super::cells::{Kind, StoredCell};
use crate::context::Context;
use crate::damaged;
use crate::grid::Grid;

impl StoredCell<'_> {
    /// What it has stored, if it is a formula's cell. PhpSpreadsheet gives its placeholder 0 the type text.
    pub fn as_stored(&self) -> Option<Stored> {
        Some(match (self.kind, stored_value(self)?) {
            (Kind::Number | Kind::Text, "" | "0" | "0.0") => Stored::MaybePlaceholder,
            _ => Stored::Result,
        })
    }
}

impl Context {
    pub fn is_blank(&self, cell: &StoredCell) -> bool {
        match (cell.kind, stored_value(cell)) {
            (_, None) => !cell.has_formula,
            (Kind::SharedString, Some(index)) => self.shared_string(index) == Some(""),
            (_, Some(value)) => value.is_empty(),
        }
    }

    /// Adds the cell to the grid, unless it is blank.
    pub fn put<'text>(&'text self, cell: &StoredCell, grid: &mut Grid<'_, '_, 'text>) -> Result {
        let position = cell.position;
        let Some(value) = stored_value(cell) else {
            return if cell.has_formula { grid.put(position, Cell::Uncached) } else { Ok(()) };
        };
        match cell.kind {
            Kind::Number => self.put_written_number(cell, value, grid),
            Kind::SharedString => match self.shared_string(value) {
                Some("") => Ok(()),
                Some(text) => grid.put_shared(position, text),
                None => {
                    Err(position.locate(damaged(format_args!("a cell's text, number \"{value:.20}\", is missing"))))
                }
            },
            Kind::Text if value.is_empty() => Ok(()),
            Kind::Text => grid.put(position, Cell::String(value)),
            Kind::Error => grid.put(position, Cell::Error(value)),
            Kind::Bool => match value {
                "1" | "true" | "TRUE" | "True" => grid.put(position, Cell::Bool(true)),
                "0" | "false" | "FALSE" | "False" => grid.put(position, Cell::Bool(false)),
                _ => put_as_text(cell, value, "is neither true nor false", grid),
            },
            Kind::IsoDate => {
                let format = self.format(cell.style).unwrap_or(&NumberFormat::Plain);
                match Reading::of_iso(value, format, |day| self.epoch.origin_for(day)) {
                    Some(Reading::Moment(date)) => grid.put(position, date),
                    Some(Reading::Doubtful(date, message)) => grid.put_flagged(position, date, message),
                    _ => put_as_text(cell, value, "is not a date or time", grid),
                }
            }
            Kind::Unknown => put_as_text(cell, value, "is of an unknown type", grid),
        }
    }

    fn put_written_number(&self, cell: &StoredCell, value: &str, grid: &mut Grid) -> Result {
        let Some(number) = value.parse::<f64>().ok().filter(|number| number.is_finite()) else {
            return put_as_text(cell, value, "is not a number", grid);
        };
        let long_integer = if number.abs() < EXACT_INTEGERS { None } else { integer_digits(value) };
        self.put_number(cell.position, cell.style, number, long_integer.as_deref(), grid)
    }

    fn shared_string(&self, index: &str) -> Option<&str> {
        self.strings.get(index.parse().ok()?)
    }
}

/// Only text can be empty or have spaces of its own.
fn stored_value<'a>(cell: &StoredCell<'a>) -> Option<&'a str> {
    if cell.kind == Kind::Text { cell.value } else { cell.value.map(str::trim_ascii).filter(|value| !value.is_empty()) }
}

fn put_as_text(cell: &StoredCell, value: &str, fault: &str, grid: &mut Grid) -> Result {
    let message = format!("the stored value \"{value:.40}\" {fault}; it was read as text");
    grid.put_flagged(cell.position, Cell::String(value), &message)
}

/// A non-zero integer written out in full, rewritten in JSON's grammar.
fn integer_digits(value: &str) -> Option<String> {
    let sign = if value.starts_with('-') { "-" } else { "" };
    let (whole, fraction) = value.split_once('.').unwrap_or((value, ""));
    let digits = whole.trim_start_matches(['-', '+', '0']);
    let is_integer = digits.bytes().all(|byte| byte.is_ascii_digit()) && fraction.bytes().all(|byte| byte == b'0');
    is_integer.then(|| format!("{sign}{digits}"))
}
