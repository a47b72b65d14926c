//! Fuel is exact, so it can pin each module's cost where a clock could not.

use std::collections::HashMap;

use crate::formats::fixtures;
use crate::support::{ingest, rowgate};

const GZIP: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/ordinary/five-thousand.csv.gz");

fn written_as(output: &str) -> Vec<u8> {
    rowgate().args(["ingest", GZIP, "--output", output]).output().unwrap().stdout
}

fn cells(csv: &[u8]) -> impl Iterator<Item = Vec<&str>> {
    str::from_utf8(csv).unwrap().lines().map(|line| line.split(',').collect())
}

fn xlsx(csv: &[u8]) -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    for (row, cells) in (0..).zip(cells(csv)) {
        for (column, cell) in (0..).zip(cells) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    book.save_to_buffer().unwrap()
}

fn html(csv: &[u8]) -> Vec<u8> {
    let rows: String = cells(csv).map(|cells| format!("<tr><td>{}</td></tr>\n", cells.join("</td><td>"))).collect();
    format!("<html><body><table>{rows}</table></body></html>").into()
}

#[test]
fn each_module_burns_the_fuel_that_it_did() {
    let csv = written_as("csv");
    // For each byte uploaded. The archive's figure includes the CSV inside it.
    let pinned = [
        ("a.csv", csv.clone(), 28.5),
        ("a.jsonl", written_as("ndjson"), 20.5),
        ("a.xlsx", xlsx(&csv), 473.8),
        ("a.html", html(&csv), 195.1),
        ("a.parquet", written_as("parquet"), 89.8),
        ("a.csv.gz", std::fs::read(GZIP).unwrap(), 272.0),
    ];
    let drifted = pinned.iter().filter_map(|(name, file, pinned)| {
        let [first, second] = [(); 2].map(|()| ingest(name, file, &["--limit=0"]).json);
        assert_eq!((&first["row_count"], &first["usage"]["fuel"]), (&5000.into(), &second["usage"]["fuel"]), "{name}");
        let per_byte = first["usage"]["fuel"].as_f64().unwrap() / file.len() as f64;
        ((per_byte / pinned - 1.0).abs() > 0.05).then(|| format!("{name}: {per_byte:.1}, not {pinned}"))
    });
    assert_eq!(drifted.collect::<Vec<_>>(), [""; 0], "if that is meant, pin the new figures");
}

#[test]
fn each_further_format_burns_the_fuel_that_it_did() {
    // For each of the thousand rows.
    let pinned = HashMap::from([
        ("table.avro", 1436.0),
        ("table.csv.bz2", 15759.0),
        ("table.csv.xz", 12381.0),
        ("table.dbf", 2314.0),
        ("table.docx", 41086.0),
        ("table.dta", 1315.0),
        ("table.h5", 3054.0),
        ("table.mht", 23206.0),
        ("table.orc", 1071.0),
        ("table.sas7bdat", 1667.0),
        ("table.sav", 1822.0),
        ("table.sqlite", 2028.0),
        ("table.tar", 1833.0),
        ("table.xml", 22452.0),
        ("table.xpt", 1408.0),
    ]);
    let drifted = fixtures("metered").into_iter().filter_map(|path| {
        let name = path.file_name().unwrap().to_str().unwrap();
        let report = ingest(name, std::fs::read(&path).unwrap(), &["--limit=0"]).json;
        assert_eq!(report["row_count"], 1000, "{name}");
        let (per_row, pinned) = (report["usage"]["fuel"].as_f64().unwrap() / 1000.0, pinned[name]);
        ((per_row / pinned - 1.0).abs() > 0.05).then(|| format!("{name}: {per_row:.0}, not {pinned}"))
    });
    assert_eq!(drifted.collect::<Vec<_>>(), [""; 0], "if that is meant, pin the new figures");
}

#[test]
fn parquet_earns_fuel_for_the_cells_that_it_unpacks_and_no_more_than_an_archive_could() {
    let folder = tempfile::tempdir().unwrap();
    let csv = folder.path().join("flags.csv");
    std::fs::write(&csv, format!("a,b,c,d\n{}", "0,0,,1\n".repeat(300_000))).unwrap();
    let parquet = rowgate().arg("ingest").arg(csv).args(["--output", "parquet"]).output().unwrap().stdout;
    let read = |flag| ingest("flags.parquet", &parquet, &["--limit=0", "--fuel-base=20M", "--fuel-per-byte=0", flag]);
    let report = read("--max-fuel=1T").json;
    assert!(report["row_count"] == 300_000 && report["usage"]["fuel"].as_u64() > Some(40_000_000), "{report}");
    for flag in ["--fuel-per-unpacked-byte=0", "--max-fuel=30M", "--max-unpacked=100kB"] {
        assert_eq!(read(flag).json["limit"], "fuel", "{flag}");
    }
}

#[test]
fn offering_other_encodings_does_not_cost_a_second_whole_guess() {
    let file = [&b"a\n"[..], &b"\xC3\xA9\n\xC3\xBC\n\xC3\xB1\n\xE9\n".repeat(4500)].concat();
    let answer = crate::support::ingest("file.csv", file, &["--fuel-base=100M"]);
    assert!(answer.assert_refused("malformed", "mixes encodings")["remedies"][0]["options"]["encoding"].is_string());
}
