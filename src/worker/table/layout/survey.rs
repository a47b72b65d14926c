//! What a grid holds besides its table: other tables, or only prose.

use std::ops::Range;

use super::look::{COLUMNS_CONSULTED, Look};
use super::start::Grid;
use crate::model::problem::Result;
use crate::model::range::Block;
use crate::worker::table::cells::chunk::Row;
use crate::worker::table::vocabulary::{self, Familiar};

/// A grid with more runs of rows is spaced out, and is not searched further.
const MOST_BANDS: usize = 50;
/// A table has at least this many columns.
const FEWEST_COLUMNS: usize = 2;
const MOST_ROWS_OF_PROSE: usize = 200;
/// So many rows in a run, each with several cells, are a table.
const FEWEST_TABLE_ROWS: usize = 2;
/// A line of prose has this many words, and a value seldom has.
const FEWEST_WORDS: usize = 3;

/// The tables that blank rows and columns set apart, if there are several. Unless `is_whole`, more rows follow.
///
/// ```text
/// sku;units;;currency;rate          A1:B3 and D1:E2
/// K1;5;;EUR;1.1
/// K2;8
///
/// town;people                       A5:B6, since it starts with names. Other rows would go on with A1:B3.
/// Leeds;536
/// ```
pub fn blocks(grid: &Grid<'_>, is_whole: bool) -> Result<Vec<Block>> {
    let (mut blocks, mut unread) = (Vec::<Block>::new(), grid.rows.len());
    for band in grid.rows.chunk_by(|above, row| row.number == above.number + 1).take(MOST_BANDS) {
        unread -= band.len();
        for columns in filled_runs(grid, band) {
            let filled = |row: &Row| {
                columns.clone().filter(|column| grid.chunk.is_filled(*row, *column)).take(FEWEST_COLUMNS).count()
            };
            let Some(top) = band.iter().position(|row| filled(row) == FEWEST_COLUMNS) else { continue };
            let bottom = band.iter().rposition(|row| filled(row) > 0).unwrap_or(top);
            let [left, right] = [columns.start, columns.end - 1].map(|column| grid.rules.areas.position(column));
            let block = Block { top: band[top].number, bottom: band[bottom].number, left, right };
            if top < bottom && are_names(grid, [band[top], band[top + 1]], columns)? {
                blocks.push(block);
            } else if let Some(above) = blocks.iter_mut().rfind(|above| above.left <= right && left <= above.right) {
                (above.bottom, above.left, above.right) =
                    (block.bottom.max(above.bottom), above.left.min(left), above.right.max(right));
            }
        }
    }
    if !is_whole || unread > 0 {
        let last_read = grid.rows[grid.rows.len() - unread - 1].number;
        blocks.iter_mut().filter(|block| block.bottom == last_read).for_each(|block| block.bottom = Block::OPEN);
    }
    Ok(if blocks.len() > 1 { blocks } else { Vec::new() })
}

/// The runs of columns that some row of `band` fills. Very wide rows are taken for one table.
fn filled_runs(grid: &Grid<'_>, band: &[Row]) -> Vec<Range<usize>> {
    let width = band.iter().map(|row| row.length as usize).max().unwrap_or(0);
    let is_filled =
        |column: &usize| width > COLUMNS_CONSULTED || band.iter().any(|row| grid.chunk.is_filled(*row, *column));
    let filled: Vec<_> = (0..width).filter(is_filled).collect();
    filled.chunk_by(|left, right| left + 1 == *right).map(|run| run[0]..run[0] + run.len()).collect()
}

/// Whether the first row has only words and years, and either a word above a value or familiar names.
fn are_names(grid: &Grid<'_>, [row, next]: [Row; 2], columns: Range<usize>) -> Result<bool> {
    let (mut familiar, mut is_above_a_value) = (0, false);
    for column in columns.take(COLUMNS_CONSULTED) {
        let look = |row| Look::of(grid.chunk.cell(row, column), grid.chunk, grid.rules);
        let Some(name) = look(row)? else { continue };
        if !name.is_word() && !name.is_year() {
            return Ok(false);
        }
        is_above_a_value = is_above_a_value
            || look(next)?.is_some_and(|below| !below.is_word() && (name.is_word() || !below.is_year()));
        if !is_above_a_value {
            familiar += usize::from(vocabulary::familiar(grid.chunk.text(row, column)) == Familiar::All);
        }
    }
    Ok(is_above_a_value || familiar >= FEWEST_COLUMNS)
}

/// Whether a whole grid is lines of text and labelled values.
///
/// ```text
/// prose                               a list
/// Sales by branch, 2024               comment
///                                     Came a day late
/// Published:;14 March                 All was well
/// ```
pub fn is_prose(grid: &Grid<'_>) -> bool {
    let rows = 0..grid.rows.len();
    let cells = |index: usize| grid.chunk.filled(grid.rows[index]).take(FEWEST_COLUMNS + 1).count();
    let is_labelled = |index: usize| cells(index) <= FEWEST_COLUMNS && grid.is_labelled(index);
    let is_tabular = |index: usize| cells(index) >= FEWEST_COLUMNS && !is_labelled(index);
    let starts_a_table =
        |index: usize| (index..index + FEWEST_TABLE_ROWS).all(|index| rows.contains(&index) && is_tabular(index));
    if rows.len() > MOST_ROWS_OF_PROSE || rows.clone().any(starts_a_table) {
        return false;
    }
    let is_a_line =
        |index: &usize| is_labelled(*index) || grid.texts(*index).any(|text| text.split(' ').count() >= FEWEST_WORDS);
    let is_a_list = rows.len() > 1 && !is_a_line(&0) && !(1..rows.len()).any(|index| grid.follows_gap(index));
    !is_a_list && rows.clone().filter(is_a_line).count() * 2 >= rows.len()
}
