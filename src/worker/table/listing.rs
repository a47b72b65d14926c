//! Sends a module's filled cells as they are, for a cross-check. `protocol::listing` describes the frames.

use super::FrameSink;
use super::cells::batch::{CellBatch, unordered_rows};
use super::cells::cell::{Cell, sized};
use super::convert::FrameBuffer;
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::protocol::Tag;
use crate::protocol::abi::kind;
use crate::protocol::listing::Class;
use crate::value::Value;
use crate::value::calendar::NANOS_PER_DAY;

const CELLS_PER_FRAME: usize = 8192;
/// Many cells may point at one long string, so a frame also ends once they point at this much.
const BYTES_PER_FRAME: usize = 1 << 20;

/// For one table.
#[derive(Default)]
pub struct Lister {
    last_row: u32,
    /// Each with its row and column.
    waiting: Vec<(u32, u32, Cell)>,
    frame: FrameBuffer,
}

impl Lister {
    pub fn push(&mut self, batch: &CellBatch<'_>, sink: &mut dyn FrameSink) -> Result {
        let mut bytes = 0;
        for (row, cells) in batch.rows_of_cells() {
            if row <= std::mem::replace(&mut self.last_row, row) {
                return Err(unordered_rows());
            }
            let mut column = 0_u32;
            for cell in cells {
                let is_gap = cell.kind() == kind::GAP;
                let width = if is_gap { u32::from_le_bytes(sized(cell.bytes(batch.memory))?) } else { 1 };
                column = column.checked_add(width).ok_or_else(|| Problem::over(Limit::Columns, "a row is too wide"))?;
                if !cell.is_blank() {
                    self.waiting.push((row, column, cell));
                    bytes += cell.length();
                }
                if self.waiting.len() == CELLS_PER_FRAME || bytes > BYTES_PER_FRAME {
                    self.send(batch.memory, sink)?;
                    bytes = 0;
                }
            }
        }
        self.send(batch.memory, sink)
    }

    fn send(&mut self, memory: &[u8], sink: &mut dyn FrameSink) -> Result {
        let Self { waiting, frame, .. } = self;
        if waiting.is_empty() {
            return Ok(());
        }
        let stated = waiting.iter().map(|(.., cell)| classified(*cell, memory)).collect::<Result<Vec<_>>>()?;
        frame.start(waiting.iter().map(|(row, ..)| *row));
        put_numbers(frame, waiting.iter().map(|(_, column, _)| i64::from(*column).to_le_bytes()));
        put_numbers(frame, stated.iter().map(|(class, ..)| (*class as i64).to_le_bytes()));
        let (spans, mut scratch) = (frame.spans(stated.len()), Vec::new());
        for (index, (_, value, _)) in stated.iter().enumerate() {
            frame.append(value.formatted_in(&mut scratch));
            frame.end_span(&spans, index);
        }
        frame.end_spans(&spans, true)?;
        put_numbers(frame, stated.iter().map(|(.., number)| number.to_le_bytes()));
        waiting.clear();
        sink.rows(frame.finish_as(Tag::Cells))
    }
}

fn put_numbers(frame: &mut FrameBuffer, numbers: impl ExactSizeIterator<Item = [u8; 8]>) {
    let (validity, values) = (frame.bitmap(numbers.len()), frame.part(8 * numbers.len()).start);
    numbers.enumerate().for_each(|(index, number)| frame.set(validity, values, index, Some(number)));
}

/// A cell's class, its value in the one kind that stands for that class, and its number.
fn classified(cell: Cell, memory: &[u8]) -> Result<(Class, Value<'_>, f64)> {
    let millis = |nanos: i128| nanos as f64 / 1e6;
    let value = match cell.value(memory)? {
        Value::Date(days) => Value::Timestamp { nanos: i128::from(days) * i128::from(NANOS_PER_DAY), zoned: false },
        Value::Time(nanos) => Value::Duration(nanos.into()),
        other => other,
    };
    let (class, number) = match value {
        _ if cell.kind() == kind::STRAY_QUOTE => (Class::Misquoted, 0.0),
        _ if cell.kind() == kind::BAD_ROW => return Ok((Class::BadRow, shortened(value), 0.0)),
        Value::Int(int) => (Class::Exact, int as f64),
        Value::Number(digits) | Value::Decimal(digits) => (Class::Exact, digits.parse().unwrap_or(f64::NAN)),
        Value::Float(float) => (Class::Float, float),
        Value::Timestamp { nanos, .. } => (Class::Instant, millis(nanos)),
        Value::Duration(nanos) => (Class::Span, millis(nanos)),
        Value::Uncached => (Class::Unknown, 0.0),
        _ => (Class::Text, 0.0),
    };
    Ok((class, value, number))
}

/// The `cell` limit does not hold for a bad row's reason, and the gateway allows any text this many bytes.
fn shortened(reason: Value<'_>) -> Value<'_> {
    const MOST_BYTES: usize = 64;
    if let Value::Raw(text) = reason { Value::Raw(&text[..text.floor_char_boundary(MOST_BYTES)]) } else { reason }
}
