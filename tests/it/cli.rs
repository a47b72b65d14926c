//! The commands in pipes and scripts: where they read and write, their exit statuses, and their completions.

use std::fs;
use std::io::Write;
use std::process::{Command, Output, Stdio};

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
fn a_refusal_takes_the_place_of_an_earlier_report() {
    let folder = folder();
    for (file, code) in [("orders.csv", Value::Null), ("program.csv", "unsupported_format".into())] {
        ingest_in(&folder, &format!("{file} --report report.json"));
        let report: Value = serde_json::from_slice(&fs::read(folder.path().join("report.json")).unwrap()).unwrap();
        assert_eq!(report["code"], code);
    }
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
        ("orders.csv --report -", 2, "give /dev/stdout"),
        ("orders.csv --rejects .", 2, "it is a folder"),
        ("orders.csv --parsers missing", 3, "cannot read the parsers"),
    ] {
        let output = ingest_in(&folder, arguments);
        assert_eq!((output.status.code(), output.stdout.len()), (Some(status), 0), "{output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(words), "{output:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = folder();
    for arguments in [
        "--help",
        "ingest orders.csv",
        "ingest orders.csv --output parquet",
        "ingest orders.csv -o /dev/stdout --report /dev/stdout",
        "key list --data-dir data",
        "parser list",
        "parser compile",
        "parser new dbf",
        "parser check csv orders.csv",
        "parser fuzz csv orders.csv --runs 1",
        "completions zsh",
    ] {
        let (_, closed) = std::io::pipe().unwrap();
        let output = rowgate().current_dir(&folder).args(arguments.split(' ')).stdout(closed).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}: {output:?}");
    }
}

#[test]
fn bash_completes_commands_flags_and_words_but_nothing_hidden() {
    let folder = folder();
    let script = rowgate().args(["completions", "bash"]).output().unwrap().stdout;
    fs::write(folder.path().join("script"), script).unwrap();
    let ask = r#"source ./script; COMP_WORDS=(rowgate "$@"); COMP_CWORD=$#
        _rowgate rowgate "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"; echo "${COMPREPLY[*]}""#;
    for (typed, offered) in [
        ("in", "ingest"),
        ("_", ""),
        ("--v", "--version"),
        ("key re", "revoke"),
        ("ingest --skip-r", "--skip-rows"),
        ("ingest --output p", "parquet"),
        ("parser check --date-order ", "auto dmy mdy ymd"),
    ] {
        let output = Command::new("bash").current_dir(&folder).args(["-c", ask, "-"]).args(typed.split(' ')).output();
        assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), format!("{offered}\n"), "{typed}");
    }
}
