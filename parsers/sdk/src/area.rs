//! What a file's author marked in a grid, besides the values.

use std::ops::RangeInclusive;

use serde::Serialize;

/// What the format says of a block of cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AreaKind {
    /// They name the columns, as a row of `<th>` or the first row of an Excel table does.
    Header,
    /// They are records, so the first of them is no header.
    Records,
    /// They total the rows above.
    Totals,
    /// They are merged into one cell, whose value stands in the first.
    Merged,
    /// The author hid these whole rows.
    HiddenRows,
    /// A filter hides these whole rows.
    FilteredRows,
    /// The author hid these whole columns.
    HiddenColumns,
}

/// A block of cells, for [`TableWriter::mark`](crate::TableWriter::mark). Rows and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(into = "(AreaKind, u32, u32, u32, u32)")]
#[non_exhaustive]
pub struct Area {
    /// What the format says of it.
    pub kind: AreaKind,
    /// Its rows, as the file's author sees them.
    pub rows: RangeInclusive<u32>,
    /// Its columns.
    pub columns: RangeInclusive<u32>,
}

impl Area {
    const ALL: RangeInclusive<u32> = 1..=u32::MAX;

    /// The cells in these rows and columns.
    pub fn new(kind: AreaKind, rows: RangeInclusive<u32>, columns: RangeInclusive<u32>) -> Self {
        Self { kind, rows, columns }
    }

    /// Whole rows.
    pub fn rows(kind: AreaKind, rows: RangeInclusive<u32>) -> Self {
        Self::new(kind, rows, Self::ALL)
    }

    /// Whole columns.
    pub fn columns(kind: AreaKind, columns: RangeInclusive<u32>) -> Self {
        Self::new(kind, Self::ALL, columns)
    }

    /// Takes in the rows of `next` if they follow straight on, so that a run of hidden rows costs one area.
    pub(crate) fn extend_by(&mut self, next: &Self) -> bool {
        let follows = self.kind == next.kind
            && self.kind != AreaKind::Merged
            && self.columns == next.columns
            && self.rows.end().checked_add(1) == Some(*next.rows.start());
        if follows {
            self.rows = *self.rows.start()..=*next.rows.end();
        }
        follows
    }
}

impl From<Area> for (AreaKind, u32, u32, u32, u32) {
    fn from(Area { kind, rows, columns }: Area) -> Self {
        (kind, *rows.start(), *rows.end(), *columns.start(), *columns.end())
    }
}
