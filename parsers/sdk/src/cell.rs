//! The values that a row is made of.

use crate::abi::kind;

/// One value, as the format states it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// No value.
    Null,
    /// This many nulls in a row: a gap costs the same however wide it is.
    Gap(u32),
    /// Text whose type rowgate should work out, like a CSV field.
    Raw(&'a str),
    /// Text that the format says is text.
    String(&'a str),
    /// A number in JSON's grammar, as written, so that no digit is lost.
    Number(&'a str),
    /// A spreadsheet error such as `#DIV/0!`. Becomes null, with a warning.
    Error(&'a str),
    /// A formula with no stored result. Becomes null, with a warning.
    Uncached,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A binary floating-point number.
    Float(f64),
    /// An exact number: an optional `-`, digits, and an optional `.` with more digits.
    Decimal(&'a str),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(i64),
    /// Nanoseconds since 1970-01-01T00:00:00, in no time zone.
    Timestamp(i128),
    /// Nanoseconds since 1970-01-01T00:00:00 UTC.
    TimestampTz(i128),
    /// Elapsed nanoseconds.
    Duration(i128),
    /// Binary data.
    Bytes(&'a [u8]),
    /// An array or object, as JSON text.
    Json(&'a str),
}

/// What text given as bytes is: see [`push_text`](crate::TableWriter::push_text) and [`lend`](crate::Lender::lend).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u32)]
pub enum TextKind {
    /// As [`Cell::Raw`].
    Raw = kind::RAW,
    /// As [`Cell::Raw`], from a field whose quoting was irregular. Gives a `stray_quote` warning.
    StrayQuote = kind::STRAY_QUOTE,
    /// As [`Cell::String`].
    String = kind::STRING,
    /// As [`Cell::Number`].
    Number = kind::NUMBER,
    /// As [`Cell::Json`].
    Json = kind::JSON,
}
