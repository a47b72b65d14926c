//! `POST /v1/tickets`: permission for one upload, to hand to a browser.

use axum::http::StatusCode;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::call::{Call, not_a_request};
use super::issuing::{self, Fixed};
use super::openapi::{Operation, bodies};
use super::respond;
use super::route::{Purpose, Route};
use crate::model::problem::{Code, Result};
use crate::server::access::{Action, Need, Terms};
use crate::server::jobs;
use crate::server::store::{NewTicket, Timestamp};

const USUAL_SECONDS: u64 = 300;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TicketRequest {
    /// Options that its bearer cannot change, each a string, a number, a boolean or a list of them.
    #[schema(value_type = Option<Object>)]
    options: Option<Map<String, Value>>,
    /// A Table Schema, or the name of one in the config.
    schema: Option<Value>,
    /// Bytes, or a size such as `10MiB`; no more than the key's own limit.
    max_upload: Option<Value>,
    /// Seconds; 300 by default.
    #[schema(minimum = 1, maximum = 3600)]
    expires_in: Option<u64>,
    /// Whether the token of its job may read the rows.
    read_rows: Option<bool>,
    /// The only options that its bearer may add. Without it, the bearer may add any that says how a file is read.
    bearer_may_set: Option<Vec<String>>,
}

#[derive(Serialize, ToSchema)]
pub struct Ticket {
    token: String,
    job_id: String,
    expires_at: Timestamp,
}

pub const ISSUE: Route = Route {
    name: "POST /v1/tickets",
    need: Need::Key(&[Action::Ticket, Action::Ingest]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(issue(call)),
    describe: || Operation {
        remarks: &["A server without keys issues none."],
        body: Some(json!({"content": bodies::json_of::<TicketRequest>()})),
        refusals: vec![Code::UploadTimeout],
        ..Operation::new(
            "createTicket",
            "Get a token that is good for one upload",
            bodies::typed::<Ticket>("201", "The ticket"),
        )
    },
};

async fn issue(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    // By way of a map, in which the last of two members with one name counts.
    let request: Map<_, _> = call.json_body("a ticket").await?;
    let TicketRequest { options, schema, max_upload, expires_in, read_rows, bearer_may_set } =
        serde_json::from_value(request.into()).map_err(|error| not_a_request("a ticket", error))?;
    let lifetime = issuing::lifetime(expires_in, USUAL_SECONDS, Terms::MOST_SECONDS)?;
    let reads_rows = read_rows.unwrap_or(false);
    if reads_rows {
        call.caller.check_action(Action::Read)?;
    }
    let bearer_may_set = bearer_may_set.map(Terms::checked_options).transpose()?;
    let submission = Fixed { options, schema, max_upload }.submission(call)?;
    // Without a schema, its bearer may yet bring the one that `map` needs.
    let awaits_a_schema = submission.order.schema.is_none() && submission.order.edits.is_none();
    let order = if awaits_a_schema { submission.order } else { submission.into_checked_order(call).await? };
    let (job, terms) = (jobs::new_id(), Terms { order, reads_rows, bearer_may_set });
    let ticket = NewTicket { issuer: call.caller.clone(), job: job.clone(), terms, lifetime };
    let (secret, expires_at) = call.node.store.issue_ticket(ticket).await?;
    (call.audit.event.job, call.audit.event.issued) = (Some(job.clone()), Some(secret.id().into()));
    Ok(respond::json(StatusCode::CREATED, &Ticket { token: secret.reveal().into(), job_id: job, expires_at }))
}
