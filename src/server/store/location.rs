//! The stores as the settings name them, made ready while the process can still read certificates.

use std::fmt;
use std::net::IpAddr;
use std::path::PathBuf;

use super::sql::SqlSession;
use super::sqlite::Sqlite;
use super::{Blobs, cluster, folder};
use crate::config::{BlobPlace, Config};
use crate::model::problem::{Problem, Result};
use crate::model::walls::Weakness;

pub const DATABASE_FILE: &str = "rowgate.db";

/// A server that the gateway connects to.
#[derive(Clone)]
pub struct Endpoint {
    /// `database`, `blobs` or `metadata`.
    pub store: &'static str,
    pub address: Address,
    pub is_encrypted: bool,
}

#[derive(Clone)]
#[cfg_attr(not(feature = "cluster"), expect(dead_code, reason = "only PostgreSQL and S3 have an address"))]
pub enum Address {
    Tcp(String, u16),
    /// The folder of a Unix socket.
    Socket(PathBuf),
}

impl Address {
    pub fn ip(&self) -> Option<IpAddr> {
        let Self::Tcp(host, _) = self else { return None };
        host.trim_matches(['[', ']']).parse().ok()
    }

    pub fn is_on_this_machine(&self) -> bool {
        match self {
            Self::Tcp(host, _) => host == "localhost" || self.ip().is_some_and(|ip| ip.is_loopback()),
            Self::Socket(_) => true,
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(host, port) => write!(f, "{host}:{port}"),
            Self::Socket(folder) => folder.display().fmt(f),
        }
    }
}

impl Endpoint {
    pub fn all(config: &Config) -> Result<Vec<Self>> {
        cluster::endpoints(&config.stores)
    }

    /// Whether others on a network could read what goes to it. A metadata service is on the machine's own link.
    pub fn is_exposed(&self) -> bool {
        !self.is_encrypted && !self.address.is_on_this_machine() && self.store != "metadata"
    }
}

#[allow(clippy::large_enum_variant, reason = "a process has one")]
pub enum Database {
    Sqlite(Sqlite),
    Postgres(cluster::Postgres),
}

impl Database {
    pub async fn session<T: Send + 'static>(
        &self,
        writes: bool,
        work: impl FnOnce(&mut dyn SqlSession) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match self {
            Self::Sqlite(sqlite) => sqlite.session(writes, work).await,
            Self::Postgres(postgres) => postgres.session(work).await,
        }
    }
}

/// Nothing has been contacted yet, and no thread started.
pub struct Location {
    pub(super) database: std::sync::Arc<Database>,
    /// The data folder, if the database is the embedded one.
    pub(super) folder: Option<PathBuf>,
    blobs: BlobRoot,
}

enum BlobRoot {
    Folder(PathBuf),
    Objects(std::sync::Arc<dyn object_store::ObjectStore>, String),
}

impl Location {
    pub fn of(config: &Config) -> Result<Self> {
        Self::check(config, |_| true)?;
        let blobs = match &config.stores.blobs {
            BlobPlace::Embedded => BlobRoot::Folder(folder::prepare(config)?.join("blobs")),
            BlobPlace::Folder(folder) => BlobRoot::Folder(folder.clone()),
            BlobPlace::S3 { bucket, prefix } => BlobRoot::Objects(cluster::s3(&config.stores, bucket)?, prefix.clone()),
        };
        if let BlobRoot::Folder(folder) = &blobs {
            std::fs::create_dir_all(folder).map_err(|error| {
                Problem::bad_request(format_args!("cannot keep blobs in {}: {error}; set --blobs", folder.display()))
            })?;
        }
        Ok(Self { blobs, ..Self::of_keys(config)? })
    }

    /// The database alone, so that managing keys needs no credential for the blobs.
    pub fn of_keys(config: &Config) -> Result<Self> {
        Self::check(config, |endpoint| endpoint.store == "database")?;
        let (database, folder) = match &config.stores.database {
            Some(url) => (Database::Postgres(cluster::Postgres::new(url, &config.stores)?), None),
            None => {
                let folder = folder::prepare(config)?;
                let file = folder.join(DATABASE_FILE);
                let sqlite = folder::check_not_lost(&folder, &file).and_then(|()| Sqlite::open(&file));
                let sqlite = sqlite.map_err(|problem| super::not_opened(Some(folder.clone()), &problem))?;
                (Database::Sqlite(sqlite), Some(folder))
            }
        };
        let nowhere = BlobRoot::Objects(std::sync::Arc::new(object_store::memory::InMemory::new()), String::new());
        Ok(Self { database: database.into(), folder, blobs: nowhere })
    }

    fn check(config: &Config, is_used: impl Fn(&Endpoint) -> bool) -> Result {
        for Endpoint { store, address, .. } in Endpoint::all(config)?.iter().filter(|at| at.is_exposed() && is_used(at))
        {
            let cause = format_args!("--{store} names {address}, off this machine and without TLS");
            config.require(Weakness::PlaintextStore, Some(store), cause).map_err(Problem::bad_request)?;
        }
        Ok(())
    }

    /// `store` is the database's identity.
    pub(super) fn blobs(&self, store: &str) -> Result<Blobs> {
        match &self.blobs {
            BlobRoot::Folder(folder) => Blobs::in_folder(folder, store),
            BlobRoot::Objects(objects, prefix) => Ok(Blobs::under(objects.clone(), format!("{prefix}/{store}").into())),
        }
    }
}
