//! Scans a sheet's records for its cells.

use rowgate_sdk::Result;
use rowgate_sheet::{Census, Layout};

use super::records::{Records, append_string, cut_off};
use crate::bytes::{f64_at, has_flag, rk_at, u8_at, u32_at};
use crate::context::Value;
use crate::damaged;
use crate::grid::Position;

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
const COLUMNS: u32 = 60;
const RICH_TEXT: u32 = 62;
const BEGIN_CELLS: u32 = 145;
pub const END_CELLS: u32 = 146;
const PROPERTIES: u32 = 147;

pub struct Cells<'c> {
    records: Records<'c>,
    is_among_cells: bool,
    position: Position,
    /// The text of the latest [`Value::Text`].
    pub text: String,
    /// Whether the latest cell has a formula.
    pub is_formula: bool,
    /// Hidden rows and columns are added as they are passed.
    pub layout: Layout,
}

impl<'c> Cells<'c> {
    pub fn new(records: Records<'c>, layout: Layout) -> Self {
        Self {
            records,
            is_among_cells: false,
            position: Position::default(),
            text: String::new(),
            is_formula: false,
            layout,
        }
    }

    /// What the formulas have stored. A fault ends the count, and is left for the reading of the cells to find.
    pub fn census(mut self) -> Census {
        let mut census = Census::default();
        while let Ok(Some((position, value))) = self.next() {
            if let Some(stored) = value.as_stored(&self.text).filter(|_| self.is_formula) {
                census.add(position.row, position.column, "", stored);
            }
        }
        census
    }

    pub fn next(&mut self) -> Result<Option<(Position, Value)>> {
        let impossible = || damaged("a cell has an impossible place");
        while let Some((kind, body)) = self.records.next()? {
            let (kind, column, cell) = match kind {
                BEGIN_CELLS | END_CELLS => {
                    self.is_among_cells = kind == BEGIN_CELLS;
                    continue;
                }
                _ if !self.is_among_cells => {
                    note_setting(kind, body, &mut self.layout);
                    continue;
                }
                ROW => {
                    self.position =
                        Position { row: u32_at(body, 0)?.checked_add(1).ok_or_else(impossible)?, column: 0 };
                    if has_flag(body, 11, 0x10) {
                        self.layout.hidden_rows(self.position.row..=self.position.row);
                    }
                    continue;
                }
                BLANK..=FORMULA_ERROR | RICH_TEXT => (kind, u32_at(body, 0)?, &body[4..]),
                SHORT_BLANK..=SHORT_SHARED_TEXT => (kind - SHORT_BLANK + BLANK, self.position.column, body),
                _ => continue,
            };
            if self.position.row == 0 {
                return Err(impossible());
            }
            self.position.column = column.checked_add(1).ok_or_else(impossible)?;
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
            self.is_formula = matches!(kind, FORMULA_TEXT..=FORMULA_ERROR);
            return Ok(Some((self.position, value)));
        }
        if self.is_among_cells { Err(cut_off()) } else { Ok(None) }
    }
}

fn note_setting(kind: u32, body: &[u8], layout: &mut Layout) {
    match (kind, u32_at(body, 0), u32_at(body, 4)) {
        (COLUMNS, Ok(first), Ok(last)) if has_flag(body, 16, 0x01) => {
            layout.hidden_columns(first.saturating_add(1)..=last.saturating_add(1));
        }
        (PROPERTIES, ..) if has_flag(body, 2, 0x01) => layout.filter_mode(),
        _ => {}
    }
}
