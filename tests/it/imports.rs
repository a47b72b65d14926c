//! `/v1/imports`: a draft's life, what its token may do, and its bounds.
#![cfg(target_os = "linux")]

use std::sync::Barrier;

use serde_json::{Value, json};

use crate::jobs::{blobs, stop_next_worker};
use crate::support::*;

on_every_store! {
    an_import_is_sent_mended_confirmed_and_collected,
    a_draft_outlives_its_server_and_the_retention_time,
    two_tabs_never_confirm_rows_that_were_not_checked,
    a_change_stops_the_reading_of_the_revision_before,
    imports_are_listed_by_status_and_cursor,
    an_import_that_ends_leaves_nothing,
}

const PEOPLE: &str = "Name,Years\nAda,36\nBo,old\nCy,41\n";

fn people() -> Value {
    json!({"fields": [{"name": "name", "constraints": {"required": true}}, {"name": "age", "type": "integer", "constraints": {"required": true}}]})
}

fn mapped() -> Value {
    json!({"schema": people(), "options": {"map": "Years:age"}})
}

fn age(value: &str) -> Value {
    json!([{"row": 3, "column": "age", "value": value}])
}

fn an_import_is_sent_mended_confirmed_and_collected(site: &Site) {
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let shop = server.with(&key);
    let import = shop.import(json!({"schema": people()}));
    let customer = import.on(&server);
    let waiting = customer.settled();
    assert_eq!(
        (&waiting["status"], &waiting["revision"], &waiting["schema"]),
        (&json!("waiting"), &json!(0), &people())
    );
    for early in [customer.patch(json!({})), customer.confirm(None), customer.get("/review")] {
        early.assert_refused(409, "conflict", "no file yet");
    }

    let form = multipart(&[("file", "people.csv", PEOPLE.as_bytes())]);
    let unmatched = customer.accepted(&customer.client.send("PUT", &import.path("/file"), &[MULTIPART], form));
    assert_eq!(
        (&unmatched["problem"]["code"], &unmatched["file"]["name"]),
        (&json!("schema_mismatch"), &json!("people.csv"))
    );
    assert_eq!(unmatched["problem"]["matching"]["headers"][1]["samples"], json!(["36", "old", "41"]));
    customer.get("/review").assert_refused(409, "conflict", "before its rows were read");

    let bad = customer.change(json!({"options": {"map": ["Years:age"]}, "revision": 1}));
    assert_eq!(
        (&bad["status"], &bad["can_confirm"], &bad["report"]["reject_count"]),
        (&json!("review"), &json!(false), &json!(1))
    );
    assert_eq!(customer.review("only=bad"), json!([[3, ["Bo", "old"], ["age"]]]));
    customer.confirm(None).assert_refused(409, "conflict", "bad rows");
    customer.patch(json!({"edits": age("52"), "revision": 1})).assert_refused(409, "conflict", "at revision 2");

    let edits = json!([age("52")[0], {"row": 9, "drop": true}]);
    let good = customer.change(json!({"edits": edits}));
    assert_eq!((&good["options"], &good["edits"]), (&json!({"map": ["Years:age"]}), &edits));
    assert_eq!((&good["can_confirm"], &good["report"]["unapplied_edits"]), (&json!(true), &json!([edits[1]])));
    // No route for jobs knows of it yet.
    for reply in
        [shop.get(&import.job().path("")), shop.get(&import.job().path("/rows")), shop.delete(&import.job().path(""))]
    {
        assert_eq!(reply.status, 404);
    }
    assert_eq!(shop.get("/v1/jobs").json()["jobs"], json!([]));
    customer.confirm(Some(2)).assert_refused(409, "conflict", "at revision 3");

    let seen = std::thread::scope(|scope| {
        let watcher = scope.spawn(|| shop.get(&import.path("?until=confirmed&wait=30")).json());
        assert_eq!(customer.confirm(Some(3)).json()["job_id"], import.id);
        watcher.join().unwrap()
    });
    assert_eq!((&seen["status"], &seen["job_id"]), (&json!("confirmed"), &json!(import.id)));
    let rows = json!([{"name": "Ada", "age": 36}, {"name": "Bo", "age": 52}, {"name": "Cy", "age": 41}]);
    assert_eq!(shop.rows_of(&import.job()), rows);
    for late in [customer.get(""), customer.confirm(None), customer.patch(json!({})), customer.put("", PEOPLE)] {
        assert_eq!(late.status, 401);
    }
    shop.post(&import.job().path("/reread"), "").assert_refused(409, "conflict", "not kept");
}

fn a_draft_outlives_its_server_and_the_retention_time(site: &Site) {
    let (key, server) = (site.key("shop", &[]), site.serve(&["--retention=1ms"]));
    let import = server.with(&key).import(mapped());
    import.on(&server).send(PEOPLE);
    // Once a later job has expired, so would the import's.
    let job = server.with(&key).submit("", PEOPLE);
    wait_for("a job to expire", || (server.with(&key).get(&job.path("")).status == 404).then_some(()));
    assert_eq!(import.on(&server).patch(json!({"edits": age("52")})).status, 202);
    drop(server);

    let server = site.serve(&["--lease=1s"]);
    let customer = import.on(&server);
    assert_eq!(customer.settled()["edits"], age("52"));
    assert_eq!(customer.confirm(Some(2)).status, 200);
    assert_eq!(server.with(&key).rows_of(&import.job())[1]["age"], 52);
}

fn two_tabs_never_confirm_rows_that_were_not_checked(site: &Site) {
    let (key, server, other) = (site.key("shop", &[]), site.serve(&[]), site.serve(&[]));
    let shop = server.with(&key);
    for _ in 0..20 {
        let (import, start) = (shop.import(mapped()), Barrier::new(2));
        let tabs = [import.on(&server), import.on(&other)];
        tabs[0].send(PEOPLE);
        tabs[0].change(json!({"edits": age("52")}));
        let (confirmed, spoilt) = std::thread::scope(|scope| {
            let spoil = scope.spawn(|| (start.wait(), tabs[1].patch(json!({"edits": age("bad")})).status).1);
            // It names no revision, and goes on for as long as the other change is being read.
            let is_being_read = |reply: &Reply| reply.text().contains("being read");
            start.wait();
            (
                wait_for("a verdict", || Some(tabs[0].confirm(None)).filter(|reply| !is_being_read(reply))).status,
                spoil.join().unwrap(),
            )
        });
        match (confirmed, spoilt) {
            (200, 401) => assert_eq!(shop.rows_of(&import.job())[1]["age"], 52),
            (409, 202) => assert_eq!(shop.get(&import.job().path("/rows")).status, 404),
            both => panic!("{both:?}"),
        }
    }
}

fn a_change_stops_the_reading_of_the_revision_before(site: &Site) {
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let shop = server.with(&key);
    let import = shop.import(json!({}));
    let (customer, stopped) = (import.on(&server), stop_next_worker(&server, &shop, ""));
    assert_eq!(customer.put("", "n\n1\n2\n").status, 202);
    assert_eq!(customer.get("?wait=1").json()["status"], "reading");
    customer.confirm(None).assert_refused(409, "conflict", "being read");
    customer.get("/review").assert_refused(409, "conflict", "being read");
    customer.change(json!({"edits": [{"row": 2, "drop": true}]}));
    wait_for("the first worker to be killed", || (!stopped.path("fd/3").exists()).then_some(()));
    assert_eq!(customer.confirm(Some(2)).status, 200);
    assert_eq!(shop.rows_of(&import.job()), json!([{"n": 2}]));
}

fn imports_are_listed_by_status_and_cursor(site: &Site) {
    let (key, foreign, server) = (site.key("shop", &[]), site.key("bank", &[]), site.serve(&[]));
    let shop = server.with(&key);
    let imports = [(); 4].map(|()| shop.import(json!({})));
    imports[1..].iter().for_each(|import| drop(import.on(&server).send(PEOPLE)));
    imports[2..].iter().for_each(|import| assert_eq!(import.on(&server).confirm(None).status, 200));
    let list = |query: &str| {
        let (mut ids, mut page) = (Vec::new(), shop.get(&format!("/v1/imports?limit=1&{query}")).json());
        loop {
            ids.extend(
                page["imports"].as_array().unwrap().iter().map(|import| import["id"].as_str().unwrap().to_owned()),
            );
            let Some(cursor) = page["next_cursor"].as_str() else { break };
            page = shop.get(&format!("/v1/imports?limit=1&{query}&cursor={cursor}")).json();
        }
        let mut places: Vec<_> =
            ids.iter().map(|id| imports.iter().position(|import| import.id == *id).unwrap()).collect();
        places.sort_unstable();
        places
    };
    let found = ["", "status=waiting", "status=reading", "status=review", "status=confirmed"].map(list);
    assert_eq!(found, [vec![0, 1, 2, 3], vec![0], vec![], vec![1], vec![2, 3]]);
    assert_eq!(server.with(&foreign).get("/v1/imports").json()["imports"], json!([]));
    shop.get("/v1/imports?status=done").assert_refused(400, "bad_request", "waiting or reading");
}

fn an_import_that_ends_leaves_nothing(site: &Site) {
    let (key, server) = (site.full_key("shop"), site.serve(&[]));
    let shop = server.with(&key);
    let used = |terms: Value| {
        let import = shop.import(terms);
        let customer = import.on(&server);
        drop((
            customer.send("n\n1\n"),
            customer.send(PEOPLE),
            customer.change(json!({"edits": [{"row": 2, "drop": true}]})),
        ));
        import
    };
    let (unused, draft, confirmed, collected) =
        (shop.import(json!({})), used(json!({})), used(json!({})), used(json!({})));
    [&confirmed, &collected].iter().for_each(|import| assert_eq!(import.on(&server).confirm(None).status, 200));
    let deleted = [
        shop.delete(&unused.path("")),
        server.with(&draft.token).delete(&draft.path("")),
        shop.delete(&confirmed.path("")),
        shop.delete(&collected.job().path("")),
    ];
    assert_eq!(deleted.map(|reply| reply.status), [204; 4]);
    let expiring = shop.import(json!({"expires_in": 2}));
    // A slow machine may find it expired already.
    assert!([202, 401].contains(&expiring.on(&server).put("", PEOPLE).status));
    shop.wait_for_metric("stored_bytes", 0);
    for import in [unused, draft, confirmed, collected, expiring] {
        let replies = [shop.get(&import.path("")), shop.get(&import.job().path("")), import.on(&server).get("")];
        assert_eq!(replies.map(|reply| reply.status), [404, 404, 401]);
    }
}

#[test]
fn only_the_latest_file_and_result_are_kept_and_the_file_goes_at_confirmation() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let import = server.with(&key).import(mapped());
    let customer = import.on(&server);
    customer.send(PEOPLE);
    customer.change(json!({"edits": age("52"), "options": {"tidy": "all", "decimal": ","}}));
    let replaced =
        customer.accepted(&customer.put("decimal=&header=true&filename=new.csv", "Name,Years\nDi,7\nEd,8\n"));
    assert_eq!((&replaced["edits"], &replaced["options"]), (&json!([]), &json!({"tidy": "all", "header": "true"})));
    assert_eq!(replaced["report"]["file"]["name"], "new.csv");
    wait_for("the earlier blobs to go", || (blobs(&site).len() == 2).then_some(()));
    assert_eq!(customer.confirm(None).status, 200);
    assert_eq!(blobs(&site).len(), 1);
}

#[test]
fn the_token_cannot_set_what_is_the_issuers() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let shop = server.with(&key);
    let import =
        shop.import(json!({"schema": people(), "options": {"map": "Years:age", "tidy": "none"}, "max_upload": 100}));
    let customer = import.on(&server);
    assert_eq!(customer.send(PEOPLE)["fixed_options"], json!({"map": "Years:age", "tidy": "none"}));
    let options = json!({
        "schema": people(), "on_bad_row": "skip", "max_bad_rows": 9, "nulls": "old", "limit": 1, "preview": 1, "columns": "name",
        "types": "text", "cast": "age:text", "active": "ignore", "fail_on": "any", "output": "csv", "row_numbers": true,
        "keep_upload": 9, "blank_rows": "keep", "format": "csv", "parser.x": 1, "tidy": "all", "map": "Name:age",
    });
    for (name, value) in options.as_object().unwrap() {
        customer.patch(json!({"options": {name: value}})).assert_refused(403, "forbidden", name);
    }
    customer.put("on_bad_row=skip", PEOPLE).assert_refused(403, "forbidden", "on_bad_row");
    let form = multipart(&[("schema", "s.json", b"{}"), ("file", "a.csv", b"a\n1\n")]);
    customer.client.send("PUT", &import.path("/file"), &[MULTIPART], form).assert_refused(403, "forbidden", "`schema`");
    customer.put("", PEOPLE.repeat(9)).assert_refused(413, "upload_too_large", "100");
    for (change, cause) in [
        (json!({"options": {"skip_rows": "x"}}), "skip_rows"),
        (json!({"options": {"colour": 1}}), "no option"),
        (json!({"options": {"table": "*"}}), "one table"),
        (json!({"edits": [{"row": 2}]}), "edit 1"),
        (json!({"edits": vec![json!({"row": 2, "drop": true}); 10_001]}), "over 10,000"),
        (json!({"options": {"table": vec!["x"; 20_000]}}), "over 64 KiB"),
        (json!([]), "no object"),
    ] {
        customer.patch(change).assert_refused(400, "bad_request", cause);
    }
    assert_eq!(customer.settled()["revision"], 1, "a refusal changes nothing");
    assert_eq!(customer.change(json!({"options": {"tidy": "none", "skip_footer": 2}}))["report"]["row_count"], 1);

    let locked = shop.import(json!({"options": {"edits": []}}));
    assert_eq!(locked.on(&server).send(PEOPLE)["may_edit"], false);
    locked.on(&server).patch(json!({"edits": []})).assert_refused(403, "forbidden", "edits");
}

#[test]
fn bad_rows_are_confirmed_only_as_far_as_the_issuer_skips_them() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let (shop, mut terms) = (server.with(&key), mapped());
    terms["options"] = json!({"map": "Years:age", "on_bad_row": "skip", "max_bad_rows": 1});
    terms["schema"]["minRows"] = 2.into();
    let import = shop.import(terms);
    let customer = import.on(&server);
    assert_eq!(customer.send(format!("{PEOPLE}Di,young\n"))["report"]["reject_count"], 2);
    assert_eq!(customer.confirm(None).status, 409);
    let too_few = customer.change(json!({"edits": [{"row": 5, "drop": true}, {"row": 2, "drop": true}]}));
    assert!(too_few["problem"]["detail"].as_str().unwrap().contains("minRows"));
    assert_eq!(customer.review("").as_array().unwrap().len(), 2, "the rows can still be mended");
    assert_eq!(customer.confirm(None).status, 409);
    customer.change(json!({"edits": [{"row": 5, "drop": true}]}));
    assert_eq!(customer.confirm(None).status, 200);
    assert_eq!(shop.rows_of(&import.job()), json!([{"name": "Ada", "age": 36}, {"name": "Cy", "age": 41}]));
    assert_eq!(shop.get(&import.job().path("/rejects")).json()["rejects"][0]["value"], "old");
}

#[test]
fn an_import_is_bounded_in_life_readings_and_stored_bytes() {
    let site = Site::new();
    let (key, json_only) = (site.key("shop", &[]), site.key("shop", &["--format=json"]));
    let server = site.serve(&["--max-import-life=1h", "--max-import-reads=2", "--max-stored=200KiB"]);
    let shop = server.with(&key);
    for (terms, cause) in [
        (json!({"expires_in": 3601}), "1 to 3600"),
        (json!({"options": {"table": "*"}}), "one table"),
        (json!({"options": {"keep_upload": 5}}), "keep_upload"),
        (json!({"schema": {"fields": []}}), "at least one field"),
        (json!({"read_rows": true}), "unknown field"),
    ] {
        shop.post("/v1/imports", terms.to_string()).assert_refused(400, "bad_request", cause);
    }
    let import = shop.import(json!({}));
    let customer = import.on(&server);
    customer.put("", "n\n".repeat(150_000)).assert_refused(503, "busy", "--max-stored");
    customer.send(PEOPLE);
    customer.change(json!({}));
    for reply in [customer.patch(json!({})), customer.put("", PEOPLE)] {
        reply.assert_refused(409, "conflict", "--max-import-reads");
    }
    assert_eq!(customer.confirm(None).status, 200);
    assert_eq!(server.with(&json_only).import(json!({})).on(&server).send(PEOPLE)["problem"]["code"], "forbidden");
}

#[test]
fn a_token_holds_only_two_uploads_open_and_can_still_read() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let import = server.with(&key).import(json!({}));
    let (path, token) = (import.path("/file"), &import.token);
    let head = format!(
        "PUT {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n"
    );
    let stalled = [(); 2].map(|()| server.open(&head));
    assert_eq!(stalled.each_ref().map(status_on), [100; 2]);
    import.on(&server).put("", PEOPLE).assert_refused(429, "busy", "too many requests open");
    assert_eq!(import.on(&server).settled()["status"], "waiting");
}

#[test]
fn a_page_on_a_listed_origin_may_use_the_tokens_routes_and_any_may_load_the_element() {
    const SHOP: &str = "https://shop.invalid";
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&["--cors-origins", SHOP]));
    let import = server.with(&key).import(json!({}));
    let allowed = |reply: &Reply| {
        reply.headers.get("access-control-allow-origin").map(|origin| origin.to_str().unwrap().to_owned())
    };
    for (method, rest) in [
        ("GET", ""),
        ("PATCH", ""),
        ("PUT", "/file"),
        ("GET", "/review"),
        ("GET", "/template"),
        ("POST", "/confirm"),
        ("DELETE", ""),
    ] {
        let preflight = |origin| {
            server.send(
                "OPTIONS",
                &import.path(rest),
                &[("origin", origin), ("access-control-request-method", method)],
                b"",
            )
        };
        assert!(preflight(SHOP).header("access-control-allow-methods").contains(method));
        assert_eq!(
            (allowed(&preflight(SHOP)).as_deref(), allowed(&preflight("https://other.invalid"))),
            (Some(SHOP), None)
        );
        let reply = server.with(&import.token).send(method, &import.path(rest), &[("origin", SHOP)], "");
        assert_eq!(
            reply.headers.get_all("access-control-allow-origin").iter().collect::<Vec<_>>(),
            [SHOP],
            "{method} {rest}"
        );
    }
    assert_eq!(allowed(&server.with(&key).send("GET", "/v1/imports", &[("origin", SHOP)], "")), None);
    assert_eq!(allowed(&server.get("/importer.js", &[("origin", "https://other.invalid")])).as_deref(), Some("*"));
}
