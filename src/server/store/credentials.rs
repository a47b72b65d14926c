//! Finding who a secret belongs to, and issuing tickets. Nothing is cached, so a revocation holds at once.

use std::time::Duration;

use super::keys::IS_LIVE;
use super::sql::{SqlRow, SqlSession, SqlValue, values};
use super::{Store, Timestamp, projects};
use crate::config::Capacity;
use crate::model::problem::Result;
use crate::server::access::{Caller, CredentialKind, KeyBudget, Secret, SecretKind, Terms, not_valid};

pub struct NewTicket {
    pub issuer: Caller,
    pub job: String,
    pub terms: Terms,
    pub lifetime: Duration,
}

impl Store {
    /// Also says whether there are several projects to share the server.
    pub async fn identify(&self, secret: Secret) -> Result<(Caller, bool)> {
        let (columns, source) = match secret.kind {
            SecretKind::Key => ("k.project, k.budget", "keys k WHERE k.hash = $1"),
            SecretKind::Ticket => (
                "k.project, k.budget, t.job_id, t.terms",
                "tickets t JOIN keys k ON k.id = t.key_id WHERE t.hash = $1 AND t.expires_at > now_ms()",
            ),
            SecretKind::Token => (
                "j.project, j.id, t.reads_rows",
                "tokens t JOIN jobs j ON j.id = t.job_id LEFT JOIN keys k ON k.id = t.key_id
                 WHERE t.hash = $1 AND (j.due_at IS NOT NULL OR j.expires_at > now_ms())",
            ),
            SecretKind::Import => (
                "k.project, k.budget, i.id",
                "imports i JOIN keys k ON k.id = i.key_id WHERE i.hash = $1 AND i.expires_at > now_ms()",
            ),
        };
        let sql = format!("SELECT ({}), k.id, k.expires_at, {columns} FROM {source} AND {IS_LIVE}", projects::count());
        let hash = secret.hash();
        let mut row = self.read(move |db| db.first(&sql, values![hash])).await?.ok_or_else(not_valid)?;
        let has_several_projects = row.int()? > 1;
        Ok((caller(&secret, row)?, has_several_projects))
    }

    /// It expires with its key, if that is sooner.
    pub async fn issue_ticket(&self, ticket: NewTicket) -> Result<(Secret, Timestamp)> {
        let NewTicket { issuer, job, terms, lifetime } = ticket;
        let (terms, capacity) = (SqlValue::json(&terms), self.capacity);
        self.write(move |db| {
            let (secret, bytes) = (Secret::generate(SecretKind::Ticket), projects::record_bytes(&terms));
            let Timestamp(expires_at) = make_room(db, &capacity, &issuer, bytes, lifetime)?;
            db.run(
                "INSERT INTO tickets (id, hash, key_id, project, job_id, terms, record_bytes, expires_at)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                values![
                    secret.id().to_owned(),
                    secret.hash(),
                    issuer.key,
                    issuer.project,
                    job,
                    terms,
                    bytes,
                    expires_at
                ],
            )?;
            Ok((secret, Timestamp(expires_at)))
        })
        .await
    }
}

/// Charges a new ticket or import to its issuer's project, and returns when it is to expire.
pub(super) fn make_room(
    db: &mut dyn SqlSession,
    capacity: &Capacity,
    issuer: &Caller,
    bytes: u64,
    lifetime: Duration,
) -> Result<Timestamp> {
    projects::lock(db, &issuer.project)?;
    projects::check_room(db, capacity, &issuer.project, 0, bytes)?;
    projects::add(db, &issuer.project, 0, bytes as i64)?;
    let wanted = db.one("SELECT now_ms() + $1", values![lifetime])?.int()?;
    Ok(Timestamp(wanted.min(issuer.key_expires_at.unwrap_or(i64::MAX))))
}

fn caller(secret: &Secret, mut row: SqlRow) -> Result<Caller> {
    let (key, key_expires_at, project) = (row.maybe_text()?, row.maybe_int()?, row.text()?);
    let (budget, kind) = match secret.kind {
        SecretKind::Key => (row.json()?, CredentialKind::Key),
        SecretKind::Ticket => (row.json()?, CredentialKind::Ticket { job: row.text()?, terms: row.json()? }),
        SecretKind::Import => (row.json()?, CredentialKind::Import { id: row.text()? }),
        SecretKind::Token => {
            (KeyBudget::default(), CredentialKind::Token { job: row.text()?, reads_rows: row.int()? == 1 })
        }
    };
    Ok(Caller { credential: secret.id().into(), key, key_expires_at, project, budget, kind })
}
