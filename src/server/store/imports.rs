//! Issuing, finding, listing and deleting imports. [`super::revisions`] changes them.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sql::{SqlRow, SqlSession, SqlValue, values};
use super::{Job, Notification, Store, Timestamp, credentials, jobs, projects};
use crate::model::options::word;
use crate::model::problem::{Problem, Result};
use crate::server::access::{Caller, CredentialKind, Draft, Order, Secret, SecretKind, no_such_import, not_valid};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum ImportStatus {
    /// For a file.
    Waiting,
    Reading,
    Review,
    Confirmed,
}

impl fmt::Display for ImportStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What is said of an import in a list, and in the answer to a change.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct ImportState {
    pub id: String,
    pub status: ImportStatus,
    /// It rises with each file and each change.
    pub revision: u64,
    pub created_at: Timestamp,
    pub expires_at: Timestamp,
    /// Once it is confirmed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub job_id: Option<String>,
}

pub struct Import {
    pub state: ImportState,
    pub fixed: Order,
    pub draft: Draft,
    /// Once it has a file.
    pub job: Option<Job>,
}

/// The imports that have not expired, with names that differ from those of a job's columns.
const IMPORTS: &str = "(SELECT id AS import_id, project AS import_project, fixed, draft, revision,
        created_at AS issued_at, expires_at AS ends_at,
        CASE WHEN hash IS NULL THEN 'confirmed' WHEN revision = 0 THEN 'waiting'
             WHEN (SELECT due_at FROM jobs WHERE jobs.id = imports.id) IS NULL THEN 'review' ELSE 'reading' END AS stage
    FROM imports WHERE expires_at > now_ms()) i";
const STATE: &str = "import_id, stage, revision, issued_at, ends_at";
const IS_THE_ONE: &str = "import_project = $1 AND import_id = $2";

impl ImportState {
    fn read(row: &mut SqlRow) -> Result<Self> {
        let (id, status) = (row.text()?, row.text()?);
        let status = word(&status).ok_or_else(|| Problem::internal("an import has no known status"))?;
        let (revision, created_at, expires_at) = (row.amount()?, Timestamp(row.int()?), Timestamp(row.int()?));
        let job_id = (status == ImportStatus::Confirmed).then(|| id.clone());
        Ok(Self { id, status, revision, created_at, expires_at, job_id })
    }
}

impl Store {
    /// It expires with its key, if that is sooner.
    pub async fn issue_import(
        &self,
        issuer: Caller,
        id: String,
        fixed: &Order,
        lifetime: Duration,
    ) -> Result<(Secret, Timestamp)> {
        let (fixed, draft, capacity) = (SqlValue::json(fixed), SqlValue::json(&Draft::default()), self.capacity);
        self.write(move |db| {
            let (secret, bytes) = (Secret::generate(SecretKind::Import), projects::record_bytes(&fixed));
            let expires_at = credentials::make_room(db, &capacity, &issuer, bytes, lifetime)?;
            db.run(
                "INSERT INTO imports (id, hash, key_id, project, fixed, draft, revision, record_bytes, created_at, expires_at)
                 VALUES ($1, $2, $3, $4, $5, $6, 0, $7, now_ms(), $8)",
                values![id, secret.hash(), issuer.key, issuer.project, fixed, draft, bytes, expires_at.0],
            )?;
            Ok((secret, expires_at))
        })
        .await
    }

    pub async fn import(&self, project: &str, id: &str) -> Result<Import> {
        let (project, id) = (project.to_owned(), id.to_owned());
        self.read(move |db| find(db, &project, &id)).await
    }

    /// It reads neither the schema nor the edits, so it is cheap to poll.
    pub async fn import_state(&self, project: &str, id: &str) -> Result<ImportState> {
        let (project, id) = (project.to_owned(), id.to_owned());
        self.read(move |db| state(db, &project, &id)).await
    }

    /// The newest first, from after the import with this time and id.
    pub async fn imports(
        &self,
        project: String,
        status: Option<ImportStatus>,
        (Timestamp(time), id): (Timestamp, String),
        most: u64,
    ) -> Result<Vec<ImportState>> {
        let sql = format!(
            "SELECT {STATE} FROM {IMPORTS} WHERE import_project = $1 AND (issued_at, import_id) < ($2, $3)
             AND $4 IN ('', stage) ORDER BY issued_at DESC, import_id DESC LIMIT $5"
        );
        let status = status.map(|status| status.to_string()).unwrap_or_default();
        let rows = self.read(move |db| db.all(&sql, values![project, time, id, status, most])).await?;
        rows.into_iter().map(|mut row| ImportState::read(&mut row)).collect()
    }

    /// Its job goes too, confirmed or not.
    pub async fn delete_import(&self, Caller { project, kind, .. }: Caller, id: String) -> Result {
        let over = Notification::Over(id.clone());
        let blobs = self.write_and_notify([over], move |db| {
            projects::lock(db, &project)?;
            // Another tab may have confirmed it since the token was checked, and its rows are the application's now.
            if state(db, &project, &id)?.status == ImportStatus::Confirmed && !matches!(kind, CredentialKind::Key) {
                return Err(not_valid());
            }
            remove(db, &project, &id)
        });
        self.blobs.erase(blobs.await?).await;
        Ok(())
    }
}

pub(super) fn state(db: &mut dyn SqlSession, project: &str, id: &str) -> Result<ImportState> {
    let row = db.first(&format!("SELECT {STATE} FROM {IMPORTS} WHERE {IS_THE_ONE}"), &[project.into(), id.into()])?;
    ImportState::read(&mut row.ok_or_else(no_such_import)?)
}

/// One statement, so that the import and its job are of one moment.
pub(super) fn find(db: &mut dyn SqlSession, project: &str, id: &str) -> Result<Import> {
    let sql = format!(
        "SELECT {STATE}, fixed, draft, jobs.id, {} FROM {IMPORTS} LEFT JOIN jobs ON jobs.id = import_id WHERE {IS_THE_ONE}",
        jobs::COLUMNS
    );
    let mut row = db.first(&sql, &[project.into(), id.into()])?.ok_or_else(no_such_import)?;
    let (state, fixed, draft) = (ImportState::read(&mut row)?, row.json()?, row.json()?);
    let job = row.maybe_text()?.map(|_| Job::read(&mut row)).transpose()?;
    Ok(Import { state, fixed, draft, job })
}

/// Removes the import with this id and the job with it, whichever are there. Returns the blobs to erase.
/// The project must be locked.
pub(super) fn remove(db: &mut dyn SqlSession, project: &str, id: &str) -> Result<Vec<String>> {
    if let Some(mut row) = db.first("DELETE FROM imports WHERE id = $1 RETURNING record_bytes", &[id.into()])? {
        projects::add(db, project, 0, -row.int()?)?;
    }
    Ok(jobs::remove(db, project, id, "TRUE")?.unwrap_or_default())
}
