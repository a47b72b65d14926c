//! Scans a sheet's records for its cells.

use rowgate_sdk::Result;

use super::records::{Records, append_string, cut_off};
use crate::bytes::{f64_at, rk_at, u8_at, u32_at};
use crate::context::Value;
use crate::damaged;
use crate::grid::Place;

const ROW: u32 = 0;
const BLANK: u32 = 1;
const RK: u32 = 2;
const ERROR: u32 = 3;
const BOOL: u32 = 4;
const REAL: u32 = 5;
const TEXT: u32 = 6;
const SHARED_TEXT: u32 = 7;
const FORMULA_TEXT: u32 = 8;
const FORMULA_REAL: u32 = 9;
const FORMULA_BOOL: u32 = 10;
const FORMULA_ERROR: u32 = 11;
/// The kinds from blank to shared text again, without a column: the cell follows the one before.
const SHORT_BLANK: u32 = 12;
const SHORT_SHARED_TEXT: u32 = 18;
const RICH_TEXT: u32 = 62;
const BEGIN_CELLS: u32 = 145;
const END_CELLS: u32 = 146;

pub struct Cells<'c> {
    records: Records<'c>,
    is_among_cells: bool,
    place: Place,
    /// The text of the latest [`Value::Text`].
    pub text: String,
}

impl<'c> Cells<'c> {
    pub fn new(records: Records<'c>) -> Self {
        Self { records, is_among_cells: false, place: Place::default(), text: String::new() }
    }

    pub fn next(&mut self) -> Result<Option<(Place, Value)>> {
        let impossible = || damaged("a cell has an impossible place");
        while let Some((kind, body)) = self.records.next()? {
            let (kind, column, cell) = match kind {
                BEGIN_CELLS | END_CELLS => {
                    self.is_among_cells = kind == BEGIN_CELLS;
                    continue;
                }
                _ if !self.is_among_cells => continue,
                ROW => {
                    self.place = Place { row: u32_at(body, 0)?.checked_add(1).ok_or_else(impossible)?, column: 0 };
                    continue;
                }
                BLANK..=FORMULA_ERROR | RICH_TEXT => (kind, u32_at(body, 0)?, &body[4..]),
                SHORT_BLANK..=SHORT_SHARED_TEXT => (kind - SHORT_BLANK + BLANK, self.place.column, body),
                _ => continue,
            };
            self.place.column = column.checked_add(1).filter(|_| self.place.row > 0).ok_or_else(impossible)?;
            let style = u32_at(cell, 0)? & 0x00FF_FFFF;
            let value = match kind {
                RK => Value::Number { number: rk_at(cell, 4)?, style },
                REAL | FORMULA_REAL => Value::Number { number: f64_at(cell, 4)?, style },
                ERROR | FORMULA_ERROR => Value::Error(u8_at(cell, 4)?),
                BOOL | FORMULA_BOOL => Value::Bool(u8_at(cell, 4)? != 0),
                SHARED_TEXT => Value::Shared(u32_at(cell, 4)?),
                TEXT | FORMULA_TEXT | RICH_TEXT => {
                    self.text.clear();
                    append_string(cell, 4 + usize::from(kind == RICH_TEXT), &mut self.text)?;
                    Value::Text
                }
                _ => continue,
            };
            return Ok(Some((self.place, value)));
        }
        if self.is_among_cells { Err(cut_off()) } else { Ok(None) }
    }
}
