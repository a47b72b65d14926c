//! `edits`: cells set, values replaced and rows dropped, before anything is typed.

use serde_json::{Value, json};

use crate::support::*;

const STOCK: &str = "Stock\n\nitem,count\nbolt,12\nnut,twelve\nwasher,7\nnut,n/a\n";

fn edited_as(name: &str, content: impl AsRef<[u8]>, edits: impl ToString, flags: &[&str]) -> Answer {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, edits.to_string()).unwrap();
    ingest(name, content, &[flags, &["--edits", file.path().to_str().unwrap()]].concat())
}

fn edited(content: &str, edits: impl ToString, flags: &[&str]) -> Answer {
    edited_as("stock.csv", content, edits, flags)
}

fn schema(schema: Value) -> String {
    format!("--schema={schema}")
}

#[test]
fn edits_come_before_typing_and_go_by_the_authors_row_numbers() {
    let edits = json!([
        {"row": 5, "column": "count", "value": "12"},
        {"row": 7, "drop": true},
        {"column": "item", "from": "nut", "to": "hex nut"},
        {"row": 6, "column": "count", "value": null},
    ]);
    let answer = edited(STOCK, edits, &[]);
    assert_eq!(answer.types(), ["text", "int"]);
    assert_eq!(answer.rows(), json!([["bolt", 12], ["hex nut", 12], ["washer", null]]));
    assert_eq!(answer.warnings(), ["skipped_rows"]);
}

#[test]
fn any_list_of_edits_gives_what_making_them_one_by_one_gives() {
    const WORDS: [&str; 4] = ["", "x", "y", "z"];
    let mut rng = fastrand::Rng::with_seed(19);
    for _ in 0..60 {
        let word = |rng: &mut fastrand::Rng| WORDS[rng.usize(..WORDS.len())];
        let mut rows: Vec<_> = (2..8_u32).map(|number| (number, [word(&mut rng), word(&mut rng)])).collect();
        let lines = rows.iter().map(|(number, [a, b])| format!("{number},{a},{b}\n"));
        let (file, mut edits) = (format!("n,a,b\n{}", lines.collect::<String>()), Vec::new());
        for _ in 0..rng.usize(1..12) {
            let (index, place, new) = (rng.usize(..rows.len()), rng.usize(..2), word(&mut rng));
            let (row, column, old) = (rows[index].0, ["a", "b"][place], rows[index].1[place]);
            edits.push(match rng.u8(..6) {
                0 if rows.len() > 1 => json!({"row": rows.remove(index).0, "drop": true}),
                0..3 => {
                    rows[index].1[place] = new;
                    json!({"row": row, "column": column, "value": new})
                }
                _ => {
                    rows.iter_mut().filter(|(_, cells)| cells[place] == old).for_each(|(_, cells)| cells[place] = new);
                    json!({"column": column, "from": old, "to": new})
                }
            });
        }
        let cell = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
        let expected: Value = rows.iter().map(|(number, [a, b])| json!([number, cell(a), cell(b)])).collect();
        assert_eq!(edited(&file, json!(edits), &["--header"]).rows(), expected, "{file}{}", json!(edits));
    }
}

#[test]
fn an_edit_that_matches_nothing_is_refused() {
    for (edit, cause) in [
        (json!({"row": 3, "column": "item", "value": "x"}), "a cell in row 3"),
        (json!({"row": 1, "drop": true}), "a row 1"),
        (json!({"row": 99, "drop": true}), "a row 99"),
        (json!({"row": 4, "column": "Item", "value": "x"}), "column \"Item\""),
        (json!({"column": "item", "from": "bol", "to": "x"}), "the value \"bol\""),
        // The edit before it has taken that value away.
        (json!({"column": "count", "from": "twelve", "to": "x"}), "the value \"twelve\""),
    ] {
        let answer = edited(STOCK, json!([{"row": 5, "column": "count", "value": 1}, edit]), &[]);
        assert!(answer.assert_refused("bad_request", cause)["detail"].as_str().unwrap().contains("edit 2"));
    }
    // A preview cannot know.
    assert_eq!(edited(STOCK, json!([{"row": 7, "drop": true}]), &["--preview=1"]).rows(), json!([["bolt", 12]]));
}

#[test]
fn edits_that_are_not_valid_are_refused_with_their_cause() {
    let many = json!(vec![json!({"row": 4, "drop": true}); 10_001]).to_string();
    let long = json!([{"row": 4, "column": "item", "value": "x".repeat(1 << 20)}]).to_string();
    for (edits, cause) in [
        ("{}", "send a JSON list"),
        ("[[4, \"item\", true]]", "edit 1 is no object"),
        (r#"[{"row": -1, "drop": true}]"#, "edit 1 is not valid"),
        (r#"[{"row": 4, "drop": true, "colour": 1}]"#, "unknown field"),
        (r#"[{"row": 4, "drop": false}]"#, "wrong members"),
        (r#"[{"row": 4, "column": "item"}]"#, "wrong members"),
        (r#"[{"row": 4, "column": "item", "value": "a", "to": "b"}]"#, "wrong members"),
        (r#"[{"row": 4, "column": "item", "value": ["a"]}]"#, "a list or an object"),
        (r#"[{"row": 4, "column": "item", "value": "\ud800"}]"#, "text that is not valid"),
        (&many, "over 10,000"),
        (&long, "over 1 MiB"),
    ] {
        edited(STOCK, edits, &[]).assert_refused("bad_request", cause);
    }
    let set = json!([{"row": 4, "column": "item", "value": "x".repeat(100)}]);
    edited(STOCK, &set, &["--max-cell=64"]).assert_refused("bad_request", "--max-cell");
    edited(STOCK, &set, &["--table=*"]).assert_refused("bad_request", "for one table");
    edited_as("all.zip", zipped(&[("a.csv", STOCK)]), &set, &["--member=*.csv"])
        .assert_refused("bad_request", "name one member");
}

#[test]
fn text_is_read_by_the_files_marks_and_a_json_number_by_none() {
    let fields = json!({"fields": [{"name": "k"}, {"name": "price", "type": "number", "decimalChar": ",", "groupChar": ".", "scale": 3}]});
    let edits = r#"[{"row": 2, "column": "price", "value": "1.500"}, {"row": 3, "column": "price", "value": 1.500},
        {"row": 4, "column": "price", "value": 12345678901234567890.125}, {"row": 4, "column": "k", "value": true}]"#;
    let answer = edited("k;price\na;x\nb;x\nc;x\n", edits, &[&schema(fields)]);
    assert_eq!(answer.rows(), json!([["a", "1500.000"], ["b", "1.500"], ["true", "12345678901234567890.125"]]));
}

#[test]
fn under_a_schema_an_edit_names_a_field_and_is_held_to_it() {
    let fields = json!({
        "fields": [{"name": "id", "type": "integer", "aliases": ["No."], "constraints": {"unique": true}}, {"name": "country"}, {"name": "vat"}],
        "rules": [{"require": "vat", "when": {"country": ["DE"]}}],
    });
    let (file, flag) = ("country,No.\nDE,1\nSE,1\nSE,3,\n", schema(fields));
    // The file has no column for `vat`.
    let edits = json!([{"row": 2, "column": "vat", "value": "DE123"}, {"row": 3, "column": "id", "value": "2"}]);
    assert_eq!(edited(file, edits, &[&flag]).rows(), json!([[1, "DE", "DE123"], [2, "SE", null], [3, "SE", null]]));
    let answer = edited(file, json!([{"row": 2, "drop": true}, {"row": 3, "column": "id", "value": "3"}]), &[&flag]);
    assert_eq!(answer.assert_refused("schema_mismatch", "is in row 3 too")["row"], 4);
}

#[test]
fn a_row_that_does_not_fit_can_be_dropped_and_leaves_no_warning() {
    let file = "item,count\nbolt,1\nnut,2,3\nwasher\npin,4\n";
    let answer = edited(file, json!([{"row": 3, "drop": true}, {"row": 4, "drop": true}]), &["--fail-on=any"]);
    assert_eq!(answer.rows(), json!([["bolt", 1], ["pin", 4]]));
    edited(file, json!([{"row": 3, "column": "count", "value": "2"}]), &[])
        .assert_refused("bad_request", "only be dropped");
    // In a table of one column, a dropped row is no blank one.
    let answer = edited(
        "n\n1\n2\n\n4\n\n6\n",
        json!([{"row": 3, "drop": true}, {"row": 6, "drop": true}]),
        &["--blank-rows=keep"],
    );
    assert_eq!(answer.rows(), json!([[1], [null], [4], [6]]));
}

#[test]
fn a_workbooks_cell_is_found_by_its_text_and_a_record_by_its_number() {
    let edits = json!([{"column": "day", "from": "2024-03-02", "to": "2024-04-02"}, {"column": "price", "from": "", "to": "3"}]);
    let rows = edited_as("orders.xlsx", orders_xlsx(), edits, &[]).rows();
    assert_eq!(rows[1], json!([2, 3.0, false, "2024-04-02", "bo@shop.invalid"]));
    let edits = json!([{"row": 1, "column": "b", "value": 5}, {"row": 2, "drop": true}]);
    let records = r#"[{"a": 1}, {"a": 2}, {"a": 3, "b": 4}]"#;
    assert_eq!(edited_as("a.json", records, edits, &[]).rows(), json!([[1, 5], [3, 4]]));
}

#[test]
fn a_late_edit_changes_the_type_of_the_whole_column() {
    let file: String = ["n,m\n".into()].into_iter().chain((2..30_000).map(|n| format!("{n},{n}\n"))).collect();
    let edits = json!([{"row": 25_000, "column": "m", "value": "0.5"}, {"row": 3, "drop": true}, {"column": "n", "from": "2", "to": "1"}]);
    let answer = edited(&file, edits, &["--limit=2"]);
    assert_eq!((answer.types(), answer.rows()), (vec!["int", "float"], json!([[1, 2.0], [4, 4.0]])));
    assert_eq!(answer.json["row_count"], 29_997);
}

#[test]
fn a_column_that_appears_far_down_is_never_filled_in_part() {
    let file = format!("{}{{\"a\": 1, \"z\": 5}}\n", "{\"a\": 1}\n".repeat(600_000));
    let read =
        |edit: Value, flags: &[&str]| edited_as("late.jsonl", &file, json!([edit]), &[flags, &["--limit=1"]].concat());
    let fill = json!({"column": "z", "from": "", "to": "x"});
    for edit in [fill.clone(), json!({"row": 1, "column": "z", "value": "x"})] {
        read(edit, &[]).assert_refused("bad_request", "matched nothing");
    }
    assert_eq!(read(json!({"column": "z", "from": "5", "to": "x"}), &[]).types(), ["int", "text"]);
    let filled = read(fill, &[&schema(json!({"fields": [{"name": "a"}, {"name": "z"}]}))]);
    assert_eq!((filled.rows(), &filled.json["columns"][1]["nulls"]), (json!([["1", "x"]]), &json!(0)));
}

#[test]
fn a_long_replacement_for_every_cell_meets_a_limit() {
    let file = format!("a,b\n{}", "1,x\n".repeat(100_000));
    let edits = json!([{"column": "b", "from": "x", "to": "y".repeat(500_000)}]);
    assert_eq!(edited(&file, edits, &[]).assert_refused("limit_exceeded", "limit")["limit"], "result");
}

#[test]
fn edits_are_a_part_of_a_form_that_a_job_keeps_and_a_ticket_cannot_bring() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let shop = server.with(&key);
    let form =
        |edits: Value| multipart(&[("edits", "e.json", edits.to_string().as_bytes()), ("file", "n.csv", b"n\n1\nx\n")]);
    let (mend, drop) = (json!([{"row": 3, "column": "n", "value": 2}]), json!([{"row": 3, "drop": true}]));
    let post = |client: &Client, path, edits: &Value| {
        client.send("POST", path, &[MULTIPART, ("idempotency-key", "k")], form(edits.clone()))
    };
    assert_eq!(post(&shop, "/v1/ingest", &mend).rows(), json!([{"n": 1}, {"n": 2}]));
    post(&shop, "/v1/jobs", &json!([{}])).assert_refused(400, "bad_request", "edit 1");
    shop.post("/v1/ingest?edits=[]", "n\n1\n").assert_refused(400, "bad_request", "multipart");

    let job = post(&shop, "/v1/jobs?keep_upload=60", &mend).receipt();
    assert_eq!(shop.rows_of(&job), json!([{"n": 1}, {"n": 2}]));
    post(&shop, "/v1/jobs?keep_upload=60", &drop).assert_refused(409, "conflict", "Idempotency-Key");
    let reread = |query| shop.rows_of(&shop.post(&job.path(query), "").receipt());
    assert_eq!(reread("/reread?types=text"), json!([{"n": "1"}, {"n": "2"}]));
    assert_eq!(reread("/reread?edits="), json!([{"n": "1"}, {"n": "x"}]));

    let ticket = crate::tickets::issue(&shop, json!({}));
    post(&server.with(&ticket.token), "/v1/jobs", &mend).assert_refused(403, "forbidden", "`edits`");
    let ticket = crate::tickets::issue(&shop, json!({"options": {"edits": drop}}));
    assert_eq!(shop.rows_of(&server.with(&ticket.token).submit("", "n\n1\nx\n")), json!([{"n": 1}]));
}
