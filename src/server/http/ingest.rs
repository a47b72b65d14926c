//! `POST /v1/ingest`: the rows in the same answer, and nothing stored.

use axum::response::Response;

use super::call::Call;
use super::openapi::{OF_A_FILE, OF_AN_UPLOAD, Operation, bodies, parameters};
use super::respond;
use super::route::{Purpose, Route};
use super::submission::{self, Submission};
use crate::gateway::output::{OutputSink, SpillDir};
use crate::gateway::workers::{Cancel, CancelOnDrop};
use crate::model::problem::{Problem, Result};
use crate::server::access::{Action, KEEP_UPLOAD, Need};
use crate::server::sync::blocking_and_trim;

pub const INGEST: Route = Route {
    name: "POST /v1/ingest",
    need: Need::Key(&[Action::Ingest]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(ingest(call)),
    describe: || Operation {
        remarks: &["Nothing is stored. One answer holds one table, so `table=*` needs a job.", parameters::ON_READING],
        parameters: parameters::reading(),
        body: Some(bodies::upload()),
        refusals: [OF_AN_UPLOAD, OF_A_FILE].concat(),
        ..Operation::new("ingest", "Read a file, and answer with its rows", bodies::rows())
    },
};

async fn ingest(call: &mut Call) -> Result<Response> {
    let mut pairs = call.pairs();
    submission::add_accepted_output(&mut pairs, &call.head.headers);
    let mut submission = Submission::new(call, pairs)?;
    if submission.options.wants_all_tables() {
        return Err(Problem::bad_request(
            "one answer holds one table; choose it by name or position, as `tables` lists them, or POST to /v1/jobs",
        ));
    }
    if submission.order.option(KEEP_UPLOAD).is_some() {
        return Err(Problem::bad_request("/v1/ingest stores nothing; leave out `keep_upload`, or POST to /v1/jobs"));
    }
    let mut upload = submission.receive(call).await?;
    let Submission { order, options } = submission;
    let output = options.output.unwrap_or_default();

    let (node, cancel) = (call.node.clone(), Cancel::default());
    let slot = node.turn(&node.parsing, &call.caller.project).await?;
    let _if_the_client_leaves = CancelOnDrop(cancel.clone());
    let (tables, metered) = blocking_and_trim(move || {
        let _slot = slot;
        Ok(node.carry_out(
            &order,
            options,
            &mut upload,
            &cancel,
            &mut OutputSink::new(SpillDir::temporary(&node.spool_dir)),
        ))
    })
    .await?;
    call.audit.event.parsed(&tables, metered);
    let table = tables?.into_iter().next().expect("a job that succeeds has a table");
    // The upload has gone, and the answer takes its place.
    call.spool = call.node.spool.reserve(&call.caller.project);
    respond::rows(table.into(), output, &mut call.spool)
}
