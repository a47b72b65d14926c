//! Blocks of cells that a file's author has named, for the `range` option to choose from.

use std::ops::RangeInclusive;

use serde::Serialize;

use crate::error::clip;

/// An Excel table or a named range, for [`Output::list_regions`](crate::Output::list_regions).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Region {
    name: String,
    position: usize,
    top: u32,
    bottom: u32,
    left: u32,
    right: u32,
}

impl Region {
    /// rowgate keeps this many for a file.
    pub const MOST: usize = 200;

    /// `index` is its table's among the listed ones. Rows and columns count from 1.
    pub fn new(name: &str, index: usize, rows: RangeInclusive<u32>, columns: RangeInclusive<u32>) -> Self {
        let ((top, bottom), (left, right)) = (rows.into_inner(), columns.into_inner());
        Self { name: clip(name), position: index + 1, top, bottom, left, right }
    }

    /// Its table's index among the listed ones.
    pub fn index(&self) -> usize {
        self.position - 1
    }

    /// Whether `range` names it. Case does not matter, as in a spreadsheet.
    pub fn is_named(&self, range: &str) -> bool {
        self.name.to_lowercase() == range.to_lowercase()
    }
}
