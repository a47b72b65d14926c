//! xlsx and xlsm: a workbook whose parts are XML.
//!
//! The parts are read here and not by calamine, whose cell reader has lost what the cells must keep by the time it
//! returns them. Every number has become a double, so a long integer has lost digits. A string index that is no
//! number has become string 0. And one pass gives a cell's style or its formula but not both, where padded codes need
//! the one and formulas without a result the other. The tests hold the two readers to the same answers on ordinary
//! sheets.

mod cells;
mod quick;
pub mod quick_bytes;
mod strings;
mod styles;
mod values;

use std::collections::BTreeSet;

use rowgate_sdk::{Entry, Result, TableWriter};

use self::cells::{Cells, StoredCell};
use crate::container::{Container, fold};
use crate::context::Context;
use crate::damaged;
use crate::dates::Epoch;
use crate::grid::Grid;
use crate::package::{self, Sheet};
use crate::sheets::Workbook;
use crate::sorter::{Sorted, Sorter};
use crate::xml::Xml;

pub struct Xlsx {
    container: Container,
    format: &'static str,
    sheets: Vec<Sheet>,
    /// The folded names of the parts whose cells must be sorted.
    unordered: BTreeSet<String>,
    context: Context,
}

impl Xlsx {
    /// `main` is the workbook part, and `content_type` its type.
    pub fn open(mut container: Container, main: &str, content_type: &str, unordered: BTreeSet<String>) -> Result<Self> {
        let relationships = package::relationships(&mut container, main)?;
        let (listed, epoch) = read_workbook_part(container.xml(main)?)?;
        let sheets = package::sheets(listed, &relationships)?;
        let mut context = Context { epoch, ..Context::default() };
        if let Some(part) = package::part_of_kind(&container, &relationships, "sharedstrings", "xml") {
            context.strings = strings::read(container.xml(&part)?)?;
        }
        if let Some(part) = package::part_of_kind(&container, &relationships, "styles", "xml") {
            context.formats = styles::read(container.xml(&part)?)?;
        }
        let format = if content_type.contains("macroenabled") { "xlsm" } else { "xlsx" };
        Ok(Self { container, format, sheets, unordered, context })
    }
}

impl Workbook for Xlsx {
    fn format(&self) -> &'static str {
        self.format
    }

    fn sheets(&self) -> Vec<Entry> {
        self.sheets.iter().map(|sheet| sheet.entry.clone()).collect()
    }

    fn has_data(&mut self, index: usize) -> Result<bool> {
        let Some(part) = &self.sheets[index].part else { return Ok(false) };
        let mut cells = Cells::new(self.container.xml(part)?);
        while let Some(cell) = cells.next()? {
            if !self.context.is_blank(&cell) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result {
        let Some(part) = &self.sheets[index].part else { return Ok(()) };
        let cells = Cells::new(self.container.xml(part)?);
        let mut grid = Grid::new(table);
        if self.unordered.contains(&fold(part)) {
            sort_into(cells, &self.context, &mut grid)?;
        } else {
            cells.put_all(&self.context, &mut grid)?;
        }
        grid.finish()
    }

    fn verify_rest(&mut self) -> Result {
        self.container.verify_rest()
    }
}

fn sort_into<'s>(mut cells: Cells, context: &'s Context, grid: &mut Grid<'_, '_, 's>) -> Result {
    let mut sorter = Sorter::new();
    while let Some(cell) = cells.next()? {
        if !context.is_blank(&cell) {
            let traits = (cell.kind, cell.style, cell.has_formula, cell.value.is_some());
            sorter.push(cell.place, traits, cell.value.unwrap_or_default())?;
        }
    }
    for Sorted { place, cell: (kind, style, has_formula, has_value), text, overwrites } in sorter.sorted() {
        // Programs disagree on which of the two counts.
        if overwrites {
            return Err(place.locate(damaged("a cell is repeated with another value")));
        }
        context.put(&StoredCell { place, kind, style, has_formula, value: has_value.then_some(text) }, grid)?;
    }
    Ok(())
}

/// Each sheet with the id of its relationship, and the epoch.
fn read_workbook_part(mut xml: Xml) -> Result<(Vec<(Entry, String)>, Epoch)> {
    let (mut listed, mut epoch) = (Vec::new(), Epoch::From1900);
    let root = xml.element();
    while xml.next_child(root)? {
        match xml.name() {
            "workbookPr" => {
                if let [Some(flag)] = xml.attributes(["date1904"])?
                    && matches!(flag.trim(), "1" | "true")
                {
                    epoch = Epoch::From1904;
                }
            }
            "sheets" => {
                let list = xml.element();
                while xml.next_named(list, "sheet")? {
                    listed.push(read_listed_sheet(&xml)?);
                }
            }
            _ => {}
        }
    }
    xml.finish()?;
    Ok((listed, epoch))
}

fn read_listed_sheet(xml: &Xml) -> Result<(Entry, String)> {
    let [name, state, id] = xml.attributes(["name", "state", "id"])?;
    let mut name = name.unwrap_or_default().into_owned();
    strings::unescape(&mut name, 0);
    let hidden = matches!(state.as_deref(), Some("hidden" | "veryHidden"));
    Ok((Entry::new(name).hidden(hidden), id.unwrap_or_default().into_owned()))
}
