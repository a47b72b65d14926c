//! zstd: every frame in turn, as one stream.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use crate::{Fault, Framing};

/// For a file; level 19 needs 8 MiB. The decoder's buffer doubles as it grows, and so takes up to four times the
/// window. An embedded stream keeps ruzstd's limit of 128 MiB: at the highest levels, writers state that for a page of
/// any size.
pub const MAX_FILE_WINDOW_BYTES: u64 = 64 << 20;

pub struct Decoder<R> {
    source: R,
    framing: Framing,
    frame: FrameDecoder,
    state: State,
    /// How much the current frame has given.
    frame_bytes: u64,
}

enum State {
    BetweenFrames,
    InFrame,
    /// The frame's last block is decoded, but may not have been read.
    AtFrameEnd,
}

impl<R: BufRead> Decoder<R> {
    pub fn new(source: R, framing: Framing) -> Self {
        let mut frame = FrameDecoder::new();
        if framing == Framing::File {
            frame.set_max_window_size(MAX_FILE_WINDOW_BYTES);
        }
        Self { source, framing, frame, state: State::BetweenFrames, frame_bytes: 0 }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.source) {
            Ok(()) => (self.state, self.frame_bytes) = (State::InFrame, 0),
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. }))
                if self.framing == Framing::File =>
            {
                if io::copy(&mut self.source.by_ref().take(length.into()), &mut io::sink())? < length.into() {
                    return Err(Fault::CutOff.into());
                }
            }
            Err(error) => return Err(fault(error).into()),
        }
        Ok(())
    }

    /// ruzstd reports a frame's stated size and checksum, but compares neither.
    fn check_frame(&self) -> Result<(), Fault> {
        let frame = &self.frame;
        if frame.get_checksum_from_data().is_some_and(|stated| Some(stated) != frame.get_calculated_checksum()) {
            return Err(Fault::ChecksumMismatch);
        }
        // Zero stands for a size that is not stated.
        if ![0, self.frame_bytes].contains(&frame.content_size()) {
            return Err(Fault::SizeMismatch);
        }
        Ok(())
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.state {
                State::BetweenFrames if self.source.fill_buf()?.is_empty() => return Ok(0),
                State::BetweenFrames => self.start_frame()?,
                _ if self.frame.can_collect() > 0 => {
                    let count = self.frame.read(buffer)?;
                    self.frame_bytes += count as u64;
                    return Ok(count);
                }
                State::InFrame => {
                    let one_block = BlockDecodingStrategy::UptoBlocks(1);
                    if self.frame.decode_blocks(&mut self.source, one_block).map_err(fault)? {
                        self.state = State::AtFrameEnd;
                    }
                }
                State::AtFrameEnd => {
                    self.check_frame()?;
                    self.state = State::BetweenFrames;
                }
            }
        }
    }
}

fn fault(error: FrameDecoderError) -> Fault {
    match error {
        FrameDecoderError::WindowSizeTooBig { requested, .. } => Fault::WindowTooLarge { requested },
        FrameDecoderError::DictNotProvided { .. } => Fault::NeedsDictionary,
        FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::BadMagicNumber(_)) => Fault::TrailingData,
        _ => Fault::BadBlock,
    }
}
