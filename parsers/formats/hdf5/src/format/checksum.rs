//! The checksums of metadata and of chunks.

/// Bob Jenkins' `hashlittle`, with a seed of 0.
pub fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0xDEAD_BEEF_u32.wrapping_add(bytes.len() as u32); 3];
    if bytes.is_empty() {
        return state[2];
    }
    let add = |state: &mut [u32; 3], block: &[u8; 12]| {
        for (word, bytes) in state.iter_mut().zip(block.as_chunks().0) {
            *word = word.wrapping_add(u32::from_le_bytes(*bytes));
        }
    };
    // The last block is mixed differently, even if it is whole.
    let (blocks, tail) = bytes.split_at((bytes.len() - 1) / 12 * 12);
    for block in blocks.as_chunks().0 {
        add(&mut state, block);
        for turn in [4, 6, 8, 16, 19, 4] {
            let [a, b, c] = state;
            state = [b, c.wrapping_add(b), a.wrapping_sub(c) ^ c.rotate_left(turn)];
        }
    }
    let mut last = [0; 12];
    last[..tail.len()].copy_from_slice(tail);
    add(&mut state, &last);
    for turn in [14, 11, 25, 16, 4, 14, 24] {
        let [a, b, c] = state;
        state = [b, (c ^ b).wrapping_sub(b.rotate_left(turn)), a];
    }
    state[1]
}

/// Fletcher's sums over big-endian words. As in libhdf5, a sum is 0 only if every word is.
pub fn fletcher32(bytes: &[u8]) -> u32 {
    let reduce = |sum: u64| sum.checked_sub(1).map_or(0, |sum| sum % 0xFFFF + 1);
    let (mut low, mut high) = (0, 0);
    for block in bytes.chunks(1 << 16) {
        let (words, odd) = block.as_chunks();
        for word in words.iter().copied().chain(odd.first().map(|byte| [*byte, 0])) {
            low += u64::from(u16::from_be_bytes(word));
            high += low;
        }
        (low, high) = (reduce(low), reduce(high));
    }
    (high << 16 | low) as u32
}
