//! The filter pipeline, which a chunk went through on its way into the file.

use std::mem::swap;

use flate2::{Decompress, FlushDecompress, Status};
use rowgate_sdk::{Error, Result};

use super::checksum::fletcher32;
use super::fields::{Fields, little_endian, name, until_nul};
use crate::damaged;

/// Neither can expand further, so no more is allocated whatever size is claimed.
const DEFLATE_RATIO: usize = 1032;
const LZF_RATIO: usize = 88;
/// A chunk's mask has a bit for each.
const MOST_FILTERS: u64 = 32;

pub enum Filter {
    Deflate,
    Shuffle {
        element_size: usize,
    },
    Fletcher32,
    Lzf,
    /// With its name and number.
    Unknown(String),
}

pub fn parse(mut fields: Fields<'_>) -> Result<Vec<Filter>> {
    let (version, count) = (fields.uint(1)?, fields.uint(1)?);
    if !matches!(version, 1 | 2) || count > MOST_FILTERS {
        return Err(damaged("a dataset's list of filters is broken"));
    }
    fields.skip(if version == 1 { 6 } else { 0 })?;
    (0..count).map(|_| filter(&mut fields, version == 1)).collect()
}

fn filter(fields: &mut Fields<'_>, is_old: bool) -> Result<Filter> {
    let id = fields.uint(2)?;
    let name_size = if is_old || id >= 256 { fields.uint(2)? } else { 0 };
    let (_, count) = (fields.uint(2)?, fields.uint(2)?);
    let stated_name = name(until_nul(fields.take(name_size)?));
    let parameters = fields.take(4 * if is_old { count.next_multiple_of(2) } else { count })?;
    let name = match id {
        1 => return Ok(Filter::Deflate),
        2 => {
            return Ok(Filter::Shuffle {
                element_size: little_endian(&parameters[..parameters.len().min(4)]) as usize,
            });
        }
        3 => return Ok(Filter::Fletcher32),
        32000 => return Ok(Filter::Lzf),
        4 => "szip",
        5 => "nbit",
        6 => "scaleoffset",
        307 => "bzip2",
        32001 => "blosc",
        32004 => "lz4",
        32008 => "bitshuffle",
        32015 => "zstd",
        _ if stated_name.is_empty() => return Ok(Filter::Unknown(id.to_string())),
        _ => &stated_name,
    };
    Ok(Filter::Unknown(format!("{name:.40} ({id})")))
}

/// Undoes filters. It keeps its buffers from one chunk to the next, and all of a table's datasets share it.
#[derive(Default)]
pub struct Unpacker {
    inflater: Option<Decompress>,
    spare: Vec<u8>,
}

impl Unpacker {
    /// Turns `chunk` into the `size` bytes that were written. `skipped` has a bit for each filter that it bypassed.
    pub fn unpack(&mut self, filters: &[Filter], skipped: u64, size: usize, chunk: &mut Vec<u8>) -> Result {
        // PyTables adds the checksum before it compresses.
        let most = size + 4 * filters.len();
        for (_, filter) in filters.iter().enumerate().rev().filter(|(position, _)| skipped >> position & 1 == 0) {
            match *filter {
                Filter::Fletcher32 => {
                    let (data, stated) = chunk.split_last_chunk().ok_or_else(wrong_size)?;
                    if fletcher32(data) != u32::from_le_bytes(*stated) {
                        return Err(damaged("a chunk does not match its checksum"));
                    }
                    chunk.truncate(chunk.len() - 4);
                    continue;
                }
                Filter::Deflate => self.inflate(chunk, most).ok_or_else(wrong_size)?,
                Filter::Lzf => unpack_lzf(chunk, most, &mut self.spare).ok_or_else(wrong_size)?,
                // Values of variable length have no size to shuffle by, so their chunks bypass the filter.
                Filter::Shuffle { element_size: 0 } | Filter::Unknown(_) => return Err(wrong_size()),
                Filter::Shuffle { element_size } => unshuffle(chunk, element_size, &mut self.spare),
            }
            swap(chunk, &mut self.spare);
        }
        if chunk.len() == size { Ok(()) } else { Err(wrong_size()) }
    }

    fn inflate(&mut self, packed: &[u8], most: usize) -> Option<()> {
        let inflater = self.inflater.get_or_insert_with(|| Decompress::new(true));
        inflater.reset(true);
        self.spare.resize(most.min(packed.len().saturating_mul(DEFLATE_RATIO)), 0);
        let status = inflater.decompress(packed, &mut self.spare, FlushDecompress::Finish).ok()?;
        self.spare.truncate(inflater.total_out() as usize);
        (status == Status::StreamEnd).then_some(())
    }
}

fn unpack_lzf(mut packed: &[u8], most: usize, out: &mut Vec<u8>) -> Option<()> {
    out.clear();
    out.reserve(most.min(packed.len().saturating_mul(LZF_RATIO)));
    while let Some(control) = packed.split_off_first().map(|byte| usize::from(*byte)) {
        if control < 32 {
            out.extend_from_slice(packed.split_off(..=control)?);
        } else {
            let more = if control >> 5 == 7 { *packed.split_off_first()? } else { 0 };
            let distance = ((control & 31) << 8) + usize::from(*packed.split_off_first()?) + 1;
            let (from, end) = (out.len().checked_sub(distance)?, out.len() + (control >> 5) + usize::from(more) + 2);
            // A match may overlap what it adds.
            while out.len() < end {
                out.extend_from_within(from..out.len().min(from + end - out.len()));
            }
        }
        if out.len() > most {
            return None;
        }
    }
    Some(())
}

/// A shuffled chunk has every element's first byte, then every second byte, and so on. A remainder stays in place.
fn unshuffle(shuffled: &[u8], element_size: usize, out: &mut Vec<u8>) {
    out.clear();
    out.extend_from_slice(shuffled);
    let count = shuffled.len() / element_size;
    if count < 2 {
        return;
    }
    // Four planes at a time, since a store of four bytes costs no more than a store of one.
    let (mut planes, mut at) = (&shuffled[..count * element_size], 0);
    while let Some(four) = planes.split_off(..count.saturating_mul(4)) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|plane| &four[plane * count..][..count]);
        for ((((element, a), b), c), d) in out.chunks_exact_mut(element_size).zip(a).zip(b).zip(c).zip(d) {
            element[at..at + 4].copy_from_slice(&[*a, *b, *c, *d]);
        }
        at += 4;
    }
    for (plane, at) in planes.chunks_exact(count).zip(at..) {
        out.chunks_exact_mut(element_size).zip(plane).for_each(|(element, byte)| element[at] = *byte);
    }
}

fn wrong_size() -> Error {
    damaged("a chunk does not unpack to its stated size")
}
