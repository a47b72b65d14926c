//! Listing, watching and deleting jobs.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::Serialize;
use serde_json::json;
use utoipa::ToSchema;

use super::call::Call;
use super::listing::Listing;
use super::openapi::{Operation, bodies, parameters};
use super::outcome::{self, Spliced};
use super::respond;
use super::route::{Purpose, Route};
use crate::model::problem::{Document, Problem, Result};
use crate::model::report::Report;
use crate::server::access::{Action, Need};
use crate::server::store::{Job, Status, Timestamp};
use crate::server::sync::uninterrupted;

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
        parameters: Listing::parameters(),
        ..Operation::new(
            "listJobs",
            "List the project's jobs, the newest first",
            bodies::typed::<JobList>("200", "One page"),
        )
    },
};

async fn list(call: &mut Call) -> Result<Response> {
    let listing = Listing::new(&call.query(&["cursor", "limit"])?)?;
    let mut jobs = call.node.store.jobs(call.caller.project.clone(), listing.after.clone(), listing.wanted()).await?;
    let next_cursor = listing.cut(&mut jobs, |job| (job.created_at, &job.id));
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
    let query = call.query(&["wait"])?;
    let (store, project, id) = (call.node.store.clone(), call.caller.project.clone(), call.job_id()?.to_owned());
    let job = outcome::wait(call, &query, || store.job(&project, &id), |job| job.status.has_ended()).await?;
    call.audit.event.sha256 = Some(job.sha256.clone());
    outcome::with_summary(JobFacts::from(job.clone()), Some(&job), &store.blobs).await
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
