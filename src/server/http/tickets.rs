//! `POST /v1/tickets`: permission for one upload, to hand to a browser.

use std::time::Duration;

use axum::http::StatusCode;
use axum::response::Response;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::call::Call;
use super::openapi::{Operation, bodies};
use super::respond;
use super::route::{Purpose, Route};
use super::submission::Submission;
use crate::config::value;
use crate::model::limits::Limit;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Action, Need, Pairs, Terms};
use crate::server::jobs;
use crate::server::store::{NewTicket, Timestamp};
use crate::value::json;
use crate::value::text::{escape, quoted};

const USUAL_SECONDS: u64 = 300;
const MOST_SECONDS: u64 = Terms::MOST_SECONDS;

#[derive(Default, Deserialize, ToSchema)]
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
    let mut request = parse(&call.body.receive_small(&mut call.buffered).await?)?;
    let seconds = request.expires_in.unwrap_or(USUAL_SECONDS);
    if !(1..=MOST_SECONDS).contains(&seconds) {
        return Err(Problem::bad_request(format_args!(
            "`expires_in` cannot be {seconds}; give 1 to {MOST_SECONDS} seconds"
        )));
    }
    let reads_rows = request.read_rows.unwrap_or(false);
    if reads_rows {
        call.caller.check_action(Action::Read)?;
    }
    let bearer_may_set = request.bearer_may_set.take().map(Terms::checked_options).transpose()?;
    let submission = submission(call, request)?;
    // Without a schema, its bearer may yet bring the one that `map` needs.
    let order =
        if submission.order.schema.is_some() { submission.into_checked_order(call).await? } else { submission.order };
    let (job, lifetime) = (jobs::new_id(), Duration::from_secs(seconds));
    let terms = Terms { order, reads_rows, bearer_may_set };
    let ticket = NewTicket { issuer: call.caller.clone(), job: job.clone(), terms, lifetime };
    let (secret, expires_at) = call.node.store.issue_ticket(ticket).await?;
    (call.audit.event.job, call.audit.event.issued) = (Some(job.clone()), Some(secret.id().into()));
    Ok(respond::json(StatusCode::CREATED, &Ticket { token: secret.reveal().into(), job_id: job, expires_at }))
}

fn parse(body: &[u8]) -> Result<TicketRequest> {
    if body.trim_ascii().is_empty() {
        return Ok(TicketRequest::default());
    }
    if !json::makes_a_small_tree(body) {
        return Err(Problem::bad_request("the body has too many values, lists and objects; send a smaller schema"));
    }
    // By way of a map, since serde would take an array for a struct too.
    let request = serde_json::from_slice::<Map<_, _>>(body).and_then(|map| serde_json::from_value(map.into()));
    request.map_err(|error| {
        Problem::bad_request(format_args!(
            "the body is not a JSON request for a ticket: {}",
            escape(&error.to_string(), 300)
        ))
    })
}

fn submission(call: &mut Call, request: TicketRequest) -> Result<Submission> {
    let Submission { mut order, options } = Submission::new(call, pairs(request.options.unwrap_or_default())?)?;
    let config = &call.node.config;
    if let Some(schema) = request.schema {
        let json = match schema.as_str() {
            Some(source) => config.schema_json(source, Some(&call.caller.project))?,
            None => schema.to_string(),
        };
        if order.schema.replace(json).is_some() {
            return Err(Problem::bad_request("there is a `schema` both in and beside `options`; keep one"));
        }
    }
    if let Some(given) = request.max_upload {
        let text = formatted(&given).unwrap_or_default();
        let bytes = value::size(&text, value::POSITIVE).map_err(|wanted| {
            Problem::bad_request(format_args!("`max_upload` cannot be {}; give {wanted}", quoted(&text)))
        })?;
        let most = order.limits(config).upload;
        if bytes > most {
            let most = Limit::Upload.format(most);
            return Err(Problem::forbidden(format_args!(
                "a ticket is never wider than its key; ask for a `max_upload` of at most {most}"
            )));
        }
        order.limits.insert(Limit::Upload, bytes);
    }
    Ok(Submission { order, options })
}

/// As a query would give them. An array repeats its option.
fn pairs(options: Map<String, Value>) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    for (name, value) in &options {
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = formatted(item).filter(|_| name.len() <= 256).ok_or_else(|| {
                Problem::bad_request(format_args!(
                    "option {} must be a string, a number, a boolean or a list of them",
                    quoted(name)
                ))
            })?;
            pairs.push((name.clone(), text));
            if pairs.len() > crate::model::options::Options::MAX_VALUES {
                return Err(Problem::bad_request("there are too many `options`; send fewer"));
            }
        }
    }
    Ok(pairs)
}

fn formatted(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
