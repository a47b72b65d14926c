//! How many requests one ticket or token may have open. Their bearers are strangers to the project that they use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::Semaphore;

use crate::gateway::sync::lock;
use crate::server::access::{Caller, CredentialKind};

/// One for the upload, and one for a second try while the first has stalled.
const PER_TICKET: usize = 2;
/// Enough to fetch pages of rows side by side.
const PER_TOKEN: usize = 32;
/// Each answer may hold a schema and edits, so it is fewer. Requests with a body count apart, as a ticket's do.
const PER_IMPORT: usize = 8;

#[derive(Default)]
pub struct Bearers(Mutex<HashMap<(String, usize), Weak<Semaphore>>>);

impl Bearers {
    /// It has a permit for each further request. A key has only its project's bound, and so has none.
    pub fn allowance(&self, caller: &Caller, only_reads: bool) -> Option<Arc<Semaphore>> {
        let most = match caller.kind {
            CredentialKind::Key => return None,
            CredentialKind::Ticket { .. } => PER_TICKET,
            CredentialKind::Token { .. } => PER_TOKEN,
            CredentialKind::Import { .. } if only_reads => PER_IMPORT,
            CredentialKind::Import { .. } => PER_TICKET,
        };
        let mut all = lock(&self.0);
        all.retain(|_, allowance| allowance.strong_count() > 0);
        let known = all.entry((caller.credential.clone(), most)).or_default();
        let allowance = known.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(most)));
        *known = Arc::downgrade(&allowance);
        Some(allowance)
    }
}
