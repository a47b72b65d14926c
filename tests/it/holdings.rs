//! What the gateway holds for a request is charged to a bound, or is on disk. `benches/soak.py` measures the rest.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::capacity::assert_busy;
use crate::support::*;

/// In MiB. Each of these inputs would take several times that if it were held carelessly.
const ROOM: u64 = 200;

#[track_caller]
fn assert_within_room(server: &Server) {
    let peak = Process::of(server.id()).unwrap().peak_resident_bytes().unwrap() >> 20;
    assert!(peak < ROOM, "{peak} MiB");
}

fn form(fields: impl Iterator<Item = Value>, content: &str) -> Vec<u8> {
    let schema = json!({"fields": fields.collect::<Value>()}).to_string();
    multipart(&[("schema", "", schema.as_bytes()), ("file", "", content.as_bytes())])
}

fn html_tables(count: usize, columns: usize) -> String {
    let row = |tag: &str| (0..columns).map(|n| format!("<{tag}>c{n}")).collect::<String>();
    format!("<html>{}", format!("<table><tr>{}<tr>{}</table>", row("th"), "<td>1".repeat(columns)).repeat(count))
}

#[test]
fn many_fields_share_their_nulls_and_their_formats() {
    let server = Server::start(&[]);
    let nulls: String = (0..100).map(|n| format!("nulls={n:0>600}&")).collect();
    let fields = (0..16_384).map(|n| json!({"name": format!("c{n}"), "format": "email"}));
    let header = (0..3000).map(|n| format!("c{n}")).collect::<Vec<_>>().join(",");
    let content = format!("{header}\n{:0>600}{}\n", 7, ",a@b.invalid".repeat(2999));
    let row = server.post(&format!("/v1/ingest?{nulls}"), &[MULTIPART], &form(fields, &content)[..]).rows()[0].take();
    assert_eq!(json!([row["c0"], row["c1"]]), json!([null, "a@b.invalid"]));
    assert_within_room(&server);
}

#[test]
fn rejects_are_passed_on_and_never_held() {
    let server = Server::start(&[]);
    let names: Vec<_> = (0..4).map(|n| format!("{n:n>1000}")).collect();
    let constraints = json!({"minLength": 2, "enum": ["aa"], "unique": true});
    let fields = names.iter().zip(["integer", "string"].repeat(2)).map(|(name, kind)| match kind {
        "integer" => json!({"name": name, "type": kind}),
        _ => json!({"name": name, "constraints": constraints}),
    });
    let content = format!("{}\n{}", names.join(","), "x,x,x,x\n".repeat(70_000));
    let reply = server.post("/v1/ingest", &[MULTIPART], &form(fields, &content)[..]);
    reply.assert_refused(422, "schema_mismatch", "70,000 bad rows with 559,998 faults");
    assert_within_room(&server);
}

#[test]
fn among_very_many_tables_only_the_first_report_lists_them_all() {
    let server = Server::start(&[]);
    let local = server.without_credential();
    let listed = |facts: &Value, report: usize| facts["reports"][report]["tables"].as_array().unwrap().len();
    let few = local.ended(&local.submit("table=*", html_tables(100, 1)));
    assert_eq!([listed(&few, 0), listed(&few, 99)], [100, 100]);
    let job = local.submit("table=*", html_tables(1900, 1));
    let many = local.ended(&job);
    assert_eq!([listed(&many, 0), listed(&many, 1899)], [1900, 1]);
    assert_eq!(
        many["reports"][1899]["tables"][0],
        json!({"name": "Table 1900", "position": 1900, "hidden": false, "selected": true})
    );
    assert_eq!(local.get(&job.path("/rows?table=1900")).rows(), json!([{"c0": 1}]));
    assert_within_room(&server);
}

#[test]
fn the_reports_of_all_tables_together_have_a_share_of_the_memory() {
    let server = Server::start(&["--max-memory=64MiB"]);
    let local = server.without_credential();
    let problem = local.ended(&local.submit("table=*", html_tables(300, 100)))["problem"].take();
    assert!(problem["limit"] == "memory" && problem["detail"].to_string().contains("too many tables"), "{problem}");
    assert_eq!(local.ended(&local.submit("table=*", html_tables(100, 100)))["status"], "done");
}

#[test]
fn a_long_head_of_an_answer_comes_back_whole_from_disk() {
    let server = Server::start(&[]);
    let names: Vec<_> = (0..600).map(|n| format!("{n:n>1000}")).collect();
    let answer = server.ingest("header=true", format!("{}\n{}1\n", names.join(","), "1,".repeat(599)));
    assert_eq!(
        (&answer.rows()[0][&names[599]], &answer.json()["columns"][599]["name"]),
        (&json!(1), &json!(names[599]))
    );
}

#[test]
fn options_and_schemas_of_open_requests_are_bounded_together() {
    let server = Server::start(&["--max-buffered=1MiB"]);
    let unfinished =
        format!("--cut-here\r\nContent-Disposition: form-data; name=schema\r\n\r\n{}", " ".repeat(1 << 20));
    let head = format!(
        "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Type: {}\r\nContent-Length: 2000000\r\n\r\n",
        MULTIPART.1
    );
    let many_options = "columns=n&".repeat(1000);
    assert_eq!(server.ingest(&many_options, "n\n1\n").status, 200);
    // One that is still arriving may itself be the one that is refused.
    let mut open = Vec::new();
    let refused = wait_for("the bound", || {
        assert!(open.len() < 200, "no request was refused");
        open.push(server.open(head.clone() + &unfinished));
        std::thread::sleep(std::time::Duration::from_millis(50));
        Some(server.ingest(&many_options, "n\n1\n")).filter(|reply| reply.status != 200)
    });
    assert_busy(refused, 503, "--max-buffered");
    drop(open);
    wait_for("room", || (server.ingest(&many_options, "n\n1\n").status == 200).then_some(()));
}

#[test]
fn json_that_would_make_a_huge_tree_is_refused_unparsed() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let (shop, lists) = (server.with(&key), format!("[{}0]", "[[[0]]],".repeat(120_000)));
    shop.post("/v1/tickets", format!("{{\"schema\":{lists}}}")).assert_refused(400, "bad_request", "too many values");
    let form = multipart(&[("schema", "", format!("{{\"examples\":{lists}}}").as_bytes()), ("file", "", b"n\n1\n")]);
    shop.send("POST", "/v1/ingest", &[MULTIPART], form).assert_refused(400, "bad_request", "too many values");
}
