//! What a warning or a refusal offers, and the options that it offers.

use serde_json::{Value, json};

use crate::support::{Answer, ingest, rowgate};

fn flags(remedy: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let options = remedy["options"].as_object().unwrap().iter();
    options.map(|(name, value)| format!("--{}={}", name.replace('_', "-"), text(value))).collect()
}

fn with_remedy(name: &str, file: &[u8], remedy: &Value) -> Answer {
    ingest(name, file, &flags(remedy).iter().map(String::as_str).collect::<Vec<_>>())
}

/// Each remedy of the warning must end that warning, and give these rows.
#[track_caller]
fn check_file(name: &str, file: &[u8], code: &str, rows: Value) {
    let warnings = ingest(name, file, &[]).json["warnings"].take();
    let warning = warnings.as_array().unwrap().iter().find(|warning| warning["code"] == code).expect(code);
    let read = |remedy| {
        let answer = with_remedy(name, file, remedy);
        assert!(!answer.warnings().contains(&code), "{remedy} leaves {code}");
        answer.rows()
    };
    assert_eq!(warning["remedies"].as_array().unwrap().iter().map(read).collect::<Value>(), rows);
}

#[track_caller]
fn check(text: &str, code: &str, rows: Value) {
    check_file("file.csv", text.as_bytes(), code, rows);
}

#[test]
fn a_doubt_about_a_column_offers_each_reading() {
    check("a;n\nx;-1.200\ny;-85\n", "assumed", json!([[["x", -1200], ["y", -85]], [["x", -1.2], ["y", -85.0]]]));
    check("a\tn\nx\t1,250\n", "ambiguous_number", json!([[["x", 1250]], [["x", 1.25]]]));
    check("d\n03/04/2024\n", "ambiguous_date", json!([[["2024-04-03"]], [["2024-03-04"]]]));
    check("d\n14/03/2567\n", "ambiguous_date", json!([[["2567-03-14"]]]));
    check("v\n7.1\n7.10\n", "assumed", json!([[["7.1"], ["7.10"]], [[7.1], [7.1]]]));
    check("n\n1\n2\nx\n", "mixed_types", json!([[[1], [2], [null]], [["1"], ["2"], ["x"]]]));
}

#[test]
fn a_doubt_about_the_layout_offers_each_reading() {
    check("Ada,Leeds\nAlan,York\n", "assumed", json!([[["Alan", "York"]], [["Ada", "Leeds"], ["Alan", "York"]]]));
    check("item,kg\nbolt,2\nTotal,2\n\nSource: us,\n", "totals_row", json!([[["bolt", 2]]]));
    check("a,flow\n,l/s\nx,4\n", "header_rows", json!([[["x", 4]], [[null, "l/s"], ["x", "4"]]]));
    check("n\n1\n\n3\n", "assumed", json!([[[1], [3]], [[1], [null], [3]]]));
    check("a,b,c\nx,1,2\n\nd,e,f\ny,3,4\n", "repeated_header", json!([[["x", 1, 2]], [["y", 3, 4]]]));
}

#[test]
fn a_refusal_offers_remedies_and_lists_what_it_found() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().set_name("Stock").unwrap().write_column(0, 0, ["day", "03/04/2024"]).unwrap();
    book.add_worksheet().set_name("Sites").unwrap().write_column(0, 0, ["site", "north"]).unwrap();
    let file = book.save_to_buffer().unwrap();
    let answer = ingest("file.xlsx", &file, &["--table=Staff"]);
    let refusal = answer.assert_refused("table_not_found", "Staff");
    assert_eq!(refusal["tables"][1], json!({"name": "Sites", "position": 2, "hidden": false, "selected": false}));
    assert_eq!(with_remedy("file.xlsx", &file, &refusal["remedies"][1]).rows(), json!([["north"]]));

    let answer = ingest("file.xlsx", &file, &["--fail-on=any"]);
    let refusal = answer.assert_refused("malformed", "other_tables");
    assert_eq!((&refusal["tables"][0]["selected"], flags(&refusal["remedies"][0]).len()), (&json!(true), 1));

    let bad = b"a,b\n1,2\n3,4,5\n";
    let remedy = ingest("file.csv", bad, &[]).assert_refused("malformed", "bad row")["remedies"][0].clone();
    assert_eq!(with_remedy("file.csv", bad, &remedy).rows(), json!([[1, 2]]));
    let open = b"a,b\n1,\"x\n2,y\n";
    let remedy = ingest("file.csv", open, &[]).assert_refused("malformed", "never closed")["remedies"][1].clone();
    assert_eq!(with_remedy("file.csv", open, &remedy).rows(), json!([[1, "\"x"], [2, "y"]]));
}

#[test]
fn no_new_warning_is_about_shape() {
    let text = "a;n\nx;1.200\ny;85\nTotal;1.285\n";
    assert_eq!(ingest("file.csv", text, &["--fail-on=shape"]).warnings(), ["totals_row", "assumed"]);
    ingest("file.csv", text, &["--fail-on=any"]).assert_refused("malformed", "totals_row");
}

#[test]
fn a_cast_types_one_column_and_rejects_what_does_not_fit() {
    let text = "zip;sum;paid;day\n007;1.200,50;yes;31.01.2024\n12;x;N;01.02.2024 00:00\n13;3;0;01.02.2024 09:30\n";
    let casts = ["--cast=zip:int", "--cast=sum:decimal", "--cast=paid:bool", "--cast=day:date"];
    let refused = ingest("file.csv", text, &casts);
    let rejects = refused.assert_refused("schema_mismatch", "is not a number")["rejects"].as_array().unwrap().iter();
    let places: Value = rejects.map(|reject| json!([reject["row"], reject["column"]])).collect();
    assert_eq!(places, json!([[3, "sum"], [4, "day"]]));
    let skipped = ingest("file.csv", text, &[&casts[..], &["--on-bad-row=skip"]].concat());
    assert_eq!(skipped.rows(), json!([[7, "1200.50", true, "2024-01-31"]]));
    ingest("file.csv", "a\tn\nx\t1,250\n", &["--cast=n:float"]).assert_refused("schema_mismatch", "set `decimal`");
    ingest("file.csv", "d\n03/04/2024\n", &["--cast=d:date"]).assert_refused("schema_mismatch", "set `date_order`");
    ingest("file.csv", text, &["--cast=Zip:int"]).assert_refused("schema_mismatch", "`cast` names");

    let late = format!("n\n{}2.125\nx\n", "1.5\n".repeat(20_000));
    let answer = ingest("file.csv", late, &["--cast=n:decimal", "--on-bad-row=skip", "--limit=1"]);
    assert_eq!((answer.rows(), &answer.json["reject_count"]), (json!([["1.500"]]), &json!(1)));
}

#[test]
fn rows_that_a_filter_hides_are_warned_of_or_left_out() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row_matrix(0, 0, [["sku", "cost", "bay"], ["K1", "a", "north"], ["K2", "b", "south"]]).unwrap();
    let north = rust_xlsxwriter::FilterCondition::new().add_list_filter("north");
    sheet.autofilter(0, 0, 2, 2).unwrap().filter_column(2, &north).unwrap().set_column_hidden(1).unwrap();
    let rows = json!([[["K1", "north"]], [["K1", "a", "north"], ["K2", "b", "south"]]]);
    check_file("file.xlsx", &book.save_to_buffer().unwrap(), "hidden_rows", rows);
}

#[test]
fn a_table_of_one_column_keeps_its_nulls_through_csv() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file.json");
    std::fs::write(&path, r#"[{"n": null}, {"n": 1}, {"n": null}, {"n": 3}, {"n": null}]"#).unwrap();
    let csv = rowgate().arg("ingest").arg(&path).args(["--output", "csv"]).output().unwrap().stdout;
    let answer = ingest("file.csv", csv, &[]);
    assert_eq!((answer.rows(), answer.warnings()), (json!([[null], [1], [null], [3], [null]]), vec![]));
}

#[test]
fn text_with_the_letters_of_a_pickle_is_read() {
    assert_eq!(ingest("file.csv", "class,note\ntRNA,transfer RNA.", &[]).rows(), json!([["tRNA", "transfer RNA."]]));
    ingest("file.csv", "cmath\nsqrt\n(I4\ntR.", &[]).assert_refused("unsupported_format", "pickle");
}
