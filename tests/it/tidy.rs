//! `tidy`: each step, what it must leave alone, and what the report says of it.

use rust_xlsxwriter::{Format, Workbook};
use serde_json::{Value, json};

use crate::support::*;
use crate::tickets::issue;

fn tidied(text: &str) -> Answer {
    ingest("file.csv", text, &["--tidy=all"])
}

/// The column `noted`, with these cells between bars, beside one that keeps rows from being blank.
fn column(cells: &str) -> String {
    let rows = cells.split('|').zip(1..).map(|(cell, id)| format!("K{id}\t{cell}\n"));
    format!("sku\tnoted\n{}", rows.collect::<String>())
}

fn values(answer: &Answer) -> Value {
    answer.rows().as_array().unwrap().iter().map(|row| row[1].clone()).collect()
}

#[test]
fn a_column_is_typed_if_every_cell_then_fits() {
    for (cells, kind, unit, expected) in [
        ("$1,200.50|-$20|- $20|($3.25)|7", "decimal", "$", json!(["1200.50", "-20.00", "-20.00", "-3.25", "7.00"])),
        ("1.234,50 €|0,5 €", "decimal", "€", json!(["1234.50", "0.50"])),
        ("USD 5|USD 12", "decimal", "USD", json!(["5", "12"])),
        ("12%|-0.5%", "float", "%", json!([0.12, -0.005])),
        ("(45.00)|45.50-|'-15.50|3", "float", "", json!([-45.0, -45.5, -15.5, 3.0])),
        ("+5|-3", "int", "", json!([5, -3])),
        ("12|2e3|7", "float", "", json!([12.0, 2000.0, 7.0])),
        ("4|--|?|n.a.|NONE|#DIV/0!|5", "int", "", json!([4, null, null, null, null, null, 5])),
        (
            "3. März 2024|1er août 2024|2024年3月1日|2019.04.19.",
            "date",
            "",
            json!(["2024-03-03", "2024-08-01", "2024-03-01", "2019-04-19"]),
        ),
        ("20240131|19991231", "date", "", json!(["2024-01-31", "1999-12-31"])),
        ("Yes|n|-", "bool", "", json!([true, false, null])),
        ("\u{a0}Ada |=\"007\"|\u{a0}", "text", "", json!(["Ada", "007", null])),
    ] {
        let answer = tidied(&column(cells));
        let found = (answer.types()[1], answer.json["columns"][1]["unit"].as_str().unwrap_or(""), values(&answer));
        assert_eq!((found, answer.warnings()), ((kind, unit, expected), vec![]), "{cells}");
        assert!(answer.json["tidied"].as_array().unwrap().iter().any(|tidied| tidied["column"] == "noted"), "{cells}");
    }
}

#[test]
fn what_no_step_can_read_for_certain_stays_as_it_is() {
    let columns = [
        "$5|€5",
        "12%|12",
        "1.2k|3",
        "45 CR|12 DR",
        "+44|+49",
        "(1)|(2)",
        "TOP 10|TOP 40",
        "PHP 7.4|PHP 8.1",
        "$5|007",
        "-|--",
        "Celery|None",
        "2024-01|2024-02",
        "20240131|20241301",
        "3/27/48|4/28/12",
        "27-03-18|28-03-18",
        "3/4/18|5/6/18",
        "Y|N|U",
        "0|1",
    ];
    for cells in columns {
        let (plain, tidy) = (ingest("file.csv", column(cells), &[]), tidied(&column(cells)));
        assert_eq!((tidy.rows(), &tidy.json["tidied"]), (plain.rows(), &json!([])), "{cells}");
        assert_eq!(plain.json["suggestions"], json!([]), "{cells}");
    }
}

#[test]
fn a_year_of_two_digits_is_read_with_a_warning_unless_the_file_says_otherwise() {
    let answer = tidied(&column("3/27/18|12/1/99"));
    assert_eq!((values(&answer), answer.warnings()), (json!(["2018-03-27", "1999-12-01"]), vec!["assumed"]));
    assert_eq!(tidied("born,year\n3/27/25,1925\n4/28/12,1912\n").types(), ["text", "int"]);
}

#[test]
fn a_late_cell_undoes_a_step_and_a_late_value_keeps_its_column() {
    let long = |last: &str| format!("sku,cost,\n{}{last}\n", "K1,$5.00,\n".repeat(30_000));
    let read = |last: &str| ingest("file.csv", long(last), &["--tidy=all", "--limit=1"]);
    assert_eq!(read("K2,$6.125,").rows(), json!([["K1", "5.000"]]));
    assert_eq!(read("K2,€6.00,").rows(), json!([["K1", "$5.00"]]));
    assert_eq!(read("K2,$6.00,new").rows(), json!([["K1", "5.00", null]]));
    let totalled = read("Total,\"$150,000.00\",\n\nSource: the till,,");
    assert_eq!(
        (&totalled.json["row_count"], &totalled.json["tidied"][0]["rows"]),
        (&json!(30_000), &json!([30_002, 30_004]))
    );
}

#[test]
fn totals_and_notes_go_and_records_that_look_like_them_stay() {
    let stock = "sku,bay,units\nK1,north,5\nK2,south,8\nK3,east,2\n";
    let groups = "town,units\nAlby,5\nBrent,8\nNorth total,13\nColby,2\nDale,4\nSouth total,6\n";
    for (table, below, rows_kept) in [
        (stock, "Total,,99\n", 3),
        (stock, "Total,all bays,15\n", 3),
        (stock, "Total for May,,15\n\nSource: a count,,\nIt was a quick one,,\n", 3),
        (stock, "\nPrinted:,2024-03-14,\n", 3),
        (stock, ",,Counted by hand in May\n", 3),
        (stock, "Total,west,99\n", 4),
        (stock, "Total Wax,,4\n", 4),
        (stock, "K4,,\n", 4),
        (stock, "Source Code,,\n", 4),
        (stock, "Bartholomew Featherstonehaugh III,,\n", 4),
        (stock, "Total,,15\nK4,west,1\n", 5),
        (groups, "", 6),
        (groups, "Total,19\n", 6),
    ] {
        let answer = tidied(&format!("{table}{below}"));
        let gone = answer.json["tidied"][0]["rows"].as_array().map_or(0, Vec::len);
        let rows_read = format!("{table}{below}").lines().filter(|line| !line.is_empty()).count() - 1;
        assert_eq!((&answer.json["row_count"], gone), (&json!(rows_kept), rows_read - rows_kept), "{below}");
    }
}

#[test]
fn a_header_of_several_rows_becomes_one() {
    let records = "Alby,1,2.5,3,4.5\nBrent,5,6.5,7,8.5\nColby,9,1.5,2,3.5\n";
    for (header, names) in [
        (",North,,South,\nTown,Units,Value,Units,Value\n", "Town|North Units|North Value|South Units|South Value"),
        (",Sales,,Costs,\nTown,2022,2023,2022,2023\n", "Town|Sales 2022|Sales 2023|Costs 2022|Costs 2023"),
        ("Town,Depth,Flow,Heat,Load\n-,,,-,\n", "Town|Depth|Flow|Heat|Load"),
        (",Drinks,,Food,\nTown,Tea,Milk,Jam,Rye\n", "Town|Tea|Milk|Jam|Rye"),
        ("Town,Depth,Flow,Heat,Load\n,(m),l/s,°C,kg\n", "Town|Depth|Flow|Heat|Load"),
    ] {
        let answer = tidied(&format!("{header}{records}"));
        assert_eq!((answer.names().join("|"), &answer.json["row_count"]), (names.into(), &json!(3)));
        assert_eq!(answer.warnings(), [""; 0], "{header}");
    }
    let answer = tidied(&format!("Town,Depth,Flow,Heat,Load\n,(m),l/s,°C,kg\n{records}"));
    assert_eq!((&answer.json["columns"][1]["unit"], &answer.json["tidied"][0]["rows"]), (&json!("m"), &json!([2])));
    for record in
        ["Dale,dry,slow,cold,light", "Dale,n/k,n/k,n/k,n/k", "Dale,$5k,$6k,$7k,$8k", "dale 2,shut,shut,shut,shut"]
    {
        assert_eq!(tidied(&format!("Town,Depth,Flow,Heat,Load\n{record}\n{records}")).json["row_count"], 4, "{record}");
    }
}

#[test]
fn a_name_keeps_codes_and_amounts_from_becoming_something_else() {
    let answer = tidied("phone,revenue,order_no,country\n(555),20240131,20240131,NO\n12,19991231,20240201,NO\n");
    assert_eq!(answer.types(), ["text", "int", "int", "text"]);
}

fn report_with_a_cover(cover: &str, lines: &[&str]) -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().set_name(cover).unwrap().write_column(0, 0, lines.iter().copied()).unwrap();
    book.add_worksheet().set_name("Blank").unwrap();
    let sheet = book.add_worksheet().set_name("Sales").unwrap();
    sheet.write_row(0, 0, ["region", "town", "units"]).unwrap();
    sheet.merge_range(1, 0, 2, 0, "North", &Format::new()).unwrap();
    sheet.write_row_matrix(1, 1, [["Alby", "4"], ["Brent", "6"]]).unwrap();
    book.add_worksheet().set_name("Costs").unwrap().write_column(0, 0, ["cost", "4"]).unwrap();
    book.save_to_buffer().unwrap()
}

#[test]
fn a_cover_is_passed_over_and_merged_values_and_strings_are_read() {
    let prose = ["Sales in the first quarter", "", "All figures are before tax."];
    for file in [report_with_a_cover("Sheet1", &prose), report_with_a_cover("Contents", &["Sales", "Costs"])] {
        let answer = ingest("file.xlsx", &file, &["--tidy=all"]);
        assert_eq!(answer.rows(), json!([["North", "Alby", 4], ["North", "Brent", 6]]));
        let steps: Vec<_> = answer.json["tidied"].as_array().unwrap().iter().map(|tidied| &tidied["step"]).collect();
        assert_eq!(
            (steps, &answer.json["read_as"]["table"]),
            (vec![&json!("table"), &json!("merged"), &json!("strings")], &json!("Sales"))
        );
        assert_eq!(answer.json["warnings"][0]["remedies"][0]["options"], json!({"table": "Costs"}));
        assert_eq!(ingest("file.xlsx", &file, &[]).json["suggestions"][0]["options"], json!({"tidy": "table"}));
        assert_eq!(ingest("file.xlsx", &file, &["--tidy=all", "--table=1"]).json["tables"][0]["selected"], true);
    }
    let list = report_with_a_cover("Sheet1", &["comment", "It came a day late", "All was as ordered"]);
    assert_eq!(ingest("file.xlsx", list, &["--tidy=all"]).names(), ["comment"]);
}

#[test]
fn each_suggestion_does_what_it_says() {
    let text = "sku,cost,paid,\nK1 ,$5.00,yes,\nK2,--,no,\nK3,$1.50,no,\nTotal,$6.50,,\n";
    let plain = ingest("file.csv", text, &[]);
    let suggestions = plain.json["suggestions"].as_array().unwrap();
    let steps: Vec<_> = suggestions.iter().map(|suggestion| suggestion["options"]["tidy"].as_str().unwrap()).collect();
    assert_eq!(steps, ["footer", "text", "nulls,amounts", "bools", "empty"]);
    for (steps, suggestion) in steps.iter().zip(suggestions) {
        let answer = ingest("file.csv", text, &["--tidy", steps]);
        assert!(
            answer.json["tidied"].as_array().unwrap().iter().any(|done| done["column"] == suggestion["column"]),
            "{steps}"
        );
    }
    ingest("file.csv", text, &["--tidy=al"]).assert_refused("bad_request", "`tidy`");
}

#[test]
fn under_a_schema_each_cell_is_tidied_or_rejected_by_itself() {
    let schema = json!({"fields": [
        {"name": "cost", "type": "number", "scale": 2},
        {"name": "day", "type": "date"},
        {"name": "paid", "type": "boolean"},
        {"name": "size", "constraints": {"enum": ["Small", "Large"]}},
    ]});
    let text =
        "cost;day;paid;size\n$1,200.50;3. März 2024;Yes; small \n--;20240131;tRUE;LARGE\n1.2k;03/04/2024;maybe;\n";
    let answer = ingest("file.csv", text, &["--tidy=all", "--on-bad-row=skip", "--schema", &schema.to_string()]);
    assert_eq!(answer.rows(), json!([["1200.50", "2024-03-03", true, "Small"], [null, "2024-01-31", true, "Large"]]));
    assert_eq!(answer.json["rejects"].as_array().unwrap().len(), 3);
}

#[test]
fn a_token_that_may_not_read_rows_gets_no_example_or_sample() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    let issuer = server.with(&key);
    for (field, read_rows) in [("cost", true), ("cost", false), ("price", true), ("price", false)] {
        let ticket =
            issue(&issuer, json!({"read_rows": read_rows, "schema": {"fields": [{"name": field, "type": "number"}]}}));
        let job = server.with(&ticket.token).submit("tidy=all&range=A1:", "cost\n$987.25\n");
        let seen = server.with(&job.token).ended(&job).to_string();
        assert_eq!((seen.contains("\"matching\""), seen.contains("$987.25")), (true, read_rows), "{seen}");
    }
}

#[test]
fn a_trimmed_cell_is_listed_however_late_its_column_turns_out_to_be_text() {
    let answer = tidied(&column(&format!("{} 5 |five", "1|".repeat(20))));
    assert_eq!(values(&answer)[20], "5");
    let [entry] = &answer.json["tidied"].as_array().unwrap()[..] else { panic!("{}", answer.json["tidied"]) };
    assert_eq!(json!([entry["step"], entry["count"], entry["row"]]), json!(["text", 1, 22]));
}
