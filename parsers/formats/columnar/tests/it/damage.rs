//! Damaged files are refused or read, and never reach a panic.

use std::panic::catch_unwind;
use std::sync::Arc;

use ::parquet::file::properties::WriterVersion;
use arrow_array::types::Int32Type;
use arrow_array::*;
use rowgate_sdk::{Error, Options, RefusalCode, WarningCode, testing};

use crate::{column, every_form, parquet, read, stream};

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
    extensions.map(|end| std::fs::read(format!("../../../fixtures/ordinary/same/table.{end}")).unwrap()).collect()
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
fn a_stream_cut_anywhere_is_refused_or_flagged() {
    let file = stream(&mixed());
    assert_eq!(read(&file).unwrap().warnings, []);
    let codes = |parsed: testing::Parsed| Vec::from_iter(parsed.warnings.iter().map(|warning| warning.code));
    let readable: Vec<_> = (0..file.len()).filter_map(|length| read(&file[..length]).ok()).map(codes).collect();
    // After the schema, the dictionary and the batch.
    assert_eq!(readable, [[WarningCode::SkippedRows]; 3]);
}

#[test]
fn a_row_count_that_the_pages_do_not_bear_out_is_damage() {
    let file = std::fs::read("../../../fixtures/hostile/columnar/rows_vast.parquet").unwrap();
    assert_eq!(read(&file).unwrap_err().refusal().unwrap().code, RefusalCode::Malformed);
    let mut options = Options::default();
    options.limits.rows = 1;
    let honest = testing::run(rowgate_columnar::parse, &from_pyarrow()[0], &options);
    assert_eq!(honest.unwrap_err().refusal().unwrap().code, RefusalCode::LimitExceeded);
}

#[test]
fn a_damaged_footer_is_blamed_on_no_limit_and_no_password() {
    let codes = FixedSizeBinaryArray::try_from_iter([b"abcd"].into_iter()).unwrap();
    for file in [parquet(&mixed(), WriterVersion::PARQUET_1_0), parquet(&column(codes), WriterVersion::PARQUET_1_0)] {
        let (body, tail) = file.split_at(file.len() - 8);
        let length = u32::from_le_bytes(tail[..4].try_into().unwrap());
        // The first kind of damage makes a number vast, and the second ends a structure early.
        for (at, extra) in (body.len() - length as usize..body.len()).flat_map(|at| [(at, [0xfe; 4]), (at, [0; 4])]) {
            let changed = [&body[..at], &extra, &body[at..], &(length + 4).to_le_bytes(), b"PAR1"].concat();
            let code = read(&changed).err().and_then(|error| Some(error.refusal()?.code));
            assert!(!matches!(code, Some(RefusalCode::LimitExceeded | RefusalCode::Encrypted)), "{code:?} at {at}");
        }
    }
}

#[test]
fn text_that_starts_with_a_signature_is_declined() {
    for text in ["PAR1,b\n1,PAR1", "ARROW1,b\n", "PARE,PARE", "FEA1\nFEA1", "PAR1,b\n1,2\n\u{1a}"] {
        assert_eq!(read(text.as_bytes()), Err(Error::Declined), "{text}");
    }
}
