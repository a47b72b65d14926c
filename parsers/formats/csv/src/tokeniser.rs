//! Splitting text into records and fields, and finding bad quoting where it is.
//!
//! Plain fields and well-quoted ones are handled in [`Tokeniser::split`]. Anything else goes to
//! [`Tokeniser::odd_field`], which reads one field byte by byte and is the authority on what a field means.

use memchr::{memchr_iter, memchr2};
use rowgate_sdk::{Error, Limit, Remedy, Result};

use crate::dialect::Dialect;
use crate::marks::Marks;
use crate::swallow::Watch;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Quoting {
    Bare,
    Quoted,
    /// It is not in quotes, and has one that is not escaped: `24" screen`.
    Stray,
    /// It is in quotes, and has another that is not escaped: `"a 24" screen"`.
    Misquoted,
}

pub trait Sink<'t> {
    fn field(&mut self, text: &'t [u8], quoting: Quoting);
    /// A field whose text had to be unescaped.
    fn rewritten_field(&mut self, text: &[u8], quoting: Quoting);
    fn end_row(&mut self, number: u32) -> Result;
    /// Forgets the fields since the last row's end.
    fn abandon_row(&mut self);
    /// The row has a quote that is never closed; `text` is its line from that quote on.
    fn unclosed_quote(&mut self, number: u32, text: &[u8]) -> Result;
}

pub struct Tokeniser {
    pub dialect: Dialect,
    pub watch: Watch,
    max_cell: usize,
    /// Rows so far, as a spreadsheet counts them: blank ones too, and one for a record of several lines.
    pub rows: u32,
    scratch: Vec<u8>,
}

enum Odd {
    /// The text ends before the field does.
    Incomplete,
    /// The field's value is in the scratch buffer, and its delimiter or line end at `end`.
    Field { end: usize, quoting: Quoting },
    /// The quote at this position is not closed.
    Unclosed(usize),
}

impl Tokeniser {
    pub fn new(dialect: Dialect, max_cell: u64) -> Self {
        Self {
            dialect,
            watch: Watch::default(),
            max_cell: max_cell.min(1 << 30) as usize,
            rows: 0,
            scratch: Vec::new(),
        }
    }

    /// Passes on the whole records of `text`, and returns the bytes that they take.
    /// The file's last text must end with a line end.
    #[inline(always)]
    pub fn split<'t>(&mut self, text: &'t [u8], is_last: bool, sink: &mut impl Sink<'t>) -> Result<usize> {
        if self.dialect.delimiter.is_some_and(|delimiter| delimiter.is_long()) {
            self.split_records::<true>(text, is_last, sink)
        } else {
            self.split_records::<false>(text, is_last, sink)
        }
    }

    /// Compiled twice, so that a delimiter of one byte pays nothing for the checks that a `LONG` one needs.
    #[inline(always)]
    fn split_records<'t, const LONG: bool>(
        &mut self,
        text: &'t [u8],
        is_last: bool,
        sink: &mut impl Sink<'t>,
    ) -> Result<usize> {
        let Dialect { delimiter: whole, quote, comment, skip_space, .. } = self.dialect;
        let (delimiter, quote) = (whole.map_or(0xFF, |whole| whole.first_byte()), quote.unwrap_or(0xFF));
        let whole = whole.as_ref().map_or(&[][..], |whole| whole.as_bytes());
        let length = if LONG { whole.len() } else { 1 };
        let mut marks = Marks::new(text, &self.dialect);
        let mut record = 0;
        'records: while let Some(&first) = text.get(record) {
            if Some(first) == comment {
                let Some(next) = next_line(text, record, is_last) else { break };
                self.count_rows(1)?;
                record = next;
                marks.restart(record);
                continue;
            }
            let mut start = record;
            let end = loop {
                let Some(mut at) = marks.next() else {
                    self.check_cell(text.len() - start)?;
                    break 'records;
                };
                let mut mark = text[at];
                if LONG && (at < start || (mark == delimiter && !text[at..].starts_with(whole))) {
                    continue;
                }
                if mark == delimiter && !skip_space {
                    sink.field(&text[start..at], Quoting::Bare);
                    start = at + length;
                    continue;
                }
                let ends_field = |byte: u8| byte == delimiter || byte == b'\n' || byte == b'\r';
                if ends_field(mark) {
                    let bare = &text[start..at];
                    match (skip_space, delimiter) {
                        (true, b' ') if bare.is_empty() && !LONG => {}
                        (true, _) if start > record => {
                            sink.field(bare.strip_prefix(b" ").unwrap_or(bare), Quoting::Bare)
                        }
                        _ => sink.field(bare, Quoting::Bare),
                    }
                } else if mark == quote
                    && at == start
                    && let Some((close, is_plain)) = self.well_quoted(text, at, &mut marks)
                    && text.get(close + 1).is_some_and(|next| ends_field(*next))
                    && (!LONG || self.ends_field(text, close + 1))
                {
                    if !is_plain && self.watch.is_on() {
                        self.watch.inspect(text, at, close, self.rows.saturating_add(1));
                    }
                    if self.scratch.is_empty() {
                        sink.field(&text[at + 1..close], Quoting::Quoted);
                    } else {
                        sink.rewritten_field(&self.scratch, Quoting::Quoted);
                    }
                    marks.next();
                    at = close + 1;
                    mark = text[at];
                } else {
                    let after_space = start + usize::from(skip_space && start > record && text[start] == b' ');
                    match self.odd_field(text, after_space, is_last)? {
                        Odd::Incomplete => break 'records,
                        Odd::Field { end, quoting } => {
                            sink.rewritten_field(&self.scratch, quoting);
                            (at, mark) = (end, text[end]);
                            marks.restart(end + 1);
                        }
                        Odd::Unclosed(open) => {
                            let Some(next) = next_line(text, open, is_last) else { break 'records };
                            sink.unclosed_quote(self.count_rows(1)?, text[open..next].trim_ascii_end())?;
                            record = next;
                            marks.restart(record);
                            continue 'records;
                        }
                    }
                }
                if mark != delimiter {
                    break at;
                }
                start = at + length;
            };
            record = match (text[end], text.get(end + 1)) {
                (b'\r', Some(b'\n')) => marks.next().map_or(end + 2, |line_feed| line_feed + 1),
                (b'\r', None) if !is_last => break,
                _ => end + 1,
            };
            sink.end_row(self.count_rows(1)?)?;
        }
        sink.abandon_row();
        Ok(record)
    }

    /// The closing quote of a field with nothing odder in it than doubled quotes, and whether it is sure to have no
    /// line end in it.
    /// If it has those, the scratch buffer then holds its value; if not, that is empty.
    #[inline(always)]
    fn well_quoted(&mut self, text: &[u8], open: usize, marks: &mut Marks<'_>) -> Option<(usize, bool)> {
        self.scratch.clear();
        let (mut piece, mut is_plain) = (open + 1, true);
        loop {
            is_plain &= marks.quote_is_next();
            let at = marks.next_quote().filter(|at| text[*at] == text[open])?;
            if text.get(at + 1) != Some(&text[open]) {
                if piece > open + 1 {
                    self.scratch.extend_from_slice(&text[piece..at]);
                }
                return Some((at, is_plain));
            }
            self.scratch.extend_from_slice(&text[piece..=at]);
            marks.next_quote();
            piece = at + 2;
        }
    }

    #[cold]
    fn odd_field(&mut self, text: &[u8], start: usize, is_last: bool) -> Result<Odd> {
        self.scratch.clear();
        let open = start + self.padding(text, start);
        let Some(quote) = self.dialect.quote.filter(|quote| text.get(open) == Some(quote)) else {
            return self.bare_field(text, start);
        };
        let mut at = open + 1;
        while let Some(found) = memchr2(quote, self.dialect.escape.unwrap_or(quote), &text[at..]) {
            self.scratch.extend_from_slice(&text[at..at + found]);
            at += found;
            let Some(&next) = text.get(at + 1) else { break };
            if text[at] != quote || next == quote {
                let is_escaped = text[at] == quote || self.is_escapable(next);
                self.scratch.push(if is_escaped { next } else { text[at] });
                at += 1 + usize::from(is_escaped);
                continue;
            }
            let end = at + 1 + self.padding(text, at + 1);
            return Ok(match text.get(end) {
                None => Odd::Incomplete,
                Some(_) if self.ends_field(text, end) => {
                    if self.watch.is_on() {
                        self.watch.inspect(text, open, at, self.rows.saturating_add(1));
                    }
                    Odd::Field { end, quoting: Quoting::Quoted }
                }
                Some(_) if self.delimiter().starts_with(&text[end..]) => Odd::Incomplete,
                // More likely than a value of several lines with a stray quote: this quote opens a later field.
                Some(_) if memchr2(b'\n', b'\r', &text[open..at]).is_some() => Odd::Unclosed(open),
                Some(_) => self.misquoted_field(text, start, open, at),
            });
        }
        let has_lines = || memchr2(b'\n', b'\r', &text[open..]).is_some();
        if is_last || (text.len() - open > self.max_cell.saturating_mul(2).max(1 << 20) && has_lines()) {
            return Ok(Odd::Unclosed(open));
        }
        if !has_lines() {
            let remedy = || Remedy::new("Read quotes as plain text", "quote", "none");
            self.check_cell(text.len() - open).map_err(|error| error.remedy(remedy()))?;
        }
        Ok(Odd::Incomplete)
    }

    fn bare_field(&mut self, text: &[u8], start: usize) -> Result<Odd> {
        let (mut at, mut quoting) = (start, Quoting::Bare);
        while let Some(&byte) = text.get(at) {
            if self.ends_field(text, at) {
                return Ok(Odd::Field { end: at, quoting });
            }
            match text.get(at + 1) {
                Some(&next) if Some(byte) == self.dialect.escape && self.is_escapable(next) => {
                    self.scratch.push(next);
                    at += 1;
                }
                _ => {
                    // An apostrophe in a word is no fault, even where apostrophes quote.
                    if Some(byte) == self.dialect.quote && byte != b'\'' {
                        quoting = Quoting::Stray;
                    }
                    self.scratch.push(byte);
                }
            }
            at += 1;
        }
        self.check_cell(text.len() - start)?;
        Ok(Odd::Incomplete)
    }

    /// A field that opens with a quote and has another at `stray`, on the same line, that does not end it.
    fn misquoted_field(&mut self, text: &[u8], start: usize, open: usize, stray: usize) -> Odd {
        let quote = text[open];
        let mut quotes = memchr_iter(quote, &text[open..=stray]).count();
        let mut is_first_end = true;
        for end in stray + 1..text.len() {
            quotes += usize::from(text[end] == quote);
            if !self.ends_field(text, end) {
                continue;
            }
            let is_line_end = matches!(text[end], b'\n' | b'\r');
            // What follows a delimiter decides whether it ends the field, so that byte must have been read.
            let next = text.get(end + self.delimiter().len());
            if next.is_none() && !is_line_end {
                break;
            }
            let (value, quoting) = match text[end - 1] == quote {
                // "Big" Joe
                false if is_first_end && quotes.is_multiple_of(2) => (&text[start..end], Quoting::Stray),
                // "a 24" screen", but not the middle of "he said "no", and left"
                true if quotes.is_multiple_of(2) || is_line_end || next != Some(&b' ') => {
                    (&text[open + 1..end - 1], Quoting::Misquoted)
                }
                _ if is_line_end => return Odd::Unclosed(open),
                _ => {
                    is_first_end = false;
                    continue;
                }
            };
            self.scratch.clear();
            self.scratch.extend_from_slice(value);
            return Odd::Field { end, quoting };
        }
        Odd::Incomplete
    }

    fn delimiter(&self) -> &[u8] {
        self.dialect.delimiter.as_ref().map_or(&[], |delimiter| delimiter.as_bytes())
    }

    /// Whether a delimiter or a line end starts at `at`.
    #[inline(always)]
    fn ends_field(&self, text: &[u8], at: usize) -> bool {
        match &self.dialect.delimiter {
            Some(delimiter) if text[at] == delimiter.first_byte() => {
                !delimiter.is_long() || text[at..].starts_with(delimiter.as_bytes())
            }
            _ => matches!(text[at], b'\n' | b'\r'),
        }
    }

    /// Before anything else the escape character stands for itself, as in `C:\temp` or `\N`.
    fn is_escapable(&self, byte: u8) -> bool {
        [self.dialect.quote, self.dialect.escape, self.delimiter().first().copied()].contains(&Some(byte))
    }

    /// Spaces and tabs beside a quoted value are passed over, unless they are the delimiter. Some banks put a tab after
    /// the closing quote, to keep Excel from reading a number.
    fn padding(&self, text: &[u8], from: usize) -> usize {
        (from..text.len()).take_while(|at| matches!(text[*at], b' ' | b'\t') && !self.ends_field(text, *at)).count()
    }

    /// Stops the window from growing around a field that can never be taken. Escapes can double its length.
    pub fn check_cell(&self, length: usize) -> Result {
        if length > self.max_cell.saturating_mul(2) + 16 {
            let row = self.rows.saturating_add(1);
            return Err(
                Error::limit_exceeded(Limit::Cell, format_args!("row {row} has a cell that is too large")).at_row(row)
            );
        }
        Ok(())
    }

    /// Counts `rows` more rows, and returns the number of the first of them.
    #[inline(always)]
    pub fn count_rows(&mut self, rows: usize) -> Result<u32> {
        let before = self.rows;
        self.rows = before
            .checked_add(rows as u32)
            .ok_or_else(|| Error::limit_exceeded(Limit::Rows, "the file has too many lines"))?;
        Ok(before + 1)
    }
}

/// Where the line after the one at `from` starts, if the text reaches that far.
pub fn next_line(text: &[u8], from: usize, is_last: bool) -> Option<usize> {
    let end = from + memchr2(b'\n', b'\r', &text[from..])?;
    match (text[end], text.get(end + 1)) {
        (b'\r', Some(b'\n')) => Some(end + 2),
        (b'\r', None) if !is_last => None,
        _ => Some(end + 1),
    }
}
