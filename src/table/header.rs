//! Whether a row holds names or data, going by the types below it.

use super::Rules;
use super::cell::{Cell, Value};
use super::chunk::{Chunk, Row};
use super::evidence::Family;
use super::reading::Reading;
use crate::options::DecimalMark;
use crate::problem::Result;

const ROWS_CONSULTED: usize = 50;
const COLUMNS_CONSULTED: usize = 200;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Role {
    Names,
    Data,
    /// Text above text.
    Unknown,
}

/// A cell's kind, coarsely.
#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub family: Family,
    int: Option<i64>,
}

impl Look {
    /// None for a cell that says nothing.
    pub fn of(cell: Cell, chunk: &Chunk<'_>, rules: &Rules) -> Result<Option<Self>> {
        let value = rules.value(cell, chunk.memory)?;
        let mut reading = rules.read(value)?;
        if let (Reading::Word, Value::Raw(text)) = (reading, value) {
            // `$5.00` and `12%` stay text, but they are no names.
            let bare = text.trim_matches(|c: char| c.is_whitespace() || "$€£¥₹%".contains(c));
            reading = if bare.len() < text.trim().len() && !bare.is_empty() { rules.read_raw(bare) } else { reading };
        }
        let int = match reading {
            Reading::Int(int) => Some(int),
            Reading::Numeral(numeral) => numeral.under(DecimalMark::Dot).and_then(|digits| digits.to_i64()),
            _ => None,
        };
        Ok(Family::of(&reading).map(|family| Self { family, int }))
    }

    fn is_year(self) -> bool {
        self.int.is_some_and(|int| (1900..=2100).contains(&int))
    }
}

/// A column in which one kind of value, other than text, prevails.
pub struct Typed {
    pub column: usize,
    family: Family,
    holds_years: bool,
}

pub fn typed_columns(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<Vec<Typed>> {
    let rows = &rows[..rows.len().min(ROWS_CONSULTED)];
    let width = rows.iter().map(|row| row.length as usize).max().unwrap_or(0);
    let mut typed = Vec::new();
    for column in 0..width.min(COLUMNS_CONSULTED) {
        let (mut counts, mut years) = ([0; Family::ALL.len()], 0);
        for (index, row) in rows.iter().enumerate() {
            if let Some(look) = Look::of(chunk.cell(*row, column), chunk, rules)? {
                counts[look.family as usize] += 1;
                years += usize::from(look.is_year());
            }
            // Most columns show what they are at once.
            if index == 7 && years == 0 && counts.contains(&8) {
                break;
            }
        }
        let total: usize = counts.iter().sum();
        let prevailing = Family::ALL.into_iter().find(|family| total > 0 && counts[*family as usize] * 3 >= total * 2);
        if let Some(family) = prevailing.filter(|family| *family != Family::Word) {
            typed.push(Typed { column, family, holds_years: years * 2 > total });
        }
    }
    Ok(typed)
}

/// The role of `rows[0]`.
pub fn role(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<Role> {
    let looks = chunk.cells(rows[0]).take(COLUMNS_CONSULTED).map(|cell| Look::of(cell, chunk, rules));
    let looks = looks.collect::<Result<Vec<_>>>()?;
    let (mut names, mut data) = (0, Vec::new());
    if rows.len() == 1 {
        for look in looks.iter().flatten() {
            if look.family == Family::Word { names += 1 } else { data.push((*look, false)) }
        }
        names = usize::from(names > data.len()) * names;
    }
    for typed in typed_columns(chunk, &rows[1..], rules)? {
        match looks.get(typed.column).copied().flatten() {
            Some(look) if look.family == typed.family => data.push((look, typed.holds_years)),
            Some(_) => names += 1,
            None => {}
        }
    }
    // Numbers can be names too: years above amounts, or 1, 2, 3 beside a name or an empty corner.
    let ints: Vec<i64> = data.iter().map_while(|(look, _)| look.int).collect();
    let steps = || ints.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
    let are_years = data.len() >= 2
        && data.iter().all(|(look, holds_years)| look.is_year() && !holds_years)
        && (steps().all(|step| step > 0) || steps().all(|step| step < 0));
    let has_corner = names > 0 || chunk.cell(rows[0], 0).is_blank();
    let are_counted =
        has_corner && ints.len() == data.len() && ints.len() >= 2 && ints[0] <= 1 && steps().all(|step| step == 1);
    Ok(match data.len() {
        _ if are_years || are_counted => Role::Names,
        0 if names == 0
            && looks.iter().flatten().next().is_some()
            && looks.iter().flatten().all(|look| look.family != Family::Word) =>
        {
            Role::Data
        }
        0 if names == 0 => Role::Unknown,
        cells if cells > names => Role::Data,
        _ => Role::Names,
    })
}
