//! bzip2: every stream in turn, as one. Parallel compressors write one for each block.

use std::io::{self, BufRead, Read};

use bzip2::{Decompress, Error, Status};

use crate::{Fault, Framing, is_all_zeros};

/// What follows `BZh` and the level in a stream with no blocks: the end mark, and the checksum of nothing.
const NO_BLOCKS: &[u8] = b"\x17\x72\x45\x38\x50\x90\0\0\0\0";

pub struct Decoder<R> {
    source: R,
    framing: Framing,
    /// `None` between streams.
    stream: Option<Decompress>,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(source: R, framing: Framing) -> Self {
        Self { source, framing, stream: Some(Decompress::new(false)) }
    }

    /// Moves from the end of one stream to the next. False at the end of them all.
    fn next_stream(&mut self) -> io::Result<bool> {
        loop {
            match self.source.fill_buf()? {
                [] => return Ok(false),
                // Starting a stream zeroes up to 3.6 MB, which an empty one is spared.
                [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] if rest.starts_with(NO_BLOCKS) => {
                    self.source.consume("BZh9".len() + NO_BLOCKS.len());
                }
                [b'B', ..] => {
                    self.stream = Some(Decompress::new(false));
                    return Ok(true);
                }
                _ => {
                    let is_padding = self.framing == Framing::File && is_all_zeros(&mut self.source)?;
                    return if is_padding { Ok(false) } else { Err(Fault::TrailingData.into()) };
                }
            }
        }
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() && (self.stream.is_some() || self.next_stream()?) {
            let Some(stream) = &mut self.stream else { break };
            let before = (stream.total_in(), stream.total_out());
            let status = stream.decompress(self.source.fill_buf()?, buffer).map_err(|error| match error {
                Error::DataMagic => Fault::TrailingData,
                _ => Fault::BadBlockOrChecksum,
            })?;
            let (used, count) = (stream.total_in() - before.0, stream.total_out() - before.1);
            self.source.consume(used as usize);
            match status {
                Status::StreamEnd => self.stream = None,
                Status::MemNeeded => return Err(io::ErrorKind::OutOfMemory.into()),
                _ if used == 0 && count == 0 => return Err(Fault::CutOff.into()),
                _ => {}
            }
            if count > 0 {
                return Ok(count as usize);
            }
        }
        Ok(0)
    }
}
