//! What the format says of some of a grid's cells: that they are a header, totals, merged or hidden.

use std::ops::RangeInclusive;

use serde::Deserialize;

/// These are only evidence, so any beyond this many of a kind are let go.
const MOST_OF_A_KIND: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AreaKind {
    Header,
    Records,
    Totals,
    Merged,
    HiddenRows,
    FilteredRows,
    HiddenColumns,
    #[serde(other)]
    Unknown,
}

/// Rows and columns count from 1, as the file's author sees them.
#[derive(Debug, Clone, Deserialize)]
#[serde(from = "(AreaKind, u32, u32, u32, u32)")]
pub struct Area {
    pub kind: AreaKind,
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<u32>,
}

impl From<(AreaKind, u32, u32, u32, u32)> for Area {
    fn from((kind, top, bottom, left, right): (AreaKind, u32, u32, u32, u32)) -> Self {
        Self { kind, rows: top..=bottom, columns: left..=right }
    }
}

/// The areas that bear on a table's layout.
#[derive(Default)]
pub struct Areas {
    /// For each kind up to [`AreaKind::Merged`].
    by_kind: [Vec<Area>; 4],
    /// The file's position of each column, where some have been left out.
    pub positions: Option<Vec<u32>>,
}

impl Areas {
    pub fn add(&mut self, area: Area) {
        if let Some(known) = self.by_kind.get_mut(area.kind as usize).filter(|known| known.len() < MOST_OF_A_KIND) {
            known.push(area);
        }
    }

    pub fn of_kind(&self, kind: AreaKind) -> &[Area] {
        &self.by_kind[kind as usize]
    }

    pub fn covers_row(&self, kind: AreaKind, number: u32) -> bool {
        self.of_kind(kind).iter().any(|area| area.rows.contains(&number))
    }

    /// Of the column that stands at `position` in the file, unless it has been left out.
    pub fn index(&self, position: u32) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.binary_search(&position).ok(),
            None => (position as usize).checked_sub(1),
        }
    }

    /// Where the column at `index` stands in the file, from 1.
    pub fn position(&self, index: usize) -> u32 {
        self.positions.as_ref().and_then(|positions| positions.get(index).copied()).unwrap_or(index as u32 + 1)
    }
}
