//! A column's values, ready to be spelt one row at a time.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, BinaryArray, StringArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, ScalarBuffer, i256};

use super::column::Type;
use crate::value::format;
use crate::value::number::NARROW_DECIMAL;

pub enum Values<'a> {
    Bool(&'a BooleanBuffer),
    Int(ScalarBuffer<i64>),
    Float(ScalarBuffer<f64>),
    Decimal(ScalarBuffer<i128>, u8),
    WideDecimal(ScalarBuffer<i256>, u8),
    Date(ScalarBuffer<i32>),
    /// These three come with the nanoseconds in their unit.
    Time(ScalarBuffer<i64>, i64),
    Timestamp(ScalarBuffer<i64>, i64, bool),
    Duration(ScalarBuffer<i64>, i64),
    Text(&'a StringArray),
    Json(&'a StringArray),
    Bytes(&'a BinaryArray),
}

impl<'a> Values<'a> {
    pub fn of(array: &'a ArrayRef, kind: Type) -> Self {
        fn numbers<T: ArrowNativeType>(array: &ArrayRef) -> ScalarBuffer<T> {
            let data = array.to_data();
            ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
        }
        match kind {
            Type::Bool => Self::Bool(array.as_boolean().values()),
            Type::Int => Self::Int(array.as_primitive::<Int64Type>().values().clone()),
            Type::Float => Self::Float(array.as_primitive::<Float64Type>().values().clone()),
            Type::Decimal { precision: ..=NARROW_DECIMAL, scale } => Self::Decimal(numbers(array), scale),
            Type::Decimal { scale, .. } => Self::WideDecimal(numbers(array), scale),
            Type::Date => Self::Date(numbers(array)),
            Type::Time(unit) => Self::Time(numbers(array), unit.nanos()),
            Type::Timestamp(unit) => Self::Timestamp(numbers(array), unit.nanos(), false),
            Type::TimestampTz(unit) => Self::Timestamp(numbers(array), unit.nanos(), true),
            Type::Duration(unit) => Self::Duration(numbers(array), unit.nanos()),
            Type::Text => Self::Text(array.as_string()),
            Type::Json => Self::Json(array.as_string()),
            Type::Bytes => Self::Bytes(array.as_binary()),
        }
    }

    /// The value in `row`, with no quotes and nothing escaped.
    #[inline(always)]
    pub fn format(&self, row: usize, out: &mut Vec<u8>) {
        let nanos = |value: i64, unit: &i64| i128::from(value) * i128::from(*unit);
        match self {
            Self::Bool(values) => format::boolean(out, values.value(row)),
            Self::Int(values) => format::int(out, values[row]),
            Self::Float(values) => format::float(out, values[row]),
            Self::Decimal(values, scale) => format::decimal(out, itoa::Buffer::new().format(values[row]), *scale),
            Self::WideDecimal(values, scale) => format::decimal(out, &values[row].to_string(), *scale),
            Self::Date(values) => format::date(out, values[row].into()),
            Self::Time(values, unit) => format::time(out, values[row] * unit),
            Self::Timestamp(values, unit, zoned) => format::timestamp(out, nanos(values[row], unit), *zoned),
            Self::Duration(values, unit) => format::duration(out, nanos(values[row], unit)),
            Self::Text(values) | Self::Json(values) => out.extend_from_slice(values.value(row).as_bytes()),
            Self::Bytes(values) => format::bytes(out, values.value(row)),
        }
    }
}
