//! Who may do what: every route with every credential, budgets, and going without keys.

use std::io::Write;

use rowgate::server::http::ROUTES;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::support::*;

const ACTIONS: [&str; 5] = ["ingest", "read", "delete", "ticket", "metrics"];
const NOT_VALID: &str = "unknown, expired, revoked or used up";

/// A route, the actions that it needs, and its status for: the project's key, another project's, a ticket, the job's
/// token, another job's token, the import's token, and another import's token.
const TABLE: &[(&str, &[&str], [u16; 7])] = &[
    ("POST /v1/ingest", &["ingest"], [200, 200, 403, 403, 403, 403, 403]),
    ("POST /v1/jobs", &["ingest"], [202, 202, 202, 403, 403, 403, 403]),
    ("GET /v1/jobs", &["read"], [200, 200, 403, 403, 403, 403, 403]),
    ("GET /v1/jobs/{id}", &["read"], [200, 404, 403, 200, 404, 403, 403]),
    ("GET /v1/jobs/{id}/rows", &["read"], [200, 404, 403, 200, 404, 403, 403]),
    ("GET /v1/jobs/{id}/rejects", &["read"], [200, 404, 403, 200, 404, 403, 403]),
    ("POST /v1/jobs/{id}/reread", &["ingest", "read"], [202, 404, 403, 403, 403, 403, 403]),
    ("DELETE /v1/jobs/{id}", &["delete"], [204, 404, 403, 403, 403, 403, 403]),
    ("POST /v1/tickets", &["ticket", "ingest"], [201, 201, 403, 403, 403, 403, 403]),
    ("POST /v1/imports", &["ticket", "ingest"], [201, 201, 403, 403, 403, 403, 403]),
    ("GET /v1/imports", &["read"], [200, 200, 403, 403, 403, 403, 403]),
    ("PUT /v1/imports/{id}/file", &[], [403, 403, 403, 403, 403, 202, 404]),
    ("PATCH /v1/imports/{id}", &[], [403, 403, 403, 403, 403, 202, 404]),
    ("GET /v1/imports/{id}", &["read"], [200, 404, 403, 403, 403, 200, 404]),
    ("GET /v1/imports/{id}/review", &["read"], [200, 404, 403, 403, 403, 200, 404]),
    ("GET /v1/imports/{id}/template", &["read"], [200, 404, 403, 403, 403, 200, 404]),
    ("POST /v1/imports/{id}/confirm", &[], [403, 403, 403, 403, 403, 200, 404]),
    ("DELETE /v1/imports/{id}", &["delete"], [204, 404, 403, 403, 403, 204, 404]),
    ("GET /v1/formats", &[], [200; 7]),
    ("GET /metrics", &["metrics"], [200, 200, 403, 403, 403, 403, 403]),
    ("GET /healthz", &[], [200; 7]),
    ("GET /readyz", &[], [200; 7]),
    ("GET /openapi.json", &[], [200; 7]),
    ("GET /", &[], [200; 7]),
    ("GET /importer.js", &[], [200; 7]),
];
const PUBLIC: [&str; 5] = ["GET /healthz", "GET /readyz", "GET /openapi.json", "GET /", "GET /importer.js"];

fn call(client: &Client, route: &str, id: &str) -> Reply {
    let (method, path) = route.split_once(' ').unwrap();
    let body = if ["/v1/ingest", "/v1/jobs"].contains(&path) || method == "PUT" { ORDERS_CSV } else { "" };
    client.send(method, &path.replace("{id}", id), &[], body)
}

fn import_in_review(server: &Server, key: &str) -> Import {
    let import = server.with(key).import(json!({"schema": {"fields": [{"name": "id"}]}}));
    assert_eq!(import.on(server).send(ORDERS_CSV)["can_confirm"], true);
    import
}

fn ticket(client: &Client) -> String {
    client.post("/v1/tickets", "").json()["token"].as_str().unwrap().into()
}

fn ended_job(client: &Client) -> Receipt {
    let job = client.submit("keep_upload=600", ORDERS_CSV);
    assert_eq!(client.ended(&job)["status"], "done");
    job
}

#[test]
fn every_route_answers_every_credential_as_the_table_says() {
    let routes: Vec<_> = ROUTES.iter().map(|route| route.name).collect();
    assert_eq!(TABLE.iter().map(|row| row.0).collect::<Vec<_>>(), routes, "each route needs a row");

    let (site, all) = (Site::new(), format!("--action={}", ACTIONS.join(",")));
    let expired = site.key("shop", &[&all, "--expires-in=1ms"]);
    let [own, foreign, revoked] = ["shop", "bank", "shop"].map(|project| site.key(project, &[&all]));
    let lacking = ACTIONS.map(|lacked| {
        let rest: Vec<_> = ACTIONS.into_iter().filter(|action| *action != lacked).collect();
        site.key("shop", &["--action", &rest.join(",")])
    });
    let server = site.serve(&[]);
    let (owner, other_job) = (server.with(&own), ended_job(&server.with(&own)));
    let (orphan_ticket, orphan_job) = (ticket(&server.with(&revoked)), ended_job(&server.with(&revoked)));
    let (orphan_import, other_import) = (import_in_review(&server, &revoked), import_in_review(&server, &own));
    site.revoke(&revoked);
    let (id, random) = own.rsplit_once('_').unwrap();
    let dead = [
        ("an expired key", server.with(&expired)),
        ("a revoked key", server.with(&revoked)),
        ("a revoked key's ticket", server.with(&orphan_ticket)),
        ("a revoked key's token", server.with(&orphan_job.token)),
        ("a revoked key's import", server.with(&orphan_import.token)),
        ("no credential", server.without_credential()),
        ("garbage", server.with("garbage")),
        ("a key's id", server.with(id)),
        ("a key with the wrong secret", server.with(&format!("{id}_{}", "0".repeat(random.len())))),
        ("a key spelt as a token", server.with(&own.replace("rgk", "rgj"))),
    ];

    let (mut job, mut import) = (ended_job(&owner), import_in_review(&server, &own));
    for &(route, needs, statuses) in TABLE {
        for (who, client) in &dead {
            let reply = call(client, route, &orphan_job.id);
            assert_eq!(reply.status, if PUBLIC.contains(&route) { 200 } else { 401 }, "{route} with {who}");
            assert_eq!(reply.headers.contains_key("www-authenticate"), reply.status == 401, "{route} with {who}");
        }
        let names =
            ["its key", "a foreign key", "a ticket", "its token", "another token", "its import", "another import"];
        let whole = names.into_iter().zip(statuses).map(|(who, status)| (who.to_owned(), status));
        let without =
            |lacked: &str| (format!("a key without {lacked}"), if needs.contains(&lacked) { 403 } else { statuses[0] });
        for (index, (who, status)) in whole.chain(ACTIONS.map(without)).enumerate() {
            let live =
                [&own, &foreign, &ticket(&owner), &job.token, &other_job.token, &import.token, &other_import.token];
            let credential = live.into_iter().chain(&lacking).nth(index).unwrap();
            let is_of_imports = route.contains("/imports");
            let reply = call(&server.with(credential), route, if is_of_imports { &import.id } else { &job.id });
            assert_eq!(reply.status, status, "{route} with {who}: {}", String::from_utf8_lossy(&reply.body));
            // What it has changed or ended is made anew.
            match (status < 300 && !route.starts_with("GET"), is_of_imports) {
                (true, true) => import = import_in_review(&server, &own),
                (true, false) => job = ended_job(&owner),
                (false, _) => {}
            }
        }
    }
}

#[test]
fn another_projects_job_or_import_is_the_same_as_none_to_the_byte() {
    let site = Site::new();
    let (own, foreign, server) = (site.key("shop", &[]), site.key("bank", &[]), site.serve(&[]));
    let (owner, stranger) = (server.with(&own), server.with(&foreign));
    let (job, strangers_job) = (ended_job(&owner), ended_job(&stranger));
    let (import, strangers_import) = (import_in_review(&server, &own), import_in_review(&server, &foreign));
    for route in ROUTES.iter().map(|route| route.name).filter(|name| name.contains("{id}")) {
        for client in [&stranger, &server.with(&strangers_job.token), &server.with(&strangers_import.token)] {
            let real = if route.contains("/imports") { &import.id } else { &job.id };
            let [real, absent, malformed] = [real, &"0".repeat(job.id.len()), "x"].map(|id| {
                let mut reply = call(client, route, id);
                reply.headers.remove("date");
                (reply.status, reply.headers, reply.body)
            });
            assert_eq!((&real, &real), (&absent, &malformed), "{route}");
        }
    }
    let listed = stranger.get("/v1/jobs").json()["jobs"].take();
    assert_eq!((listed.as_array().unwrap().len(), &listed[0]["id"]), (1, &json!(strangers_job.id)));
    assert_eq!(owner.rows_of(&job), orders_rows());
}

#[test]
fn a_credential_counts_only_as_one_bearer_header() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let status = |values: &[&str]| {
        server.get("/v1/jobs", &values.iter().map(|value| ("authorization", *value)).collect::<Vec<_>>()).status
    };
    let bearer = format!("bEARER {key}");
    assert_eq!(status(&[&bearer]), 200);
    for values in [&[key.as_str()][..], &[&format!("Basic {key}")], &["Bearer"], &[&bearer, &bearer]] {
        assert_eq!(status(values), 401, "{values:?}");
    }
    assert_eq!(server.get(&format!("/v1/jobs?access_token={key}"), &[("cookie", &key)]).status, 401);
}

#[test]
fn a_token_ends_when_its_job_is_deleted_or_expires() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let job = server.with(&key).submit("", ORDERS_CSV);
    assert_eq!(server.with(&job.token).rows_of(&job), orders_rows());
    assert_eq!(server.with(&key).delete(&job.path("")).status, 204);
    server.with(&job.token).get("/v1/formats").assert_refused(401, "unauthorized", NOT_VALID);

    drop(server);
    let server = site.serve(&["--retention=100ms"]);
    let job = server.with(&key).submit("", ORDERS_CSV);
    wait_for("the job to expire", || (server.with(&key).get(&job.path("")).status == 404).then_some(()));
    server.with(&job.token).get("/v1/formats").assert_refused(401, "unauthorized", NOT_VALID);
}

#[test]
fn a_key_revoked_during_an_upload_makes_no_job() {
    let site = Site::new();
    let (key, reader, server) = (site.key("shop", &[]), site.key("shop", &[]), site.serve(&[]));
    let mut upload = server.open(format!(
        "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\nExpect: 100-continue\r\n\
         Content-Length: 4\r\n\r\n"
    ));
    assert_eq!(status_on(&upload), 100);
    std::io::Read::read_exact(&mut upload, &mut [0; " Continue\r\n\r\n".len()]).unwrap();
    site.revoke(&key);
    upload.write_all(b"n\n1\n").unwrap();
    assert_eq!(status_on(&upload), 401);
    assert_eq!(server.with(&reader).get("/v1/jobs").json()["jobs"], json!([]));
}

#[test]
fn a_keys_formats_hold_at_every_level_and_whatever_the_file_claims() {
    let site = Site::new();
    let [csv, packed, hollow, xlsx] =
        ["tsv", "csv,gzip", "gzip,json", "xlsx"].map(|formats| site.key("shop", &["--format", formats]));
    let server = site.serve(&[]);
    for (key, file, is_read) in [
        (&csv, "csv", true),
        (&csv, "xlsx", false),
        (&csv, "json", false),
        (&csv, "jsonl", false),
        (&csv, "html", false),
        (&csv, "csv.gz", false),
        (&packed, "csv.gz", true),
        (&packed, "csv.zst", false),
        (&packed, "zip", false),
        (&hollow, "csv.gz", false),
        (&xlsx, "xlsx", true),
        (&xlsx, "xls", false),
        (&xlsx, "zip", false),
    ] {
        let (client, content) = (server.with(key), fixture(&format!("ordinary/same/table.{file}")));
        let code = if is_read { Value::Null } else { json!("forbidden") };
        let reply = client.post("/v1/ingest", &content);
        assert_eq!((reply.status, &reply.json()["code"]), (if is_read { 200 } else { 403 }, &code), "{file}");
        assert_eq!(client.ended(&client.submit("", &content))["problem"]["code"], code, "{file}");
    }
    let (narrow, wide) = (server.with(&csv), server.with(&xlsx));
    narrow.post("/v1/ingest?format=xlsx", orders_xlsx()).assert_refused(403, "forbidden", "formats are csv");
    narrow.post("/v1/ingest?filename=a.csv", orders_xlsx()).assert_refused(403, "forbidden", "formats are csv");
    let kept = wide.submit("keep_upload=600", orders_xlsx());
    assert_eq!(narrow.ended(&narrow.post(&kept.path("/reread"), "").receipt())["problem"]["code"], "forbidden");
    let offered = narrow.get("/v1/formats").json()["formats"].take();
    assert_eq!((offered.as_array().unwrap().len(), &offered[0]["name"]), (1, &json!("csv")));
}

#[test]
fn a_keys_limits_lower_the_servers_for_that_key_alone() {
    let site = Site::new();
    let (plain, server, content) = (site.key("shop", &[]), site.serve(&[]), format!("n\n{}", "1\n".repeat(1000)));
    let kept = server.with(&plain).submit("keep_upload=600", &content);
    for (limit, cap) in [("upload", "1KiB"), ("rows", "999"), ("memory", "1MiB"), ("fuel", "1000")] {
        let client = server.with(&site.key("shop", &[&format!("--max-{limit}={cap}")]));
        let own = format!("the credential's own --max-{limit}");
        let [direct, job, reread] =
            ["/v1/ingest", "/v1/jobs", &kept.path("/reread")].map(|path| match path.ends_with("reread") {
                true => client.post(path, ""),
                false => client.post(path, &content),
            });
        if limit == "upload" {
            [direct, job, reread].iter().for_each(|reply| drop(reply.assert_refused(413, "upload_too_large", &own)));
            assert_eq!(client.get("/v1/formats").json()["limits"]["upload"], 1024);
        } else {
            direct.assert_over(limit, &own);
            assert_eq!(
                [job, reread].map(|reply| client.ended(&reply.receipt())["problem"]["limit"].take()),
                [limit; 2]
            );
        }
    }
    assert_eq!(server.with(&plain).post("/v1/ingest", &content).json()["row_count"], 1000);
}

#[test]
fn a_cap_above_the_servers_limit_changes_nothing() {
    let site = Site::new();
    let (plain, wide) = (site.key("shop", &[]), site.key("shop", &["--max-upload=1GiB", "--max-rows=1000"]));
    let server = site.serve(&["--max-upload=1KiB", "--max-rows=5"]);
    let client = server.with(&wide);
    client.post("/v1/ingest", "1\n".repeat(513)).assert_refused(413, "upload_too_large", "raise --max-upload");
    client.post("/v1/ingest", "1\n".repeat(50)).assert_over("rows", "raise --max-rows");
    assert_eq!(client.get("/v1/formats").json(), server.with(&plain).get("/v1/formats").json());
}

/// A config that lets one project use `active=ignore`.
fn exception_for(project: &str) -> (NamedTempFile, String) {
    let mut file = NamedTempFile::new().unwrap();
    let rest = "owner = 'ann'\nreason = 'old workbooks'\nreview = 2999-01-01";
    write!(file, "[[exception]]\nallows = 'active_ignore'\nfor = '{project}'\n{rest}").unwrap();
    let flag = format!("--config={}", file.path().display());
    (file, flag)
}

#[test]
fn ignoring_macros_needs_both_the_keys_leave_and_the_servers_exception() {
    let (site, (_shop, shop), (_bank, bank)) = (Site::new(), exception_for("shop"), exception_for("bank"));
    let (allowed, plain) = (site.key("shop", &["--allow-active", &shop]), site.key("shop", &[]));
    let (macros, path) = (fixture("hostile/excel/vba-ignored.xls"), "/v1/ingest?active=ignore");
    let assert_forbidden = |reply: Reply| drop(reply.assert_refused(403, "forbidden", "--allow-active"));

    let server = site.serve(&[&shop]);
    let (allowed_client, plain) = (server.with(&allowed), server.with(&plain));
    assert!(allowed_client.post(path, &macros).header("rowgate-warnings").contains("active_ignored"));
    allowed_client.post("/v1/ingest", &macros).assert_refused(422, "active_content", "VBA");
    let kept = allowed_client.submit("active=ignore&keep_upload=600", &macros);
    assert_forbidden(plain.post(path, &macros));
    assert_forbidden(plain.post("/v1/jobs?active=ignore", &macros));
    assert_forbidden(plain.post(&kept.path("/reread"), ""));
    let terms = r#"{"options": {"active": "ignore"}}"#;
    assert_forbidden(plain.post("/v1/tickets", terms));
    assert_eq!(allowed_client.post("/v1/tickets", terms).status, 201);

    drop(server);
    for flags in [&[][..], &[bank.as_str()]] {
        let (status, log) = Server::try_start(site.rowgate(), flags).err().unwrap();
        assert!(status.code() == Some(2) && log.contains("for = \"shop\""), "{log}");
    }
    // A key that is made later, with another config, gets no further.
    site.revoke(&allowed);
    let server = site.serve(&[&bank]);
    assert_forbidden(server.with(&site.key("shop", &["--allow-active", &shop])).post(path, &macros));
}

#[test]
fn without_keys_ignoring_macros_still_needs_an_exception() {
    let ((_file, local), macros) = (exception_for("local"), fixture("hostile/excel/vba-ignored.xls"));
    Server::start(&[]).ingest("active=ignore", &macros).assert_refused(403, "forbidden", "[[exception]]");
    assert_eq!(Server::start(&[&local]).ingest("active=ignore", &macros).status, 200);
}

#[test]
fn the_first_key_ends_keyless_mode_at_once_and_for_good() {
    let site = Site::new();
    let server = site.serve(&[]);
    let anyone = server.without_credential();
    let job = anyone.submit("", ORDERS_CSV);
    assert_eq!(anyone.rows_of(&job), orders_rows());
    anyone.post("/v1/tickets", "").assert_refused(403, "forbidden", "rowgate key create");
    server.with("garbage").get("/v1/jobs").assert_refused(401, "unauthorized", NOT_VALID);

    let key = site.key("shop", &[]);
    anyone.get(&job.path("")).assert_refused(401, "unauthorized", "no credential");
    assert_eq!(server.with(&key).get(&job.path("")).status, 404);
    let heir = site.key("local", &[]);
    assert_eq!(server.with(&heir).rows_of(&job), orders_rows());

    [key, heir].iter().for_each(|key| site.revoke(key));
    assert_eq!(anyone.get("/v1/jobs").status, 401);
    drop(server);
    assert_eq!(site.serve(&[]).get("/v1/jobs", &[]).status, 401);
}

#[test]
fn auth_required_asks_for_a_key_before_there_is_one() {
    let server = Server::start(&["--auth=required"]);
    server.ingest("", ORDERS_CSV).assert_refused(401, "unauthorized", "rowgate key create");
    assert_eq!(server.get("/healthz", &[]).status, 200);
}

#[test]
fn only_a_keyless_server_minds_where_a_request_comes_from() {
    let site = Site::new();
    let server = site.serve(&[]);
    let foreign = [
        ("host", "shop.invalid"),
        ("host", "localhost.shop.invalid"),
        ("origin", "https://shop.invalid"),
        ("origin", "http://localhost:1"),
        ("origin", "null"),
        ("x-forwarded-for", "127.0.0.1"),
        ("forwarded", "for=127.0.0.1"),
        ("via", "1.1 proxy"),
    ];
    assert_eq!(server.get("/v1/jobs", &[("origin", &format!("http://{}", server.address))]).status, 200);
    for header in foreign {
        server.get("/v1/jobs", &[header]).assert_refused(403, "forbidden", "its own machine");
    }
    let client = server.with(&site.key("shop", &[]));
    assert_eq!(foreign.map(|header| client.send("GET", "/v1/jobs", &[header], "").status), [200; 8]);
}
