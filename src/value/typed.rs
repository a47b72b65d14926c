//! One value, before and after it is converted to its column's type.

use std::borrow::Cow;

use arrow_buffer::i256;

use super::format;

/// A value as a file's format states it. The variants are the ABI's kinds of cell.
#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Null,
    Raw(&'a str),
    String(&'a str),
    Number(&'a str),
    Decimal(&'a str),
    Json(&'a str),
    Error(&'a str),
    Uncached,
    Bytes(&'a [u8]),
    Bool(bool),
    Int(i64),
    Float(f64),
    Date(i32),
    Time(i64),
    Timestamp { nanos: i128, zoned: bool },
    Duration(i128),
}

impl Value<'_> {
    /// Appends text as it was written, and anything else as JSON output shows it.
    pub fn format(self, out: &mut Vec<u8>) {
        match self {
            Self::Null | Self::Uncached => {}
            Self::Raw(text)
            | Self::String(text)
            | Self::Number(text)
            | Self::Decimal(text)
            | Self::Json(text)
            | Self::Error(text) => out.extend_from_slice(text.as_bytes()),
            Self::Bytes(bytes) => format::bytes(out, bytes),
            Self::Bool(value) => format::boolean(out, value),
            Self::Int(value) => format::int(out, value),
            Self::Float(value) => format::float(out, value),
            Self::Date(days) => format::date(out, days.into()),
            Self::Time(nanos) => format::time(out, nanos),
            Self::Timestamp { nanos, zoned } => format::timestamp(out, nanos, zoned),
            Self::Duration(nanos) => format::duration(out, nanos),
        }
    }

    /// The same bytes, written to `scratch` only if the value is no text.
    #[inline]
    pub fn formatted_in<'s>(self, scratch: &'s mut Vec<u8>) -> &'s [u8]
    where
        Self: 's,
    {
        if let Self::Raw(text) | Self::String(text) = self {
            return text.as_bytes();
        }
        scratch.clear();
        self.format(scratch);
        scratch
    }

    pub fn to_text(self) -> String {
        let mut out = Vec::new();
        self.format(&mut out);
        String::from_utf8(out).expect("formatting gives only UTF-8")
    }
}

/// A value of a column's type, in the form in which it is stored and compared.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Scalar<'a> {
    Bool(bool),
    /// Also a date in days, and the other temporal types in microseconds.
    Int(i64),
    Float(f64),
    /// Times ten to the scale.
    Decimal(i256),
    /// Also JSON, with no space between its tokens.
    Text(Cow<'a, str>),
}

impl Scalar<'_> {
    pub fn into_owned(self) -> Scalar<'static> {
        match self {
            Self::Bool(value) => Scalar::Bool(value),
            Self::Int(value) => Scalar::Int(value),
            Self::Float(value) => Scalar::Float(value),
            Self::Decimal(value) => Scalar::Decimal(value),
            Self::Text(text) => Scalar::Text(text.into_owned().into()),
        }
    }
}
