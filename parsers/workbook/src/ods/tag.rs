//! A start tag, split once into its name and attributes.

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::Range;

use memchr::{memchr, memchr3};
use rowgate_sdk::{Error, Result};

use super::names::{Bindings, Name, Space};
use crate::damaged;

/// The latest start tag, as places in the reader's window. It lasts until the reader moves.
#[derive(Default)]
pub struct Tag {
    pub part: String,
    pub window: String,
    pub bindings: Bindings,
    space: Space,
    span: Range<usize>,
    name: Key,
    attributes: Vec<(Key, Range<usize>)>,
}

/// Where a name starts, where it starts without its prefix, and where it ends.
#[derive(Clone, Copy, Default)]
struct Key {
    start: usize,
    local: usize,
    end: usize,
}

impl Key {
    fn prefix(self, window: &str) -> &str {
        &window[self.start..self.start.max(self.local - 1)]
    }
}

impl Tag {
    pub fn name(&self) -> Name<'_> {
        (self.space, &self.window[self.name.local..self.name.end])
    }

    pub fn prefixed_name(&self) -> &[u8] {
        &self.window.as_bytes()[self.name.start..self.name.end]
    }

    pub fn as_written(&self) -> &[u8] {
        &self.window.as_bytes()[self.span.clone()]
    }

    pub fn attributes<const N: usize>(&self, names: [Name; N]) -> Result<[Option<Cow<'_, str>>; N]> {
        let mut values = [const { None }; N];
        for (key, value) in self.attributes.iter().filter(|(key, _)| key.local > key.start) {
            let (space, local) =
                (self.bindings.space(key.prefix(&self.window)), &self.window.as_bytes()[key.local..key.end]);
            if let Some(index) = names.iter().position(|wanted| wanted.0 == space && same(wanted.1.as_bytes(), local))
                && values[index].replace(value_of(&self.window[value.clone()], &self.part)?).is_some()
            {
                return Err(ill_formed(&self.part, format_args!("the attribute {} is repeated", names[index].1)));
            }
        }
        Ok(values)
    }

    /// Reads the tag whose `<` is at the start of this span. Gives where it ends, and whether it closes itself.
    pub fn read(&mut self, span: Range<usize>, depth: u64) -> Result<(usize, bool)> {
        let (end, closes) = self.split(span.clone()).ok_or_else(|| ill_formed(&self.part, "a tag is broken"))?;
        self.span = span.start..end;
        for (key, uri) in &self.attributes {
            let prefix = match &self.window.as_bytes()[key.start..key.end] {
                b"xmlns" => "",
                [b'x', b'm', b'l', b'n', b's', b':', ..] => &self.window[key.local..key.end],
                _ => continue,
            };
            self.bindings.bind(prefix, &value_of(&self.window[uri.clone()], &self.part)?, depth)?;
        }
        self.space = self.bindings.space(self.name.prefix(&self.window));
        Ok((end, closes))
    }

    fn split(&mut self, span: Range<usize>) -> Option<(usize, bool)> {
        let bytes = &self.window.as_bytes()[..span.end];
        let past_spaces = |from: usize| Some(from + bytes.get(from..)?.iter().position(|byte| *byte > b' ')?);
        self.name = key_at(bytes, span.start + 1)?;
        self.attributes.clear();
        let mut at = self.name.end;
        loop {
            at = past_spaces(at)?;
            match bytes[at..] {
                [b'>', ..] => return Some((at + 1, false)),
                [b'/', b'>', ..] => return Some((at + 2, true)),
                _ => {}
            }
            let key = key_at(bytes, at)?;
            let equals = past_spaces(key.end).filter(|at| bytes[*at] == b'=')?;
            let quote = past_spaces(equals + 1).filter(|at| matches!(bytes[*at], b'"' | b'\''))?;
            let end = quote + 1 + memchr(bytes[quote], &bytes[quote + 1..])?;
            self.attributes.push((key, quote + 1..end));
            at = end + 1;
        }
    }
}

fn key_at(bytes: &[u8], start: usize) -> Option<Key> {
    let colon = name_stop(bytes, start)?;
    let (local, end) = if bytes[colon] == b':' { (colon + 1, name_stop(bytes, colon + 1)?) } else { (start, colon) };
    (end > local).then_some(Key { start, local, end })
}

/// The next byte that ends a name or its prefix. Letters are passed over eight at a time, by the bit that they share.
fn name_stop(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        if let Some(word) = bytes.get(at..)?.first_chunk() {
            let others = !u64::from_le_bytes(*word) & 0x4040_4040_4040_4040;
            at += others.trailing_zeros() as usize / 8;
            if others == 0 {
                continue;
            }
        }
        if matches!(bytes.get(at)?, 0..=b' ' | b':' | b'=' | b'/' | b'>' | b'"' | b'\'') {
            return Some(at);
        }
        at += 1;
    }
}

/// Equality a word at a time, since wasm's own comparison goes byte by byte.
#[inline(always)]
pub fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len()
        && match left.len() {
            4..=8 => left.first_chunk::<4>() == right.first_chunk() && left.last_chunk::<4>() == right.last_chunk(),
            9..=16 => left.first_chunk::<8>() == right.first_chunk() && left.last_chunk::<8>() == right.last_chunk(),
            _ => left == right,
        }
}

fn value_of<'a>(written: &'a str, part: &str) -> Result<Cow<'a, str>> {
    if memchr3(b'&', b'\n', b'\t', written.as_bytes()).is_none() {
        return Ok(written.into());
    }
    Ok(unescape(&written.replace("\r\n", " ").replace(['\n', '\t'], " "), part)?.into_owned().into())
}

pub fn unescape<'a>(written: &'a str, part: &str) -> Result<Cow<'a, str>> {
    quick_xml::escape::unescape(written).map_err(|error| ill_formed(part, error))
}

#[cold]
pub fn ill_formed(part: &str, cause: impl Display) -> Error {
    damaged(format_args!("the part {part:.100} is not sound XML ({:.200})", cause.to_string()))
}
