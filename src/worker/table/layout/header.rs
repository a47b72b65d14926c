//! Whether a row holds names or data, going by the rows below it.

use super::look::{Look, TypedColumn, looks, typed_columns};
use super::texts;
use crate::model::problem::Result;
use crate::worker::table::Rules;
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::infer::margin::{CLEAR, Points, worth};
use crate::worker::table::infer::stats::Category;
use crate::worker::table::vocabulary::{self, Familiar};

/// Most tables have a header.
const CUSTOM: Points = 1;
/// A word above numbers, or a number above numbers.
const TYPED_VOTE: Points = 4;
/// Numbers are sometimes names, but a date above dates never is.
const DATE_VOTE: Points = 8;
/// One number shows no sequence.
const FEWEST_IN_A_SEQUENCE: usize = 2;
/// Data seldom count up for so long by chance, and hardly ever for the second many.
const UNLIKELY_SEQUENCE: usize = 3;
const TELLING_SEQUENCE: usize = 5;
/// Between the years of a census.
const WIDEST_YEAR_STEP: u64 = 10;
/// Further rows of a header, which must not hide the types below them.
const MOST_ROWS_OF_WORDS: usize = 12;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum RowRole {
    Names,
    Data,
    /// Text above text.
    Unknown,
}

/// The role of `rows[0]`, by types alone.
pub fn role(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<RowRole> {
    Ok(Votes::new(chunk, rows, rules)?.role())
}

/// What the typed columns say of a row above them.
///
/// ```text
/// names        data       unknown
/// name;age     Ada;36     name;town      A cell that is like its column votes for data,
/// Alan;41      Alan;41    Alan;Leeds     and any other for names.
/// ```
pub struct Votes {
    pub typed: Vec<TypedColumn>,
    pub names: usize,
    /// The cells that look like data, each with its column.
    pub data: Vec<(Look, TypedColumn)>,
    looks: Vec<Option<Look>>,
    /// What it is worth that the data votes are a sequence of names, if they are.
    sequence: Option<Points>,
    /// The role of a row that has none below it.
    alone: Option<RowRole>,
}

impl Votes {
    /// For `rows[0]`.
    pub fn new(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<Self> {
        // A lone value, as `10` is above `many` and `true`, starts no header of several rows.
        let has_a_word = looks(chunk, rows[0], rules)?.iter().flatten().any(|look| look.is_word());
        let is_wide = chunk.filled(rows[0]).nth(1).is_some();
        let below = if has_a_word || is_wide { past_rows_of_words(chunk, &rows[1..], rules)? } else { &rows[1..] };
        let mut votes = Self::against(typed_columns(chunk, below, rules)?, chunk, rows[0], rules)?;
        match below.first() {
            Some(next) => votes.sequence = votes.as_years().or(votes.as_counted(chunk, [rows[0], *next], rules)?),
            None => votes.alone = Some(votes.role_alone(chunk, rows[0])),
        }
        Ok(votes)
    }

    /// For a row of a table whose typed columns are known.
    pub fn against(typed: Vec<TypedColumn>, chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result<Self> {
        let (looks, mut names, mut data) = (looks(chunk, row, rules)?, 0, Vec::new());
        for column in &typed {
            match looks.get(column.index).copied().flatten() {
                Some(look) if look.category == column.category && (column.holds_strings || !look.is_string) => {
                    data.push((look, *column));
                }
                Some(_) => names += 1,
                None => {}
            }
        }
        Ok(Self { typed, names, data, looks, sequence: None, alone: None })
    }

    pub fn role(&self) -> RowRole {
        match self.alone {
            Some(role) => role,
            None if self.sequence.is_some() => RowRole::Names,
            None if self.typed_lead() < 0 => RowRole::Data,
            None if self.names > 0 => RowRole::Names,
            // No column has a say, but a row without a single word is still no header.
            None if self.data.is_empty() && self.has_only_values() => RowRole::Data,
            None => RowRole::Unknown,
        }
    }

    /// How far names are ahead of data for `rows[0]`, on all the evidence.
    pub fn lead(&self, chunk: &Chunk<'_>, rows: &[Row]) -> Points {
        let typed = match (self.alone, self.sequence, self.role()) {
            (Some(RowRole::Data), ..) => return -CLEAR,
            (Some(_), ..) => 0,
            (_, Some(points), _) => points,
            (.., RowRole::Data) if self.data.is_empty() => return -CLEAR,
            _ => self.typed_lead(),
        };
        // Words cannot outweigh a value that is like its column, unless that is a year, which often is a name.
        let is_settled_as_data =
            typed < 0 && !matches!(&self.data[..], [(look, column)] if look.is_year() && !column.holds_years);
        if is_settled_as_data || typed >= 2 * TYPED_VOTE {
            return CUSTOM + typed;
        }
        CUSTOM + typed + texts::lead(chunk, rows, &self.looks, &self.typed)
    }

    fn typed_lead(&self) -> Points {
        let for_data = |(look, column): &(Look, TypedColumn)| match look.is_date() {
            true => DATE_VOTE,
            // As in `state;2022` above `Ohio;-12.4`.
            false if look.is_year() && column.holds_fractions && self.data.len() == 1 => -1,
            false => TYPED_VOTE,
        };
        self.names as Points * TYPED_VOTE - self.data.iter().map(for_data).sum::<Points>()
    }

    fn has_only_values(&self) -> bool {
        let mut filled = self.looks.iter().flatten().peekable();
        filled.peek().is_some() && filled.all(|look| !look.is_word())
    }

    /// With nothing below it, a row is a header if most of it is words, and none of it is a date or an amount that has
    /// no usual name beside it: `name;town;2024`, but not `Ada;36` or `Ada;Leeds;12.40`.
    fn role_alone(&self, chunk: &Chunk<'_>, row: Row) -> RowRole {
        let (words, values): (Vec<Look>, Vec<Look>) = self.looks.iter().flatten().partition(|look| look.is_word());
        let is_familiar = |column| vocabulary::familiar(chunk.text(row, column)) == Familiar::All;
        let familiar = (0..self.looks.len()).filter(|column| is_familiar(*column)).count();
        let has_telling_value = values.iter().any(|look| !look.is_year()) && familiar * 2 <= words.len();
        match (words.len(), values.len()) {
            (0, 0) => RowRole::Unknown,
            (words, values) if words > values && !has_telling_value => RowRole::Names,
            _ => RowRole::Data,
        }
    }

    /// Years in order are names, unless the columns below hold years too. Far apart, they may be any numbers.
    ///
    /// ```text
    /// country;2022;2023
    /// Peru;410;395
    /// ```
    fn as_years(&self) -> Option<Points> {
        let years = self.ints()?;
        let are_names = self.data.iter().all(|(look, column)| look.is_year() && !column.holds_years)
            && (years.is_sorted_by(|a, b| a < b) || years.is_sorted_by(|a, b| a > b));
        let are_close = years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) <= WIDEST_YEAR_STEP);
        are_names.then_some(worth(2 * TYPED_VOTE, are_close || self.names > 0))
    }

    /// Numbers that go up in equal steps are names, given a second sign, unless those in the next row do so too.
    ///
    /// ```text
    /// ;0;1;2       size;10;20;30       0;1;2
    /// a;7;5;9      bolt;7;5;9          0.7;0.5;0.9
    /// ```
    fn as_counted(&self, chunk: &Chunk<'_>, [row, next]: [Row; 2], rules: &Rules) -> Result<Option<Points>> {
        let Some(ints) = self.ints().filter(|ints| has_equal_steps(ints)) else { return Ok(None) };
        let is_counted = ints[0] <= 1 && ints[1].wrapping_sub(ints[0]) == 1;
        if is_counted && (self.names > 0 || chunk.cell(row, 0).is_blank()) {
            return Ok(Some(2 * TYPED_VOTE));
        }
        let below = Self::against(self.typed.clone(), chunk, next, rules)?.ints();
        if ints.len() < UNLIKELY_SEQUENCE || below.is_some_and(|ints| has_equal_steps(&ints)) {
            return Ok(None);
        }
        let has_corner = self.looks[0].is_some_and(Look::is_word);
        let is_telling = self.data.iter().all(|(_, column)| column.holds_fractions)
            || (has_corner
                && (ints.len() >= TELLING_SEQUENCE || vocabulary::familiar(chunk.text(row, 0)) == Familiar::All));
        Ok(is_telling.then_some(TYPED_VOTE))
    }

    /// The cells that look like data, if there are several and all are integers.
    fn ints(&self) -> Option<Vec<i64>> {
        if self.data.len() < FEWEST_IN_A_SEQUENCE {
            return None;
        }
        self.data.iter().map(|(look, _)| look.int).collect()
    }

    /// Whether a column of dates has a name that says so.
    pub fn names_its_dates(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let mut dates =
            self.typed.iter().filter(|column| matches!(column.category, Category::DateTime | Category::Zoned));
        dates.any(|column| vocabulary::topic(chunk.text(row, column.index)) == vocabulary::Topic::Date)
    }
}

fn has_equal_steps(ints: &[i64]) -> bool {
    let step = ints[1].wrapping_sub(ints[0]);
    step > 0 && ints.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step)
}

/// `rows` from the first that has a value, if at least as many follow as are passed over.
fn past_rows_of_words<'r>(chunk: &Chunk<'_>, rows: &'r [Row], rules: &Rules) -> Result<&'r [Row]> {
    for (index, row) in rows.iter().enumerate().take(MOST_ROWS_OF_WORDS.min(rows.len() / 2 + 1)) {
        for cell in chunk.cells(*row).take(super::look::COLUMNS_CONSULTED) {
            if Look::of(cell, chunk, rules)?.is_some_and(|look| !look.is_word()) {
                return Ok(&rows[index..]);
            }
        }
    }
    Ok(rows)
}
