//! The last rows of a table, where they look like totals or notes. They are kept, and warned of.

use super::look::Look;
use super::totals::{CELLS_CONSULTED, MOST_FOOTER_ROWS};
use crate::model::problem::Result;
use crate::model::remedy::Remedy;
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::{grouped, quoted};
use crate::worker::table::areas::AreaKind;
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::infer::stats::Category;
use crate::worker::table::{Rules, vocabulary};

/// How far up a word for a total is looked for, to see whether it is only a category.
const ROWS_CONSULTED: usize = 1000;

#[derive(Default)]
pub struct Tail {
    /// The indexes of the columns that hold no text near the top.
    pub typed: Vec<usize>,
    has_records: bool,
    last_number: u32,
    footer: Option<Footer>,
}

/// The rows from one that starts a footer to the last so far.
struct Footer {
    first_row: u32,
    rows: u64,
    /// Quoted.
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Record,
    /// It fills little of the table's width, so it may be either.
    Thin,
    /// A total or a note, whose text is in this column.
    Footer(usize),
}

impl Tail {
    /// Takes the table's next rows. Only those after the last record are looked at.
    pub fn push(&mut self, chunk: &Chunk<'_>, width: usize, rules: &Rules) -> Result {
        let mut last = Vec::new();
        for index in (0..chunk.rows.len()).rev() {
            let kind =
                if last.len() == MOST_FOOTER_ROWS { Kind::Record } else { self.kind(chunk, index, width, rules)? };
            if kind == Kind::Record {
                (self.has_records, self.footer) = (true, None);
                break;
            }
            last.push((chunk.rows[index], kind));
        }
        for (row, kind) in last.into_iter().rev() {
            match (&mut self.footer, kind) {
                (Some(footer), _) => footer.rows += 1,
                (None, Kind::Footer(column)) if self.has_records => {
                    let text = quoted(&rules.value(chunk.cell(row, column), chunk.memory)?.to_text());
                    self.footer = Some(Footer { first_row: row.number, rows: 1, text });
                }
                (None, _) => self.has_records = true,
            }
        }
        self.last_number = chunk.rows.last().map_or(self.last_number, |row| row.number);
        Ok(())
    }

    /// ```text
    /// totals                 notes                         records
    /// Total;21               Source: the census            Total Recall;1990;113
    /// Total for May;;21      Prices may change             Ada
    /// ```
    ///
    /// A lone text is a note if it starts like one, stands in a column of numbers or dates, or follows a blank row.
    fn kind(&self, chunk: &Chunk<'_>, index: usize, width: usize, rules: &Rules) -> Result<Kind> {
        let row = chunk.rows[index];
        let (Some(first), filled) = (chunk.filled(row).next(), chunk.filled(row).count()) else {
            return Ok(Kind::Thin);
        };
        if rules.areas.covers_row(AreaKind::Totals, row.number) {
            return Ok(Kind::Footer(first));
        }
        let look = |column| Look::of(chunk.cell(row, column), chunk, rules);
        let above = index.checked_sub(1).map_or(self.last_number, |above| chunk.rows[above].number);
        let stands_out = |column| self.typed.contains(&column) || row.number > above.saturating_add(1);
        for column in chunk.filled(row).take(CELLS_CONSULTED) {
            let text = chunk.text(row, column);
            let is_set_apart = || stands_out(column) || leaves_a_gap(chunk, index);
            let is_total = match vocabulary::is_total(text) {
                true => is_set_apart() || !is_a_category(chunk, index, column),
                false => vocabulary::starts_with_total(text) && is_set_apart(),
            };
            if is_total
                && chunk
                    .filled(row)
                    .any(|other| matches!(look(other), Ok(Some(Look { category: Category::Number, .. }))))
            {
                return Ok(Kind::Footer(column));
            }
        }
        let is_lone_word = filled == 1 && look(first)?.is_some_and(Look::is_word);
        if is_lone_word && (vocabulary::starts_a_note(chunk.text(row, first)) || (width > 1 && stands_out(first))) {
            return Ok(Kind::Footer(first));
        }
        Ok(if filled * 2 <= width { Kind::Thin } else { Kind::Record })
    }

    /// `last_row` is the one that `skip_footer` counts from.
    pub fn warning(&self, last_row: u32) -> Option<Warning> {
        let Footer { first_row, rows, text } =
            self.footer.as_ref().filter(|footer| footer.rows <= MOST_FOOTER_ROWS as u64)?;
        let number = grouped((*first_row).into());
        let message = format!(
            "row {number}, with {text}, looks like a total or a note below the table, and was kept; set `skip_footer` to leave it out"
        );
        let remedy =
            Remedy::new(format_args!("End the table above row {number}"), "skip_footer", last_row - first_row + 1);
        Some(Warning::new(WarningCode::TotalsRow, message).at(Some(*first_row), None).times(*rows).remedies([remedy]))
    }
}

/// Whether a row is blank where the row above it has text, as a total is in the columns that identify a record.
fn leaves_a_gap(chunk: &Chunk<'_>, index: usize) -> bool {
    let is_left = |above: Row| chunk.filled(above).any(|column| !chunk.is_filled(chunk.rows[index], column));
    index.checked_sub(1).is_some_and(|above| is_left(chunk.rows[above]))
}

/// As in a column of `Men`, `Women` and `Total`, again and again.
fn is_a_category(chunk: &Chunk<'_>, index: usize, column: usize) -> bool {
    let text = chunk.text(chunk.rows[index], column);
    chunk.rows[..index].iter().rev().take(ROWS_CONSULTED).any(|row| chunk.text(*row, column) == text)
}
