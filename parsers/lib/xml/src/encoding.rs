//! Turns a document into the UTF-8 that the reader takes. An upload that is XML itself is better served by
//! `rowgate_text`, which can guess; these are for the parts of a package, which are read once from start to end.

use std::io::{BufReader, Cursor, Read};

use quick_xml::encoding::DecodingReader;
use quick_xml::events::Event;
use rowgate_sdk::Result;

/// Room for an XML declaration.
const HEAD_BYTES: u64 = 128;

/// Transcodes a document that is UTF-16. Any other must be UTF-8, whatever it declares.
pub fn transcode_utf16<'a>(bytes: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    transcode(Box::new(bytes), false)
}

/// Transcodes a document that is UTF-16, or that declares a legacy encoding.
pub fn transcode_as_declared<'a>(bytes: impl Read + 'a) -> Result<Box<dyn Read + 'a>> {
    transcode(Box::new(bytes), true)
}

fn transcode<'a>(mut bytes: Box<dyn Read + 'a>, heeds_declaration: bool) -> Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    bytes.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let is_utf16 = matches!(head[..], [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'<', 0, ..] | [0, b'<', ..]);
    let legacy = if heeds_declaration
        && head.starts_with(b"<")
        && let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(&head[..]).read_event()
    {
        // A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        declaration.encoder().filter(|encoding| encoding.is_ascii_compatible() && encoding.name() != "UTF-8")
    } else {
        None
    };
    let whole = Cursor::new(head).chain(bytes);
    if !is_utf16 && legacy.is_none() {
        return Ok(Box::new(whole));
    }
    let mut decoder = DecodingReader::new(BufReader::new(whole));
    if let Some(encoding) = legacy {
        decoder.set_encoding(encoding);
    }
    Ok(Box::new(decoder))
}
