//! What the steps have met in a column's cells. Like the other statistics, it merges.

use serde::{Deserialize, Serialize};

use crate::model::tidy::Step;
use crate::value::datetime::DateTime;
use crate::value::marks::DateOrder;
use crate::worker::table::infer::stats::Tally;

pub const PERCENT: &str = "%";

#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct TidyStats {
    /// For each step, the cells that it reads otherwise.
    changed: [Tally; Step::COUNT],
    /// The first that stood beside a number, how many numbers had one, and whether they differ.
    pub unit: Option<String>,
    pub with_unit: u64,
    pub has_two_units: bool,
    /// Whole numbers with no unit: those like `+5`, and those like `(5)` or `5-`.
    pub pluses: u64,
    pub odd_minuses: u64,
    pub has_minus: bool,
    /// Cells like `2e3`, and like `20240131`. What they are depends on the rest of the column.
    pub exponents: Tally,
    pub compact_dates: Tally,
    /// Of the dates with a year of two digits: the latest day in each order, and whether any has hyphens.
    pub latest_days: [Option<i64>; 3],
    pub has_hyphens: bool,
    pub has_yes: bool,
}

impl TidyStats {
    pub fn changed(&self, step: Step) -> Tally {
        self.changed[step as usize]
    }

    pub fn count(&mut self, step: Step, row: u32) {
        self.changed[step as usize].add(row);
    }

    pub fn is_percentage(&self) -> bool {
        self.unit.as_deref() == Some(PERCENT)
    }

    pub fn currency(&self) -> Option<&str> {
        self.unit.as_deref().filter(|unit| *unit != PERCENT)
    }

    pub fn add_unit(&mut self, unit: &str, cells: u64) {
        self.has_two_units |= *self.unit.get_or_insert_with(|| unit.into()) != unit;
        self.with_unit += cells;
    }

    pub fn add_short_year(&mut self, date: &DateTime, has_hyphens: bool) {
        for (latest, order) in self.latest_days.iter_mut().zip(DateOrder::ALL) {
            *latest = date.days(order).max(*latest);
        }
        self.has_hyphens |= has_hyphens;
    }

    /// The pattern names every field, so that a new one cannot be forgotten.
    pub fn merge(&mut self, other: &Self) {
        let Self {
            changed,
            unit,
            with_unit,
            has_two_units,
            pluses,
            odd_minuses,
            has_minus,
            exponents,
            compact_dates,
            latest_days,
            has_hyphens,
            has_yes,
        } = other;
        self.changed.iter_mut().zip(changed).for_each(|(ours, theirs)| ours.merge(*theirs));
        unit.iter().for_each(|unit| self.add_unit(unit, *with_unit));
        self.has_two_units |= has_two_units;
        self.pluses += pluses;
        self.odd_minuses += odd_minuses;
        self.has_minus |= has_minus;
        self.exponents.merge(*exponents);
        self.compact_dates.merge(*compact_dates);
        self.latest_days.iter_mut().zip(latest_days).for_each(|(ours, theirs)| *ours = (*theirs).max(*ours));
        self.has_hyphens |= has_hyphens;
        self.has_yes |= has_yes;
    }

    /// Every tally whose first cell a report can quote.
    pub fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        self.changed.iter_mut().chain([&mut self.exponents, &mut self.compact_dates])
    }
}
