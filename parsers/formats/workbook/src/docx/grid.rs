//! One table's values, each in the column of Word's grid where its cell starts.

use std::collections::BTreeMap;
use std::ops::Range;

use rowgate_choice::Content;
use rowgate_sdk::{Error, Limit, Result};
use rowgate_xml::Reader;

use super::text::{Doubt, Remarks, Span};
use super::{is_on, number, value};

/// In twentieths of a point. No letter fits in a column under 2.6 mm.
const SLIVER_WIDTH: u32 = 150;
/// Bounds the work for a wide cell.
const MAX_SLIVERS_IN_A_CELL: usize = 8;

#[derive(Default)]
pub struct Grid {
    pub title: Option<String>,
    pub caption_above: Option<Span>,
    pub caption_below: Option<Span>,
    /// Whether it stands in a cell or a text box.
    pub is_inner: bool,
    /// For each column, whether it only makes up for borders that nearly line up, and so holds no value of its own.
    pub slivers: Vec<bool>,
    /// Where each row's values end.
    pub row_ends: Vec<usize>,
    /// How many rows at the top are repeated on each page.
    pub header_rows: usize,
    pub values: Vec<Value>,
    /// In the order of their first rows.
    pub merges: Vec<Merge>,
    /// By its first column, the latest of the merges that may go on downwards.
    open_merges: BTreeMap<u32, usize>,
    /// Values in the tables inside this one, and cells of this one that hold such tables.
    nested_values: usize,
    cells_with_tables: usize,
}

/// Here and in a [`Merge`], rows and columns count from 0.
pub struct Value {
    pub column: u32,
    pub text: Span,
    pub remarks: Remarks,
}

pub struct Merge {
    pub rows: Range<u32>,
    pub columns: Range<u32>,
    text: Span,
}

#[derive(Default)]
pub struct Row {
    pub cells: Vec<Cell>,
    pub is_deleted: bool,
    is_header: bool,
    columns_before: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub text: Span,
    pub remarks: Remarks,
    pub nested_values: usize,
    pub is_deleted: bool,
    more_columns: u32,
    across: Option<Merging>,
    down: Option<Merging>,
}

#[derive(Clone, Copy, PartialEq)]
enum Merging {
    Starts,
    Continues,
}

impl Grid {
    /// Reads a `tblPr`.
    pub fn read_properties(&mut self, xml: &mut Reader) -> Result {
        if xml.next_child_named(xml.element(), "tblCaption")? {
            self.title = Some(value(xml)?.trim().to_owned()).filter(|title| !title.is_empty());
        }
        Ok(())
    }

    /// Reads a `tblGrid`, which comes before the rows.
    pub fn read_columns(&mut self, xml: &mut Reader) -> Result {
        let columns = xml.element();
        while self.row_ends.is_empty() && xml.next_child_named(columns, "gridCol")? {
            let [width] = xml.attributes(["w"])?;
            self.slivers
                .push(width.and_then(|width| width.parse().ok()).is_some_and(|width: u32| width < SLIVER_WIDTH));
        }
        Ok(())
    }

    /// `text` is what the cells' spans lie in.
    pub fn add_row(&mut self, mut row: Row, text: &str, max_columns: u64) -> Result {
        row.cells.dedup_by(|next, cell| cell.take_in(next, text));
        let mut column = row.columns_before;
        for cell in row.cells {
            let end = column.saturating_add(cell.more_columns).saturating_add(1);
            if u64::from(end) > max_columns {
                return Err(Error::limit_exceeded(Limit::Columns, format_args!("a table has {end} columns or more")));
            }
            self.add_cell(cell, column..end, text);
            column = end;
        }
        self.header_rows += usize::from(row.is_header && self.header_rows == self.row_ends.len());
        self.row_ends.push(self.values.len());
        Ok(())
    }

    fn add_cell(&mut self, mut cell: Cell, columns: Range<u32>, text: &str) {
        let (row, column) = (self.row_ends.len() as u32, columns.start);
        // Every cell keeps a column, since some libraries give all of them a token width.
        if let Some(slivers) = self.slivers.get_mut(column as usize..).filter(|slivers| !slivers.is_empty()) {
            slivers[0] &= slivers.iter().take(columns.len().min(MAX_SLIVERS_IN_A_CELL)).any(|is_sliver| !is_sliver);
        }
        if cell.down == Some(Merging::Continues)
            && let Some(above) = self.open_merges.get(&column).map(|index| &mut self.merges[*index])
            && above.rows.end == row
        {
            above.rows.end += 1;
            let doubt = covered(cell.text, above.text, text);
            cell = Cell { remarks: Remarks { doubt, is_ticked: None }, ..Cell::default() };
        } else if cell.down.is_some() || columns.len() > 1 {
            self.open_merges.extend(cell.down.map(|_| (column, self.merges.len())));
            self.merges.push(Merge { rows: row..row + 1, columns, text: cell.text });
        }
        if !cell.text.is_empty() || cell.remarks.doubt.is_some() {
            self.values.push(Value { column, text: cell.text, remarks: cell.remarks });
            self.nested_values += cell.nested_values;
            self.cells_with_tables += usize::from(cell.nested_values > 0);
        }
    }

    /// With those in the tables inside it.
    pub fn value_count(&self) -> usize {
        self.values.len() - self.cells_with_tables + self.nested_values
    }

    pub fn content(&self) -> Content {
        match self.values.len() - self.cells_with_tables {
            0 if self.nested_values == 0 => Content::Blank,
            own if own == 0 || (self.nested_values > own && self.header_rows == 0) => {
                Content::Layout { has_own_values: own > 0 }
            }
            // A frame around a note.
            1 => Content::NoRows,
            _ => Content::Data,
        }
    }
}

impl Row {
    /// Reads a `trPr`.
    pub fn read_properties(&mut self, xml: &mut Reader) -> Result {
        let properties = xml.element();
        while xml.next_child(properties)? {
            match xml.name() {
                "gridBefore" => self.columns_before = number(xml)?.unwrap_or(0),
                "tblHeader" => self.is_header = is_on(xml)?,
                "del" => self.is_deleted = true,
                _ => {}
            }
        }
        Ok(())
    }
}

impl Cell {
    /// Reads a `tcPr`.
    pub fn read_properties(&mut self, xml: &mut Reader) -> Result {
        let merging =
            |xml: &Reader| value(xml).map(|kind| if kind == "restart" { Merging::Starts } else { Merging::Continues });
        let properties = xml.element();
        while xml.next_child(properties)? {
            match xml.name() {
                "gridSpan" => self.more_columns = number(xml)?.unwrap_or(1).saturating_sub(1),
                "hMerge" => self.across = Some(merging(xml)?),
                "vMerge" => self.down = Some(merging(xml)?),
                "cellDel" => self.is_deleted = true,
                _ => {}
            }
        }
        Ok(())
    }

    /// Widens the cell by the next one, if that continues it.
    fn take_in(&mut self, next: &Self, text: &str) -> bool {
        let continues = self.across.is_some() && next.across == Some(Merging::Continues);
        if continues {
            self.more_columns = self.more_columns.saturating_add(next.more_columns).saturating_add(1);
            self.remarks.doubt = self.remarks.doubt.or(covered(next.text, self.text, text));
        }
        continues
    }
}

/// Libraries often write a merged cell's text into each of its parts, and then nothing is lost.
fn covered(part: Span, first: Span, text: &str) -> Option<Doubt> {
    (!part.is_empty() && part.of(text) != first.of(text)).then_some(Doubt::Covered)
}
