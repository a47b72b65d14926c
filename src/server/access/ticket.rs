//! What a ticket fixes, and what it leaves to its bearer.

use serde::{Deserialize, Serialize};

use super::{KEEP_UPLOAD, Order, Pairs};
use crate::model::options::{SetBy, Spec};
use crate::model::problem::{Problem, Result};
use crate::value::text::quoted;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// What the job starts from.
    pub order: Order,
    pub reads_rows: bool,
    /// It narrows what the table of options leaves to a bearer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bearer_may_set: Option<Vec<String>>,
}

impl Terms {
    /// The longest that a ticket lasts.
    pub const MOST_SECONDS: u64 = 3600;

    /// For `bearer_may_set`. A name that could have no effect is a mistake.
    pub fn checked_options(mut names: Vec<String>) -> Result<Vec<String>> {
        const MOST_NAMES: usize = 100;
        names.sort_unstable();
        names.dedup();
        let is_possible = |name: &&String| match Spec::named(name) {
            Some(spec) => spec.set_by != SetBy::Issuer,
            None => name.starts_with("parser.") && name.len() <= 256,
        };
        match names.iter().find(|name| !is_possible(name)) {
            Some(name) => Err(Problem::bad_request(format_args!(
                "`bearer_may_set` names {}, which is no option that a bearer can set; remove it",
                quoted(name)
            ))),
            None if names.len() > MOST_NAMES => Err(Problem::bad_request("`bearer_may_set` is too long; name fewer")),
            None => Ok(names),
        }
    }

    /// The ticket's options with the bearer's.
    pub fn options_with(&self, given: Pairs) -> Result<Pairs> {
        self.order.options_with(given, |name| self.is_left_to_bearer(name)).map_err(|name| overridden(&name))
    }

    /// For the `schema` or `edits` part of a multipart body.
    pub fn check_part(&self, name: &str) -> Result {
        if self.is_left_to_bearer(name) { Ok(()) } else { Err(overridden(name)) }
    }

    fn is_left_to_bearer(&self, option: &str) -> bool {
        // A form can name its file in any case.
        let is_listed = |names: &Vec<String>| option == "filename" || names.iter().any(|name| name == option);
        if !self.bearer_may_set.as_ref().is_none_or(is_listed) {
            return false;
        }
        match Spec::named(option).map(|spec| spec.set_by) {
            Some(SetBy::AnyBearer | SetBy::Bearer) => true,
            Some(SetBy::SchemaOwner) => self.order.schema.is_none(),
            Some(SetBy::Issuer) => false,
            // What else is not in the table is a parser's own option, or is refused as unknown.
            None => ![KEEP_UPLOAD, "edits"].contains(&option),
        }
    }
}

fn overridden(option: &str) -> Problem {
    Problem::forbidden(format_args!("the ticket decides `{option}`; leave it out, or ask for another ticket"))
}
