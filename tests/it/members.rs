//! A pattern in `member`: many files in a zip as one table.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::support::*;

/// The members are named `1.csv`, `2.csv` and so on.
fn zip_of(texts: &[impl AsRef<[u8]>]) -> Vec<u8> {
    zipped(&Vec::from_iter(texts.iter().zip(1..).map(|(text, number)| (format!("{number}.csv"), text))))
}

fn join(texts: &[impl AsRef<[u8]>], flags: &[&str]) -> Answer {
    ingest("all.zip", zip_of(texts), &[&["--member=*.csv"], flags].concat())
}

fn under(schema: Value, texts: &[&str], flags: &[&str]) -> Answer {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("schema.json");
    std::fs::write(&path, schema.to_string()).unwrap();
    join(texts, &[&["--schema", path.to_str().unwrap()], flags].concat())
}

fn fields(list: &Value, keys: &[&str]) -> Value {
    list.as_array().unwrap().iter().map(|entry| keys.iter().map(|key| entry[key].clone()).collect::<Value>()).collect()
}

#[test]
fn two_hundred_files_become_one_table_whose_types_hold_over_all() {
    let mut texts: Vec<_> = (1..=200).map(|id| format!("id,price,day,zip\n{id},2,03/04/2024,1234\n")).collect();
    texts[150] = "zip;day;price;id\n01234;31/01/2024;2.5;151\n".into();
    let answer = join(&texts, &[]);
    assert_eq!(answer.names(), ["_member", "id", "price", "day", "zip"]);
    assert_eq!((answer.types(), answer.warnings()), (vec!["text", "int", "float", "date", "text"], vec![]));
    assert_eq!(answer.json["row_count"], 200);
    assert_eq!(answer.rows()[0], json!(["1.csv", 1, 2.0, "2024-04-03", "1234"]));
    assert_eq!(answer.rows()[150], json!(["151.csv", 151, 2.5, "2024-01-31", "01234"]));
    let read_as = &answer.json["read_as"];
    assert_eq!(json!([read_as["member"], read_as["date_order"], read_as["delimiter"]]), json!(["*.csv", "dmy", null]));
}

#[test]
fn a_file_cut_into_members_reads_as_the_whole_does() {
    const KINDS: [&[&str]; 10] = [
        &["1", "-20", "300", "", "NA"],
        &["1", "2.5", "1e3", "0.12345678901234567891"],
        &["7", "007", "9007199254740993"],
        &["03/04/2024", "05/06/2024", "31/01/2024", "--"],
        &["2024-01-02", "2024-01-02 10:00", "2024-01-02T10:00:00.123456789"],
        &["true", "false", "yes", "no", " "],
        &["$5", "$1200.50", "(7)", "12"],
        &["5%", "7.5%", "n/a"],
        &["ab", " cd ", "12", "NULL"],
        &["10:30", "37:30:00", "08:15:10"],
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..40 {
        let kinds = rng.choose_multiple(KINDS, 4);
        let rows: Vec<String> = (0..6)
            .map(|id| {
                kinds.iter().fold(id.to_string(), |row, kind| format!("{row},{}", rng.choice(*kind).unwrap())) + "\n"
            })
            .collect();
        let file = |rows: &[String]| format!("id,a,b,c,d\n{}", rows.concat());
        let flags = &["--header=true", "--header-rows=1", "--tidy=text,nulls,amounts,dates,bools"][..2 + round % 2];
        let (whole, joined) =
            (ingest("all.csv", file(&rows), flags), join(&Vec::from_iter(rows.chunks(2).map(file)), flags));
        let mut without_member = joined.rows();
        without_member.as_array_mut().unwrap().iter_mut().for_each(|row| drop(row.as_array_mut().unwrap().remove(0)));
        assert_eq!((&joined.types()[1..], without_member), (&whole.types()[..], whole.rows()), "{}", file(&rows));
    }
}

#[test]
fn columns_are_joined_by_name_and_what_a_member_lacks_is_warned_of() {
    let answer = join(&["a,b\n1,x\n", "", "c,_member,a\ntrue,me,2\n"], &["--row-numbers", "--cast=c:text"]);
    assert_eq!(answer.names(), ["_member", "_row", "a", "b", "c", "_member_2"]);
    assert_eq!(answer.rows(), json!([["1.csv", 2, 1, "x", null, null], ["3.csv", 2, 2, null, "true", "me"]]));
    assert_eq!(fields(&answer.json["columns"], &["nulls"]), json!([[0], [0], [0], [1], [1], [1]]));
    let expected = json!([
        ["empty_member", null, "2.csv"],
        ["missing_columns", "b", "3.csv"],
        ["missing_columns", "c", "1.csv"],
        ["missing_columns", "_member_2", "1.csv"],
    ]);
    assert_eq!(fields(&answer.json["warnings"], &["code", "column", "member"]), expected);
    let picked = join(&["a,b\n1,x\n", "a\n2\n"], &["--columns=a", "--columns=_member"]);
    assert_eq!((picked.rows(), picked.warnings()), (json!([["1.csv", 1], ["2.csv", 2]]), vec![]));
}

#[test]
fn the_report_has_the_first_members_format_and_parser() {
    let report =
        ingest("all.zip", zipped(&[("n1.csv", "n\n1\n"), ("n2.json", r#"[{"n": 2}]"#)]), &["--member=n*"]).json;
    assert_eq!((&report["file"]["format"], &report["parser"]["name"]), (&json!("csv"), &json!("csv")));
}

#[test]
fn a_doubt_names_the_member_and_its_own_row() {
    let answer = join(&["n,m\n1,a\n2,b\n3,c\n", "n,m\n4,d\nl5,e\n", "n,m\n6,f\n"], &[]);
    let warning = &answer.json["warnings"][0];
    assert_eq!(fields(&answer.json["warnings"], &["code", "member", "row"]), json!([["mixed_types", "2.csv", 3]]));
    assert!(warning["message"].as_str().unwrap().contains(r#""l5" in row 3"#), "{warning}");
}

#[test]
fn one_member_never_overrules_what_another_proves() {
    let marks = join(&["weight;price\n1.200;1,50\n", "weight;id\n1.5;7\n"], &["--columns=weight"]);
    assert_eq!(marks.rows(), json!([["1.csv", "1.200"], ["2.csv", "1.5"]]));
    assert_eq!(marks.warnings(), ["ambiguous_number"]);
    let orders = join(&["due,paid\n03/04/2024,31/01/2024\n", "due,id\n01/31/2024,7\n"], &["--columns=due"]);
    assert_eq!((orders.types(), orders.warnings()), (vec!["text", "text"], vec!["ambiguous_date"]));
}

#[test]
fn members_may_differ_in_format_and_widen_late() {
    let late = format!("{}{{\"id\": 2.5, \"late\": true}}\n", "{\"id\": 1}\n".repeat(10_500));
    let inner = zipped(&[("inner.ndjson", late)]);
    let file = zipped(&[("a.xlsx", orders_xlsx()), ("b.zip", inner), ("c.csv", "id\n7\n".into())]);
    let answer = ingest("all.zip", file, &["--member=*", "--columns=id", "--columns=late"]);
    assert_eq!((answer.types(), &answer.json["row_count"]), (vec!["text", "float", "bool"], &json!(10_504)));
    assert_eq!(answer.rows().as_array().unwrap()[10_502..], [json!(["b.zip", 2.5, true]), json!(["c.csv", 7.0, null])]);
}

#[test]
fn tidy_runs_in_each_member_and_is_counted_over_all() {
    let book = |price: &str| {
        let mut book = Workbook::new();
        book.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Prices, as they stood in May.").unwrap();
        let sheet = book.add_worksheet();
        sheet.write_row(0, 0, ["item", "price"]).unwrap().write_row(1, 0, ["tea", price]).unwrap();
        book.save_to_buffer().unwrap()
    };
    let read = |second, flags: &[&str]| {
        let file = zipped(&[("a.xlsx", book("$1.50")), ("b.xlsx", book(second))]);
        ingest("all.zip", file, &[&["--member=*", "--tidy=all"], flags].concat())
    };
    let answer = read("$2.25", &[]);
    assert_eq!((answer.types()[2], &answer.json["columns"][2]["unit"]), ("decimal", &json!("$")));
    assert_eq!(answer.json["read_as"]["table"], "Sheet2");
    let expected = json!([["table", 2, "a.xlsx"], ["amounts", 2, "a.xlsx"]]);
    assert_eq!(fields(&answer.json["tidied"], &["step", "count", "member"]), expected);
    assert_eq!(read("€2.25", &[]).rows(), json!([["a.xlsx", "tea", "$1.50"], ["b.xlsx", "tea", "€2.25"]]));
    assert_eq!(read("€2.25", &["--cast=price:float"]).warnings(), ["assumed"]);
}

#[test]
fn a_schema_holds_over_all_members_and_its_rejects_name_theirs() {
    let id = json!({"name": "id", "type": "integer", "constraints": {"unique": true}});
    let schema = json!({"fields": [id, {"name": "at", "type": "datetime"}], "minRows": 3});
    let texts = ["id,at\n1,\nx,\n2,\n", "ID,at\n3,2024-01-02T10:00:00Z\n2,\n"];
    let answer = under(schema.clone(), &texts, &["--on-bad-row=skip"]);
    assert_eq!((answer.types()[2], &answer.json["row_count"]), ("timestamptz", &json!(3)));
    let rejects = &answer.json["rejects"];
    assert_eq!(fields(rejects, &["member", "row", "code"]), json!([["1.csv", 3, "type"], ["2.csv", 3, "unique"]]));
    assert_eq!(rejects[1]["message"], r#"the value "2" is in row 4 of "1.csv" too"#);
    let refused = under(schema.clone(), &texts, &[]);
    assert_eq!(
        refused.assert_refused("schema_mismatch", r#"2 bad rows, the first in row 3 of "1.csv""#)["member"],
        "1.csv"
    );
    under(schema, &["id\n1\n", "id\n2\n"], &[]).assert_refused("schema_mismatch", "minRows");
}

#[test]
fn every_reject_has_its_member_in_a_job_and_in_a_file() {
    const REJECTS: [&str; 3] = ["row,column,value,code,message,member", ",1.csv", ",2.csv"];
    let file = zip_of(&["n\n1\nx\n", "n\n2\ny\n"]);
    let is_whole =
        |csv: &str| csv.lines().count() == 3 && csv.lines().zip(REJECTS).all(|(line, end)| line.ends_with(end));
    let server = Server::start(&[]);
    let job = server.without_credential().submit("member=*&cast=n:int&on_bad_row=skip", &file);
    server.without_credential().ended(&job);
    let stored = server.get(&job.path("/rejects?output=csv"), &[]);
    assert!(is_whole(stored.text()), "{}", stored.text());
    let saved = tempfile::NamedTempFile::new().unwrap();
    ingest("all.zip", file, &["--member=*", "--cast=n:int", "--rejects", saved.path().to_str().unwrap()]);
    assert!(is_whole(&std::fs::read_to_string(saved).unwrap()));
}

#[test]
fn limits_and_previews_count_over_all_members() {
    let texts = ["n\n1\n2\n", "n\n3\n4\n", "n\n5\n6\n"];
    for (flag, limit) in [("--max-members=2", "members"), ("--max-rows=5", "rows"), ("--max-unpacked=17", "unpacked")] {
        assert_eq!(join(&texts, &[flag]).assert_refused("limit_exceeded", limit)["limit"], limit);
    }
    let whole = join(&texts, &["--max-members=3", "--max-rows=6", "--max-unpacked=18"]);
    let fuel = whole.json["usage"]["fuel"].as_u64().unwrap();
    join(&texts, &[&format!("--max-fuel={}", fuel * 3 / 4)]).assert_refused("limit_exceeded", "--max-fuel");
    for (flag, rows, facts) in [
        ("--limit=3", 3, json!([true, 6])),
        ("--preview=3", 3, json!([false, null])),
        ("--preview=4", 4, json!([false, null])),
        ("--preview=7", 6, json!([true, 6])),
    ] {
        let answer = join(&texts, &[flag]);
        assert_eq!(answer.rows().as_array().unwrap()[..], whole.rows().as_array().unwrap()[..rows], "{flag}");
        assert_eq!(json!([answer.json["complete"], answer.json["row_count"]]), facts, "{flag}");
    }
}

#[test]
fn the_cells_that_a_narrow_member_lacks_count_as_result() {
    let names = Vec::from_iter((0..2000).map(|index| format!("c{index}"))).join(",");
    let narrow: String = (0..600).map(|row| format!("row {row}\n")).collect();
    let texts = [format!("{names}\n{}1\n", "1,".repeat(1999)), format!("name\n{narrow}")];
    join(&texts, &["--header=true", "--max-result=5MB"]).assert_refused("limit_exceeded", "--max-result");
    let last = join(&texts, &["--header=true"]).json["rows"][600].take();
    assert_eq!(json!([last["_member"], last["name"], last["c7"]]), json!(["2.csv", "row 599", null]));
}

#[test]
fn what_cannot_be_joined_is_refused_by_name() {
    let odd = join(&[b"n\n1\n".into(), executable()], &[]);
    assert_eq!(odd.assert_refused("unsupported_format", r#"in "2.csv""#)["member"], "2.csv");
    join(&["", "\n"], &[]).assert_refused("empty", "no member");
    let server = Server::start(&[]);
    let all_tables = server.without_credential().submit("member=*&table=*", zip_of(&["n\n1\n"]));
    assert_eq!(server.without_credential().ended(&all_tables)["problem"]["code"], "bad_request");
    join(&["n\n1\n"], &["--cast=m:int"]).assert_refused("schema_mismatch", "`cast` names");
    under(json!({"fields": [{"name": "_member"}]}), &["n\n1\n"], &[]).assert_refused("bad_request", "_member");
    let nested = zipped(&[("inner.zip", zip_of(&["n\n1\n"]))]);
    ingest("all.zip", &nested, &["--member=*", "--member=*"]).assert_refused("bad_request", "only one");
    ingest("all.zip", &nested, &["--member=*.csv"]).assert_refused("table_not_found", "inner.zip");
}

#[test]
fn each_member_must_be_in_a_format_that_the_key_allows() {
    let site = Site::new();
    let key = site.key("shop", &["--format=zip,csv"]);
    let server = site.serve(&[]);
    let file = zipped(&[("a.csv", b"id\n7\n".into()), ("b.xlsx", orders_xlsx())]);
    assert_eq!(server.with(&key).post("/v1/ingest?member=*.csv", &file).rows(), json!([{"_member": "a.csv", "id": 7}]));
    server.with(&key).post("/v1/ingest?member=*", &file).assert_refused(403, "forbidden", "b.xlsx");
}
