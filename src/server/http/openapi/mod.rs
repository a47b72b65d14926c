//! The OpenAPI document. Each route describes itself as an [`Operation`], from the parts here.

pub mod bodies;
mod operation;
pub mod parameters;

use serde_json::json;

pub use self::operation::{OF_A_FILE, OF_AN_UPLOAD, Operation};
use crate::server::access::Need;

const OF_EVERY_PATH: &str = "A refusal is a `Problem`. Beside those listed, an unknown path is 404 `not_found`, and \
    another method is 405 `method_not_allowed`, with `Allow`. A runner serves only the probes and `/metrics`.";

/// Adds the paths to `schemas`, which has those of the types that are sent. Each operation comes with its route's
/// method, path and need.
pub fn document(
    schemas: utoipa::openapi::OpenApi,
    operations: impl Iterator<Item = ((&'static str, &'static str), Need, Operation)>,
) -> String {
    let mut document = json!(schemas);
    for ((method, path), need, operation) in operations {
        document["paths"][path][method.to_lowercase()] = operation.into_json(path, need);
    }
    document["info"]["description"] = format!("{}.\n\n{OF_EVERY_PATH}", env!("CARGO_PKG_DESCRIPTION")).into();
    let about =
        "A key, a ticket, or the token of a job or an import. None is needed on loopback until the first key is made.";
    document["components"]["securitySchemes"] =
        json!({"bearer": {"type": "http", "scheme": "bearer", "description": about}});
    format!("{document}\n")
}
