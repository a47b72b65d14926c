//! A result's columns and their types.

use arrow_schema::{DataType, Field, TimeUnit};
use serde::{Deserialize, Serialize};

use super::nested::Nested;
use crate::value::inner::Stated;
use crate::value::number::{NARROW_DECIMAL, WIDE_DECIMAL};

/// The column that `row_numbers` adds.
pub const ROW_NUMBER: &str = "_row";
/// The column that a pattern in `member` adds.
pub const MEMBER_NAME: &str = "_member";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Column {
    pub name: String,
    pub kind: Type,
    /// JSON writes these ints as strings.
    pub big_ints: bool,
    /// For json whose arrays are lists, structs or maps, and not text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nested: Option<Nested>,
}

impl Column {
    pub fn new(name: impl Into<String>, kind: Type) -> Self {
        Self { name: name.into(), kind, big_ints: false, nested: None }
    }

    pub fn field(&self) -> Field {
        self.nested.as_ref().unwrap_or(&Nested::Plain(self.kind)).field(&self.name)
    }

    /// How many types lie inside it.
    pub fn parts(&self) -> usize {
        self.nested.as_ref().map_or(0, Nested::parts)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Type {
    Bool,
    Int,
    Float,
    Decimal {
        precision: u8,
        scale: u8,
    },
    #[default]
    Text,
    Date,
    Time(Unit),
    Timestamp(Unit),
    TimestampTz(Unit),
    Duration(Unit),
    Bytes,
    Json,
}

/// Microseconds, which every tool reads, unless a value needs more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    Micros,
    Nanos,
}

impl Unit {
    pub fn nanos(self) -> i64 {
        match self {
            Self::Micros => 1000,
            Self::Nanos => 1,
        }
    }

    fn arrow(self) -> TimeUnit {
        match self {
            Self::Micros => TimeUnit::Microsecond,
            Self::Nanos => TimeUnit::Nanosecond,
        }
    }
}

impl Type {
    #[rustfmt::skip]
    pub const ONE_OF_EACH: [Self; 12] = [
        Self::Bool, Self::Int, Self::Float, Self::Decimal { precision: 1, scale: 0 }, Self::Text, Self::Date,
        Self::Time(Unit::Micros), Self::Timestamp(Unit::Micros), Self::TimestampTz(Unit::Micros),
        Self::Duration(Unit::Micros), Self::Bytes, Self::Json,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::Decimal { .. } => "decimal",
            Self::Text => "text",
            Self::Date => "date",
            Self::Time(_) => "time",
            Self::Timestamp(_) => "timestamp",
            Self::TimestampTz(_) => "timestamptz",
            Self::Duration(_) => "duration",
            Self::Bytes => "bytes",
            Self::Json => "json",
        }
    }

    pub fn arrow(self) -> DataType {
        match self {
            Self::Bool => DataType::Boolean,
            Self::Int => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Decimal { precision: precision @ ..=NARROW_DECIMAL, scale } => {
                DataType::Decimal128(precision, scale as i8)
            }
            Self::Decimal { precision, scale } => DataType::Decimal256(precision, scale as i8),
            Self::Text | Self::Json => DataType::Utf8,
            Self::Date => DataType::Date32,
            Self::Time(unit) => DataType::Time64(unit.arrow()),
            Self::Timestamp(unit) => DataType::Timestamp(unit.arrow(), None),
            Self::TimestampTz(unit) => DataType::Timestamp(unit.arrow(), Some("UTC".into())),
            Self::Duration(unit) => DataType::Duration(unit.arrow()),
            Self::Bytes => DataType::Binary,
        }
    }

    /// For reading a value of this type out of a json cell.
    pub(crate) fn stated(self) -> Option<Stated> {
        Some(match self {
            Self::Int => Stated::Int,
            Self::Float => Stated::Float,
            Self::Decimal { .. } => Stated::Decimal,
            Self::Date => Stated::Date,
            Self::Time(_) => Stated::Time,
            Self::Timestamp(_) | Self::TimestampTz(_) => Stated::Timestamp,
            Self::Duration(_) => Stated::Duration,
            Self::Bytes => Stated::Bytes,
            Self::Bool | Self::Text | Self::Json => return None,
        })
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float | Self::Decimal { .. })
    }

    pub fn is_valid(self) -> bool {
        match self {
            Self::Decimal { precision, scale } => (1..=WIDE_DECIMAL).contains(&precision) && scale <= precision,
            _ => true,
        }
    }
}
