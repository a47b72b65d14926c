//! The stage that applies `columns`, `limit` and `row_numbers`, and gives a joined member's rows the columns of all.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, StringArray, new_null_array};

use crate::gateway::output::Rows;
use crate::gateway::verify::Batch;
use crate::model::column::{Column, MEMBER_NAME, ROW_NUMBER, Type};
use crate::model::labels::Labels;
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::model::profile::Profile;
use crate::model::report::ColumnFacts;
use crate::model::schema::loose;
use crate::protocol::Summary;
use crate::value::text::{listed, nearest, quoted};

/// The most that is added to the rows of one batch at a time. One narrow member may be joined to very wide ones.
const ADDED_BYTES_AT_ONCE: usize = 2 << 20;

pub struct Projection {
    /// As they were announced.
    sent: Vec<Column>,
    /// The indexes of those that are returned, in the order of the result.
    picked: Vec<usize>,
    /// It waits until the table is whole, since a second pass may yet bring the column that `columns` names.
    fault: Option<Problem>,
    /// For each of those that are returned, its index in a batch. A member may lack some.
    sources: Vec<Option<usize>>,
    /// Whose rows are coming, if members are joined.
    member: Option<String>,
    has_row_numbers: bool,
    /// What is left of `limit`.
    rows_wanted: u64,
}

impl Projection {
    pub fn new(sent: Vec<Column>, is_joined: bool, options: &Options) -> Self {
        let wanted = options.columns.iter().filter(|name| !is_joined || *name != MEMBER_NAME);
        let picked = if options.columns.is_empty() { Ok((0..sent.len()).collect()) } else { pick(&sent, wanted) };
        let (fault, picked) = (picked.as_ref().err().cloned(), picked.unwrap_or_default());
        Self {
            sent,
            sources: picked.iter().copied().map(Some).collect(),
            picked,
            member: is_joined.then(String::new),
            has_row_numbers: options.row_numbers,
            rows_wanted: if fault.is_some() { 0 } else { options.limit.unwrap_or(u64::MAX) },
            fault,
        }
    }

    /// Fails if `columns` names one that the table lacks.
    pub fn checked(mut self) -> Result<Self> {
        self.fault.take().map_or(Ok(self), Err)
    }

    pub fn into_sent(self) -> Vec<Column> {
        self.sent
    }

    /// `places` has, for each of the member's columns, its index among those that were announced.
    pub fn begin_member(&mut self, name: &str, places: &[usize]) {
        let sources: HashMap<_, _> = places.iter().zip(0..).collect();
        self.sources = self.picked.iter().map(|place| sources.get(place).copied()).collect();
        self.member = Some(name.into());
    }

    /// What a member's name and its missing cells add to each of its rows.
    pub fn added_bytes(&self) -> usize {
        let Some(name) = &self.member else { return 0 };
        let missing = self.picked.iter().zip(&self.sources).filter(|(_, source)| source.is_none());
        let width = |(index, _): (&usize, _)| match &self.sent[*index] {
            Column { nested: Some(nested), .. } => nested.weight(),
            Column { kind, .. } => kind.arrow().primitive_width().unwrap_or(size_of::<i32>()),
        };
        name.len() + size_of::<i32>() + missing.map(width).sum::<usize>()
    }

    /// Those that come before the file's own.
    fn added_columns(&self) -> impl Iterator<Item = Column> {
        let member = self.member.as_ref().map(|_| Column::new(MEMBER_NAME, Type::Text));
        member.into_iter().chain(self.has_row_numbers.then(|| Column::new(ROW_NUMBER, Type::Int)))
    }

    /// The columns of the result.
    pub fn columns(&self) -> Vec<Column> {
        self.added_columns().chain(self.picked_columns().cloned()).collect()
    }

    /// The file's own columns that are returned, each with its array in `batch` if it has one.
    pub fn picked<'a>(&'a self, batch: &'a Batch) -> impl Iterator<Item = (&'a Column, Option<&'a ArrayRef>)> {
        self.picked_columns().zip(self.sources.iter().map(|source| source.map(|source| &batch.arrays()[source])))
    }

    pub fn picked_columns(&self) -> impl ExactSizeIterator<Item = &Column> {
        self.picked.iter().map(|index| &self.sent[*index])
    }

    /// The names of the columns that are not returned.
    pub fn left_out(&self) -> HashSet<&str> {
        let mut names: HashSet<_> = self.sent.iter().map(|column| column.name.as_str()).collect();
        for index in &self.picked {
            names.remove(self.sent[*index].name.as_str());
        }
        names
    }

    /// The result's columns for the report. `nulls` and the summary speak of the columns that were sent.
    pub fn facts(&self, nulls: &[u64], summary: &mut Summary, profiles: Vec<Profile>) -> Vec<ColumnFacts> {
        let mut profiles = profiles.into_iter().map(Box::new);
        let mut units: HashMap<_, _> = summary.units.drain(..).collect();
        let of_added = self.added_columns().map(|_| ColumnFacts::default());
        let of_picked = self.picked.iter().map(|&index| {
            let Labels { label, of_values } = summary.labels.take(index);
            ColumnFacts {
                nulls: nulls[index],
                unit: units.remove(&index),
                label,
                value_labels: of_values.into_iter().map(|(code, label)| (code, label.into())).collect(),
                read_as: summary.columns[index].clone(),
                profile: profiles.next(),
                ..ColumnFacts::default()
            }
        });
        let each = self.columns().into_iter().zip(of_added.chain(of_picked));
        let described = |(Column { name, kind, nested, .. }, facts)| ColumnFacts {
            name,
            kind,
            nested: nested.as_ref().map(ToString::to_string),
            ..facts
        };
        each.map(described).collect()
    }

    /// Some of the batch's rows from `start` on. `None` at its end, and once `limit` has been reached.
    pub fn apply(&mut self, batch: &Batch, start: usize) -> Option<Rows> {
        let at_once = ADDED_BYTES_AT_ONCE.checked_div(self.added_bytes()).map_or(usize::MAX, |rows| rows.max(1));
        let count = self.rows_wanted.min(at_once.min(batch.rows() - start) as u64) as usize;
        if count == 0 {
            return None;
        }
        self.rows_wanted -= count as u64;
        let mut arrays: Vec<ArrayRef> = Vec::with_capacity(self.picked.len() + 2);
        if let Some(name) = &self.member {
            arrays.push(Arc::new(StringArray::from_iter_values(std::iter::repeat_n(name, count))));
        }
        if self.has_row_numbers {
            let numbers = batch.numbers()[start..][..count].iter().map(|number| i64::from(*number));
            arrays.push(Arc::new(Int64Array::from_iter_values(numbers)));
        }
        for (index, source) in self.picked.iter().zip(&self.sources) {
            arrays.push(match source.map(|source| &batch.arrays()[source]) {
                Some(array) if count < batch.rows() => array.slice(start, count),
                Some(array) => array.clone(),
                None => new_null_array(self.sent[*index].field().data_type(), count),
            });
        }
        Some(Rows { count, arrays })
    }
}

/// In the order asked for, by the exact name or else by its loose form.
fn pick<'w>(columns: &[Column], wanted: impl Iterator<Item = &'w String>) -> Result<Vec<usize>> {
    let names = || columns.iter().map(|column| column.name.as_str());
    let exact: HashMap<_, _> = names().zip(0..columns.len()).collect();
    // Reversed, so that of several columns with one loose name the first is kept.
    let loosely: HashMap<_, _> = names().map(loose).zip(0..columns.len()).rev().collect();
    let (mut picked, mut seen) = (Vec::new(), HashSet::new());
    for name in wanted {
        let Some(&index) = exact.get(name.as_str()).or_else(|| loosely.get(&loose(name))) else {
            let near = nearest(name, names()).map(|near| format!(", of which {} is the nearest", quoted(near)));
            let (all, near) = (listed(names()), near.unwrap_or_default());
            let detail = format!("`columns` names {}, but the table has {all}{near}", quoted(name));
            return Err(Problem::new(Code::SchemaMismatch, detail).at(None, Some(name.clone())));
        };
        if seen.insert(index) {
            picked.push(index);
        }
    }
    Ok(picked)
}
