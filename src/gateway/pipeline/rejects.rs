//! The stage that counts a table's rejects, lists the first, and decides whether they refuse the file.

use crate::model::options::Options;
use crate::model::problem::{BadRows, Code, Problem, Result};
use crate::model::reject::{Reject, RejectCode};
use crate::model::remedy::Remedy;
use crate::model::report::ReadAs;
use crate::model::warning::{Warning, WarningCode};
use crate::value::text::{count, grouped, quoted};

#[derive(Default)]
pub struct RejectTally {
    first: Vec<Reject>,
    /// A bad row may have several rejects.
    rows: u64,
    rejects: u64,
    last_row: u32,
    breaks_schema: bool,
}

impl RejectTally {
    /// They must come in the order of their rows.
    pub fn add(&mut self, reject: Reject) {
        self.rows += u64::from(reject.row != self.last_row);
        self.rejects += 1;
        self.last_row = reject.row;
        self.breaks_schema |= reject.column.is_some();
        if self.first.len() < Reject::LISTED {
            self.first.push(reject);
        }
    }

    /// Its rows are numbered afresh.
    pub fn begin_member(&mut self) {
        self.last_row = 0;
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    pub fn held_bytes(&self) -> u64 {
        self.first.iter().map(Reject::held_bytes).sum()
    }

    pub fn into_first(self) -> Vec<Reject> {
        self.first
    }

    /// Whether there are no more bad rows than may be skipped.
    pub fn are_allowed(&self, options: &Options) -> bool {
        self.rows == 0 || (options.skip_bad_rows && options.max_bad_rows.is_none_or(|most| self.rows <= most))
    }

    /// Refuses the file for its bad rows, or warns that they were skipped.
    pub fn judge(&self, read_as: &ReadAs, options: &Options) -> Result<Option<Warning>> {
        let Some(first) = self.first.first() else { return Ok(None) };
        let faults =
            if self.rejects > self.rows { format!(" with {}", count(self.rejects, "fault")) } else { String::new() };
        let column = first.column.as_deref().map(|name| format!(", column {}", quoted(name))).unwrap_or_default();
        let member = first.member.as_deref().map(|name| format!(" of {}", quoted(name))).unwrap_or_default();
        let cause = format!(
            "{}{faults}, the first in row {}{member}{column}: {}",
            count(self.rows, "bad row"),
            grouped(first.row.into()),
            first.message
        );
        let remedy = if !options.skip_bad_rows {
            "Mend the file, or set `on_bad_row` to skip"
        } else if !self.are_allowed(options) {
            "That is more than `max_bad_rows`: mend the file, or raise it"
        } else {
            let warning = Warning::new(WarningCode::BadRows, format_args!("skipped {cause}"));
            let warning = Warning { member: first.member.clone(), ..warning };
            return Ok(Some(warning.at(Some(first.row), None).times(self.rows)));
        };
        let code = if self.breaks_schema { Code::SchemaMismatch } else { Code::Malformed };
        let mut problem = Problem::new(code, format_args!("the file has {cause}. {remedy}"))
            .at(Some(first.row), first.column.clone());
        if !options.skip_bad_rows {
            problem.remedies.push(Remedy::new("Leave the bad rows out", "on_bad_row", "skip"));
        }
        // In delimited text, a row that cannot be read has a quote that is never closed.
        if first.code == RejectCode::BadRow && read_as.get("quote").is_some_and(|quote| quote != "none") {
            problem.remedies.push(Remedy::new("Read quotes as plain text", "quote", "none"));
        }
        problem.member.clone_from(&first.member);
        problem.bad_rows = Some(BadRows { count: self.rows, first: self.first.clone() });
        Err(problem)
    }
}
