//! Single values, from their bytes to a cell.

use rowgate_dates::{NANOS_PER_MILLI, format as iso};
use rowgate_sdk::{Cell, Result};
use rowgate_values::float::widen_single;
use rowgate_values::records::Sink;
use rowgate_values::{decimal, format, time};

use crate::cursor::{Cursor, Step, Stop};
use crate::types::Scalar;
use crate::{damaged, logical};

impl Scalar {
    /// Hands the next value to the sink, inlined for each kind of cell. Text is formatted in `scratch`.
    #[inline(always)]
    pub fn emit(&self, cursor: &mut Cursor<'_>, scratch: &mut String, sink: &mut impl Sink) -> Step {
        match *self {
            Self::Null => sink.take(Cell::Null),
            Self::Boolean => match cursor.array()? {
                [byte @ (0 | 1)] => sink.take(Cell::Bool(byte == 1)),
                _ => return Err(damaged("a boolean is neither true nor false").into()),
            },
            Self::Int => sink.take(Cell::Int(cursor.int()?.into())),
            Self::Long => sink.take(Cell::Int(cursor.long()?)),
            Self::Float => sink.take(Cell::Float(widen_single(f32::from_le_bytes(cursor.array()?)))),
            Self::Double => sink.take(Cell::Float(f64::from_le_bytes(cursor.array()?))),
            Self::Bytes => sink.take(Cell::Bytes(cursor.bytes()?)),
            Self::String => sink.take(Cell::String(cursor.text()?)),
            Self::Fixed(size) => sink.take(Cell::Bytes(cursor.fixed(size)?)),
            Self::Enum(ref symbols) => sink.take(Cell::String(cursor.choice(symbols)?)),
            Self::Decimal { scale, size } => {
                let bytes = if let Some(size) = size { cursor.fixed(size)? } else { cursor.bytes()? };
                sink.take(Cell::Decimal(decimal(bytes, scale, scratch)?));
            }
            Self::BigDecimal => sink.take(Cell::Decimal(big_decimal(cursor.bytes()?, scratch)?)),
            Self::Uuid => {
                scratch.clear();
                format::uuid(scratch, cursor.fixed(16)?);
                sink.take(Cell::String(scratch));
            }
            Self::Date => sink.take(Cell::Date(cursor.int()?)),
            Self::Time { tick } => {
                let time = time::of_day(cursor.long()?, tick);
                sink.take(time.ok_or_else(|| damaged("a time of day lies outside the day"))?);
            }
            Self::Timestamp { tick, zoned: false } => sink.take(Cell::Timestamp(time::nanos(cursor.long()?, tick))),
            Self::Timestamp { tick, zoned: true } => sink.take(Cell::TimestampTz(time::nanos(cursor.long()?, tick))),
            Self::Duration => {
                let mut part = || cursor.array().map(|bytes| i64::from(u32::from_le_bytes(bytes)));
                scratch.clear();
                iso::interval(scratch, part()?, part()?, part()? * NANOS_PER_MILLI);
                sink.take(Cell::String(scratch));
            }
        }
        Ok(())
    }
}

fn decimal<'s>(bytes: &[u8], scale: i8, out: &'s mut String) -> Result<&'s str> {
    out.clear();
    match decimal::from_big_endian(out, bytes, scale) {
        Some(()) => Ok(out),
        None if bytes.is_empty() => Err(damaged("a decimal has no bytes")),
        None => Err(logical::too_many_digits()),
    }
}

/// Its bytes hold the unscaled number's bytes, and then the scale.
fn big_decimal<'s>(bytes: &[u8], out: &'s mut String) -> Result<&'s str> {
    let mut inner = Cursor::new(bytes);
    let mut parts = || Ok::<_, Stop>((inner.bytes()?, inner.int()?, inner.left()));
    let Ok((unscaled, scale, 0)) = parts() else { return Err(damaged("a big-decimal is not a number and a scale")) };
    decimal(unscaled, scale.try_into().map_err(|_| logical::too_many_digits())?, out)
}
