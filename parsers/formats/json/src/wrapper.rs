//! The arrays inside one object, what the members around them say, and the objects that could be tables too.

use rowgate_sdk::{Error, Limit, Result};

use crate::ROOT_TABLE;
use crate::lanes::byte;
use crate::name_list::{self, NameList};
use crate::offers::Offers;
use crate::scanner::Scanner;
use crate::shape::Tally;
use crate::stream::{Position, Stream};
use crate::vocabulary::{Member, Role, Word};

/// How many objects may lie around an array of records.
const MAX_WRAPPERS: usize = 4;
/// Each key in a table's name is cut to this length.
const MAX_KEY_CHARACTERS: usize = 200;
/// An empty array under one of these keys is a table with no rows, whatever stands beside it.
const USUAL_KEYS: [&str; 8] = ["data", "items", "records", "results", "rows", "value", "values", "features"];
/// Only the first members of a file are looked up in the vocabulary. An object with more is no envelope.
const MAX_WEIGHED_MEMBERS: usize = 100;
/// Bounds the search for each table's names.
const MAX_NAME_LISTS: usize = 256;

#[derive(Default)]
pub struct Wrapper {
    /// Those that are empty or hold objects or arrays, in the file's order. They are the tables.
    pub arrays: Vec<WrappedArray>,
    /// The values of members such as `count` and `total`, at any depth.
    pub counts: Vec<u64>,
    pub has_paging: bool,
    /// The outermost object's own members.
    pub members: Neighbours,
    pub offers: Offers,
    /// The `table` option, which may be the path of an object.
    wanted: Option<String>,
    /// The first object at that path.
    pub wanted_object: Option<Place>,
    /// Whether there are more arrays than may be listed, as there are if each of many keyed records has one.
    pub has_too_many_arrays: bool,
    name_lists: Vec<NameList>,
    pub weighed_members: usize,
    /// The keys that lead to the present value.
    keys: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Place {
    pub start: Position,
    /// How many objects and arrays lie around it.
    pub depth: usize,
}

pub struct WrappedArray {
    /// The keys that lead to it, joined by dots.
    pub name: String,
    pub start: Position,
    /// How many objects lie around it.
    pub depth: usize,
    pub elements: Elements,
    pub role: Role,
    /// The members of the objects around it.
    pub neighbours: Neighbours,
    /// The list of names in the same object.
    own_names: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub struct Elements {
    pub count: u64,
    /// The first byte of the first that is not null.
    pub first: Option<u8>,
}

/// The members that would be lost with an array's being read as the table.
#[derive(Clone, Copy, Default)]
pub struct Neighbours {
    pub fields: usize,
    pub has_identity: bool,
    /// pandas keeps the labels of its rows apart from them, under `index`.
    pub has_row_labels: bool,
}

impl Neighbours {
    pub fn any(self) -> bool {
        self.fields > 0 || self.has_identity
    }
}

impl WrappedArray {
    pub fn is_empty(&self) -> bool {
        self.elements.count == 0
    }

    pub fn has_own_names(&self) -> bool {
        self.own_names.is_some()
    }

    fn may_hold_arrays(&self) -> bool {
        matches!(self.elements.first, None | Some(b'['))
    }
}

impl Wrapper {
    pub fn new(wanted: Option<&str>) -> Self {
        Self { wanted: wanted.map(String::from), ..Self::default() }
    }

    /// Otherwise it is a lone record, and any empty arrays are among its values.
    pub fn holds_table(&self) -> bool {
        self.arrays.iter().any(|array| {
            let is_usual = array.name.rsplit('.').next().is_some_and(|key| USUAL_KEYS.contains(&key));
            let is_announced = array.role == Role::Payload || self.has_paging || self.counts.contains(&0);
            !array.is_empty() || is_usual || (is_announced && !array.neighbours.any())
        })
    }

    /// The arrays that are listed as tables.
    pub fn tables(&self) -> &[WrappedArray] {
        if self.holds_table() && !self.has_too_many_arrays { &self.arrays } else { &[] }
    }

    pub fn too_many_arrays(&self) -> Error {
        self.with_offers(Error::limit_exceeded(Limit::Entries, "the JSON object holds too many arrays of records"))
    }

    /// An object that passes a limit as one row, or as a list of arrays, may well fit as a table of its own.
    pub fn with_offers(&self, error: Error) -> Error {
        let passes_limit = error.refusal().is_some_and(|refusal| refusal.limit.is_some());
        self.offers.remedies(self.tables()).filter(|_| passes_limit).fold(error, Error::remedy)
    }

    /// The names for an array of arrays: those beside it, or else the only list that no other table has beside it.
    ///
    /// ```text
    /// {"data": [[1, 2]], "columns": ["a", "b"]}
    /// {"schema": {"fields": [{"name": "a"}, {"name": "b"}]}, "data": [[1, 2]]}
    /// ```
    pub fn names_for(&self, index: usize) -> Option<&NameList> {
        let array = &self.arrays[index];
        if !array.may_hold_arrays() || matches!(array.role, Role::Aside | Role::Description) {
            return None;
        }
        match (array.own_names, &self.name_lists[..]) {
            (Some(own), lists) => Some(&lists[own]),
            (None, [only]) if !only.is_certain && array.role == Role::Payload && !array.is_empty() => Some(only),
            _ => None,
        }
    }

    /// Passes the object that comes next.
    pub fn survey(&mut self, stream: &mut Stream) -> Result {
        if self.wanted.as_deref() == Some(ROOT_TABLE) {
            self.wanted_object = Some(Place { start: stream.position(), depth: 0 });
        }
        self.object(stream).map(drop)
    }

    fn object(&mut self, stream: &mut Stream) -> Result<Tally> {
        let depth = self.keys.len() + 1;
        let (mut tally, earlier_offers) = (Tally::default(), self.offers.count());
        let (first_array, mut neighbours) = (self.arrays.len(), Neighbours::default());
        let (mut own_names, mut buffer): (Option<(usize, bool)>, _) = (None, Vec::new());
        let mut has_more = stream.enter(b'}', depth - 1)?;
        while has_more {
            let (key, first) = stream.step(|scanner, at| {
                let (key, end) = scanner.key(at)?;
                let (first, end) = scanner.token(end);
                Ok(((shortened(key.decoded(scanner.text, &mut buffer)), first), end))
            })?;
            let (arrays, lists) = (self.arrays.len(), self.name_lists.len());
            tally.add_member(key.as_bytes(), first);
            self.keys.push(key);
            if first == b'{' && self.is_at_wanted_path() {
                self.wanted_object.get_or_insert(Place { start: stream.position(), depth });
            }
            let mut number = None;
            match first {
                b'[' => tally.add_array(self.array(stream, &mut neighbours)?),
                b'{' if depth < MAX_WRAPPERS => tally.add_object(&self.object(stream)?),
                b'{' if tally.is_sampling() => tally.add_object(&Tally::of_keys(stream, depth, |_| ())?),
                _ => number = pass_value(stream, depth)?,
            }
            let key = self.keys.pop().unwrap_or_default();
            if first == b'[' && self.name_lists.len() > lists {
                let is_plain = Word::new(&key).lists_names();
                if own_names.is_none_or(|(_, was_plain)| is_plain && !was_plain) {
                    own_names = Some((lists, is_plain));
                }
            } else if self.arrays.len() == arrays {
                self.weigh_member(&key, first, number, &mut neighbours);
            }
            has_more = stream.step(|scanner, at| scanner.separator(at, b'}'))?;
        }
        for array in &mut self.arrays[first_array..] {
            array.neighbours.fields += neighbours.fields;
            array.neighbours.has_identity |= neighbours.has_identity;
            if array.depth == depth
                && array.may_hold_arrays()
                && let Some((list, is_plain)) = own_names
                && (is_plain || !array.is_empty())
                && (array.role == Role::Payload || !array.is_empty())
            {
                array.own_names = Some(list);
                array.neighbours.has_row_labels = neighbours.has_row_labels;
                self.name_lists[list].is_certain = is_plain;
            }
        }
        self.members = neighbours;
        self.offers.consider(&self.keys, &tally, earlier_offers, stream.source.limits);
        Ok(tally)
    }

    fn is_at_wanted_path(&self) -> bool {
        let (Some(wanted), [outer @ .., last]) = (self.wanted.as_deref(), &self.keys[..]) else { return false };
        outer.iter().try_fold(wanted, |rest, key| rest.strip_prefix(key.as_str())?.strip_prefix('.')) == Some(last)
    }

    fn weigh_member(&mut self, key: &str, first: u8, number: Option<u64>, neighbours: &mut Neighbours) {
        self.weighed_members += 1;
        match if self.weighed_members > MAX_WEIGHED_MEMBERS { Member::Field } else { Member::of(key, first) } {
            Member::Count => self.counts.extend(number),
            Member::Paging => self.has_paging = true,
            Member::Envelope => {}
            Member::Identity => neighbours.has_identity = true,
            Member::Field => neighbours.fields += 1,
        }
    }

    fn array(&mut self, stream: &mut Stream, neighbours: &mut Neighbours) -> Result<Elements> {
        let (start, depth) = (stream.position(), self.keys.len());
        let word = Word::new(self.keys.last().map_or("", String::as_str));
        let mut names = Vec::new();
        let wants_names = self.name_lists.len() < MAX_NAME_LISTS && word.may_list_names();
        let elements = pass_array(stream, depth, u64::MAX, wants_names.then_some(&mut names))?;
        neighbours.has_row_labels |= word.is_in("index") && elements.first == Some(b'"');
        if !names.is_empty() && names.len() as u64 == elements.count {
            self.name_lists.push(NameList { path: self.keys.join("."), names, is_certain: false });
        }
        if matches!(elements.first, None | Some(b'[' | b'{')) {
            if self.arrays.len() as u64 >= stream.source.limits.entries {
                self.has_too_many_arrays = true;
                return Ok(elements);
            }
            let (name, role, neighbours) = (self.keys.join("."), self.role(&word), Neighbours::default());
            self.arrays.push(WrappedArray { name, start, depth, elements, role, neighbours, own_names: None });
        }
        Ok(elements)
    }

    /// An array takes after the objects around it: `facets.values` is no payload, and `data.orders` is one.
    fn role(&self, word: &Word) -> Role {
        let around = || self.keys.iter().rev().skip(1).map(|key| Word::new(key).role());
        match (around().find(|role| matches!(role, Role::Aside | Role::Description)), word.role()) {
            (Some(outer), _) => outer,
            (None, Role::Unknown) if around().any(|role| role == Role::Payload) => Role::Listing,
            (None, own) => own,
        }
    }
}

fn shortened(key: &[u8]) -> String {
    let key = String::from_utf8_lossy(key);
    if key.len() <= MAX_KEY_CHARACTERS { key.into() } else { key.chars().take(MAX_KEY_CHARACTERS).collect() }
}

/// Passes a value, and returns it if it is a whole number.
pub fn pass_value(stream: &mut Stream, depth: usize) -> Result<Option<u64>> {
    stream.step(|scanner, at| {
        let first = byte(scanner.text, at);
        let (_, end) = scanner.value(first, at, depth)?;
        let digits = if first.is_ascii_digit() { str::from_utf8(&scanner.text[at..end]).ok() } else { None };
        Ok((digits.and_then(|digits| digits.parse().ok()), end))
    })
}

/// Passes an array, or its elements up to the offset `until`. Adds to `names` for as long as each element gives one.
pub fn pass_array(
    stream: &mut Stream,
    depth: usize,
    until: u64,
    mut names: Option<&mut Vec<String>>,
) -> Result<Elements> {
    let limits = stream.source.limits;
    let (mut has_more, mut elements) = (stream.enter(b']', depth)?, Elements::default());
    while has_more && stream.position().offset <= until {
        let wants_name = names.is_some();
        let (first, name);
        (first, name, has_more) = stream.step(|scanner, at| {
            let (first, at) = scanner.token(at);
            let (_, end) = scanner.value(first, at, depth + 1)?;
            let (has_more, end) = scanner.separator(end, b']')?;
            let name =
                if wants_name { name_list::name_at(&mut Scanner::new(scanner.text, 1, limits), at)? } else { None };
            Ok(((first, name, has_more), end))
        })?;
        match (&mut names, name) {
            (Some(names), Some(name)) if elements.count < limits.columns => names.push(name),
            _ => names = None,
        }
        elements.count += 1;
        if matches!(elements.first, None | Some(b'n')) {
            elements.first = Some(first);
        } else if has_more && names.is_none() {
            has_more = pass_whole_elements(stream, depth + 1, until, &mut elements.count);
        }
    }
    Ok(elements)
}

/// Counts the sound elements that end inside the window, for much less than a step each. Says whether more follow.
fn pass_whole_elements(stream: &mut Stream, depth: usize, until: u64, count: &mut u64) -> bool {
    let last_start = (stream.at as u64).saturating_add(until.saturating_sub(stream.position().offset));
    let (mut scanner, mut reached, mut has_more) = (stream.scanner(), (stream.at, stream.line), true);
    while has_more && (reached.0 as u64) < last_start {
        let (first, start) = scanner.token(reached.0);
        let after = scanner.value(first, start, depth).and_then(|(_, end)| scanner.separator(end, b']'));
        let Ok((is_comma, next)) = after else { break };
        (has_more, reached, *count) = (is_comma, (next, scanner.line), *count + 1);
    }
    (stream.at, stream.line) = reached;
    has_more
}
