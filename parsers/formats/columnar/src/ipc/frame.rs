//! Finding a message in the file, and verifying its metadata.

use arrow_ipc::{Footer, Message};
use flatbuffers::{InvalidFlatbuffer, VerifierOptions};
use rowgate_sdk::{Error, Input, Limits, Result};
use rowgate_values::records;

use crate::{claimed_bytes, cut_short, damaged};

pub const CONTINUATION: [u8; 4] = [0xff; 4];

pub struct Frame {
    pub metadata: Vec<u8>,
    pub body_start: u64,
}

impl Frame {
    /// `None` at the mark that ends a stream.
    pub fn at(input: &Input, offset: u64) -> Result<Option<Self>> {
        let word = |offset| claimed_bytes(input, offset, 4)?.try_into().map_err(|_| cut_short());
        // Arrow before 0.15 wrote the length alone.
        let (length, start) = match word(offset)? {
            CONTINUATION => (word(offset + 4)?, offset + 8),
            length => (length, offset + 4),
        };
        Ok(match u32::from_le_bytes(length).into() {
            0 => None,
            length => Some(Self { metadata: claimed_bytes(input, start, length)?, body_start: start + length }),
        })
    }

    pub fn end(&self, input: &Input, message: &Message<'_>) -> Result<u64> {
        let end = self.body_start.checked_add(message.bodyLength() as u64);
        end.filter(|end| *end <= input.size()).ok_or_else(cut_short)
    }
}

pub fn message<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Message<'a>> {
    arrow_ipc::root_as_message_with_opts(&bounds(bytes, limits), bytes).map_err(refusal)
}

pub fn footer<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Footer<'a>> {
    arrow_ipc::root_as_footer_with_opts(&bounds(bytes, limits), bytes).map_err(refusal)
}

/// Tables can be shared, so without these a small schema could unfold into a vast one.
fn bounds(bytes: &[u8], limits: &Limits) -> VerifierOptions {
    VerifierOptions {
        // A map takes two levels; the rest is for the message, the schema and a leaf's type.
        max_depth: (limits.nesting.min(1 << 16) as usize) * 2 + 8,
        max_tables: bytes.len() / 4 + 64,
        max_apparent_size: bytes.len().saturating_mul(16).saturating_add(1 << 20),
        ignore_missing_null_terminator: false,
    }
}

fn refusal(error: InvalidFlatbuffer) -> Error {
    match error {
        InvalidFlatbuffer::DepthLimitReached => records::too_deep(),
        InvalidFlatbuffer::TooManyTables | InvalidFlatbuffer::ApparentSizeTooLarge => {
            damaged("its metadata repeats itself out of all proportion")
        }
        _ => damaged("its metadata cannot be read"),
    }
}
