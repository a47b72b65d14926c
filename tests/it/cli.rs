//! `rowgate ingest`: where it reads and writes, and its exit statuses.

use std::fs;
use std::io::Write;
use std::process::{Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("orders.csv"), ORDERS_CSV).unwrap();
    fs::write(folder.path().join("program.csv"), executable()).unwrap();
    folder
}

fn ingest_in(folder: &TempDir, arguments: &str) -> Output {
    rowgate().current_dir(folder).arg("ingest").args(arguments.split(' ')).output().unwrap()
}

#[test]
fn a_csv_and_a_workbook_come_back_typed_from_a_file_or_a_pipe() {
    for (name, content) in [("orders.csv", ORDERS_CSV.into()), ("orders.xlsx", orders_xlsx())] {
        let answer = ingest(name, &content, &[]);
        assert_eq!((answer.types(), &answer.json["rows"]), (ORDERS_TYPES.into(), &orders_rows()));

        let mut piped = rowgate().args(["ingest", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        piped.stdin.take().unwrap().write_all(&content).unwrap();
        let output = piped.wait_with_output().unwrap();
        assert_eq!((output.status.code(), ndjson(&output.stdout)), (Some(0), orders_rows()));
    }
}

#[test]
fn the_extension_picks_the_output_and_the_report_has_no_rows() {
    let folder = folder();
    let read = |name| fs::read(folder.path().join(name)).unwrap();
    let json = |name| serde_json::from_slice::<Value>(&read(name)).unwrap();
    for arguments in ["orders.csv -o rows.ndjson --report report.json", "orders.csv -o rows.json"] {
        let output = ingest_in(&folder, arguments);
        assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    }
    assert_eq!((ndjson(&read("rows.ndjson")), json("rows.json")["rows"].take()), (orders_rows(), orders_rows()));
    assert_eq!((json("report.json")["row_count"].as_u64(), json("report.json").get("rows")), (Some(2), None));
}

#[test]
fn a_refusal_leaves_the_output_file_as_it_was() {
    let folder = folder();
    fs::write(folder.path().join("rows.json"), "earlier").unwrap();
    assert_eq!(ingest_in(&folder, "program.csv -o rows.json").status.code(), Some(1));
    assert_eq!(fs::read_to_string(folder.path().join("rows.json")).unwrap(), "earlier");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
}

#[test]
fn the_exit_status_says_whose_fault_it_is() {
    let folder = folder();
    fs::write(folder.path().join("bad.csv"), "a,b\n1,2\n3,4\n5,6,7\n").unwrap();
    for (arguments, status, words) in [
        ("bad.csv --on-bad-row skip -o rows.json", 0, "skipped 1 bad row"),
        ("bad.csv", 1, "malformed"),
        ("program.csv", 1, "an executable"),
        ("missing.csv", 2, "cannot read missing.csv"),
        ("orders.csv --colour red", 2, "--colour"),
        ("orders.csv --skip-rows some", 2, "`skip_rows` cannot be"),
        ("orders.csv -o rows.what", 2, "cannot tell the output format"),
        ("orders.csv --parsers missing", 3, "cannot read the parsers"),
    ] {
        let output = ingest_in(&folder, arguments);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}
