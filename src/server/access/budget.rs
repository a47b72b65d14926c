//! What a key may do. It is fixed when the key is made, and stored as JSON.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::model::limits::Caps;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Ingest,
    Read,
    Delete,
    Ticket,
    Metrics,
}

impl Action {
    pub const ALL: [Self; 5] = [Self::Ingest, Self::Read, Self::Delete, Self::Ticket, Self::Metrics];
    pub const USUAL: [Self; 4] = [Self::Ingest, Self::Read, Self::Delete, Self::Ticket];

    /// What it lets a key do, for the command's help.
    pub fn help(self) -> &'static str {
        match self {
            Self::Ingest => "Send files",
            Self::Read => "List the project's jobs and imports, and read their rows",
            Self::Delete => "Delete the project's jobs and imports",
            Self::Ticket => "Ask for upload tickets and imports",
            Self::Metrics => "Read /metrics",
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An unknown field is an error, since a restriction that this version does not know must not be dropped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KeyBudget {
    pub actions: BTreeSet<Action>,
    /// `None` for all.
    pub formats: Option<Vec<String>>,
    pub limits: Caps,
    pub may_ignore_active: bool,
}

impl fmt::Display for KeyBudget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.actions.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))?;
        if let Some(formats) = &self.formats {
            write!(f, "; only {}", formats.join(", "))?;
        }
        for (limit, cap) in &self.limits {
            write!(f, "; {limit} to {}", limit.format(*cap))?;
        }
        f.write_str(if self.may_ignore_active { "; active=ignore" } else { "" })
    }
}
