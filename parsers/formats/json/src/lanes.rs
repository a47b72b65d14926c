//! Looking at 16 bytes at a time. Under fuel, a loop over single bytes costs several times as much.

use wide::u8x16;

pub const LANE: usize = 16;

/// The bytes from `at`. Past the end of the text they are zero, which ends every kind of run.
#[inline(always)]
pub fn load(text: &[u8], at: usize) -> u8x16 {
    match text.get(at..at.wrapping_add(LANE)).and_then(<[u8]>::first_chunk) {
        Some(bytes) => u8x16::from_array(*bytes),
        None => u8x16::from_array(padded(text, at)),
    }
}

#[cold]
#[inline(never)]
fn padded(text: &[u8], at: usize) -> [u8; LANE] {
    std::array::from_fn(|index| byte(text, at + index))
}

/// The byte at `at`, or zero past the end.
#[inline(always)]
pub fn byte(text: &[u8], at: usize) -> u8 {
    text.get(at).copied().unwrap_or(0)
}

/// The position of the first quote, backslash or control character from `at`, or of the end.
#[inline(always)]
pub fn end_of_plain_text(text: &[u8], at: usize) -> usize {
    find(text, at, non_plain)
}

/// A bit for each quote, backslash and control character.
#[inline(always)]
pub fn non_plain(lane: u8x16) -> u32 {
    (lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\')) | lane.simd_lt(u8x16::splat(b' ')))
        .to_bitmask()
}

#[inline(always)]
pub fn non_digits(lane: u8x16) -> u32 {
    u8x16::splat(9).simd_lt(lane - u8x16::splat(b'0')).to_bitmask()
}

#[inline(always)]
pub fn end_of_digits(text: &[u8], at: usize) -> usize {
    find(text, at, non_digits)
}

#[inline(always)]
pub fn end_of_indent(text: &[u8], at: usize) -> usize {
    find(text, at, |lane| lane.simd_eq(u8x16::splat(b' ')).to_bitmask() ^ 0xFFFF)
}

#[inline(always)]
fn find(text: &[u8], mut at: usize, stops: impl Fn(u8x16) -> u32) -> usize {
    loop {
        let found = stops(load(text, at));
        if found != 0 {
            return at + found.trailing_zeros() as usize;
        }
        at += LANE;
    }
}

/// The characters in UTF-8 text: its bytes, less those that continue one.
pub fn count_characters(text: &[u8]) -> usize {
    let continuations =
        |at| (load(text, at) & u8x16::splat(0xC0)).simd_eq(u8x16::splat(0x80)).to_bitmask().count_ones();
    text.len() - (0..text.len()).step_by(LANE).map(|at| continuations(at) as usize).sum::<usize>()
}
