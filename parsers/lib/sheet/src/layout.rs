//! What a sheet's author marked besides the values: tables, filters, merged cells, and hidden rows and columns.

use std::ops::RangeInclusive;

use rowgate_sdk::{Area, AreaKind, Result, TableWriter, Warning, WarningCode};

/// How many areas of a sheet are passed on. Hidden rows have a count of their own, so that a report with merged cells in
/// every row cannot crowd them out. It lets every other row of the longest sheet be hidden.
const MAX_AREAS: usize = 1 << 16;
const MAX_HIDDEN_RUNS: usize = 1 << 19;
const MAX_FILTERS: usize = 64;

/// A rectangle of cells, counted from 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Block {
    pub rows: RangeInclusive<u32>,
    pub columns: RangeInclusive<u32>,
}

impl Block {
    /// From the first and last row and the first and last column, counted from 0 as binary formats do.
    pub fn from_indexes(indexes: [u32; 4]) -> Self {
        let [top, bottom, left, right] = indexes.map(|index| index.saturating_add(1));
        Self { rows: top..=bottom, columns: left..=right }
    }

    /// Reads a reference such as `A1:C9`, `$A$1:$C$9` or `B2`.
    pub fn from_reference(reference: &str) -> Option<Self> {
        let corner = |corner: &str| {
            let (letters, digits) = corner.split_at(corner.find(|symbol: char| symbol.is_ascii_digit())?);
            let column = letters.trim_matches(['$', ' ']).chars().try_fold(0_u32, |column, letter| {
                column.checked_mul(26)?.checked_add(letter.to_digit(36)?.checked_sub(9)?)
            })?;
            Some((digits.trim_end().parse::<u32>().ok()?, column))
        };
        let (first, last) = reference.split_once(':').unwrap_or((reference, reference));
        let ((top, left), (bottom, right)) = (corner(first)?, corner(last)?);
        Some(Self { rows: top..=bottom, columns: left..=right }).filter(Self::is_sound)
    }

    fn is_sound(&self) -> bool {
        [&self.rows, &self.columns].iter().all(|range| *range.start() > 0 && !range.is_empty())
    }
}

/// Gathers a sheet's areas, in any order, until they are [sent](Layout::send). One that makes no sense is dropped.
#[derive(Default)]
pub struct Layout {
    areas: Vec<Area>,
    area_count: usize,
    hidden_rows: Vec<RangeInclusive<u32>>,
    hidden_run_count: usize,
    last_hidden_row: Option<u32>,
    /// The rows under each filter that has criteria.
    filtered: Vec<RangeInclusive<u32>>,
    is_filtering: bool,
    has_warned: bool,
}

impl Layout {
    /// An Excel table or a database range, with its header and totals.
    pub fn table(&mut self, block: &Block, has_header: bool, has_totals: bool) {
        if !block.is_sound() {
            return;
        }
        let (top, bottom) = (*block.rows.start(), *block.rows.end());
        let kind = if has_header { AreaKind::Header } else { AreaKind::Records };
        self.add(kind, Block { rows: top..=top, ..block.clone() });
        if has_totals && bottom > top {
            self.add(AreaKind::Totals, Block { rows: bottom..=bottom, ..block.clone() });
        }
    }

    /// A filter with criteria. Writers often give only its header, and then it reaches to the end of the sheet.
    pub fn criteria(&mut self, block: &Block) {
        let (top, bottom) = (*block.rows.start(), *block.rows.end());
        if self.filtered.len() < MAX_FILTERS {
            self.filtered.push(top..=if bottom > top { bottom } else { u32::MAX });
        }
    }

    /// The sheet says that a filter is at work. Unless [`Self::criteria`] says where, all hidden rows are its doing.
    pub fn filter_mode(&mut self) {
        self.is_filtering = true;
    }

    pub fn merged(&mut self, block: Block) {
        if block.rows.start() != block.rows.end() || block.columns.start() != block.columns.end() {
            self.add(AreaKind::Merged, block);
        }
    }

    pub fn hidden_columns(&mut self, columns: RangeInclusive<u32>) {
        self.add(AreaKind::HiddenColumns, Block { rows: 1..=u32::MAX, columns });
    }

    /// Rows that are hidden, whether by a filter or by hand.
    pub fn hidden_rows(&mut self, rows: RangeInclusive<u32>) {
        if !self.admits_run(&rows) {
            return;
        }
        match self.hidden_rows.last_mut() {
            Some(last) if last.end().checked_add(1) == Some(*rows.start()) => *last = *last.start()..=*rows.end(),
            _ => self.hidden_rows.push(rows),
        }
    }

    /// Rows of which the format itself says that a filter hides them.
    pub fn filtered_rows(&mut self, rows: RangeInclusive<u32>) {
        if self.admits_run(&rows) {
            self.areas.push(Area::rows(AreaKind::FilteredRows, rows));
        }
    }

    /// Marks all that has been gathered since the last call. The filters must be known by now.
    #[inline]
    pub fn send(&mut self, table: &mut TableWriter) -> Result {
        if self.areas.is_empty() && self.hidden_rows.is_empty() && self.hidden_run_count <= MAX_HIDDEN_RUNS {
            return Ok(());
        }
        self.send_gathered(table)
    }

    fn send_gathered(&mut self, table: &mut TableWriter) -> Result {
        self.areas.drain(..).try_for_each(|area| table.mark(area))?;
        for rows in std::mem::take(&mut self.hidden_rows) {
            let mut next = Some(*rows.start());
            while let Some(first) = next.filter(|row| row <= rows.end()) {
                let (kind, last) = self.cause_of_hiding(first);
                table.mark(Area::rows(kind, first..=last.min(*rows.end())))?;
                next = last.checked_add(1);
            }
        }
        if self.hidden_run_count > MAX_HIDDEN_RUNS && !std::mem::replace(&mut self.has_warned, true) {
            let message = "the sheet hides too many separate rows to keep track of; the later ones count as shown";
            table.output().warn(Warning::new(WarningCode::Assumed, message))?;
        }
        Ok(())
    }

    /// Why a row is hidden, and the last row for which the answer is the same.
    fn cause_of_hiding(&self, row: u32) -> (AreaKind, u32) {
        if let Some(filter) = self.filtered.iter().find(|filter| filter.contains(&row)) {
            return (AreaKind::FilteredRows, *filter.end());
        }
        let next_filter = self.filtered.iter().map(|filter| *filter.start()).filter(|start| *start > row).min();
        let is_filtered = self.is_filtering && self.filtered.is_empty();
        let kind = if is_filtered { AreaKind::FilteredRows } else { AreaKind::HiddenRows };
        (kind, next_filter.map_or(u32::MAX, |start| start - 1))
    }

    fn admits_run(&mut self, rows: &RangeInclusive<u32>) -> bool {
        let follows = self.last_hidden_row.replace(*rows.end()) == rows.start().checked_sub(1);
        self.hidden_run_count += usize::from(!follows);
        self.hidden_run_count <= MAX_HIDDEN_RUNS && *rows.start() > 0 && !rows.is_empty()
    }

    fn add(&mut self, kind: AreaKind, block: Block) {
        // Merged cells, of which there can be any number, leave some room for the other kinds.
        let room = if kind == AreaKind::Merged { MAX_AREAS } else { 2 * MAX_AREAS };
        if block.is_sound() && self.area_count < room {
            self.area_count += 1;
            self.areas.push(Area::new(kind, block.rows, block.columns));
        }
    }
}

#[cfg(test)]
mod tests {
    use rowgate_sdk::AreaKind::{FilteredRows, HiddenRows};
    use rowgate_sdk::Table;
    use rowgate_sdk::testing::{Parsed, run_with};

    use super::*;

    fn sent(mut layout: Layout) -> Parsed {
        run_with(|_, output| layout.send(&mut output.table(Table::grid("xlsx"))?), "").unwrap()
    }

    #[test]
    fn references_are_read_or_dropped() {
        assert_eq!(Block::from_reference("$B$2:aa10"), Some(Block { rows: 2..=10, columns: 2..=27 }));
        for reference in ["", "A:C", "1:3", "A0", "C3:A1", "#REF!", "ZZZZZZZZ1", "é1"] {
            assert_eq!(Block::from_reference(reference), None, "{reference}");
        }
    }

    #[test]
    fn a_run_of_hidden_rows_is_split_at_the_edges_of_a_filter() {
        let mut layout = Layout::default();
        layout.hidden_rows(2..=9);
        layout.criteria(&Block { rows: 4..=6, columns: 1..=1 });
        let expected = [Area::rows(HiddenRows, 2..=3), Area::rows(FilteredRows, 4..=6), Area::rows(HiddenRows, 7..=9)];
        assert_eq!(sent(layout).tables[0].areas, expected);
    }

    #[test]
    fn the_count_of_areas_is_bounded() {
        let mut layout = Layout::default();
        for row in (1..).step_by(2).take(MAX_HIDDEN_RUNS + 5) {
            layout.merged(Block { rows: row..=row, columns: 1..=2 });
            layout.hidden_rows(row..=row);
        }
        let parsed = sent(layout);
        assert_eq!((parsed.tables[0].areas.len(), parsed.warnings.len()), (MAX_AREAS + MAX_HIDDEN_RUNS, 1));
    }
}
