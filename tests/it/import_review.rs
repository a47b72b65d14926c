//! An import's review: whole rows as they were written, a page at a time.

use serde_json::{Value, json};

use crate::support::*;

fn with_customer(terms: Value, test: impl FnOnce(&Customer)) {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    test(&server.with(&key).import(terms).on(&server));
}

#[test]
fn rows_are_as_written_or_edited_and_carry_every_kind_of_reject() {
    let schema = json!({"fields": [
        {"name": "id", "type": "integer", "constraints": {"unique": true}},
        {"name": "price", "type": "number"},
        {"name": "note", "default": "none"},
    ]});
    with_customer(json!({"schema": schema, "options": {"tidy": "all"}}), |customer| {
        customer.send("price,id,unused\n$1.50,01,u\n2,1,u\nx,y,u\n4,4,u,extra\n5,5,u\n6,6,u\n");
        customer.change(json!({"edits": [{"row": 6, "drop": true}, {"row": 7, "column": "note", "value": "<b>"}]}));
        let rows = json!([
            [2, ["01", "$1.50", null], []],
            [3, ["1", "2", null], ["id"]],
            [4, ["y", "x", null], ["id", "price"]],
            [5, ["4", "4", null], [null]],
            [7, ["6", "6", "<b>"], []],
        ]);
        assert_eq!(customer.review(""), rows);
        assert_eq!(customer.review("only=bad&offset=1&limit=1"), json!([rows[2]]));
        assert_eq!(customer.review(&format!("offset={}", u64::MAX)), json!([]));
        let page = customer.get("/review?only=bad&limit=0").json();
        assert_eq!(page, json!({"revision": 2, "total": 3, "columns": ["id", "price", "note"], "rows": []}));
        customer.get("/review?only=good").assert_refused(400, "bad_request", "all or bad");

        let book = ingest("bad.xlsx", customer.get("/review?output=xlsx").body, &[]);
        assert_eq!(book.names(), ["id", "price", "note", "Row in the file", "What is wrong"]);
        let rows = book.rows();
        assert_eq!((rows.as_array().unwrap().len(), &rows[1][0], &rows[1][3]), (3, &json!("y"), &json!(4)));
        assert!(rows[0][4].as_str().unwrap().contains("row 2 too") && rows[2][4].as_str().unwrap().contains("(extra)"));
    });
}

#[test]
fn a_row_that_the_parser_cannot_read_has_no_values_and_can_be_dropped() {
    with_customer(json!({}), |customer| {
        customer.accepted(&customer.put("filename=a.jsonl", "{\"n\": 1}\n{\"n\": 2}\n{\"n\": oops}\n{\"n\": 4}\n"));
        assert_eq!(customer.review("only=bad"), json!([[3, [null], [null]]]));
        assert_eq!(customer.change(json!({"edits": [{"row": 3, "drop": true}]}))["can_confirm"], true);
    });
}

#[test]
fn any_page_of_a_long_file_is_right_though_the_file_was_read_twice() {
    let line = |n: u32| {
        format!(
            "{n},{}{}\n",
            if n == 50_000 { "late".into() } else { n.to_string() },
            if n.is_multiple_of(7) { ",x" } else { "" }
        )
    };
    with_customer(json!({"options": {"header": true}}), |customer| {
        let report = customer.send(format!("n,m\n{}", (2..=60_000).map(line).collect::<String>()))["report"].take();
        assert_eq!((&report["columns"][1]["type"], &report["reject_count"]), (&json!("text"), &json!(8571)));
        assert_eq!(
            customer.review("offset=49997&limit=2"),
            json!([[49_999, ["49999", "49999"], []], [50_000, ["50000", "late"], []]])
        );
        assert_eq!(customer.review("only=bad&offset=8570"), json!([[59_997, ["59997", "59997"], [null]]]));
        let page = customer.get("/review?limit=5000").json();
        assert_eq!((&page["total"], page["rows"].as_array().unwrap().len()), (&json!(59_999), 1000));
    });
}

#[test]
fn a_table_that_was_only_glanced_at_is_not_reviewed() {
    let schema = json!({"fields": [{"name": "n", "constraints": {"required": true}}]});
    with_customer(json!({"schema": schema}), |customer| {
        let mut book = rust_xlsxwriter::Workbook::new();
        for (name, header) in [("Cover", "welcome"), ("North", "n"), ("South", "n")] {
            book.add_worksheet().set_name(name).unwrap().write_column(0, 0, [header, name, "more"]).unwrap();
        }
        book.add_worksheet().set_name("Blank").unwrap();
        assert_eq!(customer.send(book.save_to_buffer().unwrap())["problem"]["code"], "schema_mismatch");
        assert_eq!(customer.get("/review").status, 409);
        let empty = customer.change(json!({"options": {"table": "Blank"}}));
        assert!(empty["problem"]["detail"].as_str().unwrap().starts_with("the table \"Blank\" holds no rows"));
        customer.change(json!({"options": {"table": "North"}}));
        assert_eq!(customer.review(""), json!([[2, ["North"], []], [3, ["more"], []]]));
    });
}

#[test]
fn joined_members_and_vast_rows_are_refused_by_name() {
    with_customer(json!({}), |customer| {
        let problem = |import: Value| import["problem"]["detail"].as_str().unwrap().to_owned();
        let joined =
            customer.accepted(&customer.put("member=*.csv", zipped(&[("a.csv", ORDERS_CSV), ("b.csv", ORDERS_CSV)])));
        assert!(problem(joined).contains("name one member"));
        let vast = customer
            .accepted(&customer.put("member=&header=true", format!("a,b,c\n{0},{0},{0}\n", "x".repeat(900_000))));
        assert!(problem(vast).contains("row 2 has over 2 MiB"));
    });
}

#[test]
fn a_value_too_long_for_a_sheet_is_left_out_of_the_workbook_and_named() {
    with_customer(
        json!({"schema": {"fields": [{"name": "id"}, {"name": "note", "constraints": {"maxLength": 9}}]}}),
        |customer| {
            customer.send(format!("id,note\na,{}\n", "😀".repeat(16_384)));
            let rows = ingest("bad.xlsx", customer.get("/review?output=xlsx").body, &[]).rows();
            assert_eq!((&rows[0][0], &rows[0][1]), (&json!("a"), &Value::Null));
            assert!(rows[0][3].as_str().unwrap().starts_with("note: the value is too long for a spreadsheet"));
        },
    );
}

#[test]
fn the_template_is_the_schemas() {
    with_customer(json!({"schema": {"fields": [{"name": "id"}, {"name": "day", "type": "date"}]}}), |customer| {
        assert_eq!(customer.get("/template?output=csv").text(), "id,day\r\n");
        let report = customer.send(customer.get("/template").body)["report"].take();
        assert_eq!((&report["row_count"], &report["warnings"]), (&json!(0), &json!([])));
    });
    with_customer(json!({}), |customer| drop(customer.get("/template").assert_refused(409, "conflict", "no schema")));
}
