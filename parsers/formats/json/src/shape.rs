//! Whether an object is a table, and of which shape, judged from a tally of its members.

use std::hash::BuildHasher;

use rowgate_sdk::Result;
use rustc_hash::FxBuildHasher;

use crate::header::YEARS;
use crate::object;
use crate::stream::Stream;
use crate::wrapper::{self, Elements};

const SAMPLED_KEYS: usize = 32;
const SAMPLED_OBJECTS: usize = 100;
/// Lists in an ordinary record are seldom this long and of one length by chance.
const MANY_ROWS: u64 = 10;
/// An object with more objects than this is keyed by its data, whatever the keys look like.
const MANY_OBJECTS: u64 = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// `{"u1": {"name": "Ann"}, "u2": {"name": "Bo"}}`
    Records,
    /// `{"name": ["Ann", "Bo"], "age": [30, 41]}`
    Columns,
    /// `{"name": {"0": "Ann", "1": "Bo"}, "age": {"0": 30, "1": 41}}`, as pandas writes by default.
    LabelledColumns,
}

#[derive(Default)]
pub struct Tally {
    pub members: u64,
    nulls: u64,
    objects: u64,
    arrays: u64,
    /// The arrays that hold neither objects nor arrays.
    flat_arrays: u64,
    /// The length of the first array.
    length: u64,
    is_uneven: bool,
    /// Hashes of the first keys, and how many of those look like each kind.
    keys: [u32; SAMPLED_KEYS],
    ids: usize,
    labels: usize,
    years: usize,
    /// How many keys from the start are "0", "1", "2" and so on.
    positions: u64,
    inner: Inner,
}

/// The first of the members that are objects.
#[derive(Default)]
struct Inner {
    count: usize,
    keys: Vec<u32>,
    /// The first one's number of members, and whether its keys are their positions.
    length: u64,
    is_counted_from_zero: bool,
    /// Whether another's keys differ from the first one's.
    is_uneven: bool,
    /// Whether some key is no label of a row.
    has_names: bool,
    /// Whether some key is no id.
    has_words: bool,
    /// Whether some value is no object.
    has_values: bool,
}

impl Tally {
    /// Passes the object that comes next, without looking into its values.
    pub fn of_keys(stream: &mut Stream, depth: usize, mut on_key: impl FnMut(&[u8])) -> Result<Self> {
        let mut tally = Self::default();
        object::each_member(stream, depth, |stream, member| {
            tally.add_member(&member.key, member.first);
            on_key(&member.key);
            wrapper::pass_value(stream, depth + 1).map(drop)
        })?;
        Ok(tally)
    }

    /// `first` is the first byte of its value.
    pub fn add_member(&mut self, key: &[u8], first: u8) {
        let number = whole_number(key);
        if self.members < SAMPLED_KEYS as u64 {
            self.keys[self.members as usize] = FxBuildHasher.hash_one(key) as u32;
            self.ids += usize::from(is_id(key));
            self.labels += usize::from(number.is_some() || is_date(key));
            self.years +=
                usize::from(number.is_some_and(|year| year.try_into().is_ok_and(|year| YEARS.contains(&year))));
        }
        self.positions += u64::from(self.positions == self.members && number == Some(self.members));
        self.members += 1;
        self.nulls += u64::from(first == b'n');
        self.objects += u64::from(first == b'{');
    }

    /// The value of the member that was added last.
    pub fn add_array(&mut self, elements: Elements) {
        if self.arrays == 0 {
            self.length = elements.count;
        }
        self.is_uneven |= elements.count != self.length;
        self.arrays += 1;
        self.flat_arrays += u64::from(!matches!(elements.first, Some(b'[' | b'{')));
    }

    /// The value of the member that was added last.
    pub fn add_object(&mut self, object: &Self) {
        if !self.is_sampling() {
            return;
        }
        let (inner, keys) = (&mut self.inner, object.sampled_keys());
        if inner.count == 0 {
            (inner.length, inner.is_counted_from_zero) = (object.members, object.positions == object.members);
        } else {
            inner.is_uneven |= object.members != inner.length || !inner.keys.starts_with(keys);
        }
        inner.count += 1;
        inner.keys.extend(keys);
        // Years are as likely to head columns as rows, so they are left where they stand.
        inner.has_names |= object.labels < keys.len() || (object.years > 0 && object.years == keys.len());
        inner.has_words |= object.has_words();
        inner.has_values |= object.objects < object.members;
    }

    pub fn is_sampling(&self) -> bool {
        self.inner.count < SAMPLED_OBJECTS
    }

    /// Whether the labels of [`Shape::LabelledColumns`] only count the rows, and so are no data.
    pub fn has_plain_labels(&self) -> bool {
        self.inner.is_counted_from_zero
    }

    /// How to read the object once it has been chosen. Members that do not fit are reported then.
    pub fn shape(&self) -> Option<Shape> {
        let scalars = self.members - self.nulls - self.objects - self.arrays;
        if self.arrays > 0 && self.arrays >= self.objects {
            let are_columns = if self.arrays == 1 {
                self.flat_arrays == self.members
            } else {
                self.flat_arrays > 0 || !self.is_uneven
            };
            are_columns.then_some(Shape::Columns)
        } else if self.objects < scalars {
            None
        } else {
            Some(if self.has_labelled_columns() { Shape::LabelledColumns } else { Shape::Records })
        }
    }

    fn has_labelled_columns(&self) -> bool {
        let inner = &self.inner;
        if inner.keys.is_empty() {
            // A frame with no rows is `{"name": {}, "age": {}}`.
            return self.objects > 0 && self.has_words();
        }
        let is_tall = self.objects > inner.length.max(SAMPLED_OBJECTS as u64);
        let is_frame = (inner.is_counted_from_zero && inner.length > 0) || !(inner.is_uneven || is_tall);
        !inner.has_names && inner.has_values && is_frame
    }

    /// The shape with its rows, if it is clear enough to suggest.
    pub fn clear_shape(&self) -> Option<(Shape, u64)> {
        if self.arrays < 2 && self.objects < 2 {
            return None;
        }
        let shape = self.shape()?;
        let (is_clear, rows) = match shape {
            Shape::Records => (self.holds_only_objects() && self.are_alike(), self.members),
            Shape::Columns => {
                let others = self.members - self.flat_arrays;
                let are_few = others == 0 || (others < self.flat_arrays && self.length >= MANY_ROWS);
                (are_few && !self.is_uneven, self.length)
            }
            Shape::LabelledColumns => (self.objects == self.members && !self.inner.is_uneven, self.inner.length),
        };
        (is_clear && rows >= 2).then_some((shape, rows))
    }

    pub fn columns(&self, shape: Shape) -> u64 {
        if shape == Shape::Columns { self.arrays } else { self.objects }
    }

    /// Whether its keys are data, and not the names of its parts.
    pub fn is_keyed(&self) -> bool {
        self.objects >= 2 && (self.objects > MANY_OBJECTS || (self.holds_only_objects() && !self.has_words()))
    }

    /// Most of the members' keys must be in most of the members. Members under words must agree more, and be more.
    ///
    /// ```text
    /// {"u1": {"name": …, "age": …}, "u2": {"name": …, "email": …}}       like records
    /// {"address": {"city": …}, "billing": {"city": …}}                   parts of one record
    /// {"users": {"u1": {…}}, "roles": {"u1": {…}}, "plans": {"u1": {…}}} three tables
    /// ```
    fn are_alike(&self) -> bool {
        let inner = &self.inner;
        let mut keys = inner.keys.clone();
        keys.sort_unstable();
        let shared: usize = keys.chunk_by(u32::eq).map(<[u32]>::len).filter(|count| count * 2 > inner.count).sum();
        if self.has_words() {
            self.objects >= 3 && (inner.has_words || inner.has_values) && shared > 0 && shared * 4 >= keys.len() * 3
        } else {
            (inner.has_names || inner.has_values) && shared > 0 && shared * 2 >= keys.len()
        }
    }

    fn holds_only_objects(&self) -> bool {
        self.objects + self.nulls == self.members
    }

    fn has_words(&self) -> bool {
        self.ids < self.sampled_keys().len()
    }

    fn sampled_keys(&self) -> &[u32] {
        &self.keys[..self.members.min(SAMPLED_KEYS as u64) as usize]
    }
}

/// Such as `u1`, `2024-03-01`, `AAPL`, `ann@example.invalid` and Firebase's `-NxQa`.
fn is_id(key: &[u8]) -> bool {
    key.starts_with(b"-")
        || key.iter().all(u8::is_ascii_uppercase)
        || key.iter().any(|byte| byte.is_ascii_digit() || *byte == b'@')
}

fn is_date(key: &[u8]) -> bool {
    matches!(key, [b'0'..=b'9', _, _, _, b'-', b'0' | b'1', _, b'-', b'0'..=b'3', _, ..])
}

/// Zeros in front make it a code.
fn whole_number(key: &[u8]) -> Option<u64> {
    if matches!(key, [b'0'] | [b'1'..=b'9', ..]) { str::from_utf8(key).ok()?.parse().ok() } else { None }
}
