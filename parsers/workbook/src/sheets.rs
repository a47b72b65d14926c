//! Which sheets are read, by the same rules for every kind of workbook.

use rowgate_sdk::{Entry, Error, Options, Output, Result, Table, TableWriter, Warning, WarningCode};

/// What a workbook format provides. An `index` is a place in [`Workbook::sheets`].
pub trait Workbook {
    /// One of the manifest's formats.
    fn format(&self) -> &'static str;

    fn sheets(&self) -> Vec<Entry>;

    /// Reads no further than the sheet's first value.
    fn has_data(&mut self, index: usize) -> Result<bool>;

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result;

    /// Looks for damage in what has not been read.
    fn verify_rest(&mut self) -> Result;
}

pub fn read(workbook: &mut dyn Workbook, options: &Options, output: &mut Output) -> Result {
    let sheets = workbook.sheets();
    output.list_tables(&sheets)?;
    let chosen = match options.tables_wanted(&sheets)? {
        None => vec![first_visible_with_data(workbook, &sheets, output)?],
        Some(all) if options.table.as_deref() == Some("*") => those_with_data(workbook, all)?,
        Some(named) => named,
    };
    for index in chosen {
        let mut table = output.table(Table::grid(workbook.format()).ragged().whole_floats().index(index))?;
        workbook.read_sheet(index, &mut table)?;
    }
    if options.preview.is_some() { Ok(()) } else { workbook.verify_rest() }
}

fn first_visible_with_data(workbook: &mut dyn Workbook, sheets: &[Entry], output: &mut Output) -> Result<usize> {
    let mut visible = sheets.iter().enumerate().filter(|(_, sheet)| !sheet.hidden);
    while let Some((index, sheet)) = visible.next() {
        if !workbook.has_data(index)? {
            continue;
        }
        // A sheet that cannot be read may well have data, and is no reason to refuse this one.
        if let Some((_, other)) = visible.find(|(other, _)| workbook.has_data(*other).unwrap_or(true)) {
            let message = format!(
                "only the sheet \"{:.60}\" was read, but others have data, such as \"{:.60}\"; set `table` to choose",
                sheet.name, other.name
            );
            output.warn(Warning::new(WarningCode::OtherTables, message))?;
        }
        return Ok(index);
    }
    Err(if sheets.iter().any(|sheet| sheet.hidden) {
        Error::empty("no visible sheet has any values; set `table` to read a hidden one")
    } else {
        no_values()
    })
}

fn those_with_data(workbook: &mut dyn Workbook, indexes: Vec<usize>) -> Result<Vec<usize>> {
    let mut kept = Vec::new();
    for index in indexes {
        if workbook.has_data(index)? {
            kept.push(index);
        }
    }
    if kept.is_empty() { Err(no_values()) } else { Ok(kept) }
}

fn no_values() -> Error {
    Error::empty("no sheet in the workbook has any values")
}
