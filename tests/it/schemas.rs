//! Table Schemas: matching headers, casting cells, and reporting the rows that do not fit.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::support::*;

const SKIP: &str = "--on-bad-row=skip";

fn under(schema: &Value, name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Answer {
    ingest(name, content, &[&["--schema", &schema.to_string()], flags].concat())
}

fn csv(schema: &Value, content: &str, flags: &[&str]) -> Answer {
    under(schema, "table.csv", content, flags)
}

fn people() -> Value {
    json!({"fields": [
        {"name": "id", "type": "integer", "constraints": {"required": true}},
        {"name": "full_name", "title": "Customer", "aliases": ["Kunde"]},
    ]})
}

/// The row, column and code of each reject listed.
fn faults(document: &Value) -> Value {
    document["rejects"]
        .as_array()
        .unwrap()
        .iter()
        .map(|each| json!([each["row"], each["column"], each["code"]]))
        .collect()
}

#[test]
fn headers_match_by_name_title_alias_or_map_however_they_are_written() {
    for (content, flags) in [
        ("id,full_name\n1,Ann\n", &[][..]),
        ("ID, Full Name \n1,Ann\n", &[]),
        ("FULL-NAME,Id\nAnn,1\n", &[]),
        ("id,customer\n1,Ann\n", &[]),
        ("kunde,id\nAnn,1\n", &[]),
        ("No: 1,Who\n1,Ann\n", &["--map=No: 1:id", "--map=who:full_name"]),
        ("1,Ann\n", &["--header=false"]),
    ] {
        let answer = csv(&people(), content, flags);
        assert_eq!(answer.json["rows"], json!([{"id": 1, "full_name": "Ann"}]), "{content:?}: {}", answer.json);
        assert_eq!((answer.names(), answer.warnings()), (vec!["id", "full_name"], vec![]), "{content:?}");
    }
    csv(&people(), "id\n1\n", &["--map=id:nope"]).assert_refused("bad_request", "\"nope\"");
}

#[test]
fn the_header_is_found_below_titles_as_wide_as_the_table() {
    let answer = csv(&people(), "Report,March\nRegion,North\n\nid,Customer\n1,Ann\nx,Bo\n", &[SKIP]);
    assert_eq!((answer.rows(), faults(&answer.json)), (json!([[1, "Ann"]]), json!([[6, "id", "type"]])));
    assert!(answer.warnings().contains(&"skipped_rows"));
}

#[test]
fn two_columns_for_one_field_are_refused_unless_one_is_the_better_match() {
    let content = "id,Customer,Kunde\n1,Ann,Bo\n";
    csv(&people(), content, &[]).assert_refused("schema_mismatch", "both match the field \"full_name\"");
    csv(&people(), "id,id\n1,2\n", &[]).assert_refused("schema_mismatch", "both match the field \"id\"");
    assert_eq!(csv(&people(), content, &["--map=Kunde:full_name"]).rows(), json!([[1, "Bo"]]));
    assert_eq!(csv(&people(), "id,Customer,full_name\n1,Ann,Bo\n", &[]).rows(), json!([[1, "Bo"]]));
}

#[test]
fn missing_columns_are_null_or_refused_and_extra_ones_are_dropped() {
    let answer = csv(&people(), "secret,id,other\nx,1,y\n", &[]);
    assert_eq!((answer.rows(), answer.warnings()), (json!([[1, null]]), vec!["dropped_columns", "missing_columns"]));
    assert_eq!(answer.json["warnings"][0]["count"], 2);
    let answer = csv(&people(), "idd,Customer\n1,Ann\n", &[SKIP]);
    assert_eq!(answer.assert_refused("schema_mismatch", "The nearest to \"id\" is \"idd\"")["column"], "id");
    answer.assert_refused("schema_mismatch", "\"Customer\"");
}

#[test]
fn each_fields_match_allows_its_own_headers() {
    let files = ["a,b\n1,2\n", "b,a\n1,2\n", "a,b,c\n1,2,3\n", "a\n1\n", "a,c\n1,2\n", "c,d\n1,2\n"];
    for (rule, expected) in [
        ("exact", [true, false, false, false, false, false]),
        ("equal", [true, true, false, false, false, false]),
        ("subset", [true, true, true, false, false, false]),
        ("superset", [true, true, false, true, false, false]),
        ("partial", [true, true, true, true, true, false]),
    ] {
        let schema = json!({"fields": [{"name": "a"}, {"name": "b"}], "fieldsMatch": rule});
        let codes = files.map(|content| csv(&schema, content, &[]).json["code"].take());
        assert_eq!(codes, expected.map(|is_read| json!((!is_read).then_some("schema_mismatch"))), "{rule}");
    }
}

#[test]
fn money_is_exact_and_never_rounded() {
    let schema = json!({"fields": [{"name": "sum", "type": "number", "precision": 20, "scale": 2, "bareNumber": false,
        "decimalChar": ",", "groupChar": ".", "constraints": {"minimum": -0.1}}]});
    let content =
        "n;sum\n1;123.456.789.012.345.678,91 €\n2;-0,1\n3;1,005\n4;1.5\n5;(5)\n6;-0,11\n7;1234567890123456789\n";
    let answer = csv(&schema, content, &[SKIP]);
    assert_eq!((answer.types(), answer.rows()), (vec!["decimal"], json!([["123456789012345678.91"], ["-0.10"]])));
    let expected = [(4, "type"), (5, "type"), (6, "type"), (7, "minimum"), (8, "type")];
    assert_eq!(faults(&answer.json), json!(expected.map(|(row, code)| (row, "sum", code))));
}

#[test]
fn marks_and_units_never_change_a_number() {
    let schema = json!({"fields": [
        {"name": "n", "type": "integer", "constraints": {"minimum": 1.0}},
        {"name": "sum", "type": "number", "scale": 2, "groupChar": ",", "bareNumber": false}]});
    let answer = csv(&schema, "n;sum\n1;–5\n2;0,123\n3;0E-8\n4;1e-400\n5;$1,000\n", &[SKIP]);
    assert_eq!((answer.rows(), &answer.json["reject_count"]), (json!([[3, "0.00"], [5, "1000.00"]]), &json!(3)));
}

fn orders() -> Value {
    json!({"primaryKey": "id", "fields": [
        {"name": "email", "format": "email"},
        {"name": "id", "type": "string"},
        {"name": "price", "type": "number", "scale": 2},
        {"name": "paid", "type": "boolean"},
        {"name": "day", "type": "date"},
    ]})
}

#[test]
fn every_format_gives_the_same_rows() {
    let lines: String = orders_rows().as_array().unwrap().iter().map(|row| format!("{row}\n")).collect();
    let expected = json!([
        ["ann@shop.invalid", "1", "2.50", true, "2024-03-01"],
        ["bo@shop.invalid", "2", null, false, "2024-03-02"]
    ]);
    for (name, content) in [("o.csv", ORDERS_CSV.into()), ("o.xlsx", orders_xlsx()), ("o.jsonl", lines.into_bytes())] {
        let answer = under(&orders(), name, content, &[]);
        assert_eq!(answer.rows(), expected, "{name}");
        assert_eq!(answer.types(), ["text", "text", "decimal", "bool", "date"], "{name}");
    }
}

#[test]
fn a_key_first_seen_late_still_feeds_its_field() {
    let early = "{\"id\": 1}\n".repeat(100_000);
    let answer = under(&people(), "late.jsonl", early + "{\"id\": 2, \"Kunde\": \"Ann\", \"x\": 1}\n", &[]);
    let rows = answer.rows();
    assert_eq!((&rows[0], &rows[100_000]), (&json!([1, null]), &json!([2, "Ann"])));
    assert_eq!(answer.warnings(), ["dropped_columns"]);
    under(&people(), "none.jsonl", "{\"Kunde\": \"Ann\"}\n{\"Kunde\": \"Bo\"}\n", &[SKIP])
        .assert_refused("schema_mismatch", "no column for \"id\"");
}

#[test]
fn a_refusal_lists_the_first_hundred_cells_and_the_total() {
    let schema = json!({"fields": [{"name": "a", "type": "integer"}, {"name": "b", "constraints": {"maxLength": 3}}]});
    let answer = csv(&schema, &format!("a,b\n1,ok\n{}", format!("x,{}\n", "y".repeat(500)).repeat(150)), &[]);
    let problem = answer.assert_refused("schema_mismatch", "150 bad rows with 300 faults");
    let expected: Vec<_> = (3..53).flat_map(|row| [(row, "a", "type"), (row, "b", "max_length")]).collect();
    assert_eq!((faults(problem), &problem["reject_count"]), (json!(expected), &json!(150)));
    assert_eq!(problem["rejects"][0]["message"], "the value \"x\" is not a whole number; write it like 42");
    assert!(problem["rejects"][1]["value"].as_str().unwrap().chars().count() <= 101);
}

#[test]
fn rows_and_rejects_add_up_across_batches() {
    const ROWS: usize = 150_000;
    let schema = json!({"primaryKey": "id", "fields": [
        {"name": "id", "type": "integer"}, {"name": "n", "type": "integer", "constraints": {"maximum": 5}}]});
    let (mut content, mut good) = ("id,n\n".to_owned(), Vec::new());
    for id in 0..ROWS {
        match id % 97 {
            1 => writeln!(content, "x,9"),
            2 => writeln!(content, "{id},9"),
            3 => writeln!(content, "0,1"),
            4 => writeln!(content, "{id},1,extra"),
            5 => writeln!(content, ",1"),
            _ => {
                good.push([id + 2, id, 1]);
                writeln!(content, "{id},1")
            }
        }
        .unwrap();
    }
    let bad = ROWS - good.len();
    let answer = csv(&schema, &content, &[SKIP, "--row-numbers=true", &format!("--max-bad-rows={bad}")]);
    assert!(answer.rows() == json!(good), "other rows came back");
    assert_eq!((&answer.json["row_count"], &answer.json["reject_count"]), (&json!(good.len()), &json!(bad)));
    assert_eq!(answer.warnings(), ["bad_rows"]);
    csv(&schema, &content, &[SKIP, &format!("--max-bad-rows={}", bad - 1)])
        .assert_refused("schema_mismatch", "`max_bad_rows`");
}

#[test]
fn the_rejects_file_has_them_all_and_runs_no_formula() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rejects.csv");
    let content = format!("id,Customer\n{}", "=1+1,Ann\n@SUM(A1),Bo\n".repeat(60));
    for (flags, status) in [(&[][..], 1), (&[SKIP, "--formulas=keep"], 0)] {
        assert_eq!(csv(&people(), &content, &[flags, &["--rejects", path.to_str().unwrap()]].concat()).status, status);
        let written = std::fs::read_to_string(&path).unwrap();
        let lines: Vec<_> = written.lines().collect();
        assert_eq!((lines.len(), lines[0]), (121, "row,column,value,code,message"));
        assert!(lines[1].starts_with("2,id,\"'=1+1\",type,"), "{}", lines[1]);
        assert!(lines[120].starts_with("121,id,\"'@SUM(A1)\",type,"), "{}", lines[120]);
        std::fs::remove_file(&path).unwrap();
    }
}

#[test]
fn an_inferred_schema_gives_the_same_rows() {
    let server = Server::start(&[]);
    let european = "n;sum;day;at;code;note\n1.000;1.234,5;31/01/2024;2024-03-01T10:00:00+02:00;007;NA\n\
        NA;2,25;01/02/2024;2024-03-01T11:00:00Z;008;x\n";
    let others = "ok,exact,at,time,day\nTRUE,0.12345678901234567891,2024-03-01 10:00,9:30,1 March 2024\n\
        false,2,2024-03-02 11:00,10:15,2 March 2024\n";
    let lines = "{\"a\": \"\", \"b\": [1], \"c\": {\"d\": 1}}\n{\"a\": \"x\", \"b\": [], \"c\": null}\n{\"a\": null}\n";
    for content in [ORDERS_CSV.into(), orders_xlsx(), european.into(), others.into(), lines.into()] {
        let schema = server.ingest("output=schema", &content).body;
        let form = multipart(&[("schema", "s.json", &schema), ("file", "upload", &content)]);
        let enforced = server.post("/v1/ingest", &[MULTIPART], &form[..]).rows();
        assert_eq!(enforced, server.ingest("", &content).rows(), "{}", String::from_utf8_lossy(&schema));
    }
}

#[test]
fn columns_picks_and_orders_with_or_without_a_schema() {
    let flags = ["--columns=Paid", "--columns=price"];
    assert_eq!(ingest("o.csv", ORDERS_CSV, &flags).rows(), json!([[true, 2.5], [false, null]]));
    assert_eq!(csv(&orders(), ORDERS_CSV, &flags).rows(), json!([[true, "2.50"], [false, null]]));
    ingest("o.csv", ORDERS_CSV, &["--columns=prise"]).assert_refused("schema_mismatch", "\"price\" is the nearest");
}

#[test]
fn a_server_takes_a_schema_as_a_part_or_by_name() {
    let (folder, schema, content) = (tempfile::tempdir().unwrap(), people().to_string(), "Kunde,ID\nAnn,1\n");
    let (file, config) = (folder.path().join("people.json"), folder.path().join("rowgate.toml"));
    std::fs::write(&file, &schema).unwrap();
    std::fs::write(&config, "[schemas]\npeople = 'people.json'\n").unwrap();
    let server = Server::start(&["--config", config.to_str().unwrap()]);
    let expected = json!([{"id": 1, "full_name": "Ann"}]);
    let form = multipart(&[("file", "p.csv", content.as_bytes()), ("schema", "s.json", schema.as_bytes())]);
    assert_eq!(server.post("/v1/ingest", &[MULTIPART], &form[..]).rows(), expected);
    assert_eq!(server.ingest("schema=people", content).rows(), expected);
    server.post("/v1/ingest?schema=people", &[MULTIPART], &form[..]).assert_refused(400, "bad_request", "keep one");
    // A request never names a file.
    server.ingest(&format!("schema={}", file.display()), content).assert_refused(400, "bad_request", "no schema");
}

#[test]
fn what_would_not_be_enforced_is_refused_by_name() {
    let with = |keyword: &str, value: Value| json!({"fields": [{"name": "a", keyword: value}]});
    for (schema, name) in [
        (json!({"fields": [{"name": "a"}], "foreignKeys": [{"fields": "a"}]}), "`foreignKeys`"),
        (json!({"fields": [{"name": "a"}], "primaryKey": "b"}), "`primaryKey`"),
        (with("categories", json!("x")), "`categories`"),
        (with("type", json!("geopoint")), "`geopoint`"),
        (with("format", json!("binary")), "\"binary\""),
        (with("scale", json!(2)), "`scale`"),
        (with("constraints", json!({"jsonSchema": {}})), "`jsonSchema`"),
        (with("constraints", json!({"minimum": 1})), "`minimum`"),
        (with("constraints", json!({"pattern": "(?=a)a"})), "linear time"),
        (with("constraints", json!({"pattern": r"\w{1,500}"})), "`pattern` is too large"),
    ] {
        csv(&schema, "a\n1\n", &[]).assert_refused("bad_request", name);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, with("description", json!("x".repeat(1 << 20))).to_string()).unwrap();
    ingest("a.csv", "a\n1\n", &["--schema", file.path().to_str().unwrap()]).assert_refused("bad_request", "over 1 MiB");
}

#[test]
fn what_unique_remembers_is_bounded() {
    let content = (0..1_000_000).fold("a\n".to_owned(), |content, n| content + &n.to_string() + "\n");
    let read = |kind: &str, unique: bool| {
        let schema = json!({"fields": [{"name": "a", "type": kind, "constraints": {"unique": unique}}]});
        csv(&schema, &content, &["--max-memory=16MiB", "--limit=1"])
    };
    assert_eq!(read("string", true).assert_refused("limit_exceeded", "`unique`")["limit"], "memory");
    assert_eq!(read("string", false).json["row_count"], 1_000_000);
    // Consecutive integers are remembered as one run.
    assert_eq!(read("integer", true).json["row_count"], 1_000_000);
}
