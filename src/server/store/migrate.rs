//! Bringing a database to this version's schema. A released migration never changes; a new one goes at the end.

use super::sql::{SqlSession, values};
use crate::model::problem::{Problem, Result};
use crate::server::access::random_hex;

const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

/// Returns the store's identity, under which its blobs lie, so that two stores never sweep each other's.
pub fn migrate(db: &mut dyn SqlSession) -> Result<String> {
    db.lock_schema()?;
    db.script("CREATE TABLE IF NOT EXISTS store (id TEXT NOT NULL, version BIGINT NOT NULL)")?;
    let mut store = match db.first("SELECT id, version FROM store", &[])? {
        Some(store) => store,
        None => db.one("INSERT INTO store VALUES ($1, 0) RETURNING id, version", values![random_hex(8)])?,
    };
    let (id, version, known) = (store.text()?, store.amount()?, MIGRATIONS.len() as u64);
    if version > known {
        return Err(Problem::internal(format_args!(
            "its format is version {version}, and this rowgate knows them up to {known}; run a newer rowgate"
        )));
    }
    for (migration, version) in MIGRATIONS.iter().zip(1_u64..).skip(version as usize) {
        db.script(migration)?;
        db.run("UPDATE store SET version = $1", values![version])?;
    }
    Ok(id)
}
