//! Decompression that never yields more than the size that was stated.

use std::io::Read;

use crate::{Framing, gzip, zstd};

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
        if self.append(packed, size, out) && out.len() - start == size {
            Ok(())
        } else {
            Err("compressed data does not unpack to its stated size")
        }
    }

    /// False if the data is damaged, or holds more than `size` bytes.
    fn append(self, packed: &[u8], size: usize, out: &mut Vec<u8>) -> bool {
        match self {
            Self::Snappy => {
                let Some(room) = room(out, size, packed.len().saturating_mul(SNAPPY_RATIO)) else { return false };
                snap::raw::Decoder::new().decompress(packed, room).is_ok_and(|count| count == size)
            }
            Self::Lz4Block => {
                let Some(room) = room(out, size, packed.len().saturating_mul(LZ4_RATIO)) else { return false };
                lz4_flex::block::decompress_into(packed, room).is_ok_and(|count| count == size)
            }
            Self::Gzip => drain(&mut gzip::Decoder::new(packed, Framing::Embedded), size, out),
            Self::Brotli => drain(&mut brotli_decompressor::Decompressor::new(packed, 32 * 1024), size, out),
            Self::Lz4Frame => drain(&mut lz4_flex::frame::FrameDecoder::new(packed), size, out),
            Self::Zstd => drain(&mut zstd::Decoder::new(packed, Framing::Embedded), size, out),
            Self::Lz4Legacy if packed.starts_with(LZ4_FRAME_MAGIC) => Self::Lz4Frame.append(packed, size, out),
            Self::Lz4Legacy => {
                let start = out.len();
                if hadoop_blocks(packed, size, out) {
                    return true;
                }
                out.truncate(start);
                Self::Lz4Block.append(packed, size, out)
            }
        }
    }
}

/// Adds `size` zeros to unpack into, unless that is more than is `possible` for the packed bytes.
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
fn drain(decoder: &mut dyn Read, size: usize, out: &mut Vec<u8>) -> bool {
    decoder.take(size as u64 + 1).read_to_end(out).is_ok_and(|count| count <= size)
}

/// Each block follows its unpacked and packed sizes, big-endian.
fn hadoop_blocks(mut packed: &[u8], mut left: usize, out: &mut Vec<u8>) -> bool {
    while let Some((size, rest)) = packed.split_first_chunk()
        && let Some((length, rest)) = rest.split_first_chunk()
        && let Some((block, rest)) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)
    {
        let size = u32::from_be_bytes(*size) as usize;
        if size > left || !Codec::Lz4Block.append(block, size, out) {
            return false;
        }
        (packed, left) = (rest, left - size);
    }
    packed.is_empty() && left == 0
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::Codec;

    /// A zstd frame of one raw block, `abc`, that states its size in four bytes.
    fn zstd_frame(stated_size: u8) -> Vec<u8> {
        [b"\x28\xB5\x2F\xFD\x80\x00", &[stated_size, 0, 0, 0][..], b"\x19\0\0abc"].concat()
    }

    fn unpack(codec: Codec, packed: &[u8], size: usize) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        codec.unpack(packed, size, &mut out).ok().map(|()| out)
    }

    #[test]
    fn a_zstd_frame_must_have_the_size_that_both_it_and_its_page_state() {
        assert_eq!(unpack(Codec::Zstd, &zstd_frame(3).repeat(2), 6).unwrap(), b"abcabc");
        for (in_frame, in_page) in [(4, 3), (3, 2), (3, 4)] {
            assert_eq!(unpack(Codec::Zstd, &zstd_frame(in_frame), in_page), None);
        }
    }

    #[test]
    fn legacy_lz4_may_have_hadoops_framing_or_none() {
        let block = b"\x30abc";
        let framed = [b"\0\0\0\x03\0\0\0\x04", &block[..]].concat();
        assert_eq!(unpack(Codec::Lz4Legacy, block, 3).unwrap(), b"abc");
        assert_eq!(unpack(Codec::Lz4Legacy, &framed.repeat(2), 6).unwrap(), b"abcabc");
        assert_eq!(unpack(Codec::Lz4Legacy, &framed.repeat(2), 5), None);
    }

    #[test]
    fn what_tools_add_to_a_file_has_no_place_in_a_page() {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(b"abc").unwrap();
        let gzip = encoder.finish().unwrap();
        assert_eq!(unpack(Codec::Gzip, &gzip.repeat(2), 6).unwrap(), b"abcabc");
        assert_eq!(unpack(Codec::Gzip, &[gzip, vec![0; 8]].concat(), 3), None);
        let skippable = b"\x50\x2A\x4D\x18\0\0\0\0".to_vec();
        assert_eq!(unpack(Codec::Zstd, &[skippable, zstd_frame(3)].concat(), 3), None);
    }
}
