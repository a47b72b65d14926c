//! Scans a sheet's XML for its cells, as stored. What they mean is left to `values`.

use rowgate_sdk::Result;

use super::quick::{self, QuickCell, QuickValue};
use super::quick_bytes::Bytes;
use super::strings::{append_escaped, append_rich_text};
use crate::context::Context;
use crate::damaged;
use crate::grid::{Grid, Place};
use crate::xml::{Element, Xml};

pub struct StoredCell<'a> {
    pub place: Place,
    pub kind: Kind,
    /// An index among the cell styles. One that is no number is `usize::MAX`, which no workbook has.
    pub style: usize,
    pub has_formula: bool,
    pub value: Option<&'a str>,
}

/// What a cell's `t` attribute says that its value is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Number,
    SharedString,
    Text,
    Bool,
    Error,
    IsoDate,
    Unknown,
}

pub struct Cells<'c> {
    xml: Xml<'c>,
    /// The open elements from the root down: the sheet, then its `sheetData`, then a `row`.
    open: Vec<Element>,
    /// The latest row and cell, which those that do not state their place follow.
    place: Place,
    row_has_prefix: bool,
    value: String,
}

impl<'c> Cells<'c> {
    pub fn new(xml: Xml<'c>) -> Self {
        Self { open: vec![xml.element()], xml, place: Place::default(), row_has_prefix: false, value: String::new() }
    }

    /// Adds every cell to the grid.
    pub fn put_all<'s>(mut self, context: &'s Context, grid: &mut Grid<'_, '_, 's>) -> Result {
        while let Some(cell) = self.next()? {
            context.put(&cell, grid)?;
            self.put_usual(context, grid)?;
        }
        Ok(())
    }

    /// Adds the cells that follow for as long as [`quick`] can read them.
    fn put_usual<'s>(&mut self, context: &'s Context, grid: &mut Grid<'_, '_, 's>) -> Result {
        /// `c`, `is` and `t`.
        const LEVELS: u64 = 3;
        let ([_, _, row], false) = (&self.open[..], self.row_has_prefix) else { return Ok(()) };
        let (block, preserves_space) = (self.xml.unread(*row, LEVELS), self.xml.root_preserves_space());
        let (mut unread, mut last) = (Bytes(block), self.place);
        loop {
            let mut bytes = unread;
            if bytes.starts_with(b"</") {
                let Some(row) = quick::next_row(&mut bytes) else { break };
                (unread, last) = (bytes, Place { row, column: 0 });
                continue;
            }
            let Some(cell) = quick::cell(&mut bytes, last, preserves_space, &mut self.value) else { break };
            let QuickCell { place, kind, style, has_formula, value } = cell;
            let stored = |value| StoredCell { place, kind, style, has_formula, value };
            match value {
                QuickValue::Number(number) => context.put_number(place, style, number, None, grid)?,
                QuickValue::Shared(index) => match context.strings.get(index) {
                    Some("") => {}
                    Some(text) => grid.put_shared(place, text)?,
                    None => break,
                },
                QuickValue::Written => context.put(&stored(Some(&self.value)), grid)?,
                QuickValue::None => context.put(&stored(None), grid)?,
            }
            (unread, last) = (bytes, place);
        }
        self.place = last;
        self.xml.skip(block.len() - unread.0.len());
        Ok(())
    }

    /// The next cell. By the time that there is none, the whole part has been read and its checksum compared.
    pub fn next(&mut self) -> Result<Option<StoredCell<'_>>> {
        while let Some(&parent) = self.open.last() {
            if !self.xml.next_child(parent)? {
                self.open.pop();
                continue;
            }
            match (self.open.len(), self.xml.name()) {
                (3, "c") => return self.read_cell().map(Some),
                (2, "row") => self.start_row()?,
                (1, "sheetData") => self.open.push(self.xml.element()),
                (1, _) | (_, "extLst") => {}
                // Passing over it could lose cells in silence.
                (_, other) => return Err(damaged(format_args!("a sheet has <{other:.40}> among its cells"))),
            }
        }
        self.xml.finish()?;
        Ok(None)
    }

    fn start_row(&mut self) -> Result {
        let row = match self.xml.attributes(["r"])? {
            [Some(number)] => number.trim().parse().ok().filter(|row| *row > 0),
            [None] => self.place.row.checked_add(1),
        };
        self.place = Place { row: row.ok_or_else(|| damaged("a row has an impossible number"))?, column: 0 };
        self.row_has_prefix = self.xml.has_prefix();
        self.open.push(self.xml.element());
        Ok(())
    }

    fn read_cell(&mut self) -> Result<StoredCell<'_>> {
        let [reference, kind, style] = self.xml.attributes(["r", "t", "s"])?;
        let place = match reference {
            Some(reference) => parse_reference(&reference),
            None => self.place.column.checked_add(1).map(|column| Place { column, ..self.place }),
        };
        self.place = place.ok_or_else(|| damaged("a cell has an impossible reference").at_row(self.place.row))?;
        let style =
            style.filter(|style| !style.is_empty()).map_or(0, |style| style.trim().parse().unwrap_or(usize::MAX));
        let mut kind = match kind.as_deref() {
            None | Some("n" | "") => Kind::Number,
            Some("s") => Kind::SharedString,
            Some("str" | "inlineStr") => Kind::Text,
            Some("b") => Kind::Bool,
            Some("e") => Kind::Error,
            Some("d") => Kind::IsoDate,
            Some(_) => Kind::Unknown,
        };

        let (mut has_formula, mut has_value, mut has_inline) = (false, false, false);
        self.value.clear();
        let cell = self.xml.element();
        while self.xml.next_child(cell)? {
            match self.xml.name() {
                "f" => has_formula = true,
                // Beside inline text, some writers repeat it or leave a placeholder.
                "v" if has_inline => {}
                "v" if !has_value => {
                    has_value = true;
                    append_escaped(&mut self.xml, &mut self.value)?;
                }
                "is" if !has_inline => {
                    (has_inline, kind) = (true, Kind::Text);
                    self.value.clear();
                    append_rich_text(&mut self.xml, &mut self.value)?;
                }
                "v" | "is" => return Err(self.place.locate(damaged("a cell has two values"))),
                _ => {}
            }
        }
        let value = (has_value || has_inline).then_some(self.value.as_str());
        Ok(StoredCell { place: self.place, kind, style, has_formula, value })
    }
}

/// Reads a reference such as `AB12`.
fn parse_reference(reference: &str) -> Option<Place> {
    let (letters, digits) = reference.split_at(reference.bytes().take_while(u8::is_ascii_alphabetic).count());
    let column = letters.bytes().try_fold(0_u32, |column, letter| {
        column.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_uppercase() - b'A') + 1)
    })?;
    let row = digits.parse().ok()?;
    (row > 0 && column > 0).then_some(Place { row, column })
}
