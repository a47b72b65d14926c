//! Erasing what has expired, and blobs that no job names. Any number of processes may sweep at once.

use std::time::Duration;

use futures_util::TryStreamExt;

use super::blobs::age_of;
use super::sql::{SqlSession, SqlValue, values};
use super::{Store, imports, jobs, projects};
use crate::model::problem::{Problem, Result};

/// A younger blob may be one whose record is about to be written.
const ORPHAN_AGE: Duration = Duration::from_secs(2 * 3600);
const BATCH: usize = 200;

/// Keeps a process that was frozen from recording a blob that a sweep has taken meanwhile.
pub fn check_fresh(blob: &str) -> Result {
    let is_fresh = age_of(blob).is_some_and(|age| age < ORPHAN_AGE / 2);
    if is_fresh { Ok(()) } else { Err(Problem::internal("storing the data took over an hour; send the file again")) }
}

/// Removes one thing by its project and id, and returns the blobs to erase.
type Removal = fn(&mut dyn SqlSession, &str, &str) -> Result<Vec<String>>;

impl Store {
    /// A ticket is kept `upload_time` past its expiry, since an upload that began in time may still spend it.
    pub async fn sweep_expired(&self, upload_time: Duration) -> Result {
        self.sweep("jobs WHERE due_at IS NULL AND expires_at <= now_ms() - $1", Duration::ZERO, remove_job).await?;
        self.sweep("jobs WHERE upload_until <= now_ms() - $1", Duration::ZERO, remove_upload).await?;
        self.sweep("imports WHERE expires_at <= now_ms() - $1", Duration::ZERO, imports::remove).await?;
        self.sweep("tickets WHERE expires_at <= now_ms() - $1", upload_time, remove_ticket).await
    }

    async fn sweep(&self, source: &str, grace: Duration, remove: Removal) -> Result {
        loop {
            let sql = format!("SELECT project, id FROM {source} LIMIT {BATCH}");
            let rows = self.read(move |db| db.all(&sql, values![grace])).await?;
            let mut due = rows.into_iter().map(|mut row| Ok((row.text()?, row.text()?))).collect::<Result<Vec<_>>>()?;
            if due.is_empty() {
                return Ok(());
            }
            // Projects are locked in one order everywhere.
            due.sort();
            let blobs = self.write(move |db| {
                let each =
                    due.iter().map(|(project, id)| projects::lock(db, project).and_then(|()| remove(db, project, id)));
                each.collect::<Result<Vec<_>>>()
            });
            self.blobs.erase(blobs.await?.concat()).await;
        }
    }

    /// `None` for the age that is safe beside other processes.
    pub async fn sweep_orphans(&self, older_than: impl Into<Option<Duration>>) -> Result {
        let older_than = older_than.into().unwrap_or(ORPHAN_AGE);
        self.blobs.erase_unfinished(older_than).await?;
        let mut names = self.blobs.names().try_chunks(BATCH).map_err(|error| error.1);
        while let Some(mut batch) = names.try_next().await? {
            batch.retain(|name| age_of(name).is_some_and(|age| age >= older_than));
            self.blobs.erase(self.unnamed(batch).await?).await;
        }
        Ok(())
    }

    /// For a blob whose transaction gave an error. A commit can succeed and its answer be lost, so the database is asked,
    /// under the project's lock in case that commit is still under way. If that fails too, the sweep decides.
    pub(super) async fn erase_unless_named(&self, project: String, blob: Option<String>) {
        let Some(name) = blob.clone() else { return };
        if self.write(move |db| projects::lock(db, &project).and_then(|()| is_named(db, &name))).await == Ok(false) {
            self.blobs.erase(blob).await;
        }
    }

    async fn unnamed(&self, blobs: Vec<String>) -> Result<Vec<String>> {
        self.read(|db| {
            let unnamed = blobs.into_iter().map(|blob| Ok((!is_named(db, &blob)?).then_some(blob)));
            unnamed.filter_map(Result::transpose).collect()
        })
        .await
    }
}

fn is_named(db: &mut dyn SqlSession, blob: &str) -> Result<bool> {
    let sql = "SELECT id FROM jobs WHERE upload = $1 UNION ALL SELECT id FROM jobs WHERE result = $1";
    Ok(db.first(sql, &[blob.into()])?.is_some())
}

fn remove_job(db: &mut dyn SqlSession, project: &str, id: &str) -> Result<Vec<String>> {
    Ok(jobs::remove(db, project, id, "due_at IS NULL")?.unwrap_or_default())
}

fn remove_upload(db: &mut dyn SqlSession, project: &str, id: &str) -> Result<Vec<String>> {
    let id = [SqlValue::from(id)];
    let sql = "SELECT upload, upload_bytes FROM jobs WHERE id = $1 AND upload_until IS NOT NULL";
    let Some(mut row) = db.first(sql, &id)? else { return Ok(Vec::new()) };
    let blob = row.text()?;
    db.run("UPDATE jobs SET upload = NULL, upload_until = NULL, keep_upload = 0 WHERE id = $1", &id)?;
    projects::add(db, project, 0, -row.int()?).map(|()| vec![blob])
}

fn remove_ticket(db: &mut dyn SqlSession, project: &str, id: &str) -> Result<Vec<String>> {
    let removed = db.first("DELETE FROM tickets WHERE id = $1 RETURNING record_bytes", &[id.into()])?;
    if let Some(mut row) = removed {
        projects::add(db, project, 0, -row.int()?)?;
    }
    Ok(Vec::new())
}
