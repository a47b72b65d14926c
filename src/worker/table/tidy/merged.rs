//! The `merged` step: a value that is merged down several rows stands in each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::value::text::clip;
use crate::worker::table::areas::Area;
use crate::worker::table::cells::chunk::{Chunk, OwnedChunk, Row};
use crate::worker::table::columns::EXAMPLE_LENGTH;
use crate::worker::table::{Flow, Meter, Rules};

/// As many as a sheet has rows.
const MOST_WAITING: usize = 1 << 20;
/// For the values that are copied into one row.
const MOST_ROW_BYTES: usize = 1 << 20;
/// Copies are passed on once they take this much.
const CHUNK_BYTES: usize = 4 << 20;
/// Copying this much is charged as one cell is.
const BYTES_PER_CELL: usize = 64;
/// No header has more rows, so a column's first fill in the table's body is among so many.
const FIRST_FILLS_KEPT: usize = 12;

#[derive(Default)]
pub struct Merged {
    /// The top row, the column's position and the bottom row of each merge that is still to come.
    waiting: BinaryHeap<Reverse<(u32, u32, u32)>>,
    /// By the column's index.
    open: BTreeMap<usize, Source>,
    pub fills: BTreeMap<usize, Fills>,
}

/// The first cell of a merge.
struct Source {
    bottom: u32,
    kind: u32,
    bytes: Vec<u8>,
    example: String,
}

/// The cells that were filled in one column, those of its header included.
#[derive(Default)]
pub struct Fills {
    pub count: u64,
    /// Each with its row.
    pub first: Vec<(u32, String)>,
}

impl Merged {
    pub fn add(&mut self, area: &Area) -> Result {
        if area.rows.end() > area.rows.start() {
            self.waiting.push(Reverse((*area.rows.start(), *area.columns.start(), *area.rows.end())));
        }
        if self.waiting.len() > MOST_WAITING {
            return Err(Problem::over(Limit::Memory, "the table has too many merged cells"));
        }
        Ok(())
    }

    /// Passes the rows on, as they are unless a merge reaches into them.
    pub fn push(
        &mut self,
        chunk: Chunk<'_>,
        (rules, meter): (&Rules, &Meter),
        mut take: impl FnMut(Chunk<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        let last = chunk.rows.last().map_or(0, |row| row.number);
        if self.open.is_empty() && self.waiting.peek().is_none_or(|Reverse((top, ..))| *top > last) {
            return take(chunk);
        }
        let mut filled = OwnedChunk::default();
        for &row in chunk.rows {
            self.open.retain(|_, source| source.bottom >= row.number);
            meter.count(self.fill(&chunk, row, &mut filled)? / BYTES_PER_CELL + self.open.len())?;
            self.open_merges(&chunk, row, rules)?;
            if filled.bytes() > CHUNK_BYTES && take(std::mem::take(&mut filled).chunk())? == Flow::Stop {
                return Ok(Flow::Stop);
            }
        }
        take(filled.chunk())
    }

    /// Returns how many bytes it copied from above.
    fn fill(&mut self, chunk: &Chunk<'_>, row: Row, filled: &mut OwnedChunk) -> Result<usize> {
        let source =
            |column| self.open.get(&column).filter(|_| !chunk.is_bad(row) && chunk.cell(row, column).is_blank());
        let mut copied = 0;
        for (column, source) in self.open.keys().filter_map(|column| Some((*column, source(*column)?))) {
            let fills = self.fills.entry(column).or_default();
            fills.count += 1;
            fills.first.extend((fills.first.len() < FIRST_FILLS_KEPT).then(|| (row.number, source.example.clone())));
            copied += source.bytes.len();
        }
        if copied > MOST_ROW_BYTES {
            return Err(
                Problem::over(Limit::Memory, "the merged values of a row are too long").at(Some(row.number), None)
            );
        }
        let width = self.open.last_key_value().map_or(0, |(column, _)| column + 1).max(row.length as usize);
        let cell = |column| match (source(column), chunk.cell(row, column)) {
            (Some(source), _) => (source.kind, &source.bytes[..]),
            (None, own) => (own.kind(), own.bytes(chunk.memory)),
        };
        filled.keep_cells(row.number, (0..width).map(cell), chunk.kinds);
        Ok(copied)
    }

    fn open_merges(&mut self, chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result {
        while let Some(&Reverse((top, position, bottom))) = self.waiting.peek().filter(|next| next.0.0 <= row.number) {
            self.waiting.pop();
            let is_source = |column: &usize| top == row.number && !chunk.is_bad(row) && chunk.is_filled(row, *column);
            // A cell that several merges claim is copied once, however many they are.
            let column = rules.areas.index(position).filter(is_source);
            let Some(column) = column.filter(|column| !self.open.contains_key(column)) else { continue };
            let cell = chunk.cell(row, column);
            let example = clip(&rules.value(cell, chunk.memory)?.to_text(), EXAMPLE_LENGTH);
            self.open
                .insert(column, Source { bottom, kind: cell.kind(), bytes: cell.bytes(chunk.memory).into(), example });
        }
        Ok(())
    }
}
