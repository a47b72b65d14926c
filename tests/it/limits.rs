//! Each limit refuses by name. Those that only a hostile module reaches are in `sandbox`, and `time` in `workers`.

use serde_json::json;

use crate::support::*;

#[test]
fn each_limit_refuses_a_file_that_the_defaults_take_and_names_its_setting() {
    let csv = ("a.csv", format!("n,a_name_of_some_length\n{}", "1,a cell that is longer than the name\n".repeat(99)));
    let (csv, xlsx) = ((csv.0, csv.1.into_bytes()), ("a.xlsx", orders_xlsx()));
    for (name, content) in [&csv, &xlsx] {
        assert_eq!(ingest(name, content, &[]).status, 0);
    }
    for ((name, content), limit, flags) in [
        (&csv, "upload", "--max-upload 100"),
        (&csv, "memory", "--max-memory 64KiB"),
        (&csv, "rows", "--max-rows 98"),
        (&csv, "columns", "--max-columns 1"),
        (&csv, "cell", "--max-cell 30"),
        (&csv, "column_name", "--max-column-name 16"),
        (&csv, "fuel", "--max-fuel 5000"),
        (&csv, "fuel", "--fuel-base 5000 --fuel-per-byte 0"),
        (&csv, "result", "--max-result 1KiB"),
        (&csv, "result", "--result-base 0 --result-per-byte 1"),
        (&xlsx, "entries", "--max-entries 2"),
        (&xlsx, "unpacked", "--max-unpacked 100"),
        (&xlsx, "unpacked", "--unpacked-base 100 --unpacked-per-byte 0"),
    ] {
        let flags: Vec<_> = flags.split(' ').collect();
        let code = if limit == "upload" { "upload_too_large" } else { "limit_exceeded" };
        assert_eq!(ingest(name, content, &flags).assert_refused(code, flags[0])["limit"], limit);
    }
    assert_eq!(ingest(csv.0, &csv.1, &["--max-rows=99", "--max-columns=2"]).json["row_count"], 99);
}

#[test]
fn a_nested_value_answers_to_the_nesting_limit() {
    const JSON: u32 = 17;
    let body = code::note(json!({"note": "table", "format": "deep", "layout": "records"}))
        + &code::note(json!({"note": "columns", "columns": [{"name": "n"}]}))
        + "(drop (call $input_read (i64.const 0) (i32.const 100) (i32.const 6)))"
        + &code::cell(JSON, 100, 6);
    let parsers = Parsers::with(&[("deep", &body)]);
    let read = |limit| ingest("a.deep", "[[[]]]", &[&parsers.flag(), limit]);
    assert_eq!(read("--max-nesting=3").rows(), json!([[[[[]]]]]));
    assert_eq!(read("--max-nesting=2").assert_refused("limit_exceeded", "--max-nesting")["limit"], "nesting");
}

#[cfg(target_os = "linux")]
#[test]
fn a_250_mb_csv_passes_with_each_process_under_150_mb() {
    use std::io::{BufRead, BufReader, Seek, Write};

    const BLOCKS: usize = 1000;
    let block: String = (0..1000).map(|n| format!("{n},{n}.5,2024-03-01,{}\n", "word ".repeat(46))).collect();
    assert!(block.len() * BLOCKS >= 250_000_000);
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(b"id,price,day,text\n").unwrap();
    (0..BLOCKS).for_each(|_| file.write_all(block.as_bytes()).unwrap());
    file.rewind().unwrap();

    let server = Server::start(&[]);
    let worker = spare_worker(&server, "");
    let worker_peak = std::thread::scope(|scope| {
        let client = scope.spawn(|| {
            let answer = server.post_unread("/v1/ingest?output=ndjson", &[], &file);
            assert_eq!(answer.status(), 200);
            BufReader::new(answer.into_body().into_reader()).lines().map(Result::unwrap).count()
        });
        let (mut peak, mut has_worked) = (0, false);
        while let Some(bytes) = worker.peak_resident_bytes().filter(|_| !client.is_finished()) {
            (peak, has_worked) = (bytes, has_worked || worker.path("fd/4").exists());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert_eq!(client.join().unwrap(), BLOCKS * 1000);
        assert!(has_worked, "the process that was measured is the one that parsed");
        peak
    });
    let gateway_peak = Process::of(server.id()).unwrap().peak_resident_bytes().unwrap();
    println!("peak resident bytes: gateway {gateway_peak}, worker {worker_peak}");
    assert!(gateway_peak.max(worker_peak) < 150_000_000);
}
