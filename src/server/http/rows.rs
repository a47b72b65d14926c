//! `GET /v1/jobs/{id}/rows` and `/rejects`.

use axum::response::Response;

use super::call::{Call, number};
use super::openapi::{Operation, bodies, parameters};
use super::respond::Encoded;
use super::route::{Purpose, Route};
use super::{respond, submission};
use crate::gateway::output::SpillDir;
use crate::gateway::workers::{Cancel, CancelOnDrop};
use crate::model::limits::Budget;
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::Need;
use crate::server::jobs::{Page, Part, StoredResult};
use crate::server::store::Status;
use crate::server::sync::blocking_and_trim;

const OF_A_PAGE: [Code; 3] = [Code::Conflict, Code::TableNotFound, Code::LimitExceeded];

pub const ROWS: Route = Route {
    name: "GET /v1/jobs/{id}/rows",
    need: Need::ReadRows,
    purpose: Purpose::Api,
    answer: |call| Box::pin(page(call, Part::Rows)),
    describe: || Operation {
        remarks: &["It is `conflict` unless the job is done. The submission's options hold unless they are given."],
        parameters: parameters::paging(),
        refusals: OF_A_PAGE.into(),
        ..Operation::new("getRows", "Get a job's rows", bodies::rows())
    },
};

pub const REJECTS: Route = Route {
    name: "GET /v1/jobs/{id}/rejects",
    need: Need::ReadJob,
    purpose: Purpose::Api,
    answer: |call| Box::pin(page(call, Part::Rejects)),
    describe: || Operation {
        remarks: &["It is `conflict` unless the job is done or refused. `Rowgate-Row-Count` counts rejects."],
        parameters: parameters::paging(),
        refusals: OF_A_PAGE.into(),
        ..Operation::new("getRejects", "Get all of a job's rejects", bodies::rejects())
    },
};

async fn page(call: &mut Call, part: Part) -> Result<Response> {
    let mut given = call.query(&[&["table", "offset", "limit"][..], &Page::WRITING].concat())?;
    let offset = number(&given, "offset")?.unwrap_or(0);
    given.retain(|(name, _)| name != "offset");
    submission::add_accepted_output(&mut given, &call.head.headers);
    let options = Options::from_pairs(given.iter().cloned())?;
    if options.wants_all_tables() {
        return Err(Problem::bad_request(
            "one answer holds one table; choose it by name or position, as `tables` lists them",
        ));
    }

    let (node, cancel) = (call.node.clone(), Cancel::default());
    let (job, order) = node.store.job_and_order(&call.caller.project, call.job_id()?).await?;
    call.audit.event.sha256 = Some(job.sha256);
    let result = match (job.status, part, job.result) {
        (Status::Done, _, Some(result)) | (Status::Refused, Part::Rejects, Some(result)) => result,
        (status, ..) => {
            let remedy = match status.has_ended() {
                true => "so it has no rows; its `problem` says why",
                false => "so it has no rows yet; wait for it with `?wait=SECONDS`",
            };
            return Err(Problem::new(Code::Conflict, format_args!("the job's status is {status}, {remedy}")));
        }
    };
    // The lower of the limits that the job and its reader have.
    let limits = order.limits(&node.config).under(&call.caller.budget.limits);
    // It may hold a large schema, and this request may wait.
    drop(order);
    let page = Page { part, offset, options, given, budget: Budget::new(limits, job.upload_bytes) };

    let (result, project) = (StoredResult::open(&node.store.blobs, result).await?, &call.caller.project);
    let bulky = if result.is_bulky() { Some(node.turn(&node.bulky, project).await?) } else { None };
    let slot = node.turn(&node.encoding, project).await?;
    let _if_the_client_leaves = CancelOnDrop(cancel.clone());
    let (table, output) = blocking_and_trim(move || {
        let _slots = (bulky, slot);
        let (table, output) = page.encode(&result, SpillDir::temporary(&node.spool_dir), &cancel)?;
        Ok((Encoded::from(table), output))
    })
    .await?;
    respond::rows(table, output, &mut call.spool)
}
