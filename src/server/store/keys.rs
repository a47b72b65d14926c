//! Keys. Only the command line makes or revokes one, and none is ever deleted or changed.

use std::time::Duration;

use serde::Serialize;

use super::sql::{SqlValue, values};
use super::{Store, Timestamp};
use crate::model::problem::Result;
use crate::server::access::{Action, KeyBudget, Secret, SecretKind};

pub struct NewKey {
    pub project: String,
    pub owner: String,
    pub purpose: String,
    pub budget: KeyBudget,
    pub lifetime: Option<Duration>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Key {
    pub id: String,
    pub project: String,
    pub owner: String,
    pub purpose: String,
    pub budget: KeyBudget,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// `live`, `expired` or `revoked`.
    pub state: String,
}

impl Key {
    pub fn is_live(&self) -> bool {
        self.state == "live"
    }
}

/// A condition on the key with the alias `k`. It also holds where a left join found no key.
pub(super) const IS_LIVE: &str = "k.revoked_at IS NULL AND (k.expires_at IS NULL OR k.expires_at > now_ms())";

impl Store {
    pub async fn create_key(&self, key: NewKey) -> Result<Secret> {
        let NewKey { project, owner, purpose, budget, lifetime } = key;
        let may_ingest = budget.actions.contains(&Action::Ingest);
        self.write(move |db| {
            let secret = Secret::generate(SecretKind::Key);
            db.run(
                "INSERT INTO keys (id, hash, project, owner, purpose, budget, may_ingest, created_at, expires_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, now_ms(), now_ms() + $8)",
                &[
                    secret.id().into(),
                    secret.hash().into(),
                    project.into(),
                    owner.into(),
                    purpose.into(),
                    SqlValue::json(&budget),
                    may_ingest.into(),
                    lifetime.into(),
                ],
            )?;
            Ok(secret)
        })
        .await
    }

    /// The oldest first.
    pub async fn keys(&self) -> Result<Vec<Key>> {
        let sql = format!(
            "SELECT id, project, owner, purpose, budget, created_at, expires_at, revoked_at,
                CASE WHEN {IS_LIVE} THEN 'live' WHEN revoked_at IS NULL THEN 'expired' ELSE 'revoked' END
             FROM keys k ORDER BY created_at, id"
        );
        let rows = self.read(move |db| db.all(&sql, &[])).await?;
        let key = |mut row: super::sql::SqlRow| {
            Ok(Key {
                id: row.text()?,
                project: row.text()?,
                owner: row.text()?,
                purpose: row.text()?,
                budget: row.json()?,
                created_at: Timestamp(row.int()?),
                expires_at: row.maybe_int()?.map(Timestamp),
                revoked_at: row.maybe_int()?.map(Timestamp),
                state: row.text()?,
            })
        };
        rows.into_iter().map(key).collect()
    }

    /// `false` if there is no such key.
    pub async fn revoke_key(&self, id: String) -> Result<bool> {
        let sql = "UPDATE keys SET revoked_at = COALESCE(revoked_at, now_ms()) WHERE id = $1 RETURNING id";
        self.write(move |db| Ok(db.first(sql, values![id])?.is_some())).await
    }

    pub async fn has_had_keys(&self) -> Result<bool> {
        self.read(|db| Ok(db.first("SELECT id FROM keys LIMIT 1", &[])?.is_some())).await
    }
}
