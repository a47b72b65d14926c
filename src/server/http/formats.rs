//! `GET /v1/formats`: what this server reads and writes, and within what limits.

use axum::http::StatusCode;
use axum::response::Response;
use serde::Serialize;
use utoipa::ToSchema;

use super::call::Call;
use super::openapi::{Operation, bodies};
use super::respond;
use super::route::{Purpose, Route};
use crate::model::catalog::OwnOption;
use crate::model::limits::{Growing, Limits};
use crate::model::options::Output;
use crate::model::problem::Result;
use crate::model::report::ParserFacts;
use crate::server::access::Need;

#[derive(Serialize, ToSchema)]
pub struct Formats {
    formats: Vec<FormatFacts>,
    outputs: Vec<OutputFacts>,
    limits: LimitFacts,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Format)]
struct FormatFacts {
    name: String,
    extensions: Vec<String>,
    media_types: Vec<String>,
    parser: ParserFacts,
    /// The parser's own, which are given as `parser.NAME`.
    options: Vec<OwnOption>,
}

#[derive(Serialize, ToSchema)]
struct OutputFacts {
    name: Output,
    media_type: &'static str,
}

/// Under the names that refusals use. Sizes are in bytes, and time in seconds.
#[derive(Serialize, ToSchema)]
struct LimitFacts {
    upload: u64,
    memory: u64,
    time: f64,
    fuel: GrowingFacts,
    unpacked: GrowingFacts,
    result: GrowingFacts,
    rows: u64,
    columns: u64,
    cell: u64,
    column_name: u64,
    nesting: u64,
    archive_depth: u64,
    entries: u64,
    members: u64,
}

/// A limit that grows with the upload.
#[derive(Serialize, ToSchema)]
struct GrowingFacts {
    base: u64,
    per_byte: u64,
    max: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    per_unpacked_byte: Option<u64>,
}

pub const FORMATS: Route = Route {
    name: "GET /v1/formats",
    need: Need::AnyCredential,
    purpose: Purpose::Api,
    answer: |call| Box::pin(formats(call)),
    describe: || {
        Operation::new(
            "getFormats",
            "List the formats, outputs and limits that hold for this credential",
            bodies::typed::<Formats>("200", "The lists"),
        )
    },
};

/// As they stand for the caller's credential.
async fn formats(call: &mut Call) -> Result<Response> {
    call.query(&[])?;
    let (generation, order) = (call.node.workers.current(), call.blank_order());
    let is_allowed = |name| order.formats.as_ref().is_none_or(|allowed| allowed.contains(name));
    let allowed = generation.catalog.formats_with_parsers().filter(|(format, _)| is_allowed(&format.name));
    let formats = allowed.map(|(format, parser)| FormatFacts {
        name: format.name.clone(),
        extensions: format.extensions.clone(),
        media_types: format.media_types.clone(),
        parser: parser.facts(),
        options: parser.manifest.options.clone(),
    });
    let outputs = Output::ALL.map(|name| OutputFacts { name, media_type: name.media_type() }).into();
    let limits = order.limits(&call.node.config).into();
    Ok(respond::json(StatusCode::OK, &Formats { formats: formats.collect(), outputs, limits }))
}

impl From<Limits> for LimitFacts {
    fn from(limits: Limits) -> Self {
        let Limits { upload, memory, rows, columns, cell, column_name, nesting, archive_depth, entries, .. } = limits;
        let growing =
            |Growing { base, per_byte, cap }| GrowingFacts { base, per_byte, max: cap, per_unpacked_byte: None };
        let fuel = GrowingFacts { per_unpacked_byte: Some(limits.fuel_per_unpacked_byte), ..growing(limits.fuel) };
        let (time, unpacked, result) = (limits.time().as_secs_f64(), growing(limits.unpacked), growing(limits.result));
        Self {
            upload,
            memory,
            time,
            fuel,
            unpacked,
            result,
            rows,
            columns,
            cell,
            column_name,
            nesting,
            archive_depth,
            entries,
            members: limits.members,
        }
    }
}
