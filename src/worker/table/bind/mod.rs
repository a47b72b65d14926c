//! Under a schema nothing is inferred: each field is bound to one of the file's columns, and gives that column's plan.

mod judge;
mod matcher;
mod matching;

use std::collections::{HashMap, HashSet};

pub use self::matcher::Matcher;
use self::matcher::Rank;
use super::Rules;
use super::cells::chunk::{Chunk, Row};
use super::columns::{Columns, SourceColumn};
use super::convert::ColumnPlan;
use super::infer::decide::Decision;
use super::layout::shape::Shape;
use crate::model::column::{Column, Type};
use crate::model::problem::{Code, Problem, Result};
use crate::model::schema::cleaning::Cleaning;
use crate::model::schema::{Field, FieldType, Schema};
use crate::model::tidy::Step;
use crate::value::Value;
use crate::value::text::quoted;

/// Which column feeds each field.
pub struct Binding {
    /// For each field: how well its column matches, and the column's index.
    sources: Vec<Option<(Rank, usize)>>,
    kinds: Vec<Type>,
    /// For each field: whether its first datetime has an offset, if the head has one.
    pub zoned: Vec<Option<bool>>,
    cleanings: Vec<Cleaning>,
    /// The most that defaults and synonyms can add to one row.
    pub added_bytes: usize,
    /// For each of the first columns.
    samples: Vec<Vec<String>>,
    /// How many of the file's columns have been looked at. A table of records may declare more as it goes.
    seen: usize,
    /// Rows have been sent, so a field's column can no longer change.
    is_settled: bool,
}

impl Binding {
    pub fn new(head: &Chunk<'_>, columns: &Columns, shape: &Shape, rules: &Rules) -> Result<Self> {
        let (fields, first) = (&schema(rules).0.fields, shape.first_column);
        let cleaning = |field| Cleaning::new(field, rules.options.tidy.has(Step::Text)).map_err(Problem::bad_request);
        let cleanings = fields.iter().map(cleaning).collect::<Result<Vec<_>>>()?;
        let records = &head.rows[head.rows.partition_point(|row| row.number <= shape.top)..];
        let mut binding = Self {
            sources: vec![None; fields.len()],
            kinds: Vec::new(),
            zoned: Vec::new(),
            added_bytes: cleanings.iter().map(Cleaning::longest).sum(),
            cleanings,
            samples: matching::samples(&head.with_rows(records), columns.sources.len(), rules)?,
            seen: 0,
            is_settled: false,
        };
        binding.follow(columns, first, rules)?;
        // A grid's columns are all in its header, so a mismatch need not wait for the last row.
        if rules.is_grid {
            binding.judge(columns, first, rules)?;
        }
        binding.is_settled = true;
        for (index, field) in fields.iter().enumerate() {
            let zoned = binding.source(index).and_then(|column| starts_zoned(head, column, field, rules));
            binding.kinds.push(field.result_type(zoned == Some(true)));
            binding.zoned.push(zoned);
        }
        Ok(binding)
    }

    /// Takes the types that were decided for all joined members.
    pub fn adopt(&mut self, joint: &HashMap<String, Decision>, rules: &Rules) {
        for (kind, field) in self.kinds.iter_mut().zip(&schema(rules).0.fields) {
            *kind = joint.get(&field.name).map_or(*kind, |decision| decision.kind);
        }
    }

    /// The number of fields.
    pub fn width(&self) -> usize {
        self.sources.len()
    }

    /// The columns of the result.
    pub fn describe(&self, rules: &Rules) -> Vec<Column> {
        let column = |(field, kind): (&Field, &Type)| Column {
            name: field.name.clone(),
            kind: *kind,
            // Whether a value passes 2^53 cannot be known in one pass, so every integer field is treated alike.
            big_ints: rules.options.big_ints_as_strings && field.kind == FieldType::Integer,
            nested: None,
        };
        schema(rules).0.fields.iter().zip(&self.kinds).map(column).collect()
    }

    pub fn column_plan<'r>(&'r self, field: usize, rules: &'r Rules) -> ColumnPlan<'r> {
        ColumnPlan::declared(
            self.source(field),
            &schema(rules).0.fields[field],
            &self.cleanings[field],
            self.kinds[field],
        )
    }

    /// Each field that has a column: its index, itself, its result type, and that column's index.
    pub fn bound_fields<'r>(&self, rules: &'r Rules) -> impl Iterator<Item = (usize, &'r Field, Type, usize)> {
        let fields = schema(rules).0.fields.iter().enumerate();
        fields.filter_map(|(index, field)| Some((index, field, self.kinds[index], self.source(index)?)))
    }

    pub fn source(&self, field: usize) -> Option<usize> {
        self.sources[field].map(|(_, column)| column)
    }

    /// Binds the columns that have come since the last call. Of two that match one field, the better match wins.
    ///
    /// `first` is the index of the table's leftmost column.
    pub fn follow(&mut self, columns: &Columns, first: usize, rules: &Rules) -> Result {
        if self.seen == columns.sources.len() {
            return Ok(());
        }
        let mut matches = new_matches(columns, self.seen, rules);
        self.seen = columns.sources.len();
        matches.sort_unstable();
        let is_ambiguous = |same: &[(Rank, usize, usize)]| same.len() > 1 && same[0].0 == Rank::Bare;
        for &(rank, field, column) in
            matches.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|same| !is_ambiguous(same)).flatten()
        {
            match self.sources[field] {
                Some(_) if rank == Rank::Bare => {}
                None | Some((Rank::Bare, _)) => self.sources[field] = Some((rank, column)),
                Some((better, _)) if better < rank && !self.is_settled => {}
                Some((chosen, _)) if chosen.is_by_map() && !rank.is_by_map() => {}
                Some((_, other)) => {
                    let problem = both_match(columns, [other, column], &schema(rules).0.fields[field]);
                    return Err(self.with_matching(problem, columns, first, rules));
                }
            }
        }
        Ok(())
    }
}

/// For the columns from `start` on: how well each matches, its field, and its index.
fn new_matches(columns: &Columns, start: usize, rules: &Rules) -> Vec<(Rank, usize, usize)> {
    let (schema, matcher) = schema(rules);
    let names = if rules.options.map.is_empty() { Vec::new() } else { columns.names(rules) };
    let taken: HashSet<_> = names.iter().collect();
    let matched = |(column, source): (usize, &SourceColumn)| {
        let position = rules.areas.position(column);
        let name = source.name.clone().unwrap_or_else(|| format!("column_{position}"));
        let own_names = names
            .get(column)
            .map(|own| [Some(format!("#{position}")).filter(|place| !taken.contains(place)), Some(own.clone())]);
        let mut own_names = own_names.iter().flatten().flatten();
        if let Some(field) = own_names.clone().find_map(|name| matcher.mapped(name)) {
            return Some((Rank::Map, field, column));
        }
        if own_names.any(|name| matcher.leaves_out(name)) {
            return None;
        }
        // A repeated header's name is the first column's, and this one would have been `Name_2`.
        let by_name = matcher.field_of(&name).map(|(rank, field)| (rank.max(Rank::LooseMap), field, column));
        let is_by_position = rules.is_grid && !columns.has_header && column < schema.fields.len();
        by_name.or(is_by_position.then_some((Rank::Position, column, column)))
    };
    columns.sources.iter().enumerate().skip(start).filter_map(matched).collect()
}

fn schema(rules: &Rules) -> (&Schema, &Matcher) {
    rules.options.schema.as_ref().zip(rules.matcher.as_ref()).expect("there is a binding only under a schema")
}

fn both_match(columns: &Columns, indexes: [usize; 2], field: &Field) -> Problem {
    let [first, second] = indexes.map(|column| {
        format!("{} ({})", column + 1, quoted(columns.sources[column].name.as_deref().unwrap_or_default()))
    });
    let name = quoted(&field.name);
    let detail = format!("columns {first} and {second} both match the field {name}; rename one, or choose with `map`");
    Problem::new(Code::SchemaMismatch, detail).at(None, Some(field.name.clone()))
}

/// Whether the first datetime that can be read has an offset.
fn starts_zoned(head: &Chunk<'_>, column: usize, field: &Field, rules: &Rules) -> Option<bool> {
    let zoned = |row: &Row| match rules.value(head.cell(*row, column), head.memory).ok()? {
        Value::Timestamp { zoned, .. } => Some(zoned),
        Value::Raw(text) | Value::String(text) => {
            [false, true].into_iter().find(|zoned| field.cast(text, field.result_type(*zoned)).is_ok())
        }
        _ => None,
    };
    if field.kind == FieldType::Datetime { head.rows.iter().find_map(zoned) } else { None }
}
