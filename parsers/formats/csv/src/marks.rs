//! Finding the bytes that matter, 64 at a time. Under fuel, a loop over single bytes costs several times as much.

use wide::u8x16;

use crate::dialect::Dialect;

const BLOCK: usize = 64;

/// A cursor over the delimiters, line ends, quotes and escapes of a text. Of a long delimiter it finds the first byte.
pub struct Marks<'t> {
    text: &'t [u8],
    delimiter: u8x16,
    quote: u8x16,
    escape: u8x16,
    /// Where the current block starts.
    base: usize,
    /// A bit for each mark in the block that has not been passed.
    all: u64,
    /// A bit for each quote and escape in the block.
    quotes: u64,
}

impl<'t> Marks<'t> {
    #[inline(always)]
    pub fn new(text: &'t [u8], dialect: &Dialect) -> Self {
        // 0xFF is never part of UTF-8, so it matches nothing.
        let each = |byte: Option<u8>| u8x16::splat(byte.unwrap_or(0xFF));
        let delimiter = each(dialect.delimiter.map(|delimiter| delimiter.first_byte()));
        let (quote, escape) = (each(dialect.quote), each(dialect.escape));
        let mut marks = Self { text, delimiter, quote, escape, base: 0, all: 0, quotes: 0 };
        marks.load(0);
        marks
    }

    /// The position of the next mark, which is then passed.
    #[inline(always)]
    pub fn next(&mut self) -> Option<usize> {
        while self.all == 0 {
            self.advance()?;
        }
        let at = self.base + self.all.trailing_zeros() as usize;
        self.all &= self.all - 1;
        Some(at)
    }

    /// The position of the next quote or escape. It is passed, with all the marks before it.
    #[inline(always)]
    pub fn next_quote(&mut self) -> Option<usize> {
        while self.all & self.quotes == 0 {
            self.advance()?;
        }
        let ahead = self.all & self.quotes;
        self.all &= !(ahead ^ (ahead - 1));
        Some(self.base + ahead.trailing_zeros() as usize)
    }

    /// True only if the next mark is a quote or an escape. It may also be false because the block has no more marks.
    #[inline(always)]
    pub fn quote_is_next(&self) -> bool {
        self.all & self.all.wrapping_neg() & self.quotes != 0
    }

    /// Continues from `position`, before or after the present one.
    #[inline(always)]
    pub fn restart(&mut self, position: usize) {
        self.load(position);
    }

    #[inline(always)]
    fn advance(&mut self) -> Option<()> {
        if self.base + BLOCK >= self.text.len() {
            return None;
        }
        self.load(self.base + BLOCK);
        Some(())
    }

    #[inline(always)]
    fn load(&mut self, base: usize) {
        let rest = &self.text[base..];
        let padded;
        let block = match rest.first_chunk::<BLOCK>() {
            Some(block) => block,
            None => {
                padded = pad(rest);
                &padded
            }
        };
        let (mut all, mut quotes) = (0, 0);
        for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
            let lane = u8x16::from_array(*lane);
            let quoting = lane.simd_eq(self.quote) | lane.simd_eq(self.escape);
            let ending =
                lane.simd_eq(self.delimiter) | lane.simd_eq(u8x16::splat(b'\n')) | lane.simd_eq(u8x16::splat(b'\r'));
            quotes |= u64::from(quoting.to_bitmask()) << (index * 16);
            all |= u64::from((quoting | ending).to_bitmask()) << (index * 16);
        }
        (self.base, self.all, self.quotes) = (base, all, quotes);
    }
}

/// Fills up the last block with 0xFE, which is never part of UTF-8, and is not the 0xFF that stands for "none".
#[cold]
fn pad(rest: &[u8]) -> [u8; BLOCK] {
    let mut block = [0xFE; BLOCK];
    block[..rest.len()].copy_from_slice(rest);
    block
}
