//! Fuel is exact, so it can pin each module's cost where a clock could not.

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
        ("a.csv", csv.clone(), 30.9),
        ("a.jsonl", written_as("ndjson"), 20.5),
        ("a.xlsx", xlsx(&csv), 549.1),
        ("a.html", html(&csv), 348.7),
        ("a.parquet", written_as("parquet"), 89.8),
        ("a.csv.gz", std::fs::read(GZIP).unwrap(), 287.5),
    ];
    let drifted = pinned.iter().filter_map(|(name, file, pinned)| {
        let [first, second] = [(); 2].map(|()| ingest(name, file, &["--limit=0"]).json);
        assert_eq!((&first["row_count"], &first["usage"]["fuel"]), (&5000.into(), &second["usage"]["fuel"]), "{name}");
        let per_byte = first["usage"]["fuel"].as_f64().unwrap() / file.len() as f64;
        ((per_byte / pinned - 1.0).abs() > 0.05).then(|| format!("{name}: {per_byte:.1}, not {pinned}"))
    });
    assert_eq!(drifted.collect::<Vec<_>>(), [""; 0], "if that is meant, pin the new figures");
}
