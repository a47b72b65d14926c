//! Delimited text, through the csv crate.

use std::io::{BufRead, Read};

use csv::{ByteRecord, ReaderBuilder};
use rowgate_sdk::{Input, Options, Output, Result, Table, TextKind};
use rowgate_text::{Encoding, TextStream};

use crate::cannot;

/// It is in no UTF-8 text, so as a delimiter it leaves each line whole.
const NO_BYTE: u8 = 0xFF;
/// DOS ended a file with Ctrl-Z.
const END_MARK: &[u8] = b"\x1A";

struct Dialect {
    delimiter: u8,
    quote: Option<u8>,
    escape: Option<u8>,
    comment: Option<u8>,
    skip_space: bool,
}

pub fn read(input: &Input, options: &Options, output: &mut Output) -> Result {
    let dialect = Dialect::given(options)?;
    let encoding = Encoding::stated(options, &input.bytes_at(0, 4096))?.unwrap_or(Encoding::Utf8);
    dialect.check_lines(TextStream::new(input, encoding))?;
    let mut text = TextStream::new(input, encoding);
    let hint = hint_length(text.fill_buf()?);
    text.consume(hint);
    let mut reader = dialect.reader(text);
    let mut table = output.table(Table::grid("csv").ragged())?;
    let (mut record, mut next, mut number) = (ByteRecord::new(), ByteRecord::new(), 0);
    let mut has_more = reader.read_byte_record(&mut next).map_err(cannot)?;
    while has_more {
        std::mem::swap(&mut record, &mut next);
        has_more = reader.read_byte_record(&mut next).map_err(cannot)?;
        number += 1;
        if record.iter().any(|field| dialect.misreads(field)) {
            return table.bad_row(number, "the csv crate does not know this quoting", "");
        }
        let is_one_of_a_run = |field: &&[u8]| dialect.skip_space && dialect.delimiter == b' ' && field.is_empty();
        for (index, mut field) in record.iter().enumerate().filter(|(_, field)| !is_one_of_a_run(field)) {
            if dialect.skip_space && index > 0 {
                field = field.strip_prefix(b" ").unwrap_or(field);
            }
            if !has_more && index + 1 == record.len() {
                field = field.strip_suffix(END_MARK).unwrap_or(field);
            }
            table.push_text(TextKind::Raw, field);
        }
        table.end_row(number)?;
    }
    Ok(())
}

/// The bytes of a first line such as `sep=;`, which is for Excel and is no row.
fn hint_length(text: &[u8]) -> usize {
    let line = text.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
    let bare = line.strip_prefix(b"\"").and_then(|line| line.strip_suffix(b"\"")).unwrap_or(line);
    let is_hint = matches!(bare.split_at_checked(4), Some((key, [first, rest @ ..]))
        if key.eq_ignore_ascii_case(b"sep=") && first.is_ascii() && rest.iter().all(|byte| byte == first));
    if is_hint { line.len() } else { 0 }
}

impl Dialect {
    fn given(options: &Options) -> Result<Self> {
        if options.widths.is_some() || options.delimiter.as_deref() == Some("fixed") {
            return Err(cannot("fixed widths are not supported"));
        }
        if options.parser.get("csv_wrapping").is_some_and(|wrapping| !["none", "auto"].contains(&wrapping.as_str())) {
            return Err(cannot("lines that were saved again with another delimiter are not supported"));
        }
        let byte = |given: &Option<String>, default| match given.as_deref().map(str::as_bytes) {
            None => Ok(default),
            Some(b"none") => Ok(None),
            Some([byte]) => Ok(Some(*byte)),
            Some(_) => Err(cannot("delimiters of several bytes are not supported")),
        };
        Ok(Self {
            delimiter: byte(&options.delimiter, Some(b','))?.unwrap_or(NO_BYTE),
            quote: byte(&options.quote, Some(b'"'))?,
            escape: byte(&options.escape, None)?,
            comment: byte(&options.comment, None)?,
            skip_space: options.skip_space == Some(true),
        })
    }

    fn reader<R: Read>(&self, text: R) -> csv::Reader<R> {
        ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter)
            .quoting(self.quote.is_some())
            .quote(self.quote.unwrap_or(NO_BYTE))
            .escape(self.escape)
            .comment(self.comment)
            .from_reader(text)
    }

    /// Refuses what the crate would misread without leaving a trace in its fields.
    fn check_lines(&self, text: TextStream) -> Result {
        for line in text.split(b'\n') {
            let line = line?;
            if is_rule(&line) {
                return Err(cannot("the border lines of a printed table are not supported"));
            }
            // It would drop the backslash from "C:\temp".
            let mut bytes = line.iter().copied().map(Some);
            while self.escape.is_some() && bytes.any(|byte| byte == self.escape) {
                if bytes.next().is_none_or(|next| next != self.quote && next != self.escape) {
                    return Err(cannot("an escape is supported only before a quote or another escape"));
                }
            }
            // It ends a comment only at a line feed.
            if self.comment.is_some() && line.trim_ascii_end().contains(&b'\r') {
                return Err(cannot("comments that end in a carriage return are not supported"));
            }
        }
        Ok(())
    }

    /// The crate takes a quote after a space, as in `a, "b, c"`, for plain text, and an escape outside quotes too.
    fn misreads(&self, field: &[u8]) -> bool {
        let is_padded = matches!(field.first(), Some(b' ' | b'\t'));
        (is_padded && self.quote.is_some() && field.trim_ascii_start().first().copied() == self.quote)
            || self.escape.is_some_and(|escape| field.contains(&escape))
    }
}

/// A line such as `----+---`, `| --- | :-: |` or `├───┼───┤`.
fn is_rule(line: &[u8]) -> bool {
    let is_stroke = |c: &char| matches!(c, '-' | '=' | '\u{2500}'..='\u{257F}');
    let is_drawn = |line: &&str| line.chars().all(|c| is_stroke(&c) || " +|:,;\t\r".contains(c));
    str::from_utf8(line)
        .ok()
        .filter(is_drawn)
        .is_some_and(|line| line.split(|c| !is_stroke(&c)).any(|run| run.chars().count() >= 3))
}
