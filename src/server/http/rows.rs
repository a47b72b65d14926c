//! `GET /v1/jobs/{id}/rows` and `/rejects`.

use axum::response::Response;

use super::call::{Call, number};
use super::openapi::{OF_A_FILE, Operation, bodies, parameters};
use super::respond::Encoded;
use super::route::{Purpose, Route};
use super::{respond, submission, submit};
use crate::gateway::output::SpillDir;
use crate::gateway::workers::Cancel;
use crate::model::limits::Budget;
use crate::model::options::{Options, Output};
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Need, Order};
use crate::server::jobs::{self, Page, Part, StoredResult};
use crate::server::node::Node;
use crate::server::store::{Job, Status};

pub const ROWS: Route = Route {
    name: "GET /v1/jobs/{id}/rows",
    need: Need::ReadRows,
    purpose: Purpose::Api,
    answer: |call| Box::pin(page(call, Part::Rows)),
    describe: || Operation {
        remarks: &["It is `conflict` unless the job is done. The submission's options hold unless they are given."],
        parameters: parameters::paging(),
        refusals: vec![Code::Conflict, Code::TableNotFound, Code::LimitExceeded],
        ..Operation::new("getRows", "Get a job's rows", bodies::rows())
    },
};

pub const REJECTS: Route = Route {
    name: "GET /v1/jobs/{id}/rejects",
    need: Need::ReadJob,
    purpose: Purpose::Api,
    answer: |call| Box::pin(page(call, Part::Rejects)),
    describe: || Operation {
        remarks: &[
            "It is `conflict` unless the job is done or refused. `Rowgate-Row-Count` counts rejects.",
            "With `output=xlsx` it gives the bad rows whole, which needs `keep_upload` and the right to read rows.",
        ],
        parameters: parameters::paging(),
        refusals: [&[Code::Conflict, Code::UnsupportedFormat], OF_A_FILE].concat(),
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

    let node = call.node.clone();
    let (job, order) = node.store.job_and_order(&call.caller.project, call.job_id()?).await?;
    call.audit.event.sha256 = Some(job.sha256.clone());
    let result = match (job.status, part, job.result.clone()) {
        (Status::Done, _, Some(result)) | (Status::Refused, Part::Rejects, Some(result)) => result,
        (status, ..) => {
            let remedy = match status.has_ended() {
                true => "so it has no rows; its `problem` says why",
                false => "so it has no rows yet; wait for it with `?wait=SECONDS`",
            };
            return Err(Problem::new(Code::Conflict, format_args!("the job's status is {status}, {remedy}")));
        }
    };
    if part == Part::Rejects && options.output == Some(Output::Xlsx) {
        if offset > 0 || options.limit.is_some() {
            return Err(Problem::bad_request("the workbook has all the bad rows; leave out `offset` and `limit`"));
        }
        return bad_rows(call, job, order, options).await;
    }
    // The lower of the limits that the job and its reader have.
    let limits = order.limits(&node.config).under(&call.caller.budget.limits);
    // It may hold a large schema, and this request may wait.
    drop(order);
    let page = Page { part, offset, options, given, budget: Budget::new(limits, job.upload_bytes) };

    let encode = move |result: &StoredResult, dir: SpillDir<'_>, cancel: &Cancel| {
        page.encode(result, dir, cancel).map(|(table, output)| (Encoded::from(table), output))
    };
    let (table, output) = node.encode(result, &call.caller.project, encode).await?;
    respond::rows(table, output, &mut call.spool)
}

/// Rejects as xlsx are whole rows, so only a caller who may read rows gets them.
async fn bad_rows(call: &mut Call, job: Job, mut order: Order, asked: Options) -> Result<Response> {
    call.caller.check(Need::ReadRows, Some(&job.id))?;
    if !job.is_upload_kept {
        return Err(submit::not_kept());
    }
    call.buffered.grow(order.held_bytes())?;
    let mut options = order.parse_options()?;
    if options.wants_all_tables() {
        options.table = asked.table;
    }
    // The lower of the limits that the job and its reader have.
    for (limit, cap) in &call.caller.budget.limits {
        order.limits.entry(*limit).and_modify(|own| *own = *cap.min(own)).or_insert(*cap);
    }
    let read = move |node: &Node, cancel: &Cancel| jobs::bad_rows_of_a_job(node, &job, order, options, cancel);
    let (payload, count) = call.node.work(&call.node.parsing, &call.caller.project, read).await?;
    respond::rows(Encoded::of_bad_rows(payload, count), Output::Xlsx, &mut call.spool)
}
