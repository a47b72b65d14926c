//! An extension type is converted, harmless or warned of.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StructArray};
use arrow_schema::{DataType, Field, Schema};
use rowgate_sdk::testing::Parsed;
use rowgate_sdk::{ColumnType, WarningCode};

use crate::{every_form, read};

/// The value 650 under this type, as a column and inside a struct, in every form of file.
fn read_650(name: &str, metadata: &str) -> Vec<Parsed> {
    let marks = [("ARROW:extension:name", name), ("ARROW:extension:metadata", metadata)];
    let marks: HashMap<String, String> = marks.map(|(key, value)| (key.into(), value.into())).into();
    let field = Arc::new(Field::new("month", DataType::Int64, true).with_metadata(marks));
    let values: ArrayRef = Arc::new(Int64Array::from(vec![650]));
    let nested = Arc::new(StructArray::from(vec![(field.clone(), values.clone())]));
    let schema = Schema::new(vec![field.clone(), Arc::new(Field::new_struct("inside", vec![field], true))]);
    let batch = RecordBatch::try_new(Arc::new(schema), vec![values, nested]).unwrap();
    every_form(&batch).iter().map(|file| read(file).unwrap()).collect()
}

#[test]
fn a_period_is_text() {
    for parsed in read_650("pandas.period", r#"{"freq": "M"}"#) {
        assert_eq!(parsed.text(), [["2024-03", r#"{"month":"2024-03"}"#]]);
        assert_eq!((parsed.tables[0].columns[0].declared, parsed.warnings.len()), (Some(ColumnType::Text), 0));
    }
}

#[test]
fn an_unknown_type_is_warned_of_in_each_column() {
    for parsed in [read_650("acme.money", ""), read_650("pandas.period", r#"{"freq": "fortnight"}"#)].concat() {
        assert_eq!(parsed.text()[0][0], "650");
        let warnings: Vec<_> = parsed.warnings.iter().map(|warning| (warning.code, warning.column)).collect();
        assert_eq!(warnings, [1, 2].map(|column| (WarningCode::Assumed, Some(column))));
    }
    assert!(read_650("google:sqlType:integer", "").iter().all(|parsed| parsed.warnings.is_empty()));
}
