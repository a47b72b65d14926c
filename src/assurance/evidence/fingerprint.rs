//! The boundary as a list of facts, to compare with an earlier one. Nothing in it depends on the time or the run.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::budgets::BudgetEntry;
use super::claim::Claim;
use super::connections::Connection;
use super::exceptions::ExceptionEntry;
use crate::value::text::{escape, hex};

#[derive(Serialize, Deserialize)]
pub struct Fingerprint {
    pub sha256: String,
    /// Each module, wall, connection, budget and exception, with what is true of it.
    pub boundary: BTreeMap<String, BTreeSet<String>>,
}

impl Fingerprint {
    pub(super) fn new(
        claim: &Claim,
        connections: &[Connection],
        budgets: &[BudgetEntry],
        exceptions: &[ExceptionEntry],
    ) -> Self {
        let mut boundary = BTreeMap::<_, BTreeSet<_>>::new();
        let mut add = |name: String, facts: Vec<String>| boundary.entry(name).or_default().extend(facts);
        for module in &claim.modules {
            add(format!("module {}", module.name), vec![format!("sha256 {}", module.sha256)]);
        }
        for (wall, stands) in &claim.walls {
            add(format!("wall {wall}"), vec![if *stands { "in force" } else { "missing" }.into()]);
        }
        add(
            "wall landlock".into(),
            claim.landlock_version.iter().map(|version| format!("version {version}")).collect(),
        );
        for Connection { from, to, at, actions, .. } in connections {
            let facts =
                actions.iter().map(|action| format!("may {action}")).chain(at.iter().map(|at| format!("at {at}")));
            add(format!("connection from {from} to {to}"), facts.collect());
        }
        for BudgetEntry { kind, holder, project, owner, may, within, until, .. } in budgets {
            // What follows a colon there is only the reason.
            let may = may.iter().map(|may| format!("may {}", may.split(": ").next().unwrap_or_default()));
            let whose = project.iter().map(|project| format!("project {project}, owner {owner}"));
            let name = if *kind == "key" { format!("budget of key {holder}") } else { format!("budget of {kind}") };
            add(name, may.chain(within.iter().cloned()).chain(whose).chain([format!("until {until}")]).collect());
        }
        for ExceptionEntry { exception, .. } in exceptions {
            let subject = exception.subject.as_deref().unwrap_or("all");
            add(format!("exception {}", exception.allows), vec![format!("for {subject}, owner {}", exception.owner)]);
        }
        Self { sha256: hex(&Sha256::digest(serde_json::json!(boundary).to_string())), boundary }
    }

    /// Lines for a person to read; none if the boundary is the same.
    pub fn changes_since(&self, earlier: &Self) -> Vec<String> {
        let (mut lines, nothing) = (Vec::new(), BTreeSet::new());
        for name in earlier.boundary.keys().chain(self.boundary.keys()).collect::<BTreeSet<_>>() {
            let (was, is) = (earlier.boundary.get(name), self.boundary.get(name));
            let change = match (was, is) {
                _ if was == is => continue,
                (None, _) => "new",
                (_, None) => "gone",
                _ => "changed",
            };
            let (was, is) = (was.unwrap_or(&nothing), is.unwrap_or(&nothing));
            lines.push(format!("{change}: {name}"));
            lines.extend(was.difference(is).map(|fact| format!("  - {fact}")));
            lines.extend(is.difference(was).map(|fact| format!("  + {fact}")));
        }
        lines.iter().map(|line| escape(line, 500)).collect()
    }
}
