//! A cell as a module hands it over, and the value that it stands for.

use crate::calendar::{NANOS_PER_DAY, NANOS_PER_SECOND};
use crate::problem::{Problem, Result};
use crate::spell;

/// The ABI's numbers for the kinds of cell.
pub mod kind {
    pub const NULL: u32 = 0;
    pub const RAW: u32 = 1;
    pub const STRING: u32 = 2;
    pub const NUMBER: u32 = 3;
    pub const GAP: u32 = 4;
    pub const ERROR: u32 = 5;
    pub const UNCACHED: u32 = 6;
    pub const BOOL: u32 = 7;
    pub const INT: u32 = 8;
    pub const FLOAT: u32 = 9;
    pub const DECIMAL: u32 = 10;
    pub const DATE: u32 = 11;
    pub const TIME: u32 = 12;
    pub const TIMESTAMP: u32 = 13;
    pub const TIMESTAMP_TZ: u32 = 14;
    pub const DURATION: u32 = 15;
    pub const BYTES: u32 = 16;
    pub const JSON: u32 = 17;
    pub const STRAY_QUOTE: u32 = 18;
    pub const BAD_ROW: u32 = 19;
}

/// A cell as it lies in a module's memory.
pub type Slot = [u8; 8];

/// An address, a length and a kind.
#[derive(Clone, Copy, PartialEq)]
pub struct Cell(u64);

impl Cell {
    pub const NULL: Self = Self(0);
    const LENGTH_BITS: u32 = 27;

    #[inline(always)]
    pub fn of(slot: Slot) -> Self {
        Self(u64::from_le_bytes(slot))
    }

    pub fn new(kind: u32, address: usize, length: usize) -> Self {
        Self(u64::from(kind << Self::LENGTH_BITS | length as u32) << 32 | address as u64)
    }

    pub fn slot(self) -> Slot {
        self.0.to_le_bytes()
    }

    #[inline(always)]
    pub fn kind(self) -> u32 {
        (self.0 >> (32 + Self::LENGTH_BITS)) as u32
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        (self.0 >> 32) as usize & ((1 << Self::LENGTH_BITS) - 1)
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
            kind::TIMESTAMP_TZ => Value::Timestamp { nanos: nanos()?, zoned: true },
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

#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Null,
    Raw(&'a str),
    String(&'a str),
    Number(&'a str),
    Decimal(&'a str),
    Json(&'a str),
    Error(&'a str),
    Uncached,
    Bytes(&'a [u8]),
    Bool(bool),
    Int(i64),
    Float(f64),
    Date(i32),
    Time(i64),
    Timestamp { nanos: i128, zoned: bool },
    Duration(i128),
}

impl Value<'_> {
    /// Text as it was written, and anything else in its JSON spelling.
    pub fn spell(self, out: &mut Vec<u8>) {
        match self {
            Self::Null | Self::Uncached => {}
            Self::Raw(text)
            | Self::String(text)
            | Self::Number(text)
            | Self::Decimal(text)
            | Self::Json(text)
            | Self::Error(text) => out.extend_from_slice(text.as_bytes()),
            Self::Bytes(bytes) => spell::bytes(out, bytes),
            Self::Bool(value) => spell::boolean(out, value),
            Self::Int(value) => spell::int(out, value),
            Self::Float(value) => spell::float(out, value),
            Self::Date(days) => spell::date(out, days.into()),
            Self::Time(nanos) => spell::time(out, nanos),
            Self::Timestamp { nanos, zoned } => spell::timestamp(out, nanos, zoned),
            Self::Duration(nanos) => spell::duration(out, nanos),
        }
    }

    pub fn spelt(self) -> String {
        let mut out = Vec::new();
        self.spell(&mut out);
        String::from_utf8(out).expect("every spelling is UTF-8")
    }
}
