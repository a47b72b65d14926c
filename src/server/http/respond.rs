//! Answers: rows, and problem documents.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::response::Builder;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body::{Frame, SizeHint};
use serde::Serialize;

use crate::gateway::output::Payload;
use crate::gateway::pipeline::Finished;
use crate::model::options::Output;
use crate::model::problem::{Code, Problem, Result};
use crate::model::warning::WarningCode;
use crate::server::capacity::Reservation;

const PIECE_BYTES: u64 = 256 * 1024;

/// A table with no more of its report than an answer's headers need.
pub struct Encoded {
    payload: Payload,
    row_count: Option<u64>,
    reject_count: u64,
    warnings: BTreeSet<WarningCode>,
}

impl From<Finished> for Encoded {
    fn from(Finished { report, payload }: Finished) -> Self {
        let warnings = report.warnings.iter().map(|warning| warning.code).collect();
        Self { payload, row_count: report.row_count, reject_count: report.reject_count, warnings }
    }
}

impl Encoded {
    pub fn of_bad_rows(payload: Payload, count: u64) -> Self {
        Self { payload, row_count: Some(count), reject_count: count, warnings: BTreeSet::new() }
    }
}

pub fn rows(table: Encoded, output: Output, spool: &mut Reservation) -> Result<Response> {
    let Encoded { payload, row_count, reject_count, warnings } = table;
    let mut response = Response::builder()
        .header("rowgate-reject-count", reject_count)
        .header("rowgate-warnings", warnings.iter().map(ToString::to_string).collect::<Vec<_>>().join(","));
    if let Some(rows) = row_count {
        response = response.header("rowgate-row-count", rows);
    }
    with_payload(response, payload, output, spool)
}

pub fn file(payload: Payload, output: Output, spool: &mut Reservation) -> Result<Response> {
    with_payload(Response::builder(), payload, output, spool)
}

/// The answer counts against the spool until it has gone out.
fn with_payload(response: Builder, payload: Payload, output: Output, spool: &mut Reservation) -> Result<Response> {
    spool.grow(payload.bytes)?;
    let response =
        response.header(header::CONTENT_TYPE, output.media_type()).header(header::CONTENT_LENGTH, payload.bytes);
    let body = match payload.in_memory() {
        Ok(bytes) => Body::from(bytes),
        Err(payload) => streamed(payload.into_reader()),
    };
    response.body(body).map_err(Problem::internal)
}

fn streamed(reader: impl Read + Send + 'static) -> Body {
    Body::from_stream(futures_util::stream::try_unfold(reader, async |mut reader| {
        let read = tokio::task::spawn_blocking(move || -> io::Result<_> {
            let mut piece = Vec::with_capacity(PIECE_BYTES as usize);
            reader.by_ref().take(PIECE_BYTES).read_to_end(&mut piece)?;
            Ok((!piece.is_empty()).then_some((piece, reader)))
        });
        read.await?
    }))
}

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let text = serde_json::to_string(body).expect("an answer holds only strings and numbers") + "\n";
    (status, [(header::CONTENT_TYPE, "application/json")], text).into_response()
}

/// Keeps what a request holds until its answer has gone out, and ends an answer that is read too slowly.
pub fn holding(response: Response, held: impl Send + Unpin + 'static, time: Duration) -> Response {
    response.map(|body| Body::new(Holding { body, _held: held, deadline: Instant::now() + time }))
}

struct Holding<T> {
    body: Body,
    _held: T,
    deadline: Instant,
}

impl<T: Unpin> HttpBody for Holding<T> {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        if Instant::now() > self.deadline {
            return Poll::Ready(Some(Err(axum::Error::new("the answer was not read in time"))));
        }
        Pin::new(&mut self.body).poll_frame(cx)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

/// A result holds a stranger's text: no browser may take it for a page, and no cache may keep it.
pub fn harden(headers: &mut HeaderMap) {
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers
        .entry(header::CONTENT_SECURITY_POLICY)
        .or_insert(HeaderValue::from_static("default-src 'none'; frame-ancestors 'none'"));
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], self.to_json()).into_response();
        match self.code() {
            Code::Busy => response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1")),
            Code::Unauthorized => {
                response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            _ => None,
        };
        response
    }
}
