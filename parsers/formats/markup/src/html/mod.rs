//! HTML tables. Tables nest, and a footer may come before the body, so the page's cells are gathered before any is
//! sent.
//!
//! `tokens` feeds a `page`, which builds each table's `grid`. It asks `styles` what is hidden, `content` what a cell
//! shows, and `stored` what a spreadsheet has put in the cell's attributes. `writing` sends the chosen grid, after
//! `headings` has found its header and `alignment` has made up for hidden cells.

mod alignment;
mod cell_text;
mod content;
mod css;
mod format;
mod grid;
mod headings;
mod page;
mod selector;
mod shown;
mod spans;
mod stored;
mod styles;
mod tokens;
mod window;
mod writing;

use rowgate_choice::Content;
use rowgate_sdk::{Entry, Error, Options, Output, Result, Table, TableWriter, Warning, WarningCode};

use crate::source::Source;
use crate::tables::TableList;
use grid::Grid;
pub use page::Context;
use page::{Linked, Page};

pub fn read(source: &Source, is_certain: bool, options: &Options, output: &mut Output) -> Result {
    let mut document = Document::gather(source, &mut Context::new(source.size()), &|_| Ok(Vec::new()), options)?;
    if document.grids.is_empty() {
        const NO_TABLE: &str = "the file is an HTML page with no table in it; send the data as CSV or xlsx (a workbook saved as a web page keeps its sheets in other files)";
        return Err(if is_certain { Error::unsupported_format(NO_TABLE) } else { Error::Declined });
    }
    source.report(output)?;
    document.warn_if_cut_short(output)?;
    let mut tables = TableList::default();
    document.tables(0).for_each(|(entry, content)| tables.push(entry, content));
    for index in rowgate_choice::choose(&mut tables, options, output)? {
        document.write(index, &mut output.table(table("html", index))?)?;
    }
    Ok(())
}

pub fn table(format: &str, index: usize) -> Table {
    Table::grid(format).ragged().index(index)
}

/// The tables of one page.
pub struct Document {
    grids: Vec<Grid>,
    text: Vec<u8>,
    is_cut_short: bool,
}

impl Document {
    pub fn gather(source: &Source, context: &mut Context, linked: Linked, options: &Options) -> Result<Self> {
        let mut page = Page::new(options, *context, linked, None);
        tokens::feed(source.text(), &mut page)?;
        if page.has_late_styles {
            page = Page::new(options, *context, linked, Some(page.styles));
            tokens::feed(source.text(), &mut page)?;
        }
        let is_cut_short = page.is_inside_table();
        let (mut grids, text) = page.finish(context);
        // A page whose every table is hidden by a style sheet shows one when its scripts run.
        if !grids.iter().any(|grid| !grid.is_hidden && grid.content() == Content::Data) {
            grids.iter_mut().for_each(|grid| grid.is_hidden = grid.is_hidden_by_tag);
        }
        Ok(Self { grids, text, is_cut_short })
    }

    /// `earlier` is how many tables the file has on other pages before these.
    pub fn tables(&self, earlier: usize) -> impl Iterator<Item = (Entry, Content)> + use<'_> {
        self.grids.iter().zip(earlier..).map(|(grid, index)| (grid.entry(index, &self.text), grid.content()))
    }

    pub fn warn_if_cut_short(&self, output: &mut Output) -> Result {
        let message = "the file ends inside a table, so it may have been cut short; check its last row";
        if self.is_cut_short { output.warn(Warning::new(WarningCode::BadCell, message)) } else { Ok(()) }
    }

    pub fn write(&mut self, index: usize, table: &mut TableWriter) -> Result {
        writing::write(&mut self.grids[index], &self.text, table)
    }
}
