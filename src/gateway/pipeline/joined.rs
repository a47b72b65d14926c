//! One table from those of several members: their rows under the columns of all, and one summary.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::table::{Announced, OpenTable, WholeTable};
use crate::gateway::output::Sink;
use crate::gateway::verify::Event;
use crate::model::column::Column;
use crate::model::labels::TableLabels;
use crate::model::limits::{Budget, Limit};
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};
use crate::model::report::ReadAs;
use crate::model::tidy::{Suggestion, Tidied};
use crate::model::warning::{Warning, WarningCode};
use crate::protocol::Summary;
use crate::value::text::{count, quoted};

pub struct JoinedTable {
    table: OpenTable,
    columns: Vec<JoinedColumn>,
    /// The index of each, by its name.
    places: HashMap<String, usize>,
    most_rows: u64,
    /// Whose rows are coming, and whether its table has begun.
    member: Rc<str>,
    has_begun: bool,
    /// What the survey has said, and then what the members add.
    summary: Summary,
    /// What the members agree on of their layout. `None` before the first.
    layout: Option<ReadAs>,
}

struct JoinedColumn {
    column: Column,
    first_with: Option<Rc<str>>,
    /// The first member that lacks it, and how many do.
    without: Option<(Rc<str>, u64)>,
    /// Each unit that a member gives it, up to two, with the first such member.
    units: BTreeMap<String, Rc<str>>,
}

impl JoinedTable {
    /// `announced` and `summary` are what the survey ended with.
    pub fn new(
        announced: Announced,
        summary: Summary,
        budget: &Budget,
        options: &Options,
        sink: &mut dyn Sink,
    ) -> Result<Self> {
        let joined = |column| JoinedColumn { column, first_with: None, without: None, units: BTreeMap::new() };
        let Summary { read_as, columns: marks, warnings, .. } = summary;
        Ok(Self {
            columns: announced.columns.iter().cloned().map(joined).collect(),
            places: announced.columns.iter().map(|column| column.name.clone()).zip(0..).collect(),
            table: OpenTable::new(Announced { position: None, ..announced }, budget.result(), options, sink)?,
            most_rows: budget.limits.rows,
            member: "".into(),
            has_begun: false,
            summary: Summary { read_as, columns: marks, warnings, ..Summary::default() },
            layout: None,
        })
    }

    /// Good and bad.
    pub fn rows_read(&self) -> u64 {
        self.table.rows_read()
    }

    /// `covers` is what is to be said of the sheets that were passed over in that member.
    pub fn expect_member(&mut self, name: &str, covers: Option<Tidied>) {
        (self.member, self.has_begun) = (name.into(), false);
        covers.into_iter().for_each(|covers| self.add_tidied(covers));
    }

    /// A preview is full, and there are further members.
    pub fn cut_short(&mut self) {
        self.summary.cut_short = true;
    }

    /// Takes what is about the member's table, and gives any other event back.
    pub fn accept<'e>(
        &mut self,
        event: Event<'e>,
        options: &Options,
        sink: &mut dyn Sink,
    ) -> Result<Option<Event<'e>>> {
        match event {
            Event::Table { columns, .. } => self.begin_member(&columns)?,
            Event::Reject(mut reject) => {
                reject.member = Some(self.member.as_ref().into());
                sink.reject(&reject)?;
                self.table.reject(reject);
            }
            Event::Rows(batch) => self.table.push(&batch, options)?,
            Event::TableEnd(summary) => self.add_summary(*summary),
            Event::Discard if self.has_begun => return Err(unlike_its_survey()),
            Event::Discard => {}
            Event::Progress(_)
            | Event::Written(_)
            | Event::CellsFollow
            | Event::Cells(_)
            | Event::Member { .. }
            | Event::Bytes(_) => return Ok(Some(event)),
        }
        if self.rows_read() > self.most_rows {
            return Err(Problem::over(Limit::Rows, "the members have too many rows between them"));
        }
        Ok(None)
    }

    /// A member that gave a table to the survey must give one now.
    pub fn check_member(&self) -> Result {
        if self.has_begun { Ok(()) } else { Err(unlike_its_survey()) }
    }

    fn begin_member(&mut self, own: &[Column]) -> Result {
        let place = |column: &Column| {
            self.places.get(&column.name).copied().filter(|place| self.columns[*place].column == *column)
        };
        let places = own.iter().map(place).collect::<Option<_>>().ok_or_else(unlike_its_survey)?;
        self.table.begin_member(&self.member, places);
        self.has_begun = true;
        // An empty list of records has no columns, and lacks none.
        let mut is_missing = vec![!own.is_empty(); self.columns.len()];
        for place in self.table.places() {
            is_missing[*place] = false;
            self.columns[*place].first_with.get_or_insert_with(|| self.member.clone());
        }
        for (column, _) in self.columns.iter_mut().zip(is_missing).filter(|(_, is_missing)| *is_missing) {
            column.without.get_or_insert_with(|| (self.member.clone(), 0)).1 += 1;
        }
        Ok(())
    }

    fn add_summary(&mut self, own: Summary) {
        match &mut self.layout {
            Some(agreed) => keep_agreed(agreed, &own.read_as),
            None => self.layout = Some(own.read_as),
        }
        for (index, unit) in own.units {
            let units = &mut self.columns[self.table.places()[index]].units;
            if units.len() < 2 {
                units.entry(unit).or_insert_with(|| self.member.clone());
            }
        }
        self.add_labels(own.labels);
        own.tidied.into_iter().for_each(|tidied| self.add_tidied(tidied));
        let all = &mut self.summary;
        all.warnings.extend(own.warnings.into_iter().map(|warning| warning.in_member(&self.member)));
        all.matching = all.matching.take().or(own.matching);
        all.cut_short |= own.cut_short;
        for new in own.suggestions {
            let is_known =
                all.suggestions.iter().any(|known| (&known.column, &known.options) == (&new.column, &new.options));
            if !is_known && all.suggestions.len() < Suggestion::MOST {
                all.suggestions.push(new);
            }
        }
    }

    /// There is one entry for each step and column, as for one file, and its rows are those of its first member.
    fn add_tidied(&mut self, new: Tidied) {
        let all = &mut self.summary.tidied;
        let of_step =
            all.partition_point(|known| known.step < new.step)..all.partition_point(|known| known.step <= new.step);
        let find = |column: &Option<String>| of_step.clone().find(|index| all[*index].column == *column);
        let is_full = of_step.len() >= Tidied::COLUMNS_PER_STEP;
        match find(&new.column).or_else(|| find(&None).filter(|_| is_full)) {
            Some(index) => all[index].count = all[index].count.saturating_add(new.count),
            None if is_full => all.insert(of_step.end, Tidied::new(new.step, new.count)),
            None => all.insert(of_step.end, Tidied { member: Some(self.member.as_ref().into()), ..new }),
        }
    }

    /// A column keeps the labels of the first member that has any for it.
    fn add_labels(&mut self, mut own: TableLabels) {
        for (index, &place) in self.table.places().iter().enumerate() {
            let later = own.take(index);
            let Some(first) = self.summary.labels.get(place) else {
                self.summary.labels.add(place, later);
                continue;
            };
            let known: HashMap<_, _> = first.of_values.iter().map(|(code, label)| (code, label)).collect();
            let differs = |(code, label): &&(String, String)| known.get(code).is_some_and(|known| *known != label);
            if let Some((code, label)) = later.of_values.iter().find(differs) {
                let [code, earlier, label, member] = [code.as_str(), known[code], label, &self.member].map(quoted);
                let what = format!("the code {code} stands for {label} in {member}, and for {earlier} before it");
                self.summary.warnings.add(self.columns[place].warning(WarningCode::Assumed, &self.member, &what));
            }
        }
        self.summary.labels.is_cut |= own.is_cut;
    }

    pub fn end(mut self) -> Result<WholeTable> {
        self.summary.read_as.extend(self.layout.unwrap_or_default());
        for (place, column) in self.columns.into_iter().enumerate() {
            self.summary.warnings.extend(column.of_missing().into_iter().chain(column.of_units()));
            if column.units.len() == 1 {
                self.summary.units.extend(column.units.into_keys().map(|unit| (place, unit)));
            }
        }
        self.table.end(self.summary)
    }
}

impl JoinedColumn {
    fn of_missing(&self) -> Option<Warning> {
        let (first, members) = self.without.as_ref()?;
        let has_it =
            self.first_with.as_ref().map(|name| format!(", though {} has it", quoted(name))).unwrap_or_default();
        let what = format!(
            "it is null in the rows of {}, since {} lacks it{has_it}",
            count(*members, "member"),
            quoted(first)
        );
        Some(self.warning(WarningCode::MissingColumns, first, &what).times(*members))
    }

    fn of_units(&self) -> Option<Warning> {
        let [(unit, member), (other_unit, other)] = Vec::from_iter(&self.units)[..] else { return None };
        let [unit, name, other_unit, other] = [unit.as_str(), member, other_unit, other].map(quoted);
        let what = format!("its unit is {unit} in {name} and {other_unit} in {other}, and no value was converted");
        Some(self.warning(WarningCode::Assumed, member, &what))
    }

    fn warning(&self, code: WarningCode, member: &str, what: &str) -> Warning {
        let name = &self.column.name;
        let warning = Warning::new(code, format_args!("column {}: {what}", quoted(name))).at(None, Some(name.clone()));
        Warning { member: Some(member.into()), ..warning }
    }
}

/// A guess may be sent back for all members only if each of them has made it.
pub fn keep_agreed(agreed: &mut ReadAs, other: &ReadAs) {
    agreed.retain(|option, value| other.get(option) == Some(value));
}

fn unlike_its_survey() -> Problem {
    Problem::parser_failed("gave different cells when it read the member a second time")
}
