//! What is said of a table once its last row has gone: its guesses, its warnings, and what `tidy` did or would do.

use std::collections::BTreeMap;

use super::body::{Body, Typing};
use super::columns::Columns;
use super::infer::plan::{Plan, as_options};
use super::infer::warnings::doubts;
use super::tidy::merged::Fills;
use super::tidy::report::{self, Returned};
use super::{Rules, vocabulary};
use crate::model::labels::TableLabels;
use crate::model::problem::Result;
use crate::model::report::ReadAs;
use crate::model::tidy::{Step, Suggestion, Tidied};
use crate::model::warning::Warning;
use crate::protocol::Summary;
use crate::value::text::{count, grouped};

/// What the steps before the table have seen of its rows.
pub struct End {
    /// The number of the last that is not blank.
    pub last_row: u32,
    pub hidden_rows: Option<Warning>,
    /// By the column's index.
    pub fills: BTreeMap<usize, Fills>,
    pub labels: TableLabels,
}

impl Body {
    pub fn summary(&self, end: End, columns: &Columns, rules: &Rules) -> Result<Summary> {
        let (shape, last_row) = (&self.shape, (!self.cut_short).then_some(end.last_row));
        let is_named_so = rules.traits.ragged && rules.traits.name.as_deref().is_some_and(vocabulary::names_a_cover);
        let mut summary = Summary {
            read_as: shape.read_as.clone(),
            warnings: shape.warnings(last_row, columns, rules),
            blocks: shape.blocks.clone(),
            is_cover: shape.is_prose || is_named_so,
            cut_short: self.cut_short,
            stated_rows: rules.traits.row_count,
            ..Summary::default()
        };
        summary.warnings.extend(end.hidden_rows);
        let names = columns.names(rules);
        let returned = self.returned(&names, columns, rules);
        summary.labels = end.labels.moved(returned.iter().map(|column| (column.index, column.place)));
        match &self.typing {
            Typing::Inferred(plan) => {
                if rules.is_member {
                    // The survey speaks of marks and doubts, for all members at once.
                    summary.warnings.extend(returned.iter().flat_map(Returned::unread_cells));
                } else {
                    summary.read_as.extend(as_options(plan.file_wide_marks(columns, rules)));
                    summary.warnings.extend(doubts(columns, rules));
                }
                let marks = plan.marks(columns);
                summary.columns = plan.kept().map(|index| as_options(marks[index])).collect();
                summary.tidied.extend(left_out(plan, &names));
            }
            Typing::Declared(binding) => {
                summary.read_as.extend(as_options(rules.options.marks));
                summary.warnings.extend(binding.judge(columns, shape.first_column, rules)?);
                summary.warnings.extend(returned.iter().flat_map(Returned::unread_cells));
                summary.columns = vec![ReadAs::new(); binding.width()];
                summary.matching = Some(binding.matching(columns, shape.first_column, rules));
            }
        }
        if rules.options.tidy.any() {
            summary.warnings.extend(returned.iter().filter_map(Returned::warning));
            summary.units = returned.iter().filter_map(|column| Some((column.place, column.unit()?))).collect();
            summary.tidied.extend(shape.tidied.iter().chain(&self.footer).cloned());
            summary.tidied.extend(report::of_columns(&returned, &end.fills, shape.top));
            summary.tidied = report::in_order(summary.tidied);
        } else {
            summary.suggestions =
                self.suggestions_for_rows().chain(self.suggestions.clone()).take(Suggestion::MOST).collect();
        }
        Ok(summary)
    }

    /// The columns of the result that come from the file. `names` are those of the file's columns.
    fn returned<'a>(&self, names: &'a [String], columns: &'a Columns, rules: &'a Rules) -> Vec<Returned<'a>> {
        let returned = |place, index: usize, name, kind| {
            let source = &columns.sources[index];
            Returned {
                place,
                index,
                name,
                kind,
                source,
                is_forced: source.cast.is_some() || rules.options.schema.is_some(),
            }
        };
        match &self.typing {
            Typing::Inferred(plan) => {
                let column =
                    |(place, index): (usize, usize)| returned(place, index, &names[index], plan.decisions[index].kind);
                plan.kept().enumerate().map(column).collect()
            }
            Typing::Declared(binding) => binding
                .bound_fields(rules)
                .map(|(place, field, kind, index)| returned(place, index, &field.name, kind))
                .collect(),
        }
    }

    fn suggestions_for_rows(&self) -> impl Iterator<Item = Suggestion> {
        let of_header = self
            .shape
            .is_stacked
            .then(|| Suggestion::new(None, "the header has several rows, which could become one", &[Step::Header]));
        let of_footer = self.footer.as_ref().map(|Tidied { count: rows, row, .. }| {
            let (rows, first) = (count(*rows, "row"), grouped(row.unwrap_or_default().into()));
            Suggestion::new(
                None,
                format_args!("{rows} of totals or notes could go, from row {first} on"),
                &[Step::Footer],
            )
        });
        of_header.into_iter().chain(of_footer)
    }
}

fn left_out(plan: &Plan, names: &[String]) -> impl Iterator<Item = Tidied> {
    plan.left_out().iter().map(|index| Tidied { column: Some(names[*index].clone()), ..Tidied::new(Step::Empty, 1) })
}
