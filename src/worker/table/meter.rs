//! Counts cells, padding included, so that a small file cannot keep the table stage busy while nothing is sent.

use std::cell::Cell;

use super::HEAD_BYTES;
use crate::model::limits::{Budget, Limit};
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};

pub struct Meter {
    cells: Cell<u64>,
    /// Those for which the module has not yet been charged fuel.
    unbilled: Cell<u64>,
    most: u64,
    limit: Limit,
}

impl Meter {
    /// What the host charges for handling one cell.
    pub const FUEL_PER_CELL: u64 = 8;

    pub(super) fn new(options: &Options, budget: &Budget) -> Self {
        let (most, limit) = match options.limit {
            // Most rows are never held, so only the work counts.
            Some(_) => (budget.fuel() / Self::FUEL_PER_CELL, Limit::Fuel),
            // The allowance is for the head, which is converted twice.
            None => (budget.result() / 2 + 4 * HEAD_BYTES as u64, Limit::Result),
        };
        Self { cells: 0.into(), unbilled: 0.into(), most, limit }
    }

    pub(super) fn count(&self, cells: usize) -> Result {
        self.cells.set(self.cells.get() + cells as u64);
        self.unbilled.set(self.unbilled.get() + cells as u64);
        if self.cells.get() > self.most {
            return Err(Problem::over(self.limit, "the table has too many cells, counting the empty ones"));
        }
        Ok(())
    }

    pub(super) fn take_unbilled(&self) -> u64 {
        self.unbilled.take()
    }
}
