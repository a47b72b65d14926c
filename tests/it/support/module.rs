//! Small parser modules, written in WAT.

use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder for `--parsers`.
pub struct Parsers(TempDir);

impl Parsers {
    /// Each module is a name and the body of its `parse`, and is offered the text files called `*.NAME`.
    pub fn with(modules: &[(&str, &str)]) -> Self {
        let parsers = Self(tempfile::tempdir().unwrap());
        modules.iter().for_each(|(name, body)| parsers.add(name, "", body));
        parsers
    }

    /// `fields` are further imports or definitions.
    pub fn add(&self, name: &str, fields: &str, body: &str) {
        let manifest = json!({"name": name, "version": "1", "formats": [{"name": name, "extensions": [name]}]});
        self.add_with_manifest(manifest, fields, body);
    }

    pub fn add_with_manifest(&self, manifest: Value, fields: &str, body: &str) {
        let name = manifest["name"].as_str().unwrap();
        let text = format!(
            r#"(module
                (import "rowgate_v1" "input_size" (func $input_size (result i64)))
                (import "rowgate_v1" "input_read" (func $input_read (param i64 i32 i32) (result i32)))
                (import "rowgate_v1" "emit_rows" (func $emit_rows (param i32 i32 i32 i32) (result i32)))
                (import "rowgate_v1" "emit_note" (func $emit_note (param i32 i32) (result i32)))
                (import "rowgate_v1" "emit_member" (func $emit_member (param i32 i32) (result i32)))
                {fields}
                (memory (export "memory") 1)
                (table $table 1 funcref)
                (func $parse (export "parse") (local $row i32) {body})
                (@custom "rowgate_manifest" {:?}))"#,
            manifest.to_string()
        );
        std::fs::write(self.0.path().join(format!("{name}.wasm")), wat::parse_str(text).unwrap()).unwrap();
    }

    pub fn flag(&self) -> String {
        format!("--parsers={}", self.0.path().display())
    }
}

/// Instructions for the body of `parse`.
pub mod code {
    use super::{Value, json};

    const RAW: u32 = 1;
    /// Past the one row and one cell that lie at address 0.
    const TEXT_AT: u32 = 16;

    fn put(address: u32, bytes: &[u8]) -> String {
        (address..).zip(bytes).map(|(at, byte)| format!("(i32.store8 (i32.const {at}) (i32.const {byte}))")).collect()
    }

    pub fn note(note: Value) -> String {
        let text = note.to_string();
        format!("{} (drop (call $emit_note (i32.const 0) (i32.const {})))", put(0, text.as_bytes()), text.len())
    }

    /// Begins a grid with one column, `n`.
    pub fn table(format: &str) -> String {
        note(json!({"note": "table", "format": format, "layout": "grid"})) + &row(b"n")
    }

    /// The next row, with one raw cell.
    pub fn row(text: &[u8]) -> String {
        put(TEXT_AT, text) + &cell(RAW, TEXT_AT, text.len() as u32)
    }

    /// The next row, with one cell that may be of any kind and point anywhere.
    pub fn cell(kind: u32, address: u32, length: u32) -> String {
        put(4, &[1, address, kind << 27 | length].map(u32::to_le_bytes).concat())
            + "(local.set $row (i32.add (local.get $row) (i32.const 1))) (i32.store (i32.const 0) (local.get $row))
               (drop (call $emit_rows (i32.const 0) (i32.const 1) (i32.const 8) (i32.const 1)))"
    }

    pub fn for_ever(body: &str) -> String {
        format!("(loop $again {body} (br $again))")
    }
}
