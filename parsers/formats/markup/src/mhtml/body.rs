//! A part's bytes and its text, decoded a block at a time.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use encoding_rs::DecoderResult;
use rowgate_sdk::{Error, Input, Result};
use rowgate_text::Encoding;

use super::headers::Headers;
use crate::source::Encoded;

const BLOCK_BYTES: usize = 64 * 1024;
/// Often only a part's start is wanted, so the first block is small.
const FIRST_BLOCK_BYTES: usize = 1024;
/// An `=` with what it escapes: two digits, or padding and a line end.
const ESCAPE_BYTES: usize = 80;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

#[derive(Clone)]
pub struct Body {
    input: Input,
    range: Range<u64>,
    transfer_encoding: String,
}

impl Body {
    pub fn new(input: &Input, range: Range<u64>, headers: &Headers) -> Self {
        Self { input: input.clone(), range, transfer_encoding: headers.transfer_encoding.clone() }
    }

    /// Up to `length` of its first bytes.
    pub fn start(&self, length: usize) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.bytes().take(length as u64).read_to_end(&mut start)?;
        Ok(start)
    }

    fn bytes(&self) -> impl BufRead + use<> {
        let (Self { input, mut range, transfer_encoding }, mut digits) = (self.clone(), Vec::new());
        let mut block_bytes = FIRST_BLOCK_BYTES;
        Blocks::new(move |out| {
            let mut raw = input.bytes_at(range.start, (range.end - range.start).min(block_bytes as u64) as usize);
            let is_last = range.start + raw.len() as u64 == range.end;
            match transfer_encoding.as_str() {
                "quoted-printable" => {
                    let used = decode_quoted(&raw, is_last, out)?;
                    raw.truncate(used);
                }
                "base64" => {
                    digits.extend(raw.iter().filter(|byte| !byte.is_ascii_whitespace()));
                    let whole = if is_last { digits.len() } else { digits.len() / 4 * 4 };
                    BASE64.decode_vec(&digits[..whole], out).map_err(|_| damaged("is not valid base64"))?;
                    digits.drain(..whole);
                }
                "" | "7bit" | "8bit" | "binary" => out.extend_from_slice(&raw),
                other => {
                    return Err(Error::unsupported_format(format_args!(
                        "a part of the web archive has the transfer encoding \"{other:.40}\"; save it as HTML or xlsx"
                    )));
                }
            }
            (range.start, block_bytes) = (range.start + raw.len() as u64, BLOCK_BYTES);
            Ok(is_last)
        })
    }
}

impl Encoded for Body {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }

    fn text(&self, encoding: Encoding) -> Box<dyn BufRead> {
        let mut decoder = match encoding {
            Encoding::Other(other) => Some(other.new_decoder_with_bom_removal()),
            Encoding::Utf8 => Some(encoding_rs::UTF_8.new_decoder_with_bom_removal()),
            Encoding::Utf32 { .. } => None,
        };
        let mut bytes = self.bytes();
        Box::new(Blocks::new(move |out| {
            let Some(decoder) = &mut decoder else {
                return Err(Error::unsupported_format("a page of the web archive is in UTF-32; save it as UTF-8"));
            };
            let block = bytes.fill_buf()?;
            let is_last = block.is_empty();
            // Room for Western text. What does not fit is left for the next block.
            out.resize(block.len() + block.len() / 8 + 16, 0);
            let (result, read, written) = decoder.decode_to_utf8_without_replacement(block, out, is_last);
            if let DecoderResult::Malformed(..) = result {
                return Err(Error::malformed(format_args!(
                    "a page of the web archive has bytes that are not {encoding} text; save it again as UTF-8, or set `encoding`"
                )));
            }
            bytes.consume(read);
            out.truncate(written);
            Ok(is_last)
        }))
    }

    fn guess_legacy(&self) -> Encoding {
        rowgate_text::guess_legacy_in(&mut self.bytes())
    }
}

/// Returns how many bytes were used: an escape that the block's end may have cut is left for the next block.
/// An `=` that escapes nothing stands for itself, as RFC 2045 advises.
fn decode_quoted(mut raw: &[u8], is_last: bool, out: &mut Vec<u8>) -> Result<usize> {
    if memchr::memchr(0, raw).is_some() {
        return Err(damaged("has been overwritten with NULs"));
    }
    let (length, digit) = (raw.len(), |byte: &u8| char::from(*byte).to_digit(16));
    while let Some(at) = memchr::memchr(b'=', raw) {
        out.extend_from_slice(&raw[..at]);
        if !is_last && raw.len() - at < ESCAPE_BYTES {
            return Ok(length - (raw.len() - at));
        }
        raw = &raw[at + 1..];
        if let [high, low, rest @ ..] = raw
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            out.push((high * 16 + low) as u8);
            raw = rest;
            continue;
        }
        match &raw[raw.iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count()..] {
            [b'\n', rest @ ..] | rest @ [] => raw = rest,
            _ => out.push(b'='),
        }
    }
    out.extend_from_slice(raw);
    Ok(length)
}

fn damaged(how: &str) -> Error {
    Error::malformed(format_args!("a part of the web archive {how}; save it and send it again"))
}

/// A stream from a function that fills an empty block, and says whether that was the last.
struct Blocks<F> {
    fill: F,
    block: Vec<u8>,
    used: usize,
    is_last: bool,
}

impl<F: FnMut(&mut Vec<u8>) -> Result<bool>> Blocks<F> {
    fn new(fill: F) -> Self {
        Self { fill, block: Vec::new(), used: 0, is_last: false }
    }
}

impl<F: FnMut(&mut Vec<u8>) -> Result<bool>> BufRead for Blocks<F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.used == self.block.len() && !self.is_last {
            self.block.clear();
            self.used = 0;
            self.is_last = (self.fill)(&mut self.block)?;
        }
        Ok(&self.block[self.used..])
    }

    fn consume(&mut self, bytes: usize) {
        self.used += bytes;
    }
}

impl<F: FnMut(&mut Vec<u8>) -> Result<bool>> Read for Blocks<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
