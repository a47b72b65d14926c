//! Every route, once, and the OpenAPI document that is made from them.

use std::sync::LazyLock;

use axum::http::header;
use axum::response::IntoResponse;
use serde_json::json;
use utoipa::OpenApi;

use super::openapi::{self, Operation};
use super::route::{Purpose, Route};
use super::{formats, health, importer, imports, ingest, jobs, page, rows, submit, tickets};
use crate::model::problem::Document;
use crate::model::reject::Reject;
use crate::model::report::Report;
use crate::server::access::Need;

pub const ROUTES: &[Route] = &[
    ingest::INGEST,
    submit::SUBMIT,
    jobs::LIST,
    jobs::SHOW,
    rows::ROWS,
    rows::REJECTS,
    submit::REREAD,
    jobs::DELETE,
    tickets::ISSUE,
    imports::issue::ISSUE,
    imports::issue::LIST,
    imports::changes::SEND_FILE,
    imports::changes::CHANGE,
    imports::show::SHOW,
    imports::review::REVIEW,
    imports::review::TEMPLATE,
    imports::changes::CONFIRM,
    imports::issue::DELETE,
    formats::FORMATS,
    health::METRICS,
    health::HEALTH,
    health::READINESS,
    SPECIFICATION,
    page::PAGE,
    importer::IMPORTER,
];

const SPECIFICATION: Route = Route {
    name: "GET /openapi.json",
    need: Need::Nothing,
    purpose: Purpose::Api,
    answer: |_| {
        Box::pin(async { Ok(([(header::CONTENT_TYPE, "application/json")], DOCUMENT.as_str()).into_response()) })
    },
    describe: || {
        let content = json!({"application/json": {"schema": {"type": "object"}}});
        let success = ("200", json!({"description": "This document", "content": content}));
        Operation::new("getSpecification", "Get this document", success)
    },
};

static DOCUMENT: LazyLock<String> = LazyLock::new(|| {
    let operations = ROUTES.iter().map(|route| (route.method_and_path(), route.need, (route.describe)()));
    openapi::document(Schemas::openapi(), operations)
});

/// The types that are sent.
#[derive(OpenApi)]
#[openapi(
    info(title = "rowgate"),
    components(schemas(
        Report,
        Reject,
        Document,
        submit::Receipt,
        jobs::JobFacts,
        jobs::JobList,
        tickets::TicketRequest,
        tickets::Ticket,
        imports::issue::ImportRequest,
        imports::issue::NewImport,
        imports::issue::ImportList,
        imports::changes::ImportChange,
        imports::changes::Confirmation,
        imports::show::ImportFacts,
        formats::Formats
    ))
)]
struct Schemas;
