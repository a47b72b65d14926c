//! The columns' names, from a header of one row or of several.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::start::Grid;
use crate::model::problem::Result;
use crate::worker::table::areas::AreaKind;
use crate::worker::table::cells::chunk::Row;
use crate::worker::table::vocabulary::{self, Topic};

/// One record that is too long is damage.
const FEWEST_NAMED_ROWS: usize = 2;

/// A name for each of the header's columns, which may be empty. Those of several rows are joined with spaces.
pub fn join(grid: &Grid<'_>, header: Range<usize>) -> Result<Vec<String>> {
    let rows = &grid.rows[header];
    let width = rows.iter().map(|row| row.length as usize).max().unwrap_or(0);
    let mut names = texts(grid, rows[rows.len() - 1], width)?;
    let mut below = names.clone();
    for row in rows.iter().rev().skip(1) {
        let mut upper = texts(grid, *row, width)?;
        spread(grid, *row, &mut upper, &names);
        for ((name, upper), below) in names.iter_mut().zip(upper).zip(&mut below) {
            // A name past the limit is refused later, and must not grow with every row until then.
            if !upper.is_empty() && upper != *below && name.len() as u64 <= grid.rules.limits.column_name {
                *name = if name.is_empty() { upper.clone() } else { format!("{upper} {name}") };
                *below = upper;
            }
        }
    }
    Ok(names)
}

fn texts(grid: &Grid<'_>, row: Row, width: usize) -> Result<Vec<String>> {
    let most_bytes = grid.rules.limits.column_name as usize + 1;
    let text = |column| {
        let text = grid.rules.value(grid.chunk.cell(row, column), grid.chunk.memory)?.to_text();
        let name = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        Ok(name[..name.ceil_char_boundary(most_bytes)].to_owned())
    };
    (0..width).map(text).collect()
}

/// Copies each name over the blank cells that it spans: its merged cells, or with no merges a group whose lower names
/// come again in another.
///
/// ```text
/// North;;South;;
/// units;value;units;value;note       gives `North value` and `South value`, but `note`.
/// ```
fn spread(grid: &Grid<'_>, row: Row, upper: &mut [String], lower: &[String]) {
    let areas = &grid.rules.areas;
    let merges = areas.of_kind(AreaKind::Merged).iter().filter(|area| *area.rows.start() == row.number);
    let merged_until: HashMap<_, _> = merges.map(|area| (*area.columns.start(), *area.columns.end())).collect();
    let mut seen = HashSet::new();
    let repeated: HashSet<_> = lower.iter().filter(|name| !name.is_empty() && !seen.insert(*name)).collect();
    let mut until = 0;
    for column in 0..upper.len() {
        let position = areas.position(column);
        let is_spanned = if merged_until.is_empty() { repeated.contains(&lower[column]) } else { position <= until };
        if !upper[column].is_empty() {
            until = merged_until.get(&position).copied().unwrap_or(0);
        } else if is_spanned && column > 0 {
            upper[column] = upper[column - 1].clone();
        }
    }
}

/// Whether the header lacks a name for the first column, as R writes a table whose rows have names.
///
/// ```text
/// mpg;cyl               x;y
/// Fiat 128;32.4;4       1;0.5;7        Every row is one cell longer, and its first cell is its own:
/// Volvo 142E;21.4;4     2;0.8;3        a word, or its number.
/// ```
pub fn lacks_the_first(grid: &Grid<'_>, header: usize) -> bool {
    let (chunk, names, below) = (grid.chunk, grid.rows[header], &grid.rows[header + 1..]);
    let last = names.length as usize;
    if grid.rules.traits.ragged
        || below.len() < FEWEST_NAMED_ROWS
        || !chunk.is_filled(names, 0)
        || below.iter().any(|row| row.length != names.length + 1)
        || !below.iter().any(|row| chunk.is_filled(*row, last))
    {
        return false;
    }
    let (mut seen, firsts) = (HashSet::new(), || below.iter().map(|row| chunk.text(*row, 0)));
    // A header that starts with `id` above 1, 2, 3 has its first name, and so has one with `name` above words.
    let first_name = chunk.text(names, 0);
    let are_numbered = firsts().zip(1_usize..).all(|(text, number)| text.parse() == Ok(number));
    let is_named = match vocabulary::topic(first_name) {
        Topic::Code | Topic::Label => true,
        Topic::Unknown => !are_numbered && vocabulary::familiar(first_name) == vocabulary::Familiar::All,
        _ => false,
    };
    !is_named && (are_numbered || firsts().all(|text| text.contains(char::is_alphabetic) && seen.insert(text)))
}
