//! The rules of docs/reading.md, each with the values that it must give.

use serde_json::{Value, json};

use crate::support::{Answer, ingest};

fn read(text: &str) -> Answer {
    ingest("file.csv", text, &[])
}

/// Reads `cells` as the one column under test, and checks its type, values and warnings.
#[track_caller]
fn column(cells: &[&str], kind: &str, values: Value, warnings: &[&str]) {
    let lines: String = cells.iter().map(|cell| format!("x\t{cell}\n")).collect();
    let answer = ingest("file.csv", format!("key\tvalue\n{lines}"), &[]);
    let found: Value = answer.rows().as_array().unwrap().iter().map(|row| row[1].clone()).collect();
    assert_eq!((answer.types()[1], found, answer.warnings()), (kind, values, warnings.to_vec()), "{cells:?}");
}

#[track_caller]
fn stays_text(cells: &[&str], warnings: &[&str]) {
    column(cells, "text", json!(cells), warnings);
}

#[test]
fn numbers() {
    column(&["1", " -20 ", "9223372036854775807"], "int", json!([1, -20, i64::MAX]), &[]);
    column(&["1", "2.5", ".5", "+1.5", "−3", "1e-3"], "float", json!([1.0, 2.5, 0.5, 1.5, -3.0, 0.001]), &[]);
    column(&["1.5", "1e5", "NaN", "-inf"], "float", json!([1.5, 100000.0, "NaN", "-Infinity"]), &[]);
    column(&["99999999999999.99", "0.5"], "decimal", json!(["99999999999999.99", "0.50"]), &[]);
    column(
        &["1703500000123.456", "0.30000000000000004"],
        "float",
        json!([1703500000123.456, 0.30000000000000004]),
        &[],
    );
    column(&["9007199254740993", "0.5"], "decimal", json!(["9007199254740993.0", "0.5"]), &[]);
    column(&["0.123456789012345678", "-2"], "decimal", json!(["0.123456789012345678", "-2.000000000000000000"]), &[]);
    column(&["90071992.54740993"], "decimal", json!(["90071992.54740993"]), &[]);
    let wide = format!("{}.5", "9".repeat(60));
    column(&[&wide], "decimal", json!([wide]), &[]);
}

#[test]
fn codes_make_a_column_text_without_a_warning() {
    for code in ["007", "+15555550100", "32E0134", "9223372036854775808", "01.5", "1e999"] {
        stays_text(&["1", "2.5", code, "4"], &[]);
    }
    stays_text(&["1e5", "2E3"], &[]);
    stays_text(&["192.168.100.200", "172.116.254.100"], &[]);
    stays_text(&["$5.00", "12%"], &[]);
    stays_text(&["yes", "no"], &[]);
    stays_text(&["1.2.10", "1.3.11"], &[]);
}

#[test]
fn decimal_and_thousands_marks_need_evidence() {
    column(&["1.250", "2.480,75"], "float", json!([1250.0, 2480.75]), &[]);
    column(&["1,250", "1,234,567", "12,34,567"], "int", json!([1250, 1_234_567, 1_234_567]), &[]);
    column(&["1 250,5", "2\u{a0}000", "3\u{202f}000"], "float", json!([1250.5, 2000.0, 3000.0]), &[]);
    column(&["1'250.5", "2’000"], "float", json!([1250.5, 2000.0]), &[]);
    column(&["1.250", "3.075"], "float", json!([1.25, 3.075]), &["assumed"]);
    assert!(read("a,b\nx,1.250\ny,3.075\n").warnings().is_empty());
    stays_text(&["1,250", "3,075"], &["ambiguous_number"]);
    stays_text(&["1,5", "2.5", "3.5"], &["mixed_types"]);
    assert_eq!(read("a;b\n1.250;2,5\n").rows(), json!([[1250, 2.5]]));
    assert_eq!(read("a;b\n1,250;2.5\n").rows(), json!([[1250, 2.5]]));
    assert_eq!(read("a;b;c\n1.250;2,5;2.5\n").warnings(), ["ambiguous_number"]);
}

#[test]
fn dates_and_times() {
    let march = [
        "2024-03-01",
        "2024/3/1",
        "1.3.2024",
        "1. 3. 2024",
        "1 Mar 2024",
        "01-MAR-2024",
        "March 1st, 2024",
        "Fri, 1 March 2024",
    ];
    column(&march, "date", json!(["2024-03-01"; 8].to_vec()), &[]);
    column(&["03/04/2024", "13/04/2024"], "date", json!(["2024-04-03", "2024-04-13"]), &[]);
    column(
        &["3/4/2024 1:05 PM", "4/13/2024 12:00:01am"],
        "timestamp",
        json!(["2024-03-04T13:05:00", "2024-04-13T00:00:01"]),
        &[],
    );
    column(
        &["2024-03-01", "2024-03-01 10:20:30.123456789"],
        "timestamp",
        json!(["2024-03-01T00:00:00", "2024-03-01T10:20:30.123456789"]),
        &[],
    );
    column(
        &["2024-03-01T00:20:30+0130", "1 Mar 2024 10:00 GMT"],
        "timestamptz",
        json!(["2024-02-29T22:50:30Z", "2024-03-01T10:00:00Z"]),
        &[],
    );
    column(&["9:05", "11:59:59.25 p.m."], "time", json!(["09:05:00", "23:59:59.250"]), &[]);
    stays_text(&["03/04/2024", "05/06/2024"], &["ambiguous_date"]);
    stays_text(&["09-Mar-11", "16-Mar-11"], &["ambiguous_date"]);
    stays_text(&["31/12/24", "30/11/24"], &["ambiguous_date"]);
    stays_text(&["13/04/2024", "04/13/2024"], &["mixed_types"]);
    stays_text(&["2024-02-28", "2024-02-29", "2023-02-29"], &["mixed_types"]);
    stays_text(&["2024-03-01T10:00:00Z", "2024-03-01T10:00:00"], &[]);
    stays_text(&["9999-12-31T00:00:00", "2024-03-01T10:00:00.000000001"], &[]);
    assert_eq!(read("a,b\n03/04/2024,04/13/2024\n").rows(), json!([["2024-03-04", "2024-04-13"]]));
    assert_eq!(read("a,b\n03.04.2024,12.25.2024\n").rows(), json!([["2024-03-04", "2024-12-25"]]));
    assert_eq!(read("a,b\n03.04.2024,12/25/2024\n").rows(), json!([["2024-03-04", "2024-12-25"]]));
}

#[test]
fn nulls_and_booleans() {
    column(&["TRUE", "false", "", "NULL"], "bool", json!([true, false, null, null]), &[]);
    column(&["1", "NA", "N/A", "#N/A", "\\N", " "], "int", json!([1, null, null, null, null, null]), &[]);
    column(&["ZA", "NA", " b ", ""], "text", json!(["ZA", "NA", " b ", null]), &[]);
    stays_text(&["NA"], &[]);
}

#[test]
fn a_late_cell_changes_the_whole_column() {
    let early = "1,03/04/2024,1.250,\n".repeat(30_000);
    let answer = read(&format!("a,b,c,d\n{early}x,04/13/2024,\"2,5\",7\n"));
    assert_eq!(answer.types(), ["text", "date", "float", "int"]);
    assert_eq!(answer.rows()[0], json!(["1", "2024-03-04", 1250.0, null]));
    let warning = &answer.json["warnings"][0];
    assert_eq!(
        (&warning["code"], &warning["row"], &warning["column"]),
        (&json!("mixed_types"), &json!(30_002), &json!("a"))
    );
    assert_eq!((&answer.json["row_count"], &answer.json["columns"][3]["nulls"]), (&json!(30_001), &json!(30_000)));
}

#[test]
fn titles_and_comments_above_the_header_are_skipped() {
    for (top, rows) in [
        ("Stock\n\n", 2),
        ("Stock,,\nAll sites,,\n", 2),
        ("# made by, a, tool\n", 1),
        ("Account:,17\nFrom:,May\n\n", 3),
    ] {
        let answer = read(&format!("{top}sku,bay,units\nK1,north,5\nK2,south,8\n"));
        assert_eq!((answer.names(), answer.warnings()), (vec!["sku", "bay", "units"], vec!["skipped_rows"]), "{top}");
        assert_eq!(answer.json["read_as"]["skip_rows"], rows);
    }
    assert_eq!(read("Guests in May\n\nname\nAnn\nBob\n").names(), ["name"]);
    assert_eq!(read("Report,May\n\nsku,units\nK1,5\nK2,8\n").names(), ["sku", "units"]);
    assert_eq!(read("name\n\nAnn\nBob\n").names(), ["name"]);
    assert_eq!(read("#id,name\n1,a\n2,b\n").names(), ["#id", "name"]);
    assert_eq!(read(",value\n,1\n0.1,2\n0.2,3\n").names(), ["column_1", "value"]);
    assert!(read("\n\na,b\n,\n1,2\n  \n").warnings().is_empty());
}

#[test]
fn the_first_row_is_the_header_unless_its_types_say_otherwise() {
    for text in ["1,a\n2,b\n", "Ann,1985\nBob,1990\n", "Ann,$5.00\nBob,$6.00\n", "1,2,3\n", "2024-01-01\n2024-01-02\n"]
    {
        assert_eq!(read(text).warnings(), ["no_header"], "{text}");
        assert_eq!(ingest("file.csv", text, &["--types=text"]).warnings(), ["no_header"], "{text}");
    }
    for text in ["a,b\nc,d\n", "country,2023,2024\nFR,17,18\n", ",0,1\n0,5,6\n1,7,8\n", "item,2024-01-01\nx,5\n"] {
        assert!(read(text).warnings().is_empty(), "{text}");
    }
    assert_eq!(read("1,2\n3,4,5\n").rows(), json!([[1, 2, null], [3, 4, 5]]));
    assert_eq!((read("a,b\n").names(), read("a,b\n").rows()), (vec!["a", "b"], json!([])));
    read("\n,,\n").assert_refused("empty", "no rows");
}

#[test]
fn names_are_trimmed_and_never_collide() {
    assert_eq!(
        read(" a ,a,,a_2,column_3,a\n1,2,3,4,5,6\n").names(),
        ["a", "a_3", "column_3_2", "a_2", "column_3", "a_4"]
    );
}

#[test]
fn a_repeated_header_is_dropped_and_a_second_table_is_flagged() {
    let joined = read("a,b\n1,2\n\u{feff}a,b\n3,4\n");
    assert_eq!((joined.rows(), joined.warnings()), (json!([[1, 2], [3, 4]]), vec!["repeated_header"]));
    let two = read("item,units\nx,1\ny,2\n\nsite,manager\nnorth,Ann\nsouth,Bob\n");
    assert_eq!(
        (two.warnings(), &two.json["warnings"][0]["row"], &two.json["row_count"]),
        (vec!["repeated_header"], &json!(5), &json!(5))
    );
}

#[test]
fn short_and_long_rows() {
    let short = read("a,b\n1\n2,3\n4\n");
    assert_eq!((short.rows(), &short.json["warnings"][0]["count"]), (json!([[1, null], [2, 3], [4, null]]), &json!(2)));
    assert_eq!(short.warnings(), ["short_row"]);
    assert_eq!(read("a,b\n1,2,\n3,4\n").warnings(), ["long_row"]);
    assert!(read("a,b\n1,2,\n3,4,\n").warnings().is_empty());
    assert_eq!(
        read("a,b\n1,2\n\"x\ny\",4\n5,6,7\n").assert_refused("malformed", "3 cells where the table has 2")["row"],
        4
    );
    assert_eq!(read("a,b\n1,\"x\n2,y\n").assert_refused("malformed", "never closed")["row"], 2);
}

#[test]
fn a_stray_quote_is_kept() {
    let answer = read("id,item\n1,24\" screen\n2, \"a, b\" \n3,\"Big\" Joe\n");
    assert_eq!(answer.rows(), json!([[1, "24\" screen"], [2, "a, b"], [3, "\"Big\" Joe"]]));
    assert_eq!((answer.warnings(), &answer.json["warnings"][0]["count"]), (vec!["stray_quote"], &json!(2)));
}

#[test]
fn a_sheet_may_start_anywhere_and_grow_past_its_header() {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 2, "Report").unwrap().write_row(2, 2, ["code", "units"]).unwrap();
    sheet.write(3, 2, "17").unwrap().write(3, 3, 5).unwrap().write(4, 2, "18").unwrap().write(4, 3, "N/A").unwrap();
    sheet.write(4, 4, 2.5).unwrap();
    let answer = ingest("file.xlsx", book.save_to_buffer().unwrap(), &[]);
    assert_eq!((answer.names(), answer.warnings()), (vec!["code", "units", "column_5"], vec!["skipped_rows"]));
    assert_eq!(answer.rows(), json!([["17", 5, null], ["18", null, 2.5]]));
}

#[test]
fn a_row_of_header_cells_wins_over_labelled_values_above_it() {
    let labels = "<tr><td>Printed<td>14-03-2024<tr><td>Branch<td>Harbour Road<tr><td>Balance<td>1020,50<tr><td>";
    let answer = ingest("a.html", format!("<table>{labels}<tr><th>ort<th>wann<tr><td>15751<td>2014</table>"), &[]);
    assert_eq!(answer.rows(), json!([[15751, 2014]]));
}
