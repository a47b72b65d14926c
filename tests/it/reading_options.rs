//! The options that steer reading.

use serde_json::json;

use crate::support::{Answer, ingest};

fn read(text: &str, flags: &[&str]) -> Answer {
    ingest("file.csv", text, flags)
}

#[test]
fn header_and_skips_count_rows_as_a_spreadsheet_does() {
    let text = "Title\n\na,b\n\"1\n\",2\n3,4\n\nTotal,6\n\n";
    assert_eq!(read(text, &["--skip-rows=2", "--skip-footer=2"]).rows(), json!([[1, 2], [3, 4]]));
    assert!(read(text, &["--skip-rows=2", "--skip-footer=1"]).warnings().is_empty());
    assert_eq!(read(text, &["--skip-rows=3", "--skip-footer=3", "--header=false"]).rows(), json!([[1, 2]]));
    assert_eq!(read("1,2\n3,4\n", &["--header"]).names(), ["1", "2"]);
    assert_eq!(read(text, &["--row-numbers"]).rows()[1], json!([5, "3", 4]));
    assert_eq!(read("_row\n1\n", &["--row-numbers"]).names(), ["_row", "_row_2"]);
    let long = format!("n\n{}", "1\n".repeat(100_000));
    assert_eq!(read(&long, &["--skip-footer=70000", "--limit=0"]).json["row_count"], 30_000);
}

#[test]
fn given_marks_settle_what_the_file_does_not() {
    let text = "n\td\n1,250\t03/04/05\n";
    assert_eq!(read(text, &["--decimal=,", "--date-order=dmy"]).rows(), json!([[1.25, "2005-04-03"]]));
    assert_eq!(read(text, &["--thousands=,", "--date-order=ymd"]).rows(), json!([[1250, "2003-04-05"]]));
    assert_eq!(read("n\td\n1 250\tx\n", &["--thousands=none"]).types(), ["text", "text"]);
    assert_eq!(read("d\n13/04/2024\n", &["--date-order=mdy"]).warnings(), ["mixed_types"]);
    read(text, &["--decimal=,", "--thousands=,"]).assert_refused("bad_request", "the same mark");
}

#[test]
fn given_dialects_are_obeyed() {
    assert_eq!(read("a;b,c\n1;2,3\n", &["--delimiter=,"]).names(), ["a;b", "c"]);
    assert_eq!(read("a,b\n\"x,y\n", &["--quote=none"]).rows(), json!([["\"x", "y"]]));
    assert_eq!(read("a,b\n%note\nx, y\n", &["--comment=%", "--skip-space=false"]).rows(), json!([["x", " y"]]));
    assert_eq!(ingest("file.csv", b"a\n\xA3\n", &["--encoding=windows-1250"]).rows(), json!([["Ł"]]));
    read("a\n", &["--encoding=klingon"]).assert_refused("bad_request", "no encoding");
}

#[test]
fn nulls_and_types() {
    assert_eq!(read("a,b\n-999,x\n5, ? \n", &["--nulls=-999", "--nulls=?"]).rows(), json!([[null, "x"], [5, null]]));
    assert_eq!(read("a,b\n 1.50 ,NA\n2,\n", &["--types=text"]).rows(), json!([[" 1.50 ", "NA"], ["2", null]]));
}

#[test]
fn bad_rows_become_rejects_on_request() {
    let text = "a,b\n1,2\n3,4,extra\n5,\"open\n7,8\n";
    let answer = read(text, &["--on-bad-row=skip"]);
    assert_eq!(
        (answer.rows(), answer.warnings(), &answer.json["reject_count"]),
        (json!([[1, 2], [7, 8]]), vec!["bad_rows"], &json!(2))
    );
    let rejects = answer.json["rejects"].as_array().unwrap().iter();
    let rejects: Vec<_> = rejects.map(|reject| json!([reject["row"], reject["code"], reject["value"]])).collect();
    assert_eq!(rejects, [json!([3, "extra_values", "extra"]), json!([4, "bad_row", "\"open"])]);
    assert_eq!(
        read(text, &["--on-bad-row=skip", "--max-bad-rows=1"]).assert_refused("malformed", "max_bad_rows")["reject_count"],
        2
    );
}

#[test]
fn fail_on_turns_a_warning_into_a_refusal() {
    let text = "a,d\n1\n2,03/04/2024\n";
    assert_eq!(read(text, &["--fail-on=shape"]).assert_refused("malformed", "short_row")["row"], 2);
    assert_eq!(read(text, &["--fail-on=ambiguous_date"]).assert_refused("malformed", "date_order")["column"], "d");
    assert_eq!(read(text, &["--fail-on=mixed_types"]).status, 0);
}

#[test]
fn limit_covers_the_whole_file_and_preview_does_not() {
    let text = format!("n\n{}2.5\n", "1\n".repeat(50_000));
    let limited = read(&text, &["--limit=2"]);
    assert_eq!(
        (limited.rows(), &limited.json["row_count"], &limited.json["complete"]),
        (json!([[1.0], [1.0]]), &json!(50_001), &json!(true))
    );
    let preview = read(&format!("{text}\"never closed\n"), &["--preview=2"]);
    assert_eq!(
        (preview.rows(), &preview.json["row_count"], &preview.json["complete"]),
        (json!([[1], [1]]), &json!(null), &json!(false))
    );
    assert_eq!(read("n\n1\n", &["--preview=5"]).json["complete"], true);
}

#[test]
fn big_ints_are_strings_for_the_whole_column() {
    let text = format!("a,b\n{}9007199254740993,9007199254740992\n", "1,1\n".repeat(20_000));
    let rows = read(&text, &["--big-ints=string"]).rows();
    assert_eq!((&rows[0], &rows[20_000]), (&json!(["1", 1]), &json!(["9007199254740993", 9_007_199_254_740_992_i64])));
}
