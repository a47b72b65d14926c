//! Whether a table's last rows are surely totals and notes, going by the rows above them.

use std::collections::HashSet;

use super::look::{COLUMNS_CONSULTED, Look, ROWS_CONSULTED, TypedColumn, typed_columns};
use super::summand::amount;
use crate::model::problem::Result;
use crate::worker::table::areas::AreaKind;
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::infer::stats::Category;
use crate::worker::table::{Rules, vocabulary};

/// A longer run of such rows is part of the table.
pub const MOST_FOOTER_ROWS: usize = 30;
/// A larger row is neither a total nor a note, and is not held back.
const MOST_ROW_BYTES: usize = 256 << 10;
/// The word for a total stands in one of a row's first filled cells.
pub const CELLS_CONSULTED: usize = 3;
/// Subtotals and lone texts are looked for in so many of the first rows.
const ROWS_SEARCHED: usize = 1000;
/// Below fewer, a sum can match by chance: in a column of 1, 2 and 3.
const FEWEST_SUMMANDS: usize = 3;
/// A total may have been rounded to cents.
const ROUNDING: f64 = 0.011;
/// Text of this many characters is no stray code or word.
const SHORTEST_NOTE: usize = 12;
/// Among other text, a note is twice as long as any, and has at least so many characters and words.
const SHORTEST_SENTENCE: usize = 30;
const FEWEST_WORDS: usize = 5;

/// What the table's records have shown.
#[derive(Default)]
pub struct Above {
    records: usize,
    last_number: u32,
    typed: Vec<TypedColumn>,
    /// The columns that say which record a row is: those that are always filled, and hold no amounts.
    keys: Vec<usize>,
    /// A column's index, and its sum with each decimal mark.
    sums: Vec<(usize, [f64; 2])>,
    /// For each column, its most characters and its most words.
    longest: Vec<(usize, usize)>,
    subtotals: HashSet<String>,
    has_gaps: bool,
    has_lone_texts: bool,
}

/// A quick test, which errs towards yes.
pub fn may_close(chunk: &Chunk<'_>, row: Row, rules: &Rules) -> bool {
    let bytes = chunk.cells(row).map(|cell| size_of_val(&cell) + cell.length()).sum::<usize>();
    let is_text = || chunk.filled(row).next().is_none_or(|first| chunk.cell(row, first).is_text());
    !chunk.is_bad(row)
        && bytes <= MOST_ROW_BYTES
        && (is_marked(chunk, row, rules)
            || total_word(chunk, row).is_some()
            || (is_text() && (chunk.filled(row).nth(1).is_none() || is_a_labelled_note(chunk, row))))
}

/// Whether the format says that all of the row's cells are totals. Another table may have a record beside them.
fn is_marked(chunk: &Chunk<'_>, row: Row, rules: &Rules) -> bool {
    let mut areas =
        rules.areas.of_kind(AreaKind::Totals).iter().filter(|area| area.rows.contains(&row.number)).peekable();
    let Some(first) = areas.peek().and_then(|_| chunk.filled(row).next()) else { return false };
    let ends = [first, chunk.filled(row).last().unwrap_or(first)].map(|column| rules.areas.position(column));
    areas.any(|area| ends.iter().all(|end| area.columns.contains(end)))
}

/// The column in which the row has a word for a total.
fn total_word(chunk: &Chunk<'_>, row: Row) -> Option<usize> {
    chunk.filled(row).take(CELLS_CONSULTED).find(|column| vocabulary::has_a_total(chunk.text(row, *column)))
}

/// `Printed:;14 March`, or `Source: tills; adjusted`, which its delimiter has cut in two.
fn is_a_labelled_note(chunk: &Chunk<'_>, row: Row) -> bool {
    let text = chunk.filled(row).next().map_or("", |first| chunk.text(row, first));
    let has_label = text.split(' ').next().is_some_and(|word| word.ends_with(':')) && vocabulary::starts_a_note(text);
    has_label || (text.ends_with([':', '：']) && chunk.filled(row).nth(2).is_none())
}

impl Above {
    /// A long table has only one column summed, since that is paid for in every row.
    pub fn new(records: &Chunk<'_>, is_whole: bool, rules: &Rules) -> Result<Self> {
        let first = &records.rows[..records.rows.len().min(ROWS_CONSULTED)];
        let typed = typed_columns(records, first, rules)?;
        let amounts = || typed.iter().filter(|column| column.category == Category::Number && !column.holds_years);
        let width = first.iter().map(|row| row.length as usize).max().unwrap_or(0).min(COLUMNS_CONSULTED);
        let is_key = |column: &usize| {
            let is_filled = |row: &Row| records.is_filled(*row, *column) || total_word(records, *row).is_some();
            (*column == 0 || amounts().all(|amounts| amounts.index != *column)) && first.iter().all(is_filled)
        };
        let summed = amounts().rev().take(if is_whole { COLUMNS_CONSULTED } else { 1 });
        let mut above = Self {
            keys: (0..width).filter(is_key).collect(),
            sums: summed.map(|column| (column.index, [0.0; 2])).collect(),
            longest: vec![(0, 0); width],
            typed,
            ..Self::default()
        };
        let (searched, rest) = records.rows.split_at(records.rows.len().min(ROWS_SEARCHED));
        searched.iter().try_for_each(|row| above.add_record(records, *row, rules))?;
        above.add(&records.with_rows(rest), rules)?;
        Ok(above)
    }

    /// Only counts the rows and adds them up.
    pub fn add(&mut self, chunk: &Chunk<'_>, rules: &Rules) -> Result {
        for (column, sums) in &mut self.sums {
            for row in chunk.rows.iter().filter(|row| !chunk.is_bad(**row)) {
                let [dot, comma] = amount(chunk, *row, *column, rules)?;
                *sums = [sums[0] + dot.unwrap_or(0.0), sums[1] + comma.unwrap_or(0.0)];
            }
        }
        self.records += chunk.rows.len();
        self.last_number = chunk.rows.last().map_or(self.last_number, |row| row.number);
        Ok(())
    }

    /// Also notes what the row looks like.
    pub fn add_record(&mut self, chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result {
        let Some(first) = chunk.filled(row).next().filter(|_| !chunk.is_bad(row)) else { return Ok(()) };
        self.has_gaps |= self.records > 0 && self.follows_gap(row);
        self.has_lone_texts |= chunk.filled(row).nth(1).is_none() && chunk.cell(row, first).is_text();
        self.subtotals.extend(total_word(chunk, row).map(|column| chunk.text(row, column).to_lowercase()));
        for (column, (chars, words)) in self.longest.iter_mut().enumerate().take(row.length as usize) {
            let text = chunk.text(row, column);
            (*chars, *words) = (text.chars().count().max(*chars), text.split(' ').count().max(*words));
        }
        self.add(&chunk.with_rows(&[row]), rules)
    }

    /// If `rows` are a footer from their first on, the text that it starts with.
    pub fn closed_by(&self, rows: &Chunk<'_>, rules: &Rules) -> Result<Option<String>> {
        let row = rows.rows[0];
        let Some(first) = rows.filled(row).next() else { return Ok(None) };
        if !(is_marked(rows, row, rules)
            || self.is_total(rows, row, rules)?
            || self.is_note(rows, row, first, rules)?)
        {
            return Ok(None);
        }
        // Below that, any lone text goes on with the notes. A row such as `Total Recall` must still prove itself.
        for &next in &rows.rows[1..] {
            let is_a_total = total_word(rows, next).is_some_and(|column| {
                vocabulary::is_total(rows.text(next, column)) || self.empty_keys(rows, next, column) > 0
            });
            let is_lone = match rows.filled(next).collect::<Vec<_>>()[..] {
                [column] => Look::of(rows.cell(next, column), rows, rules)?.is_none_or(Look::is_word),
                ref others => others.is_empty(),
            };
            let is_more = is_lone || is_a_total || is_a_labelled_note(rows, next) || is_marked(rows, next, rules);
            if !is_more && !self.is_total(rows, next, rules)? {
                return Ok(None);
            }
        }
        Ok(Some(rules.value(rows.cell(row, first), rows.memory)?.to_text()))
    }

    /// ```text
    /// Alby;north;12      Alby;12        Salt Road;1979;113;Thriller
    /// Brent;south;7      Brent;7        Total Eclipse;1995;111;
    /// Total;;21          Total;19
    /// empty keys         the sum        a record, though it lacks its genre
    /// ```
    fn is_total(&self, chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result<bool> {
        let Some(column) = total_word(chunk, row) else { return Ok(false) };
        let text = chunk.text(row, column);
        let is_plain = vocabulary::is_total(text) && !self.subtotals.contains(&text.to_lowercase());
        let may_be_summed = is_plain || (self.records >= FEWEST_SUMMANDS && chunk.filled(row).next() == Some(column));
        // With subtotals among the rows, every amount has been added twice.
        let times: &[f64] = if self.subtotals.is_empty() { &[1.0] } else { &[1.0, 2.0] };
        for (summed, sums) in self.sums.iter().filter(|_| may_be_summed) {
            let is_sum = |total: f64, sum: f64| {
                times.iter().any(|times| (total * times - sum).abs() <= ROUNDING + sum.abs() * 1e-9)
            };
            let mut pairs = amount(chunk, row, *summed, rules)?.into_iter().zip(*sums);
            if pairs.any(|(total, sum)| total.is_some_and(|total| total != 0.0 && is_sum(total, sum))) {
                return Ok(true);
            }
        }
        let has_a_number = chunk
            .filled(row)
            .any(|column| matches!(amount(chunk, row, column, rules), Ok([Some(_), _] | [_, Some(_)])));
        let empty = self.empty_keys(chunk, row, column);
        let stands_apart = empty > 1 || (empty > 0 && self.follows_gap(row) && !self.has_gaps);
        Ok(has_a_number && if is_plain { empty > 0 } else { stands_apart && self.subtotals.is_empty() })
    }

    /// How many key cells a row has besides the one in `column`, if they are all empty.
    fn empty_keys(&self, chunk: &Chunk<'_>, row: Row, column: usize) -> usize {
        let others = || self.keys.iter().filter(|key| **key != column);
        let is_empty = |key: &usize| !chunk.is_filled(row, *key) || chunk.text(row, *key) == "-";
        if others().all(is_empty) { others().count() } else { 0 }
    }

    /// ```text
    /// notes                                  records
    /// Source: the census                     Ada
    /// Prices may change    among numbers     A17          among numbers
    /// ```
    fn is_note(&self, chunk: &Chunk<'_>, row: Row, column: usize, rules: &Rules) -> Result<bool> {
        let (text, is_apart) = (chunk.text(row, column), self.follows_gap(row) && !self.has_gaps);
        let is_typed = self.typed.iter().any(|typed| typed.index == column);
        if !Look::of(chunk.cell(row, column), chunk, rules)?.is_some_and(Look::is_word) {
            return Ok(false);
        }
        if chunk.filled(row).nth(1).is_some() {
            return Ok(is_a_labelled_note(chunk, row) && (is_apart || is_typed));
        }
        let (chars, words) = (text.chars().count(), text.split(' ').count());
        let (most_chars, most_words) = self.longest.get(column).copied().unwrap_or_default();
        // `Source Code` may be a film, and `*NSYNC` a band.
        let has_a_sign = text.contains(':') || (words > 1 && !text.starts_with(char::is_alphabetic));
        let is_wordy = words >= FEWEST_WORDS || !text.contains(|c: char| c.is_ascii_alphabetic());
        let starts_like_one = vocabulary::starts_a_note(text) && (has_a_sign || is_apart || is_wordy);
        Ok(match is_typed {
            true => starts_like_one || is_apart || chars >= SHORTEST_NOTE,
            false if self.has_lone_texts => starts_like_one && (is_apart || is_a_labelled_note(chunk, row)),
            false => {
                starts_like_one
                    || (is_wordy && chars >= SHORTEST_SENTENCE.max(2 * most_chars))
                    || (is_apart && words > most_words.max(2))
            }
        })
    }

    fn follows_gap(&self, row: Row) -> bool {
        row.number > self.last_number.saturating_add(1)
    }
}
