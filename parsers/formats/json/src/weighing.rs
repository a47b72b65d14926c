//! Which of a wrapper's arrays is the table, or whether the object is itself one record.

use std::cmp::Reverse;

use crate::vocabulary::Role;
use crate::wrapper::{WrappedArray, Wrapper};

/// The points by which an array must lead for its choice to be no guess.
const CLEAR_LEAD: i32 = 3;
/// The points from which the object is believable as one record.
const BELIEVABLE_RECORD: i32 = 2;
/// The points from which it is the likelier reading, if the array is of a kind that records have.
const LIKELY_RECORD: i32 = 4;
/// An export may well have this many facts about itself, so further ones prove no more.
const MAX_COUNTED_FIELDS: usize = 4;
/// A list inside a record is seldom this long.
const MANY_ROWS: u64 = 20;

#[derive(Debug, PartialEq)]
pub struct Verdict {
    /// The likeliest of the arrays.
    pub best: usize,
    pub doubt: Option<Doubt>,
    /// The other arrays that have data worth a warning, likeliest first.
    pub others: Vec<usize>,
}

#[derive(Debug, PartialEq, Clone, Copy)]
pub enum Doubt {
    /// This array is nearly as likely, and one of the two is empty.
    Rival(usize),
    /// The object could be one record.
    MayBeRecord,
    /// The object is more likely one record.
    IsLikelyRecord,
}

/// `wrapper` has at least one array.
pub fn weigh(wrapper: &Wrapper) -> Verdict {
    let arrays = &wrapper.arrays;
    let points: Vec<_> = arrays.iter().map(|array| table_points(wrapper, array)).collect();
    // Among equals the outermost comes first: those further in tend to describe the data.
    let mut ranked: Vec<_> = (0..arrays.len()).collect();
    ranked.sort_by_key(|index| (Reverse(points[*index]), arrays[*index].is_empty(), arrays[*index].depth));
    let (best, rest) = (ranked[0], &ranked[1..]);
    let array = &arrays[best];

    // Between two arrays with data, `other_tables` says all that there is to say.
    let is_rival = |other: &usize| {
        let other_array = &arrays[*other];
        let is_believable = !other_array.is_empty() || is_announced(wrapper, other_array);
        other_array.is_empty() != array.is_empty() && is_believable && points[best] - points[*other] < CLEAR_LEAD
    };
    let as_record = record_points(wrapper, array);
    let is_minor = matches!(array.role, Role::Attachment | Role::Aside | Role::Description);
    let doubt = if as_record < BELIEVABLE_RECORD {
        rest.iter().copied().find(is_rival).map(Doubt::Rival)
    } else if array.is_empty() || (is_minor && as_record >= LIKELY_RECORD) {
        Some(Doubt::IsLikelyRecord)
    } else {
        Some(Doubt::MayBeRecord)
    };

    let names = wrapper.names_for(best).map(|list| &list.path);
    let is_mere_description = |other: &WrappedArray| {
        let describes = other.role == Role::Description && other.elements.first == Some(b'{');
        names == Some(&other.name) || (describes && is_announced(wrapper, array))
    };
    let has_data = |other: &usize| !arrays[*other].is_empty() && !is_mere_description(&arrays[*other]);
    Verdict { best, doubt, others: rest.iter().copied().filter(has_data).collect() }
}

/// Whether its key, or a count that matches, says that this is the array that the file is for.
pub fn is_announced(wrapper: &Wrapper, array: &WrappedArray) -> bool {
    matches!(array.role, Role::Payload | Role::Listing) || (array.role == Role::Unknown && is_counted(wrapper, array))
}

fn is_counted(wrapper: &Wrapper, array: &WrappedArray) -> bool {
    wrapper.counts.contains(&array.elements.count)
}

/// How likely an array is to be the table.
///
/// ```text
/// {"errors": [{…}], "data": [{…}]}                 data, by its key
/// {"orders": [], "links": [{…}]}                   orders, though it is empty
/// {"stores": [{…}], "sales": [{…}, {…}], "count": 2}     sales, by the count
/// {"results": [], "users": [{…}]}                  users, but not by much
/// ```
fn table_points(wrapper: &Wrapper, array: &WrappedArray) -> i32 {
    let for_key = match array.role {
        Role::Payload => 2,
        // `items` beside `customers` is just another table.
        Role::Listing if array.is_empty() => 1,
        Role::Listing | Role::Unknown => 0,
        Role::Attachment => -1,
        Role::Aside | Role::Description => -7,
    };
    let for_rows = if array.is_empty() { 0 } else { 3 };
    let for_count = if is_counted(wrapper, array) && for_key >= 0 { 3 } else { 0 };
    for_key + for_rows + for_count
}

/// How likely the object is to be one record, of which `array` is only a part.
///
/// ```text
/// {"id": 7, "name": "Ann", "tags": [{…}]}                      a record
/// {"order_id": 7, "customer": "Ann", "items": [{…}]}           either
/// {"company": "Acme", "generated": "…", "staff": [{…}]}        a table
/// {"id": 1, "jsonrpc": "2.0", "result": [{…}]}                 a table
/// ```
fn record_points(wrapper: &Wrapper, array: &WrappedArray) -> i32 {
    let neighbours = array.neighbours;
    if !neighbours.any() {
        return 0;
    }
    let for_key = match array.role {
        Role::Payload => -3,
        Role::Listing => -1,
        Role::Unknown => 0,
        Role::Attachment | Role::Aside | Role::Description => 2,
    };
    let signs = [
        (neighbours.has_identity, 2),
        (is_counted(wrapper, array), -2),
        (wrapper.has_paging, -2),
        (array.elements.count >= MANY_ROWS, -1),
        (array.elements.first == Some(b'[') && array.has_own_names(), -3),
    ];
    let for_signs: i32 = signs.into_iter().filter(|(holds, _)| *holds).map(|(_, points)| points).sum();
    neighbours.fields.min(MAX_COUNTED_FIELDS) as i32 + for_key + for_signs
}
