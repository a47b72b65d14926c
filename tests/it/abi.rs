//! The ABI's names and numbers have one source. Whatever repeats them is held to it here.

use regex::Regex;
use rowgate::protocol::abi::{IMPORT_MODULE, IMPORTS, LENGTH_BITS};

const SOURCE: &str = include_str!("../../src/protocol/abi.rs");
const HEADER: &str = include_str!("../../parsers/sdk/include/rowgate.h");
const SDK_IMPORTS: &str = include_str!("../../parsers/sdk/src/host/wasm.rs");

/// The groups of each match, with a space between them.
fn found(pattern: &str, text: &str) -> Vec<String> {
    let groups = |found: regex::Captures<'_>| {
        found.iter().skip(1).flatten().map(|group| group.as_str()).collect::<Vec<_>>().join(" ")
    };
    Regex::new(pattern).unwrap().captures_iter(text).map(groups).collect()
}

#[test]
fn the_sdk_has_a_fresh_copy() {
    assert!(include_str!("../../parsers/sdk/src/abi.rs") == SOURCE, "the SDK's abi.rs is stale: run parsers/rebuild");
}

#[test]
fn the_c_header_and_the_manual_have_the_same_kinds_of_cell() {
    let kinds = found(r"    pub const (\w+): u32 = (\d+);", SOURCE);
    assert!(kinds.len() >= 20);
    // A C enum counts from 0.
    let in_header =
        found(r"(?m)^  ROWGATE_(\w+),", HEADER).into_iter().zip(0..).map(|(name, number)| format!("{name} {number}"));
    assert_eq!(in_header.collect::<Vec<_>>(), kinds);
    assert_eq!(found(r"kind << (\d+)", HEADER), [LENGTH_BITS.to_string()]);

    // A row may have two kinds: `| 8, 9 | int, float |`.
    let mut in_manual = Vec::new();
    for row in found(r"(?m)^\| ([\d, ]+\| [a-z, ]+) \|", include_str!("../../docs/parser-abi.md")) {
        let (numbers, names) = row.split_once(" | ").unwrap();
        let each = names.split(", ").zip(numbers.split(", "));
        in_manual.extend(each.map(|(name, number)| format!("{} {number}", name.to_uppercase().replace(' ', "_"))));
    }
    assert_eq!(in_manual, kinds);
}

#[test]
fn the_sdk_and_the_c_header_import_the_same_functions() {
    let names = IMPORTS.map(|(name, _)| name);
    assert_eq!(found(r"(?m)^ROWGATE_IMPORT\((\w+)\)", HEADER), names);
    assert_eq!(found(r"(?m)^    (?:safe )?fn (\w+)\(.*;$", SDK_IMPORTS), names);
    for text in [HEADER, SDK_IMPORTS] {
        assert_eq!(found(r#"import_module(?:\(| = )"(\w+)""#, text), [IMPORT_MODULE]);
    }
}
