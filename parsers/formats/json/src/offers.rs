//! The tables that are not read unless they are asked for, and the suggestions that say so.

use std::cmp::Reverse;

use rowgate_sdk::{Limits, Output, Remedy, Result};

use crate::layout::Layout;
use crate::shape::{Shape, Tally};
use crate::vocabulary::{Role, Word};
use crate::wrapper::{WrappedArray, Wrapper};
use crate::{ROOT_TABLE, WHOLE_FILE, arrays, weighing};

const MAX_OFFERS: usize = 64;
const MAX_SUGGESTIONS: usize = 3;
const MAX_PATH_BYTES: usize = 200;

/// The objects that are clearly tables. None lies inside another.
#[derive(Default)]
pub struct Offers(Vec<Offer>);

struct Offer {
    /// The value of `table` that chooses it.
    name: String,
    shape: Shape,
    rows: u64,
    columns: u64,
}

impl Offers {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Takes the object that `keys` lead to, once it has been passed. The offers after the `earlier` ones lie inside it.
    pub fn consider(&mut self, keys: &[String], tally: &Tally, earlier: usize, limits: Limits) {
        let clear = tally.clear_shape();
        // What lies inside a record is a cell, and its path would quote the record's key.
        if clear.is_some() || tally.is_keyed() {
            self.0.truncate(earlier);
        }
        let Some((shape, rows)) = clear.filter(|_| self.0.len() < MAX_OFFERS) else { return };
        let columns = tally.columns(shape);
        // `_links` and `facets` hold like objects too. But columns may well stand under `columns`.
        let is_aside = |word: Word| {
            matches!(word.role(), Role::Aside | Role::Description) && (shape == Shape::Records || !word.lists_names())
        };
        if (shape != Shape::Records && columns > limits.columns) || keys.iter().any(|key| is_aside(Word::new(key))) {
            return;
        }
        let name = if keys.is_empty() { ROOT_TABLE.into() } else { keys.join(".") };
        if keys.is_empty() || can_be_asked_for(&name) {
            self.0.push(Offer { name, shape, rows, columns });
        }
    }

    /// The largest first. `listed` are the arrays whose names and positions are taken.
    pub fn remedies(&self, listed: &[WrappedArray]) -> impl Iterator<Item = Remedy> {
        let mut offers: Vec<_> = self.0.iter().filter(|offer| !arrays::is_chosen_by(listed, &offer.name)).collect();
        offers.sort_by_key(|offer| Reverse(offer.rows));
        offers.into_iter().take(MAX_SUGGESTIONS).map(Offer::remedy)
    }
}

impl Offer {
    fn remedy(&self) -> Remedy {
        let Self { name, shape, rows, columns } = self;
        let subject = subject(name);
        let label = if *shape == Shape::Records {
            format!("{subject} holds {rows} like records, which could be rows")
        } else {
            format!("{subject} holds {columns} columns of equal length, which could be {rows} rows")
        };
        Remedy::new(label, "table", name)
    }
}

/// For a file that is read with no `table`.
pub fn suggest(layout: &Layout, output: &mut Output) -> Result {
    let remedies: Vec<_> = match layout {
        Layout::Object(wrapper) => wrapper.offers.remedies(wrapper.tables()).collect(),
        Layout::ObjectInArray(wrapper) => {
            announced_array(wrapper).into_iter().chain(wrapper.offers.remedies(&wrapper.arrays)).collect()
        }
        Layout::Page(page) if !page.is_default => vec![array_remedy("the inner array", page.rows, ROOT_TABLE)],
        Layout::Page(_) | Layout::Plain(_) => Vec::new(),
    };
    remedies.into_iter().take(MAX_SUGGESTIONS).try_for_each(|remedy| output.suggest(remedy))
}

/// How a message speaks of the object with this name.
pub fn subject(name: &str) -> String {
    if name == ROOT_TABLE { "the object".into() } else { format!("\"{name:.60}\"") }
}

/// The records of `[{"page": 1, "data": […]}]`, but not the items of `[{"id": 7, "name": "Ann", "items": […]}]`.
fn announced_array(wrapper: &Wrapper) -> Option<Remedy> {
    let verdict = wrapper.holds_table().then(|| weighing::weigh(wrapper))?;
    let array = &wrapper.arrays[verdict.best];
    let is_announced = wrapper.has_paging || weighing::is_announced(wrapper, array);
    let is_clear = verdict.doubt.is_none() && is_announced && !array.is_empty() && can_be_asked_for(&array.name);
    is_clear.then(|| array_remedy(&subject(&array.name), array.elements.count, &array.name))
}

fn array_remedy(subject: &str, rows: u64, name: &str) -> Remedy {
    let records = if rows == 1 { "record, which could be a row" } else { "records, which could be rows" };
    Remedy::new(format_args!("{subject} holds {rows} {records}"), "table", name)
}

/// Whether a path can be sent back as `table`, and means nothing else there.
fn can_be_asked_for(path: &str) -> bool {
    let is_plain =
        (1..=MAX_PATH_BYTES).contains(&path.len()) && !path.contains(char::is_control) && path.trim() == path;
    is_plain && path != ROOT_TABLE && !WHOLE_FILE.contains(&path)
}
