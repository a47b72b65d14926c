//! Exceptions: nothing weakens the boundary without an owner, a reason and a date to look at it again.

use serde::{Deserialize, Serialize};

use crate::model::walls::Weakness;

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exception {
    pub allows: Weakness,
    /// The one project, parser or store that it covers; without it, all of them.
    #[serde(rename = "for", default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    pub owner: String,
    pub reason: String,
    /// An ISO date.
    pub review: String,
}

impl Exception {
    pub(super) fn read_all(mut value: toml::Value) -> Result<Vec<Self>, String> {
        // TOML has its own kind of date; take that or a string.
        for review in value.as_array_mut().into_iter().flatten().filter_map(|entry| entry.get_mut("review")) {
            if let Some(date) = review.as_datetime() {
                *review = date.to_string().into();
            }
        }
        let all: Vec<Self> = value.try_into().map_err(|error| format!("in [[exception]]: {error}"))?;
        for exception in &all {
            if exception.owner.trim().is_empty() || exception.reason.trim().is_empty() || exception.due().is_none() {
                return Err(format!(
                    "the exception for {} needs an owner, a reason, and a review date such as 2030-01-31",
                    exception.allows
                ));
            }
        }
        Ok(all)
    }

    pub fn covers(&self, weakness: Weakness, subject: Option<&str>) -> bool {
        self.allows == weakness && (self.subject.is_none() || self.subject.as_deref() == subject)
    }

    pub fn is_overdue(&self) -> bool {
        self.due().is_none_or(|due| due < std::time::SystemTime::now())
    }

    fn due(&self) -> Option<std::time::SystemTime> {
        humantime::parse_rfc3339(&format!("{}T23:59:59Z", self.review)).ok()
    }
}
