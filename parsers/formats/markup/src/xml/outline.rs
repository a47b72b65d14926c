//! A document's shape: a tree with one node for each path, however often that path occurs.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use rowgate_sdk::Result;

use super::names::{Kind, Name, Space, Tag};

/// Nodes are numbered in order of first sight, so a parent comes before its children.
pub type Id = usize;
/// The root's parent.
pub const DOCUMENT: Id = 0;
pub const ROOT: Id = 1;

pub struct Outline {
    nodes: Vec<Node>,
    by_name: BTreeMap<(Id, Kind, Space, String), Id>,
    last_found: Cell<Id>,
    fields: Option<Fields>,
}

/// The elements that are known by their `name` attribute, such as `field` in `row`.
pub struct Fields {
    pub parent: String,
    pub element: String,
}

#[derive(Default)]
pub struct Node {
    pub parent: Id,
    pub kind: Kind,
    pub space: Space,
    pub name: String,
    /// As it was first written.
    pub prefix: String,
    /// Its name in a path, a column or a JSON key, which no sibling shares.
    pub label: String,
    /// Attributes too.
    pub children: Vec<Id>,
    pub count: u64,
    /// The parent's count when it was last seen.
    pub seen_in: u64,
    /// Whether one parent ever has two of it.
    pub is_repeated: bool,
    pub has_attributes: bool,
    pub has_text: bool,
    pub has_elements: bool,
    /// Whether it ever has text and elements at once.
    pub is_mixed: bool,
    /// What was found after it last time. Records are alike, so this spares nearly every search.
    next_found: Cell<Id>,
}

impl Node {
    /// Whether what stands between its tags is one piece of text.
    pub fn is_text(&self) -> bool {
        !self.has_elements || self.is_mixed
    }

    pub fn is_attribute(&self) -> bool {
        self.kind == Kind::Attribute
    }

    pub fn is_named_one_of(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(&self.name))
    }

    pub fn written_name(&self) -> String {
        if self.prefix.is_empty() { self.name.clone() } else { format!("{}:{}", self.prefix, self.name) }
    }
}

impl Outline {
    pub fn new(fields: Option<Fields>) -> Self {
        // No element has an empty name, so no search finds the document.
        let document = Node { count: 1, ..Node::default() };
        Self { nodes: vec![document], by_name: BTreeMap::new(), last_found: Cell::new(DOCUMENT), fields }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn elements(&self) -> impl Iterator<Item = Id> {
        (ROOT..self.len()).filter(|id| !self[*id].is_attribute())
    }

    /// A node, its parent, and so on up to the root.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |id| Some(self[*id].parent)).take_while(|id| *id != DOCUMENT)
    }

    #[inline(always)]
    pub fn name_of<'r>(&self, parent: Id, tag: &Tag<'r>) -> Result<Name<'r>> {
        let name = Name::of_element(tag);
        if self.fields.as_ref().is_some_and(|it| it.element == name.local && it.parent == self[parent].name) {
            for attribute in tag.all_attributes() {
                let attribute = attribute?;
                if attribute.name == "name" && attribute.prefix.is_empty() {
                    return Ok(Name { kind: Kind::Field, local: attribute.value, ..name });
                }
            }
        }
        Ok(name)
    }

    #[inline(always)]
    pub fn find(&self, parent: Id, name: &Name) -> Option<Id> {
        let next_found = &self[self.last_found.get()].next_found;
        let guess = &self[next_found.get()];
        let is_right = (guess.parent, guess.kind, guess.space) == (parent, name.kind, name.space)
            && rowgate_xml::bytes_equal(guess.name.as_bytes(), name.local.as_bytes());
        if !is_right {
            next_found.set(self.search(parent, name)?);
        }
        self.last_found.set(next_found.get());
        Some(next_found.get())
    }

    #[inline(never)]
    fn search(&self, parent: Id, name: &Name) -> Option<Id> {
        self.by_name.get(&(parent, name.kind, name.space, name.local.as_ref().into())).copied()
    }

    pub fn add(&mut self, parent: Id, name: &Name) -> Id {
        let (id, Name { kind, space, prefix, local }) = (self.len(), name);
        let (kind, space, prefix, name) = (*kind, *space, String::from(*prefix), String::from(local.as_ref()));
        self.by_name.insert((parent, kind, space, name.clone()), id);
        self.nodes.push(Node { parent, kind, space, name, prefix, ..Node::default() });
        self[parent].children.push(id);
        self[parent].has_attributes |= kind == Kind::Attribute;
        id
    }

    /// A name is bare unless a sibling shares it: then `id` and `@id`, `link` and `atom:link`, or at last `link#2`.
    pub fn label(&mut self) {
        let mut uses = BTreeMap::<(Id, String), usize>::new();
        for node in &self.nodes {
            *uses.entry((node.parent, node.name.clone())).or_default() += 1;
        }
        let mut taken = BTreeMap::<(Id, String), usize>::new();
        for node in &mut self.nodes {
            let label = match uses[&(node.parent, node.name.clone())] {
                1 => node.name.clone(),
                _ if node.is_attribute() => format!("@{}", node.written_name()),
                _ => node.written_name(),
            };
            let number = taken.entry((node.parent, label.clone())).or_default();
            *number += 1;
            node.label = if *number == 1 { label } else { format!("{label}#{number}") };
        }
    }

    /// Such as `catalog/book`. A very long one loses its start.
    pub fn path(&self, id: Id) -> String {
        const MAX_BYTES: usize = 1000;
        let (mut steps, mut bytes) = (Vec::new(), 0);
        for step in self.ancestry(id).map(|id| self[id].label.as_str()) {
            steps.push(step);
            bytes += step.len() + 1;
            if bytes > MAX_BYTES {
                break;
            }
        }
        steps.reverse();
        steps.join("/")
    }

    /// The element with this path, or else the only one whose path ends so: `/catalog/book`, `//book` or `book`.
    pub fn element_at(&self, path: &str) -> Option<Id> {
        let steps: Vec<_> = path.trim_start_matches(['.', '/']).rsplit('/').collect();
        let is_called = |node: &Node, step: &str| {
            node.label == step || step.split_once(':').is_some_and(|written| written == (&node.prefix, &node.name))
        };
        let ends_so = |id: &Id| {
            let mut ancestry = self.ancestry(*id);
            steps.iter().all(|step| ancestry.next().is_some_and(|id| is_called(&self[id], step)))
        };
        let found: Vec<_> = self.elements().filter(ends_so).collect();
        let whole = found.iter().find(|id| self.ancestry(**id).nth(steps.len()).is_none());
        whole.or(found.first().filter(|_| found.len() == 1)).copied()
    }
}

impl Index<Id> for Outline {
    type Output = Node;

    #[inline(always)]
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl IndexMut<Id> for Outline {
    #[inline(always)]
    fn index_mut(&mut self, id: Id) -> &mut Node {
        &mut self.nodes[id]
    }
}
