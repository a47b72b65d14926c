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
        cells + rows >= enough || self.copies.block.len() >= enough * 8 || !self.copies.retired.is_empty()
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
    pub block: Vec<u8>,
    retired: Vec<Vec<u8>>,
}

impl Copies {
    #[inline(always)]
    fn keep(&mut self, bytes: &[u8]) -> u32 {
        let in_wasm = cfg!(target_arch = "wasm32");
        if in_wasm && self.block.capacity() - self.block.len() < bytes.len() {
            self.start_block(bytes.len());
        }
        let base = if in_wasm { self.block.as_ptr() as usize } else { 0 };
        let address = base + self.block.len();
        self.block.extend_from_slice(bytes);
        address as u32
    }

    #[cold]
    fn start_block(&mut self, needed: usize) {
        let fresh = Vec::with_capacity(needed.max(MOST_CELLS * 10));
        let used = std::mem::replace(&mut self.block, fresh);
        if !used.is_empty() {
            self.retired.push(used);
        }
    }

    fn clear(&mut self) {
        self.block.clear();
        self.retired.clear();
    }
}
