//! Sends a table's rows, with what its markup says of them.

use std::ops::Range;

use rowgate_sdk::{Area, AreaKind, Cell, Lender, Result, TableWriter, TextKind, Warning, WarningCode};

use super::cell_text::slice;
use super::grid::{Detail, Grid, Row, Section, Value};
use super::stored::{Stored, Tally};
use super::{alignment, headings};

pub fn write(grid: &mut Grid, text: &[u8], table: &mut TableWriter) -> Result {
    grid.rows.sort_by_key(|row| row.section);
    let header = headings::find(grid, text).unwrap_or_default();
    if !header.is_empty() {
        table.mark(Area::rows(AreaKind::Header, header.start as u32 + 1..=header.end as u32))?;
    }
    let mut hidden_columns = std::mem::take(&mut grid.hidden_columns);
    if !grid.hidden_cells.is_empty() {
        hidden_columns
            .extend(alignment::align(grid, header.clone().last()).into_iter().map(|column| column..column + 1));
    }
    for columns in hidden_columns.into_iter().filter(|columns| !columns.is_empty()) {
        table.mark(Area::columns(AreaKind::HiddenColumns, columns.start + 1..=columns.end))?;
    }
    let mut writer = Writer { grid, text, header, tallies: tallies(grid), has_warned: false };
    let mut table = table.lender();
    let mut number = 0;
    for group in grid.rows.chunk_by(|above, below| above.group == below.group) {
        let group_end = number + group.len() as u32;
        for row in group {
            number += 1;
            if !row.values.is_empty() {
                writer.row(row, number..group_end + 1, &mut table)?;
            }
        }
    }
    table.finish()
}

/// One for each column, if any cell has a stored value.
fn tallies(grid: &Grid) -> Vec<Tally> {
    let mut tallies = Vec::new();
    for value in grid.rows.iter().take_while(|_| grid.has_stored_values).flat_map(|row| grid.values_of(row)) {
        let column = value.column as usize;
        tallies.resize(tallies.len().max(column + 1), Tally::default());
        tallies[column].add(value.detail.as_ref().and_then(|detail| detail.stored.as_ref()));
    }
    tallies
}

struct Writer<'g> {
    grid: &'g Grid,
    text: &'g [u8],
    header: Range<usize>,
    tallies: Vec<Tally>,
    has_warned: bool,
}

impl<'g> Writer<'g> {
    /// `rows` are the numbers from this row to the end of its section, beyond which no cell spans.
    fn row(&mut self, row: &Row, rows: Range<u32>, table: &mut Lender<'_, '_, 'g>) -> Result {
        let number = rows.start;
        if row.section == Section::Foot {
            table.mark(Area::rows(AreaKind::Totals, number..=number))?;
        }
        if row.is_hidden && !self.header.contains(&(number as usize - 1)) {
            table.mark(Area::rows(AreaKind::FilteredRows, number..=number))?;
        }
        let mut next = 0;
        for value in self.grid.values_of(row) {
            if value.column > next {
                table.push(Cell::Gap(value.column - next));
            }
            match &value.detail {
                None => table.lend(TextKind::Raw, slice(self.text, &value.text)),
                Some(detail) => self.detailed_cell(value, detail, &rows, table)?,
            }
            next = value.column + 1;
        }
        table.end_row(number)
    }

    fn detailed_cell(&mut self, value: &Value, detail: &Detail, rows: &Range<u32>, table: &mut TableWriter) -> Result {
        let (row, column, [across, down]) = (rows.start, value.column + 1, detail.span);
        let (last_row, last_column) = (row.saturating_add(down).min(rows.end) - 1, value.column.saturating_add(across));
        if (last_row, last_column) != (row, column) {
            table.mark(Area::new(AreaKind::Merged, row..=last_row, column..=last_column))?;
        }
        let text = String::from_utf8_lossy(slice(self.text, &value.text));
        if let Some(Stored::WrongNumber(stored)) = detail.stored
            && !std::mem::replace(&mut self.has_warned, true)
        {
            let message = format_args!(
                "a cell shows \"{text:.40}\", which was read, but stores {stored:?} for Excel; \
                 if that is the value, save the file from Excel as xlsx"
            );
            table.output().warn(Warning::new(WarningCode::Assumed, message).at_row(row).at_column(column))?;
        }
        table.push(match &detail.stored {
            Some(stored) => self.tallies[value.column as usize].cell(stored, &text),
            None => Cell::Raw(&text),
        });
        Ok(())
    }
}
