//! Passes html5gum's tokens to a page, keeping only the attributes that shape a table and allocating for none.

use std::io::Read;

use html5gum::{Emitter, IoReader, State, Tokenizer};
use rowgate_sdk::{Error, Result};

use super::page::Page;

const KEPT: [&[u8]; 5] = [b"colspan", b"rowspan", b"id", b"style", b"hidden"];

#[derive(Clone, Copy)]
pub enum Attribute {
    Colspan,
    Rowspan,
    Id,
    Style,
    Hidden,
}

#[derive(Default)]
pub struct Tag {
    pub name: Vec<u8>,
    values: [Vec<u8>; KEPT.len()],
    is_present: [bool; KEPT.len()],
}

impl Tag {
    pub fn get(&self, attribute: Attribute) -> Option<&[u8]> {
        self.is_present[attribute as usize].then(|| &self.values[attribute as usize][..])
    }
}

pub fn feed(text: impl Read, page: &mut Page) -> Result {
    let feeder = Feeder {
        page,
        tag: Tag::default(),
        is_end: false,
        is_self_closing: false,
        attribute_name: Vec::new(),
        slot: None,
        raw_element: Vec::new(),
        is_unseen: false,
        refusal: None,
    };
    match Tokenizer::new_with_emitter(IoReader::new(text), feeder).next() {
        None => Ok(()),
        Some(refusal) => Err(refusal?),
    }
}

struct Feeder<'p, 'o> {
    page: &'p mut Page<'o>,
    tag: Tag,
    is_end: bool,
    is_self_closing: bool,
    attribute_name: Vec<u8>,
    /// Where the current attribute's value goes, if it is kept.
    slot: Option<usize>,
    /// The latest element whose content is not markup, and whether a reader would not see that content.
    raw_element: Vec<u8>,
    is_unseen: bool,
    refusal: Option<Error>,
}

impl Feeder<'_, '_> {
    /// Of two attributes with one name, the first counts.
    fn end_attribute_name(&mut self) {
        if self.attribute_name.is_empty() {
            return;
        }
        self.slot = KEPT.iter().position(|kept| *kept == self.attribute_name).filter(|at| !self.tag.is_present[*at]);
        self.attribute_name.clear();
        if let Some(slot) = self.slot {
            self.tag.is_present[slot] = true;
            self.tag.values[slot].clear();
        }
    }

    fn begin_tag(&mut self, is_end: bool) {
        self.tag.name.clear();
        self.tag.is_present = Default::default();
        (self.is_end, self.is_self_closing) = (is_end, false);
    }
}

impl Emitter for Feeder<'_, '_> {
    type Token = Error;

    fn pop_token(&mut self) -> Option<Error> {
        self.refusal.take()
    }

    fn emit_string(&mut self, text: &[u8]) {
        if !self.is_unseen {
            self.page.text(text);
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.end_attribute_name();
        self.is_unseen = false;
        if self.is_end {
            self.page.end(&self.tag.name);
            return None;
        }
        if let Err(refusal) = self.page.start(&self.tag) {
            self.refusal.get_or_insert(refusal);
        }
        let state = match &self.tag.name[..] {
            // XHTML's `<script/>` would otherwise swallow the page.
            _ if self.is_self_closing => return None,
            b"script" => State::ScriptData,
            b"style" | b"iframe" | b"noembed" | b"noframes" => State::RawText,
            b"title" | b"textarea" => State::RcData,
            _ => return None,
        };
        self.is_unseen = self.tag.name != b"textarea";
        self.raw_element.clone_from(&self.tag.name);
        Some(state)
    }

    fn init_start_tag(&mut self) {
        self.begin_tag(false);
    }

    fn init_end_tag(&mut self) {
        self.begin_tag(true);
    }

    fn push_tag_name(&mut self, piece: &[u8]) {
        self.tag.name.extend_from_slice(piece);
    }

    fn set_self_closing(&mut self) {
        self.is_self_closing = true;
    }

    fn init_attribute(&mut self) {
        self.end_attribute_name();
    }

    fn push_attribute_name(&mut self, piece: &[u8]) {
        self.attribute_name.extend_from_slice(piece);
    }

    fn push_attribute_value(&mut self, piece: &[u8]) {
        self.end_attribute_name();
        if let Some(slot) = self.slot {
            self.tag.values[slot].extend_from_slice(piece);
        }
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.is_end && self.tag.name == self.raw_element
    }

    /// Makes CDATA text, as XHTML means it, and not a comment.
    fn adjusted_current_node_present_but_not_in_html_namespace(&mut self) -> bool {
        true
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn emit_error(&mut self, _: html5gum::Error) {}
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn emit_eof(&mut self) {}
    fn init_comment(&mut self) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn emit_current_comment(&mut self) {}
    fn init_doctype(&mut self) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn set_force_quirks(&mut self) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn emit_current_doctype(&mut self) {}
    fn init_processing_instruction(&mut self) {}
    fn push_processing_instruction_target(&mut self, _: &[u8]) {}
    fn push_processing_instruction_data(&mut self, _: &[u8]) {}
    fn emit_current_processing_instruction(&mut self) {}
}
