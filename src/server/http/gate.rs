//! The one check that every request passes, and the one event that it leaves.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::body::Incoming;
use super::call::{Audit, Call, bearer};
use super::readiness::Readiness;
use super::route::Route;
use super::{local, respond};
use crate::model::problem::{Cause, Code, Problem, Result};
use crate::server::access::{Caller, Need};
use crate::server::audit::Event;
use crate::server::capacity::{Bearers, Connection, Reservation};
use crate::server::node::Node;

/// How long a bearer's request waits for one of its others to end. Those usually spend the ticket, and it gets a 401.
const BEARER_PATIENCE: Duration = Duration::from_secs(2);

pub struct Gate {
    pub node: Arc<Node>,
    readiness: Arc<Readiness>,
    bearers: Bearers,
    /// It becomes false when the first key is seen, and is never true again.
    may_be_keyless: AtomicBool,
}

/// What the accept loop knows of a request's connection.
#[derive(Clone)]
pub struct ConnectionInfo {
    pub peer: IpAddr,
    pub connection: Arc<Connection>,
}

/// What a request with a credential holds until its answer has gone out.
struct Admission {
    _among_its_projects: Reservation,
    _among_its_bearers: Option<OwnedSemaphorePermit>,
}

impl Gate {
    pub fn new(node: Arc<Node>) -> Self {
        let may_be_keyless = local::may_go_without_keys(&node.config).into();
        Self { may_be_keyless, readiness: Arc::default(), bearers: Bearers::default(), node }
    }

    pub async fn pass(&self, route: &'static Route, request: Request) -> Response {
        let (node, (head, body)) = (&self.node, request.into_parts());
        let from = head.extensions.get::<ConnectionInfo>().expect("the accept loop adds it").clone();
        let mut event = Event::default();
        (event.route, event.peer) = (Some(route.name), Some(from.peer));
        let mut call = Call {
            node: node.clone(),
            readiness: self.readiness.clone(),
            caller: Caller::nobody(),
            body: Incoming::new(&head.headers, body, node.config.timeouts),
            head,
            spool: node.spool.reserve(""),
            buffered: node.buffered.reserve(""),
            audit: Audit::begin(event, node.clone(), route.is_probe()),
        };
        let (answer, admission) = match self.admit(route, &mut call, &from.connection).await {
            Ok(admission) => ((route.answer)(&mut call).await, admission),
            Err(problem) => (Err(problem), None),
        };
        let Call { body, spool, mut audit, .. } = call;
        let mut response = answer.unwrap_or_else(|problem| {
            audit.event.refused(&problem);
            if problem.code() == Code::Internal {
                tracing::error!(cause = crate::value::text::escape(&problem.detail(), 500), "a request failed");
            }
            problem.into_response()
        });
        body.abandon(node, from.connection);
        audit.event.status = Some(response.status().as_u16());
        respond::harden(response.headers_mut());
        respond::holding(response, (admission, spool), node.config.timeouts.download)
    }

    async fn admit(&self, route: &Route, call: &mut Call, connection: &Arc<Connection>) -> Result<Option<Admission>> {
        let take_place = |has_credential| match connection.take_place(has_credential) {
            false if !route.is_probe() => Err(Problem::busy("has no room for more connections (--max-connections)")),
            _ => Ok(()),
        };
        let is_keyless = match self.is_keyless().await {
            Err(_) if route.need == Need::Nothing => false,
            is_keyless => is_keyless?,
        };
        if is_keyless {
            local::check(&call.head.uri, &call.head.headers)?;
        }
        if route.need == Need::Nothing {
            return take_place(false).map(|()| None);
        }
        self.identify(call, is_keyless).await?;
        call.caller.check(route.need, call.job_id().ok())?;
        let _among_its_bearers = match self.bearers.allowance(&call.caller, call.head.method.is_safe()) {
            Some(allowance) => Some(self.wait_among_bearers(call, allowance).await?),
            None => None,
        };
        let project = &call.caller.project;
        (call.spool, call.buffered) = (self.node.spool.reserve(project), self.node.buffered.reserve(project));
        let _among_its_projects = self.node.requests.take(project, 1)?;
        take_place(true).map(|()| Some(Admission { _among_its_projects, _among_its_bearers }))
    }

    async fn wait_among_bearers(&self, call: &mut Call, allowance: Arc<Semaphore>) -> Result<OwnedSemaphorePermit> {
        if let Ok(permit) = allowance.clone().try_acquire_owned() {
            return Ok(permit);
        }
        // A ticket's terms can be large, and nothing has been charged for them yet.
        call.caller = Caller::nobody();
        let permit = tokio::time::timeout(BEARER_PATIENCE, allowance.acquire_owned()).await;
        self.identify(call, false).await?;
        permit.ok().and_then(Result::ok).ok_or_else(|| Cause::BearerIsBusy.into())
    }

    async fn identify(&self, call: &mut Call, is_keyless: bool) -> Result {
        call.caller = match bearer(&call.head)? {
            Some(secret) => {
                let id = secret.id().to_owned();
                let found = self.node.store.identify(secret).await;
                let (caller, has_several_projects) = found.inspect_err(|_| call.audit.event.presented = Some(id))?;
                self.node.shares.set_several_projects(has_several_projects);
                caller
            }
            None if is_keyless => Caller::local(&self.node.config),
            None => {
                let remedy = "send `Authorization: Bearer KEY`, with a key from `rowgate key create`";
                return Err(Problem::new(Code::Unauthorized, format_args!("the request has no credential; {remedy}")));
            }
        };
        let job = call.job_id().ok().map(str::to_owned);
        let (caller, event) = (&call.caller, &mut call.audit.event);
        (event.credential, event.project) = (Some(caller.credential.clone()), Some(caller.project.clone()));
        (event.key, event.job) = (caller.key.clone().filter(|key| *key != caller.credential), job);
        Ok(())
    }

    async fn is_keyless(&self) -> Result<bool> {
        if self.may_be_keyless.load(Relaxed) && self.node.store.has_had_keys().await? {
            self.may_be_keyless.store(false, Relaxed);
        }
        Ok(self.may_be_keyless.load(Relaxed))
    }
}
