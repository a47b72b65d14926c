//! Who keeps a connection when there are too many, and for how long.
#![cfg(target_os = "linux")]

use std::io::Write;

use serde_json::json;

use crate::capacity::{assert_busy, rest_of};
use crate::support::*;
use crate::tickets::issue;

const PROBE: &str = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n";

#[test]
fn connections_that_have_shown_no_credential_give_way() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&["--max-connections=2", "--header-timeout=1h"]));
    let [oldest, other] = [server.open(""), server.open("GET /v1/jobs HT")];
    assert_eq!(server.with(&key).post("/v1/ingest", ORDERS_CSV).rows(), orders_rows());
    assert_eq!(rest_of(&oldest), "");
    drop(other);
}

#[test]
fn a_request_with_a_credential_keeps_its_place_and_a_probe_is_still_answered() {
    let server = Server::start(&["--max-connections=2", "--header-timeout=1h"]);
    let start = "POST /v1/ingest HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 4\r\n\r\n";
    let uploads = [(); 2].map(|()| server.open(start));
    uploads.iter().for_each(|upload| assert_eq!(status_on(upload), 100));
    assert_busy(server.ingest("", ORDERS_CSV), 503, "--max-connections");
    assert_busy(server.get("/", &[]), 503, "--max-connections");
    assert_eq!((server.get("/healthz", &[]).status, rest_of(&server.open(""))), (200, String::new()));
    drop(uploads);
    wait_for("a free connection", || (server.ingest("", ORDERS_CSV).status == 200).then_some(()));
}

#[test]
fn a_slow_head_and_an_idle_connection_have_a_timeout_each() {
    let server = Server::start(&["--header-timeout=500ms"]);
    let mut idle = server.open(PROBE);
    assert_eq!(status_on(&idle), 200);
    for start in ["", "GET /healthz HTTP/1.1\r\nHost: loc"] {
        assert_eq!(rest_of(&server.open(start)), "");
    }
    // It has outlasted two header timeouts, and its next head has one of its own.
    idle.write_all(PROBE.as_bytes()).unwrap();
    let mut answers = Vec::new();
    wait_for("the second answer", || {
        let mut byte = [0];
        std::io::Read::read_exact(&mut idle, &mut byte).unwrap();
        answers.extend(byte);
        (String::from_utf8_lossy(&answers).matches("ok\n").count() == 2).then_some(())
    });
    idle.write_all(b"GET /hea").unwrap();
    assert_eq!(rest_of(&idle), "");

    let server = Server::start(&["--header-timeout=500ms", "--idle-timeout=600ms"]);
    assert!(rest_of(&server.open(PROBE)).ends_with("ok\n"));
}

#[test]
fn a_ticket_holds_only_two_requests_open() {
    let site = Site::new();
    let (key, server) = (site.full_key("shop"), site.serve(&[]));
    let shop = server.with(&key);
    let bearer = server.with(&issue(&shop, json!({})).token);
    let [first, _second] = [(); 2].map(|()| bearer.begin("/v1/jobs", 100, "n\n"));
    shop.wait_for_metric("requests_open", 3);
    assert_busy(bearer.post("/v1/jobs", ORDERS_CSV), 429, "too many requests open");
    drop(first);
    shop.wait_for_metric("requests_open", 2);
    assert_eq!(shop.rows_of(&bearer.submit("", ORDERS_CSV)), orders_rows());
}

#[test]
fn a_job_token_holds_only_so_many_open() {
    let (site, endless) = (Site::new(), crate::jobs::Endless::new());
    let (key, server) = (site.full_key("shop"), endless.serve(&site, &[]));
    let job = server.with(&key).submit("format=slow", "n");
    let poll = format!(
        "GET {} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n\r\n",
        job.path("?wait=300"),
        job.token
    );
    let _polls = [(); 32].map(|()| server.open(&poll));
    server.with(&key).wait_for_metric("requests_open", 33);
    assert_busy(server.with(&job.token).get(&job.path("")), 429, "too many requests open");
}

#[test]
fn a_slow_client_that_reads_only_after_sending_sees_an_early_refusal() {
    let server = Server::start(&["--max-upload=1KiB", "--header-timeout=1s"]);
    let mut upload = server.begin_ingest("", 30 * 100_000, "");
    for _ in 0..30 {
        upload.write_all(&[b'1'; 100_000]).unwrap();
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    assert_eq!(status_on(&upload), 413);
}
