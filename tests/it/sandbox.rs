//! The first wall: hostile modules each get their exact refusal, and harm no later upload.

use serde_json::json;

use crate::support::code::{cell, for_ever, note, row, table};
use crate::support::*;

/// Each case is a module's name, its body, and what its refusal says.
fn serve<T>(cases: &[(&str, String, T)], flags: &[&str]) -> (Server, Parsers) {
    let parsers = Parsers::with(&cases.iter().map(|(name, body, _)| (*name, body.as_str())).collect::<Vec<_>>());
    (Server::start(&[&[parsers.flag().as_str()], flags].concat()), parsers)
}

#[test]
fn a_greedy_module_meets_a_limit() {
    let member = note(json!({"note": "member", "format": "bomb"}));
    let cases = [
        ("spin", for_ever(""), ("fuel", "--max-fuel")),
        ("pester", for_ever("(drop (call $input_size))"), ("fuel", "--max-fuel")),
        ("grow", for_ever("(drop (memory.grow (i32.const 100)))"), ("memory", "--max-memory")),
        ("flood", table("flood") + &for_ever(&row(b"1")), ("rows", "--max-rows")),
        (
            "bomb",
            member + &for_ever("(drop (call $emit_member (i32.const 0) (i32.const 65536)))"),
            ("unpacked", "--max-unpacked"),
        ),
    ];
    let (server, _parsers) = serve(&cases, &["--max-fuel=100M", "--max-rows=20k", "--max-unpacked=1MiB"]);
    for (name, _, (limit, setting)) in cases {
        server.ingest_form(&format!("a.{name}"), "text").assert_over(limit, setting);
        server.assert_serves();
    }
}

#[test]
fn a_module_that_breaks_the_abi_fails_its_own_job() {
    const OUTSIDE: &str = "pointed outside its memory";
    let cases = [
        ("recurse", "(call $parse)".into(), "512 KiB of stack"),
        ("table", for_ever("(drop (table.grow $table (ref.null func) (i32.const 9999)))"), "grew its table"),
        ("load", "(drop (i32.load (i32.const 65536)))".into(), "out of bounds"),
        ("trap", "unreachable".into(), "crashed"),
        ("cell", table("cell") + &cell(1, 65_535, 2), OUTSIDE),
        ("wrap", table("wrap") + &cell(1, u32::MAX, 2), OUTSIDE),
        ("read", "(drop (call $input_read (i64.const 0) (i32.const -1) (i32.const 4)))".into(), OUTSIDE),
        ("note", "(drop (call $emit_note (i32.const 65535) (i32.const 2)))".into(), OUTSIDE),
        (
            "rows",
            "(drop (call $emit_rows (i32.const 65535) (i32.const 1) (i32.const 0) (i32.const 0)))".into(),
            OUTSIDE,
        ),
        ("kind", table("kind") + &cell(31, 0, 0), "unknown kind"),
        ("utf", table("utf") + &row(b"a\xff"), "UTF-8"),
        ("halves", table("halves") + &row(b"\xc3") + &row(b"\xa9"), "UTF-8"),
        ("early", row(b"1"), "before it began a table"),
        ("twice", table("twice").repeat(2), "a second table"),
        ("poser", table("csv") + &row(b"1"), "manifest does not list"),
        ("code", note(json!({"note": "refusal", "code": "unauthorized", "message": ""})), "not open to parsers"),
        ("silent", String::new(), "returned without"),
    ];
    let (server, _parsers) = serve(&cases, &[]);
    for (name, _, cause) in cases {
        server.ingest_form(&format!("a.{name}"), "text").assert_refused(422, "parser_failed", cause);
        server.assert_serves();
    }
}

#[test]
fn a_module_that_asks_for_more_than_the_abi_is_not_loaded() {
    for (fields, cause) in [
        (r#"(import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))"#, "imports wasi_snapshot_preview1::"),
        (r#"(import "rowgate_v1" "open" (func))"#, "imports rowgate_v1::open"),
        ("(start $parse)", "a start function"),
        ("(memory 1)", "multiple memories"),
    ] {
        let parsers = Parsers::with(&[]);
        parsers.add("more", fields, "");
        let (status, log) = Server::try_start(rowgate(), &[&parsers.flag()]).err().unwrap();
        assert!(status.code() == Some(3) && log.contains("more.wasm") && log.contains(cause), "{log}");
    }
}

#[test]
fn a_member_goes_through_intake_again_but_only_so_deep() {
    let wrapper = |format: &str, member: &str| {
        note(json!({"note": "members", "members": [{"name": member}]}))
            + &note(json!({"note": "member", "format": format, "position": 1}))
            + "(drop (call $emit_member (i32.const 0) (call $input_read (i64.const 0) (i32.const 0) (i32.const 999))))"
    };
    let cases = [("once", "a.csv"), ("twice", "a.once"), ("thrice", "a.twice"), ("liar", "a.pdf")];
    let (server, _parsers) = serve(&cases.map(|(name, member)| (name, wrapper(name, member), ())), &[]);
    server.ingest_form("a.thrice", ORDERS_CSV).assert_over("nesting", "--max-archive-depth");
    server.ingest_form("a.liar", ORDERS_CSV).assert_refused(415, "format_mismatch", "a PDF");
    let reply = server.ingest_form("a.twice", ORDERS_CSV);
    assert_eq!(reply.rows(), orders_rows());
    assert_eq!([0, 1].map(|level| reply.json()["via"][level]["member"].take()), ["a.once", "a.csv"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_second_pass_that_contradicts_the_first_is_refused() {
    use std::os::unix::fs::FileExt;

    // Only the file can tell one pass from the other. So the first, whose late float calls for a second, waits until
    // the file has been changed.
    let is_unchanged = "(drop (call $input_read (i64.const 0) (i32.const 999) (i32.const 1)))
                        (i32.eq (i32.load8_u (i32.const 999)) (i32.const 97))";
    let ints = format!("(loop $more {} (br_if $more (i32.lt_u (local.get $row) (i32.const 20000))))", row(b"1"));
    let first = format!("(loop $wait {is_unchanged} (br_if $wait)) {ints} {}", row(b"1.5"));
    let body = format!("{} {is_unchanged} (if (then {first}) (else {ints} {}))", table("fickle"), row(b"word"));
    let parsers = Parsers::with(&[("fickle", &body)]);
    let file = tempfile::Builder::new().suffix(".fickle").tempfile().unwrap();
    std::fs::write(&file, "a").unwrap();

    let mut command = rowgate();
    command.arg("ingest").arg(file.path()).args([&parsers.flag(), "--fuel-base=1T", "--output=json"]);
    let child = command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::null()).spawn().unwrap();
    Process::find(child.id(), "rowgate-worker", Process::is_busy);
    file.as_file().write_all_at(b"b", 0).unwrap();
    let output = child.wait_with_output().unwrap();
    let answer =
        Answer { status: output.status.code().unwrap(), json: serde_json::from_slice(&output.stdout).unwrap() };
    answer.assert_refused("parser_failed", "a second time");
}
