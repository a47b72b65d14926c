//! Every object in the file, and the active content among them.

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Error, Limit, Output, Result};

use crate::damaged;
use crate::format::attribute::Attributes;
use crate::format::dataset::{Dataset, Layout};
use crate::format::datatype::{Class, Datatype};
use crate::format::file::File;
use crate::format::global_heap::GlobalHeap;
use crate::format::links::{self, Link, Target};
use crate::format::object::{CommittedTypes, Object, message};

pub const ROOT: usize = 0;
/// As many as libhdf5 follows for one path. A cycle of them leads nowhere.
const MOST_SOFT_LINKS: u32 = 16;
/// A longer path is cut, so that a long name is not held again for everything below it.
const PATH_BYTES: usize = 1024;

pub struct Tree {
    /// Each object once, however many links lead to it: depth first, so a group comes before what is in it.
    pub nodes: Vec<Node>,
    by_address: BTreeMap<u64, usize>,
}

pub struct Node {
    /// The first that leads to it by hard links.
    pub path: String,
    pub parent: usize,
    pub attributes: Attributes,
    pub kind: Kind,
}

pub enum Kind {
    /// Its links, in the order of their names.
    Group(Vec<Link>),
    Dataset(Dataset),
    /// A dataset whose values are never read, with the feature that it uses.
    Active(&'static str),
    Datatype,
}

impl Tree {
    pub fn read(file: &File, output: &mut Output) -> Result<Self> {
        let mut tree = Self { nodes: Vec::new(), by_address: BTreeMap::new() };
        let (mut types, mut heap, mut reported) = (CommittedTypes::default(), GlobalHeap::new(file), BTreeSet::new());
        let mut report = |feature: &'static str, path: &str| match reported.insert(feature) {
            true => output.active(format_args!("{feature} (\"{path:.80}\")")),
            false => Ok(()),
        };
        let mut pending = vec![(file.root, ROOT, String::new(), 0)];
        while let Some((address, parent, name, depth)) = pending.pop() {
            if tree.by_address.contains_key(&address) {
                continue;
            }
            if depth > file.limits.nesting {
                return Err(Error::limit_exceeded(Limit::Nesting, "the file's groups are nested too deeply"));
            }
            let (id, path) = (tree.nodes.len(), join(tree.nodes.get(parent).map_or("", |node| &node.path), &name));
            let object = Object::read(file, address)?;
            let attributes = Attributes::read(file, &object, &mut types, &mut heap)?;
            if let Some(attribute) = &attributes.with_code {
                report("a pickled object in an attribute", &join(&path, attribute))?;
            }
            let kind = Kind::read(file, &object, &attributes, &mut types)?;
            match &kind {
                Kind::Group(links) => {
                    for link in in_order(links).into_iter().rev() {
                        match link.target {
                            Target::Address(address) => pending.push((address, id, link.name.clone(), depth + 1)),
                            Target::External => report("an external link", &join(&path, &link.name))?,
                            Target::Path(_) => {}
                        }
                    }
                }
                _ if id == ROOT => return Err(damaged("its root is no group")),
                Kind::Active(feature) => report(feature, &path)?,
                _ => {}
            }
            tree.by_address.insert(address, id);
            tree.nodes.push(Node { path, parent, attributes, kind });
        }
        Ok(tree)
    }

    /// The object at `path`, which starts from the group `from` unless it is absolute.
    pub fn find(&self, file: &File, from: usize, path: &str) -> Result<Option<usize>> {
        self.walk(file, from, path, &mut { MOST_SOFT_LINKS })
    }

    /// What a link of the group `from` leads to.
    pub fn target(&self, file: &File, from: usize, link: &Link) -> Result<Option<usize>> {
        self.follow(file, from, link, &mut { MOST_SOFT_LINKS })
    }

    fn walk(&self, file: &File, from: usize, path: &str, hops: &mut u32) -> Result<Option<usize>> {
        let mut at = if path.starts_with('/') { ROOT } else { from };
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            let Kind::Group(links) = &self.nodes[at].kind else { return Ok(None) };
            let Ok(position) = links.binary_search_by(|link| (*link.name).cmp(name)) else { return Ok(None) };
            let Some(next) = self.follow(file, at, &links[position], hops)? else { return Ok(None) };
            at = next;
        }
        Ok(Some(at))
    }

    fn follow(&self, file: &File, from: usize, link: &Link, hops: &mut u32) -> Result<Option<usize>> {
        match &link.target {
            Target::Address(address) => Ok(self.by_address.get(address).copied()),
            Target::Path(path) if *hops > 0 => {
                *hops -= 1;
                file.count_walked(path.len() as u64)?;
                self.walk(file, from, path, hops)
            }
            _ => Ok(None),
        }
    }
}

impl Node {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    pub fn dataset(&self) -> Option<&Dataset> {
        if let Kind::Dataset(dataset) = &self.kind { Some(dataset) } else { None }
    }
}

impl Kind {
    fn read(file: &File, object: &Object, attributes: &Attributes, types: &mut CommittedTypes) -> Result<Self> {
        if let Some(links) = links::read(file, object)? {
            return Ok(Self::Group(links));
        }
        if !object.has(message::DATASPACE) && !object.has(message::LAYOUT) {
            return object.datatype(file, types).map(|_| Self::Datatype);
        }
        let mut dataset = Dataset::read(file, object, types)?;
        // PyTables says what a list of bytes or numbers stands for in `PSEUDOATOM`, and before version 2 in `FLAVOR`.
        let atom = attributes.text("PSEUDOATOM").or(attributes.text("FLAVOR"));
        let item = if let Class::List(item) = &dataset.datatype.class { Some((&item.class, item.size)) } else { None };
        let class = match (&dataset.layout, atom, item) {
            (Layout::External, ..) => return Ok(Self::Active("external storage")),
            (Layout::Virtual, ..) => return Ok(Self::Active("a virtual dataset")),
            (_, Some("object" | "Object"), _) => return Ok(Self::Active("pickled objects")),
            (_, Some("vlstring" | "VLString"), Some((_, 1))) => Class::HeapText { is_utf8: false },
            (_, Some("vlunicode"), Some((Class::Int(int), 4))) => Class::CodePoints(*int),
            _ => return Ok(Self::Dataset(dataset)),
        };
        dataset.datatype = Datatype::new(dataset.datatype.size, class);
        Ok(Self::Dataset(dataset))
    }
}

/// As h5py lists them: in the order of creation if the group keeps that, and otherwise by name.
pub fn in_order(links: &[Link]) -> Vec<&Link> {
    let mut links: Vec<_> = links.iter().collect();
    links.sort_by_key(|link| link.order);
    links
}

fn join(parent: &str, name: &str) -> String {
    let path = format!("{}/{}", parent.trim_end_matches('/'), &name[..name.floor_char_boundary(PATH_BYTES)]);
    path[..path.floor_char_boundary(PATH_BYTES)].into()
}
