//! What only an import's token does: sending the file, changing how it is read, and confirming.

use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use crate::gateway::workers::Cancel;
use crate::model::options::Options;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Draft, Need, Order, order};
use crate::server::http::body::{self, Intake};
use crate::server::http::call::Call;
use crate::server::http::openapi::{OF_AN_UPLOAD, Operation, bodies, parameters};
use crate::server::http::respond;
use crate::server::http::route::{Purpose, Route};
use crate::server::node::Node;
use crate::server::store::{ImportState, NewBlob, NewFile, TokenUse};
use crate::server::sync::uninterrupted;
use crate::value::text::hex;

/// A member that is given replaces the earlier one, and one that is left out stays.
#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportChange {
    /// Each a string, a number, a boolean or a list of them.
    #[schema(value_type = Option<Object>)]
    options: Option<Map<String, Value>>,
    /// Each `{row, column, value}`, `{row, drop: true}` or `{column, from, to}`.
    #[schema(value_type = Option<Vec<Object>>)]
    edits: Option<Box<RawValue>>,
    /// The one that the caller saw.
    revision: Option<u64>,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirmation {
    /// The one that the caller saw.
    revision: Option<u64>,
}

pub const SEND_FILE: Route = Route {
    name: "PUT /v1/imports/{id}/file",
    need: Need::Import(None),
    purpose: Purpose::Api,
    answer: |call| Box::pin(send_file(call)),
    describe: || Operation {
        remarks: &["It clears the edits. The token's options hold unless they are given, and an empty one is dropped."],
        parameters: parameters::for_an_imports_file(),
        body: Some(bodies::upload(&[])),
        refusals: [OF_AN_UPLOAD, &[Code::Conflict]].concat(),
        ..Operation::new(
            "sendImportFile",
            "Send or replace an import's file",
            bodies::typed::<ImportState>("202", "The file is durable"),
        )
    },
};

async fn send_file(call: &mut Call) -> Result<Response> {
    let (import, node) = (super::load(call).await?, call.node.clone());
    import.check_reads_left(node.config.jobs.max_import_reads)?;
    let (names, given): (Vec<_>, _) = call.pairs().into_iter().partition(|(name, _)| name == "filename");
    let (mut options, filename) = (import.draft.options, Options::from_pairs(names)?.filename);
    options.extend(order::to_json(given));
    options.retain(|_, value| value != "");
    let mut draft = Draft { options, filename, ..Draft::default() };
    check(call, draft.order(&import.fixed)?).await?;
    node.store.blobs.check_room(body::announced_bytes(&call.head.headers))?;

    let (folder, limits) = (node.folder_for_blobs(), import.fixed.limits(&node.config));
    let intake = Intake { folder, limits, reservation: &mut call.spool, buffered: &mut call.buffered };
    let mut arrived = call.body.receive(&call.head.headers, intake).await?;
    if arrived.schema.is_some() || arrived.edits.is_some() {
        return Err(Problem::forbidden(
            "an import's file comes alone; its issuer decides the `schema`, and PATCH takes `edits`",
        ));
    }
    (draft.filename, draft.media_type) = (draft.filename.or(arrived.filename), arrived.media_type);
    let blob = NewBlob::of_upload(&arrived.upload)?;
    let (bytes, sha256) = (blob.bytes, hex(&arrived.upload.sha256()?));
    (call.audit.event.sha256, call.audit.event.bytes) = (Some(sha256.clone()), Some(bytes));

    let (store, token_use) = (node.store.clone(), token_use(call, None)?);
    // The upload stays in the spool until it is stored, even if its sender leaves.
    let spooled = std::mem::replace(&mut call.spool, node.spool.reserve(&call.caller.project));
    let state = uninterrupted(node.tasks.track_future(async move {
        let upload = store.blobs.put(blob).await?;
        drop(spooled);
        store.revise_import(token_use, Some(NewFile { upload, bytes, sha256 }), |earlier| *earlier = draft).await
    }));
    Ok(respond::json(StatusCode::ACCEPTED, &state.await?))
}

pub const CHANGE: Route = Route {
    name: "PATCH /v1/imports/{id}",
    need: Need::Import(None),
    purpose: Purpose::Api,
    answer: |call| Box::pin(change(call)),
    describe: || Operation {
        remarks: &["It is `conflict` if there is no file yet, if `revision` is stale, or after --max-import-reads."],
        body: Some(json!({"content": bodies::json_of::<ImportChange>()})),
        refusals: vec![Code::UploadTimeout, Code::Conflict],
        ..Operation::new(
            "changeImport",
            "Read an import's file again, with other options or edits",
            bodies::typed::<ImportState>("202", "The change is durable"),
        )
    },
};

async fn change(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    let ImportChange { options, edits, revision } = call.json_body("a change to an import").await?;
    let change = move |draft: &mut Draft| {
        if let Some(options) = &options {
            draft.options.clone_from(options);
        }
        if let Some(edits) = &edits {
            draft.edits = Some(edits.get().into());
        }
    };
    let mut import = super::load(call).await?;
    change(&mut import.draft);
    check(call, import.draft.order(&import.fixed)?).await?;
    let (store, token_use) = (call.node.store.clone(), token_use(call, revision)?);
    let state = uninterrupted(async move { store.revise_import(token_use, None, change).await }).await?;
    Ok(respond::json(StatusCode::ACCEPTED, &state))
}

/// Refuses now the options and edits that a reading would. The schema's patterns were checked when it was issued.
async fn check(call: &mut Call, order: Order) -> Result {
    call.buffered.grow(order.held_bytes())?;
    let options = order.parse_options()?;
    if options.wants_all_tables() {
        return Err(Problem::bad_request("an import is of one table; choose it by name or position"));
    }
    let complete = move |node: &Node, _: &Cancel| order.complete(options, &node.config).map(drop);
    call.node.work(&call.node.encoding, &call.caller.project, complete).await
}

pub const CONFIRM: Route = Route {
    name: "POST /v1/imports/{id}/confirm",
    need: Need::Import(None),
    purpose: Purpose::Api,
    answer: |call| Box::pin(confirm(call)),
    describe: || Operation {
        remarks: &["It is `conflict` unless `can_confirm` is true, or if `revision` is stale. The token ends with it."],
        body: Some(json!({"content": bodies::json_of::<Confirmation>()})),
        refusals: vec![Code::UploadTimeout, Code::Conflict],
        ..Operation::new(
            "confirmImport",
            "Hand an import's rows to the application",
            bodies::typed::<ImportState>("200", "The rows are now a job's"),
        )
    },
};

async fn confirm(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    let Confirmation { revision } = call.json_body("a confirmation").await?;
    let (store, token_use) = (call.node.store.clone(), token_use(call, revision)?);
    let state = uninterrupted(async move { store.confirm_import(token_use).await }).await?;
    Ok(respond::json(StatusCode::OK, &state))
}

fn token_use(call: &Call, seen: Option<u64>) -> Result<TokenUse> {
    Ok(TokenUse { caller: call.caller.clone(), id: call.import_id()?.into(), seen })
}
