//! The names that each field of a schema answers to.

use std::collections::{HashMap, HashSet};

use crate::model::problem::Result;
use crate::model::schema::{Schema, bare, loose};
use crate::worker::table::Rules;
use crate::worker::table::cells::chunk::{Chunk, Row};

/// How far down a file its header is looked for.
const ROWS_SEARCHED: usize = 100;

/// How a column matches a field, the best way first. A loose match ignores case, spaces, hyphens and underscores.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Map,
    LooseMap,
    Name,
    LooseName,
    /// A title or an alias.
    Alias,
    LooseAlias,
    /// Any of those, if accents and punctuation do not count. It is taken only where nothing else could be meant.
    Bare,
    /// With no header, columns go to fields in order.
    Position,
}

impl Rank {
    pub fn is_by_map(self) -> bool {
        matches!(self, Self::Map | Self::LooseMap)
    }
}

/// For a header as written, and for its loose form: the best match, and its field's index.
#[derive(Default)]
pub struct Matcher {
    exact: HashMap<String, (Rank, usize)>,
    loose: HashMap<String, (Rank, usize)>,
    /// `None` where several fields have one bare form.
    bare: HashMap<String, Option<usize>>,
    /// The loose forms of the headers that `map` gives to no field.
    left_out: HashSet<String>,
}

impl Matcher {
    pub fn new(schema: &Schema, map: &[(String, String)]) -> Self {
        let mut matcher = Self::default();
        for (header, name) in map {
            matcher.left_out.extend(name.is_empty().then(|| loose(header)));
            if let Some(index) = schema.fields.iter().position(|field| field.name == *name) {
                matcher.add(header, index, [Rank::Map, Rank::LooseMap]);
            }
        }
        for (index, field) in schema.fields.iter().enumerate() {
            matcher.add(&field.name, index, [Rank::Name, Rank::LooseName]);
        }
        for (index, field) in schema.fields.iter().enumerate() {
            for alias in field.title.iter().chain(&field.aliases) {
                matcher.add(alias, index, [Rank::Alias, Rank::LooseAlias]);
            }
        }
        // A name made only of hyphens must not match every blank header.
        matcher.loose.remove("");
        matcher.bare.remove("");
        matcher
    }

    /// A name that is taken stays with its first field, so the best ranks must be added first.
    fn add(&mut self, name: &str, field: usize, [exactly, loosely]: [Rank; 2]) {
        self.exact.entry(name.into()).or_insert((exactly, field));
        self.loose.entry(loose(name)).or_insert((loosely, field));
        if !exactly.is_by_map() {
            self.bare.entry(bare(name)).or_insert(Some(field)).take_if(|known| *known != field);
        }
    }

    /// The field that `map` gives to exactly this text.
    pub fn mapped(&self, header: &str) -> Option<usize> {
        self.exact.get(header).filter(|(rank, _)| *rank == Rank::Map).map(|(_, field)| *field)
    }

    pub fn leaves_out(&self, header: &str) -> bool {
        self.left_out.contains(&loose(header))
    }

    pub fn field_of(&self, header: &str) -> Option<(Rank, usize)> {
        let best = self.exact.get(header).into_iter().chain(self.loose.get(&loose(header))).min().copied();
        best.or_else(|| Some((Rank::Bare, (*self.bare.get(&bare(header))?)?)))
    }

    /// The index of the first of the rows that name the most fields, if that is at least half of what it could name.
    pub fn header_row(&self, chunk: &Chunk<'_>, rows: &[Row], schema: &Schema, rules: &Rules) -> Result<Option<usize>> {
        let searched = if rules.options.skip_rows.is_some() { 1 } else { ROWS_SEARCHED };
        let (mut most_named, mut best) = (0, None);
        for (index, row) in rows.iter().enumerate().take(searched) {
            let (mut named, mut filled) = (Vec::new(), 0);
            for cell in chunk.cells(*row) {
                if !cell.is_blank() && cell.length() as u64 <= rules.limits.column_name {
                    let text = rules.value(cell, chunk.memory)?.to_text();
                    named.extend(self.field_of(text.trim()).map(|(_, field)| field));
                    filled += 1;
                }
            }
            named.sort_unstable();
            named.dedup();
            if named.len() > most_named && named.len() * 2 >= schema.fields.len().min(filled) {
                (most_named, best) = (named.len(), Some(index));
            }
            if named.len() == schema.fields.len() {
                break;
            }
        }
        Ok(best)
    }
}
