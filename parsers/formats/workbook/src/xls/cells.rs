//! Scans a sheet's records for its cells, in the order that they were written.

use rowgate_sdk::Result;
use rowgate_sheet::Placeholders;

use super::obsolete;
use super::records::{Charset, Record, Substream};
use crate::bytes::{array_at, f64_at, rk_at, u8_at, u16_at, u32_at};
use crate::context::Value;
use crate::grid::Position;

const NUMBER: u16 = 0x0203;
const RK: u16 = 0x027E;
pub const RK_RUN: u16 = 0x00BD;
const SHARED_LABEL: u16 = 0x00FD;
pub const LABEL: u16 = 0x0204;
const RICH_LABEL: u16 = 0x00D6;
const BOOL_OR_ERROR: u16 = 0x0205;
/// Some writers use the numbers that earlier versions gave this record, with today's layout.
pub const FORMULAS: [u16; 3] = [0x0006, 0x0206, 0x0406];
const FORMULA_TEXT: u16 = 0x0207;
/// Shared, array and table formulas, which stand between a formula and its text, and continuations.
const FORMULA_DETAILS: [u16; 5] = [0x04BC, 0x00BC, 0x0221, 0x0236, 0x003C];

pub struct Cells<'s> {
    records: Substream<'s>,
    charset: &'s Charset,
    /// What is left of a run of numbers, each a style and an RK, and where the next one stands.
    run: &'s [[u8; 6]],
    run_position: Position,
    /// The text of the latest [`Value::Text`].
    pub text: String,
    /// Whether the latest cell has a formula.
    pub is_formula: bool,
}

impl<'s> Cells<'s> {
    pub fn new(sheet: &'s [u8], charset: &'s Charset) -> Self {
        Self {
            records: Substream::new(sheet),
            charset,
            run: &[],
            run_position: Position::default(),
            text: String::new(),
            is_formula: false,
        }
    }

    pub fn next(&mut self) -> Result<Option<(Position, Value)>> {
        self.text.clear();
        self.is_formula = false;
        loop {
            if let Some((cell, rest)) = self.run.split_first() {
                let position = self.run_position;
                (self.run, self.run_position.column) = (rest, position.column + 1);
                return Ok(Some((position, Value::Number { number: rk_at(cell, 2)?, style: u16_at(cell, 0)?.into() })));
            }
            let Some(record) = self.records.next()? else { return Ok(None) };
            let body = record.body;
            let value = match record.kind {
                NUMBER => number(body, f64_at(body, 6)?)?,
                RK => number(body, rk_at(body, 6)?)?,
                RK_RUN => {
                    self.run_position = position(body)?;
                    self.run = body[4..].as_chunks().0;
                    continue;
                }
                SHARED_LABEL => Value::Shared(u32_at(body, 6)?),
                LABEL | RICH_LABEL => self.text_at(record, 6)?,
                BOOL_OR_ERROR if u8_at(body, 7)? == 0 => Value::Bool(body[6] != 0),
                BOOL_OR_ERROR => Value::Error(body[6]),
                kind if FORMULAS.contains(&kind) => self.formula_result(record)?,
                // Passing over the cells of Excel 2 would lose them in silence.
                0x0002..=0x0005 if body.len() >= 8 => return Err(obsolete()),
                _ => continue,
            };
            return Ok(Some((position(body)?, value)));
        }
    }

    /// As [`Self::next`], but a formula that has a placeholder gives [`Value::Uncached`].
    #[inline]
    pub fn next_without(&mut self, placeholders: &Placeholders) -> Result<Option<(Position, Value)>> {
        let mut next = self.next();
        if self.is_formula
            && let Ok(Some((position, value))) = &mut next
        {
            *value = value.unless_placeholder(*position, &self.text, placeholders);
        }
        next
    }

    fn formula_result(&mut self, formula: Record) -> Result<Value> {
        self.is_formula = true;
        Ok(match array_at::<8>(formula.body, 6)? {
            [0, .., 0xFF, 0xFF] => {
                let mut following =
                    std::iter::successors(Record::first(formula.rest), |record| Record::first(record.rest));
                match following.find(|record| !FORMULA_DETAILS.contains(&record.kind)) {
                    Some(record) if record.kind == FORMULA_TEXT => self.text_at(record, 0)?,
                    _ => Value::Uncached,
                }
            }
            [1, _, value, .., 0xFF, 0xFF] => Value::Bool(value != 0),
            [2, _, code, .., 0xFF, 0xFF] => Value::Error(code),
            [3, .., 0xFF, 0xFF] if may_be_text(formula.body) => Value::Text,
            [.., 0xFF, 0xFF] => Value::Uncached,
            bytes => number(formula.body, f64::from_le_bytes(bytes))?,
        })
    }

    fn text_at(&mut self, record: Record, offset: usize) -> Result<Value> {
        self.charset.append_long(record, offset, &mut self.text).map(|()| Value::Text)
    }
}

/// Writers that do not calculate store empty text as every result. That shows where a formula can only give a number:
/// where it consists of references and numbers, and ends in arithmetic or a sum.
fn may_be_text(formula: &[u8]) -> bool {
    let length = u16_at(formula, 20).unwrap_or(0);
    let mut tokens = formula.get(22..22 + usize::from(length)).unwrap_or_default();
    let mut is_number = false;
    while !tokens.is_empty() {
        let length;
        (length, is_number) = match *tokens {
            [0x03..=0x07 | 0x12..=0x14, ..] => (1, tokens[0] != 0x12),
            [0x15, ..] => (1, is_number),
            [0x1E, ..] => (3, true),
            [0x1F, ..] => (9, true),
            [0x24 | 0x44 | 0x64, ..] => (5, false),
            [0x25 | 0x45 | 0x65, ..] => (9, false),
            // SUM of one argument; then COUNT, SUM, AVERAGE, MIN and MAX.
            [0x19, 0x10, ..] | [0x22 | 0x42 | 0x62, _, 0 | 4..=7, 0, ..] => (4, true),
            _ => return true,
        };
        let Some(rest) = tokens.get(length..) else { return true };
        tokens = rest;
    }
    !is_number
}

/// The first and last place that [`Cells`] will give for a record, if it gives any.
#[inline(always)]
pub fn places(Record { kind, body, .. }: Record) -> Option<(Position, Position)> {
    let further = match kind {
        NUMBER | RK | SHARED_LABEL | LABEL | RICH_LABEL | BOOL_OR_ERROR => 0,
        RK_RUN => (body.len().checked_sub(4)? / 6).checked_sub(1)? as u32,
        _ if FORMULAS.contains(&kind) => 0,
        _ => return None,
    };
    let first = position(body).ok()?;
    Some((first, Position { column: first.column + further, ..first }))
}

fn number(cell: &[u8], number: f64) -> Result<Value> {
    Ok(Value::Number { number, style: u16_at(cell, 4)?.into() })
}

#[inline(always)]
fn position(cell: &[u8]) -> Result<Position> {
    Ok(Position { row: u32::from(u16_at(cell, 0)?) + 1, column: u32::from(u16_at(cell, 2)?) + 1 })
}
