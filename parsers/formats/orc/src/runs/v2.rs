//! Version 2 of the integer encoding. A run's first two bits say which of four forms it has.

use rowgate_sdk::{Error, Result};

use super::{SHORTEST_REPEAT, Sign, steps};
use crate::damaged;
use crate::stream::Stream;

/// The widths in bits that five bits can name.
const WIDTHS: [u8; 32] = [
    1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56,
    64,
];

/// Fills an empty `run`.
pub fn read(stream: &mut Stream, sign: Sign, run: &mut Vec<i64>) -> Result {
    let [first] = stream.array()?;
    if first >> 6 == 0 {
        let value = big_endian(stream.take(u64::from(first >> 3) + 1)?);
        run.resize(usize::from(first & 7) + SHORTEST_REPEAT, sign.decode(value));
        return Ok(());
    }
    let [second] = stream.array()?;
    let (width, count) =
        (WIDTHS[usize::from(first >> 1 & 31)], usize::from(u16::from_be_bytes([first & 1, second])) + 1);
    match first >> 6 {
        1 => {
            unpack(stream, width, count, run)?;
            if sign == Sign::Signed {
                run.iter_mut().for_each(|value| *value = Sign::Signed.decode(value.cast_unsigned()));
            }
            Ok(())
        }
        2 => patched_base(stream, width, count, run),
        _ => delta(stream, sign, width, count, run),
    }
}

/// Narrow offsets from a base, then the high bits of the few that did not fit, each with its distance from the last.
fn patched_base(stream: &mut Stream, width: u8, count: usize, run: &mut Vec<i64>) -> Result {
    let [third, fourth] = stream.array()?;
    let (base_bytes, patch_width) = (u64::from(third >> 5) + 1, WIDTHS[usize::from(third & 31)]);
    let (gap_width, patch_count) = ((fourth >> 5) + 1, fourth & 31);
    let entry_width = WIDTHS.into_iter().find(|entry| *entry >= gap_width + patch_width).ok_or_else(broken)?;

    let (stored, sign_bit) = (big_endian(stream.take(base_bytes)?), 1 << (base_bytes * 8 - 1));
    let magnitude = (stored & !sign_bit).cast_signed();
    let base = if stored & sign_bit == 0 { magnitude } else { -magnitude };

    unpack(stream, width, count, run)?;
    unpack(stream, entry_width, patch_count.into(), run)?;
    let (values, patches) = run.split_at_mut(count);
    let mut at: usize = 0;
    for entry in patches.iter().map(|entry| entry.cast_unsigned()) {
        at += (entry >> patch_width) as usize;
        let high_bits = (entry & ((1 << patch_width) - 1)).checked_shl(width.into()).ok_or_else(broken)?;
        *values.get_mut(at).ok_or_else(broken)? |= high_bits.cast_signed();
    }
    values.iter_mut().for_each(|value| *value = value.wrapping_add(base));
    run.truncate(count);
    Ok(())
}

/// The first value and the first step, then the sizes of the other steps, which go the same way. The code that
/// elsewhere means one bit here means that all steps are equal.
fn delta(stream: &mut Stream, sign: Sign, width: u8, count: usize, run: &mut Vec<i64>) -> Result {
    let (first, step) = (sign.decode(stream.varint()?), Sign::Signed.decode(stream.varint()?));
    if width == 1 {
        steps(first, step, count, run);
        return Ok(());
    }
    steps(first, step, 2, run);
    unpack(stream, width, count.checked_sub(2).ok_or_else(broken)?, run)?;
    let mut last = run[1];
    for value in &mut run[2..] {
        last = if step < 0 { last.wrapping_sub(*value) } else { last.wrapping_add(*value) };
        *value = last;
    }
    Ok(())
}

/// Appends `count` values of `width` bits, which are packed from the highest bit down.
fn unpack(stream: &mut Stream, width: u8, count: usize, run: &mut Vec<i64>) -> Result {
    let bytes = stream.take((count as u64 * u64::from(width)).div_ceil(8))?;
    match width {
        8 => whole_bytes::<1>(bytes, run),
        16 => whole_bytes::<2>(bytes, run),
        24 => whole_bytes::<3>(bytes, run),
        32 => whole_bytes::<4>(bytes, run),
        40 => whole_bytes::<5>(bytes, run),
        48 => whole_bytes::<6>(bytes, run),
        56 => whole_bytes::<7>(bytes, run),
        64 => whole_bytes::<8>(bytes, run),
        _ => {
            let (mut bytes, mut bits, mut held) = (bytes.iter(), 0_i64, 0);
            run.extend((0..count).map(|_| {
                while held < width {
                    (bits, held) = (bits << 8 | bytes.next().map_or(0, |byte| i64::from(*byte)), held + 8);
                }
                held -= width;
                bits >> held & ((1 << width) - 1)
            }));
        }
    }
    Ok(())
}

fn whole_bytes<const N: usize>(bytes: &[u8], run: &mut Vec<i64>) {
    run.extend(bytes.as_chunks::<N>().0.iter().map(|value| big_endian(value).cast_signed()));
}

#[inline(always)]
fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

fn broken() -> Error {
    damaged("a run of integers cannot be decoded")
}
