//! What is to be done with a file. It is stored as the caller spelt it, since options keep their meaning.

use std::time::Duration;

use serde::{Deserialize, Serialize};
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

    /// Quick, since it leaves the schema to [`Order::with_schema`].
    pub fn parse_options(&self) -> Result<Options> {
        Options::from_pairs(
            self.options.iter().filter(|(name, _)| name != KEEP_UPLOAD).map(|(name, value)| (name, value)),
        )
    }

    /// Parsing a large schema is work, so call it where blocking is allowed.
    pub fn with_schema(&self, mut options: Options, config: &Config) -> Result<Options> {
        let schema = self.schema.as_ref().map(|json| Schema::parse(json.as_bytes())).transpose()?;
        options.set_schema(schema, &self.limits(config))?;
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
        (3 * options + 2 * self.schema.as_ref().map_or(0, String::len)) as u64
    }

    /// Whether the same file would be read the same way, beyond what the [fingerprint](Self::fingerprint) covers.
    pub fn has_the_terms_of(&self, other: &Self) -> bool {
        (&self.media_type, &self.formats, &self.limits) == (&other.media_type, &other.formats, &other.limits)
    }

    /// What an idempotency key stands for. Options may come in any order, but a list's items may not.
    pub fn fingerprint(&self, file_sha256: &str) -> String {
        let mut options = self.options.clone();
        options.sort_by(|(a, _), (b, _)| a.cmp(b));
        hex(&Sha256::digest(serde_json::json!([file_sha256, options, self.schema]).to_string()))
    }
}
