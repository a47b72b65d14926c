//! The first records of a table of arrays, from which its header is judged.

use rowgate_sdk::Result;

use crate::fault::{Cause, Scan};
use crate::rows::Framing;
use crate::scanner::{Kind, Scanner, value_text};
use crate::stream::Stream;

const MAX_ROWS: usize = 30;
/// Once it has a row below the first, the sample ends after this much text.
const MAX_BYTES: usize = 64 * 1024;

/// It has no rows if the first record is no array.
#[derive(Default)]
pub struct Sample {
    pub rows: Vec<Vec<Value>>,
}

pub struct Value {
    pub kind: Kind,
    pub text: String,
}

impl Sample {
    /// Leaves the stream at the first record. The sample ends before any fault, which is met again in its turn.
    pub fn take(stream: &mut Stream, framing: Framing, depth: usize) -> Result<Self> {
        if stream.peek()? != Some(b'[') {
            return Ok(Self::default());
        }
        let max_columns = stream.source.limits.columns;
        let rows = stream.look_ahead(|scanner, start| {
            let mut rows = Vec::new();
            let reached = add_rows(scanner, start, framing, (depth, max_columns), &mut rows);
            Ok((rows, reached.unwrap_or_else(|fault| fault.reach())))
        });
        Ok(Self { rows: rows.unwrap_or_default() })
    }

    pub fn width(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }
}

fn add_rows(
    scanner: &mut Scanner,
    start: usize,
    framing: Framing,
    (depth, max_columns): (usize, u64),
    rows: &mut Vec<Vec<Value>>,
) -> Scan {
    let (mut at, mut has_more) = (start, true);
    while has_more && rows.len() < MAX_ROWS && (rows.len() < 2 || at - start < MAX_BYTES) {
        let (first, row_start) = scanner.token(at);
        if first != b'[' {
            return Ok(row_start);
        }
        let (row, end) = row(scanner, scanner.open(row_start, depth)?, depth + 1, max_columns)?;
        (has_more, at) = if framing == Framing::Array { scanner.separator(end, b']')? } else { (true, end) };
        if scanner.met_lone_surrogate {
            break;
        }
        rows.push(row);
    }
    Ok(at)
}

fn row(scanner: &mut Scanner, at: usize, depth: usize, max_columns: u64) -> Scan<(Vec<Value>, usize)> {
    let (first, mut at) = scanner.token(at);
    let (mut values, mut has_more) = (Vec::new(), first != b']');
    at += usize::from(!has_more);
    while has_more {
        if values.len() as u64 >= max_columns {
            return Cause::TooWide.at(at);
        }
        let (first, start) = scanner.token(at);
        let (kind, end) = scanner.value(first, start, depth)?;
        values.push(Value { kind, text: value_text(scanner.text, kind, start, end) });
        (has_more, at) = scanner.separator(end, b']')?;
    }
    Ok((values, at))
}
