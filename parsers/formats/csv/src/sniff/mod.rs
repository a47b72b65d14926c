//! Weighing the ways to read a file: the one that gives the most consistent table is taken, and any other that is
//! believable is its rival.
//!
//! Each dialect worth trying is run over a sample of the file, which gives a `tally`, and `candidate` scores that.
//! `delimiter` forms the candidates and weighs them against each other. It asks `long` for delimiters of several bytes,
//! `resaved` for a table inside another's cells, `one_column` whether to split at all, and `aligned` and `ruled` for
//! printed tables. `quoting` finds the best quote and escape for each delimiter, and `unquoted` weighs having no quote.
//! Where the sample leaves two readings level, or the file has `clues` to another, both are tried on all of it.

mod aligned;
mod candidate;
pub mod clues;
mod delimiter;
mod gutters;
mod long;
mod one_column;
mod quoting;
mod resaved;
mod ruled;
mod start;
mod tally;
mod unquoted;
mod word_count;

use memchr::memchr2;
use rowgate_sdk::{Error, Options, Result};

use self::candidate::Candidate;
use self::tally::Tally;
use crate::dialect::{Delimiter, Dialect, parse_option};
use crate::doubt::Rival;
use crate::foreign;
use crate::printed::Layout;
use crate::reading::Reading;
use crate::source::Source;
use crate::swallow::Watch;
use crate::window::Rewrite;
use crate::wrapping::Wrapping;

/// A character is tried as the delimiter or the quote only if it occurs this early.
const HEAD_BYTES: usize = 256 * 1024;
/// A table is taken to start within this many lines.
const TOP_LINES: usize = 20;

pub struct Verdict {
    pub reading: Reading,
    /// Empty if the file proves the reading.
    pub rivals: Vec<Rival>,
    /// For what can be seen only while the rows are read.
    pub watch: Watch,
    /// No row of the sample is split, so that a line of `""` is a null.
    pub is_one_column: bool,
}

/// The best reading so far, before a dialect's quoting is settled.
enum Choice {
    Delimited(Box<Candidate>, Vec<Rival>),
    Printed(Layout, Vec<Rival>),
}

impl Choice {
    fn of(best: Candidate, rivals: impl IntoIterator<Item = Dialect>) -> Self {
        Self::Delimited(Box::new(best), rivals.into_iter().map(Rival::from).collect())
    }
}

struct Sniffer<'s> {
    source: &'s Source,
    head: &'s [u8],
    /// The first lines that are not blank, without their line ends.
    top: Vec<&'s [u8]>,
    /// Which parts of the dialect the uploader has left to be guessed.
    guesses_quote: bool,
    guesses_escape: bool,
    guesses_skip_space: bool,
    guesses_wrapping: bool,
}

pub fn weigh(source: &Source, options: &Options) -> Result<Verdict> {
    let head = source.head(HEAD_BYTES);
    let is_fixed = options.delimiter.as_deref() == Some("fixed") || options.widths.is_some();
    let given = Delimiter::parse_option(options.delimiter.as_deref().filter(|delimiter| *delimiter != "fixed"))?;
    if is_fixed && given.is_some() {
        return Err(Error::bad_request("`widths` cuts lines by position; leave out `delimiter`, or set it to fixed"));
    }
    let delimiter = given.or(source.hint.map(|hint| Some(hint.delimiter.into())));
    let quote = parse_option("quote", options.quote.as_deref())?;
    let escape = parse_option("escape", options.escape.as_deref())?;
    let wrapping = Wrapping::given(options)?;
    let is_in_delimiter = |byte: u8| delimiter.flatten().is_some_and(|delimiter| delimiter.as_bytes().contains(&byte));
    if quote.flatten().is_some_and(is_in_delimiter) {
        return Err(Error::bad_request("`delimiter` holds the character of `quote`; change one"));
    }
    let mut base = Dialect {
        delimiter: delimiter.flatten(),
        quote: quote.unwrap_or((!is_in_delimiter(b'"')).then_some(b'"')),
        escape: escape.flatten(),
        comment: parse_option("comment", options.comment.as_deref())?.flatten(),
        skip_space: options.skip_space == Some(true),
        rewrite: wrapping.flatten().map(Rewrite::Unwrap),
    };
    // A doubled quote is always read as one, so naming the quote as the escape adds nothing.
    if base.escape == base.quote {
        base.escape = None;
    }
    let sniffer = Sniffer {
        source,
        head: &head,
        top: lines(&head).filter(|line| !line.trim_ascii().is_empty()).take(TOP_LINES).collect(),
        guesses_quote: quote.is_none() && !is_in_delimiter(b'\''),
        guesses_escape: escape.is_none() && !is_in_delimiter(b'\\'),
        guesses_skip_space: options.skip_space.is_none(),
        guesses_wrapping: wrapping.is_none(),
    };
    let choice = if is_fixed {
        sniffer.fixed(options.widths.as_deref(), base.comment)?
    } else if delimiter.is_some() {
        sniffer.with_given_delimiter(base)
    } else {
        foreign::refuse_text(&head)?;
        sniffer.best_delimiter(base)
    };
    Ok(match choice {
        Choice::Printed(layout, rivals) => {
            Verdict { reading: Reading::Printed(layout), rivals, watch: Watch::default(), is_one_column: false }
        }
        Choice::Delimited(best, rivals) => sniffer.settle(*best, rivals),
    })
}

/// A table of the given bytes, for loops that look up every byte of a text.
const fn byte_set(bytes: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut index = 0;
    while index < bytes.len() {
        table[bytes[index] as usize] = true;
        index += 1;
    }
    table
}

/// CRLF counts as one line end, so the lines are numbered as rows are.
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let (line, after) = rest.split_at(memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        rest = after.strip_prefix(b"\r\n").or(after.get(1..)).unwrap_or_default();
        Some(line)
    })
}

impl Sniffer<'_> {
    fn with_given_delimiter(&self, base: Dialect) -> Choice {
        if let Some(layout) = self.between_bars(base, true) {
            return Choice::Printed(layout, Vec::new());
        }
        let plain = self.best_quoting(base);
        let inner = base.delimiter_byte().and_then(|byte| self.resaved(base, &[byte], Some(&plain)));
        inner.unwrap_or_else(|| Choice::of(plain, None))
    }

    /// Works out the rest of a dialect whose delimiter has been chosen.
    fn settle(&self, mut best: Candidate, mut rivals: Vec<Rival>) -> Verdict {
        if let Some(rule) = self.rule_under_header(best.dialect) {
            best = self.on_sample(Dialect { rewrite: Some(rule), ..best.dialect });
        }
        if self.guesses_skip_space && best.dialect.delimiter_byte() != Some(b' ') {
            best.dialect.skip_space = best.has_space_after_every_delimiter();
        }
        let width = best.table_width();
        let (dialect, other_quote) = self.weigh_quote(self.recheck_quoting(&best), &best);
        let is_watched = self.guesses_quote && dialect.quote.is_some() && other_quote.is_none();
        rivals.extend(other_quote);
        let watch = if is_watched { Watch::new(dialect, width) } else { Watch::default() };
        Verdict { reading: Reading::Delimited(dialect), rivals, watch, is_one_column: width <= 1 }
    }

    fn on_sample(&self, dialect: Dialect) -> Candidate {
        Candidate { dialect, tally: Tally::of_sample(self.source, dialect) }
    }

    fn on_whole_file(&self, dialect: Dialect) -> Candidate {
        Candidate { dialect, tally: Tally::of_file(self.source, dialect) }
    }

    fn head_contains(&self, byte: u8) -> bool {
        memchr::memchr(byte, self.head).is_some()
    }
}

#[cfg(test)]
mod testing {
    use rowgate_sdk::{Options, testing};

    use super::{Candidate, Dialect, Reading, Source, Tally};

    fn source(file: &str) -> Source {
        Source::survey(testing::input(file), &Options::default(), crate::BLOCK_BYTES).unwrap()
    }

    pub fn sniff(file: &str) -> Dialect {
        match super::weigh(&source(file), &Options::default()).unwrap().reading {
            Reading::Delimited(dialect) => dialect,
            printed => panic!("{file:?} was read as {printed:?}"),
        }
    }

    pub fn delimiter(file: &str) -> Option<char> {
        sniff(file).delimiter_byte().map(char::from)
    }

    /// A sample of the file, read with commas and double quotes.
    pub fn with_commas(file: &str) -> Candidate {
        let dialect = Dialect { quote: Some(b'"'), ..Dialect::LINES.with_delimiter(b',') };
        Candidate { dialect, tally: Tally::of_sample(&source(file), dialect) }
    }

    /// A file whose `last` line comes long after the sample has ended.
    pub fn late(early: &str, last: &str) -> String {
        early.repeat(1000) + last
    }
}
