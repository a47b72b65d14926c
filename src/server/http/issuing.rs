//! What the issuer of a ticket or an import fixes.

use std::time::Duration;

use serde_json::{Map, Value};

use super::call::Call;
use super::submission::Submission;
use crate::config::value;
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::server::access::order;
use crate::value::text::quoted;

/// The members that both requests have.
pub struct Fixed {
    pub options: Option<Map<String, Value>>,
    pub schema: Option<Value>,
    pub max_upload: Option<Value>,
}

impl Fixed {
    pub fn submission(self, call: &mut Call) -> Result<Submission> {
        let mut given = self.options.unwrap_or_default();
        let edits = given.shift_remove("edits").map(|edits| edits.to_string());
        let Submission { mut order, options } = Submission::new(call, order::to_pairs(&given)?)?;
        let config = &call.node.config;
        order.edits = edits;
        if let Some(schema) = self.schema {
            let json = match schema.as_str() {
                Some(source) => config.schema_json(source, Some(&call.caller.project))?,
                None => schema.to_string(),
            };
            if order.schema.replace(json).is_some() {
                return Err(Problem::bad_request("there is a `schema` both in and beside `options`; keep one"));
            }
        }
        if let Some(given) = self.max_upload {
            let text = order::to_text(&given).unwrap_or_default();
            let bytes = value::size(&text, value::POSITIVE).map_err(|wanted| {
                Problem::bad_request(format_args!("`max_upload` cannot be {}; give {wanted}", quoted(&text)))
            })?;
            let most = order.limits(config).upload;
            if bytes > most {
                let most = Limit::Upload.format(most);
                return Err(Problem::forbidden(format_args!(
                    "what a key issues is never wider than the key; ask for a `max_upload` of at most {most}"
                )));
            }
            order.limits.insert(Limit::Upload, bytes);
        }
        Ok(Submission { order, options })
    }
}

/// All three are in seconds.
pub fn lifetime(expires_in: Option<u64>, usual: u64, most: u64) -> Result<Duration> {
    match expires_in.unwrap_or(usual.min(most)) {
        seconds if (1..=most).contains(&seconds) => Ok(Duration::from_secs(seconds)),
        seconds => {
            Err(Problem::bad_request(format_args!("`expires_in` cannot be {seconds}; give 1 to {most} seconds")))
        }
    }
}
