//! Exact counts in equal bins, though the range is not known ahead.
//!
//! Each width is a whole multiple of the one before, and every bin starts at a multiple of its width. So when the range
//! outgrows the bins, neighbours are added together and no value has to be seen again.

const MOST_BINS: i64 = 100;

/// The widths that bins can have, by level, and so the bin that a value falls into.
pub trait Ladder {
    type Value: Copy;
    /// The lowest level at which this value's bin can be told from the next.
    fn lowest(&self, value: Self::Value) -> i32;
    /// How many bins of this level make one of the next.
    fn factor(&self, level: i32) -> i64;
    /// Numbers the bins so that bin 0 starts at 0.
    fn binner(&self, level: i32) -> impl Fn(Self::Value) -> i64;
    /// Adds each value to its bin's count. They all lie in those bins, which start with the one numbered `first`.
    fn count(&self, level: i32, first: i64, values: impl Iterator<Item = Self::Value>, counts: &mut [u64]);
    /// How many bins may become one in a report, so that the edges are still round.
    fn groupings(&self) -> &'static [i64];
}

#[derive(Default)]
pub struct Histogram {
    level: Option<i32>,
    /// The number of the first bin.
    first: i64,
    counts: Vec<u64>,
}

impl Histogram {
    /// `range` has the least and the greatest of all values so far, these included.
    pub fn add<L: Ladder>(&mut self, ladder: &L, range: [L::Value; 2], values: impl Iterator<Item = L::Value>) {
        let lowest = ladder.lowest(range[0]).max(ladder.lowest(range[1]));
        let mut level = self.level.unwrap_or(lowest);
        let [first, last] = loop {
            let [first, last] = range.map(ladder.binner(level));
            if level >= lowest && last.saturating_sub(first) < MOST_BINS {
                break [first, last];
            }
            self.group(ladder.factor(level));
            level += 1;
        };
        // Rounding at the far ends of the floats can put an earlier count just outside.
        let place = |bin: i64| (bin.clamp(first, last) - first) as usize;
        let mut counts = vec![0; place(last) + 1];
        self.bins().for_each(|(bin, count)| counts[place(bin)] += count);
        ladder.count(level, first, values, &mut counts);
        *self = Self { level: Some(level), first, counts };
    }

    fn bins(&self) -> impl Iterator<Item = (i64, u64)> {
        self.counts.iter().zip(0..).map(|(count, offset)| (self.first + offset, *count))
    }

    fn group(&mut self, factor: i64) {
        let (first, mut counts) = (self.first.div_euclid(factor), Vec::new());
        for (bin, count) in self.bins() {
            let place = (bin.div_euclid(factor) - first) as usize;
            counts.resize(place + 1, 0);
            counts[place] += count;
        }
        (self.first, self.counts) = (first, counts);
    }

    /// The level, and up to `most` bins. Each is the number at that level of its first bin and of the next, and its count.
    pub fn finish(mut self, ladder: &impl Ladder, most: usize) -> (i32, Vec<([i128; 2], u64)>) {
        let last = self.bins().last().map_or(self.first, |(bin, _)| bin);
        let fits = |factor: &i64| last.div_euclid(*factor) - self.first.div_euclid(*factor) < most as i64;
        let factor = ladder.groupings().iter().copied().find(fits).unwrap_or(MOST_BINS);
        self.group(factor);
        let edges = |bin: i64| [0, 1].map(|step| (i128::from(bin) + step) * i128::from(factor));
        (self.level.unwrap_or(0), self.bins().map(|(bin, count)| (edges(bin), count)).collect())
    }
}

/// For whole numbers, and for dates and times as counts of their unit. After these factors, each is 10.
#[derive(Clone, Copy)]
pub struct WholeLadder(&'static [i64]);

impl WholeLadder {
    pub const DECIMAL: Self = Self(&[]);
    /// Up to a second, then to a minute, an hour and a day.
    pub const NANOS: Self = Self(&[10, 10, 10, 10, 10, 10, 10, 10, 10, 10, 6, 10, 6, 6, 4]);
    pub const MICROS: Self = Self(Self::NANOS.0.split_at(3).1);

    pub fn width(&self, level: i32) -> i64 {
        (0..level).map(|level| self.factor(level)).product()
    }
}

impl Ladder for WholeLadder {
    type Value = i64;

    fn lowest(&self, _: i64) -> i32 {
        0
    }

    fn factor(&self, level: i32) -> i64 {
        self.0.get(level as usize).copied().unwrap_or(10)
    }

    fn binner(&self, level: i32) -> impl Fn(i64) -> i64 {
        let width = self.width(level);
        move |value| value.div_euclid(width)
    }

    fn count(&self, level: i32, first: i64, values: impl Iterator<Item = i64>, counts: &mut [u64]) {
        let bin = self.binner(level);
        values.for_each(|value| counts[(bin(value) - first) as usize] += 1);
    }

    fn groupings(&self) -> &'static [i64] {
        if self.0.is_empty() { FloatLadder.groupings() } else { &[1, 2, 3, 6, 12, 30, 60] }
    }
}

/// For finite floats. The width at a level is ten to that power.
pub struct FloatLadder;

impl FloatLadder {
    /// Dividing by ten gives the double that `0.3` stands for, where multiplying by a tenth would not.
    pub fn edge(level: i32) -> impl Fn(f64) -> f64 {
        let power: f64 = match level.abs() {
            // These are exact, and are needed for each batch of each column.
            small @ ..=22 => 10_f64.powi(small),
            large => format!("1e{large}").parse().expect("it is a number"),
        };
        move |bin| if level < 0 { bin / power } else { bin * power }
    }
}

impl Ladder for FloatLadder {
    type Value = f64;

    fn lowest(&self, value: f64) -> i32 {
        const DIGITS: f64 = 12.0;
        (value.abs().log10().floor() - DIGITS).max(-300.0) as i32
    }

    fn factor(&self, _: i32) -> i64 {
        10
    }

    fn binner(&self, level: i32) -> impl Fn(f64) -> i64 {
        let edge = Self::edge(level);
        let per_unit = 1.0 / edge(1.0);
        move |value| {
            // The nearest edge is either the bin's start or its end.
            let nearest = (value * per_unit + 0.5_f64.copysign(value)) as i64;
            nearest.saturating_sub((value < edge(nearest as f64)).into())
        }
    }

    /// As the binner does, but with each edge worked out once.
    fn count(&self, level: i32, first: i64, values: impl Iterator<Item = f64>, counts: &mut [u64]) {
        let (edge, last) = (Self::edge(level), counts.len() - 1);
        let edges: [f64; 128] = std::array::from_fn(|place| edge((first + place as i64) as f64));
        let (per_unit, offset) = (1.0 / edge(1.0), 0.5 - first as f64);
        for value in values {
            let nearest = usize::from((value * per_unit + offset) as u8) % edges.len();
            counts[nearest.saturating_sub((value < edges[nearest]).into()).min(last)] += 1;
        }
    }

    fn groupings(&self) -> &'static [i64] {
        &[1, 2, 5, 10, 20, 50]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_is_counted_between_its_edges_however_the_range_grows() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut batch = || {
                let (shift, length) = (rng.u32(..64), rng.usize(1..30));
                Vec::from_iter((0..length).map(|_| rng.i64(..) >> shift))
            };
            let (batches, mut seen) = ([batch(), batch(), batch()], Vec::new());
            let (mut of_ints, mut of_floats) = (Histogram::default(), Histogram::default());
            let float = |int: i64| int as f64 / 100.0;
            for batch in batches {
                seen.extend(&batch);
                let range = [seen.iter().min(), seen.iter().max()].map(|end| *end.unwrap());
                of_ints.add(&WholeLadder::MICROS, range, batch.iter().copied());
                of_floats.add(&FloatLadder, range.map(float), batch.into_iter().map(float));
            }
            let between = |holds: &dyn Fn(i64) -> bool| seen.iter().filter(|int| holds(**int)).count() as u64;
            let (level, bins) = of_ints.finish(&WholeLadder::MICROS, 20);
            assert!(bins.len() <= 20 && bins.iter().map(|(_, count)| count).sum::<u64>() == seen.len() as u64);
            for (edges, count) in bins {
                let [from, to] = edges.map(|edge| edge * i128::from(WholeLadder::MICROS.width(level)));
                assert_eq!(count, between(&|int| (from..to).contains(&int.into())));
            }
            let (level, bins) = of_floats.finish(&FloatLadder, 5);
            assert!(bins.len() <= 5 && bins.iter().map(|(_, count)| count).sum::<u64>() == seen.len() as u64);
            for (edges, count) in bins {
                let [from, to] = edges.map(|edge| FloatLadder::edge(level)(edge as f64));
                assert_eq!(count, between(&|int| (from..to).contains(&float(int))));
            }
        }
    }
}
