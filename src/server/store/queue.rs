//! The runner's side: leasing a job, and ending it once.

use std::time::Duration;

use super::jobs::COLUMNS;
use super::sql::values;
use super::{Job, Notification, Status, Store, projects, sweep};
use crate::model::problem::Result;
use crate::server::access::Order;

/// The right to end a job, until another runner claims it.
#[derive(Debug, Clone)]
pub struct Lease {
    pub job: Job,
    number: i64,
    /// The job has a token that may not read its rows.
    pub has_blind_token: bool,
}

pub struct Ending {
    pub status: Status,
    /// The blob's name and size. It is erased unless the job takes it.
    pub result: Option<(String, u64)>,
    pub failure: Option<String>,
}

/// Fences off a runner that was thought dead. Its parameters are the job's id and the lease's number.
const IS_HELD: &str = "id = $1 AND lease = $2 AND status = 'running'";

impl Store {
    pub async fn projects_with_work(&self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM projects WHERE open_jobs > 0
            AND EXISTS (SELECT id FROM jobs WHERE project = name AND due_at <= now_ms())";
        self.read(|db| db.all(sql, &[])?.iter_mut().map(super::sql::SqlRow::text).collect()).await
    }

    /// The project's job that has been due longest. A job whose lease has run out is due again.
    pub async fn claim(&self, project: String) -> Result<Option<(Lease, Result<Order>)>> {
        let sql = format!(
            "UPDATE jobs SET status = 'running', attempts = attempts + 1, lease = lease + 1, due_at = now_ms() + $2
             WHERE id = (SELECT id FROM jobs WHERE project = $1 AND due_at <= now_ms()
                         ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED)
             RETURNING {COLUMNS}, lease, (SELECT COUNT(*) FROM tokens WHERE job_id = jobs.id AND reads_rows = 0), job_order"
        );
        let (time, capacity) = (self.rules.lease, self.capacity);
        let claimed = self.write(move |db| match projects::must_wait_for_room(db, &capacity, &project)? {
            true => Ok(None),
            false => db.first(&sql, values![project, time]),
        });
        let Some(mut row) = claimed.await? else { return Ok(None) };
        Ok(Some((Lease { job: Job::read(&mut row)?, number: row.int()?, has_blind_token: row.int()? > 0 }, row.json())))
    }

    /// `false` if the job has been deleted, or has gone to another runner.
    pub async fn renew(&self, lease: &Lease) -> Result<bool> {
        let sql = format!("UPDATE jobs SET due_at = now_ms() + $3 WHERE {IS_HELD} RETURNING id");
        let parameters = values![lease.job.id, lease.number, self.rules.lease].clone();
        self.write(move |db| Ok(db.first(&sql, &parameters)?.is_some())).await
    }

    /// Back to the queue. An attempt that was stopped by a full disk, an absent store or a shutdown does not count.
    pub async fn release(&self, lease: &Lease, pause: Duration, counts: bool) -> Result {
        let sql = format!(
            "UPDATE jobs SET status = 'queued', due_at = now_ms() + $3, attempts = attempts - $4 WHERE {IS_HELD}"
        );
        let parameters = values![lease.job.id, lease.number, pause, !counts].clone();
        self.write(move |db| db.run(&sql, &parameters)).await
    }

    /// `false` if the lease is no longer held. It is safe to call again after an error.
    pub async fn end(&self, lease: &Lease, ending: &Ending) -> Result<bool> {
        let Lease { job, number, .. } = lease.clone();
        let (result, result_bytes) = ending.result.clone().unzip();
        let (result_bytes, retention) = (result_bytes.unwrap_or(0), self.rules.retention);
        let sql = format!(
            "UPDATE jobs SET status = $3, result = $4, result_bytes = $5, failure = $6, due_at = NULL,
                ended_at = now_ms(), attempts = attempts - $8,
                expires_at = CASE WHEN is_draft = 0 THEN now_ms() + $7 ELSE expires_at END,
                upload = CASE WHEN keep_upload > 0 THEN upload END,
                upload_until = CASE WHEN keep_upload > 0 AND is_draft = 0 THEN now_ms() + keep_upload END
             WHERE {IS_HELD} RETURNING id"
        );
        // The claim that finds a job out of attempts starts nothing.
        let is_spent = job.attempts as u64 > self.rules.attempts;
        let parameters =
            values![job.id, number, ending.status, result, result_bytes, ending.failure, retention, is_spent].clone();
        let spent_upload = job.upload.clone().filter(|_| !job.is_upload_kept);
        let freed = if job.is_upload_kept { 0 } else { job.upload_bytes };
        let blob = result.clone();
        let is_ended = self
            .write_and_notify([Notification::Over(job.id.clone())], move |db| {
                projects::lock(db, &job.project)?;
                if db.first(&sql, &parameters)?.is_none() {
                    let ended_before = "SELECT id FROM jobs WHERE id = $1 AND lease = $2 AND due_at IS NULL";
                    return Ok(db.first(ended_before, &parameters[..2])?.is_some());
                }
                blob.as_deref().map_or(Ok(()), sweep::check_fresh)?;
                projects::add(db, &job.project, -1, result_bytes as i64 - freed as i64).map(|()| true)
            })
            .await?;
        self.blobs.erase(if is_ended { spent_upload } else { result }).await;
        Ok(is_ended)
    }

    pub(super) async fn end_all_leases(&self) -> Result {
        let sql =
            "UPDATE jobs SET status = 'queued', due_at = created_at WHERE due_at IS NOT NULL AND status = 'running'";
        self.write(|db| db.run(sql, &[])).await
    }
}
