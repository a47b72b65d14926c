//! Text in any encoding, read as UTF-8. A byte that is no character is an error, never a silent U+FFFD.
//!
//! [`Encoding::stated`] and [`Guess`] settle the encoding. [`Reader`] then gives a window on the text to parsers
//! that scan it in place, and [`TextStream`] gives it to those that want a `BufRead`.

mod detect;
mod legacy;
mod reader;
mod spelling;
mod stream;

use std::fmt;

use rowgate_sdk::{Error, Options, Result};

pub use detect::unicode_by_pattern;
pub use legacy::{Guess, alternatives, guess_legacy, guess_legacy_in};
pub use reader::{Reader, Undecodable};
pub use stream::TextStream;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Utf32 {
        big_endian: bool,
    },
    /// UTF-16 and the legacy encodings.
    Other(&'static encoding_rs::Encoding),
}

impl Encoding {
    /// It has only bytes of ASCII, so a file in it is also valid UTF-8.
    pub const ISO_2022_JP: Self = Self::Other(&encoding_rs::ISO_2022_JP_INIT);

    /// The encoding that the uploader gave, or else the one that `head`, the file's start, proves. `None` needs a
    /// guess.
    pub fn stated(options: &Options, head: &[u8]) -> Result<Option<Self>> {
        let Some(label) = &options.encoding else { return Ok(unicode_by_pattern(head)) };
        match Self::named(label, head) {
            Some(encoding) => Ok(Some(encoding)),
            None => Err(Error::bad_request(format_args!(
                "there is no encoding \"{label:.40}\"; give a label such as utf-8, utf-16le or windows-1252"
            ))),
        }
    }

    /// By a WHATWG label or a usual alias. `head` settles the byte order where the label leaves it open.
    pub fn named(label: &str, head: &[u8]) -> Option<Self> {
        let label = label.trim().to_ascii_lowercase().replace('_', "-");
        let is_big_endian = matches!(unicode_by_pattern(head), Some(found) if found.to_string().ends_with("be"));
        let label = match label.as_str() {
            "utf-32" | "utf32" => return Some(Self::Utf32 { big_endian: is_big_endian }),
            "utf-32le" | "utf-32-le" => return Some(Self::Utf32 { big_endian: false }),
            "utf-32be" | "utf-32-be" => return Some(Self::Utf32 { big_endian: true }),
            "utf-16" | "utf16" if is_big_endian => "utf-16be",
            "utf16" | "utf-16-le" => "utf-16le",
            "utf-16-be" => "utf-16be",
            "utf-8-sig" => "utf-8",
            "latin-1" => "latin1",
            "cp932" => "shift-jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            "mac-roman" | "macroman" => "macintosh",
            other => other,
        };
        let known = encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())?;
        Some(if known == encoding_rs::UTF_8 { Self::Utf8 } else { Self::Other(known) })
    }

    fn byte_order_mark(self) -> &'static [u8] {
        match self {
            Self::Utf8 => b"\xEF\xBB\xBF",
            Self::Utf32 { big_endian: false } => b"\xFF\xFE\0\0",
            Self::Utf32 { big_endian: true } => b"\0\0\xFE\xFF",
            Self::Other(encoding) if encoding == encoding_rs::UTF_16LE => b"\xFF\xFE",
            Self::Other(encoding) if encoding == encoding_rs::UTF_16BE => b"\xFE\xFF",
            Self::Other(_) => b"",
        }
    }
}

/// A label that [`Encoding::named`] takes.
impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Utf8 => f.write_str("utf-8"),
            Self::Utf32 { big_endian } => f.write_str(if *big_endian { "utf-32be" } else { "utf-32le" }),
            Self::Other(encoding) => f.write_str(&encoding.name().to_ascii_lowercase()),
        }
    }
}
