//! `GET /v1/imports/{id}`: all that a page needs to carry on where it was.

use axum::response::Response;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::config::Config;
use crate::model::problem::{Code, Document, Problem, Result};
use crate::model::report::Report;
use crate::server::access::{Action, Need, order};
use crate::server::http::call::{Call, choice};
use crate::server::http::openapi::{Operation, bodies, parameters};
use crate::server::http::outcome::{self, Spliced};
use crate::server::http::respond;
use crate::server::http::route::{Purpose, Route};
use crate::server::store::{Import, ImportState, ImportStatus, Status};

#[derive(Serialize, ToSchema)]
#[schema(as = Import)]
pub struct ImportFacts {
    #[serde(flatten)]
    state: ImportState,
    #[schema(value_type = Option<Object>)]
    schema: Option<Box<RawValue>>,
    /// The issuer's, which the token cannot change.
    #[schema(value_type = Object)]
    fixed_options: Map<String, Value>,
    /// The token's own.
    #[schema(value_type = Object)]
    options: Map<String, Value>,
    #[schema(value_type = Vec<Object>)]
    edits: Box<RawValue>,
    /// False if the issuer has fixed `edits`.
    may_edit: bool,
    max_upload: u64,
    file: Option<ImportFile>,
    can_confirm: bool,
    /// Why the file could not be read, or does not match. Bad rows are no problem, and are counted in the report.
    #[serde(skip_serializing_if = "Option::is_none")]
    problem: Option<Document>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Report>)]
    report: Spliced,
}

#[derive(Serialize, ToSchema)]
struct ImportFile {
    name: Option<String>,
    bytes: u64,
}

impl ImportFacts {
    fn new(Import { state, fixed, draft, job }: Import, config: &Config) -> Result<Self> {
        // Both were parsed before they were stored.
        let raw =
            |json: &str| RawValue::from_string(json.trim_start_matches('\u{feff}').into()).map_err(Problem::internal);
        let is_done = job.as_ref().is_some_and(|job| job.status == Status::Done);
        Ok(Self {
            can_confirm: is_done && state.status == ImportStatus::Review,
            state,
            schema: fixed.schema.as_deref().map(raw).transpose()?,
            options: draft.options,
            edits: raw(draft.edits.as_deref().or(fixed.edits.as_deref()).unwrap_or("[]"))?,
            may_edit: fixed.edits.is_none(),
            max_upload: fixed.limits(config).upload,
            fixed_options: order::to_json(fixed.options),
            file: job.as_ref().map(|job| ImportFile { name: draft.filename, bytes: job.upload_bytes }),
            problem: job.and_then(|job| job.failure).map(|detail| Problem::internal(detail).to_document()),
            report: None,
        })
    }
}

pub const SHOW: Route = Route {
    name: "GET /v1/imports/{id}",
    need: Need::Import(Some(Action::Read)),
    purpose: Purpose::Api,
    answer: |call| Box::pin(show(call)),
    describe: || Operation {
        parameters: vec![
            parameters::whole_number("wait", "Seconds to wait while it is being read; more than 300 counts as 300"),
            parameters::word("until", "Wait for this instead", &["confirmed"]),
        ],
        ..Operation::new(
            "getImport",
            "Get an import, with its report or its problem",
            bodies::typed::<ImportFacts>("200", "The import"),
        )
    },
};

async fn show(call: &mut Call) -> Result<Response> {
    let query = call.query(&["wait", "until"])?;
    let until_confirmed = choice(&query, "until", &["confirmed"])?.is_some();
    let is_final = |state: &ImportState| match until_confirmed {
        true => state.status == ImportStatus::Confirmed,
        false => state.status != ImportStatus::Reading,
    };
    let (store, project, id) = (call.node.store.clone(), call.caller.project.clone(), call.import_id()?.to_owned());
    outcome::wait(call, &query, || store.import_state(&project, &id), is_final).await?;
    match answer(call).await {
        // A change has erased the result in between, so the import is being read again.
        Err(problem) if problem.code() == Code::NotFound => answer(call).await,
        answered => answered,
    }
}

async fn answer(call: &mut Call) -> Result<Response> {
    let import = super::load(call).await?;
    let (job, node) = (import.job.clone(), &call.node);
    let answer =
        outcome::with_summary(ImportFacts::new(import, &node.config)?, job.as_ref(), &node.store.blobs).await?;
    // It holds the schema and the edits until it has gone out.
    let held = std::mem::replace(&mut call.buffered, node.buffered.reserve(&call.caller.project));
    Ok(respond::holding(answer, held, node.config.timeouts.download))
}
