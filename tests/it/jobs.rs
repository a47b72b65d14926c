//! `/v1/jobs`: a job's life, whatever befalls its servers.
#![cfg(target_os = "linux")]

use std::collections::HashSet;
use std::path::PathBuf;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

on_every_store! {
    a_job_is_submitted_awaited_read_and_deleted,
    an_upload_and_a_result_of_several_parts_come_back_whole,
    the_list_pages_by_cursor_while_jobs_come_and_go,
    a_refused_job_carries_the_problem_that_ingest_gives,
    what_is_wrong_with_a_submission_is_said_at_once,
    an_idempotency_key_gives_the_same_job_with_a_new_token,
    an_idempotency_key_holds_only_under_the_same_budget_and_media_type,
    simultaneous_repeats_make_one_job,
    a_full_queue_turns_away_all_but_repeats,
    stored_bytes_are_bounded_for_each_project_and_for_all,
    a_job_waits_while_results_overfill_the_store,
    a_kept_upload_is_reread_with_amended_options,
    a_reread_keeps_the_schema_unless_it_is_given_another,
    a_kept_upload_goes_before_its_job_does,
    a_job_and_its_token_end_with_the_retention_time,
    deleting_a_job_stops_its_parser,
    acknowledged_jobs_survive_a_kill,
    a_job_whose_runner_always_dies_fails_in_the_end,
    a_runner_that_lives_keeps_its_job_past_the_lease,
    a_runner_that_was_frozen_past_its_lease_changes_nothing,
}

/// Submitted as `format=slow`, and never done.
pub struct Endless(Parsers);

impl Endless {
    pub fn new() -> Self {
        Self(Parsers::with(&[("slow", &code::for_ever(""))]))
    }

    #[track_caller]
    pub fn serve(&self, site: &Site, flags: &[&str]) -> Server {
        site.serve(&[&[&self.0.flag(), "--fuel-base=10T", "--max-time=1h"], flags].concat())
    }
}

/// A `slow` that ends at once, with one row.
pub fn answering(word: &str) -> Parsers {
    Parsers::with(&[("slow", &(code::table("slow") + &code::row(word.as_bytes())))])
}

/// Stops the worker that will get the next file with this query. The server must have had no other.
#[track_caller]
pub fn stop_next_worker(server: &Server, client: &Client, query: &str) -> Process {
    assert_eq!(client.post(&format!("/v1/ingest?{query}"), "n\n1\n").status, 200);
    let worker =
        Process::find(server.id(), "rowgate-worker", |worker| worker.is_spare() && !worker.path("fd/4").exists());
    worker.stop();
    worker
}

fn ids(list: &Value) -> Vec<String> {
    list["jobs"].as_array().unwrap().iter().map(|job| job["id"].as_str().unwrap().into()).collect()
}

fn submit_once(client: &Client, key: &str, query: &str, content: &str) -> Reply {
    client.send("POST", &format!("/v1/jobs?{query}"), &[("idempotency-key", key)], content)
}

fn a_job_is_submitted_awaited_read_and_deleted(site: &Site) {
    let (key, server) = (site.full_key("shop"), site.serve(&[]));
    let shop = server.with(&key);
    let reply = shop.send("POST", "/v1/jobs", &[MULTIPART], multipart(&[("file", "orders.xlsx", &orders_xlsx())]));
    let job = reply.receipt();
    assert_eq!((reply.header("location"), &reply.json()["status"]), (&*job.path(""), &json!("queued")));
    let ended = shop.get(&job.path("?wait=300")).json();
    assert_eq!(
        (&ended["status"], &ended["attempts"], &ended["report"]["row_count"]),
        (&json!("done"), &json!(1), &json!(2))
    );
    assert_eq!(
        (&ended["report"]["file"]["name"], &ended["report"]["file"]["sha256"]),
        (&json!("orders.xlsx"), &ended["sha256"])
    );
    assert!(ended["expires_at"].as_str() >= reply.json()["expires_at"].as_str(), "the receipt's time is the earliest");
    assert_eq!(server.with(&job.token).rows_of(&job), orders_rows());
    assert!(shop.metric("stored_bytes") > Some(0));

    assert_eq!(shop.delete(&job.path("")).status, 204);
    for reply in [shop.get(&job.path("")), shop.get(&job.path("/rows")), shop.delete(&job.path(""))] {
        reply.assert_refused(404, "not_found", "job");
    }
    assert_eq!((server.with(&job.token).get(&job.path("")).status, shop.metric("stored_bytes")), (401, Some(0)));
}

fn an_upload_and_a_result_of_several_parts_come_back_whole(site: &Site) {
    // By default, a folder's blobs are written in place. From a spool elsewhere they are copied.
    let spool = tempfile::tempdir().unwrap();
    for flags in [&[][..], &["--temp-dir", spool.path().to_str().unwrap()]] {
        several_parts_come_back_whole(site, flags);
    }
}

fn several_parts_come_back_whole(site: &Site, flags: &[&str]) {
    let (key, server) = (site.full_key("shop"), site.serve(flags));
    let shop = server.with(&key);
    let cells = (0..9000).map(|n| format!("x{n:0>7}").repeat(125));
    let (lines, rows): (String, Vec<_>) = cells.map(|cell| (format!("{cell}\n"), json!({"n": cell}))).unzip();
    let job = shop.submit("header=true&keep_upload=3600", format!("n\n{lines}"));
    shop.ended(&job);
    assert!(shop.metric("stored_bytes") > Some(lines.len() as u64 + (8 << 20)), "each is over one part");
    let copy = shop.post(&job.path("/reread"), "").receipt();
    for job in [job, copy] {
        assert!(shop.rows_of(&job).as_array() == Some(&rows));
    }
}

fn the_list_pages_by_cursor_while_jobs_come_and_go(site: &Site) {
    let (key, other, server) = (site.key("shop", &[]), site.key("bank", &[]), site.serve(&[]));
    let shop = server.with(&key);
    let submitted: HashSet<_> = (0..6).map(|_| shop.submit("", ORDERS_CSV).id).collect();
    server.with(&other).submit("", ORDERS_CSV);
    let whole = shop.get("/v1/jobs").json();
    assert_eq!((HashSet::from_iter(ids(&whole)), &whole["next_cursor"]), (submitted, &Value::Null));
    assert!(whole["jobs"].as_array().unwrap().iter().rev().is_sorted_by_key(|job| job["created_at"].as_str()));

    let (mut pages, mut query) = (Vec::new(), Some(String::new()));
    while let Some(cursor) = query {
        let page = shop.get(&format!("/v1/jobs?limit=2{cursor}")).json();
        assert_eq!(shop.delete(&format!("/v1/jobs/{}", ids(&page)[1])).status, 204);
        shop.submit("", ORDERS_CSV);
        pages.push(ids(&page));
        query = page["next_cursor"].as_str().map(|cursor| format!("&cursor={cursor}"));
    }
    assert_eq!(pages, ids(&whole).chunks(2).collect::<Vec<_>>());
    shop.get("/v1/jobs?cursor=1-2").assert_refused(400, "bad_request", "`cursor`");
}

fn a_refused_job_carries_the_problem_that_ingest_gives(site: &Site) {
    let (key, server) = (site.key("shop", &[]), site.serve(&["--max-rows=3"]));
    let shop = server.with(&key);
    for content in [executable(), b"a,b\n1,2\n3,4\n5,6,7\n".into(), b"n\n1\n2\n3\n4\n".into(), Vec::new()] {
        let job = shop.submit("", &content);
        let ended = shop.ended(&job);
        assert_eq!((&ended["status"], &ended["attempts"], ended.get("report")), (&json!("refused"), &json!(1), None));
        assert_eq!(ended["problem"], shop.post("/v1/ingest", &content).json());
        shop.get(&job.path("/rows")).assert_refused(409, "conflict", "its `problem` says why");
    }
}

fn what_is_wrong_with_a_submission_is_said_at_once(site: &Site) {
    let (key, server) = (site.full_key("shop"), site.serve(&["--max-upload=1KiB", "--max-keep-upload=60"]));
    let shop = server.with(&key);
    for (query, cause) in [
        ("colour=red", "no option \"colour\""),
        ("keep_upload=61", "--max-keep-upload"),
        ("keep_upload=1&keep_upload=1", "give it once"),
        ("schema=%7B%22fields%22:1%7D", "schema"),
        ("map=a:b", "no field"),
    ] {
        shop.post(&format!("/v1/jobs?{query}"), ORDERS_CSV).assert_refused(400, "bad_request", cause);
    }
    submit_once(&shop, &"k".repeat(256), "", ORDERS_CSV).assert_refused(400, "bad_request", "Idempotency-Key");
    shop.post("/v1/ingest?keep_upload=1", ORDERS_CSV).assert_refused(400, "bad_request", "stores nothing");
    shop.post("/v1/jobs", "1\n".repeat(513)).assert_refused(413, "upload_too_large", "--max-upload");
    let cut_off = shop.begin("/v1/jobs", 100, "n\n1\n");
    cut_off.shutdown(std::net::Shutdown::Write).unwrap();
    assert_eq!(status_on(&cut_off), 400);
    assert_eq!((shop.get("/v1/jobs").json()["jobs"].take(), shop.metric("stored_bytes")), (json!([]), Some(0)));
}

fn an_idempotency_key_gives_the_same_job_with_a_new_token(site: &Site) {
    let (key, other, server) = (site.key("shop", &[]), site.key("bank", &[]), site.serve(&[]));
    let (shop, options) = (server.with(&key), "header=true&nulls=x");
    let first = submit_once(&shop, "monday", options, ORDERS_CSV).receipt();
    shop.ended(&first);
    let repeat = submit_once(&shop, "monday", "nulls=x&header=true", ORDERS_CSV);
    let again = repeat.receipt();
    assert_eq!((&again.id, &repeat.json()["status"]), (&first.id, &json!("done")));
    assert_ne!(again.token, first.token);
    for token in [&first.token, &again.token] {
        assert_eq!(server.with(token).rows_of(&first), orders_rows());
    }
    for (query, content) in [(options, "n\n1\n"), ("header=true", ORDERS_CSV)] {
        submit_once(&shop, "monday", query, content).assert_refused(409, "conflict", "Idempotency-Key");
    }
    assert_ne!(submit_once(&server.with(&other), "monday", options, ORDERS_CSV).receipt().id, first.id);
    assert_ne!(submit_once(&shop, "tuesday", options, ORDERS_CSV).receipt().id, first.id);
    shop.delete(&first.path(""));
    assert_ne!(submit_once(&shop, "monday", "", "n\n1\n").receipt().id, first.id);
}

fn an_idempotency_key_holds_only_under_the_same_budget_and_media_type(site: &Site) {
    let keys =
        [&[][..], &["--format=json"], &["--max-rows=1"], &["--owner=another"]].map(|flags| site.key("shop", flags));
    let server = site.serve(&[]);
    let send = |key: &str, media_type| {
        server.with(key).send(
            "POST",
            "/v1/jobs",
            &[("idempotency-key", "monday"), ("content-type", media_type)],
            ORDERS_CSV,
        )
    };
    let job = send(&keys[0], "text/csv").receipt();
    for (key, media_type) in [(&keys[1], "text/csv"), (&keys[2], "text/csv"), (&keys[0], "application/json")] {
        send(key, media_type).assert_refused(409, "conflict", "another Content-Type, or by a key with other");
    }
    assert_eq!(send(&keys[3], "text/csv").receipt().id, job.id);
}

fn simultaneous_repeats_make_one_job(site: &Site) {
    let (key, servers) = (site.full_key("shop"), [site.serve(&[]), site.serve(&[])]);
    let receipts: Vec<_> = std::thread::scope(|scope| {
        let clients = servers.iter().cycle().take(16).map(|server| server.with(&key));
        let sent: Vec<_> =
            clients.map(|shop| scope.spawn(move || submit_once(&shop, "once", "", ORDERS_CSV))).collect();
        sent.into_iter().map(|thread| thread.join().unwrap().receipt()).collect()
    });
    let shop = servers[0].with(&key);
    assert_eq!(ids(&shop.get("/v1/jobs").json()), [&*receipts[0].id]);
    for receipt in &receipts {
        assert_eq!(servers[1].with(&receipt.token).rows_of(receipt), orders_rows());
    }
    assert_eq!(shop.ended(&receipts[0])["attempts"], 1);
    shop.delete(&receipts[0].path(""));
    assert_eq!(shop.metric("stored_bytes"), Some(0));
}

fn a_full_queue_turns_away_all_but_repeats(site: &Site) {
    let (key, other, endless) = (site.full_key("shop"), site.key("bank", &[]), Endless::new());
    let server = endless.serve(site, &["--workers=1", "--max-queued=4"]);
    let (shop, bank) = (server.with(&key), server.with(&other));
    let running = shop.submit("format=slow", "n");
    shop.wait_for_attempt(&running, 1);
    let queued = ["a", "b"].map(|key| submit_once(&shop, key, "", ORDERS_CSV).receipt());
    for reply in [shop.post("/v1/jobs", ORDERS_CSV), submit_once(&shop, "c", "", ORDERS_CSV)] {
        reply.assert_refused(429, "busy", "--max-queued");
        assert_eq!(reply.header("retry-after"), "1");
    }
    let last = bank.submit("", ORDERS_CSV);
    bank.post("/v1/jobs", ORDERS_CSV).assert_refused(503, "busy", "--max-queued");
    assert_eq!(submit_once(&shop, "a", "", ORDERS_CSV).receipt().id, queued[0].id);
    assert_eq!((shop.metric("jobs_queued"), shop.metric("jobs_running")), (Some(3), Some(1)));
    assert_eq!(shop.get(&queued[0].path("?wait=1")).json()["status"], "queued");
    shop.get(&queued[0].path("/rows")).assert_refused(409, "conflict", "?wait=");

    shop.delete(&running.path(""));
    assert_eq!((bank.rows_of(&last), shop.rows_of(&queued[1])), (orders_rows(), orders_rows()));
    assert_eq!(shop.rows_of(&shop.submit("", ORDERS_CSV)), orders_rows());
}

fn stored_bytes_are_bounded_for_each_project_and_for_all(site: &Site) {
    let (key, other, server) = (site.full_key("shop"), site.key("bank", &[]), site.serve(&["--max-stored=1MB"]));
    let (shop, bank) = (server.with(&key), server.with(&other));
    let (path, file) = ("/v1/jobs?keep_upload=3600&limit=1", "1\n".repeat(150_000));
    let jobs = [&shop, &shop, &bank].map(|client| (client, client.post(path, &file).receipt()));
    shop.post(path, &file).assert_refused(429, "busy", "--max-stored");
    shop.post(&jobs[0].1.path("/reread"), "").assert_refused(429, "busy", "--max-stored");
    bank.post(path, &file).assert_refused(503, "busy", "--max-stored");
    for (client, job) in jobs {
        assert_eq!((client.ended(&job)["status"].take(), client.delete(&job.path("")).status), (json!("done"), 204));
    }
    assert_eq!((shop.metric("stored_bytes"), shop.post(path, &file).status), (Some(0), 202));
}

fn a_job_waits_while_results_overfill_the_store(site: &Site) {
    let (key, endless) = (site.key("shop", &[]), Endless::new());
    let server = endless.serve(site, &["--workers=1", "--max-stored=500kB"]);
    let shop = server.with(&key);
    let blocker = shop.submit("format=slow", "n");
    shop.wait_for_attempt(&blocker, 1);
    // Two bytes in the file are eight in the result.
    let jobs = [(); 2].map(|()| shop.submit("", "1\n".repeat(100_000)));
    shop.delete(&blocker.path(""));
    let has_ended = |job: &Receipt| shop.get(&job.path("")).json()["status"] == "done";
    let first = wait_for("a job to end", || jobs.iter().position(has_ended));
    assert_eq!(shop.get(&jobs[1 - first].path("?wait=1")).json()["status"], "queued");
    shop.delete(&jobs[first].path(""));
    assert_eq!(shop.ended(&jobs[1 - first])["status"], "done");
}

fn a_kept_upload_is_reread_with_amended_options(site: &Site) {
    let (key, server) = (site.full_key("shop"), site.serve(&[]));
    let (shop, file) = (server.with(&key), "day,n\n03/04/2024,1\n");
    let first = shop.submit("keep_upload=3600&date_order=dmy&columns=day", file);
    assert_eq!(shop.rows_of(&first), json!([{"day": "2024-04-03"}]));
    let reread = |job: &Receipt, query| shop.post(&job.path(&format!("/reread?{query}")), "");
    let (other_order, all_columns) =
        (reread(&first, "date_order=mdy&keep_upload=").receipt(), reread(&first, "columns=").receipt());
    reread(&first, "date_order=soon").assert_refused(400, "bad_request", "`date_order`");
    shop.delete(&first.path(""));
    assert_eq!(shop.rows_of(&other_order), json!([{"day": "2024-03-04"}]));
    assert_eq!(shop.rows_of(&all_columns), json!([{"day": "2024-04-03", "n": 1}]));
    reread(&first, "").assert_refused(404, "not_found", "job");
    reread(&other_order, "").assert_refused(409, "conflict", "keep_upload=SECONDS");
    let third = reread(&all_columns, "columns=n").receipt();
    assert_eq!(shop.rows_of(&third), json!([{"n": 1}]));
    [other_order, all_columns, third].iter().for_each(|job| drop(shop.delete(&job.path(""))));
    assert_eq!(shop.metric("stored_bytes"), Some(0));
}

fn a_reread_keeps_the_schema_unless_it_is_given_another(site: &Site) {
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let (shop, schema) = (server.with(&key), br#"{"fields": [{"name": "code", "type": "string"}]}"#);
    let form = multipart(&[("schema", "schema.json", schema), ("file", "a.csv", b"n\n1\n")]);
    let refused = shop.send("POST", "/v1/jobs?keep_upload=3600", &[MULTIPART], form).receipt();
    assert_eq!(shop.ended(&refused)["problem"]["code"], "schema_mismatch");
    let rows = |query: &str| shop.rows_of(&shop.post(&refused.path(&format!("/reread?{query}")), "").receipt());
    assert_eq!((rows("map=n:code"), rows("schema=")), (json!([{"code": "1"}]), json!([{"n": 1}])));
    let another = br#"{"fields": [{"name": "n", "type": "string"}]}"#;
    assert_eq!(
        rows(&format!("schema={}", String::from_iter(form_urlencoded::byte_serialize(another)))),
        json!([{"n": "1"}])
    );
}

fn a_kept_upload_goes_before_its_job_does(site: &Site) {
    let (key, server) = (site.full_key("shop"), site.serve(&[]));
    let shop = server.with(&key);
    let job = shop.submit("keep_upload=1&limit=1", format!("n\n{}", "1\n".repeat(100_000)));
    wait_for("the upload to go", || shop.metric("stored_bytes").filter(|bytes| *bytes < 100_000));
    shop.post(&job.path("/reread"), "").assert_refused(409, "conflict", "not kept");
    assert_eq!(shop.rows_of(&job), json!([{"n": 1}]));
    shop.delete(&job.path(""));
    assert_eq!(shop.metric("stored_bytes"), Some(0));
}

fn a_job_and_its_token_end_with_the_retention_time(site: &Site) {
    let (key, endless) = (site.full_key("shop"), Endless::new());
    let server = endless.serve(site, &["--retention=200ms"]);
    let shop = server.with(&key);
    let running = shop.submit("format=slow", "n");
    let job = submit_once(&shop, "monday", "keep_upload=3600", ORDERS_CSV).receipt();
    wait_for("the job to expire", || (shop.get(&job.path("")).status == 404).then_some(()));
    assert_eq!(server.with(&job.token).get(&job.path("")).status, 401);
    assert_eq!(ids(&shop.get("/v1/jobs").json()), [&*running.id], "the time runs from a job's end");
    assert_eq!(server.with(&running.token).get(&running.path("")).status, 200);
    assert_ne!(submit_once(&shop, "monday", "", "n\n1\n").receipt().id, job.id);
    shop.delete(&running.path(""));
    shop.wait_for_metric("stored_bytes", 0);
}

fn deleting_a_job_stops_its_parser(site: &Site) {
    let (key, endless) = (site.full_key("shop"), Endless::new());
    let server = endless.serve(site, &["--workers=1", "--lease=1h"]);
    let shop = server.with(&key);
    let job = shop.submit("format=slow", "n");
    let worker = wait_for("the module to run", || {
        let is_worker = |process: &Process| process.status("Name").as_deref() == Some("rowgate-worker");
        Process::descendants(server.id()).into_iter().find(|process| is_worker(process) && process.is_busy())
    });
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| shop.get(&job.path("?wait=300")));
        shop.wait_for_metric("requests_open", 2);
        assert_eq!((shop.delete(&job.path("")).status, waiter.join().unwrap().status), (204, 404));
    });
    worker.wait_for_end();
    shop.wait_for_metric("job_attempts_total{outcome=\"cancelled\"}", 1);
    assert_eq!((shop.metric("stored_bytes"), shop.metric("jobs_running")), (Some(0), Some(0)));
    assert_eq!(shop.rows_of(&shop.submit("", ORDERS_CSV)), orders_rows());
}

fn acknowledged_jobs_survive_a_kill(site: &Site) {
    let (key, endless) = (site.key("shop", &[]), Endless::new());
    let server = endless.serve(site, &["--workers=1", "--lease=1s"]);
    let shop = server.with(&key);
    let done = shop.submit("", ORDERS_CSV);
    let before = shop.ended(&done);
    let running = shop.submit("format=slow", "n");
    shop.wait_for_attempt(&running, 1);
    let queued = submit_once(&shop, "monday", "", ORDERS_CSV).receipt();
    drop(server);

    let parsers = answering("again");
    let server = site.serve(&[&parsers.flag()]);
    let shop = server.with(&key);
    assert_eq!((shop.ended(&done), shop.rows_of(&done)), (before, orders_rows()));
    assert_eq!((shop.rows_of(&running), shop.ended(&running)["attempts"].take()), (json!([{"n": "again"}]), json!(2)));
    assert_eq!(server.with(&queued.token).rows_of(&queued), orders_rows());
    assert_eq!(submit_once(&shop, "monday", "", ORDERS_CSV).receipt().id, queued.id);
}

fn a_job_whose_runner_always_dies_fails_in_the_end(site: &Site) {
    let (key, endless) = (site.full_key("shop"), Endless::new());
    let start = || endless.serve(site, &["--attempts=2", "--lease=1s", "--workers=1"]);
    let mut server = start();
    let job = server.with(&key).submit("format=slow", "n");
    for attempt in 1..=2 {
        server.with(&key).wait_for_attempt(&job, attempt);
        drop(server);
        server = start();
    }
    let shop = server.with(&key);
    let ended = shop.ended(&job);
    assert_eq!(
        (&ended["status"], &ended["problem"]["code"], &ended["attempts"]),
        (&json!("failed"), &json!("internal"), &json!(2))
    );
    assert!(ended["problem"]["detail"].as_str().unwrap().contains("started 2 times"), "{ended}");
    shop.get(&job.path("/rows")).assert_refused(409, "conflict", "failed");
    shop.delete(&job.path(""));
    assert_eq!(shop.metric("stored_bytes"), Some(0));
}

fn a_runner_that_lives_keeps_its_job_past_the_lease(site: &Site) {
    let (key, endless, parsers) = (site.key("shop", &[]), Endless::new(), answering("stolen"));
    let runner = endless.serve(site, &["--lease=3s"]);
    let job = runner.with(&key).submit("format=slow", "n");
    runner.with(&key).wait_for_attempt(&job, 1);
    let later = site.serve(&[&parsers.flag()]).with(&key).get(&job.path("?wait=4")).json();
    assert_eq!((&later["status"], &later["attempts"]), (&json!("running"), &json!(1)));
}

fn a_runner_that_was_frozen_past_its_lease_changes_nothing(site: &Site) {
    let (key, stale, fresh) = (site.full_key("shop"), answering("stale"), answering("fresh"));
    let frozen = site.serve(&[&stale.flag(), "--lease=1s", "--workers=1"]);
    let worker = stop_next_worker(&frozen, &frozen.with(&key), "format=slow");
    let job = frozen.with(&key).submit("format=slow", "n");
    frozen.with(&key).wait_for_attempt(&job, 1);
    let process = Process::of(frozen.id()).unwrap();
    wait_for("a freeze outside a transaction, which would lock out every writer", || {
        process.signal(Signal::CONT);
        process.stop();
        site.keys(&["create", "--project=shop"]).status.success().then_some(())
    });
    worker.signal(Signal::CONT);

    let other = site.serve(&[&fresh.flag()]);
    let shop = other.with(&key);
    let (ended, stored) = (shop.ended(&job), shop.metric("stored_bytes"));
    assert_eq!(ended["attempts"], 2);
    process.signal(Signal::CONT);
    frozen.with(&key).wait_for_metric("workers_busy", 0);
    assert_eq!(frozen.with(&key).metric("job_attempts_total{outcome=\"ok\"}"), None);
    assert_eq!((shop.ended(&job), shop.metric("stored_bytes")), (ended, stored));
    assert_eq!(frozen.with(&key).rows_of(&job), json!([{"n": "fresh"}]));
}

pub fn blobs(site: &Site) -> Vec<PathBuf> {
    files_under(&site.data_dir().join("store/blobs")).into_iter().filter(|path| !path.ends_with("marker")).collect()
}

#[test]
fn an_upload_is_erased_when_its_job_ends_and_every_value_with_the_job() {
    let site = Site::new();
    let server = site.serve(&[]);
    let (local, file) = (server.without_credential(), "name,n\nZaphod,1\nTrillian,2\nMarvin,3,Zaphod\n");
    let holders = |words: &str| {
        let holds = |path: &PathBuf| {
            std::fs::read(path).is_ok_and(|bytes| memchr::memmem::find(&bytes, words.as_bytes()).is_some())
        };
        files_under(site.data_dir()).into_iter().filter(holds).count()
    };
    let jobs = ["on_bad_row=skip", "on_bad_row=refuse", "keep_upload=3600"].map(|query| local.submit(query, file));
    jobs.iter().for_each(|job| drop(local.ended(job)));
    wait_for("all uploads but the kept one to go", || (holders(file) == 1).then_some(()));
    assert!(holders("Zaphod") >= 2 && blobs(&site).len() == 4);
    jobs.iter().for_each(|job| drop(local.delete(&job.path(""))));
    assert_eq!((holders("Zaphod"), holders("Marvin"), blobs(&site)), (0, 0, vec![]));
}

#[test]
fn no_blob_is_left_by_a_repeat_a_conflict_or_an_expiry() {
    let site = Site::new();
    let server = site.serve(&["--retention=1s"]);
    let send = |content| submit_once(&server.without_credential(), "monday", "keep_upload=3600", content).status;
    assert_eq!([send(ORDERS_CSV), send(ORDERS_CSV)], [202; 2]);
    send("n\n1\n");
    wait_for("every blob to go", || blobs(&site).is_empty().then_some(()));
}

#[test]
fn orphans_and_half_written_blobs_are_swept_but_never_from_under_another_server() {
    let site = Site::new();
    let first = site.serve(&[]);
    let job = first.without_credential().submit("keep_upload=3600", ORDERS_CSV);
    first.without_credential().ended(&job);
    let own = blobs(&site);
    let [old, old_half, young, young_half] =
        ["1-a", "1-b#1", "9999999999-a", "9999999999-b#1"].map(|name| own[0].with_file_name(name));
    [&old, &old_half, &young, &young_half].iter().for_each(|path| std::fs::write(path, "x").unwrap());
    let second = site.serve(&[]);
    wait_for("old orphans to go", || (!old.exists() && !old_half.exists()).then_some(()));
    assert!(young.exists() && young_half.exists());
    drop((first, second));
    let alone = site.serve(&[]);
    assert_eq!((blobs(&site), alone.without_credential().rows_of(&job)), (own, orders_rows()));
}

#[test]
fn an_upload_that_changed_in_the_store_is_never_passed_off_as_the_file() {
    let (site, endless) = (Site::new(), Endless::new());
    let server = endless.serve(&site, &["--workers=1", "--attempts=2"]);
    let local = server.without_credential();
    let blocker = local.submit("format=slow", "n");
    local.wait_for_attempt(&blocker, 1);
    let job = local.submit("", "n\n1\n");
    blobs(&site).iter().for_each(|blob| std::fs::write(blob, "n\n2\n").unwrap());
    local.delete(&blocker.path(""));
    let ended = local.ended(&job);
    assert_eq!((&ended["status"], &ended["attempts"]), (&json!("failed"), &json!(2)));
    assert!(ended["problem"]["detail"].as_str().unwrap().contains("not the one that was sent"), "{ended}");
}
