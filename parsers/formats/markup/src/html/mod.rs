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
use rowgate_sdk::{Error, Options, Output, Result, Table, Warning, WarningCode};

use crate::source::Source;
use crate::tables::TableList;
use page::Page;

pub fn read(source: &Source, is_certain: bool, options: &Options, output: &mut Output) -> Result {
    let mut page = Page::new(options, source.size(), None);
    tokens::feed(source.text(), &mut page)?;
    if page.has_late_styles {
        page = Page::new(options, source.size(), Some(page.styles));
        tokens::feed(source.text(), &mut page)?;
    }
    let is_cut_short = page.is_inside_table();
    let (mut grids, text) = page.finish();
    if grids.is_empty() {
        const NO_TABLE: &str = "the file is an HTML page with no table in it; send the data as CSV or xlsx (a workbook saved as a web page keeps its sheets in other files)";
        return Err(if is_certain { Error::unsupported_format(NO_TABLE) } else { Error::Declined });
    }
    source.report(output)?;
    if is_cut_short {
        let message = "the file ends inside a table, so it may have been cut short; check its last row";
        output.warn(Warning::new(WarningCode::BadCell, message))?;
    }
    // A page whose every table is hidden by a style sheet shows one when its scripts run.
    if !grids.iter().any(|grid| !grid.is_hidden && grid.content() == Content::Data) {
        grids.iter_mut().for_each(|grid| grid.is_hidden = grid.is_hidden_by_tag);
    }
    let mut tables = TableList::default();
    for (index, grid) in grids.iter().enumerate() {
        tables.push(grid.entry(index, &text), grid.content());
    }
    for index in rowgate_choice::choose(&mut tables, options, output)? {
        writing::write(&mut grids[index], &text, &mut output.table(Table::grid("html").ragged().index(index))?)?;
    }
    Ok(())
}
