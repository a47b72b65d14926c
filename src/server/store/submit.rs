//! Recording a new job: one transaction spends the ticket, honours the idempotency key, and takes a place in the queue.

use std::time::Duration;

use super::jobs::{self, COLUMNS, IS_THERE};
use super::keys::IS_LIVE;
use super::sql::{SqlSession, SqlValue, values};
use super::{Job, Notification, Status, Store, projects, sweep};
use crate::config::Capacity;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Caller, CredentialKind, Order, Secret, SecretKind, not_valid};

/// Each repeat of an idempotent request makes one, and beyond this the oldest goes.
const TOKENS_PER_JOB: u64 = 100;

pub struct NewJob {
    pub id: String,
    pub caller: Caller,
    pub order: Order,
    /// The blob's name. It is erased unless a job takes it. A request that is known to be a repeat has none.
    pub upload: Option<String>,
    pub upload_bytes: u64,
    pub sha256: String,
    pub keep_upload: Duration,
    /// Hashed, since callers put all kinds of things in them.
    pub idempotency_key: Option<String>,
}

pub struct Accepted {
    pub job: Job,
    pub token: Secret,
}

impl Store {
    pub async fn knows_idempotency_key(&self, project: String, key: String) -> Result<bool> {
        let sql = format!("SELECT id FROM jobs WHERE project = $1 AND idempotency_key = $2 AND {IS_THERE}");
        self.read(move |db| Ok(db.first(&sql, values![project, key])?.is_some())).await
    }

    pub async fn submit(&self, new: NewJob) -> Result<Accepted> {
        let (capacity, retention, upload) = (self.capacity, self.rules.retention, new.upload.clone());
        let project = new.caller.project.clone();
        let accepted = self
            .write_and_notify([Notification::Queued(project.clone())], move |db| {
                projects::lock(db, &new.caller.project)?;
                let reads_rows = spend(db, &new.caller)?;
                let job = match repeated(db, &new)? {
                    Some(job) => job,
                    None => insert(db, &new, &capacity, retention)?,
                };
                Ok(Accepted { token: issue_token(db, &job.id, &new.caller, reads_rows)?, job })
            })
            .await;
        match &accepted {
            Ok(Accepted { job, .. }) => self.blobs.erase(upload.filter(|ours| job.upload.as_ref() != Some(ours))).await,
            Err(_) => self.erase_unless_named(project, upload).await,
        }
        accepted
    }
}

/// An upload takes time, so the credential is checked again. Returns whether the job's token may read rows.
fn spend(db: &mut dyn SqlSession, caller: &Caller) -> Result<bool> {
    if let Some(key) = &caller.key {
        db.first(&format!("SELECT id FROM keys k WHERE id = $1 AND {IS_LIVE}"), values![key])?.ok_or_else(not_valid)?;
    }
    let CredentialKind::Ticket { terms, .. } = &caller.kind else { return Ok(true) };
    let spent = db.first("DELETE FROM tickets WHERE id = $1 RETURNING record_bytes", values![caller.credential])?;
    projects::add(db, &caller.project, 0, -spent.ok_or_else(not_valid)?.int()?)?;
    Ok(terms.reads_rows)
}

fn repeated(db: &mut dyn SqlSession, new: &NewJob) -> Result<Option<Job>> {
    let (Some(key), project) = (&new.idempotency_key, &new.caller.project) else { return Ok(None) };
    let sql = format!(
        "SELECT {COLUMNS}, fingerprint, job_order, CASE WHEN {IS_THERE} THEN 1 ELSE 0 END
         FROM jobs WHERE project = $1 AND idempotency_key = $2"
    );
    let Some(mut row) = db.first(&sql, values![project, key])? else { return Ok(None) };
    let (job, fingerprint, order, is_there) = (Job::read(&mut row)?, row.text()?, row.json()?, row.int()? == 1);
    if !is_there {
        return db.run("UPDATE jobs SET idempotency_key = NULL WHERE id = $1", values![job.id]).map(|()| None);
    }
    if fingerprint != new.order.fingerprint(&new.sha256) {
        let detail = "this Idempotency-Key was used with another file or other options; use a new one for each job";
        return Err(Problem::new(Code::Conflict, detail));
    }
    if !new.order.has_the_terms_of(&order) {
        let cause = "this Idempotency-Key was used with another Content-Type, or by a key with other formats or limits";
        return Err(Problem::new(Code::Conflict, format_args!("{cause}; use a new one for each job")));
    }
    Ok(Some(job))
}

fn insert(db: &mut dyn SqlSession, new: &NewJob, capacity: &Capacity, retention: Duration) -> Result<Job> {
    let (order, Caller { project, credential, .. }) = (SqlValue::json(&new.order), &new.caller);
    let record_bytes = projects::record_bytes(&order);
    let has_gone = || Problem::busy("has just erased the job with this Idempotency-Key");
    sweep::check_fresh(new.upload.as_deref().ok_or_else(has_gone)?)?;
    projects::check_room(db, capacity, project, 1, record_bytes + new.upload_bytes)?;
    projects::add(db, project, 1, (record_bytes + new.upload_bytes) as i64)?;
    let sql = format!(
        "INSERT INTO jobs (id, project, credential, status, idempotency_key, fingerprint, sha256, upload, upload_bytes,
            keep_upload, record_bytes, job_order, result_bytes, attempts, lease, due_at, created_at, expires_at)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, 0, 0, 0, now_ms(), now_ms(), now_ms() + $13)
         RETURNING {}",
        jobs::COLUMNS
    );
    let NewJob { id, upload, upload_bytes, sha256, keep_upload, idempotency_key, .. } = new;
    let fingerprint = new.order.fingerprint(sha256);
    #[rustfmt::skip]
    let parameters = values![
        id, project, credential, Status::Queued, idempotency_key, fingerprint, sha256, upload, upload_bytes,
        keep_upload, record_bytes, order, retention,
    ];
    Job::read(&mut db.one(&sql, parameters)?)
}

fn issue_token(db: &mut dyn SqlSession, job: &str, caller: &Caller, reads_rows: bool) -> Result<Secret> {
    let token = Secret::generate(SecretKind::Token);
    db.run(
        "DELETE FROM tokens WHERE job_id = $1 AND hash NOT IN
            (SELECT hash FROM tokens WHERE job_id = $1 ORDER BY created_at DESC LIMIT $2)",
        &[job.into(), (TOKENS_PER_JOB - 1).into()],
    )?;
    let sql = "INSERT INTO tokens (hash, job_id, key_id, reads_rows, created_at) VALUES ($1, $2, $3, $4, now_ms())";
    db.run(sql, values![token.hash(), job.to_owned(), caller.key, reads_rows]).map(|()| token)
}
