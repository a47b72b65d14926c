//! `POST /v1/ingest`: the rows in the same answer, and nothing stored.

use axum::response::Response;

use super::call::Call;
use super::openapi::{OF_A_FILE, OF_AN_UPLOAD, Operation, bodies, parameters};
use super::respond;
use super::route::{Purpose, Route};
use super::submission::{self, Submission};
use crate::gateway::output::{OutputSink, SpillDir};
use crate::gateway::workers::Cancel;
use crate::model::problem::{Problem, Result};
use crate::server::access::{Action, KEEP_UPLOAD, Need};
use crate::server::node::Node;

pub const INGEST: Route = Route {
    name: "POST /v1/ingest",
    need: Need::Key(&[Action::Ingest]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(ingest(call)),
    describe: || Operation {
        remarks: &["Nothing is stored. One answer holds one table, so `table=*` needs a job.", parameters::ON_READING],
        parameters: parameters::reading(),
        body: Some(bodies::upload(bodies::BESIDE_A_FILE)),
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
    let mut upload = submission.receive(call, &call.node.clone().spool_dir).await?;
    let Submission { order, options } = submission;
    let output = options.output.unwrap_or_default();

    let read = move |node: &Node, cancel: &Cancel| {
        let mut sink = OutputSink::new(SpillDir::temporary(&node.spool_dir));
        Ok(node.carry_out(&order, options, &mut upload, cancel, &mut sink))
    };
    let (tables, metered) = call.node.work(&call.node.parsing, &call.caller.project, read).await?;
    call.audit.event.parsed(&tables, metered);
    let table = tables?.into_iter().next().expect("a job that succeeds has a table");
    // The upload has gone, and the answer takes its place.
    call.spool = call.node.spool.reserve(&call.caller.project);
    respond::rows(table.into(), output, &mut call.spool)
}
