//! Undoes references such as `&amp;`, and normalises white space as the XML standard asks.

use std::borrow::Cow;

use memchr::memchr2;
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::BytesRef;
use rowgate_sdk::Result;

use crate::{Leniency, Settings};

const BARE_AMPERSAND: &str = "an & starts no reference";

/// Appends a run of text from between tags. Every kind of line end becomes a line feed.
pub fn append_text(mut raw: &str, out: &mut String, settings: &Settings) -> Result {
    while let Some(at) = memchr2(b'&', b'\r', raw.as_bytes()) {
        out.push_str(&raw[..at]);
        let rest = &raw[at + 1..];
        let (character, rest) = if raw.as_bytes()[at] == b'\r' {
            ('\n', rest.strip_prefix('\n').unwrap_or(rest))
        } else {
            match split_reference(rest) {
                Some((name, rest)) => (resolve(name, settings)?, rest),
                None if settings.leniency == Leniency::None => return Err(settings.ill_formed(BARE_AMPERSAND)),
                None => ('&', rest),
            }
        };
        out.push(character);
        raw = rest;
    }
    out.push_str(raw);
    Ok(())
}

/// Checks a run of text that nobody reads. Its references need not be known, since they are not expanded.
pub fn check_text(raw: &str, settings: &Settings) -> Result {
    let is_bare = |at: usize| split_reference(&raw[at + 1..]).is_none();
    if settings.leniency == Leniency::None && memchr::memchr_iter(b'&', raw.as_bytes()).any(is_bare) {
        return Err(settings.ill_formed(BARE_AMPERSAND));
    }
    Ok(())
}

/// An attribute's value, from what stands between its quotes. Tabs and line ends become spaces.
#[inline]
pub fn attribute_value<'a>(raw: &'a str, settings: &Settings) -> Result<Cow<'a, str>> {
    if is_plain(raw.as_bytes()) { Ok(raw.into()) } else { normalize_attribute(raw, settings).map(Cow::Owned) }
}

/// Whether there is no `&` and no control character. Values are too short for `memchr` to repay its setting up.
#[inline]
fn is_plain(bytes: &[u8]) -> bool {
    const EACH_BYTE: u64 = u64::MAX / 0xFF;
    // Subtracting from a byte that is too small sets its top bit, which was clear before.
    let has_byte_below = |word: u64, limit: u64| word.wrapping_sub(EACH_BYTE * limit) & !word & (EACH_BYTE * 0x80) != 0;
    let is_plain_word = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        !has_byte_below(word, b' '.into()) && !has_byte_below(word ^ (EACH_BYTE * u64::from(b'&')), 1)
    };
    let (words, rest) = bytes.as_chunks();
    words.iter().all(is_plain_word) && rest.iter().all(|byte| *byte >= b' ' && *byte != b'&')
}

fn normalize_attribute(mut raw: &str, settings: &Settings) -> Result<String> {
    let mut value = String::with_capacity(raw.len());
    while let Some(at) = raw.bytes().position(|byte| matches!(byte, b'&' | b'\t' | b'\n' | b'\r')) {
        value.push_str(&raw[..at]);
        let rest = &raw[at + 1..];
        let (character, rest) = match raw.as_bytes()[at] {
            b'&' => {
                let (name, rest) = split_reference(rest).ok_or_else(|| settings.ill_formed(BARE_AMPERSAND))?;
                (resolve(name, settings)?, rest)
            }
            b'\r' => (' ', rest.strip_prefix('\n').unwrap_or(rest)),
            _ => (' ', rest),
        };
        value.push(character);
        raw = rest;
    }
    value.push_str(raw);
    Ok(value)
}

/// Splits what follows an `&` into the reference's name and what follows its `;`. `None` if it is no reference.
fn split_reference(text: &str) -> Option<(&str, &str)> {
    let end = text.bytes().position(|byte| byte == b';' || byte == b'&')?;
    Some((&text[..end], text[end..].strip_prefix(';')?))
}

/// Only numbered characters and XML's five own entities are known. Those that a document declares never are.
fn resolve(name: &str, settings: &Settings) -> Result<char> {
    let character = match BytesRef::new(name).resolve_char_ref() {
        Ok(Some(numbered)) => Some(numbered),
        Ok(None) => resolve_xml_entity(name).and_then(|text| text.chars().next()),
        Err(_) => None,
    };
    character.ok_or_else(|| settings.ill_formed(format_args!("&{name:.20}; is unknown")))
}
