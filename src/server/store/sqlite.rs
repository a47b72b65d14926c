//! The embedded database.

use std::fs::OpenOptions;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql};
use tokio::sync::Mutex;

use super::sql::{SqlRow, SqlSession, SqlValue};
use crate::model::problem::{Problem, Result};
use crate::server::sync::blocking;

/// For another process that holds the write lock, such as `rowgate key create`.
const TIMEOUT: Duration = Duration::from_secs(10);

/// FULL syncs each commit, which is what a 202 promises. Temporary tables in memory need no folder of their own.
const PRAGMAS: &str = "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 8388608;";

/// Reads have a connection of their own, so that they never wait for a commit to reach the disk.
pub struct Sqlite {
    reader: Arc<Mutex<Connection>>,
    writer: Arc<Mutex<Connection>>,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self> {
        // SQLite gives its other files this one's mode.
        match OpenOptions::new().write(true).create_new(true).mode(0o600).open(path) {
            Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => return Err(error.into()),
            Err(_) => {}
            Ok(file) => {
                let folder = path.parent().unwrap_or(path).metadata()?;
                // It changes something only for root, in a service's folder.
                let _ = std::os::unix::fs::fchown(file, Some(folder.uid()), None);
            }
        }
        let connect = || {
            let connection = Connection::open(path)?;
            connection.busy_timeout(TIMEOUT)?;
            connection.set_prepared_statement_cache_capacity(64);
            use_wal(&connection)?;
            connection.execute_batch(PRAGMAS).map(|()| Arc::new(Mutex::new(connection)))
        };
        Ok(Self { writer: connect().map_err(failed)?, reader: connect().map_err(failed)? })
    }

    pub async fn session<T: Send + 'static>(
        &self,
        writes: bool,
        work: impl FnOnce(&mut dyn SqlSession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut connection = if writes { &self.writer } else { &self.reader }.clone().lock_owned().await;
        blocking(move || work(&mut *connection)).await
    }
}

/// The switch ignores the busy timeout, so two processes that start together must take turns by hand.
fn use_wal(connection: &Connection) -> rusqlite::Result<()> {
    let mut tries = 0;
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && tries < 500 => tries += 1,
            done => return done,
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl SqlSession for Connection {
    fn all(&mut self, sql: &str, parameters: &[SqlValue]) -> Result<Vec<SqlRow>> {
        // One writer at a time needs no row locks.
        let sql = sql.replace(" FOR UPDATE", "").replace(" SKIP LOCKED", "").replace('$', "?");
        let sql = sql.replace("now_ms()", "CAST(unixepoch('subsec') * 1000 AS INTEGER)");
        let mut statement = self.prepare_cached(&sql).map_err(failed)?;
        let columns = statement.column_count();
        let value = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => SqlValue::Int(number),
            ValueRef::Text(text) => SqlValue::Text(String::from_utf8_lossy(text).into()),
            ValueRef::Null => SqlValue::Null,
            ValueRef::Real(_) | ValueRef::Blob(_) => SqlValue::Other,
        };
        let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
            (0..columns).map(|index| row.get_ref(index).map(value)).collect::<Result<Vec<_>, _>>().map(SqlRow::from)
        });
        rows.and_then(Iterator::collect).map_err(failed)
    }

    fn script(&mut self, sql: &str) -> Result {
        self.execute_batch(sql).map_err(failed)
    }

    fn begin(&mut self) -> Result {
        if !self.is_autocommit() {
            // Only a panic leaves one open.
            self.script("ROLLBACK")?;
        }
        self.script("BEGIN IMMEDIATE")
    }
}

impl ToSql for SqlValue {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Null | Self::Other => parameter.assign_null(),
            Self::Int(number) => parameter.assign_int(*number),
            Self::Text(text) => parameter.assign_transient_text(text),
        }
    }
}

fn failed(error: rusqlite::Error) -> Problem {
    match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => Problem::disk_full(),
        _ if error
            .sqlite_error()
            .is_some_and(|error| error.extended_code.get() == rusqlite::ffi::SQLITE_IOERR_SHMSIZE) =>
        {
            Problem::disk_full()
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::SystemIoFailure) => {
            super::away("database", error)
        }
        _ => Problem::internal(format_args!("the database failed: {error}")),
    }
}
