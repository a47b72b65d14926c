//! Page headers.

use parquet::basic::Encoding;
use rowgate_sdk::{Input, Result};

use super::thrift::{I32, STRUCT, Thrift};
use crate::{cut_short, damaged};

/// Statistics can make a header long.
const WINDOWS: [usize; 3] = [256, 16 << 10, 40 << 20];

#[derive(Clone, Copy)]
pub struct Header {
    /// Where the page's bytes start in the file.
    pub start: u64,
    pub packed_size: u32,
    pub size: u32,
    pub checksum: Option<u32>,
    /// Nulls included.
    pub values: u32,
    pub encoding: Encoding,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Dictionary,
    Data { definitions: Encoding, repetitions: Encoding },
    DataV2 { nulls: u32, rows: u32, definition_bytes: u32, repetition_bytes: u32, is_packed: bool },
    Other,
}

impl Header {
    pub fn at(input: &Input, offset: u64) -> Result<Self> {
        let header = WINDOWS.iter().find_map(|&window| Self::parse(&input.bytes_at(offset, window), offset));
        let header = header.ok_or_else(|| damaged("a page's header cannot be read"))?;
        if header.end() > input.size() { Err(cut_short()) } else { Ok(header) }
    }

    pub fn end(&self) -> u64 {
        self.start + u64::from(self.packed_size)
    }

    /// How many of the column's values the page holds.
    pub fn data_values(&self) -> u64 {
        if matches!(self.kind, Kind::Dictionary) { 0 } else { self.values.into() }
    }

    /// Fields go by their numbers in the format's `PageHeader` and in the struct for each type of page.
    fn parse(bytes: &[u8], offset: u64) -> Option<Self> {
        let mut thrift = Thrift { rest: bytes };
        let (mut common, mut details) = ([None; 5], [None; 9]);
        thrift.fields(&mut |thrift, id, kind| {
            match (id, kind) {
                (1..=4, I32) => common[id as usize] = Some(thrift.int()?),
                (5..=8, STRUCT) => details[id as usize] = Some(thrift.numbers()?),
                _ => thrift.skip(kind)?,
            }
            Some(())
        })?;
        let [_, page_type, size, packed_size, checksum] = common;
        let (values, stated_encoding, kind) = match page_type? {
            0 => {
                let [_, values, stated, definitions, repetitions, ..] = details[5]?;
                (
                    values,
                    stated,
                    Kind::Data { definitions: encoding(definitions)?, repetitions: encoding(repetitions)? },
                )
            }
            2 => details[7].map(|[_, values, stated, ..]| (values, stated, Kind::Dictionary))?,
            3 => {
                let [_, values, nulls, rows, stated, definition_bytes, repetition_bytes, is_packed] = details[8]?;
                let kind = Kind::DataV2 {
                    nulls: count(nulls)?,
                    rows: count(rows)?,
                    definition_bytes: count(definition_bytes)?,
                    repetition_bytes: count(repetition_bytes)?,
                    is_packed: is_packed != Some(0),
                };
                (values, stated, kind)
            }
            _ => (Some(0), Some(0), Kind::Other),
        };
        Some(Self {
            start: offset + (bytes.len() - thrift.rest.len()) as u64,
            packed_size: count(packed_size)?,
            size: count(size)?,
            checksum: checksum.map(|checksum| checksum as u32),
            values: count(values)?,
            encoding: encoding(stated_encoding)?,
            kind,
        })
    }
}

fn count(number: Option<i64>) -> Option<u32> {
    i32::try_from(number?).ok()?.try_into().ok()
}

fn encoding(number: Option<i64>) -> Option<Encoding> {
    Encoding::VARIANTS.iter().copied().find(|encoding| Some(*encoding as i64) == number)
}
