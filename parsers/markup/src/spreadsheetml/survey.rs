//! One pass over the whole file for its sheets, its styles and its active content.

use rowgate_sdk::{Entry, Options, Output, Result, Warning, WarningCode};

use super::formulas::{self, Reach};
use super::styles::Styles;
use super::xml::{Xml, ill_formed};
use crate::choice::{self, Content};

#[derive(Default)]
pub struct Survey {
    pub sheets: Vec<Entry>,
    pub contents: Vec<Content>,
    pub styles: Styles,
    has_dde: bool,
    points_outward: bool,
    text: String,
}

impl Survey {
    pub fn take(mut xml: Xml, options: &Options, output: &mut Output) -> Result<Self> {
        if xml.declares_entities {
            output.active("XML entity declarations")?;
        }
        let (mut survey, root) = (Self::default(), xml.element());
        while xml.next_inside(root)? {
            match xml.name() {
                "Styles" => survey.styles.read(&mut xml)?,
                "Date1904" => survey.styles.epoch = crate::dates::Epoch::From1904,
                "Worksheet" if xml.is_child_of(root) => {
                    choice::check_room_for_another(survey.sheets.len(), options)?;
                    survey.add_sheet(&mut xml)?;
                }
                _ => survey.look_for_links(&xml)?,
            }
        }
        if xml.has_second_root() {
            return Err(ill_formed("a second workbook follows the first"));
        }
        if survey.has_dde {
            output.active("a DDE link")?;
        }
        if survey.points_outward {
            let message = "the file has a link to another workbook or a data connection, which was not followed; the values are those last saved";
            output.warn(Warning::new(WarningCode::ExternalReference, message))?;
        }
        Ok(survey)
    }

    fn add_sheet(&mut self, xml: &mut Xml) -> Result {
        let [name] = xml.attributes(["Name"])?;
        let mut entry = Entry::new(name.map_or_else(|| format!("Sheet{}", self.sheets.len() + 1), String::from));
        let (sheet, mut content) = (xml.element(), Content::Nothing);
        while xml.next_inside(sheet)? {
            match xml.name() {
                "Data" if content == Content::Nothing => {
                    xml.read_text(&mut self.text)?;
                    if !self.text.is_empty() {
                        content = Content::Data;
                    }
                }
                "Comment" => xml.read_text(&mut self.text)?,
                "Visible" => {
                    xml.read_text(&mut self.text)?;
                    entry.hidden |= matches!(self.text.trim(), "SheetHidden" | "SheetVeryHidden");
                }
                _ => self.look_for_links(xml)?,
            }
        }
        self.sheets.push(entry);
        self.contents.push(content);
        Ok(())
    }

    fn look_for_links(&mut self, xml: &Xml) -> Result {
        match xml.name() {
            "Cell" | "NamedRange" => {
                for formula in xml.attributes(["Formula", "RefersTo"])?.into_iter().flatten() {
                    match formulas::reach(&formula) {
                        Reach::Program => self.has_dde = true,
                        Reach::Workbook => self.points_outward = true,
                        Reach::Inside => {}
                    }
                }
            }
            "SupBook" | "QueryTable" | "Connection" => self.points_outward = true,
            _ => {}
        }
        Ok(())
    }
}
