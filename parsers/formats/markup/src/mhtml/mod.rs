//! A web archive: pages and their style sheets as the parts of a MIME message. Excel calls it a single file web page.
//!
//! `parts` finds each part by its `headers`, and `body` decodes one as a stream. The pages go to the HTML reader, which
//! holds their cells; `links` gives it their style sheets, and `excel` names a workbook's sheets.
//!
//! The mailparse crate wants the whole file in memory, and its decoder, quoted_printable, drops every byte beyond ASCII
//! that a careless writer has left unescaped.

mod body;
mod excel;
mod headers;
mod links;
mod parts;

use std::io::Read;

use rowgate_choice::Content;
use rowgate_sdk::{Error, Input, Options, Output, Result};

use crate::html::{Context, Document};
use crate::source::{HeadAndTail, Source};
use crate::tables::{self, TableList};
use crate::{detect, html};
use excel::Workbook;
use links::StyleSheets;
use parts::Part;

const OLE_SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";

/// Declines text that is no web archive.
pub fn read(input: &Input, options: &Options, output: &mut Output) -> Result {
    let parts = parts::find(input, options, output)?;
    if parts.iter().any(is_active) {
        output.active("a part with macros or OLE objects")?;
    }
    let style_sheets = StyleSheets::new(&parts, input.size());
    let (mut workbook, mut context) = (Workbook::default(), Context::new(input.size()));
    let (mut pages, mut list, mut places) = (Vec::new(), TableList::default(), Vec::new());
    for part in parts.iter().filter(|part| part.headers.is_page()) {
        let ends = HeadAndTail::of_part(&part.body.start(HeadAndTail::HEAD_BYTES)?, &part.headers.charset, options)?;
        detect::report_entities(&ends, output)?;
        let source = Source::survey(part.body.clone(), &ends);
        let sheet = workbook.sheet(&part.headers.location, source.text().take(excel::HEAD_BYTES))?;
        context.epoch = workbook.epoch;
        let page = Document::gather(&source, &mut context, &|href| style_sheets.linked(part, href), options)?;
        for (index, (mut entry, content)) in page.tables(places.len()).enumerate() {
            tables::check_room_for_another(places.len(), options)?;
            entry.name = sheet.name.clone().filter(|_| index == 0).unwrap_or(entry.name);
            entry.hidden |= sheet.is_hidden;
            list.push(entry, if sheet.is_tab_strip { Content::Layout { has_own_values: false } } else { content });
            places.push((pages.len(), index));
        }
        pages.push((source, page));
    }
    if places.is_empty() {
        let message = "the file is a web archive (MHTML) with no table in it; send the data as CSV or xlsx";
        return Err(Error::unsupported_format(message));
    }
    for index in rowgate_choice::choose(&mut list, options, output)? {
        let (page, index_in_page) = places[index];
        let (source, page) = &mut pages[page];
        source.report(output)?;
        page.warn_if_cut_short(output)?;
        page.write(index_in_page, &mut output.table(html::table("mhtml", index))?)?;
    }
    Ok(())
}

/// Office keeps macros in `editdata.mso` and embedded objects in `oledata.mso`, and reads them under any name or type.
fn is_active(part: &Part) -> bool {
    let start = part.body.start(16).unwrap_or_default();
    part.headers.media_type == "application/x-mso"
        || start.starts_with(b"ActiveMime\0")
        || start.starts_with(OLE_SIGNATURE)
}
