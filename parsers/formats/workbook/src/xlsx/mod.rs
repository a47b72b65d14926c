//! xlsx and xlsm: a workbook whose parts are XML.
//!
//! The parts are read here and not by calamine, whose cell reader has lost what the cells must keep by the time it
//! returns them. Every number has become a double, so a long integer has lost digits. A string index that is no
//! number has become string 0. And one pass gives a cell's style or its formula but not both, where padded codes need
//! the one and formulas without a result the other. The tests hold the two readers to the same answers on ordinary
//! sheets.

mod cells;
mod layout;
mod quick;
pub mod quick_bytes;
mod regions;
mod strings;
mod styles;
mod values;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Entry, Region, Result, TableWriter};
use rowgate_sheet::{Calculation, Epoch, Placeholders};
use rowgate_xml::Reader;
use rowgate_zip::normalize_name;

use self::cells::{Cells, StoredCell};
use self::regions::NamedRange;
use crate::container::Container;
use crate::context::Context;
use crate::damaged;
use crate::grid::Grid;
use crate::package::{self, Sheet};
use crate::sheets::Workbook;
use crate::sorter::{Sorted, Sorter};
use crate::survey::Hints;

pub struct Xlsx {
    container: Container,
    format: &'static str,
    sheets: Vec<Sheet>,
    /// By the normalised name of a sheet's part.
    hints: BTreeMap<String, Hints>,
    seen_tables: BTreeSet<String>,
    names: Vec<NamedRange>,
    calculation: Calculation,
    context: Context,
}

impl Xlsx {
    /// `main` is the workbook part, and `content_type` its type.
    pub fn open(
        mut container: Container,
        main: &str,
        content_type: &str,
        hints: BTreeMap<String, Hints>,
    ) -> Result<Self> {
        let relationships = package::relationships(&mut container, main)?;
        let WorkbookPart { listed, names, epoch, calculation } = read_workbook_part(container.xml(main)?)?;
        let sheets = package::sheets(listed, &relationships)?;
        let mut context = Context { epoch, ..Context::default() };
        if let Some(part) = package::part_of_kind(&container, &relationships, "sharedstrings", "xml") {
            context.strings = strings::read(container.xml(&part)?)?;
        }
        if let Some(part) = package::part_of_kind(&container, &relationships, "styles", "xml") {
            context.formats = styles::read(container.xml(&part)?)?;
        }
        let format = if content_type.contains("macroenabled") { "xlsm" } else { "xlsx" };
        Ok(Self { container, format, sheets, hints, seen_tables: BTreeSet::new(), names, calculation, context })
    }
}

impl Workbook for Xlsx {
    fn format(&self) -> &'static str {
        self.format
    }

    fn sheets(&self) -> Vec<Entry> {
        self.sheets.iter().map(|sheet| sheet.entry.clone()).collect()
    }

    fn regions(&mut self) -> Vec<Region> {
        regions::list(&mut self.container, &self.sheets, &self.names)
    }

    fn has_data(&mut self, index: usize) -> Result<bool> {
        let Some(part) = &self.sheets[index].part else { return Ok(false) };
        let mut cells = Cells::new(self.container.xml(part)?)?;
        while let Some(cell) = cells.next()? {
            if !self.context.is_blank(&cell) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result {
        let Some(part) = &self.sheets[index].part else { return Ok(()) };
        let hints = self.hints.remove(&normalize_name(part)).unwrap_or_default();
        let mut placeholders = Placeholders::default();
        if hints.may_have_placeholders && self.calculation != Calculation::Done {
            placeholders = Cells::new(self.container.xml(part)?)?.census().judge(self.calculation);
            placeholders.warn_of_doubts(table.output())?;
        }
        let layout = layout::read(&mut self.container, part, &hints, &mut self.seen_tables)?;
        let mut cells = Cells::new(self.container.xml(part)?)?;
        (cells.layout, cells.placeholders) = (layout, placeholders);
        let mut grid = Grid::new(table);
        if hints.seems_unordered {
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
            sorter.push(cell.position, traits, cell.value.unwrap_or_default())?;
        }
    }
    grid.mark(&mut cells.layout)?;
    for Sorted { position, cell: (kind, style, has_formula, has_value), text, overwrites } in sorter.sorted() {
        // Programs disagree on which of the two counts.
        if overwrites {
            return Err(position.locate(damaged("a cell is repeated with another value")));
        }
        context.put(&StoredCell { position, kind, style, has_formula, value: has_value.then_some(text) }, grid)?;
    }
    Ok(())
}

#[derive(Default)]
struct WorkbookPart {
    /// Each sheet with the id of its relationship.
    listed: Vec<(Entry, String)>,
    names: Vec<NamedRange>,
    epoch: Epoch,
    calculation: Calculation,
}

fn read_workbook_part(mut xml: Reader) -> Result<WorkbookPart> {
    let mut part = WorkbookPart::default();
    let root = xml.element();
    while xml.next_child(root)? {
        match xml.name() {
            "workbookPr" => {
                if let [Some(flag)] = xml.attributes(["date1904"])?
                    && is_true(&flag)
                {
                    part.epoch = Epoch::From1904;
                }
            }
            "calcPr" => part.calculation = read_calculation(&xml)?,
            "definedNames" => part.names = regions::read_names(&mut xml)?,
            "sheets" => {
                let list = xml.element();
                while xml.next_descendant_named(list, "sheet")? {
                    part.listed.push(read_listed_sheet(&xml)?);
                }
            }
            _ => {}
        }
    }
    xml.finish()?;
    Ok(part)
}

/// Excel and LibreOffice always write `calcPr`, and leave in it no wish to calculate again.
fn read_calculation(xml: &Reader) -> Result<Calculation> {
    /// Excel 2007's, which XlsxWriter, its ports and openpyxl all claim. None of them calculates.
    const BORROWED_ENGINE: &str = "124519";
    let [engine, on_load, on_save, completed] =
        xml.attributes(["calcId", "fullCalcOnLoad", "calcOnSave", "calcCompleted"])?;
    let is_false = |flag: Option<Cow<str>>| flag.is_some_and(|flag| !is_true(&flag));
    let is_wanted = on_load.is_some_and(|flag| is_true(&flag));
    Ok(match engine.as_deref() {
        // With manual calculation, XlsxWriter turns off the one on saving instead of asking for one on loading.
        Some(BORROWED_ENGINE) if is_wanted || is_false(on_save) => Calculation::Never,
        _ if is_wanted => Calculation::Pending,
        // An engine older than any also makes Excel calculate.
        Some("0") => Calculation::Pending,
        _ if is_false(completed) => Calculation::Unstated,
        _ => Calculation::Done,
    })
}

fn is_true(flag: &str) -> bool {
    matches!(flag.trim(), "1" | "true")
}

fn read_listed_sheet(xml: &Reader) -> Result<(Entry, String)> {
    let [name, state, id] = xml.attributes(["name", "state", "id"])?;
    let mut name = name.unwrap_or_default().into_owned();
    strings::unescape(&mut name, 0);
    let hidden = matches!(state.as_deref(), Some("hidden" | "veryHidden"));
    Ok((Entry::new(name).hidden(hidden), id.unwrap_or_default().into_owned()))
}
