//! Decompression that never yields more than the size that was stated.
//!
//! The parquet crate's own codecs allocate whatever a page claims, inflate without a bound, and need C for zstd.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

#[derive(Clone, Copy)]
pub enum Codec {
    Snappy,
    Gzip,
    Brotli,
    Zstd,
    Lz4Block,
    Lz4Frame,
    /// Parquet's first LZ4 codec, under which writers stored Hadoop's framing, an LZ4 frame or a bare block.
    Lz4Legacy,
}

/// Up to here a stated size is allocated on trust; beyond it, memory follows the bytes that really come.
const TRUSTED_BYTES: usize = 16 << 20;
/// Neither block format can expand further.
const SNAPPY_RATIO: usize = 22;
const LZ4_RATIO: usize = 255;
const LZ4_FRAME_MAGIC: &[u8] = b"\x04\x22\x4d\x18";

impl Codec {
    /// Appends exactly `size` bytes to `out`, or says what is wrong.
    pub fn unpack(self, packed: &[u8], size: usize, out: &mut Vec<u8>) -> Result<(), &'static str> {
        let start = out.len();
        out.reserve(size.min(TRUSTED_BYTES) + 1);
        match self.append(packed, size, out) {
            Some(()) if out.len() - start == size => Ok(()),
            _ => Err("compressed data does not unpack to its stated size"),
        }
    }

    fn append(self, packed: &[u8], size: usize, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::Snappy => {
                let room = room(out, size, packed.len().saturating_mul(SNAPPY_RATIO))?;
                (snap::raw::Decoder::new().decompress(packed, room).ok()? == size).then_some(())
            }
            Self::Lz4Block => {
                let room = room(out, size, packed.len().saturating_mul(LZ4_RATIO))?;
                (lz4_flex::block::decompress_into(packed, room).ok()? == size).then_some(())
            }
            Self::Gzip => drain(&mut flate2::bufread::MultiGzDecoder::new(packed), size, out),
            Self::Brotli => drain(&mut brotli_decompressor::Decompressor::new(packed, 32 * 1024), size, out),
            Self::Lz4Frame => drain(&mut lz4_flex::frame::FrameDecoder::new(packed), size, out),
            Self::Zstd => zstd_frames(packed, size, out),
            Self::Lz4Legacy if packed.starts_with(LZ4_FRAME_MAGIC) => Self::Lz4Frame.append(packed, size, out),
            Self::Lz4Legacy => {
                let start = out.len();
                hadoop_blocks(packed, size, out).or_else(|| {
                    out.truncate(start);
                    Self::Lz4Block.append(packed, size, out)
                })
            }
        }
    }
}

fn room(out: &mut Vec<u8>, size: usize, possible: usize) -> Option<&mut [u8]> {
    if size > possible {
        return None;
    }
    let start = out.len();
    out.try_reserve(size).ok()?;
    out.resize(start + size, 0);
    Some(&mut out[start..])
}

/// Asks for one byte too many, so that a longer stream shows and a checksum at the end is reached.
fn drain(decoder: &mut dyn Read, size: usize, out: &mut Vec<u8>) -> Option<()> {
    (decoder.take(size as u64 + 1).read_to_end(out).ok()? <= size).then_some(())
}

fn zstd_frames(mut packed: &[u8], size: usize, out: &mut Vec<u8>) -> Option<()> {
    let start = out.len();
    while !packed.is_empty() {
        let mut frame = StreamingDecoder::new(&mut packed).ok()?;
        drain(&mut frame, size - (out.len() - start), out)?;
        let frame = frame.into_frame_decoder();
        if frame.get_checksum_from_data().is_some_and(|stated| Some(stated) != frame.get_calculated_checksum()) {
            return None;
        }
    }
    Some(())
}

/// Each block follows its unpacked and packed sizes, big-endian.
fn hadoop_blocks(mut packed: &[u8], mut left: usize, out: &mut Vec<u8>) -> Option<()> {
    while !packed.is_empty() {
        let (size, rest) = packed.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (block, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        let size = u32::from_be_bytes(*size) as usize;
        left = left.checked_sub(size)?;
        Codec::Lz4Block.append(block, size, out)?;
        packed = rest;
    }
    (left == 0).then_some(())
}
