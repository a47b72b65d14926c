//! Which element is the rows: the most repeated, unless that is only a part of the records around it.

use std::cmp::Reverse;

use super::names::Space;
use super::outline::{DOCUMENT, Id, Node, Outline, ROOT};

/// Even one of these is a list.
const ROW_NAMES: &[&str] = &["row", "record", "item", "entry"];
/// What an export says about itself, which nobody misses from its table.
#[rustfmt::skip]
const METADATA: &[&str] = &[
    "meta", "metadata", "pagination", "count", "total", "size", "page", "pages", "offset", "limit", "next", "status",
    "success", "version", "lang", "generated", "generator", "created", "exported", "updated", "date", "timestamp",
    "source",
];
/// The roots of RSS and Atom.
const FEEDS: &[&str] = &["rss", "feed", "rdf"];
/// Records outrank up to so many times their number of single values, and `<row>`s as many other records.
const RANK: u64 = 10;
/// An element that holds more records than this, on average, is a group of them whatever else it has.
const MOST_PARTS: u64 = 50;
/// The weight of a value outside every list, which is worth a warning. An attribute of the root weighs only 1.
const NOTABLE: u64 = 2;

pub struct Choice {
    pub rows: Id,
    /// Another believable choice, inside the rows or around them.
    pub rival: Option<Id>,
    /// What has data that the rows leave out.
    pub others: Vec<Id>,
    /// Whether the one row has nothing but metadata, as an export of no records would.
    pub may_be_empty: bool,
}

/// An outline, with what each of its nodes is good for.
pub struct Shapes<'o> {
    outline: &'o Outline,
    shapes: Vec<Shape>,
}

#[derive(Clone, Default)]
struct Shape {
    /// An inline schema, or a part of one.
    is_schema: bool,
    is_list: bool,
    is_in_list: bool,
    holds_list: bool,
    has_values: bool,
    /// How many different values it has. A list inside it counts as one.
    width: usize,
}

impl<'o> Shapes<'o> {
    pub fn of(outline: &'o Outline) -> Self {
        let mut shapes = vec![Shape::default(); outline.len()];
        for id in ROOT + 1..outline.len() {
            let (node, around) = (&outline[id], &shapes[outline[id].parent]);
            let is_schema = around.is_schema || (node.space == Space::Schema && node.is_named_one_of(&["schema"]));
            let is_in_list = around.is_list || around.is_in_list;
            let is_inline = is_in_list && !around.is_list && outline[node.parent].is_mixed;
            let is_list = !is_schema && !is_inline && is_list(node, &outline[node.parent]);
            shapes[id] = Shape { is_schema, is_list, is_in_list, ..Shape::default() };
        }
        for id in (ROOT..outline.len()).rev() {
            let (node, shape) = (&outline[id], &mut shapes[id]);
            shape.has_values = !shape.is_schema && (shape.has_values || node.has_text || node.is_attribute());
            shape.width += usize::from(node.has_text || node.children.is_empty());
            let Shape { is_list, holds_list, has_values, width, .. } = *shape;
            let around = &mut shapes[node.parent];
            around.has_values |= has_values;
            around.holds_list |= is_list || holds_list;
            around.width += if is_list || node.is_mixed { 1 } else { width };
        }
        Self { outline, shapes }
    }

    /// `None` if the document has no values at all.
    pub fn choose(&self) -> Option<Choice> {
        let outline = self.outline;
        if !self.shapes[ROOT].has_values {
            return None;
        }
        let lists = self.lists_in(DOCUMENT);
        let is_entry = |id: &&Id| outline[**id].is_named_one_of(&["item", "entry"]);
        let is_feed = outline[ROOT].is_named_one_of(FEEDS);
        if let Some(&rows) = lists.iter().find(is_entry).filter(|_| is_feed) {
            let others = lists.iter().copied().filter(|id| *id != rows && outline[*id].has_elements).collect();
            return Some(Choice { rows, rival: None, others, may_be_empty: false });
        }
        let loose: u64 = outline.elements().map(|id| self.loose_values(id)).sum();
        let worth = |id: Id| match &outline[id] {
            node if node.children.is_empty() => node.count,
            node if node.is_named_one_of(&["row", "record"]) => node.count * RANK * RANK,
            node => node.count * RANK,
        };
        let best = lists.iter().map(|id| (*id, self.rows_in(*id))).min_by_key(|(_, (rows, _))| Reverse(worth(*rows)));
        // In `<person><name/><age/><tag/><tag/></person>`, the tags are a detail of one record.
        let is_detail = |id: Id| {
            let node = &outline[id];
            loose >= NOTABLE && (node.count == 1 || (node.has_text && node.count <= 2 * loose))
        };
        Some(match best {
            Some((list, (rows, rival))) if !is_detail(rows) => {
                let is_loose = |id: &Id| loose >= NOTABLE && self.loose_values(*id) > 0;
                let others = lists.into_iter().filter(|id| *id != list).chain(outline.elements().filter(is_loose));
                Choice { rows: self.unwrapped(rows), rival, others: others.collect(), may_be_empty: false }
            }
            _ => {
                let rival = best.map(|(_, (rows, _))| rows);
                Choice { rows: self.unwrapped(ROOT), rival, others: Vec::new(), may_be_empty: loose == 0 || is_feed }
            }
        })
    }

    /// Whether it is worth listing as a table.
    pub fn is_table(&self, id: Id) -> bool {
        self.shapes[id].is_list || self.loose_values(id) > 0
    }

    /// Whether it is a single element around some list.
    pub fn is_envelope(&self, id: Id) -> bool {
        self.shapes[id].holds_list && !self.shapes[id].is_list
    }

    /// The lists that are inside an element, and inside no other list there.
    fn lists_in(&self, id: Id) -> Vec<Id> {
        let (mut lists, mut pending) = (Vec::new(), vec![id]);
        while let Some(id) = pending.pop() {
            for &child in &self.outline[id].children {
                if self.shapes[child].is_list { lists.push(child) } else { pending.push(child) }
            }
        }
        lists.sort_unstable();
        lists
    }

    /// A list's own elements, or the records that they only group; and the other of the two, if it is believable.
    ///
    /// ```text
    /// <page><person/><person/></page>                         person
    /// <team name=""><person/><person/></team>                 person, or else team
    /// <order id="" day=""><line sku="" units="" price=""/>…   order, or else line
    /// <order><id/><day/><buyer/><line/><line/></order>        order
    /// ```
    fn rows_in(&self, list: Id) -> (Id, Option<Id>) {
        let (outline, outer) = (self.outline, &self.outline[list]);
        let are_records =
            |id: &Id| self.shapes[*id].width > 1 && !outline[*id].has_text && outline[*id].count > outer.count;
        let Some(id) = self.lists_in(list).into_iter().filter(are_records).min_by_key(|id| Reverse(outline[*id].count))
        else {
            return (list, None);
        };
        let (inner, inner_width, own_width) = (&outline[id], self.shapes[id].width, self.shapes[list].width - 1);
        let is_group = match own_width {
            0 => true,
            // A tree, whose inner nodes are no better rows than its outer ones.
            _ if inner.name == outer.name => false,
            1 | 2 if inner_width >= 2 * own_width => true,
            _ => inner.count > MOST_PARTS * outer.count,
        };
        if is_group {
            let (rows, rival) = self.rows_in(id);
            return (rows, if own_width > 0 { Some(list) } else { rival });
        }
        let is_clear = outer.count > 1 && own_width >= inner_width.min(3);
        (list, (!is_clear).then_some(id))
    }

    /// The record inside elements that do nothing but wrap it, as in `<Envelope><Body><Customer>`.
    fn unwrapped(&self, id: Id) -> Id {
        let (outline, shape) = (self.outline, &self.shapes[id]);
        let is_ignored = |child: Id| {
            let is_metadata = outline[child].is_attribute() && outline[child].is_named_one_of(METADATA);
            !shape.is_list && !shape.is_in_list && (is_metadata || !self.shapes[child].has_values)
        };
        let mut contents = outline[id].children.iter().filter(|child| !is_ignored(**child));
        let (Some(&only), None) = (contents.next(), contents.next()) else { return id };
        let node = &outline[only];
        let is_record = !node.children.is_empty() && !node.has_text && !node.is_repeated;
        if is_record && node.count == outline[id].count && !outline[id].has_text { self.unwrapped(only) } else { id }
    }

    /// The weight of an element's own values, if it is outside every list.
    fn loose_values(&self, id: Id) -> u64 {
        let (node, shape) = (&self.outline[id], &self.shapes[id]);
        let is_parents_value = id != ROOT && (node.is_named_one_of(METADATA) || (node.has_text && !shape.holds_list));
        if shape.is_list || shape.is_in_list || shape.is_schema || is_parents_value {
            return 0;
        }
        let attribute_weight = if id == ROOT { 1 } else { NOTABLE };
        let weight = |id: &Id| match &self.outline[*id] {
            child if child.is_named_one_of(METADATA) || self.shapes[*id].is_list => 0,
            child if child.has_text && !self.shapes[*id].holds_list => NOTABLE,
            child if child.is_attribute() => attribute_weight,
            _ => 0,
        };
        node.children.iter().map(weight).sum::<u64>() + if node.has_text { NOTABLE } else { 0 }
    }
}

/// Names can show a list of one, so that an export has the same columns on the day that it has a single record.
fn is_list(node: &Node, parent: &Node) -> bool {
    if node.is_repeated {
        return node.has_text || !node.children.is_empty();
    }
    let is_in_plural = || {
        let (one, many) = (node.name.to_ascii_lowercase(), parent.name.to_ascii_lowercase());
        let ending = many.strip_prefix(one.trim_end_matches('y'));
        matches!(ending, Some("s" | "es" | "ies" | "ys" | "list")) || many.strip_prefix("arrayof") == Some(&one)
    };
    !node.children.is_empty() && !node.has_text && (node.is_named_one_of(ROW_NAMES) || is_in_plural())
}
