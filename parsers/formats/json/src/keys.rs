//! Which column a key stands for.
//!
//! Most records repeat the keys of the one before, in the same order and spacing. So the bytes that led from each
//! value to the next are kept, and where they come again the key is neither scanned nor looked up.

use rowgate_sdk::{Column, Result, TableWriter};
use rustc_hash::FxHashMap;
use wide::u8x16;

use crate::lanes::{LANE, load};

const MAX_PREFIX_BYTES: usize = 256;

/// The bytes between one value and the next, such as `, "name": `.
#[derive(Default)]
pub struct KeyPrefix {
    first: u8x16,
    /// A bit for each byte of `first` that counts. None do until the prefix is learnt.
    mask: u32,
    /// The further lanes. The last one ends where the prefix does, and so may overlap the one before.
    rest: Vec<(usize, u8x16)>,
    pub length: usize,
    pub line_ends: u32,
    pub column: usize,
    /// Whether `column` is the one straight after the value before.
    is_next_column: bool,
}

impl KeyPrefix {
    #[inline(always)]
    pub fn is_next_column_at(&self, text: &[u8], at: usize) -> bool {
        self.is_next_column && self.matches(text, at)
    }

    #[inline(always)]
    fn is_at(&self, text: &[u8], at: usize) -> bool {
        self.mask != 0 && self.matches(text, at)
    }

    #[inline(always)]
    fn matches(&self, text: &[u8], at: usize) -> bool {
        let same = |offset: usize, lane: u8x16| load(text, at + offset).simd_eq(lane).to_bitmask();
        same(0, self.first) & self.mask == self.mask
            && (self.length <= LANE || self.rest.iter().all(|(offset, lane)| same(*offset, *lane) == 0xFFFF))
    }
}

/// A record's new keys become columns only once the whole record has proved sound.
pub struct Keys {
    columns: FxHashMap<Box<[u8]>, usize>,
    names: Vec<Box<[u8]>>,
    /// What followed the opening brace, and then what followed each column's value.
    prefixes: Vec<KeyPrefix>,
}

impl Keys {
    pub fn new() -> Self {
        Self { columns: FxHashMap::default(), names: Vec::new(), prefixes: vec![KeyPrefix::default()] }
    }

    /// `slot` is 0 after the opening brace, and otherwise one more than the column of the value just passed.
    #[inline(always)]
    pub fn guess(&self, slot: usize, text: &[u8], at: usize) -> Option<&KeyPrefix> {
        self.prefixes.get(slot).filter(|prefix| prefix.is_at(text, at))
    }

    pub fn prefixes(&self) -> &[KeyPrefix] {
        &self.prefixes
    }

    /// Remembers the `length` bytes from `at` as what leads to `column`, for the next record to be compared with.
    pub fn learn(&mut self, slot: usize, text: &[u8], at: usize, length: usize, line_ends: u32, column: usize) {
        if column >= self.committed() || length > MAX_PREFIX_BYTES {
            return;
        }
        let Some(prefix) = self.prefixes.get_mut(slot) else { return };
        (prefix.first, prefix.mask) = (load(text, at), (1 << length.min(LANE)) - 1);
        (prefix.length, prefix.line_ends, prefix.column) = (length, line_ends, column);
        prefix.is_next_column = column == slot;
        prefix.rest.clear();
        for lane in 1..length.div_ceil(LANE) {
            let offset = (lane * LANE).min(length - LANE);
            prefix.rest.push((offset, load(text, at + offset)));
        }
    }

    pub fn column(&mut self, key: &[u8]) -> usize {
        if let Some(column) = self.columns.get(key) {
            return *column;
        }
        let column = self.columns.len();
        self.columns.insert(key.into(), column);
        self.names.push(key.into());
        column
    }

    pub fn name(&self, column: usize) -> String {
        let key = self.names.get(column).map_or(&[][..], |key| key);
        String::from_utf8_lossy(key).into()
    }

    #[inline(always)]
    pub fn forget_pending(&mut self) {
        while self.names.len() > self.committed()
            && let Some(key) = self.names.pop()
        {
            self.columns.remove(&key);
        }
    }

    #[inline(always)]
    pub fn commit_pending(&mut self, table: &mut TableWriter) -> Result {
        while let Some(key) = self.names.get(self.committed()) {
            table.add_column(Column::new(String::from_utf8_lossy(key)))?;
            self.prefixes.push(KeyPrefix::default());
        }
        Ok(())
    }

    #[inline(always)]
    fn committed(&self) -> usize {
        self.prefixes.len() - 1
    }
}
