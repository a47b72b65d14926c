//! `GET /importer.js`: the `<rowgate-importer>` element, as one module with its style inside it.

use std::sync::LazyLock;

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::call::Call;
use super::openapi::{Operation, bodies};
use super::parts;
use super::route::{Purpose, Route};
use crate::model::problem::Result;
use crate::server::access::Need;

const STYLE: &str = include_str!("importer.css");
/// They share one scope with the parts, in this order.
const SCRIPTS: &[&str] = &[
    include_str!("client.js"),
    include_str!("options.js"),
    include_str!("draft.js"),
    include_str!("words.js"),
    include_str!("schema.js"),
    include_str!("doubts.js"),
    include_str!("hunches.js"),
    include_str!("file-step.js"),
    include_str!("columns-step.js"),
    include_str!("review-step.js"),
    include_str!("element.js"),
];

static MODULE: LazyLock<String> = LazyLock::new(|| {
    let style = serde_json::json!([parts::STYLE, STYLE].join("\n"));
    format!("const IMPORTER_STYLE = {style};\n{}", [parts::SCRIPTS, SCRIPTS].concat().join("\n"))
});

pub const IMPORTER: Route = Route {
    name: "GET /importer.js",
    need: Need::Nothing,
    purpose: Purpose::Api,
    answer: |call| Box::pin(module(call)),
    describe: || Operation::new("getImporter", "Get the importer element", bodies::text("text/javascript")),
};

/// A browser fetches a module under CORS. This one is the same for everybody, so any page may have it.
async fn module(_: &mut Call) -> Result<Response> {
    let headers =
        [(header::CONTENT_TYPE, "text/javascript; charset=utf-8"), (header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")];
    Ok((headers, MODULE.as_str()).into_response())
}
