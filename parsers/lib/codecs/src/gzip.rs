//! gzip: every member in turn, as one stream.

use std::io::{self, BufRead, Read};

use flate2::bufread::GzDecoder;

use crate::{Fault, Framing, is_all_zeros};

/// The first byte of a member.
const MAGIC: u8 = 0x1F;

pub struct Decoder<'a> {
    member: GzDecoder<Box<dyn BufRead + 'a>>,
    framing: Framing,
}

impl<'a> Decoder<'a> {
    pub fn new(source: impl BufRead + 'a, framing: Framing) -> Self {
        Self { member: GzDecoder::new(Box::new(source)), framing }
    }

    /// Moves from the end of one member to the next. False at the end of the stream.
    fn next_member(&mut self) -> io::Result<bool> {
        let source = self.member.get_mut();
        match source.fill_buf()?.first().copied() {
            None => Ok(false),
            Some(MAGIC) => {
                // Resetting costs far less than a new inflater, but only works by exchanging sources.
                let source = self.member.reset(Box::new(io::empty()));
                self.member.reset(source);
                Ok(true)
            }
            Some(_) if self.framing == Framing::File && is_all_zeros(source)? => Ok(false),
            Some(_) => Err(Fault::TrailingData.into()),
        }
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = match self.member.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Err(Fault::CutOff.into()),
                outcome => outcome?,
            };
            if count > 0 || buffer.is_empty() || !self.next_member()? {
                return Ok(count);
            }
        }
    }
}
