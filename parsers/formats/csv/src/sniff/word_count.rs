//! Counting the words and lines of a file from bit masks, at a small part of the cost of splitting it.

use crate::index::mask;
use crate::source::Source;

const BLOCK: usize = 64;

#[derive(Debug, Default, PartialEq)]
pub struct WordCount {
    pub words: u64,
    /// Those that are not empty.
    pub lines: u64,
    /// Two words have just one space between them.
    pub has_single_space: bool,
}

impl WordCount {
    pub fn of(source: &Source) -> Self {
        let mut count = Self::default();
        source.scan(|lines| {
            count.add(lines);
            true
        });
        count
    }

    fn add(&mut self, lines: &[u8]) {
        let (blocks, rest) = lines.as_chunks::<BLOCK>();
        let mut last = [b'\n'; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        // The masks of the block before, whose top bits are shifted in.
        let (mut last_ink, mut last_spaces, mut last_ends) = (0_u64, 0_u64, u64::MAX);
        for block in blocks.iter().chain([&last]) {
            let (spaces, ends) = (mask(block, [b' ']), mask(block, [b'\n', b'\r']));
            let ink = !(spaces | ends);
            self.words += u64::from((ink & !(ink << 1 | last_ink >> 63)).count_ones());
            self.lines += u64::from((!ends & (ends << 1 | last_ends >> 63)).count_ones());
            self.has_single_space |= ink & (spaces << 1 | last_spaces >> 63) & (ink << 2 | last_ink >> 62) != 0;
            (last_ink, last_spaces, last_ends) = (ink, spaces, ends);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::WordCount;

    #[test]
    fn words_are_counted_wherever_a_block_ends() {
        for (line, has_single_space) in [("ab  cd\r\n", false), ("ab cd\n", true)] {
            for indent in 0..130 {
                let mut count = WordCount::default();
                count.add(format!("{}{line}\nx\n", " ".repeat(indent)).as_bytes());
                assert_eq!(count, WordCount { words: 3, lines: 2, has_single_space });
            }
        }
    }
}
