//! A second opinion: another module reads each table that was accepted, and the cells are compared before typing.
//!
//! The first reader's worker lists its cells beside its rows, and they wait in a [`Record`]. The second reader's worker
//! lists its own, which go through a [`Comparison`] as they come, and `judge` weighs each pair.

mod comparison;
mod judge;
mod record;

use std::os::fd::AsFd;

use self::comparison::{Comparison, Difference, Method, Tally};
pub use self::record::Record;
use super::Ingestion;
use super::choice::option_for;
use super::table::WholeTable;
use crate::gateway::intake::Upload;
use crate::gateway::verify::{self, Conclusion, Event, NoChecker};
use crate::model::catalog::{Family, Format, Parser};
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};
use crate::model::report::CrossCheck;
use crate::model::warning::{Warning, WarningCode};
use crate::protocol::listing::Listing;
use crate::protocol::{Findings, Listed, ParseTask};
use crate::value::text::grouped;

/// What a cross-check adds to one table's report.
#[derive(Clone)]
pub struct Opinion {
    pub facts: CrossCheck,
    pub warning: Option<Warning>,
}

impl Opinion {
    pub fn none(reader: Option<String>, why: String) -> Self {
        Self { facts: CrossCheck { reader, cells: 0, complete: false, not_compared: Some(why) }, warning: None }
    }

    fn of(tally: Tally, first: &Parser, reader: String) -> Self {
        let warning = tally.first_difference.map(|Difference { row, column, seen: [seen_first, seen_second] }| {
            let message = format!(
                "in row {}, column {}, the {} parser read {seen_first}, and {reader} read {seen_second}; \
                 look at that cell in the program that wrote the file",
                grouped(row.into()),
                grouped(column.into()),
                first.manifest.name,
            );
            Warning::new(WarningCode::ReadersDisagree, message).at(Some(row), None).times(tally.differences)
        });
        let complete = tally.gap.is_none();
        Self {
            facts: CrossCheck { reader: Some(reader), cells: tally.cells, complete, not_compared: tally.gap },
            warning,
        }
    }
}

impl Ingestion<'_> {
    /// Whether the next worker is to list its cells.
    pub(super) fn is_cross_checked(&self) -> bool {
        self.request.options.cross_check && self.part.is_none() && !self.choice.is_a_glance
    }

    /// Gets an opinion on each of the tables that `first` has just read from `file`.
    pub(super) fn cross_check(
        &mut self,
        first: &Parser,
        file: &Upload,
        tables: &[WholeTable],
        findings: &Findings,
    ) -> Result {
        let Some(record) = self.record.take() else { return Ok(()) };
        let (mut replay, sections) = record.replay()?;
        let generation = self.generation.clone();
        let second = self.request.second_reader.or(generation.catalog.second_opinion());
        let entries = Listed::entries(&findings.tables, None);
        // Like a second pass, the second reader has fuel of its own.
        let mut fuel = self.budget.fuel();
        for (table, section) in tables.iter().zip(sections) {
            let format = table.format();
            let reads_it = |second: &&Parser| !second.is_second_opinion() || second.manifest.format(format).is_some();
            let Some(second) = second.filter(reads_it) else {
                self.opinions.push(Opinion::none(None, format!("there is no second reader for {format}")));
                continue;
            };
            let is_sheet = |parser: &Parser| parser.manifest.format(format).is_some_and(is_workbook);
            let cut_short = match () {
                _ if table.is_cut_short() => Some("a preview read only the first rows"),
                _ if !section.is_whole => {
                    Some("the table's cells pass the `result` limit, so later ones were left out")
                }
                _ => None,
            };
            let method = Method {
                by_number: is_sheet(first) && is_sheet(second),
                forgives: second.is_second_opinion(),
                cut_short,
            };
            let entry = table.position().and_then(|position| entries.get(position.checked_sub(1)?));
            // Readers may list a file's tables differently, so a name is better than a position, unless several have it.
            let wanted = entry.map(|entry| match entries.iter().filter(|other| other.name == entry.name).count() {
                1 if entry.name != "*" => entry.name.clone(),
                _ => option_for(&entries, entry.position),
            });
            let options = self.options_for_second(second.manifest.format(format), wanted, findings)?;
            let task = ParseTask {
                options,
                size: file.bytes,
                budget: self.budget,
                fuel,
                part: None,
                listing: Some(Listing::Alone),
            };
            replay.enter(&section)?;
            let mut comparison = Comparison::new(&mut replay, method);
            let reader = reader_name(second, is_sheet(second));
            let opinion = match self.read_again(second, file, &task, &mut comparison, &mut fuel) {
                Err(_) if comparison.is_over() => Opinion::of(comparison.into_tally(), first, reader),
                Ok(()) => Opinion::of(comparison.into_tally(), first, reader),
                Err(problem) if problem.is_transient() => return Err(problem),
                Err(problem) => {
                    let why = format!("{reader} did not read the table: {}", problem.cause);
                    Opinion::none(Some(reader), why)
                }
            };
            self.request.cancel.check()?;
            self.opinions.push(opinion);
        }
        self.usage.fuel = self.usage.fuel.max(self.budget.fuel() - fuel);
        Ok(())
    }

    /// The first reader's table and dialect, whether those were given or guessed.
    fn options_for_second(
        &self,
        format: Option<&Format>,
        table: Option<String>,
        findings: &Findings,
    ) -> Result<Options> {
        let given = self.request.options;
        let mut options = Options {
            filename: given.filename.clone(),
            format: format.map(|format| format.name.clone()),
            table,
            header: given.has_header(),
            dialect: given.dialect.clone(),
            parser: given.parser.clone(),
            labels: given.labels,
            ignore_active: true,
            ..Options::default()
        };
        for (name, value) in &findings.read_as {
            let value = value.as_str().map_or_else(|| value.to_string(), Into::into);
            match name.strip_prefix("parser.") {
                Some(own) => drop(options.parser.insert(own.into(), value)),
                None => drop(options.set(name, &value)?),
            }
        }
        Ok(options)
    }

    /// Runs the second reader to the end of its table, or until the comparison is over, and takes what it burns from `fuel`.
    fn read_again(
        &self,
        second: &Parser,
        file: &Upload,
        task: &ParseTask,
        comparison: &mut Comparison<'_>,
        fuel: &mut u64,
    ) -> Result {
        self.check_deadline()?;
        let worker = self.request.workers.parse(&self.generation, second, task, file.as_fd())?;
        self.request.cancel.watch(&worker);
        let mut has_table = false;
        let accept = &mut |event: Event<'_>| {
            self.check_deadline()?;
            match event {
                Event::CellsFollow => has_table = true,
                Event::Cells(cells) => cells.iter().try_for_each(|cell| comparison.push(Some(&cell)))?,
                Event::Progress(_) => {}
                _ => return Err(Problem::parser_failed("took the file for an archive")),
            }
            // This only stops the worker.
            if comparison.is_over() { Err(Problem::internal("no more cells are wanted")) } else { Ok(()) }
        };
        let finish = verify::read_reply(worker.output(self.deadline()), second, task, &mut NoChecker, accept)?;
        let Some(finish) = finish else { return Err(worker.why_it_died(self.request.cancel)) };
        *fuel = fuel.saturating_sub(finish.fuel);
        match finish.conclusion {
            Conclusion::Read(_) if has_table => comparison.push(None),
            Conclusion::Refused(problem) => Err(problem),
            _ => Err(Problem::parser_failed("declined the file")),
        }
    }
}

fn is_workbook(format: &Format) -> bool {
    format.family == Some(Family::Workbook)
}

fn reader_name(second: &Parser, is_sheet: bool) -> String {
    match (second.is_second_opinion(), is_sheet) {
        (true, true) => "calamine".into(),
        (true, false) => "the csv crate".into(),
        (false, _) => format!("the other parser ({})", second.manifest.name),
    }
}
