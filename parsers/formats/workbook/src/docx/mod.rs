//! docx: the tables of a Word document. Tables nest, and a caption may follow its table, so the document's text is
//! held, with 16 bytes for each value, before any row is sent.
//!
//! `body` walks the document. It asks `styles` how a run looks and `forms` what a control holds, adds what shows to the
//! `text`, and builds each table's `grid`. `active` finds what Word adds to a package's active content.
//!
//! docx-rs and docx-rust would each bring a zip reader that makes none of the container's checks.

mod active;
mod body;
mod forms;
mod grid;
mod styles;
mod symbols;
mod text;
mod writing;

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Options, Output, Result, Table};
use rowgate_xml::Reader;

use self::grid::Grid;
use self::styles::Styles;
use crate::container::Container;
use crate::survey::Survey;
use crate::{findings, package};

const MAX_NAME_BYTES: usize = 200;

/// `main` is the document part.
pub fn read(
    mut container: Container,
    main: &str,
    mut survey: Survey,
    options: &Options,
    output: &mut Output,
) -> Result {
    active::search(&mut container, &mut survey)?;
    findings::report_in("document", &survey.findings, output)?;
    let relationships = package::relationships(&mut container, main)?;
    let styles = match package::target_of(&relationships, "styles").filter(|part| container.has(part)) {
        Some(part) => Styles::read(container.xml(part)?)?,
        None => Styles::default(),
    };
    let (mut grids, text) = body::read(container.xml(main)?, &styles, options.limits)?;
    if options.preview.is_none() {
        container.verify_rest()?;
    }
    if grids.is_empty() {
        return Err(Error::unsupported_format(
            "the file is a Word document with no table in its body; send the data as a table, or as CSV or xlsx",
        ));
    }
    // Word counts only the outermost tables, so the others come after them all.
    grids.sort_by_key(|grid| grid.is_inner);
    for index in rowgate_choice::choose(&mut List { entries: entries(&grids, &text), grids: &grids }, options, output)?
    {
        writing::write(&grids[index], &text, &mut output.table(Table::grid("docx").ragged().index(index))?)?;
    }
    Ok(())
}

/// The code that documents share with workbooks words its refusals for those.
pub fn reword(mut error: Error) -> Error {
    if let Error::Refused(refusal) = &mut error {
        let message = refusal.message.replacen("the workbook", "the document", 1);
        refusal.message = message.replace("no workbook is", "no document is").replace("a spreadsheet program", "Word");
    }
    error
}

/// A caption between two tables could be either's, so all are taken from the side where the document has more.
fn entries(grids: &[Grid], text: &str) -> Vec<Entry> {
    let above = grids.iter().filter(|grid| grid.caption_above.is_some()).count();
    let below = grids.iter().filter(|grid| grid.caption_below.is_some()).count();
    let entry = |(index, grid): (usize, &Grid)| {
        let caption = if below > above { &grid.caption_below } else { &grid.caption_above };
        let caption = caption.as_ref().map(|caption| caption.of(text));
        Entry::new(match grid.title.as_deref().or(caption) {
            Some(name) => name[..name.floor_char_boundary(MAX_NAME_BYTES)].replace(char::is_whitespace, " "),
            None => format!("Table {}", index + 1),
        })
    };
    grids.iter().enumerate().map(entry).collect()
}

struct List<'g> {
    entries: Vec<Entry>,
    grids: &'g [Grid],
}

impl Tables for List<'_> {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        Ok(self.grids[index].content())
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        format!(
            "only the table \"{:.60}\" was read, but others have data, such as \"{:.60}\"; set `table` to choose",
            self.entries[chosen].name, self.entries[other].name
        )
    }

    fn no_data(&self, _includes_hidden: bool) -> Error {
        Error::empty("no table in the document has any values")
    }
}

/// The `val` of the element that has just started, which is how Word states most things.
fn value(xml: &Reader) -> Result<String> {
    let [value] = xml.attributes(["val"])?;
    Ok(value.unwrap_or_default().into_owned())
}

fn number(xml: &Reader) -> Result<Option<u32>> {
    Ok(value(xml)?.trim().parse().ok())
}

/// A switch with no value is on.
fn is_on(xml: &Reader) -> Result<bool> {
    Ok(!matches!(value(xml)?.trim(), "0" | "false" | "off"))
}
