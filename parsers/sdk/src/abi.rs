//! The parser ABI, version 1: the names and numbers that a module and its host agree on.
//!
//! The source is rowgate's `src/protocol/abi.rs`. `parsers/rebuild` copies it into the SDK, which must build by
//! itself, and rowgate's tests hold that copy, the C header and the manual to it.

/// The wasm module name under which the host's functions are imported.
pub const IMPORT_MODULE: &str = "rowgate_v1";
/// All that a module can call, and what for.
pub const IMPORTS: [(&str, &str); 6] = [
    ("input_size", "learn the size of its one upload"),
    ("input_read", "copy bytes of that upload into its own memory"),
    ("options_read", "read the job's options"),
    ("emit_rows", "hand over cells, which are checked"),
    ("emit_note", "hand over a bounded note, such as a warning"),
    ("emit_member", "hand over an archive's member, which is checked as a new upload"),
];

/// A cell's length takes the low bits of its second word, and its kind the rest.
pub const LENGTH_BITS: u32 = 27;

/// The ABI's numbers for the kinds of cell.
pub mod kind {
    pub const NULL: u32 = 0;
    pub const RAW: u32 = 1;
    pub const STRING: u32 = 2;
    pub const NUMBER: u32 = 3;
    pub const GAP: u32 = 4;
    pub const ERROR: u32 = 5;
    pub const UNCACHED: u32 = 6;
    pub const BOOL: u32 = 7;
    pub const INT: u32 = 8;
    pub const FLOAT: u32 = 9;
    pub const DECIMAL: u32 = 10;
    pub const DATE: u32 = 11;
    pub const TIME: u32 = 12;
    pub const TIMESTAMP: u32 = 13;
    pub const TIMESTAMPTZ: u32 = 14;
    pub const DURATION: u32 = 15;
    pub const BYTES: u32 = 16;
    pub const JSON: u32 = 17;
    pub const STRAY_QUOTE: u32 = 18;
    pub const BAD_ROW: u32 = 19;
}
