//! The file as text: its encoding, what one look at all of it shows, and reading it record by record.

use std::cell::OnceCell;

use rowgate_sdk::{Error, Input, Limit, Limits, Options, Output, Remedy, Result, Warning, WarningCode};
use rowgate_text::{Encoding, Reader, Undecodable};

use crate::dialect::Dialect;
use crate::foreign::{self, is_binary};
use crate::sniff::clues::{Clues, SeparatorHint};
use crate::tokeniser::Tokeniser;
use crate::window::Window;

const HEAD_BYTES: usize = 4096;
/// How much a preview looks at to settle the encoding and dialect.
const PREVIEW_BYTES: usize = 2 << 20;
/// A block grows, by up to this factor, until it holds about this many rows.
const MAX_BLOCK_GROWTH: usize = 16;
const ROWS_PER_BLOCK: usize = 400;
const CTRL_Z: u8 = 0x1A;

pub struct Source {
    input: Input,
    encoding: Encoding,
    /// If the encoding is a guess, the others that are believable.
    other_encodings: Option<Vec<Encoding>>,
    /// Those to offer if it is wrong. Finding them is slow, and each dialect that is tried meets the same fault.
    alternatives: OnceCell<Vec<Encoding>>,
    /// The whole file has been decoded without fault.
    is_valid: bool,
    pub block_bytes: usize,
    limits: Limits,
    /// How much of the text may be read just to make guesses.
    pub evidence_bytes: usize,
    pub hint: Option<SeparatorHint>,
    pub clues: Clues,
}

impl Source {
    pub fn survey(input: Input, options: &Options, block_bytes: usize) -> Result<Self> {
        let head = input.bytes_at(0, HEAD_BYTES);
        let stated = Encoding::stated(options, &head)?;
        let mut source = Self {
            input,
            encoding: stated.unwrap_or(Encoding::Utf8),
            other_encodings: None,
            alternatives: OnceCell::new(),
            is_valid: false,
            block_bytes,
            limits: options.limits,
            evidence_bytes: if options.preview.is_some() { PREVIEW_BYTES } else { usize::MAX },
            hint: None,
            clues: Clues::default(),
        };
        if options.delimiter.is_none() && options.widths.is_none() {
            foreign::refuse_binary(&source.input, &head)?;
        }
        if stated.is_none() && is_binary(&head, options) {
            return Err(Error::Declined);
        }
        if source.look_through().is_err() && stated.is_none() {
            let guess = rowgate_text::Guess::of(&source.input);
            (source.encoding, source.other_encodings) = (guess.likely, Some(guess.others));
            // A fault is reported when the rows reach it, and its row is known.
            let _ = source.look_through();
        } else if stated.is_none() && source.clues.shifts_to_japanese {
            source.encoding = Encoding::ISO_2022_JP;
            // Its escape sequences and the bytes between them are strict enough to be proof.
            if source.look_through().is_err() {
                source.encoding = Encoding::Utf8;
                let _ = source.look_through();
            }
        }
        let mut start = Reader::new(&source.input, source.encoding);
        let _ = start.read_more(HEAD_BYTES);
        let is_checked = stated.is_none() && source.encoding == Encoding::Utf8;
        if options.encoding.is_none() && !is_checked && is_binary(start.text(), options) {
            return Err(Error::Declined);
        }
        source.hint = SeparatorHint::find(start.text());
        Ok(source)
    }

    /// Decodes all the evidence, to check the encoding and to gather the clues.
    fn look_through(&mut self) -> Result<(), Undecodable> {
        let mut reader = Reader::new(&self.input, self.encoding);
        let mut seen = 0;
        self.clues = Clues::default();
        while !reader.is_at_end() && seen < self.evidence_bytes {
            reader.consume(reader.text().len());
            let read = reader.read_more(self.block_bytes);
            let text = reader.text();
            self.clues.gather(text);
            seen = seen.saturating_add(text.len());
            read?;
        }
        self.is_valid = reader.is_at_end();
        Ok(())
    }

    pub fn size(&self) -> u64 {
        self.input.size()
    }

    /// The start of the text.
    pub fn head(&self, bytes: usize) -> Vec<u8> {
        let mut reader = self.reader();
        let _ = reader.read_more(bytes);
        reader.text().into()
    }

    /// Calls `each` on all the evidence, in parts that end at line ends, until it returns false.
    pub fn scan(&self, mut each: impl FnMut(&[u8]) -> bool) {
        // Any fault is met again, and reported, when the rows are read.
        let _ = self.read(&mut self.tokeniser(Dialect::LINES), self.evidence_bytes, |tokeniser, text, _| {
            let whole = memchr::memrchr2(b'\n', b'\r', text).map_or(0, |line_end| line_end + 1);
            tokeniser.check_cell(text.len() - whole)?;
            if each(&text[..whole]) { Ok(whole) } else { Err(Error::Stopped) }
        });
    }

    /// At the first row.
    fn reader(&self) -> Reader {
        let mut reader = Reader::new(&self.input, self.encoding).trusted(self.is_valid);
        if let Some(SeparatorHint { line_length: line, .. }) = self.hint {
            while reader.text().len() < line && reader.read_more(1).is_ok() {}
            reader.consume(line);
        }
        reader
    }

    pub fn tokeniser(&self, dialect: Dialect) -> Tokeniser {
        Tokeniser::new(dialect, self.limits.cell)
    }

    /// Calls `split` on the text a window at a time, until about `max_bytes` have been used.
    pub fn read(
        &self,
        tokeniser: &mut Tokeniser,
        max_bytes: usize,
        mut split: impl FnMut(&mut Tokeniser, &[u8], bool) -> Result<usize>,
    ) -> Result {
        let mut reader = Window::new(self.reader(), tokeniser.dialect.rewrite);
        let mut used = 0_usize;
        while used < max_bytes {
            // A record longer than a block doubles the window, so that it is scanned only a few times.
            // Long records get a larger block, since each column of each batch has a cost.
            let for_many_rows = (used / (tokeniser.rows as usize + 1))
                .saturating_mul(ROWS_PER_BLOCK)
                .min(self.block_bytes * MAX_BLOCK_GROWTH);
            let read = reader.read_more(self.block_bytes.max(reader.text().len()).max(for_many_rows));
            let text = reader.text();
            if reader.is_at_end() {
                let text = without_end_mark(text);
                let whole = split(tokeniser, text, false)?;
                let rest = &text[whole..];
                let line_end: &[u8] = if rest.is_empty() || rest.ends_with(b"\n") { b"" } else { b"\n" };
                split(tokeniser, &[rest, line_end].concat(), true)?;
                return Ok(());
            }
            // The last bytes may turn out to be an end mark.
            let whole =
                split(tokeniser, if read.is_ok() { &text[..text.len().saturating_sub(3)] } else { text }, false)?;
            if read.is_err() {
                return Err(self.undecodable(tokeniser.rows.saturating_add(1 + u32::from(text.ends_with(b"\r")))));
            }
            self.check_width(&text[whole..], &tokeniser.dialect, tokeniser.rows)?;
            reader.consume(whole);
            used = used.saturating_add(whole);
        }
        Ok(())
    }

    /// Stops the window from growing around a line of endless delimiters.
    fn check_width(&self, record: &[u8], dialect: &Dialect, rows_before: u32) -> Result {
        let Some(delimiter) = dialect.delimiter else { return Ok(()) };
        if record.len() as u64 <= self.limits.columns || dialect.skip_space {
            return Ok(());
        }
        let unquoted = &record[..dialect.quote.and_then(|quote| memchr::memchr(quote, record)).unwrap_or(record.len())];
        let delimiters = match dialect.delimiter_byte() {
            Some(byte) => memchr::memchr_iter(byte, unquoted).count(),
            None => memchr::memmem::find_iter(unquoted, delimiter.as_bytes()).count(),
        };
        if delimiters as u64 > self.limits.columns && dialect.comment != record.first().copied() {
            let row = rows_before.saturating_add(1);
            return Err(Error::limit_exceeded(Limit::Columns, format_args!("row {row} has too many cells")).at_row(row));
        }
        Ok(())
    }

    fn undecodable(&self, row: u32) -> Error {
        let error = Error::malformed(format_args!(
            "row {row} has bytes that are not {} text, so the file mixes encodings or is damaged; save it again as UTF-8, or set `encoding`",
            self.encoding
        ));
        let others = self.alternatives.get_or_init(|| rowgate_text::alternatives(&self.input, self.encoding));
        others.iter().copied().map(read_in).fold(error.at_row(row), Error::remedy)
    }

    pub fn report(&self, output: &mut Output) -> Result {
        let encoding = self.encoding;
        if let Some(others) = &self.other_encodings {
            let message =
                format!("the file is not UTF-8, and was read as {encoding}; if its accents look wrong, set `encoding`");
            let warning = Warning::new(WarningCode::GuessedEncoding, message);
            output.warn(others.iter().copied().map(read_in).fold(warning, Warning::remedy))?;
        }
        output.read_as("encoding", encoding)
    }
}

fn read_in(encoding: Encoding) -> Remedy {
    Remedy::new(format_args!("Read the text as {encoding}"), "encoding", encoding)
}

/// DOS ended a file with Ctrl-Z.
fn without_end_mark(text: &[u8]) -> &[u8] {
    match text {
        [rest @ .., CTRL_Z] | [rest @ .., CTRL_Z, b'\n'] | [rest @ .., CTRL_Z, b'\r', b'\n'] => rest,
        _ => text,
    }
}
