//! Puts values under the right names when some cells are hidden.
//!
//! A browser closes up a row around its hidden cells. The header's hidden columns are kept all the same, so each row
//! is laid out as it is shown and then opened up for them.
//!
//! ```text
//! written                    read
//! (id)   name   qty          id   name   qty
//! (17)   bolt   5            17   bolt   5
//! (18)   (key)  nut   6      18   nut    6
//! Total  11                       Total  11
//! ```

use std::collections::BTreeSet;
use std::ops::Range;

use super::grid::{Grid, Row, Value};

/// A cell that a browser leaves out, whether or not it has a value.
pub struct HiddenCell {
    pub group: u32,
    /// Its rows, in the order of the file.
    pub rows: Range<u32>,
    pub columns: Range<u32>,
    /// The column, as shown, that it stands before.
    pub shown_column: u32,
}

/// Moves the grid's values to their columns, and drops the hidden ones that have none. `header` is the index of the
/// header's last row. Returns the columns in which every value is hidden.
pub fn align(grid: &mut Grid, header: Option<usize>) -> Vec<u32> {
    let widest = || grid.rows.iter().rev().filter(|row| row.values.len() > 1).max_by_key(|row| row.shown_width);
    let Some(model) = header.map(|index| &grid.rows[index]).or_else(widest).cloned() else { return Vec::new() };
    let covering =
        grid.hidden_cells.iter().filter(|cell| cell.group == model.group && cell.rows.contains(&model.place));
    let hidden = Vec::from_iter(covering.flat_map(|cell| cell.columns.clone()).collect::<BTreeSet<_>>());
    let model =
        Model { shown_at: (0..).zip(&hidden).map(|(before, column)| column - before).collect(), hidden, row: model };

    let mut has_shown_value = vec![false; model.hidden.len()];
    for row in &mut grid.rows {
        let first = grid.hidden_cells.partition_point(|cell| cell.rows.start < row.place);
        let count = grid.hidden_cells[first..].partition_point(|cell| cell.rows.start == row.place);
        let cells = &grid.hidden_cells[first..first + count];
        let values = &mut grid.values[row.indexes()];
        if !model.fits_as_written(row, cells) {
            row.values.end = row.values.start + model.move_values(values, cells);
        }
        for value in values[..row.values.len()].iter().filter(|value| value.shown_column.is_some()) {
            if let Ok(index) = model.hidden.binary_search(&value.column) {
                // A title that spans the table may well start in a hidden column.
                has_shown_value[index] |= row.values.len() > 1;
            }
        }
    }
    model.hidden.into_iter().zip(has_shown_value).filter(|(_, is_shown)| !is_shown).map(|(column, _)| column).collect()
}

/// The row that the others are aligned with.
struct Model {
    row: Row,
    /// Its hidden columns, and for each the column, as shown, that it stands before.
    hidden: Vec<u32>,
    shown_at: Vec<u32>,
}

impl Model {
    /// A row with a cell for each column needs no moving, unless it hides other cells than the header and so lines up
    /// with it in a browser.
    fn fits_as_written(&self, row: &Row, cells: &[HiddenCell]) -> bool {
        let hides_alike = || cells.iter().all(|cell| self.hidden.binary_search(&cell.columns.start).is_ok());
        row.width == self.row.width && (row.shown_width != self.row.shown_width || hides_alike())
    }

    /// Returns how many of the values are kept, which then come first.
    fn move_values(&self, values: &mut [Value], cells: &[HiddenCell]) -> u32 {
        const DROPPED: u32 = u32::MAX;
        for value in values.iter_mut() {
            value.column = match value.shown_column {
                Some(shown) => shown + self.shown_at.partition_point(|at| *at <= shown) as u32,
                None => self.hidden_column(value.column, cells).unwrap_or(DROPPED),
            };
        }
        values.sort_by_key(|value| value.column);
        values.partition_point(|value| value.column != DROPPED) as u32
    }

    /// The second hidden cell before some shown column belongs to the header's second one there, if it has one.
    fn hidden_column(&self, written: u32, cells: &[HiddenCell]) -> Option<u32> {
        let own = cells.binary_search_by_key(&written, |cell| cell.columns.start).ok()?;
        let shown = cells[own].shown_column;
        let rank = own.checked_sub(cells.partition_point(|cell| cell.shown_column < shown))?;
        let index = self.shown_at.partition_point(|at| *at < shown) + rank;
        (self.shown_at.get(index) == Some(&shown)).then(|| self.hidden[index])
    }
}
