//! The quirks of other writers, and that no damage reaches a panic.

use std::panic::catch_unwind;

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Error, Options};
use rowgate_spss::parse;

const SAMPLE: &[u8] = include_bytes!("../../../../fixtures/ordinary/typed/sample.sav");
const ZIPPED: &[u8] = include_bytes!("../../../../fixtures/ordinary/typed/sample.zsav");

fn read(file: &[u8]) -> Result<Parsed, Error> {
    run(parse, file, &Options::default())
}

fn replaced(file: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = file.windows(old.len()).position(|bytes| bytes == old).unwrap();
    [&file[..at], new, &file[at + old.len()..]].concat()
}

/// The sample, with one more record at the end of its dictionary.
fn with_record(numbers: &[i32], rest: &[u8]) -> Vec<u8> {
    const END: &[u8] = b"\xe7\x03\0\0\0\0\0\0";
    let numbers: Vec<_> = numbers.iter().flat_map(|number| number.to_le_bytes()).collect();
    replaced(SAMPLE, END, &[&numbers, rest, END].concat())
}

#[test]
fn repeated_short_names_get_their_long_names_in_order() {
    let file = replaced(&replaced(SAMPLE, b"V1      ", b"V0      "), b"\tV1=", b"\tv0=");
    assert_eq!(read(&file), read(SAMPLE));
}

#[test]
fn a_second_set_of_labels_adds_to_the_first() {
    let set = [&2.5_f64.to_le_bytes()[..], b"\x04Half   \x04\0\0\0\x01\0\0\0\x01\0\0\0"].concat();
    let labels = [("1", "Yes"), ("2.5", "Half"), ("9", "Refused")].map(|(code, label)| (code.into(), label.into()));
    assert_eq!(read(&with_record(&[3, 1], &set)).unwrap().tables[0].value_labels[&0], labels);
}

#[test]
fn a_long_strings_missing_values_may_each_have_a_length() {
    let body = b"\x05\0\0\0ESSAY\x02\x08\0\0\0none    \x08\0\0\0 x      ";
    let parsed = read(&with_record(&[7, 22, 1, body.len() as i32], body)).unwrap();
    assert_eq!(parsed.values()[1][4], Value::Null);
}

#[test]
fn the_uploaders_encoding_wins() {
    let mut options = Options::default();
    options.encoding = Some("windows-1252".into());
    assert_eq!(run(parse, SAMPLE, &options).unwrap().text()[0][2], "Ã…sa");
}

#[test]
fn text_with_the_signature_is_declined() {
    assert_eq!(read("$FL2,$FL3\n".repeat(30).as_bytes()), Err(Error::Declined));
}

#[test]
fn a_file_is_refused_wherever_it_is_cut() {
    for file in [SAMPLE, ZIPPED] {
        (68..file.len()).for_each(|length| assert!(read(&file[..length]).unwrap_err().refusal().is_some(), "{length}"));
    }
}

#[test]
fn no_mutation_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    for round in 0..20_000 {
        let mut file = [SAMPLE, ZIPPED][round % 2].to_vec();
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..file.len());
            file[at] = [0, 0x7f, 0xff, rng.u8(..)][rng.usize(..4)];
        }
        let mut options = Options::default();
        options.labels = rng.bool();
        assert!(catch_unwind(|| run(parse, &file, &options)).is_ok(), "round {round}");
    }
}
