//! Counts of what a file's rows and fields are like, when it is read in one dialect.

use std::collections::BTreeMap;

use rowgate_sdk::{Error, Result};

use super::delimiter::USUAL;
use crate::dialect::Dialect;
use crate::source::Source;
use crate::swallow::Watch;
use crate::tokeniser::{Quoting, Sink};

/// A sample ends after this many rows.
const SAMPLE_ROWS: u64 = 200;
/// A sample of long rows ends sooner: once it has both this many bytes and this many rows.
const LONG_SAMPLE_BYTES: usize = 64 * 1024;
const LONG_SAMPLE_ROWS: u64 = 20;
/// No sample goes on past this, however few rows it has.
const MAX_SAMPLE_BYTES: usize = 2 << 20;

/// A look at the first quotes ends after this many rows that have some.
const FIRST_QUOTED_ROWS: u64 = 6;

/// How many rows of one cell it takes to weigh as much as one row that is split.
const SPLIT_ROW_WEIGHT: u64 = 3;

/// For a field with a stray quote: the surest sign that it was split in the wrong place.
pub const MAX_PENALTY: u64 = 100;
const TAB_PENALTY: u64 = 90;
const SEMICOLON_PENALTY: u64 = 70;
const BAR_PENALTY: u64 = 60;
pub const COMMA_PENALTY: u64 = 50;
const PROSE_SEMICOLON_PENALTY: u64 = 30;
const DECIMAL_COMMA_PENALTY: u64 = 20;
const PROSE_COMMA_PENALTY: u64 = 10;
/// Only this much of a field is searched for other delimiters.
const PENALTY_BYTES: usize = 200;

static IS_USUAL_DELIMITER: [bool; 256] = super::byte_set(USUAL);

/// Sums over some rows.
#[derive(Default, Clone, Copy)]
pub struct Counts {
    pub rows: u64,
    pub fields: u64,
    pub quoted: u64,
    /// Fields with a quote out of place.
    pub stray: u64,
    /// Those of them that are also in quotes.
    pub misquoted: u64,
    /// This and the rest are counted only in a sample, and only for fields that are not properly quoted.
    pub numbers: u64,
    /// The numbers that have a decimal point.
    pub fractions: u64,
    /// Fields after a delimiter that start with a space, and those that start with something else.
    pub spaced: u64,
    pub unspaced: u64,
    /// The sum of each field's [`penalty`].
    pub penalty: u64,
}

/// Blank rows fit every dialect, and are not counted. Nor are rows that start with `#`, unless there are no others:
/// they are probably comments, whose punctuation would mislead.
///
/// ```text
/// # exported today, by Ann
/// id;name
/// ```
#[derive(Default)]
pub struct Tally {
    by_width: BTreeMap<u64, Counts>,
    comments_by_width: BTreeMap<u64, Counts>,
    pub first_width: u64,
    /// How many fields of the first row are numbers. A header has few or none.
    pub first_numbers: u64,
    /// Rows with a quote that is never closed.
    pub bad_rows: u64,
    /// The first row in which a quote opens a value.
    pub first_quoted_row: Option<u32>,
    pub watch: Watch,
    /// Whether the count ended before the file did.
    pub is_partial: bool,
    is_sample: bool,
    looks_into_fields: bool,
    seeks_quote: bool,
    quoted_rows: u64,
    /// How far the count has come.
    bytes_seen: usize,
    rows_seen: u64,
    /// The row that is being read.
    row: Counts,
    is_blank: bool,
    is_comment: bool,
}

impl Tally {
    pub fn of_sample(source: &Source, dialect: Dialect) -> Self {
        Self { is_sample: true, looks_into_fields: true, ..Self::default() }.gather(source, dialect)
    }

    pub fn of_file(source: &Source, dialect: Dialect) -> Self {
        Self::default().gather(source, dialect)
    }

    /// A count that also looks for values that swallow rows of this `width`.
    pub fn of_quotes(source: &Source, dialect: Dialect, width: u64) -> Self {
        Self { watch: Watch::new(dialect, width), ..Self::default() }.gather(source, dialect)
    }

    /// The same for a few rows, from the line of the file's first quote. Their numbers are not the file's.
    pub fn of_first_quotes(source: &Source, dialect: Dialect, width: u64) -> Self {
        let watch = Watch::new(dialect, width);
        Self { is_sample: true, seeks_quote: true, watch, ..Self::default() }.gather(source, dialect)
    }

    fn gather(mut self, source: &Source, dialect: Dialect) -> Self {
        self.abandon_row();
        let mut tokeniser = source.tokeniser(dialect);
        tokeniser.watch = self.watch;
        // Whatever goes wrong here goes wrong again, and is reported, if this dialect is chosen.
        let read = source.read(&mut tokeniser, source.evidence_bytes, |tokeniser, text, is_last| {
            let mut start = 0;
            if self.seeks_quote {
                let quote = dialect.quote.and_then(|quote| memchr::memchr(quote, text));
                let before = &text[..quote.unwrap_or(text.len())];
                start = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |line_end| line_end + 1);
                self.seeks_quote = quote.is_none();
                if self.seeks_quote {
                    return Ok(start);
                }
            }
            Ok(start + tokeniser.split(&text[start..], is_last, &mut self)?)
        });
        self.watch = tokeniser.watch;
        self.is_partial = read.is_err();
        if self.by_width.is_empty() {
            self.by_width = std::mem::take(&mut self.comments_by_width);
            self.first_width = self.usual_width();
        }
        self
    }

    /// The commonest width, and the counts for its rows. Titles and notes make rows of one cell common, so those weigh
    /// less. This file's usual width is 2:
    ///
    /// ```text
    /// Sales
    /// March
    /// north,5
    /// ```
    pub fn usual(&self) -> (u64, Counts) {
        let weight = |(width, counts): &(&u64, &Counts)| counts.rows * if **width > 1 { SPLIT_ROW_WEIGHT } else { 1 };
        self.by_width.iter().max_by_key(weight).map_or((1, Counts::default()), |(width, counts)| (*width, *counts))
    }

    pub fn usual_width(&self) -> u64 {
        self.usual().0
    }

    pub fn all_rows(&self) -> Counts {
        self.at_least(0)
    }

    /// The counts for the rows that have the delimiter in them.
    pub fn split_rows(&self) -> Counts {
        self.at_least(2)
    }

    fn at_least(&self, width: u64) -> Counts {
        self.by_width.range(width..).fold(Counts::default(), |all, (_, counts)| all.plus(counts))
    }

    /// With the bad rows, which have no width.
    pub fn row_count(&self) -> u64 {
        self.all_rows().rows + self.bad_rows
    }

    /// The rows that do not have the usual width.
    pub fn odd_rows(&self) -> u64 {
        self.row_count() - self.usual().1.rows
    }

    /// Everything that speaks against the dialect: odd rows and stray quotes.
    pub fn faults(&self) -> u64 {
        self.odd_rows() + self.all_rows().stray
    }

    #[inline(always)]
    fn count(&mut self, text: &[u8], quoting: Quoting) {
        self.is_comment |= self.row.fields == 0 && quoting == Quoting::Bare && text.starts_with(b"#");
        self.is_blank &= text.is_empty();
        if quoting != Quoting::Bare {
            self.row.quoted += u64::from(quoting == Quoting::Quoted);
            self.row.stray += u64::from(quoting != Quoting::Quoted);
            self.row.misquoted += u64::from(quoting == Quoting::Misquoted);
        }
        if self.looks_into_fields {
            self.inspect(text, quoting);
        }
        self.row.fields += 1;
    }

    fn inspect(&mut self, text: &[u8], quoting: Quoting) {
        self.bytes_seen += text.len() + 1;
        // Anything may stand inside quotes, so it says nothing of the delimiter.
        if quoting == Quoting::Quoted {
            return;
        }
        match text.first() {
            Some(b' ') if self.row.fields > 0 => self.row.spaced += 1,
            Some(_) if self.row.fields > 0 => self.row.unspaced += 1,
            _ => {}
        }
        let trimmed = text.trim_ascii();
        let unsigned = trimmed.strip_prefix(b"-").unwrap_or(trimmed);
        if is_number(unsigned) {
            self.row.numbers += 1;
            self.row.fractions += u64::from(unsigned.contains(&b'.'));
        } else if quoting != Quoting::Bare {
            self.row.penalty += MAX_PENALTY;
        } else {
            self.row.penalty += penalty(text);
        }
    }

    fn has_enough(&self) -> bool {
        self.rows_seen >= SAMPLE_ROWS
            || (!self.looks_into_fields && self.quoted_rows >= FIRST_QUOTED_ROWS)
            || (self.rows_seen >= LONG_SAMPLE_ROWS && self.bytes_seen >= LONG_SAMPLE_BYTES)
            || self.bytes_seen >= MAX_SAMPLE_BYTES
    }
}

/// Loosely, a number in any locale. One comma may be a decimal mark, and costs no penalty; more are a list. So only the
/// left file's fields are numbers when it is split at its semicolons:
///
/// ```text
/// 1,5;2e-3          1,5,7;2,4,6
/// ```
pub fn is_number(unsigned: &[u8]) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_digit() || b".,eE".contains(byte);
    let is_exponent_sign = |at: usize| b"+-".contains(&unsigned[at]) && unsigned[at - 1].eq_ignore_ascii_case(&b'e');
    unsigned.first().is_some_and(u8::is_ascii_digit)
        && (0..unsigned.len()).all(|at| is_part(&unsigned[at]) || is_exponent_sign(at))
        && unsigned.iter().filter(|byte| **byte == b',').count() <= 1
}

/// How much a field looks as if the real delimiter had been left in it, up to [`MAX_PENALTY`]. The rarer a character is
/// inside values, the more it costs, and it costs less where it reads as punctuation. Split at its commas, this line
/// leaves a bar in a field; split at the bar, it leaves only a comma with a space after it:
///
/// ```text
/// Lee, Ann|31
/// ```
fn penalty(text: &[u8]) -> u64 {
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    let penalty_at = |at: usize| match (text[at], text.get(at + 1)) {
        (b'\t', _) => TAB_PENALTY,
        (b'|', _) => BAR_PENALTY,
        (b';', Some(b' ')) => PROSE_SEMICOLON_PENALTY,
        (b';', _) => SEMICOLON_PENALTY,
        (b',', Some(b' ')) => PROSE_COMMA_PENALTY,
        (b',', _) if is_digit(at.wrapping_sub(1)) && is_digit(at + 1) => DECIMAL_COMMA_PENALTY,
        (b',', _) => COMMA_PENALTY,
        _ => 0,
    };
    let marks = text.iter().take(PENALTY_BYTES).enumerate().filter(|(_, byte)| IS_USUAL_DELIMITER[usize::from(**byte)]);
    marks.map(|(at, _)| penalty_at(at)).max().unwrap_or(0)
}

impl Counts {
    fn plus(self, other: &Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            fields: self.fields + other.fields,
            quoted: self.quoted + other.quoted,
            stray: self.stray + other.stray,
            misquoted: self.misquoted + other.misquoted,
            numbers: self.numbers + other.numbers,
            fractions: self.fractions + other.fractions,
            spaced: self.spaced + other.spaced,
            unspaced: self.unspaced + other.unspaced,
            penalty: self.penalty + other.penalty,
        }
    }
}

impl<'t> Sink<'t> for Tally {
    #[inline(always)]
    fn field(&mut self, text: &'t [u8], quoting: Quoting) {
        self.count(text, quoting);
    }

    fn rewritten_field(&mut self, text: &[u8], quoting: Quoting) {
        self.count(text, quoting);
    }

    fn end_row(&mut self, number: u32) -> Result {
        if self.row.quoted + self.row.misquoted > 0 {
            self.first_quoted_row.get_or_insert(number);
            self.quoted_rows += 1;
        }
        if !self.is_blank {
            let widths = if self.is_comment { &mut self.comments_by_width } else { &mut self.by_width };
            let counts = widths.entry(self.row.fields).or_default();
            *counts = counts.plus(&self.row);
            if !self.is_comment {
                if self.rows_seen == 0 {
                    (self.first_width, self.first_numbers) = (self.row.fields, self.row.numbers);
                }
                self.rows_seen += 1;
            }
        }
        self.abandon_row();
        if self.is_sample && self.has_enough() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn abandon_row(&mut self) {
        (self.row, self.is_blank, self.is_comment) = (Counts { rows: 1, ..Counts::default() }, true, false);
    }

    fn unclosed_quote(&mut self, number: u32, text: &[u8]) -> Result {
        self.abandon_row();
        self.bad_rows += 1;
        self.first_quoted_row.get_or_insert(number);
        self.rows_seen += 1;
        self.bytes_seen = self.bytes_seen.saturating_add(text.len());
        self.end_row(number)
    }
}

#[cfg(test)]
mod tests {
    use super::{MAX_PENALTY, is_number, penalty};
    use crate::sniff::testing::{delimiter, with_commas};

    #[test]
    fn blank_rows_are_not_counted() {
        assert_eq!(with_commas("a,b\n\n,,\nc,d\n").tally.faults(), 0);
    }

    #[test]
    fn comments_count_only_if_there_is_nothing_else() {
        assert_eq!(delimiter("# exported today,by Ann\n# for Bob,in May\nid;name\n"), Some(';'));
        assert_eq!(delimiter("#f00;red\n#0f0;green\n"), Some(';'));
    }

    #[test]
    fn rows_of_one_cell_weigh_less() {
        assert_eq!(with_commas("Sales\nMarch\nnorth,5\n").tally.usual_width(), 2);
        assert_eq!(with_commas("a\nb\nc\nd\nnorth,5\n").tally.usual_width(), 1);
    }

    #[test]
    fn a_sample_of_longer_rows_has_fewer() {
        let rows = |length: usize, count| with_commas(&("x".repeat(length - 1) + "\n").repeat(count)).tally.row_count();
        assert_eq!([rows(10, 300), rows(1024, 300), rows(10_000, 30), rows(1 << 20, 4)], [200, 64, 20, 2]);
    }

    #[test]
    fn a_number_may_have_one_comma_and_an_exponent() {
        assert!(["1,5", "1.200,5", "2e-3"].iter().all(|text| is_number(text.as_bytes())));
        assert!(!["1,5,7", "1-2", "e5", ""].iter().any(|text| is_number(text.as_bytes())));
    }

    #[test]
    fn what_is_rarer_inside_a_value_costs_more() {
        let rising = ["a b", "a, b", "x1,5", "a; b", "a,b", "a|b", "a;b", "a\tb"].map(|text| penalty(text.as_bytes()));
        assert!(rising.is_sorted_by(|lower, higher| lower < higher), "{rising:?}");
        assert_eq!(delimiter("Lee, Ann|31\n"), Some('|'));
    }

    #[test]
    fn a_quoted_field_costs_nothing_and_a_stray_quote_most() {
        assert_eq!(with_commas("\"a;b\",c\n").tally.all_rows().penalty, 0);
        assert_eq!(with_commas("a\"b,c\n").tally.all_rows().penalty, MAX_PENALTY);
    }
}
