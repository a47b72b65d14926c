//! What a job and an import both answer with: waiting for the reading, and its report or problem.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::time::Instant;

use super::call::{Call, number};
use crate::model::problem::{Problem, Result};
use crate::server::access::Pairs;
use crate::server::jobs::StoredResult;
use crate::server::store::{Blobs, Job, Status};

const LONGEST_WAIT: u64 = 300;
/// For a job that ends in another process, of which no notification comes.
const POLL: Duration = Duration::from_millis(500);

/// A member that is never set, since it is copied from the stored result.
pub type Spliced = Option<()>;

/// Calls `look` until what it gives `is_final`, the query's `wait` is over, or the server drains.
pub async fn wait<T, F: Future<Output = Result<T>>>(
    call: &mut Call,
    query: &Pairs,
    look: impl Fn() -> F,
    is_final: impl Fn(&T) -> bool,
) -> Result<T> {
    let seconds = number(query, "wait")?.unwrap_or(0).min(LONGEST_WAIT);
    let (deadline, mut watch) = (Instant::now() + Duration::from_secs(seconds), call.node.store.watch(call.job_id()?));
    loop {
        let found = look().await?;
        if is_final(&found) || Instant::now() >= deadline || call.node.draining.is_cancelled() {
            if seconds > 0 {
                call.check_again().await?;
            }
            return Ok(found);
        }
        watch.wait(POLL.min(deadline.saturating_duration_since(Instant::now()))).await;
    }
}

/// The object `facts`, with the report or problem of its job if that has one. The stored JSON is checked, and passed on
/// unparsed.
pub async fn with_summary(facts: impl Serialize, job: Option<&Job>, blobs: &Blobs) -> Result<Response> {
    let mut text = serde_json::to_string(&facts).map_err(Problem::internal)?;
    text.pop();
    let piece = |text: String| stream::iter([Ok(Bytes::from(text))]).boxed();
    let (mut length, mut pieces) = (text.len() as u64, vec![piece(text)]);
    if let Some(Job { status, result: Some(result), .. }) = job {
        let result = StoredResult::open(blobs, result.clone()).await?;
        let is_report = *status == Status::Done || result.footer.awaits_mending;
        let summary = (if is_report { "report" } else { "problem" }, result.footer.summary);
        for (name, span) in [summary].into_iter().chain(result.footer.reports.map(|all| ("reports", all))) {
            let name = format!(",\"{name}\":");
            length += name.len() as u64 + span.bytes();
            pieces.extend([piece(name), result.stream(span).await?]);
        }
    }
    pieces.push(piece("}\n".into()));
    let headers =
        [(header::CONTENT_TYPE, "application/json".into()), (header::CONTENT_LENGTH, (length + 2).to_string())];
    Ok((headers, Body::from_stream(stream::iter(pieces).flatten())).into_response())
}
