//! Text in a field of fixed width.

/// Without the spaces that fill the width, or the NULs that some writers use instead. Most of a typical file is padding,
/// so it goes eight bytes at a time.
#[inline(always)]
pub fn unpadded(mut bytes: &[u8]) -> &[u8] {
    const SPACES: u64 = u64::from_le_bytes([b' '; 8]);
    while let Some((rest, last)) = bytes.split_last_chunk() {
        // A space has one bit set, and a NUL none.
        match u64::from_le_bytes(*last) & !SPACES {
            0 => bytes = rest,
            text => return &bytes[..bytes.len() - text.leading_zeros() as usize / 8],
        }
    }
    while let [rest @ .., b' ' | 0] = bytes {
        bytes = rest;
    }
    bytes
}
