//! The header and the dictionary's records. Their text is left as bytes, since the encoding comes near the end.

use rowgate_sdk::{Error, Result};
use rowgate_statistics::{Source, damaged};
use rowgate_values::padding::unpadded;

const VARIABLE: i32 = 2;
const VALUE_LABELS: i32 = 3;
const LABELLED_VARIABLES: i32 = 4;
const DOCUMENT: i32 = 6;
const EXTENSION: i32 = 7;
const END: i32 = 999;

const MACHINE: i32 = 3;
const LONG_NAMES: i32 = 13;
const VERY_LONG_STRINGS: i32 = 14;
const ENCODING: i32 = 20;
const LONG_STRING_LABELS: i32 = 21;
const LONG_STRING_MISSING: i32 = 22;

/// A case is made of these: a double, or eight bytes of a string.
pub type Unit = [u8; 8];

#[derive(Default)]
pub struct Records {
    pub header: Header,
    pub segments: Vec<Segment>,
    pub label_sets: Vec<LabelSet>,
    pub code_page: i32,
    pub encoding: Option<String>,
    /// Lists of `NAME=value`, with tabs between.
    pub long_names: Vec<u8>,
    pub very_long_strings: Vec<u8>,
    pub long_string_labels: Vec<Source>,
    pub long_string_missing: Vec<Source>,
}

#[derive(Clone, Copy, Default)]
pub struct Header {
    pub is_big_endian: bool,
    pub compression: Compression,
    /// Of cases. A writer that cannot go back to fill it in leaves -1, or 0.
    pub count: Option<u64>,
    /// What bytecode adds to a small number.
    pub bias: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Compression {
    #[default]
    None,
    Bytecode,
    /// Bytecode, in blocks of zlib.
    Zlib,
}

/// A variable, or a part of a string that is wider than 255 bytes.
pub struct Segment {
    /// Where it starts in a case, in units.
    pub start: usize,
    /// In bytes, or 0 for a number.
    pub width: usize,
    pub format: u8,
    pub short_name: Vec<u8>,
    pub label: Vec<u8>,
    pub missing: Vec<Unit>,
    /// Whether the first two of `missing` are the ends of a range.
    pub has_range: bool,
}

pub struct LabelSet {
    pub labels: Vec<(Unit, Vec<u8>)>,
    /// Where each of its variables starts in a case, from 1.
    pub positions: Vec<usize>,
}

impl Records {
    /// Leaves `source` at the data.
    pub fn read(source: &mut Source) -> Result<Self> {
        let mut records = Self { header: Header::read(source)?, ..Self::default() };
        loop {
            match source.i32()? {
                VARIABLE => records.read_variable(source)?,
                VALUE_LABELS => records.label_sets.push(LabelSet::read(source)?),
                DOCUMENT => source.unsigned(4).and_then(|lines| source.skip(lines * 80))?,
                EXTENSION => records.read_extension(source)?,
                END => return source.skip(4).map(|()| records),
                other => return Err(damaged(format_args!("its dictionary has a record of the unknown type {other}"))),
            }
        }
    }

    fn read_variable(&mut self, source: &mut Source) -> Result {
        const CONTINUATION: i32 = -1;
        let (width, mut segment) = Segment::read(source)?;
        segment.start = self.segments.last().map_or(0, |last| last.start + last.units());
        segment.width = width.try_into().map_err(|_| damaged("a string is continued past its width"))?;
        // A string has a further record for each further unit.
        for _ in 1..segment.units() {
            if source.i32()? != VARIABLE || Segment::read(source)?.0 != CONTINUATION {
                return Err(damaged("a string is narrower than it says"));
            }
        }
        self.segments.push(segment);
        Ok(())
    }

    fn read_extension(&mut self, source: &mut Source) -> Result {
        let (subtype, length) = (source.i32()?, source.unsigned(4)? * source.unsigned(4)?);
        let mut body = source.part(length)?;
        match subtype {
            MACHINE if length >= 32 => {
                const IBM_OR_VAX: [i32; 2] = [2, 3];
                body.skip(16)?;
                if IBM_OR_VAX.contains(&body.i32()?) {
                    return Err(Error::unsupported_format(
                        "the file has an IBM mainframe's or a VAX's numbers, which are not read; save it on a PC",
                    ));
                }
                body.skip(8)?;
                self.code_page = body.i32()?;
            }
            LONG_NAMES => self.long_names.extend(body.take(length)?.iter().chain(b"\t")),
            VERY_LONG_STRINGS => self.very_long_strings.extend(body.take(length)?.iter().chain(b"\t")),
            ENCODING => self.encoding = Some(String::from_utf8_lossy(unpadded(body.take(length)?)).into()),
            LONG_STRING_LABELS => self.long_string_labels.push(body),
            LONG_STRING_MISSING => self.long_string_missing.push(body),
            _ => {}
        }
        Ok(())
    }
}

impl Header {
    fn read(source: &mut Source) -> Result<Self> {
        // The layout code, which follows the writer's name, shows the byte order. Text has no such bytes.
        source.is_big_endian = match source.peek(68).get(64..) {
            Some([2 | 3, 0, 0, 0]) => false,
            Some([0, 0, 0, 2 | 3]) => true,
            _ => return Err(Error::Declined),
        };
        let is_zsav = source.take(72)?.starts_with(b"$FL3");
        let compression = match (source.i32()?, is_zsav) {
            (0, false) => Compression::None,
            (1, false) => Compression::Bytecode,
            (2, true) => Compression::Zlib,
            _ => return Err(damaged("its compression is unknown")),
        };
        let (_weight, count, bias) = (source.i32()?, source.i32()?, source.f64()?);
        if compression != Compression::None && (bias.trunc() != bias || bias.abs() > 255.0) {
            return Err(damaged("its compression has no believable bias"));
        }
        // The date and time of saving, and the file's label.
        source.skip(84)?;
        Ok(Self { is_big_endian: source.is_big_endian, compression, count: (count > 0).then_some(count as u64), bias })
    }

    #[inline(always)]
    pub fn number(self, unit: Unit) -> f64 {
        if self.is_big_endian { f64::from_be_bytes(unit) } else { f64::from_le_bytes(unit) }
    }

    pub fn unit(self, number: f64) -> Unit {
        if self.is_big_endian { number.to_be_bytes() } else { number.to_le_bytes() }
    }
}

impl Segment {
    /// Returns the stated width apart, since it may mark a continuation.
    fn read(source: &mut Source) -> Result<(i32, Self)> {
        let (width, has_label, missing_count) = (source.i32()?, source.i32()?, source.i32()?);
        if !matches!((has_label, missing_count), (0 | 1, -3 | -2 | 0..=3)) {
            return Err(damaged("a variable's record makes no sense"));
        }
        let (print_format, _write_format) = (source.i32()?, source.i32()?);
        let short_name = unpadded(source.take(8)?).into();
        let label = if has_label == 1 { source.counted(4)?.to_vec() } else { Vec::new() };
        source.skip((label.len().next_multiple_of(4) - label.len()) as u64)?;
        let missing = source.take(u64::from(missing_count.unsigned_abs()) * 8)?.as_chunks().0.into();
        let (format, has_range) = ((print_format >> 16) as u8, missing_count < 0);
        Ok((width, Self { start: 0, width: 0, format, short_name, label, missing, has_range }))
    }

    pub fn units(&self) -> usize {
        self.width.div_ceil(8).max(1)
    }
}

impl LabelSet {
    fn read(source: &mut Source) -> Result<Self> {
        let mut labels = Vec::new();
        for _ in 0..source.unsigned(4)? {
            let (value, label) = (source.take(8)?.as_chunks().0[0], source.counted(1)?.to_vec());
            source.skip(7 - label.len() as u64 % 8)?;
            labels.push((value, label));
        }
        if source.i32()? != LABELLED_VARIABLES {
            return Err(damaged("some value labels name no variables"));
        }
        let positions = (0..source.unsigned(4)?).map(|_| Ok(source.unsigned(4)? as usize)).collect::<Result<_>>()?;
        Ok(Self { labels, positions })
    }
}
