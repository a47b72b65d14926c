//! The page's text for html5gum, a block at a time.
//!
//! Its own `IoReader` prepares for long runs of text at every step, and can fail at every byte. A table is nearly all
//! short tags and short values, so this plainer reader costs less fuel.

use std::convert::Infallible;
use std::io::{self, Read};

const BLOCK_BYTES: u64 = 16 * 1024;

pub struct Window<'e, R> {
    source: R,
    bytes: Vec<u8>,
    at: usize,
    /// The text seems to end at a fault, which is left here.
    fault: &'e mut Option<io::Error>,
}

impl<'e, R: Read> Window<'e, R> {
    pub fn new(source: R, fault: &'e mut Option<io::Error>) -> Self {
        Self { source, bytes: Vec::new(), at: 0, fault }
    }

    #[cold]
    #[inline(never)]
    fn read_more(&mut self) {
        self.bytes.drain(..std::mem::take(&mut self.at));
        if self.fault.is_none() {
            *self.fault = self.source.by_ref().take(BLOCK_BYTES).read_to_end(&mut self.bytes).err();
        }
    }
}

impl<R: Read> html5gum::Reader for Window<'_, R> {
    type Error = Infallible;

    #[inline(always)]
    fn read_byte(&mut self) -> Result<Option<u8>, Infallible> {
        if self.at >= self.bytes.len() {
            self.read_more();
        }
        let Some(&byte) = self.bytes.get(self.at) else { return Ok(None) };
        self.at += 1;
        Ok(Some(byte))
    }

    fn try_read_string(&mut self, wanted: &[u8], is_case_sensitive: bool) -> Result<bool, Infallible> {
        if self.at + wanted.len() > self.bytes.len() {
            self.read_more();
        }
        let is_same =
            |found: &[u8]| if is_case_sensitive { found == wanted } else { found.eq_ignore_ascii_case(wanted) };
        let is_next = self.bytes.get(self.at..self.at + wanted.len()).is_some_and(is_same);
        self.at += if is_next { wanted.len() } else { 0 };
        Ok(is_next)
    }

    /// One of the `stops`, or else the text up to the next of them.
    #[inline(always)]
    fn read_until<'b>(&'b mut self, stops: &[u8], _: &'b mut [u8; 4]) -> Result<Option<&'b [u8]>, Infallible> {
        if self.at >= self.bytes.len() {
            self.read_more();
        }
        let rest = &self.bytes[self.at..];
        if rest.is_empty() {
            return Ok(None);
        }
        // The stops are constants, nearly all below 64, so that most bytes are passed with one test.
        let low_stops = stops.iter().filter(|stop| **stop < 64).fold(0u64, |bits, stop| bits | 1 << stop);
        let is_stop = |byte: &u8| match *byte {
            low @ ..64 => low_stops >> low & 1 == 1,
            high => stops.iter().any(|stop| *stop >= 64 && *stop == high),
        };
        let length = rest.iter().position(is_stop).map_or(rest.len(), |length| length.max(1));
        self.at += length;
        Ok(Some(&rest[..length]))
    }
}
