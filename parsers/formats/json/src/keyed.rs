//! An object of records: a row for each member, with its key first.

use rowgate_sdk::{Lender, Result, TableWriter, TextKind};

use crate::fault::Scan;
use crate::record::{LONE_SURROGATE, Record};
use crate::rows::quote;
use crate::scanner::Scanner;
use crate::stream::Stream;

/// Writes the object that comes next. The table has the keys' column already.
pub fn write(stream: &mut Stream, depth: usize, table: &mut TableWriter) -> Result {
    let has_more = stream.enter(b'}', depth)?;
    let record = Record::new(stream.source.limits);
    let mut members = Members { depth: depth + 1, record, number: 0, has_more, buffer: Vec::new() };
    while members.has_more {
        let mut lender = table.lender();
        let reached = members.write_window(stream, &mut lender);
        lender.finish()?;
        (stream.at, stream.line) = reached?;
        if members.has_more {
            stream.read_more()?;
        }
    }
    Ok(())
}

struct Members {
    depth: usize,
    record: Record,
    /// The number of the last row written.
    number: u32,
    has_more: bool,
    buffer: Vec<u8>,
}

/// What is left to do for a member whose key is in the row.
enum Outcome {
    /// The fast path has added its cells.
    Added,
    Scanned,
    Bad(String),
}

impl Members {
    /// Writes the window's whole members, and returns the position and line after them.
    fn write_window<'t>(&mut self, stream: &'t Stream, table: &mut Lender<'_, '_, 't>) -> Result<(usize, u32)> {
        let mut scanner = stream.scanner();
        let (text, mut at) = (scanner.text, stream.at);
        while self.has_more {
            let (line, number) = (scanner.line, self.number.saturating_add(1));
            let scanned = self.scan(&mut scanner, at, table);
            let scanned = scanned.and_then(|(outcome, end)| Ok((outcome, end, scanner.separator(end, b'}')?)));
            let reached = scanned.as_ref().map_or_else(|fault| fault.reach(), |(_, _, (_, next))| *next);
            if reached >= text.len() && !stream.is_last() {
                return Ok((at, line));
            }
            let (outcome, end, after) = scanned.map_err(|fault| stream.refusal(fault).at_row(number))?;
            match outcome {
                Outcome::Added => table.end_row(number)?,
                Outcome::Scanned => self.record.write(text, number, table)?,
                Outcome::Bad(reason) => table.bad_row(number, reason, &quote(text[at..end].trim_ascii_start()))?,
            }
            ((self.has_more, at), self.number) = (after, number);
        }
        Ok((at, scanner.line))
    }

    /// Starts a row with the member at `at`, and returns where its value ends.
    fn scan<'t>(
        &mut self,
        scanner: &mut Scanner<'t>,
        at: usize,
        table: &mut Lender<'_, '_, 't>,
    ) -> Scan<(Outcome, usize)> {
        scanner.met_lone_surrogate = false;
        let (key, at) = scanner.key(at)?;
        let (first, start) = scanner.token(at);
        if scanner.met_lone_surrogate || !matches!(first, b'{' | b'n') {
            let reason = if scanner.met_lone_surrogate {
                LONE_SURROGATE
            } else {
                "this member is no object, so it is no record"
            };
            return Ok((Outcome::Bad(reason.into()), scanner.value(first, start, self.depth)?.1));
        }
        let (key, line) = (key.decoded(scanner.text, &mut self.buffer), scanner.line);
        if first == b'{' {
            table.push_text(TextKind::String, key);
            if let Some(end) = self.record.add_by_fast_path(scanner, start, self.depth, table) {
                return Ok((Outcome::Added, end));
            }
            table.discard_row();
            scanner.line = line;
        }
        table.push_text(TextKind::String, key);
        let end = self.record.scan(scanner, first, start, self.depth)?;
        Ok((self.record.bad_row_reason(scanner).map_or(Outcome::Scanned, Outcome::Bad), end))
    }
}
