//! Matching a file's columns to a schema's fields.

use std::collections::HashMap;

use super::Rules;
use super::chunk::{Chunk, Row};
use super::columns::Columns;
use crate::problem::{Code, Problem, Result};
use crate::schema::{FieldsMatch, Schema, loose};
use crate::text::{listed, nearest, quoted};
use crate::warning::{Warning, WarningCode};

const ROWS_SEARCHED: usize = 100;

/// The names that each field answers to.
pub struct Matcher {
    /// For a header as written, and for its loose form: how good a match it is (lower is better), and the field.
    exact: HashMap<String, (u8, usize)>,
    loose: HashMap<String, (u8, usize)>,
}

impl Matcher {
    pub fn new(schema: &Schema, map: &[(String, String)]) -> Self {
        let mut matcher = Self { exact: HashMap::new(), loose: HashMap::new() };
        let mapped = map.iter().filter_map(|(header, name)| {
            Some((0, header, schema.fields.iter().position(|field| field.name == *name)?))
        });
        let fields = || schema.fields.iter().enumerate();
        let names = fields().map(|(index, field)| (2, &field.name, index));
        let others = fields()
            .flat_map(|(index, field)| field.title.iter().chain(&field.aliases).map(move |name| (4, name, index)));
        for (rank, name, index) in mapped.chain(names).chain(others) {
            matcher.exact.entry(name.clone()).or_insert((rank, index));
            matcher.loose.entry(loose(name)).or_insert((rank + 1, index));
        }
        matcher.loose.remove("");
        matcher
    }

    fn field_of(&self, header: &str) -> Option<(u8, usize)> {
        self.exact.get(header).into_iter().chain(self.loose.get(&loose(header))).min().copied()
    }

    /// The first of the rows that name the most fields, if that is at least half of what it could name.
    pub fn header_row(&self, chunk: &Chunk<'_>, rows: &[Row], schema: &Schema, rules: &Rules) -> Result<Option<usize>> {
        let mut best = (0, None);
        for (index, row) in
            rows.iter().enumerate().take(if rules.options.skip_rows.is_some() { 1 } else { ROWS_SEARCHED })
        {
            let (mut named, mut filled) = (Vec::new(), 0);
            for cell in
                chunk.cells(*row).filter(|cell| !cell.is_blank() && cell.length() as u64 <= rules.limits.column_name)
            {
                named.extend(self.field_of(rules.value(cell, chunk.memory)?.spelt().trim()).map(|(_, field)| field));
                filled += 1;
            }
            named.sort_unstable();
            named.dedup();
            if named.len() > best.0 && named.len() * 2 >= schema.fields.len().min(filled) {
                best = (named.len(), Some(index));
            }
            if named.len() == schema.fields.len() {
                break;
            }
        }
        Ok(best.1)
    }
}

/// Which column feeds each field.
pub struct Binding {
    /// With the rank of the match.
    sources: Vec<Option<(u8, usize)>>,
    /// How many of the file's columns have been looked at. A table of records may declare more as it goes.
    seen: usize,
    /// Rows have been sent, so a field's column can no longer change.
    pub is_settled: bool,
}

impl Binding {
    pub fn new(schema: &Schema) -> Self {
        Self { sources: vec![None; schema.fields.len()], seen: 0, is_settled: false }
    }

    pub fn source(&self, field: usize) -> Option<usize> {
        self.sources[field].map(|(_, column)| column)
    }

    pub fn follow(&mut self, columns: &Columns, schema: &Schema, matcher: &Matcher, is_grid: bool) -> Result {
        let names: Vec<_> = columns.sources[self.seen..].iter().map(|source| source.name.as_deref()).collect();
        let mut matches: Vec<_> = (self.seen..)
            .zip(names)
            .filter_map(|(column, name)| {
                // With no header, columns go to fields in order, unless `map` names them.
                let by_place = (is_grid && !columns.has_header && column < schema.fields.len()).then_some((6, column));
                let by_name = matcher.field_of(&name.map_or_else(|| format!("column_{}", column + 1), Into::into));
                by_name.or(by_place).map(|(rank, field)| (rank, field, column))
            })
            .collect();
        matches.sort_unstable();
        self.seen = columns.sources.len();
        for (rank, field, column) in matches {
            match self.sources[field] {
                None => self.sources[field] = Some((rank, column)),
                Some((better, _)) if better < rank && !self.is_settled => {}
                Some((0 | 1, _)) if rank > 1 => {}
                Some((_, other)) => {
                    let name = |column: usize| quoted(columns.sources[column].name.as_deref().unwrap_or_default());
                    let field = &schema.fields[field].name;
                    let detail = format!(
                        "columns {} ({}) and {} ({}) both match the field {}; rename one, or choose with `map`",
                        other + 1,
                        name(other),
                        column + 1,
                        name(column),
                        quoted(field),
                    );
                    return Err(Problem::new(Code::SchemaMismatch, detail).at(None, Some(field.clone())));
                }
            }
        }
        Ok(())
    }

    /// Refuses a file whose columns the schema does not allow. Otherwise says which were dropped.
    pub fn judge(&self, columns: &Columns, first: usize, schema: &Schema, rules: &Rules) -> Result<Option<Warning>> {
        use FieldsMatch as M;
        let (names, wanted) = (columns.names(rules), schema.fields_match);
        let mut is_extra: Vec<bool> = (0..names.len()).map(|column| column >= first).collect();
        self.sources.iter().flatten().for_each(|(_, column)| is_extra[*column] = false);
        let extra: Vec<&str> =
            names.iter().zip(is_extra).filter(|(_, is_extra)| *is_extra).map(|(name, _)| name.as_str()).collect();
        let needs_all =
            matches!(wanted, Some(M::Exact | M::Equal | M::Subset)) || self.sources.iter().all(Option::is_none);
        let unbound =
            schema.fields.iter().zip(&self.sources).filter(|(_, source)| source.is_none()).map(|(field, _)| field);
        let missing: Vec<&str> =
            unbound.filter(|field| needs_all || field.constraints.required).map(|field| field.name.as_str()).collect();
        let found = listed(names[first.min(names.len())..].iter().map(String::as_str));
        let (detail, column) = match (missing.first(), extra.first()) {
            // An empty list of records has no columns, and breaks no rule.
            _ if names.is_empty() => return Ok(None),
            (Some(field), _) => {
                let near = nearest(field, extra.iter().copied());
                let near = near
                    .map(|name| format!(" The nearest to {} is {}.", quoted(field), quoted(name)))
                    .unwrap_or_default();
                (
                    format!(
                        "the file has no column for {}; it has {found}.{near} Rename a column, or set `map`",
                        listed(missing.iter().copied())
                    ),
                    Some(field),
                )
            }
            (_, Some(name)) if matches!(wanted, Some(M::Exact | M::Equal | M::Superset)) => (
                format!(
                    "the schema's `fieldsMatch` allows no other columns, and the file has {}; remove them",
                    listed(extra.iter().copied())
                ),
                Some(name),
            ),
            _ if wanted == Some(M::Exact)
                && !self.sources.is_sorted_by_key(|source| source.map(|(_, column)| column)) =>
            {
                let order = listed(schema.fields.iter().map(|field| field.name.as_str()));
                (
                    format!(
                        "the schema's `fieldsMatch` needs the columns in the order {order}, and the file has {found}"
                    ),
                    None,
                )
            }
            (_, first_extra) => {
                let message = format!(
                    "dropped {}, which the schema does not have; set `map` if one is a field under another name",
                    listed(extra.iter().copied())
                );
                return Ok(first_extra.map(|name| {
                    Warning::new(WarningCode::DroppedColumns, message)
                        .at(None, Some((*name).into()))
                        .times(extra.len() as u64)
                }));
            }
        };
        Err(Problem::new(Code::SchemaMismatch, detail).at(None, column.map(|name| (*name).into())))
    }
}
