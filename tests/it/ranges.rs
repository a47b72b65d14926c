//! `range`, and the `regions` that a report offers for it.

use rust_xlsxwriter::{Table, TableColumn, Workbook};
use serde_json::json;

use crate::support::*;

#[test]
fn tables_that_stand_apart_are_listed_and_each_can_be_read() {
    let text =
        "Stock,,,,\nsku,units,,currency,rate\nK1,5,,EUR,1.1\nK2,8,,,\n\nK3,2,,,\n\ntown,people,,,\nLeeds,536,,,\n";
    let regions = ingest("file.csv", text, &[]).json["regions"].take();
    let read = |region: &serde_json::Value| {
        let answer = ingest("file.csv", text, &["--range", region["name"].as_str().unwrap()]);
        json!([region["range"], answer.names(), answer.rows(), answer.warnings()])
    };
    let expected = [
        json!(["A2:B6", ["sku", "units"], [["K1", 5], ["K2", 8], ["K3", 2]], []]),
        json!(["D2:E3", ["currency", "rate"], [["EUR", 1.1]], []]),
        json!(["A8:B9", ["town", "people"], [["Leeds", 536]], []]),
    ];
    assert_eq!(regions.as_array().unwrap().iter().map(read).collect::<Vec<_>>(), expected);
    assert_eq!(ingest("file.csv", "a,b\n1,2\n\n3,4\n5,6\n", &[]).json["regions"], json!([]));
}

#[test]
fn a_range_keeps_the_numbers_of_rows_and_columns() {
    let answer = ingest("file.csv", "x,y,z\nx,1,2\nx,3,4\n", &["--range=B2:", "--row-numbers"]);
    assert_eq!((answer.names(), answer.rows()), (vec!["_row", "column_2", "column_3"], json!([[2, 1, 2], [3, 3, 4]])));
    ingest("file.csv", "a,b\n1,2\n", &["--range=C1:"]).assert_refused("empty", "`range`");
    ingest("file.csv", "a,b\n1,2\n", &["--range=B2:A1"]).assert_refused("table_not_found", "no block of cells");
    ingest("file.json", r#"[{"a": 1}]"#, &["--range=A1:"]).assert_refused("bad_request", "holds records");
}

#[test]
fn an_excel_table_or_a_named_range_is_read_by_its_name_in_any_sheet() {
    let mut book = Workbook::new();
    book.add_worksheet().write_column(0, 0, ["note", "first"]).unwrap();
    let sheet = book.add_worksheet().set_name("Ann's rates").unwrap();
    let table = |name, headers: [&str; 2]| {
        Table::new().set_name(name).set_columns(&headers.map(|header| TableColumn::new().set_header(header)))
    };
    sheet.write_column(1, 0, ["K1"]).unwrap().write_column(1, 1, [5]).unwrap();
    sheet.add_table(0, 0, 2, 1, &table("Stock", ["sku", "units"]).set_total_row(true)).unwrap();
    sheet.write_column(1, 3, ["EUR", "GBP"]).unwrap().write_column(1, 4, [1.1, 1.3]).unwrap();
    sheet.add_table(0, 3, 2, 4, &table("Rates", ["currency", "rate"])).unwrap();
    book.define_name("Currencies", "='Ann''s rates'!$D$1:$D$3").unwrap().define_name("Tax", "=0.2").unwrap();
    let file = book.save_to_buffer().unwrap();

    let region = |name, range| json!({"name": name, "table": "Ann's rates", "range": range});
    let regions = json!([region("Stock", "A1:B3"), region("Rates", "D1:E3"), region("Currencies", "D1:D3")]);
    assert_eq!(ingest("file.xlsx", &file, &[]).json["regions"], regions);
    // The other table's totals are in the row of GBP.
    assert_eq!(
        ingest("file.xlsx", &file, &["--range=rates", "--tidy=all"]).rows(),
        json!([["EUR", 1.1], ["GBP", 1.3]])
    );
    assert_eq!(ingest("file.xlsx", &file, &["--range=Currencies"]).rows(), json!([["EUR"], ["GBP"]]));
    ingest("file.xlsx", &file, &["--range=Rates", "--table=1"]).assert_refused("table_not_found", "another table");
    let unknown = ingest("file.xlsx", &file, &["--range=Tax"]);
    assert_eq!(
        unknown.assert_refused("table_not_found", "no region")["remedies"][1]["options"],
        json!({"range": "Rates"})
    );
}
