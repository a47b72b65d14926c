//! What the rest of an Excel workbook adds to a cell, whichever format holds it: shared text, and what a number means.

use rowgate_sdk::{Cell, Result};
use rowgate_sheet::{Epoch, NumberFormat, Placeholders, Reading, Stored};

use crate::damaged;
use crate::grid::{Grid, Position};
use crate::shared_strings::{SharedStrings, is_lossy};

#[derive(Default)]
pub struct Context {
    pub strings: SharedStrings,
    /// Each cell style's number format.
    pub formats: Vec<NumberFormat>,
    pub epoch: Epoch,
}

/// A cell of a binary workbook. The text of [`Value::Text`] travels beside it.
#[derive(Clone, Copy, PartialEq)]
pub enum Value {
    Number { number: f64, style: u32 },
    Shared(u32),
    Text,
    Bool(bool),
    Error(u8),
    Uncached,
}

impl Value {
    /// What a formula with this value has stored, if anything.
    pub fn as_stored(self, text: &str) -> Option<Stored> {
        match self {
            Self::Uncached => None,
            Self::Number { number: 0.0, .. } => Some(Stored::MaybePlaceholder),
            Self::Text if text.is_empty() => Some(Stored::MaybePlaceholder),
            _ => Some(Stored::Result),
        }
    }

    /// A formula's value, unless it only stands in for one.
    pub fn unless_placeholder(self, position: Position, text: &str, placeholders: &Placeholders) -> Self {
        let is_placeholder = self.as_stored(text) == Some(Stored::MaybePlaceholder)
            && placeholders.contains(position.row, position.column, true);
        if is_placeholder { Self::Uncached } else { self }
    }
}

impl Context {
    pub fn is_empty_text(&self, value: Value, text: &str) -> bool {
        match value {
            Value::Shared(index) => self.strings.get(index as usize) == Some(""),
            Value::Text => text.is_empty(),
            _ => false,
        }
    }

    /// Adds a binary workbook's cell to the grid, unless it is blank.
    pub fn put_value<'s>(
        &'s self,
        position: Position,
        value: Value,
        text: &str,
        grid: &mut Grid<'_, '_, 's>,
    ) -> Result {
        const LOST: &str = "a cell's text is damaged: it has a long run of NULs, or a character that could not be \
            decoded and was read as U+FFFD";
        match value {
            Value::Number { number, style } if number.is_finite() => {
                self.put_number(position, style as usize, number, None, grid)
            }
            Value::Number { .. } => grid.put(position, Cell::Error("#NUM!")),
            Value::Shared(index) => match self.strings.get(index as usize) {
                Some("") => Ok(()),
                Some(text) if self.strings.is_lossy(index as usize) => {
                    grid.put_flagged(position, Cell::String(text), LOST)
                }
                Some(text) => grid.put_shared(position, text),
                None => Err(position.locate(damaged(format_args!("a cell's text, number {index}, is missing")))),
            },
            Value::Text if text.is_empty() => Ok(()),
            Value::Text if is_lossy(text) => grid.put_flagged(position, Cell::String(text), LOST),
            Value::Text => grid.put(position, Cell::String(text)),
            Value::Bool(value) => grid.put(position, Cell::Bool(value)),
            Value::Error(code) => grid.put(position, Cell::Error(error_name(code))),
            Value::Uncached => grid.put(position, Cell::Uncached),
        }
    }

    /// `long_integer` is the number's digits, where the file has more of them than a double does.
    #[inline(always)]
    pub fn put_number(
        &self,
        position: Position,
        style: usize,
        number: f64,
        long_integer: Option<&str>,
        grid: &mut Grid,
    ) -> Result {
        let plain = long_integer.map_or(Cell::Float(number), Cell::Number);
        match self.format(style) {
            Some(NumberFormat::Plain) => grid.put(position, plain),
            Some(format) => {
                put_reading(position, Reading::of_number(number, long_integer, format, self.epoch), number, plain, grid)
            }
            None => grid.put_flagged(
                position,
                plain,
                "a cell's style is missing; it was read as a number, but may be a date",
            ),
        }
    }

    pub fn format(&self, style: usize) -> Option<&NumberFormat> {
        match self.formats.get(style) {
            // A workbook without styles still has the default one.
            None if style == 0 => Some(&NumberFormat::Plain),
            format => format,
        }
    }
}

#[inline(always)]
fn put_reading(position: Position, reading: Reading, number: f64, plain: Cell, grid: &mut Grid) -> Result {
    match reading {
        Reading::Number => grid.put(position, plain),
        Reading::Code(code) => grid.put(position, Cell::String(&code)),
        Reading::Moment(cell) => grid.put(position, cell),
        Reading::Doubtful(cell, message) => grid.put_flagged(position, cell, message),
        Reading::NoDate => {
            let message = format!("{number:?} is formatted as a date, but is none; it was read as a number");
            grid.put_flagged(position, plain, &message)
        }
    }
}

fn error_name(code: u8) -> &'static str {
    match code {
        0x00 => "#NULL!",
        0x07 => "#DIV/0!",
        0x0F => "#VALUE!",
        0x17 => "#REF!",
        0x1D => "#NAME?",
        0x24 => "#NUM!",
        0x2A => "#N/A",
        0x2B => "#GETTING_DATA",
        _ => "#UNKNOWN!",
    }
}
