//! Listing, watching and deleting jobs.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use serde_json::json;
use tokio::time::Instant;
use utoipa::ToSchema;

use super::call::{Call, number};
use super::openapi::{Operation, bodies, parameters};
use super::respond;
use super::route::{Purpose, Route};
use crate::model::problem::{Document, Problem, Result};
use crate::model::report::Report;
use crate::server::access::{Action, Need};
use crate::server::jobs::{self, StoredResult};
use crate::server::store::{Job, Status, Timestamp};
use crate::server::sync::uninterrupted;

const LONGEST_WAIT: u64 = 300;
/// For a job that ends in another process, of which no notification comes.
const POLL: Duration = Duration::from_millis(500);
const USUAL_PAGE: u64 = 100;
const LARGEST_PAGE: u64 = 1000;

/// A member that is never set here, since it is copied from the stored result.
type Spliced = Option<()>;

#[derive(Serialize, ToSchema)]
#[schema(as = Job)]
pub struct JobFacts {
    id: String,
    status: Status,
    bytes: u64,
    sha256: String,
    attempts: i64,
    created_at: Timestamp,
    ended_at: Option<Timestamp>,
    expires_at: Timestamp,
    /// Why it was refused, or failed. A list has it only for a job that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Document>,
    /// Once it is done; not in a list.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Report>)]
    report: Spliced,
    /// With `table=*`, one for each table.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<Report>>)]
    reports: Spliced,
}

#[derive(Serialize, ToSchema)]
pub struct JobList {
    jobs: Vec<JobFacts>,
    next_cursor: Option<String>,
}

impl From<Job> for JobFacts {
    fn from(job: Job) -> Self {
        let Job { id, status, upload_bytes: bytes, sha256, attempts, created_at, ended_at, expires_at, .. } = job;
        let problem = job.failure.map(|detail| Problem::internal(detail).to_document());
        Self {
            id,
            status,
            bytes,
            sha256,
            attempts,
            created_at,
            ended_at,
            expires_at,
            problem,
            report: None,
            reports: None,
        }
    }
}

pub const LIST: Route = Route {
    name: "GET /v1/jobs",
    need: Need::Key(&[Action::Read]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(list(call)),
    describe: || Operation {
        parameters: vec![
            parameters::query("cursor", "The `next_cursor` of the page before", json!({"type": "string"})),
            parameters::whole_number("limit", "The most jobs: 100 by default, and held to between 1 and 1,000"),
        ],
        ..Operation::new(
            "listJobs",
            "List the project's jobs, the newest first",
            bodies::typed::<JobList>("200", "One page"),
        )
    },
};

async fn list(call: &mut Call) -> Result<Response> {
    let query = call.query(&["cursor", "limit"])?;
    let most = number(&query, "limit")?.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE);
    let after = query.iter().find(|(name, _)| name == "cursor").map(|(_, cursor)| {
        let parts = cursor.split_once('-').filter(|(_, id)| jobs::is_id(id));
        let place = parts.and_then(|(time, id)| Some((Timestamp(time.parse().ok()?), id.to_owned())));
        place.ok_or_else(|| Problem::bad_request("the `cursor` is not valid; give a list's `next_cursor` as it came"))
    });
    let mut jobs = call.node.store.jobs(call.caller.project.clone(), after.transpose()?, most + 1).await?;
    let has_more = jobs.len() as u64 > most;
    jobs.truncate(most as usize);
    let next_cursor = jobs.last().filter(|_| has_more).map(|last| format!("{}-{}", last.created_at.0, last.id));
    Ok(respond::json(StatusCode::OK, &JobList { jobs: jobs.into_iter().map(Into::into).collect(), next_cursor }))
}

pub const SHOW: Route = Route {
    name: "GET /v1/jobs/{id}",
    need: Need::ReadJob,
    purpose: Purpose::Api,
    answer: |call| Box::pin(show(call)),
    describe: || Operation {
        parameters: vec![parameters::whole_number(
            "wait",
            "Seconds to wait for the job's end; more than 300 counts as 300",
        )],
        ..Operation::new(
            "getJob",
            "Get a job, with its report or its problem",
            bodies::typed::<JobFacts>("200", "The job"),
        )
    },
};

async fn show(call: &mut Call) -> Result<Response> {
    let seconds = number(&call.query(&["wait"])?, "wait")?.unwrap_or(0).min(LONGEST_WAIT);
    let mut job = wait(call, Instant::now() + Duration::from_secs(seconds)).await?;
    if seconds > 0 {
        call.check_again().await?;
    }
    call.audit.event.sha256 = Some(job.sha256.clone());
    let Some(result) = job.result.take() else { return Ok(respond::json(StatusCode::OK, &JobFacts::from(job))) };

    // The stored JSON is checked, and passed on unparsed.
    let result = StoredResult::open(&call.node.store.blobs, result).await?;
    let summary = (if job.status == Status::Done { "report" } else { "problem" }, result.footer.summary);
    let mut text = serde_json::to_string(&JobFacts::from(job)).map_err(Problem::internal)?;
    text.pop();
    let (mut pieces, mut length) = (Vec::new(), 0);
    let piece = |text: String| stream::iter([Ok(Bytes::from(text))]).boxed();
    for (name, span) in [summary].into_iter().chain(result.footer.reports.map(|all| ("reports", all))) {
        text += &format!(",\"{name}\":");
        length += text.len() as u64 + span.bytes();
        pieces.extend([piece(std::mem::take(&mut text)), result.stream(span).await?]);
    }
    pieces.push(piece("}\n".into()));
    let headers =
        [(header::CONTENT_TYPE, "application/json".into()), (header::CONTENT_LENGTH, (length + 2).to_string())];
    Ok((headers, Body::from_stream(stream::iter(pieces).flatten())).into_response())
}

/// The job once it has ended, or as it stands at the deadline or when the server drains.
async fn wait(call: &mut Call, deadline: Instant) -> Result<Job> {
    let (node, id) = (&call.node, call.job_id()?);
    let mut watch = node.store.watch(id);
    loop {
        let job = node.store.job(&call.caller.project, id).await?;
        if job.status.has_ended() || Instant::now() >= deadline || node.draining.is_cancelled() {
            return Ok(job);
        }
        watch.wait(POLL.min(deadline.saturating_duration_since(Instant::now()))).await;
    }
}

pub const DELETE: Route = Route {
    name: "DELETE /v1/jobs/{id}",
    need: Need::Key(&[Action::Delete]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(delete(call)),
    describe: || {
        Operation::new(
            "deleteJob",
            "Cancel a job, and erase its upload and rows",
            ("204", json!({"description": "It is gone"})),
        )
    },
};

async fn delete(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    let (store, project, id) = (call.node.store.clone(), call.caller.project.clone(), call.job_id()?.to_owned());
    uninterrupted(async move { store.delete_job(project, id).await }).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}
