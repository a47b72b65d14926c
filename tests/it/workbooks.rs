//! The workbooks that rowgate writes. `tests/read_workbooks.py` has another reader look at their cells and formats.

use serde_json::json;

use crate::job_rows::{N_IS_AN_INTEGER, three_sheets};
use crate::support::*;

#[test]
fn a_table_comes_back_from_its_workbook_as_it_was() {
    let server = Server::start(&[]);
    let book = server.ingest("output=xlsx", ORDERS_CSV);
    assert_eq!(book.header("content-type"), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet");
    assert_eq!(server.ingest("", book.body).rows(), orders_rows());

    let texts =
        ["=1+1", "@SUM(A1)", "<r><t>x</t></r>", "_x0041_", " padded\t", "a\r\nb\u{1}", "007", "cmd|' /C calc'!A0"];
    let rows: Vec<_> = texts.iter().map(|text| json!({"=head": text})).collect();
    let book = server.ingest("output=xlsx", json!(rows).to_string());
    assert_eq!(server.ingest("header=true", book.body).rows(), json!(rows));
}

#[test]
fn a_table_that_is_too_large_for_a_sheet_is_refused_by_name() {
    let server = Server::start(&["--max-columns=20000", "--result-base=1GiB"]);
    let rows = |count: usize| format!("n\n{}", "1\n".repeat(count));
    let names: Vec<_> = (0..=16_384).map(|n| format!("c{n}")).collect();
    for (file, limit) in
        [(rows(1 << 20), "rows"), (names.join(","), "columns"), (format!("a\n{}\n", "x".repeat(32_768)), "cell")]
    {
        server.ingest("output=xlsx&header=true", file).assert_over(limit, "too large for xlsx");
    }
    let server = Server::start(&["--result-base=100KiB", "--result-per-byte=0"]);
    server.ingest("output=xlsx", rows(2000)).assert_over("result", "--result-base");
}

#[test]
fn a_jobs_bad_rows_are_whole_while_its_upload_is_kept_and_for_those_who_may_read_rows() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let (shop, file) = (server.with(&key), "n,unused\n1,a\n=x,b\n3,c\n");
    let book = |client: &Client, job: &Receipt, query: &str| {
        client.ended(job);
        client.get(&job.path(&format!("/rejects?output=xlsx{query}")))
    };
    let job = shop.submit(&format!("keep_upload=60&{N_IS_AN_INTEGER}"), file);
    let reply = book(&server.with(&job.token), &job, "");
    assert_eq!(reply.header("rowgate-reject-count"), "1");
    let why = "n: the value \"=x\" is not a whole number; write it like 42";
    assert_eq!(ingest("bad.xlsx", reply.body, &[]).rows(), json!([["=x", 3, why]]));
    book(&shop, &job, "&limit=1").assert_refused(400, "bad_request", "all the bad rows");
    book(&shop, &shop.submit(N_IS_AN_INTEGER, file), "").assert_refused(409, "conflict", "keep_upload");

    let job = shop.submit(&format!("keep_upload=60&table=*&on_bad_row=skip&{N_IS_AN_INTEGER}"), three_sheets());
    let (south, rejects) = (book(&shop, &job, "&table=South"), shop.get(&job.path("/rejects?table=South")).json());
    assert_eq!(ingest("bad.xlsx", south.body, &["--header"]).rows()[0][0], rejects["rejects"][0]["value"]);

    let ticket = crate::tickets::issue(&shop, json!({"options": {"keep_upload": 60}}));
    let job = server.with(&ticket.token).submit(N_IS_AN_INTEGER, file);
    book(&server.with(&job.token), &job, "").assert_refused(403, "forbidden", "read_rows");
}

#[test]
fn a_template_is_a_workbook_or_a_csv_that_its_schema_takes() {
    let folder = tempfile::tempdir().unwrap();
    let schema = json!({"fields": [{"name": "=name"}, {"name": "size", "constraints": {"enum": ["S, small", "L"]}}]})
        .to_string();
    let write =
        |name: &str| rowgate().args(["template", &schema, "-o"]).arg(folder.path().join(name)).output().unwrap();
    for name in ["empty.xlsx", "empty.csv"] {
        assert!(write(name).status.success());
        let answer =
            ingest(name, std::fs::read(folder.path().join(name)).unwrap(), &["--schema", &schema, "--fail-on=any"]);
        assert_eq!((answer.names(), answer.rows()), (vec!["=name", "size"], json!([])));
    }
    let refused = write("empty.parquet");
    assert!(refused.status.code() == Some(2) && String::from_utf8_lossy(&refused.stderr).contains(".xlsx or .csv"));
}
