//! How a delimited file marks its fields.

use std::fmt;

use rowgate_sdk::{Error, Result};

use crate::window::Rewrite;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dialect {
    /// None for a file of one column.
    pub delimiter: Option<Delimiter>,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub comment: Option<u8>,
    /// A space after a delimiter is no part of the value. With spaces as the delimiter, a run of them is one.
    pub skip_space: bool,
    /// What is done to each line before it is split.
    pub rewrite: Option<Rewrite>,
}

impl Dialect {
    /// One column, in which no character has a meaning.
    pub const LINES: Self =
        Self { delimiter: None, quote: None, escape: None, comment: None, skip_space: false, rewrite: None };

    pub fn with_delimiter(self, byte: u8) -> Self {
        Self { delimiter: Some(byte.into()), ..self }
    }

    /// The delimiter, if it is a single byte.
    pub fn delimiter_byte(&self) -> Option<u8> {
        self.delimiter.filter(|delimiter| !delimiter.is_long()).map(|delimiter| delimiter.first_byte())
    }

    /// Whether the byte is the quote, the escape or the start of a comment.
    pub fn has_role_for(&self, byte: u8) -> bool {
        [self.quote, self.escape, self.comment].contains(&Some(byte))
    }
}

const MAX_DELIMITER_CHARS: usize = 8;

/// The text between two fields. It is held in place, so that a dialect can be copied.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Delimiter {
    bytes: [u8; MAX_DELIMITER_CHARS * 4],
    length: usize,
}

impl Delimiter {
    pub fn new(text: &str) -> Option<Self> {
        if !(1..=MAX_DELIMITER_CHARS).contains(&text.chars().count()) || text.contains(['\n', '\r']) {
            return None;
        }
        let mut bytes = [0; MAX_DELIMITER_CHARS * 4];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        Some(Self { bytes, length: text.len() })
    }

    /// The `delimiter` option: `Some(None)` for `none`, and `None` if it is left to be worked out.
    pub fn parse_option(value: Option<&str>) -> Result<Option<Option<Self>>> {
        match value {
            None => Ok(None),
            Some("none") => Ok(Some(None)),
            Some(text) => Self::new(text).map(|delimiter| Some(Some(delimiter))).ok_or_else(|| {
                Error::bad_request(format_args!(
                    "`delimiter` must be 1 to {MAX_DELIMITER_CHARS} characters with no line end, none or fixed"
                ))
            }),
        }
    }

    #[inline(always)]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.length]
    }

    #[inline(always)]
    pub fn first_byte(&self) -> u8 {
        self.bytes[0]
    }

    /// Whether it has several bytes, so that finding its first is not enough.
    #[inline(always)]
    pub fn is_long(&self) -> bool {
        self.length > 1
    }
}

impl From<u8> for Delimiter {
    fn from(ascii: u8) -> Self {
        let mut bytes = [0; MAX_DELIMITER_CHARS * 4];
        bytes[0] = ascii;
        Self { bytes, length: 1 }
    }
}

impl fmt::Display for Delimiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

/// An option's character: `Some(None)` for `none`, and `None` if it is left to be worked out.
pub fn parse_option(name: &str, value: Option<&str>) -> Result<Option<Option<u8>>> {
    match value.map(str::as_bytes) {
        None => Ok(None),
        Some(b"none") => Ok(Some(None)),
        Some(&[byte]) if byte != b'\n' && byte != b'\r' => Ok(Some(Some(byte))),
        Some(_) => Err(Error::bad_request(format_args!("`{name}` must be one ASCII character, or none"))),
    }
}
