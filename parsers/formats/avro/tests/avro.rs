//! Schemas that Python's writers will not make, and damage.

use rowgate_sdk::testing::{self, Parsed};
use rowgate_sdk::{Options, Result};

fn read(file: &[u8]) -> Result<Parsed> {
    let mut options = Options::default();
    (options.limits.rows, options.limits.cell) = (1000, 1000);
    testing::run(rowgate_avro::parse, file, &options)
}

/// For fewer than 8,192 bytes.
fn sized(bytes: &[u8]) -> Vec<u8> {
    [&[(bytes.len() << 1) as u8 | 0x80, (bytes.len() >> 6) as u8], bytes].concat()
}

/// The cells of a file's one row, or why it was refused.
fn row(schema: &str, row: &[u8]) -> Result<Vec<String>, String> {
    let header = [&b"Obj\x01\x02"[..], &sized(b"avro.schema"), &sized(schema.as_bytes()), &[0], &[7; 16]].concat();
    let parsed = read(&[&header[..], &[2], &sized(row), &[7; 16]].concat());
    parsed.map(|parsed| parsed.text().remove(0)).map_err(|error| error.to_string())
}

fn fixtures() -> Vec<Vec<u8>> {
    let codecs = ["", "deflate.", "snappy.", "zstandard.", "bzip2.", "xz."];
    let names = codecs.map(|codec| format!("same/table.{codec}")).into_iter().chain(["typed/rare_types.".into()]);
    names.map(|name| std::fs::read(format!("../../../fixtures/ordinary/{name}avro")).unwrap()).collect()
}

#[test]
fn a_name_is_looked_for_in_the_enclosing_namespace_and_then_in_none() {
    let schema = r#"{"type": "record", "name": "Row", "namespace": "outer", "fields": [
        {"name": "a", "type": {"type": "enum", "name": "E", "symbols": ["outer"]}},
        {"name": "b", "type": {"type": "enum", "name": "Bare", "namespace": "", "symbols": ["bare"]}},
        {"name": "c", "type": {"type": "error", "name": "inner.R", "namespace": "ignored", "fields": [
            {"name": "d", "type": {"type": "enum", "name": "E", "symbols": ["inner"]}},
            {"name": "e", "type": "E"}, {"name": "f", "type": {"type": "outer.E"}}, {"name": "g", "type": "Bare"}]}},
        {"name": "h", "type": "E"}, {"name": "i", "type": "inner.E"}]}"#;
    let inner = r#"{"d":"inner","e":"inner","f":"outer","g":"bare"}"#;
    assert_eq!(row(schema, &[0; 8]).unwrap(), ["outer", "bare", inner, "outer", "inner"]);
}

#[test]
fn a_name_may_be_defined_twice_only_if_nothing_refers_to_it() {
    let twice = r#"{"type": "enum", "name": "E", "symbols": ["a"]}, {"type": "enum", "name": "E", "symbols": ["b"]}"#;
    assert_eq!(row(&format!("[{twice}]"), &[2, 0]).unwrap(), ["\"b\""]);
    assert!(row(&format!("[{twice}, \"E\"]"), &[2, 0]).unwrap_err().contains("defined twice"));
}

#[test]
fn defaults_that_json_lacks_are_passed_over() {
    let schema = r#"{"type": "record", "name": "R", "fields": [
        {"name": "a", "type": {"type": "enum", "name": "E", "symbols": ["\"NaN"]}, "default": [NaN, -Infinity]}]}"#;
    assert_eq!(row(schema, &[0]).unwrap(), ["\"NaN"]);
}

#[test]
fn a_decimal_must_fit_its_fixed() {
    let schema = |digits| format!(r#"{{"type": "fixed", "size": 1, "logicalType": "decimal", "precision": {digits}}}"#);
    assert_eq!(row(&schema(2), &[0xff]).unwrap(), ["-1"]);
    assert_eq!(row(&schema(3), &[0xff]).unwrap(), ["Bytes([255])"]);
}

#[test]
fn a_file_that_is_cut_gives_no_part_of_a_block() {
    for file in fixtures() {
        let mut parts = (0..file.len()).filter_map(|length| read(&file[..length]).ok());
        assert!(parts.all(|parsed| parsed.values().is_empty()));
    }
}

#[test]
fn changed_bytes_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for file in fixtures() {
        let refusals = (0..4 * file.len()).map(|round| round / 4).filter(|at| {
            let mut changed = file.clone();
            changed[*at] = [0, 0xff, file[*at] ^ 1 << random.u8(..8), random.u8(..)][random.usize(..4)];
            read(&changed).is_err()
        });
        assert!(refusals.count() > 2 * file.len());
    }
}
