//! The part of a document that is in memory.

use std::io::Read;

use memchr::{memchr, memrchr};
use rowgate_sdk::{Error, Result};

use crate::{Leniency, Settings};

const BLOCK_BYTES: usize = 64 * 1024;
/// Many documents are opened only to see their root, so the first block is small, and later ones grow.
const FIRST_BLOCK_BYTES: usize = 1024;
/// Zeroing and moving memory cost fuel, so the buffers are allocated once, and zeroed only this far ahead of the data.
const GROWTH_BYTES: usize = 8 * 1024;
/// So many NULs in a row could have been a whole element, such as `<c/>`.
const ELEMENT_OF_NULS: &[u8] = &[0; 4];

/// Checked text that ends just before a `<`, or at the document's end, and so splits no character or run of text.
pub struct Window<'a> {
    source: Box<dyn Read + 'a>,
    pub text: String,
    /// How many bytes of the document come before `text`.
    pub offset: u64,
    /// What has been read past `text`, in `ahead[..ahead_length]`. The rest is kept so as not to be zeroed again.
    ahead: Vec<u8>,
    ahead_length: usize,
    block_bytes: usize,
    /// Why nothing can follow `text`. It is held back until the walk asks for more.
    fault: Option<Error>,
}

impl<'a> Window<'a> {
    pub fn new(source: Box<dyn Read + 'a>) -> Self {
        let (text, ahead) = (String::with_capacity(2 * BLOCK_BYTES), Vec::with_capacity(2 * BLOCK_BYTES));
        Self { source, text, offset: 0, ahead, ahead_length: 0, block_bytes: FIRST_BLOCK_BYTES, fault: None }
    }

    /// Drops the first `used` bytes and adds more. False at the end of the document.
    pub fn advance(&mut self, used: usize, settings: &Settings) -> Result<bool> {
        self.text.drain(..used);
        self.offset += used as u64;
        let kept = self.text.len();
        if self.fault.is_none() {
            // What is kept at least doubles, so that long markup is not searched again and again.
            let end = self.read_ahead(self.block_bytes.max(kept));
            self.block_bytes = BLOCK_BYTES.min(self.block_bytes * 4);
            self.take_ahead(end, settings);
        }
        match &self.fault {
            Some(fault) if self.text.len() == kept => Err(fault.clone()),
            _ => Ok(self.text.len() > kept),
        }
    }

    /// Reads blocks until one has a `<`, and returns how much of `ahead` may join the text.
    fn read_ahead(&mut self, block_bytes: usize) -> usize {
        loop {
            let (start, end) = (self.ahead_length, self.ahead_length + block_bytes);
            while self.ahead_length < end {
                if self.ahead_length == self.ahead.len() {
                    self.ahead.resize(end.min(self.ahead_length + GROWTH_BYTES), 0);
                }
                let room = self.ahead_length..end.min(self.ahead.len());
                match self.source.read(&mut self.ahead[room]) {
                    Ok(0) => return self.ahead_length,
                    Ok(count) => self.ahead_length += count,
                    Err(error) => {
                        self.fault = Some(error.into());
                        return self.ahead_length;
                    }
                }
            }
            match memrchr(b'<', &self.ahead[start..end]) {
                Some(last) if start + last > 0 => return start + last,
                _ => {}
            }
        }
    }

    /// Moves the first `end` bytes of `ahead` to the text, or as many of them as are undamaged UTF-8.
    fn take_ahead(&mut self, end: usize, settings: &Settings) {
        let mut bytes = &self.ahead[..end];
        if settings.leniency != Leniency::Search
            && memchr(0, bytes).is_some()
            && let Some(start) = zeroed_markup(bytes, end == self.ahead_length)
        {
            bytes = &bytes[..start];
            self.fault.get_or_insert_with(|| settings.ill_formed("some of it has been overwritten with NULs"));
        }
        match simdutf8::basic::from_utf8(bytes) {
            Ok(text) => self.text.push_str(text),
            Err(_) => {
                self.text.push_str(bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()));
                self.fault.get_or_insert_with(|| settings.ill_formed("it is not UTF-8"));
            }
        }
        self.ahead.copy_within(end..self.ahead_length, 0);
        self.ahead_length -= end;
    }
}

/// Where the first tag starts in or after which NULs may have taken the place of markup. XML allows no NUL at all, but
/// exporters pass on a stray one from a database's text, and pad the end of a file with them.
#[cold]
fn zeroed_markup(mut bytes: &[u8], is_end: bool) -> Option<usize> {
    if is_end {
        bytes = &bytes[..bytes.iter().rposition(|byte| *byte > b' ').map_or(0, |last| last + 1)];
    }
    let mut start = 0;
    for piece in bytes.chunk_by(|_, next| *next != b'<') {
        if let Some(nul) = memchr(0, piece) {
            let is_in_text = piece[..nul].contains(&b'>') && !piece[nul..].contains(&b'>');
            if !is_in_text || piece.windows(ELEMENT_OF_NULS.len()).any(|run| run == ELEMENT_OF_NULS) {
                return Some(start);
            }
        }
        start += piece.len();
    }
    None
}
