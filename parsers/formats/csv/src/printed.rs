//! Tables that were laid out for the eye: in columns of fixed widths, or between bars. Their values are trimmed, and
//! quotes mean nothing in them.
//!
//! ```text
//! id  name        | id | name |
//! --  ----        |----|------|
//! 1   Ann         | 1  | Ann  |
//! ```

use rowgate_sdk::{Error, Result};

use crate::dialect::Dialect;
use crate::rules::{is_row_count, is_rule};
use crate::source::Source;
use crate::tokeniser::{Quoting, Sink, next_line};

#[derive(Debug, Clone, PartialEq)]
pub struct Layout {
    pub cut: Cut,
    pub comment: Option<u8>,
    /// The rows above this one are titles, each of one cell.
    pub first_row: u32,
    /// The row of the rule under the header.
    pub rule_row: Option<u32>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Cut {
    /// Widths in characters, as the uploader gave them. Text beyond the last is a further cell.
    Given(Vec<u32>),
    /// Widths that were found from the spaces. The last column takes the rest of the line.
    Found(Vec<u32>),
    Bars(Bars),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Bars {
    pub bar: char,
    /// Where the header has them, in characters.
    pub places: Vec<usize>,
    /// There is also one before the first cell and after the last.
    pub is_bordered: bool,
    /// `\|` is a bar inside a value, as in Markdown.
    pub has_escapes: bool,
}

impl Layout {
    /// Passes on the rows, until about `max_bytes` have been read.
    pub fn read<'t>(&self, source: &Source, max_bytes: usize, sink: &mut impl Sink<'t>) -> Result {
        for_each_line(source, self.comment, max_bytes, |number, line| {
            let is_count = self.rule_row.is_some() && is_row_count(line.as_bytes());
            if Some(number) == self.rule_row || is_count || is_rule(line) {
                return Ok(());
            }
            let mut cell = |text: &str| sink.rewritten_field(text.trim_ascii().as_bytes(), Quoting::Bare);
            match &self.cut {
                _ if number < self.first_row => cell(line),
                Cut::Given(widths) => {
                    let rest = cut(line, widths, &mut cell);
                    if !rest.trim_ascii().is_empty() {
                        cell(rest);
                    }
                }
                // A note, or a row that is out of line. Whole, it is a short row, of which rowgate warns.
                Cut::Found(widths) if cuts_a_word(line, &widths[..widths.len() - 1]) => cell(line),
                Cut::Found(widths) => {
                    let rest = cut(line, &widths[..widths.len() - 1], &mut cell);
                    cell(rest);
                }
                Cut::Bars(bars) => bars.split(line, &mut cell),
            }
            sink.end_row(number)
        })
    }
}

/// Calls `each` with the number and text of every line that is neither blank nor a comment.
pub fn for_each_line(
    source: &Source,
    comment: Option<u8>,
    max_bytes: usize,
    mut each: impl FnMut(u32, &str) -> Result,
) -> Result {
    source.read(&mut source.tokeniser(Dialect::LINES), max_bytes, |counter, text, is_last| {
        let whole = memchr::memrchr2(b'\n', b'\r', text).map_or(0, |line_end| line_end + 1);
        let lines = str::from_utf8(&text[..whole]).map_err(Error::malformed)?;
        let mut start = 0;
        while let Some(next) = next_line(text, start, is_last) {
            let number = counter.count_rows(1)?;
            // A form feed starts a new page, and takes no place in the line.
            let line = lines[start..next].trim_ascii_end().trim_start_matches('\x0C');
            if !line.is_empty() && line.bytes().next() != comment {
                each(number, line)?;
            }
            start = next;
        }
        counter.check_cell(text.len() - start)?;
        Ok(start)
    })
}

/// Passes on a cell for each width, and returns what is left.
fn cut<'l>(mut line: &'l str, widths: &[u32], cell: &mut impl FnMut(&'l str)) -> &'l str {
    let is_ascii = line.is_ascii();
    for &width in widths {
        let end = if is_ascii {
            line.len().min(width as usize)
        } else {
            line.char_indices().nth(width as usize).map_or(line.len(), |(at, _)| at)
        };
        cell(&line[..end]);
        line = &line[end..];
    }
    line
}

fn cuts_a_word(line: &str, widths: &[u32]) -> bool {
    let (mut end, mut is_cut) = (0, false);
    cut(line, widths, &mut |cell| {
        end += cell.len();
        is_cut |= line.as_bytes().get(end).is_some_and(|next| *next != b' ') && !cell.ends_with(' ');
    });
    is_cut
}

impl Bars {
    fn split(&self, line: &str, cell: &mut impl FnMut(&str)) {
        let mut ends: Vec<(usize, usize)> = line
            .char_indices()
            .enumerate()
            .filter(|(_, (at, c))| *c == self.bar && !(self.has_escapes && line[..*at].ends_with('\\')))
            .map(|(place, (at, _))| (place, at))
            .collect();
        // A shell does not escape a bar in a value, but it does keep the true ones under those of the header.
        let is_in_line = |(place, _): &(usize, usize)| self.places.binary_search(place).is_ok();
        if ends.iter().filter(|end| is_in_line(end)).count() == self.places.len() {
            ends.retain(is_in_line);
        }
        let mut start = 0;
        for (index, end) in ends.iter().map(|(_, at)| *at).chain([line.len()]).enumerate() {
            let text = &line[start..end];
            let is_margin = self.is_bordered && (index == 0 || index == ends.len()) && text.trim_ascii().is_empty();
            match is_margin {
                true => {}
                false if self.has_escapes && text.contains("\\|") => cell(&text.replace("\\|", "|")),
                false => cell(text),
            }
            start = end + self.bar.len_utf8();
        }
    }
}
