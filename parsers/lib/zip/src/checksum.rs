//! CRC-32 with few table look-ups. wasm has no carry-less multiplication, and tables alone take a tenth of a workbook's time.
//!
//! x^300 + x^155 + x^117 + x^89 + 1 is a multiple of CRC-32's polynomial, and so is its 64th power. So a word of 64 bits can
//! be replaced by zeros if it is added to the four words that lie [`DISTANCES`] after it, and the sum stays the same. That
//! leaves only the last 300 words for the tables. This is Russell's "Chorba" method.

const DISTANCES: [usize; 4] = [145, 183, 211, 300];
const REACH: usize = 300;
/// Words that are worked out together, of which none depends on another.
const GROUP: usize = 16;
const MOST_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Checksum {
    pub sum: u32,
    /// [`REACH`] zeros, and then each word as it was when it was replaced.
    replaced: Vec<u64>,
}

impl Checksum {
    pub fn add(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(MOST_BYTES) {
            let groups = (piece.len() / 8).saturating_sub(REACH) / GROUP;
            if groups == 0 { self.add_by_tables(piece) } else { self.add_by_replacing(piece, groups * GROUP) }
        }
    }

    fn add_by_tables(&mut self, bytes: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.sum);
        hasher.update(bytes);
        self.sum = hasher.finalize();
    }

    /// Replaces the first `count` words.
    fn add_by_replacing(&mut self, bytes: &[u8], count: usize) {
        let (words, _) = bytes.as_chunks::<8>();
        self.replaced.resize(self.replaced.len().max(2 * REACH + count), 0);
        // The sum so far is added to the first word, which lets the tables start from nothing.
        let mut carried = u64::from(!self.sum);
        for (index, group) in words[..count].as_chunks::<GROUP>().0.iter().enumerate() {
            let (earlier, own) = self.replaced[index * GROUP..][..REACH + GROUP].split_at_mut(REACH);
            let added = |at: usize| DISTANCES.iter().fold(0, |sum, distance| sum ^ earlier[REACH - distance + at]);
            own.copy_from_slice(&std::array::from_fn::<_, GROUP, _>(|at| u64::from_le_bytes(group[at]) ^ added(at)));
            own[0] ^= std::mem::take(&mut carried);
        }
        self.replaced[REACH + count..][..REACH].fill(0);
        let last = std::array::from_fn::<_, REACH, _>(|at| {
            let added = DISTANCES.iter().fold(0, |sum, distance| sum ^ self.replaced[REACH + count + at - distance]);
            (u64::from_le_bytes(words[count + at]) ^ added).to_le_bytes()
        });
        self.sum = !0;
        self.add_by_tables(last.as_flattened());
        self.add_by_tables(&bytes[(count + REACH) * 8..]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_the_tables_however_the_bytes_come() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let (mut checksum, mut all) = (Checksum::default(), Vec::new());
            for _ in 0..3 {
                let mut piece = vec![0; rng.usize(..200_000) >> rng.u32(..8)];
                rng.fill(&mut piece);
                checksum.add(&piece);
                all.extend(piece);
            }
            assert_eq!(checksum.sum, crc32fast::hash(&all));
        }
    }
}
