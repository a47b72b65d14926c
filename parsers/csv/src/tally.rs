//! How much like a table a file looks in one dialect.

use std::collections::BTreeMap;

use rowgate_sdk::{Error, Result};

use crate::dialect::Dialect;
use crate::source::Source;
use crate::tokeniser::{Quoting, Sink};

const SAMPLE_ROWS: u64 = 200;
/// A sample of wide rows may end here, once it has this many.
const SAMPLE_BYTES: usize = 64 * 1024;
const FEWEST_ROWS: u64 = 20;

/// Sums over the rows of one width.
#[derive(Default, Clone, Copy)]
pub struct Sums {
    pub rows: u64,
    pub fields: u64,
    pub quoted: u64,
    pub stray: u64,
    /// The rest is counted only in a sample.
    pub numbers: u64,
    pub fractions: u64,
    /// Fields after a delimiter that have no space before them.
    pub unspaced: u64,
    pub spaced: u64,
    /// How much the fields look as if another delimiter had been left in them, in hundredths.
    pub dirt: u64,
}

#[derive(Default)]
pub struct Tally {
    by_width: BTreeMap<u64, Sums>,
    /// Rows that start with `#`, which count only if there are no others.
    comments: BTreeMap<u64, Sums>,
    pub first_width: u64,
    pub bad_rows: u64,
    /// Whether the sample ended before the file did.
    pub is_partial: bool,
    is_sample: bool,
    bytes: usize,
    row: Sums,
    is_blank: bool,
    is_comment: bool,
    rows: u64,
}

impl Tally {
    pub fn of_sample(source: &Source, dialect: Dialect) -> Self {
        Self { is_sample: true, ..Self::default() }.gather(source, dialect)
    }

    pub fn of_file(source: &Source, dialect: Dialect) -> Self {
        Self::default().gather(source, dialect)
    }

    fn gather(mut self, source: &Source, dialect: Dialect) -> Self {
        self.abandon_row();
        // Whatever goes wrong here goes wrong again, and is reported, if this dialect is chosen.
        let read = source
            .read(dialect, source.evidence_bytes, |tokeniser, text, is_last| tokeniser.split(text, is_last, &mut self));
        self.is_partial = read.is_err();
        if self.by_width.is_empty() {
            self.by_width = std::mem::take(&mut self.comments);
            self.first_width = self.usual().0;
        }
        self
    }

    /// The commonest width, and the sums for it. Titles make rows of one cell common, so those count for less.
    pub fn usual(&self) -> (u64, Sums) {
        let weight = |(width, sums): &(&u64, &Sums)| sums.rows * if **width > 1 { 3 } else { 1 };
        self.by_width.iter().max_by_key(weight).map_or((1, Sums::default()), |(width, sums)| (*width, *sums))
    }

    /// The sums for all rows of at least this width.
    pub fn at_least(&self, width: u64) -> Sums {
        self.by_width.range(width..).fold(Sums::default(), |all, (_, sums)| all.plus(sums))
    }

    pub fn rows(&self) -> u64 {
        self.at_least(0).rows + self.bad_rows
    }

    pub fn odd_rows(&self) -> u64 {
        self.rows() - self.usual().1.rows
    }

    pub fn faults(&self) -> u64 {
        self.odd_rows() + self.at_least(0).stray
    }

    #[inline(always)]
    fn count(&mut self, text: &[u8], quoting: Quoting) {
        self.is_comment |= self.row.fields == 0 && quoting == Quoting::Bare && text.starts_with(b"#");
        self.is_blank &= text.is_empty();
        self.row.quoted += u64::from(quoting == Quoting::Quoted);
        self.row.stray += u64::from(quoting == Quoting::Stray);
        if self.is_sample {
            self.inspect(text, quoting);
        }
        self.row.fields += 1;
    }

    fn inspect(&mut self, text: &[u8], quoting: Quoting) {
        self.bytes += text.len() + 1;
        if quoting == Quoting::Quoted {
            return;
        }
        if self.row.fields > 0 && !text.is_empty() {
            *if text[0] == b' ' { &mut self.row.spaced } else { &mut self.row.unspaced } += 1;
        }
        let bare = text.trim_ascii();
        let digits = bare.strip_prefix(b"-").unwrap_or(bare);
        if digits.first().is_some_and(u8::is_ascii_digit) && is_number(digits) {
            self.row.numbers += 1;
            self.row.fractions += u64::from(digits.contains(&b'.'));
        } else {
            self.row.dirt += if quoting == Quoting::Stray { 100 } else { dirt(text) };
        }
    }
}

fn is_number(text: &[u8]) -> bool {
    let is_part = |byte: &u8| byte.is_ascii_digit() || b".,eE".contains(byte);
    let is_exponent_sign = |at: usize| b"+-".contains(&text[at]) && text[at - 1].eq_ignore_ascii_case(&b'e');
    (0..text.len()).all(|at| is_part(&text[at]) || is_exponent_sign(at))
        && text.iter().filter(|byte| **byte == b',').count() <= 1
}

fn dirt(text: &[u8]) -> u64 {
    let is_digit = |at: usize| text.get(at).is_some_and(u8::is_ascii_digit);
    let weight = |at: usize| match (text[at], text.get(at + 1)) {
        (b'\t', _) => 90,
        (b'|', _) => 60,
        (b';', Some(b' ')) => 30,
        (b';', _) => 70,
        // Prose, and decimal commas.
        (b',', Some(b' ')) => 10,
        (b',', _) if is_digit(at.wrapping_sub(1)) && is_digit(at + 1) => 20,
        (b',', _) => 50,
        _ => 0,
    };
    (0..text.len().min(200)).map(weight).max().unwrap_or(0)
}

impl Sums {
    fn plus(self, other: &Self) -> Self {
        Self {
            rows: self.rows + other.rows,
            fields: self.fields + other.fields,
            quoted: self.quoted + other.quoted,
            stray: self.stray + other.stray,
            numbers: self.numbers + other.numbers,
            fractions: self.fractions + other.fractions,
            unspaced: self.unspaced + other.unspaced,
            spaced: self.spaced + other.spaced,
            dirt: self.dirt + other.dirt,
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

    fn end_row(&mut self, _: u32) -> Result {
        if !self.is_blank {
            let widths = if self.is_comment { &mut self.comments } else { &mut self.by_width };
            let sums = widths.entry(self.row.fields).or_default();
            *sums = sums.plus(&self.row);
            if !self.is_comment {
                self.first_width = if self.rows == 0 { self.row.fields } else { self.first_width };
                self.rows += 1;
            }
        }
        self.abandon_row();
        let is_enough = self.rows >= SAMPLE_ROWS
            || (self.rows >= FEWEST_ROWS && self.bytes >= SAMPLE_BYTES)
            || self.bytes >= SAMPLE_BYTES * 32;
        if self.is_sample && is_enough { Err(Error::Stopped) } else { Ok(()) }
    }

    fn abandon_row(&mut self) {
        (self.row, self.is_blank, self.is_comment) = (Sums { rows: 1, ..Sums::default() }, true, false);
    }

    fn unclosed_quote(&mut self, number: u32, text: &[u8]) -> Result {
        self.abandon_row();
        (self.bad_rows, self.rows, self.bytes) =
            (self.bad_rows + 1, self.rows + 1, self.bytes.saturating_add(text.len()));
        self.end_row(number)
    }
}
