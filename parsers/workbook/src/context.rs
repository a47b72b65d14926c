//! What the rest of an Excel workbook adds to a cell, whichever format holds it: shared text, and what a number means.

use std::collections::BTreeMap;

use rowgate_sdk::{Cell, Result};

use crate::damaged;
use crate::dates::{self, Epoch};
use crate::grid::{Grid, Place};
use crate::number_format::{NumberFormat, pad};

/// From here on, a double does not hold every integer.
pub const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;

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

impl Context {
    pub fn is_empty_text(&self, value: Value, text: &str) -> bool {
        match value {
            Value::Shared(index) => self.strings.get(index as usize) == Some(""),
            Value::Text => text.is_empty(),
            _ => false,
        }
    }

    /// Adds a binary workbook's cell to the grid, unless it is blank.
    pub fn put_value<'s>(&'s self, place: Place, value: Value, text: &str, grid: &mut Grid<'_, '_, 's>) -> Result {
        const LOST: &str = "a cell's text has a character that could not be decoded; it was read as U+FFFD";
        match value {
            Value::Number { number, style } if number.is_finite() => {
                self.put_number(place, style as usize, number, None, grid)
            }
            Value::Number { .. } => grid.put(place, Cell::Error("#NUM!")),
            Value::Shared(index) => match self.strings.get(index as usize) {
                Some("") => Ok(()),
                Some(text) if self.strings.is_flawed(index as usize) => {
                    grid.put_flagged(place, Cell::String(text), LOST)
                }
                Some(text) => grid.put_shared(place, text),
                None => Err(place.locate(damaged(format_args!("a cell's text, number {index}, is missing")))),
            },
            Value::Text if text.is_empty() => Ok(()),
            Value::Text if is_flawed(text) => grid.put_flagged(place, Cell::String(text), LOST),
            Value::Text => grid.put(place, Cell::String(text)),
            Value::Bool(value) => grid.put(place, Cell::Bool(value)),
            Value::Error(code) => grid.put(place, Cell::Error(error_name(code))),
            Value::Uncached => grid.put(place, Cell::Uncached),
        }
    }

    /// `long_integer` is the number's digits, where the file has more of them than a double does.
    #[inline(always)]
    pub fn put_number(
        &self,
        place: Place,
        style: usize,
        number: f64,
        long_integer: Option<&str>,
        grid: &mut Grid,
    ) -> Result {
        let plain = long_integer.map_or(Cell::Float(number), Cell::Number);
        match self.format(style) {
            Some(NumberFormat::Plain) => grid.put(place, plain),
            Some(NumberFormat::Padded(pattern)) => match long_integer {
                Some(digits) if number > 0.0 => grid.put(place, Cell::String(&pad(pattern, digits))),
                None if number.fract() == 0.0 && (0.0..EXACT_INTEGERS).contains(&number) => {
                    grid.put(place, Cell::String(&pad(pattern, &(number as u64).to_string())))
                }
                _ => grid.put(place, plain),
            },
            Some(format) => match dates::from_serial(number, format, self.epoch) {
                Some(moment) => grid.put(place, moment),
                None => {
                    let message = format!("{number:?} is formatted as a date, but is none; it was read as a number");
                    grid.put_flagged(place, plain, &message)
                }
            },
            None => {
                grid.put_flagged(place, plain, "a cell's style is missing; it was read as a number, but may be a date")
            }
        }
    }

    pub fn format(&self, style: usize) -> Option<&NumberFormat> {
        // A workbook without styles still has the default one.
        self.formats.get(style).or((style == 0).then_some(&NumberFormat::Plain))
    }
}

/// The number formats that a workbook defines and that its cell styles use, which may come in either order.
#[derive(Default)]
pub struct Styles {
    defined: BTreeMap<u32, NumberFormat>,
    used: Vec<u32>,
}

impl Styles {
    pub fn define(&mut self, id: u32, code: &str) {
        self.defined.insert(id, NumberFormat::from_code(code));
    }

    pub fn add_style(&mut self, format_id: u32) {
        self.used.push(format_id);
    }

    pub fn formats(&self) -> Vec<NumberFormat> {
        let format = |id: &u32| self.defined.get(id).cloned().unwrap_or_else(|| NumberFormat::built_in(*id));
        self.used.iter().map(format).collect()
    }
}

/// All the strings end to end, so that each costs one offset and no allocation.
#[derive(Default)]
pub struct SharedStrings {
    text: String,
    ends: Vec<usize>,
    /// The indexes, rising, of those that lost a character in decoding.
    flawed: Vec<usize>,
}

impl SharedStrings {
    /// Adds the string that `append` writes.
    pub fn add(&mut self, append: impl FnOnce(&mut String) -> Result) -> Result {
        append(&mut self.text)?;
        self.ends.push(self.text.len());
        Ok(())
    }

    /// As [`Self::add`], for text that is decoded on the way.
    pub fn add_decoded(&mut self, append: impl FnOnce(&mut String) -> Result) -> Result {
        let start = self.text.len();
        self.add(append)?;
        if is_flawed(&self.text[start..]) {
            self.flawed.push(self.ends.len() - 1);
        }
        Ok(())
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        self.text.get(start..end)
    }

    fn is_flawed(&self, index: usize) -> bool {
        self.flawed.binary_search(&index).is_ok()
    }
}

fn is_flawed(text: &str) -> bool {
    !text.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER)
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
