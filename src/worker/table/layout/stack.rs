//! The `header` step of `tidy`: a header of several rows becomes one row of names, and perhaps one of units.

use std::collections::HashSet;
use std::ops::Range;

use super::header::{RowRole, Votes};
use super::look::{ROWS_CONSULTED, looks, typed_columns};
use super::start::{Candidate, Grid};
use super::top::MOST_HEADER_ROWS;
use super::{names, texts};
use crate::model::problem::Result;
use crate::model::tidy::{Step, Tidied};
use crate::value::text::clip;
use crate::worker::table::infer::stats::Category;
use crate::worker::table::vocabulary::{self, Familiar};

/// Names are not joined from more rows than this.
const MOST_JOINED_ROWS: usize = 4;
/// What survey tools write below each question that has no options.
const RESPONSES: [&str; 2] = ["Response", "Open-Ended Response"];

/// The rows of a header, and what they say.
pub struct Stack {
    pub names: Vec<String>,
    /// For each column.
    pub units: Vec<Option<String>>,
    /// The index of the row that has the names, or the first of them.
    pub name_row: usize,
    pub tidied: Tidied,
}

/// The rows that the step takes for the header. `block` has those around `best` that look like more of it.
pub fn rows(grid: &Grid<'_>, best: &Candidate, block: &Range<usize>) -> Result<Range<usize>> {
    let mut rows = block.start..best.index + 1;
    // The last row is left, so that a table keeps a record.
    while rows.len() < MOST_HEADER_ROWS && rows.end + 1 < grid.rows.len() && !grid.follows_gap(rows.end) {
        let next = rows.end;
        let is_more = (next < block.end && !is_like_a_record(grid, best, next)?)
            || has_responses(grid, next)
            || is_only_dashes(grid, next)
            || is_spanned(grid, best, next)?;
        if !is_more {
            break;
        }
        rows.end += 1;
    }
    if rows.end > best.index + 1 {
        rows.end = past_labelled_facts(grid, &rows)?;
    }
    Ok(rows)
}

/// Words above numbers are not enough, where the row's other cells are like those below them.
///
/// ```text
/// branch;orders;revenue
/// Dale;closed;none yet
/// Alby;12;1200.50
/// ```
fn is_like_a_record(grid: &Grid<'_>, best: &Candidate, index: usize) -> Result<bool> {
    let (chunk, row, typed) = (grid.chunk, grid.rows[index], &best.votes.typed);
    let keys = || chunk.filled(row).filter(|column| typed.iter().all(|typed| typed.index != *column));
    let is_a_label = |text| vocabulary::is_unit(text) || vocabulary::familiar(text) == Familiar::All;
    let are_units = grid.holds_units(index) && keys().all(|column| is_a_label(chunk.text(row, column)));
    if are_units || grid.is_marked(index) || grid.familiar(index) * 2 > chunk.filled(row).count() {
        return Ok(false);
    }
    let lead = texts::lead(chunk, &grid.rows[index..], &looks(chunk, row, grid.rules)?, typed);
    Ok(match keys().next() {
        Some(_) => lead <= 0 || grid.repeats_a_name(index),
        // Where a table has only numbers, `closed` may stand for each. A blank corner or a word above dates may not.
        None => lead < 0 || typed.iter().all(|it| it.category == Category::Number && chunk.is_filled(row, it.index)),
    })
}

/// A row of units in which no column has one, or a rule below the names: `-;-;-` or `----;------`.
fn is_only_dashes(grid: &Grid<'_>, index: usize) -> bool {
    let dashes = grid.texts(index).filter(|text| text.chars().all(|c| "-–—".contains(c))).count();
    dashes > 1 && dashes == grid.chunk.filled(grid.rows[index]).count()
}

fn has_responses(grid: &Grid<'_>, index: usize) -> bool {
    let is_response = |text: &&str| RESPONSES.contains(text);
    let responses = |index| grid.texts(index).filter(is_response).count();
    responses(index) > 1 && responses(index + 1) == 0
}

/// Whether the row above leaves columns to be named by this one, and this one holds names.
///
/// ```text
/// ;Sales;;Costs;                    Home;;Work;
/// region;2022;2023;2022;2023        street;town;street;town
/// ```
fn is_spanned(grid: &Grid<'_>, best: &Candidate, index: usize) -> Result<bool> {
    let (chunk, row, above) = (grid.chunk, grid.rows[index], grid.rows[index - 1]);
    let fills_a_blank = chunk.filled(row).skip(1).any(|column| !chunk.is_filled(above, column));
    if !fills_a_blank || !grid.spans_the_next(index - 1) {
        return Ok(false);
    }
    let votes = grid.votes_under(best, index)?;
    Ok(match votes.typed.is_empty() {
        true => grid.familiar(index) * 2 > chunk.filled(row).count(),
        false if votes.data.is_empty() => votes.names == votes.typed.len(),
        false => votes.data.len() > 1 && votes.data.iter().all(|(look, column)| look.is_year() && !column.holds_years),
    })
}

/// Facts about the columns may be numbers and dates. They have their labels where the table has its dates, and a
/// row of words ends them.
///
/// ```text
/// Frequency;Quarter;Quarter
/// Observations;148;148
/// Series ID;A84K;A94A
/// 1984-12-01;2923.5;2359.9
/// ```
fn past_labelled_facts(grid: &Grid<'_>, header: &Range<usize>) -> Result<usize> {
    let (chunk, rules, mut end) = (grid.chunk, grid.rules, header.end);
    let corner = chunk.filled(grid.rows[header.end]).next().unwrap_or(0);
    let is_labelled = |index: usize| -> Result<bool> {
        Ok(looks(chunk, grid.rows[index], rules)?.get(corner).copied().flatten().is_some_and(|look| look.is_word()))
    };
    while end + 1 < grid.rows.len() && end < header.start + MOST_HEADER_ROWS && is_labelled(end)? {
        end += 1;
    }
    let typed = typed_columns(chunk, &grid.rows[end..], rules)?;
    let has_typed_corner = typed.first().is_some_and(|column| column.index == corner) && !is_labelled(end)?;
    let last = Votes::against(typed, chunk, grid.rows[end - 1], rules)?;
    let is_closed = last.role() == RowRole::Names && last.data.is_empty() && last.names > 1;
    Ok(if has_typed_corner && is_closed { end } else { header.end })
}

impl Stack {
    /// `best` is the row that would be the header by itself. With `is_matched`, a schema has found its fields there.
    pub fn new(grid: &Grid<'_>, header: Range<usize>, best: &Candidate, is_matched: bool) -> Result<Self> {
        let is_facts =
            |index: &usize| *index > best.index && (has_responses(grid, *index) || is_about_units(grid, *index));
        let of_names = header.start..header.clone().find(is_facts).unwrap_or(header.end);
        let is_settled = is_matched && best.holes == 0 && !grid.repeats_a_name(best.index);
        let (mut name_row, mut names) = (best.index, with_names_above(grid, header.start, best.index)?);
        let mut named_until = best.index + 1;
        for index in of_names.clone().filter(|index| !is_settled && !grid.holds_units(*index)) {
            let rival = with_names_above(grid, header.start, index)?;
            if distinct(&rival) > distinct(&names) {
                (name_row, names, named_until) = (index, rival, index + 1);
            }
        }
        for end in (header.start + 2..=of_names.end).take(MOST_JOINED_ROWS - 1).filter(|_| !is_settled) {
            let joined = names::join(grid, header.start..end)?;
            let is_merged = grid.has_merged_names(end - 2) && !grid.holds_units(end - 1);
            if distinct(&joined) > distinct(&names) || (is_merged && distinct(&joined) == distinct(&names)) {
                (name_row, names, named_until) = (header.start, joined, end);
            }
        }
        let holds_units = |index: &usize| grid.holds_units(*index) || is_about_units(grid, *index);
        let units = match (named_until..header.end).find(holds_units) {
            Some(index) => units(grid, index, header.end)?,
            None => Vec::new(),
        };
        let gone: Vec<_> = header.filter(|index| *index != name_row).collect();
        let example = grid.first_value(gone[0])?;
        let tidied =
            Tidied::of_rows(Step::Header, gone.iter().map(|index| grid.rows[*index].number).collect(), &example);
        Ok(Self { names, units, name_row, tidied })
    }
}

/// The names in one row. Where it has none, a column with values takes the nearest above.
fn with_names_above(grid: &Grid<'_>, top: usize, index: usize) -> Result<Vec<String>> {
    let mut names = names::join(grid, index..index + 1)?;
    for above in (top..index).rev() {
        let upper = names::join(grid, above..above + 1)?;
        names.resize(names.len().max(upper.len()), String::new());
        for (column, (name, upper)) in names.iter_mut().zip(upper).enumerate() {
            let below = || grid.rows[index + 1..].iter().take(ROWS_CONSULTED);
            if name.is_empty() && !upper.is_empty() && below().any(|row| grid.chunk.is_filled(*row, column)) {
                *name = upper;
            }
        }
    }
    Ok(names)
}

/// The first column does not count, since a corner is often blank or holds a label.
fn distinct(names: &[String]) -> usize {
    names.iter().skip(1).filter(|name| !name.is_empty()).collect::<HashSet<_>>().len()
}

/// `Unit;000 Hours;000 Hours`, but not `Units;Value;Units;Value`.
fn is_about_units(grid: &Grid<'_>, index: usize) -> bool {
    let label = grid.texts(index).next().map(vocabulary::words).unwrap_or_default();
    let are_names = grid.texts(index).all(|text| vocabulary::familiar(text) == Familiar::All);
    matches!(&label[..], [word] if ["unit", "units", "einheit", "unité", "unidad"].contains(&word.as_str()))
        && !are_names
}

/// What the row at `index` has above each column of numbers, without brackets.
fn units(grid: &Grid<'_>, index: usize, first_record: usize) -> Result<Vec<Option<String>>> {
    let (row, typed) = (grid.rows[index], typed_columns(grid.chunk, &grid.rows[first_record..], grid.rules)?);
    let unit = |column| {
        let text = grid.chunk.text(row, column);
        let bare = text.strip_prefix(['(', '[']).and_then(|rest| rest.strip_suffix([')', ']'])).unwrap_or(text).trim();
        let holds_numbers = typed.iter().any(|typed| typed.index == column && typed.category == Category::Number);
        let is_unit = !vocabulary::is_placeholder(bare) && (holds_numbers || vocabulary::is_unit(text));
        is_unit.then(|| clip(bare, Tidied::TEXT_LENGTH))
    };
    Ok((0..row.length as usize).map(unit).collect())
}
