//! One running server's parts, which its HTTP side and its runner share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::access::Order;
use super::capacity::{Pool, Shares, Slot, Slots};
use super::jobs::StoredResult;
use super::metrics::Metrics;
use super::store::Store;
use super::sync::blocking_and_trim;
use crate::config::Config;
use crate::gateway::intake::Upload;
use crate::gateway::output::{Sink, SpillDir};
use crate::gateway::pipeline::{self, Finished, Metered, Request};
use crate::gateway::workers::{Cancel, CancelOnDrop, Workers};
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};

pub struct Node {
    pub config: Config,
    pub spool_dir: PathBuf,
    pub workers: Arc<Workers>,
    pub store: Store,
    pub metrics: Metrics,
    pub shares: Arc<Shares>,
    /// One for each file that is being parsed, for a request or for a job.
    pub parsing: Arc<Slots>,
    /// For encoding stored rows. They are apart, so that collecting rows never waits for a parser.
    pub encoding: Arc<Slots>,
    /// One, for encoding the rows of a result whose names or tables take megabytes.
    pub bulky: Arc<Slots>,
    pub requests: Arc<Pool>,
    pub waiting: Arc<Pool>,
    pub spool: Arc<Pool>,
    pub buffered: Arc<Pool>,
    /// Fires when no new work is to be taken.
    pub draining: CancellationToken,
    /// Fires when the work under way has had its time.
    pub stopping: CancellationToken,
    /// What a drain waits for.
    pub tasks: TaskTracker,
}

impl Node {
    pub fn new(config: Config, workers: Arc<Workers>, store: Store) -> Arc<Self> {
        let capacity = config.capacity;
        let shares = Arc::new(Shares::new(capacity));
        Arc::new(Self {
            parsing: Slots::new(capacity.workers, &shares),
            encoding: Slots::new(capacity.workers, &shares),
            bulky: Slots::new(1, &shares),
            requests: Pool::new(capacity.connections, "connections", "--max-connections", &shares),
            waiting: Pool::new(capacity.waiting, "requests that wait for a worker", "--max-waiting", &shares),
            spool: Pool::new(capacity.spool_bytes, "data in transit", "--max-spool", &shares),
            buffered: Pool::new(capacity.buffered_bytes, "options and schemas", "--max-buffered", &shares),
            spool_dir: config.spool_dir(),
            metrics: Metrics::default(),
            draining: CancellationToken::new(),
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            config,
            workers,
            store,
            shares,
        })
    }

    /// A slot for a request, which waits only in a bounded queue and for a bounded time.
    async fn turn(&self, slots: &Arc<Slots>, project: &str) -> Result<Slot> {
        let turn = match slots.queue(project) {
            Ok(slot) => return Ok(slot),
            Err(turn) => turn,
        };
        let _place = self.waiting.take(project, 1)?;
        tokio::time::timeout(self.config.timeouts.queue, turn).await.map_err(|_| match slots.are_all_held() {
            false => Problem::over_share("workers (--workers, --project-share)"),
            true => Problem::busy("had no worker free in time (--workers, --queue-timeout)"),
        })
    }

    /// Where to hold what will be stored. In the store's own folder it need not be copied, but `--temp-dir` has the last word.
    pub fn folder_for_blobs(&self) -> &Path {
        self.store.blobs.folder().filter(|_| !self.config.is_temp_dir_given).unwrap_or(&self.spool_dir)
    }

    /// Does blocking work for a request in one of `slots`. It is cancelled if the client leaves.
    pub async fn work<T: Send + 'static>(
        self: &Arc<Self>,
        slots: &Arc<Slots>,
        project: &str,
        work: impl FnOnce(&Self, &Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (node, slot, cancel) = (self.clone(), self.turn(slots, project).await?, Cancel::default());
        let _if_the_client_leaves = CancelOnDrop(cancel.clone());
        blocking_and_trim(move || {
            let _slot = slot;
            work(&node, &cancel)
        })
        .await
    }

    /// The same for encoding part of a stored result.
    pub async fn encode<T: Send + 'static>(
        self: &Arc<Self>,
        result: (String, u64),
        project: &str,
        encode: impl FnOnce(&StoredResult, SpillDir<'_>, &Cancel) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let result = StoredResult::open(&self.store.blobs, result).await?;
        let bulky = if result.is_bulky() { Some(self.turn(&self.bulky, project).await?) } else { None };
        self.work(&self.encoding, project, move |node, cancel| {
            let _slot = bulky;
            encode(&result, SpillDir::temporary(&node.spool_dir), cancel)
        })
        .await
    }

    /// Blocks until the file has been read. `options` are the order's, parsed.
    pub fn carry_out(
        &self,
        order: &Order,
        options: Options,
        upload: &mut Upload,
        cancel: &Cancel,
        sink: &mut dyn Sink,
    ) -> (Result<Vec<Finished>>, Metered) {
        let Node { config, workers, .. } = self;
        let options = match order.complete(options, config) {
            Ok(options) => options,
            Err(problem) => return (Err(problem), Metered::default()),
        };
        let request = Request {
            media_type: order.media_type.as_deref(),
            formats: order.formats.as_deref(),
            ..Request::new(workers, order.limits(config), &self.spool_dir, &options, cancel)
        };
        pipeline::run(&request, upload, sink)
    }
}
