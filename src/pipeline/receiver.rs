//! One table's rows on their way in: counted against the budgets, and encoded.

use std::sync::Arc;

use arrow_array::Int64Array;
use arrow_buffer::Buffer;

use super::{Finished, Request, vet};
use crate::catalog::Format;
use crate::limits::{Limit, Limits};
use crate::options::Options;
use crate::output::{self, Encoder, Place};
use crate::problem::{Code, Problem, Result};
use crate::report::{ColumnFacts, Reject, Report};
use crate::rows::{self, Column, ROW_NUMBER, Type, lie};
use crate::text::{count, grouped};
use crate::warning::{Warning, WarningCode};
use crate::wire::Summary;

pub struct Receiver {
    format: String,
    position: Option<usize>,
    /// As the worker sends them, without `_row`.
    columns: Vec<Column>,
    nulls: Vec<u64>,
    limits: Limits,
    encoder: Box<dyn Encoder>,
    rows: u64,
    last_number: u32,
    held_bytes: u64,
    max_bytes: u64,
    rejects: Vec<Reject>,
    reject_count: u64,
}

/// A table that has come in whole.
pub struct Received {
    pub format: String,
    pub position: Option<usize>,
    table: Receiver,
    summary: Summary,
}

impl Receiver {
    pub fn new(
        format: &Format,
        position: Option<usize>,
        columns: Vec<Column>,
        max_bytes: u64,
        request: &Request<'_>,
    ) -> Result<Self> {
        vet::columns(&columns, &request.limits, request.options)?;
        let place = Place {
            folder: request.destination.unwrap_or(request.temp_dir),
            is_destination: request.destination.is_some(),
        };
        let encoder = output::encoder(&with_row_number(&columns, request.options), request.options, place, max_bytes)?;
        Ok(Self {
            format: format.name.clone(),
            position,
            nulls: vec![0; columns.len()],
            held_bytes: columns.iter().map(|column| column.name.len() as u64 + 256).sum(),
            columns,
            limits: request.limits,
            encoder,
            rows: 0,
            last_number: 0,
            max_bytes,
            rejects: Vec::new(),
            reject_count: 0,
        })
    }

    pub fn rows(&mut self, frame: Buffer, options: &Options) -> Result {
        let frame_bytes = frame.len() as u64;
        let mut batch = rows::decode(frame, &self.columns, &self.limits)?;
        if batch.numbers[0] <= self.last_number || !batch.numbers.is_sorted_by(|a, b| a < b) {
            return Err(lie("row numbers do not rise"));
        }
        self.last_number = batch.numbers[batch.rows() - 1];
        let wanted = options.limit.map_or(u64::MAX, |limit| limit.saturating_sub(self.rows));
        self.rows += batch.rows() as u64;
        self.check_count(options)?;
        self.nulls.iter_mut().zip(&batch.arrays).for_each(|(nulls, array)| *nulls += array.null_count() as u64);
        if wanted == 0 {
            return Ok(());
        }
        self.hold(frame_bytes)?;
        if wanted < batch.rows() as u64 {
            batch = batch.first(wanted as usize);
        }
        if options.row_numbers {
            batch.arrays.insert(
                0,
                Arc::new(Int64Array::from_iter_values(batch.numbers.iter().map(|number| i64::from(*number)))),
            );
        }
        self.encoder.write(&batch)
    }

    pub fn rejects(&mut self, rejects: Vec<Reject>, options: &Options) -> Result {
        self.reject_count += rejects.len() as u64;
        self.rejects.extend(rejects.into_iter().take(Reject::LISTED - self.rejects.len()).map(vet::reject));
        self.check_count(options)
    }

    fn check_count(&self, options: &Options) -> Result {
        match self.rows + self.reject_count {
            read if options.preview.is_some_and(|preview| read > preview) => Err(lie("a preview is too long")),
            read if read > self.limits.rows => Err(Problem::over(Limit::Rows, "the table has too many rows")),
            _ => Ok(()),
        }
    }

    fn hold(&mut self, bytes: u64) -> Result {
        self.held_bytes += bytes;
        if self.held_bytes > self.max_bytes {
            return Err(Problem::over(Limit::Result, "the rows are too large, counting their empty cells"));
        }
        Ok(())
    }

    pub fn end(self, summary: Summary, options: &Options) -> Result<Received> {
        if summary.cut_short && options.preview.is_none() {
            return Err(lie("it stopped early, and no preview was asked for"));
        }
        let summary = vet::summary(summary, self.columns.len())?;
        Ok(Received { format: self.format.clone(), position: self.position, table: self, summary })
    }

    /// Refuses the file for its bad rows, or warns that they were skipped.
    fn judge_rejects(&self, options: &Options) -> Result<Option<Warning>> {
        let Some(first) = self.rejects.first() else { return Ok(None) };
        let cause = format!(
            "{}, the first in row {}: {}",
            count(self.reject_count, "bad row"),
            grouped(first.row.into()),
            first.message
        );
        let remedy = match options.max_bad_rows {
            _ if !options.skip_bad_rows => "Mend the file, or set `on_bad_row` to skip",
            Some(most) if self.reject_count > most => "That is more than `max_bad_rows`: mend the file, or raise it",
            _ => {
                let warning = Warning::new(WarningCode::BadRows, format_args!("skipped {cause}"));
                return Ok(Some(warning.at(Some(first.row), None).times(self.reject_count)));
            }
        };
        let mut problem = Problem::new(Code::Malformed, format_args!("the file has {cause}. {remedy}"))
            .at(Some(first.row), first.column.clone());
        (problem.rejects, problem.reject_count) = (self.rejects.clone(), Some(self.reject_count));
        Err(problem)
    }
}

impl Received {
    /// What it takes of the `result` limit.
    pub fn bytes(&self) -> u64 {
        self.table.held_bytes.max(self.table.encoder.bytes())
    }

    /// Fills in the part of `report` that is about this table.
    pub fn finish(self, mut report: Report, options: &Options) -> Result<Finished> {
        let Self { table, summary, .. } = self;
        report.warnings.extend(summary.warnings);
        report.warnings.extend(table.judge_rejects(options)?);
        if let Some(warning) = report.warnings.iter().find(|warning| options.fails_on(warning.code)) {
            let detail = format!("{}. `fail_on` makes this {} warning a refusal", warning.message, warning.code);
            return Err(Problem::new(Code::Malformed, detail).at(warning.row, warning.column.clone()));
        }
        report.read_as.extend(summary.read_as);
        report.complete = !summary.cut_short;
        report.row_count = if summary.cut_short { summary.stated_rows } else { Some(table.rows) };
        (report.rejects, report.reject_count) = (table.rejects, table.reject_count);
        let row_number = options.row_numbers.then(|| (0, Default::default()));
        let facts = row_number.into_iter().chain(table.nulls.into_iter().zip(summary.columns));
        let columns = with_row_number(&table.columns, options).into_iter().zip(facts);
        report.columns = columns
            .map(|(Column { name, kind, .. }, (nulls, read_as))| ColumnFacts { name, kind, nulls, read_as })
            .collect();
        Ok(Finished { payload: table.encoder.finish(&report)?, report })
    }
}

fn with_row_number(columns: &[Column], options: &Options) -> Vec<Column> {
    options.row_numbers.then(|| Column::new(ROW_NUMBER, Type::Int)).into_iter().chain(columns.iter().cloned()).collect()
}
