//! Integers and floats, of any width and in either byte order.

use rowgate_values::float::{widen_half, widen_single};

/// `precision` bits, from bit `offset`.
#[derive(Clone, Copy, PartialEq)]
pub struct Int {
    pub is_big_endian: bool,
    pub is_signed: bool,
    pub offset: u32,
    pub precision: u32,
}

impl Int {
    pub const fn signed(precision: u32) -> Self {
        Self { is_big_endian: false, is_signed: true, offset: 0, precision }
    }

    /// Whether its bits lie within `size` bytes, and its values within an `i128`.
    pub fn fits(self, size: usize) -> bool {
        let is_within = size <= 16 && self.precision > 0 && self.offset + self.precision <= 8 * size as u32;
        is_within && (self.is_signed || self.precision < 128)
    }

    pub fn get(self, bytes: &[u8]) -> i128 {
        let spare = 128 - self.precision;
        let at_top = bits(bytes, self.is_big_endian) >> self.offset << spare;
        if self.is_signed { at_top.cast_signed() >> spare } else { (at_top >> spare).cast_signed() }
    }
}

/// Where the parts of a float are. The exponent and the mantissa each have a first bit and a number of bits.
#[derive(Clone, Copy, PartialEq)]
pub struct Float {
    pub sign: u32,
    pub exponent: (u32, u32),
    pub mantissa: (u32, u32),
    pub bias: u32,
    /// The mantissa's leading 1 is left out, as it is in all but the x87's `long double`.
    pub is_implied: bool,
}

impl Float {
    const HALF: Self = Self::ieee(5, 10);
    pub const SINGLE: Self = Self::ieee(8, 23);
    pub const DOUBLE: Self = Self::ieee(11, 52);

    const fn ieee(exponent: u32, mantissa: u32) -> Self {
        let (sign, bias) = (exponent + mantissa, (1 << (exponent - 1)) - 1);
        Self { sign, exponent: (mantissa, exponent), mantissa: (0, mantissa), bias, is_implied: true }
    }

    pub fn fits(self, size: usize) -> bool {
        let parts = [(self.sign, 1), self.exponent, self.mantissa];
        let is_within = size <= 16 && parts.iter().all(|(first, count)| *count > 0 && first + count <= 8 * size as u32);
        is_within && self.exponent.1 < 32 && self.mantissa.1 < 127
    }

    /// The double that stands for it, and whether that lost digits.
    pub fn get(self, bytes: &[u8], is_big_endian: bool) -> (f64, bool) {
        let bits = bits(bytes, is_big_endian);
        match self {
            Self::DOUBLE => (f64::from_bits(bits as u64), false),
            Self::SINGLE => (widen_single(f32::from_bits(bits as u32)), false),
            Self::HALF => (widen_half(bits as u16), false),
            _ => {
                let (magnitude, is_rounded) = self.magnitude(bits);
                (if bits >> self.sign & 1 == 1 { -magnitude } else { magnitude }, is_rounded)
            }
        }
    }

    fn magnitude(self, bits: u128) -> (f64, bool) {
        let part = |(first, count): (u32, u32)| bits >> first & ((1 << count) - 1);
        let (exponent, mantissa) = (part(self.exponent), part(self.mantissa));
        let places = self.mantissa.1 - u32::from(!self.is_implied);
        if exponent.count_ones() == self.exponent.1 {
            return (if mantissa & ((1 << places) - 1) == 0 { f64::INFINITY } else { f64::NAN }, false);
        }
        let digits = mantissa | u128::from(self.is_implied && exponent > 0) << places;
        if digits == 0 {
            return (0.0, false);
        }
        let zeros = digits.trailing_zeros();
        let power = exponent.max(1) as i64 - i64::from(self.bias) - i64::from(places) + i64::from(zeros);
        // In two steps, since the whole power of two may be beyond a double when the product is not.
        let (digits, power) = (digits >> zeros, power.clamp(-2000, 2000) as i32);
        let value = digits as f64 * 2f64.powi(power / 2) * 2f64.powi(power - power / 2);
        (value, digits >> f64::MANTISSA_DIGITS != 0 || power < -1074 || value.is_infinite())
    }
}

#[inline]
fn bits(bytes: &[u8], is_big_endian: bool) -> u128 {
    let little = match *bytes {
        [a] => return a.into(),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]).into(),
        _ => bytes.iter().rev().fold(0, |bits: u128, byte| bits << 8 | u128::from(*byte)),
    };
    if is_big_endian { u128::swap_bytes(little) >> (128 - 8 * bytes.len()) } else { little }
}
