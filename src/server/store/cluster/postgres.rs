//! PostgreSQL behind [`SqlSession`]. rowgate's tables are in a schema of their own.

use std::error::Error;
use std::time::Duration;

use bytes::BytesMut;
use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, Runtime};
use futures_util::future::poll_fn;
use tokio::runtime::Handle;
use tokio::sync::broadcast::Sender;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{AsyncMessage, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{explained, postgres_url, tls};
use crate::config::Stores;
use crate::model::problem::{Problem, Result};
use crate::server::access::random_hex;
use crate::server::store::sql::{SqlRow, SqlSession, SqlValue};
use crate::server::store::{Notification, away};
use crate::server::sync::blocking;

/// For a connection, or for a server that has stopped answering.
const TIMEOUT: Duration = Duration::from_secs(5);
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(15);

/// A process that freezes inside a transaction must not keep its locks from the others.
const BEGIN: &str = "BEGIN ISOLATION LEVEL READ COMMITTED;
    SET LOCAL idle_in_transaction_session_timeout = '5s'; SET LOCAL lock_timeout = '10s'";
/// The key is "rowgate" in ASCII. The catalogue is read as a table, since its cache may be from before the wait.
const LOCK_SCHEMA: &str = "SET LOCAL lock_timeout = 0; SELECT pg_advisory_xact_lock(x'726f7767617465'::bigint);
    DO $$ BEGIN
        IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'rowgate') THEN CREATE SCHEMA rowgate; END IF;
    END $$";

pub struct Postgres {
    pool: Pool,
    config: Config,
    tls: MakeRustlsConnect,
    /// Marks this process's own notifications, which it has had already.
    sender: String,
}

struct PgConnection {
    client: Object,
    runtime: Handle,
    sender: String,
    /// `None` while migrating, which takes as long as it takes.
    timeout: Option<Duration>,
    is_broken: bool,
}

impl Postgres {
    pub fn new(url: &str, stores: &Stores) -> Result<Self> {
        let postgres_url::Parsed { config, endpoints, ca_file } = postgres_url::parse(url)?;
        let is_encrypted = endpoints.iter().any(|endpoint| endpoint.is_encrypted);
        let tls = MakeRustlsConnect::new(tls::config(is_encrypted, ca_file.as_deref().or(stores.ca_file.as_deref()))?);
        let use_our_schema = Hook::async_fn(|client, _| {
            Box::pin(async { client.batch_execute("SET search_path TO rowgate").await.map_err(HookError::Backend) })
        });
        let pool = Pool::builder(Manager::new(config.clone(), tls.clone()))
            .max_size(stores.database_connections as usize)
            .post_create(use_our_schema)
            .runtime(Runtime::Tokio1)
            .build();
        Ok(Self { pool: pool.map_err(Problem::internal)?, config, tls, sender: random_hex(8) })
    }

    pub async fn session<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut dyn SqlSession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let client = match tokio::time::timeout(TIMEOUT, self.pool.get()).await {
            Ok(client) => client.map_err(|error| away("database", explained(&error)))?,
            Err(_) => return Err(away("database", "no connection was to be had in time")),
        };
        let (runtime, sender) = (Handle::current(), self.sender.clone());
        blocking(move || {
            let mut connection =
                PgConnection { client, runtime, sender, timeout: Some(STATEMENT_TIMEOUT), is_broken: false };
            let done = work(&mut connection);
            if connection.is_broken {
                // Closing it also ends its transaction.
                drop(Object::take(connection.client));
            }
            done
        })
        .await
    }

    /// Passes on other processes' notifications for ever. What is missed between connections, polling finds.
    pub async fn listen(&self, notification: &Sender<Notification>) {
        loop {
            if let Ok(Ok((client, mut connection))) =
                tokio::time::timeout(TIMEOUT, self.config.connect(self.tls.clone())).await
            {
                let hear = async {
                    while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                        if let AsyncMessage::Notification(heard) = message
                            && let Some((sender, text)) = heard.payload().split_once(' ')
                            && let Some(heard) = Notification::parse(text).filter(|_| sender != self.sender)
                        {
                            let _ = notification.send(heard);
                        }
                    }
                };
                let subscribe = async {
                    if client.batch_execute("LISTEN rowgate").await.is_ok() {
                        std::future::pending::<()>().await;
                    }
                };
                tokio::select! { () = hear => {}, () = subscribe => {} }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
}

impl PgConnection {
    fn wait_for<T>(&mut self, request: impl AsyncFnOnce(&Object) -> Result<T, tokio_postgres::Error>) -> Result<T> {
        if self.is_broken {
            return Err(Problem::busy("cannot reach its database"));
        }
        let timeout = self.timeout.unwrap_or(Duration::MAX);
        let cause = match self.runtime.block_on(tokio::time::timeout(timeout, request(&self.client))) {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) if error.code().is_some_and(|code| !may_pass(code)) => {
                return Err(Problem::internal(format_args!("the database failed: {}", explained(&error))));
            }
            Ok(Err(error)) => explained(&error),
            Err(_) => "a statement took too long".into(),
        };
        self.is_broken = true;
        Err(away("database", cause))
    }
}

/// Trouble with the connection, a transaction, a resource, a lock or the server itself, as after a failover.
fn may_pass(code: &SqlState) -> bool {
    ["08", "25", "40", "53", "55", "57", "58"].iter().any(|class| code.code().starts_with(class))
}

impl SqlSession for PgConnection {
    fn all(&mut self, sql: &str, parameters: &[SqlValue]) -> Result<Vec<SqlRow>> {
        let sql = sql.replace("now_ms()", "(extract(epoch FROM statement_timestamp()) * 1000)::bigint");
        let kind = |value: &SqlValue| match value {
            SqlValue::Null | SqlValue::Other => Type::UNKNOWN,
            SqlValue::Int(_) => Type::INT8,
            SqlValue::Text(_) => Type::TEXT,
        };
        let kinds: Vec<_> = parameters.iter().map(kind).collect();
        let parameters: Vec<_> = parameters.iter().map(|value| value as _).collect();
        let rows = self.wait_for(async |client| {
            client.query(&client.prepare_typed_cached(&sql, &kinds).await?, &parameters).await
        })?;
        let value = |row: &tokio_postgres::Row, index: usize| match *row.columns()[index].type_() {
            Type::INT8 => row.get::<_, Option<i64>>(index).into(),
            Type::INT4 => row.get::<_, Option<i32>>(index).map(i64::from).into(),
            Type::TEXT => row.get::<_, Option<String>>(index).into(),
            _ => SqlValue::Other,
        };
        Ok(rows.iter().map(|row| (0..row.len()).map(|index| value(row, index)).collect::<Vec<_>>().into()).collect())
    }

    fn script(&mut self, sql: &str) -> Result {
        self.wait_for(async |client| client.batch_execute(sql).await)
    }

    fn begin(&mut self) -> Result {
        self.script(BEGIN)
    }

    fn lock_schema(&mut self) -> Result {
        self.timeout = None;
        self.script(LOCK_SCHEMA)
    }

    fn announce(&mut self, notification: &str) -> Result {
        self.all("SELECT pg_notify('rowgate', $1)", &[format!("{} {notification}", self.sender).into()]).map(drop)
    }
}

impl ToSql for SqlValue {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Self::Null | Self::Other => Ok(IsNull::Yes),
            Self::Int(number) => number.to_sql_checked(kind, out),
            // PostgreSQL's text cannot hold one.
            Self::Text(text) if text.contains('\0') => text.replace('\0', "\u{fffd}").to_sql_checked(kind, out),
            Self::Text(text) => text.to_sql_checked(kind, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
