//! Lists of jobs or imports, the newest first, a page at a time.

use serde_json::{Value, json};

use super::call::number;
use super::openapi::parameters;
use crate::model::problem::{Problem, Result};
use crate::server::access::Pairs;
use crate::server::jobs;
use crate::server::store::Timestamp;

const USUAL_PAGE: u64 = 100;
const LARGEST_PAGE: u64 = 1000;

pub struct Listing {
    /// The time and the id of the last entry on the page before.
    pub after: (Timestamp, String),
    most: u64,
}

impl Listing {
    pub fn parameters() -> Vec<Value> {
        vec![
            parameters::query("cursor", "The `next_cursor` of the page before", json!({"type": "string"})),
            parameters::whole_number("limit", "The most to list: 100 by default, and held to between 1 and 1,000"),
        ]
    }

    pub fn new(query: &Pairs) -> Result<Self> {
        let most = number(query, "limit")?.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE);
        let after = query.iter().find(|(name, _)| name == "cursor").map(|(_, cursor)| {
            let parts = cursor.split_once('-').filter(|(_, id)| jobs::is_id(id));
            let place = parts.and_then(|(time, id)| Some((Timestamp(time.parse().ok()?), id.to_owned())));
            place.ok_or_else(|| {
                Problem::bad_request("the `cursor` is not valid; give a list's `next_cursor` as it came")
            })
        });
        Ok(Self { after: after.transpose()?.unwrap_or((Timestamp(i64::MAX), String::new())), most })
    }

    /// One more than fit, which shows whether there is another page.
    pub fn wanted(&self) -> u64 {
        self.most + 1
    }

    /// Cuts the entries to a page, and returns the cursor of the next. `place` gives an entry's time and id.
    pub fn cut<T>(&self, entries: &mut Vec<T>, place: fn(&T) -> (Timestamp, &String)) -> Option<String> {
        let has_more = entries.len() as u64 > self.most;
        entries.truncate(self.most as usize);
        entries.last().filter(|_| has_more).map(place).map(|(time, id)| format!("{}-{id}", time.0))
    }
}
