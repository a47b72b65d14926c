//! Casting one column of a chunk to a schema's field. A cell that does not fit is null in the frame, and is reported.

use super::Rules;
use super::cell::{Cell, Value, kind};
use super::chunk::{Chunk, Row};
use super::evidence::{Evidence, Seen};
use super::frame::FrameBuffer;
use super::quick::{self, Window};
use super::reading::Reading;
use crate::json_text;
use crate::problem::Result;
use crate::report::{Reject, RejectCode};
use crate::rows::Type;
use crate::schema::{Field, Kind, Scalar};

pub struct Caster<'a> {
    pub chunk: Chunk<'a>,
    /// Past the last column for a field that the file lacks.
    pub column: usize,
    pub field: &'a Field,
    pub kind: Type,
    pub rules: &'a Rules,
    /// Only for the warnings about error cells and formulas.
    pub evidence: &'a mut Evidence,
    pub frame: &'a mut FrameBuffer,
    pub rejects: &'a mut Vec<Reject>,
}

impl<'a> Caster<'a> {
    pub fn run(mut self) -> Result {
        let field = self.field;
        let int = |scalar: Scalar<'_>| if let Scalar::Int(int) = scalar { Some(int) } else { None };
        let is_raw = |cell: Cell| cell.kind() == kind::RAW;
        match self.kind {
            Type::Text | Type::Json | Type::Bytes => self.spans(),
            Type::Bool => {
                // The quick reader takes any mix of cases, such as `tRUE`, and a schema does not.
                let is_usual =
                    |window: &Window, length| [&b"true"[..], b"false", b"TRUE", b"FALSE"].contains(&&window[..length]);
                let has_own_words = field.true_values.is_some() || field.false_values.is_some();
                let quick = |cell: Cell, window: &Window| {
                    quick::boolean(window, cell.length())
                        .filter(|_| is_raw(cell) && !has_own_words && is_usual(window, cell.length()))
                        .map(|value| [value.into()])
                };
                self.fixed(quick, |scalar| Some([u8::from(scalar == Scalar::Bool(true))]))?;
                self.frame.pack_booleans(self.chunk.rows.len());
                Ok(())
            }
            Type::Int => {
                let is_integer = field.kind == Kind::Integer;
                let quick = |cell: Cell, window: &Window| match cell.kind() {
                    kind::RAW | kind::NUMBER if is_integer => {
                        quick::int(window, cell.length(), 18).map(i64::to_le_bytes)
                    }
                    _ => None,
                };
                self.fixed(quick, |scalar| int(scalar).map(i64::to_le_bytes))
            }
            Type::Float => {
                let mark = u8::try_from(field.decimal_char.unwrap_or('.')).ok().filter(u8::is_ascii);
                let quick = |cell: Cell, window: &Window| match cell.kind() {
                    kind::RAW => Some(quick::fraction(window, cell.length(), mark?)?.value.to_le_bytes()),
                    kind::NUMBER => Some(quick::fraction(window, cell.length(), b'.')?.value.to_le_bytes()),
                    _ => None,
                };
                self.fixed(
                    quick,
                    |scalar| if let Scalar::Float(float) = scalar { Some(float.to_le_bytes()) } else { None },
                )
            }
            Type::Decimal { precision, .. } => {
                let decimal =
                    |scalar: Scalar<'_>| if let Scalar::Decimal(decimal) = scalar { Some(decimal) } else { None };
                match precision {
                    ..=Type::NARROW_DECIMAL => {
                        self.fixed(|_, _| None, |scalar| Some(decimal(scalar)?.to_i128()?.to_le_bytes()))
                    }
                    _ => self.fixed(|_, _| None, |scalar| Some(decimal(scalar)?.to_le_bytes())),
                }
            }
            Type::Date => {
                let has_pattern = field.time_pattern().is_some();
                let quick = |cell: Cell, window: &Window| {
                    quick::iso_date(window)
                        .filter(|_| cell.length() == 10 && cell.is_text() && !has_pattern)
                        .map(|days| (days as i32).to_le_bytes())
                };
                self.fixed(quick, |scalar| int(scalar).map(|days| (days as i32).to_le_bytes()))
            }
            Type::Timestamp(_) | Type::TimestampTz(_) => {
                let (zoned, has_pattern) = (matches!(self.kind, Type::TimestampTz(_)), field.time_pattern().is_some());
                let quick = |cell: Cell, window: &Window| {
                    let days = quick::iso_date(window).filter(|_| cell.is_text() && !has_pattern)?;
                    quick::timestamp(window, cell.length(), days, zoned).map(i64::to_le_bytes)
                };
                self.fixed(quick, |scalar| int(scalar).map(i64::to_le_bytes))
            }
            Type::Time(_) | Type::Duration(_) => self.fixed(|_, _| None, |scalar| int(scalar).map(i64::to_le_bytes)),
        }
    }

    #[inline(never)]
    fn fixed<const N: usize>(
        &mut self,
        mut quick: impl FnMut(Cell, &Window) -> Option<[u8; N]>,
        bytes: impl Fn(Scalar<'_>) -> Option<[u8; N]>,
    ) -> Result {
        let chunk = self.chunk;
        let validity = self.frame.bitmap(chunk.rows.len());
        let values = self.frame.part(chunk.rows.len() * N);
        // A missing value such as -999 looks like any other to a quick reader.
        let is_open = !self.field.missing_values().iter().any(|text| self.field.cast(text, self.kind).is_ok());
        let mut index = 0;
        while index < chunk.rows.len() {
            if is_open {
                let places = self.frame.bytes[values.start + index * N..values.end].as_chunks_mut().0;
                index += quick::run_along(chunk.with_rows(&chunk.rows[index..]), self.column, places, &mut quick);
            }
            let Some(&row) = chunk.rows.get(index) else { break };
            let value = self.cast(row)?.and_then(&bytes);
            self.frame.set(validity, values.start, index, value);
            index += 1;
        }
        Ok(())
    }

    fn spans(&mut self) -> Result {
        let chunk = self.chunk;
        let spans = self.frame.spans(chunk.rows.len());
        let is_plain = self.kind == Type::Text && self.field.missing_values().iter().all(String::is_empty);
        let mut index = 0;
        while index < chunk.rows.len() {
            if is_plain {
                index += self.frame.copy_short_texts(&spans, chunk, self.column, index);
            }
            let Some(&row) = chunk.rows.get(index) else { break };
            match self.cast(row)? {
                Some(Scalar::Text(text)) => self.frame.append(text.as_bytes()),
                _ => self.frame.clear_bit(spans.validity, index),
            }
            self.frame.end_span(&spans, index);
            index += 1;
        }
        self.frame.end_spans(&spans, true)
    }

    /// `None` for a missing value, and for one that has been rejected.
    #[inline(never)]
    fn cast(&mut self, row: Row) -> Result<Option<Scalar<'a>>> {
        let cell = self.chunk.cell(row, self.column);
        let value =
            if cell.is_text() { cell.value(self.chunk.memory)? } else { self.rules.value(cell, self.chunk.memory)? };
        let is_missing = |text: &str| {
            let bare = if self.kind == Type::Text { text } else { text.trim() };
            self.field.missing_values().iter().any(|missing| missing == text || missing == bare)
        };
        let cast = match value {
            Value::Null => return Ok(None),
            Value::Error(_) | Value::Uncached => {
                let reading = if value == Value::Uncached { Reading::Uncached } else { Reading::Error };
                self.evidence.observe(&reading, &Seen { row: row.number, value });
                return Ok(None);
            }
            Value::Raw(text) | Value::String(text) if is_missing(text) => return Ok(None),
            Value::Raw(text) | Value::String(text) => self.field.cast(text, self.kind),
            typed => match typed.spelt() {
                spelt if is_missing(&spelt) => return Ok(None),
                spelt => self.field.cast_typed(typed, spelt, self.kind),
            },
        };
        let cast = cast.and_then(|scalar| match &scalar {
            Scalar::Text(json)
                if self.kind == Type::Json && !json_text::is_compact(json, self.rules.limits.nesting) =>
            {
                Err("is nested too deeply".into())
            }
            _ => Ok(scalar),
        });
        let reject = |why: std::borrow::Cow<'_, str>| {
            Reject::of_cell(row.number, &self.field.name, Some(&value.spelt()), RejectCode::Type, &why)
        };
        Ok(cast.map_err(reject).map_err(|reject| self.rejects.push(reject)).ok())
    }
}

/// Whether the first datetime that can be read has an offset.
pub fn starts_zoned(chunk: &Chunk<'_>, column: usize, field: &Field, rules: &Rules) -> bool {
    let zoned = |row: &Row| match rules.value(chunk.cell(*row, column), chunk.memory).ok()? {
        Value::Timestamp { zoned, .. } => Some(zoned),
        Value::Raw(text) | Value::String(text) => {
            [false, true].into_iter().find(|zoned| field.cast(text, field.result_type(*zoned)).is_ok())
        }
        _ => None,
    };
    field.kind == Kind::Datetime && chunk.rows.iter().find_map(zoned) == Some(true)
}
