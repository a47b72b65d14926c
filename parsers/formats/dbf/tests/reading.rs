//! The layouts and spellings that no Python library writes.

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Error, Options, RefusalCode, Result, WarningCode};

/// A name, a type, a length, decimals and flags.
type Field = (&'static str, u8, u8, u8, u8);
const DRIVER_AT: usize = 29;

/// With version 4, in dBase 7's layout.
fn table(version: u8, fields: &[Field], records: &[&[u8]]) -> Vec<u8> {
    let (start, size, letter_at, length_at) = if version == 4 { (68, 48, 32, 33) } else { (32, 32, 11, 16) };
    let mut file = vec![0; start + size * fields.len()];
    for ((name, letter, length, decimals, flags), bytes) in fields.iter().zip(file[start..].chunks_mut(size)) {
        bytes[..name.len()].copy_from_slice(name.as_bytes());
        bytes[letter_at] = *letter;
        bytes[length_at..length_at + 3].copy_from_slice(&[*length, *decimals, *flags]);
    }
    file.push(b'\r');
    let lengths = [file.len(), records[0].len() + 1].map(|length| (length as u16).to_le_bytes());
    (file[0], file[4]) = (version, records.len() as u8);
    file[8..12].copy_from_slice(lengths.as_flattened());
    records.iter().for_each(|record| file.extend([b" ", *record].concat()));
    file
}

fn read(file: &[u8]) -> Result<Parsed> {
    run(rowgate_dbf::parse, file, &Options::default())
}

fn dbase_7() -> Vec<u8> {
    let fields =
        [("A long field name", b'+', 4, 0, 0), ("O", b'O', 8, 0, 0), ("AT", b'@', 8, 0, 0), ("C", b'C', 1, 0, 0)];
    let second_of_1970 = 62_135_683_201_000_f64.to_be_bytes();
    let positive = [b"\x80\0\0\x01\xBF\xF8\0\0\0\0\0\0", &second_of_1970[..], b"\x9B"].concat();
    let negative = [b"\x7F\xFF\xFF\xFE\x40\x07\xFF\xFF\xFF\xFF\xFF\xFF", &[0; 8][..], b"a"].concat();
    let mut file = table(4, &fields, &[&positive, &negative, &[0; 21]]);
    file[32..40].copy_from_slice(b"DB850US0");
    file
}

fn varchars() -> Vec<u8> {
    let fields = [("V", b'V', 3, 0, 2), ("Q", b'Q', 2, 0, 0), ("N", b'N', 4, 1, 2), ("_NullFlags", b'0', 1, 0, 5)];
    table(0x32, &fields, &[b"ab \0\x01 1.5\x00", b"a \x02\0\x01 0.0\x0D", b"  \x00\0\0    \x07"])
}

#[test]
fn dbase_7_has_long_names_and_numbers_that_sort() {
    let parsed = read(&dbase_7()).unwrap();
    assert_eq!(parsed.tables[0].columns[0].name, "A long field name");
    assert_eq!(parsed.text(), [["1", "1.5", "Timestamp(1000000000)", "ø"], ["-2", "-1.5", "", "a"], ["", "", "", ""]]);
}

#[test]
fn dbase_2_has_a_header_of_its_own() {
    let mut file = [&b"\x02\x01\0\0\0\0\x04\0"[..], b"PAY\0\0\0\0\0\0\0\0N\x03\0\0\x01\r"].concat();
    file.resize(521, 0);
    file.extend(b" 2.5\x1A");
    assert_eq!(read(&file).unwrap().values(), [[Value::Decimal("2.5".into())]]);
}

#[test]
fn a_varchar_has_a_bit_for_its_length_before_its_null_bit() {
    let (text, bytes) = (|text: &str| Value::String(text.into()), |bytes: &[u8]| Value::Bytes(bytes.into()));
    let expected = [
        [text("ab "), bytes(&[0, 1]), Value::Decimal("1.5".into())],
        [text("a "), bytes(&[0]), Value::Null],
        [Value::Null, bytes(&[]), Value::Null],
    ];
    assert_eq!(read(&varchars()).unwrap().values(), expected);
}

#[test]
fn numbers_are_read_however_they_are_spelt() {
    for (letter, decimals, stored, expected) in [
        (b'N', 0, "+007", "Int(7)"),
        (b'N', 0, "12\0\0", "Int(12)"),
        (b'N', 0, "****", "Null"),
        (b'N', 0, "**12", "Int(12)"),
        (b'N', 0, "1.5", "Number(\"1.5\")"),
        (b'N', 0, "-9223372036854775808", "Int(-9223372036854775808)"),
        (b'N', 0, "99999999999999999999", "Decimal(\"99999999999999999999\")"),
        (b'N', 2, " -.50", "Decimal(\"-0.50\")"),
        (b'N', 2, "12,50", "Decimal(\"12.50\")"),
        (b'N', 2, "  .  ", "Null"),
        (b'N', 2, " 1-2 ", "String(\"1-2\")"),
        (b'F', 5, "1.25000e+003", "Number(\"1.25000e+003\")"),
        (b'F', 2, "1.#INF", "String(\"1.#INF\")"),
        (b'N', 15, "     123.456000000000003", "Number(\"123.456\")"),
        (b'N', 15, "     123.456000000000004", "Number(\"123.456000000000004\")"),
        (b'N', 15, "     100.000000000000000", "Number(\"100\")"),
    ] {
        let parsed = read(&table(3, &[("N", letter, stored.len() as u8, decimals, 0)], &[stored.as_bytes()])).unwrap();
        assert_eq!(format!("{:?}", parsed.values()[0][0]), expected);
        assert_eq!(parsed.warnings.len(), usize::from(expected.starts_with("String")), "{stored}");
    }
}

#[test]
fn rubbish_in_a_texts_decimals_is_no_part_of_its_length() {
    assert_eq!(read(&table(3, &[("C", b'C', 2, 7, 0)], &[b"ab"])).unwrap().text(), [["ab"]]);
}

#[test]
fn a_shapefiles_utf8_outweighs_its_driver_and_may_be_cut() {
    let mut file = table(3, &[("C", b'C', 4, 0, 0)], &["Åsa".as_bytes(), &"東京".as_bytes()[..4]]);
    file[DRIVER_AT] = 0x57;
    let parsed = read(&file).unwrap();
    assert_eq!(parsed.text(), [["Åsa"], ["東"]]);
    let codes: Vec<_> = parsed.warnings.iter().map(|warning| warning.code).collect();
    assert_eq!(codes, [WarningCode::GuessedEncoding, WarningCode::BadCell]);
}

#[test]
fn an_unknown_code_page_matters_only_beyond_ascii() {
    let in_mazovia = |text: &[u8]| {
        let mut file = table(3, &[("C", b'C', 1, 0, 0)], &[text]);
        file[DRIVER_AT] = 0x69;
        read(&file).map(|parsed| parsed.text().concat().concat()).map_err(|error| error.refusal().unwrap().code)
    };
    assert_eq!([in_mazovia(b"a"), in_mazovia(b"\x92")], [Ok("a".into()), Err(RefusalCode::UnsupportedFormat)]);
}

#[test]
fn text_is_declined() {
    let text = "CODE,NAME,COUNTRY,REGION,CITY,STREET,NUMBER,FLOOR\r\n".repeat(999);
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!([read(text.as_bytes()), read(&wide)], [Err(Error::Declined), Err(Error::Declined)]);
}

#[test]
fn no_mutation_panics() {
    let mut rng = fastrand::Rng::with_seed(1);
    let seeds = [dbase_7(), varchars(), include_bytes!("../../../../fixtures/ordinary/typed/table.dbf").to_vec()];
    let mut read_whole = 0;
    for _ in 0..30_000 {
        let mut file = rng.choice(&seeds).unwrap().clone();
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(..file.len());
            file[at] = if rng.bool() { rng.u8(..) } else { rng.choice(*b"\0\x01\x02\x08\xFFCNDTV0@.e-").unwrap() };
        }
        read_whole += usize::from(read(&file).is_ok());
    }
    assert!(read_whole > 1000, "only {read_whole} got as far as their rows");
}
