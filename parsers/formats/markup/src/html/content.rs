//! What a browser draws inside a cell: its text and the values of its form controls, without what is hidden.

use std::ops::Range;

use super::cell_text::{CellText, slice};
use super::styles::Visibility;
use super::tokens::{Attribute, Tag};

#[derive(Default)]
pub struct Content {
    pub text: CellText,
    /// Doubtful text, such as the "Yes" beside an icon. It counts only in a cell that has no other.
    spare: CellText,
    hidden: Option<HiddenElement>,
    is_preformatted: bool,
    select: Option<Select>,
    /// Whether each of the cell's checkboxes and radio buttons is ticked.
    boxes: Vec<bool>,
    /// The controls in a header filter or select rows, and are no part of a name.
    pub ignores_controls: bool,
}

struct HiddenElement {
    name: Vec<u8>,
    visibility: Visibility,
    /// How many elements of its name are open, itself included.
    open: usize,
    /// How many lists and other blocks are open inside it.
    open_blocks: usize,
}

#[derive(Default)]
struct Select {
    /// With none selected, a drop-down list shows its first option.
    is_multiple: bool,
    has_option: bool,
    is_in_shown_option: bool,
    shown: CellText,
}

impl Content {
    #[inline]
    pub fn add(&mut self, text: &[u8]) {
        match (&self.hidden, &mut self.select) {
            (None, None) if self.is_preformatted => self.text.add_verbatim(text),
            (None, None) => self.text.add(text),
            (None, Some(select)) if select.is_in_shown_option => select.shown.add(text),
            (Some(HiddenElement { visibility: Visibility::Doubtful, .. }), _) => self.spare.add(text),
            _ => {}
        }
    }

    pub fn start(&mut self, tag: &Tag, visibility: Visibility) {
        let name = &tag.name[..];
        if let Some(hidden) = &mut self.hidden {
            if !hidden.is_ended_by_start_of(name) {
                hidden.open += usize::from(hidden.name == name && !has_optional_end(name));
                hidden.open_blocks += usize::from(is_container(name));
                return;
            }
            self.hidden = None;
        }
        let is_ignored = name == b"datalist" || (self.ignores_controls && matches!(name, b"select" | b"textarea"));
        match name {
            b"option" => self.start_option(tag),
            b"input" if !self.ignores_controls => self.input(tag, visibility),
            _ if visibility == Visibility::Shown && !is_ignored => self.start_shown(tag),
            _ if is_void(name) || tag.is_self_closing => {}
            _ => {
                let visibility = if is_ignored { Visibility::Hidden } else { visibility };
                self.spare.space();
                self.hidden = Some(HiddenElement { name: name.into(), visibility, open: 1, open_blocks: 0 });
            }
        }
    }

    fn start_shown(&mut self, tag: &Tag) {
        match &tag.name[..] {
            b"br" => self.text.break_line(),
            b"sup" => self.text.set_superscript(true),
            b"select" => {
                self.end_select();
                self.select = Some(Select { is_multiple: tag.has_any(&[Attribute::Multiple]), ..Select::default() });
            }
            name => self.edge_of(name, true),
        }
    }

    pub fn end(&mut self, name: &[u8]) {
        if let Some(hidden) = &mut self.hidden {
            if hidden.is_ended_by_end_of(name) {
                self.hidden = None;
            }
            return;
        }
        match (name, &mut self.select) {
            (b"br", _) => self.text.break_line(),
            (b"sup", _) => self.text.set_superscript(false),
            (b"select", _) => self.end_select(),
            (b"option", Some(select)) => select.is_in_shown_option = false,
            _ => self.edge_of(name, false),
        }
    }

    /// For a table that starts here: the visibility of the element around it, whose hiding then ends.
    pub fn take_hidden(&mut self) -> Visibility {
        self.hidden.take().map_or(Visibility::Shown, |hidden| hidden.visibility)
    }

    /// The text of the cell that began at `start`. If it has none, but one checkbox, also whether that is ticked.
    #[inline]
    pub fn end_cell(&mut self, start: usize) -> (Range<u32>, Option<bool>) {
        if self.select.is_some() {
            self.end_select();
        }
        (self.is_preformatted, self.hidden) = (false, None);
        let mut text = self.text.since(start);
        let is_ticked = if text.is_empty() && self.boxes.len() == 1 { self.boxes.pop() } else { None };
        self.boxes.clear();
        if !self.spare.bytes.is_empty() {
            let spare = std::mem::take(&mut self.spare);
            if text.is_empty() && is_ticked.is_none() {
                self.text.add_verbatim(slice(&spare.bytes, &spare.since(0)));
                text = self.text.since(start);
            }
        }
        (text, is_ticked)
    }

    fn input(&mut self, tag: &Tag, visibility: Visibility) {
        match &tag.get(Attribute::Type).unwrap_or_default().to_ascii_lowercase()[..] {
            // Even if it is hidden: a styled checkbox is a hidden one beside a picture of it.
            b"checkbox" | b"radio" => self.boxes.push(tag.has_any(&[Attribute::Checked])),
            b"hidden" | b"password" | b"file" | b"button" | b"submit" | b"reset" | b"image" => {}
            _ if visibility != Visibility::Shown => {}
            _ => {
                self.text.space();
                self.text.add_verbatim(tag.get(Attribute::Value).unwrap_or_default());
                self.text.space();
            }
        }
    }

    fn start_option(&mut self, tag: &Tag) {
        let Some(select) = &mut self.select else { return self.text.edge_of_block() };
        let is_first = !std::mem::replace(&mut select.has_option, true);
        select.is_in_shown_option = tag.has_any(&[Attribute::Selected]) || (is_first && !select.is_multiple);
        if select.is_in_shown_option && !select.is_multiple {
            select.shown.bytes.clear();
        }
        select.shown.edge_of_block();
    }

    fn end_select(&mut self) {
        let Some(Select { shown, .. }) = self.select.take() else { return };
        self.text.space();
        self.text.add_verbatim(slice(&shown.bytes, &shown.since(0)));
        self.text.space();
    }

    fn edge_of(&mut self, element: &[u8], is_start: bool) {
        if matches!(element, b"pre" | b"textarea") {
            self.is_preformatted = is_start;
        }
        if is_block(element) {
            self.text.edge_of_block();
        }
    }
}

impl HiddenElement {
    /// `<p hidden>key<p>text` shows the text.
    fn is_ended_by_start_of(&self, name: &[u8]) -> bool {
        match &self.name[..] {
            b"p" => is_block(name),
            own => has_optional_end(own) && has_optional_end(name) && name != b"p" && self.open_blocks == 0,
        }
    }

    fn is_ended_by_end_of(&mut self, name: &[u8]) -> bool {
        if has_optional_end(&self.name) {
            let ends = self.open_blocks == 0 && (self.name == name || is_container(name));
            self.open_blocks = self.open_blocks.saturating_sub(is_container(name).into());
            return ends;
        }
        self.open -= usize::from(self.name == name);
        self.open == 0
    }
}

fn has_optional_end(name: &[u8]) -> bool {
    matches!(name, b"p" | b"li" | b"dt" | b"dd")
}

fn is_container(name: &[u8]) -> bool {
    matches!(name, b"div" | b"ul" | b"ol" | b"dl" | b"blockquote" | b"address" | b"center" | b"section")
}

fn is_block(name: &[u8]) -> bool {
    has_optional_end(name) || is_container(name) || matches!(name, b"pre" | b"textarea" | b"hr" | [b'h', b'1'..=b'6'])
}

/// These have no end tag, and so hide nothing but themselves.
fn is_void(name: &[u8]) -> bool {
    matches!(
        name,
        b"br"
            | b"hr"
            | b"img"
            | b"input"
            | b"wbr"
            | b"area"
            | b"embed"
            | b"link"
            | b"meta"
            | b"param"
            | b"source"
            | b"track"
            | b"base"
            | b"col"
    )
}
