//! Whether this node could do a job now.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::Mutex;

use crate::gateway::unnamed;
use crate::model::problem::{Problem, Result, is_disk_full};
use crate::server::node::Node;
use crate::server::sync::{blocking, uninterrupted};

/// Anyone may ask, and finding out starts a process, so an answer is kept this long.
const FRESH_FOR: Duration = Duration::from_millis(250);
const TIMEOUT: Duration = Duration::from_secs(3);

/// The last answer, and when it was found.
#[derive(Default)]
pub struct Readiness(Arc<Mutex<Option<(Instant, Result)>>>);

impl Readiness {
    pub async fn check(&self, node: Arc<Node>) -> Result {
        let mut last = self.0.clone().lock_owned().await;
        if let Some((found_at, ready)) = &*last
            && found_at.elapsed() < FRESH_FOR
        {
            return ready.clone();
        }
        uninterrupted(async move {
            let ready = tokio::time::timeout(TIMEOUT, check(node)).await;
            let ready = ready.unwrap_or_else(|_| Err(Problem::busy("gets no answer from its workers or its store")));
            *last = Some((Instant::now(), ready.clone()));
            ready
        })
        .await
    }
}

/// A real worker is forked and jailed. Causes go to the log, since this route is public.
async fn check(node: Arc<Node>) -> Result {
    let workers = node.workers.clone();
    let can_work = async {
        blocking(move || workers.check_jail()).await.map_err(|problem| {
            tracing::error!(cause = problem.detail(), "no worker can be started");
            Problem::busy("cannot start a worker")
        })
    };
    let can_store = async { node.store.check().await.map_err(|_| Problem::busy("cannot use its store")) };
    let folder = node.spool_dir.clone();
    let can_spool = blocking(move || match unnamed::create(&folder) {
        // A full disk comes and goes with the load, and the node still serves rows.
        Err(error) if !is_disk_full(&error) => Err(unnamed::unusable(error)),
        _ => Ok(()),
    });
    // In this order, since the spool may lie in the store's folder, and have gone with it.
    let (can_work, can_store, can_spool) = tokio::join!(can_work, can_store, can_spool);
    can_work.and(can_store).and(can_spool)
}
