//! One pass over the message's lines, for where each part starts and ends.

use std::io::{BufRead, BufReader, Read};

use rowgate_sdk::{Error, Input, Limit, Options, Output, Result, Warning, WarningCode};

use super::body::Body;
use super::headers::Headers;

/// No more than this is kept of a line or of a header.
const LINE_BYTES: usize = 1024;
const BLOCK_BYTES: usize = 64 * 1024;

pub struct Part {
    pub headers: Headers,
    pub body: Body,
}

/// The parts that are not themselves multipart, in order.
pub fn find(input: &Input, options: &Options, output: &mut Output) -> Result<Vec<Part>> {
    let mut lines = Lines::new(input)?;
    let mut headers = lines.headers()?;
    let is_claimed =
        matches!(options.format.as_deref(), Some("mhtml" | "mht")) || options.has_extension(&["mht", "mhtml"]);
    if !headers.are_of_web_archive(is_claimed) {
        return Err(Error::Declined);
    }
    let mut parts = Vec::new();
    for count in 0.. {
        if count > options.limits.entries {
            return Err(Error::limit_exceeded(Limit::Entries, "the web archive has too many parts"));
        }
        if headers.is_multipart() {
            lines.boundaries.push(format!("--{}", headers.boundary));
            if lines.boundaries.len() as u64 > options.limits.nesting {
                return Err(Error::limit_exceeded(Limit::Nesting, "the web archive nests its parts too deeply"));
            }
        }
        let start = lines.start;
        lines.skip_to_boundary()?;
        if !headers.is_multipart() {
            parts.push(Part { body: Body::new(input, start..lines.end_of_body(start), &headers), headers });
        }
        if !lines.open_next_part()? {
            break;
        }
        headers = lines.headers()?;
    }
    if !lines.boundaries.is_empty() {
        report_no_end(input, output)?;
    }
    Ok(parts)
}

/// Templates that are filled in by hand forget the closing boundary, but do end their last page.
fn report_no_end(input: &Input, output: &mut Output) -> Result {
    let tail = input.bytes_at(input.size().saturating_sub(64), 64).to_ascii_lowercase();
    if !tail.trim_ascii_end().ends_with(b"</html>") {
        return Err(Error::malformed("the web archive ends before its closing boundary; save it and send it again"));
    }
    let message = "the web archive has no closing boundary, so later pages or sheets may have been cut off";
    output.warn(Warning::new(WarningCode::SkippedRows, message))
}

struct Lines<'i> {
    input: &'i Input,
    reader: BufReader<Input>,
    /// The current line, which is empty only at the end of the file, and where it starts and ends.
    line: Vec<u8>,
    start: u64,
    end: u64,
    /// Those of the multiparts that are open, outermost first, each with its leading dashes.
    boundaries: Vec<String>,
}

impl<'i> Lines<'i> {
    /// Starts at the first line that is not blank, past any byte-order mark.
    fn new(input: &'i Input) -> Result<Self> {
        let reader = BufReader::with_capacity(BLOCK_BYTES, input.clone());
        let mut lines = Self { input, reader, line: Vec::new(), start: 0, end: 0, boundaries: Vec::new() };
        lines.advance()?;
        if lines.line.starts_with(b"\xEF\xBB\xBF") {
            lines.line.drain(..3);
        }
        while !lines.line.is_empty() && lines.line.trim_ascii().is_empty() {
            lines.advance()?;
        }
        lines.line = lines.line.trim_ascii_start().into();
        Ok(lines)
    }

    fn advance(&mut self) -> Result {
        self.line.clear();
        let mut length = self.reader.by_ref().take(LINE_BYTES as u64).read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            length += self.reader.skip_until(b'\n')?;
        }
        (self.start, self.end) = (self.end, self.end + length as u64);
        Ok(())
    }

    /// Moves to the first line of the body.
    fn headers(&mut self) -> Result<Headers> {
        let (mut headers, mut header) = (Headers::default(), String::new());
        loop {
            let line = String::from_utf8_lossy(self.line.trim_ascii_end());
            let is_folded = line.starts_with([' ', '\t']) && !header.is_empty();
            if !is_folded {
                headers.add(&std::mem::take(&mut header));
            }
            if line.is_empty() {
                self.advance()?;
                return Ok(headers);
            }
            if self.boundary().is_some() || !(is_folded || Headers::starts_one(&line)) {
                return Ok(headers);
            }
            if header.len() < LINE_BYTES {
                header.push_str(line.trim_start());
            }
            self.advance()?;
        }
    }

    /// If the line is a boundary: the depth of its multipart, and whether it closes that.
    fn boundary(&self) -> Option<(usize, bool)> {
        if !self.line.starts_with(b"--") {
            return None;
        }
        let line = self.line.trim_ascii_end();
        self.boundaries.iter().enumerate().rev().find_map(|(depth, boundary)| {
            let is_closing = line.len() == boundary.len() + 2 && line.ends_with(b"--");
            ((is_closing || line.len() == boundary.len()) && line.starts_with(boundary.as_bytes()))
                .then_some((depth, is_closing))
        })
    }

    fn skip_to_boundary(&mut self) -> Result {
        while !self.line.is_empty() && self.boundary().is_none() {
            self.skip_plain_lines();
            self.advance()?;
        }
        Ok(())
    }

    /// Passes in one step over the whole lines at hand that cannot be boundaries.
    fn skip_plain_lines(&mut self) {
        let ahead = self.reader.buffer();
        let starts_line = |at: &usize| *at == 0 || ahead[at - 1] == b'\n';
        let dash = memchr::memchr_iter(b'-', ahead).find(starts_line);
        let length = dash.unwrap_or_else(|| memchr::memrchr(b'\n', ahead).map_or(0, |at| at + 1));
        self.reader.consume(length);
        self.end += length as u64;
    }

    /// The line end before a boundary belongs to the boundary.
    fn end_of_body(&self, start: u64) -> u64 {
        let line_end = match self.input.bytes_at(self.start.saturating_sub(2), 2)[..] {
            _ if self.line.is_empty() => 0,
            [b'\r', b'\n'] => 2,
            _ => 1,
        };
        self.start.saturating_sub(line_end).max(start)
    }

    /// Moves from a boundary to the headers of the next part. False if there is none.
    fn open_next_part(&mut self) -> Result<bool> {
        while let Some((depth, is_closing)) = self.boundary() {
            self.advance()?;
            if !is_closing {
                self.boundaries.truncate(depth + 1);
                return Ok(true);
            }
            self.boundaries.truncate(depth);
            self.skip_to_boundary()?;
        }
        Ok(false)
    }
}
