//! Where a grid's table starts: below any comments, then any titles, then any labelled values.

use super::header::{RowRole, role};
use crate::model::problem::Result;
use crate::worker::table::Rules;
use crate::worker::table::cells::cell::Cell;
use crate::worker::table::cells::chunk::{Chunk, Row};

const ROWS_CONSULTED: usize = 1000;
/// The most rows that labelled values, or sparse rows at the top of a table, are taken to run to.
const PREAMBLE_ROWS: usize = 40;
/// A title fills one cell, and a row of a table at least this many.
const FEWEST_TABLE_CELLS: usize = 2;
/// A table of up to this many columns is no wider than what may stand above it.
const NARROW_TABLE: u32 = 2;
/// A column's name seldom has more words than this, and a title usually has.
const MOST_WORDS_IN_A_NAME: usize = 2;

/// The index in `rows` of the table's first row.
pub fn table_start(chunk: &Chunk<'_>, rows: &[Row], rules: &Rules) -> Result<usize> {
    let rows = &rows[..rows.len().min(ROWS_CONSULTED)];
    let is_filled =
        |cell: &Cell| (!cell.is_text() && !cell.is_blank()) || !cell.bytes(chunk.memory).trim_ascii().is_empty();
    let is_comment = |row: &&Row| {
        let first = chunk.cell(**row, 0);
        first.is_text() && first.bytes(chunk.memory).starts_with(b"#")
    };
    let comments = rows.iter().take_while(is_comment).count();
    let top = Top {
        chunk,
        rows,
        rules,
        filled: rows.iter().map(|row| chunk.cells(*row).filter(is_filled).count()).collect(),
        usual_length: usual_length(&rows[comments.min(rows.len() - 1)..]),
    };
    let start = top.past_comments(comments)?;
    let start = top.past_titles(start)?;
    top.past_preamble(start)
}

/// The first rows of a grid. Blank rows are not among them, and show only as gaps in the rows' numbers.
struct Top<'a> {
    chunk: &'a Chunk<'a>,
    rows: &'a [Row],
    rules: &'a Rules,
    /// How many cells of each row hold something.
    filled: Vec<usize>,
    usual_length: u32,
}

impl Top<'_> {
    /// Passes over the first `comments` rows, which start with `#`, unless they belong to the table.
    ///
    /// ```text
    /// comment          header      data
    /// # exported       #id;name    #1001;36
    /// id;name          1;Ada       #1002;41
    /// 1;Ada            2;Alan      A7;29
    /// ```
    ///
    /// A sentence is a comment however many delimiters it has, but `# of items` is a name.
    fn past_comments(&self, comments: usize) -> Result<usize> {
        if comments == 0 || comments == self.rows.len() {
            return Ok(0);
        }
        let last = comments - 1;
        let is_as_wide_as_table =
            self.rows[last].length >= self.usual_length && self.filled[last] * 2 > self.usual_length as usize;
        let text = self.chunk.text(self.rows[last], 0);
        let is_a_sentence =
            text.starts_with("# ") && !text.starts_with("# of ") && self.words(last) > MOST_WORDS_IN_A_NAME + 1;
        if !is_as_wide_as_table || is_a_sentence || self.role(comments)? == RowRole::Names {
            return Ok(comments);
        }
        let are_codes = comments > 1 && (self.role(0)? == RowRole::Data || self.usual_length == 1);
        Ok(if are_codes {
            0
        } else if self.rows[last].length == self.usual_length {
            last
        } else {
            comments
        })
    }

    /// Passes over rows that fill at most half of the table's width, unless they are a sparse part of the table.
    ///
    /// ```text
    /// title              header with blank names
    /// Sales in March     name;;;;total
    /// name;town;total    Ada;1;2;3;6
    /// Ada;Leeds;36       Alan;4;5;6;15
    /// ```
    fn past_titles(&self, start: usize) -> Result<usize> {
        let Some(full) = self.first_full_row(start) else { return Ok(start) };
        let role = self.role(full)?;
        if role == RowRole::Names {
            return Ok(full);
        }
        // In a file of one column, a stray delimiter in a row or two makes no table.
        let below = &self.filled[full..];
        if below.iter().filter(|filled| **filled >= FEWEST_TABLE_CELLS).count() * 2 <= below.len() {
            return Ok(start);
        }
        let sparse_header = (start..full).find(|index| self.filled[*index] >= FEWEST_TABLE_CELLS);
        Ok(match (role, sparse_header) {
            (RowRole::Data, Some(header)) if self.spans_table(full - 1) => header,
            (RowRole::Data, None) if self.spans_table(full - 1) => self.above_data(start, full)?,
            (RowRole::Unknown, Some(header)) if !self.follows_gap(full) && self.spans_table(header) => header,
            _ => full,
        })
    }

    /// The first row that fills more than half of the table's width, if that is below `start`.
    fn first_full_row(&self, start: usize) -> Option<usize> {
        // The width is the second fullest row's, since the fullest may be a damaged one.
        let mut by_fill = self.filled[start..].to_vec();
        by_fill.sort_unstable();
        let width = by_fill[by_fill.len().saturating_sub(2)];
        let is_full = |index: &usize| self.filled[*index] >= FEWEST_TABLE_CELLS && self.filled[*index] * 2 > width;
        let full = (start..self.rows.len()).find(is_full)?;
        (width >= FEWEST_TABLE_CELLS && full > start).then_some(full)
    }

    /// Climbs from a row of data through the sparse rows above it, up to a blank row or a row that is no data.
    ///
    /// ```text
    /// Stock;
    ///                The table starts at `id`, though the first row
    /// id;            that fills its width is `2;36`.
    /// 1;
    /// 2;36
    /// ```
    fn above_data(&self, start: usize, data: usize) -> Result<usize> {
        let mut top = data;
        while top > start.max(data.saturating_sub(PREAMBLE_ROWS)) && !self.follows_gap(top) {
            top -= 1;
            if self.role(top)? != RowRole::Data {
                break;
            }
        }
        Ok(top)
    }

    /// Passes over labelled values, above a header that is unlike them all or is set apart from them.
    ///
    /// ```text
    /// Account:;123
    /// date;payee;amount
    /// 2024-03-01;Grocer;12.40
    /// ```
    fn past_preamble(&self, start: usize) -> Result<usize> {
        for header in start + 1..self.rows.len().saturating_sub(1).min(start + PREAMBLE_ROWS) {
            let is_like_table = self.rows[header].length == self.usual_length
                && self.filled[header] >= (self.usual_length as usize).min(FEWEST_TABLE_CELLS);
            if !is_like_table {
                continue;
            }
            let is_apart = self.is_narrow_and_apart(start, header)?;
            if !is_apart && !(start..header).all(|above| self.is_unlike(above, header)) {
                continue;
            }
            let is_below_title = is_apart && header == start + 1 && self.words(start) > MOST_WORDS_IN_A_NAME;
            match self.role(header)? {
                RowRole::Names => return Ok(header),
                RowRole::Unknown if is_below_title => return Ok(header),
                _ => {}
            }
        }
        Ok(start)
    }

    /// Whether a row has another number of cells than the header, or has fewer values and a blank row between.
    fn is_unlike(&self, above: usize, header: usize) -> bool {
        let is_other_length = !self.rules.traits.ragged && self.rows[above].length != self.rows[header].length;
        is_other_length || (self.follows_gap(header) && self.filled[above] < self.filled[header])
    }

    /// A narrow table is no wider than its title, so only a blank row tells them apart.
    ///
    /// ```text
    /// Guests of the March dinner
    ///                                  What is above must not be a table itself. In one column,
    /// name                             it must also have more words than the header.
    /// Ada
    /// ```
    fn is_narrow_and_apart(&self, start: usize, header: usize) -> Result<bool> {
        Ok(self.usual_length <= NARROW_TABLE
            && self.follows_gap(header)
            && (header == start + 1 || role(self.chunk, &self.rows[start..header], self.rules)? != RowRole::Names)
            && (self.usual_length == NARROW_TABLE || self.words(start) > self.words(header)))
    }

    /// In a row's first cell.
    fn words(&self, index: usize) -> usize {
        self.chunk.cell(self.rows[index], 0).bytes(self.chunk.memory).trim_ascii().split(|byte| *byte == b' ').count()
    }

    fn role(&self, index: usize) -> Result<RowRole> {
        role(self.chunk, &self.rows[index..], self.rules)
    }

    /// Whether there is a blank row just above.
    fn follows_gap(&self, index: usize) -> bool {
        self.rows[index].number > self.rows[index - 1].number + 1
    }

    /// Whether a row has a cell, even an empty one, for each column. A sheet leaves those out, so there any row may.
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
