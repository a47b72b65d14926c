//! From record to record, a window at a time.

use rowgate_sdk::{Lender, Result, TableWriter};

use crate::fault::{Cause, Fault, Scan};
use crate::header::{self, Naming};
use crate::lanes::byte;
use crate::record::Record;
use crate::sample::Sample;
use crate::scanner::Scanner;
use crate::stream::{BYTE_ORDER_MARK, Stream};

const QUOTED_BYTES: usize = 400;
/// Where keys keep changing, the fast path is tried on only one record in about this many.
const MAX_PAUSE: u32 = 32;

/// What sets the records apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    /// Commas, inside an array.
    Array,
    /// Line ends, so that reading can go on after a broken line.
    Lines,
    /// Nothing: each record starts where the last one ended, and may take several lines.
    Sequence,
}

/// Writes the records that come next in the stream, which have `depth` objects around them or their array.
pub fn write(stream: &mut Stream, framing: Framing, depth: usize, naming: Naming, table: &mut TableWriter) -> Result {
    let is_array = framing == Framing::Array;
    let has_more = !is_array || stream.enter(b']', depth)?;
    let record = Record::new(stream.source.limits);
    let mut rows =
        Rows { framing, depth: depth + usize::from(is_array), record, number: 0, has_more, misses: 0, pause: 0 };
    rows.name_columns(stream, naming, table)?;
    while rows.has_more {
        let mut lender = table.lender();
        let reached = rows.write_window(stream, &mut lender);
        // A full preview, or a bad row before the fault, comes first.
        lender.finish()?;
        (stream.at, stream.line) = reached?;
        if rows.has_more {
            stream.read_more()?;
        }
    }
    Ok(())
}

struct Rows {
    framing: Framing,
    depth: usize,
    record: Record,
    /// The number of the last row written.
    number: u32,
    has_more: bool,
    /// How often in a row the fast path has failed.
    misses: u32,
    /// Records to pass before it is tried again.
    pause: u32,
}

impl Rows {
    /// Objects bring their own names, but arrays need a list of them, which may be the first record.
    fn name_columns(&mut self, stream: &mut Stream, naming: Naming, table: &mut TableWriter) -> Result {
        let sample = if self.has_more { Sample::take(stream, self.framing, self.depth)? } else { Sample::default() };
        let Some(header) = header::find(&sample, naming, table.output())? else { return Ok(()) };
        self.record.name_columns(&header.names, table)?;
        if header.is_first_record {
            self.number = if self.framing == Framing::Array { 1 } else { stream.line };
            self.has_more = stream.step(|scanner, at| {
                let (_, end) = scanner.value(b'[', at, self.depth)?;
                self.after_record(scanner, end)
            })?;
        }
        Ok(())
    }

    /// Writes the window's whole records, and returns the position and line after them.
    fn write_window<'t>(&mut self, stream: &'t Stream, table: &mut Lender<'_, '_, 't>) -> Result<(usize, u32)> {
        let mut scanner = stream.scanner();
        let (text, is_last, is_array) = (scanner.text, stream.is_last(), self.framing == Framing::Array);
        let mut at = stream.at;
        while self.has_more {
            let (first, start) = scanner.token(at);
            let line = scanner.line;
            if !is_array && start == text.len() {
                self.has_more = !is_last;
                return Ok((start, line));
            }
            // Files that were joined end to end may each bring a byte-order mark.
            if !is_array && first == BYTE_ORDER_MARK[0] && text[start..].starts_with(BYTE_ORDER_MARK) {
                at = start + BYTE_ORDER_MARK.len();
                continue;
            }
            let number = self.number.saturating_add(1).max(if is_array { 0 } else { line });
            if first == b'{'
                && let Some(after) = self.try_fast_path(&mut scanner, start, table)
            {
                table.end_row(number)?;
                ((self.has_more, at), self.number) = (after, number);
                continue;
            }
            let scanned = self.record.scan(&mut scanner, first, start, self.depth);
            match scanned.and_then(|end| Ok((end, self.after_record(&mut scanner, end)?))) {
                Ok((_, (_, next))) if next >= text.len() && !is_last => return Ok((start, line)),
                Err(fault) if fault.reach() >= text.len() && !is_last => return Ok((start, line)),
                Ok((end, (has_more, next))) => {
                    match self.record.bad_row_reason(&scanner) {
                        None => self.record.write(text, number, table)?,
                        Some(reason) => table.bad_row(number, reason, &quote(&text[start..end]))?,
                    }
                    (self.has_more, at) = (has_more, next);
                }
                Err(fault) if self.framing == Framing::Lines && !fault.passes_limit() => {
                    let end = match memchr::memchr2(b'\n', b'\r', &text[start..]) {
                        Some(length) => start + length,
                        None if is_last => text.len(),
                        None => return Ok((start, line)),
                    };
                    table.bad_row(number, why_broken(stream, text, fault, end), &quote(&text[start..end]))?;
                    (at, scanner.line) = (end, line);
                }
                Err(fault) => return Err(stream.refusal(fault).at_row(number)),
            }
            self.number = number;
        }
        Ok((at, scanner.line))
    }

    /// Adds the cells of the object at `start` by the fast path, or else changes nothing.
    #[inline(always)]
    fn try_fast_path<'t>(
        &mut self,
        scanner: &mut Scanner<'t>,
        start: usize,
        table: &mut Lender<'_, '_, 't>,
    ) -> Option<(bool, usize)> {
        if self.pause > 0 {
            self.pause -= 1;
            return None;
        }
        let line = scanner.line;
        let end = self.record.add_by_fast_path(scanner, start, self.depth, table);
        let after =
            end.and_then(|end| self.after_record(scanner, end).ok()).filter(|(_, next)| *next < scanner.text.len());
        if after.is_some() {
            self.misses = 0;
        } else {
            table.discard_row();
            scanner.line = line;
            (self.pause, self.misses) = (self.misses, MAX_PAUSE.min(self.misses + 1));
        }
        after
    }

    /// Checks what follows a record, and says whether another may come.
    #[inline(always)]
    fn after_record(&self, scanner: &mut Scanner, mut at: usize) -> Scan<(bool, usize)> {
        if self.framing == Framing::Array {
            return scanner.separator(at, b']');
        }
        loop {
            match byte(scanner.text, at) {
                b'\n' | b'\r' | b'{' | b'[' => return Ok((true, at)),
                b' ' | b'\t' => at += 1,
                _ if at == scanner.text.len() => return Ok((true, at)),
                _ => return Cause::LineEnd.at(at),
            }
        }
    }
}

#[cold]
fn why_broken(stream: &Stream, text: &[u8], fault: Fault, line_end: usize) -> String {
    if fault.at >= line_end {
        return "the line ends in the middle of its JSON value".into();
    }
    format!("the JSON is broken at column {}: {}", stream.columns_before(fault.at) + 1, fault.describe(text))
}

#[cold]
pub fn quote(text: &[u8]) -> String {
    text[..text.len().min(QUOTED_BYTES)].utf8_chunks().next().map_or("", |chunk| chunk.valid()).into()
}
