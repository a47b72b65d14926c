//! How many different values a column has, and which are the commonest: exactly up to a bound, and then by sketches.
//!
//! Past the bound, a HyperLogLog estimates how many there are, and the table keeps only a few candidates for the commonest.
//! That is lossy counting, with a sample of the new values let in. The crates that have it hash with a fixed seed, so a
//! file could make all of its values collide. In the HyperLogLog, that could only spoil the file's own estimate.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;

use hyperloglockless::HyperLogLog;

/// Few enough for the table to stay in the processor's cache.
const MOST_VALUES: usize = 14_000;
const MOST_CANDIDATES: usize = 400;
const MOST_WAITING: usize = 2048;
const CACHE_LINE: usize = 64;
/// Past the bound, one in so many of the values that are not candidates becomes one. Letting all in would treble the time.
const SAMPLING: u32 = 32;
/// Past the bound, a value is reported only if one row in so many has it. A rarer one may have been dropped meanwhile.
const RAREST: u64 = 200;

pub struct Counts<T> {
    counts: HashMap<T, Count, ahash::RandomState>,
    most_values: usize,
    rows: u64,
    /// The highest score that has been dropped.
    floor: u64,
    /// Once there have been too many values.
    sketch: Option<Box<HyperLogLog<SteadyHash>>>,
    sketch_bits: u8,
    /// Random gaps, so that no regular pattern of values can hide in them. The seed is fixed.
    gaps: fastrand::Rng,
    gap: u32,
    /// Whether some candidate is well ahead of the rest, and so must be counted in every row.
    has_repeats: bool,
    /// A wide table's sketches do not fit in the processor's cache, so each is fetched for thousands of values at once.
    waiting: Vec<T>,
    most_waiting: usize,
}

/// It gives the same file the same estimate each time.
type SteadyHash = foldhash::quality::FixedState;

#[derive(Clone, Copy)]
struct Count {
    times: u64,
    /// The floor when the value came in. With that head start, a value that is common only late can outlast old ones.
    floor: u64,
}

impl<T: Hash + Ord + Clone> Counts<T> {
    /// It takes at most about `bytes`, if each value takes `value_bytes`.
    pub fn new(bytes: usize, value_bytes: usize) -> Self {
        Self {
            counts: HashMap::default(),
            // A hash table may be less than half full.
            most_values: (bytes / 2 / (2 * (value_bytes + size_of::<Count>()))).clamp(4, MOST_VALUES),
            rows: 0,
            floor: 0,
            sketch: None,
            sketch_bits: (bytes / 2).max(1).ilog2().clamp(8, 16) as u8,
            gaps: fastrand::Rng::with_seed(0),
            gap: 0,
            has_repeats: false,
            waiting: Vec::new(),
            most_waiting: (bytes / 4 / value_bytes).clamp(1, MOST_WAITING),
        }
    }

    /// Returns whether the value is known to have come before.
    #[inline(always)]
    pub fn add<Q: Hash + Eq + ToOwned<Owned = T> + ?Sized>(&mut self, value: &Q) -> bool
    where
        T: Borrow<Q>,
    {
        self.rows += 1;
        if let Some(count) = self.counts.get_mut(value) {
            // Any value that is being counted is in the sketch already.
            count.times += 1;
            return true;
        }
        if let Some(sketch) = &mut self.sketch {
            sketch.insert(value);
            if self.gap > 0 {
                self.gap -= 1;
                return false;
            }
        }
        self.let_in(value.to_owned());
        false
    }

    /// The same for many numbers. Some may wait, until [`Self::settle`].
    pub fn add_all(&mut self, mut values: &[T]) {
        while !self.is_estimated() {
            let Some(value) = values.split_off_first() else { return };
            self.add(value);
        }
        self.waiting.reserve_exact(self.most_waiting - self.waiting.len());
        while !values.is_empty() {
            let (some, others) = values.split_at(values.len().min(self.most_waiting - self.waiting.len()));
            self.waiting.extend_from_slice(some);
            values = others;
            if self.waiting.len() == self.most_waiting {
                self.settle();
            }
        }
    }

    pub fn settle(&mut self) {
        let (Some(sketch), mut values) = (&mut self.sketch, std::mem::take(&mut self.waiting)) else { return };
        self.rows += values.len() as u64;
        // Memory gives up the sketch far sooner from end to end than at random.
        std::hint::black_box(sketch.parts().0.iter().step_by(CACHE_LINE).fold(0, |any, register| any | register));
        sketch.insert_all(&values);
        let mut rest = values.iter();
        // Where no value repeats, only the sample is worth looking up.
        while !self.has_repeats {
            let gap = self.gap as usize;
            self.gap = gap.saturating_sub(rest.len()) as u32;
            let Some(value) = rest.nth(gap) else { break };
            self.let_in(value.clone());
        }
        for value in rest {
            match self.counts.get_mut(value) {
                Some(count) => count.times += 1,
                None if self.gap > 0 => self.gap -= 1,
                None => self.let_in(value.clone()),
            }
        }
        values.clear();
        self.waiting = values;
    }

    #[inline(never)]
    fn let_in(&mut self, value: T) {
        // A value that was sampled stands for the times that it was passed over.
        let times = if self.is_estimated() { SAMPLING.into() } else { 1 };
        if self.counts.len() == self.most_values {
            self.make_room(&value);
        }
        if self.is_estimated() {
            self.gap = self.gaps.u32(..2 * SAMPLING - 1);
        }
        let count = self.counts.entry(value).or_insert(Count { times: 0, floor: self.floor });
        count.times += times;
        self.has_repeats |= count.times > 2 * u64::from(SAMPLING);
    }

    /// Drops the candidates with the lowest scores, which are at least half of them.
    #[cold]
    fn make_room(&mut self, next: &T) {
        let was_exact = !self.is_estimated();
        self.sketch.get_or_insert_with(|| {
            let mut sketch = HyperLogLog::with_hasher(self.sketch_bits, SteadyHash::default());
            sketch.insert_all(self.counts.keys().chain([next]));
            sketch.into()
        });
        self.most_values = self.most_values.min(MOST_CANDIDATES);
        let score = |count: &Count| count.times + count.floor;
        let mut scores: Vec<u64> = self.counts.values().map(score).collect();
        let last_to_go = scores.len() - self.most_values / 2;
        self.floor = *scores.select_nth_unstable(last_to_go).1;
        // A new table is smaller than the first, and has no tombstones to make it grow.
        let mut kept = HashMap::with_capacity_and_hasher(self.most_values, ahash::RandomState::new());
        kept.extend(self.counts.drain().filter(|(_, count)| score(count) > self.floor));
        self.counts = kept;
        let often = if was_exact { 2 } else { 2 * u64::from(SAMPLING) };
        self.has_repeats = self.counts.values().any(|count| score(count) > self.floor + often);
    }

    pub fn is_estimated(&self) -> bool {
        self.sketch.is_some()
    }

    pub fn distinct(&self) -> u64 {
        let estimate = |sketch: &HyperLogLog<_>| (sketch.raw_count().round() as u64).min(self.rows);
        self.sketch.as_deref().map_or(self.counts.len() as u64, estimate)
    }

    /// Among equally common values, the least come first.
    pub fn commonest(self, most: usize) -> Vec<(T, u64)> {
        // A sampled value's count may be out by a few samples, which must be little beside it.
        let is_sure = |count: &Count| count.floor == 0 || count.times >= 100 * u64::from(SAMPLING);
        let least = if self.is_estimated() { (self.rows / RAREST).max(self.floor + 1) } else { 0 };
        let sure = self.counts.into_iter().filter(|(_, count)| count.times >= least && is_sure(count));
        let mut sure: Vec<_> = sure.map(|(value, count)| (value, count.times)).collect();
        sure.sort_unstable_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then_with(|| a.cmp(b)));
        sure.truncate(most);
        sure
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted(values: impl Iterator<Item = u64>) -> Counts<u64> {
        let mut counts = Counts::new(1 << 20, 8);
        Vec::from_iter(values).chunks(1000).for_each(|batch| counts.add_all(batch));
        counts.settle();
        counts
    }

    #[test]
    fn past_the_bound_only_common_values_are_reported() {
        let counts = counted((0..600_000).map(|number| if number % 3 == 0 { number % 2 } else { number + 10 }));
        assert!(counts.is_estimated() && counts.counts.capacity() < 2 * MOST_CANDIDATES);
        assert!(counts.distinct().abs_diff(400_002) < 4000, "{}", counts.distinct());
        assert_eq!(counts.commonest(10), [(0, 100_000), (1, 100_000)]);
    }

    #[test]
    fn a_value_that_is_common_only_late_is_found_whatever_its_rhythm() {
        for period in [1, 2, 16, 32, 33] {
            let is_common = |number: u64| number >= 400_000 && number.is_multiple_of(period);
            let top = counted((1..600_000).map(|number| if is_common(number) { 0 } else { number })).commonest(10);
            let times = (1..600_000).filter(|number| is_common(*number)).count() as u64;
            assert!(matches!(top[..], [(0, count)] if count.abs_diff(times) < times / 50), "{period}: {top:?}");
        }
    }
}
