//! Choosing the dialect that gives the most consistent table.
//!
//! A sample settles most files. Where it leaves two dialects level, or the file shows signs of another, both are tried
//! on all of it.

use rowgate_sdk::{Options, Result};

use crate::dialect::{Dialect, given};
use crate::source::Source;
use crate::tally::Tally;

/// In order of preference.
const USUAL: &[u8] = b",;\t|";
/// Taken only where none of the usual ones gives a table, and then only on strong evidence.
const RARE: &[u8] = b"\x1f\x01^~#: ";
const HEAD_BYTES: usize = 256 * 1024;

struct Candidate {
    dialect: Dialect,
    tally: Tally,
}

struct Sniffer<'s> {
    source: &'s Source,
    head: Vec<u8>,
    quote_is_open: bool,
    escape_is_open: bool,
}

pub fn dialect(source: &Source, options: &Options) -> Result<Dialect> {
    let delimiter =
        given("delimiter", options.delimiter.as_deref())?.or(source.hint.map(|(delimiter, _)| Some(delimiter)));
    let (quote, escape) = (given("quote", options.quote.as_deref())?, given("escape", options.escape.as_deref())?);
    let quote_or_default = quote.unwrap_or(Some(b'"').filter(|quote| delimiter != Some(Some(*quote))));
    let base = Dialect {
        delimiter: delimiter.flatten(),
        quote: quote_or_default,
        // A quote is always escaped by doubling it.
        escape: escape.flatten().filter(|escape| Some(*escape) != quote_or_default),
        comment: given("comment", options.comment.as_deref())?.flatten(),
        skip_space: options.skip_space == Some(true),
    };
    let sniffer = Sniffer {
        source,
        head: source.head(HEAD_BYTES),
        quote_is_open: quote.is_none(),
        escape_is_open: escape.is_none(),
    };
    let mut best =
        if delimiter.is_some() { sniffer.best_quoting(base, options) } else { sniffer.best_delimiter(base, options) };
    if options.skip_space.is_none() && best.dialect.delimiter != Some(b' ') {
        let (width, sums) = best.tally.usual();
        best.dialect.skip_space = width > 1 && sums.spaced > 0 && sums.unspaced == 0;
    }
    Ok(sniffer.weigh_late_signs(&best))
}

impl Sniffer<'_> {
    fn sample(&self, dialect: Dialect) -> Candidate {
        Candidate { dialect, tally: Tally::of_sample(self.source, dialect) }
    }

    fn best_delimiter(&self, base: Dialect, options: &Options) -> Candidate {
        let candidates = |delimiters: &[u8]| -> Vec<Candidate> {
            let is_free = |byte: &&u8| ![base.quote, base.escape, base.comment].contains(&Some(**byte));
            let present = delimiters.iter().filter(is_free).filter(|byte| memchr::memchr(**byte, &self.head).is_some());
            present.map(|byte| self.best_quoting(Dialect { delimiter: Some(*byte), ..base }, options)).collect()
        };
        let mut tables = candidates(USUAL);
        tables.retain(Candidate::is_table);
        // Stable, so that the order of preference settles a draw.
        tables.sort_by(|a, b| b.score().total_cmp(&a.score()));
        if tables.first().is_none_or(|best| best.consistency() < 0.6)
            && let Some(rare) = candidates(RARE).into_iter().find(|candidate| self.is_convincing(candidate))
        {
            return rare;
        }
        let is_flawless = |candidate: &Candidate| candidate.tally.is_partial && candidate.tally.faults() == 0;
        if tables.first().is_some_and(is_flawless) && tables.iter().filter(|table| is_flawless(table)).count() > 1 {
            tables.retain(is_flawless);
            tables.sort_by_cached_key(|candidate| Tally::of_file(self.source, candidate.dialect).odd_rows());
        }
        tables.into_iter().next().unwrap_or_else(|| self.one_column(base, options))
    }

    /// Commas that are plainly part of the values do not split them. Any other comma makes a bad row, and is reported.
    fn one_column(&self, base: Dialect, options: &Options) -> Candidate {
        let mut commas = self.best_quoting(Dialect { delimiter: Some(b','), ..base }, options);
        let split = if commas.tally.is_partial {
            Tally::of_file(self.source, commas.dialect).at_least(2)
        } else {
            commas.tally.at_least(2)
        };
        if split.rows > 0 && (commas.has_commas_in_values() || commas.tally.at_least(2).rows == 0) {
            commas = self.best_quoting(Dialect { delimiter: None, ..base }, options);
        }
        commas
    }

    fn best_quoting(&self, dialect: Dialect, options: &Options) -> Candidate {
        let mut best = self.sample(dialect);
        let mut consider = |change: &dyn Fn(Dialect) -> Dialect, is_better: &dyn Fn(&Tally, &Tally) -> bool| {
            let other = self.sample(change(best.dialect));
            if is_better(&other.tally, &best.tally) {
                best = other;
            }
        };
        let has_fewer_faults = |other: &Tally, best: &Tally| other.faults() < best.faults();
        if dialect.delimiter == Some(b' ') && options.skip_space.is_none() {
            let is_aligned =
                |other: &Tally, best: &Tally| other.faults() <= best.faults() && other.usual().0 < best.usual().0;
            consider(&|dialect| Dialect { skip_space: true, ..dialect }, &|other, best| {
                has_fewer_faults(other, best) || is_aligned(other, best)
            });
        }
        if self.quote_is_open && dialect.delimiter != Some(b'\'') && memchr::memchr(b'\'', &self.head).is_some() {
            consider(&|dialect| Dialect { quote: Some(b'\''), ..dialect }, &|other, best| {
                let (ours, theirs) = (other.at_least(0), best.at_least(0));
                // A few values in apostrophes are just that. One in every row is a dialect.
                let is_habit =
                    ours.quoted + 1 >= ours.rows.max(3) && ours.stray == 0 && other.faults() <= best.faults();
                ours.quoted > theirs.quoted
                    && (is_habit || (has_fewer_faults(other, best) && other.odd_rows() < best.odd_rows()))
            });
        }
        if self.escape_is_open && self.source.signs.backslash_before_mark && dialect.delimiter != Some(b'\\') {
            consider(&|dialect| Dialect { escape: Some(b'\\'), ..dialect }, &has_fewer_faults);
        }
        best
    }

    /// The sample may have ended before the first escape or the first value in apostrophes.
    fn weigh_late_signs(&self, best: &Candidate) -> Dialect {
        let (dialect, signs) = (best.dialect, self.source.signs);
        let may_escape = self.escape_is_open
            && signs.backslash_before_mark
            && dialect.escape.is_none()
            && dialect.delimiter != Some(b'\\');
        let may_requote = self.quote_is_open && signs.apostrophe_after_mark && best.tally.at_least(0).quoted == 0;
        if !best.tally.is_partial || !(may_escape || may_requote) {
            return dialect;
        }
        let mut best = Candidate { dialect, tally: Tally::of_file(self.source, dialect) };
        if may_requote && best.tally.odd_rows() > 0 {
            let dialect = Dialect { quote: Some(b'\''), ..best.dialect };
            let tally = Tally::of_file(self.source, dialect);
            if tally.faults() < best.tally.faults() && tally.at_least(0).quoted > best.tally.at_least(0).quoted {
                best = Candidate { dialect, tally };
            }
        }
        let escaping = Dialect { escape: Some(b'\\'), ..best.dialect };
        let is_better = may_escape
            && best.tally.faults() > 0
            && Tally::of_file(self.source, escaping).faults() < best.tally.faults();
        if is_better { escaping } else { best.dialect }
    }

    /// Spaces, colons and the like are common inside the values of a file with one column.
    fn is_convincing(&self, candidate: &Candidate) -> bool {
        let (width, sums) = candidate.tally.usual();
        let starts_alike = candidate.tally.first_width == width;
        let first_line = self.head.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        let has_signs = match candidate.dialect.delimiter {
            Some(b'\x1f' | b'\x01') => return width > 1,
            Some(b' ') if starts_alike => {
                sums.numbers + 1 >= sums.rows || sums.quoted >= 2 || (width >= 3 && sums.rows >= 5)
            }
            Some(b' ') => sums.fractions * 2 > sums.fields,
            Some(b':') => {
                starts_alike
                    && !first_line.iter().any(|byte| byte.is_ascii_digit() || *byte == b'/')
                    && sums.spaced == 0
            }
            _ => starts_alike,
        };
        has_signs && width > 1 && sums.rows >= 2 && candidate.consistency() >= if starts_alike { 0.9 } else { 0.7 }
    }
}

impl Candidate {
    fn is_table(&self) -> bool {
        (self.tally.usual().0 > 1 || self.tally.first_width > 1) && !self.has_commas_in_values()
    }

    /// One column under a one-word header, of prose (`Doe, Jane`) or of decimal commas (`2,5`).
    fn has_commas_in_values(&self) -> bool {
        let (split, whole) = (self.tally.at_least(2), self.tally.at_least(1));
        let is_prose = split.unspaced == 0 && split.quoted == 0 && split.numbers * 2 < split.rows.max(1);
        let is_decimals =
            split.numbers == split.fields && split.fields == split.rows * 2 && split.fractions + split.spaced == 0;
        self.dialect.delimiter == Some(b',')
            && self.tally.first_width == 1
            && whole.rows > split.rows
            && (is_prose || is_decimals)
    }

    /// Rows of another width still speak for a delimiter, if they have it at all.
    fn consistency(&self) -> f64 {
        let split = self.tally.at_least(2).rows;
        let (width, sums) = self.tally.usual();
        let usual = if width > 1 { sums.rows } else { 0 };
        (usual + split) as f64 / 2.0 / self.tally.rows().max(1) as f64
    }

    fn score(&self) -> f64 {
        let (width, all) = (self.tally.usual().0, self.tally.at_least(0));
        let cleanness = 1.0 - all.dirt as f64 / 100.0 / all.fields.max(1) as f64;
        let first_row = match self.tally.first_width {
            first if first == width => 1.0,
            1 => 0.8,
            _ => 0.9,
        };
        // Many columns agree by chance less often than two.
        self.consistency() * cleanness * first_row * (1.0 - 0.2 / width.max(2) as f64)
    }
}
