//! Makes workbooks, sound or not, from their XML.

use std::io::{Cursor, Write};

use rowgate_sdk::testing::{self, Parsed};
use rowgate_sdk::{Options, Refusal, RefusalCode, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

pub const FIRST_SHEET: &str = "xl/worksheets/sheet0.xml";
pub const ONE_ROW: &str = "<row><c><v>12345</v></c></row>";
const RELATIONSHIP: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

#[derive(Clone, Default)]
pub struct Book(Vec<(String, Vec<u8>)>);

impl Book {
    /// One visible sheet with these rows.
    pub fn of(rows: &str) -> Self {
        Self::with_sheets("", &[("Data", "visible", rows)])
    }

    /// The attributes of `workbookPr`, then each sheet's name, state and rows.
    pub fn with_sheets(properties: &str, sheets: &[(&str, &str, &str)]) -> Self {
        let (mut book, mut list, mut links) = (Self::default(), String::new(), String::new());
        for (index, (name, state, rows)) in sheets.iter().enumerate() {
            list += &format!(r#"<sheet name="{name}" state="{state}" r:id="s{index}"/>"#);
            links += &link(&format!("s{index}"), "worksheet", &format!("worksheets/sheet{index}.xml"));
            book = book.part(&format!("xl/worksheets/sheet{index}.xml"), sheet(rows));
        }
        let workbook = format!(
            r#"<workbook xmlns:r="{RELATIONSHIP}"><workbookPr {properties}/><sheets>{list}</sheets></workbook>"#
        );
        book.part("xl/workbook.xml", workbook)
            .part("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"))
            .main_part("xl/workbook.xml")
    }

    pub fn main_part(self, name: &str) -> Self {
        self.part("_rels/.rels", format!("<Relationships>{}</Relationships>", link("main", "officeDocument", name)))
    }

    pub fn strings(self, items: &str) -> Self {
        self.part("xl/sharedStrings.xml", format!("<sst>{items}</sst>"))
    }

    /// Styles 1 and up get these number formats.
    pub fn formats(self, codes: &[&str]) -> Self {
        let (mut formats, mut styles) = (String::new(), String::from(r#"<xf numFmtId="0"/>"#));
        for (id, code) in (164..).zip(codes) {
            formats += &format!(r#"<numFmt numFmtId="{id}" formatCode="{code}"/>"#);
            styles += &format!(r#"<xf numFmtId="{id}"/>"#);
        }
        self.part(
            "xl/styles.xml",
            format!("<styleSheet><numFmts>{formats}</numFmts><cellXfs>{styles}</cellXfs></styleSheet>"),
        )
    }

    /// Adds or replaces a part.
    pub fn part(self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        let mut book = self.without(name);
        book.0.push((name.into(), bytes.into()));
        book
    }

    /// Adds elements at the end of the workbook part.
    pub fn settings(mut self, elements: &str) -> Self {
        let (_, bytes) = self.0.iter_mut().find(|(name, _)| name == "xl/workbook.xml").unwrap();
        let end = bytes.len() - "</workbook>".len();
        bytes.splice(end..end, elements.bytes());
        self
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|(other, _)| other != name);
        self
    }

    pub fn zip(&self, method: CompressionMethod) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, bytes) in &self.0 {
            zip.start_file(name, SimpleFileOptions::default().compression_method(method)).unwrap();
            zip.write_all(bytes).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    /// Uncompressed, for tests that tamper with the bytes.
    pub fn stored(&self) -> Vec<u8> {
        self.zip(CompressionMethod::Stored)
    }

    pub fn read(&self) -> Result<Parsed> {
        self.read_with(|_| {})
    }

    pub fn read_with(&self, set: impl FnOnce(&mut Options)) -> Result<Parsed> {
        read_with(&self.zip(CompressionMethod::Deflated), set)
    }
}

pub fn sheet(rows: &str) -> String {
    format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")
}

pub fn link(id: &str, kind: &str, target: &str) -> String {
    format!(r#"<Relationship Id="{id}" Type="{RELATIONSHIP}/{kind}" Target="{target}"/>"#)
}

pub fn read(file: &[u8]) -> Result<Parsed> {
    read_with(file, |_| {})
}

pub fn read_with(file: &[u8], set: impl FnOnce(&mut Options)) -> Result<Parsed> {
    let mut options = Options::default();
    set(&mut options);
    testing::run(rowgate_workbook::parse, file, &options)
}

#[track_caller]
pub fn assert_refused(result: Result<Parsed>, code: RefusalCode, cause: &str) -> Refusal {
    let error = result.expect_err(cause);
    let refusal = error.refusal().expect(cause);
    assert!(refusal.code == code && refusal.message.contains(cause), "wanted {code:?}, {cause}: {refusal:?}");
    refusal.clone()
}
