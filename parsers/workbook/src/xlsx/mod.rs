//! xlsx and xlsm: a workbook whose parts are XML.
//!
//! The parts are read here and not by calamine, whose cell reader has lost what the cells must keep by the time it
//! returns them. Every number has become a double, so a long integer has lost digits. A string index that is no
//! number has become string 0. And one pass gives a cell's style or its formula but not both, where padded codes need
//! the one and formulas without a result the other. The tests hold the two readers to the same answers on ordinary
//! sheets.

mod cells;
mod strings;
mod styles;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Entry, Result, TableWriter};

use self::cells::Cells;
use self::strings::SharedStrings;
use self::values::Context;
use crate::container::{Container, fold};
use crate::damaged;
use crate::dates::Epoch;
use crate::grid::Grid;
use crate::package::{self, Relationship};
use crate::sheets::Workbook;
use crate::xml::Xml;

pub struct Xlsx {
    container: Container,
    format: &'static str,
    sheets: Vec<Sheet>,
    context: Context,
}

struct Sheet {
    entry: Entry,
    /// Old VBA modules are listed as sheets and have no part.
    part: Option<String>,
}

impl Xlsx {
    /// `main` is the workbook part, and `content_type` its type.
    pub fn open(mut container: Container, main: &str, content_type: &str) -> Result<Self> {
        let relationships = package::relationships(&mut container, main)?;
        let (sheets, epoch) = read_workbook_part(container.xml(main)?, &relationships)?;
        // Some writers leave out a relationship and rely on the usual name; others name a part that they never wrote.
        let [strings, styles] = ["sharedstrings", "styles"].map(|kind| {
            let part = package::target_of(&relationships, kind).map_or_else(|| format!("xl/{kind}.xml"), Into::into);
            container.has(&part).then_some(part)
        });
        let context = Context {
            strings: strings.map(|part| SharedStrings::read(container.xml(&part)?)).transpose()?.unwrap_or_default(),
            formats: styles.map(|part| styles::read(container.xml(&part)?)).transpose()?.unwrap_or_default(),
            epoch,
        };
        let format = if content_type.contains("macroenabled") { "xlsm" } else { "xlsx" };
        Ok(Self { container, format, sheets, context })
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
        let mut cells = Cells::new(self.container.xml(part)?);
        let mut grid = Grid::new(table);
        while let Some(cell) = cells.next()? {
            self.context.put(&cell, &mut grid)?;
        }
        grid.finish()
    }

    fn verify_rest(&mut self) -> Result {
        self.container.verify_rest()
    }
}

fn read_workbook_part(mut xml: Xml, relationships: &[Relationship]) -> Result<(Vec<Sheet>, Epoch)> {
    let mut targets = BTreeMap::new();
    for relationship in relationships {
        let earlier = targets.insert(relationship.id.as_str(), relationship.target.as_str());
        if earlier.is_some_and(|earlier| earlier != relationship.target) {
            return Err(damaged("two of its relationships have the same id"));
        }
    }
    let (mut sheets, mut epoch) = (Vec::new(), Epoch::From1900);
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
            "sheets" => sheets.extend(read_sheet_list(&mut xml, &targets)?),
            _ => {}
        }
    }
    xml.finish()?;
    if sheets.is_empty() { Err(damaged("it lists no sheets")) } else { Ok((sheets, epoch)) }
}

fn read_sheet_list(xml: &mut Xml, targets: &BTreeMap<&str, &str>) -> Result<Vec<Sheet>> {
    let (mut sheets, mut names, mut parts) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
    let list = xml.element();
    while xml.next_named(list, "sheet")? {
        let [name, state, id] = xml.attributes(["name", "state", "id"])?;
        let mut name = name.unwrap_or_default().into_owned();
        strings::unescape(&mut name, 0);
        let hidden = matches!(state.as_deref(), Some("hidden" | "veryHidden"));
        let part = match targets.get(id.as_deref().unwrap_or_default()) {
            Some(part) => Some(part.to_string()),
            None if hidden && id.is_none_or(|id| id.is_empty()) => None,
            None => return Err(damaged(format_args!("the sheet \"{name:.60}\" leads to no part"))),
        };
        // A part behind many sheets would be unpacked many times, and counted once.
        if !names.insert(name.clone()) || part.as_deref().is_some_and(|part| !parts.insert(fold(part))) {
            return Err(damaged(format_args!("the sheet \"{name:.60}\" shares its name or its part with another")));
        }
        sheets.push(Sheet { entry: Entry::new(name).hidden(hidden), part });
    }
    Ok(sheets)
}
