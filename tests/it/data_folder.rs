//! `fixtures/stores` is never written again: every later rowgate must open each, and give the answers beside it.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::job_rows::{N_IS_AN_INTEGER, every_type, three_sheets};
use crate::jobs::{blobs, stop_next_worker};
use crate::support::*;

const NEWEST: u32 = 2;

fn fixture(version: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("fixtures/stores/v{version}"))
}

fn copy_store(from: &Path, to: &Path) {
    for file in files_under(&from.join("store")) {
        let copy = to.join(file.strip_prefix(from).unwrap());
        std::fs::create_dir_all(copy.parent().unwrap()).unwrap();
        std::fs::copy(file, copy).unwrap();
    }
}

fn site_from(folder: &Path) -> Site {
    let site = Site::new();
    copy_store(folder, site.data_dir());
    site
}

fn database(site: &Site) -> Connection {
    Connection::open(site.data_dir().join("store/rowgate.db")).unwrap()
}

fn read(version: u32, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(version).join(name)).unwrap()).unwrap()
}

fn body(reply: &Reply) -> Value {
    if reply.header("content-type") == "application/json" { reply.json() } else { reply.text().into() }
}

/// A later version may add fields.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(name, value)| found.get(name).is_some_and(|found| holds(found, value)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(found, value)| holds(found, value))
        }
        _ => found == expected,
    }
}

#[test]
fn each_data_folder_opens_whole() {
    (1..=NEWEST).for_each(assert_opens_whole);
}

fn assert_opens_whole(version: u32) {
    let (site, secrets) = (site_from(&fixture(version)), read(version, "secrets.json"));
    let server = site.serve(&[]);
    let with = |name: &str| server.with(secrets[name].as_str().unwrap());
    let job = |name: &str| {
        let text = |field: &str| secrets["jobs"][name][field].as_str().unwrap().into();
        Receipt { id: text("id"), token: text("token") }
    };
    let shop = with("shop");
    for name in ["running", "queued"] {
        assert_eq!(shop.rows_of(&job(name)), orders_rows(), "{name}");
    }
    for (name, answers) in read(version, "answers.json").as_object().unwrap() {
        let job = job(name);
        for (rest, expected) in answers.as_object().unwrap() {
            let found = body(&server.with(&job.token).get(&job.path(rest)));
            assert!(holds(&found, expected), "{name}{rest} gives {found}");
        }
    }
    let repeat = shop.send("POST", "/v1/jobs?table=*&on_bad_row=skip", &[("idempotency-key", "monday")], ORDERS_CSV);
    repeat.assert_refused(409, "conflict", "Idempotency-Key");
    let repeat = shop.send("POST", "/v1/jobs?header=true", &[("idempotency-key", "monday")], ORDERS_CSV);
    assert_eq!(repeat.receipt().id, job("queued").id);
    let reread = shop.post(&job("kept").path("/reread?date_order=mdy&output="), "").receipt();
    assert_eq!(shop.rows_of(&reread), json!([{"day": "2024-03-04"}]));

    assert_eq!([with("revoked"), server.without_credential()].map(|client| client.get("/v1/jobs").status), [401; 2]);
    let narrow = with("narrow");
    assert_eq!([narrow.post("/v1/ingest", "n\n1\n").status, narrow.get("/v1/jobs").status], [200, 403]);
    narrow.post("/v1/ingest", ORDERS_CSV).assert_over("rows", "");
    assert!([403, 415].contains(&narrow.post("/v1/ingest", r#"[{"n": 1}]"#).status));
    let keys = String::from_utf8(site.keys(&["list"]).stdout).unwrap();
    assert!(keys.contains("payments") && keys.contains("price lists"), "{keys}");

    let by_ticket = with("ticket").submit("", "n\n1\nx\n");
    assert_eq!(server.with(&by_ticket.token).rows_of(&by_ticket), json!([{"n": 1}]));
    assert_eq!(with("ticket").post("/v1/jobs", "n\n1\n").status, 401);

    // Format 1 has no import, and takes one once it has been migrated.
    let import = match serde_json::from_value(secrets["import"].clone()) {
        Ok((id, token)) => Import { id, token },
        Err(_) => half_mended_import(&server, &shop),
    };
    let customer = import.on(&server);
    assert_eq!(customer.review(""), json!([[2, ["1"], []], [3, ["2"], []], [4, ["y"], ["n"]]]));
    let edits = json!([customer.settled()["edits"][0], {"row": 4, "drop": true}]);
    customer.change(json!({"edits": edits}));
    assert_eq!(customer.confirm(None).status, 200);
    assert_eq!(shop.rows_of(&import.job()), json!([{"n": 1}, {"n": 2}]));

    let list = shop.get("/v1/jobs").json();
    assert_eq!(list["jobs"].as_array().unwrap().len(), secrets["jobs"].as_object().unwrap().len() + 3);
    for job in list["jobs"].as_array().unwrap() {
        assert_eq!(shop.delete(&format!("/v1/jobs/{}", job["id"].as_str().unwrap())).status, 204);
    }
    assert_eq!(shop.metric("stored_bytes"), Some(0));
    wait_for("every blob to go", || blobs(&site).is_empty().then_some(()));
}

fn half_mended_import(server: &Server, shop: &Client) -> Import {
    let import = shop.import(json!({"schema": {"fields": [{"name": "n", "type": "integer"}]}}));
    import.on(server).send("m\n1\nx\ny\n");
    import.on(server).change(json!({"options": {"map": "m:n"}, "edits": [{"row": 3, "column": "n", "value": "2"}]}));
    import
}

#[test]
fn a_newer_database_is_refused_and_left_alone() {
    let site = site_from(&fixture(NEWEST));
    database(&site).execute_batch("UPDATE store SET version = 1000").unwrap();
    let contents = || files_under(site.data_dir()).into_iter().map(|file| std::fs::read(file).unwrap());
    let before: Vec<_> = contents().collect();
    let (status, log) = Server::try_start(site.rowgate(), &[]).err().unwrap();
    assert!(status.code() == Some(3) && log.contains("version 1000") && log.contains("run a newer rowgate"), "{log}");
    assert!(String::from_utf8_lossy(&site.keys(&["list"]).stderr).contains("run a newer rowgate"));
    let after: Vec<_> = contents().collect();
    assert!(before.iter().all(|file| after.contains(file)));
}

#[test]
#[ignore = "shows how the fixtures were made; for a new format, raise NEWEST and run it"]
fn write_the_fixture() {
    std::fs::create_dir(fixture(NEWEST)).expect("a fixture is written once");
    let site = Site::new();
    let (key, revoked) = (site.full_key("shop"), site.key("shop", &["--owner=gone"]));
    let budget = ["--action=ingest", "--format=csv", "--max-rows=1", "--expires-in=1d"];
    let narrow = site.key("bank", &[&budget[..], &["--owner=payments", "--purpose=price lists"]].concat());
    site.revoke(&revoked);
    let server = site.serve(&["--workers=1"]);
    let shop = server.with(&key);
    let terms = json!({"options": {"on_bad_row": "skip"}, "schema": {"fields": [{"name": "n", "type": "integer"}]}, "max_upload": 1000, "read_rows": true});
    let ticket = shop.post("/v1/tickets", terms.to_string()).json()["token"].take();
    let rows = ["", "/rows", "/rows?output=csv&offset=1", "/rows?output=ndjson&big_ints=string"];
    let tables = ["", "/rows", "/rows?table=South", "/rejects", "/rejects?table=South"];
    let mut jobs = vec![
        ("types", shop.submit("row_numbers=true", every_type()), &rows[..]),
        ("tables", shop.submit(&format!("table=*&on_bad_row=skip&{N_IS_AN_INTEGER}"), three_sheets()), &tables),
        ("refused", shop.submit(N_IS_AN_INTEGER, "n\n1\n=x\ny\n"), &["", "/rejects", "/rejects?output=csv"]),
        ("kept", shop.submit("keep_upload=3600&date_order=dmy&output=csv", "day\n03/04/2024\n"), &["", "/rows"]),
    ];
    jobs.iter().for_each(|(_, job, _)| drop(shop.ended(job)));
    let import = half_mended_import(&server, &shop);
    drop(server);
    let server = site.serve(&["--workers=1"]);
    let shop = server.with(&key);
    stop_next_worker(&server, &shop, "");
    let running = shop.submit("", ORDERS_CSV);
    shop.wait_for_attempt(&running, 1);
    let queued = shop.send("POST", "/v1/jobs?header=true", &[("idempotency-key", "monday")], ORDERS_CSV).receipt();
    jobs.extend([("running", running, &["/rows?output=csv"][..]), ("queued", queued, &["/rows?output=csv"])]);
    drop(server);

    // Nothing expires before 2200. Closing the database folds its log into it.
    let later = "UPDATE jobs SET expires_at = 7258118400000, upload_until = upload_until * 0 + 7258118400000;
        UPDATE keys SET expires_at = expires_at * 0 + 7258118400000; UPDATE tickets SET expires_at = 7258118400000;
        UPDATE imports SET expires_at = 7258118400000;";
    database(&site).execute_batch(later).unwrap();
    copy_store(site.data_dir(), &fixture(NEWEST));

    let server = site.serve(&[]);
    let shop = server.with(&key);
    let mut secrets = json!({"shop": key, "revoked": revoked, "narrow": narrow, "ticket": ticket, "import": [import.id, import.token]});
    let mut answers = json!({});
    for (name, job, paths) in jobs {
        shop.ended(&job);
        secrets["jobs"][name] = json!({"id": job.id, "token": job.token});
        paths.iter().for_each(|rest| answers[name][rest] = body(&shop.get(&job.path(rest))));
    }
    for (name, value) in [("secrets.json", secrets), ("answers.json", answers)] {
        std::fs::write(fixture(NEWEST).join(name), format!("{value:#}\n")).unwrap();
    }
}
