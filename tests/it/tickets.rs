//! Tickets: one upload, on the issuer's terms, from a page on another site.

use std::net::Shutdown;
use std::sync::Barrier;

use serde_json::{Value, json};

use crate::support::*;

on_every_store! {
    of_fifty_simultaneous_uses_exactly_one_wins,
    a_ticket_outlives_its_server_but_not_its_time,
}

const SHOP: &str = "https://shop.invalid";

/// A server, and a key of the usual kind.
fn serve(flags: &[&str]) -> (Site, Server, String) {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(flags));
    (site, server, key)
}

#[track_caller]
pub fn issue(issuer: &Client, terms: Value) -> Receipt {
    let reply = issuer.post("/v1/tickets", terms.to_string());
    assert_eq!(reply.status, 201, "{}", reply.text());
    let text = |name| reply.json()[name].as_str().map(String::from).unwrap();
    Receipt { id: text("job_id"), token: text("token") }
}

fn schema() -> Value {
    json!({"fields": [{"name": "n", "type": "string"}]})
}

fn of_fifty_simultaneous_uses_exactly_one_wins(site: &Site) {
    let (key, server, other) = (site.key("shop", &[]), site.serve(&[]), site.serve(&[]));
    let (issuer, start) = (server.with(&key), Barrier::new(50));
    let ticket = issue(&issuer, json!({}));
    assert_eq!(issuer.get(&ticket.path("")).status, 404);
    let statuses: Vec<_> = std::thread::scope(|scope| {
        let (bearers, start) = ([&server, &other].map(|server| server.with(&ticket.token)), &start);
        let uses = (0..50).map(|n| {
            let bearer = bearers[n % 2].clone();
            scope.spawn(move || {
                start.wait();
                bearer.send("POST", "/v1/jobs", &[("idempotency-key", "same")], format!("n\n{n}\n")).status
            })
        });
        uses.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(statuses.iter().filter(|status| **status == 401).count(), 49, "{statuses:?}");
    let winner = statuses.iter().position(|status| *status == 202).unwrap();
    assert_eq!(issuer.rows_of(&ticket), json!([{"n": winner}]));
    assert_eq!(issuer.get("/v1/jobs").json()["jobs"].as_array().unwrap().len(), 1);
    assert_eq!(issuer.delete(&ticket.path("")).status, 204);
    assert_eq!(server.with(&ticket.token).post("/v1/jobs", "n\n1\n").status, 401, "deleting gives no second use");
}

#[test]
fn only_a_202_spends_a_ticket() {
    let parsers = Parsers::with(&[("spin", &code::for_ever(""))]);
    let (_site, server, key) = serve(&[&parsers.flag(), "--max-queued=1", "--fuel-base=10T"]);
    let issuer = server.with(&key);
    let ticket = issue(&issuer, json!({"max_upload": "1KiB"}));
    let bearer = server.with(&ticket.token);

    let blocker = issuer.submit("filename=a.spin", "text");
    assert_eq!(bearer.post("/v1/jobs", ORDERS_CSV).json()["code"], "busy");
    assert_eq!(issuer.delete(&blocker.path("")).status, 204);
    let broken = server.open(format!(
        "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\nContent-Length: 99\r\n\r\nn\n1\n",
        ticket.token
    ));
    broken.shutdown(Shutdown::Write).unwrap();
    std::io::copy(&mut &broken, &mut std::io::sink()).unwrap();
    bearer.post("/v1/jobs", "1\n".repeat(513)).assert_refused(413, "upload_too_large", "1.0 KiB");
    assert_eq!(bearer.post("/v1/jobs?colour=red", ORDERS_CSV).status, 400);
    assert_eq!(bearer.send("POST", "/v1/jobs", &[MULTIPART], multipart(&[])).status, 400);
    assert_eq!(bearer.post("/v1/jobs?limit=1", ORDERS_CSV).status, 403);
    assert_eq!(bearer.post("/v1/ingest", ORDERS_CSV).status, 403);

    assert_eq!(bearer.submit("", executable()).id, ticket.id);
    assert_eq!(issuer.ended(&ticket)["status"], "refused");
    bearer.post("/v1/jobs", ORDERS_CSV).assert_refused(401, "unauthorized", "used up");
}

#[test]
fn a_bearer_may_add_to_the_terms_but_not_override_them() {
    let (_site, server, key) = serve(&[]);
    let issuer = server.with(&key);
    let ticket = issue(&issuer, json!({"schema": schema(), "options": {"header": true, "nulls": ["-", "?"]}}));
    let bearer = server.with(&ticket.token);
    let fixed = ["header=false", "header=true&header=false", "nulls=7", "schema={}", "columns=n", "row_numbers=true"];
    let reserved = "output=csv formulas=keep big_ints=string limit=1 preview=1 active=ignore keep_upload=9".split(' ');
    for query in fixed.into_iter().chain(reserved) {
        let (name, query) = (query.split('=').next().unwrap(), query.replace("{}", "%7B%7D"));
        let reply = bearer.post(&format!("/v1/jobs?{query}"), "n\n1\n");
        reply.assert_refused(403, "forbidden", &format!("the ticket decides `{name}`"));
    }
    let form = multipart(&[("schema", "s.json", schema().to_string().as_bytes()), ("file", "a.csv", b"n\n1\n")]);
    bearer.send("POST", "/v1/jobs", &[MULTIPART], &form).assert_refused(403, "forbidden", "`schema`");
    bearer.submit("header=true&nulls=-&map=count:n", "count\n1\n?\n");
    assert_eq!(issuer.rows_of(&ticket), json!([{"n": "1"}, {"n": null}]));

    let open = issue(&issuer, json!({}));
    server.with(&open.token).send("POST", "/v1/jobs", &[MULTIPART], &form).receipt();
    assert_eq!(issuer.rows_of(&open), json!([{"n": "1"}]));
}

#[test]
fn an_issuer_can_list_all_that_the_bearer_may_set() {
    let (_site, server, key) = serve(&[]);
    let issuer = server.with(&key);
    let ticket =
        issue(&issuer, json!({"schema": schema(), "options": {"header": true}, "bearer_may_set": ["delimiter"]}));
    let bearer = server.with(&ticket.token);
    for option in ["nulls=x", "skip_footer=1", "on_bad_row=skip"] {
        bearer.post(&format!("/v1/jobs?{option}"), "n\n1\n").assert_refused(403, "forbidden", "the ticket decides");
    }
    assert_eq!(issuer.rows_of(&bearer.submit("delimiter=;&header=true&filename=a.csv", "n\n1\n")), json!([{"n": "1"}]));
    for name in ["active", "tabel"] {
        let terms = json!({"bearer_may_set": [name]}).to_string();
        issuer.post("/v1/tickets", terms).assert_refused(400, "bad_request", name);
    }
}

#[test]
fn a_named_schema_can_be_kept_to_some_projects() {
    let site = Site::new();
    let config = site.data_dir().join("rowgate.toml");
    std::fs::write(site.data_dir().join("n.json"), schema().to_string()).unwrap();
    std::fs::write(&config, "[schemas]\nown = { file = 'n.json', projects = ['shop'] }\n").unwrap();
    let server = site.serve(&["--config", config.to_str().unwrap()]);
    let [shop, bank] = ["shop", "bank"].map(|project| server.with(&site.key(project, &[])));
    assert_eq!(shop.post("/v1/ingest?schema=own", "n\n1\n").rows(), json!([{"n": "1"}]));
    let bearer = server.with(&issue(&bank, json!({})).token);
    for reply in [
        bank.post("/v1/ingest?schema=own", "n\n1\n"),
        bank.post("/v1/tickets", r#"{"schema": "own"}"#),
        bearer.post("/v1/jobs?schema=own", "n\n1\n"),
    ] {
        reply.assert_refused(400, "bad_request", "there is no schema");
    }
}

#[test]
fn a_ticket_is_never_wider_than_its_key() {
    let (site, server, _) = serve(&[]);
    let issuer =
        server.with(&site.key("shop", &["--format=csv", "--max-upload=64KiB", "--max-rows=3", "--expires-in=30m"]));
    issuer.post("/v1/tickets", r#"{"max_upload": 65537}"#).assert_refused(403, "forbidden", "never wider");
    let bearer = || server.with(&issue(&issuer, json!({})).token);
    assert_eq!(bearer().get("/v1/formats").json(), issuer.get("/v1/formats").json());
    assert_eq!(issuer.ended(&bearer().submit("", orders_xlsx()))["problem"]["code"], "forbidden");
    assert_eq!(issuer.ended(&bearer().submit("", "1\n".repeat(9)))["problem"]["limit"], "rows");

    let keys: Value = serde_json::from_slice(&site.keys(&["list", "--json"]).stdout).unwrap();
    let ticket = issuer.post("/v1/tickets", r#"{"expires_in": 3600}"#).json();
    assert_eq!(ticket["expires_at"].as_str().unwrap(), keys[1]["expires_at"]);
    let blind = server.with(&site.key("shop", &["--action=ingest,ticket"]));
    blind.post("/v1/tickets", r#"{"read_rows": true}"#).assert_refused(403, "forbidden", "`read`");
}

#[test]
fn a_tickets_token_follows_its_job_but_reads_rows_only_by_leave() {
    let (_site, server, key) = serve(&[]);
    for (terms, status) in [(json!({}), 403), (json!({"read_rows": false}), 403), (json!({"read_rows": true}), 200)] {
        let job = server.with(&issue(&server.with(&key), terms).token).submit("", ORDERS_CSV);
        let page = server.with(&job.token);
        let facts = page.ended(&job);
        assert!(facts["report"]["row_count"] == 2 && !facts.to_string().contains("ann@"), "{facts}");
        assert_eq!((page.get(&job.path("/rejects")).status, page.get(&job.path("/rows")).status), (200, status));
        assert_eq!(server.with(&key).rows_of(&job), orders_rows());
    }
}

fn a_ticket_outlives_its_server_but_not_its_time(site: &Site) {
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let [lasting, brief] = [3600, 1].map(|seconds| issue(&server.with(&key), json!({"expires_in": seconds})));
    drop(server);
    let server = site.serve(&[]);
    wait_for("the ticket to expire", || (server.with(&brief.token).get("/v1/formats").status == 401).then_some(()));
    server.with(&brief.token).post("/v1/jobs", ORDERS_CSV).assert_refused(401, "unauthorized", "expired");
    assert_eq!(server.with(&lasting.token).submit("", ORDERS_CSV).id, lasting.id);
}

#[test]
fn bad_terms_are_refused_when_the_ticket_is_asked_for() {
    let (_site, server, key) = serve(&[]);
    for (body, cause) in [
        ("{", "not a JSON request"),
        ("[]", "not a JSON request"),
        (r#"{"project": "bank"}"#, "unknown field"),
        (r#"{"read_rows": "yes"}"#, "not a JSON request"),
        (r#"{"expires_in": -1}"#, "not a JSON request"),
        (r#"{"expires_in": 0}"#, "1 to 3600"),
        (r#"{"expires_in": 3601}"#, "1 to 3600"),
        (r#"{"max_upload": 0}"#, "`max_upload` cannot be"),
        (r#"{"max_upload": []}"#, "`max_upload` cannot be"),
        (r#"{"options": {"colour": "red"}}"#, "no option"),
        (r#"{"options": {"header": "maybe"}}"#, "`header` cannot be"),
        (r#"{"options": {"header": null}}"#, "must be a string"),
        (r#"{"options": {"keep_upload": 99999}}"#, "--max-keep-upload"),
        (r#"{"schema": "unheard-of"}"#, "no schema"),
        (r#"{"schema": {"fields": 1}}"#, "schema"),
        (r#"{"schema": {}, "options": {"schema": "{}"}}"#, "keep one"),
    ] {
        server.with(&key).post("/v1/tickets", body).assert_refused(400, "bad_request", cause);
    }
    server.with(&key).post("/v1/tickets?expires_in=1", "").assert_refused(400, "bad_request", "no option");
}

fn allowed_origin(reply: &Reply) -> Option<&str> {
    reply.headers.get("access-control-allow-origin").map(|origin| origin.to_str().unwrap())
}

fn preflight(server: &Server, path: &str, origin: &str) -> Reply {
    server.send("OPTIONS", path, &[("origin", origin), ("access-control-request-method", "POST")], b"")
}

#[test]
fn a_page_on_a_listed_site_can_upload_follow_its_job_and_read_refusals() {
    let (_site, server, key) = serve(&["--cors-origins", &format!("https://other.invalid,{SHOP}")]);
    let (ticket, from) = (issue(&server.with(&key), json!({})), [("origin", SHOP)]);
    for path in ["/v1/jobs", "/v1/formats", &ticket.path(""), &ticket.path("/rows"), &ticket.path("/rejects")] {
        let reply = preflight(&server, path, SHOP);
        assert_eq!((reply.status, allowed_origin(&reply)), (200, Some(SHOP)), "{path}");
        assert_eq!(reply.header("access-control-allow-methods"), "GET,POST");
        assert!(reply.header("access-control-allow-headers").contains("authorization"));
    }
    let upload = |path| server.with(&ticket.token).send("POST", path, &from, ORDERS_CSV);
    let (bad, accepted, spent) = (upload("/v1/jobs?colour=red"), upload("/v1/jobs"), upload("/v1/jobs"));
    let page = server.with(&accepted.receipt().token);
    let [job, rows, none] =
        [&ticket.path(""), &ticket.path("/rows"), "/v1/jobs/x"].map(|path| page.send("GET", path, &from, ""));
    for (reply, status) in [(bad, 400), (accepted, 202), (spent, 401), (job, 200), (rows, 403), (none, 404)] {
        assert_eq!((reply.status, allowed_origin(&reply), reply.header("vary")), (status, Some(SHOP), "origin"));
        assert!(reply.header("access-control-expose-headers").contains("retry-after"));
        assert!(!reply.headers.contains_key("access-control-allow-credentials"));
    }
}

#[test]
fn other_sites_and_routes_that_need_a_key_get_no_cors() {
    let (site, server, key) = serve(&["--cors-origins", SHOP]);
    let client = server.with(&key);
    for origin in ["https://bank.invalid", "http://shop.invalid", "https://shop.invalid.bank.invalid", "null"] {
        assert_eq!(allowed_origin(&preflight(&server, "/v1/jobs", origin)), None, "{origin}");
        assert_eq!(allowed_origin(&client.send("GET", "/v1/formats", &[("origin", origin)], "")), None, "{origin}");
    }
    let job = client.submit("keep_upload=600", ORDERS_CSV);
    let (reread, itself) = (job.path("/reread"), job.path(""));
    let keyed = [("POST", "/v1/ingest"), ("POST", "/v1/tickets"), ("POST", &reread), ("GET", "/metrics")];
    for (_, path) in keyed {
        assert_eq!(allowed_origin(&preflight(&server, path, SHOP)), None, "{path}");
    }
    for (method, path) in keyed.into_iter().chain([("GET", "/v1/jobs"), ("DELETE", &itself)]) {
        assert_eq!(allowed_origin(&client.send(method, path, &[("origin", SHOP)], "")), None, "{method} {path}");
    }
    drop(server);
    assert_eq!(allowed_origin(&preflight(&site.serve(&[]), "/v1/jobs", SHOP)), None, "none is listed by default");
}
