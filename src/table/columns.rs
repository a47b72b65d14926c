//! A table's columns: their names, their evidence, and what follows from it.

use std::collections::{HashMap, HashSet};

use super::Rules;
use super::decide::{Context, Decision, Doubt, Verdict};
use super::evidence::{Evidence, Tally};
use crate::limits::Limit;
use crate::options::Marks;
use crate::problem::{Problem, Result};
use crate::report::ReadAs;
use crate::rows::{Column, ROW_NUMBER, Type};
use crate::text::{count, grouped, quoted};
use crate::warning::{Warning, WarningCode, Warnings};

#[derive(Clone, Default)]
pub struct Source {
    /// As the header or the format gives it.
    pub name: Option<String>,
    pub declared: Option<Type>,
    pub evidence: Evidence,
}

/// A decision for each source column, from `first` on.
#[derive(Clone, PartialEq, Default)]
pub struct Plan {
    /// A sheet's table may start to the right of some empty columns.
    pub first: usize,
    pub decisions: Vec<Decision>,
}

#[derive(Clone, Default)]
pub struct Columns {
    pub sources: Vec<Source>,
    pub has_header: bool,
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
        let mut evidence = Evidence::default();
        evidence.is_plain_text = rules.options.as_text || declared == Some(Type::Text);
        self.sources.push(Source { name, declared, evidence });
        Ok(())
    }

    pub fn widen(&mut self, width: usize, rules: &Rules) -> Result {
        (self.sources.len()..width).try_for_each(|_| self.add(None, None, rules))
    }

    pub fn plan(&self, first: usize, rules: &Rules) -> Plan {
        let mut decisions = self.decisions(rules.options.marks);
        decisions.iter_mut().for_each(|decision| decision.big_ints &= rules.options.big_ints_as_strings);
        Plan { first, decisions }
    }

    fn decisions(&self, given: Marks) -> Vec<Decision> {
        self.verdicts(given).map(|verdict| verdict.unwrap_or(Decision::TEXT)).collect()
    }

    fn verdicts(&self, given: Marks) -> impl Iterator<Item = Verdict<'_>> {
        let context = Context::new(given, self.sources.iter().map(|source| &source.evidence));
        self.sources.iter().map(move |source| context.decide(&source.evidence, source.declared))
    }

    /// A blank name is `column_N`, and a repeat gets `_2`, `_3`. A name that the file gives is never taken by another.
    pub fn names(&self, rules: &Rules) -> Vec<String> {
        let given: HashSet<&str> = self.sources.iter().filter_map(|source| source.name.as_deref()).collect();
        let mut taken: HashSet<String> = rules.options.row_numbers.then(|| ROW_NUMBER.into()).into_iter().collect();
        let mut suffixes = HashMap::new();
        let unique = |(source, position): (&Source, usize)| {
            let base = source.name.clone().unwrap_or_else(|| format!("column_{position}"));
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
        self.sources.iter().zip(1..).map(unique).collect()
    }

    pub fn describe(&self, plan: &Plan, rules: &Rules) -> Vec<Column> {
        let columns = self.names(rules).into_iter().zip(&plan.decisions).skip(plan.first);
        columns.map(|(name, decision)| Column { name, kind: decision.kind, big_ints: decision.big_ints }).collect()
    }

    /// What was decided for each column.
    pub fn marks(&self, plan: &Plan) -> Vec<Marks> {
        let marks = |(source, decision): (&Source, &Decision)| {
            let is_number = matches!(decision.kind, Type::Int | Type::Float | Type::Decimal { .. });
            let under = &source.evidence.numbers.under[decision.decimal.map_or(0, |mark| mark as usize)];
            let thousands = under.thousands.filter(|_| is_number);
            Marks { decimal: decision.decimal, thousands, date_order: decision.order }
        };
        self.sources.iter().zip(&plan.decisions).map(marks).collect()
    }

    /// The marks that all columns agree on, where giving them as options would change nothing.
    pub fn file_wide_marks(&self, plan: &Plan, rules: &Rules) -> Marks {
        let (given, each) = (rules.options.marks, self.marks(plan));
        let decided = self.decisions(given);
        let mut marks = given;
        let mut adopt = |change: &dyn Fn(Marks) -> Marks| {
            if self.decisions(change(marks)) == decided {
                marks = change(marks);
            }
        };
        adopt(&|marks| Marks { decimal: marks.decimal.or(agreed(&each, |marks| marks.decimal)), ..marks });
        adopt(&|marks| Marks { date_order: marks.date_order.or(agreed(&each, |marks| marks.date_order)), ..marks });
        // This option also changes how each cell is read, so no column may be in doubt or use a second mark.
        let is_mixed = |source: &Source| source.evidence.numbers.under.iter().any(|under| under.mixes_thousands);
        if !self.sources.iter().any(is_mixed)
            && self.verdicts(given).all(|verdict| !matches!(verdict, Err(Doubt::Number(_))))
        {
            adopt(&|marks| Marks { thousands: marks.thousands.or(agreed(&each, |marks| marks.thousands)), ..marks });
        }
        marks
    }

    pub fn warnings(&self, rules: &Rules) -> Warnings {
        let mut warnings = Warnings::default();
        for ((source, name), verdict) in
            self.sources.iter().zip(self.names(rules)).zip(self.verdicts(rules.options.marks))
        {
            warn_of_unread_cells(&mut warnings, &name, &source.evidence);
            let mut warn = |code, tally: &Tally, cells: u64, say: &dyn Fn(&str) -> String| {
                warnings.extend(warning(code, &name, tally, say).map(|warning| warning.times(cells)));
            };
            match verdict {
                Ok(_) => {}
                Err(Doubt::Mixed { most, odd, count }) => warn(WarningCode::MixedTypes, odd, count, &|cell| {
                    format!(
                        "read as text, because {cell} is unlike the {} around it; mend the cell, name it in `nulls`, or \
                         check `decimal` and `date_order`",
                        most.plural()
                    )
                }),
                Err(Doubt::Number(cells)) => warn(WarningCode::AmbiguousNumber, cells, cells.count, &|cell| {
                    format!(
                        "read as text, because the mark in {cell} could be a decimal or a thousands mark; set `decimal`"
                    )
                }),
                Err(Doubt::Order(cells)) => warn(WarningCode::AmbiguousDate, cells, cells.count, &|cell| {
                    format!("read as text, because {cell} could have the day or the month first; set `date_order`")
                }),
                Err(Doubt::Century(cells)) => warn(WarningCode::AmbiguousDate, cells, cells.count, &|cell| {
                    format!("read as text, because {cell} has a two-digit year; set `date_order` to read 1969 to 2068")
                }),
            }
        }
        warnings
    }
}

pub fn warn_of_unread_cells(warnings: &mut Warnings, name: &str, Evidence { errors, uncached, .. }: &Evidence) {
    warnings.extend(warning(WarningCode::ErrorCell, name, errors, &|cell| {
        format!("{cell} is a spreadsheet error, and was read as null; mend the formula to get a value")
    }));
    warnings.extend(warning(WarningCode::UncachedFormula, name, uncached, &|_| {
        let formulas = count(uncached.count, "formula");
        format!("{formulas} with no stored result, read as null; open the file in a spreadsheet and save it again")
    }));
}

/// `say` is given the words for the first cell.
fn warning(code: WarningCode, name: &str, tally: &Tally, say: &dyn Fn(&str) -> String) -> Option<Warning> {
    let place = tally.first.as_ref()?;
    let message =
        format!("column {}: {}", quoted(name), say(&format!("{} in row {}", place.text, grouped(place.row.into()))));
    Some(Warning::new(code, message).at(Some(place.row), Some(name.into())).times(tally.count))
}

fn agreed<T: PartialEq + Copy>(each: &[Marks], pick: fn(&Marks) -> Option<T>) -> Option<T> {
    let first = each.iter().find_map(pick)?;
    each.iter().filter_map(pick).all(|mark| mark == first).then_some(first)
}

pub fn as_options(marks: Marks) -> ReadAs {
    let serde_json::Value::Object(mut options) = serde_json::json!(marks) else {
        unreachable!("a struct is an object")
    };
    options.retain(|_, value| !value.is_null());
    options
}
