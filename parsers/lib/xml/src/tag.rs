//! A start tag, split once into its name and attributes.

use std::borrow::Cow;
use std::ops::Range;

use memchr::memchr;
use rowgate_sdk::Result;

use crate::namespace::Bindings;
use crate::{LocalNames, Namespace, Settings, escape};

pub(crate) const BROKEN: &str = "a tag is broken";

/// The start tag that the reader has just passed.
pub struct Tag<'r, N> {
    pub(crate) text: &'r str,
    pub(crate) spans: &'r Spans,
    pub(crate) namespace: N,
    pub(crate) bindings: &'r Bindings<N>,
    pub(crate) settings: &'r Settings,
}

pub struct Attribute<'r, N> {
    /// The default, if it has no prefix.
    pub namespace: N,
    pub prefix: &'r str,
    /// Without the prefix.
    pub name: &'r str,
    pub value: Cow<'r, str>,
}

impl<'r, N: Namespace> Tag<'r, N> {
    /// The namespace, and the name without its prefix.
    #[inline(always)]
    pub fn name(&self) -> (N, &'r str) {
        (self.namespace, &self.text[self.spans.name.local..self.spans.name.end])
    }

    pub fn has_prefix(&self) -> bool {
        self.spans.name.has_prefix()
    }

    /// Empty if there is none.
    #[inline(always)]
    pub fn prefix(&self) -> &'r str {
        self.spans.name.prefix_text(self.text)
    }

    /// Every attribute in order, repeats included. Namespace declarations are not attributes.
    #[inline(always)]
    pub fn all_attributes(&self) -> impl Iterator<Item = Result<Attribute<'r, N>>> {
        let Self { text, spans, bindings, settings, .. } = *self;
        let attributes = spans.attributes.iter().filter(move |(name, _)| name.declared_prefix(text).is_none());
        attributes.map(move |(name, value)| {
            let namespace = if name.has_prefix() { bindings.resolve(name.prefix(text)) } else { N::default() };
            let value = escape::attribute_value(&text[value.clone()], settings)?;
            Ok(Attribute { namespace, prefix: name.prefix_text(text), name: &text[name.local..name.end], value })
        })
    }

    /// The whole tag as it is written.
    pub fn raw(&self) -> &'r [u8] {
        &self.text.as_bytes()[self.spans.whole.clone()]
    }

    /// The values of the named attributes. One with no prefix is in no namespace, and matches none of them.
    pub fn attributes<const COUNT: usize>(&self, names: [(N, &str); COUNT]) -> Result<[Option<Cow<'r, str>>; COUNT]> {
        self.values(|name, local| {
            if !name.has_prefix() {
                return None;
            }
            let namespace = self.bindings.resolve(name.prefix(self.text));
            names.iter().position(|wanted| wanted.0 == namespace && bytes_equal(wanted.1.as_bytes(), local))
        })
    }

    /// `slot` says where in the result an attribute goes, given its local name. Only repeats of those are refused,
    /// since no other could change what is read.
    #[inline(always)]
    fn values<const COUNT: usize>(
        &self,
        slot: impl Fn(Name, &[u8]) -> Option<usize>,
    ) -> Result<[Option<Cow<'r, str>>; COUNT]> {
        if self.spans.is_broken {
            return Err(self.settings.ill_formed(BROKEN));
        }
        let mut values = [const { None }; COUNT];
        for (name, value) in &self.spans.attributes {
            let Some(index) = slot(*name, &self.text.as_bytes()[name.local..name.end]) else { continue };
            if values[index].replace(escape::attribute_value(&self.text[value.clone()], self.settings)?).is_some() {
                let name = &self.text[name.local..name.end];
                return Err(self.settings.ill_formed(format_args!("the attribute {name} is repeated")));
            }
        }
        Ok(values)
    }
}

impl<'r> Tag<'r, LocalNames> {
    /// The values of the named attributes, whatever their prefix. Namespace declarations are not attributes.
    pub(crate) fn local_attributes<const COUNT: usize>(
        &self,
        names: [&str; COUNT],
    ) -> Result<[Option<Cow<'r, str>>; COUNT]> {
        self.values(|name, local| {
            let index = names.iter().position(|wanted| bytes_equal(wanted.as_bytes(), local))?;
            if name.declared_prefix(self.text).is_some() { None } else { Some(index) }
        })
    }
}

/// Where the parts of a start tag lie in the reader's window.
#[derive(Default)]
pub(crate) struct Spans {
    pub whole: Range<usize>,
    pub name: Name,
    /// Each name, and what stands between its value's quotes.
    pub attributes: Vec<(Name, Range<usize>)>,
    /// Whether the tag ends in `/>`.
    pub is_empty: bool,
    /// Whether `attributes` stops at one that breaks the grammar.
    pub is_broken: bool,
}

impl Spans {
    /// Splits the tag whose `<` is at `start`. False if `bytes` end before it does.
    #[inline(always)]
    pub fn split(&mut self, bytes: &[u8], start: usize) -> bool {
        (self.whole.start, self.is_broken) = (start, false);
        self.name = Name { start: start + 1, local: start + 1, end: start + 1 };
        self.attributes.clear();
        self.split_well_formed(bytes).is_some() || self.find_end(bytes)
    }

    #[inline(always)]
    fn split_well_formed(&mut self, bytes: &[u8]) -> Option<()> {
        let past_spaces = |from: usize| Some(from + bytes.get(from..)?.iter().position(|byte| *byte > b' ')?);
        self.name = name_at(bytes, self.name.start)?;
        let mut at = self.name.end;
        loop {
            at = past_spaces(at)?;
            if matches!(bytes[at..], [b'>', ..] | [b'/', b'>', ..]) {
                self.is_empty = bytes[at] == b'/';
                self.whole.end = at + 1 + usize::from(self.is_empty);
                return Some(());
            }
            let name = name_at(bytes, at)?;
            let equals = past_spaces(name.end).filter(|at| bytes[*at] == b'=')?;
            let quote = past_spaces(equals + 1).filter(|at| matches!(bytes[*at], b'"' | b'\''))?;
            let end = quote + 1 + memchr(bytes[quote], &bytes[quote + 1..])?;
            self.attributes.push((name, quote + 1..end));
            at = end + 1;
        }
    }

    /// Tells a broken tag, which ends at the first `>` outside quotes, from one that is only cut off.
    #[cold]
    fn find_end(&mut self, bytes: &[u8]) -> bool {
        let mut quote = None;
        for (at, &byte) in bytes.iter().enumerate().skip(self.whole.start) {
            match (quote, byte) {
                (None, b'>') => {
                    (self.whole.end, self.is_empty, self.is_broken) = (at + 1, bytes[at - 1] == b'/', true);
                    return true;
                }
                (None, b'"' | b'\'') => quote = Some(byte),
                (Some(open), _) if open == byte => quote = None,
                _ => {}
            }
        }
        false
    }
}

/// Where a name starts, where it starts without its prefix, and where it ends.
#[derive(Clone, Copy, Default)]
pub(crate) struct Name {
    pub start: usize,
    local: usize,
    pub end: usize,
}

impl Name {
    #[inline(always)]
    fn has_prefix(self) -> bool {
        self.local > self.start
    }

    #[inline(always)]
    pub fn prefix(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start..self.start.max(self.local - 1)]
    }

    #[inline(always)]
    fn prefix_text(self, text: &str) -> &str {
        if self.has_prefix() { &text[self.start..self.local - 1] } else { "" }
    }

    /// The prefix that an attribute of this name binds, if it is a namespace declaration. The default one is empty.
    #[inline(always)]
    pub fn declared_prefix(self, text: &str) -> Option<&str> {
        match &text.as_bytes()[self.start..self.end] {
            b"xmlns" => Some(""),
            [b'x', b'm', b'l', b'n', b's', b':', ..] => Some(&text[self.local..self.end]),
            _ => None,
        }
    }
}

fn name_at(bytes: &[u8], start: usize) -> Option<Name> {
    let colon = name_stop(bytes, start)?;
    let (local, end) = if bytes[colon] == b':' { (colon + 1, name_stop(bytes, colon + 1)?) } else { (start, colon) };
    (end > local).then_some(Name { start, local, end })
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
pub fn bytes_equal(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len()
        && match left.len() {
            4..=8 => left.first_chunk::<4>() == right.first_chunk() && left.last_chunk::<4>() == right.last_chunk(),
            9..=16 => left.first_chunk::<8>() == right.first_chunk() && left.last_chunk::<8>() == right.last_chunk(),
            _ => left == right,
        }
}
