//! PostgreSQL and S3: the stores that several machines can share.

mod postgres;
mod postgres_url;
mod s3;
mod tls;

pub use self::postgres::Postgres;
pub use self::s3::s3;
use super::Endpoint;
use crate::config::{BlobPlace, Stores};
use crate::model::problem::Result;

pub fn endpoints(stores: &Stores) -> Result<Vec<Endpoint>> {
    let database = stores.database.as_deref().map(postgres_url::parse).transpose()?;
    let mut all = database.map(|database| database.endpoints).unwrap_or_default();
    if matches!(stores.blobs, BlobPlace::S3 { .. }) {
        all.extend(s3::endpoints(&stores.s3)?);
    }
    Ok(all)
}

/// With its causes, which these libraries leave out of their own words.
fn explained(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
