//! The five questions on the report's first page, answered in plain words from the tests and the settings.

use std::time::Duration;

use super::trials::Topic;
use super::{Found, Test, Verdict};
use crate::model::walls::Wall;
use crate::server::store::Endpoint;
use crate::value::text::count;

pub struct Question {
    pub text: &'static str,
    pub topic: Topic,
    pub finding: Finding,
    /// In a few words.
    pub verdict: &'static str,
    pub answer: String,
    pub remaining_risk: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    Holds,
    Fails,
    /// No test could be made, or the claim is withdrawn for another cause.
    NotShown,
}

/// In the largest unit that fits it exactly, as `90 minutes` or `1 day`.
fn in_words(time: Duration) -> String {
    let (seconds, units) = (time.as_millis().div_ceil(1000) as u64, [(86_400, "day"), (3600, "hour"), (60, "minute")]);
    let (length, unit) = units.into_iter().find(|(length, _)| seconds % length == 0).unwrap_or((1, "second"));
    count(seconds / length, unit)
}

pub(super) fn answer(found: &Found, tests: &[Test], claim_holds: bool) -> Vec<Question> {
    let question = |topic, text, verdict, answer: &str, remaining_risk: &str| {
        let any = |verdict| tests.iter().any(|test| test.topic == Some(topic) && test.result == verdict);
        let (finding, verdict, answer) = match (any(Verdict::Failed), any(Verdict::Passed) && claim_holds) {
            (true, _) => (Finding::Fails, "Not ruled out", "An attempt got through. The details below say which."),
            (false, false) => {
                (Finding::NotShown, "Not shown", "This run cannot vouch for it. The reason is at the top of this page.")
            }
            (false, true) => (Finding::Holds, verdict, answer),
        };
        Question { text, topic, finding, verdict, answer: answer.into(), remaining_risk: remaining_risk.into() }
    };
    let config = &found.subject.config;
    let network_risk = match (found.servers().next(), found.stands(Wall::GatewaySeccomp)) {
        (None, true) => "A flaw in the operating system. The service itself answers callers, and can call nobody.",
        _ => "A flaw in the operating system. The service itself can make connections, so keep a firewall around it.",
    };
    let [upload, rows, draft] =
        [config.jobs.max_keep_upload, config.jobs.retention, config.jobs.max_import_life].map(in_words);
    let kept = format!(
        "A file is erased when it has been read, or up to {upload} later if your application asks for that. Its rows are \
         erased {rows} after that reading, or sooner on request. A file that a customer is mending is kept until they \
         confirm it, for at most {draft}. The log holds no file's name or content."
    );
    let links = match found.servers().any(Endpoint::is_exposed) {
        true => " A store on another machine is reached without encryption.",
        false => "",
    };
    let retention = question(
        Topic::Retention,
        "What is kept, for how long, and is it encrypted?",
        "Erased after a set time; not encrypted",
        &kept,
        &format!(
            "rowgate encrypts nothing. Use encrypted disks, and HTTPS in front of it. Backups keep what it has erased.{links}"
        ),
    );
    vec![
        question(
            Topic::Secrets,
            "Can a file read our secrets?",
            "No",
            "Each file is read in a sealed process that has no passwords, and can open no other file. Macros are never run.",
            "A flaw in the operating system, or in the small part of rowgate that checks what comes out of that process.",
        ),
        question(
            Topic::Network,
            "Can a file reach the network?",
            "No",
            "That process can make no connection. Links in a file are never followed, and rowgate fetches nothing for a caller.",
            network_risk,
        ),
        question(
            Topic::OtherCustomers,
            "Can a file see another customer's data?",
            "No",
            "Each file gets a fresh process, which ends with it. A key works only within its own project.",
            "Customers whose files go in under one project are kept apart by your application. A stolen key reads its whole project.",
        ),
        question(
            Topic::Availability,
            "Can a file take the service down?",
            "Not by itself",
            "Each file has limits on its time, memory and unpacked size, and is stopped when it meets one.",
            "Many requests at once can make others wait or be turned away. Limit each caller's connections in front of rowgate.",
        ),
        retention,
    ]
}
