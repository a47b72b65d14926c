//! Schemas that clean as well as check: defaults, synonyms, rounding, rules, and help with matching.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::support::*;

fn read(schema: Value, name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Answer {
    ingest(name, content, &[&["--on-bad-row=skip", "--schema", &schema.to_string()], flags].concat())
}

fn csv(schema: Value, text: &str) -> Answer {
    read(schema, "file.csv", text, &[])
}

/// Each reject's row, code and message.
fn rejects(answer: &Answer) -> Vec<String> {
    let line =
        |it: &Value| format!("{} {} {}", it["row"], it["code"].as_str().unwrap(), it["message"].as_str().unwrap());
    answer.json["rejects"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_default_fills_what_is_missing_and_a_synonym_becomes_its_value() {
    let schema = json!({"missingValues": ["", {"value": "?", "label": "unknown"}], "fields": [
        {"name": "land", "synonyms": {"US": ["United States", "USA"]}, "categories": [{"value": "US", "label": "x"}, "DE"]},
        {"name": "size", "type": "integer", "default": 1, "synonyms": {"12": ["dozen", "0"]}},
        {"name": "plan", "default": "free", "constraints": {"required": true}},
    ]});
    let text = "land,size\nUSA,dozen\n United States ,0\nDE,?\nusa,3\n";
    let answer = csv(schema.clone(), text);
    assert_eq!(answer.rows(), json!([["US", 12, "free"], ["US", 12, "free"], ["DE", 1, "free"]]));
    assert_eq!(rejects(&answer), [r#"5 enum the value "usa" is not one of US, DE"#]);
    assert!(answer.warnings().contains(&"missing_columns"));
    assert_eq!(read(schema, "file.csv", text, &["--tidy=text"]).rows()[3], json!(["US", 3, "free"]));
}

#[test]
fn a_long_default_costs_no_more_than_the_same_text_in_the_file() {
    let schema = json!({"fields": [{"name": "n"}, {"name": "pad", "default": "x".repeat(50_000)}]});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, schema.to_string()).unwrap();
    let flags = ["--limit=1", "--columns=n", "--schema", file.path().to_str().unwrap()];
    let answer = ingest("file.csv", format!("n\n{}", "a\n".repeat(20_000)), &flags);
    assert_eq!((answer.rows(), &answer.json["row_count"]), (json!([["a"]]), &json!(20_000)));
}

#[test]
fn places_are_rounded_only_on_request_and_noise_always() {
    let schema = |round| json!({"fields": [{"name": "sum", "type": "number", "scale": 2, "round": round}, {"name": "n", "type": "integer"}]});
    assert_eq!(csv(schema(true), "sum,n\n1.005,1\n-1.005,2\n").rows(), json!([["1.01", 1], ["-1.01", 2]]));
    let mut book = Workbook::new();
    let sheet = book.add_worksheet().write_row(0, 0, ["sum", "n"]).unwrap();
    sheet.write_row_matrix(1, 0, [[0.1 + 0.2, 4.35 * 100.0], [2.674_999_999_999_999_4, 1.0], [1.0, 1.5]]).unwrap();
    let file = book.save_to_buffer().unwrap();
    assert_eq!(read(schema(false), "file.xlsx", &file, &[]).rows(), json!([["0.30", 435]]));
    assert_eq!(read(schema(true), "file.xlsx", &file, &[]).rows(), json!([["0.30", 435], ["2.68", 1]]));
}

#[test]
fn rules_hold_between_the_fields_of_a_row() {
    let day = |name| json!({"name": name, "type": "date", "format": "%d/%m/%Y"});
    let schema = json!({
        "fields": [day("start"), day("end"), {"name": "land"}, {"name": "vat", "type": "integer"},
            {"name": "paid", "type": "number", "scale": 2}, {"name": "due", "type": "integer"}],
        "rules": [{"check": ["end", ">=", "start"]}, {"require": "vat", "when": {"land": ["DE", "FR"]}},
            {"check": ["paid", "<=", "due"], "message": "More was paid than was due"}],
    });
    let text = "start,end,land,vat,paid,due\n01/03/2024,01/03/2024,US,,5.00,5\n02/03/2024,01/03/2024,DE,1,-5.01,-5\n,01/03/2024,FR,,5.01,5\n,,DE,x,,\n";
    let expected = [
        r#"3 rule the value "01/03/2024" must be no earlier than that of "start" ("02/03/2024")"#,
        r#"4 rule the value is missing, and is needed where "land" is "FR""#,
        "4 rule More was paid than was due",
        r#"5 type the value "x" is not a whole number; write it like 42"#,
    ];
    assert_eq!(rejects(&csv(schema, text)), expected);
}

#[test]
fn a_duplicate_names_the_earlier_row() {
    let schema = json!({"uniqueKeys": [["a", "b"]], "fields": [{"name": "id", "constraints": {"unique": true}}, {"name": "a"}, {"name": "b"}]});
    let answer = csv(schema.clone(), "id,a,b\nK1,x,y\nK2,x,\nK3,x,\nK2,x,y\n");
    assert_eq!(
        rejects(&answer),
        [r#"5 unique the value "K2" is in row 3 too"#, r#"5 unique the value "x, y" is the key of row 2 too"#]
    );
    // So many that a checker remembers the later ones.
    let many: String = (0..400_000).chain([5, 399_000]).map(|id| format!("K{id},x,\n")).collect();
    let answer = read(schema, "file.csv", format!("id,a,b\n{many}"), &["--limit=1"]);
    assert_eq!(
        rejects(&answer),
        [
            r#"400002 unique the value "K5" is in row 7 too"#,
            r#"400003 unique the value "K399000" is in row 399,002 too"#
        ]
    );
}

#[test]
fn too_few_good_rows_are_a_mismatch() {
    let schema = json!({"minRows": 2, "fields": [{"name": "n", "type": "integer"}]});
    csv(schema.clone(), "n\n1\nx\n").assert_refused("schema_mismatch", "1 good row");
    assert_eq!(read(schema, "file.csv", "n\n1\n2\n", &["--preview=1"]).rows(), json!([[1]]));
}

#[test]
fn a_keyword_that_cannot_be_kept_is_refused() {
    let two = json!([{"name": "a", "type": "date"}, {"name": "b"}]);
    for (schema, cause) in [
        (json!({"fields": [{"name": "a", "type": "integer", "default": "x"}]}), "`default`"),
        (json!({"fields": [{"name": "a", "synonyms": {"x": ["z"], "y": ["z"]}}]}), "for two values"),
        (json!({"fields": [{"name": "a", "type": "number", "round": true}]}), "needs a `scale`"),
        (json!({"fields": [{"name": "a", "categories": ["x"], "constraints": {"enum": ["y"]}}]}), "not among"),
        (json!({"fields": two, "uniqueKeys": [["a", "c"]]}), "no field"),
        (json!({"fields": two, "rules": [{"check": ["a", "<", "b"]}]}), "cannot be compared"),
        (json!({"fields": two, "rules": [{"check": ["a", "~", "a"]}]}), "not enforced"),
        (json!({"fields": two, "rules": [{"require": "a"}]}), "with a `when`"),
        (json!({"fields": two, "rules": vec![json!({"check": ["a", "=", "a"]}); 101]}), "over 100"),
    ] {
        csv(schema, "a,b\n1,2\n").assert_refused("bad_request", cause);
    }
}

#[test]
fn headers_match_without_punctuation_and_a_map_takes_a_repeat_or_a_position() {
    let schema = || json!({"fields": [{"name": "first_name"}, {"name": "numero"}, {"name": "price"}]});
    let answer = csv(schema(), "First Name*,Número,Price $,Price €\nAda,7,1,2\n");
    assert_eq!(
        (answer.rows(), answer.warnings()),
        (json!([["Ada", "7", null]]), vec!["dropped_columns", "missing_columns"])
    );
    let maps = ["--map=Name_2:first_name", "--map=Name:numero", "--map=#3:price"];
    let answer = read(schema(), "file.csv", "Name,Name,Name\nx,y,z\n", &maps);
    assert_eq!((answer.rows(), answer.warnings()), (json!([["y", "x", "z"]]), vec![]));
    let answer = read(schema(), "file.csv", "first_name,numero,price\nx,y,z\n", &["--map=Prize:price"]);
    assert!(answer.json["warnings"][0]["message"].as_str().unwrap().starts_with("`map` names \"Prize\""));
}

#[test]
fn a_near_match_is_offered_and_never_taken() {
    let schema = json!({"fields": [{"name": "id"}, {"name": "email", "constraints": {"required": true}}]});
    let answer = csv(schema, "ID,Town,Work email,Emial\n1,Alby,a@b.invalid,\n2,Alby,,\n");
    let matching = &answer.assert_refused("schema_mismatch", "no column for")["matching"];
    let fields = json!([{"name": "id", "header": "ID", "candidates": []}, {"name": "email", "header": null, "candidates": ["Emial", "Work email"]}]);
    assert_eq!(
        (&matching["fields"], &matching["headers"][1]),
        (&fields, &json!({"name": "Town", "position": 2, "samples": ["Alby"]}))
    );
}

#[test]
fn the_only_table_that_matches_is_read() {
    let book = |headers: &[&str]| {
        let mut book = Workbook::new();
        for header in headers {
            book.add_worksheet().write_column(0, 0, [*header, "K1", "K2"]).unwrap();
        }
        read(json!({"fields": [{"name": "sku"}]}), "file.xlsx", book.save_to_buffer().unwrap(), &[])
    };
    let answer = book(&["note", "town", "sku"]);
    assert_eq!((answer.rows(), answer.warnings()), (json!([["K1"], ["K2"]]), vec!["other_tables"]));
    assert_eq!(answer.json["read_as"]["table"], "Sheet3");
    assert_eq!(
        book(&["note", "sku", "sku"]).assert_refused("schema_mismatch", "note")["remedies"][1]["label"],
        "Read \"Sheet3\""
    );
    book(&["note", "town"]).assert_refused("schema_mismatch", "note");
}

#[test]
fn map_with_no_field_leaves_out_a_column_whatever_its_name() {
    let schema = r#"--schema={"fields": [{"name": "id"}, {"name": "note"}]}"#;
    let read = |file, map| ingest("a.csv", file, &[schema, map]);
    for map in ["--map=Note:", "--map=note:", "--map=#2:"] {
        assert_eq!(read("id,Note\na,private\n", map).rows(), json!([["a", null]]), "{map}");
    }
    // That also settles which of two columns with one name is meant.
    assert_eq!(read("id,note,note\na,old,new\n", "--map=#2:").rows(), json!([["a", "new"]]));
    ingest("a.csv", "id\na\n", &["--map=id:"]).assert_refused("bad_request", "no field of a `schema`");
}
