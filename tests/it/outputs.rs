//! The output formats. tests/read_back.py has other tools read them too.

use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde_json::Value;

use crate::support::{Server, rowgate};

const RISKY: &str = r#"[{"=name": "=1+1", "n": -5}, {"=name": "", "n": null}, {"=name": " @x", "n": 1},
    {"=name": "＋1", "n": 2}, {"=name": "a,\"b\"\nc", "n": 3}, {"=name": "+44 20", "n": 4}]"#;

#[test]
fn csv_output_defuses_formulas_unless_told_to_keep_them() {
    let server = Server::start(&[]);
    let safe = server.ingest("output=csv", RISKY);
    assert_eq!(
        safe.text(),
        "\"'=name\",n\r\n\"'=1+1\",-5\r\n\"\",\r\n\"' @x\",1\r\n\"'＋1\",2\r\n\"a,\"\"b\"\"\nc\",3\r\n\"'+44 20\",4\r\n"
    );
    assert_eq!((safe.header("content-type"), safe.header("rowgate-row-count")), ("text/csv; charset=utf-8", "6"));
    assert!(server.ingest("output=csv&formulas=keep", RISKY).text().starts_with("=name,n\r\n=1+1,-5\r\n"));
}

fn rows_and_report(batches: Vec<RecordBatch>, schema: &arrow_schema::Schema) -> (usize, Value) {
    (
        batches.iter().map(RecordBatch::num_rows).sum(),
        serde_json::from_str(&schema.metadata()["rowgate.report"]).unwrap(),
    )
}

fn read_arrow(bytes: &[u8]) -> (usize, Value) {
    let reader = StreamReader::try_new(bytes, None).unwrap();
    let schema = reader.schema();
    rows_and_report(reader.map(Result::unwrap).collect(), &schema)
}

fn read_parquet(bytes: &[u8]) -> (usize, Value) {
    let builder = ParquetRecordBatchReaderBuilder::try_new(bytes::Bytes::copy_from_slice(bytes)).unwrap();
    let schema = builder.schema().clone();
    rows_and_report(builder.build().unwrap().map(Result::unwrap).collect(), &schema)
}

fn read_json(bytes: &[u8]) -> (usize, Value) {
    let result: Value = serde_json::from_slice(bytes).unwrap();
    (result["rows"].as_array().unwrap().len(), result)
}

#[test]
fn the_report_travels_with_the_rows_whatever_its_size_and_theirs() {
    let (server, folder) = (Server::start(&[]), tempfile::tempdir().unwrap());
    // A hundred rejects make the report outgrow the room that a saved file leaves for it.
    for (rows, rejects) in [(0, 0), (3, 0), (60_000, 0), (60_000, 100)] {
        let good: String = (0..rows).map(|row| format!("{row},name {}\n", row * 7919)).collect();
        let file = format!("n,name\n{good}{}", format!("1,2,{}\n", "é".repeat(100)).repeat(rejects));
        std::fs::write(folder.path().join("in.csv"), &file).unwrap();
        for (output, read) in [("arrow", read_arrow as fn(&[u8]) -> _), ("parquet", read_parquet), ("json", read_json)]
        {
            let saved = format!("out.{output}");
            let run = rowgate()
                .current_dir(&folder)
                .args(["ingest", "in.csv", "--on-bad-row=skip", "-o", &saved])
                .output()
                .unwrap();
            assert!(run.status.success(), "{run:?}");
            let served = server.ingest(&format!("output={output}&on_bad_row=skip"), &file).body;
            for bytes in [std::fs::read(folder.path().join(saved)).unwrap(), served] {
                let (found, report) = read(&bytes);
                assert_eq!(
                    (found, &report["row_count"], &report["reject_count"]),
                    (rows, &rows.into(), &rejects.into()),
                    "{output}"
                );
            }
        }
    }
    assert_eq!(folder.path().read_dir().unwrap().count(), 4, "a partial file was left");
}

#[test]
fn every_output_answers_to_the_result_limit() {
    let server = Server::start(&["--max-result", "600"]);
    for output in ["json", "ndjson", "csv", "arrow", "parquet"] {
        let file = format!("{}\n{}", "n".repeat(200), format!("{}\n", "\"".repeat(202)).repeat(2));
        server.ingest(&format!("output={output}"), file).assert_over("result", "--max-result");
    }
}

#[test]
fn the_longest_extension_picks_the_output() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.csv"), "n\n1\n").unwrap();
    for (saved, key) in [("out.schema.json", "fields"), ("out.JSON", "rows"), ("schema.json", "rows")] {
        assert!(rowgate().current_dir(&folder).args(["ingest", "in.csv", "-o", saved]).status().unwrap().success());
        let written: Value = serde_json::from_slice(&std::fs::read(folder.path().join(saved)).unwrap()).unwrap();
        assert!(written[key].is_array(), "{saved}: {written}");
    }
}
