//! Decimals that are stored as a whole number of any width.

use std::fmt::Write;

use crate::format;

const MAX_BYTES: usize = 32;
const BILLION: u64 = 1_000_000_000;

/// Appends a two's-complement number with `scale` places. `None` if it has no bytes, or over 32.
#[inline]
pub fn from_big_endian(out: &mut String, bytes: &[u8], scale: i8) -> Option<()> {
    let (first, rest) = bytes.split_first()?;
    let small = match bytes.try_into() {
        Ok(bytes) => i128::from_be_bytes(bytes).try_into().ok(),
        Err(_) if bytes.len() > 8 => None,
        Err(_) => Some(rest.iter().fold(i64::from(first.cast_signed()), |value, byte| value << 8 | i64::from(*byte))),
    };
    match small {
        Some(value) => format::decimal(out, itoa::Buffer::new().format(value), scale),
        None => {
            let mut wide = [if first.cast_signed() < 0 { 0xff } else { 0 }; MAX_BYTES];
            wide[MAX_BYTES.checked_sub(bytes.len())?..].copy_from_slice(bytes);
            from_wide(out, wide, scale);
        }
    }
    Some(())
}

/// Appends a whole number with `scale` places.
#[inline]
pub fn from_i128(out: &mut String, value: i128, scale: i8) {
    // In wasm, 128-bit division is a long routine.
    match i64::try_from(value) {
        Ok(value) => format::decimal(out, itoa::Buffer::new().format(value), scale),
        Err(_) => format::decimal(out, itoa::Buffer::new().format(value), scale),
    }
}

fn from_wide(out: &mut String, bytes: [u8; MAX_BYTES], scale: i8) {
    let [high, low] = [0, 1].map(|half| i128::from_be_bytes(bytes.as_chunks().0[half]));
    if high == low >> 127 {
        return from_i128(out, low, scale);
    }
    let magnitude = if high < 0 { [(!high).wrapping_add((low == 0).into()), low.wrapping_neg()] } else { [high, low] };
    let mut words: [u32; 8] = std::array::from_fn(|index| (magnitude[index / 4] >> (96 - index % 4 * 32)) as u32);
    // Long division gives nine digits at a time, from the right.
    let mut groups = Vec::new();
    while words != [0; 8] {
        groups.push(words.iter_mut().fold(0, |carried, word| {
            let dividend = carried << 32 | u64::from(*word);
            *word = (dividend / BILLION) as u32;
            dividend % BILLION
        }));
    }
    let mut digits = String::from(if high < 0 { "-" } else { "" });
    for (index, group) in groups.iter().rev().enumerate() {
        _ = write!(digits, "{group:0width$}", width = if index == 0 { 0 } else { 9 });
    }
    format::decimal(out, &digits, scale);
}

#[cfg(test)]
mod tests {
    fn spelt(bytes: &[u8], scale: i8) -> Option<String> {
        let mut out = String::new();
        super::from_big_endian(&mut out, bytes, scale).map(|()| out)
    }

    #[test]
    fn every_width_keeps_its_sign_and_digits() {
        for width in 1..=32 {
            assert_eq!(spelt(&[vec![0xff; width - 1], vec![0xfb]].concat(), 2).unwrap(), "-0.05");
        }
        let led_by = |first: u8, zeros: usize| spelt(&[vec![first], vec![0; zeros]].concat(), 1).unwrap();
        assert_eq!(led_by(1, 16), "34028236692093846346337460743176821145.6");
        assert_eq!(led_by(0xff, 16), "-34028236692093846346337460743176821145.6");
        assert_eq!(led_by(0x80, 31), "-5789604461865809771178549250434395392663499233282028201972879200395656481996.8");
        assert_eq!((spelt(&[], 0), spelt(&[0; 33], 0)), (None, None));
    }
}
