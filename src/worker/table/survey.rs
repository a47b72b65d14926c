//! The survey of an archive's members, which decides the types that hold over all of them.
//!
//! Each member has a worker of its own. That adds the member's statistics to those of the members before it, by the
//! columns' names, and decides as it would for one file. So the last worker's decisions are those for the whole.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::bind::Binding;
use super::body::{Body, Typing, Work};
use super::columns::Columns;
use super::infer::plan::{Plan, as_options, inferences};
use super::infer::warnings::doubts_of_members;
use super::summary::End;
use super::{Rules, Traits};
use crate::model::column::Column;
use crate::model::limits::Limit;
use crate::model::nested::Nested;
use crate::model::problem::{Problem, Result};
use crate::protocol::{Summary, Survey};

/// What the members so far have shown.
#[derive(Default, Serialize, Deserialize)]
struct Joint {
    /// Each has its name in the result. Their rows are numbered on from one member to the next.
    columns: Columns,
    /// For each member, what has been added to the numbers of its rows.
    starts: Vec<u32>,
    last_row: u32,
    delimiters: BTreeSet<Option<String>>,
    /// Under a schema, for each field: whether its first datetime has an offset.
    zoned: Vec<Option<bool>>,
}

impl Body {
    /// The columns of this member and those before it, and what there is to say of them.
    pub fn survey(&self, earlier: Option<&str>, end: End, work: &Work<'_>) -> Result<(Vec<Column>, Summary)> {
        let Work { rules, columns: own, pass, .. } = work;
        let resumed = earlier.map_or_else(|| Ok(Joint::default()), serde_json::from_str);
        let mut joint = resumed.map_err(|_| Problem::parser_failed("left a survey that cannot be read"))?;
        let mut summary = self.summary(end, own, rules)?;
        let (columns, doubts) = match &self.typing {
            Typing::Declared(binding) => (joint.add_bound(binding, rules), Vec::new()),
            Typing::Inferred(plan) => {
                joint.add(own, plan, rules)?;
                let (columns, rules) = (&joint.columns, &joint.rules(rules));
                let plan = Plan::new(columns, 0, rules);
                summary.read_as = as_options(plan.file_wide_marks(columns, rules));
                summary.columns = plan.marks(columns).into_iter().map(as_options).collect();
                (plan.describe(columns, rules), doubts_of_members(columns, &joint.starts, rules))
            }
        };
        let state = serde_json::to_string(&joint).map_err(Problem::internal)?;
        if state.len() as u64 > rules.limits.survey_bytes() {
            return Err(Problem::over(Limit::Memory, "the members have too many columns between them to be joined"));
        }
        let survey = Some(Survey { state, is_steady: pass.is_steady(), doubts });
        let Summary { read_as, columns: marks, matching, is_cover, .. } = summary;
        Ok((columns, Summary { read_as, columns: marks, matching, is_cover, survey, ..Summary::default() }))
    }
}

impl Joint {
    fn add(&mut self, own: &Columns, plan: &Plan, rules: &Rules) -> Result {
        let start = self.last_row;
        self.starts.push(start);
        self.delimiters.insert(rules.traits.delimiter.clone());
        let places: HashMap<_, _> =
            self.columns.sources.iter().map(|source| source.name.clone()).zip(0_usize..).collect();
        let (names, alone) = (own.names(rules), Vec::from_iter(inferences(own, rules.options.marks, rules)));
        for index in plan.kept() {
            let mut source = own.sources[index].clone();
            source.name = Some(names[index].clone());
            // The joined columns stand in the order in which they were first seen.
            source.path.clear();
            self.last_row = self.last_row.max(source.shift(start));
            if alone[index].doubt.is_none() {
                source.clues.marks_alone.add(alone[index].decision.decimal);
                source.clues.orders_alone.add(alone[index].decision.order);
            }
            match places.get(&source.name) {
                Some(place) => self.columns.sources[*place].merge(source),
                None => self.columns.sources.push(source),
            }
        }
        let parts: usize = self.columns.sources.iter().map(|source| source.nested.parts()).sum();
        if self.columns.sources.len() as u64 > rules.limits.columns || parts > Nested::MOST_PARTS {
            return Err(Problem::over(Limit::Columns, "the members have too many columns between them"));
        }
        Ok(())
    }

    /// A schema leaves only this open, and the first datetime in any member decides it.
    fn add_bound(&mut self, binding: &Binding, rules: &Rules) -> Vec<Column> {
        self.zoned.resize(binding.width(), None);
        self.zoned.iter_mut().zip(&binding.zoned).for_each(|(ours, theirs)| *ours = ours.or(*theirs));
        let fields = rules.options.schema.iter().flat_map(|schema| &schema.fields);
        let kinds = fields.zip(&self.zoned).map(|(field, zoned)| field.result_type(*zoned == Some(true)));
        binding.describe(rules).into_iter().zip(kinds).map(|(column, kind)| Column { kind, ..column }).collect()
    }

    /// A delimiter is evidence of the decimal mark only if all members have it.
    fn rules(&self, own: &Rules) -> Rules {
        let delimiter = self.delimiters.first().filter(|_| self.delimiters.len() == 1).cloned().flatten();
        Rules::new(Traits { delimiter, ..Traits::default() }, &own.options, own.limits)
    }
}
