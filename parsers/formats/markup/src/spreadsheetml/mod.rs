//! Excel 2003's XML spreadsheet. It is read twice, since a sheet says that it is hidden only after its rows.

mod formulas;
mod rows;
mod styles;
mod survey;
mod values;

use std::fmt::Display;

use rowgate_sdk::{Error, Limit, Options, Output, Result, Table};
use rowgate_xml::{Fault, Leniency, Reader, Settings};

use crate::source::Source;
use survey::Survey;

pub fn read(source: &Source, options: &Options, output: &mut Output) -> Result {
    let mut survey = Survey::take(open(source, options)?, options, output)?;
    source.report(output)?;
    let chosen = rowgate_choice::choose(&mut survey.sheets, options, output)?;
    let mut xml = open(source, options)?;
    let (root, mut passed) = (xml.element(), 0);
    for index in chosen {
        while passed <= index && xml.next_child_named(root, "Worksheet")? {
            passed += 1;
        }
        let mut table = output.table(Table::grid("spreadsheetml").ragged().whole_floats().index(index))?;
        let layout = std::mem::take(&mut survey.layouts[index]);
        rows::write(&mut xml, &survey.styles, layout, survey.calculation(), options.limits, &mut table)?;
    }
    Ok(())
}

fn open(source: &Source, options: &Options) -> Result<Reader<'static>> {
    let settings = Settings::new(options.limits.nesting, |fault| match fault {
        Fault::IllFormed { cause, offset: Some(offset) } => ill_formed(format_args!("near byte {offset}: {cause}")),
        Fault::IllFormed { cause, offset: None } => ill_formed(cause),
        Fault::TooDeep => Error::limit_exceeded(Limit::Nesting, "the file nests its elements too deeply"),
        Fault::LateEntities => Error::active_content("the file declares XML entities; save it as xlsx"),
    });
    Reader::open(source.text(), settings.with_leniency(Leniency::BareAmpersands), None)
}

fn ill_formed(cause: impl Display) -> Error {
    Error::malformed(format_args!(
        "the file is not a sound XML spreadsheet ({:.200}); export it again, or save it as xlsx",
        cause.to_string()
    ))
}
