//! The HTTP service.

mod accept;
mod body;
mod formats;
mod ingest;
mod local;
mod respond;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use tokio::sync::Semaphore;

pub use self::accept::serve;
use crate::config::Config;
use crate::problem::{Code, Problem};
use crate::worker::Workers;

pub struct Service {
    config: Config,
    workers: Arc<Workers>,
    /// One for each job that may run at once.
    slots: Arc<Semaphore>,
}

impl Service {
    pub fn new(config: Config, workers: Arc<Workers>) -> Self {
        Self { slots: Arc::new(Semaphore::new(config.workers)), config, workers }
    }
}

fn router(service: Arc<Service>) -> Router {
    Router::new()
        .route("/v1/ingest", post(ingest::ingest))
        .route("/v1/formats", get(formats::formats))
        .route("/healthz", get(async || "ok\n"))
        .fallback(async || Problem::new(Code::NotFound, "there is no such route; POST a file to /v1/ingest"))
        .method_not_allowed_fallback(async || {
            Problem::new(Code::MethodNotAllowed, "the Allow header lists this route's methods")
        })
        .layer(middleware::from_fn(guard))
        .with_state(service)
}

async fn guard(request: Request, next: Next) -> Response {
    let mut response = match local::check(request.uri(), request.headers()) {
        Ok(()) => next.run(request).await,
        Err(problem) => problem.into_response(),
    };
    respond::harden(response.headers_mut());
    response
}
