//! Remembering values for `unique` and `primaryKey`, in 16 bytes each however long they are.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash};

use ahash::RandomState;

use super::Scalar;

/// Two hashes with secret random keys, so that two values share a fingerprint only by a chance of about 2^-128.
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

#[derive(Default)]
pub struct Keys {
    /// Runs of consecutive keys, each above all before it. Ids usually come in order, and then cost next to nothing.
    rising: Vec<(u128, u128)>,
    others: HashSet<u128, RandomState>,
}

impl Keys {
    /// Returns whether the key is new.
    #[inline(always)]
    pub fn insert(&mut self, key: u128) -> bool {
        match self.rising.last_mut() {
            Some((_, last)) if key <= *last => {
                let run = self.rising[self.rising.partition_point(|(_, last)| *last < key)];
                return key < run.0 && self.others.insert(key);
            }
            Some((_, last)) if key - 1 == *last => *last = key,
            _ => self.rising.push((key, key)),
        }
        true
    }

    pub fn bytes(&self) -> u64 {
        // A hash table is at most seven eighths full, and has a byte of its own for each place.
        (self.rising.capacity() * 32 + self.others.capacity() * 20) as u64
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_a_plain_set() {
        let (mut keys, mut plain, mut rng) =
            (super::Keys::default(), std::collections::HashSet::new(), fastrand::Rng::with_seed(1));
        for step in 0..20_000 {
            let key = if rng.bool() { step } else { rng.u128(..step + 3) };
            assert_eq!(keys.insert(key), plain.insert(key), "{key} at {step}");
        }
    }
}
