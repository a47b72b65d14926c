//! Whether a file has the columns that its schema asks for.

use std::collections::HashSet;

use super::{Binding, schema};
use crate::model::problem::{Code, Problem, Result};
use crate::model::schema::FieldsMatch::{Equal, Exact, Subset, Superset};
use crate::model::schema::loose;
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::{listed, nearest, quoted};
use crate::worker::table::Rules;
use crate::worker::table::columns::Columns;

impl Binding {
    /// Refuses a file whose columns the schema does not allow. Otherwise says which were dropped, and which are missing.
    pub fn judge(&self, columns: &Columns, first: usize, rules: &Rules) -> Result<Vec<Warning>> {
        let ((schema, _), names) = (schema(rules), columns.names(rules));
        // An empty list of records has no columns, and breaks no rule.
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let mismatch = |detail, column: Option<&str>| {
            let problem = Problem::new(Code::SchemaMismatch, detail).at(None, column.map(Into::into));
            Err(self.with_matching(problem, columns, first, rules))
        };
        let found = listed(names[first.min(names.len())..].iter().map(String::as_str));
        let (missing, extra) = (
            self.missing_fields(rules),
            self.extra_columns(&names, first, |index| columns.sources[index].is_left_out(rules)),
        );
        let all_extra = listed(extra.iter().copied());
        if let Some(field) = missing.first() {
            let near = nearest(field, extra.iter().copied());
            let near = near.map(|name| format!(" The nearest to {} is {}.", quoted(field), quoted(name)));
            let (all, near) = (listed(missing.iter().copied()), near.unwrap_or_default());
            let detail =
                format!("the file has no column for {all}; it has {found}.{near} Rename a column, or set `map`");
            return mismatch(detail, Some(field));
        }
        if let (Some(name), Some(Exact | Equal | Superset)) = (extra.first(), schema.fields_match) {
            let detail = format!(
                "the schema's `fieldsMatch` allows no other columns, and the file has {all_extra}; remove them"
            );
            return mismatch(detail, Some(name));
        }
        if schema.fields_match == Some(Exact) && !(0..self.width()).is_sorted_by_key(|field| self.source(field)) {
            let order = listed(schema.fields.iter().map(|field| field.name.as_str()));
            let detail =
                format!("the schema's `fieldsMatch` needs the columns in the order {order}, and the file has {found}");
            return mismatch(detail, None);
        }
        let dropped = extra.first().map(|name| {
            let message = format!(
                "dropped {all_extra}, which the schema does not have; set `map` if one is a field under another name"
            );
            Warning::new(WarningCode::DroppedColumns, message).at(None, Some((*name).into())).times(extra.len() as u64)
        });
        Ok(dropped.into_iter().chain(self.unfed_fields(rules)).chain(unused_maps(columns, &names, rules)).collect())
    }

    /// For the fields that have no column, and may do without.
    fn unfed_fields(&self, rules: &Rules) -> Option<Warning> {
        let unbound = schema(rules).0.fields.iter().zip(&self.sources).filter(|(_, source)| source.is_none());
        let names: Vec<_> = unbound.map(|(field, _)| field.name.as_str()).collect();
        let (first, all) = (*names.first()?, listed(names.iter().copied()));
        let message = format!(
            "the file has no column for {all}, so every row has null or the default there; set `map` if one has another name"
        );
        Some(Warning::new(WarningCode::MissingColumns, message).at(None, Some(first.into())).times(names.len() as u64))
    }

    /// Those that have no column and need one. If none has a column, the file is surely another, and all do.
    fn missing_fields<'r>(&self, rules: &'r Rules) -> Vec<&'r str> {
        let (schema, _) = schema(rules);
        let needs_all =
            matches!(schema.fields_match, Some(Exact | Equal | Subset)) || self.sources.iter().all(Option::is_none);
        let unbound = schema.fields.iter().zip(&self.sources).filter(|(_, source)| source.is_none());
        unbound
            .filter(|(field, _)| needs_all || (field.constraints.required && field.default.is_none()))
            .map(|(field, _)| field.name.as_str())
            .collect()
    }

    /// The names of the table's columns that feed no field, and that `tidy` does not leave out.
    fn extra_columns<'n>(&self, names: &'n [String], first: usize, is_empty: impl Fn(usize) -> bool) -> Vec<&'n str> {
        let is_bound = self.bound_columns(names.len());
        (first..names.len())
            .filter(|index| !is_bound[*index] && !is_empty(*index))
            .map(|index| names[index].as_str())
            .collect()
    }
}

/// For the entries of `map` that name no column. `names` are those of the file's columns.
fn unused_maps(columns: &Columns, names: &[String], rules: &Rules) -> Option<Warning> {
    rules.options.map.first()?;
    let as_written =
        columns.sources.iter().zip(names).map(|(source, name)| loose(source.name.as_ref().unwrap_or(name)));
    let positions = (0..names.len()).map(|index| format!("#{}", rules.areas.position(index)));
    let known: HashSet<_> = as_written.chain(positions).chain(names.iter().cloned()).collect();
    let headers = rules.options.map.iter().map(|(header, _)| header.as_str());
    let unused: Vec<_> = headers.filter(|header| !known.contains(*header) && !known.contains(&loose(header))).collect();
    let near = nearest(unused.first()?, names.iter().map(String::as_str)).map(quoted).unwrap_or_default();
    let message = format!(
        "`map` names {}, which the file does not have; the nearest header is {near}",
        listed(unused.iter().copied())
    );
    Some(Warning::new(WarningCode::MissingColumns, message).times(unused.len() as u64))
}
