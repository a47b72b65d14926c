//! Reading another table than the default: past a cover sheet for `tidy`, or the only one that matches a schema.
//!
//! A worker says whether the table that it read is a cover, or does not match. Each further table gets a fresh worker,
//! and all of them share the job's limits.

use super::Ingestion;
use super::offer::Parsed;
use super::report::name_at;
use super::table::WholeTable;
use crate::model::catalog::Parser;
use crate::model::problem::{Code, Problem, Result};
use crate::model::remedy::Remedy;
use crate::model::report::Entry;
use crate::model::tidy::{Step, Suggestion, Tidied};
use crate::model::warning::{Warning, WarningCode};
use crate::protocol::{Findings, Listed};
use crate::value::text::{clip, quoted};

/// Each costs opening the file again.
const MOST_TABLES_TRIED: usize = 8;

/// What one parser made of a file.
pub type Read<'c> = (&'c Parser, Parsed, Findings);

/// What a worker is asked for, in place of what the request says.
#[derive(Default)]
pub struct Choice {
    pub table: Option<String>,
    /// Only the header is wanted.
    pub is_a_glance: bool,
}

impl Ingestion<'_> {
    /// `parse` has the file read once, by `self.choice`.
    pub(super) fn choose<'c>(&mut self, mut parse: impl FnMut(&mut Self) -> Result<Read<'c>>) -> Result<Read<'c>> {
        // A joined member's table was chosen when it was surveyed.
        if self.joined.is_some() {
            return parse(self);
        }
        let (options, warnings) = (self.request.options, self.warnings.clone());
        let first = parse(self);
        let again = &mut |ingestion: &mut Self, choice| {
            ingestion.sink.restart()?;
            (ingestion.choice, ingestion.warnings) = (choice, warnings.clone());
            parse(ingestion)
        };
        match first {
            Err(problem) if problem.matching.is_some() && options.table.is_none() && options.range.is_none() => {
                self.read_the_one_that_matches(problem, again)
            }
            Ok(read) if options.tidy.has(Step::Table) => self.pass_over_covers(read, again),
            other => other,
        }
    }

    /// Returns what it is given, unless that is a cover and a later sheet is none.
    fn pass_over_covers<'c>(
        &mut self,
        read: Read<'c>,
        again: &mut impl FnMut(&mut Self, Choice) -> Result<Read<'c>>,
    ) -> Result<Read<'c>> {
        let cover = table_of(&read).filter(|table| self.may_pass_over(table, &read.2));
        let Some(first) = cover.and_then(WholeTable::position) else { return Ok(read) };
        let (_, parsed, findings) = read;
        drop(parsed);
        let (entries, mut covers) = (Listed::entries(&findings.tables, None), 1);
        for position in visible_after(&findings.tables, first).take(MOST_TABLES_TRIED) {
            let mut read = match again(self, Choice { table: Some(option_for(&entries, position)), is_a_glance: false })
            {
                // A sheet that does not match the schema is no better than the cover, which did.
                Err(problem) if problem.matching.is_some() => continue,
                other => other?,
            };
            match table_of(&read).map(WholeTable::is_cover) {
                None => {}
                Some(true) => covers += 1,
                Some(false) => {
                    let example = name_at(&findings.tables, Some(first)).map(|name| clip(name, Tidied::TEXT_LENGTH));
                    self.covers = Some(Tidied { example, ..Tidied::new(Step::Table, covers) });
                    read.2.warnings.extend(others_unread(&findings, position));
                    return Ok(read);
                }
            }
        }
        again(self, Choice::default())
    }

    /// `mismatch` is the default table's. It stands if no other table matches, if several do, or if one cannot be read.
    fn read_the_one_that_matches<'c>(
        &mut self,
        mut mismatch: Problem,
        again: &mut impl FnMut(&mut Self, Choice) -> Result<Read<'c>>,
    ) -> Result<Read<'c>> {
        let entries = mismatch.tables.clone();
        let others = || entries.iter().filter(|entry| !entry.hidden && !entry.selected);
        let Some(default) = entries.iter().find(|entry| entry.selected && others().count() <= MOST_TABLES_TRIED) else {
            return Err(mismatch);
        };
        let choice =
            |entry: &Entry, is_a_glance| Choice { table: Some(option_for(&entries, entry.position)), is_a_glance };
        let mut matched = Vec::new();
        for entry in others() {
            match again(self, choice(entry, true)) {
                Ok(read) => matched.extend(table_of(&read).is_some_and(WholeTable::is_matched).then_some(entry)),
                Err(problem) if problem.matching.is_some() || problem.code() == Code::Empty => {}
                Err(problem) if problem.is_transient() => return Err(problem),
                Err(_) => return Err(mismatch),
            }
        }
        let [only] = matched[..] else {
            let remedy = |entry: &Entry| {
                Remedy::new(format_args!("Read {}", quoted(&entry.name)), "table", option_for(&entries, entry.position))
            };
            mismatch.remedies.extend(matched.into_iter().map(remedy));
            return Err(mismatch);
        };
        let mut read = again(self, choice(only, false))?;
        let (default, only) = (quoted(&default.name), quoted(&only.name));
        let message =
            format!("the table {default} does not match the schema, so {only} was read; set `table` to choose");
        read.2.warnings.add(Warning::new(WarningCode::OtherTables, message));
        Ok(read)
    }

    pub(super) fn suggest_passing_over(&self, table: &WholeTable, findings: &Findings) -> Option<Suggestion> {
        let has_others = findings.warnings.iter().any(|warning| warning.code == WarningCode::OtherTables);
        let is_due = !self.request.options.tidy.any() && has_others && self.may_pass_over(table, findings);
        let name = quoted(name_at(&findings.tables, table.position()).filter(|_| is_due)?);
        Some(Suggestion::new(
            None,
            format_args!("the sheet {name} looks like a cover, and could be passed over"),
            &[Step::Table],
        ))
    }

    fn may_pass_over(&self, table: &WholeTable, findings: &Findings) -> bool {
        let options = self.request.options;
        let has_next =
            table.position().is_some_and(|position| visible_after(&findings.tables, position).next().is_some());
        table.is_cover() && has_next && options.table.is_none() && options.range.is_none()
    }
}

/// Positions count from 1.
fn visible_after(tables: &[Listed], position: usize) -> impl Iterator<Item = usize> {
    tables.iter().zip(1..).skip(position).filter(|(table, _)| !table.hidden).map(|(_, position)| position)
}

fn table_of<'r>((_, parsed, _): &'r Read<'_>) -> Option<&'r WholeTable> {
    if let Parsed::Tables(tables) = parsed { tables.first() } else { None }
}

/// A parser looks for a name before a position, so a position is no use where it is also some table's name.
pub(super) fn option_for(tables: &[Entry], position: usize) -> String {
    let number = position.to_string();
    if tables.iter().any(|table| table.name == number) { tables[position - 1].name.clone() } else { number }
}

/// A parser warns of other tables only when it has chosen by itself, so what it said of the cover is said again.
fn others_unread(findings: &Findings, chosen: usize) -> Option<Warning> {
    let said = findings.warnings.iter().find(|warning| warning.code == WarningCode::OtherTables)?;
    let remedy = |position: usize| {
        let name = &findings.tables[position - 1].name;
        said.remedies.iter().find(|remedy| remedy.options.get("table").is_some_and(|table| table == name))
    };
    // Its remedies name the tables that have data, as far as there is room for them.
    let is_listed_whole = (1..Remedy::MOST).contains(&said.remedies.len());
    let others: Vec<_> = visible_after(&findings.tables, chosen)
        .filter(|position| !is_listed_whole || remedy(*position).is_some())
        .collect();
    let [chosen, other] = [chosen, *others.first()?].map(|position| quoted(&findings.tables[position - 1].name));
    let message =
        format!("only the table {chosen} was read, but the file has others, such as {other}; set `table` to choose");
    Some(Warning::new(WarningCode::OtherTables, message).remedies(others.into_iter().filter_map(remedy).cloned()))
}
