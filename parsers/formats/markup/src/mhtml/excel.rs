//! What Excel says of a workbook, in the heads of its pages. The first is a frameset that lists the others:
//!
//! ```text
//! <x:ExcelWorksheet><x:Name>Stock</x:Name><x:WorksheetSource HRef="Book_files/sheet001.htm"/></x:ExcelWorksheet>
//! ```

use std::collections::BTreeMap;
use std::io::Read;

use rowgate_sdk::{Error, Result};
use rowgate_sheet::Epoch;
use rowgate_xml::{Leniency, Reader, Settings};

use super::links::resolve;

pub const HEAD_BYTES: u64 = 256 * 1024;
/// Any more go by their tables' names.
const MAX_SHEETS: usize = 10_000;
const MAX_NAME_BYTES: usize = 400;

#[derive(Default)]
pub struct Workbook {
    /// By the address of their page.
    sheets: BTreeMap<String, Sheet>,
    pub epoch: Epoch,
}

#[derive(Default)]
pub struct Sheet {
    pub name: Option<String>,
    pub is_hidden: bool,
    /// The page that draws the sheets' tabs, as a table.
    pub is_tab_strip: bool,
}

impl Workbook {
    /// Takes in what the page at `location` says, and returns all that is known of that page.
    pub fn sheet(&mut self, location: &str, mut head: impl Read) -> Result<Sheet> {
        let mut bytes = Vec::new();
        head.read_to_end(&mut bytes)?;
        bytes.truncate(memchr::memmem::find(&bytes, b"<body").unwrap_or(bytes.len()));
        let (head, address) = (String::from_utf8_lossy(&bytes), resolve("", location));
        if head.contains("<x:Date1904") {
            self.epoch = Epoch::From1904;
        }
        let mut pieces = head.split("<x:ExcelWorksheet>");
        let is_hidden = pieces.next().is_some_and(says_hidden);
        for listed in pieces.take(MAX_SHEETS.saturating_sub(self.sheets.len())) {
            // A workbook of one sheet has it on the same page.
            let source = listed.split_once("<x:WorksheetSource").and_then(|(_, rest)| between(rest, "\"", "\""));
            let page = source.map_or_else(|| address.clone(), |href| resolve(location, &unescaped(href)));
            let name =
                between(listed, "<x:Name>", "</x:Name>").filter(|name| name.len() <= MAX_NAME_BYTES).map(unescaped);
            self.sheets.entry(page).or_insert(Sheet { name, is_hidden: says_hidden(listed), is_tab_strip: false });
        }
        Ok(match self.sheets.remove(&address) {
            Some(sheet) => Sheet { is_hidden: sheet.is_hidden || is_hidden, ..sheet },
            None => Sheet { name: None, is_hidden, is_tab_strip: address.ends_with("tabstrip.htm") },
        })
    }
}

fn says_hidden(text: &str) -> bool {
    between(text, "<x:Visible>", "<").is_some_and(|state| state.ends_with("Hidden"))
}

fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    Some(text.split_once(start)?.1.split_once(end)?.0.trim())
}

/// Text whose references cannot be undone stays as it is written.
fn unescaped(text: &str) -> String {
    let (element, mut plain) = (format!("<a>{text}</a>"), String::new());
    let settings = Settings::new(1, |_| Error::Declined).with_leniency(Leniency::BareAmpersands);
    let read = |mut xml: Reader| xml.append_text(&mut plain);
    let is_read =
        text.contains('&') && Reader::open(Box::new(element.as_bytes()), settings, None).and_then(read).is_ok();
    if is_read { plain } else { text.into() }
}
