//! The application's side: making an import, finding those that were confirmed, and deleting one.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::model::options::word;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Action, KEEP_UPLOAD, Need};
use crate::server::http::call::{Call, choice};
use crate::server::http::issuing::{self, Fixed};
use crate::server::http::listing::Listing;
use crate::server::http::openapi::{Operation, bodies, parameters};
use crate::server::http::respond;
use crate::server::http::route::{Purpose, Route};
use crate::server::jobs;
use crate::server::store::{ImportState, Timestamp};
use crate::server::sync::uninterrupted;

const USUAL_SECONDS: u64 = 24 * 3600;
const STATUSES: &[&str] = &["waiting", "reading", "review", "confirmed"];

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportRequest {
    /// A Table Schema, or the name of one in the config.
    schema: Option<Value>,
    /// Options that its token cannot change, each a string, a number, a boolean or a list of them.
    #[schema(value_type = Option<Object>)]
    options: Option<Map<String, Value>>,
    /// Bytes, or a size such as `10MiB`; no more than the key's own limit.
    max_upload: Option<Value>,
    /// Seconds: a day by default, and at most --max-import-life.
    #[schema(minimum = 1)]
    expires_in: Option<u64>,
}

#[derive(Serialize, ToSchema)]
pub struct NewImport {
    id: String,
    /// For the customer's browser.
    token: String,
    expires_at: Timestamp,
}

#[derive(Serialize, ToSchema)]
pub struct ImportList {
    imports: Vec<ImportState>,
    next_cursor: Option<String>,
}

pub const ISSUE: Route = Route {
    name: "POST /v1/imports",
    need: Need::Key(&[Action::Ticket, Action::Ingest]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(issue(call)),
    describe: || Operation {
        remarks: &["A server without keys issues none."],
        body: Some(json!({"content": bodies::json_of::<ImportRequest>()})),
        refusals: vec![Code::UploadTimeout],
        ..Operation::new(
            "createImport",
            "Start an import, and get its token",
            bodies::typed::<NewImport>("201", "The import"),
        )
    },
};

async fn issue(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    let ImportRequest { schema, options, max_upload, expires_in } = call.json_body("an import").await?;
    let lifetime = issuing::lifetime(expires_in, USUAL_SECONDS, call.node.config.jobs.max_import_life.as_secs())?;
    let submission = Fixed { options, schema, max_upload }.submission(call)?;
    if submission.options.wants_all_tables() {
        return Err(Problem::bad_request("an import is of one table; leave `table` to its token, or name one"));
    }
    if submission.order.option(KEEP_UPLOAD).is_some() {
        return Err(Problem::bad_request("an import keeps its upload until it is confirmed; leave out `keep_upload`"));
    }
    let (fixed, id) = (submission.into_checked_order(call).await?, jobs::new_id());
    let (secret, expires_at) = call.node.store.issue_import(call.caller.clone(), id.clone(), &fixed, lifetime).await?;
    (call.audit.event.job, call.audit.event.issued) = (Some(id.clone()), Some(secret.id().into()));
    Ok(respond::json(StatusCode::CREATED, &NewImport { id, token: secret.reveal().into(), expires_at }))
}

pub const LIST: Route = Route {
    name: "GET /v1/imports",
    need: Need::Key(&[Action::Read]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(list(call)),
    describe: || Operation {
        parameters: [vec![parameters::word("status", "Only those that have it", STATUSES)], Listing::parameters()]
            .concat(),
        ..Operation::new(
            "listImports",
            "List the project's imports, the newest first",
            bodies::typed::<ImportList>("200", "One page"),
        )
    },
};

async fn list(call: &mut Call) -> Result<Response> {
    let query = call.query(&["status", "cursor", "limit"])?;
    let (status, listing) = (choice(&query, "status", STATUSES)?.and_then(word), Listing::new(&query)?);
    let project = call.caller.project.clone();
    let mut imports = call.node.store.imports(project, status, listing.after.clone(), listing.wanted()).await?;
    let next_cursor = listing.cut(&mut imports, |import| (import.created_at, &import.id));
    Ok(respond::json(StatusCode::OK, &ImportList { imports, next_cursor }))
}

pub const DELETE: Route = Route {
    name: "DELETE /v1/imports/{id}",
    need: Need::Import(Some(Action::Delete)),
    purpose: Purpose::Api,
    answer: |call| Box::pin(delete(call)),
    describe: || {
        let success = ("204", json!({"description": "It is gone"}));
        Operation::new("deleteImport", "Erase an import, with its file, its edits and its rows", success)
    },
};

async fn delete(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    let (store, caller, id) = (call.node.store.clone(), call.caller.clone(), call.import_id()?.to_owned());
    uninterrupted(async move { store.delete_import(caller, id).await }).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}
