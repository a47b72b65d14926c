//! `cross_check`: what a second reader finds, and what it owns up to not judging.

use std::io::{Cursor, Read};

use serde_json::{Value, json};

use crate::support::*;

fn checked(name: &str, file: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    let mut answer = ingest(name, file, &[&["--cross-check"], flags].concat());
    assert!(!answer.json["warnings"].to_string().contains("readers_disagree"), "{}", answer.json);
    answer.json["cross_check"].take()
}

fn same(extension: &str) -> Vec<u8> {
    fixture(&format!("ordinary/same/table.{extension}"))
}

/// calamine does not follow the absolute paths that the fixture has. `record` is put before the styles.
fn xlsb_with_relative_paths(record: &[u8]) -> Vec<u8> {
    let mut book = zip::ZipArchive::new(Cursor::new(same("xlsb"))).unwrap();
    let part = |index| {
        let (mut part, mut bytes) = (book.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut bytes).unwrap();
        let name = String::from_utf8(part.name_raw().into()).unwrap();
        if name.ends_with("bin.rels") {
            bytes = String::from_utf8(bytes).unwrap().replace("\"/xl/", "\"").into();
        } else if name == "xl/styles.bin" {
            bytes = [record, &bytes].concat();
        }
        (name, bytes)
    };
    zipped(&Vec::from_iter((0..7).map(part)))
}

#[track_caller]
fn assert_not_compared(check: Value, cells: u64, why: &str) {
    let says_why = check["not_compared"].as_str().is_some_and(|said| said.contains(why));
    assert!(check["complete"] == false && check["cells"] == cells && says_why, "{check}");
}

#[test]
fn every_cell_of_one_table_is_compared_in_each_format() {
    let cells = checked("a.csv", same("csv"), &[])["cells"].take();
    assert!(cells.as_u64() > Some(10));
    for extension in ["csv.gz", "zip", "xlsx", "xlsm", "xlsb", "xls", "ods"] {
        let reader = if ["csv.gz", "zip"].contains(&extension) { "the csv crate" } else { "calamine" };
        let expected = json!({"reader": reader, "cells": cells, "complete": true});
        let file = if extension == "xlsb" { xlsb_with_relative_paths(&[]) } else { same(extension) };
        assert_eq!(checked(&format!("a.{extension}"), file, &[]), expected, "{extension}");
    }
    assert_eq!(ingest("a.csv", same("csv"), &[]).json.get("cross_check"), None);
}

#[test]
fn the_second_reader_takes_the_first_ones_dialect() {
    let utf16: Vec<u8> = "\u{feff}a\tb\né\t2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&[u8], &[&str]); 8] = [
        (b"sep=;\r\na;b\r\n\r\n\"1;\n1\";2\r\n\x1a", &["--quote=\""]),
        (b"a, b\nx, y\n", &["--skip-space"]),
        (b"a   b\n  x y\n", &["--delimiter=space", "--skip-space"]),
        (b"# note\na,b\n# more\n1,2\n", &["--comment=#"]),
        (b"a,b\n\"x\\\"y\",2\n", &["--escape=\\"]),
        (b"a|b\r'x|y'|caf\xe9\r", &["--quote='", "--delimiter=|"]),
        (b"title\na, b\nc\nd\n", &["--delimiter=none", "--skip-rows=1", "--limit=1"]),
        (&utf16, &[]),
    ];
    for (file, flags) in files {
        let expected = json!({"reader": "the csv crate", "cells": 4, "complete": true});
        assert_eq!(checked("a.csv", file, flags), expected, "{}", file.escape_ascii());
    }
}

#[test]
fn a_second_pass_is_compared_once() {
    let file = format!("n\n{}x\n", "1\n".repeat(30_000));
    assert_eq!(checked("a.csv", file, &[]), json!({"reader": "the csv crate", "cells": 30_002, "complete": true}));
}

#[test]
fn what_cannot_be_judged_is_never_agreement() {
    assert_not_compared(checked("a.json", same("json"), &[]), 0, "no second reader for json");
    assert_not_compared(checked("a.csv", "a::b\n1::2\n", &["--delimiter=::"]), 0, "delimiters of several bytes");
    assert_not_compared(checked("a.csv", "ab\n12\n", &["--widths=1,1"]), 0, "fixed widths");
    assert_not_compared(checked("a.txt", "| a | b |\n|---|---|\n| 1 | 2 |\n", &[]), 0, "printed table");
    assert_not_compared(checked("a.csv", "a,b\n\"C:\\x\",2\n", &["--escape=\\"]), 0, "escape");
    assert_not_compared(checked("a.csv", "a,b\n1,\"a 2\" b\"\n3,4\n", &["--quote=\""]), 3, "in row 2, the quoting");
    assert_not_compared(checked("a.csv", "a,b\n1, \"x, y\"\n3,4\n", &["--quote=\""]), 2, "in row 2");
    assert_not_compared(checked("a.csv", "a,b\n\"x\" ,2\n", &["--quote=\""]), 3, "spaces around");
    assert_not_compared(checked("a.xlsb", same("xlsb"), &[]), 0, "calamine did not read the table");
    assert_not_compared(checked("a.zip", same("zip"), &["--member=*"]), 0, "joined");
}

#[test]
fn a_crash_of_the_second_reader_refuses_nothing() {
    // The record that starts the number formats, without the count that calamine takes for granted.
    let file = xlsb_with_relative_paths(&[0xe7, 0x04, 0]);
    assert_not_compared(checked("a.xlsb", file, &[]), 0, "panicked");
}

#[test]
fn a_limit_cuts_the_comparison_short_and_refuses_nothing() {
    let file = format!("n\n{}", "1\n".repeat(300_000));
    for (flags, why) in [(&["--preview=1"][..], "preview"), (&["--limit=1", "--max-result=1MB"], "`result` limit")] {
        let check = checked("a.csv", &file, flags);
        let cells = check["cells"].as_u64().filter(|cells| (2..300_000).contains(cells));
        assert_not_compared(check, cells.unwrap(), why);
    }
    // The csv crate burns more than the first reader does.
    let fuel = ingest("a.csv", &file, &[]).json["usage"]["fuel"].as_u64().unwrap();
    assert_not_compared(checked("a.csv", &file, &[&format!("--max-fuel={}", fuel + fuel / 10)]), 0, "more work");
}

#[test]
fn each_sheet_is_compared_with_its_own_cells() {
    let (mut book, folder) = (rust_xlsxwriter::Workbook::new(), tempfile::tempdir().unwrap());
    // A sheet's name may be another's position. The cells of the sheet that gives no table are nobody's.
    for (name, rows) in [("3", 3), ("Skipped", 1), ("1", 5)] {
        book.add_worksheet()
            .set_name(name)
            .unwrap()
            .write_column(0, 0, (0..rows).map(|row| format!("{name}{row}")))
            .unwrap();
    }
    book.save(folder.path().join("a.xlsx")).unwrap();
    let flags = [
        "--cross-check",
        "--fail-on=readers_disagree",
        "--table=*",
        "--skip-rows=1",
        "-o=sheets/",
        "--report=all.json",
    ];
    let run = rowgate().current_dir(&folder).args(["ingest", "a.xlsx"]).args(flags).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    let reports: Vec<Value> = serde_json::from_slice(&std::fs::read(folder.path().join("all.json")).unwrap()).unwrap();
    let checks = Vec::from_iter(reports.iter().map(|report| report["cross_check"].clone()));
    assert_eq!(checks, [3, 5].map(|cells| json!({"reader": "calamine", "cells": cells, "complete": true})));
}

#[test]
fn a_planted_fault_is_caught_and_can_refuse_the_file() {
    let read = |planted: Planted, flags: &[&str]| {
        let parsers = Parsers::with(&[("csv", &planted.splitter("csv"))]);
        let config = parsers.path().join("rowgate.toml");
        let rule = "[[parser]]\nfile = 'csv.wasm'\nreplaces = 'csv'\n";
        let exception = "[[exception]]\nallows = 'replaced_builtin'\nowner = 'a'\nreason = 'b'\nreview = 2200-01-01";
        std::fs::write(&config, [rule, exception].concat()).unwrap();
        let own = [&parsers.flag(), &format!("--config={}", config.display()), "--format=csv", "--cross-check"];
        ingest("a.csv", "a,b,c\n1,2,3\n-4,5,6\n7,,0\n1,19,1\n", &[&own, flags].concat()).json
    };
    let disagreement = |report: Value| {
        report["warnings"].as_array().unwrap().iter().find(|warning| warning["code"] == "readers_disagree").cloned()
    };
    let places = [
        r#"in row 5, column 2, the csv parser read "18", and the csv crate read "19";"#,
        r#"in row 4, column 1, the csv parser read "7", and the csv crate read "-4";"#,
        r#"in row 4, column 2, the csv parser read "0", and the csv crate read nothing;"#,
    ];
    for (planted, place) in Planted::FAULTS.into_iter().zip(places) {
        let warning = disagreement(read(planted, &[])).unwrap();
        assert!(warning["message"].as_str().unwrap().starts_with(place), "{warning}");
        let refusal = read(planted, &["--fail-on=readers_disagree"]);
        assert!(refusal["code"] == "malformed" && refusal["detail"].as_str().unwrap().starts_with(place), "{refusal}");
    }
    let sound = read(Planted::Nothing, &["--fail-on=any"]);
    assert_eq!(sound["cross_check"], json!({"reader": "the csv crate", "cells": 14, "complete": true}));
}
