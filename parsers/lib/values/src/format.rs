//! Appends values as text, in the form that rowgate's own JSON output has. Dates and times are in `rowgate_dates`.

use std::fmt::Write;

pub fn int(out: &mut String, value: impl itoa::Integer) {
    out.push_str(itoa::Buffer::new().format(value));
}

/// `unscaled` is the value times ten to the `scale`, in digits.
pub fn decimal(out: &mut String, unscaled: &str, scale: i8) {
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let places = usize::from(scale.unsigned_abs());
    out.push_str(sign);
    if scale <= 0 {
        out.push_str(digits);
        return zeros(out, if digits == "0" { 0 } else { places });
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.push_str(if whole.is_empty() { "0" } else { whole });
    out.push('.');
    zeros(out, places - fraction.len());
    out.push_str(fraction);
}

pub fn uuid(out: &mut String, bytes: &[u8]) {
    for (index, byte) in bytes.iter().enumerate() {
        if matches!(index, 4 | 6 | 8 | 10) {
            out.push('-');
        }
        out.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789abcdef"[usize::from(digit)])));
    }
}

pub fn json_string(out: &mut String, text: &str) {
    let needs_escape = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
    out.push('"');
    let mut rest = text;
    while let Some(at) = rest.bytes().position(needs_escape) {
        out.push_str(&rest[..at]);
        match rest.as_bytes()[at] {
            b'\n' => out.push_str("\\n"),
            b'\r' => out.push_str("\\r"),
            b'\t' => out.push_str("\\t"),
            mark @ (b'"' | b'\\') => out.extend(['\\', mark.into()]),
            control => _ = write!(out, "\\u{control:04x}"),
        }
        rest = &rest[at + 1..];
    }
    out.push_str(rest);
    out.push('"');
}

fn zeros(out: &mut String, count: usize) {
    out.extend(std::iter::repeat_n('0', count));
}
