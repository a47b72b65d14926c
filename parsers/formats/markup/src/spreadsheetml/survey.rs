//! One pass over the whole file for its sheets, its styles, its filters and its active content.

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Options, Output, Result, Warning, WarningCode};
use rowgate_sheet::{Block, Calculation, Layout};
use rowgate_xml::{Event, Leniency, Reader};

use super::formulas::{self, Reach};
use super::ill_formed;
use super::styles::Styles;
use crate::tables::{self, TableList};

#[derive(Default)]
pub struct Survey {
    pub sheets: TableList,
    pub styles: Styles,
    /// For each sheet, what it says of its filter.
    pub layouts: Vec<Layout>,
    /// Excel states its version, and whether it saved without calculating.
    has_version: bool,
    is_uncalculated: bool,
    has_dde: bool,
    has_external_link: bool,
    text: String,
}

impl Survey {
    pub fn take(mut xml: Reader, options: &Options, output: &mut Output) -> Result<Self> {
        if xml.declares_entities() {
            output.active("XML entity declarations")?;
        }
        let (mut survey, root) = (Self::default(), xml.element());
        while xml.next_descendant(root)? {
            match xml.name() {
                "Styles" => survey.styles.read(&mut xml)?,
                "Date1904" => survey.styles.epoch = rowgate_sheet::Epoch::From1904,
                "Version" => survey.has_version = true,
                "Uncalced" => survey.is_uncalculated = true,
                "Worksheet" if xml.element() == root.child() => {
                    tables::check_room_for_another(survey.sheets.entries().len(), options)?;
                    survey.add_sheet(&mut xml)?;
                }
                _ => survey.look_for_links(&xml)?,
            }
        }
        if has_second_workbook(&mut xml) {
            return Err(ill_formed("a second workbook follows the first"));
        }
        if survey.has_dde {
            output.active("a DDE link")?;
        }
        if survey.has_external_link {
            let message = "the file has a link to another workbook or a data connection, which was not followed; the values are those last saved";
            output.warn(Warning::new(WarningCode::ExternalReference, message))?;
        }
        Ok(survey)
    }

    pub fn calculation(&self) -> Calculation {
        if self.has_version && !self.is_uncalculated { Calculation::Done } else { Calculation::Unstated }
    }

    fn add_sheet(&mut self, xml: &mut Reader) -> Result {
        let [name] = xml.attributes(["Name"])?;
        let mut entry =
            Entry::new(name.map_or_else(|| format!("Sheet{}", self.sheets.entries().len() + 1), String::from));
        let (sheet, mut content) = (xml.element(), Content::Blank);
        let (mut layout, mut filter) = (Layout::default(), None);
        while xml.next_descendant(sheet)? {
            match xml.name() {
                "Data" if content == Content::Blank => {
                    if !self.read_text(xml)?.is_empty() {
                        content = Content::Data;
                    }
                }
                // A comment has a `Data` of its own, which is no value.
                "Comment" => _ = self.read_text(xml)?,
                "Visible" => {
                    entry.hidden |= matches!(self.read_text(xml)?.trim(), "SheetHidden" | "SheetVeryHidden");
                }
                "AutoFilter" => {
                    let [range] = xml.attributes(["Range"])?;
                    filter = range.and_then(|range| block(&range));
                    filter.iter().for_each(|block| layout.table(block, true, false));
                }
                "AutoFilterColumn" if xml.attributes(["Type"])?[0].as_ref().is_some_and(|kind| kind != "All") => {
                    filter.take().iter().for_each(|block| layout.criteria(block));
                }
                "FilterOn" => layout.filter_mode(),
                _ => self.look_for_links(xml)?,
            }
        }
        self.sheets.push(entry, content);
        self.layouts.push(layout);
        Ok(())
    }

    fn read_text(&mut self, xml: &mut Reader) -> Result<&str> {
        self.text.clear();
        xml.append_text(&mut self.text)?;
        Ok(&self.text)
    }

    fn look_for_links(&mut self, xml: &Reader) -> Result {
        match xml.name() {
            "Cell" | "NamedRange" => {
                for formula in xml.attributes(["Formula", "RefersTo"])?.into_iter().flatten() {
                    match formulas::reach(&formula) {
                        Reach::Program => self.has_dde = true,
                        Reach::Workbook => self.has_external_link = true,
                        Reach::Inside => {}
                    }
                }
            }
            "SupBook" | "QueryTable" | "Connection" => self.has_external_link = true,
            _ => {}
        }
        Ok(())
    }
}

/// Reads a range such as `R1C1:R9C4`.
fn block(range: &str) -> Option<Block> {
    let corner = |corner: &str| {
        let (row, column) = corner.trim().strip_prefix('R')?.split_once('C')?;
        Some((row.parse().ok()?, column.parse().ok()?))
    };
    let (first, last) = range.split_once(':').unwrap_or((range, range));
    let ((top, left), (bottom, right)) = (corner(first)?, corner(last)?);
    Some(Block { rows: top..=bottom, columns: left..=right })
}

/// Web servers append pages and error messages to an export, so whatever follows the root is ignored, unless it is
/// another workbook, whose rows would be lost unseen.
fn has_second_workbook(xml: &mut Reader) -> bool {
    xml.set_leniency(Leniency::Search);
    xml.step(None) == Ok(Event::Start) && xml.name() == "Workbook"
}
