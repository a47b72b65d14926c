//! bzip2: every stream in turn, as one. Parallel compressors write one for each block.

use std::io::{self, BufRead, Cursor, Read};

use bzip2::{Decompress, Error, Status};

use crate::{Fault, Framing, is_all_zeros};

/// What follows `BZh` and the level in a stream with no blocks: the end mark, and the checksum of nothing.
const NO_BLOCKS: &[u8] = b"\x17\x72\x45\x38\x50\x90\0\0\0\0";
/// The most that a stream may have, and may unpack to, and count as short.
const SHORT_PACKED_BYTES: usize = 1024;
const SHORT_BYTES: usize = 16 * 1024;

pub struct Decoder<R> {
    source: R,
    framing: Framing,
    /// `None` between streams, and for a short one.
    stream: Option<Decompress>,
    /// What is left of a short stream.
    short: Cursor<Vec<u8>>,
    has_begun: bool,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(source: R, framing: Framing) -> Self {
        Self { source, framing, stream: None, short: Cursor::default(), has_begun: false }
    }

    /// Moves from the end of one stream to the next. False at the end of them all.
    fn next_stream(&mut self) -> io::Result<bool> {
        let is_first = !std::mem::replace(&mut self.has_begun, true);
        let packed = self.source.fill_buf()?;
        if let Some((used, unpacked)) = short_stream(packed) {
            self.source.consume(used);
            self.short = Cursor::new(unpacked);
        } else if is_first || packed.starts_with(b"B") {
            self.stream = Some(Decompress::new(false));
        } else {
            let is_end = packed.is_empty() || (self.framing == Framing::File && is_all_zeros(&mut self.source)?);
            return if is_end { Ok(false) } else { Err(Fault::TrailingData.into()) };
        }
        Ok(true)
    }
}

/// The length and the content of the stream that `packed` starts with, if that is short and sound.
///
/// Starting a stream zeroes 400 kB for each step of its level, and the usual level is 9. A file may have a stream for
/// each row, as Avro does when its writer flushes, so a short one is read as level 1.
fn short_stream(packed: &[u8]) -> Option<(usize, Vec<u8>)> {
    let [b'B', b'Z', b'h', b'1'..=b'9', rest @ ..] = packed else { return None };
    if rest.starts_with(NO_BLOCKS) {
        return Some(("BZh9".len() + NO_BLOCKS.len(), Vec::new()));
    }
    let (mut stream, mut unpacked) = (Decompress::new(false), Vec::with_capacity(SHORT_BYTES));
    stream.decompress_vec(b"BZh1", &mut unpacked).ok()?;
    let status = stream.decompress_vec(&rest[..rest.len().min(SHORT_PACKED_BYTES)], &mut unpacked).ok()?;
    (status == Status::StreamEnd).then(|| (stream.total_in() as usize, unpacked))
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            let Some(stream) = &mut self.stream else {
                let count = self.short.read(buffer)?;
                if count > 0 || !self.next_stream()? {
                    return Ok(count);
                }
                continue;
            };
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
