//! What the fixtures cannot state: labels, leap seconds, and that no damage reaches a panic.

use std::panic::catch_unwind;

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{ColumnType, Error, Options, RefusalCode};
use rowgate_stata::parse;

const SAMPLE: &[u8] = include_bytes!("../../../../fixtures/ordinary/typed/sample.dta");
const OLD: &[u8] = include_bytes!("../../../../fixtures/ordinary/typed/release_105.dta");

fn read(file: &[u8]) -> Result<Parsed, Error> {
    run(parse, file, &Options::default())
}

#[test]
fn labels_replace_codes_and_a_missing_value_stays_null() {
    let mut options = Options::default();
    options.labels = true;
    let parsed = run(parse, SAMPLE, &options).unwrap();
    let answers: Vec<_> = parsed.values().into_iter().map(|row| row[0].clone()).collect();
    assert_eq!(answers, [Value::String("Yes".into()), Value::String("100".into()), Value::Null]);
    let table = &parsed.tables[0];
    assert_eq!(table.columns[0].declared, Some(ColumnType::Text));
    assert_eq!(table.value_labels[&0], [("1".into(), "Yes".into()), (".a".into(), "Refused".into())]);
}

#[test]
fn a_leap_second_is_neither_of_its_neighbours() {
    // 2024-03-01T10:20:30.250 in the sample's %tC column, and the start of 2017 with 26 leap seconds before it.
    let (stored, new_year) = (2_024_907_657_250_f64, 1_798_848_026_000_f64);
    let at = SAMPLE.windows(8).position(|bytes| bytes == stored.to_le_bytes()).unwrap();
    let cell = |millis: f64| {
        let file = [&SAMPLE[..at], &millis.to_le_bytes(), &SAMPLE[at + 8..]].concat();
        read(&file).unwrap().values()[0][7].clone()
    };
    let unix = |seconds: i128| Value::Timestamp(seconds * 1_000_000_000);
    assert_eq!(cell(new_year - 1000.0), unix(1_483_228_799));
    assert_eq!(cell(new_year + 500.0), Value::String("2016-12-31T23:59:60.500".into()));
    assert_eq!(cell(new_year + 1000.0), unix(1_483_228_800));
}

#[test]
fn text_that_quotes_a_header_is_declined() {
    assert_eq!(read(b"<stata_dta><header><release>118</release>\n"), Err(Error::Declined));
}

#[test]
fn a_file_with_tags_is_refused_wherever_it_is_cut() {
    for length in 80..SAMPLE.len() {
        let error = read(&SAMPLE[..length]).unwrap_err();
        assert_eq!(error.refusal().unwrap().code, RefusalCode::Malformed, "{length}");
    }
}

#[test]
fn no_mutation_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..20_000 {
        let mut file = [SAMPLE, OLD][round % 2].to_vec();
        for _ in 0..rng.usize(1..8) {
            // Most of a file is the padding of its names, and the data is near the end.
            let at = if rng.bool() { rng.usize(..file.len()) } else { file.len() - rng.usize(1..400) };
            file[at] = [0, 0x7f, 0xff, rng.u8(..)][rng.usize(..4)];
        }
        let mut options = Options::default();
        options.labels = rng.bool();
        assert!(catch_unwind(|| run(parse, &file, &options)).is_ok(), "round {round}");
    }
}
