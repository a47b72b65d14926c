//! Selectors made of names, classes and ids, such as `table.report td.key`.

use super::tokens::{Attribute, Tag};

/// Bounds the work for one element.
const MAX_CLASSES: usize = 32;
const MAX_PARTS: usize = 6;

/// What one element must be, as in `td.key`.
#[derive(PartialEq)]
pub struct Compound(Vec<Part>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub kind: PartKind,
    pub name: Vec<u8>,
}

/// From the least specific to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum PartKind {
    Element,
    Class,
    Id,
}

/// The compounds from the outermost element inwards, or `None` if the selector needs more than these to be known, as
/// `a:hover` and `h2 + table` do. A child is taken for any descendant.
pub fn parse(selector: &str) -> Option<Vec<Compound>> {
    let words = selector.split(|mark: char| mark == '>' || mark.is_ascii_whitespace()).filter(|word| !word.is_empty());
    words.map(Compound::parse).collect()
}

impl Compound {
    fn parse(mut rest: &str) -> Option<Self> {
        let mut parts = Vec::new();
        while !rest.is_empty() && parts.len() < MAX_PARTS {
            let (kind, after) = match rest.as_bytes()[0] {
                b'.' => (PartKind::Class, &rest[1..]),
                b'#' => (PartKind::Id, &rest[1..]),
                _ => (PartKind::Element, rest),
            };
            let name;
            (name, rest) = after.split_at(after.find(['.', '#']).unwrap_or(after.len()));
            if name.is_empty() || !name.chars().all(|letter| letter.is_alphanumeric() || "-_".contains(letter)) {
                return None;
            }
            let name = if kind == PartKind::Element { name.to_ascii_lowercase() } else { name.into() };
            parts.push(Part { kind, name: name.into() });
        }
        rest.is_empty().then_some(Self(parts))
    }

    /// Its rarest part, by which a rule is looked up.
    pub fn key(&self) -> Option<&Part> {
        self.0.iter().max()
    }

    /// An id outweighs any number of classes, and a class any number of names.
    pub fn specificity(&self) -> u32 {
        self.0.iter().map(|part| 1 << (10 * part.kind as u32)).sum()
    }

    /// A browser supplies these elements if the page leaves them out.
    pub fn is_implied(&self) -> bool {
        let implied: [&[u8]; 3] = [b"html", b"body", b"tbody"];
        matches!(&self.0[..], [Part { kind: PartKind::Element, name }] if implied.contains(&&name[..]))
    }

    pub fn matches(&self, tag: &Tag) -> bool {
        self.0.iter().all(|Part { kind, name }| match kind {
            PartKind::Element => tag.name == *name,
            PartKind::Class => classes(tag).any(|class| class == name),
            PartKind::Id => tag.get(Attribute::Id) == Some(name),
        })
    }
}

pub fn classes(tag: &Tag) -> impl Iterator<Item = &[u8]> {
    let list = tag.get(Attribute::Class).unwrap_or_default();
    list.split(u8::is_ascii_whitespace).filter(|class| !class.is_empty()).take(MAX_CLASSES)
}
