//! Where a grid's table starts, below any titles and comments.

use super::Rules;
use super::chunk::{Chunk, Row};
use super::header::{Role, role};
use crate::problem::Result;

const ROWS_CONSULTED: usize = 1000;
/// How far below a preamble of labels and values a header is looked for.
const PREAMBLE_ROWS: usize = 40;

/// The index in `rows` of the table's first row.
pub fn table_start(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<usize> {
    let rows = &rows[..rows.len().min(ROWS_CONSULTED)];
    let is_filled = |cell: &super::cell::Cell| {
        !cell.is_text() && !cell.is_blank() || !cell.bytes(chunk.memory).trim_ascii().is_empty()
    };
    let filled = rows.iter().map(|row| chunk.cells(*row).filter(is_filled).count()).collect();
    let mut top = Top { chunk, rows, filled, rules, usual_length: 0 };
    let comments = (0..rows.len()).take_while(|index| top.is_comment(*index)).count();
    top.usual_length = usual_length(&rows[comments.min(rows.len() - 1)..]);
    let start = top.past_comments(comments)?;
    let start = top.past_titles(start)?;
    top.past_preamble(start)
}

struct Top<'a> {
    chunk: &'a Chunk<'a>,
    rows: &'a [Row],
    /// How many cells of each row hold something.
    filled: Vec<usize>,
    usual_length: u32,
    rules: &'a Rules,
}

impl Top<'_> {
    /// Lines that start with `#`, unless the last of them is the header, as in `#id,name`.
    fn past_comments(&self, comments: usize) -> Result<usize> {
        if comments == 0 || comments == self.rows.len() {
            return Ok(0);
        }
        let last = comments - 1;
        let could_be_header =
            self.rows[last].length >= self.usual_length && self.filled[last] * 2 > self.usual_length as usize;
        let is_data = || Ok::<_, crate::problem::Problem>(comments > 1 && self.role(0)? == Role::Data);
        Ok(match could_be_header && self.role(comments)? != Role::Names {
            // Codes such as #1001 or #ff0000 in a table with no header.
            true if is_data()? || (self.usual_length == 1 && comments > 1) => 0,
            true if self.rows[last].length == self.usual_length => last,
            _ => comments,
        })
    }

    /// Rows that fill at most half of the table's width.
    fn past_titles(&self, start: usize) -> Result<usize> {
        // The second fullest row, since the fullest may be a damaged one.
        let mut by_fill = self.filled[start..].to_vec();
        by_fill.sort_unstable();
        let width = by_fill[by_fill.len().saturating_sub(2)];
        let is_full = |index: &usize| self.filled[*index] >= 2 && self.filled[*index] * 2 > width;
        let Some(full) = (start..self.rows.len()).find(is_full).filter(|full| width >= 2 && *full > start) else {
            return Ok(start);
        };
        let below = &self.filled[full..];
        let is_table = below.iter().filter(|filled| **filled >= 2).count() * 2 > below.len();
        let first_of_several = (start..full).find(|index| self.filled[*index] >= 2);
        Ok(match self.role(full)? {
            Role::Names => full,
            _ if !is_table => start,
            // A header with blank names, or sparse rows below one.
            Role::Data if self.spans_table(full - 1) => match first_of_several {
                Some(header) => header,
                None => self.above_data(start, full)?,
            },
            Role::Data => full,
            Role::Unknown if self.follows_gap(full) => full,
            Role::Unknown => first_of_several.filter(|index| self.spans_table(*index)).unwrap_or(full),
        })
    }

    /// The row that tops the unbroken run of data which `data` is in.
    fn above_data(&self, start: usize, data: usize) -> Result<usize> {
        let mut top = data;
        while top > start.max(data.saturating_sub(PREAMBLE_ROWS)) && !self.follows_gap(top) {
            top -= 1;
            if self.role(top)? != Role::Data {
                break;
            }
        }
        Ok(top)
    }

    /// Rows such as `Account:,123` above a row that is clearly a header, and unlike it or set apart from it.
    fn past_preamble(&self, start: usize) -> Result<usize> {
        for header in start + 1..self.rows.len().saturating_sub(1).min(start + PREAMBLE_ROWS) {
            let is_unlike = |index: usize| {
                let is_other_length = !self.rules.traits.ragged && self.rows[index].length != self.rows[header].length;
                is_other_length || (self.follows_gap(header) && self.filled[index] < self.filled[header])
            };
            if self.rows[header].length != self.usual_length
                || self.filled[header] < (self.usual_length as usize).min(2)
            {
                continue;
            }
            // A narrow table is no wider than its title, so only the blank row tells them apart.
            let is_apart = self.usual_length <= 2
                && self.follows_gap(header)
                && (header == start + 1 || role(self.chunk, &self.rows[start..header], self.rules)? != Role::Names)
                && (self.usual_length == 2 || self.words(start) > self.words(header));
            let is_header = match () {
                _ if !is_apart && !(start..header).all(is_unlike) => false,
                _ if self.role(header)? == Role::Names => true,
                _ => is_apart && header == start + 1 && self.role(header)? == Role::Unknown && self.words(start) > 2,
            };
            if is_header {
                return Ok(header);
            }
        }
        Ok(start)
    }

    /// In a row's first cell.
    fn words(&self, index: usize) -> usize {
        self.chunk.cell(self.rows[index], 0).bytes(self.chunk.memory).trim_ascii().split(|byte| *byte == b' ').count()
    }

    fn role(&self, index: usize) -> Result<Role> {
        role(self.chunk, &self.rows[index..], self.rules)
    }

    fn is_comment(&self, index: usize) -> bool {
        let first = self.chunk.cell(self.rows[index], 0);
        first.is_text() && first.bytes(self.chunk.memory).starts_with(b"#")
    }

    fn follows_gap(&self, index: usize) -> bool {
        self.rows[index].number > self.rows[index - 1].number + 1
    }

    fn spans_table(&self, index: usize) -> bool {
        self.rules.traits.ragged || self.rows[index].length >= self.usual_length
    }
}

/// The commonest number of cells in a row; of several, the greatest.
fn usual_length(rows: &[Row]) -> u32 {
    let mut lengths: Vec<u32> = rows.iter().map(|row| row.length).collect();
    lengths.sort_unstable();
    lengths.chunk_by(u32::eq).max_by_key(|same| same.len()).map_or(0, |same| same[0])
}
