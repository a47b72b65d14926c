//! Finding, listing and deleting jobs.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sql::{SqlRow, SqlSession, SqlValue, values};
use super::{Notification, Store, Timestamp, imports, projects};
use crate::model::problem::{Problem, Result};
use crate::server::access::{Order, no_such_job};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Queued,
    Running,
    Done,
    /// The file's fault.
    Refused,
    /// Ours.
    Failed,
}

impl Status {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Queued | Self::Running)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl From<Status> for SqlValue {
    fn from(status: Status) -> Self {
        Self::Text(status.to_string())
    }
}

#[derive(Debug, Clone)]
pub struct Job {
    pub id: String,
    pub project: String,
    /// The id of the one that submitted it.
    pub credential: String,
    pub status: Status,
    pub sha256: String,
    /// The blob's name, while the job needs it or `keep_upload` keeps it.
    pub upload: Option<String>,
    pub upload_bytes: u64,
    pub is_upload_kept: bool,
    /// The blob's name and size.
    pub result: Option<(String, u64)>,
    pub failure: Option<String>,
    pub attempts: i64,
    pub created_at: Timestamp,
    pub ended_at: Option<Timestamp>,
    /// Until it has ended, the earliest that it could expire.
    pub expires_at: Timestamp,
}

pub(super) const COLUMNS: &str = "id, project, credential, status, sha256, upload, upload_bytes,
    CASE WHEN upload_until IS NULL OR upload_until > now_ms() THEN keep_upload ELSE 0 END,
    result, result_bytes, failure, attempts, created_at, ended_at, expires_at";

/// An expired job is gone at once, whenever the sweep comes to it. An import's job is not there until that is confirmed.
pub(super) const IS_THERE: &str = "is_draft = 0 AND (due_at IS NOT NULL OR expires_at > now_ms())";

impl Job {
    pub(super) fn read(row: &mut SqlRow) -> Result<Self> {
        Ok(Self {
            id: row.text()?,
            project: row.text()?,
            credential: row.text()?,
            status: crate::model::options::word(&row.text()?)
                .ok_or_else(|| Problem::internal("a job has no known status"))?,
            sha256: row.text()?,
            upload: row.maybe_text()?,
            upload_bytes: row.amount()?,
            is_upload_kept: row.int()? > 0,
            result: row.maybe_text()?.zip(Some(row.amount()?)),
            failure: row.maybe_text()?,
            attempts: row.int()?,
            created_at: Timestamp(row.int()?),
            ended_at: row.maybe_int()?.map(Timestamp),
            expires_at: Timestamp(row.int()?),
        })
    }
}

impl Store {
    pub async fn job(&self, project: &str, id: &str) -> Result<Job> {
        Job::read(&mut self.find(COLUMNS.into(), project, id).await?)
    }

    pub async fn job_and_order(&self, project: &str, id: &str) -> Result<(Job, Order)> {
        let mut row = self.find(format!("{COLUMNS}, job_order"), project, id).await?;
        Ok((Job::read(&mut row)?, row.json()?))
    }

    async fn find(&self, columns: String, project: &str, id: &str) -> Result<SqlRow> {
        let sql = format!("SELECT {columns} FROM jobs WHERE id = $1 AND project = $2 AND {IS_THERE}");
        let parameters = [id.into(), project.into()];
        self.read(move |db| db.first(&sql, &parameters)).await?.ok_or_else(no_such_job)
    }

    /// The newest first, from after the job with this time and id.
    pub async fn jobs(
        &self,
        project: String,
        (Timestamp(time), id): (Timestamp, String),
        most: u64,
    ) -> Result<Vec<Job>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM jobs WHERE project = $1 AND (created_at, id) < ($2, $3) AND {IS_THERE}
             ORDER BY created_at DESC, id DESC LIMIT $4"
        );
        self.read(move |db| db.all(&sql, values![project, time, id, most])?.iter_mut().map(Job::read).collect()).await
    }

    /// Its runner, if it has one, hears of it and stops. If an import has made it, that goes too.
    pub async fn delete_job(&self, project: String, id: String) -> Result {
        let delete = |id: String| {
            move |db: &mut dyn SqlSession| {
                projects::lock(db, &project)?;
                let blobs = remove(db, &project, &id, IS_THERE)?.ok_or_else(no_such_job)?;
                imports::remove(db, &project, &id).map(|_| blobs)
            }
        };
        let blobs = self.write_and_notify([Notification::Over(id.clone())], delete(id)).await?;
        self.blobs.erase(blobs).await;
        Ok(())
    }
}

/// Returns the blobs to erase, if there was such a job. The project must be locked.
pub(super) fn remove(db: &mut dyn SqlSession, project: &str, id: &str, condition: &str) -> Result<Option<Vec<String>>> {
    let sql = format!(
        "DELETE FROM jobs WHERE id = $1 AND project = $2 AND {condition}
         RETURNING upload, result, due_at, record_bytes + result_bytes, upload_bytes"
    );
    let Some(mut row) = db.first(&sql, &[id.into(), project.into()])? else { return Ok(None) };
    let (upload, result, was_open) = (row.maybe_text()?, row.maybe_text()?, row.maybe_int()?.is_some());
    let bytes = row.int()? + if upload.is_some() { row.int()? } else { 0 };
    projects::add(db, project, -i64::from(was_open), -bytes)?;
    Ok(Some(upload.into_iter().chain(result).collect()))
}
