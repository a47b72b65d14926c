//! What the bytes say of the dialect before any is tried.

use memchr::memchr2;
use wide::u8x16;

use crate::tokeniser::next_line;

const ESCAPE: u8 = 0x1B;
/// After this many pairs of quotes, each within one line, the writer is taken to know how to quote.
const MAX_QUOTE_PAIRS: u32 = 10;
const BLOCK: usize = 64;

/// Reasons to try a reading that few files have. Trying one takes a pass over the file, and finding these takes little.
///
/// ```text
/// 1,"a \"b\""       1,'a,b'       1,24" screen
/// ```
#[derive(Default, Clone, Copy)]
pub struct Clues {
    /// A backslash stands before a usual delimiter or a quote.
    pub backslash_before_mark: bool,
    /// An apostrophe follows a usual delimiter or a line end.
    pub apostrophe_starts_field: bool,
    /// One of the file's first quotes has no partner on its line.
    pub quote_is_left_open: bool,
    /// `ESC $`, with which ISO-2022-JP changes to Japanese. Terminals also write `ESC (`, which it changes back with.
    pub shifts_to_japanese: bool,
    quote_pairs: u32,
    is_in_quotes: bool,
    /// The end of the text so far, since a clue may straddle two texts.
    last_byte: u8,
}

impl Clues {
    /// Takes the next part of the file.
    pub fn gather(&mut self, text: &[u8]) {
        let Some(&first) = text.first() else { return };
        self.note_pair(self.last_byte, first);
        let (blocks, rest) = text.as_chunks::<BLOCK>();
        let mut last = [b' '; BLOCK];
        last[..rest.len()].copy_from_slice(rest);
        let (mut wanted, mut opened_at) = (self.wanted(), 0);
        for (blocks, start) in [(blocks, 0), (&[last][..], blocks.len() * BLOCK)] {
            for (index, block) in blocks.iter().enumerate() {
                let mut found = find_all(block, wanted);
                if found == 0 {
                    continue;
                }
                while found != 0 {
                    self.note(text, start + index * BLOCK + found.trailing_zeros() as usize, &mut opened_at);
                    found &= found - 1;
                }
                wanted = self.wanted();
            }
        }
        self.note_line_end(&text[opened_at..]);
        self.last_byte = text[text.len() - 1];
    }

    fn note(&mut self, text: &[u8], at: usize, opened_at: &mut usize) {
        match text[at] {
            b'"' if self.watches_quotes() => {
                self.note_line_end(&text[*opened_at..at]);
                self.quote_pairs += u32::from(self.is_in_quotes);
                (self.is_in_quotes, *opened_at) = (!self.is_in_quotes, at);
            }
            b'\'' if at > 0 => self.note_pair(text[at - 1], b'\''),
            byte if at + 1 < text.len() => self.note_pair(byte, text[at + 1]),
            _ => {}
        }
    }

    pub fn has_quotes(&self) -> bool {
        self.quote_pairs > 0 || self.quote_is_left_open
    }

    fn watches_quotes(&self) -> bool {
        !self.quote_is_left_open && self.quote_pairs < MAX_QUOTE_PAIRS
    }

    fn note_pair(&mut self, first: u8, second: u8) {
        self.backslash_before_mark |= first == b'\\' && matches!(second, b',' | b';' | b'|' | b'\t' | b'"' | b'\'');
        self.apostrophe_starts_field |= second == b'\'' && matches!(first, b',' | b';' | b'|' | b'\t' | b'\n' | b'\r');
        self.shifts_to_japanese |= first == ESCAPE && second == b'$';
    }

    fn note_line_end(&mut self, since_quote: &[u8]) {
        if self.is_in_quotes && !self.quote_is_left_open {
            self.quote_is_left_open = memchr2(b'\n', b'\r', since_quote).is_some();
        }
    }

    /// The bytes that could still tell something, each at the place of its low four bits. Those happen to differ.
    fn wanted(&self) -> u8x16 {
        // A byte that ends in other bits than its place has can match nothing.
        let mut table = [0; 16];
        table[0] = 1;
        let mut want = |byte: u8, is_wanted: bool| table[usize::from(byte & 15)] = if is_wanted { byte } else { 0 };
        want(b'\\', !self.backslash_before_mark);
        want(b'\'', !self.apostrophe_starts_field);
        want(b'"', self.watches_quotes());
        want(ESCAPE, !self.shifts_to_japanese);
        u8x16::from_array(table)
    }
}

/// A bit for each byte that `table` holds. One look-up serves all of them, where `memchr` stops at three.
#[inline(always)]
fn find_all(block: &[u8; BLOCK], table: u8x16) -> u64 {
    let hits: [u8x16; 4] = std::array::from_fn(|index| {
        let lane = u8x16::from_array(block.as_chunks::<16>().0[index]);
        table.shuffle(lane & u8x16::splat(15)).simd_eq(lane)
    });
    if (hits[0] | hits[1] | hits[2] | hits[3]).to_bitmask() == 0 {
        return 0;
    }
    hits.iter().enumerate().fold(0, |mask, (index, hits)| mask | u64::from(hits.to_bitmask()) << (index * 16))
}

/// A first line that names the delimiter for Excel, which does not show it as a row. A program that saved the file
/// again may have put the line in quotes, or padded it with delimiters.
///
/// ```text
/// sep=|
/// a,b|c
/// ```
#[derive(Clone, Copy)]
pub struct SeparatorHint {
    pub delimiter: u8,
    /// With its line end.
    pub line_length: usize,
}

impl SeparatorHint {
    pub fn find(text: &[u8]) -> Option<Self> {
        const KEY: &[u8] = b"sep=";
        let line_length = next_line(text, 0, true)?;
        let line = &text[..line_length];
        let line = line.strip_suffix(b"\n").unwrap_or(line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        let line = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
        let (key, value) = line.split_at_checked(KEY.len())?;
        let delimiter = *value.first()?;
        let is_hint =
            key.eq_ignore_ascii_case(KEY) && delimiter.is_ascii() && value.iter().all(|byte| *byte == delimiter);
        if is_hint { Some(Self { delimiter, line_length }) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sniff::testing::delimiter;

    /// The same however the text is cut.
    fn found(text: &str) -> [bool; 4] {
        let [whole, bytewise] = [text.len(), 1].map(|size| {
            let mut clues = Clues::default();
            text.as_bytes().chunks(size).for_each(|part| clues.gather(part));
            let Clues { backslash_before_mark, apostrophe_starts_field, quote_is_left_open, .. } = clues;
            [backslash_before_mark, apostrophe_starts_field, quote_is_left_open, clues.shifts_to_japanese]
        });
        assert_eq!(whole, bytewise, "{text}");
        whole
    }

    #[test]
    fn only_a_backslash_or_apostrophe_beside_a_mark_is_a_clue() {
        assert_eq!(found(r#"1,"a \"b\"""#), [true, false, false, false]);
        assert_eq!(found("1,'a,b'"), [false, true, false, false]);
        assert_eq!(found("O'Neil,C:\\tmp\0"), [false; 4]);
    }

    #[test]
    fn a_quote_left_open_is_a_clue_unless_many_were_closed() {
        assert!(found(&("a,b\n".repeat(99) + "1,24\" screen\n"))[2]);
        assert!(!found("\"a\",\"b\"\n")[2]);
        assert!(!found(&("\"a\",b\n".repeat(99) + "1,\"x\ny\"\n"))[2]);
    }

    #[test]
    fn a_colour_code_is_no_shift_to_japanese() {
        assert_eq!([found("a\x1b$B")[3], found("a\x1b[2J")[3]], [true, false]);
    }

    #[test]
    fn a_first_line_may_name_the_delimiter() {
        for line in ["sep=|", "\"SEP=|\"\r", "sep=|||"] {
            assert_eq!(delimiter(&format!("{line}\na,b\nc,d\n")), Some('|'), "{line}");
        }
        assert_eq!(delimiter("sep=|x\na,b\nc,d\n"), Some(','));
    }
}
