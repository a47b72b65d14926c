//! Sends a table's rows, with what the document says of them.

use std::ops::RangeInclusive;

use rowgate_sdk::{Area, AreaKind, Cell, Result, TableWriter, TextKind, Warning, WarningCode};

use super::grid::{Grid, Value};

/// More repeated rows than this mean that the author had the whole table selected.
const MAX_HEADER_ROWS: usize = 8;

pub fn write(grid: &Grid, text: &str, table: &mut TableWriter) -> Result {
    if let Some(rows) = header(grid) {
        table.mark(Area::rows(AreaKind::Header, rows))?;
    }
    let slivers: Vec<_> =
        (0..).zip(&grid.slivers).filter_map(|(column, is_sliver)| is_sliver.then_some(column)).collect();
    let place = |column: u32| column - slivers.partition_point(|sliver| *sliver < column) as u32;
    let (mut table, mut merges) = (table.lender(), grid.merges.iter().peekable());
    for (row, values) in (1..).zip(rows(grid)) {
        while let Some(merge) = merges.next_if(|merge| merge.rows.start < row) {
            let (left, right) = (place(merge.columns.start) + 1, place(merge.columns.end));
            if (row, left) != (merge.rows.end, right) {
                table.mark(Area::new(AreaKind::Merged, row..=merge.rows.end, left..=right))?;
            }
        }
        let mut next = 0;
        for value in values {
            let (column, shown) = (place(value.column), value.text.of(text));
            table.push(Cell::Gap(column - next));
            next = column + 1;
            match (value.remarks.is_ticked, shown) {
                (Some(is_ticked), "☒" | "☐") => table.push(Cell::Bool(is_ticked)),
                (_, "") => table.push(Cell::Null),
                _ => table.lend(TextKind::Raw, shown.as_bytes()),
            }
            if let Some(doubt) = value.remarks.doubt {
                table.output().warn(Warning::new(WarningCode::BadCell, doubt.message()).at_row(row).at_column(next))?;
            }
        }
        if !values.is_empty() {
            table.end_row(row)?;
        }
    }
    table.finish()
}

fn rows(grid: &Grid) -> impl Iterator<Item = &[Value]> {
    grid.row_ends.iter().scan(0, |start, end| Some(&grid.values[std::mem::replace(start, *end)..*end]))
}

/// The rows that are repeated on each page, without a title above the names or a group's name below them.
fn header(grid: &Grid) -> Option<RangeInclusive<u32>> {
    if grid.header_rows > MAX_HEADER_ROWS || grid.header_rows == grid.row_ends.len().max(2) {
        return None;
    }
    let is_wide = rows(grid).any(|values| values.len() > 1);
    let repeated = (1..).zip(rows(grid)).take(grid.header_rows);
    let mut with_names = repeated.filter(|(_, values)| values.len() > usize::from(is_wide)).map(|(row, _)| row);
    let first = with_names.next()?;
    Some(first..=with_names.last().unwrap_or(first))
}
