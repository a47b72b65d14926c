//! Reads rows, cells and shared strings straight from their bytes, when they are written as most programs write them.
//!
//! Nothing is refused here. Whatever is unusual, unsound or cut off by the end of the block gives `None`, and the
//! general reader takes it from its first byte.

use super::cells::Kind;
use super::quick_bytes::Bytes;
use super::strings::unescape;
use crate::grid::Position;

pub struct QuickCell {
    pub position: Position,
    pub kind: Kind,
    pub style: usize,
    pub has_formula: bool,
    pub value: QuickValue,
}

pub enum QuickValue {
    None,
    Number(f64),
    Shared(usize),
    /// Left in the caller's string, as the general reader would have stored it.
    Written,
}

/// A whole `c` element. `previous` is the place that it follows if it states none.
#[inline(always)]
pub fn cell(bytes: &mut Bytes, previous: Position, preserves_space: bool, text: &mut String) -> Option<QuickCell> {
    let position = if bytes.eat(b"<c r=\"") {
        let position = bytes.reference()?;
        bytes.expect(b"\"")?;
        position
    } else {
        bytes.expect(b"<c")?;
        Position { column: previous.column.checked_add(1)?, ..previous }
    };
    let stated_style = style(bytes)?;
    let kind = kind(bytes)?;
    let style = if stated_style.is_some() { stated_style } else { style(bytes)? }.unwrap_or(0);
    let mut cell = QuickCell { position, kind, style, has_formula: false, value: QuickValue::None };
    if !bytes.eat(b"><v>") {
        if bytes.eat(b"/>") || bytes.eat(b" />") || bytes.eat(b"></c>") {
            return Some(cell);
        }
        if bytes.eat(b"><is>") {
            text.clear();
            plain_text(bytes, preserves_space, text)?;
            bytes.expect(b"</is>")?;
            bytes.expect(b"</c>")?;
            return Some(QuickCell { kind: Kind::Text, value: QuickValue::Written, ..cell });
        }
        bytes.expect(b"><f")?;
        *bytes = past_formula(*bytes)?;
        cell.has_formula = true;
        bytes.expect(b"<v>")?;
    }
    let mut ahead = *bytes;
    let parsed = match kind {
        Kind::Number => ahead.decimal().map(QuickValue::Number),
        Kind::SharedString => ahead.index().map(|index| QuickValue::Shared(index as usize)),
        _ => None,
    };
    if let Some(value) = parsed
        && ahead.eat(b"</v></c>")
    {
        *bytes = ahead;
        return Some(QuickCell { value, ..cell });
    }
    text.clear();
    *bytes = append_text(*bytes, true, text)?;
    bytes.expect(b"</v></c>")?;
    Some(QuickCell { value: QuickValue::Written, ..cell })
}

/// The end of one row and the start of the next, which leaves the same elements open. Gives the new row's number, and
/// whether it is hidden.
pub fn next_row(bytes: &mut Bytes) -> Option<(u32, bool)> {
    bytes.expect(b"</row>")?;
    bytes.expect(b"<row r=\"")?;
    let row = bytes.index().filter(|row| *row > 0)?;
    bytes.expect(b"\"")?;
    let is_hidden = skip_attributes(bytes)?;
    bytes.expect(b">")?;
    Some((row, is_hidden))
}

/// A whole `si` element of one run. On failure, `text` may have been added to.
pub fn shared_string(bytes: &mut Bytes, preserves_space: bool, text: &mut String) -> Option<()> {
    bytes.expect(b"<si>")?;
    plain_text(bytes, preserves_space, text)?;
    bytes.expect(b"</si>")
}

#[inline(always)]
fn style(bytes: &mut Bytes) -> Option<Option<usize>> {
    if !bytes.eat(b" s=\"") {
        return Some(None);
    }
    let style = bytes.index()?;
    bytes.expect(b"\"")?;
    Some(Some(style as usize))
}

#[inline(always)]
fn kind(bytes: &mut Bytes) -> Option<Kind> {
    if !bytes.eat(b" t=\"") {
        Some(Kind::Number)
    } else if bytes.eat(b"s\"") {
        Some(Kind::SharedString)
    } else if bytes.eat(b"n\"") {
        Some(Kind::Number)
    } else if bytes.eat(b"b\"") {
        Some(Kind::Bool)
    } else if bytes.eat(b"str\"") {
        Some(Kind::Text)
    } else if bytes.eat(b"e\"") {
        Some(Kind::Error)
    } else if bytes.eat(b"d\"") {
        Some(Kind::IsoDate)
    } else if bytes.eat(b"inline") && bytes.eat(b"Str\"") {
        Some(Kind::Text)
    } else {
        None
    }
}

/// Passes over attributes that say nothing of a value, and tells whether one of them hides its element. One that could
/// be a second `r` or `hidden` is left unread.
fn skip_attributes(bytes: &mut Bytes) -> Option<bool> {
    let mut hidden = None;
    while bytes.eat(b" ") {
        let name = bytes.take_while(|byte| byte.is_ascii_alphanumeric() || byte == b':');
        bytes.expect(b"=\"")?;
        let value = bytes.take_while(|byte| byte != b'"' && byte.is_ascii());
        match (name, value, hidden) {
            (b"hidden", b"1" | b"true", None) => hidden = Some(true),
            (b"hidden", b"0" | b"false", None) => hidden = Some(false),
            ([] | [b'r'] | [.., b':', b'r'] | [.., b'd', b'e', b'n'], ..) => return None,
            _ => {}
        }
        bytes.expect(b"\"")?;
    }
    Some(hidden == Some(true))
}

/// From just after `<f` to the end of that element.
fn past_formula(mut bytes: Bytes) -> Option<Bytes> {
    skip_attributes(&mut bytes)?;
    if bytes.eat(b"/>") {
        return Some(bytes);
    }
    bytes.expect(b">")?;
    loop {
        bytes.literal_text()?;
        if bytes.eat(b"</f>") {
            return Some(bytes);
        }
        entity(&mut bytes)?;
    }
}

/// A whole `t` element.
#[inline(always)]
fn plain_text(bytes: &mut Bytes, preserves_space: bool, text: &mut String) -> Option<()> {
    let keeps_spaces = if bytes.eat(b"<t>") {
        preserves_space
    } else if bytes.eat(b"<t xml:s") && bytes.eat(b"pace=\"pr") && bytes.eat(b"eserve\">") {
        true
    } else {
        return None;
    };
    *bytes = append_text(*bytes, keeps_spaces, text)?;
    bytes.expect(b"</t>")
}

/// Appends the text before the next tag, and gives the bytes from that tag on. Trimming is the general reader's job.
fn append_text<'b>(mut bytes: Bytes<'b>, keeps_spaces: bool, text: &mut String) -> Option<Bytes<'b>> {
    let start = text.len();
    text.push_str(bytes.literal_text()?);
    while !bytes.starts_with(b"<") {
        text.push(entity(&mut bytes)?);
        text.push_str(bytes.literal_text()?);
    }
    let added = &text.as_bytes()[start..];
    if !keeps_spaces && added.trim_ascii().len() < added.len() {
        return None;
    }
    if memchr::memchr(b'_', added).is_some() {
        unescape(text, start);
    }
    Some(bytes)
}

fn entity(bytes: &mut Bytes) -> Option<char> {
    if bytes.eat(b"&amp;") {
        Some('&')
    } else if bytes.eat(b"&lt;") {
        Some('<')
    } else if bytes.eat(b"&gt;") {
        Some('>')
    } else if bytes.eat(b"&quot;") {
        Some('"')
    } else if bytes.eat(b"&apos;") {
        Some('\'')
    } else if bytes.eat(b"&#10;") {
        Some('\n')
    } else {
        None
    }
}
