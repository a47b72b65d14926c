//! What a cell looks like, and what kind of value prevails in a column. It is coarser than a type, and more generous.

use std::ops::RangeInclusive;

use crate::model::problem::Result;
use crate::value::Value;
use crate::value::amount::Amount;
use crate::value::datetime::start_of_span;
use crate::value::marks::DecimalMark;
use crate::worker::table::cells::cell::Cell;
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::infer::reading::Reading;
use crate::worker::table::infer::stats::Category;
use crate::worker::table::{Rules, vocabulary};

pub const ROWS_CONSULTED: usize = 50;
pub const COLUMNS_CONSULTED: usize = 200;
/// A column whose first rows are this many values of one kind is not read further.
const UNANIMOUS_ROWS: usize = 8;
/// The share of a column's values, as a fraction, that must be of one kind for the column to be of that kind.
const PREVAILING_SHARE: (usize, usize) = (2, 3);
/// Fewer might all have a fraction by chance.
const FEWEST_FRACTIONS: usize = 3;
const YEARS: RangeInclusive<i64> = 1900..=2100;

#[derive(Clone, Copy)]
pub struct Look {
    pub category: Category,
    pub int: Option<i64>,
    /// The format says that it is text, whatever it looks like.
    pub is_string: bool,
}

impl Look {
    /// `None` for a cell that says nothing, such as `n/a`. `$5.00`, `(12.40)` and a sheet's text `2024-03-14` stay text
    /// in the result, but are no names.
    pub fn of(cell: Cell, chunk: &Chunk<'_>, rules: &Rules) -> Result<Option<Self>> {
        let value = rules.value(cell, chunk.memory)?;
        let reading = match value {
            Value::Raw(text) | Value::String(text) => {
                match Reading::of_raw(start_of_span(text).unwrap_or(text).trim(), rules) {
                    Reading::Word if vocabulary::is_placeholder(text.trim()) => return Ok(None),
                    Reading::Word => as_amount(text.trim(), rules).unwrap_or(Reading::Word),
                    Reading::DateTime(date) if date.is_a_code() => Reading::Word,
                    reading => reading,
                }
            }
            _ => Reading::of(value, rules)?,
        };
        let int = match reading {
            Reading::Int(int) => Some(int),
            Reading::Numeral(numeral) => numeral.under(DecimalMark::Dot).and_then(|digits| digits.to_i64()),
            _ => None,
        };
        Ok(Category::of(&reading).map(|category| Self { category, int, is_string: matches!(value, Value::String(_)) }))
    }

    pub fn is_word(self) -> bool {
        self.category == Category::Word
    }

    pub fn is_year(self) -> bool {
        self.int.is_some_and(|int| YEARS.contains(&int))
    }

    pub fn is_date(self) -> bool {
        matches!(self.category, Category::DateTime | Category::Zoned)
    }
}

fn as_amount<'a>(text: &'a str, rules: &Rules) -> Option<Reading<'a>> {
    let unsigned = ["CR", "DR", "Cr", "Dr"].iter().find_map(|sign| text.strip_suffix(sign)).unwrap_or(text);
    Some(Reading::of_raw(Amount::parse(unsigned)?.digits, rules))
        .filter(|reading| matches!(reading, Reading::Numeral(_)))
}

/// The looks of a row's first cells.
pub fn looks(chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result<Vec<Option<Look>>> {
    chunk.cells(row).take(COLUMNS_CONSULTED).map(|cell| Look::of(cell, chunk, rules)).collect()
}

/// A column in which one kind of value, other than text, prevails.
#[derive(Clone, Copy)]
pub struct TypedColumn {
    pub index: usize,
    pub category: Category,
    /// Most of its values could be years.
    pub holds_years: bool,
    /// None of its values is whole.
    pub holds_fractions: bool,
    pub holds_strings: bool,
}

/// Real columns have a few odd cells, so a large share will do.
///
/// ```text
/// Ada;36;12        The second column is typed. The first is text,
/// Alan;41;many     and the third has too few numbers.
/// Grace;x;many
/// ```
pub fn typed_columns(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<Vec<TypedColumn>> {
    let rows = &rows[..rows.len().min(ROWS_CONSULTED)];
    let width = rows.iter().map(|row| row.length as usize).max().unwrap_or(0);
    let mut typed = Vec::new();
    for index in 0..width.min(COLUMNS_CONSULTED) {
        let (mut counts, mut years, mut ints, mut strings) = ([0; Category::ALL.len()], 0, 0, 0);
        for (row, rows_seen) in rows.iter().zip(1..) {
            if let Some(look) = Look::of(chunk.cell(*row, index), chunk, rules)? {
                counts[look.category as usize] += 1;
                years += usize::from(look.is_year());
                ints += usize::from(look.int.is_some());
                strings += usize::from(look.is_string && !look.is_word());
            }
            if rows_seen == UNANIMOUS_ROWS && years == 0 && counts.contains(&UNANIMOUS_ROWS) {
                break;
            }
        }
        let (total, (part, whole)) = (counts.iter().sum::<usize>(), PREVAILING_SHARE);
        let prevails = |category: &Category| total > 0 && counts[*category as usize] * whole >= total * part;
        match Category::ALL.into_iter().find(prevails) {
            None | Some(Category::Word) => {}
            Some(category) => typed.push(TypedColumn {
                index,
                category,
                holds_years: years * 2 > total,
                holds_fractions: ints == 0 && total >= FEWEST_FRACTIONS,
                holds_strings: strings * 2 > total,
            }),
        }
    }
    Ok(typed)
}
