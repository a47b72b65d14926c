//! Damaged files are refused or read, and never reach a panic.

use std::panic::catch_unwind;
use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use rowgate_sdk::{Error, Options, testing};

use crate::{every_form, read};

fn mixed() -> RecordBatch {
    let words = [Some("one"), None, Some("a string too long to be inline"), Some("one")];
    let lists = [Some(vec![Some(1), None]), None, Some(vec![]), Some(vec![Some(2)])];
    let map = MapArray::new_from_strings(["a", "b"].into_iter(), &Int32Array::from(vec![1, 2]), &[0, 1, 1, 2, 2]);
    let columns: [ArrayRef; 8] = [
        Arc::new(Int64Array::from(vec![Some(1), None, Some(-5), Some(1 << 40)])),
        Arc::new(BooleanArray::from(vec![true, false, true, true])),
        Arc::new(StringArray::from(words.to_vec())),
        Arc::new(StringViewArray::from(words.to_vec())),
        Arc::new(DictionaryArray::new(Int8Array::from(vec![0, 2, 2, 0]), Arc::new(StringArray::from(words.to_vec())))),
        Arc::new(Decimal128Array::from(vec![Some(1), None, Some(-1), Some(9)])),
        Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>(lists)),
        Arc::new(map.unwrap()),
    ];
    RecordBatch::try_from_iter(('a'..).map(String::from).zip(columns)).unwrap()
}

/// Dictionary pages, and every codec.
fn from_pyarrow() -> Vec<Vec<u8>> {
    let parquet = ["parquet", "snappy.parquet", "gzip.parquet", "brotli.parquet", "lz4.parquet", "zstd.parquet"];
    let extensions = parquet.into_iter().chain(["lz4.feather", "zstd.arrows"]);
    extensions.map(|end| std::fs::read(format!("../../fixtures/ordinary/same/table.{end}")).unwrap()).collect()
}

#[test]
fn changed_bytes_never_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut options = Options::default();
    (options.limits.rows, options.limits.cell) = (1000, 1000);
    let mut panics = Vec::new();
    for (form, file) in every_form(&mixed()).iter().chain(&from_pyarrow()).enumerate() {
        for at in (0..3).flat_map(|_| 0..file.len()) {
            let mut changed = file.clone();
            changed[at] = [0, 0xff, file[at] ^ 1 << random.u8(..8), random.u8(..)][random.usize(..4)];
            if catch_unwind(|| testing::run(rowgate_columnar::parse, &changed, &options)).is_err() {
                panics.push((form, at, changed[at]));
            }
        }
    }
    assert_eq!(panics, []);
}

#[test]
fn a_file_cut_short_never_gives_some_of_a_batch() {
    for file in every_form(&mixed()) {
        for length in 0..file.len() {
            let rows = read(&file[..length]).map_or(0, |parsed| parsed.values().len());
            assert!(rows == 0 || rows == 4, "{rows} rows from {length} bytes");
        }
    }
}

#[test]
fn text_that_starts_with_a_signature_is_declined() {
    for text in ["PAR1,b\n1,PAR1", "ARROW1,b\n", "PARE,PARE", "FEA1\nFEA1", "PAR1,b\n1,2\n\u{1a}"] {
        assert_eq!(read(text.as_bytes()), Err(Error::Declined), "{text}");
    }
}
