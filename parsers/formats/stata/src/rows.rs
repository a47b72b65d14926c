//! The data: rows of one width, in which the largest values of each type are the missing ones.

use rowgate_sdk::Result;
use rowgate_statistics::{Cases, Source};
use rowgate_values::float::widen_single;

use crate::dates;
use crate::dictionary::{Dictionary, Storage, until_nul};
use crate::strls::Strls;

/// 2^127 and 2^1023.
const FIRST_MISSING_FLOAT: f32 = f32::from_bits(0x7f << 24);
const FIRST_MISSING_DOUBLE: f64 = f64::from_bits(0x7fe << 52);

pub fn write(
    mut data: Source,
    dictionary: &Dictionary,
    strls: &mut Strls,
    holds_binary: &[bool],
    cases: &mut Cases<'_>,
) -> Result {
    let Dictionary { release, is_big_endian, count, ref fields } = *dictionary;
    let (width, largest, old_missing) = (dictionary.row_width(), release.largest(), release.old_missing_double());
    // A float's shortest spelling could move a time by a minute.
    let is_time: Vec<_> = fields.iter().map(|field| dates::meaning(&field.format).is_some()).collect();
    for _ in 0..count {
        let row = data.take(width)?;
        for (index, field) in fields.iter().enumerate() {
            let bytes = &row[field.offset..];
            match field.storage {
                Storage::Byte => match bytes[0].cast_signed() {
                    value if value <= largest.byte => cases.int(index, value.into())?,
                    _ => cases.missing(),
                },
                Storage::Int => match i16::from_le_bytes(little_endian(bytes, is_big_endian)) {
                    value if value <= largest.int => cases.int(index, value.into())?,
                    _ => cases.missing(),
                },
                Storage::Long => match i32::from_le_bytes(little_endian(bytes, is_big_endian)) {
                    value if value <= largest.long => cases.int(index, value)?,
                    _ => cases.missing(),
                },
                Storage::Float => match f32::from_le_bytes(little_endian(bytes, is_big_endian)) {
                    value if value < FIRST_MISSING_FLOAT => {
                        cases.float(index, if is_time[index] { value.into() } else { widen_single(value) })?;
                    }
                    _ => cases.missing(),
                },
                Storage::Double => match f64::from_le_bytes(little_endian(bytes, is_big_endian)) {
                    value if value < FIRST_MISSING_DOUBLE && Some(value) != old_missing => cases.float(index, value)?,
                    _ => cases.missing(),
                },
                Storage::Text(width) => cases.text(index, until_nul(&bytes[..width.into()]))?,
                Storage::Strl => {
                    let bytes = strls.bytes(u64::from_le_bytes(little_endian(bytes, is_big_endian)));
                    let bytes = bytes.map_err(|error| error.at_row(cases.row()).at_column(index as u32 + 1))?;
                    if holds_binary[index] { cases.bytes(&bytes) } else { cases.text(index, &bytes)? }
                }
                Storage::Alias => cases.missing(),
            }
        }
        cases.end_case()?;
    }
    Ok(())
}

/// Whether each column has a binary string. Columns may share strings, so only the data can tell.
pub fn binary_columns(mut data: Source, dictionary: &Dictionary, strls: &Strls) -> Result<Vec<bool>> {
    let mut holds_binary = vec![false; dictionary.fields.len()];
    for _ in 0..if strls.has_binary() { dictionary.count } else { 0 } {
        let row = data.take(dictionary.row_width())?;
        for (field, is_binary) in dictionary.fields.iter().zip(&mut holds_binary) {
            if field.storage == Storage::Strl {
                let key = u64::from_le_bytes(little_endian(&row[field.offset..], dictionary.is_big_endian));
                *is_binary |= strls.find(key)?.is_binary;
            }
        }
    }
    Ok(holds_binary)
}

#[inline(always)]
fn little_endian<const N: usize>(bytes: &[u8], is_big_endian: bool) -> [u8; N] {
    let mut number = *bytes.first_chunk().expect("a row has room for each field");
    if is_big_endian {
        number.reverse();
    }
    number
}
