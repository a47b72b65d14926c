//! A dataset of up to two dimensions, read from top to bottom as rows of bytes.

use std::iter::Peekable;
use std::vec;

use rowgate_sdk::{Error, Result};

use super::chunk_index::{self, Chunk};
use super::dataset::{Chunking, Dataset, Layout, grid};
use super::file::{File, in_memory};
use super::filters::{Filter, Unpacker};
use crate::damaged;

pub struct Reader<'a> {
    file: &'a File,
    dataset: &'a Dataset,
    storage: Storage<'a>,
    next_row: u64,
    pub row_bytes: usize,
    /// Some elements were never written, and the file does not say what they hold. They are read as zeros.
    pub has_undefined: bool,
}

enum Storage<'a> {
    Unwritten,
    Compact(&'a [u8]),
    Contiguous(u64),
    Chunked(Chunks),
}

struct Chunks {
    /// The rows and columns of each.
    span: [u64; 2],
    bytes: usize,
    filters_edges: bool,
    pending: Peekable<vec::IntoIter<Chunk>>,
    /// The current row of chunks, unpacked, each with the byte of the dataset's row at which it starts.
    band: Vec<(usize, Vec<u8>)>,
}

impl<'a> Reader<'a> {
    /// `path` is for messages.
    pub fn new(file: &'a File, dataset: &'a Dataset, path: &str) -> Result<Self> {
        if let Some(Filter::Unknown(name)) = dataset.filters.iter().find(|filter| matches!(filter, Filter::Unknown(_)))
        {
            return Err(Error::unsupported_format(format_args!(
                "the dataset \"{path:.80}\" is stored with the HDF5 filter {name}, which is not read; \
                 save it with gzip, lzf or no compression, as `h5repack -f GZIP=4` does"
            )));
        }
        if dataset.fill.as_ref().is_some_and(|fill| !fill.is_empty() && fill.len() != dataset.datatype.size) {
            return Err(damaged("a fill value is not of its dataset's type"));
        }
        let bytes = dataset.extent()[0].saturating_mul(dataset.row_bytes());
        let (storage, is_whole) = match &dataset.layout {
            Layout::Compact(data) if data.len() as u64 == bytes => (Storage::Compact(data), true),
            Layout::Contiguous { address, size } if size.is_none_or(|size| size == bytes) && *address != Some(0) => {
                address.map_or(Ok(()), |address| file.check_range(address, bytes))?;
                (address.map_or(Storage::Unwritten, Storage::Contiguous), address.is_some() || bytes == 0)
            }
            Layout::Chunked(chunking) => {
                let chunks = Chunks::new(file, dataset, chunking)?;
                let [down, across] = [0, 1].map(|axis| dataset.extent()[axis].div_ceil(chunks.span[axis]));
                let is_whole = chunks.pending.len() as u64 == down.saturating_mul(across);
                (if bytes == 0 { Storage::Unwritten } else { Storage::Chunked(chunks) }, is_whole)
            }
            _ => {
                return Err(damaged(format_args!(
                    "the dataset \"{path:.80}\" is not of the size that its shape needs"
                )));
            }
        };
        let (row_bytes, has_undefined) = (in_memory(dataset.row_bytes())?, !is_whole && dataset.fill.is_none());
        Ok(Self { file, dataset, storage, next_row: 0, row_bytes, has_undefined })
    }

    /// Replaces the content of `out` with the next `count` rows, or with as many as are left.
    pub fn read(&mut self, count: u64, unpacker: &mut Unpacker, out: &mut Vec<u8>) -> Result {
        let (first, row_bytes) = (self.next_row, self.row_bytes as u64);
        let count = count.min(self.dataset.extent()[0] - first);
        let bytes = count.saturating_mul(row_bytes);
        self.file.check_unpacked(bytes)?;
        let length = in_memory(bytes)?;
        self.next_row += count;
        match &mut self.storage {
            Storage::Unwritten => {
                out.clear();
                fill(self.dataset, length, out);
            }
            Storage::Compact(data) => data[(first * row_bytes) as usize..][..length].clone_into(out),
            Storage::Contiguous(address) => self.file.read_into(*address + first * row_bytes, bytes, out)?,
            Storage::Chunked(chunks) => {
                out.clear();
                let mut row = first;
                while row < self.next_row {
                    let within = row % chunks.span[0];
                    if within == 0 {
                        chunks.load_band(self.file, self.dataset, row, unpacker)?;
                    }
                    let rows = (chunks.span[0] - within).min(self.next_row - row);
                    chunks.copy_rows(self.dataset, within as usize, rows as usize, out);
                    row += rows;
                }
                // A band is counted when it is loaded.
                return Ok(());
            }
        }
        self.file.count_unpacked(bytes)
    }
}

impl Chunks {
    fn new(file: &File, dataset: &Dataset, chunking: &Chunking) -> Result<Self> {
        let span = match chunking.dimensions.split_last() {
            Some((size, span)) if *size == dataset.datatype.size as u64 && span.len() == dataset.rank() => span,
            _ => &[],
        };
        if span.is_empty() || span.contains(&0) {
            return Err(damaged("a dataset's chunks do not fit its shape and type"));
        }
        let bytes = chunking.dimensions.iter().copied().fold(1, u64::saturating_mul);
        let pending = chunk_index::read(file, dataset, chunking, bytes)?.into_iter().peekable();
        file.check_unpacked(if pending.len() == 0 { 0 } else { bytes })?;
        let (span, filters_edges) = (grid(span), chunking.filters_edges);
        Ok(Self { span, bytes: in_memory(bytes)?, filters_edges, pending, band: Vec::new() })
    }

    /// Unpacks the chunks that start at `row`.
    fn load_band(&mut self, file: &File, dataset: &Dataset, row: u64, unpacker: &mut Unpacker) -> Result {
        let ([rows, columns], [height, width]) = (dataset.extent(), self.span);
        let (mut count, mut unwritten) = (0, height.min(rows - row) * dataset.row_bytes());
        while let Some(chunk) = self.pending.next_if(|chunk| chunk.place[0] == row / height) {
            file.count_unpacked(chunk.size.max(self.bytes as u64))?;
            unwritten = unwritten.saturating_sub(self.bytes as u64);
            if count == self.band.len() {
                self.band.push((0, Vec::new()));
            }
            let (column, (start, data)) = (chunk.place[1] * width, &mut self.band[count]);
            let overhangs = rows - row < height || columns - column < width;
            let filters = if overhangs && !self.filters_edges { &[] } else { &*dataset.filters };
            file.read_into(chunk.address, chunk.size, data)?;
            unpacker.unpack(filters, chunk.skipped, self.bytes, data)?;
            *start = column as usize * dataset.datatype.size;
            count += 1;
        }
        self.band.truncate(count);
        file.count_unpacked(unwritten)
    }

    /// Appends `count` of the band's rows, from its row `first`.
    fn copy_rows(&self, dataset: &Dataset, first: usize, count: usize, out: &mut Vec<u8>) {
        let (row_bytes, chunk_row_bytes) = (dataset.row_bytes() as usize, self.bytes / self.span[0] as usize);
        if let [(_, data)] = &*self.band
            && chunk_row_bytes == row_bytes
        {
            return out.extend_from_slice(&data[first * row_bytes..][..count * row_bytes]);
        }
        let before = out.len();
        fill(dataset, count * row_bytes, out);
        for (start, data) in &self.band {
            let length = chunk_row_bytes.min(row_bytes - start);
            let parts = data[first * chunk_row_bytes..].chunks_exact(chunk_row_bytes);
            for (row, part) in out[before..].chunks_exact_mut(row_bytes).zip(parts) {
                row[*start..][..length].copy_from_slice(&part[..length]);
            }
        }
    }
}

/// Appends `length` bytes of elements that were never written.
fn fill(dataset: &Dataset, length: usize, out: &mut Vec<u8>) {
    match dataset.fill.as_deref() {
        None | Some([]) => out.resize(out.len() + length, 0),
        Some(value) => out.extend_from_slice(&value.repeat(length / value.len())),
    }
}
