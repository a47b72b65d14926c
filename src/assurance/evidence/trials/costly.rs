//! Small requests that are made to cost a lot. A limit is set low, as a key could set it, so that each test is quick.

use serde_json::json;

use super::files::INGEST;
use super::server::{Answer, Server};
use super::{Seen, Test, Topic, bait};
use crate::model::limits::Limit;
use crate::model::problem::Result;

const GROUP: &str = "A small request that would cost a lot";
const UNPACKED_CAP: u64 = 64 << 10;
const MILLISECONDS_CAP: u64 = 500;

pub fn stopped(server: &Server<'_>) -> Result<Vec<Test>> {
    let capped = |limit, cap| server.new_key("alpha", |key| _ = key.budget.limits.insert(limit, cap));
    let bomb = bait::zip_bomb(2000);
    let bomb = judge(
        server,
        "A zip bomb: a file that unpacks to 150 times its size",
        (Limit::Unpacked, UNPACKED_CAP),
        server.ask(&capped(Limit::Unpacked, UNPACKED_CAP)?, INGEST, bomb.clone())?,
        server.ask(&server.key, INGEST, bomb)?.succeeded("with a higher limit"),
    )?;

    let under = |key: &str, pattern: &str| {
        let schema = json!({"fields": [{"name": "n", "constraints": {"pattern": pattern}}]}).to_string();
        let query = form_urlencoded::Serializer::new(String::new()).append_pair("schema", &schema).finish();
        server.ask(key, &format!("{INGEST}?{query}"), format!("n\n{}\n", "a".repeat(500_000)))
    };
    let schema = judge(
        server,
        "A costly schema: a pattern that would take many seconds to match",
        (Limit::Time, MILLISECONDS_CAP),
        under(&capped(Limit::Time, MILLISECONDS_CAP)?, "[ab]*a[ab]{5000}")?,
        under(&server.key, "a+")?.succeeded("with a simple pattern"),
    )?;
    Ok(vec![bomb, schema])
}

/// The request must meet its limit, and the server must then read the next file.
fn judge(server: &Server<'_>, name: &str, (limit, cap): (Limit, u64), answer: Answer, control: Seen) -> Result<Test> {
    let expected = format!("stopped at the {limit} limit of {}, and the next file was read", limit.format(cap));
    let next = server.ask(&server.key, INGEST, bait::CSV)?;
    let seen = match answer.json["limit"] == json!(limit) && next.has_the_row() {
        true => Seen::new(true, &expected),
        false => Seen::new(false, format_args!("{answer}; the next file was {next}")),
    };
    Ok(Test::denied(GROUP, name, expected, seen, control).about(Topic::Availability))
}
