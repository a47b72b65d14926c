//! A cell as a module hands it over, and the value that it stands for.

use crate::model::problem::{Problem, Result};
use crate::protocol::abi::{LENGTH_BITS, kind};
use crate::value::Value;
use crate::value::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND};

/// A cell as it lies in a module's memory.
pub type RawCell = [u8; 8];

/// An address, a length and a kind.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell(u64);

impl Cell {
    pub const NULL: Self = Self(0);

    #[inline(always)]
    pub fn of(slot: RawCell) -> Self {
        Self(u64::from_le_bytes(slot))
    }

    pub fn new(kind: u32, address: usize, length: usize) -> Self {
        Self(u64::from(kind << LENGTH_BITS | length as u32) << 32 | address as u64)
    }

    pub fn slot(self) -> RawCell {
        self.0.to_le_bytes()
    }

    #[inline(always)]
    pub fn kind(self) -> u32 {
        (self.0 >> (32 + LENGTH_BITS)) as u32
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        (self.0 >> 32) as usize & ((1 << LENGTH_BITS) - 1)
    }

    /// Its range was checked when its batch came in.
    #[inline(always)]
    pub fn bytes(self, memory: &[u8]) -> &[u8] {
        &memory[self.address()..self.address() + self.length()]
    }

    #[inline(always)]
    pub fn is_text(self) -> bool {
        1 << self.kind() & (1_u32 << kind::RAW | 1 << kind::STRING | 1 << kind::STRAY_QUOTE) != 0
    }

    /// Whether it shows nothing in a grid.
    #[inline(always)]
    pub fn is_blank(self) -> bool {
        matches!(self.kind(), kind::NULL | kind::GAP) || (self.length() == 0 && self.is_text())
    }

    #[inline]
    pub fn value(self, memory: &[u8]) -> Result<Value<'_>> {
        let bytes = self.bytes(memory);
        let text = || simdutf8::basic::from_utf8(bytes).map_err(|_| invalid_utf8());
        let nanos = || {
            let nanos = i128::from_le_bytes(sized(bytes)?);
            let most = i128::from(i64::MAX) * i128::from(NANOS_PER_SECOND);
            if (-most..=most).contains(&nanos) { Ok(nanos) } else { Err(out_of_range()) }
        };
        Ok(match self.kind() {
            kind::NULL => Value::Null,
            kind::RAW | kind::STRAY_QUOTE | kind::BAD_ROW => Value::Raw(text()?),
            kind::STRING => Value::String(text()?),
            kind::NUMBER => Value::Number(text()?),
            kind::DECIMAL => Value::Decimal(text()?),
            kind::JSON => Value::Json(text()?),
            kind::ERROR => Value::Error(text()?),
            kind::UNCACHED => Value::Uncached,
            kind::BYTES => Value::Bytes(bytes),
            kind::BOOL => match sized(bytes)? {
                [byte @ (0 | 1)] => Value::Bool(byte == 1),
                _ => return Err(out_of_range()),
            },
            kind::INT => Value::Int(i64::from_le_bytes(sized(bytes)?)),
            kind::FLOAT => Value::Float(f64::from_le_bytes(sized(bytes)?)),
            kind::DATE => Value::Date(i32::from_le_bytes(sized(bytes)?)),
            kind::TIME => match i64::from_le_bytes(sized(bytes)?) {
                nanos @ 0..NANOS_PER_DAY => Value::Time(nanos),
                _ => return Err(out_of_range()),
            },
            kind::TIMESTAMP => Value::Timestamp { nanos: nanos()?, zoned: false },
            kind::TIMESTAMPTZ => Value::Timestamp { nanos: nanos()?, zoned: true },
            kind::DURATION => Value::Duration(nanos()?),
            _ => return Err(Problem::parser_failed("sent a cell of an unknown kind")),
        })
    }
}

pub fn sized<const N: usize>(bytes: &[u8]) -> Result<[u8; N]> {
    bytes.try_into().map_err(|_| Problem::parser_failed("sent a cell of the wrong length for its kind"))
}

pub fn invalid_utf8() -> Problem {
    Problem::parser_failed("sent text that is not UTF-8")
}

fn out_of_range() -> Problem {
    Problem::parser_failed("sent a value that is out of range for its kind")
}
