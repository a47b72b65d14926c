//! Rows and columns that are left out before anything else sees them: those outside `range`, and with `hidden=skip`
//! those that the file hides. Without that option, the rows that a filter hides are counted.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::cell::{Cell, RawCell};
use super::chunk::{Chunk, Row};
use crate::model::limits::Limit;
use crate::model::options::Treatment;
use crate::model::problem::{Problem, Result};
use crate::model::range::Block;
use crate::model::remedy::Remedy;
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::{count, grouped};
use crate::worker::table::areas::{Area, AreaKind};
use crate::worker::table::infer::stats::Tally;

/// Twice what a sheet can have. A module that marks rows as it goes never has many waiting.
const MOST_WAITING_RUNS: usize = 1 << 20;

#[derive(Default)]
pub struct Hidden {
    /// The `hidden` option.
    treatment: Option<Treatment>,
    range: Option<Block>,
    /// Rows leave out their trailing empty cells.
    is_ragged: bool,
    /// The first and last row of each run that is still to come.
    runs: BinaryHeap<Reverse<(u32, u32)>>,
    /// The last row of the runs that have begun.
    until: u32,
    /// The first and last position of each run of columns.
    column_runs: Vec<(u32, u32)>,
    /// Whether each column is shown. It is settled at the first row, and empty if all are.
    is_shown: Vec<bool>,
    has_rows: bool,
    filtered: Tally,
    rows: Vec<Row>,
    slots: Vec<RawCell>,
}

impl Hidden {
    pub fn new(treatment: Option<Treatment>, range: Option<Block>, is_ragged: bool) -> Self {
        let outside = |Block { left, right, .. }| [(1, left - 1), (right.saturating_add(1), Block::OPEN)];
        let column_runs =
            range.into_iter().flat_map(outside).filter(|(first, last)| first <= last && *first < Block::OPEN);
        Self { treatment, range, is_ragged, column_runs: column_runs.collect(), ..Self::default() }
    }

    /// Whether any of an area's cells are inside the range.
    pub fn reaches(&self, Area { rows, columns, .. }: &Area) -> bool {
        self.range.is_none_or(|Block { top, bottom, left, right }| {
            top <= *rows.end() && *rows.start() <= bottom && left <= *columns.end() && *columns.start() <= right
        })
    }

    pub fn add(&mut self, Area { kind, rows, columns }: Area) -> Result {
        match (kind, self.treatment) {
            (AreaKind::FilteredRows, None) | (AreaKind::FilteredRows | AreaKind::HiddenRows, Some(Treatment::Skip)) => {
                self.runs.push(Reverse(rows.into_inner()));
            }
            (AreaKind::HiddenColumns, Some(Treatment::Skip)) if !self.has_rows => {
                self.column_runs.push(columns.into_inner());
            }
            _ => {}
        }
        if self.runs.len() + self.column_runs.len() > MOST_WAITING_RUNS {
            return Err(Problem::over(Limit::Memory, "the table has too many runs of hidden rows or columns"));
        }
        Ok(())
    }

    /// Call it before each batch. The first time, it returns the positions of the columns that stay, if some go.
    pub fn settle_columns(&mut self, most_columns: u64) -> Option<Vec<u32>> {
        self.has_rows = true;
        let mut runs = std::mem::take(&mut self.column_runs);
        if runs.is_empty() {
            return None;
        }
        runs.sort_unstable_by_key(|run| Reverse(*run));
        let (positions, mut until) = (1..=most_columns as u32, 0);
        let is_shown = |position| {
            while let Some((_, last)) = runs.pop_if(|(first, _)| *first <= position) {
                until = until.max(last);
            }
            position > until
        };
        self.is_shown = positions.clone().map(is_shown).collect();
        Some(positions.filter(|position| self.is_shown[*position as usize - 1]).collect())
    }

    /// What is left of `chunk`.
    pub fn apply<'a>(&'a mut self, mut chunk: Chunk<'a>) -> Chunk<'a> {
        if let Some(Block { top, bottom, .. }) = self.range {
            let [start, end] = [top - 1, bottom].map(|last| chunk.rows.partition_point(|row| row.number <= last));
            chunk.rows = &chunk.rows[start..end];
        }
        let is_past_all = self.runs.is_empty() && chunk.rows.first().is_none_or(|row| row.number > self.until);
        if is_past_all && self.is_shown.is_empty() {
            return chunk;
        }
        self.rows.clear();
        self.slots.clear();
        for &row in chunk.rows {
            let is_hidden = self.hides(row.number);
            self.filtered.add_if(is_hidden, row.number);
            if !(is_hidden && self.treatment == Some(Treatment::Skip)) {
                self.keep(&chunk, row);
            }
        }
        Chunk { rows: &self.rows, slots: if self.is_shown.is_empty() { chunk.slots } else { &self.slots }, ..chunk }
    }

    /// Rows must be asked about in order.
    fn hides(&mut self, number: u32) -> bool {
        while let Some(&Reverse((_, last))) = self.runs.peek().filter(|Reverse((first, _))| *first <= number) {
            self.until = self.until.max(last);
            self.runs.pop();
        }
        number <= self.until
    }

    fn keep(&mut self, chunk: &Chunk<'_>, row: Row) {
        if self.is_shown.is_empty() {
            return self.rows.push(row);
        }
        // A bad row's cells are its reason and its text, and stand in no column.
        let (is_bad, start) = (chunk.is_bad(row), self.slots.len());
        let cells =
            || chunk.cells(row).zip(&self.is_shown).filter(|(_, is_shown)| **is_shown || is_bad).map(|(cell, _)| cell);
        if cells().any(|cell| !cell.is_blank()) {
            self.slots.extend(cells().map(|cell| cell.slot()));
            while self.slots.pop_if(|slot| self.is_ragged && !is_bad && Cell::of(*slot).is_blank()).is_some() {}
            self.rows.push(Row { number: row.number, start: start as u32, length: (self.slots.len() - start) as u32 });
        }
    }

    pub fn warning(&self) -> Option<Warning> {
        let row = self.filtered.first_row().filter(|_| self.treatment.is_none())?;
        let message = format!(
            "read {} that a filter hides, starting with row {}; set `hidden` to skip to leave them out",
            count(self.filtered.count, "row"),
            grouped(row.into())
        );
        let remedies = [("Leave out hidden rows and columns", "skip"), ("Keep hidden rows and columns", "keep")];
        let warning = Warning::new(WarningCode::HiddenRows, message).at(Some(row), None).times(self.filtered.count);
        Some(warning.remedies(remedies.map(|(label, value)| Remedy::new(label, "hidden", value))))
    }
}
