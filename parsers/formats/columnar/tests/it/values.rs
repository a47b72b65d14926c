//! What the Arrow and Parquet crates write must come back exactly, in every form.

use std::sync::Arc;

use arrow_array::types::{Int32Type, IntervalMonthDayNano, TimestampMicrosecondType};
use arrow_array::*;
use arrow_buffer::i256;
use half::f16;
use rowgate_sdk::ColumnType;
use rowgate_sdk::testing::Value;

use crate::{column, every_form, read, stream};

#[track_caller]
fn assert_reads_as(array: impl Array + 'static, expected: &[Value]) {
    for (form, file) in every_form(&column(array)).iter().enumerate() {
        assert_eq!(read(file).unwrap().values().concat(), expected, "form {form}");
    }
}

#[test]
fn random_text_crosses_pages_batches_and_row_groups() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = || (random.u8(..5) > 0).then(|| (0..random.usize(..20)).map(|_| random.char(..)).collect());
    let texts: Vec<Option<String>> = (0..3000).map(|_| text()).collect();
    let expected: Vec<_> = texts.iter().map(|text| text.clone().map_or(Value::Null, Value::String)).collect();
    assert_reads_as(StringArray::from(texts), &expected);
}

#[test]
fn random_nested_timestamps_agree_with_chrono() {
    let mut random = fastrand::Rng::with_seed(2);
    let micros: Vec<_> = (0..3000).map(|_| random.i64(-62_000_000_000_000_000..250_000_000_000_000_000)).collect();
    let formatted = |micros: &i64| {
        let datetime = chrono::DateTime::from_timestamp_micros(*micros).unwrap();
        Value::Json(format!("[\"{}\",null]", datetime.format("%Y-%m-%dT%H:%M:%S%.f")))
    };
    let lists = micros.iter().map(|micros| Some([Some(*micros), None]));
    let expected: Vec<_> = micros.iter().map(formatted).collect();
    assert_reads_as(ListArray::from_iter_primitive::<TimestampMicrosecondType, _, _>(lists), &expected);
}

#[test]
fn random_decimals_of_every_width_agree_with_arrow() {
    let mut random = fastrand::Rng::with_seed(3);
    for precision in [2, 9, 15, 18, 25, 38, 50, 76] {
        let mut number = || {
            let digits: String = (0..random.u8(1..=precision)).map(|_| random.digit(10)).collect();
            i256::from_string(&format!("{}{digits}", if random.bool() { "-" } else { "" })).unwrap()
        };
        let array = Decimal256Array::from_iter_values((0..200).map(|_| number()));
        let array = array.with_precision_and_scale(precision, 2).unwrap();
        let expected: Vec<_> = (0..array.len()).map(|row| Value::Decimal(array.value_as_string(row))).collect();
        assert_reads_as(array, &expected);
    }
}

#[test]
fn unsigned_integers_keep_their_value() {
    assert_reads_as(UInt32Array::from(vec![u32::MAX]), &[Value::Int(u32::MAX.into())]);
    assert_reads_as(UInt64Array::from(vec![7, u64::MAX]), &[Value::Int(7), Value::Number(u64::MAX.to_string())]);
}

#[test]
fn narrow_floats_keep_their_shortest_decimal_text() {
    assert_reads_as(Float32Array::from(vec![1.1, 3e30, -2.0]), &[1.1, 3e30, -2.0].map(Value::Float));
    let halves = [0.1, 65504.0, 6e-8];
    assert_reads_as(Float16Array::from_iter_values(halves.map(f16::from_f64)), &halves.map(Value::Float));
}

#[test]
fn units_become_nanoseconds() {
    assert_reads_as(
        DurationSecondArray::from(vec![-i64::MAX]),
        &[Value::Duration(-i128::from(i64::MAX) * 1_000_000_000)],
    );
    let zoned = TimestampMillisecondArray::from(vec![-1]).with_timezone("Asia/Tokyo");
    assert_reads_as(zoned, &[Value::TimestampTz(-1_000_000)]);
    let times = Time32MillisecondArray::from(vec![1, 86_400_000]);
    assert_reads_as(times, &[Value::Time(1_000_000), Value::String("24:00:00".into())]);
}

#[test]
fn types_that_only_arrow_has_are_written_as_text() {
    let text = |batch| read(&stream(&batch)).unwrap().text().concat();
    let hundreds = Decimal128Array::from(vec![-12, 0]).with_precision_and_scale(5, -2).unwrap();
    assert_eq!(text(column(hundreds)), ["-1200", "0"]);
    let intervals = vec![IntervalMonthDayNano::new(14, -2, -1_500_000_000), IntervalMonthDayNano::ZERO];
    assert_eq!(text(column(IntervalMonthDayNanoArray::from(intervals))), ["P14M-2DT-1.500S", "PT0S"]);
    let runs: RunArray<Int32Type> = [Some("a"), Some("a"), None, Some("b")].into_iter().collect();
    assert_eq!(text(column(runs)), ["a", "a", "", "b"]);
}

#[test]
fn a_map_with_text_keys_is_an_object() {
    let values = Float64Array::from(vec![f64::NAN, 1.5]);
    let map = MapArray::new_from_strings(["a\"\u{1}", "b"].into_iter(), &values, &[0, 2, 2]).unwrap();
    assert_reads_as(map, &[r#"{"a\"\u0001":"NaN","b":1.5}"#, "{}"].map(|json| Value::Json(json.into())));
}

#[test]
fn a_column_of_nulls_keeps_its_type() {
    let batch = RecordBatch::try_from_iter([("day", Arc::new(Date32Array::from(vec![None])) as ArrayRef)]).unwrap();
    for file in every_form(&batch) {
        assert_eq!(read(&file).unwrap().tables[0].columns[0].declared, Some(ColumnType::Date));
    }
}
