//! One way to read the file, and how it is spelt as options.

use rowgate_sdk::{Error, Output, Result};

use crate::dialect::Dialect;
use crate::printed::{Cut, Layout};
use crate::source::Source;
use crate::tokeniser::{Quoting, Sink};
use crate::window::Rewrite;
use crate::wrapping::Wrapping;

/// An excerpt keeps this many cells of a row, and this many bytes of a cell.
const EXCERPT_CELLS: usize = 64;
const EXCERPT_CELL_BYTES: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub enum Reading {
    Delimited(Dialect),
    Printed(Layout),
}

/// The start of a row that holds something.
#[derive(Debug, Default, PartialEq)]
pub struct Row {
    pub number: u32,
    pub width: usize,
    /// Empty if the row has a quote that is never closed.
    pub cells: Vec<String>,
}

impl Reading {
    /// What stands between the fields, if anything does.
    pub fn delimiter(&self) -> Option<String> {
        match self {
            Self::Delimited(dialect) => dialect.delimiter.map(|delimiter| delimiter.to_string()),
            Self::Printed(Layout { cut: Cut::Bars(bars), .. }) => Some(bars.bar.into()),
            Self::Printed(_) => None,
        }
    }

    /// The options that give this reading.
    pub fn options(&self) -> Vec<(&'static str, String)> {
        let (dialect, widths) = match self {
            Self::Delimited(dialect) => (*dialect, None),
            Self::Printed(Layout { cut, comment, .. }) => match cut {
                Cut::Given(widths) | Cut::Found(widths) => {
                    (Dialect { comment: *comment, ..Dialect::LINES }, Some(widths))
                }
                Cut::Bars(_) => (Dialect { comment: *comment, ..Dialect::LINES }, None),
            },
        };
        let character = |byte: Option<u8>| byte.map_or_else(|| "none".into(), |byte| char::from(byte).into());
        let unsplit = || if widths.is_some() { "fixed" } else { "none" }.into();
        let mut options = vec![
            ("delimiter", self.delimiter().unwrap_or_else(unsplit)),
            ("quote", character(dialect.quote)),
            ("escape", character(dialect.escape)),
            ("comment", character(dialect.comment)),
            ("skip_space", dialect.skip_space.to_string()),
        ];
        if let Some(widths) = widths {
            options.push(("widths", widths.iter().map(u32::to_string).collect::<Vec<_>>().join(",")));
        }
        if let Some(Rewrite::Unwrap(wrapping)) = dialect.rewrite {
            options.push((Wrapping::OPTION, wrapping.to_string()));
        }
        options
    }

    pub fn report(&self, output: &mut Output) -> Result {
        self.options().into_iter().try_for_each(|(option, value)| output.read_as(option, value))
    }

    /// Up to `count` rows, from the one numbered `from`.
    pub fn excerpt(&self, source: &Source, from: u32, count: usize) -> Vec<Row> {
        let mut excerpt = Excerpt { from, count, rows: Vec::new(), row: Row::default() };
        // Whatever goes wrong here goes wrong again, and is reported, if this reading is chosen.
        let _ = match self {
            Self::Delimited(dialect) => {
                source.read(&mut source.tokeniser(*dialect), usize::MAX, |tokeniser, text, is_last| {
                    tokeniser.split(text, is_last, &mut excerpt)
                })
            }
            Self::Printed(layout) => layout.read(source, usize::MAX, &mut excerpt),
        };
        excerpt.rows
    }
}

struct Excerpt {
    from: u32,
    count: usize,
    rows: Vec<Row>,
    row: Row,
}

impl Excerpt {
    fn keep(&mut self, number: u32) -> Result {
        if number >= self.from {
            self.rows.push(Row { number, ..std::mem::take(&mut self.row) });
        }
        if self.rows.len() < self.count { Ok(()) } else { Err(Error::Stopped) }
    }
}

impl Sink<'_> for Excerpt {
    fn field(&mut self, text: &[u8], quoting: Quoting) {
        self.rewritten_field(text, quoting);
    }

    fn rewritten_field(&mut self, text: &[u8], _: Quoting) {
        self.row.width += 1;
        if self.row.width <= EXCERPT_CELLS {
            self.row.cells.push(String::from_utf8_lossy(&text[..text.len().min(EXCERPT_CELL_BYTES)]).into());
        }
    }

    fn end_row(&mut self, number: u32) -> Result {
        let kept = if self.row.cells.iter().all(String::is_empty) { Ok(()) } else { self.keep(number) };
        self.abandon_row();
        kept
    }

    fn abandon_row(&mut self) {
        self.row.width = 0;
        self.row.cells.clear();
    }

    fn unclosed_quote(&mut self, number: u32, _: &[u8]) -> Result {
        self.abandon_row();
        self.keep(number)
    }
}
