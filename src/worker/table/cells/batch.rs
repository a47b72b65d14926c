//! A batch from a module: checked, then cut into chunks of bounded size with the gaps spelt out.

use super::cell::{Cell, RawCell, sized};
use super::chunk::{Chunk, Row};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::protocol::abi::kind;
use crate::value::text::grouped;
use crate::worker::table::{Flow, Meter, Rules};

const CHUNK_BYTES: u64 = 4 << 20;
const CHUNK_CELLS: usize = 512 * 1024;

/// Holding one means that every cell lies inside `memory`, has a known kind, and is within the `cell` limit.
pub struct CellBatch<'m> {
    rows: &'m [[u8; 8]],
    slots: &'m [RawCell],
    pub(in crate::worker::table) memory: &'m [u8],
    kinds: u32,
    /// The bytes that the cells point at.
    pub bytes: u64,
}

impl<'m> CellBatch<'m> {
    pub fn check(memory: &'m [u8], rows: &'m [[u8; 8]], slots: &'m [RawCell], max_cell: u64) -> Result<Self> {
        // Only sums and ors, which the compiler does for several cells at once.
        let (mut any, mut bytes, mut outside) = (0, 0_u64, 0);
        for cell in slots.iter().copied().map(Cell::of) {
            any |= u64::from_le_bytes(cell.slot());
            bytes += cell.length() as u64;
            // The top bit is set if the cell ends past the memory's end.
            outside |= memory.len().wrapping_sub(cell.address() + cell.length());
        }
        let any = Cell::of(any.to_le_bytes());
        let kinds = match any.kind() {
            ..kind::GAP => (1 << kind::GAP) - 1,
            _ => slots.iter().fold(0_u32, |kinds, slot| kinds | 1 << Cell::of(*slot).kind()),
        };
        let batch = Self { rows, slots, memory, kinds, bytes };
        if batch.rows().map(|(_, count)| count as u64).sum::<u64>() != slots.len() as u64 {
            return Err(Problem::parser_failed("sent rows whose cell counts do not add up"));
        }
        if kinds >> (kind::BAD_ROW + 1) != 0 {
            return Err(Problem::parser_failed("sent a cell of an unknown kind"));
        }
        if outside.cast_signed() < 0 {
            return Err(Problem::parser_failed("pointed outside its memory"));
        }
        if any.length() as u64 > max_cell {
            batch.check_lengths(max_cell)?;
        }
        Ok(batch)
    }

    fn check_lengths(&self, max_cell: u64) -> Result {
        let mut cells = self.slots.iter().copied().map(Cell::of);
        for (number, count) in self.rows() {
            if cells.by_ref().take(count).any(|cell| cell.length() as u64 > max_cell && cell.kind() != kind::BAD_ROW) {
                let what = format!("row {} has a cell that is too large", grouped(number.into()));
                return Err(Problem::over(Limit::Cell, what).at(Some(number), None));
            }
        }
        Ok(())
    }

    /// Each row's number and cells, gaps among them.
    pub(in crate::worker::table) fn rows_of_cells(&self) -> impl Iterator<Item = (u32, impl Iterator<Item = Cell>)> {
        let mut slots = self.slots;
        self.rows().map(move |(number, count)| {
            let own = slots.split_off(..count).expect("the counts were checked");
            (number, own.iter().copied().map(Cell::of))
        })
    }

    fn rows(&self) -> impl Iterator<Item = (u32, usize)> {
        self.rows.iter().map(|row| u64::from_le_bytes(*row)).map(|row| (row as u32, (row >> 32) as usize))
    }
}

/// Its buffers last from one batch to the next.
#[derive(Default)]
pub struct Chunker {
    last_number: u32,
    rows: Vec<Row>,
    dense: Vec<RawCell>,
}

impl Chunker {
    /// Leaves out the rows that `skip_rows` names, and a grid's blank rows. A lone empty string is no blank row: it is
    /// how a table of one column writes a null.
    pub fn split(
        &mut self,
        batch: &CellBatch<'_>,
        rules: &Rules,
        meter: &Meter,
        mut take: impl FnMut(Chunk<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        let has_gaps = batch.kinds & 1 << kind::GAP != 0;
        let is_heavy = batch.bytes > CHUNK_BYTES.min(rules.limits.row_bytes());
        let skipped = rules.options.skip_rows.unwrap_or(0);
        let (mut next, mut chunk_bytes) = (0, 0);
        for (number, count) in batch.rows() {
            if number <= self.last_number {
                return Err(unordered_rows());
            }
            self.last_number = number;
            let (mut start, mut slots) = (next, &batch.slots[next..next + count]);
            next += count;
            let is_filled = |slot: &RawCell| !Cell::of(*slot).is_blank();
            let is_lone_null =
                || matches!(slots, [slot] if Cell::of(*slot).kind() == kind::STRING) && !rules.traits.ragged;
            if number <= skipped || (rules.is_grid && !slots.iter().any(is_filled) && !is_lone_null()) {
                continue;
            }
            if rules.traits.ragged {
                slots = &slots[..slots.iter().rposition(is_filled).map_or(0, |last| last + 1)];
            }
            if is_heavy {
                chunk_bytes += weigh(number, slots, rules)?;
            }
            let mut length = slots.len();
            if has_gaps {
                start = self.dense.len();
                length = self.expand_gaps(slots, batch.memory, rules.limits.columns)?;
                meter.count(length.saturating_sub(slots.len()) / 8)?;
            }
            if length as u64 > rules.limits.columns {
                let what = format!("row {} has too many cells", grouped(number.into()));
                return Err(Problem::over(Limit::Columns, what).at(Some(number), None));
            }
            self.rows.push(Row { number, start: start as u32, length: length as u32 });
            if chunk_bytes > CHUNK_BYTES || self.dense.len() + self.rows.len() > CHUNK_CELLS {
                chunk_bytes = 0;
                if self.hand_over(batch, has_gaps, &mut take)? == Flow::Stop {
                    return Ok(Flow::Stop);
                }
            }
        }
        self.hand_over(batch, has_gaps, &mut take)
    }

    /// Returns the row's width; past `most` it stops early.
    fn expand_gaps(&mut self, slots: &[RawCell], memory: &[u8], most: u64) -> Result<usize> {
        let start = self.dense.len();
        for &slot in slots {
            let cell = Cell::of(slot);
            if cell.kind() == kind::GAP {
                let nulls = u64::from(u32::from_le_bytes(sized(cell.bytes(memory))?)).min(most + 1);
                self.dense.resize(self.dense.len() + nulls as usize, Cell::NULL.slot());
            } else {
                self.dense.push(slot);
            }
            if (self.dense.len() - start) as u64 > most {
                break;
            }
        }
        Ok(self.dense.len() - start)
    }

    fn hand_over(
        &mut self,
        batch: &CellBatch<'_>,
        has_gaps: bool,
        take: &mut impl FnMut(Chunk<'_>) -> Result<Flow>,
    ) -> Result<Flow> {
        let slots = if has_gaps { &self.dense } else { batch.slots };
        let flow = take(Chunk { rows: &self.rows, slots, memory: batch.memory, kinds: batch.kinds });
        self.rows.clear();
        self.dense.clear();
        flow
    }
}

pub fn unordered_rows() -> Problem {
    Problem::parser_failed("sent row numbers that do not rise from 1")
}

/// Many cells may point at one long string, so a row can be far larger than the module's memory.
fn weigh(number: u32, slots: &[RawCell], rules: &Rules) -> Result<u64> {
    let bytes = slots.iter().map(|slot| Cell::of(*slot).length() as u64).sum();
    if bytes > rules.limits.row_bytes() {
        let what = format!("row {} alone takes over a quarter of the memory", grouped(number.into()));
        return Err(Problem::over(Limit::Memory, what).at(Some(number), None));
    }
    Ok(bytes)
}
