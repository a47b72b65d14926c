//! Answers: rows, and problem documents.

use std::io::{self, Read};

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::options::Output;
use crate::output::Payload;
use crate::problem::{Code, Problem, Result};
use crate::report::Report;

const PIECE_BYTES: u64 = 256 * 1024;

pub fn rows(report: &Report, payload: Payload, output: Output) -> Result<Response> {
    let mut codes: Vec<_> = report.warnings.iter().map(|warning| warning.code).collect();
    codes.sort_unstable();
    codes.dedup();
    let mut response = Response::builder()
        .header(header::CONTENT_TYPE, output.media_type())
        .header(header::CONTENT_LENGTH, payload.bytes)
        .header("rowgate-reject-count", report.reject_count)
        .header("rowgate-warnings", codes.iter().map(ToString::to_string).collect::<Vec<_>>().join(","));
    if let Some(rows) = report.row_count {
        response = response.header("rowgate-row-count", rows);
    }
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

/// A result holds a stranger's text: no browser may take it for a page, and no cache may keep it.
pub fn harden(headers: &mut HeaderMap) {
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(
        header::CONTENT_SECURITY_POLICY,
        HeaderValue::from_static("default-src 'none'; frame-ancestors 'none'"),
    );
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response =
            (status, [(header::CONTENT_TYPE, "application/problem+json")], self.to_json()).into_response();
        if self.code == Code::Busy {
            response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
        }
        response
    }
}
