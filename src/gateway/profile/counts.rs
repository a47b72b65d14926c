//! How many different values a column has, and which are the commonest: exactly up to a bound, and then by sketches.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;

use datasketches::hll::{HllSketch, HllType};

/// Few enough for the table to stay in the processor's cache.
const MOST_VALUES: usize = 14_000;
/// A count is reported only if it can be too low by no more than one part in so many.
const PRECISION: u64 = 100;

/// The counts are a Misra-Gries summary. DataSketches has one too, but it hashes with a fixed seed, so a file could make
/// all of its values collide. In the sketch of distinct values, that could only spoil the file's own estimate.
pub struct Counts<T> {
    counts: HashMap<T, u64, ahash::RandomState>,
    most_values: usize,
    /// By how much any count may be too low.
    error: u64,
    /// Once there have been too many values.
    sketch: Option<Box<HllSketch>>,
    sketch_bits: u8,
}

impl<T: Hash + Ord> Counts<T> {
    /// It takes at most about `bytes`, if each value takes `value_bytes`.
    pub fn new(bytes: usize, value_bytes: usize) -> Self {
        // A hash table may be less than half full.
        let most_values = (bytes / 2 / (2 * (value_bytes + size_of::<u64>()))).clamp(4, MOST_VALUES);
        let sketch_bits = (bytes / 2).max(1).ilog2().clamp(8, 16) as u8;
        Self { counts: HashMap::default(), most_values, error: 0, sketch: None, sketch_bits }
    }

    #[inline]
    pub fn add<Q: Hash + Eq + ToOwned<Owned = T> + ?Sized>(&mut self, value: &Q)
    where
        T: Borrow<Q>,
    {
        if let Some(count) = self.counts.get_mut(value) {
            *count += 1;
            return;
        }
        if self.counts.len() == self.most_values {
            self.make_room();
        }
        // Any value that is being counted is in the sketch already.
        if let Some(sketch) = &mut self.sketch {
            sketch.update(value);
        }
        self.counts.insert(value.to_owned(), 1);
    }

    /// Takes the median from every count, which ends at least half of them.
    #[cold]
    fn make_room(&mut self) {
        self.sketch.get_or_insert_with(|| {
            let mut sketch = HllSketch::new(self.sketch_bits, HllType::Hll8).expect("8 to 16 bits are allowed");
            self.counts.keys().for_each(|value| sketch.update(value));
            sketch.into()
        });
        let mut counts: Vec<u64> = self.counts.values().copied().collect();
        let (_, &mut median, _) = counts.select_nth_unstable(self.most_values / 2);
        self.error += median;
        // Draining leaves no tombstones, which would make the table grow.
        let kept: Vec<_> = self.counts.drain().filter(|(_, count)| *count > median).collect();
        self.counts.extend(kept.into_iter().map(|(value, count)| (value, count - median)));
    }

    pub fn is_estimated(&self) -> bool {
        self.sketch.is_some()
    }

    pub fn distinct(&self) -> u64 {
        // The other estimate depends on the order of the values, and the table's order differs from run to run.
        let estimate = self.sketch.as_ref().map(|sketch| sketch.composite_estimate().round() as u64);
        estimate.map_or(self.counts.len() as u64, |estimate| estimate.max(self.most_values as u64 + 1))
    }

    /// Among equally common values, the least come first.
    pub fn commonest(self, most: usize) -> Vec<(T, u64)> {
        let mut sure: Vec<_> = self.counts.into_iter().filter(|(_, count)| *count >= self.error * PRECISION).collect();
        sure.sort_unstable_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then_with(|| a.cmp(b)));
        sure.truncate(most);
        sure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_bound_only_common_values_are_reported_and_their_counts_are_close() {
        let mut counts = Counts::<u64>::new(1 << 20, 8);
        for number in 0..600_000 {
            counts.add(&if number % 3 == 0 { number % 2 } else { number + 10 });
        }
        assert!(counts.is_estimated() && counts.counts.capacity() < 2 * MOST_VALUES);
        assert!(counts.distinct().abs_diff(400_002) < 4000, "{}", counts.distinct());
        let top = counts.commonest(10);
        assert!(top.len() == 2 && top.iter().all(|(value, count)| *value < 2 && (99_000..=100_000).contains(count)));
    }
}
