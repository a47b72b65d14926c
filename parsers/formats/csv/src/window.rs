//! The window on the text, with each line rewritten if the dialect asks for that.

use memchr::{memchr2, memrchr2};
use rowgate_text::{Reader, Undecodable};

use crate::rules;
use crate::wrapping::Wrapping;

/// Neither adds or removes a line, so rows keep their numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Rewrite {
    Unwrap(Wrapping),
    /// Blanks the rule of dashes that starts at this byte, its repeats, and the count of rows below the table.
    DropRule(usize),
}

/// Has the methods of a [`Reader`].
pub struct Window {
    reader: Reader,
    rewrite: Option<Rewrite>,
    rewritten: Vec<u8>,
    /// How much text has left the reader.
    offset: usize,
    rule: Option<Vec<u8>>,
}

impl Window {
    pub fn new(reader: Reader, rewrite: Option<Rewrite>) -> Self {
        Self { reader, rewrite, rewritten: Vec::new(), offset: 0, rule: None }
    }

    pub fn text(&self) -> &[u8] {
        if self.rewrite.is_some() { &self.rewritten } else { self.reader.text() }
    }

    pub fn is_at_end(&self) -> bool {
        self.reader.is_at_end()
    }

    pub fn consume(&mut self, bytes: usize) {
        if self.rewrite.is_some() {
            self.rewritten.drain(..bytes);
        } else {
            self.reader.consume(bytes);
        }
    }

    pub fn read_more(&mut self, bytes: usize) -> Result<(), Undecodable> {
        let Some(rewrite) = self.rewrite else { return self.reader.read_more(bytes) };
        // An unfinished line waits in the reader. A long one doubles it, so that it is searched only a few times.
        let read = self.reader.read_more(bytes.max(self.reader.text().len()));
        let text = self.reader.text();
        let whole =
            if self.reader.is_at_end() { text.len() } else { memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1) };
        let mut start = 0;
        while start < whole {
            let end = memchr2(b'\n', b'\r', &text[start..whole]).map_or(whole, |length| start + length);
            let line = &text[start..end];
            match rewrite {
                Rewrite::Unwrap(wrapping) => wrapping.unwrap(line, &mut self.rewritten),
                Rewrite::DropRule(at) if at == self.offset.saturating_add(start) => self.rule = Some(line.into()),
                Rewrite::DropRule(_) if self.rule.as_deref() == Some(line) || rules::is_row_count(line) => {}
                Rewrite::DropRule(_) => self.rewritten.extend_from_slice(line),
            }
            self.rewritten.extend(text.get(end));
            start = end + 1;
        }
        self.offset = self.offset.saturating_add(whole);
        self.reader.consume(whole);
        read
    }
}
