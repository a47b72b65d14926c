//! The decisions for all of a table's columns, and what the report says of them.

use std::collections::{BTreeMap, HashMap};

use super::decide::{Context, Decision, Doubt, Inference};
use crate::model::column::{Column, Type};
use crate::model::nested::Nested;
use crate::model::report::ReadAs;
use crate::value::marks::{DecimalMark, Marks};
use crate::worker::table::Rules;
use crate::worker::table::columns::{Columns, SourceColumn};

/// A decision for each of the file's columns.
#[derive(PartialEq, Default)]
pub struct Plan {
    /// A sheet's table may start to the right of some empty columns.
    pub first: usize,
    pub decisions: Vec<Decision>,
    /// The indexes of those that `tidy` leaves out, in order.
    empty: Vec<usize>,
    /// The indexes of those that the result has, in its order.
    kept: Vec<usize>,
    /// By index, the inner types of the json columns that have any.
    pub nested: BTreeMap<usize, Nested>,
}

/// What has been decided for the columns of all joined members, by their names.
#[derive(Default)]
pub struct JointPlan {
    pub decisions: HashMap<String, Decision>,
    nested: HashMap<String, Nested>,
}

impl JointPlan {
    pub fn new(columns: Vec<(Column, Marks)>) -> Self {
        let mut joint = Self::default();
        for (Column { name, kind, big_ints, nested }, marks) in columns {
            joint.nested.extend(nested.map(|nested| (name.clone(), nested)));
            joint.decisions.insert(name, Decision { kind, decimal: marks.decimal, order: marks.date_order, big_ints });
        }
        joint
    }
}

impl Plan {
    pub fn new(columns: &Columns, first: usize, rules: &Rules) -> Self {
        let mut decisions = decisions(columns, rules.options.marks, rules);
        for decision in &mut decisions {
            decision.big_ints &= rules.options.big_ints_as_strings;
        }
        let source = |index: &usize| &columns.sources[*index];
        let (empty, mut kept): (Vec<_>, Vec<_>) =
            (first..decisions.len()).partition(|index| source(index).is_left_out(rules));
        if rules.options.flatten {
            kept.sort_by_key(|index| &source(index).path);
        }
        let are_json = kept.iter().filter(|index| decisions[**index].kind == Type::Json);
        let nested = are_json.filter_map(|index| Some((*index, source(index).nested.decide()?))).collect();
        Self { first, decisions, empty, kept, nested }
    }

    /// Takes the decisions that were made for all joined members. A column that is not among those is never sent.
    pub fn adopt(&mut self, joint: &JointPlan, columns: &Columns, rules: &Rules) {
        let names = columns.names(rules);
        self.decisions =
            names.iter().map(|name| joint.decisions.get(name).copied().unwrap_or(Decision::TEXT)).collect();
        self.nested =
            (0..).zip(&names).filter_map(|(index, name)| Some((index, joint.nested.get(name)?.clone()))).collect();
    }

    /// The indexes of the columns that the result has.
    pub fn kept(&self) -> impl Iterator<Item = usize> {
        self.kept.iter().copied()
    }

    pub fn left_out(&self) -> &[usize] {
        &self.empty
    }

    /// The columns of the result.
    pub fn describe(&self, columns: &Columns, rules: &Rules) -> Vec<Column> {
        let mut names = columns.names(rules);
        let column = |index: usize| {
            let Decision { kind, big_ints, .. } = self.decisions[index];
            Column { name: std::mem::take(&mut names[index]), kind, big_ints, nested: self.nested.get(&index).cloned() }
        };
        self.kept().map(column).collect()
    }

    /// The marks that each column was read with, where they make a difference.
    pub fn marks(&self, columns: &Columns) -> Vec<Marks> {
        let marks = |(source, decision): (&SourceColumn, &Decision)| {
            let under = source.stats.numbers.under(decision.decimal.unwrap_or(DecimalMark::Dot));
            let thousands = if decision.kind.is_number() { under.thousands.first() } else { None };
            Marks { decimal: decision.decimal, thousands, date_order: decision.order }
        };
        columns.sources.iter().zip(&self.decisions).map(marks).collect()
    }

    /// The marks that all columns agree on, where giving them as options would change nothing.
    ///
    /// ```text
    /// price;due          `decimal` is `,` for the file. `date_order` is not `dmy` for the file if another
    /// 1,50;31/12/2024    column has month-first dates.
    /// ```
    pub fn file_wide_marks(&self, columns: &Columns, rules: &Rules) -> Marks {
        let (given, each) = (rules.options.marks, self.marks(columns));
        let decided = decisions(columns, given, rules);
        let adopt = |marks: &mut Marks, proposed: Marks| {
            if decisions(columns, proposed, rules) == decided {
                *marks = proposed;
            }
        };
        let mut marks = given;
        let proposed = Marks { decimal: marks.decimal.or(agreed(&each, |marks| marks.decimal)), ..marks };
        adopt(&mut marks, proposed);
        let proposed = Marks { date_order: marks.date_order.or(agreed(&each, |marks| marks.date_order)), ..marks };
        adopt(&mut marks, proposed);
        // This option also changes how each cell is read, so no column may be in doubt or use a second mark.
        let is_mixed = |source: &SourceColumn| source.stats.numbers.under.iter().any(|under| under.thousands.is_mixed);
        let is_in_doubt =
            inferences(columns, given, rules).any(|inference| matches!(inference.doubt, Some(Doubt::Number(_))));
        if !is_in_doubt && !columns.sources.iter().any(is_mixed) {
            let proposed = Marks { thousands: marks.thousands.or(agreed(&each, |marks| marks.thousands)), ..marks };
            adopt(&mut marks, proposed);
        }
        marks
    }
}

/// One for each column. `given` is what the request's options say.
pub fn inferences<'c>(columns: &'c Columns, given: Marks, rules: &Rules) -> impl Iterator<Item = Inference> + use<'c> {
    let context = context(columns, given, rules);
    columns.sources.iter().map(move |source| context.decide(source))
}

pub fn context(columns: &Columns, given: Marks, rules: &Rules) -> Context {
    // One column has no delimiter, whichever it was read with.
    let delimiter = rules.traits.delimiter.as_deref().filter(|_| columns.sources.len() > 1);
    Context::new(given, &columns.sources, delimiter)
}

fn decisions(columns: &Columns, given: Marks, rules: &Rules) -> Vec<Decision> {
    inferences(columns, given, rules).map(|inference| inference.decision).collect()
}

/// The one mark that all the columns which have one share.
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
