//! What stands in for the `cluster` feature in a build without it.

use std::sync::Arc;

use tokio::sync::broadcast::Sender;

use super::sql::SqlSession;
use super::{Endpoint, Notification};
use crate::config::{BlobPlace, Stores};
use crate::model::problem::{Problem, Result};

fn not_built() -> Problem {
    Problem::bad_request(
        "this rowgate was built without PostgreSQL and S3; build it with `cargo install --locked --features cluster \
         --path .`, or leave out --database and --blobs",
    )
}

pub fn endpoints(stores: &Stores) -> Result<Vec<Endpoint>> {
    let is_remote = stores.database.is_some() || matches!(stores.blobs, BlobPlace::S3 { .. });
    if is_remote { Err(not_built()) } else { Ok(Vec::new()) }
}

pub fn s3(_: &Stores, _: &str) -> Result<Arc<dyn object_store::ObjectStore>> {
    Err(not_built())
}

/// Without the feature no value of this type can be made.
pub enum Postgres {}

impl Postgres {
    pub fn new(_: &str, _: &Stores) -> Result<Self> {
        Err(not_built())
    }

    pub async fn session<T>(&self, _: impl FnOnce(&mut dyn SqlSession) -> Result<T>) -> Result<T> {
        match *self {}
    }

    pub async fn listen(&self, _: &Sender<Notification>) {
        match *self {}
    }
}
