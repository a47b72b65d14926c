//! The text of all cells end to end, spaced as a browser shows it. A cell's range covers any table nested in it.

use std::ops::Range;

const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

#[derive(Default)]
pub struct CellText {
    pub bytes: Vec<u8>,
    /// White space is held back until more text follows it.
    has_space: bool,
    line_breaks: usize,
    /// A superscript has just begun.
    in_superscript: bool,
}

impl CellText {
    pub fn add(&mut self, text: &[u8]) {
        for (index, word) in text.split(u8::is_ascii_whitespace).enumerate() {
            self.has_space |= index > 0;
            self.add_verbatim(word);
        }
    }

    pub fn add_verbatim(&mut self, text: &[u8]) {
        if text.is_empty() {
            return;
        }
        if self.line_breaks > 0 {
            self.bytes.resize(self.bytes.len() + self.line_breaks, b'\n');
        } else if self.has_space {
            self.bytes.push(b' ');
        } else if self.in_superscript && text[0].is_ascii_digit() && self.bytes.last().is_some_and(u8::is_ascii_digit) {
            // A power, or a footnote, must not become one more digit.
            self.bytes.push(b'^');
        }
        (self.has_space, self.line_breaks, self.in_superscript) = (false, 0, false);
        self.bytes.extend_from_slice(text);
    }

    pub fn set_superscript(&mut self, in_superscript: bool) {
        self.in_superscript = in_superscript;
    }

    pub fn space(&mut self) {
        self.has_space = true;
    }

    pub fn break_line(&mut self) {
        self.line_breaks += 1;
    }

    /// Blocks that meet share one line break.
    pub fn edge_of_block(&mut self) {
        self.line_breaks = self.line_breaks.max(1);
    }

    /// What was added from `start` on, without the padding around it: `&nbsp;` is how exports write an empty cell.
    pub fn since(&self, start: usize) -> Range<u32> {
        let mut text = self.bytes[start..].trim_ascii_start();
        while let Some(rest) = text.strip_prefix(NO_BREAK_SPACE) {
            text = rest.trim_ascii_start();
        }
        let start = self.bytes.len() - text.len();
        text = text.trim_ascii_end();
        while let Some(rest) = text.strip_suffix(NO_BREAK_SPACE) {
            text = rest.trim_ascii_end();
        }
        start as u32..(start + text.len()) as u32
    }
}

pub fn slice<'t>(text: &'t [u8], range: &Range<u32>) -> &'t [u8] {
    &text[range.start as usize..range.end as usize]
}
