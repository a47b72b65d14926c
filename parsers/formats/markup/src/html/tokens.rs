//! Passes html5gum's tokens to a page, keeping only the attributes that shape a table and allocating for none.

use std::io::Read;

use html5gum::{Emitter, State, Tokenizer};
use rowgate_sdk::{Error, Result};
use rowgate_sheet::Epoch;

use super::page::Page;
use super::window::Window;

/// Excel says so near the end of a comment that lists the workbook's settings.
const DATE_1904: &[u8] = b"<x:Date1904";
const MAX_COMMENT_BYTES: usize = 256 * 1024;

#[derive(Clone, Copy)]
pub enum Attribute {
    Colspan,
    Rowspan,
    Span,
    Id,
    Class,
    Style,
    Hidden,
    Media,
    Rel,
    Href,
    Content,
    Type,
    Value,
    Checked,
    Selected,
    Multiple,
    ExcelNumber,
    ExcelString,
    ExcelBool,
    ExcelError,
    CalcValue,
    CalcFormat,
    SheetsValue,
    SheetsFormat,
}

impl Attribute {
    const COUNT: usize = Self::SheetsFormat as usize + 1;

    fn named(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"colspan" => Self::Colspan,
            b"rowspan" => Self::Rowspan,
            b"span" => Self::Span,
            b"id" => Self::Id,
            b"class" => Self::Class,
            b"style" => Self::Style,
            b"hidden" => Self::Hidden,
            b"media" => Self::Media,
            b"rel" => Self::Rel,
            b"href" => Self::Href,
            b"content" => Self::Content,
            b"type" => Self::Type,
            b"value" => Self::Value,
            b"checked" => Self::Checked,
            b"selected" => Self::Selected,
            b"multiple" => Self::Multiple,
            b"x:num" => Self::ExcelNumber,
            b"x:str" => Self::ExcelString,
            b"x:bool" => Self::ExcelBool,
            b"x:err" => Self::ExcelError,
            b"sdval" => Self::CalcValue,
            b"sdnum" => Self::CalcFormat,
            b"data-sheets-value" => Self::SheetsValue,
            b"data-sheets-numberformat" => Self::SheetsFormat,
            _ => return None,
        })
    }

    fn bit(self) -> u32 {
        1 << self as u32
    }
}

#[derive(Default)]
pub struct Tag {
    pub name: Vec<u8>,
    pub is_self_closing: bool,
    values: [Vec<u8>; Attribute::COUNT],
    /// A bit for each attribute.
    present: u32,
}

impl Tag {
    #[inline]
    pub fn get(&self, attribute: Attribute) -> Option<&[u8]> {
        self.has_any(&[attribute]).then(|| &self.values[attribute as usize][..])
    }

    #[inline(always)]
    pub fn has_any(&self, attributes: &[Attribute]) -> bool {
        self.present & attributes.iter().fold(0, |bits, attribute| bits | attribute.bit()) != 0
    }

    /// The digits that an attribute starts with, or else 1.
    #[inline]
    pub fn count(&self, attribute: Attribute) -> u32 {
        let Some(value) = self.get(attribute).map(<[u8]>::trim_ascii_start) else { return 1 };
        let digits = value.strip_prefix(b"+").unwrap_or(value).iter().map_while(|byte| char::from(*byte).to_digit(10));
        digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit)).unwrap_or(1)
    }
}

pub fn feed(text: impl Read, page: &mut Page) -> Result {
    let feeder = Feeder {
        page,
        tag: Tag::default(),
        is_end: false,
        comment: Vec::new(),
        attribute_name: Vec::new(),
        slot: None,
        raw_element: Vec::new(),
        is_invisible: false,
        refusal: None,
    };
    let mut fault = None;
    let refusal = Tokenizer::new_with_emitter(Window::new(text, &mut fault), feeder).flatten().next();
    refusal.or(fault.map(Error::from)).map_or(Ok(()), Err)
}

struct Feeder<'p, 'o> {
    page: &'p mut Page<'o>,
    tag: Tag,
    is_end: bool,
    comment: Vec<u8>,
    attribute_name: Vec<u8>,
    /// Where the current attribute's value goes, if it is kept.
    slot: Option<usize>,
    /// The latest element whose content is not markup, and whether a reader would not see that content.
    raw_element: Vec<u8>,
    is_invisible: bool,
    refusal: Option<Error>,
}

impl Feeder<'_, '_> {
    /// Of two attributes with one name, the first counts.
    fn end_attribute_name(&mut self) {
        if self.attribute_name.is_empty() {
            return;
        }
        let attribute = Attribute::named(&self.attribute_name).filter(|attribute| !self.tag.has_any(&[*attribute]));
        self.slot = attribute.map(|attribute| attribute as usize);
        self.attribute_name.clear();
        if let Some(attribute) = attribute {
            self.tag.present |= attribute.bit();
            self.tag.values[attribute as usize].clear();
        }
    }

    fn begin_tag(&mut self, is_end: bool) {
        self.tag.name.clear();
        (self.is_end, self.tag.is_self_closing, self.tag.present) = (is_end, false, 0);
    }
}

impl Emitter for Feeder<'_, '_> {
    type Token = Error;

    fn pop_token(&mut self) -> Option<Error> {
        self.refusal.take()
    }

    fn emit_string(&mut self, text: &[u8]) {
        if !self.is_invisible {
            self.page.text(text);
        } else if self.raw_element == b"style" {
            self.page.style_text(text);
        }
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.end_attribute_name();
        self.is_invisible = false;
        if self.is_end {
            self.page.end(&self.tag.name);
            return None;
        }
        if let Err(refusal) = self.page.start(&self.tag) {
            self.refusal.get_or_insert(refusal);
        }
        let state = match &self.tag.name[..] {
            // XHTML's `<script/>` would otherwise swallow the page.
            _ if self.tag.is_self_closing => return None,
            b"script" => State::ScriptData,
            b"style" | b"iframe" | b"noembed" | b"noframes" => State::RawText,
            b"title" | b"textarea" => State::RcData,
            _ => return None,
        };
        self.is_invisible = self.tag.name != b"textarea";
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
        self.tag.is_self_closing = true;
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

    fn push_comment(&mut self, piece: &[u8]) {
        if self.comment.len() < MAX_COMMENT_BYTES {
            self.comment.extend_from_slice(piece);
        }
    }

    fn emit_current_comment(&mut self) {
        if self.comment.starts_with(b"[if") && memchr::memmem::find(&self.comment, DATE_1904).is_some() {
            self.page.epoch = Epoch::From1904;
        }
        self.comment.clear();
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn emit_error(&mut self, _: html5gum::Error) {}
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn emit_eof(&mut self) {}
    fn init_comment(&mut self) {}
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
