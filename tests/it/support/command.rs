//! Running `rowgate ingest`.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

/// Filled once, so that no test waits for the compiler.
static CACHE: LazyLock<PathBuf> = LazyLock::new(|| {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("modules");
    let run = bare_rowgate().env("ROWGATE_CACHE_DIR", &cache).args(["parser", "compile"]).output().unwrap();
    assert!(run.status.success(), "{run:?}");
    cache
});

fn bare_rowgate() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rowgate"));
    command.env_clear().stdin(Stdio::null());
    command
}

/// The binary, with no setting but a warm module cache.
pub fn rowgate() -> Command {
    let mut command = bare_rowgate();
    command.env("ROWGATE_CACHE_DIR", &*CACHE);
    command
}

/// For root: a copy of the binary and of the cache, in a home folder of another user's.
pub fn rowgate_as(user: u32) -> (Command, tempfile::TempDir) {
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let [program, cache] = ["rowgate", "cache"].map(|name| home.path().join(name));
    // In another process, since a program that this one had open for writing could not be run.
    let copy = |from: &Path, to| Command::new("cp").arg("-r").args([from, to]).status().unwrap().success();
    assert!(copy(env!("CARGO_BIN_EXE_rowgate").as_ref(), &program));
    // Other tests write there, so a file may vanish; that costs only a compilation.
    copy(&CACHE, &cache);
    for path in super::files_under(home.path()).into_iter().chain([home.path().into(), cache.clone()]) {
        std::os::unix::fs::chown(path, Some(user), Some(user)).unwrap();
    }
    let mut command = Command::new(program);
    command.uid(user).gid(user).current_dir(&home).env_clear().env("HOME", home.path());
    command.env("ROWGATE_CACHE_DIR", cache);
    (command, home)
}

/// What `rowgate ingest --output json` gave: a result or a problem document.
#[derive(Debug)]
pub struct Answer {
    pub status: i32,
    pub json: Value,
}

/// Reads `content` as a file called `name`.
pub fn ingest(name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Answer {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    let output = rowgate().arg("ingest").arg(path).arg("--output=json").args(flags).output().unwrap();
    let json = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|error| panic!("{error}: {}", String::from_utf8_lossy(&output.stderr)));
    Answer { status: output.status.code().unwrap(), json }
}

impl Answer {
    #[track_caller]
    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        assert_eq!(self.status, 0, "refused: {}", self.json);
        self.json[key].as_array().unwrap().iter()
    }

    #[track_caller]
    fn texts(&self, key: &str, field: &str) -> Vec<&str> {
        self.list(key).map(|entry| entry[field].as_str().unwrap()).collect()
    }

    #[track_caller]
    pub fn names(&self) -> Vec<&str> {
        self.texts("columns", "name")
    }

    #[track_caller]
    pub fn types(&self) -> Vec<&str> {
        self.texts("columns", "type")
    }

    #[track_caller]
    pub fn warnings(&self) -> Vec<&str> {
        self.texts("warnings", "code")
    }

    /// An array of arrays.
    #[track_caller]
    pub fn rows(&self) -> Value {
        self.list("rows").map(|row| row.as_object().unwrap().values().cloned().collect::<Value>()).collect()
    }

    /// Asserts that the file was refused with `code`, and that the detail says `cause`.
    #[track_caller]
    pub fn assert_refused(&self, code: &str, cause: &str) -> &Value {
        assert_eq!(self.json["code"], code, "{:.600}", self.json.to_string());
        assert!(self.json["detail"].as_str().unwrap().contains(cause), "no {cause:?} in {}", self.json);
        assert_eq!(self.status, if code == "bad_request" { 2 } else { 1 });
        &self.json
    }
}
