//! Each project's open jobs and stored bytes, and whether there is room for more.

use super::Store;
use super::keys::IS_LIVE;
use super::sql::{SqlRow, SqlSession, SqlValue, values};
use crate::config::Capacity;
use crate::model::problem::Result;
use crate::server::capacity::Room;

/// Charged for each job and ticket beside its blobs, so that their number is bounded too.
const RECORD_BYTES: u64 = 4096;
const STORED: &str = "stored data until jobs are deleted or expire";

#[derive(Debug, Clone, Copy, Default)]
pub struct Totals {
    pub queued: u64,
    pub running: u64,
    pub stored_bytes: u64,
    pub oldest_queued_ms: u64,
}

/// SQL for the number of projects that can send files.
pub fn count() -> String {
    format!("SELECT COUNT(DISTINCT k.project) FROM keys k WHERE k.may_ingest = 1 AND {IS_LIVE}")
}

pub fn record_bytes(json: &SqlValue) -> u64 {
    RECORD_BYTES + if let SqlValue::Text(text) = json { text.len() as u64 } else { 0 }
}

/// Call it before any of the project's jobs or tickets is locked, so that no two transactions wait for each other.
pub fn lock(db: &mut dyn SqlSession, project: &str) -> Result {
    let sql = "SELECT name FROM projects WHERE name = $1 FOR UPDATE";
    if db.first(sql, &[project.into()])?.is_none() {
        db.run("INSERT INTO projects VALUES ($1, 0, 0) ON CONFLICT DO NOTHING", &[project.into()])?;
        db.run(sql, &[project.into()])?;
    }
    Ok(())
}

pub fn add(db: &mut dyn SqlSession, project: &str, jobs: i64, bytes: i64) -> Result {
    let sql = "UPDATE projects SET open_jobs = open_jobs + $2, stored_bytes = stored_bytes + $3 WHERE name = $1";
    db.run(sql, &[project.into(), jobs.into(), bytes.into()])
}

pub fn check_room(db: &mut dyn SqlSession, capacity: &Capacity, project: &str, jobs: u64, bytes: u64) -> Result {
    let (queue, storage) = rooms(db, capacity, project)?;
    if jobs > 0 {
        queue.check(jobs, "queued jobs", "--max-queued")?;
    }
    storage.check(bytes, STORED, "--max-stored")
}

/// Rows can be far larger than their upload, so jobs stop being started once the store is over its bound. They wait
/// only if the project has an ended job, whose expiry is sure to make room.
pub fn must_wait_for_room(db: &mut dyn SqlSession, capacity: &Capacity, project: &str) -> Result<bool> {
    let (_, storage) = rooms(db, capacity, project)?;
    let ended = "SELECT id FROM jobs WHERE project = $1 AND due_at IS NULL LIMIT 1";
    Ok(storage.check(0, STORED, "").is_err() && db.first(ended, &[project.into()])?.is_some())
}

/// The room in the queue, and the room for stored bytes.
fn rooms(db: &mut dyn SqlSession, capacity: &Capacity, project: &str) -> Result<(Room, Room)> {
    let sql = format!(
        "SELECT ({}),
            (SELECT open_jobs FROM projects WHERE name = $1), CAST(SUM(open_jobs) AS BIGINT),
            (SELECT stored_bytes FROM projects WHERE name = $1), CAST(SUM(stored_bytes) AS BIGINT)
         FROM projects",
        count()
    );
    let mut row = db.one(&sql, &[project.into()])?;
    let has_several = row.int()? > 1;
    let mut room = |total| -> Result<Room> {
        let (by_project, by_all) = (total_or_zero(&mut row)?, total_or_zero(&mut row)?);
        Ok(Room { by_project, by_all, share: capacity.share(total, has_several), total })
    };
    Ok((room(capacity.queued_jobs)?, room(capacity.stored_bytes)?))
}

/// A sum over no rows is null, and an age is negative if the database's clock has been set back.
fn total_or_zero(row: &mut SqlRow) -> Result<u64> {
    Ok(row.maybe_int()?.unwrap_or(0).max(0) as u64)
}

impl Store {
    /// Whether a job of this size would be taken now, to save sending one that would not.
    pub async fn check_room_for_job(&self, project: String, bytes: u64) -> Result {
        let capacity = self.capacity;
        self.blobs.check_room(bytes)?;
        self.read(move |db| check_room(db, &capacity, &project, 1, bytes)).await
    }

    pub async fn has_several_projects(&self) -> Result<bool> {
        self.read(|db| Ok(db.one(&count(), &[])?.int()? > 1)).await
    }

    pub async fn totals(&self) -> Result<Totals> {
        let sql = "SELECT COUNT(CASE WHEN status = $1 THEN 1 END), COUNT(CASE WHEN status <> $1 THEN 1 END),
                (SELECT CAST(SUM(stored_bytes) AS BIGINT) FROM projects),
                now_ms() - MIN(CASE WHEN status = $1 THEN created_at END)
             FROM jobs WHERE due_at IS NOT NULL";
        let mut row = self.read(|db| db.one(sql, values![super::Status::Queued])).await?;
        let (queued, running) = (row.amount()?, row.amount()?);
        Ok(Totals {
            queued,
            running,
            stored_bytes: total_or_zero(&mut row)?,
            oldest_queued_ms: total_or_zero(&mut row)?,
        })
    }
}
