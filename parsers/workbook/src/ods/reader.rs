//! A streaming walk over one OpenDocument part. Unlike Excel's parts, these need namespaces and mixed content.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};

use quick_xml::XmlVersion;
use quick_xml::encoding::DecodingReader;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::Event;
use quick_xml::events::attributes::Attributes;
use quick_xml::name::PrefixDeclaration;
use rowgate_sdk::{Error, Limit, Result};

use super::active::Features;
use super::names::{Bindings, Name, Space};
use crate::damaged;

pub struct Reader<'c> {
    events: quick_xml::Reader<Box<dyn BufRead + 'c>>,
    buffer: Vec<u8>,
    max_depth: u64,
    /// Whether the latest tag closed itself, and its end is still to be reported.
    self_closed: bool,
    /// If set, is shown every element, those passed over too.
    watcher: Option<&'c mut Features>,
    /// How many elements are open.
    pub depth: u64,
    pub tag: Tag,
}

/// The latest start tag.
pub struct Tag {
    part: String,
    bindings: Bindings,
    space: Space,
    /// The tag from its local name on.
    text: String,
    name_length: usize,
}

impl Tag {
    pub fn name(&self) -> Name<'_> {
        (self.space, &self.text[..self.name_length])
    }

    pub fn as_written(&self) -> &str {
        &self.text
    }

    pub fn attributes<const N: usize>(&self, names: [Name; N]) -> Result<[Option<Cow<'_, str>>; N]> {
        let mut values = [const { None }; N];
        for attribute in Attributes::new(&self.text, self.name_length).with_checks(false) {
            let attribute = attribute.map_err(|error| ill_formed(&self.part, error))?;
            let (local, Some(prefix)) = attribute.key.decompose() else { continue };
            let name = (self.bindings.space(prefix.into_inner()), local.into_inner());
            if let Some(index) = names.iter().position(|wanted| *wanted == name) {
                let value = attribute.normalized_value(XmlVersion::Implicit1_0);
                if values[index].replace(value.map_err(|error| ill_formed(&self.part, error))?).is_some() {
                    return Err(ill_formed(&self.part, format_args!("the attribute {} is repeated", name.1)));
                }
            }
        }
        Ok(values)
    }

    fn bind_prefixes(&mut self, depth: u64) -> Result {
        for attribute in Attributes::new(&self.text, self.name_length).with_checks(false) {
            let attribute = attribute.map_err(|error| ill_formed(&self.part, error))?;
            let prefix = match attribute.key.as_namespace_binding() {
                Some(PrefixDeclaration::Named(prefix)) => prefix,
                Some(PrefixDeclaration::Default) => "",
                None => continue,
            };
            let uri = attribute.normalized_value(XmlVersion::Implicit1_0);
            self.bindings.bind(prefix, &uri.map_err(|error| ill_formed(&self.part, error))?, depth)?;
        }
        Ok(())
    }
}

impl<'c> Reader<'c> {
    /// Reads as far as the root element. `part` is the name to use in refusals.
    pub fn open(bytes: impl Read + 'c, part: &str, max_depth: u64, watcher: Option<&'c mut Features>) -> Result<Self> {
        let mut bytes = BufReader::with_capacity(64 * 1024, bytes);
        let is_utf16 = matches!(bytes.fill_buf()?, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'<', 0, ..] | [0, b'<', ..]);
        let utf8: Box<dyn BufRead> = if is_utf16 { Box::new(DecodingReader::new(bytes)) } else { Box::new(bytes) };
        let (part, bindings) = (part.into(), Bindings::default());
        let tag = Tag { part, bindings, space: Space::Other, text: String::new(), name_length: 0 };
        let events = quick_xml::Reader::from_reader(utf8);
        let mut reader = Self { events, buffer: Vec::new(), max_depth, self_closed: false, watcher, depth: 0, tag };
        if reader.step(None)? { Ok(reader) } else { Err(ill_formed(&reader.tag.part, "it has no root element")) }
    }

    /// Moves to the next child of the element that is open at this depth. False at that element's end.
    pub fn next_child(&mut self, parent: u64) -> Result<bool> {
        while self.depth >= parent {
            if self.step(None)? && self.depth == parent + 1 {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the next element anywhere inside the one that is open at this depth. False at that element's end.
    pub fn next_inside(&mut self, ancestor: u64) -> Result<bool> {
        while self.depth >= ancestor {
            if self.step(None)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Moves to the end of the element that is open at this depth, adding its text to `text`.
    pub fn close(&mut self, element: u64, mut text: Option<&mut String>) -> Result {
        while self.depth >= element {
            self.step(text.as_deref_mut())?;
        }
        Ok(())
    }

    /// Reads on to the end of the part, where its checksum is compared.
    pub fn finish(mut self) -> Result {
        self.close(1, None)?;
        if self.step(None)? { Err(ill_formed(&self.tag.part, "it has a second root")) } else { Ok(()) }
    }

    /// Reads to the next start (true) or end of an element, adding any text on the way to `text`.
    pub fn step(&mut self, mut text: Option<&mut String>) -> Result<bool> {
        if std::mem::take(&mut self.self_closed) {
            return Ok(self.leave());
        }
        loop {
            self.buffer.clear();
            let part = &self.tag.part;
            let event = self.events.read_event_into(&mut self.buffer).map_err(|error| unreadable(part, error))?;
            match (&event, text.as_deref_mut()) {
                (Event::Start(start) | Event::Empty(start), _) => {
                    self.depth += 1;
                    if self.depth > self.max_depth {
                        let message = format_args!("the part {part:.100} nests its elements too deeply");
                        return Err(Error::limit(Limit::Nesting, message));
                    }
                    self.self_closed = matches!(event, Event::Empty(_));
                    let (tag, (local, prefix)) = (&mut self.tag, start.name().decompose());
                    tag.text.clear();
                    tag.text.push_str(local.into_inner());
                    tag.name_length = tag.text.len();
                    tag.text.push_str(start.attributes_raw());
                    if memchr::memchr_iter(b'x', tag.text.as_bytes()).any(|at| tag.text[at..].starts_with("xmlns")) {
                        tag.bind_prefixes(self.depth)?;
                    }
                    tag.space = tag.bindings.space(prefix.map_or("", |prefix| prefix.into_inner()));
                    if let Some(watcher) = &mut self.watcher {
                        watcher.inspect(tag)?;
                    }
                    return Ok(true);
                }
                (Event::End(_), _) => return Ok(self.leave()),
                (Event::Text(piece), Some(text)) => text.push_str(&piece.xml10_content()),
                (Event::CData(piece), Some(text)) => text.push_str(&piece.xml10_content()),
                (Event::GeneralRef(reference), Some(text)) => {
                    let numbered = reference.resolve_char_ref().ok().flatten();
                    let known = numbered.or_else(|| resolve_xml_entity(reference)?.chars().next());
                    text.push(
                        known.ok_or_else(|| ill_formed(part, format_args!("&{:.20}; is unknown", &**reference)))?,
                    );
                }
                (Event::DocType(declarations), _) if declarations.contains("<!ENTITY") => {
                    if let Some(watcher) = &mut self.watcher {
                        watcher.note_entities();
                    }
                }
                (Event::Eof, _) if self.depth == 0 => return Ok(false),
                (Event::Eof, _) => return Err(ill_formed(part, "it ends too early")),
                _ => {}
            }
        }
    }

    fn leave(&mut self) -> bool {
        self.tag.bindings.leave(self.depth);
        self.depth = self.depth.saturating_sub(1);
        false
    }
}

fn unreadable(part: &str, error: quick_xml::Error) -> Error {
    match &error {
        quick_xml::Error::Io(cause) => cause.get_ref().and_then(|cause| cause.downcast_ref::<Error>()).cloned(),
        _ => None,
    }
    .unwrap_or_else(|| ill_formed(part, error))
}

fn ill_formed(part: &str, cause: impl Display) -> Error {
    damaged(format_args!("the part {part:.100} is not sound XML ({:.200})", cause.to_string()))
}
