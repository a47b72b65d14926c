//! Frames of rows.

use arrow_buffer::Buffer;

use super::*;
use crate::gateway::output::{self, Rows, SpillDir};
use crate::gateway::verify::batch::{Batch, decode};
use crate::model::column::{Column, Type, Unit};
use crate::value::calendar::NANOS_PER_DAY;

/// A frame of one column with no nulls, and two rows whatever it says.
fn frame(says_rows: u32, values: &[&[u8]]) -> Vec<u8> {
    padded(&[&[says_rows.to_byte_slice(), [1_u32, 2].to_byte_slice(), &[0b11]], values].concat())
}

fn decoded(kind: Type, frame: &[u8]) -> Result<Batch> {
    decode(Buffer::from_slice_ref(frame), &[Column::new("n", kind)], &limits())
}

fn spans(kind: Type, offsets: [i32; 3], bytes: &[u8]) -> Result<Batch> {
    decoded(kind, &frame(2, &[offsets.to_byte_slice(), bytes]))
}

#[test]
fn a_frame_is_exactly_as_long_as_its_rows() {
    let ints = |says_rows| frame(says_rows, &[[7_i64, 8].to_byte_slice()]);
    assert_eq!(decoded(Type::Int, &ints(2)).unwrap().rows(), 2);
    (0..ints(2).len()).for_each(|length| assert_violation(decoded(Type::Int, &ints(2)[..length]), "shorter"));
    assert_violation(decoded(Type::Int, &ints(u32::MAX)), "shorter");
    assert_violation(decoded(Type::Int, &[ints(2), vec![0]].concat()), "longer");
    assert_violation(decoded(Type::Int, &[0; ALIGNMENT]), "longer");
}

#[test]
fn offsets_rise_from_zero_and_stay_inside_the_frame_and_the_cell_limit() {
    for kind in [Type::Text, Type::Bytes] {
        assert!(spans(kind, [0, 1, 65], &[b'a'; 65]).is_ok());
        for offsets in [[1, 1, 2], [0, 2, 1], [0, -1, 2], [0, 0, i32::MIN], [0, 0, 65]] {
            assert_violation(spans(kind, offsets, &[b'a'; 65]), "offsets");
        }
        assert_violation(spans(kind, [0, 1, 17], b"ab"), "shorter");
    }
}

#[test]
fn each_text_is_utf8_and_each_json_value_is_whole() {
    assert_violation(spans(Type::Text, [0, 1, 2], b"a\xff"), "UTF-8");
    assert_violation(spans(Type::Text, [0, 1, 2], "é".as_bytes()), "UTF-8");
    let json = |text: &str| spans(Type::Json, [0, 1, 1 + text.len() as i32], format!("0{text}").as_bytes());
    assert!(json("[[1]]").is_ok());
    for text in ["", "1,\"admin\":true", "[1,\n2]", "[[[1]]]"] {
        assert_violation(json(text), "json");
    }
}

#[test]
fn times_and_decimals_are_in_range() {
    let time = |nanos: i64| decoded(Type::Time(Unit::Nanos), &frame(2, &[[0, nanos].to_byte_slice()]));
    assert!(time(NANOS_PER_DAY - 1).is_ok());
    assert_violation(time(NANOS_PER_DAY), "out of range");
    assert_violation(time(-1), "out of range");
    let decimal =
        |precision, words: &[i128]| decoded(Type::Decimal { precision, scale: 0 }, &frame(2, &[words.to_byte_slice()]));
    assert!(decimal(3, &[999, -999]).is_ok() && decimal(76, &[0, 0, 0, 1]).is_ok());
    assert_violation(decimal(3, &[0, 1000]), "out of range");
    assert_violation(decimal(76, &[0, 0, 0, i128::MAX]), "out of range");
}

#[test]
fn whatever_passes_can_be_encoded() {
    let timed = [Type::Time, Type::Timestamp, Type::TimestampTz, Type::Duration];
    let timed = timed.into_iter().flat_map(|kind| [kind(Unit::Micros), kind(Unit::Nanos)]);
    let mut random = fastrand::Rng::with_seed(1);
    for kind in timed.chain([Type::Bool, Type::Int, Type::Float, Type::Date]) {
        let mut encoder =
            output::encoder(&[Column::new("n", kind)], &Default::default(), SpillDir::temporary(".".as_ref()), 1 << 20)
                .unwrap();
        for _ in 0..500 {
            let values = [(); 2].map(|()| [i64::MIN, i64::MAX, -1, 0, random.i64(..)][random.usize(..5)]);
            if let Ok(batch) = decoded(kind, &frame(2, &[values.to_byte_slice()])) {
                encoder.write(&Rows::from(&batch)).unwrap();
            }
        }
        assert!(encoder.bytes() > 0, "{kind:?}");
    }
}
