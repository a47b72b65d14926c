//! Holds the cells of a sheet that was not written in order, so that they can be sent in order.

use std::ops::Range;

use rowgate_sdk::Result;

use crate::damaged;
use crate::grid::Position;

/// Together these keep a sheet well inside the default memory limit.
const MAX_CELLS: usize = 1 << 21;
const MAX_TEXT_BYTES: usize = 64 << 20;

/// `T` is what a format knows of a cell besides its text.
pub struct Sorter<T> {
    cells: Vec<(Position, T, Range<usize>)>,
    text: String,
}

pub struct Sorted<'s, T> {
    pub position: Position,
    pub cell: T,
    pub text: &'s str,
    /// Whether something else was written to the same place earlier.
    pub overwrites: bool,
}

impl<T: Copy + PartialEq> Sorter<T> {
    pub fn new() -> Self {
        Self { cells: Vec::new(), text: String::new() }
    }

    pub fn push(&mut self, position: Position, cell: T, text: &str) -> Result {
        let start = self.text.len();
        if self.cells.len() == MAX_CELLS || start + text.len() > MAX_TEXT_BYTES {
            return Err(position.locate(damaged("a sheet's cells are out of order, and too many to sort")));
        }
        self.text.push_str(text);
        self.cells.push((position, cell, start..self.text.len()));
        Ok(())
    }

    /// The last cell written to each place.
    pub fn sorted(&mut self) -> impl Iterator<Item = Sorted<'_, T>> {
        self.cells.sort_by_key(|(position, ..)| *position);
        let all_text = self.text.as_str();
        self.cells.chunk_by(|one, other| one.0 == other.0).filter_map(move |same_position| {
            let ((position, cell, range), earlier) = same_position.split_last()?;
            let text = &all_text[range.clone()];
            let overwrites = earlier.iter().any(|(_, other, range)| other != cell || all_text[range.clone()] != *text);
            Some(Sorted { position: *position, cell: *cell, text, overwrites })
        })
    }
}
