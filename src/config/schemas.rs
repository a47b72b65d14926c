//! The config's `[schemas]`, which requests can name.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::Config;
use crate::model::problem::{Problem, Result};
use crate::model::schema::pattern::compile_patterns;
use crate::model::schema::{self, Schema};
use crate::value::text::quoted;

#[derive(Clone)]
pub struct NamedSchema {
    /// It is known to be a schema.
    json: String,
    /// The only ones that may name it; `None` for all.
    projects: Option<Vec<String>>,
}

#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "give a file's name, or { file = \"NAME\", projects = [\"NAME\"] }")]
enum Entry {
    File(PathBuf),
    Table { file: PathBuf, projects: Option<Vec<String>> },
}

/// `folder` is the config file's.
pub fn read_all(table: toml::Value, folder: &Path) -> Result<BTreeMap<String, NamedSchema>, String> {
    let entries: BTreeMap<String, Entry> = table.try_into().map_err(|error| format!("in [schemas]: {error}"))?;
    let read = |(name, entry)| {
        let (file, projects) = match entry {
            Entry::File(file) => (file, None),
            Entry::Table { file, projects } => (file, projects),
        };
        let json = read_schema(&folder.join(file))?;
        check(&json).map(|()| (name, NamedSchema { json, projects }))
    };
    entries.into_iter().map(read).collect::<Result<_>>().map_err(|problem| problem.detail())
}

/// These patterns are the operator's own, so they may be compiled here, to find a mistake at start-up.
fn check(json: &str) -> Result {
    let schema = Schema::parse(json.as_bytes())?;
    let (fields, patterns): (Vec<_>, Vec<_>) = schema.patterns().unzip();
    compile_patterns(&patterns).map(drop).map_err(|(index, flaw)| flaw.in_field(fields[index]))
}

pub fn read_schema(path: &Path) -> Result<String> {
    let mut json = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(schema::MAX_BYTES as u64 + 1).read_to_end(&mut json));
    read.map_err(|error| {
        Problem::bad_request(format_args!("cannot read the schema {}: {error}", quoted(&path.to_string_lossy())))
    })?;
    schema::text(json)
}

impl Config {
    /// What the `schema` option stands for: the JSON itself, or a name from the config.
    ///
    /// `project` is the caller's, or `None` for the operator. Another project's schema is the same as none.
    pub fn schema_json(&self, source: &str, project: Option<&str>) -> Result<String> {
        if source.trim_start().starts_with('{') {
            return Ok(source.into());
        }
        let is_allowed = |named: &&NamedSchema| match (&named.projects, project) {
            (Some(allowed), Some(project)) => allowed.iter().any(|name| name == project),
            _ => true,
        };
        let remedy = "give a name from the config's [schemas], or send the schema as a multipart part";
        let named = self.schemas.get(source).filter(is_allowed).map(|named| named.json.clone());
        named.ok_or_else(|| Problem::bad_request(format_args!("there is no schema {}; {remedy}", quoted(source))))
    }
}
