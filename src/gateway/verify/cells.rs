//! Frames of listed cells: each has a known class, and they come in the order of their places.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_buffer::Buffer;

use super::{Batch, batch, violation};
use crate::model::column::Column;
use crate::model::limits::Limits;
use crate::model::problem::Result;
use crate::protocol::listing::{Class, PARTS};

/// One filled cell, as a module sent it.
#[derive(Debug, Clone, Copy)]
pub struct ListedCell<'a> {
    pub row: u32,
    pub column: u32,
    pub class: Class,
    pub text: &'a str,
    pub number: f64,
}

/// Some of a table's cells, checked.
pub struct Cells(Batch);

impl Cells {
    /// `last` is the row and column of the table's last cell so far.
    pub(super) fn decode(frame: Buffer, last: &mut (u32, u32), limits: &Limits) -> Result<Self> {
        let cells = Self(batch::decode(frame, &PARTS.map(|kind| Column::new("", kind)), limits)?);
        let is_in_range = |part, range: std::ops::Range<i64>| cells.ints(part).iter().all(|int| range.contains(int));
        if !is_in_range(0, 1..1 << 32) || !is_in_range(1, 0..Class::ALL.len() as i64) {
            return Err(violation("a listed cell has no valid column or class"));
        }
        if !cells.iter().all(|cell| std::mem::replace(last, (cell.row, cell.column)) < *last) {
            return Err(violation("listed cells are out of order"));
        }
        Ok(cells)
    }

    fn ints(&self, part: usize) -> &[i64] {
        self.0.arrays()[part].as_primitive::<Int64Type>().values()
    }

    pub fn iter(&self) -> impl Iterator<Item = ListedCell<'_>> {
        let (columns, classes, arrays) = (self.ints(0), self.ints(1), self.0.arrays());
        let (texts, numbers) = (arrays[2].as_string::<i32>(), arrays[3].as_primitive::<Float64Type>());
        self.0.numbers().iter().enumerate().map(move |(index, row)| ListedCell {
            row: *row,
            column: columns[index] as u32,
            class: Class::ALL[classes[index] as usize],
            text: texts.value(index),
            number: numbers.value(index),
        })
    }
}
