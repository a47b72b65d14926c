//! Undoing what a spreadsheet does to a file that it opens with the wrong delimiter and saves again.
//!
//! Excel in much of Europe splits at semicolons. It takes each line of a comma file for one cell, or for a few if a
//! value holds a semicolon, and on saving it pads the lines to one width and quotes those that have quotes:
//!
//! ```text
//! id,name,note            id,name,note;
//! 1,"Lee, Ann",x          "1,""Lee, Ann"",x";
//! 2,Bob,y;z               2,Bob,y;z
//! ```

use std::fmt;

use memchr::{memchr, memchr_iter};
use rowgate_sdk::{Error, Options, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wrapping {
    /// A whole line may be in quotes.
    Quotes,
    /// Lines are padded with this other delimiter, and each part between two of them may be in quotes.
    Padded(u8),
}

impl Wrapping {
    /// The option, as uploaders spell it.
    pub const OPTION: &str = "parser.csv_wrapping";

    /// `Some(None)` for `none`, and `None` if it is left to be worked out.
    pub fn given(options: &Options) -> Result<Option<Option<Self>>> {
        match options.parser.get("csv_wrapping").map(String::as_str) {
            None | Some("auto") => Ok(None),
            Some("none") => Ok(Some(None)),
            Some("quotes") => Ok(Some(Some(Self::Quotes))),
            Some(outer @ (";" | ",")) => Ok(Some(Some(Self::Padded(outer.as_bytes()[0])))),
            Some(_) => Err(Error::bad_request(format_args!(
                "`{}` must be auto, none, quotes, a semicolon or a comma",
                Self::OPTION
            ))),
        }
    }

    /// Adds the line to `out` as it was before.
    pub fn unwrap(self, line: &[u8], out: &mut Vec<u8>) {
        let Self::Padded(outer) = self else {
            return if is_one_quoted_cell(line) { unquote(line, out) } else { out.extend_from_slice(line) };
        };
        let mut rest = &line[..line.iter().rposition(|byte| *byte != outer).map_or(0, |last| last + 1)];
        loop {
            let quoted = quoted_length(rest).filter(|length| rest.get(*length).is_none_or(|next| *next == outer));
            let length = quoted.or_else(|| memchr(outer, rest)).unwrap_or(rest.len());
            if quoted.is_some() {
                unquote(&rest[..length], out);
            } else {
                out.extend_from_slice(&rest[..length]);
            }
            let Some(next) = rest.get(length + 1..) else { return };
            out.push(outer);
            rest = next;
        }
    }
}

impl fmt::Display for Wrapping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Quotes => f.write_str("quotes"),
            Self::Padded(outer) => char::from(*outer).fmt(f),
        }
    }
}

pub fn is_one_quoted_cell(line: &[u8]) -> bool {
    line.ends_with(b"\"") && quoted_length(line) == Some(line.len())
}

/// The length of the quoted value that the text starts with, with its quotes.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut quotes = memchr_iter(b'"', text.strip_prefix(b"\"")?).map(|at| at + 1);
    loop {
        let at = quotes.next()?;
        if text.get(at + 1) != Some(&b'"') {
            return Some(at + 1);
        }
        quotes.next();
    }
}

fn unquote(cell: &[u8], out: &mut Vec<u8>) {
    let mut rest = &cell[1..cell.len() - 1];
    while let Some(at) = memchr(b'"', rest) {
        out.extend_from_slice(&rest[..=at]);
        rest = &rest[at + 2..];
    }
    out.extend_from_slice(rest);
}

#[cfg(test)]
mod tests {
    use super::Wrapping;

    fn unwrapped(wrapping: Wrapping, line: &str) -> String {
        let mut out = Vec::new();
        wrapping.unwrap(line.as_bytes(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn padding_goes_and_inner_delimiters_stay() {
        let padded = |line| unwrapped(Wrapping::Padded(b';'), line);
        assert_eq!(padded("2,Bob,y;z;;"), "2,Bob,y;z");
        assert_eq!(padded(r#""1,""a";" b"",3";"#), r#"1,"a; b",3"#);
        assert_eq!(padded(r#""a","b";;"#), r#""a","b""#);
        assert_eq!(padded(";;;"), "");
    }

    #[test]
    fn only_a_line_that_is_one_cell_loses_its_quotes() {
        assert_eq!(unwrapped(Wrapping::Quotes, r#""1,""a""""#), r#"1,"a""#);
        assert_eq!(unwrapped(Wrapping::Quotes, r#""a","b""#), r#""a","b""#);
        assert_eq!(unwrapped(Wrapping::Quotes, "\""), "\"");
    }
}
