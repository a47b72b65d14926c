//! One log event for each request and each job. It has no field for a secret, a file's name or a cell's value.

use std::net::IpAddr;

use super::store::Job;
use crate::gateway::pipeline::{Finished, Metered};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};

/// Every text in it is ours, or was checked against a fixed form, so no caller can forge a line.
#[derive(Default)]
pub struct Event {
    pub route: Option<&'static str>,
    pub status: Option<u16>,
    pub outcome: Option<String>,
    pub peer: Option<IpAddr>,
    pub credential: Option<String>,
    /// The id in a credential that did not work. Anyone can send any id, so it proves nothing.
    pub presented: Option<String>,
    /// The key behind a ticket or a job's token.
    pub key: Option<String>,
    pub project: Option<String>,
    pub job: Option<String>,
    /// A ticket or token that the request was given.
    pub issued: Option<String>,
    pub attempt: Option<i64>,
    pub sha256: Option<String>,
    pub bytes: Option<u64>,
    limit: Option<Limit>,
    rows: Option<u64>,
    metered: Option<Metered>,
}

impl Event {
    pub fn of_job(job: &Job) -> Self {
        Self {
            credential: Some(job.credential.clone()),
            project: Some(job.project.clone()),
            job: Some(job.id.clone()),
            attempt: Some(job.attempts),
            sha256: Some(job.sha256.clone()),
            bytes: Some(job.upload_bytes),
            ..Self::default()
        }
    }

    pub fn refused(&mut self, problem: &Problem) {
        (self.outcome, self.limit) = (Some(problem.code().to_string()), problem.limit());
    }

    pub fn parsed(&mut self, tables: &Result<Vec<Finished>>, metered: Metered) {
        self.metered = Some(metered);
        match tables {
            Ok(tables) => self.rows = tables.iter().map(|table| table.report.row_count).sum(),
            Err(problem) => self.refused(problem),
        }
    }

    pub fn outcome(&self) -> &str {
        self.outcome.as_deref().unwrap_or("ok")
    }

    /// `name` is `request` or `job`.
    pub fn log(&self, name: &'static str, milliseconds: u128) {
        let usage = self.metered.as_ref().map(|metered| metered.usage);
        tracing::info!(
            route = self.route,
            status = self.status,
            outcome = self.outcome(),
            limit = self.limit.map(tracing::field::display),
            peer = self.peer.map(tracing::field::display),
            credential = self.credential,
            presented = self.presented,
            key = self.key,
            project = self.project,
            job = self.job,
            issued = self.issued,
            attempt = self.attempt,
            format = self.metered.as_ref().and_then(|metered| metered.format.as_deref()),
            bytes = self.bytes,
            sha256 = self.sha256,
            rows = self.rows,
            fuel = usage.map(|usage| usage.fuel),
            memory_bytes = usage.map(|usage| usage.memory_bytes),
            milliseconds = milliseconds as u64,
            "{name}"
        );
    }
}
