//! Who is asking, and what they may do.

mod budget;
mod draft;
pub mod order;
mod secret;
mod ticket;

use std::fmt;

pub use self::budget::{Action, KeyBudget};
pub use self::draft::Draft;
pub use self::order::{KEEP_UPLOAD, Order, Pairs};
pub use self::secret::{Secret, SecretKind, random_hex};
pub use self::ticket::Terms;
use crate::config::Config;
use crate::model::problem::{Code, Problem, Result};
use crate::model::walls::Weakness;

/// The project of requests that need no key.
pub const LOCAL_PROJECT: &str = "local";

/// A credential that has been found, and is neither expired nor revoked.
#[derive(Debug, Clone)]
pub struct Caller {
    /// Safe to log.
    pub credential: String,
    /// The key that it is, or that it came from.
    pub key: Option<String>,
    pub key_expires_at: Option<i64>,
    pub project: String,
    pub budget: KeyBudget,
    pub kind: CredentialKind,
}

#[derive(Debug, Clone)]
pub enum CredentialKind {
    Key,
    Ticket { job: String, terms: Terms },
    Token { job: String, reads_rows: bool },
    Import { id: String },
}

/// What a route asks of its caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    Nothing,
    AnyCredential,
    /// A key with all of these.
    Key(&'static [Action]),
    /// A key that may ingest, or a ticket.
    Submit,
    /// A key that may read, or the job's own token.
    ReadJob,
    /// The same, but a ticket's job has a token that reads rows only if the ticket said so.
    ReadRows,
    /// The import's own token, or a key with this action if there is one.
    Import(Option<Action>),
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("no credential"),
            Self::AnyCredential => f.write_str("any credential"),
            Self::Key(actions) => {
                let actions: Vec<_> = actions.iter().map(|action| format!("`{action}`")).collect();
                write!(f, "a key with {}", actions.join(" and "))
            }
            Self::Submit => f.write_str("a key with `ingest`, or a ticket"),
            Self::ReadJob => f.write_str("a key with `read`, or the job's token"),
            Self::ReadRows => {
                f.write_str("a key with `read`, or the job's token (after a ticket, only with `read_rows`)")
            }
            Self::Import(None) => f.write_str("the import's token"),
            Self::Import(Some(action)) => write!(f, "a key with `{action}`, or the import's token"),
        }
    }
}

impl Caller {
    /// The caller of a route that needs no credential.
    pub fn nobody() -> Self {
        let (credential, key, key_expires_at, project, budget) = Default::default();
        Self { credential, key, key_expires_at, project, budget, kind: CredentialKind::Key }
    }

    /// A program on this machine, while the server asks for no key.
    pub fn local(config: &Config) -> Self {
        let budget = KeyBudget {
            actions: [Action::Ingest, Action::Read, Action::Delete, Action::Metrics].into(),
            may_ignore_active: config.allows(Weakness::ActiveIgnore, Some(LOCAL_PROJECT)),
            ..KeyBudget::default()
        };
        Self { credential: LOCAL_PROJECT.into(), project: LOCAL_PROJECT.into(), budget, ..Self::nobody() }
    }

    /// `id` is that of the job or import in the request's path.
    pub fn check(&self, need: Need, id: Option<&str>) -> Result {
        match (&self.kind, need) {
            (_, Need::Nothing | Need::AnyCredential) | (CredentialKind::Ticket { .. }, Need::Submit) => Ok(()),
            (CredentialKind::Key, Need::Key(actions)) => {
                actions.iter().try_for_each(|action| self.check_action(*action))
            }
            (CredentialKind::Key, Need::Submit) => self.check_action(Action::Ingest),
            (CredentialKind::Key, Need::ReadJob | Need::ReadRows) => self.check_action(Action::Read),
            (CredentialKind::Key, Need::Import(Some(action))) => self.check_action(action),
            (CredentialKind::Key, Need::Import(None)) => {
                Err(Problem::forbidden("only an import's own token changes or confirms it; use that"))
            }
            (CredentialKind::Import { id: own }, Need::Import(_)) if id != Some(own) => Err(no_such_import()),
            (CredentialKind::Import { .. }, Need::Import(_)) => Ok(()),
            (CredentialKind::Import { .. }, _) => {
                Err(Problem::forbidden("an import's token only works on that one import; use a key for this"))
            }
            (CredentialKind::Ticket { .. }, _) => {
                Err(Problem::forbidden("a ticket is good only for one POST to /v1/jobs; use a key for this"))
            }
            (CredentialKind::Token { job: own, .. }, Need::ReadJob | Need::ReadRows) if id != Some(own) => {
                Err(no_such_job())
            }
            (CredentialKind::Token { reads_rows: false, .. }, Need::ReadRows) => {
                Err(Problem::forbidden("this job's ticket was made without `read_rows`; read the rows with a key"))
            }
            (CredentialKind::Token { .. }, Need::ReadJob | Need::ReadRows) => Ok(()),
            (CredentialKind::Token { .. }, _) => {
                Err(Problem::forbidden("a job's token only reads that one job; use a key for this"))
            }
        }
    }

    pub fn check_action(&self, action: Action) -> Result {
        match &self.key {
            _ if self.budget.actions.contains(&action) => Ok(()),
            Some(_) => {
                Err(Problem::forbidden(format_args!("this key lacks the `{action}` action; use one that has it")))
            }
            None => Err(Problem::forbidden(format_args!(
                "the `{action}` action needs a key; make one with `rowgate key create --project NAME`"
            ))),
        }
    }

    /// The exception must stand in this server's config too, and not only in the one that the key was made with.
    pub fn check_ignoring_active(&self, config: &Config) -> Result {
        if self.budget.may_ignore_active && config.allows(Weakness::ActiveIgnore, Some(&self.project)) {
            return Ok(());
        }
        Err(Problem::forbidden(
            "`active=ignore` needs a key made with --allow-active, and an [[exception]] for active_ignore in the \
             server's config; or save the file without its macros",
        ))
    }
}

/// The one answer for a job that never was, has gone, or is someone else's.
pub fn no_such_job() -> Problem {
    Problem::new(Code::NotFound, "there is no such job; it may have been deleted, or have expired")
}

/// The same for an import.
pub fn no_such_import() -> Problem {
    Problem::new(Code::NotFound, "there is no such import; it may have been deleted, or have expired")
}

/// The one answer for every credential that does not work.
pub fn not_valid() -> Problem {
    Problem::new(Code::Unauthorized, "the credential is unknown, expired, revoked or used up; get another")
}
