//! Lists, structs and maps, whose every child must be as long as its parent says.

use arrow_buffer::Buffer;

use super::*;
use crate::gateway::verify::batch::{Batch, decode};
use crate::model::column::{Column, Type};
use crate::model::nested::Nested;

const INT: Nested = Nested::Plain(Type::Int);
const ALL: &[u8] = &[0xFF];

/// A frame of two rows.
fn decoded(nested: Nested, parts: &[&[u8]]) -> Result<Batch> {
    let frame = padded(&[&[2_u32.to_byte_slice(), [1_u32, 2].to_byte_slice()], parts].concat());
    let column = Column { nested: Some(nested), ..Column::new("n", Type::Json) };
    decode(Buffer::from_slice_ref(frame), &[column], &Limits { memory: 1 << 20, ..limits() })
}

fn list(validity: u8, offsets: [i32; 3], items: usize) -> Result<Batch> {
    decoded(Nested::List(INT.into()), &[&[validity], offsets.to_byte_slice(), ALL, vec![7_i64; items].to_byte_slice()])
}

#[test]
fn a_list_has_exactly_the_items_that_its_offsets_say() {
    assert!(list(0b11, [0, 1, 4], 4).is_ok() && list(0b10, [0, 0, 4], 4).is_ok());
    assert_violation(list(0b11, [0, 1, 6], 4), "shorter");
    assert_violation(list(0b11, [0, 1, 2], 4), "longer");
    for offsets in [[1, 1, 4], [0, 5, 4], [0, -1, 4], [0, 0, i32::MIN]] {
        assert_violation(list(0b11, offsets, 4), "offsets");
    }
    assert_violation(list(0b10, [0, 1, 4], 4), "offsets");
    assert_violation(list(0b11, [0, 1, i32::MAX], 4), "too many nested values");
}

#[test]
fn a_child_is_checked_as_a_column_is() {
    let inside = |kind, bytes: &[u8]| {
        let fields = Nested::Struct(vec![("a".into(), Nested::Plain(kind))]);
        decoded(fields, &[ALL, ALL, [0_i32, 1, 2].to_byte_slice(), bytes])
    };
    assert!(inside(Type::Json, b"12").is_ok());
    assert_violation(inside(Type::Json, b"1}"), "json");
    assert_violation(inside(Type::Text, b"a\xff"), "UTF-8");
    assert_violation(inside(Type::Text, b""), "shorter");
}

#[test]
fn no_key_of_a_map_is_null() {
    let (offsets, ints) = ([0_i32, 1, 2], [7_i64, 8]);
    let map = |keys: u8| {
        let parts = [ALL, offsets.to_byte_slice(), &[keys], ints.to_byte_slice(), &[0b01], ints.to_byte_slice()];
        decoded(Nested::Map([INT, INT].into()), &parts)
    };
    assert!(map(0b11).is_ok());
    assert_violation(map(0b01), "malformed");
}

#[test]
fn a_small_frame_cannot_stand_for_much_json() {
    let flags = |name: String, count: i32| {
        let item = Nested::Struct(vec![(name, Nested::Plain(Type::Bool))]);
        let bits = vec![0xFF; count as usize / 8];
        decoded(Nested::List(item.into()), &[ALL, [0, 0, count].to_byte_slice(), &bits, &bits, &bits])
    };
    assert!(flags("a".into(), 8000).is_ok());
    assert_violation(flags("a".repeat(200), 8000), "too many nested values");
}

#[test]
fn inner_types_are_bounded_and_come_only_when_asked_for() {
    let announce = |options: &[(&str, &str)], kind, nested| {
        let columns = [Column { nested: Some(nested), ..Column::new("n", kind) }];
        answer(&task(options), &json!([{"Table": {"format": "csv", "columns": columns}}]))
    };
    let deep = |depth| (0..depth).fold(INT, |item, _| Nested::List(item.into()));
    let named = |names: Vec<String>| Nested::Struct(names.into_iter().map(|name| (name, INT)).collect());
    let native = &[("nested", "native")];
    assert!(announce(native, Type::Json, deep(Nested::MOST_DEPTH)).is_ok());
    assert_violation(announce(&[], Type::Json, deep(1)), "columns");
    assert_violation(announce(native, Type::Text, deep(1)), "columns");
    for nested in [
        INT,
        deep(Nested::MOST_DEPTH + 1),
        named(Vec::new()),
        named(vec!["a".into(); 2]),
        named(vec!["a".repeat(Nested::MOST_NAME_BYTES + 1)]),
        named((0..=Nested::MOST_PARTS).map(|number| number.to_string()).collect()),
        Nested::List(Nested::Plain(Type::Decimal { precision: 0, scale: 9 }).into()),
    ] {
        assert_violation(announce(native, Type::Json, nested), "columns");
    }
}
