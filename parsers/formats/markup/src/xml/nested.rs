//! An element's content as one value: its text, its markup, or JSON.
//!
//! The outline settles the JSON's shape, so it is the same in every row. What repeats anywhere is always an array, and
//! what has attributes or children anywhere is always an object, with any text under `#text`. Text stays a string.

use std::ops::Range;

use rowgate_sdk::{Error, Limit, Result};
use rowgate_values::format::json_string;
use rowgate_xml::Event;

use super::names::{self, Name};
use super::outline::{Id, Outline};
use super::{Reader, ill_formed};

/// Values as they come, each with the slot that it belongs in. Those of one slot need not be neighbours in the file.
pub struct Values<'o> {
    outline: &'o Outline,
    /// The values end to end.
    text: String,
    /// A stack: the row's values, and then the members of each object that is open.
    spans: Vec<(usize, Range<usize>)>,
    scratch: String,
    cell_limit: usize,
}

/// The values of one slot. There is at least one.
pub struct Slot<'v> {
    text: &'v str,
    spans: &'v [(usize, Range<usize>)],
}

impl<'o> Values<'o> {
    pub fn new(outline: &'o Outline, cell_limit: u64) -> Self {
        let cell_limit = usize::try_from(cell_limit).unwrap_or(usize::MAX);
        Self { outline, text: String::new(), spans: Vec::new(), scratch: String::new(), cell_limit }
    }

    pub fn clear(&mut self) {
        self.text.clear();
        self.spans.clear();
    }

    /// The node of the element that has just started.
    #[inline(always)]
    pub fn child(&self, xml: &Reader, parent: Id) -> Result<Id> {
        self.find(parent, &self.outline.name_of(parent, &xml.tag())?)
    }

    #[inline(always)]
    pub fn find(&self, parent: Id, name: &Name) -> Result<Id> {
        self.outline.find(parent, name).ok_or_else(|| ill_formed("it changed while it was read"))
    }

    pub fn add(&mut self, slot: usize, text: &str) -> Result {
        let start = self.text.len();
        self.text.push_str(text);
        self.keep(slot, start)
    }

    /// Reads to the end of an element that [is text](super::outline::Node::is_text).
    #[inline(always)]
    pub fn add_text(&mut self, slot: usize, xml: &mut Reader, id: Id) -> Result {
        let start = self.text.len();
        append_content(xml, self.outline[id].is_mixed, &mut self.text)?;
        self.keep(slot, start)
    }

    /// Reads to the end of any element. An empty one is `null`.
    pub fn add_json(&mut self, slot: usize, xml: &mut Reader, id: Id) -> Result {
        let node = &self.outline[id];
        let (start, first_member) = (self.text.len(), self.spans.len());
        names::for_each_attribute(&xml.tag(), node.kind, |name, value| {
            let start = self.text.len();
            json_string(&mut self.text, value);
            self.keep(self.find(id, name)?, start)
        })?;
        self.scratch.clear();
        if node.is_text() {
            append_content(xml, node.is_mixed, &mut self.scratch)?;
        } else {
            while xml.step(Some(&mut self.scratch))? == Event::Start {
                let child = self.child(xml, id)?;
                self.add_json(child, xml, child)?;
                self.check_size(start)?;
                self.scratch.clear();
            }
        }
        let is_object = !node.is_text() || node.has_attributes;
        let is_empty = if is_object { names::is_blank(&self.scratch) } else { self.scratch.is_empty() };
        if !is_empty {
            let start = self.text.len();
            json_string(&mut self.text, &self.scratch);
            if is_object {
                self.keep(id, start)?;
            }
        }
        if self.spans.len() > first_member {
            self.close_object(id, start, first_member);
        } else if self.text.len() == start {
            self.text.push_str("null");
        }
        self.keep(slot, start)
    }

    /// Puts an object in the place of its members, whose slots are their nodes.
    fn close_object(&mut self, id: Id, start: usize, first_member: usize) {
        let (outline, mut object) = (self.outline, std::mem::take(&mut self.scratch));
        object.clear();
        for (member, values) in self.by_slot(first_member) {
            object.push(if object.is_empty() { '{' } else { ',' });
            json_string(&mut object, if member == id { "#text" } else { &outline[member].label });
            object.push(':');
            if member != id && outline[member].is_repeated {
                values.push_array(&mut object);
            } else {
                object.push_str(values.first());
            }
        }
        object.push('}');
        self.spans.truncate(first_member);
        self.text.truncate(start);
        self.text.push_str(&object);
        self.scratch = object;
    }

    /// The slots that have values, in rising order, from the `first` value on.
    #[inline(always)]
    pub fn by_slot(&mut self, first: usize) -> impl Iterator<Item = (usize, Slot<'_>)> {
        let (text, spans) = (&self.text, &mut self.spans[first..]);
        if !spans.is_sorted_by_key(|(slot, _)| *slot) {
            spans.sort_unstable_by_key(|(slot, span)| (*slot, span.start));
        }
        spans.chunk_by(|left, right| left.0 == right.0).map(|spans| (spans[0].0, Slot { text, spans }))
    }

    /// Keeps the text from `start` on as a value, unless there is none.
    #[inline(always)]
    fn keep(&mut self, slot: usize, start: usize) -> Result {
        if self.text.len() > start {
            self.spans.push((slot, start..self.text.len()));
        }
        self.check_size(start)
    }

    /// The number of values is bounded too, since each takes at least four bytes of some array or object.
    #[inline(always)]
    fn check_size(&self, start: usize) -> Result {
        let most_values = (self.cell_limit / 4).saturating_add(self.outline.len());
        if self.text.len() - start > self.cell_limit || self.spans.len() > most_values {
            let message = "an element is too large for one cell; if it holds the records, set `table` to their path";
            return Err(Error::limit_exceeded(Limit::Cell, message));
        }
        Ok(())
    }
}

impl<'v> Slot<'v> {
    #[inline(always)]
    pub fn first(&self) -> &'v str {
        &self.text[self.spans[0].1.clone()]
    }

    pub fn push_array(&self, out: &mut String) {
        for (index, (_, span)) in self.spans.iter().enumerate() {
            out.push(if index == 0 { '[' } else { ',' });
            out.push_str(&self.text[span.clone()]);
        }
        out.push(']');
    }
}

#[inline(always)]
fn append_content(xml: &mut Reader, is_mixed: bool, out: &mut String) -> Result {
    if is_mixed { append_markup(xml, true, out) } else { xml.append_text(out) }
}

/// Only markup keeps the order of `a <b>bold</b> word`. If the outermost element has no other inside, it is plain text.
fn append_markup(xml: &mut Reader, is_outermost: bool, out: &mut String) -> Result {
    let (mut text, mut is_plain) = (String::new(), is_outermost);
    loop {
        text.clear();
        let is_child = xml.step(Some(&mut text))? == Event::Start;
        is_plain &= !is_child;
        if is_plain {
            out.push_str(&text);
        } else {
            out.push_str(&text.replace('&', "&amp;").replace('<', "&lt;"));
        }
        if !is_child {
            return Ok(());
        }
        let tag = xml.tag();
        out.push_str(&String::from_utf8_lossy(tag.raw()));
        let colon = if tag.has_prefix() { ":" } else { "" };
        let end = (!tag.raw().ends_with(b"/>")).then(|| ["</", tag.prefix(), colon, tag.name().1, ">"].concat());
        append_markup(xml, false, out)?;
        out.extend(end);
    }
}
