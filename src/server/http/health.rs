//! `/healthz`, `/readyz` and `/metrics`.

use axum::http::header;
use axum::response::{IntoResponse, Response};

use super::call::Call;
use super::openapi::{Operation, bodies};
use super::route::{Purpose, Route};
use crate::model::problem::{Problem, Result};
use crate::server::access::{Action, Need};

pub const HEALTH: Route = Route {
    name: "GET /healthz",
    need: Need::Nothing,
    purpose: Purpose::Probe,
    answer: |call| Box::pin(is_alive(call)),
    describe: || Operation::new("getHealth", "Ask whether the process is alive", bodies::text("text/plain")),
};

async fn is_alive(_: &mut Call) -> Result<Response> {
    Ok("ok\n".into_response())
}

pub const READINESS: Route = Route {
    name: "GET /readyz",
    need: Need::Nothing,
    purpose: Purpose::Probe,
    answer: |call| Box::pin(is_ready(call)),
    describe: || {
        Operation::new("getReadiness", "Ask whether a worker can run and the stores answer", bodies::text("text/plain"))
    },
};

async fn is_ready(call: &mut Call) -> Result<Response> {
    if call.node.draining.is_cancelled() {
        return Err(Problem::busy("is stopping"));
    }
    call.readiness.check(call.node.clone()).await?;
    Ok("ready\n".into_response())
}

pub const METRICS: Route = Route {
    name: "GET /metrics",
    need: Need::Key(&[Action::Metrics]),
    purpose: Purpose::Metrics,
    answer: |call| Box::pin(metrics(call)),
    describe: || {
        Operation::new("getMetrics", "Get metrics for Prometheus", bodies::text("application/openmetrics-text"))
    },
};

async fn metrics(call: &mut Call) -> Result<Response> {
    let text = crate::server::metrics::render(&call.node, call.node.store.totals().await.ok());
    Ok(([(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text).into_response())
}
