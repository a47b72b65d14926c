//! The buffer in which a frame of rows is built. `gateway::verify::batch` describes the layout.

use crate::model::problem::Result;
use crate::protocol::{self, ALIGNMENT, HEADER_BYTES, Tag};
use crate::worker::table::cells::cell::invalid_utf8;
use crate::worker::table::cells::chunk::Chunk;

/// Used again for each frame without being cleared, so every byte of a part must be written.
#[derive(Default)]
pub struct FrameBuffer {
    pub bytes: Vec<u8>,
    pub end: usize,
}

/// Where a column of text or bytes is being written.
pub struct Spans {
    pub validity: usize,
    offsets: std::ops::Range<usize>,
    start: usize,
}

impl FrameBuffer {
    pub fn start(&mut self, numbers: impl ExactSizeIterator<Item = u32>) {
        self.end = HEADER_BYTES;
        let count = self.part(4);
        self.bytes[count].copy_from_slice(&(numbers.len() as u32).to_le_bytes());
        let part = self.part(4 * numbers.len());
        for (place, number) in self.bytes[part].as_chunks_mut().0.iter_mut().zip(numbers) {
            *place = number.to_le_bytes();
        }
    }

    /// Makes room for a part, and pads it.
    pub fn part(&mut self, length: usize) -> std::ops::Range<usize> {
        let start = self.end;
        self.reserve(length);
        self.end += length;
        self.pad();
        start..start + length
    }

    pub fn put_part(&mut self, bytes: &[u8]) {
        let part = self.part(bytes.len());
        self.bytes[part].copy_from_slice(bytes);
    }

    /// The values of a column of json that has been written from `start` on.
    pub fn texts(&self, start: usize, rows: usize) -> impl Iterator<Item = Option<&str>> {
        let (validity, rest) = self.bytes[start..].split_at(rows.div_ceil(8).next_multiple_of(ALIGNMENT));
        let (offsets, texts) = rest.split_at(((rows + 1) * 4).next_multiple_of(ALIGNMENT));
        let offset = |index: usize| u32::from_le_bytes(offsets.as_chunks().0[index]) as usize;
        (0..rows).map(move |row| {
            let text = simdutf8::basic::from_utf8(&texts[offset(row)..offset(row + 1)]).ok();
            text.filter(|_| arrow_buffer::bit_util::get_bit(validity, row))
        })
    }

    /// A bitmap with every bit set.
    pub fn bitmap(&mut self, bits: usize) -> usize {
        let part = self.part(bits.div_ceil(8));
        self.bytes[part.clone()].fill(0xFF);
        part.start
    }

    #[inline(always)]
    pub fn clear_bit(&mut self, bitmap: usize, index: usize) {
        self.bytes[bitmap + index / 8] &= !(1 << (index % 8));
    }

    #[inline(always)]
    pub fn reserve(&mut self, length: usize) {
        if self.bytes.len() < self.end + length {
            self.grow(length);
        }
    }

    #[cold]
    fn grow(&mut self, length: usize) {
        let needed = self.end + length;
        self.bytes.resize(needed + (needed / 4).min(1 << 20), 0);
    }

    #[inline(always)]
    pub fn append(&mut self, bytes: &[u8]) {
        self.reserve(bytes.len());
        self.bytes[self.end..][..bytes.len()].copy_from_slice(bytes);
        self.end += bytes.len();
    }

    /// Writes one value of a column whose parts start at `validity` and `values`.
    #[inline(always)]
    pub fn set<const N: usize>(&mut self, validity: usize, values: usize, index: usize, value: Option<[u8; N]>) {
        self.bytes[values + index * N..][..N].copy_from_slice(&value.unwrap_or([0; N]));
        if value.is_none() {
            self.clear_bit(validity, index);
        }
    }

    /// Turns the last part, a byte for each row, into a bitmap.
    pub fn pack_booleans(&mut self, rows: usize) {
        let start = self.end - rows.next_multiple_of(ALIGNMENT);
        let bytes = &mut self.bytes[start..self.end];
        for index in 0..rows.div_ceil(8) {
            bytes[index] = bytes[index * 8..][..8].iter().rev().fold(0, |packed, bit| packed << 1 | bit);
        }
        self.end = start + rows.div_ceil(8);
        self.pad();
    }

    pub fn spans(&mut self, rows: usize) -> Spans {
        let (validity, offsets) = (self.bitmap(rows), self.part((rows + 1) * 4));
        self.bytes[offsets.start..][..4].fill(0);
        Spans { validity, offsets, start: self.end }
    }

    /// What has been appended since the last call is the value of row `index`.
    #[inline(always)]
    pub fn end_span(&mut self, spans: &Spans, index: usize) {
        let end = (self.end - spans.start) as u32;
        self.bytes[spans.offsets.start + 4 + index * 4..][..4].copy_from_slice(&end.to_le_bytes());
    }

    /// Copies cells from row `first` on until one is empty, long, no text or not `is_wanted`, and returns how many that was.
    /// Copying a fixed size and stepping back beats a call to memcpy.
    #[inline(always)]
    pub fn copy_short_texts(
        &mut self,
        spans: &Spans,
        chunk: Chunk<'_>,
        (column, first): (usize, usize),
        is_wanted: impl Fn(&[u8]) -> bool,
    ) -> usize {
        const SHORT: usize = 64;
        let rows = &chunk.rows[first..chunk.rows.len().min(first + 256)];
        self.reserve(rows.len() * SHORT);
        let (before, texts) = self.bytes.split_at_mut(spans.start);
        let (mut end, mut copied) = (self.end - spans.start, 0);
        for (place, row) in before[spans.offsets.start + 4 + first * 4..].as_chunks_mut().0.iter_mut().zip(rows) {
            let cell = chunk.cell(*row, column);
            let block = chunk.memory.get(cell.address()..cell.address() + SHORT);
            let Some(block) = block.filter(|_| cell.is_text() & (cell.length().wrapping_sub(1) < SHORT)) else { break };
            if !is_wanted(&block[..cell.length()]) {
                break;
            }
            texts[end..end + SHORT].copy_from_slice(block);
            end += cell.length();
            *place = (end as u32).to_le_bytes();
            copied += 1;
        }
        self.end = spans.start + end;
        copied
    }

    /// Text was copied unchecked, so it is checked here, all at once.
    pub fn end_spans(&mut self, spans: &Spans, is_text: bool) -> Result {
        let copied = &self.bytes[spans.start..self.end];
        if is_text && !copied.is_ascii() {
            let text = simdutf8::basic::from_utf8(copied).map_err(|_| invalid_utf8())?;
            let ends = self.bytes[spans.offsets.clone()].as_chunks().0;
            if !ends.iter().all(|end| text.is_char_boundary(u32::from_le_bytes(*end) as usize)) {
                return Err(invalid_utf8());
            }
        }
        self.pad();
        Ok(())
    }

    fn pad(&mut self) {
        let padding = (self.end - HEADER_BYTES).wrapping_neg() % ALIGNMENT;
        self.append(&[0; ALIGNMENT][..padding]);
    }

    /// The whole frame, header included.
    pub fn finish(&mut self) -> &[u8] {
        self.finish_as(Tag::Rows)
    }

    pub fn finish_as(&mut self, tag: Tag) -> &[u8] {
        self.bytes[..HEADER_BYTES].copy_from_slice(&protocol::header(tag, self.end - HEADER_BYTES));
        &self.bytes[..self.end]
    }
}
