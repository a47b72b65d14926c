//! The module cache holds native code, so it is believed only where it is whole and private.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::*;

/// Reads a file with a tiny module, and lists the cache.
fn read_with(cache: &Path) -> Vec<PathBuf> {
    let parsers = Parsers::with(&[("tiny", &(code::table("tiny") + &code::row(b"7")))]);
    let answer = ingest("a.tiny", "text", &[&parsers.flag(), "--cache-dir", cache.to_str().unwrap()]);
    assert_eq!(answer.rows(), json!([[7]]));
    fs::read_dir(cache).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn private_folder() -> tempfile::TempDir {
    tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir().unwrap()
}

#[test]
fn an_entry_is_used_again_unless_it_is_damaged_or_open_to_others() {
    let cache = private_folder();
    let [entry] = &read_with(cache.path())[..] else { panic!("only the module that is needed is compiled") };
    let code = fs::read(entry).unwrap();
    let is_replaced = || {
        let before = fs::File::open(entry).unwrap();
        read_with(cache.path());
        before.metadata().unwrap().ino() != entry.metadata().unwrap().ino()
    };
    assert!(!is_replaced());
    let mut flipped = code.clone();
    flipped[code.len() / 2] ^= 1;
    for damaged in [&flipped[..], &code[..code.len() / 2], &[]] {
        fs::write(entry, damaged).unwrap();
        assert!(is_replaced());
    }
    set_mode(entry, 0o666);
    assert!(is_replaced());
}

#[test]
fn a_folder_that_others_could_write_or_swap_means_no_cache() {
    for (mode, beneath, entries) in
        [(0o777, "", 0), (0o770, "", 0), (0o1777, "", 0), (0o777, "in", 0), (0o1777, "in", 1)]
    {
        let folder = private_folder();
        set_mode(folder.path(), mode);
        assert_eq!(read_with(&folder.path().join(beneath)).len(), entries, "{mode:o} {beneath}");
    }
}

#[test]
fn a_small_csv_loads_no_other_module() {
    let cache = private_folder();
    assert_eq!(ingest("a.csv", "a\n1\n", &["--cache-dir", cache.path().to_str().unwrap()]).rows(), json!([[1]]));
    assert_eq!(files_under(cache.path()).len(), 1);
}

/// The compilers are frozen, so nothing here depends on how fast they are.
#[cfg(target_os = "linux")]
#[test]
fn a_cold_server_answers_while_it_compiles_and_a_request_waits_for_its_own_module() {
    let (cache, parsers) = (private_folder(), Parsers::with(&[("tiny", &(code::table("tiny") + &code::row(b"7")))]));
    let server = Server::start(&[&parsers.flag(), "--cache-dir", cache.path().to_str().unwrap()]);
    let compilers = wait_for("a compiler", || {
        let mut found = Process::descendants(server.id());
        found.retain(|process| process.status("Name").as_deref() == Some("rowgate-compile"));
        Some(found).filter(|found| !found.is_empty())
    });
    compilers.iter().for_each(Process::stop);
    assert_eq!(server.ingest("filename=a.tiny", "text").rows(), json!([{"n": 7}]));
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| server.ingest("", r#"[{"n": 8}]"#).rows());
        compilers.iter().for_each(|compiler| compiler.signal(rustix::process::Signal::CONT));
        assert_eq!(waiting.join().unwrap(), json!([{"n": 8}]));
    });
}
