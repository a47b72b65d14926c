//! Noticing quoted values that have swallowed rows.
//!
//! A writer that never quotes may still put a quote at the start of one cell and at the end of another. Read as CSV,
//! the two make one well-formed value, and the rows between them vanish into it:
//!
//! ```text
//! 2;"large size;south
//! 3;small;east
//! 4;pipe 3";west
//! ```

use memchr::{memchr2, memmem, memrchr2};

use crate::dialect::{Delimiter, Dialect};

/// A file with this many honest values of several lines was written with quotes, and needs no more watching.
const ENOUGH_HONEST: u32 = 200;
/// So many of a value's inner lines are looked at.
const INNER_LINES: usize = 8;
/// From this many delimiters a row, a line that has most of them counts as a row, as writers drop the last empty cells.
const WIDE_ROW: usize = 3;

/// Looks at each value of several lines. The default looks at nothing.
#[derive(Default, Clone, Copy)]
pub struct Watch {
    /// None once there is nothing to look for.
    delimiter: Option<Delimiter>,
    /// A comma or semicolon with a space after it is punctuation, as in an address.
    spares_prose: bool,
    per_row: usize,
    /// A record that the window cuts short is read again, and must not count twice.
    last_honest: u32,
    last_swallowing: u32,
    honest: u32,
    /// How many rows have such a value, and the first of them.
    pub swallowing: u64,
    pub first: Option<u32>,
}

impl Watch {
    /// For a table of `width` columns. In one of a single column, any line looks like a row.
    pub fn new(dialect: Dialect, width: u64) -> Self {
        Self {
            delimiter: dialect.delimiter.filter(|_| width > 1 && dialect.delimiter_byte() != Some(b' ')),
            spares_prose: matches!(dialect.delimiter_byte(), Some(b',' | b';')) && !dialect.skip_space,
            per_row: width.saturating_sub(1) as usize,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.delimiter.is_some()
    }

    /// Takes the value between the quotes at `open` and `close`.
    #[inline(never)]
    pub fn inspect(&mut self, text: &[u8], open: usize, close: usize, row: u32) {
        let Some(first_break) = memchr2(b'\n', b'\r', &text[open..close]) else { return };
        if self.honest >= ENOUGH_HONEST && row > self.last_honest {
            self.delimiter = None;
        }
        if !self.is_on() || row == self.last_swallowing {
            return;
        }
        if self.looks_like_rows(text, open, open + first_break, close) {
            (self.swallowing, self.last_swallowing) = (self.swallowing + 1, row);
            self.first.get_or_insert(row);
        } else if row > self.last_honest {
            (self.honest, self.last_honest) = (self.honest + 1, row);
        }
    }

    /// Most inner lines must have a row's delimiters. With no inner line, the first line must have them, and the value
    /// must close in the column where it opened.
    fn looks_like_rows(&self, text: &[u8], open: usize, first_break: usize, close: usize) -> bool {
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        let last_break = memrchr2(b'\n', b'\r', &text[..close]).unwrap_or(first_break);
        let inner = text[first_break..last_break].split(is_line_end).filter(|line| !line.is_empty());
        let (mut lines, mut rows) = (0, 0);
        for count in inner.take(INNER_LINES).map(|line| self.delimiters(line)) {
            let is_short_row = self.per_row >= WIDE_ROW && count * 2 > self.per_row && count < self.per_row;
            (lines, rows) = (lines + 1, rows + usize::from(count == self.per_row || is_short_row));
        }
        if lines > 0 {
            return rows * 2 > lines;
        }
        let line_start = || memrchr2(b'\n', b'\r', &text[..open]).map_or(0, |line_end| line_end + 1);
        self.delimiters(&text[open..close]) == self.per_row
            && self.delimiters(&text[line_start()..first_break]) == self.per_row
    }

    fn delimiters(&self, text: &[u8]) -> usize {
        match self.delimiter {
            Some(long) if long.is_long() => memmem::find_iter(text, long.as_bytes()).count(),
            Some(byte) => memchr::memchr_iter(byte.first_byte(), text)
                .filter(|at| !self.spares_prose || text.get(at + 1) != Some(&b' '))
                .count(),
            None => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the file's one quoted value swallows rows of three cells.
    fn swallows(text: &str) -> bool {
        let mut watch = Watch::new(Dialect::LINES.with_delimiter(b','), 3);
        watch.inspect(text.as_bytes(), text.find('"').unwrap(), text.rfind('"').unwrap(), 1);
        watch.first.is_some()
    }

    #[test]
    fn lines_with_a_row_of_delimiters_are_rows() {
        assert!(swallows("2,\"large,south\r\n3,small,east\r\n4,pipe 3\",west"));
        assert!(swallows("2,\"large,south\n4,pipe 3\",west"));
    }

    #[test]
    fn addresses_lists_and_prose_are_not() {
        assert!(!swallows("1,\"12 Main St, Flat 4\nLeeds, Kent, UK\nEarth, Sol\",x"));
        assert!(!swallows("1,\"a,b,c\nd\",x"));
        assert!(!swallows("1,\"one\ntwo\nthree,four,five\nsix\nseven\",x"));
    }
}
