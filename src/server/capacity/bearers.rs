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
/// As many as two browsers would open. Its uploads count too, so it is not many.
const PER_IMPORT: usize = 12;

#[derive(Default)]
pub struct Bearers(Mutex<HashMap<String, Weak<Semaphore>>>);

impl Bearers {
    /// It has a permit for each further request. A key has only its project's bound, and so has none.
    pub fn allowance(&self, caller: &Caller) -> Option<Arc<Semaphore>> {
        let most = match caller.kind {
            CredentialKind::Key => return None,
            CredentialKind::Ticket { .. } => PER_TICKET,
            CredentialKind::Token { .. } => PER_TOKEN,
            CredentialKind::Import { .. } => PER_IMPORT,
        };
        let mut all = lock(&self.0);
        all.retain(|_, allowance| allowance.strong_count() > 0);
        let known = all.entry(caller.credential.clone()).or_default();
        let allowance = known.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(most)));
        *known = Arc::downgrade(&allowance);
        Some(allowance)
    }
}
