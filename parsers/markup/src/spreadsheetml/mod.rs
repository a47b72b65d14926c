//! Excel 2003's XML spreadsheet. It is read twice, since a sheet says that it is hidden only after its rows.

mod formulas;
mod rows;
mod styles;
mod survey;
mod values;
mod xml;

use rowgate_sdk::{Options, Output, Result, Table};

use crate::choice;
use crate::source::Source;
use survey::Survey;
use xml::Xml;

pub fn read(source: &Source, options: &Options, output: &mut Output) -> Result {
    let survey = Survey::take(Xml::open(source.text(), options.limits.nesting)?, options, output)?;
    source.report(output)?;
    let chosen = choice::choose(&survey.sheets, &survey.contents, options, output)?;
    let mut xml = Xml::open(source.text(), options.limits.nesting)?;
    let (root, mut passed) = (xml.element(), 0);
    for index in chosen {
        while passed <= index && xml.next_child(root, "Worksheet")? {
            passed += 1;
        }
        let mut table = output.table(Table::grid("spreadsheetml").ragged().whole_floats().index(index))?;
        rows::write(&mut xml, &survey.styles, options.limits, &mut table)?;
    }
    Ok(())
}
