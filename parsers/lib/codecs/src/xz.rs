//! xz: every stream of a file in turn, as one, or the one stream that another format embeds.
//!
//! Of lzma-rust2's two decoders, only `XzStream` compares the sizes in the index with the blocks. It takes one filter
//! before LZMA2, where the format allows three.

use std::io::{self, BufRead, ErrorKind, Read};

use lzma_rust2::{Action, Status, XzStream};

use crate::{Fault, Framing};

/// What `xz -9` uses. The dictionary grows with the content, so a larger one is refused only if it fills past this.
pub const MAX_DICTIONARY_BYTES: u64 = 64 << 20;

pub struct Decoder<R> {
    source: R,
    stream: XzStream,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(source: R, framing: Framing) -> Self {
        Self { source, stream: XzStream::new(framing == Framing::File) }
    }

    /// As the current block states it, to the whole MiB below, which leaves out the decoder's own tables.
    fn dictionary_bytes(&self) -> u64 {
        u64::from(self.stream.memory_usage().unwrap_or(0) >> 10) << 20
    }

    /// The decoder tells most faults apart only by its words.
    fn fault(&self, error: &io::Error) -> Fault {
        let says = |words| error.to_string().contains(words);
        match error.kind() {
            ErrorKind::UnexpectedEof => Fault::CutOff,
            ErrorKind::OutOfMemory => Fault::WindowTooLarge { requested: self.dictionary_bytes() },
            _ if error.kind() == ErrorKind::Unsupported || says("supported") => Fault::UnsupportedFeature,
            _ if says("inter-stream") => Fault::TrailingData,
            _ if says("checksum") => Fault::ChecksumMismatch,
            _ if says("size mismatch") => Fault::SizeMismatch,
            _ => Fault::BadBlock,
        }
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            let packed = self.source.fill_buf()?;
            let action = if packed.is_empty() { Action::Finish } else { Action::Run };
            let step = self.stream.process(packed, buffer, action).map_err(|error| self.fault(&error))?;
            self.source.consume(step.bytes_consumed);
            if self.dictionary_bytes().min(self.stream.total_out()) > MAX_DICTIONARY_BYTES {
                return Err(Fault::WindowTooLarge { requested: self.dictionary_bytes() }.into());
            }
            match step.status {
                _ if step.bytes_produced > 0 => return Ok(step.bytes_produced),
                Status::StreamEnd if self.source.fill_buf()?.is_empty() => break,
                Status::StreamEnd => return Err(Fault::TrailingData.into()),
                Status::Ok if step.bytes_consumed == 0 => return Err(Fault::CutOff.into()),
                Status::Ok => {}
            }
        }
        Ok(0)
    }
}
