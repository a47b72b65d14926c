//! xlsb: the package of an xlsx, with binary records in place of XML.
//!
//! calamine cannot serve here. It opens the zip itself, finding parts by their usual names and refusing headers that
//! differ harmlessly. And its cells have no style, which padded codes and many date formats need, so each sheet would
//! be unpacked and decoded a second time beside it. The tests hold the two readers to the same answers on ordinary
//! sheets.

mod cells;
mod layout;
mod records;

use std::collections::BTreeSet;

use rowgate_sdk::{Entry, Result, TableWriter};
use rowgate_sheet::{Calculation, Epoch, Layout, NumberFormat, Placeholders};

use self::cells::Cells;
pub use self::records::Records;
use self::records::append_string;
use crate::bytes::{has_flag, u8_at, u16_at, u32_at};
use crate::container::Container;
use crate::context::Context;
use crate::grid::Grid;
use crate::package::{self, Sheet};
use crate::shared_strings::SharedStrings;
use crate::sheets::Workbook;
use crate::styles::Styles;

const STRING: u32 = 19;
const FORMAT: u32 = 44;
const STYLE: u32 = 47;
const PROPERTIES: u32 = 153;
const SHEET: u32 = 156;
const CALCULATION: u32 = 157;
const BEGIN_CELL_STYLES: u32 = 617;
const END_CELL_STYLES: u32 = 618;

pub struct Xlsb {
    container: Container,
    sheets: Vec<Sheet>,
    seen_tables: BTreeSet<String>,
    calculation: Calculation,
    context: Context,
}

impl Xlsb {
    /// `main` is the workbook part.
    pub fn open(mut container: Container, main: &str) -> Result<Self> {
        let relationships = package::relationships(&mut container, main)?;
        let WorkbookPart { listed, epoch, calculation } = read_workbook_part(Records::new(container.part(main)?))?;
        let mut context = Context { epoch, ..Context::default() };
        if let Some(part) = package::part_of_kind(&container, &relationships, "sharedstrings", "bin") {
            context.strings = read_strings(Records::new(container.part(&part)?))?;
        }
        if let Some(part) = package::part_of_kind(&container, &relationships, "styles", "bin") {
            context.formats = read_formats(Records::new(container.part(&part)?))?;
        }
        let sheets = package::sheets(listed, &relationships)?;
        Ok(Self { container, sheets, seen_tables: BTreeSet::new(), calculation, context })
    }
}

impl Workbook for Xlsb {
    fn format(&self) -> &'static str {
        "xlsb"
    }

    fn sheets(&self) -> Vec<Entry> {
        self.sheets.iter().map(|sheet| sheet.entry.clone()).collect()
    }

    fn has_data(&mut self, index: usize) -> Result<bool> {
        let Some(part) = &self.sheets[index].part else { return Ok(false) };
        let mut cells = Cells::new(Records::new(self.container.part(part)?), Layout::default());
        while let Some((_, value)) = cells.next()? {
            if !self.context.is_empty_text(value, &cells.text) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result {
        let Some(part) = &self.sheets[index].part else { return Ok(()) };
        let layout = layout::read(&mut self.container, part, &mut self.seen_tables)?;
        let mut placeholders = Placeholders::default();
        if self.calculation != Calculation::Done {
            let cells = Cells::new(Records::new(self.container.part(part)?), Layout::default());
            placeholders = cells.census().judge(self.calculation);
            placeholders.warn_of_doubts(table.output())?;
        }
        let mut cells = Cells::new(Records::new(self.container.part(part)?), layout);
        let mut grid = Grid::new(table);
        while let Some((position, mut value)) = cells.next()? {
            if cells.is_formula {
                value = value.unless_placeholder(position, &cells.text, &placeholders);
            }
            grid.mark(&mut cells.layout)?;
            self.context.put_value(position, value, &cells.text, &mut grid)?;
        }
        grid.finish()
    }

    fn verify_rest(&mut self) -> Result {
        self.container.verify_rest()
    }
}

struct WorkbookPart {
    /// Each sheet with the id of its relationship.
    listed: Vec<(Entry, String)>,
    epoch: Epoch,
    calculation: Calculation,
}

fn read_workbook_part(mut records: Records) -> Result<WorkbookPart> {
    // The few libraries that write formulas in this format also calculate them, so only a wish to do so again counts.
    let (mut listed, mut epoch, mut calculation) = (Vec::new(), Epoch::From1900, Calculation::Done);
    while let Some((kind, body)) = records.next()? {
        match kind {
            PROPERTIES if u8_at(body, 0)? & 1 == 1 => epoch = Epoch::From1904,
            CALCULATION if has_flag(body, 24, 0x01) => calculation = Calculation::Pending,
            SHEET => {
                let (mut id, mut name) = (String::new(), String::new());
                append_string(body, append_string(body, 8, &mut id)?, &mut name)?;
                listed.push((Entry::new(name).hidden(u32_at(body, 0)? != 0), id));
            }
            _ => {}
        }
    }
    Ok(WorkbookPart { listed, epoch, calculation })
}

fn read_strings(mut records: Records) -> Result<SharedStrings> {
    let mut strings = SharedStrings::default();
    while let Some((kind, body)) = records.next()? {
        if kind == STRING {
            strings.add_decoded(|text| {
                append_string(body, 1, text)?;
                Ok(())
            })?;
        }
    }
    Ok(strings)
}

fn read_formats(mut records: Records) -> Result<Vec<NumberFormat>> {
    let (mut styles, mut is_among_cell_styles) = (Styles::default(), false);
    while let Some((kind, body)) = records.next()? {
        match kind {
            FORMAT => {
                let mut code = String::new();
                append_string(body, 2, &mut code)?;
                styles.define(u16_at(body, 0)?.into(), &code);
            }
            BEGIN_CELL_STYLES | END_CELL_STYLES => is_among_cell_styles = kind == BEGIN_CELL_STYLES,
            STYLE if is_among_cell_styles => styles.add_style(u16_at(body, 2)?.into()),
            _ => {}
        }
    }
    Ok(styles.formats())
}
