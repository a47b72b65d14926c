//! Rows laid out as `emit_rows` takes them.

use crate::abi::LENGTH_BITS;

/// Longer cells are reported at this length, which is over every `cell` limit.
pub const MAX_LENGTH: usize = (1 << LENGTH_BITS) - 1;

/// Small enough to stay in the processor's cache between the module and the table stage.
const FULL_CELLS: usize = 32 * 1024;
/// Each column of each batch has a cost, so a wide table's batches are larger.
const FEWEST_ROWS: usize = 400;
const MOST_CELLS: usize = 256 * 1024;

#[derive(Default)]
pub struct Batch {
    /// Each row's number and cell count.
    pub rows: Vec<[u32; 2]>,
    /// Each cell's address, then its kind and length.
    pub cells: Vec<[u32; 2]>,
    pub copies: Copies,
    row_start: usize,
}

impl Batch {
    #[inline(always)]
    pub fn copy(&mut self, kind: u32, bytes: &[u8]) {
        let address = self.copies.keep(bytes);
        self.point(kind, address, bytes.len());
    }

    /// The caller keeps `bytes` in place until the batch is cleared.
    #[inline(always)]
    pub fn borrow(&mut self, kind: u32, bytes: &[u8]) {
        if cfg!(target_arch = "wasm32") {
            self.point(kind, bytes.as_ptr() as u32, bytes.len());
        } else {
            self.copy(kind, bytes);
        }
    }

    /// Each span is a start and a length in `text`, which the caller keeps in place until the batch is cleared.
    pub fn borrow_spans(&mut self, kind: u32, text: &[u8], spans: &[[u32; 2]]) {
        if cfg!(target_arch = "wasm32") && text.len() <= MAX_LENGTH {
            // Both halves of a cell in one addition.
            let base = u64::from(kind << LENGTH_BITS) << 32 | text.as_ptr() as u64;
            let cell = |[start, length]: [u32; 2]| base.wrapping_add(u64::from(length) << 32 | u64::from(start));
            self.cells.extend(spans.iter().map(|span| cell(*span)).map(|cell| [cell as u32, (cell >> 32) as u32]));
        } else {
            spans.iter().for_each(|[start, length]| self.borrow(kind, &text[*start as usize..][..*length as usize]));
        }
    }

    pub fn end_rows(&mut self, first_number: u32, cell_counts: &[u32]) {
        self.rows.extend(
            cell_counts.iter().enumerate().map(|(index, count)| [first_number.wrapping_add(index as u32), *count]),
        );
        self.row_start = self.cells.len();
    }

    #[inline(always)]
    pub fn point(&mut self, kind: u32, address: u32, length: usize) {
        self.cells.push([address, kind << LENGTH_BITS | length.min(MAX_LENGTH) as u32]);
    }

    #[inline(always)]
    pub fn end_row(&mut self, number: u32) {
        self.rows.push([number, self.cells_in_row() as u32]);
        self.row_start = self.cells.len();
    }

    #[inline(always)]
    pub fn cells_in_row(&self) -> usize {
        self.cells.len() - self.row_start
    }

    pub fn discard_row(&mut self) {
        self.cells.truncate(self.row_start);
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        let (cells, rows) = (self.cells.len(), self.rows.len());
        let enough = if rows < FEWEST_ROWS { MOST_CELLS } else { FULL_CELLS };
        cells + rows >= enough || self.copies.used >= enough * 8 || !self.copies.retired.is_empty()
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
        self.copies.clear();
        self.row_start = 0;
    }
}

/// Copied cell contents. In wasm the cells hold addresses, so a block never moves once it is in use.
#[derive(Default)]
pub struct Copies {
    /// Longer than what is in it, so that a short value is one or two plain stores.
    pub block: Vec<u8>,
    used: usize,
    retired: Vec<Vec<u8>>,
}

impl Copies {
    #[inline(always)]
    fn keep(&mut self, bytes: &[u8]) -> u32 {
        if self.block.len() - self.used < bytes.len() {
            self.make_room(bytes.len());
        }
        let base = if cfg!(target_arch = "wasm32") { self.block.as_ptr() as usize } else { 0 };
        let address = base + self.used;
        copy(bytes, &mut self.block[self.used..][..bytes.len()]);
        self.used += bytes.len();
        address as u32
    }

    #[cold]
    fn make_room(&mut self, needed: usize) {
        /// A small file must not pay for zeroing a whole block.
        const STEP: usize = 16 * 1024;
        if cfg!(target_arch = "wasm32") && self.block.capacity() - self.used < needed {
            let full = std::mem::replace(&mut self.block, Vec::with_capacity(needed.max(MOST_CELLS * 10)));
            if std::mem::take(&mut self.used) > 0 {
                self.retired.push(full);
            }
        }
        self.block.resize((self.block.len() + STEP).min(self.block.capacity()).max(self.used + needed), 0);
    }

    fn clear(&mut self) {
        self.used = 0;
        self.retired.clear();
    }
}

/// In wasm, a copy of unknown length is a call out to the host. A short one is quicker as two that overlap.
#[inline(always)]
fn copy(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn both_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let last = from.len() - N;
        to[..N].copy_from_slice(&from[..N]);
        to[last..][..N].copy_from_slice(&from[last..][..N]);
    }
    match from.len() {
        0 => {}
        1 => to[0] = from[0],
        2..4 => both_ends::<2>(from, to),
        4..8 => both_ends::<4>(from, to),
        8..16 => both_ends::<8>(from, to),
        16..=32 => both_ends::<16>(from, to),
        _ => to.copy_from_slice(from),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_is_copied_whole() {
        for length in 0..70 {
            let (from, mut to) = (Vec::from_iter(1..=length), vec![0; length.into()]);
            super::copy(&from, &mut to);
            assert_eq!(from, to);
        }
    }
}
