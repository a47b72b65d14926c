//! A window that moves through the text, and knows its place in it.

use rowgate_sdk::{Error, Input, Limit, Limits, Options, Result};
use rowgate_text::{Encoding, Reader};

use crate::fault::{Cause, Fault, Scan};
use crate::scanner::Scanner;

pub const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// A record is held whole, and may be this many times the `cell` limit.
const CELLS_PER_RECORD: u64 = 4;
const MAX_READ_BYTES: usize = 16 << 20;

pub struct Source {
    input: Input,
    pub encoding: Encoding,
    pub limits: Limits,
    pub block_bytes: usize,
}

impl Source {
    pub fn new(input: Input, options: &Options, block_bytes: usize) -> Result<Self> {
        let head = input.bytes_at(0, 4096);
        let encoding = Encoding::stated(options, &head)?.unwrap_or(Encoding::Utf8);
        Ok(Self { input, encoding, limits: options.limits, block_bytes })
    }

    /// The start of the text. If it stops at bytes that are no character, a `?` stands for them.
    pub fn head(&self, bytes: usize) -> Vec<u8> {
        let mut reader = Reader::new(&self.input, self.encoding);
        let stand_in: &[u8] = if reader.read_more(bytes).is_ok() { b"" } else { b"?" };
        [reader.text(), stand_in].concat()
    }

    /// The file and the place in it at which the text starts, if the text is the file's own bytes.
    pub fn as_utf8(&self) -> Option<(&Input, u64)> {
        let has_mark = self.input.bytes_at(0, BYTE_ORDER_MARK.len()) == BYTE_ORDER_MARK;
        (self.encoding == Encoding::Utf8)
            .then_some((&self.input, if has_mark { BYTE_ORDER_MARK.len() as u64 } else { 0 }))
    }
}

#[derive(Clone, Copy)]
pub struct Position {
    /// Bytes of decoded text before it.
    pub offset: u64,
    pub line: u32,
}

pub struct Stream<'s> {
    pub source: &'s Source,
    reader: Reader,
    is_undecodable: bool,
    /// Bytes before the window.
    dropped: u64,
    /// Characters before the window on its first line.
    dropped_columns: u64,
    /// How much of the window has been dealt with.
    pub at: usize,
    /// The line on which `at` lies.
    pub line: u32,
}

impl<'s> Stream<'s> {
    pub fn new(source: &'s Source) -> Self {
        let reader = Reader::new(&source.input, source.encoding);
        Self { source, reader, is_undecodable: false, dropped: 0, dropped_columns: 0, at: 0, line: 1 }
    }

    pub fn scanner(&self) -> Scanner<'_> {
        Scanner::new(self.reader.text(), self.line, self.source.limits)
    }

    /// Whether the window ends where the file does.
    pub fn is_last(&self) -> bool {
        self.reader.is_at_end()
    }

    pub fn position(&self) -> Position {
        Position { offset: self.dropped + self.at as u64, line: self.line }
    }

    /// Moves on by one step of the grammar, which is tried again with more text until it ends inside the window.
    pub fn step<T>(&mut self, mut step: impl FnMut(&mut Scanner, usize) -> Scan<(T, usize)>) -> Result<T> {
        loop {
            let mut scanner = self.scanner();
            let outcome = step(&mut scanner, self.at);
            let reached = outcome.as_ref().map_or_else(|fault| fault.reach(), |(_, end)| *end);
            if reached < scanner.text.len() || self.is_last() {
                let line = scanner.line;
                let (found, end) = outcome.map_err(|fault| self.refusal(fault))?;
                (self.at, self.line) = (end, line);
                return Ok(found);
            }
            self.read_more()?;
        }
    }

    /// Takes a step, and then goes back to where it began.
    pub fn look_ahead<T>(&mut self, step: impl FnMut(&mut Scanner, usize) -> Scan<(T, usize)>) -> Result<T> {
        let start = self.position();
        let found = self.step(step)?;
        self.skip_to(start)?;
        Ok(found)
    }

    /// Passes white space, and returns the byte after it, if the text goes on.
    pub fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let mut scanner = self.scanner();
            let (_, at) = scanner.token(self.at);
            let found = scanner.text.get(at).copied();
            (self.at, self.line) = (at, scanner.line);
            if found.is_some() || self.is_last() {
                return Ok(found);
            }
            self.read_more()?;
        }
    }

    /// Passes the opening bracket that comes next, and says whether anything comes before its `closer`.
    pub fn enter(&mut self, closer: u8, depth: usize) -> Result<bool> {
        self.peek()?;
        self.step(|scanner, at| Ok(((), scanner.open(at, depth)?)))?;
        let is_empty = self.peek()? == Some(closer);
        self.at += usize::from(is_empty);
        Ok(!is_empty)
    }

    pub fn expect_end(&mut self) -> Result {
        match self.peek()? {
            None => Ok(()),
            Some(_) => Err(self.trailing_text()),
        }
    }

    pub fn trailing_text(&self) -> Error {
        self.refusal(Fault { at: self.at, cause: Cause::FileEnd })
    }

    /// Goes to a place that an earlier pass has found. One before the window is reached from the file's start.
    pub fn skip_to(&mut self, position: Position) -> Result {
        if position.offset < self.dropped {
            *self = Self::new(self.source);
        }
        while self.dropped + (self.reader.text().len() as u64) < position.offset && !self.is_last() {
            self.at = self.reader.text().len();
            self.read_more()?;
        }
        (self.at, self.line) = ((position.offset - self.dropped) as usize, position.line);
        Ok(())
    }

    /// Drops what has been dealt with, and reads on.
    pub fn read_more(&mut self) -> Result {
        if self.is_undecodable {
            return Err(Error::malformed(format_args!(
                "{} has bytes that are not {} text; save the file as UTF-8, or set `encoding`",
                self.locate(self.reader.text().len()),
                self.source.encoding
            )));
        }
        let kept = self.reader.text().len() - self.at;
        if kept as u64 > self.source.limits.cell.saturating_mul(CELLS_PER_RECORD).max(MAX_READ_BYTES as u64) {
            let position = self.locate(self.at);
            return Err(Error::limit_exceeded(
                Limit::Cell,
                format_args!("the record at {position} runs on for over {kept} bytes"),
            ));
        }
        self.dropped_columns = self.columns_before(self.at);
        self.dropped += self.at as u64;
        self.reader.consume(self.at);
        self.at = 0;
        // A record longer than a block doubles the window, so that it is scanned only a few times.
        self.is_undecodable = self.reader.read_more(self.source.block_bytes.max(kept.min(MAX_READ_BYTES))).is_err();
        Ok(())
    }

    #[cold]
    pub fn refusal(&self, fault: Fault) -> Error {
        let (position, what) = (self.locate(fault.at), fault.describe(self.reader.text()));
        match fault.cause {
            Cause::TooDeep => Error::limit_exceeded(Limit::Nesting, format_args!("{what} at {position}")),
            Cause::TooWide => Error::limit_exceeded(Limit::Columns, format_args!("{what} at {position}")),
            _ => Error::malformed(format_args!(
                "the JSON is broken at {position}: {what}; correct it or export it again"
            )),
        }
    }

    /// Words a position that is not before `self.at`.
    fn locate(&self, at: usize) -> String {
        let line_ends = memchr::memchr_iter(b'\n', &self.reader.text()[self.at..at]).count();
        format!("line {}, column {}", u64::from(self.line) + line_ends as u64, self.columns_before(at) + 1)
    }

    pub fn columns_before(&self, at: usize) -> u64 {
        let before = &self.reader.text()[..at];
        let (earlier, line) = match memchr::memrchr2(b'\n', b'\r', before) {
            Some(line_end) => (0, &before[line_end + 1..]),
            None => (self.dropped_columns, before),
        };
        earlier + crate::lanes::count_characters(line) as u64
    }
}
