//! What is to be done with a file. It is stored as the caller spelt it, since options keep their meaning.

use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use crate::config::Config;
use crate::model::limits::{Caps, Limits};
use crate::model::options::Options;
use crate::model::problem::{Problem, Result};
use crate::model::schema::Schema;
use crate::value::text::{hex, quoted};

/// The one option that belongs to a job and not to the reading.
pub const KEEP_UPLOAD: &str = "keep_upload";

pub type Pairs = Vec<(String, String)>;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Order {
    /// All but `schema`, which has a field of its own.
    pub options: Pairs,
    /// Its JSON, even if it was given by name, so that every runner reads the same.
    pub schema: Option<String>,
    /// Their JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_review: bool,
    pub media_type: Option<String>,
    /// These two are the credential's: the only formats that may be read, and its lower limits.
    pub formats: Option<Vec<String>>,
    pub limits: Caps,
}

impl Order {
    pub fn option(&self, name: &str) -> Option<&str> {
        self.options.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn limits(&self, config: &Config) -> Limits {
        config.limits.under(&self.limits)
    }

    /// Its options, and then those that a bearer has given. Repeating a fixed option is not overriding it.
    ///
    /// The error is the name of an option that is fixed, or is not left to the bearer.
    pub fn options_with(&self, given: Pairs, is_left_to_bearer: impl Fn(&str) -> bool) -> Result<Pairs, String> {
        // Both lists can be thousands long.
        let (pairs, names): (HashSet<_>, HashSet<_>) = self.options.iter().map(|pair| (pair, pair.0.as_str())).unzip();
        let mut all = self.options.clone();
        for pair in given.into_iter().filter(|pair| !pairs.contains(pair)) {
            if names.contains(pair.0.as_str()) || !is_left_to_bearer(&pair.0) {
                return Err(pair.0);
            }
            all.push(pair);
        }
        Ok(all)
    }

    /// Quick, since it leaves the schema and the edits to [`Order::complete`].
    pub fn parse_options(&self) -> Result<Options> {
        Options::from_pairs(
            self.options.iter().filter(|(name, _)| name != KEEP_UPLOAD).map(|(name, value)| (name, value)),
        )
    }

    /// Adds the schema and the edits to its parsed options. That is work, so call it where blocking is allowed.
    pub fn complete(&self, mut options: Options, config: &Config) -> Result<Options> {
        let schema = self.schema.as_ref().map(|json| Schema::parse(json.as_bytes())).transpose()?;
        let limits = self.limits(config);
        options.set_schema(schema, &limits)?;
        self.edits.iter().try_for_each(|json| options.set_edits(json.as_bytes(), &limits))?;
        options.for_review = self.for_review;
        Ok(options)
    }

    pub fn keep_upload(&self, config: &Config) -> Result<Duration> {
        let most = config.jobs.max_keep_upload;
        let mut given = self.options.iter().filter(|(name, _)| name == KEEP_UPLOAD);
        let Some((_, text)) = given.next() else { return Ok(Duration::ZERO) };
        let time = text.parse().ok().map(Duration::from_secs).filter(|time| *time <= most && given.next().is_none());
        time.ok_or_else(|| {
            Problem::bad_request(format_args!(
                "option `{KEEP_UPLOAD}` cannot be {}; give it once, in seconds, at most {} (--max-keep-upload)",
                quoted(text),
                most.as_secs()
            ))
        })
    }

    /// About what a request holds for it: the order, its options parsed, and a ticket's own copy.
    pub fn held_bytes(&self) -> u64 {
        // Two strings, and their allocations.
        const PAIR_BYTES: usize = 112;
        let options: usize = self.options.iter().map(|(name, value)| PAIR_BYTES + name.len() + value.len()).sum();
        (3 * options + 2 * self.schema.iter().chain(&self.edits).map(String::len).sum::<usize>()) as u64
    }

    /// Whether the same file would be read the same way, beyond what the [fingerprint](Self::fingerprint) covers.
    pub fn has_the_terms_of(&self, other: &Self) -> bool {
        (&self.media_type, &self.formats, &self.limits) == (&other.media_type, &other.formats, &other.limits)
    }

    /// What an idempotency key stands for. Options may come in any order, but a list's items may not.
    pub fn fingerprint(&self, file_sha256: &str) -> String {
        let mut options = self.options.clone();
        options.sort_by(|(a, _), (b, _)| a.cmp(b));
        let json = serde_json::json!([file_sha256, options, self.schema]).to_string();
        hex(&Sha256::digest(json + self.edits.as_deref().unwrap_or_default()))
    }
}

/// Options in JSON, as a query would give them. An array repeats its option.
pub fn to_pairs(options: &Map<String, Value>) -> Result<Pairs> {
    let mut pairs = Pairs::new();
    for (name, value) in options {
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let text = to_text(item).filter(|_| name.len() <= 256).ok_or_else(|| {
                Problem::bad_request(format_args!(
                    "option {} must be a string, a number, a boolean or a list of them",
                    quoted(name)
                ))
            })?;
            pairs.push((name.clone(), text));
            if pairs.len() > Options::MAX_VALUES {
                return Err(Problem::bad_request("there are too many `options`; send fewer"));
            }
        }
    }
    Ok(pairs)
}

/// The other way: an option that is repeated becomes an array.
pub fn to_json(pairs: Pairs) -> Map<String, Value> {
    let mut options = Map::new();
    for (name, value) in pairs {
        match options.entry(name).or_insert(Value::Null) {
            Value::Array(all) => all.push(value.into()),
            none @ Value::Null => *none = value.into(),
            first => *first = vec![first.take(), value.into()].into(),
        }
    }
    options
}

pub fn to_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
