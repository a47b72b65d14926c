//! Single values, from their streams to a cell.

use std::rc::Rc;

use rowgate_dates::NANOS_PER_SECOND;
use rowgate_sdk::{Cell, Error, Result};
use rowgate_values::float::widen_single;
use rowgate_values::records::Sink;
use rowgate_values::{decimal, time};

use crate::blobs::Blobs;
use crate::calendar::Calendar;
use crate::runs::{Encoding, Runs, Sign};
use crate::stream::Stream;
use crate::stripe::{Part, Streams};
use crate::types::Primitive;
use crate::zone::{WriterZone, Zone};
use crate::{damaged, not_utf8};

pub enum Scalar {
    Boolean(Runs),
    Int(Runs),
    Float(Stream),
    Double(Stream),
    Text(Blobs),
    Binary(Blobs),
    Decimal { digits: Stream, scales: Runs, declared: i8 },
    DraftDecimal { values: Runs, scale: i8 },
    Date(Runs, Rc<Calendar>),
    Timestamp(Timestamps),
    Instant(Timestamps),
    Micros(Runs),
}

/// What values depend on besides their streams.
pub struct Context<'a> {
    pub is_draft: bool,
    pub calendar: &'a Rc<Calendar>,
    pub zone: WriterZone<'a>,
}

impl Scalar {
    pub fn open(primitive: Primitive, streams: &Streams, context: &mut Context<'_>) -> Result<Self> {
        let integers = || streams.integers(Part::Data, Sign::Signed);
        let calendar = context.calendar;
        let timestamps = |zone| {
            let fractions = streams.integers(Part::Secondary, Sign::Unsigned);
            Timestamps { seconds: integers(), fractions, zone, calendar: calendar.clone() }
        };
        Ok(match primitive {
            Primitive::Text => Self::Text(Blobs::open(streams, true)?),
            Primitive::Binary => Self::Binary(Blobs::open(streams, false)?),
            _ if streams.dictionary_size.is_some() => {
                return Err(damaged("a column that is not text has a dictionary"));
            }
            Primitive::Boolean => Self::Boolean(streams.runs(Part::Data, Encoding::Bits)),
            Primitive::Byte => Self::Int(streams.runs(Part::Data, Encoding::Bytes)),
            Primitive::Int => Self::Int(integers()),
            Primitive::Float => Self::Float(streams.open(Part::Data)),
            Primitive::Double => Self::Double(streams.open(Part::Data)),
            Primitive::Decimal { scale, is_short: true } if context.is_draft => {
                Self::DraftDecimal { values: streams.runs(Part::Data, Encoding::V2(Sign::Signed)), scale }
            }
            Primitive::Decimal { scale, .. } => {
                let scales = streams.integers(Part::Secondary, Sign::Signed);
                Self::Decimal { digits: streams.open(Part::Data), scales, declared: scale }
            }
            Primitive::Date => Self::Date(integers(), calendar.clone()),
            Primitive::Timestamp => Self::Timestamp(timestamps(context.zone.get()?)),
            Primitive::Instant => Self::Instant(timestamps(Zone::fixed(0))),
            Primitive::Micros => Self::Micros(integers()),
        })
    }

    /// Hands the next value to the sink, inlined for each kind of cell. Text is formatted in `scratch`.
    #[inline(always)]
    pub fn emit(&mut self, scratch: &mut String, sink: &mut impl Sink) -> Result {
        match self {
            Self::Boolean(bits) => sink.take(Cell::Bool(bits.next()? != 0)),
            Self::Int(values) => sink.take(Cell::Int(values.next()?)),
            Self::Float(stream) => sink.take(Cell::Float(widen_single(f32::from_le_bytes(stream.array()?)))),
            Self::Double(stream) => sink.take(Cell::Float(f64::from_le_bytes(stream.array()?))),
            Self::Text(blobs) => sink.take(Cell::String(str::from_utf8(blobs.next()?).map_err(|_| not_utf8())?)),
            Self::Binary(blobs) => sink.take(Cell::Bytes(blobs.next()?)),
            Self::Decimal { digits, scales, declared } => {
                sink.take(Cell::Decimal(spell(unscaled(digits)?, scales.next()?, *declared, scratch)?));
            }
            Self::DraftDecimal { values, scale } => {
                sink.take(Cell::Decimal(spell(values.next()?.into(), (*scale).into(), *scale, scratch)?));
            }
            Self::Date(days, calendar) => {
                let days = calendar.day(days.next()?).try_into().map_err(|_| damaged("a date is out of range"))?;
                sink.take(Cell::Date(days));
            }
            Self::Timestamp(values) => sink.take(Cell::Timestamp(values.next()?)),
            Self::Instant(values) => sink.take(Cell::TimestampTz(values.next()?)),
            Self::Micros(values) => sink.take(Cell::Timestamp(time::nanos(values.next()?, 1000))),
        }
        Ok(())
    }

    pub fn finish(&mut self) -> Result {
        match self {
            Self::Boolean(runs) | Self::Int(runs) | Self::Date(runs, _) | Self::Micros(runs) => runs.finish(),
            Self::Float(stream) | Self::Double(stream) => stream.finish(),
            Self::Text(blobs) | Self::Binary(blobs) => blobs.finish(),
            Self::Decimal { digits, scales, .. } => digits.finish().and_then(|()| scales.finish()),
            Self::DraftDecimal { values, .. } => values.finish(),
            Self::Timestamp(values) | Self::Instant(values) => {
                values.seconds.finish().and_then(|()| values.fractions.finish())
            }
        }
    }
}

/// A varint of up to 128 bits, with the sign in the lowest.
fn unscaled(stream: &mut Stream) -> Result<i128> {
    let (mut value, mut shift) = (0, 0);
    loop {
        let [byte] = stream.array()?;
        if shift == 126 && byte > 3 {
            return Err(too_many_digits());
        }
        value |= u128::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok((value >> 1).cast_signed() ^ -(value & 1).cast_signed());
        }
        shift += 7;
    }
}

/// Each value has its own scale, and Hive drops trailing zeros. They are put back, and no other digit is dropped.
fn spell(unscaled: i128, scale: i64, declared: i8, out: &mut String) -> Result<&str> {
    let scale: i8 = scale.try_into().map_err(|_| too_many_digits())?;
    out.clear();
    decimal::from_i128(out, unscaled, scale);
    let (places, declared) = (scale.max(0).unsigned_abs().into(), usize::from(declared.unsigned_abs()));
    if places == 0 && declared > 0 {
        out.push('.');
    }
    out.extend(std::iter::repeat_n('0', declared.saturating_sub(places)));
    let spare_zeros =
        out.bytes().rev().take(usize::saturating_sub(places, declared)).take_while(|digit| *digit == b'0');
    Ok(out[..out.len() - spare_zeros.count()].trim_end_matches('.'))
}

fn too_many_digits() -> Error {
    Error::unsupported_format("a decimal has more than 38 digits; export that column as a string")
}

pub struct Timestamps {
    /// Since the start of 2015 in the zone.
    seconds: Runs,
    fractions: Runs,
    zone: Zone,
    calendar: Rc<Calendar>,
}

impl Timestamps {
    /// What the zone's clocks showed, in nanoseconds since 1970.
    #[inline(always)]
    fn next(&mut self) -> Result<i128> {
        /// A fraction's three lowest bits say how many zeros were dropped from it.
        const FACTORS: [i64; 8] = [1, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
        const MOST_SECONDS: i64 = 1 << 62;
        let (seconds, fraction) = (self.seconds.next()?, self.fractions.next()?);
        // Arrow's writer stores a negative fraction before 1970.
        let nanos = (fraction >> 3).clamp(-NANOS_PER_SECOND, NANOS_PER_SECOND) * FACTORS[(fraction & 7) as usize];
        if nanos.abs() >= NANOS_PER_SECOND || !(-MOST_SECONDS..MOST_SECONDS).contains(&seconds) {
            return Err(damaged("a timestamp is out of range"));
        }
        let instant = seconds + self.zone.start_of_2015;
        // Java rounds milliseconds towards zero, so before 1970 it stores one second too many. Others follow it.
        let instant = instant - i64::from(instant < 0 && nanos >= 1_000_000);
        let shown = self.calendar.second(instant + self.zone.offset(instant));
        Ok(time::nanos(shown, NANOS_PER_SECOND as u32) + i128::from(nanos))
    }
}
