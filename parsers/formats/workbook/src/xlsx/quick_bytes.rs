//! A cursor that compares bytes and reads digits eight at a time. Within eight bytes of its end, nothing matches.

use crate::grid::Position;

const POWERS_OF_TEN: [u64; 9] = [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
const EACH_BYTE: u64 = u64::MAX / 0xFF;

#[derive(Clone, Copy)]
pub struct Bytes<'b>(pub &'b [u8]);

impl<'b> Bytes<'b> {
    #[inline(always)]
    pub fn starts_with<const N: usize>(self, literal: &[u8; N]) -> bool {
        let mut padded = [0; 8];
        padded[..N].copy_from_slice(literal);
        self.word().is_some_and(|word| word & (u64::MAX >> (64 - 8 * N)) == u64::from_le_bytes(padded))
    }

    /// Moves past the literal, of at most eight bytes, if it comes next.
    #[inline(always)]
    pub fn eat<const N: usize>(&mut self, literal: &[u8; N]) -> bool {
        let found = self.starts_with(literal);
        if found {
            self.0 = &self.0[N..];
        }
        found
    }

    #[inline(always)]
    pub fn expect<const N: usize>(&mut self, literal: &[u8; N]) -> Option<()> {
        self.eat(literal).then_some(())
    }

    #[inline(always)]
    pub fn take_while(&mut self, test: impl Fn(u8) -> bool) -> &'b [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(self.0.iter().position(|byte| !test(*byte)).unwrap_or(self.0.len()));
        taken
    }

    /// The text up to a tag, an entity or a carriage return, none of which stands for itself.
    #[inline(always)]
    pub fn literal_text(&mut self) -> Option<&'b str> {
        let text;
        (text, self.0) = self.0.split_at(memchr::memchr3(b'<', b'&', b'\r', self.0)?);
        simdutf8::basic::from_utf8(text).ok()
    }

    /// One to eight digits.
    #[inline(always)]
    pub fn index(&mut self) -> Option<u32> {
        self.digits().filter(|(_, count)| *count > 0).map(|(value, _)| value as u32)
    }

    /// A reference such as `AB12`, of up to three letters.
    #[inline(always)]
    pub fn reference(&mut self) -> Option<Position> {
        let word = self.word()?;
        let letter = |at: u32| Some(u32::from((word >> (8 * at)) as u8).wrapping_sub(0x41)).filter(|rank| *rank < 26);
        let (mut column, mut length) = (letter(0)? + 1, 1);
        if let Some(second) = letter(1) {
            (column, length) = (column * 26 + second + 1, 2);
            if let Some(third) = letter(2) {
                (column, length) = (column * 26 + third + 1, 3);
            }
        }
        self.0 = &self.0[length..];
        Some(Position { row: self.index().filter(|row| *row > 0)?, column })
    }

    /// A number such as `-12.5`, if its digits and their scale are both exact in a double: one division then rounds
    /// it correctly.
    #[inline(always)]
    pub fn decimal(&mut self) -> Option<f64> {
        let is_negative = self.eat(b"-");
        let (mut digits, mut scale) = (u64::from(self.index()?), 1);
        if self.eat(b".") {
            let (fraction, count) = self.digits()?;
            scale = POWERS_OF_TEN[count];
            digits = digits * scale + fraction;
            if count == 8 {
                let (fraction, count) = self.digits()?;
                scale *= POWERS_OF_TEN[count];
                digits = digits.checked_mul(POWERS_OF_TEN[count])?.checked_add(fraction)?;
            }
        }
        if digits >= 1 << 53 {
            return None;
        }
        let size = digits as i64 as f64 / scale as i64 as f64;
        Some(if is_negative { -size } else { size })
    }

    /// The value of the next digits, up to eight of them, and how many there were.
    #[inline(always)]
    fn digits(&mut self) -> Option<(u64, usize)> {
        let word = self.word()? ^ (EACH_BYTE * 0x30);
        // A carry can only spoil the bytes after the first that is no digit.
        let others = (word.wrapping_add(EACH_BYTE * 0x76) | word) & (EACH_BYTE * 0x80);
        let count = others.trailing_zeros() / 8;
        let ones = word.checked_shl(64 - 8 * count).unwrap_or(0);
        let pairs = (ones.wrapping_mul(10 << 8 | 1) >> 8) & 0x00FF_00FF_00FF_00FF;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_FFFF_0000_FFFF;
        self.0 = &self.0[count as usize..];
        Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize))
    }

    #[inline(always)]
    fn word(self) -> Option<u64> {
        self.0.first_chunk().map(|bytes| u64::from_le_bytes(*bytes))
    }
}
