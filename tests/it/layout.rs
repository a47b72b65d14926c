//! The source tree shows the trust boundary, and these tests keep it so. docs/architecture.md is the map.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

/// Each top-level module, and all that it may import. A module may name only those above it, so there is no cycle.
const LAYERS: [(&str, &[&str]); 12] = [
    ("value", &[]),
    ("model", &["value"]),
    ("protocol", &["value", "model"]),
    ("jail", &["value", "model", "protocol"]),
    ("worker", &["value", "model", "protocol", "jail"]),
    ("checker", &["value", "model", "protocol", "jail"]),
    ("gateway", &["value", "model", "protocol", "jail"]),
    ("spawner", &["value", "model", "protocol", "jail", "worker", "checker"]),
    ("config", &["value", "model", "protocol"]),
    ("server", &["value", "model", "protocol", "jail", "gateway", "config"]),
    ("assurance", &["value", "model", "protocol", "jail", "worker", "gateway", "config", "server"]),
    ("cli", &["value", "model", "protocol", "jail", "gateway", "spawner", "config", "server", "assurance"]),
];

/// Libraries, and the only folders that may use them.
const LIBRARIES: [(&str, &[&str]); 4] = [
    ("tokio|axum|hyper", &["server", "assurance", "cli"]),
    ("rusqlite|tokio_postgres|object_store", &["server/store"]),
    ("clap", &["cli"]),
    ("wasmtime", &["worker/sandbox", "spawner", "assurance"]),
];

struct SourceFile {
    /// From `src/`.
    path: String,
    /// Without its comments.
    code: String,
}

impl SourceFile {
    fn new(path: &str, text: &str) -> Self {
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        Self { path: path.into(), code }
    }

    fn has(&self, pattern: &str) -> bool {
        Regex::new(pattern).unwrap().is_match(&self.code)
    }

    fn is_under(&self, folders: &[&str]) -> bool {
        folders.iter().any(|folder| Path::new(&self.path).starts_with(folder))
    }

    /// How it breaks the import rule.
    fn forbidden_imports(&self) -> BTreeSet<String> {
        let Some((folder, _)) = self.path.split_once('/') else { return BTreeSet::new() };
        let (_, allowed) = LAYERS.iter().find(|(name, _)| *name == folder).expect("each folder is in LAYERS");
        let depth = self.path.split('/').count() - usize::from(self.path.ends_with("/mod.rs"));
        // A path leaves its folder by `crate`, or by as many `super`s as its module is deep.
        let from_root =
            Regex::new(&format!(r"\b(?:crate(?:::| as )|(?:super(?:::| as )\{{?){{{depth}}})(\w+|\W)")).unwrap();
        // Inside `mod tests` one more `super` is needed, so there the same path stays inside the folder.
        let (code, tests) = self.code.split_once("mod tests {").unwrap_or((&self.code, ""));
        let in_tests =
            from_root.captures_iter(tests).filter(|found| found[0].starts_with("crate") || &found[1] == "super");
        let named = from_root.captures_iter(code).chain(in_tests).map(|found| found[1].to_owned());
        let forbidden = named.filter(|name| name != folder && !allowed.contains(&name.as_str()));
        forbidden.map(|name| format!("{} imports {name}", self.path)).collect()
    }
}

fn sources() -> Vec<SourceFile> {
    fn walk(root: &Path, folder: &Path, found: &mut Vec<SourceFile>) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                walk(root, &path, found);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let name = path.strip_prefix(root).unwrap().to_str().unwrap();
                found.push(SourceFile::new(name, &std::fs::read_to_string(&path).unwrap()));
            }
        }
    }
    let (root, mut found) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::new());
    walk(&root, &root, &mut found);
    found
}

/// The paths of the files for which `is_found` holds.
fn files_where(is_found: impl Fn(&SourceFile) -> bool) -> BTreeSet<String> {
    sources().into_iter().filter(is_found).map(|file| file.path).collect()
}

#[test]
fn each_folder_imports_only_what_it_may() {
    let broken: Vec<_> = sources().iter().flat_map(SourceFile::forbidden_imports).collect();
    assert_eq!(broken, [""; 0]);
    // Code that is pulled in by its path, or from a file beside the folders, would get round the rule.
    assert_eq!(files_where(|file| !file.path.contains('/')), ["lib.rs".into(), "main.rs".into()].into());
    assert_eq!(files_where(|file| file.has(r#"path = "[^"]*\.\.|include!|extern crate"#)), [].into());
    assert_eq!(files_where(|file| file.path == "lib.rs" && file.has(r"\buse\b|macro_")), [].into());
}

#[test]
fn the_rule_has_no_cycle_and_keeps_the_gateway_and_the_worker_apart() {
    for (index, (name, allowed)) in LAYERS.iter().enumerate() {
        assert!(allowed.iter().all(|import| LAYERS[..index].iter().any(|(above, _)| above == import)), "{name}");
    }
    for (path, code) in [
        ("gateway/pipeline/mod.rs", "use crate::worker::table::Table;"),
        ("worker/job.rs", "fn f() { crate::gateway::sync::lock(); }"),
        ("server/node.rs", "use crate::worker;"),
        ("worker/mod.rs", "use super::gateway;"),
        ("worker/table/body.rs", "use super::super::super::gateway;"),
        ("worker/job.rs", "use crate::{gateway, model};"),
        ("worker/job.rs", "use crate::*;"),
        ("worker/job.rs", "use crate as root;"),
        ("worker/mod.rs", "mod tests { use super::super::gateway; }"),
    ] {
        assert_eq!(SourceFile::new(path, code).forbidden_imports().len(), 1, "{code}");
    }
}

#[test]
fn libraries_and_unsafe_code_stay_in_their_folders() {
    for (names, folders) in LIBRARIES {
        let users =
            |inside| files_where(|file| file.has(&format!(r"\b({names})::")) && file.is_under(folders) == inside);
        assert!(!users(true).is_empty(), "nothing uses {names}");
        assert_eq!(users(false), [].into(), "{names} belongs in {folders:?}");
    }
    // The one exception loads compiled code, which no system call wraps.
    let outside_jail = files_where(|file| file.has("unsafe_code") && !file.is_under(&["jail"]));
    assert_eq!(outside_jail, ["spawner/compile.rs".into()].into());
}

#[test]
fn only_verify_reads_a_worker_and_it_names_every_field() {
    let trusted = ["gateway", "server", "assurance", "cli"];
    let reads_messages =
        |file: &SourceFile| file.has(r"\bMessage::|protocol::.*parse_header") && file.is_under(&trusted);
    assert_eq!(files_where(|file| reads_messages(file) && !file.is_under(&["gateway/verify"])), [].into());
    // `..` in a pattern or a struct would let a new field of a message pass unchecked.
    let skips_fields = |file: &SourceFile| file.has(r"[,{(]\s*\.\.[\s\w})]");
    let checks = ["gateway/verify/messages.rs", "gateway/verify/reply.rs"];
    assert_eq!(files_where(|file| file.is_under(&checks)).len(), checks.len());
    assert_eq!(files_where(|file| file.is_under(&checks) && skips_fields(file)), [].into());
    for code in ["Ok(Findings { read_as, ..sent })", "let Done { fuel, .. } = done;", "Summary {\n    a,\n    ..\n}"] {
        assert!(skips_fields(&SourceFile::new("", code)), "{code}");
    }
}

#[test]
fn a_callers_patterns_are_compiled_only_in_the_checker() {
    // The config's schemas are the operator's, and a constraint's own expressions are rowgate's.
    let compilers = ["checker/mod.rs", "config/schemas.rs", "model/schema/pattern.rs"];
    assert_eq!(files_where(|file| file.has("compile_patterns")), compilers.map(Into::into).into());
    let users = ["checker/mod.rs", "model/schema/constraint.rs", "model/schema/pattern.rs"];
    assert_eq!(files_where(|file| file.has(r"\bregex::")), users.map(Into::into).into());
}

#[test]
fn the_map_has_every_folder() {
    let map = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md")).unwrap();
    for (name, _) in LAYERS {
        assert!(map.contains(&format!("**`{name}/`**")), "docs/architecture.md has no paragraph on {name}/");
    }
}
