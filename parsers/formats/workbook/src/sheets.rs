//! What each workbook format provides, and the reading of the chosen sheets through it.

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Options, Output, Region, Result, Table, TableWriter};

/// What a workbook format provides. An `index` is a position in [`Workbook::sheets`].
pub trait Workbook {
    /// One of the manifest's formats.
    fn format(&self) -> &'static str;

    fn sheets(&self) -> Vec<Entry>;

    /// Its tables and named ranges. They change no value, so what cannot be read is left out.
    fn regions(&mut self) -> Vec<Region> {
        Vec::new()
    }

    /// Reads no further than the sheet's first value.
    fn has_data(&mut self, index: usize) -> Result<bool>;

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result;

    /// Looks for damage in what has not been read.
    fn verify_rest(&mut self) -> Result;
}

pub fn read(workbook: &mut dyn Workbook, options: &Options, output: &mut Output) -> Result {
    let (entries, regions) = (workbook.sheets(), workbook.regions());
    output.list_regions(&regions)?;
    let is_wanted = |region: &&Region| options.range.as_ref().is_some_and(|range| region.is_named(range));
    let mut wanted = regions.iter().filter(is_wanted);
    // Several sheets may each have a range of one name, and then the sheet is chosen as usual.
    let chosen = match (wanted.next(), wanted.next(), &options.table) {
        (Some(region), None, None) => output.list_tables(&entries).map(|()| vec![region.index()])?,
        _ => rowgate_choice::choose(&mut Sheets { entries, workbook }, options, output)?,
    };
    for index in chosen {
        let mut table = output.table(Table::grid(workbook.format()).ragged().whole_floats().index(index))?;
        workbook.read_sheet(index, &mut table)?;
    }
    if options.preview.is_some() { Ok(()) } else { workbook.verify_rest() }
}

struct Sheets<'w> {
    entries: Vec<Entry>,
    workbook: &'w mut dyn Workbook,
}

impl Tables for Sheets<'_> {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(if self.workbook.has_data(index)? { Content::Data } else { Content::Blank })
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        format!(
            "only the sheet \"{:.60}\" was read, but others have data, such as \"{:.60}\"; set `table` to choose",
            self.entries[chosen].name, self.entries[other].name
        )
    }

    fn no_data(&self, includes_hidden: bool) -> Error {
        if !includes_hidden && self.entries.iter().any(|sheet| sheet.hidden) {
            Error::empty("no visible sheet has any values; set `table` to read a hidden one")
        } else {
            Error::empty("no sheet in the workbook has any values")
        }
    }
}
