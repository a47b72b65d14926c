//! SAS's one kind of number: a float of 8 bytes, of which the least significant may be left off.

/// How a file stores its numbers.
#[derive(Clone, Copy)]
pub enum Floats {
    LittleEndian,
    BigEndian,
    /// The hexadecimal floats of IBM mainframes, which transport files have wherever they were written.
    Ibm,
}

impl Floats {
    /// From 2 to 8 bytes. `None` is any of the missing values: `.`, `._` and `.A` to `.Z`.
    #[inline(always)]
    pub fn read(self, bytes: &[u8]) -> Option<f64> {
        let whole = bytes.try_into().unwrap_or_else(|_| self.padded(bytes));
        let value = match self {
            Self::LittleEndian => f64::from_le_bytes(whole),
            Self::BigEndian => f64::from_be_bytes(whole),
            Self::Ibm => return from_ibm(u64::from_be_bytes(whole)),
        };
        (!value.is_nan()).then_some(value)
    }

    fn padded(self, bytes: &[u8]) -> [u8; 8] {
        let mut whole = [0; 8];
        let start = if matches!(self, Self::LittleEndian) { 8 - bytes.len() } else { 0 };
        whole[start..][..bytes.len()].copy_from_slice(bytes);
        whole
    }
}

/// A sign, a power of 16 that is biased by 64, and a fraction of 56 bits.
#[inline(always)]
fn from_ibm(bits: u64) -> Option<f64> {
    const SIGN: u64 = 1 << 63;
    let (first_byte, fraction) = ((bits >> 56) as u8, bits & ((1 << 56) - 1));
    if fraction == 0 && matches!(first_byte, b'.' | b'_' | b'A'..=b'Z') {
        return None;
    }
    // ReadStat writes an infinity as the largest number there is.
    if bits | SIGN == u64::MAX {
        return Some(f64::from_bits(f64::INFINITY.to_bits() | bits & SIGN));
    }
    // Every such power of two is a normal double, so only a fraction of more than 53 bits is rounded, and only once.
    let exponent = 4 * (i64::from(first_byte & 0x7F) - 64) - 56;
    let scale = f64::from_bits(((exponent + 1023) as u64) << 52 | bits & SIGN);
    Some(fraction as i64 as f64 * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ibm(bits: u64) -> Option<f64> {
        Floats::Ibm.read(&bits.to_be_bytes())
    }

    #[test]
    fn ibm_floats_become_the_nearest_double() {
        assert_eq!(ibm(0), Some(0.0));
        assert_eq!(ibm(0xC276_A000_0000_0000), Some(-118.625));
        assert_eq!(ibm(0x4019_9999_9999_999A), Some(0.1));
        // A mainframe's 0.7 and 1 - 2^-56 have more bits than a double.
        assert_eq!(ibm(0x40B3_3333_3333_3333), Some(0.7));
        assert_eq!(ibm(0x40FF_FFFF_FFFF_FFFF), Some(1.0));
        assert_eq!(ibm(0x0010_0000_0000_0000), Some(2f64.powi(-260)));
        assert_eq!(ibm(u64::MAX), Some(f64::NEG_INFINITY));
    }

    #[test]
    fn a_letter_is_missing_only_before_zeros() {
        assert_eq!([b".\0\0", b"_\0\0", b"A\0\0", b"Z\0\0"].map(|bytes| Floats::Ibm.read(bytes)), [None; 4]);
        assert_eq!(Floats::Ibm.read(b"A\x10"), Some(1.0));
    }
}
