//! The buffer in which a frame of rows is built. [`crate::rows::decode`] describes the layout.

use crate::wire::{self, ALIGNMENT, HEADER_BYTES, Tag};

/// Used again for each frame without being cleared, so every byte of a part must be written.
#[derive(Default)]
pub struct FrameBuffer {
    pub bytes: Vec<u8>,
    pub end: usize,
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

    pub fn pad(&mut self) {
        let padding = (self.end - HEADER_BYTES).wrapping_neg() % ALIGNMENT;
        self.append(&[0; ALIGNMENT][..padding]);
    }

    /// The whole frame, header included.
    pub fn finish(&mut self) -> &[u8] {
        self.bytes[..HEADER_BYTES].copy_from_slice(&wire::header(Tag::Rows, self.end - HEADER_BYTES));
        &self.bytes[..self.end]
    }
}
