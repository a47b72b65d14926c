//! The fast path: finding the fields of regular records from bit masks, with no decision for each quote.
//!
//! Regular means by RFC 4180, with no doubled quote. It stops before any other record, which the tokeniser then reads.

use wide::u8x16;

use crate::dialect::Dialect;

const BLOCK: usize = 64;
/// Fields found in one go. A power of two, so that a masked index needs no bounds check.
const FIELDS: usize = 4096;
/// A block's ends are listed so many at a time, whether or not it has that many. Its number of fields cannot be predicted,
/// and writing a few too many costs less than a wrong guess.
const AT_ONCE: usize = 8;

pub struct Index {
    delimiter: u8,
    quote: u8,
    /// Where each field starts, and so one past where the field before it ends.
    starts: Box<[u32; 1 + FIELDS + AT_ONCE]>,
    spans: Box<[[u32; 2]; FIELDS]>,
    /// The indexes of the fields that are in quotes.
    quoted: Vec<u32>,
    /// How many fields there are up to the end of each record; then, how many each has.
    counts: Box<[u32; FIELDS]>,
    /// Whether to list the fields that span lines.
    pub notes_line_breaks: bool,
    multi_line: Vec<u32>,
}

pub struct Records<'i> {
    /// Each field's start and length.
    pub spans: &'i [[u32; 2]],
    pub cell_counts: &'i [u32],
    pub bytes: usize,
    /// The indexes of the fields that span lines, in order. Some may lie beyond the last span.
    pub multi_line: &'i [u32],
}

/// What the block before leaves to this one: bit 0 stands for its last byte.
#[derive(Default)]
struct Carry {
    /// All ones inside quotes.
    inside: u64,
    field_end: u64,
    closing_quote: u64,
    carriage_return: u64,
}

impl Index {
    pub fn new(dialect: Dialect) -> Option<Self> {
        let Dialect { quote, escape: None, comment: None, skip_space: false, .. } = dialect else { return None };
        if dialect.delimiter.is_some_and(|delimiter| delimiter.is_long()) {
            return None;
        }
        // 0xFF is never part of UTF-8, so it matches nothing.
        let (delimiter, quote) = (dialect.delimiter_byte().unwrap_or(0xFF), quote.unwrap_or(0xFF));
        let (starts, spans, counts) = (Box::new([0; _]), Box::new([[0; 2]; _]), Box::new([0; _]));
        let (quoted, multi_line) = Default::default();
        Some(Self { delimiter, quote, starts, spans, quoted, counts, notes_line_breaks: false, multi_line })
    }

    /// The first regular records of `text`, if there are any. Its last bytes are always left.
    pub fn records(&mut self, text: &[u8]) -> Option<Records<'_>> {
        self.multi_line.clear();
        self.quoted.clear();
        let (records, has_returns) = self.find_ends(text);
        let counts = &mut self.counts[..records];
        let spans = &mut self.spans[..*counts.last()? as usize];
        let bytes = self.starts[spans.len()] as usize;
        for ((span, start), next) in spans.iter_mut().zip(&self.starts[..]).zip(&self.starts[1..]) {
            *span = [*start, next - start - 1];
        }
        for count in counts.iter().take_while(|_| has_returns) {
            let [start, length] = &mut spans[*count as usize - 1];
            *length -= u32::from(text.get(((*start + *length) as usize).wrapping_sub(1)) == Some(&b'\r'));
        }
        let mut before = 0;
        counts.iter_mut().for_each(|count| (*count, before) = (*count - before, *count));
        for field in &self.quoted {
            let Some([start, length]) = spans.get_mut(*field as usize) else { break };
            (*start, *length) = (*start + 1, *length - 2);
        }
        Some(Records { spans, cell_counts: counts, bytes, multi_line: &self.multi_line })
    }

    /// Fills in the starts. Returns the number of whole records, and whether any may end in a carriage return.
    #[inline(never)]
    fn find_ends(&mut self, text: &[u8]) -> (usize, bool) {
        let (starts, counts) = (&mut *self.starts, &mut *self.counts);
        let mut carry = Carry { field_end: 1, ..Carry::default() };
        let (mut fields, mut records, mut base, mut any_returns) = (0_u32, 0, 0_u32, 0);
        for block in text.as_chunks::<BLOCK>().0 {
            let (delimiters, mut line_feeds) = (mask(block, [self.delimiter]), mask(block, [b'\n']));
            let mut ends = delimiters | line_feeds;
            let others = mask(block, [self.quote, b'\r']);
            if others | carry.inside | carry.closing_quote | carry.carriage_return != 0 {
                let quotes = mask(block, [self.quote]);
                let inside = running_parity(quotes) ^ carry.inside;
                let (opening, closing, returns) = (quotes & inside, quotes & !inside, others & !quotes & !inside);
                if line_feeds & inside != 0 && self.notes_line_breaks {
                    note_fields(&mut self.multi_line, line_feeds & inside, ends & !inside, fields);
                }
                (ends, line_feeds) = (ends & !inside, line_feeds & !inside);
                let irregular = opening & !(ends << 1 | carry.field_end)
                    | (closing << 1 | carry.closing_quote) & !(ends | returns)
                    | (returns << 1 | carry.carriage_return) & !line_feeds;
                if irregular != 0 {
                    break;
                }
                any_returns |= returns;
                let mut opening = opening;
                while opening != 0 {
                    self.quoted.push(fields + (ends & (opening ^ (opening - 1))).count_ones());
                    opening &= opening - 1;
                }
                carry.inside = (inside as i64 >> 63) as u64;
                (carry.closing_quote, carry.carriage_return) = (closing >> 63, returns >> 63);
            }
            carry.field_end = ends >> 63;
            while line_feeds != 0 {
                counts[records % FIELDS] = fields + (ends & (line_feeds ^ (line_feeds - 1))).count_ones();
                records += 1;
                line_feeds &= line_feeds - 1;
            }
            let mut listed = fields as usize;
            fields += ends.count_ones();
            while ends != 0 {
                for start in &mut starts[1 + listed % FIELDS..][..AT_ONCE] {
                    *start = base + 1 + ends.trailing_zeros();
                    ends &= ends.wrapping_sub(1);
                }
                listed += AT_ONCE;
            }
            if fields as usize > FIELDS - BLOCK {
                break;
            }
            base += BLOCK as u32;
        }
        (records, any_returns != 0)
    }
}

/// Lists the fields that hold the `wanted` bytes of a block, which has the field `ends` and follows `before` others.
#[cold]
fn note_fields(fields: &mut Vec<u32>, mut wanted: u64, ends: u64, before: u32) {
    while wanted != 0 {
        let field = before + (ends & (wanted ^ (wanted - 1))).count_ones();
        if fields.last() != Some(&field) {
            fields.push(field);
        }
        wanted &= wanted - 1;
    }
}

/// A bit for each byte that is one of `wanted`.
#[inline(always)]
pub fn mask<const N: usize>(block: &[u8; BLOCK], wanted: [u8; N]) -> u64 {
    let lanes = block.as_chunks::<16>().0.iter().map(|lane| u8x16::from_array(*lane));
    let hits =
        lanes.map(|lane| wanted.iter().fold(u8x16::splat(0), |hits, byte| hits | lane.simd_eq(u8x16::splat(*byte))));
    hits.enumerate().fold(0, |mask, (index, hits)| mask | u64::from(hits.to_bitmask()) << (index * 16))
}

/// Each bit says whether an odd number of bits are set up to and including it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |parity, shift| parity ^ parity << shift)
}
