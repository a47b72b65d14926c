//! Datatypes: what an element's bytes mean.

use std::collections::BTreeMap;
use std::rc::Rc;

use rowgate_dates::{NANOS_PER_DAY, NANOS_PER_MILLI, NANOS_PER_SECOND};
use rowgate_sdk::{Error, Limit, Result};

use super::fields::{Fields, until_nul, width_for};
use super::number::{Float, Int};
use crate::damaged;

/// Its size is never 0, and every part of it lies within that size.
pub struct Datatype {
    pub size: usize,
    pub class: Class,
    /// What it holds that is not read, at any depth.
    pub unread: Option<&'static str>,
}

pub enum Class {
    Int(Int),
    /// A bit field. One of a single byte is PyTables' bool.
    Bits(Int),
    /// The enum of `FALSE` and `TRUE` that h5py writes.
    Bool(Int),
    Enum(Int, BTreeMap<i128, String>),
    Float {
        layout: Float,
        is_big_endian: bool,
    },
    Time(Int, Clock),
    Text {
        padding: Padding,
        is_utf8: bool,
    },
    HeapText {
        is_utf8: bool,
    },
    /// PyTables' `VLUnicodeAtom`: a list of code points.
    CodePoints(Int),
    Opaque,
    Compound(Vec<Member>),
    /// One dimension of an array, which has as many items as fill it.
    Array(Rc<Datatype>),
    List(Rc<Datatype>),
    /// It is not read. The text says what it holds.
    Unread(&'static str),
}

pub struct Member {
    pub name: String,
    pub offset: usize,
    pub datatype: Rc<Datatype>,
}

#[derive(Clone, Copy)]
pub enum Padding {
    EndsAtNul,
    Nuls,
    Spaces,
}

/// What an integer counts. A `tick` is in nanoseconds.
#[derive(Clone, Copy)]
pub enum Clock {
    Timestamp {
        tick: i64,
        is_utc: bool,
    },
    Duration {
        tick: i64,
    },
    /// Days, of which 1970-01-01 is number `epoch`.
    Date {
        epoch: i32,
    },
    /// PyTables' `Time64`: seconds in the high half, and microseconds in the low.
    Timeval,
}

impl Clock {
    /// For NumPy's `datetime64` or `timedelta64` in a unit such as `ns`.
    pub fn numpy(unit: &str, is_duration: bool, is_utc: bool) -> Option<Self> {
        let tick = match unit {
            "D" if !is_duration => return Some(Self::Date { epoch: 0 }),
            "D" => NANOS_PER_DAY,
            "h" => 3600 * NANOS_PER_SECOND,
            "m" => 60 * NANOS_PER_SECOND,
            "s" => NANOS_PER_SECOND,
            "ms" => NANOS_PER_MILLI,
            "us" => 1000,
            "ns" => 1,
            _ => return None,
        };
        Some(if is_duration { Self::Duration { tick } } else { Self::Timestamp { tick, is_utc } })
    }
}

impl Datatype {
    pub fn new(size: usize, class: Class) -> Rc<Self> {
        let unread = match &class {
            Class::Unread(what) => Some(*what),
            Class::Array(item) | Class::List(item) => item.unread,
            Class::Compound(members) => members.iter().find_map(|member| member.datatype.unread),
            _ => None,
        };
        Rc::new(Self { size, class, unread })
    }

    /// `depth` is how many more levels may be nested in it.
    pub fn parse(fields: &mut Fields<'_>, depth: u64) -> Result<Rc<Self>> {
        let (first, flags, size) = (fields.uint(1)?, fields.uint(3)?, fields.uint(4)? as usize);
        let (class, version, is_big_endian) = (first & 15, first >> 4, flags & 1 != 0);
        if size == 0 || !(1..=5).contains(&version) {
            return Err(impossible());
        }
        let class = match class {
            0 | 4 => {
                let (offset, precision) = (fields.uint(2)? as u32, fields.uint(2)? as u32);
                match (Int { is_big_endian, is_signed: class == 0 && flags & 8 != 0, offset, precision }) {
                    int if !int.fits(size) => Class::Unread("integers of an unusual width"),
                    int if class == 0 => Class::Int(int),
                    int => Class::Bits(int),
                }
            }
            1 => float(fields, flags, size)?,
            2 => match (size, Int { is_big_endian, ..Int::signed(fields.uint(2)? as u32) }) {
                (4, int @ Int { precision: 32, .. }) => {
                    Class::Time(int, Clock::Timestamp { tick: NANOS_PER_SECOND, is_utc: true })
                }
                (8, int @ Int { precision: 64, .. }) => Class::Time(int, Clock::Timeval),
                _ => Class::Unread("times of an unusual width"),
            },
            3 => {
                let padding = [Padding::EndsAtNul, Padding::Nuls, Padding::Spaces].get((flags & 15) as usize);
                Class::Text { padding: *padding.ok_or_else(impossible)?, is_utf8: flags >> 4 & 15 == 1 }
            }
            5 => opaque(until_nul(fields.take(flags & 0xFF)?), size),
            6 => compound(fields, version, flags & 0xFFFF, size, deeper(depth, 1)?)?,
            7 => Class::Unread("references"),
            8 => enumeration(fields, version, flags & 0xFFFF, size, deeper(depth, 1)?)?,
            9 => match Self::parse(fields, deeper(depth, 1)?)? {
                _ if size as u64 != 8 + fields.widths.address => return Err(impossible()),
                _ if flags & 15 == 1 => Class::HeapText { is_utf8: flags >> 8 & 15 == 1 },
                item => Class::List(item),
            },
            10 => {
                let rank = fields.uint(1)?;
                fields.skip(if version < 3 { 3 } else { 0 })?;
                let dimensions = fields.take(4 * rank)?;
                fields.skip(if version < 3 { 4 * rank } else { 0 })?;
                let array = array(dimensions, Self::parse(fields, deeper(depth, rank.max(1))?)?)?;
                return if array.size == size { Ok(array) } else { Err(impossible()) };
            }
            // A complex number, named as h5py names the compound that it writes for one.
            11 => match Self::parse(fields, deeper(depth, 1)?)? {
                part if flags & 7 == 1 && part.size.checked_mul(2) == Some(size) => {
                    let member = |name: &str, offset| Member { name: name.into(), offset, datatype: part.clone() };
                    Class::Compound(vec![member("r", 0), member("i", part.size)])
                }
                _ => Class::Unread("complex numbers of an unusual form"),
            },
            _ => return Err(impossible()),
        };
        Ok(Self::new(size, class))
    }
}

fn float(fields: &mut Fields<'_>, flags: u64, size: usize) -> Result<Class> {
    fields.skip(4)?;
    let mut part = || Ok::<_, Error>((fields.uint(1)? as u32, fields.uint(1)? as u32));
    let (exponent, mantissa) = (part()?, part()?);
    let (bias, normalisation, is_vax) = (fields.uint(4)? as u32, flags >> 4 & 3, flags & 0x40 != 0);
    let layout = Float { sign: (flags >> 8 & 0xFF) as u32, exponent, mantissa, bias, is_implied: normalisation == 2 };
    Ok(if layout.fits(size) && matches!(normalisation, 0 | 2) && !is_vax {
        Class::Float { layout, is_big_endian: flags & 1 != 0 }
    } else {
        Class::Unread("floats of an unusual form")
    })
}

/// h5py stores NumPy's dates as opaque values, with a tag such as `NUMPY:<M8[ns]`.
fn opaque(tag: &[u8], size: usize) -> Class {
    match (tag.strip_prefix(b"NUMPY:"), size) {
        (Some([order @ (b'<' | b'>'), kind @ (b'M' | b'm'), b'8', b'[', unit @ .., b']']), 8) => {
            let int = Int { is_big_endian: *order == b'>', ..Int::signed(64) };
            let clock = str::from_utf8(unit).ok().and_then(|unit| Clock::numpy(unit, *kind == b'm', false));
            clock.map_or(Class::Unread("NumPy times in an unusual unit"), |clock| Class::Time(int, clock))
        }
        _ => Class::Opaque,
    }
}

fn compound(fields: &mut Fields<'_>, version: u64, count: u64, size: usize, depth: u64) -> Result<Class> {
    let (mut members, mut filled) = (Vec::new(), 0);
    for _ in 0..count {
        let name = fields.name(if version < 3 { 8 } else { 1 })?;
        let offset = fields.uint(if version < 3 { 4 } else { width_for(size as u64) })?;
        // Before there was a class for arrays, a member could have up to four dimensions.
        let mut dimensions: &[u8] = &[];
        if version == 1 {
            let shape = fields.take(28)?;
            dimensions = shape[12..].get(..4 * usize::from(shape[0])).ok_or_else(impossible)?;
        }
        let datatype = array(dimensions, Datatype::parse(fields, deeper(depth, dimensions.len() as u64 / 4)?)?)?;
        filled += datatype.size as u64;
        if filled.max(offset + datatype.size as u64) > size as u64 {
            return Err(impossible());
        }
        members.push(Member { name, offset: offset as usize, datatype });
    }
    Ok(Class::Compound(members))
}

fn enumeration(fields: &mut Fields<'_>, version: u64, count: u64, size: usize, depth: u64) -> Result<Class> {
    let base = Datatype::parse(fields, depth)?;
    let names = (0..count).map(|_| fields.name(if version < 3 { 8 } else { 1 })).collect::<Result<Vec<_>>>()?;
    let codes = fields.take(count * size as u64)?;
    let int = match base.class {
        Class::Int(int) | Class::Bits(int) if base.size == size => int,
        _ => return Err(impossible()),
    };
    let mut labels = BTreeMap::new();
    labels.extend(codes.chunks(size).map(|code| int.get(code)).zip(names));
    let is_bool = labels.iter().map(|(code, label)| (*code, &**label)).eq([(0, "FALSE"), (1, "TRUE")]);
    Ok(if is_bool { Class::Bool(int) } else { Class::Enum(int, labels) })
}

/// Wraps `item` in an array for each of the four-byte `dimensions`.
fn array(dimensions: &[u8], item: Rc<Datatype>) -> Result<Rc<Datatype>> {
    dimensions.as_chunks().0.iter().rev().try_fold(item, |item, count| {
        let size = u32::from_le_bytes(*count).checked_mul(item.size as u32).filter(|size| *size > 0);
        Ok(Datatype::new(size.ok_or_else(impossible)? as usize, Class::Array(item)))
    })
}

fn deeper(depth: u64, levels: u64) -> Result<u64> {
    depth.checked_sub(levels).ok_or_else(|| Error::limit_exceeded(Limit::Nesting, "a datatype is nested too deeply"))
}

fn impossible() -> Error {
    damaged("a datatype is impossible")
}
