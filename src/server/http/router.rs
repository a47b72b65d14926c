//! Sending each request through the gate to its route, with CORS where a page may ask.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderName, Method, header};
use axum::response::Response;
use axum::routing::{MethodFilter, on};
use tower_http::cors::{AllowOrigin, CorsLayer};

use super::call::Call;
use super::gate::Gate;
use super::openapi::Operation;
use super::route::{Purpose, Route};
use super::{ROUTES, submit};
use crate::config::Role;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::Need;

/// These two pass the gate like any route, so that they are audited. The document does not list them.
const UNKNOWN_PATH: Route = Route {
    name: "other",
    need: Need::Nothing,
    purpose: Purpose::Api,
    answer: |call| Box::pin(refuse(call, Code::NotFound)),
    describe: Operation::default,
};
const UNKNOWN_METHOD: Route = Route { answer: |call| Box::pin(refuse(call, Code::MethodNotAllowed)), ..UNKNOWN_PATH };

pub fn router(gate: Gate) -> Router {
    let (origins, gate) = (gate.node.config.cors_origins.clone(), Arc::new(gate));
    let through = |route: &'static Route| {
        let gate = gate.clone();
        move |request: Request| async move { gate.pass(route, request).await }
    };
    // A path has one answer to a preflight, however many routes it has.
    let mut with_preflight = HashSet::new();
    let add = |router: Router, route: &'static Route| {
        let (method, path) = route.method_and_path();
        let method = method.parse::<Method>().ok().and_then(|method| MethodFilter::try_from(method).ok());
        let handler = on(method.expect("each route starts with a method"), through(route));
        if !route.is_for_pages() || origins.is_empty() {
            return router.route(path, handler);
        }
        let handler =
            if with_preflight.insert(path) { handler.on(MethodFilter::OPTIONS, async || ()) } else { handler };
        router.route(path, handler.route_layer(cors(&origins, route.need)))
    };
    let router = ROUTES.iter().filter(|route| route.is_served_by(gate.node.config.role)).fold(Router::new(), add);
    router.fallback(through(&UNKNOWN_PATH)).method_not_allowed_fallback(through(&UNKNOWN_METHOD))
}

/// No cookie is ever read, so credentials in CORS's sense stay off.
fn cors(origins: &[String], need: Need) -> CorsLayer {
    let for_imports = matches!(need, Need::Import(_)).then_some([Method::PUT, Method::PATCH, Method::DELETE]);
    let exposed = ["location", "retry-after", "rowgate-row-count", "rowgate-reject-count", "rowgate-warnings"];
    CorsLayer::new()
        .allow_origin(AllowOrigin::list(origins.iter().filter_map(|origin| origin.parse().ok())))
        .allow_methods(
            [Method::GET, Method::POST].into_iter().chain(for_imports.into_iter().flatten()).collect::<Vec<_>>(),
        )
        .allow_headers([header::AUTHORIZATION, header::CONTENT_TYPE, header::CONTENT_ENCODING, submit::IDEMPOTENCY_KEY])
        .expose_headers(exposed.map(HeaderName::from_static))
        .max_age(Duration::from_secs(600))
}

async fn refuse(call: &mut Call, code: Code) -> Result<Response> {
    Err(match code {
        _ if call.node.config.role == Role::Runner => Problem::new(code, "this is a runner; send that to an API node"),
        Code::NotFound => Problem::new(code, "there is no such route; POST a file to /v1/ingest, or see /openapi.json"),
        _ => Problem::new(code, "the Allow header lists this route's methods"),
    })
}
