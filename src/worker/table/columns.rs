//! The file's own columns: their names, and what their cells have shown so far.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::Rules;
use super::cells::chunk::Chunk;
use super::infer::clues::Clues;
use super::infer::nested::{NestedStats, Observer};
use super::infer::stats::{ColumnStats, Tally};
use crate::model::column::{MEMBER_NAME, ROW_NUMBER, Type};
use crate::model::limits::Limit;
use crate::model::nested::Nested;
use crate::model::options::CastType;
use crate::model::problem::{Problem, Result};
use crate::model::tidy::Step;
use crate::protocol::abi::kind;
use crate::value::Value;
use crate::value::text::clip;

/// In characters. A warning shows fewer.
pub const EXAMPLE_LENGTH: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Columns {
    pub sources: Vec<SourceColumn>,
    pub has_header: bool,
    /// How many inner types they have between them.
    #[serde(skip)]
    nested_parts: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SourceColumn {
    /// As the header or the format gives it.
    pub name: Option<String>,
    /// The type that the format states.
    pub declared: Option<Type>,
    /// The type that the uploader asks for.
    pub cast: Option<CastType>,
    /// Its name in the result, kept only if it has a `cast`.
    pub cast_name: String,
    /// From a row of units below its name.
    pub unit: Option<String>,
    /// Whether some cell holds more than spaces. It is kept only for `tidy`, and only if the column has no name.
    has_content: bool,
    pub stats: ColumnStats,
    pub clues: Clues,
    /// Only under `nested=native`.
    pub nested: NestedStats,
    /// Under `flatten`: the place of its column in the file, then of each key in its object. It orders the result.
    #[serde(skip)]
    pub path: Vec<usize>,
    /// The cell in each row that `stats` or `clues` names as a first, cut short for a warning.
    examples: Vec<(u32, String)>,
}

impl SourceColumn {
    pub fn new(name: Option<String>, declared: Option<Type>, stats: ColumnStats) -> Self {
        let (cast_name, clues, nested, path, examples) = Default::default();
        Self {
            name,
            declared,
            cast: None,
            cast_name,
            unit: None,
            has_content: false,
            stats,
            clues,
            nested,
            path,
            examples,
        }
    }

    /// Whether `tidy` leaves it out, going by the rows so far.
    pub fn is_left_out(&self, rules: &Rules) -> bool {
        rules.options.tidy.has(Step::Empty) && self.name.is_none() && !self.has_content
    }

    pub fn example(&self, row: u32) -> Option<&str> {
        self.examples.iter().find(|(kept, _)| *kept == row).map(|(_, text)| text.as_str())
    }

    /// Numbers its rows as if so many others stood above, and returns the last that it names.
    pub fn shift(&mut self, rows: u32) -> u32 {
        self.tallies().for_each(|tally| tally.shift(rows));
        self.examples.iter_mut().for_each(|(row, _)| *row = row.saturating_add(rows));
        self.first_rows().into_iter().fold(rows, u32::max)
    }

    /// Adds the column of the same name in a later member, whose rows have been [shifted](Self::shift).
    pub fn merge(&mut self, later: Self) {
        self.declared = self.declared.filter(|declared| Some(*declared) == later.declared);
        self.stats.merge(&later.stats);
        self.clues.merge(later.clues);
        self.nested.merge(later.nested);
        self.examples.extend(later.examples);
        let firsts = self.first_rows();
        self.examples.retain(|(row, _)| firsts.contains(row));
    }

    fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.stats.tallies().chain(self.clues.tallies())
    }

    fn first_rows(&mut self) -> Vec<u32> {
        self.tallies().filter_map(|tally| tally.first_row()).collect()
    }

    /// Copies this column's cell in a row of `chunk`, since the chunk will go.
    pub fn keep_example(&mut self, number: u32, column: usize, chunk: &Chunk<'_>, rules: &Rules) -> Result {
        if let (None, Some(row)) = (self.example(number), chunk.row_numbered(number)) {
            let value = rules.value(chunk.cell(row, column), chunk.memory)?;
            self.examples.push((number, clip(&value.to_text(), EXAMPLE_LENGTH)));
        }
        Ok(())
    }
}

impl Columns {
    pub fn add(&mut self, name: Option<String>, declared: Option<Type>, rules: &Rules) -> Result {
        let position = self.sources.len() as u64 + 1;
        if position > rules.limits.columns {
            return Err(Problem::over(Limit::Columns, "the table has too many columns"));
        }
        if name.as_ref().is_some_and(|name| name.len() as u64 > rules.limits.column_name) {
            let remedy = if rules.is_grid { " (if that row is no header, set `header` or `skip_rows`)" } else { "" };
            return Err(Problem::over(
                Limit::ColumnName,
                format_args!("the name of column {position} is too long{remedy}"),
            ));
        }
        let mut stats = ColumnStats::default();
        stats.is_plain_text = rules.options.as_text || declared == Some(Type::Text);
        self.sources.push(SourceColumn::new(name, declared, stats));
        Ok(())
    }

    /// Adds a column of a table of records.
    pub fn declare(&mut self, name: String, declared: Option<&Nested>, rules: &Rules) -> Result<&mut SourceColumn> {
        let kind = declared.map(|declared| match declared {
            Nested::Plain(kind) => *kind,
            Nested::Float32 => Type::Float,
            Nested::List(_) | Nested::Struct(_) | Nested::Map(_) => Type::Json,
        });
        self.add(Some(name), kind, rules)?;
        let source = self.sources.last_mut().expect("it has just been added");
        if let Some(nested) = declared.filter(|declared| rules.is_native() && declared.parts() > 0) {
            source.nested = NestedStats::declared(nested, &mut self.nested_parts);
        }
        Ok(source)
    }

    /// Adds what the json cells in one column of `chunk` show of their inner types.
    pub fn observe_nested(&mut self, column: usize, chunk: &Chunk<'_>, rules: &Rules) -> Result {
        let mut observer = Observer { rules, parts: &mut self.nested_parts, scratch: Default::default() };
        for cell in chunk.rows.iter().map(|row| chunk.cell(*row, column)).filter(|cell| cell.kind() == kind::JSON) {
            if let Value::Json(text) = cell.value(chunk.memory)? {
                self.sources[column].nested.observe(text.trim_ascii(), 0, &mut observer);
            }
        }
        Ok(())
    }

    /// Adds columns with no name until there are `width`.
    pub fn widen(&mut self, width: usize, rules: &Rules) -> Result {
        (self.sources.len()..width).try_for_each(|_| self.add(None, None, rules))
    }

    /// Adds the statistics of one column of `chunk`, and keeps the cells that they name.
    pub fn merge(&mut self, column: usize, stats: &ColumnStats, chunk: &Chunk<'_>, rules: &Rules) -> Result {
        let source = &mut self.sources[column];
        source.stats.merge(stats);
        let Some(start) = chunk.rows.first() else { return Ok(()) };
        let firsts = source.stats.tallies().filter_map(|tally| tally.first_row());
        for number in firsts.filter(|number| *number >= start.number).collect::<Vec<_>>() {
            source.keep_example(number, column, chunk, rules)?;
        }
        Ok(())
    }

    /// Looks for values in the columns that would be left out, and returns whether it found any.
    pub fn find_content(&mut self, data: &Chunk<'_>, rules: &Rules) -> bool {
        let mut has_found = false;
        for (index, source) in self.sources.iter_mut().enumerate().filter(|(_, source)| source.is_left_out(rules)) {
            source.has_content = data.rows.iter().any(|row| data.is_filled(*row, index));
            has_found |= source.has_content;
        }
        has_found
    }

    /// Gives each column the type that `cast` names it with. Call it whenever columns have been added.
    pub fn apply_casts(&mut self, rules: &Rules) {
        if rules.options.cast.is_empty() {
            return;
        }
        let casts: HashMap<_, _> = rules.options.cast.iter().map(|(name, kind)| (name, *kind)).collect();
        for (name, source) in self.names(rules).iter().zip(&mut self.sources) {
            source.cast = casts.get(name).copied();
            source.cast_name = source.cast.map(|_| name.clone()).unwrap_or_default();
            source.stats.is_plain_text |= source.cast == Some(CastType::Text);
        }
    }

    /// One of several members need not have every column, so the gateway checks those when it has them all.
    pub fn check_casts(&self, rules: &Rules) -> Result {
        if rules.options.cast.is_empty() || rules.is_member {
            return Ok(());
        }
        rules.options.check_casts(self.names(rules).iter().map(String::as_str))
    }

    /// A blank name is `column_N`, and a repeat gets `_2`, `_3`. A name that the file gives is never taken by another.
    pub fn names(&self, rules: &Rules) -> Vec<String> {
        let given: HashSet<&str> = self.sources.iter().filter_map(|source| source.name.as_deref()).collect();
        let added = [rules.is_member.then_some(MEMBER_NAME), rules.options.row_numbers.then_some(ROW_NUMBER)];
        let mut taken: HashSet<String> = added.into_iter().flatten().map(Into::into).collect();
        let mut suffixes = HashMap::new();
        let unique = |(source, index): (&SourceColumn, usize)| {
            let base = source.name.clone().unwrap_or_else(|| format!("column_{}", rules.areas.position(index)));
            let mut name = base.clone();
            let is_ours = |name: &str| source.name.as_deref() == Some(name) || !given.contains(name);
            while taken.contains(&name) || !is_ours(&name) {
                let suffix = suffixes.entry(base.clone()).or_insert(1_u32);
                *suffix += 1;
                name = format!("{base}_{suffix}");
            }
            taken.insert(name.clone());
            name
        };
        self.sources.iter().zip(0..).map(unique).collect()
    }
}
