//! Enough of Thrift's compact protocol to read page headers and vet a footer. `None` means cut short or invalid.

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
pub const I32: u8 = 5;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
pub const LIST: u8 = 9;
const SET: u8 = 10;
pub const STRUCT: u8 = 12;

/// Parquet's own structures are less than half as deep.
const MAX_DEPTH: u8 = 24;

pub struct Thrift<'a> {
    pub rest: &'a [u8],
}

impl Thrift<'_> {
    /// Reads a struct. `visit` is given each field's id and type, and must read or skip its value.
    pub fn fields(&mut self, visit: &mut dyn FnMut(&mut Self, i64, u8) -> Option<()>) -> Option<()> {
        let mut id = 0i64;
        loop {
            let header = self.byte()?;
            id = match header >> 4 {
                _ if header == 0 => return Some(()),
                0 => self.int()?,
                step => id.checked_add(step.into())?,
            };
            visit(self, id, header & 15)?;
        }
    }

    /// A struct's small integers and booleans, by field id.
    pub fn numbers(&mut self) -> Option<[Option<i64>; 8]> {
        let mut numbers = [None; 8];
        self.fields(&mut |thrift, id, kind| {
            match (id, kind) {
                (0..8, I32) => numbers[id as usize] = Some(thrift.int()?),
                (0..8, TRUE | FALSE) => numbers[id as usize] = Some((kind == TRUE).into()),
                _ => thrift.skip(kind)?,
            }
            Some(())
        })?;
        Some(numbers)
    }

    /// A list's length and the type of its items.
    pub fn list(&mut self) -> Option<(u64, u8)> {
        let header = self.byte()?;
        let length = if header >> 4 == 15 { self.varint()? } else { (header >> 4).into() };
        (length <= self.rest.len() as u64).then_some((length, header & 15))
    }

    pub fn int(&mut self) -> Option<i64> {
        self.varint().map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    pub fn skip(&mut self, kind: u8) -> Option<()> {
        self.skip_within(kind, MAX_DEPTH)
    }

    fn skip_within(&mut self, kind: u8, depth: u8) -> Option<()> {
        let depth = depth.checked_sub(1)?;
        match kind {
            TRUE | FALSE => Some(()),
            BYTE => self.advance(1),
            I16 | I32 | I64 => {
                self.varint()?;
                Some(())
            }
            DOUBLE => self.advance(8),
            BINARY => self.varint().and_then(|length| self.advance(length)),
            LIST | SET => match self.list()? {
                (length, TRUE | FALSE) => self.advance(length),
                (length, item) => (0..length).try_for_each(|_| self.skip_within(item, depth)),
            },
            STRUCT => self.fields(&mut |thrift, _, kind| thrift.skip_within(kind, depth)),
            _ => None,
        }
    }

    pub fn varint(&mut self) -> Option<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(value);
            }
        }
        None
    }

    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    fn advance(&mut self, count: u64) -> Option<()> {
        self.rest = self.rest.get(usize::try_from(count).ok()?..)?;
        Some(())
    }
}
