//! What goes into the binary: modules built from the sources at hand, and no decoder outside them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use crate::support::files_under;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The lines of `digest` in parsers/rebuild.
fn digest(folder: &Path, prefix: &str, lines: &mut BTreeSet<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (kind, name) = (entry.file_type().unwrap(), entry.file_name().into_string().unwrap());
        if kind.is_file() {
            lines.insert(format!("{:x}  {prefix}{name}", Sha256::digest(fs::read(entry.path()).unwrap())));
        } else if kind.is_dir() && !["target", "tests", "benches", "examples"].contains(&name.as_str()) {
            digest(&entry.path(), &format!("{prefix}{name}/"), lines);
        }
    }
}

#[test]
fn the_modules_were_built_from_these_sources() {
    let recorded = fs::read_to_string(Path::new(ROOT).join("builtin/sources.sha256")).unwrap();
    let (recorded, mut found) = (recorded.lines().map(String::from).collect(), BTreeSet::new());
    digest(&Path::new(ROOT).join("parsers"), "", &mut found);
    let changed: BTreeSet<_> =
        found.symmetric_difference(&recorded).map(|line| line.split_once("  ").unwrap().1).collect();
    assert!(changed.is_empty(), "builtin/ is stale: run parsers/rebuild. Changed in parsers/: {changed:?}");
}

/// The packages that `cargo tree` lists for this build's features.
fn packages(arguments: &[&str]) -> BTreeSet<String> {
    let features: &[&str] = if cfg!(feature = "cluster") { &["--features=cluster"] } else { &[] };
    let mut tree = Command::new(env!("CARGO"));
    tree.current_dir(ROOT).args("tree --frozen --edges normal --prefix none --format {p}".split(' '));
    let output = tree.args(features).args(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split(' ').next()).map(Into::into).collect()
}

#[test]
fn the_host_links_no_reader_of_archives_workbooks_or_xml() {
    let mut names = packages(&[]);
    assert!(names.contains("wasmtime"));
    if cfg!(feature = "cluster") {
        let users = Vec::from_iter(packages(&["--invert=quick-xml", "--depth=1"]));
        assert_eq!(users, ["object_store", "quick-xml"], "it is there for S3's answers alone");
        names.remove("quick-xml");
    }
    // The one exception writes workbooks, so the host still opens no archive. Its own code cannot name `zip`, and does
    // not call the one function with which that crate would read a file.
    assert_eq!(Vec::from_iter(packages(&["--invert=zip", "--depth=1"])), ["rust_xlsxwriter", "zip"]);
    let reads_a_theme = |file: &PathBuf| fs::read_to_string(file).unwrap().contains("use_custom_theme");
    assert_eq!(files_under(&Path::new(ROOT).join("src")).into_iter().find(reads_a_theme), None);
    names.remove("zip");
    let is_reader = |name: &&String| ["zip", "calamine", "cfb", "xml"].iter().any(|word| name.contains(word));
    assert_eq!(names.iter().find(is_reader), None, "uploads are decoded only inside wasm");
}
