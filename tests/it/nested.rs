//! `flatten`, and the inner types that `nested=native` infers. tests/read_nested.py has the formats that declare them.

use serde_json::{Value, json};

use crate::support::*;

fn read(lines: &[&str], flags: &[&str]) -> Answer {
    ingest("a.jsonl", lines.join("\n"), flags)
}

/// The inner types of a column with these values, and the values as they come back.
fn native(values: &[&str]) -> (Value, Value) {
    let lines: Vec<_> = values.iter().map(|value| format!(r#"{{"n": {value}}}"#)).collect();
    let mut answer = ingest("a.jsonl", lines.join("\n"), &["--nested=native"]);
    let values = answer.rows().as_array().unwrap().iter().map(|row| row[0].clone()).collect();
    (answer.json["columns"][0]["nested"].take(), values)
}

#[test]
fn objects_become_columns_where_their_key_stood() {
    let answer = read(
        &[
            r#"{"id": 1, "address": null, "tags": [{"a": 1}], "never": null}"#,
            r#"{"id": 2, "address": {"city": "Åre", "geo": {"lat": 63.4}}, "tags": []}"#,
            r#"{"id": 3, "address": {"since": "2024-03-01", "geo": {"lat": 1, "lon": null}, "city": "007"}}"#,
        ],
        &["--flatten"],
    );
    let names = ["id", "address.city", "address.geo.lat", "address.geo.lon", "address.since", "tags", "never"];
    assert_eq!(answer.names(), names);
    assert_eq!(answer.types(), ["int", "text", "float", "text", "date", "json", "text"]);
    assert_eq!(answer.rows()[2], json!([3, "007", 1.0, null, "2024-03-01", null, null]));
}

#[test]
fn flattening_loses_no_value() {
    let answer = read(&[r#"{"a": {"b": 1}, "a.b": 2}"#, r#"{"a": "unknown"}"#], &["--flatten"]);
    assert_eq!(answer.names(), ["a", "a.b", "a.b_2"]);
    assert_eq!(answer.rows(), json!([[null, 1, 2], ["unknown", null, null]]));
    let repeated = [r#"{"a": {"b": 1}}"#, r#"{"a": {"b": 2, "b": 3}}"#];
    read(&repeated, &["--flatten"]).assert_refused("malformed", "\"a.b\" comes twice");
    assert_eq!(read(&repeated, &["--flatten", "--on-bad-row=skip"]).rows(), json!([[1]]));
}

#[test]
fn a_late_key_or_type_holds_for_the_whole_file() {
    let mut lines = vec![r#"{"at": {"x": 1}, "all": [1], "z": 0}"#; 30_000];
    lines.push(r#"{"at": {"x": 0.5, "y": true}, "all": [0.5]}"#);
    let flat = read(&lines, &["--flatten", "--nested=native", "--limit=1"]);
    assert_eq!((flat.names(), flat.rows()), (vec!["at.x", "at.y", "all", "z"], json!([[1.0, null, [1.0], 0]])));
    let whole = read(&lines, &["--nested=native", "--limit=1"]);
    assert_eq!(whole.json["columns"][0]["nested"], "struct<x: float, y: bool>");
}

#[test]
fn a_schema_and_other_options_know_flattened_columns_by_their_names() {
    let lines = [r#"{"user": {"id": "7", "mail": "a@b.invalid"}}"#];
    let schema = r#"--schema={"fields": [{"name": "user.id", "type": "integer"}]}"#;
    assert_eq!(read(&lines, &["--flatten", schema]).rows(), json!([[7]]));
    assert_eq!(read(&lines, &["--flatten", "--cast=user.id:int", "--columns=user.id"]).rows(), json!([[7]]));
}

#[test]
fn inner_types_are_inferred_as_a_columns_are() {
    for (values, nested) in [
        (&["[1, null]", "[]", "null"][..], "list<int>"),
        (&[r#"{"a b": ["2024-03-01"]}"#, r#"{"a b": null}"#], r#"struct<"a b": list<date>>"#),
        (&[r#"["2024-03-01", "soon"]"#], "list<text>"),
        (&[r#"[1, "1", [2], {"a": null}]"#], "list<json>"),
        (&[r#"[1, "1", true]"#], "list<json>"),
        (&[r#"{"a": {}}"#], "struct<a: json>"),
        (&["[]"], "list<text>"),
    ] {
        let written: Value = values.iter().map(|value| serde_json::from_str::<Value>(value).unwrap()).collect();
        assert_eq!(native(values), (json!(nested), written));
    }
    let long = native(&["[0.12345678901234567891]"]);
    assert_eq!(long, (json!("list<decimal>"), json!([["0.12345678901234567891"]])));
    assert_eq!(native(&[r#"{"a": 1}"#, r#"{"b": 2}"#]).1, json!([{"a": 1, "b": null}, {"a": null, "b": 2}]));
}

#[test]
fn what_no_struct_or_list_could_hold_stays_json() {
    let many_keys: Vec<_> = (0..1001).map(|key| format!(r#"{{"user_{key}": 1}}"#)).collect();
    let many_keys: Vec<_> = many_keys.iter().map(String::as_str).collect();
    for values in [&["[1]", r#"{"a": 1}"#][..], &[r#"{"a": 1, "a": 2}"#], &["{}"], &many_keys] {
        assert_eq!(native(values).0, Value::Null, "{}", values[0]);
    }
    let deep = format!("{}1{}", "[".repeat(20), "]".repeat(20));
    let nested = format!("{}json{}", "list<".repeat(16), ">".repeat(16));
    assert_eq!(native(&[&deep]), (json!(nested), json!([serde_json::from_str::<Value>(&deep).unwrap()])));
}

#[test]
fn a_few_bytes_of_empty_objects_cannot_stand_for_gigabytes_of_nulls() {
    let wide: Value = (0..900).map(|key| (format!("key_{key}"), json!(1))).collect();
    let empties = |count| format!(r#"{{"n": [{}{{}}]}}"#, "{},".repeat(count));
    let first = json!({"n": [wide]}).to_string();
    read(&[&first, &empties(100_000)], &["--nested=native"]).assert_refused("limit_exceeded", "`nested=json`");
    let some = empties(99);
    let answer = read(&[&[&*first][..], &[&*some; 60]].concat(), &["--nested=native", "--limit=0"]);
    assert_eq!(answer.json["row_count"], 61, "{}", answer.json);
}

#[test]
fn joined_members_share_their_inner_types() {
    let members =
        [("1.jsonl", r#"{"n": {"a": [1]}}"#), ("2.jsonl", r#"{"n": {"b": true, "a": [0.5]}}"#), ("3.csv", "m\n1\n")];
    let join = |flag| ingest("a.zip", zipped(&members), &["--member=*", flag]);
    let answer = join("--nested=native");
    assert_eq!(answer.json["columns"][1]["nested"], "struct<a: list<float>, b: bool>");
    assert_eq!((&answer.rows()[0][1], &answer.rows()[2][1]), (&json!({"a": [1.0], "b": null}), &Value::Null));
    assert_eq!(join("--flatten").names(), ["_member", "n.a", "n.b", "m"]);
}

#[test]
fn a_formats_inner_types_survive_flattening() {
    let lines = r#"{"at": {"day": "2024-03-01", "code": "x", "sum": 0.12345678901234567891, "all": [1]}}"#;
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.jsonl"), lines).unwrap();
    let write = ["ingest", "a.jsonl", "--nested=native", "--output=parquet"];
    let parquet = rowgate().current_dir(&folder).args(write).output().unwrap().stdout;
    let answer = ingest("a.parquet", parquet, &["--flatten"]);
    assert_eq!(answer.types(), ["date", "text", "decimal", "json"]);
    assert_eq!(answer.rows(), json!([["2024-03-01", "x", "0.12345678901234567891", [1]]]));
}

#[test]
fn an_object_of_like_records_is_suggested_as_a_table() {
    let file = r#"{"u1": {"name": "Ann", "age": 30}, "u2": {"name": "Bo", "age": 41}, "u3": {"name": "Cy", "age": 5}}"#;
    let answer = ingest("a.json", file, &[]);
    assert_eq!(answer.names(), ["u1", "u2", "u3"]);
    let table = answer.json["suggestions"][0]["options"]["table"].as_str().unwrap();
    let chosen = ingest("a.json", file, &["--table", table]);
    assert_eq!((&chosen.rows()[1], &chosen.json["suggestions"]), (&json!(["u2", "Bo", 41]), &json!([])));
}
