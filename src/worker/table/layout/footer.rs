//! `skip_footer`: rows are held back until enough others have followed them.

use std::collections::VecDeque;

use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::worker::table::Flow;
use crate::worker::table::cells::chunk::{Chunk, OwnedChunk};

pub struct SkipFooter {
    rows: u32,
    max_bytes: u64,
    held: VecDeque<OwnedChunk>,
    held_bytes: u64,
    /// Rows at the front of the oldest held chunk that have been passed on.
    released: usize,
    last_row: u32,
}

impl SkipFooter {
    pub fn new(rows: u32, max_bytes: u64) -> Self {
        Self { rows, max_bytes, held: VecDeque::new(), held_bytes: 0, released: 0, last_row: 0 }
    }

    /// The number of the row that `skip_footer` counts from.
    pub fn last_row(&self) -> u32 {
        self.last_row
    }

    /// Passes on the rows that can no longer be in the footer. What is held at the end is the footer.
    pub fn push(&mut self, chunk: Chunk<'_>, mut take: impl FnMut(Chunk<'_>) -> Result<Flow>) -> Result<Flow> {
        self.last_row = chunk.rows.last().map_or(self.last_row, |row| row.number);
        let last = match chunk.rows.last() {
            Some(last) if self.rows > 0 => last,
            _ => return take(chunk),
        };
        let mut kept = OwnedChunk::default();
        chunk.rows.iter().for_each(|row| kept.keep(&chunk, *row));
        self.held_bytes += kept.bytes() as u64;
        self.held.push_back(kept);

        while let Some(oldest) = self.held.front() {
            let held = oldest.chunk();
            let clear = held.rows.partition_point(|row| last.number - row.number >= self.rows);
            if take(held.with_rows(&held.rows[self.released..clear]))? == Flow::Stop {
                return Ok(Flow::Stop);
            }
            self.released = clear;
            if clear < held.rows.len() {
                break;
            }
            self.held_bytes -= oldest.bytes() as u64;
            self.released = 0;
            self.held.pop_front();
        }
        if self.held.len() > 1 && self.held_bytes > self.max_bytes {
            return Err(Problem::over(Limit::Memory, "the rows that `skip_footer` holds back take too much memory"));
        }
        Ok(Flow::Continue)
    }
}
