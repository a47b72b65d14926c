//! `POST /v1/ingest`: the ways in, the ways out, and what is turned away.

use std::net::Shutdown;

use serde_json::json;
use sha2::{Digest, Sha256};
use ureq::SendBody;

use crate::support::*;

#[test]
fn a_csv_and_a_workbook_come_back_typed_however_they_are_sent() {
    let server = Server::start(&[]);
    for (format, content) in [("csv", ORDERS_CSV.into()), ("xlsx", orders_xlsx())] {
        let name = format!("orders.{format}");
        let path = format!("/v1/ingest?filename={name}");
        let raw = server.post(&path, &[("content-type", "application/x-www-form-urlencoded")], &content[..]);
        let chunked = server.post(&path, &[], SendBody::from_reader(&mut &content[..]));
        for reply in [raw, chunked, server.ingest_form(&name, &content)] {
            assert_eq!(reply.rows(), orders_rows());
            let (result, sha256) = (reply.json(), format!("{:x}", Sha256::digest(&content)));
            assert_eq!(
                result["file"],
                json!({"name": name, "format": format, "bytes": content.len(), "sha256": sha256})
            );
            let types: Vec<_> = result["columns"].as_array().unwrap().iter().map(|column| &column["type"]).collect();
            assert_eq!(types, ORDERS_TYPES);
            assert_eq!(result["warnings"], json!([]));
        }
    }
    assert!(!server.log_with("xlsx\" bytes").contains("orders"), "a file's name is never logged");
}

#[test]
fn a_large_form_with_a_late_change_of_type_is_read_whole() {
    let content = format!("n,padding\n{}x,y\n", format!("1,{}\n", "p".repeat(100)).repeat(50_000));
    let rows = Server::start(&[]).ingest_form("late.csv", content).rows();
    assert_eq!((rows.as_array().unwrap().len(), &rows[0]["n"], &rows[50_000]["n"]), (50_001, &json!("1"), &json!("x")));
}

#[test]
fn accept_picks_the_output_and_headers_sum_up_the_report() {
    let server = Server::start(&[]);
    let accept = [("accept", "application/json;q=0.5, application/x-ndjson")];
    let reply = server.post("/v1/ingest?on_bad_row=skip", &accept, "a,b\n1,2\n3,4\n5,6\n7\n8,9,10\n");
    assert_eq!(ndjson(&reply.body)[3], json!({"a": 7, "b": null}));
    for (name, value) in [
        ("content-type", "application/x-ndjson"),
        ("rowgate-row-count", "4"),
        ("rowgate-reject-count", "1"),
        ("rowgate-warnings", "short_row,bad_rows"),
        ("x-content-type-options", "nosniff"),
        ("cache-control", "no-store"),
    ] {
        assert_eq!(reply.header(name), value);
    }
    assert_eq!(server.post("/v1/ingest?output=json", &accept, ORDERS_CSV).rows(), orders_rows());
}

#[test]
fn bad_files_and_requests_are_told_why() {
    let (server, workbook) = (Server::start(&[]), orders_xlsx());
    server.ingest_form("orders.csv", executable()).assert_refused(415, "unsupported_format", "an executable");
    server.ingest_form("orders.xlsx", &workbook[..workbook.len() / 2]).assert_refused(422, "malformed", "zip");
    server.ingest("", "").assert_refused(422, "empty", "no bytes");
    let late_fault = format!("a,b\n{}1,2,3\n", "1,2\n".repeat(50_000));
    assert_eq!(server.ingest("output=ndjson", late_fault).assert_refused(422, "malformed", "bad row")["row"], 50_002);
    server.ingest("colour=red", ORDERS_CSV).assert_refused(400, "bad_request", "no option \"colour\"");
    server.ingest("header=maybe", ORDERS_CSV).assert_refused(400, "bad_request", "`header` cannot be");
    let brotli = server.post("/v1/ingest", &[("content-encoding", "br")], ORDERS_CSV);
    brotli.assert_refused(415, "unsupported_format", "Content-Encoding");
    server.get("/v1/ingest", &[]).assert_refused(405, "method_not_allowed", "Allow");
    server.get("/nowhere", &[]).assert_refused(404, "not_found", "/v1/ingest");
    server.assert_serves();
}

#[test]
fn claims_are_checked_against_the_bytes() {
    let server = Server::start(&[]);
    server.ingest_form("orders.pdf", ORDERS_CSV).assert_refused(415, "format_mismatch", "a PDF, but the file is csv");
    let as_type = |media_type| server.post("/v1/ingest", &[("content-type", media_type)], ORDERS_CSV);
    as_type("image/png").assert_refused(415, "format_mismatch", "image/png");
    assert_eq!(as_type("application/vnd.ms-excel").header("rowgate-warnings"), "");
    server.ingest("format=xlsx", ORDERS_CSV).assert_refused(415, "format_mismatch", "demands xlsx");
    for reply in [server.ingest_form("orders.xlsx", ORDERS_CSV), server.ingest_form("orders.csv", orders_xlsx())] {
        assert_eq!((reply.rows(), reply.header("rowgate-warnings")), (orders_rows(), "format_differs"));
    }
    assert_eq!(server.ingest("", "BMI,age\n21.5,40\n").rows(), json!([{"BMI": 21.5, "age": 40}]));
}

#[test]
fn the_upload_limit_holds_to_the_byte_with_or_without_a_length() {
    let server = Server::start(&["--max-upload=1KiB"]);
    let each_way = |content: String| {
        let chunked = server.post("/v1/ingest", &[], SendBody::from_reader(&mut content.as_bytes()));
        [chunked, server.ingest("", &content), server.ingest_form("a.csv", &content)]
    };
    assert_eq!(each_way("1\n".repeat(512)).map(|reply| reply.status), [200; 3]);
    for reply in each_way("1\n".repeat(512) + "1") {
        assert_eq!(reply.assert_refused(413, "upload_too_large", "--max-upload")["limit"], "upload");
    }
    let waiting = "POST /v1/ingest HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: 1025\r\n\r\n";
    assert_eq!(status_on(&server.open(waiting)), 413, "refused before the body is asked for");
}

#[test]
fn a_form_must_hold_one_whole_file_and_little_else() {
    let server = Server::start(&[]);
    let file = ("file", "a.csv", ORDERS_CSV.as_bytes());
    let whole = multipart(&[file]);
    for (body, cause) in [
        (multipart(&[]), "no part named `file`"),
        (multipart(&[file, file]), "\"file\" too many"),
        (multipart(&[("other", "a.csv", b"1")]), "\"other\" too many"),
        (whole[..whole.len() - 20].into(), "not valid"),
        (vec![b'x'; 4 << 20], "too much beside"),
    ] {
        server.post("/v1/ingest", &[MULTIPART], &body[..]).assert_refused(400, "bad_request", cause);
    }
}

#[test]
fn half_an_upload_is_never_read_as_a_file() {
    let server = Server::start(&["--upload-timeout=300ms"]);
    assert_eq!(status_on(&server.begin_ingest("", 100, "n\n1\n")), 408);
    let server = Server::start(&[]);
    let cut_off = server.begin_ingest("", 100, "n\n1\n");
    cut_off.shutdown(Shutdown::Write).unwrap();
    assert_eq!(status_on(&cut_off), 400);
}

#[cfg(target_os = "linux")]
#[test]
fn an_answer_that_nobody_reads_is_given_up() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(&["--download-timeout=2s", "--temp-dir", folder.path().to_str().unwrap()]);
    // The long name is repeated in every row, so the answer outgrows the sockets' buffers.
    let content = format!("{}\n{}", "n".repeat(1000), "1\n".repeat(30_000));
    let stream = server.begin_ingest("", content.len(), &content);
    assert_eq!(status_on(&stream), 200);
    let holds_a_file = || {
        let mut descriptors = std::fs::read_dir(format!("/proc/{}/fd", server.id())).unwrap().flatten();
        descriptors.any(|entry| entry.path().read_link().is_ok_and(|file| file.starts_with(folder.path())))
    };
    wait_for("the result to be dropped", || (!holds_a_file()).then_some(()));
}

#[test]
fn without_a_key_only_programs_on_this_machine_are_served() {
    let server = Server::start(&[]);
    for (header, cause) in [
        (("host", "rebound.invalid"), "another host"),
        (("host", "127.0.0.1.rebound.invalid"), "another host"),
        (("origin", "http://page.invalid"), "another site"),
        (("origin", "http://127.0.0.1:1"), "another site"),
        (("origin", "null"), "another site"),
        (("x-forwarded-for", "client.invalid"), "a proxy"),
        (("forwarded", "for=client.invalid"), "a proxy"),
    ] {
        server.post("/v1/ingest", &[header], ORDERS_CSV).assert_refused(403, "forbidden", cause);
    }
    for request in [
        "GET /healthz HTTP/1.1\r\nHost: localhost\r\nHost: rebound.invalid\r\n\r\n",
        "GET /healthz HTTP/1.1\r\nHost: rebound.invalid@localhost\r\n\r\n",
        "GET http://rebound.invalid/healthz HTTP/1.1\r\nHost: localhost\r\n\r\n",
    ] {
        assert_eq!(status_on(&server.open(request)), 403, "{request}");
    }
    assert_eq!(server.get("/healthz", &[("origin", &format!("http://{}", server.address))]).status, 200);
    assert_eq!(server.get("/healthz", &[("host", "[::1]:8080")]).status, 200);
}
