//! What a route is. Each one stands beside its handler, with its description.

use axum::response::Response;
use futures_util::future::BoxFuture;

use super::call::Call;
use super::openapi::Operation;
use crate::config::Role;
use crate::model::problem::Result;
use crate::server::access::Need;

pub struct Route {
    /// The method, a space, and the path.
    pub name: &'static str,
    pub need: Need,
    pub(super) purpose: Purpose,
    pub(super) answer: for<'c> fn(&'c mut Call) -> BoxFuture<'c, Result<Response>>,
    /// For the OpenAPI document.
    pub(super) describe: fn() -> Operation,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// A runner does not serve it.
    Api,
    Metrics,
    /// It comes every few seconds and touches nothing, so it is neither audited nor turned away.
    Probe,
}

impl Route {
    pub fn method_and_path(&self) -> (&'static str, &'static str) {
        self.name.split_once(' ').unwrap_or_default()
    }

    pub fn is_served_by(&self, role: Role) -> bool {
        role != Role::Runner || self.purpose != Purpose::Api
    }

    pub(super) fn is_probe(&self) -> bool {
        self.purpose == Purpose::Probe
    }

    /// Whether a ticket or a token can use it, as a page on another site would.
    pub(super) fn is_for_pages(&self) -> bool {
        matches!(self.need, Need::Submit | Need::ReadJob | Need::ReadRows | Need::Import(_) | Need::AnyCredential)
    }
}
