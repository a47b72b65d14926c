//! Scans a sheet's XML for its cells, as stored. What they mean is left to `values`.

use rowgate_sdk::{Cell, Result};
use rowgate_sheet::{Block, Census, Layout, Placeholders, Stored};
use rowgate_xml::{Element, Reader};

use super::is_true;
use super::quick::{self, QuickCell, QuickValue};
use super::quick_bytes::Bytes;
use super::strings::{append_escaped, append_rich_text, preserves_space};
use crate::context::Context;
use crate::damaged;
use crate::grid::{Grid, Position};

/// `c`, `is` and `t`.
const CELL_LEVELS: u64 = 3;

pub struct StoredCell<'a> {
    pub position: Position,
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
    xml: Reader<'c>,
    /// The open elements from the root down: the sheet, then its `sheetData`, then a `row`.
    open: Vec<Element>,
    /// The latest row and cell, which those that do not state their place follow.
    position: Position,
    /// [`quick`] knows only `</row>`, so it cannot end a row that was opened with a prefix.
    row_has_prefix: bool,
    /// Whether the root has `xml:space="preserve"`.
    preserves_space: bool,
    value: String,
    /// The latest formula, which is kept only for a [census](Self::census).
    formula: Option<Formula>,
    /// Hidden rows and columns are added as they are passed.
    pub layout: Layout,
    /// Cells among these come without their value.
    pub placeholders: Placeholders,
}

#[derive(Default)]
struct Formula {
    text: String,
    array: Option<Block>,
}

impl<'c> Cells<'c> {
    pub fn new(xml: Reader<'c>) -> Result<Self> {
        Ok(Self {
            open: vec![xml.element()],
            preserves_space: preserves_space(&xml, false)?,
            xml,
            position: Position::default(),
            row_has_prefix: false,
            value: String::new(),
            formula: None,
            layout: Layout::default(),
            placeholders: Placeholders::default(),
        })
    }

    /// What the formulas have stored. A fault ends the count, and is left for the reading of the cells to find.
    pub fn census(mut self) -> Census {
        let mut census = Census::default();
        self.formula = Some(Formula::default());
        while let Ok(Some(cell)) = self.next() {
            let (position, stored) = (cell.position, cell.as_stored().filter(|_| cell.has_formula));
            if let (Some(stored), Some(formula)) = (stored, &mut self.formula) {
                census.add(position.row, position.column, &formula.text, stored);
                if let Some(array) = formula.array.take().filter(|_| stored == Stored::MaybePlaceholder) {
                    census.add_array(array);
                }
            }
            self.skip_quick();
        }
        census
    }

    /// Passes over the cells before the next formula, for as long as [`quick`] can read them.
    fn skip_quick(&mut self) {
        let ([_, _, row], false) = (&self.open[..], self.row_has_prefix) else { return };
        let block = self.xml.unread(*row, CELL_LEVELS);
        let mut unread = Bytes(block);
        loop {
            let mut bytes = unread;
            let next = if bytes.starts_with(b"</") {
                quick::next_row(&mut bytes).map(|(row, _)| Position { row, column: 0 })
            } else {
                let cell = quick::cell(&mut bytes, self.position, self.preserves_space, &mut self.value);
                cell.filter(|cell| !cell.has_formula).map(|cell| cell.position)
            };
            let Some(position) = next else { break };
            (unread, self.position) = (bytes, position);
        }
        self.xml.consume(block.len() - unread.0.len());
    }

    /// Adds every cell to the grid.
    pub fn put_all<'s>(mut self, context: &'s Context, grid: &mut Grid<'_, '_, 's>) -> Result {
        while let Some(cell) = self.next()? {
            context.put(&cell, grid)?;
            grid.mark(&mut self.layout)?;
            self.put_quick(context, grid)?;
        }
        Ok(())
    }

    /// Adds the cells that follow for as long as [`quick`] can read them.
    fn put_quick<'s>(&mut self, context: &'s Context, grid: &mut Grid<'_, '_, 's>) -> Result {
        let ([_, _, row], false) = (&self.open[..], self.row_has_prefix) else { return Ok(()) };
        let (block, preserves_space) = (self.xml.unread(*row, CELL_LEVELS), self.preserves_space);
        let (mut unread, mut last) = (Bytes(block), self.position);
        loop {
            let mut bytes = unread;
            if bytes.starts_with(b"</") {
                let Some((row, is_hidden)) = quick::next_row(&mut bytes) else { break };
                if is_hidden {
                    self.layout.hidden_rows(row..=row);
                    grid.mark(&mut self.layout)?;
                }
                (unread, last) = (bytes, Position { row, column: 0 });
                continue;
            }
            let Some(cell) = quick::cell(&mut bytes, last, preserves_space, &mut self.value) else { break };
            let QuickCell { position, kind, style, has_formula, value } = cell;
            let stored = |value| StoredCell { position, kind, style, has_formula, value };
            let is_placeholder = || {
                !self.placeholders.is_empty() && self.placeholders.contains(position.row, position.column, has_formula)
            };
            match value {
                QuickValue::Number(0.0) if is_placeholder() => grid.put(position, Cell::Uncached)?,
                QuickValue::Written if is_placeholder() => break,
                QuickValue::Number(number) => context.put_number(position, style, number, None, grid)?,
                QuickValue::Shared(index) => match context.strings.get(index) {
                    Some("") => {}
                    Some(text) => grid.put_shared(position, text)?,
                    None => break,
                },
                QuickValue::Written => context.put(&stored(Some(&self.value)), grid)?,
                QuickValue::None => context.put(&stored(None), grid)?,
            }
            (unread, last) = (bytes, position);
        }
        self.position = last;
        self.xml.consume(block.len() - unread.0.len());
        Ok(())
    }

    /// The next cell. By the time that there is none, the whole part has been read and its checksum compared.
    pub fn next(&mut self) -> Result<Option<StoredCell<'_>>> {
        while let Some(&parent) = self.open.last() {
            let is_among_cells = self.open.len() > 1;
            if !(if is_among_cells { self.xml.next_element(parent)? } else { self.xml.next_child(parent)? }) {
                self.open.pop();
                continue;
            }
            match (self.open.len(), self.xml.name()) {
                (3, "c") => return self.read_cell().map(Some),
                (2, "row") => self.start_row()?,
                (1, "sheetData") => self.open.push(self.xml.element()),
                (1, "cols") => self.read_columns()?,
                (1, "sheetPr") => {
                    if matches!(self.xml.attributes(["filterMode"])?, [Some(flag)] if is_true(&flag)) {
                        self.layout.filter_mode();
                    }
                }
                (1, _) => {}
                (_, "extLst") => self.xml.skip_to_end(self.xml.element())?,
                // Passing over it could lose cells in silence.
                (_, other) => return Err(damaged(format_args!("a sheet has <{other:.40}> among its cells"))),
            }
        }
        self.xml.finish()?;
        Ok(None)
    }

    fn read_columns(&mut self) -> Result {
        let list = self.xml.element();
        while self.xml.next_child_named(list, "col")? {
            if let [Some(first), Some(last), Some(hidden)] = self.xml.attributes(["min", "max", "hidden"])?
                && let (Ok(first), Ok(last), true) = (first.parse(), last.parse(), is_true(&hidden))
            {
                self.layout.hidden_columns(first..=last);
            }
        }
        Ok(())
    }

    fn start_row(&mut self) -> Result {
        let [number, hidden] = self.xml.attributes(["r", "hidden"])?;
        let row = match number {
            Some(number) => number.trim().parse().ok().filter(|row| *row > 0),
            None => self.position.row.checked_add(1),
        };
        let row = row.ok_or_else(|| damaged("a row has an impossible number"))?;
        if hidden.is_some_and(|flag| is_true(&flag)) {
            self.layout.hidden_rows(row..=row);
        }
        self.position = Position { row, column: 0 };
        self.row_has_prefix = self.xml.tag().has_prefix();
        self.open.push(self.xml.element());
        Ok(())
    }

    fn read_cell(&mut self) -> Result<StoredCell<'_>> {
        let [reference, kind, style] = self.xml.attributes(["r", "t", "s"])?;
        let position = match reference {
            Some(reference) => parse_reference(&reference),
            None => self.position.column.checked_add(1).map(|column| Position { column, ..self.position }),
        };
        self.position =
            position.ok_or_else(|| damaged("a cell has an impossible reference").at_row(self.position.row))?;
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
                "f" => {
                    has_formula = true;
                    if let Some(formula) = &mut self.formula {
                        formula.read(&mut self.xml)?;
                    }
                }
                // Beside inline text, some writers repeat it or leave a placeholder.
                "v" if has_inline => {}
                "v" if !has_value => {
                    has_value = true;
                    append_escaped(&mut self.xml, &mut self.value)?;
                }
                "is" if !has_inline => {
                    (has_inline, kind) = (true, Kind::Text);
                    self.value.clear();
                    append_rich_text(&mut self.xml, self.preserves_space, &mut self.value)?;
                }
                "v" | "is" => return Err(self.position.locate(damaged("a cell has two values"))),
                _ => {}
            }
        }
        let value = (has_value || has_inline).then_some(self.value.as_str());
        let cell = StoredCell { position: self.position, kind, style, has_formula, value };
        let is_placeholder = !self.placeholders.is_empty()
            && cell.as_stored() == Some(Stored::MaybePlaceholder)
            && self.placeholders.contains(cell.position.row, cell.position.column, has_formula);
        Ok(if is_placeholder { StoredCell { has_formula: true, value: None, ..cell } } else { cell })
    }
}

impl Formula {
    fn read(&mut self, xml: &mut Reader) -> Result {
        let [kind, reference] = xml.attributes(["t", "ref"])?;
        self.array =
            reference.filter(|_| kind.as_deref() == Some("array")).and_then(|cells| Block::from_reference(&cells));
        self.text.clear();
        // Only the first cell of a shared formula has its text, and all of them must look alike.
        if kind.as_deref() == Some("shared") { Ok(()) } else { xml.append_text(&mut self.text) }
    }
}

/// Reads a reference such as `AB12`.
fn parse_reference(reference: &str) -> Option<Position> {
    let (letters, digits) = reference.split_at(reference.bytes().take_while(u8::is_ascii_alphabetic).count());
    let column = letters.bytes().try_fold(0_u32, |column, letter| {
        column.checked_mul(26)?.checked_add(u32::from(letter.to_ascii_uppercase() - b'A') + 1)
    })?;
    let row = digits.parse().ok()?;
    (row > 0 && column > 0).then_some(Position { row, column })
}
