//! Where an xls workbook records what runs, and what points outside it.

use rowgate_sdk::Result;

use super::records::{Charset, Record};
use crate::bytes::u16_at;
use crate::compound::{Compound, ROOT};
use crate::findings::{Finding, Findings};

const SUPPORTING_BOOK: u16 = 0x01AE;
const EXTERNAL_SHEET: u16 = 0x0017;
const OBJECT: u16 = 0x005D;
/// A connection, a database query, a query table, a web query and real-time data.
const CONNECTIONS: [u16; 5] = [0x0876, 0x00DC, 0x01AD, 0x0803, 0x0813];

pub fn in_storages(compound: &Compound) -> Findings {
    let mut findings = Findings::new();
    if compound.has_vba() {
        findings.insert(Finding::Vba);
    }
    for stream in compound.nodes.iter().filter(|node| node.is_stream && node.length > 0) {
        let storage = &compound.nodes[stream.parent];
        findings.extend(match stream.name.as_str() {
            "ctls" | "\u{3}ocxname" | "\u{3}ocxdata" => Some(Finding::ActiveX),
            "\u{1}ole10native" => Some(Finding::EmbeddedObject),
            // The workbook describes itself in such streams too, as do a VBA project's forms.
            _ if stream.parent == ROOT || storage.parent != ROOT => None,
            _ if storage.name.starts_with("lnk") => Some(Finding::LinkedObject),
            "\u{1}ole" | "\u{1}compobj" | "package" => Some(Finding::EmbeddedObject),
            _ if storage.name.starts_with("mbd") => Some(Finding::EmbeddedObject),
            _ => None,
        });
    }
    findings
}

/// A record that is too short to say anything is no finding.
pub fn in_record(record: Record, charset: &Charset) -> Option<Finding> {
    match record.kind {
        SUPPORTING_BOOK => supporting_book(record, charset).ok()?,
        EXTERNAL_SHEET if !charset.is_unicode => link(record.body.get(1..)?, true),
        OBJECT if charset.is_unicode => object(record.body),
        kind if CONNECTIONS.contains(&kind) => Some(Finding::Connection),
        _ => None,
    }
}

fn supporting_book(record: Record, charset: &Charset) -> Result<Option<Finding>> {
    // The workbook itself and add-in functions have a mark in place of a path, and so end too early.
    let mut path = String::new();
    charset.append_long(record, 2, &mut path)?;
    Ok(link(path.as_bytes(), u16_at(record.body, 0)? == 0))
}

/// A path starts with a control byte that says what it leads to: 0 and 2 to 4 mean this workbook. A DDE link has no
/// such byte, and a byte 3 between its program and its topic.
fn link(path: &[u8], lacks_sheets: bool) -> Option<Finding> {
    match path {
        [] | [0 | 2..=4, ..] | [b' ' | b':'] => None,
        [6..=u8::MAX, ..] if lacks_sheets && path.contains(&3) => Some(Finding::Dde),
        _ => Some(Finding::LinkedWorkbook),
    }
}

/// Comments, charts and form controls are objects too. Only a picture's flags can say that it stands for a program.
fn object(mut fields: &[u8]) -> Option<Finding> {
    const PICTURE_FLAGS: u16 = 0x08;
    const IS_LINK: u16 = 0x02;
    const IS_CONTROL: u16 = 0x10;
    while let Some(field) = Record::first(fields).filter(|field| field.kind != 0) {
        if field.kind == PICTURE_FLAGS {
            let flags = u16_at(field.body, 0).ok()?;
            return if flags & IS_CONTROL != 0 {
                Some(Finding::ActiveX)
            } else if flags & IS_LINK != 0 {
                Some(Finding::LinkedObject)
            } else {
                None
            };
        }
        fields = field.rest;
    }
    None
}
