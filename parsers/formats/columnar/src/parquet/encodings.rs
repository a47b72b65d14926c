//! A walk over encoded values, for the flaws that would make their decoders panic or allocate on trust.
//!
//! A last run may stop short: the decoders refuse that themselves, if they need what is missing.

use parquet::basic::Encoding;

use super::thrift::Thrift;

/// Splits a version 1 page's next levels off, and returns what follows them.
pub fn after_levels(page: &[u8], max_level: i16, encoding: Encoding, count: u32) -> Option<&[u8]> {
    if max_level == 0 {
        Some(page)
    } else if encoding == Encoding::RLE {
        let (length, rest) = page.split_first_chunk()?;
        let (levels, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        check_levels(levels, max_level).map(|()| rest)
    } else {
        page.get(usize::try_from((u64::from(count) * level_bits(max_level)).div_ceil(8)).ok()?..)
    }
}

pub fn check_levels(levels: &[u8], max_level: i16) -> Option<()> {
    check_runs(levels, level_bits(max_level))
}

/// Whether the page holds any values, of which there may be `max_values`.
pub fn check_values(values: &[u8], encoding: Encoding, max_values: u32) -> Option<bool> {
    let mut reader = Thrift { rest: values };
    match (encoding, values) {
        (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, [bits @ ..=32, keys @ ..]) => {
            check_runs(keys, (*bits).into())?;
        }
        (Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY, [_, ..]) => return None,
        (Encoding::RLE, [_, _, _, _, booleans @ ..]) => check_runs(booleans, 1)?,
        (Encoding::DELTA_BINARY_PACKED | Encoding::DELTA_LENGTH_BYTE_ARRAY, [_, ..]) => {
            return Some(skip_deltas(&mut reader, max_values)? > 0);
        }
        (Encoding::DELTA_BYTE_ARRAY, [_, ..]) => {
            let prefixes = skip_deltas(&mut reader, max_values)?;
            if prefixes > 0 && prefixes != skip_deltas(&mut reader, max_values)? {
                return None;
            }
            return Some(prefixes > 0);
        }
        _ => {}
    }
    Some(true)
}

fn level_bits(max_level: i16) -> u64 {
    (i16::BITS - max_level.leading_zeros()).into()
}

fn check_runs(runs: &[u8], bits: u64) -> Option<()> {
    let mut reader = Thrift { rest: runs };
    while !reader.rest.is_empty() {
        let Some(header) = reader.varint() else { return if reader.rest.is_empty() { Some(()) } else { None } };
        let header = u64::from(u32::try_from(header).ok()?);
        skip(&mut reader, if header & 1 == 1 { (header >> 1) * bits } else { bits.div_ceil(8) });
    }
    Some(())
}

/// Returns how many values the deltas stand for.
fn skip_deltas(reader: &mut Thrift<'_>, max_values: u32) -> Option<u64> {
    let [block_size, miniblocks, count, _first] =
        [reader.varint()?, reader.varint()?, reader.varint()?, reader.varint()?];
    let per_miniblock = block_size.checked_div(miniblocks).filter(|size| (1..=u32::MAX.into()).contains(size))?;
    if count > max_values.into() {
        return None;
    }
    let mut left = count.saturating_sub(1);
    while left > 0 {
        let _least_delta = reader.varint()?;
        for bits in reader.rest.split_off(..usize::try_from(miniblocks).ok()?)? {
            if left > 0 {
                skip(reader, per_miniblock * u64::from(*bits) / 8);
                left = left.saturating_sub(per_miniblock);
            }
        }
    }
    Some(count)
}

fn skip(reader: &mut Thrift<'_>, bytes: u64) {
    reader.rest = &reader.rest[bytes.min(reader.rest.len() as u64) as usize..];
}
