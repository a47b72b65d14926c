//! What outlives a process: keys, tickets, jobs and imports in a database, and uploads and results as blobs.
//!
//! A blob is written before the record that names it, and erased after it. So a crash can leave an orphan, which
//! [`Store::sweep_orphans`] finds, and never a record without its blob.

mod blobs;
#[cfg_attr(not(feature = "cluster"), path = "no_cluster.rs")]
mod cluster;
mod credentials;
mod folder;
mod imports;
mod jobs;
mod keys;
mod location;
mod migrate;
mod projects;
mod queue;
mod revisions;
mod sql;
mod sqlite;
mod submit;
mod sweep;
mod timestamp;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::broadcast;

pub use self::blobs::{Blobs, NewBlob};
pub use self::credentials::NewTicket;
use self::folder::Presence;
pub use self::folder::prepare as prepare_folder;
pub use self::imports::{Import, ImportState, ImportStatus};
pub use self::jobs::{Job, Status};
pub use self::keys::{Key, NewKey};
use self::location::Database;
pub use self::location::{Address, Endpoint, Location};
pub use self::projects::Totals;
pub use self::queue::{Ending, Lease};
pub use self::revisions::{NewFile, TokenUse};
use self::sql::SqlSession;
pub use self::submit::{Accepted, NewJob};
pub use self::timestamp::Timestamp;
use crate::config::{Capacity, Config, JobRules};
use crate::gateway::sync::lock;
use crate::model::problem::{Cause, Problem, Result};

#[derive(Clone)]
pub struct Store {
    database: Arc<Database>,
    pub blobs: Blobs,
    capacity: Capacity,
    rules: JobRules,
    notifications: broadcast::Sender<Notification>,
    /// The data folder, if the database is the embedded one.
    folder: Option<PathBuf>,
}

/// A hint to look at the database now, and not at the next poll.
#[derive(Debug, Clone, PartialEq)]
pub enum Notification {
    /// A job is due in this project.
    Queued(String),
    /// This job has ended, or has been deleted. For an import, also that it has been changed or confirmed.
    Over(String),
}

impl Notification {
    pub fn parse(text: &str) -> Option<Self> {
        match text.split_once(' ')? {
            ("queued", project) => Some(Self::Queued(project.into())),
            ("over", job) => Some(Self::Over(job.into())),
            _ => None,
        }
    }
}

impl fmt::Display for Notification {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Queued(project) => write!(f, "queued {project}"),
            Self::Over(job) => write!(f, "over {job}"),
        }
    }
}

/// Listens for the end of one job, from the moment when it is made.
pub struct Watch {
    notifications: broadcast::Receiver<Notification>,
    over: Notification,
}

impl Watch {
    /// Returns when it is time to look at the job again: when it has ended, if a notification was missed, or after `at_most`.
    pub async fn wait(&mut self, at_most: Duration) {
        let is_told =
            async { while self.notifications.recv().await.is_ok_and(|notification| notification != self.over) {} };
        let _ = tokio::time::timeout(at_most, is_told).await;
    }
}

impl Store {
    /// Brings the database to this version's schema. It is `busy` while the database is away.
    pub async fn open(location: &Location, config: &Config) -> Result<Self> {
        let (database, folder) = (location.database.clone(), location.folder.clone());
        let migrated = database.session(true, |db| db.atomically(migrate::migrate)).await;
        let id = migrated.map_err(|problem| not_opened(folder.clone(), &problem))?;
        folder.as_deref().map_or(Ok(()), folder::mark_in_use)?;
        let (blobs, notifications) = (location.blobs(&id)?, broadcast::channel(1024).0);
        Ok(Self { database, blobs, capacity: config.capacity, rules: config.jobs, notifications, folder })
    }

    /// The embedded database's file, which may not be there yet.
    pub fn database_file(config: &Config) -> Option<PathBuf> {
        let folder = config.store_dir().filter(|_| config.stores.database.is_none());
        folder.map(|folder| folder.join(location::DATABASE_FILE))
    }

    /// Never returns. It brings other processes' notifications, where the database can.
    pub async fn listen(&self) {
        match &*self.database {
            Database::Postgres(postgres) => postgres.listen(&self.notifications).await,
            Database::Sqlite(_) => std::future::pending().await,
        }
    }

    /// For a server, to keep while it lives. One that finds itself alone on a folder need not wait for any lease.
    pub async fn take_over(&self) -> Result<Option<Presence>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let (presence, is_alone) = Presence::announce(folder)?;
        if is_alone {
            self.end_all_leases().await?;
            self.sweep_orphans(Duration::ZERO).await?;
        }
        presence.admit_others()?;
        Ok(Some(presence))
    }

    /// Whether both halves answer.
    pub async fn check(&self) -> Result {
        let database = self.read(|db| db.run("SELECT version FROM store", &[]));
        tokio::try_join!(database, self.blobs.check()).map(drop)
    }

    pub fn notifications(&self) -> broadcast::Receiver<Notification> {
        self.notifications.subscribe()
    }

    pub fn watch(&self, job: &str) -> Watch {
        Watch { notifications: self.notifications(), over: Notification::Over(job.into()) }
    }

    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn SqlSession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.database.session(false, work).await
    }

    /// One transaction.
    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn SqlSession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.database.session(true, |db| db.atomically(work)).await
    }

    /// One transaction, and then word of it.
    async fn write_and_notify<T: Send + 'static, const N: usize>(
        &self,
        notifications: [Notification; N],
        work: impl FnOnce(&mut dyn SqlSession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let texts = notifications.each_ref().map(ToString::to_string);
        let announce = move |db: &mut dyn SqlSession| texts.iter().try_for_each(|text| db.announce(text));
        let done = self.write(move |db| work(db).and_then(|done| announce(db).map(|()| done))).await?;
        notifications.into_iter().for_each(|notification| drop(self.notifications.send(notification)));
        Ok(done)
    }
}

/// The cause may name an address or a path, so callers are not told it. It is logged, at most once a second.
fn away(which: &'static str, cause: impl fmt::Display) -> Problem {
    static LOGGED: Mutex<Option<Instant>> = Mutex::new(None);
    let (cause, mut logged) = (crate::value::text::escape(&cause.to_string(), 500), lock(&LOGGED));
    if logged.is_none_or(|at| at.elapsed().as_secs() >= 1) {
        *logged = Some(Instant::now());
        tracing::warn!(cause, "the {which} does not answer");
    }
    Cause::StoreAway { store: which, error: cause }.into()
}

fn not_opened(folder: Option<PathBuf>, problem: &Problem) -> Problem {
    Cause::StoreNotOpened { folder, cause: problem.cause.clone().into() }.into()
}
