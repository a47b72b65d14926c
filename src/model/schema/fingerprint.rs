//! Fingerprints, which let `enum`, `unique` and `primaryKey` compare values in 16 bytes each, however long they are.

use std::hash::{BuildHasher, Hash};

use ahash::RandomState;

use crate::value::Scalar;

/// Two hashes with secret random keys, so that two values share a fingerprint only by a chance of about 2^-128.
/// [Keys](super::keys) keep 96 of those bits.
#[derive(Default)]
pub struct Fingerprinter([RandomState; 2]);

impl Fingerprinter {
    /// Values of up to 64 bits stand for themselves, and integers keep their order.
    #[inline(always)]
    pub fn of(&self, value: &Scalar<'_>) -> u128 {
        match value {
            Scalar::Bool(value) => (*value).into(),
            Scalar::Int(value) => (value.cast_unsigned() ^ 1 << 63).into(),
            // Adding zero turns -0 into 0.
            Scalar::Float(value) => (value + 0.0).to_bits().into(),
            Scalar::Decimal(value) => self.hash(value.to_le_bytes()),
            Scalar::Text(text) => self.hash(text.as_bytes()),
        }
    }

    #[inline(always)]
    pub fn hash(&self, value: impl Hash) -> u128 {
        u128::from(BuildHasher::hash_one(&self.0[0], &value)) << 64
            | u128::from(BuildHasher::hash_one(&self.0[1], &value))
    }
}
