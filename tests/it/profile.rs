//! `profile`. benches/profiles.py holds it to DuckDB on large tables.

use serde_json::{Value, json};

use crate::support::*;

fn profile(cells: &str, flags: &[&str]) -> Value {
    let mut answer = ingest("a.csv", format!("n\n{}\n", cells.replace('|', "\n")), &[&["--profile"], flags].concat());
    answer.json["columns"][0]["profile"].take()
}

fn range(cells: &str) -> Value {
    let profile = profile(cells, &[]);
    json!([profile["min"], profile["max"], profile["mean"], profile["distinct"]])
}

#[test]
fn a_profile_covers_every_row_whatever_the_limit() {
    let expected = json!({
        "min": 1, "max": 3, "mean": 2.25, "distinct": 3, "estimated": false,
        "top": [{"value": 3, "count": 2}, {"value": 1, "count": 1}, {"value": 2, "count": 1}],
        "histogram": [{"from": 1, "to": 2, "count": 1}, {"from": 2, "to": 3, "count": 1}, {"from": 3, "to": 4, "count": 2}],
    });
    assert_eq!([profile("3|1|NA|2|3", &[]), profile("3|1|NA|2|3", &["--limit=0"])], [expected.clone(), expected]);
}

#[test]
fn values_are_spelt_as_in_rows() {
    assert_eq!(range("0.5|-0.0|0.0|-inf|1.5"), json!(["-Infinity", 1.5, 0.5, 4]));
    assert_eq!(range("-9223372036854775807|9223372036854775807"), json!([-i64::MAX, i64::MAX, 0.0, 2]));
    assert_eq!(range("1.00000000000000000001|3"), json!(["1.00000000000000000001", "3.00000000000000000000", 2.0, 2]));
    assert_eq!(range("2024-03-01|1999-12-31"), json!(["1999-12-31", "2024-03-01", null, 2]));
    assert_eq!(range("true|false|true"), json!([false, true, null, 2]));
    let long = "é".repeat(40);
    assert_eq!(range(&format!("{long}a|{long}b|b")), json!(["b", "é".repeat(32) + "…", null, 3]));
    let hours = profile("2024-03-01T10:20:30|2024-03-01T23:00:00", &[]);
    assert_eq!(hours["histogram"][0], json!({"from": "2024-03-01T10:00:00", "to": "2024-03-01T11:00:00", "count": 1}));
}

#[test]
fn bad_rows_are_left_out_and_joined_members_are_counted_together() {
    let schema = r#"--schema={"fields": [{"name": "n", "type": "integer", "constraints": {"minimum": 0}}]}"#;
    assert_eq!(profile("4|-5|x|6", &[schema, "--on-bad-row=skip"])["mean"], 5.0);
    let members = [("1.csv", "a,b\n1,x\n"), ("2.csv", "b\nx\n"), ("3.csv", "a\n2\n")];
    let columns = ingest("a.zip", zipped(&members), &["--member=*", "--profile", "--columns=b", "--columns=a"]).json;
    let columns = &columns["columns"];
    assert_eq!(
        (&columns[1]["profile"]["top"], &columns[2]["profile"]["mean"]),
        (&json!([{"value": "x", "count": 2}]), &json!(1.5))
    );
}

#[test]
fn a_second_pass_counts_nothing_twice() {
    assert_eq!(profile(&format!("{}0.5", "1|".repeat(300_000)), &["--limit=0"])["top"][0]["count"], 300_000);
}

#[cfg(target_os = "linux")]
#[test]
fn sixteen_thousand_columns_are_profiled_in_bounded_memory() {
    let line = |cell: &dyn Fn(u32) -> String| Vec::from_iter((0..16_000).map(cell)).join(",") + "\n";
    let rows = (0..100).map(|row| line(&|column| format!("{}{}", ["", "x"][column as usize % 2], row * 37 + column)));
    let file: String = [line(&|column| format!("c{column}"))].into_iter().chain(rows).collect();
    let server = Server::start(&[]);
    let reply = server.post_unread("/v1/ingest?profile=true&limit=0", &[], &file[..]);
    let report: Value = serde_json::from_reader(std::io::BufReader::new(reply.into_body().into_reader())).unwrap();
    let last = &report["columns"][15_998]["profile"];
    assert_eq!((&last["min"], &last["max"]), (&json!(15_998), &json!(15_998 + 99 * 37)));
    assert!(last["distinct"].as_u64().unwrap().abs_diff(100) < 10, "{last}");
    let peak = Process::of(server.id()).unwrap().peak_resident_bytes().unwrap();
    assert!(peak < 160 << 20, "{} MiB", peak >> 20);
}

#[test]
fn a_job_keeps_its_profile_from_a_token_that_may_not_read_rows() {
    let site = Site::new();
    let (key, server) = (site.key("shop", &[]), site.serve(&[]));
    for read_rows in [true, false] {
        let terms = json!({"read_rows": read_rows, "options": {"profile": true}});
        let job = server.with(&crate::tickets::issue(&server.with(&key), terms).token).submit("", "pay\n98765\n");
        assert_eq!(server.with(&job.token).ended(&job).to_string().contains("98765"), read_rows);
    }
}
