//! Under load: each bound and deadline is seen to fire, and the server to carry on.
#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::json;

use crate::jobs::{Endless, answering, stop_next_worker};
use crate::support::*;

/// A request that holds a worker, or a place in the queue for one, until it is dropped.
fn endless_request(client: &Client) -> TcpStream {
    client.begin("/v1/ingest?format=slow", 1, "n")
}

#[track_caller]
pub fn assert_busy(reply: Reply, status: u16, setting: &str) {
    reply.assert_refused(status, "busy", setting);
    assert_eq!(reply.header("retry-after"), "1");
}

/// All that comes until the server closes the connection or resets it.
#[track_caller]
pub fn rest_of(mut stream: &TcpStream) -> String {
    let mut bytes = Vec::new();
    if let Err(error) = stream.read_to_end(&mut bytes) {
        assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
    }
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_project_may_hold_every_worker_only_while_it_is_alone() {
    let (site, endless) = (Site::new(), Endless::new());
    let (key, server) = (site.full_key("shop"), endless.serve(&site, &["--workers=2", "--queue-timeout=200ms"]));
    let shop = server.with(&key);
    let mut held = Vec::new();
    for busy in 1..=2 {
        held.push(endless_request(&shop));
        shop.wait_for_metric("workers_busy", busy);
    }
    assert_busy(shop.post("/v1/ingest", ORDERS_CSV), 503, "--queue-timeout");
    let other = site.key("bank", &[]);
    held.pop();
    shop.wait_for_metric("workers_busy", 1);
    assert_busy(shop.post("/v1/ingest", ORDERS_CSV), 429, "--project-share");
    assert_eq!(server.with(&other).post("/v1/ingest", ORDERS_CSV).rows(), orders_rows());
}

#[test]
fn the_jobs_of_one_project_leave_a_worker_for_another() {
    let (site, endless) = (Site::new(), Endless::new());
    let (key, other) = (site.full_key("shop"), site.key("bank", &[]));
    let server = endless.serve(&site, &["--workers=2"]);
    let (shop, bank) = (server.with(&key), server.with(&other));
    let done = shop.submit("", ORDERS_CSV);
    shop.ended(&done);
    (0..3).for_each(|_| drop(shop.submit("format=slow", "n")));
    shop.wait_for_metric("jobs_running", 1);
    assert_eq!(bank.post("/v1/ingest", ORDERS_CSV).rows(), orders_rows());
    assert_eq!(bank.rows_of(&bank.submit("", ORDERS_CSV)), orders_rows());
    assert_eq!((shop.metric("jobs_running"), shop.metric("jobs_queued")), (Some(1), Some(2)));
    assert_eq!(shop.rows_of(&done), orders_rows(), "collecting rows waits for no parser");
}

#[test]
fn only_so_many_requests_wait_for_a_worker() {
    let (site, endless) = (Site::new(), Endless::new());
    let (key, other) = (site.full_key("shop"), site.key("bank", &[]));
    let server = endless.serve(&site, &["--workers=1", "--max-waiting=4", "--queue-timeout=1h"]);
    let (shop, bank) = (server.with(&key), server.with(&other));
    let running = endless_request(&shop);
    shop.wait_for_metric("workers_busy", 1);
    let waiting = [(); 3].map(|()| endless_request(&shop));
    shop.wait_for_metric("requests_waiting", 3);
    assert_busy(shop.post("/v1/ingest", ORDERS_CSV), 429, "--max-waiting");
    let last = bank.begin("/v1/ingest", ORDERS_CSV.len(), ORDERS_CSV);
    shop.wait_for_metric("requests_waiting", 4);
    assert_busy(bank.post("/v1/ingest", ORDERS_CSV), 503, "--max-waiting");
    drop(waiting);
    shop.wait_for_metric("requests_waiting", 1);
    drop(running);
    assert_eq!(status_on(&last), 200);
}

#[test]
fn a_project_has_only_its_share_of_the_connections() {
    let site = Site::new();
    let (key, other) = (site.key("shop", &[]), site.full_key("bank"));
    let server = site.serve(&["--max-connections=40", "--project-share=10"]);
    let (shop, bank) = (server.with(&key), server.with(&other));
    let uploads = [(); 4].map(|()| shop.begin("/v1/ingest", 100, "n\n"));
    bank.wait_for_metric("requests_open", 5);
    assert_busy(shop.get("/v1/jobs"), 429, "--max-connections");
    drop(uploads);
    bank.wait_for_metric("requests_open", 1);
    assert_eq!(shop.get("/v1/jobs").status, 200);
}

#[test]
fn the_spool_counts_what_has_arrived_and_what_is_yet_to_be_read() {
    let site = Site::new();
    let (key, other, server) = (site.full_key("shop"), site.key("bank", &[]), site.serve(&["--max-spool=100kB"]));
    let (shop, bank, file) = (server.with(&key), server.with(&other), "1\n".repeat(25_000));
    let half_sent = shop.begin("/v1/jobs", 70_000, &"1\n".repeat(30_000));
    shop.wait_for_metric("spool_bytes", 60_000);
    assert_busy(shop.post("/v1/ingest?limit=1", &file), 429, "--max-spool");
    assert_busy(bank.post("/v1/jobs", &file), 503, "--max-spool");
    let (mut unannounced, authorization) = (file.as_bytes(), format!("Bearer {other}"));
    let chunked =
        server.post("/v1/jobs", &[("authorization", &authorization)], ureq::SendBody::from_reader(&mut unannounced));
    assert_busy(chunked, 503, "--max-spool");
    let large_answer = format!("{}\n{}", "n".repeat(1000), "1\n".repeat(50));
    assert_busy(bank.post("/v1/ingest", &large_answer), 503, "--max-spool");
    assert_eq!(bank.post("/v1/ingest", ORDERS_CSV).rows(), orders_rows());
    drop(half_sent);
    shop.wait_for_metric("spool_bytes", 0);
    assert_eq!(bank.post("/v1/ingest", "1\n".repeat(100_000)).status, 200, "alone, it may be larger than the whole");
}

#[test]
fn an_upload_may_neither_stall_nor_trickle() {
    for (flag, trickles) in [("--stall-timeout", false), ("--upload-timeout", true)] {
        let server = Server::start(&[flag, "300ms"]);
        let mut stream = server.without_credential().begin("/v1/jobs", 1 << 20, "n\n");
        wait_for("an answer", || {
            stream.write_all(if trickles { b"1\n" } else { b"" }).unwrap();
            rustix::io::ioctl_fionread(&stream).ok().filter(|bytes| *bytes > 0)
        });
        stream.shutdown(std::net::Shutdown::Write).unwrap();
        let answer = rest_of(&stream);
        assert!(answer.starts_with("HTTP/1.1 408") && answer.contains(flag), "{answer}");
        assert_eq!(server.get("/v1/jobs", &[]).json()["jobs"], json!([]));
    }
}

#[test]
fn an_answer_that_is_read_slowly_or_not_at_all_gives_back_its_place() {
    let site = Site::new();
    let (key, server) = (site.full_key("shop"), site.serve(&["--download-timeout=1s"]));
    // The long name is repeated in every row, so the answer outgrows the sockets' buffers.
    let (shop, file) = (server.with(&key), format!("{}\n{}", "n".repeat(1000), "1\n".repeat(60_000)));
    for sip in [0, 32 * 1024] {
        let (mut stream, mut read) = (shop.begin("/v1/ingest", file.len(), &file), 0);
        assert_eq!(status_on(&stream), 200);
        wait_for("the answer to be given up", || {
            read += if sip > 0 { stream.read(&mut vec![0; sip]).unwrap_or(0) } else { 0 };
            shop.metric("spool_bytes").filter(|bytes| *bytes == 0)
        });
        assert!(read + rest_of(&stream).len() < 60_000_000);
    }
}

fn tell_to_stop(server: &Server) {
    Process::of(server.id()).unwrap().signal(Signal::TERM);
    server.log_with("stopping");
}

#[test]
fn a_drain_finishes_what_is_under_way_and_starts_nothing() {
    let site = Site::new();
    let (key, mut server) = (site.full_key("shop"), site.serve(&["--workers=1", "--header-timeout=1h"]));
    let shop = server.with(&key);
    let worker = stop_next_worker(&server, &shop, "");
    let running = shop.submit("", ORDERS_CSV);
    shop.wait_for_attempt(&running, 1);
    let (idle, mut upload) = (server.open(""), shop.begin("/v1/jobs", 4, "n\n"));
    let poll =
        format!("GET {} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n\r\n", running.path("?wait=300"));
    let poll = server.open(poll);
    shop.wait_for_metric("requests_open", 3);
    tell_to_stop(&server);
    assert!(rest_of(&idle).is_empty() && rest_of(&poll).contains("\"running\""));
    upload.write_all(b"1\n").unwrap();
    assert_eq!(status_on(&upload), 202);
    worker.signal(Signal::CONT);
    assert_eq!(server.exit_status().code(), Some(0));

    let database = rusqlite::Connection::open(site.data_dir().join("store/rowgate.db")).unwrap();
    let sql = "SELECT group_concat(status || ' ' || attempts, ', ' ORDER BY status) FROM jobs";
    assert_eq!(database.query_row(sql, [], |row| row.get::<_, String>(0)).unwrap(), "done 1, queued 0");
}

#[test]
fn a_job_that_outlasts_the_drain_goes_back_to_the_queue_uncounted() {
    for (drain, signals) in [("--drain-timeout=100ms", 1), ("--drain-timeout=1h", 2)] {
        let (site, endless) = (Site::new(), Endless::new());
        let mut server = endless.serve(&site, &[drain, "--attempts=1"]);
        let job = server.without_credential().submit("format=slow", "n");
        server.without_credential().wait_for_attempt(&job, 1);
        (0..signals).for_each(|_| tell_to_stop(&server));
        assert_eq!(server.exit_status().code(), Some(0));

        let parsers = answering("later");
        let server = site.serve(&[&parsers.flag(), "--attempts=1"]);
        let local = server.without_credential();
        assert_eq!((local.rows_of(&job), local.ended(&job)["attempts"].take()), (json!([{"n": "later"}]), json!(1)));
    }
}

#[track_caller]
pub fn readiness_with(server: &Server, status: u16) -> Reply {
    wait_for("/readyz to change", || Some(server.get("/readyz", &[])).filter(|reply| reply.status == status))
}

#[test]
fn a_server_is_not_ready_while_no_worker_can_start() {
    let server = Server::start(&[]);
    readiness_with(&server, 200);
    let forks = Process::find(server.id(), "rowgate-forks", |_| true);
    forks.stop();
    assert_busy(readiness_with(&server, 503), 503, "worker");
    assert_eq!(server.get("/healthz", &[]).status, 200);
    forks.signal(Signal::CONT);
    readiness_with(&server, 200);
    server.assert_serves();
}

#[test]
fn a_server_whose_store_has_gone_is_not_ready_and_promises_nothing() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (here, away) = (site.data_dir().join("store"), site.data_dir().join("away"));
    readiness_with(&server, 200);
    std::fs::rename(&here, &away).unwrap();
    assert_busy(readiness_with(&server, 503), 503, "store");
    assert_busy(server.post("/v1/jobs", &[], ORDERS_CSV), 503, "blob store");
    server.assert_serves();
    std::fs::rename(&away, &here).unwrap();
    readiness_with(&server, 200);
    assert_eq!(server.without_credential().rows_of(&server.without_credential().submit("", ORDERS_CSV)), orders_rows());
}

#[test]
fn metrics_count_by_route_and_outcome_and_name_no_project_or_job() {
    let site = Site::new();
    let (key, server) = (site.full_key("bakery"), site.serve(&["--workers=3"]));
    let bakery = server.with(&key);
    let jobs = [ORDERS_CSV, ORDERS_CSV, ""].map(|file| {
        bakery.post("/v1/ingest", file);
        bakery.submit("", file)
    });
    jobs.iter().for_each(|job| drop(bakery.ended(job)));
    bakery.get("/nowhere");
    for (name, value) in [
        ("requests_total{route=\"POST /v1/ingest\",outcome=\"ok\"}", 2),
        ("requests_total{route=\"POST /v1/ingest\",outcome=\"empty\"}", 1),
        ("request_seconds_count{route=\"POST /v1/jobs\"}", 3),
        ("job_attempts_total{outcome=\"ok\"}", 2),
        ("job_attempts_total{outcome=\"empty\"}", 1),
        ("workers", 3),
        ("workers_busy", 0),
        ("spool_bytes", 0),
        ("database_up", 1),
    ] {
        bakery.wait_for_metric(name, value);
    }
    let page = bakery.get("/metrics");
    assert!(
        page.header("content-type").starts_with("application/openmetrics-text") && page.text().ends_with("# EOF\n")
    );
    assert!(["bakery", "nowhere", &jobs[0].id].iter().all(|word| !page.text().contains(word)), "{}", page.text());
}
