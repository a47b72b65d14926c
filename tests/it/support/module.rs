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

    pub fn path(&self) -> &std::path::Path {
        self.0.path()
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

/// What a planted module does wrong.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Planted {
    Nothing,
    /// It reads each 9 as 8.
    WrongDigit,
    /// It leaves out a row that starts with a minus sign.
    DroppedRow,
    /// It leaves out an empty cell, so that the next ones move left.
    ShiftedColumn,
}

impl Planted {
    pub const FAULTS: [Self; 3] = [Self::WrongDigit, Self::DroppedRow, Self::ShiftedColumn];

    /// The body of a `parse` that splits a small file at commas and line feeds, and calls it `format`.
    pub fn splitter(self, format: &str) -> String {
        let when = |fault, condition| if self == fault { condition } else { "(i32.const 0)" };
        let begin = code::note(json!({"note": "table", "format": format, "layout": "grid"}));
        let is_wrong = when(Self::WrongDigit, "(i32.eq (local.get $byte) (i32.const 57))");
        let is_dropped = when(Self::DroppedRow, "(i32.eq (i32.load8_u (i32.load (i32.const 100000))) (i32.const 45))");
        let is_left_out = when(Self::ShiftedColumn, "(i32.eq (local.get $at) (local.get $start))");
        // The row is at 0, the file at 1024, and the row's cells at 100000.
        format!(
            "(local $at i32) (local $end i32) (local $start i32) (local $byte i32) (local $cells i32)
            (drop (memory.grow (i32.const 12))) {begin}
            (local.set $end (i32.add (i32.const 1024) (call $input_read (i64.const 0) (i32.const 1024) (i32.const 70000))))
            (i32.store8 (local.get $end) (i32.const 10))
            (local.set $at (local.tee $start (i32.const 1024)))
            (loop $next
                (local.set $byte (i32.load8_u (local.get $at)))
                (if (i32.gt_u (local.get $byte) (i32.const 127)) (then (i32.store8 (local.get $at) (i32.const 63))))
                (if {is_wrong} (then (i32.store8 (local.get $at) (i32.const 56))))
                (if (i32.or (i32.eq (local.get $byte) (i32.const 44)) (i32.eq (local.get $byte) (i32.const 10))) (then
                    (if (i32.eqz {is_left_out}) (then
                        (i32.store offset=100000 (i32.shl (local.get $cells) (i32.const 3)) (local.get $start))
                        (i32.store offset=100004 (i32.shl (local.get $cells) (i32.const 3))
                            (i32.or (i32.const 0x8000000) (i32.sub (local.get $at) (local.get $start))))
                        (local.set $cells (i32.add (local.get $cells) (i32.const 1)))))
                    (local.set $start (i32.add (local.get $at) (i32.const 1)))))
                (if (i32.eq (local.get $byte) (i32.const 10)) (then
                    (i32.store (i32.const 0) (local.tee $row (i32.add (local.get $row) (i32.const 1))))
                    (i32.store (i32.const 4) (local.get $cells))
                    (if (i32.eqz {is_dropped}) (then
                        (drop (call $emit_rows (i32.const 0) (i32.const 1) (i32.const 100000) (local.get $cells)))))
                    (local.set $cells (i32.const 0))))
                (br_if $next (i32.le_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))"
        )
    }
}
