//! Where a dataset's chunks are, from any of the six kinds of index.

use rowgate_sdk::{Error, Result};

use super::dataset::{Chunking, Dataset, Index, UNLIMITED, grid};
use super::fields::Fields;
use super::file::File;
use super::{arrays, btree};
use crate::damaged;

pub struct Chunk {
    /// Its row and column among the chunks.
    pub place: [u64; 2],
    pub address: u64,
    pub size: u64,
    /// A bit for each filter that it bypassed.
    pub skipped: u64,
}

/// The chunks that were written, row by row. Unfiltered, each has `chunk_bytes`.
pub fn read(file: &File, dataset: &Dataset, chunking: &Chunking, chunk_bytes: u64) -> Result<Vec<Chunk>> {
    let Some(address) = chunking.address else { return Ok(Vec::new()) };
    let rank = dataset.rank();
    let span = grid(&chunking.dimensions[..rank]);
    let in_chunks = |lengths: [u64; 2]| [0, 1].map(|axis| lengths[axis].div_ceil(span[axis]));
    let (maxima, counts) = (grid(&dataset.shape.maxima), in_chunks(dataset.extent()));
    // Chunks are numbered over the largest that the dataset may become, with an unlimited dimension outermost.
    let [down, across] = in_chunks(maxima).map(|count| count.max(1));
    let place_of = |number: u64| match maxima[1] {
        UNLIMITED => [number % down, number / down],
        _ => [number / across, number % across],
    };

    let mut chunks = Vec::new();
    let mut add = |place: [u64; 2], address: u64, (size, skipped): (u64, u64)| -> Result {
        if address == 0 || size == 0 {
            return Err(broken());
        }
        // The newer indexes may run ahead of the shape. With the oldest, whose shape has no checksum, that is damage.
        if place[0] < counts[0] && place[1] < counts[1] {
            chunks.push(Chunk { place, address, size, skipped });
        } else if matches!(chunking.index, Index::BTreeV1) {
            return Err(broken());
        }
        file.check_range(address, size)
    };
    let unfiltered = (chunk_bytes, 0);
    // A filtered chunk's size takes up whatever its address and its mask leave of the entry.
    let entry = |mut fields: Fields<'_>| -> Result<_> {
        let Some(address) = fields.optional_address()? else { return Ok(None) };
        Ok(Some(match fields.rest.len() as u64 {
            0 => (address, unfiltered),
            length @ 5..=12 => (address, (fields.uint(length - 4)?, fields.uint(4)?)),
            _ => return Err(broken()),
        }))
    };
    let position =
        |fields: &mut Fields<'_>| Ok::<_, Error>([fields.uint(8)?, if rank == 2 { fields.uint(8)? } else { 0 }]);

    file.begin_walk();
    match chunking.index {
        Index::Single(_) if counts[0] > 1 || counts[1] > 1 => return Err(broken()),
        Index::Single(filtered) => add([0, 0], address, filtered.unwrap_or(unfiltered))?,
        Index::Implicit => {
            let count = counts[0].saturating_mul(across);
            file.check_range(address, count.saturating_mul(chunk_bytes))?;
            file.count_unpacked(count)?;
            (0..count).try_for_each(|number| add(place_of(number), address + number * chunk_bytes, unfiltered))?;
        }
        Index::FixedArray | Index::ExtensibleArray => {
            let is_fixed = matches!(chunking.index, Index::FixedArray);
            let visit = if is_fixed { arrays::visit_fixed } else { arrays::visit_extensible };
            visit(file, address, &mut |number, fields| {
                entry(fields)?.map_or(Ok(()), |(address, stored)| add(place_of(number), address, stored))
            })?;
        }
        Index::BTreeV1 => {
            btree::visit_v1(file, address, btree::CHUNK_NODES, 16 + 8 * rank as u64, &mut |mut key, at| {
                let (stored, start) = ((key.uint(4)?, key.uint(4)?), position(&mut key)?);
                if !start[0].is_multiple_of(span[0]) || !start[1].is_multiple_of(span[1]) {
                    return Err(broken());
                }
                add(in_chunks(start), at, stored)
            })?
        }
        Index::BTreeV2 => btree::visit_v2(file, address, &mut |mut record| {
            let front = record.take(record.rest.len().saturating_sub(8 * rank) as u64)?;
            let (address, stored) = entry(file.fields(front))?.ok_or_else(broken)?;
            add(position(&mut record)?, address, stored)
        })?,
    }
    chunks.sort_unstable_by_key(|chunk| chunk.place);
    if chunks.windows(2).any(|pair| pair[0].place == pair[1].place) { Err(broken()) } else { Ok(chunks) }
}

fn broken() -> Error {
    damaged("a dataset's index of chunks is broken")
}
