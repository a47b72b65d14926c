//! The permission budget: who may do what, and until when.

use serde::Serialize;

use super::Found;
use crate::config::Config;
use crate::jail::Jail;
use crate::model::limits::{Limit, Limits, MODULE_STACK_BYTES};
use crate::model::walls::Wall;
use crate::protocol::abi::IMPORTS;
use crate::server::access::{Caller, CredentialKind, Need, Terms};
use crate::server::http::{self, ROUTES};
use crate::server::store::Key;

#[derive(Serialize)]
pub struct BudgetEntry {
    /// `module`, `worker`, `public`, `local`, `job token`, `ticket`, `import token` or `key`.
    pub kind: &'static str,
    pub holder: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    pub owner: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub purpose: String,
    pub may: Vec<String>,
    pub within: Vec<String>,
    pub until: String,
}

impl BudgetEntry {
    fn new(
        kind: &'static str,
        holder: &str,
        owner: &str,
        until: String,
        may: Vec<String>,
        within: Vec<String>,
    ) -> Self {
        Self {
            kind,
            holder: holder.into(),
            project: None,
            owner: owner.into(),
            purpose: String::new(),
            may,
            within,
            until,
        }
    }
}

pub(super) fn list(found: &Found) -> Vec<BudgetEntry> {
    let config = &found.subject.config;
    let mut all = vec![module(&config.limits), worker(found)];
    let public = ROUTES.iter().filter(|route| route.need == Need::Nothing).map(|route| route.name.into()).collect();
    all.push(BudgetEntry::new("public", "anyone who can connect", "nobody", "always".into(), public, Vec::new()));
    if found.keys.is_empty() && http::may_go_without_keys(config) {
        let (local, until) = (Caller::local(config), "the first key is made".into());
        let budget = BudgetEntry::new(
            "local",
            "any program on this machine",
            "the machine's operator",
            until,
            routes(&local),
            vec![local.budget.to_string()],
        );
        all.push(BudgetEntry { project: Some(local.project), ..budget });
    }
    all.extend(derived(config));
    all.extend(found.keys.iter().filter(|key| key.is_live()).map(key));
    for route in ROUTES.iter().filter(|route| !route.is_served_by(config.role)) {
        all.iter_mut().for_each(|budget| budget.may.retain(|may| may != route.name));
    }
    all
}

fn module(limits: &Limits) -> BudgetEntry {
    let may = IMPORTS.iter().map(|(name, purpose)| format!("{name}: {purpose}")).collect();
    let formatted = |limit: Limit| {
        let most = format!("{limit}: {}", limit.format(limits.most(limit)));
        let growing = match limit {
            Limit::Fuel => limits.fuel,
            Limit::Unpacked => limits.unpacked,
            Limit::Result => limits.result,
            _ => return most,
        };
        format!("{most} at most; {} and {} a byte", limit.format(growing.base), growing.per_byte)
    };
    let rest = [
        format!("fuel for each unpacked byte: {}", limits.fuel_per_unpacked_byte),
        format!("archive depth: {}", limits.archive_depth),
        format!("stack: {}", Limit::Memory.format(MODULE_STACK_BYTES as u64)),
    ];
    let within = Limit::ALL.map(formatted).into_iter().chain(rest).collect();
    BudgetEntry::new("module", "each parser module", "rowgate", "its one run ends".into(), may, within)
}

fn worker(found: &Found) -> BudgetEntry {
    let limits = &found.subject.config.limits;
    let may = match found.stands(Wall::Seccomp) {
        true => system_calls().map(|(name, because)| format!("{name}: {because}")).collect(),
        false => vec!["any system call".into()],
    };
    let memory = Limit::Memory.format(Jail::worker_bytes(limits.memory));
    let rlimits = [format!("memory: {memory}"), "no further descriptor, no growing file, no core, no privilege".into()];
    let within = rlimits.into_iter().filter(|_| found.stands(Wall::Rlimits)).collect();
    let until = format!("its one job ends, in at most {}", Limit::Time.format(limits.time_ms));
    BudgetEntry::new("worker", "each worker process", "rowgate", until, may, within)
}

#[cfg(target_os = "linux")]
pub fn system_calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    crate::jail::syscalls::ALLOWED.iter().map(|allow| (allow.name, allow.because))
}

#[cfg(not(target_os = "linux"))]
pub fn system_calls() -> impl Iterator<Item = (&'static str, &'static str)> {
    std::iter::empty()
}

/// Tokens and tickets, which keys make.
fn derived(config: &Config) -> [BudgetEntry; 3] {
    let of = |kind| routes(&Caller { kind, ..Caller::nobody() });
    let (retention, owner) = (humantime::format_duration(config.jobs.retention), "the owner of its key");
    let token = BudgetEntry::new(
        "job token",
        "whoever submitted a job",
        owner,
        format!("its job is deleted, {retention} after that job ends, or its key ends"),
        of(CredentialKind::Token { job: String::new(), reads_rows: true }),
        vec!["that one job".into(), "after a ticket, rows only with read_rows".into()],
    );
    let origins = config.cors_origins.iter().map(|origin| format!("pages from {origin} may use it"));
    let within: Vec<_> =
        ["its key's budget, and the options that it fixes".into()].into_iter().chain(origins).collect();
    let ticket = BudgetEntry::new(
        "ticket",
        "whoever an application hands it to",
        owner,
        format!("its one use, at most {} seconds, or its key ends", Terms::MOST_SECONDS),
        of(CredentialKind::Ticket { job: String::new(), terms: Terms::default() }),
        within.clone(),
    );
    let (life, reads) = (humantime::format_duration(config.jobs.max_import_life), config.jobs.max_import_reads);
    let import = BudgetEntry::new(
        "import token",
        "whoever an application hands it to",
        owner,
        format!("its import is confirmed or deleted, at most {life}, or its key ends"),
        of(CredentialKind::Import { id: String::new() }),
        [format!("that one import, which is read at most {reads} times")].into_iter().chain(within).collect(),
    );
    [token, ticket, import]
}

fn key(key: &Key) -> BudgetEntry {
    let may = routes(&Caller { budget: key.budget.clone(), ..Caller::nobody() });
    let until = key.expires_at.map_or("it is revoked".into(), |time| time.to_string());
    let budget = BudgetEntry::new("key", &key.id, &key.owner, until, may, vec![key.budget.to_string()]);
    BudgetEntry { project: Some(key.project.clone()), purpose: key.purpose.clone(), ..budget }
}

/// By asking the check that every request passes.
fn routes(caller: &Caller) -> Vec<String> {
    let open = ROUTES.iter().filter(|route| route.need != Need::Nothing && caller.check(route.need, Some("")).is_ok());
    open.map(|route| route.name.into()).collect()
}
