//! The footer, vetted before the parquet crate recurses into it or allocates what it claims.

use parquet::file::metadata::{
    ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader, ParquetStatisticsPolicy,
};
use rowgate_sdk::{Error, Input, Limit, Limits, Result};
use rowgate_values::records;

use super::thrift::{LIST, STRUCT, Thrift};
use crate::{claimed_bytes, cut_short, damaged};

const SCHEMA: i64 = 2;
const ENCRYPTION_ALGORITHM: i64 = 8;
/// A plain footer of an encrypted file is followed by a nonce and a tag.
const SIGNATURE_BYTES: usize = 28;
const CHILD_COUNT: usize = 5;

pub fn read(input: &Input, limits: &Limits) -> Result<ParquetMetaData> {
    let tail_start = input.size().saturating_sub(8);
    let tail = input.bytes_at(tail_start, 8);
    let length = match tail.split_first_chunk() {
        Some((length, b"PAR1")) => u32::from_le_bytes(*length).into(),
        Some((_, b"PARE")) => return Err(super::encrypted()),
        _ => return Err(cut_short()),
    };
    let bytes = claimed_bytes(input, tail_start.checked_sub(length).ok_or_else(cut_short)?, length)?;
    vet(&bytes, limits)?;
    let options = ParquetMetaDataOptions::new()
        .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
        .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
    ParquetMetaDataReader::decode_metadata_with_options(&bytes, Some(&options)).map_err(damaged)
}

/// Walking it to the end also proves that every list is as long as it says.
fn vet(footer: &[u8], limits: &Limits) -> Result {
    let (mut schemas, mut is_encrypted) = (Vec::new(), false);
    let mut reader = Thrift { rest: footer };
    let walked = reader.fields(&mut |thrift, id, kind| {
        is_encrypted |= (id, kind) == (ENCRYPTION_ALGORITHM, STRUCT) && names_algorithm(thrift.rest);
        if id != SCHEMA {
            return thrift.skip(kind);
        }
        let (LIST, (length, STRUCT)) = (kind, thrift.list()?) else { return None };
        let counts = (0..length).map(|_| Some(thrift.numbers()?[CHILD_COUNT].unwrap_or(0)));
        schemas.push(counts.collect::<Option<Vec<_>>>()?);
        Some(())
    });
    match (walked, schemas.as_slice()) {
        // Damage can put the walk out of step, so that it meets any field and ends early.
        (Some(()), _) if is_encrypted && [0, SIGNATURE_BYTES].contains(&reader.rest.len()) => Err(super::encrypted()),
        (Some(()), [child_counts]) if !is_encrypted => vet_tree(child_counts, limits),
        _ => Err(damaged("its footer cannot be read")),
    }
}

/// The algorithm is a union, whose member 1 or 2 is a struct.
fn names_algorithm(union: &[u8]) -> bool {
    let mut members = 0;
    let walked = Thrift { rest: union }.fields(&mut |thrift, id, kind| {
        members += 1;
        matches!((id, kind), (1 | 2, STRUCT)).then(|| thrift.skip(kind))?
    });
    walked.is_some() && members == 1
}

/// The schema is a tree, listed depth first.
fn vet_tree(child_counts: &[i64], limits: &Limits) -> Result {
    let mut awaited: Vec<i64> = Vec::new();
    for (index, &children) in child_counts.iter().enumerate() {
        if children < 0 || children as u64 >= (child_counts.len() - index) as u64 {
            return Err(damaged("its schema lists fewer fields than it counts"));
        }
        match awaited.last_mut() {
            Some(siblings) => *siblings -= 1,
            None if children as u64 > limits.columns => {
                return Err(Error::limit_exceeded(Limit::Columns, format_args!("the file has {children} columns")));
            }
            None => {}
        }
        awaited.push(children);
        // A list or map takes two levels, and the root and a leaf one each.
        if awaited.len() as u64 > limits.nesting.saturating_mul(2).saturating_add(2) {
            return Err(records::too_deep());
        }
        while awaited.pop_if(|left| *left == 0).is_some() {}
    }
    Ok(())
}
