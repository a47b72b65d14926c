//! A value inside a nested one, spelt as rowgate's own JSON output would spell it.

use base64::Engine;
use rowgate_dates::format as iso;
use rowgate_sdk::Cell;

use crate::format;

/// Appends one value that is not itself nested.
pub fn push(out: &mut String, cell: Cell<'_>) {
    match cell {
        Cell::Bool(value) => out.push_str(if value { "true" } else { "false" }),
        Cell::Int(value) => format::int(out, value),
        Cell::Number(digits) => out.push_str(digits),
        Cell::Float(value) if value.is_finite() => out.push_str(zmij::Buffer::new().format_finite(value)),
        Cell::Float(f64::INFINITY) => out.push_str("\"Infinity\""),
        Cell::Float(f64::NEG_INFINITY) => out.push_str("\"-Infinity\""),
        Cell::Float(_) => out.push_str("\"NaN\""),
        Cell::String(text) | Cell::Decimal(text) => format::json_string(out, text),
        Cell::Date(days) => quote(out, |out| iso::date(out, days.into())),
        Cell::Time(nanos) => quote(out, |out| iso::time(out, nanos)),
        Cell::Timestamp(nanos) => quote(out, |out| iso::timestamp(out, nanos, false)),
        Cell::TimestampTz(nanos) => quote(out, |out| iso::timestamp(out, nanos, true)),
        Cell::Duration(nanos) => quote(out, |out| iso::duration(out, nanos)),
        Cell::Bytes(bytes) => quote(out, |out| base64::prelude::BASE64_STANDARD.encode_string(bytes, out)),
        _ => out.push_str("null"),
    }
}

fn quote(out: &mut String, write: impl FnOnce(&mut String)) {
    out.push('"');
    write(out);
    out.push('"');
}
