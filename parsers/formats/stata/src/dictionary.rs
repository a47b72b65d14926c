//! The header, and the description of each variable.

use rowgate_sdk::{Error, Limit, Limits, Result};
use rowgate_statistics::{Decoder, Source, damaged};

use crate::release::Release;

const OPENING: &[u8] = b"<stata_dta><header><release>";
const TIMESTAMP_BYTES: u64 = 18;
const MAP_BYTES: u64 = 14 * 8;

pub struct Dictionary {
    pub release: Release,
    pub is_big_endian: bool,
    /// Of observations.
    pub count: u64,
    pub fields: Vec<Field>,
}

pub struct Field {
    pub storage: Storage,
    /// Where it starts in a row.
    pub offset: usize,
    pub name: String,
    pub format: Vec<u8>,
    /// The name of its value labels.
    pub label_set: Vec<u8>,
    pub label: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    Byte,
    Int,
    Long,
    Float,
    Double,
    Text(u16),
    /// A reference to a long string.
    Strl,
    /// A view of a variable in another frame, which stores nothing here.
    Alias,
}

impl Dictionary {
    /// Leaves `source` at the data.
    pub fn read(source: &mut Source, decoder: &mut Decoder, limits: &Limits) -> Result<Self> {
        let release = read_release(source)?;
        let columns = source.unsigned(release.variable_number_bytes())?;
        release.tag(source, "</K><N>")?;
        let count = source.unsigned(release.observation_number_bytes())?;
        skip_rest_of_header(source, release)?;
        if columns > limits.columns {
            return Err(Error::limit_exceeded(Limit::Columns, format_args!("the file has {columns} variables")));
        }

        release.tag(source, "<variable_types>")?;
        let (mut fields, mut offset) = (Vec::new(), 0);
        for _ in 0..columns {
            let code = source.unsigned(if release.has_tags() { 2 } else { 1 })? as u16;
            let storage = Storage::of(code, release).ok_or_else(|| damaged(format_args!("there is no type {code}")))?;
            let (name, format, label_set, label) = Default::default();
            fields.push(Field { storage, offset, name, format, label_set, label });
            offset = offset.checked_add(storage.width()).ok_or_else(|| damaged("a row is too wide"))?;
        }
        release.tag(source, "</variable_types><varnames>")?;
        for field in &mut fields {
            field.name = decoder.string(until_nul(source.take(release.name_bytes())?))?;
            if field.name.is_empty() {
                return Err(damaged("a variable has no name"));
            }
        }
        release.tag(source, "</varnames><sortlist>")?;
        source.skip((columns + 1) * release.variable_number_bytes())?;
        release.tag(source, "</sortlist><formats>")?;
        for field in &mut fields {
            field.format = until_nul(source.take(release.format_bytes())?).into();
        }
        release.tag(source, "</formats><value_label_names>")?;
        for field in &mut fields {
            field.label_set = until_nul(source.take(release.name_bytes())?).into();
        }
        release.tag(source, "</value_label_names><variable_labels>")?;
        for field in &mut fields {
            field.label = decoder.string(until_nul(source.take(release.label_bytes())?))?;
        }
        release.tag(source, "</variable_labels>")?;
        skip_characteristics(source, release)?;
        Ok(Self { release, is_big_endian: source.is_big_endian, count, fields })
    }

    pub fn row_width(&self) -> u64 {
        self.fields.last().map_or(0, |last| last.offset + last.storage.width()) as u64
    }
}

impl Storage {
    fn of(code: u16, release: Release) -> Option<Self> {
        Some(match (release.0, code) {
            (..=110, 0x62) | (111..=115, 251) | (117.., 65_530) => Self::Byte,
            (..=110, 0x69) | (111..=115, 252) | (117.., 65_529) => Self::Int,
            (..=110, 0x6c) | (111..=115, 253) | (117.., 65_528) => Self::Long,
            (..=110, 0x66) | (111..=115, 254) | (117.., 65_527) => Self::Float,
            (..=110, 0x64) | (111..=115, 255) | (117.., 65_526) => Self::Double,
            (..=110, 128..) => Self::Text(code - 127),
            (111..=115, 1..=250) | (117.., ..=2045) => Self::Text(code),
            (117.., 32_768) => Self::Strl,
            (120.., 65_525) => Self::Alias,
            _ => return None,
        })
    }

    fn width(self) -> usize {
        match self {
            Self::Alias => 0,
            Self::Byte => 1,
            Self::Int => 2,
            Self::Long | Self::Float => 4,
            Self::Double | Self::Strl => 8,
            Self::Text(width) => width.into(),
        }
    }

    pub fn is_number(self) -> bool {
        !matches!(self, Self::Text(_) | Self::Strl | Self::Alias)
    }
}

/// What follows a string's NUL is whatever was in the writer's memory.
#[inline]
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// Also sets the byte order.
fn read_release(source: &mut Source) -> Result<Release> {
    let head = source.peek(256);
    if let [number @ 102..=115, order @ 0..=2, 1, ..] = *head {
        source.is_big_endian = order == 1;
        return source.skip(4).map(|()| Release(number));
    }
    // The counts that follow the tags are binary, so text that quotes a header has no NUL.
    if !head.starts_with(OPENING) || !head.contains(&0) {
        return Err(Error::Declined);
    }
    source.skip(OPENING.len() as u64)?;
    let release = match String::from_utf8_lossy(source.take(3)?).parse::<u16>() {
        Ok(number @ 117..=121) => Release(number as u8),
        Ok(number) => {
            return Err(Error::unsupported_format(format_args!(
                "the file is in release {number} of Stata's format, which is not read; save it with `saveold`"
            )));
        }
        Err(_) => return Err(damaged("its release is no number")),
    };
    release.tag(source, "</release><byteorder>")?;
    source.is_big_endian = match source.take(3)? {
        b"MSF" => true,
        b"LSF" => false,
        _ => return Err(damaged("it has no byte order")),
    };
    release.tag(source, "</byteorder><K>").map(|()| release)
}

/// The file's label, the time of saving, and a map of the sections. Stata 13 and several libraries write wrong offsets
/// in that, so the sections are found by their sizes, and checked by their tags.
fn skip_rest_of_header(source: &mut Source, release: Release) -> Result {
    if !release.has_tags() {
        return source.skip(release.label_bytes() + if release.0 >= 105 { TIMESTAMP_BYTES } else { 0 });
    }
    release.tag(source, "</N><label>")?;
    source.counted(if release.0 >= 118 { 2 } else { 1 })?;
    release.tag(source, "</label><timestamp>")?;
    source.counted(1)?;
    release.tag(source, "</timestamp></header><map>")?;
    source.skip(MAP_BYTES)?;
    release.tag(source, "</map>")
}

/// Notes and settings, which say nothing of the values.
fn skip_characteristics(source: &mut Source, release: Release) -> Result {
    release.tag(source, "<characteristics>")?;
    while release.has_tags() && source.peek(4) == b"<ch>" {
        source.skip(4)?;
        source.unsigned(4).and_then(|length| source.skip(length))?;
        release.tag(source, "</ch>")?;
    }
    while (105..=115).contains(&release.0) {
        match (source.unsigned(1)?, source.unsigned(if release.0 >= 110 { 4 } else { 2 })?) {
            (0, 0) => break,
            (0, _) => return Err(damaged("its characteristics have no proper end")),
            (_, length) => source.skip(length)?,
        }
    }
    release.tag(source, "</characteristics>")
}
