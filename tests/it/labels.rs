//! The labels of columns and of their codes, on their way from a parser to the report.

use serde_json::{Value, json};

use crate::support::*;

fn column(name: &str) -> String {
    code::note(json!({"note": "columns", "columns": [{"name": name, "label": format!("About {name}")}]}))
}

fn codes(label: &str) -> String {
    code::note(json!({"note": "value_labels", "labels": [["1", label], ["2", "Other"]]}))
}

fn records(format: &str) -> String {
    code::note(json!({"note": "table", "format": format, "layout": "records"}))
}

fn survey(format: &str, label: &str) -> String {
    [records(format), column("a"), codes(label), column("b"), code::row(b"1")].concat()
}

fn labels(report: &Value) -> Value {
    let columns = report["columns"].as_array().unwrap().iter();
    columns.map(|column| json!([column["name"], column["label"], column["value_labels"]["1"]])).collect()
}

#[test]
fn labels_follow_their_columns() {
    let parsers = Parsers::with(&[("own", &survey("own", "Agree"))]);
    let read = |flags: &[&str]| labels(&ingest("a.own", "x", &[&[&*parsers.flag()], flags].concat()).json);
    let (a, b) = (json!(["a", "About a", "Agree"]), json!(["b", "About b", null]));
    assert_eq!(read(&[]), json!([a, b]));
    assert_eq!(read(&["--columns=b", "--columns=a", "--row-numbers"]), json!([["_row", null, null], b, a]));
    let schema = r#"--schema={"fields": [{"name": "b"}, {"name": "A", "type": "integer"}]}"#;
    assert_eq!(read(&[schema]), json!([b, ["A", "About a", "Agree"]]));
}

#[test]
fn joined_members_that_disagree_on_a_code_are_warned_of() {
    let parsers = Parsers::with(&[("one", &survey("one", "Agree")), ("two", &survey("two", "Disagree"))]);
    let join = |second| ingest("a.zip", zipped(&[("a.one", "x"), (second, "x")]), &[&parsers.flag(), "--member=*"]);
    assert_eq!(join("b.one").warnings(), [""; 0]);
    let answer = join("b.two");
    assert_eq!((answer.warnings(), &labels(&answer.json)[1]), (vec!["assumed"], &json!(["a", "About a", "Agree"])));
}

#[test]
fn labels_past_the_bound_are_left_out_and_the_report_says_so() {
    let until_full = "(local.set $row (i32.add (local.get $row) (i32.const 1)))
        (br_if $again (i32.lt_u (local.get $row) (i32.const 30000)))";
    let body = [records("own"), column("a"), format!("(loop $again {} {until_full})", codes("Agree")), column("b")];
    let parsers = Parsers::with(&[("own", &body.concat())]);
    let report = ingest("a.own", "x", &[&parsers.flag()]).json;
    assert_eq!(
        (labels(&report), &report["labels_cut"]),
        (json!([["a", "About a", null], ["b", null, null]]), &json!(true))
    );
}

#[test]
fn a_token_that_may_not_read_rows_gets_no_value_labels() {
    let (site, parsers) = (Site::new(), Parsers::with(&[("own", &survey("own", "Agree"))]));
    let (key, server) = (site.key("shop", &[]), site.serve(&[&parsers.flag()]));
    for read_rows in [true, false] {
        let ticket = crate::tickets::issue(&server.with(&key), json!({"read_rows": read_rows}));
        server.with(&ticket.token).post("/v1/jobs?labels=true", "x").assert_refused(403, "forbidden", "labels");
        let job = server.with(&ticket.token).submit("filename=a.own", "x");
        let seen = server.with(&job.token).ended(&job).to_string();
        assert_eq!((seen.contains("About a"), seen.contains("Agree")), (true, read_rows), "{seen}");
    }
}
