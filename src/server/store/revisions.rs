//! Changing an import, and confirming it.
//!
//! Each is one transaction under the project's lock. A change queues the import's job again and discards its result, and
//! only a job that is done can be confirmed. So the rows that are confirmed are those of the last change, checked.

use super::imports::{self, Import, ImportState, ImportStatus};
use super::keys::IS_LIVE;
use super::sql::{SqlSession, SqlValue, values};
use super::{Job, Notification, Status, Store, projects, sweep};
use crate::config::Capacity;
use crate::model::problem::{Code, Problem, Result};
use crate::server::access::{Caller, Draft, not_valid};
use crate::value::text::count;

pub struct NewFile {
    /// The blob's name. It is erased unless the import takes it.
    pub upload: String,
    pub bytes: u64,
    pub sha256: String,
}

/// Who changes which import.
pub struct TokenUse {
    pub caller: Caller,
    pub id: String,
    /// The revision that the caller saw, if it says.
    pub seen: Option<u64>,
}

impl Store {
    /// Has the file read again, or a new one read, with the draft as `change` leaves it.
    pub async fn revise_import(
        &self,
        token_use: TokenUse,
        file: Option<NewFile>,
        change: impl FnOnce(&mut Draft) + Send + 'static,
    ) -> Result<ImportState> {
        let (project, upload) = (token_use.caller.project.clone(), file.as_ref().map(|file| file.upload.clone()));
        let (capacity, most_reads) = (self.capacity, self.rules.max_import_reads);
        // The first stops a runner that is still reading the earlier revision.
        let notifications = [Notification::Over(token_use.id.clone()), Notification::Queued(project.clone())];
        let revised = self.write_and_notify(notifications, move |db| {
            let mut import = token_use.lock(db)?;
            import.check_reads_left(most_reads)?;
            change(&mut import.draft);
            let spent = queue(db, &token_use.caller, &import, file, &capacity)?;
            Ok((imports::state(db, &token_use.caller.project, &token_use.id)?, spent))
        });
        match revised.await {
            Ok((state, spent)) => {
                self.blobs.erase(spent).await;
                Ok(state)
            }
            Err(problem) => {
                self.erase_unless_named(project, upload).await;
                Err(problem)
            }
        }
    }

    pub async fn confirm_import(&self, token_use: TokenUse) -> Result<ImportState> {
        let retention = self.rules.retention;
        let confirmed = self.write_and_notify([Notification::Over(token_use.id.clone())], move |db| {
            let (import, project, id) = (token_use.lock(db)?, &token_use.caller.project, &token_use.id);
            let job = import.reviewed_job()?;
            if job.status != Status::Done {
                return Err(conflict(
                    "the import has bad rows, or its file was refused; mend or drop what its review shows",
                ));
            }
            let sql = "UPDATE jobs SET is_draft = 0, upload = NULL, keep_upload = 0, created_at = now_ms(),
                ended_at = now_ms(), expires_at = now_ms() + $2 WHERE id = $1 RETURNING expires_at";
            let expires_at = db.one(sql, values![id, retention])?.int()?;
            let sql = "UPDATE imports SET hash = NULL, expires_at = $2 WHERE id = $1";
            db.run(sql, values![id, expires_at])?;
            projects::add(db, project, 0, -(job.upload_bytes as i64))?;
            let (status, job_id) = (ImportStatus::Confirmed, Some(id.clone()));
            let expires_at = super::Timestamp(expires_at);
            Ok((job.upload.clone(), ImportState { status, job_id, expires_at, ..import.state }))
        });
        let (upload, state) = confirmed.await?;
        self.blobs.erase(upload).await;
        Ok(state)
    }
}

impl TokenUse {
    /// The import as it stands. A request takes time, so its token is checked again.
    fn lock(&self, db: &mut dyn SqlSession) -> Result<Import> {
        let Self { caller, id, seen } = self;
        projects::lock(db, &caller.project)?;
        let sql = format!(
            "SELECT i.id FROM imports i JOIN keys k ON k.id = i.key_id
             WHERE i.id = $1 AND i.hash IS NOT NULL AND i.expires_at > now_ms() AND {IS_LIVE}"
        );
        db.first(&sql, values![id])?.ok_or_else(not_valid)?;
        let import = imports::find(db, &caller.project, id)?;
        match seen.filter(|seen| *seen != import.state.revision) {
            Some(seen) => Err(conflict(format_args!(
                "the import is at revision {}, and not at {seen}; get it again, and look at what has changed",
                import.state.revision
            ))),
            None => Ok(import),
        }
    }
}

impl Import {
    pub fn check_reads_left(&self, most: u64) -> Result {
        if self.state.revision < most {
            return Ok(());
        }
        Err(conflict(format_args!(
            "the import has been read {} (--max-import-reads); confirm it as it is, or start another",
            count(most, "time")
        )))
    }

    /// Its job, once that has ended.
    pub fn reviewed_job(&self) -> Result<&Job> {
        match &self.job {
            None => Err(no_file()),
            Some(job) if job.status.has_ended() => Ok(job),
            Some(_) => Err(conflict("the import is being read; wait for it with `?wait=SECONDS`")),
        }
    }
}

/// Records the draft, and puts the import's job in the queue. Returns the blobs that it no longer needs.
fn queue(
    db: &mut dyn SqlSession,
    caller: &Caller,
    Import { state, fixed, draft, job }: &Import,
    file: Option<NewFile>,
    capacity: &Capacity,
) -> Result<Vec<String>> {
    let (id, project) = (&state.id, &caller.project);
    let mut spent: Vec<_> = job.iter().filter_map(|job| Some(job.result.clone()?.0)).collect();
    let NewFile { upload, bytes, sha256 } = match (file, job.clone()) {
        (Some(file), job) => {
            spent.extend(job.and_then(|job| job.upload));
            sweep::check_fresh(&file.upload).map(|()| file)?
        }
        (None, Some(Job { upload: Some(upload), upload_bytes: bytes, sha256, .. })) => {
            NewFile { upload, bytes, sha256 }
        }
        (None, _) => return Err(no_file()),
    };
    let (order, draft) = (SqlValue::json(&draft.order(fixed)?), SqlValue::json(draft));
    // The draft is charged with the job, which it comes and goes with.
    let record_bytes = projects::record_bytes(&order) + projects::record_bytes(&draft);
    let earlier = db.first("SELECT record_bytes + upload_bytes + result_bytes FROM jobs WHERE id = $1", values![id])?;
    let added = (record_bytes + bytes) as i64 - earlier.map_or(Ok(0), |mut row| row.int())?;
    let opened = job.as_ref().is_none_or(|job| job.status.has_ended());
    // The earlier result makes way first, so a store that is full still takes a change that needs no more room.
    projects::add(db, project, 0, added.min(0))?;
    projects::check_room(db, capacity, project, opened.into(), added.max(0) as u64)?;
    projects::add(db, project, opened.into(), added.max(0))?;
    // A new lease fences off the runner of the earlier revision.
    let sql =
        "INSERT INTO jobs (id, project, credential, status, fingerprint, sha256, upload, upload_bytes, record_bytes,
            job_order, expires_at, is_draft, keep_upload, result_bytes, attempts, lease, due_at, created_at)
        VALUES ($1, $2, $3, $4, '', $5, $6, $7, $8, $9, $10, 1, 1, 0, 0, 0, now_ms(), now_ms())
        ON CONFLICT (id) DO UPDATE SET status = $4, sha256 = $5, upload = $6, upload_bytes = $7, record_bytes = $8,
            job_order = $9, result = NULL, result_bytes = 0, failure = NULL, attempts = 0, lease = jobs.lease + 1,
            due_at = now_ms(), created_at = now_ms(), ended_at = NULL";
    let (credential, expires_at) = (&caller.credential, state.expires_at.0);
    db.run(
        sql,
        values![id, project, credential, Status::Queued, sha256, upload, bytes, record_bytes, order, expires_at],
    )?;
    db.run("UPDATE imports SET draft = $2, revision = revision + 1 WHERE id = $1", values![id, draft])?;
    Ok(spent)
}

fn no_file() -> Problem {
    conflict("the import has no file yet; PUT one to its `/file`")
}

fn conflict(detail: impl std::fmt::Display) -> Problem {
    Problem::new(Code::Conflict, detail)
}
