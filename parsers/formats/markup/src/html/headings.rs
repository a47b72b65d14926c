//! Which rows a table marks as its header.

use std::ops::Range;

use super::cell_text::slice;
use super::grid::{Grid, Row, Section};

/// How far down a header is looked for, in rows that have values.
const MAX_ROWS: usize = 30;
/// How many rows as full as the header may stand above it, as notes.
const MAX_FULL_NOTES: usize = 5;

/// The first run of rows that are in `<thead>` or are all `<th>`, without a title above it or a group's name below.
///
/// ```text
/// <td>Report   <td>March          a note
/// <th colspan=2>Staff             a title
/// <td>         <th>team           the header, whose corner is empty
/// <th>Ann      <td>Red            a record with a label
/// ```
pub fn find(grid: &Grid, text: &[u8]) -> Option<Range<usize>> {
    let all_filled = || grid.rows.iter().enumerate().filter(|(_, row)| !row.values.is_empty());
    let filled: Vec<_> = all_filled().take(MAX_ROWS).collect();
    let is_wide = filled.iter().any(|(_, row)| row.values.len() > 1);
    // Some pages never close their `<thead>`, which then says nothing.
    let has_body = all_filled().any(|(_, row)| row.section == Section::Body);
    let is_in_head = |row: &Row| row.section == Section::Head && (has_body || filled.len() == 1);
    let is_heading = |row: &Row| is_in_head(row) || (row.section != Section::Foot && row.is_all_headings());
    let has_names = |row: &Row| is_heading(row) && (row.values.len() > 1 || !is_wide || is_lone_name(grid, row));

    let start = filled.iter().position(|(_, row)| has_names(row))?;
    let (notes, first) = (&filled[..start], filled[start].1);
    let run = filled[start..].iter().take_while(|(_, row)| is_heading(row) && row.section == first.section).count();
    let is_last = start + run == filled.len();

    // Below records, a row of `<th>` is a total, which is last or has figures.
    let full_notes = notes.iter().filter(|(_, row)| row.values.len() >= first.values.len()).count();
    let has_figures =
        grid.values_of(first).iter().any(|value| !slice(text, &value.text).iter().any(|byte| is_letter(*byte)));
    let is_below_records = full_notes > MAX_FULL_NOTES || (full_notes > 0 && (has_figures || is_last));
    if is_below_records && !is_in_head(first) {
        return None;
    }
    // A table that is `<th>` throughout has records all the same.
    let run = if is_last && !is_in_head(first) { 1 } else { run };
    let (last, _) = filled[start..start + run].iter().rfind(|(_, row)| has_names(row))?;
    Some(filled[start].0..last + 1)
}

/// One name beside an empty corner, as above a labelled series. A title would start at the left.
fn is_lone_name(grid: &Grid, row: &Row) -> bool {
    matches!(grid.values_of(row), [name] if name.column == 1 && row.width == 2)
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}
