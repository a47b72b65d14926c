//! The keys that `unique`, `uniqueKeys` or `primaryKey` has seen, each with the row that first had it.

use std::collections::HashMap;

use ahash::RandomState;

/// Of a fingerprint. The rest of a [`Sighting`] is its row.
const KEY_BITS: u32 = 96;

/// A key and a row's number in 16 bytes, as they are kept and as they go to a checker.
pub type Sighting = u128;

#[inline(always)]
pub fn sighting(fingerprint: u128, row: u32) -> Sighting {
    fingerprint & ((1 << KEY_BITS) - 1) | u128::from(row) << KEY_BITS
}

#[inline(always)]
fn split(sighting: Sighting) -> (u128, u32) {
    (sighting & ((1 << KEY_BITS) - 1), (sighting >> KEY_BITS) as u32)
}

#[derive(Default)]
pub struct Keys {
    /// Each above all before it. Ids usually come in order, and then cost next to nothing.
    rising: Vec<Run>,
    others: HashMap<[u8; KEY_BITS as usize / 8], u32, RandomState>,
}

/// Consecutive keys in consecutive rows.
struct Run {
    last_key: u128,
    first_row: u32,
    last_row: u32,
}

impl Keys {
    /// Returns the row that had the key first, or 0 if the key is new. Rows count from 1, and must rise.
    #[inline(always)]
    pub fn insert(&mut self, sighting: Sighting) -> u32 {
        let (key, row) = split(sighting);
        match self.rising.last_mut() {
            Some(run) if key <= run.last_key => {
                let first = self.row_in_a_run(key).unwrap_or_else(|| *self.others.entry(packed(key)).or_insert(row));
                return if first == row { 0 } else { first };
            }
            Some(run) if key - 1 == run.last_key && row - 1 == run.last_row => {
                (run.last_key, run.last_row) = (key, row)
            }
            _ => self.rising.push(Run { last_key: key, first_row: row, last_row: row }),
        }
        0
    }

    /// The row that had the key first.
    pub fn row_of(&self, sighting: Sighting) -> Option<u32> {
        let (key, _) = split(sighting);
        self.row_in_a_run(key).or_else(|| self.others.get(&packed(key)).copied())
    }

    #[inline(always)]
    fn row_in_a_run(&self, key: u128) -> Option<u32> {
        let run = self.rising.get(self.rising.partition_point(|run| run.last_key < key))?;
        run.last_row.checked_sub(u32::try_from(run.last_key - key).ok()?).filter(|row| *row >= run.first_row)
    }

    pub fn bytes(&self) -> u64 {
        // A hash table is at most seven eighths full, and has a byte of its own for each place.
        (self.rising.capacity() * size_of::<Run>() + self.others.capacity() * 20) as u64
    }
}

#[inline(always)]
fn packed(key: u128) -> [u8; KEY_BITS as usize / 8] {
    *key.to_le_bytes().first_chunk().expect("a key is shorter than a sighting")
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_a_plain_map() {
        let (mut keys, mut plain, mut rng) =
            (super::Keys::default(), std::collections::HashMap::new(), fastrand::Rng::with_seed(1));
        let mut row = 0;
        for step in 0..20_000 {
            let key = if rng.u8(..4) > 0 { step } else { rng.u128(..step + 3) };
            row += 1 + u32::from(rng.u8(..10) == 0);
            let (sighting, first) = (super::sighting(key, row), plain.get(&key).copied());
            assert_eq!((keys.row_of(sighting), keys.insert(sighting)), (first, first.unwrap_or(0)), "{key} in {row}");
            plain.entry(key).or_insert(row);
        }
    }
}
