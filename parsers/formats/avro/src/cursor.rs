//! Avro's binary encoding of numbers, bytes and lists.

use rowgate_sdk::Error;

use crate::damaged;

/// What is left of a window on a block.
pub struct Cursor<'a> {
    rest: &'a [u8],
}

/// Why a value was not read.
pub enum Stop {
    /// The window ends at least this many bytes too early.
    Missing(u64),
    Refused(Error),
}

pub type Step<T = ()> = Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl<'a> Cursor<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub fn left(&self) -> usize {
        self.rest.len()
    }

    /// Seven bits a byte from the lowest, with the sign in the very lowest.
    #[inline(always)]
    pub fn long(&mut self) -> Step<i64> {
        let (mut value, mut shift) = (0, 0);
        loop {
            let [byte] = self.array()?;
            if shift == 63 && byte > 1 {
                return Err(damaged("a number is too long").into());
            }
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((value >> 1).cast_signed() ^ -(value & 1).cast_signed());
            }
            shift += 7;
        }
    }

    #[inline(always)]
    pub fn int(&mut self) -> Step<i32> {
        self.long()?.try_into().map_err(|_| damaged("an int has more than 32 bits").into())
    }

    /// One of a union's branches or an enum's symbols.
    #[inline(always)]
    pub fn choice<'c, T>(&mut self, choices: &'c [T]) -> Step<&'c T> {
        let choice = usize::try_from(self.long()?).ok().and_then(|index| choices.get(index));
        choice.ok_or_else(|| damaged("a union or enum has a value that the schema lacks").into())
    }

    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> Step<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or(Stop::Missing(1))?;
        self.rest = rest;
        Ok(*bytes)
    }

    #[inline(always)]
    pub fn fixed(&mut self, length: u64) -> Step<&'a [u8]> {
        if length > self.left() as u64 {
            return Err(Stop::Missing(length - self.left() as u64));
        }
        let (bytes, rest) = self.rest.split_at(length as usize);
        self.rest = rest;
        Ok(bytes)
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Step<&'a [u8]> {
        let length = self.long()?.try_into().map_err(|_| damaged("a length is negative"))?;
        self.fixed(length)
    }

    #[inline(always)]
    pub fn text(&mut self) -> Step<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| damaged("text is not UTF-8").into())
    }

    /// Calls `read` for each item of an array or map. They come in runs; after a negative count is the run's size.
    pub fn items(&mut self, mut read: impl FnMut(&mut Self) -> Step) -> Step {
        loop {
            let (count, size) = match self.long()? {
                0 => return Ok(()),
                count @ ..0 => (count.unsigned_abs(), Some(self.long()?)),
                count => (count.unsigned_abs(), None),
            };
            let before = self.left();
            (0..count).try_for_each(|_| read(self))?;
            if size.is_some_and(|size| size != (before - self.left()) as i64) {
                return Err(damaged("an array or map is not of the size that it states").into());
            }
        }
    }
}
