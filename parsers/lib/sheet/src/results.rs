//! Tells a formula's result from the placeholder that a library stores when it cannot calculate.
//!
//! XlsxWriter stores 0 for every formula, and xlwt empty text. Both are also results that a formula may really have, so
//! they are judged by what the workbook says of its calculation, and by the other formulas in the sheet.

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Output, Result, Warning, WarningCode};

use crate::Block;

/// Together these bound the memory, at the width of an Excel sheet.
const MAX_COLUMNS: u32 = 16_384;
const MAX_SHAPES_IN_COLUMN: usize = 16;
const MAX_ARRAY_COLUMNS: usize = 1 << 16;

/// What a workbook says of its formulas' results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Calculation {
    /// A spreadsheet program worked them out.
    Done,
    /// Nothing shows that one did.
    #[default]
    Unstated,
    /// They are to be worked out when it is opened. Its writer may have calculated all the same.
    Pending,
    /// Its writer cannot calculate, so the only results are those that it was handed.
    Never,
}

/// What a formula has stored.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stored {
    /// Zero, or empty text.
    MaybePlaceholder,
    Result,
}

/// What a sheet's formulas have stored, by column.
#[derive(Default)]
pub struct Census {
    columns: BTreeMap<u32, Column>,
    arrays: Vec<Block>,
}

#[derive(Default)]
struct Column {
    /// The shapes of the formulas that have a result.
    answered: BTreeSet<u64>,
    /// The shapes of those that may not, each with its first row.
    doubted: BTreeMap<u64, u32>,
}

/// The verdict on a sheet.
#[derive(Default)]
pub struct Placeholders {
    columns: BTreeSet<u32>,
    /// By column and first row, the last row of an array formula whose cells are all placeholders.
    arrays: BTreeMap<(u32, u32), u32>,
    /// The row and column of the first cell in each column where the file cannot tell.
    doubts: Vec<(u32, u32)>,
}

impl Census {
    /// `formula` is its text, or empty where that is not at hand.
    pub fn add(&mut self, row: u32, column: u32, formula: &str, stored: Stored) {
        let column = self.columns.entry(column.min(MAX_COLUMNS)).or_default();
        match stored {
            Stored::Result if column.answered.len() < MAX_SHAPES_IN_COLUMN => {
                _ = column.answered.insert(shape(formula))
            }
            Stored::MaybePlaceholder if column.doubted.len() < MAX_SHAPES_IN_COLUMN => {
                column.doubted.entry(shape(formula)).or_insert(row);
            }
            _ => {}
        }
    }

    /// The cells of an array formula that may have a placeholder. All but the first look like plain zeros.
    pub fn add_array(&mut self, block: Block) {
        if self.arrays.len() < MAX_ARRAY_COLUMNS {
            self.arrays.push(block);
        }
    }

    pub fn judge(self, calculation: Calculation) -> Placeholders {
        let has_results = self.columns.values().any(|column| !column.answered.is_empty());
        let mut verdict = Placeholders::default();
        for (number, column) in self.columns {
            // A zero among results of the same formula is one of them. A total of zero below them may not be.
            let unanswered = column.doubted.iter().filter(|(shape, _)| !column.answered.contains(shape));
            let Some(row) = unanswered.map(|(_, row)| *row).min() else { continue };
            match calculation {
                Calculation::Done => {}
                Calculation::Unstated if has_results => {}
                Calculation::Pending if !has_results => _ = verdict.columns.insert(number),
                Calculation::Never if column.answered.is_empty() => _ = verdict.columns.insert(number),
                _ => verdict.doubts.push((row, number)),
            }
        }
        let arrays = self.arrays.into_iter().filter(|block| verdict.columns.contains(block.columns.start()));
        let by_column = |Block { rows, columns }| columns.map(move |column| ((column, *rows.start()), *rows.end()));
        verdict.arrays = arrays.flat_map(by_column).take(MAX_ARRAY_COLUMNS).collect();
        verdict
    }
}

impl Placeholders {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// Whether a zero or empty text in this cell stands for no result.
    pub fn contains(&self, row: u32, column: u32, has_formula: bool) -> bool {
        if has_formula {
            return self.columns.contains(&column.min(MAX_COLUMNS));
        }
        self.arrays.range((column, 0)..=(column, row)).next_back().is_some_and(|(_, last_row)| row <= *last_row)
    }

    pub fn warn_of_doubts(&self, output: &mut Output) -> Result {
        const MESSAGE: &str = "a formula's stored 0 or empty text was read as its result, but may only stand in for one \
            that was never calculated; to be sure, open the workbook in a spreadsheet program and save it";
        let warning =
            |(row, column): &(u32, u32)| Warning::new(WarningCode::Assumed, MESSAGE).at_row(*row).at_column(*column);
        self.doubts.iter().try_for_each(|place| output.warn(warning(place)))
    }
}

/// A hash that is the same for a formula and its copies down a column: `B2*C2` and `B3*C3`. Quoted text is left out too.
fn shape(formula: &str) -> u64 {
    let symbols = formula.split('"').step_by(2).flat_map(str::bytes).filter(|byte| !byte.is_ascii_digit());
    symbols.fold(0, |hash: u64, byte| hash.wrapping_mul(257).wrapping_add(byte.into()))
}

#[cfg(test)]
mod tests {
    use super::Calculation::{Done, Never, Pending, Unstated};
    use super::Stored::{MaybePlaceholder, Result};
    use super::*;

    /// The columns of placeholders, and the places of doubts, for formulas in rows 1 and on.
    fn judge(formulas: &[(u32, &str, Stored)], calculation: Calculation) -> (Vec<u32>, Vec<(u32, u32)>) {
        let mut census = Census::default();
        (1..).zip(formulas).for_each(|(row, (column, formula, stored))| census.add(row, *column, formula, *stored));
        let verdict = census.judge(calculation);
        (verdict.columns.into_iter().collect(), verdict.doubts)
    }

    #[test]
    fn a_sheet_with_nothing_but_zeros_is_judged_by_what_the_workbook_says() {
        let formulas = [(3, "A1*B1", MaybePlaceholder), (3, "A2*B2", MaybePlaceholder)];
        assert_eq!(judge(&formulas, Done), (vec![], vec![]));
        assert_eq!(judge(&formulas, Unstated), (vec![], vec![(1, 3)]));
        assert_eq!(judge(&formulas, Pending), (vec![3], vec![]));
        assert_eq!(judge(&formulas, Never), (vec![3], vec![]));
    }

    #[test]
    fn a_zero_is_believed_beside_results_of_the_same_formula() {
        let copies = [(3, "A1*B1", MaybePlaceholder), (3, "A22*B22", Result)];
        assert_eq!(judge(&copies, Never), (vec![], vec![]));
        let total = [(3, "A1*B1", Result), (3, "SUM(C1:C1)", MaybePlaceholder)];
        assert_eq!(judge(&total, Never), (vec![], vec![(2, 3)]));
        let other_column = [(3, "A1*B1", Result), (4, "A2*B2", MaybePlaceholder)];
        assert_eq!(judge(&other_column, Never), (vec![4], vec![]));
        assert_eq!(judge(&other_column, Pending), (vec![], vec![(2, 4)]));
        assert_eq!(judge(&other_column, Unstated), (vec![], vec![]));
    }
}
