//! `POST /v1/jobs` and `POST /v1/jobs/{id}/reread`: a 202 means that the upload and its job are durable.

use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::Response;
use serde::Serialize;
use serde_json::{Map, json};
use sha2::{Digest, Sha256};
use utoipa::ToSchema;

use super::call::Call;
use super::openapi::{OF_AN_UPLOAD, Operation, bodies, parameters};
use super::route::{Purpose, Route};
use super::submission::Submission;
use super::{body, respond};
use crate::gateway::intake;
use crate::model::limits::Budget;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Action, CredentialKind, Need, Order, Pairs};
use crate::server::jobs;
use crate::server::store::{Accepted, NewBlob, NewJob, Status, Timestamp};
use crate::server::sync::uninterrupted;
use crate::value::text::hex;

pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");

#[derive(Serialize, ToSchema)]
pub struct Receipt {
    id: String,
    status: Status,
    /// Reads this one job, and changes nothing.
    token: String,
    expires_at: Timestamp,
}

fn receipt() -> bodies::Success {
    let (status, mut answer) = bodies::typed::<Receipt>("202", "The upload and its job are durable");
    answer["headers"] = json!({"Location": bodies::header("The job's path", "string", true)});
    let link = |id: &str| (id.into(), json!({"operationId": id, "parameters": {"id": "$response.body#/id"}}));
    answer["links"] = Map::from_iter(["getJob", "getRows", "getRejects", "rereadJob", "deleteJob"].map(link)).into();
    (status, answer)
}

pub const SUBMIT: Route = Route {
    name: "POST /v1/jobs",
    need: Need::Submit,
    purpose: Purpose::Api,
    answer: |call| Box::pin(submit(call)),
    describe: || Operation {
        remarks: &["A fault in the file is not refused here, but becomes the job's `problem`.", parameters::ON_READING],
        parameters: parameters::submitting(),
        body: Some(bodies::upload(bodies::BESIDE_A_FILE)),
        refusals: [OF_AN_UPLOAD, &[Code::Conflict]].concat(),
        ..Operation::new("submitJob", "Store a file, to be read as a job", receipt())
    },
};

async fn submit(call: &mut Call) -> Result<Response> {
    let given = call.pairs();
    let mut submission = Submission::new(call, given)?;
    let idempotency_key = idempotency_key(call)?;
    let announced = body::announced_bytes(&call.head.headers);
    check_size(call, &submission.order, announced)?;
    // A repeat needs no room, and only its file can show that it is one.
    if idempotency_key.is_none() {
        call.node.store.check_room_for_job(call.caller.project.clone(), announced).await?;
    }
    let mut upload = submission.receive(call, call.node.clone().folder_for_blobs()).await?;
    let order = submission.into_checked_order(call).await?;
    let (blobs, blob) = (call.node.store.blobs.clone(), NewBlob::of_upload(&upload)?);
    let file = (hex(&upload.sha256()?), upload.bytes);
    accept(call, order, idempotency_key, file, async move { blobs.put(blob).await }).await
}

pub const REREAD: Route = Route {
    name: "POST /v1/jobs/{id}/reread",
    need: Need::Key(&[Action::Ingest, Action::Read]),
    purpose: Purpose::Api,
    answer: |call| Box::pin(reread(call)),
    describe: || Operation {
        remarks: &[
            "The job must have had `keep_upload`. Its other options hold unless they are given, and its edits unless `edits` is given empty.",
            parameters::ON_READING,
        ],
        parameters: parameters::amending(),
        refusals: vec![Code::Conflict, Code::UploadTooLarge],
        ..Operation::new(
            "rereadJob",
            "Make a new job of a kept upload; an empty option drops the earlier one",
            receipt(),
        )
    },
};

async fn reread(call: &mut Call) -> Result<Response> {
    let (job, earlier) = call.node.store.job_and_order(&call.caller.project, call.job_id()?).await?;
    let given = call.pairs();
    let kept = |name: &str, json: Option<String>| json.filter(|_| given.iter().all(|(given, _)| given != name));
    let (schema, edits) = (kept("schema", earlier.schema), kept("edits", earlier.edits));
    call.buffered.grow(schema.iter().chain(&edits).map(|json| json.len() as u64).sum())?;
    let mut submission = Submission::new(call, amended(earlier.options, given))?;
    let order = &mut submission.order;
    (order.schema, order.edits, order.media_type) = (order.schema.take().or(schema), edits, earlier.media_type);
    let upload = job.upload.filter(|_| job.is_upload_kept);
    check_size(call, &submission.order, job.upload_bytes)?;
    let order = submission.into_checked_order(call).await?;
    let blobs = call.node.store.blobs.clone();
    // Each job has a copy of its own, so that deleting one never touches another.
    let copy = async move {
        blobs
            .copy(&upload.ok_or_else(not_kept)?)
            .await
            .map_err(|problem| if problem.code() == Code::NotFound { not_kept() } else { problem })
    };
    accept(call, order, idempotency_key(call)?, (job.sha256, job.upload_bytes), copy).await
}

pub fn not_kept() -> Problem {
    let detail = "this job's upload is not kept; send the file again, with `keep_upload=SECONDS` to reread it";
    Problem::new(Code::Conflict, detail)
}

/// An option that is given takes the place of the earlier one, and an empty one only removes it.
fn amended(earlier: Pairs, given: Pairs) -> Pairs {
    let names: std::collections::HashSet<_> = given.iter().map(|(name, _)| name.clone()).collect();
    let kept = earlier.into_iter().filter(|(name, _)| !names.contains(name));
    kept.chain(given.into_iter().filter(|(_, value)| !value.is_empty())).collect()
}

fn check_size(call: &Call, order: &Order, bytes: u64) -> Result {
    let limits = order.limits(&call.node.config);
    intake::check_size(bytes, limits.upload).map_err(|problem| problem.under(Budget::new(limits, 0)))
}

/// A ticket has its own job, and its bearer must not be able to use up the project's keys.
fn idempotency_key(call: &Call) -> Result<Option<String>> {
    match call.head.headers.get(IDEMPOTENCY_KEY).filter(|_| matches!(call.caller.kind, CredentialKind::Key)) {
        Some(key) if !(1..=255).contains(&key.len()) => {
            Err(Problem::bad_request("an Idempotency-Key has from 1 to 255 characters; a UUID makes a good one"))
        }
        key => Ok(key.map(|key| hex(&Sha256::digest(key)))),
    }
}

/// `store_upload` gives the new blob's name.
async fn accept(
    call: &mut Call,
    order: Order,
    idempotency_key: Option<String>,
    (sha256, upload_bytes): (String, u64),
    store_upload: impl Future<Output = Result<String>> + Send + 'static,
) -> Result<Response> {
    let (store, caller) = (call.node.store.clone(), call.caller.clone());
    let id = if let CredentialKind::Ticket { job, .. } = &caller.kind { job.clone() } else { jobs::new_id() };
    let keep_upload = order.keep_upload(&call.node.config)?;
    // The upload stays in the spool until it is stored, even if its sender leaves.
    let spooled = std::mem::replace(&mut call.spool, call.node.spool.reserve(&caller.project));
    let Accepted { job, token } = uninterrupted(call.node.tasks.track_future(async move {
        let is_repeat = match idempotency_key.clone() {
            Some(key) => store.knows_idempotency_key(caller.project.clone(), key).await?,
            None => false,
        };
        let upload = if is_repeat { None } else { Some(store_upload.await?) };
        drop(spooled);
        store.submit(NewJob { id, caller, order, upload, upload_bytes, sha256, keep_upload, idempotency_key }).await
    }))
    .await?;
    let event = &mut call.audit.event;
    (event.job, event.issued) = (Some(job.id.clone()), Some(token.id().into()));
    (event.sha256, event.bytes) = (Some(job.sha256), Some(job.upload_bytes));
    let location = HeaderValue::try_from(format!("/v1/jobs/{}", job.id)).map_err(Problem::internal)?;
    let receipt = Receipt { id: job.id, status: job.status, token: token.reveal().into(), expires_at: job.expires_at };
    let mut response = respond::json(StatusCode::ACCEPTED, &receipt);
    response.headers_mut().insert(header::LOCATION, location);
    Ok(response)
}
