//! Adding parsers: pins, replacing, reloading, `parser check`, and a module that was built long ago.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rustix::process::Signal;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Parsers, Process, Server, code, fixture, ingest, rowgate};

fn answering(format: &str, value: &str) -> String {
    code::table(format) + &code::row(value.as_bytes())
}

/// The exit status, and both outputs.
fn parser(arguments: &[&str], folder: &Path) -> (i32, String) {
    let run = rowgate().current_dir(folder).arg("parser").args(arguments).output().unwrap();
    (run.status.code().unwrap(), String::from_utf8([run.stdout, run.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_says((status, printed): (i32, String), wanted: i32, words: &str) {
    assert!(status == wanted && printed.contains(words), "{status}: {printed}");
}

fn list_with(parsers: &Parsers, config: &str) -> (i32, String) {
    std::fs::write(parsers.path().join("rowgate.toml"), config).unwrap();
    parser(&["list", "--config=rowgate.toml", &parsers.flag()], parsers.path())
}

#[test]
fn once_a_module_is_pinned_only_those_bytes_load() {
    let parsers = Parsers::with(&[("one", &answering("one", "1"))]);
    let hash = format!("{:x}", Sha256::digest(std::fs::read(parsers.path().join("one.wasm")).unwrap()));
    let pin = format!("[[parser]]\nfile = 'one.wasm'\nsha256 = '{hash}'");
    assert_says(list_with(&parsers, &pin), 0, &hash);
    assert_says(list_with(&parsers, &pin.replace("one.wasm", "gone.wasm")), 3, "not in the --parsers folder");
    parsers.add("two", "", &answering("two", "2"));
    assert_says(list_with(&parsers, &pin), 3, "must pin this one too");
    parsers.add("one", "", &answering("one", "changed"));
    assert_says(list_with(&parsers, &pin), 3, "not the one that the config pins");
}

#[test]
fn a_built_in_is_replaced_only_on_the_configs_word() {
    let parsers = Parsers::with(&[("csv", &answering("csv", "replaced"))]);
    assert_says(list_with(&parsers, ""), 3, "replaces = \"csv\"");
    let rule = "[[parser]]\nfile = 'csv.wasm'\nreplaces = 'csv'\n";
    assert_says(list_with(&parsers, rule), 2, "allows = \"replaced_builtin\"");
    let exception = "[[exception]]\nallows = 'replaced_builtin'\nowner = 'a'\nreason = 'b'\nreview = 2200-01-01";
    assert_says(list_with(&parsers, &[rule, exception].concat()), 0, "in place of the built-in csv");
    let config = format!("--config={}", parsers.path().join("rowgate.toml").display());
    assert_eq!(ingest("a.csv", "a\n1\n", &[&parsers.flag(), &config, "--format=csv"]).rows(), json!([["replaced"]]));
}

#[test]
fn a_reload_drops_no_request_and_a_bad_module_changes_nothing() {
    let parsers = Parsers::with(&[("own", &answering("own", "old"))]);
    let server = Server::start(&[&parsers.flag()]);
    let answer = || server.ingest("filename=a.own", "x").json()["rows"][0]["n"].clone();
    let reload = |words| {
        Process::of(server.id()).unwrap().signal(Signal::HUP);
        server.log_with(words);
    };
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let load =
            scope.spawn(|| (0..100_000).take_while(|_| !is_over.load(Relaxed)).map(|_| answer()).collect::<Vec<_>>());
        parsers.add("own", "", &answering("own", "new"));
        reload("reloaded; formats");
        assert_eq!(answer(), "new");
        std::fs::write(parsers.path().join("own.wasm"), "no module").unwrap();
        reload("the old parsers stay in force");
        assert_eq!(answer(), "new");
        is_over.store(true, Relaxed);
        let answers = load.join().unwrap();
        assert!(!answers.is_empty() && answers.iter().all(|value| value == "old" || value == "new"), "{answers:?}");
    });
}

#[test]
fn check_explains_what_is_wrong() {
    let parsers = Parsers::with(&[("good", &answering("good", "1")), ("trap", "unreachable")]);
    parsers.add("clock", r#"(import "env" "now" (func))"#, "");
    let folder = parsers.path();
    let manifest =
        r#"(@custom "rowgate_manifest" "{\"name\":\"m\",\"version\":\"1\",\"formats\":[{\"name\":\"m\"}]}")"#;
    for (name, fields) in [("bare", ""), ("silent", manifest), ("shouting", &manifest.replace("m\\\"", "M\\\""))] {
        std::fs::write(folder.join(format!("{name}.wasm")), wat::parse_str(format!("(module {fields})")).unwrap())
            .unwrap();
    }
    ["a.good", "a.other"].iter().for_each(|name| std::fs::write(folder.join(name), "x").unwrap());
    assert_says(parser(&["check", "good.wasm", "a.good"], folder), 0, "1 row, 1 column, the same twice");
    assert_says(parser(&["check", "good.wasm", "a.other"], folder), 1, "never be offered it");
    assert_says(parser(&["check", "trap.wasm", "a.good"], folder), 1, "crashed");
    assert_says(parser(&["check", "clock.wasm"], folder), 1, "it imports env::now");
    assert_says(parser(&["check", "bare.wasm"], folder), 1, "rowgate_manifest");
    assert_says(parser(&["check", "silent.wasm"], folder), 1, "export a function `parse`");
    assert_says(parser(&["check", "shouting.wasm"], folder), 1, "lower-case");
}

#[test]
fn new_writes_only_into_a_folder_that_it_makes() {
    let folder = tempfile::tempdir().unwrap();
    assert_says(parser(&["new", "fixed-width"], folder.path()), 0, "fixed_width_parser.wasm");
    assert!(folder.path().join("fixed-width/rowgate-sdk/src/host/wasm.rs").is_file());
    assert_says(parser(&["new", "fixed-width"], folder.path()), 2, "exists");
    assert_says(parser(&["new", "../up"], folder.path()), 2, "cannot name a parser");
    assert_says(parser(&["new", "tsv"], folder.path()), 2, "built-in");
    assert_says(parser(&["new", "dbf"], folder.path()), 0, "dbf_parser.wasm");
}

/// fixtures/abi-v1/dbf.wasm is never rebuilt: every later rowgate must load it and read this.
#[test]
fn a_module_built_for_abi_version_1_still_works() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/abi-v1");
    let module = std::fs::read(folder.join("dbf.wasm")).unwrap();
    assert_eq!(
        format!("{:x}", Sha256::digest(module)),
        "932e685e09d9b80d411ed95f9a4e0b36933ffc1e2f9e2c0ac72b5574b05b6ad3"
    );
    let flags = [&format!("--parsers={}", folder.display()), "--parser.deleted", "keep"];
    let answer = ingest("towns.dbf", std::fs::read(folder.join("towns.dbf")).unwrap(), &flags);
    let rows = json!([
        ["Åre", 3200, 7.25, "1910-05-01", true],
        ["Gone", 1, 1.0, "2000-01-01", false],
        ["Köln", 1_084_000, 405.02, null, null]
    ]);
    assert_eq!(answer.rows(), rows);

    // A built-in has come since, with the same name, format and signature.
    let read = |flags: &[&str]| ingest("towns", fixture("abi-v1/towns.dbf"), flags).json["parser"].take();
    let (built_in, added) = (read(&[]), read(&flags[..1]));
    assert_eq!((&built_in["name"], &added["sha256"]), (&json!("dbf"), &answer.json["parser"]["sha256"]));
    assert_ne!(built_in["sha256"], added["sha256"]);
    let offered = Server::start(&flags[..1]).get("/v1/formats", &[]).json()["formats"].take();
    let of_dbf = offered.as_array().unwrap().iter().filter(|format| format["name"] == "dbf");
    assert_eq!(Vec::from_iter(of_dbf.map(|format| &format["parser"])), [&added]);
}

#[test]
fn an_added_module_wins_over_any_built_in_that_is_not_reserved() {
    let format = |name: &str, extension: &str| json!([{"name": name, "extensions": [extension]}]);
    let signed = |hex: &str| json!([{"hex": hex}]);
    for (file, name, manifest) in [
        // By its signature, though the name claims the built-in's format.
        ("same/table.avro", "a.avro", json!({"formats": format("own", "own"), "signatures": signed("4f626a01")})),
        (
            "same/table.csv.xz",
            "a",
            json!({"formats": format("xz", "xz"), "signatures": signed("fd37"), "fallback": true}),
        ),
        // By the file's name alone.
        ("same/table.orc", "a.orc", json!({"formats": format("own", "orc")})),
        ("same/table.tar", "a.tar", json!({"formats": format("tar", "tar")})),
    ] {
        let (parsers, mut manifest) = (Parsers::with(&[]), manifest);
        (manifest["name"], manifest["version"]) = ("own".into(), "1".into());
        let body = answering(manifest["formats"][0]["name"].as_str().unwrap(), "added");
        parsers.add_with_manifest(manifest, "", &body);
        let answer = ingest(name, fixture(&format!("ordinary/{file}")), &[&parsers.flag()]);
        assert_eq!(answer.rows(), json!([["added"]]), "{file}");
    }
}

#[test]
fn a_reserved_signature_is_shared_only_on_the_configs_word() {
    let parsers = Parsers::with(&[]);
    let manifest =
        json!({"name": "own", "version": "1", "formats": [{"name": "own"}], "signatures": [{"hex": "50??5231"}]});
    parsers.add_with_manifest(manifest, "", "");
    assert_says(list_with(&parsers, ""), 3, "also the built-in columnar parser's");
    assert_says(list_with(&parsers, "[[parser]]\nfile = 'own.wasm'\nshares_signature = true"), 0, "own 1");
}
