//! A request that has passed the gate, as a route's handler sees it.

use std::sync::Arc;
use std::time::Instant;

use axum::http::header;
use axum::http::request::Parts;
use serde::de::DeserializeOwned;

use super::body::Incoming;
use super::readiness::Readiness;
use crate::model::problem::{Problem, Result};
use crate::server::access::{Caller, CredentialKind, Order, Pairs, Secret, no_such_import, no_such_job, not_valid};
use crate::server::audit::Event;
use crate::server::capacity::Reservation;
use crate::server::jobs;
use crate::server::node::Node;
use crate::value::json;
use crate::value::text::{escape, quoted};

pub struct Call {
    pub node: Arc<Node>,
    pub readiness: Arc<Readiness>,
    pub caller: Caller,
    pub head: Parts,
    pub body: Incoming,
    /// Its bytes in transit.
    pub spool: Reservation,
    /// The memory that its options and schema take.
    pub buffered: Reservation,
    pub audit: Audit,
}

/// Logged when it is dropped, so that a request whose client leaves is logged too.
pub struct Audit {
    pub event: Event,
    node: Arc<Node>,
    started: Instant,
    is_probe: bool,
}

/// The credential in the `Authorization` header, if there is one.
pub fn bearer(head: &Parts) -> Result<Option<Secret>> {
    let mut values = head.headers.get_all(header::AUTHORIZATION).iter();
    let Some(value) = values.next() else { return Ok(None) };
    let parts = value.to_str().ok().filter(|_| values.next().is_none()).and_then(|value| value.split_once(' '));
    let token = parts.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    token.and_then(Secret::parse).map(Some).ok_or_else(not_valid)
}

impl Call {
    /// The `{id}` in `/v1/jobs/{id}`.
    pub fn job_id(&self) -> Result<&str> {
        self.head.uri.path().split('/').nth(3).filter(|id| jobs::is_id(id)).ok_or_else(no_such_job)
    }

    /// An import has the same id as its job.
    pub fn import_id(&self) -> Result<&str> {
        self.job_id().map_err(|_| no_such_import())
    }

    /// The body, which must be a JSON object or be empty. `what` completes "a JSON request for …".
    pub async fn json_body<T: DeserializeOwned + Default>(&mut self, what: &str) -> Result<T> {
        let body = self.body.receive_small(&mut self.buffered).await?;
        match body.trim_ascii() {
            [] => Ok(T::default()),
            _ if !json::makes_a_small_tree(&body) => {
                Err(Problem::bad_request("the body has too many values, lists and objects; send a smaller schema"))
            }
            [b'{', ..] => serde_json::from_slice(&body).map_err(|error| not_a_request(what, error)),
            // serde would take an array for a struct too.
            _ => Err(not_a_request(what, "it is no object")),
        }
    }

    /// For a request that has waited, since its credential may have ended meanwhile.
    pub async fn check_again(&mut self) -> Result {
        let Some(secret) = bearer(&self.head)? else { return Ok(()) };
        self.node.store.identify(secret).await.map(drop)
    }

    pub fn pairs(&self) -> Pairs {
        form_urlencoded::parse(self.head.uri.query().unwrap_or_default().as_bytes()).into_owned().collect()
    }

    /// The query of a route that takes only these, each once.
    pub fn query(&self, known: &[&str]) -> Result<Pairs> {
        let pairs = self.pairs();
        for (index, (name, _)) in pairs.iter().enumerate() {
            if !known.contains(&name.as_str()) {
                let known = if known.is_empty() { "none".into() } else { known.join(", ") };
                return Err(Problem::bad_request(format_args!(
                    "this route has no option {}; it takes {known}",
                    quoted(name)
                )));
            }
            if pairs[..index].iter().any(|(earlier, _)| earlier == name) {
                return Err(Problem::bad_request(format_args!("option `{name}` is given twice; keep one")));
            }
        }
        Ok(pairs)
    }

    /// What the credential alone decides.
    pub fn blank_order(&self) -> Order {
        match &self.caller {
            Caller { kind: CredentialKind::Ticket { terms, .. }, .. } => terms.order.clone(),
            Caller { budget, .. } => {
                Order { formats: budget.formats.clone(), limits: budget.limits.clone(), ..Order::default() }
            }
        }
    }
}

pub fn not_a_request(what: &str, flaw: impl ToString) -> Problem {
    Problem::bad_request(format_args!("the body is not a JSON request for {what}: {}", escape(&flaw.to_string(), 300)))
}

/// One of `words` from a query, if it is there.
pub fn choice<'w>(pairs: &Pairs, name: &str, words: &[&'w str]) -> Result<Option<&'w str>> {
    let Some((_, text)) = pairs.iter().find(|(known, _)| known == name) else { return Ok(None) };
    let bad = || {
        Problem::bad_request(format_args!("option `{name}` cannot be {}; give {}", quoted(text), words.join(" or ")))
    };
    words.iter().copied().find(|word| word == text).map(Some).ok_or_else(bad)
}

/// A whole number from a query, if it is there.
pub fn number(pairs: &Pairs, name: &str) -> Result<Option<u64>> {
    let Some((_, text)) = pairs.iter().find(|(known, _)| known == name) else { return Ok(None) };
    let bad = || Problem::bad_request(format_args!("option `{name}` cannot be {}; give a whole number", quoted(text)));
    text.parse().map(Some).map_err(|_| bad())
}

impl Audit {
    /// A probe is counted in the metrics, and not logged.
    pub fn begin(event: Event, node: Arc<Node>, is_probe: bool) -> Self {
        Self { event, node, started: Instant::now(), is_probe }
    }
}

impl Drop for Audit {
    fn drop(&mut self) {
        if self.event.status.is_none() {
            self.event.outcome = Some("abandoned".into());
        }
        self.node.metrics.count_request(&self.event, self.started.elapsed());
        if !self.is_probe {
            self.event.log("request", self.started.elapsed().as_millis());
        }
    }
}
