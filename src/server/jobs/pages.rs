//! Some of a stored result's rows or rejects, in the form that is asked for.

use std::ops::Range;

use tokio::runtime::Handle;

use super::result::{Directory, StoredResult, StoredTable, damaged};
use crate::gateway::output::{self, JsonRows, SpillBuffer, SpillDir};
use crate::gateway::pipeline::Finished;
use crate::gateway::workers::Cancel;
use crate::jail::os;
use crate::model::column::Column;
use crate::model::limits::Budget;
use crate::model::options::{Options, Output};
use crate::model::problem::{Cause, Code, Document, Problem, Result};
use crate::model::report::{ColumnFacts, Report};
use crate::server::access::Pairs;
use crate::value::text::{listed, quoted};

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Rows,
    Rejects,
}

pub struct Page {
    pub part: Part,
    pub offset: u64,
    /// `table`, `limit` and those in [`Page::WRITING`].
    pub options: Options,
    /// The same as they were spelt, which shows the ones that were left out.
    pub given: Pairs,
    pub budget: Budget,
}

impl Page {
    /// The options that say how rows are written. Those of the submission hold unless they are given again.
    pub const WRITING: [&str; 3] = ["output", "formulas", "big_ints"];

    /// Blocks. It reads only the pages that hold the rows.
    pub fn encode(self, result: &StoredResult, dir: SpillDir<'_>, cancel: &Cancel) -> Result<(Finished, Output)> {
        let runtime = Handle::current();
        let directory = runtime.block_on(result.directory())?;
        let mut options = self.options;
        for (name, value) in &directory.defaults {
            if self.given.iter().all(|(given, _)| given != name) {
                options.set(name, value)?;
            }
        }
        let table = choose(&directory, options.table.as_deref())?;
        let mut report: Report =
            table.map_or(Ok(Report::default()), |table| runtime.block_on(result.json(table.report)))?;
        let (stream, all) = match (self.part, table) {
            (Part::Rows, Some(table)) => (&table.rows, 0..table.rows.index.rows()),
            (Part::Rows, None) => return Err(damaged()),
            (Part::Rejects, _) => (&directory.rejects, own_rejects(&directory, table)),
        };
        let start = all.start.saturating_add(self.offset).min(all.end);
        let rows = start..start.saturating_add(options.limit.unwrap_or(u64::MAX)).min(all.end);

        let mut columns = stream.index.columns.clone();
        columns.iter_mut().for_each(|column| column.big_ints &= options.big_ints_as_strings);
        options.row_numbers = directory.has_row_numbers;
        if self.part == Part::Rejects {
            if table.is_none() {
                let problem: Document = runtime.block_on(result.json(result.footer.summary))?;
                report.reject_count = problem.reject_count.unwrap_or(0);
            }
            describe_rejects(&mut report, &columns, all.end - all.start);
        }
        report.columns.iter_mut().zip(&columns).for_each(|(facts, column)| facts.kind = column.kind);

        let (output, most_bytes) = (options.output.unwrap_or_default(), self.budget.result());
        let mut encoder = match (self.part, output) {
            (Part::Rejects, Output::Json) => {
                let head = format!(
                    "{{\"reject_count\":{},\"total\":{},\"rejects\":[",
                    report.reject_count,
                    all.end - all.start
                );
                Box::new(JsonRows::after(head, &columns, SpillBuffer::new(dir, 0, most_bytes)))
            }
            _ => output::encoder(&columns, &options, dir, most_bytes)?,
        };
        let copied = match output {
            Output::Schema => Ok(()),
            _ => result.read_rows(stream, rows, cancel, |rows| encoder.write(rows)),
        };
        // With long names they take as much as the encoder is about to.
        drop((directory, columns));
        let ended = copied.and_then(|()| encoder.end_rows());
        if result.is_bulky() {
            os::trim_heap();
        }
        let payload = ended.and_then(|()| encoder.finish(&report)).map_err(|mut problem| {
            if let Cause::OverLimit(overrun) = &mut problem.cause {
                overrun.is_pageable = true;
            }
            problem.under(self.budget)
        })?;
        Ok((Finished { report, payload }, output))
    }
}

/// By its exact name, else by its position. A refused job has no tables.
fn choose<'d>(directory: &'d Directory, wanted: Option<&str>) -> Result<Option<&'d StoredTable>> {
    let tables = &directory.tables;
    let Some(wanted) = wanted.filter(|_| !tables.is_empty()) else { return Ok(tables.first()) };
    let named = tables.iter().find(|table| table.name.as_deref() == Some(wanted));
    let placed = || tables.iter().find(|table| wanted.parse() == Ok(table.position.unwrap_or(1)));
    named.or_else(placed).map(Some).ok_or_else(|| {
        let names = listed(tables.iter().map(|table| table.name.as_deref().unwrap_or("1")));
        let remedy = "submit the file with `table=*` to read them all";
        Problem::new(Code::TableNotFound, format_args!("this job read {names} and not {}; {remedy}", quoted(wanted)))
    })
}

fn own_rejects(directory: &Directory, table: Option<&StoredTable>) -> Range<u64> {
    let mut by_table = directory.rejects_by_table.iter();
    let own =
        table.filter(|_| directory.tables.len() > 1).and_then(|table| by_table.find(|(of, _)| *of == table.position));
    own.map_or(0..directory.rejects.index.rows(), |(_, rejects)| rejects.clone())
}

/// Makes a table's report one of its rejects, of which a bad row may have several.
fn describe_rejects(report: &mut Report, columns: &[Column], count: u64) {
    let facts =
        |column: &Column| ColumnFacts { name: column.name.clone(), kind: column.kind, ..ColumnFacts::default() };
    *report = Report {
        file: std::mem::take(&mut report.file),
        complete: true,
        columns: columns.iter().map(facts).collect(),
        row_count: Some(count),
        reject_count: report.reject_count,
        ..Report::default()
    };
}
