//! Decoded text as a [`BufRead`], for tokenisers that pull their input.

use std::io::{self, BufRead, Read};

use rowgate_sdk::{Error, Input};

use crate::{Encoding, Reader};

const BLOCK_BYTES: usize = 64 * 1024;

/// An upload as UTF-8. Its I/O errors wrap a refusal, which `?` unwraps.
pub struct TextStream {
    reader: Reader,
    encoding: Encoding,
    used: usize,
}

impl TextStream {
    pub fn new(input: &Input, encoding: Encoding) -> Self {
        Self { reader: Reader::new(input, encoding), encoding, used: 0 }
    }
}

impl BufRead for TextStream {
    #[inline]
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.reader.text().len() && !self.reader.is_at_end() {
            self.reader.consume(std::mem::take(&mut self.used));
            self.reader.read_more(BLOCK_BYTES).map_err(|_| undecodable(self.encoding))?;
        }
        Ok(&self.reader.text()[self.used..])
    }

    fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }
}

impl Read for TextStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

fn undecodable(encoding: Encoding) -> Error {
    Error::malformed(format_args!(
        "the file has bytes that are not {encoding} text, so it mixes encodings or is damaged; save it again as UTF-8, or set `encoding`"
    ))
}
