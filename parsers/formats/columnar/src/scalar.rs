//! Single values that need converting on their way to a cell.

use arrow_data::ArrayData;
use arrow_schema::{DataType, TimeUnit};
use rowgate_dates::{MILLIS_PER_DAY, NANOS_PER_DAY, NANOS_PER_MILLI, format as iso};
use rowgate_sdk::{Cell, Result};
use rowgate_values::float::{widen_half, widen_single};
use rowgate_values::records::Sink;
use rowgate_values::time::{self, nanos};
use rowgate_values::{decimal, format};

use crate::period::Frequency;
use crate::view::{Blobs, Ints, buffer};
use crate::{columns, damaged};

const SECOND: u32 = 1_000_000_000;

/// `tick` is the length of the stored unit, in nanoseconds.
#[repr(u8)]
pub enum Scalar<'a> {
    Flag(Ints<'a>),
    Unsigned(Ints<'a>),
    Half(&'a [[u8; 2]]),
    Single(&'a [[u8; 4]]),
    SmallDecimal { values: Ints<'a>, scale: i8 },
    Decimal { values: Blobs<'a>, scale: i8, big_endian: bool },
    Days(Ints<'a>),
    DateMillis(Ints<'a>),
    Time { values: Ints<'a>, tick: u32 },
    Timestamp { values: Ints<'a>, tick: u32, zoned: bool },
    Int96 { values: &'a [[u8; 12]], zoned: bool },
    Duration { values: Ints<'a>, tick: u32 },
    Interval(Blobs<'a>),
    Period(Ints<'a>, Frequency),
    Uuid(Blobs<'a>),
    Bytes(Blobs<'a>),
}

impl<'a> Scalar<'a> {
    pub fn new(meaning: &DataType, extension: Option<&str>, data: &'a ArrayData) -> Option<Self> {
        use DataType::*;
        let (stored, bytes, values) = (data.data_type(), buffer(data, 0), Ints::of(data, true));
        Some(match meaning {
            UInt64 => Self::Unsigned(values),
            Float16 => Self::Half(bytes.as_chunks().0),
            Float32 => Self::Single(bytes.as_chunks().0),
            &(Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale)) => {
                match stored.primitive_width() {
                    Some(4 | 8) => Self::SmallDecimal { values, scale },
                    width => Self::Decimal { values: Blobs::of(data), scale, big_endian: width.is_none() },
                }
            }
            Date32 | Date64 if stored.primitive_width() == Some(4) => Self::Days(values),
            Date64 => Self::DateMillis(values),
            Time32(unit) | Time64(unit) => Self::Time { values, tick: tick(*unit) },
            Timestamp(unit, zone) => {
                let zoned = columns::is_zoned(zone.as_deref());
                match stored {
                    FixedSizeBinary(12) => Self::Int96 { values: bytes.as_chunks().0, zoned },
                    _ => Self::Timestamp { values, tick: tick(*unit), zoned },
                }
            }
            Duration(unit) => Self::Duration { values, tick: tick(*unit) },
            Interval(_) => Self::Interval(Blobs::of(data)),
            FixedSizeBinary(16) if extension == Some(columns::UUID) => Self::Uuid(Blobs::of(data)),
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Self::Bytes(Blobs::of(data)),
            _ => return None,
        })
    }

    /// Hands the value to the sink, inlined for each kind of cell. Text is formatted in `scratch`.
    #[inline(always)]
    pub fn emit(&self, row: usize, scratch: &mut String, sink: &mut impl Sink) -> Result {
        match self {
            Self::Flag(values) => sink.take(Cell::Bool(values.get(row) != 0)),
            Self::Unsigned(values) => match values.get(row) {
                value @ 0.. => sink.take(Cell::Int(value)),
                value => sink.take(Cell::Number(itoa::Buffer::new().format(value.cast_unsigned()))),
            },
            Self::Half(values) => sink.take(Cell::Float(widen_half(u16::from_le_bytes(values[row])))),
            Self::Single(values) => sink.take(Cell::Float(widen_single(f32::from_le_bytes(values[row])))),
            Self::SmallDecimal { values, scale } => {
                scratch.clear();
                format::decimal(scratch, itoa::Buffer::new().format(values.get(row)), *scale);
                sink.take(Cell::Decimal(scratch));
            }
            Self::Decimal { values, scale, big_endian } => {
                sink.take(Cell::Decimal(decimal(values.get(row), *scale, *big_endian, scratch)?));
            }
            Self::Days(values) => sink.take(Cell::Date(values.get(row) as i32)),
            Self::DateMillis(values) => {
                let millis = values.get(row);
                match i32::try_from(millis / MILLIS_PER_DAY) {
                    Ok(days) if millis % MILLIS_PER_DAY == 0 => sink.take(Cell::Date(days)),
                    // The format forbids a time of day here, but some writers store one.
                    _ => sink.take(Cell::Timestamp(i128::from(millis) * i128::from(NANOS_PER_MILLI))),
                }
            }
            Self::Time { values, tick } => {
                let time = time::of_day(values.get(row), *tick);
                sink.take(time.ok_or_else(|| damaged("a time of day lies outside the day"))?);
            }
            // The only count that rowgate's types cannot hold.
            Self::Timestamp { values, tick: SECOND, .. } | Self::Duration { values, tick: SECOND }
                if values.get(row) == i64::MIN =>
            {
                return Err(damaged("a count of seconds is out of range"));
            }
            Self::Timestamp { values, tick, zoned } => timestamp(nanos(values.get(row), *tick), *zoned, sink),
            Self::Int96 { values, zoned } => timestamp(int96(&values[row]), *zoned, sink),
            Self::Duration { values, tick } => sink.take(Cell::Duration(nanos(values.get(row), *tick))),
            Self::Interval(values) => sink.take(Cell::String(interval(values.get(row), scratch))),
            Self::Period(values, frequency) => sink.take(period(values.get(row), *frequency, scratch)?),
            Self::Uuid(values) => {
                scratch.clear();
                format::uuid(scratch, values.get(row));
                sink.take(Cell::String(scratch));
            }
            Self::Bytes(values) => sink.take(Cell::Bytes(values.get(row))),
        }
        Ok(())
    }
}

fn tick(unit: TimeUnit) -> u32 {
    match unit {
        TimeUnit::Second => SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    }
}

#[inline(always)]
fn timestamp(nanos: i128, zoned: bool, sink: &mut impl Sink) {
    if zoned { sink.take(Cell::TimestampTz(nanos)) } else { sink.take(Cell::Timestamp(nanos)) }
}

/// Nanoseconds within the day, then a Julian day.
fn int96(value: &[u8; 12]) -> i128 {
    const JULIAN_DAY_OF_1970: i128 = 2_440_588;
    const MICROS_RANGE: i128 = 1000 << 64;
    let [time @ .., d0, d1, d2, d3] = *value;
    let (time, day) = (i64::from_le_bytes(time), i32::from_le_bytes([d0, d1, d2, d3]));
    let nanos = (i128::from(day) - JULIAN_DAY_OF_1970) * i128::from(NANOS_PER_DAY) + i128::from(time);
    // Spark's 64-bit count of microseconds wraps round when it adds the Julian offset to its very latest dates.
    let lowest = -MICROS_RANGE / 2;
    if time <= 0 && (lowest - JULIAN_DAY_OF_1970 * i128::from(NANOS_PER_DAY)..lowest).contains(&nanos) {
        return nanos + MICROS_RANGE;
    }
    nanos
}

fn decimal<'s>(bytes: &[u8], scale: i8, big_endian: bool, out: &'s mut String) -> Result<&'s str> {
    out.clear();
    match bytes.try_into() {
        Ok(bytes) if !big_endian => decimal::from_i128(out, i128::from_le_bytes(bytes), scale),
        _ => {
            let reversed = (!big_endian).then(|| Vec::from_iter(bytes.iter().rev().copied()));
            decimal::from_big_endian(out, reversed.as_deref().unwrap_or(bytes), scale)
                .ok_or_else(|| damaged("a decimal has no bytes, or over 32"))?;
        }
    }
    Ok(out)
}

#[inline(never)]
fn period(ordinal: i64, frequency: Frequency, out: &mut String) -> Result<Cell<'_>> {
    /// How pandas holds a missing period.
    const NOT_A_TIME: i64 = i64::MIN;
    if ordinal == NOT_A_TIME {
        return Ok(Cell::Null);
    }
    out.clear();
    frequency.format(ordinal, out).ok_or_else(|| damaged("a period is out of range"))?;
    Ok(Cell::String(out))
}

/// The width tells Arrow's three kinds and Parquet's one apart.
fn interval<'s>(bytes: &[u8], out: &'s mut String) -> &'s str {
    let signed = |word: &[u8; 4]| i64::from(i32::from_le_bytes(*word));
    let unsigned = |word: &[u8; 4]| i64::from(u32::from_le_bytes(*word));
    let (months, days, nanos) = match bytes.as_chunks().0 {
        [months] => (signed(months), 0, 0),
        [days, millis] => (0, signed(days), signed(millis) * NANOS_PER_MILLI),
        [months, days, millis] => (unsigned(months), unsigned(days), unsigned(millis) * NANOS_PER_MILLI),
        [months, days, low, high] => (signed(months), signed(days), signed(high) << 32 | unsigned(low)),
        _ => unreachable!("the schema admits no other width"),
    };
    out.clear();
    iso::interval(out, months, days, nanos);
    out
}
