//! What an import's token has chosen, and the order that this makes together with what its issuer has fixed.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{KEEP_UPLOAD, Order, order};
use crate::model::options::{SetBy, Spec};
use crate::model::problem::{Problem, Result};
use crate::value::text::quoted;

/// Room to map a thousand columns. A token is a stranger's, and each of its requests holds its options.
const MOST_OPTIONS_BYTES: usize = 64 * 1024;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draft {
    /// As they were sent.
    pub options: Map<String, Value>,
    /// Their JSON.
    pub edits: Option<String>,
    /// These two come with the file.
    pub filename: Option<String>,
    pub media_type: Option<String>,
}

impl Draft {
    /// Refuses what is the issuer's alone.
    pub fn order(&self, fixed: &Order) -> Result<Order> {
        // It is an object, and would otherwise be refused only for that.
        if self.options.contains_key("schema") {
            return Err(issuers_alone("schema"));
        }
        if self.options_bytes() > MOST_OPTIONS_BYTES {
            return Err(Problem::bad_request("the `options` are over 64 KiB; send fewer"));
        }
        if fixed.edits.is_some() && self.edits.is_some() {
            return Err(issuers_alone("edits"));
        }
        let options = fixed.options_with(order::to_pairs(&self.options)?, is_left_to_the_token);
        let mut options = options.map_err(|name| issuers_alone(&name))?;
        let filename = self.filename.clone().filter(|_| fixed.option("filename").is_none());
        options.extend(filename.map(|name| ("filename".into(), name)));
        let (edits, media_type) = (self.edits.clone().or_else(|| fixed.edits.clone()), self.media_type.clone());
        Ok(Order { options, edits, media_type, for_review: true, ..fixed.clone() })
    }

    pub fn held_bytes(&self) -> u64 {
        // A parsed value takes several times its text.
        (8 * self.options_bytes() + self.edits.as_ref().map_or(0, String::len)) as u64
    }

    fn options_bytes(&self) -> usize {
        serde_json::to_vec(&self.options).map_or(0, |json| json.len())
    }
}

fn is_left_to_the_token(option: &str) -> bool {
    match Spec::named(option) {
        Some(spec) => spec.set_by == SetBy::AnyBearer,
        // Any other name is refused as unknown.
        None => option != KEEP_UPLOAD && !option.starts_with("parser."),
    }
}

fn issuers_alone(option: &str) -> Problem {
    Problem::forbidden(format_args!("the import's issuer decides {}; leave it out", quoted(option)))
}
