//! Decoding an upload block by block.

use encoding_rs::{Decoder, DecoderResult};
use rowgate_sdk::Input;

use crate::Encoding;

/// The bytes that follow the text read so far are no character in the encoding.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Undecodable;

/// A window on the text: UTF-8, with no byte-order mark. The caller drops what it has used, and asks for more.
pub struct Reader {
    input: Input,
    offset: u64,
    encoding: Encoding,
    decoder: Option<Decoder>,
    is_trusted: bool,
    raw: Vec<u8>,
    /// Longer than the text in it, so that it is not zeroed again for each block.
    window: Vec<u8>,
    length: usize,
}

impl Reader {
    pub fn new(input: &Input, encoding: Encoding) -> Self {
        let mark = encoding.byte_order_mark();
        let offset = if input.bytes_at(0, mark.len()) == mark { mark.len() as u64 } else { 0 };
        let decoder = match encoding {
            Encoding::Other(encoding) => Some(encoding.new_decoder_without_bom_handling()),
            _ => None,
        };
        Self {
            input: input.clone(),
            offset,
            encoding,
            decoder,
            is_trusted: false,
            raw: Vec::new(),
            window: Vec::new(),
            length: 0,
        }
    }

    /// Skips the check of UTF-8, for a file that has been read through before. A block may then end inside a character.
    #[must_use]
    pub fn trusted(self, is_trusted: bool) -> Self {
        Self { is_trusted, ..self }
    }

    pub fn text(&self) -> &[u8] {
        &self.window[..self.length]
    }

    /// Whether the window reaches the end of the file.
    pub fn is_at_end(&self) -> bool {
        self.offset >= self.input.size()
    }

    pub fn consume(&mut self, bytes: usize) {
        self.window.copy_within(bytes..self.length, 0);
        self.length -= bytes;
    }

    /// Decodes about `bytes` more of the file. On an error the window ends just before the fault.
    pub fn read_more(&mut self, bytes: usize) -> Result<(), Undecodable> {
        let left = self.input.size().saturating_sub(self.offset);
        let wanted = left.min(bytes.next_multiple_of(4).max(4) as u64) as usize;
        let is_last = wanted as u64 == left;
        if self.encoding == Encoding::Utf8 {
            return self.read_utf8(wanted, is_last);
        }
        self.raw.resize(wanted, 0);
        self.input.read_at(self.offset, &mut self.raw);
        let room = room(&mut self.window, self.length, wanted * 3 + 16);
        let (written, is_valid) = match &mut self.decoder {
            Some(decoder) => {
                let (result, _, written) = decoder.decode_to_utf8_without_replacement(&self.raw, room, is_last);
                (written, result == DecoderResult::InputEmpty)
            }
            None => decode_utf32(&self.raw, room, self.encoding == Encoding::Utf32 { big_endian: true }),
        };
        self.length += written;
        self.advance(wanted, is_valid)
    }

    fn read_utf8(&mut self, wanted: usize, is_last: bool) -> Result<(), Undecodable> {
        let block = room(&mut self.window, self.length, wanted);
        self.input.read_at(self.offset, block);
        let fault = if self.is_trusted { None } else { simdutf8::compat::from_utf8(block).err() };
        let valid = fault.map_or(wanted, |fault| fault.valid_up_to());
        self.length += valid;
        // A character that the block cuts in two is read again with the next.
        self.advance(valid, fault.is_none_or(|fault| fault.error_len().is_none() && !is_last))
    }

    fn advance(&mut self, bytes: usize, is_valid: bool) -> Result<(), Undecodable> {
        if !is_valid {
            return Err(Undecodable);
        }
        self.offset += bytes as u64;
        Ok(())
    }
}

fn room(window: &mut Vec<u8>, used: usize, bytes: usize) -> &mut [u8] {
    if window.len() < used + bytes {
        window.resize(used + bytes, 0);
    }
    &mut window[used..used + bytes]
}

fn decode_utf32(raw: &[u8], out: &mut [u8], big_endian: bool) -> (usize, bool) {
    let (units, rest) = raw.as_chunks::<4>();
    let mut written = 0;
    for unit in units {
        let Some(c) = char::from_u32(if big_endian { u32::from_be_bytes(*unit) } else { u32::from_le_bytes(*unit) })
        else {
            return (written, false);
        };
        written += c.encode_utf8(&mut out[written..]).len();
    }
    (written, rest.is_empty())
}
