//! `profile`: each column's range, mean, distinct and commonest values and histogram, from one look at each row.
//!
//! It is made here, from checked rows, because only the gateway knows which rows a schema's constraints have taken out,
//! and sees those of all joined members. A table's columns share one fixed budget, however many they are.

mod column;
mod counts;
mod histogram;

use arrow_array::ArrayRef;

use self::column::ColumnProfiler;
use super::output::as_text;
use crate::model::column::Column;
use crate::model::problem::Result;
use crate::model::profile::Profile;

/// For the counts of all columns together.
const BUDGET_BYTES: usize = 32 << 20;
/// Beyond this many columns, the profiles themselves would make the report too large.
const NARROW_TABLE: usize = 1000;

pub struct Profiler {
    columns: Vec<ColumnProfiler>,
}

/// How long a profile's lists may be.
#[derive(Clone, Copy)]
struct Detail {
    top: usize,
    bins: usize,
}

impl Profiler {
    pub fn new<'c>(columns: impl ExactSizeIterator<Item = &'c Column>) -> Self {
        let share = BUDGET_BYTES / columns.len().max(1);
        Self { columns: columns.map(|column| ColumnProfiler::new(column.kind, share)).collect() }
    }

    /// The same columns, with their next values. A joined member may lack some.
    pub fn add<'c>(&mut self, columns: impl Iterator<Item = (&'c Column, Option<&'c ArrayRef>)>) -> Result {
        for (profiler, (column, array)) in self.columns.iter_mut().zip(columns) {
            match (&column.nested, array) {
                (_, None) => {}
                (None, Some(array)) => profiler.add(array, column.kind),
                (Some(nested), Some(array)) => as_text(&[(Some(nested), array)], array.len(), |rows| {
                    profiler.add(&rows.arrays[0], column.kind);
                    Ok(())
                })?,
            }
        }
        Ok(())
    }

    pub fn finish<'c>(self, columns: impl Iterator<Item = &'c Column>) -> Vec<Profile> {
        let is_narrow = self.columns.len() <= NARROW_TABLE;
        let detail = if is_narrow { Detail { top: 10, bins: 20 } } else { Detail { top: 3, bins: 5 } };
        self.columns.into_iter().zip(columns).map(|(profiler, column)| profiler.finish(column, detail)).collect()
    }
}
