//! Which column a key stands for.
//!
//! Most records repeat the keys of the one before, in the same order and spacing. So the bytes that led from each
//! value to the next are kept, and where they come again the key is neither scanned nor looked up.

use rowgate_sdk::{Column, Result, TableWriter};
use rustc_hash::FxHashMap;
use wide::u8x16;

use crate::lanes::{LANE, load};

const MAX_LEAD_BYTES: usize = 256;

/// What stood between two values, such as `, "name": `.
#[derive(Default)]
pub struct Lead {
    first: u8x16,
    /// A bit for each byte of `first` that counts. None do until the lead is learnt.
    mask: u32,
    /// The further lanes. The last one ends where the lead does, and so may overlap the one before.
    rest: Vec<(usize, u8x16)>,
    pub length: usize,
    pub line_ends: u32,
    pub column: usize,
    /// Whether `column` is the one straight after the value before.
    is_next_column: bool,
}

impl Lead {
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
    leads: Vec<Lead>,
}

impl Keys {
    pub fn new() -> Self {
        Self { columns: FxHashMap::default(), names: Vec::new(), leads: vec![Lead::default()] }
    }

    /// `slot` is 0 after the opening brace, and otherwise one more than the column of the value just passed.
    #[inline(always)]
    pub fn guess(&self, slot: usize, text: &[u8], at: usize) -> Option<&Lead> {
        self.leads.get(slot).filter(|lead| lead.is_at(text, at))
    }

    pub fn leads(&self) -> &[Lead] {
        &self.leads
    }

    pub fn learn(&mut self, slot: usize, text: &[u8], at: usize, length: usize, line_ends: u32, column: usize) {
        let is_settled = column < self.settled();
        let Some(lead) = self.leads.get_mut(slot).filter(|_| is_settled && length <= MAX_LEAD_BYTES) else { return };
        (lead.first, lead.mask) = (load(text, at), (1 << length.min(LANE)) - 1);
        (lead.length, lead.line_ends, lead.column) = (length, line_ends, column);
        lead.is_next_column = column == slot;
        lead.rest.clear();
        for lane in 1..length.div_ceil(LANE) {
            let offset = (lane * LANE).min(length - LANE);
            lead.rest.push((offset, load(text, at + offset)));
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
        while self.names.len() > self.settled()
            && let Some(key) = self.names.pop()
        {
            self.columns.remove(&key);
        }
    }

    #[inline(always)]
    pub fn settle_pending(&mut self, table: &mut TableWriter) -> Result {
        while let Some(key) = self.names.get(self.settled()) {
            table.add_column(Column::new(String::from_utf8_lossy(key)))?;
            self.leads.push(Lead::default());
        }
        Ok(())
    }

    #[inline(always)]
    fn settled(&self) -> usize {
        self.leads.len() - 1
    }
}
