//! The evidence package: what a job can reach, derived from the live config and tested then and there.

mod budgets;
mod claim;
mod connections;
mod diagram;
mod exceptions;
mod fingerprint;
mod first_page;
mod page;
mod questions;
mod trials;

use std::ffi::OsString;

use serde::Serialize;

pub use self::fingerprint::Fingerprint;
pub use self::trials::{Test, Verdict};
use crate::config::Config;
use crate::gateway::workers::Workers;
use crate::model::catalog::Catalog;
use crate::model::problem::Result;
use crate::model::walls::{InForce, Wall};
use crate::server::reach::{Reach, Target};
use crate::server::store::{Endpoint, Key, Location, Store};

#[derive(Serialize)]
pub struct Evidence {
    pub claim: claim::Claim,
    pub connections: Vec<connections::Connection>,
    pub budgets: Vec<budgets::BudgetEntry>,
    pub tests: Vec<Test>,
    pub exceptions: Vec<exceptions::ExceptionEntry>,
    pub fingerprint: Fingerprint,
    /// They say in words what the rest says in data.
    #[serde(skip)]
    questions: Vec<questions::Question>,
}

/// What is examined.
pub struct Subject {
    pub config: Config,
    /// The flags that gave it, so that a scratch server can be started the same way.
    pub flags: Vec<OsString>,
    /// Taken away on purpose, to watch their tests fail.
    pub without: Vec<Wall>,
}

/// The subject as it was found.
struct Found {
    subject: Subject,
    catalog: Catalog,
    /// What this kernel can put up.
    available: InForce,
    keys: Vec<Key>,
    reach: Reach,
}

impl Found {
    fn servers(&self) -> impl Iterator<Item = &Endpoint> {
        self.reach
            .0
            .iter()
            .filter_map(|grant| if let Target::Server(endpoint) = &grant.target { Some(endpoint) } else { None })
    }

    /// What decides the code that runs and yet lies where the gateway may write, each with the folder that holds it.
    ///
    /// No test can find these, since the tests have a data folder of their own.
    fn misplaced(&self) -> Vec<(&'static str, &'static str)> {
        self.reach.misplaced(&self.subject.config)
    }

    fn stands(&self, wall: Wall) -> bool {
        self.available.has(wall) && !self.subject.without.contains(&wall)
    }
}

impl Evidence {
    /// Call it on the main thread, which the workers die with.
    pub fn gather(subject: Subject) -> Result<Self> {
        let workers = Workers::start(&subject.config.spawner_setup())?;
        let (catalog, available) = (workers.current().catalog.clone(), workers.check_jail()?);
        drop(workers);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let (reach, keys) = (Reach::planned(&subject.config)?, runtime.block_on(keys(&subject.config))?);
        let found = Found { subject, catalog, available, keys, reach };

        let tests = trials::run(&found, &runtime)?;
        let (connections, budgets, exceptions) =
            (connections::map(&found), budgets::list(&found), exceptions::list(&found));
        let claim = claim::Claim::new(&found, &tests, &exceptions);
        let fingerprint = Fingerprint::new(&claim, &connections, &budgets, &exceptions);
        let questions = questions::answer(&found, &tests, claim.holds);
        Ok(Self { claim, connections, budgets, tests, exceptions, fingerprint, questions })
    }

    pub fn to_html(&self) -> String {
        page::page(self).into_string()
    }
}

/// Looking makes no store where there is none.
async fn keys(config: &Config) -> Result<Vec<Key>> {
    let is_absent = |file: std::path::PathBuf| file.try_exists().is_ok_and(|exists| !exists);
    if config.stores.database.is_none() && Store::database_file(config).is_none_or(is_absent) {
        return Ok(Vec::new());
    }
    Store::open(&Location::of_keys(config)?, config).await?.keys().await
}
