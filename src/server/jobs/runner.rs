//! Taking jobs from the queue, and seeing each to its end.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use tokio::runtime::Handle;
use tokio::sync::Notify;

use super::content;
use crate::gateway::intake::{Spool, Upload};
use crate::gateway::output::{Review, Sink, SpillDir, StorageSink};
use crate::gateway::pipeline::Metered;
use crate::gateway::workers::Cancel;
use crate::model::limits::Budget;
use crate::model::matching::Matching;
use crate::model::problem::{Cause, Code, Problem, Result};
use crate::server::access::Order;
use crate::server::audit::Event;
use crate::server::capacity::Slot;
use crate::server::node::Node;
use crate::server::store::{Ending, Job, Lease, NewBlob, Notification, Status};
use crate::server::sync::blocking_and_trim;
use crate::value::text::hex;

/// Finds work of which no notification came: leases that have run out, and jobs from other processes.
const POLL: Duration = Duration::from_millis(500);
/// Before something that failed is tried again.
const PAUSE: Duration = Duration::from_secs(1);

/// Runs until the node drains. Each project queues for workers like a request of its own, so shares are kept.
pub async fn run(node: Arc<Node>) {
    let mut dispatchers = HashMap::<String, Arc<Notify>>::new();
    let (mut notifications, mut poll) = (node.store.notifications(), tokio::time::interval(POLL));
    poll.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    while !node.draining.is_cancelled() {
        let projects = tokio::select! {
            notification = notifications.recv() => if let Ok(Notification::Queued(project)) = notification { vec![project] } else { continue },
            _ = poll.tick() => node.store.projects_with_work().await.unwrap_or_default(),
        };
        for project in projects {
            let dispatcher = dispatchers.entry(project).or_insert_with_key(|project| {
                let has_work = Arc::new(Notify::new());
                node.tasks.spawn(dispatch(node.clone(), project.clone(), has_work.clone()));
                has_work
            });
            dispatcher.notify_one();
        }
    }
}

async fn dispatch(node: Arc<Node>, project: String, has_work: Arc<Notify>) {
    while node.draining.run_until_cancelled(has_work.notified()).await.is_some() {
        while let Some(slot) = node.draining.run_until_cancelled(node.parsing.take(&project)).await {
            let Ok(Some((lease, order))) = node.store.claim(project.clone()).await else { break };
            node.tasks.spawn(Attempt { node: node.clone(), lease, cancel: Cancel::default() }.attend(order, slot));
        }
    }
}

#[derive(Clone)]
struct Attempt {
    node: Arc<Node>,
    lease: Lease,
    cancel: Cancel,
}

impl Attempt {
    async fn attend(self, order: Result<Order>, _slot: Slot) {
        let (job, started) = (&self.lease.job, Instant::now());
        let mut event = Event::of_job(job);
        tokio::select! {
            () = self.settle(order, &mut event) => {}
            () = self.hold_lease() => {}
        }
        self.node.metrics.count_attempt(&event);
        event.log("job", started.elapsed().as_millis());
    }

    /// Never returns. It cancels the work once the job is no longer this runner's, or the node must stop.
    async fn hold_lease(&self) {
        let Node { store, config, stopping, .. } = &*self.node;
        let mut watch = store.watch(&self.lease.job.id);
        let hold = async {
            loop {
                watch.wait((config.jobs.lease / 3).min(5 * PAUSE)).await;
                if store.renew(&self.lease).await == Ok(false) {
                    break;
                }
            }
        };
        stopping.run_until_cancelled(hold).await;
        self.cancel.cancel();
        std::future::pending().await
    }

    async fn settle(&self, order: Result<Order>, event: &mut Event) {
        let (attempts, most) = (self.lease.job.attempts as u64, self.node.config.jobs.attempts);
        let started = Instant::now();
        let worked = match order {
            _ if attempts > most => Err(Problem::internal("its runner died each time")),
            Ok(order) => self.work(order, event).await,
            Err(problem) => Err(problem),
        };
        let ending = match worked {
            Ok(ending) => ending,
            Err(_) if self.cancel.is_cancelled() => {
                return self.put_back(Duration::ZERO, false, "cancelled", event).await;
            }
            // A long job that is put off again and again must not keep a worker to itself.
            Err(problem) if problem.code() == Code::Busy => {
                return self.put_back(PAUSE.max(started.elapsed() * 4), false, "postponed", event).await;
            }
            Err(_) if attempts < most => return self.put_back(PAUSE * attempts as u32, true, "retried", event).await,
            Err(problem) => {
                let problem =
                    Problem::from(Cause::OutOfAttempts { attempts: most, last: problem.cause.clone().into() });
                event.refused(&problem);
                Ending { status: Status::Failed, result: None, failure: Some(problem.detail()) }
            }
        };
        loop {
            match self.node.store.end(&self.lease, &ending).await {
                Ok(true) => return,
                Ok(false) => return event.outcome = Some("cancelled".into()),
                // The result is stored already, so it is worth waiting for the database.
                Err(problem) if problem.code() == Code::Busy && !self.node.stopping.is_cancelled() => {}
                Err(_) => return self.put_back(PAUSE, true, "retried", event).await,
            }
            tokio::time::sleep(PAUSE / 4).await;
        }
    }

    /// If this fails too, the lease runs out.
    async fn put_back(&self, pause: Duration, counts: bool, outcome: &str, event: &mut Event) {
        event.outcome = Some(outcome.into());
        let _ = self.node.store.release(&self.lease, pause, counts).await;
    }

    /// An error is ours, and may pass. A refusal is a result.
    async fn work(&self, order: Order, event: &mut Event) -> Result<Ending> {
        // Parsing is wasted while its result could not be kept.
        self.node.store.blobs.check_room(0)?;
        let (attempt, mut parsing) = (self.clone(), Event::of_job(&self.lease.job));
        let (read, parsed) = blocking_and_trim(move || Ok((attempt.parse(&order, &mut parsing), parsing))).await?;
        *event = parsed;
        let (status, blob) = read?;
        let (bytes, name) = (blob.bytes, self.node.store.blobs.put(blob).await?);
        Ok(Ending { status, result: Some((name, bytes)), failure: None })
    }

    fn parse(&self, order: &Order, event: &mut Event) -> Result<(Status, NewBlob)> {
        let (node, job) = (&*self.node, &self.lease.job);
        let mut upload = fetch(node, job)?;
        let room = Budget::new(order.limits(&node.config), upload.bytes).result();
        let dir = SpillDir::temporary(&node.spool_dir);
        let mut sink = StorageSink::new(SpillDir::temporary(node.folder_for_blobs()), room)?;
        sink.review = order.for_review.then(|| Review::new(dir, room));
        let (mut outcome, metered) = match order.parse_options() {
            Ok(options) => node.carry_out(order, options, &mut upload, &self.cancel, &mut sink),
            Err(problem) => (Err(problem), Metered::default()),
        };
        event.parsed(&outcome, metered);
        if hex(&upload.sha256()?) != job.sha256 {
            return Err(Problem::internal("the stored upload is not the one that was sent"));
        }
        let status = match &outcome {
            Ok(tables) if tables.iter().any(|table| table.report.awaits_mending) => Status::Refused,
            Ok(_) => Status::Done,
            Err(problem) if self.cancel.is_cancelled() || problem.is_transient() => {
                return Err(problem.clone());
            }
            Err(problem) => {
                if problem.bad_rows.is_none() {
                    // Reading broke off, so they are only some.
                    sink.restart()?;
                }
                Status::Refused
            }
        };
        match &mut outcome {
            _ if !self.lease.has_blind_token => {}
            Ok(tables) => tables.iter_mut().for_each(|table| table.report.drop_samples()),
            Err(problem) => problem.matching.iter_mut().for_each(Matching::drop_samples),
        }
        content::blob(order, outcome, sink, dir, &self.cancel).map(|blob| (status, blob))
    }
}

/// Blocks.
pub fn fetch(node: &Node, job: &Job) -> Result<Upload> {
    let (name, blobs) = (job.upload.as_deref().unwrap_or_default(), &node.store.blobs);
    if let Some(file) = blobs.open_local(name) {
        return Upload::in_place(file?, job.upload_bytes);
    }
    let (runtime, mut spool) = (Handle::current(), Spool::new(&node.spool_dir, job.upload_bytes));
    let mut pieces = runtime.block_on(blobs.stream(name, None))?;
    while let Some(piece) = runtime.block_on(pieces.try_next())? {
        spool.push(&piece)?;
    }
    spool.finish()
}
