//! A quick pass over a sheet's bytes, without parsing them, for signs that it needs slower handling, and for what
//! follows its cells.

use std::io::Read;

use memchr::memmem::{self, Finder};
use rowgate_sdk::Result;
use wide::u8x16;

use crate::grid::Position;
use crate::xlsx::quick_bytes::Bytes;

const BLOCK: u64 = 64 * 1024;
/// Each block is searched with this much of the next, which is more than anything sought.
const OVERLAP: usize = 32;
/// Room for more merged cells than are passed on.
const MAX_TAIL: usize = 4 << 20;

#[derive(Default)]
pub struct Hints {
    /// Never false for a part with a DDE formula.
    pub may_have_dde: bool,
    /// If wrongly true, the cells are sorted needlessly. If wrongly false, the sheet is refused.
    pub seems_unordered: bool,
    /// Whether a formula seems to have stored zero or empty text.
    pub may_have_placeholders: bool,
    /// The XML after the cells, if it speaks of merged cells or a filter. It may be cut off.
    pub tail: Vec<u8>,
    /// Whether the part is UTF-16, in which nothing else here can be found.
    pub is_wide: bool,
}

/// The tail is kept to `tail_room` bytes.
pub fn skim(mut part: impl Read, tail_room: usize) -> Result<Hints> {
    // A bar may hide in a character reference, and anything in UTF-16, which shows in its zero bytes.
    let character_reference = Finder::new("&#");
    let (mut hints, mut last, mut bytes) = (Hints::default(), Position::default(), Vec::new());
    let (mut results, mut tail) = (Results::default(), Tail::new(tail_room.min(MAX_TAIL)));
    let mut is_first = true;
    loop {
        let is_last = part.by_ref().take(BLOCK).read_to_end(&mut bytes)? == 0;
        let own = if is_last { bytes.len() } else { bytes.len().saturating_sub(OVERLAP) };
        hints.is_wide |= std::mem::take(&mut is_first) && bytes.iter().take(4).any(|byte| *byte == 0);
        results.search(&bytes);
        hints.may_have_dde = hints.may_have_dde
            || memchr::memchr3_iter(b'|', 0, b'(', &bytes)
                .any(|at| bytes[at] != b'(' || bytes[at.saturating_sub(3)..at].eq_ignore_ascii_case(b"DDE"))
            || character_reference.find(&bytes).is_some();
        let mut last_reference = 0;
        for_each_reference(&bytes, own, |at| {
            last_reference = at;
            let position = position(bytes.get(at + " r='".len()..).unwrap_or_default());
            // Rows have no column, and may be opened twice.
            if position.column > 0 {
                hints.seems_unordered |= position <= last;
                last = position;
            } else if bytes[..at].ends_with(b"row") {
                hints.seems_unordered |= position.row < last.row;
                last = last.max(position);
            }
        });
        // The cells end after the last reference. The few references in a tail, as to watched cells, look out of order.
        tail.add(&bytes, if hints.seems_unordered { 0 } else { last_reference }, own);
        if is_last {
            let may_have_placeholders = hints.is_wide || results.may_be_placeholders();
            return Ok(Hints { may_have_placeholders, tail: tail.if_it_marks_areas(), ..hints });
        }
        bytes.drain(..own);
    }
}

/// What has been seen stored after a formula.
#[derive(Default)]
struct Results {
    has_zero: bool,
    has_nothing: bool,
    /// Without a result of the type text, nothing is no placeholder but plainly no result.
    has_text: bool,
}

impl Results {
    fn may_be_placeholders(&self) -> bool {
        self.has_zero || (self.has_nothing && self.has_text)
    }

    /// A shared formula's copies have no `</f>`. If its first cell has a result, theirs are believed anyway.
    fn search(&mut self, bytes: &[u8]) {
        if self.may_be_placeholders() {
            return;
        }
        for at in memmem::find_iter(bytes, "f>") {
            let ahead = &bytes[at + "f>".len()..bytes.len().min(at + OVERLAP)];
            let Some(end) = ahead.iter().position(|byte| *byte == b'>') else { continue };
            // The tag's end is `v>`, or `/>` if it is empty.
            match (&ahead[..end], &ahead[end + 1..]) {
                ([.., b'v'], [b'0', b'<', ..] | [b'0', b'.', b'0', b'<', ..]) => self.has_zero = true,
                ([.., b'v'], [b'<', ..]) | ([.., b'/'], _) => self.has_nothing = true,
                _ => {}
            }
        }
        let has_text = |quoted| memmem::find(bytes, quoted).is_some();
        self.has_text =
            self.has_text || (self.has_nothing && [b"str\"", b"str'"].map(|quoted| has_text(quoted)).contains(&true));
    }
}

/// Gathers what follows `</sheetData>`.
struct Tail {
    bytes: Option<Vec<u8>>,
    room: usize,
    /// How much of the next block it already holds or must leave out, since blocks overlap.
    passed: usize,
}

impl Tail {
    fn new(room: usize) -> Self {
        Self { bytes: None, room, passed: 0 }
    }

    /// The cells do not end before `earliest`. The next block will start at `own` in this one.
    fn add(&mut self, block: &[u8], earliest: usize, own: usize) {
        const NAME: &str = "sheetData>";
        if self.bytes.is_none() {
            // The name may have a prefix.
            let is_end_tag = |at: &usize| block[..*at].iter().rev().find(|byte| b"</".contains(byte)) == Some(&b'/');
            let Some(at) = memmem::find_iter(&block[earliest..], NAME).map(|at| earliest + at).take(2).find(is_end_tag)
            else {
                return;
            };
            self.passed = at + NAME.len();
        }
        let (bytes, fresh) = (self.bytes.get_or_insert_default(), &block[self.passed..]);
        bytes.extend_from_slice(&fresh[..fresh.len().min(self.room - bytes.len())]);
        self.passed = block.len() - own;
    }

    fn if_it_marks_areas(self) -> Vec<u8> {
        let marks_areas = |bytes: &Vec<u8>| {
            ["mergeCell", "autoFilter"].iter().any(|name| memmem::find(bytes, name.as_bytes()).is_some())
        };
        self.bytes.filter(marks_areas).unwrap_or_default()
    }
}

/// Gives each place before `end` where ` r=` starts. They are too close together for a search to be begun for each.
fn for_each_reference(bytes: &[u8], end: usize, mut found: impl FnMut(usize)) {
    let mut start = 0;
    while let Some(window) = bytes[start..end].first_chunk::<34>() {
        let matches = |at: usize, byte| {
            u8x16::from_array(window[at..at + 16].try_into().unwrap_or_default()).simd_eq(u8x16::splat(byte))
        };
        let starts = |at| (matches(at, b' ') & matches(at + 1, b'r') & matches(at + 2, b'=')).to_bitmask();
        let mut bits = starts(0) | starts(16) << 16;
        while bits != 0 {
            found(start + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
        start += 32;
    }
    (start..end).filter(|at| bytes[*at..].starts_with(b" r=")).for_each(found);
}

#[inline(always)]
fn position(reference: &[u8]) -> Position {
    let mut usual = Bytes(reference);
    if let Some(position) = usual.reference()
        && usual.0.first() == Some(&b'"')
    {
        return position;
    }
    let mut position = Position::default();
    for byte in reference.iter().take(16) {
        match byte {
            b'A'..=b'Z' => position.column = position.column.wrapping_mul(26).wrapping_add(u32::from(byte - b'A') + 1),
            b'0'..=b'9' => position.row = position.row.wrapping_mul(10).wrapping_add(u32::from(byte - b'0')),
            _ => break,
        }
    }
    position
}
