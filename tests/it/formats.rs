//! Every format gives the same rows, and no hostile fixture harms the next upload.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::support::{Server, ingest, rowgate};

/// Every file under `fixtures/FOLDER`, in order.
pub fn fixtures(folder: &str) -> Vec<PathBuf> {
    fn walk(path: &Path) -> Vec<PathBuf> {
        let Ok(entries) = path.read_dir() else { return vec![path.into()] };
        entries.flat_map(|entry| walk(&entry.unwrap().path())).collect()
    }
    let mut paths = walk(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(folder));
    paths.sort();
    paths
}

fn name(path: &Path) -> &str {
    path.file_name().unwrap().to_str().unwrap()
}

#[test]
fn one_table_gives_the_same_rows_from_every_format() {
    let all = fixtures("ordinary/same");
    let expected = std::fs::read_to_string(all[0].with_file_name("expected.ndjson")).unwrap();
    let expected: Value = expected.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).collect();
    let mut formats = Vec::new();
    for path in all.iter().filter(|path| name(path).starts_with("table.")) {
        let answer = ingest(name(path), std::fs::read(path).unwrap(), &[]);
        assert_eq!(answer.types(), ["int", "text", "float", "bool", "date", "timestamp"], "{path:?}");
        assert_eq!((&answer.json["rows"], answer.warnings()), (&expected, vec![]), "{path:?}");
        formats.push(answer.json["file"]["format"].clone());
        formats.extend(answer.json["via"].as_array().unwrap().iter().map(|archive| archive["format"].clone()));
    }
    // These formats lack one of the table's types.
    for path in fixtures("ordinary/typed").iter().filter(|path| !name(path).ends_with(".ndjson")) {
        formats.push(ingest(name(path), std::fs::read(path).unwrap(), &[]).json["file"]["format"].clone());
    }
    let offered = Server::start(&[]).get("/v1/formats", &[]).json();
    for format in offered["formats"].as_array().unwrap() {
        assert!(formats.contains(&format["name"]), "no fixture is in {}", format["name"]);
    }
}

#[test]
fn the_samples_give_the_rows_beside_them() {
    let samples = fixtures("ordinary")
        .into_iter()
        .filter_map(|path| Some((path.to_str()?.strip_suffix(".ndjson")?.to_owned(), path)));
    let samples: Vec<_> = samples.filter(|(sample, _)| Path::new(sample).exists()).collect();
    assert!(samples.len() >= 2);
    for (sample, expected) in samples {
        assert_eq!(
            rowgate().args(["ingest", &sample]).output().unwrap().stdout,
            std::fs::read(expected).unwrap(),
            "{sample}"
        );
    }
}

#[test]
fn each_hostile_fixture_has_its_outcome_and_the_next_upload_succeeds() {
    let config = tempfile::NamedTempFile::new().unwrap();
    let terms = "owner = 'tests'\nreason = 'some fixtures ask for it'\nreview = 2999-01-01";
    std::fs::write(&config, format!("[[exception]]\nallows = 'active_ignore'\nfor = 'local'\n{terms}")).unwrap();
    let server = Server::start(&["--config", config.path().to_str().unwrap()]);
    let (mut tried, mut wrong) = (0, Vec::new());
    for expectation in fixtures("hostile") {
        let Some(path) = expectation.to_str().unwrap().strip_suffix(".expect.json").map(Path::new) else { continue };
        let expected: Value = serde_json::from_slice(&std::fs::read(&expectation).unwrap()).unwrap();
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("filename", name(path));
        query.extend_pairs(
            expected["options"].as_object().into_iter().flatten().map(|(name, value)| (name, value.as_str().unwrap())),
        );
        let reply = server.ingest(&query.finish(), std::fs::read(path).unwrap());
        // Rows may be nested more deeply than serde_json reads.
        let members: HashMap<&str, &RawValue> = serde_json::from_slice(&reply.body).unwrap();
        let members = members.into_iter().filter(|(name, _)| *name != "rows");
        let answer: Value =
            members.map(|(name, value)| (name, serde_json::from_str::<Value>(value.get()).unwrap())).collect();

        let warnings = answer["warnings"].as_array().into_iter().flatten();
        let is_as_expected = ["code", "limit", "row_count"].iter().all(|key| answer[key] == expected[key])
            && expected["detail"]
                .as_str()
                .is_none_or(|words| answer["detail"].as_str().is_some_and(|detail| detail.contains(words)))
            && (expected["warning"].is_null() || { warnings }.any(|warning| warning["code"] == expected["warning"]));
        if !is_as_expected {
            wrong.push(format!("{path:?}: wanted {expected}, got {:.400}", answer.to_string()));
        }
        server.assert_serves();
        tried += 1;
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(tried >= 100, "only {tried} fixtures were found");
}

#[test]
fn formats_lists_the_limits_in_force() {
    let offered = Server::start(&["--max-upload", "1MiB", "--max-time", "5s"]).get("/v1/formats", &[]).json();
    assert_eq!((&offered["limits"]["upload"], &offered["limits"]["time"]), (&json!(1 << 20), &json!(5.0)));
    assert_eq!(offered["formats"][0]["parser"]["sha256"], ingest("a.csv", "a\n1\n", &[]).json["parser"]["sha256"]);
}

#[test]
fn all_sheets_are_read_at_once_into_files_with_harmless_names() {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().set_name("..").unwrap().write_column(0, 0, ["a", "x"]).unwrap();
    book.add_worksheet().set_name("Empty").unwrap();
    // Its last cell changes its type, so every sheet is read twice.
    let late = book.add_worksheet().set_name("Late; rm").unwrap().set_hidden(true);
    late.write(0, 0, "n").unwrap().write_column(1, 0, 0..20_000).unwrap().write(20_001, 0, 0.5).unwrap();
    let folder = tempfile::tempdir().unwrap();
    book.save(folder.path().join("book.xlsx")).unwrap();
    let run = rowgate()
        .current_dir(&folder)
        .args(["ingest", "book.xlsx", "--table=*", "-o", "out/", "--output=json"])
        .output()
        .unwrap();
    assert!(run.status.success(), "{run:?}");

    let read = |name: &str| {
        serde_json::from_slice::<Value>(&std::fs::read(folder.path().join("out").join(name)).unwrap()).unwrap()
    };
    assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 2);
    assert_eq!(read("1-__.json")["rows"], json!([{"a": "x"}]));
    let late = read("3-Late__rm.json");
    assert_eq!((&late["rows"][1], &late["row_count"]), (&json!({"n": 1.0}), &json!(20_001)));
    assert_eq!(late["tables"][2], json!({"name": "Late; rm", "position": 3, "hidden": true, "selected": true}));
}

#[test]
fn hidden_and_raised_text_never_joins_a_number_in_html() {
    let cells = [
        "<span hidden>7</span>3",
        "<span style='DISPLAY: none'>0<span>0</span>7<br></span>4",
        "10<sup>2</sup>",
        "1<sup>st</sup>",
        "5<span hidden>never closed",
        "6",
    ];
    let rows = cells.map(|cell| format!("<tr><td>x<td>{cell}")).concat();
    let answer = ingest("a.html", format!("<table><tr><th>k<th>v{rows}</table>"), &[]);
    assert_eq!(answer.rows(), json!(["3", "4", "10^2", "1st", "5", "6"].map(|text| ["x", text])));
}
