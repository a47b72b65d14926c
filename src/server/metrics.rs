//! What `/metrics` shows. No label names a project, so that a key for it learns nothing of the others.

use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use super::audit::Event;
use super::node::Node;
use super::store::Totals;

type Labels<const N: usize> = [(&'static str, String); N];

pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    request_seconds: Family<Labels<1>, Histogram>,
    attempts: Family<Labels<1>, Counter>,
}

impl Default for Metrics {
    fn default() -> Self {
        let request_seconds =
            Family::new_with_constructor((|| Histogram::new(exponential_buckets(0.001, 2.0, 18))) as fn() -> _);
        Self { requests: Family::default(), request_seconds, attempts: Family::default() }
    }
}

impl Metrics {
    pub fn count_request(&self, event: &Event, time: Duration) {
        let route = || ("route", event.route.unwrap_or_default().to_owned());
        self.requests.get_or_create(&[route(), ("outcome", event.outcome().into())]).inc();
        self.request_seconds.get_or_create(&[route()]).observe(time.as_secs_f64());
    }

    pub fn count_attempt(&self, event: &Event) {
        self.attempts.get_or_create(&[("outcome", event.outcome().into())]).inc();
    }
}

/// `totals` is `None` while the database is away.
pub fn render(node: &Node, totals: Option<Totals>) -> String {
    let Metrics { requests, request_seconds, attempts } = &node.metrics;
    let mut registry = Registry::with_prefix("rowgate");
    registry.register("requests", "Requests, by route and by ok or a refusal's code", requests.clone());
    registry.register("request_seconds", "Time until an answer began", request_seconds.clone());
    registry.register("job_attempts", "Jobs that this process has run, by outcome", attempts.clone());
    let mut gauge = |name, help, value: u64| registry.register(name, help, ConstGauge::new(value as i64));
    gauge("workers", "Files that this process can parse at once", node.config.capacity.workers);
    gauge("workers_busy", "Files that this process is parsing", node.parsing.held());
    gauge("requests_open", "Requests with a credential that are under way", node.requests.taken());
    gauge("requests_waiting", "Requests that wait for a worker", node.waiting.taken());
    gauge("spool_bytes", "Uploads and answers in transit", node.spool.taken());
    gauge("database_up", "Whether the database answered", totals.is_some().into());
    if let Some(totals) = totals {
        gauge("jobs_queued", "Jobs that wait for a runner, in the whole store", totals.queued);
        gauge("jobs_running", "Jobs that are leased, in the whole store", totals.running);
        gauge("oldest_queued_seconds", "The age of the oldest queued job", totals.oldest_queued_ms / 1000);
        gauge("stored_bytes", "Stored uploads and rows", totals.stored_bytes);
    }
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string takes whatever is written to it");
    text
}
