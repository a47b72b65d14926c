//! The checker: a schema's patterns and its many unique values cost a jailed process, and never the gateway.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::support::*;

/// On a long cell of `a` it takes about a second for every 5,000 bytes.
const SLOW_TO_MATCH: &str = "[ab]*a[ab]{20000}";

fn with_patterns(patterns: &[&str]) -> Value {
    let field = |(pattern, index)| json!({"name": format!("n{index}"), "constraints": {"pattern": pattern}});
    json!({"fields": patterns.iter().zip(0..).map(field).collect::<Value>()})
}

fn post(server: &Server, path: &str, schema: &Value, content: &str) -> Reply {
    let form = multipart(&[("schema", "", schema.to_string().as_bytes()), ("file", "", content.as_bytes())]);
    server.post(path, &[MULTIPART], &form[..])
}

fn long_cell() -> String {
    format!("n0\n{}\n", "a".repeat(4 << 20))
}

fn checkers(server: &Server) -> Vec<Process> {
    let mut all = Process::descendants(server.id());
    all.retain(|process| process.status("Name").as_deref() == Some("rowgate-checker"));
    all
}

fn busy_checker(server: &Server) -> Process {
    wait_for("a checker to work", || checkers(server).into_iter().find(Process::is_busy))
}

#[test]
fn it_is_started_only_for_a_schema_that_needs_it() {
    let server = Server::start(&[]);
    let plain = json!({"fields": [{"name": "n0", "format": "email", "constraints": {"unique": true}}]});
    assert_eq!(post(&server, "/v1/ingest", &plain, "n0\na@b.invalid\n").status, 200);
    assert!(checkers(&server).is_empty());
    let answer = post(&server, "/v1/ingest?on_bad_row=skip", &with_patterns(&["a+", "é"]), "n0,n1\naa,é\nab,é\n,e\n");
    assert_eq!(answer.rows(), json!([{"n0": "aa", "n1": "é"}]));
    let rejects =
        answer.json()["rejects"].as_array().unwrap().iter().map(|reject| reject["column"].clone()).collect::<Value>();
    assert_eq!(rejects, json!(["n0", "n1"]));
    wait_for("the spare checker", || checkers(&server).pop());
}

#[test]
fn a_slow_match_ends_at_the_deadline() {
    let server = Server::start(&["--max-time=3s"]);
    post(&server, "/v1/ingest", &with_patterns(&[SLOW_TO_MATCH]), &long_cell()).assert_over("time", "--max-time");
    wait_for("its end", || (!checkers(&server).iter().any(Process::is_busy)).then_some(()));
}

#[test]
fn a_deadline_that_passes_while_it_starts_is_the_jobs_and_no_fault_of_the_fork_server() {
    let server = Server::start(&["--max-time=1ms"]);
    let forks = Process::find(server.id(), "rowgate-forks", |_| true);
    for _ in 0..20 {
        post(&server, "/v1/ingest", &with_patterns(&[r"\w{1,99}"]), "n0\na\n").assert_over("time", "--max-time");
    }
    assert!(!forks.has_ended());
}

#[test]
fn it_is_jailed_has_no_upload_and_ends_when_its_job_is_deleted() {
    let server = Server::start(&["--max-time=1h"]);
    let job = post(&server, "/v1/jobs", &with_patterns(&[SLOW_TO_MATCH]), &long_cell()).receipt();
    let checker = busy_checker(&server);
    assert_eq!(checker.status("Seccomp").unwrap(), "2");
    if let Some(descriptors) = checker.descriptors() {
        assert_eq!(descriptors.len(), 4, "{descriptors:?}");
    }
    assert_eq!(server.without_credential().delete(&job.path("")).status, 204);
    checker.wait_for_end();
}

#[test]
fn a_job_whose_checker_is_killed_is_tried_again() {
    let server = Server::start(&["--max-time=1h"]);
    let job = post(&server, "/v1/jobs", &with_patterns(&[SLOW_TO_MATCH]), &long_cell()).receipt();
    busy_checker(&server).kill();
    server.without_credential().wait_for_attempt(&job, 2);
}

#[test]
fn patterns_that_are_too_long_or_too_slow_to_compile_are_refused_before_any_job_is_made() {
    let server = Server::start(&[]);
    let (longest, slow) = ("a".repeat(60_000), format!("(?i){}", r"\p{Any}".repeat(9000)));
    for (patterns, cause) in [
        (vec![&r"\w".repeat(349_000)[..]], "over 65,536 bytes"),
        (vec![&longest[..]; 5], "over 262,144 bytes together"),
        (vec![&slow], "take over 5s to compile"),
        (vec!["a", "(\u{1b}"], "in field \"n1\", the `pattern` cannot be matched"),
    ] {
        for path in ["/v1/ingest", "/v1/jobs"] {
            post(&server, path, &with_patterns(&patterns), "n0\na\n").assert_refused(400, "bad_request", cause);
        }
    }
    assert_eq!(server.get("/v1/jobs", &[]).json()["jobs"], json!([]));
}

#[test]
fn a_repeat_is_found_whichever_process_remembers_the_first_and_only_within_its_table() {
    let server = Server::start(&[]);
    let values = (0..400_000).chain([7, 399_999]).map(|n| format!("{{\"a\":\"k{n}\"}}")).collect::<Vec<_>>().join(",");
    let schema = json!({"fields": [{"name": "a", "constraints": {"unique": true}}]});
    let content = format!("{{\"one\":[{values}],\"two\":[{values}]}}");
    let job = post(&server, "/v1/jobs?table=*&on_bad_row=skip", &schema, &content).receipt();
    let facts = server.without_credential().ended(&job);
    for report in [&facts["reports"][0], &facts["reports"][1]] {
        let repeats = json!([report["rejects"][0]["value"], report["rejects"][1]["value"], report["reject_count"]]);
        assert_eq!(repeats, json!(["k7", "k399999", 2]), "{:.500}", facts.to_string());
    }
    assert!(!checkers(&server).is_empty(), "the gateway held them all");
}
