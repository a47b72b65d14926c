//! What the report says of the steps that changed columns.

use std::collections::BTreeMap;

use super::merged::Fills;
use crate::model::column::Type;
use crate::model::tidy::{Step, Tidied};
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::quoted;
use crate::worker::table::columns::SourceColumn;
use crate::worker::table::infer::stats::Tally;
use crate::worker::table::infer::warnings::unread_cells;

const VALUE_STEPS: [Step; 5] = [Step::Strings, Step::Nulls, Step::Amounts, Step::Dates, Step::Bools];

/// A column of the result, and the file's column that it came from.
pub struct Returned<'a> {
    pub name: &'a str,
    pub kind: Type,
    /// Its index in the result, and among the file's columns.
    pub place: usize,
    pub index: usize,
    pub source: &'a SourceColumn,
    /// Its type is given by a schema or by `cast`, so each cell was read by itself.
    pub is_forced: bool,
}

impl Returned<'_> {
    pub fn unit(&self) -> Option<String> {
        let tidy = self.source.stats.tidy.as_ref().filter(|tidy| self.kind.is_number() && !tidy.has_two_units);
        tidy.and_then(|tidy| tidy.unit.clone()).or_else(|| self.source.unit.clone())
    }

    pub fn unread_cells(&self) -> impl Iterator<Item = Warning> + use<> {
        unread_cells(self.name, self.source)
    }

    /// An inferred column stays text in these cases. One whose type is given cannot.
    pub fn warning(&self) -> Option<Warning> {
        let tidy = self.source.stats.tidy.as_ref().filter(|_| self.is_forced && self.kind.is_number())?;
        let is_mixed = tidy.has_two_units || (tidy.is_percentage() && tidy.with_unit < self.source.stats.values());
        let message = format!(
            "column {}: its amounts do not all have the unit {}, and were read as numbers all the same; \
            check them, or leave `amounts` out of `tidy`",
            quoted(self.name),
            quoted(tidy.unit.as_deref()?),
        );
        let warning = Warning::new(WarningCode::Assumed, message);
        is_mixed.then(|| warning.at(tidy.changed(Step::Amounts).first_row(), Some(self.name.into())))
    }

    /// `top` is the header's last row.
    fn merged(&self, fills: &BTreeMap<usize, Fills>, top: u32) -> Option<Tidied> {
        let fills = fills.get(&self.index)?;
        let in_header = fills.first.iter().take_while(|(row, _)| *row <= top).count();
        let (row, example) = fills.first.get(in_header).cloned().unzip();
        let count = Some(fills.count - in_header as u64).filter(|count| *count > 0)?;
        Some(Tidied { column: Some(self.name.into()), row, example, ..Tidied::new(Step::Merged, count) })
    }

    fn values(&self) -> impl Iterator<Item = Tidied> {
        changes(self.source, self.kind, self.is_forced).into_iter().map(|(step, cells)| {
            let (row, column) = (cells.first_row(), Some(self.name.into()));
            let example = row.and_then(|row| self.source.example(row)).map(Into::into);
            Tidied { column, row, example, ..Tidied::new(step, cells.count) }
        })
    }
}

/// The steps that changed the cells of a column which came out as `kind`, each with those cells.
pub fn changes(source: &SourceColumn, kind: Type, is_forced: bool) -> Vec<(Step, Tally)> {
    let Some(tidy) = &source.stats.tidy else { return Vec::new() };
    let numbers = &source.stats.numbers;
    let cells = |step| {
        let mut cells = tidy.changed(step);
        match step {
            Step::Amounts if !numbers.under.iter().any(|under| under.has_fraction) => cells.merge(tidy.exponents),
            Step::Dates if kind == Type::Date => cells.merge(tidy.compact_dates),
            _ => {}
        }
        (step, cells)
    };
    let of_text = (kind == Type::Text || is_forced).then_some(Step::Text);
    let of_values = VALUE_STEPS.into_iter().filter(|_| kind != Type::Text);
    of_text.into_iter().chain(of_values).map(cells).filter(|(_, cells)| cells.any()).collect()
}

pub fn of_columns(returned: &[Returned<'_>], fills: &BTreeMap<usize, Fills>, top: u32) -> Vec<Tidied> {
    returned.iter().flat_map(|column| column.merged(fills, top).into_iter().chain(column.values())).collect()
}

/// In the order of their steps, with the entries for very many columns counted together.
pub fn in_order(mut all: Vec<Tidied>) -> Vec<Tidied> {
    all.sort_by_key(|tidied| tidied.step);
    let mut listed = Vec::new();
    for of_step in all.chunk_by(|a, b| a.step == b.step) {
        let (first, rest) = of_step.split_at(of_step.len().min(Tidied::COLUMNS_PER_STEP));
        listed.extend_from_slice(first);
        listed.extend(rest.first().map(|next| Tidied::new(next.step, rest.iter().map(|tidied| tidied.count).sum())));
    }
    listed
}
