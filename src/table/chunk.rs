//! Runs of rows: in a module's memory, or copied out of it.

use super::cell::{Cell, Slot, kind};
use super::quick::WINDOW;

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
    pub slots: &'a [Slot],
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

    pub fn may_hold(&self, kind: u32) -> bool {
        self.kinds & 1 << kind != 0
    }

    pub fn is_bad(&self, row: Row) -> bool {
        self.may_hold(kind::BAD_ROW) && self.cell(row, 0).kind() == kind::BAD_ROW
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
pub struct Kept {
    rows: Vec<Row>,
    slots: Vec<Slot>,
    memory: Vec<u8>,
    kinds: u32,
}

impl Kept {
    pub fn keep(&mut self, chunk: &Chunk<'_>, row: Row) {
        self.memory.truncate(self.memory.len().saturating_sub(WINDOW));
        self.rows.push(Row { start: self.slots.len() as u32, ..row });
        for cell in chunk.cells(row) {
            self.slots.push(Cell::new(cell.kind(), self.memory.len(), cell.length()).slot());
            self.memory.extend_from_slice(cell.bytes(chunk.memory));
        }
        // The quick readers look a little past a cell's end.
        self.memory.extend_from_slice(&[0; WINDOW]);
        self.kinds |= chunk.kinds;
    }

    pub fn chunk(&self) -> Chunk<'_> {
        Chunk { rows: &self.rows, slots: &self.slots, memory: &self.memory, kinds: self.kinds }
    }

    /// Roughly the memory that it takes.
    pub fn bytes(&self) -> usize {
        self.memory.len() + size_of_val(&self.slots[..]) + size_of_val(&self.rows[..])
    }
}
