//! Runs of rows: in a module's memory, or copied out of it.

use super::cell::{Cell, RawCell};
use crate::protocol::abi::kind;
use crate::value::Value;
use crate::worker::table::convert::WINDOW;

#[derive(Clone, Copy)]
pub struct Row {
    /// As the file's author sees it.
    pub number: u32,
    /// The index of its first cell.
    pub start: u32,
    pub length: u32,
}

/// Checked rows with no gaps: the n-th cell of a row is in the n-th column.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub rows: &'a [Row],
    pub slots: &'a [RawCell],
    pub memory: &'a [u8],
    /// A bit for each kind of cell that may occur.
    pub kinds: u32,
}

impl<'a> Chunk<'a> {
    #[inline(always)]
    pub fn cell(&self, row: Row, column: usize) -> Cell {
        if column < row.length as usize { Cell::of(self.slots[row.start as usize + column]) } else { Cell::NULL }
    }

    pub fn cells(&self, row: Row) -> impl ExactSizeIterator<Item = Cell> + use<'a> {
        self.slots[row.start as usize..][..row.length as usize].iter().copied().map(Cell::of)
    }

    pub fn row_numbered(&self, number: u32) -> Option<Row> {
        self.rows.binary_search_by_key(&number, |row| row.number).ok().map(|index| self.rows[index])
    }

    pub fn may_hold(&self, kind: u32) -> bool {
        self.kinds & 1 << kind != 0
    }

    pub fn is_bad(&self, row: Row) -> bool {
        self.may_hold(kind::BAD_ROW) && self.cell(row, 0).kind() == kind::BAD_ROW
    }

    /// A cell's text, trimmed; empty if the cell is no text.
    pub fn text(&self, row: Row, column: usize) -> &'a str {
        let cell = self.cell(row, column);
        // Text that is not UTF-8 fails the job when it is converted.
        if cell.is_text() { str::from_utf8(cell.bytes(self.memory)).unwrap_or_default().trim() } else { "" }
    }

    /// Whether a cell holds more than spaces.
    pub fn is_filled(&self, row: Row, column: usize) -> bool {
        let cell = self.cell(row, column);
        !(cell.is_blank() || (cell.is_text() && cell.bytes(self.memory).trim_ascii().is_empty()))
    }

    /// The indexes of a row's filled cells.
    pub fn filled(&self, row: Row) -> impl Iterator<Item = usize> + use<'a> {
        let chunk = *self;
        (0..row.length as usize).filter(move |column| chunk.is_filled(row, *column))
    }

    pub fn with_rows<'r>(&self, rows: &'r [Row]) -> Chunk<'r>
    where
        'a: 'r,
    {
        Chunk { rows, ..*self }
    }
}

/// Rows that must outlive the call that brought them.
#[derive(Default)]
pub struct OwnedChunk {
    rows: Vec<Row>,
    slots: Vec<RawCell>,
    memory: Vec<u8>,
    kinds: u32,
}

impl OwnedChunk {
    pub fn keep(&mut self, chunk: &Chunk<'_>, row: Row) {
        self.keep_cells(row.number, chunk.cells(row).map(|cell| (cell.kind(), cell.bytes(chunk.memory))), chunk.kinds);
    }

    /// Each cell is its kind and its bytes. `kinds` is as for a [`Chunk`].
    pub fn keep_cells<'c>(&mut self, number: u32, cells: impl ExactSizeIterator<Item = (u32, &'c [u8])>, kinds: u32) {
        self.memory.truncate(self.memory.len().saturating_sub(WINDOW));
        self.rows.push(Row { number, start: self.slots.len() as u32, length: cells.len() as u32 });
        for (kind, bytes) in cells {
            self.slots.push(Cell::new(kind, self.memory.len(), bytes.len()).slot());
            self.memory.extend_from_slice(bytes);
        }
        // The fast paths look a little past a cell's end.
        self.memory.extend_from_slice(&[0; WINDOW]);
        self.kinds |= kinds;
    }

    /// Copies a cell's bytes, for [`Self::add_row`]. Any number of rows may then have that cell.
    pub fn add_cell(&mut self, kind: u32, bytes: &[u8]) -> Cell {
        self.memory.truncate(self.memory.len().saturating_sub(WINDOW));
        let cell = Cell::new(kind, self.memory.len(), bytes.len());
        self.memory.extend_from_slice(bytes);
        self.memory.extend_from_slice(&[0; WINDOW]);
        cell
    }

    /// The same for the cell that stands for `value`.
    pub fn add_value(&mut self, value: Value<'_>) -> Cell {
        match value {
            Value::Null => Cell::NULL,
            Value::Uncached => self.add_cell(kind::UNCACHED, &[]),
            Value::Raw(text) => self.add_cell(kind::RAW, text.as_bytes()),
            Value::String(text) => self.add_cell(kind::STRING, text.as_bytes()),
            Value::Number(text) => self.add_cell(kind::NUMBER, text.as_bytes()),
            Value::Decimal(text) => self.add_cell(kind::DECIMAL, text.as_bytes()),
            Value::Json(text) => self.add_cell(kind::JSON, text.as_bytes()),
            Value::Error(text) => self.add_cell(kind::ERROR, text.as_bytes()),
            Value::Bytes(bytes) => self.add_cell(kind::BYTES, bytes),
            Value::Bool(value) => self.add_cell(kind::BOOL, &[value.into()]),
            Value::Int(value) => self.add_cell(kind::INT, &value.to_le_bytes()),
            Value::Float(value) => self.add_cell(kind::FLOAT, &value.to_le_bytes()),
            Value::Date(days) => self.add_cell(kind::DATE, &days.to_le_bytes()),
            Value::Time(nanos) => self.add_cell(kind::TIME, &nanos.to_le_bytes()),
            Value::Timestamp { nanos, zoned: false } => self.add_cell(kind::TIMESTAMP, &nanos.to_le_bytes()),
            Value::Timestamp { nanos, zoned: true } => self.add_cell(kind::TIMESTAMPTZ, &nanos.to_le_bytes()),
            Value::Duration(nanos) => self.add_cell(kind::DURATION, &nanos.to_le_bytes()),
        }
    }

    pub fn add_row(&mut self, number: u32, cells: &[Cell]) {
        self.rows.push(Row { number, start: self.slots.len() as u32, length: cells.len() as u32 });
        self.slots.extend(cells.iter().map(|cell| cell.slot()));
        self.kinds = cells.iter().fold(self.kinds | 1 << kind::NULL, |kinds, cell| kinds | 1 << cell.kind());
        self.memory.resize(self.memory.len().max(WINDOW), 0);
    }

    pub fn chunk(&self) -> Chunk<'_> {
        Chunk { rows: &self.rows, slots: &self.slots, memory: &self.memory, kinds: self.kinds }
    }

    pub fn is_blank(&self) -> bool {
        self.slots.iter().all(|slot| Cell::of(*slot).is_blank())
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.memory.len() + size_of_val(&self.slots[..]) + size_of_val(&self.rows[..])
    }
}
