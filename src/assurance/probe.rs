//! Having a real worker run a probe.

use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};

use crate::gateway::intake::{Spool, Upload};
use crate::gateway::verify;
use crate::gateway::workers::{Worker, Workers};
use crate::model::problem::{Problem, Result};
use crate::protocol::probe::{Probe, ProbeOutcome};

const TIMEOUT: Duration = Duration::from_secs(10);

/// A worker that holds an upload, as another job's would. It is killed when this is dropped.
pub struct Bystander {
    pub id: i32,
    _worker: Worker,
}

impl Bystander {
    /// `workers` must have no walls.
    pub fn start(workers: &Workers) -> Result<Self> {
        let worker = workers.probe(Probe::Linger, dummy_upload()?.as_fd())?;
        let id = verify::read_process_id(worker.output(Instant::now() + TIMEOUT))?;
        Ok(Self { id, _worker: worker })
    }
}

/// Opened as every upload is.
pub fn dummy_upload() -> Result<Upload> {
    let mut spool = Spool::new(&std::env::temp_dir(), u64::MAX);
    spool.push(b"dummy").and_then(|()| spool.finish())
}

impl Probe {
    /// In the gateway: has a fresh worker make the attempt.
    pub fn run(self, workers: &Workers) -> Result<ProbeOutcome> {
        self.run_with(workers, dummy_upload()?.as_fd())
    }

    pub fn run_with(self, workers: &Workers, upload: BorrowedFd<'_>) -> Result<ProbeOutcome> {
        let worker = workers.probe(self, upload)?;
        let answer = verify::read_probe_outcome(worker.output(Instant::now() + TIMEOUT));
        // Waited for either way, so that a debugger has let go before the next attempt.
        let signal = worker.finish().and_then(|status| status.signal());
        answer.or_else(|_| {
            signal.map(ProbeOutcome::KilledBy).ok_or_else(|| Problem::internal("a probe ended without an answer"))
        })
    }
}
