//! xls and xlsb, record by record.

use std::io::{Cursor, Write};

use calamine::Reader;
use fastrand::Rng;
use rowgate_sdk::WarningCode;
use rowgate_sdk::testing::Value;

use crate::book::{Book, read, read_with};

const BIFF5: u8 = 5;
pub const BIFF8: u8 = 6;
const SAME_XLS: &[u8] = include_bytes!("../../../../../fixtures/ordinary/same/table.xls");

pub fn record(kind: u16, fields: &[&[u8]]) -> Vec<u8> {
    let body = fields.concat();
    [&kind.to_le_bytes()[..], &(body.len() as u16).to_le_bytes(), &body].concat()
}

pub fn cell(kind: u16, row: u8, value: &[u8]) -> Vec<u8> {
    record(kind, &[&[row, 0, 0, 0, 0, 0], value])
}

pub fn xls(version: u8, globals: &[Vec<u8>], cells: &[Vec<u8>]) -> Vec<u8> {
    let (begin, end) = (|kind| record(0x809, &[&[0, version, kind, 0], &[0; 12]]), record(0xA, &[]));
    let name: &[u8] = if version == BIFF8 { b"\x04\0Data" } else { b"\x04Data" };
    let head = [begin(5), globals.concat()].concat();
    let sheet = record(0x85, &[&((head.len() + 14 + name.len()) as u32).to_le_bytes(), &[0, 0], name]);
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, Cursor::new(Vec::new())).unwrap();
    let stream = [head, sheet, end.clone(), begin(0x10), cells.concat(), end].concat();
    file.create_stream("Workbook").unwrap().write_all(&stream).unwrap();
    file.into_inner().into_inner()
}

/// A record of an xlsb, whose body is under 128 bytes.
pub fn short_record(kind: u16, fields: &[&[u8]]) -> Vec<u8> {
    let body = fields.concat();
    let kind = if kind < 0x80 { vec![kind as u8] } else { vec![kind as u8 | 0x80, (kind >> 7) as u8] };
    [kind, vec![body.len() as u8], body].concat()
}

fn xlsb(packed_numbers: &[u32]) -> Vec<u8> {
    let mut sheet = vec![short_record(129, &[]), short_record(148, &[&[0; 16]]), short_record(145, &[])];
    for (row, number) in (0_u32..).zip(packed_numbers) {
        sheet.push(short_record(0, &[&row.to_le_bytes(), &[0; 13]]));
        sheet.push(short_record(2, &[&[0; 8], &number.to_le_bytes()]));
    }
    sheet.push(short_record(146, &[]));
    binary_book(&[], &sheet).stored()
}

/// An xlsb with these records in its workbook part and its one sheet.
pub fn binary_book(settings: &[u8], sheet: &[Vec<u8>]) -> Book {
    let listed = short_record(156, &[b"\0\0\0\0\x01\0\0\0\x01\0\0\0r\0\x04\0\0\0D\0a\0t\0a\0"]);
    let link = "<Relationships><Relationship Id='r' Type='worksheet' Target='worksheets/a.bin'/></Relationships>";
    Book::default()
        .part("xl/workbook.bin", [listed, short_record(144, &[]), settings.to_vec(), short_record(132, &[])].concat())
        .part("xl/_rels/workbook.bin.rels", link)
        .part("xl/worksheets/a.bin", sheet.concat())
        .main_part("xl/workbook.bin")
}

#[test]
fn random_packed_numbers_read_as_calamine_reads_them() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..20 {
        // Without this bit, an exponent is never that of infinity.
        let numbers: Vec<_> = (0..rng.u8(1..)).map(|_| rng.u32(..) & !(1 << 29)).collect();
        let cells: Vec<_> = (0..=255).zip(&numbers).map(|(row, rk)| cell(0x27E, row, &rk.to_le_bytes())).collect();
        let (old, new) = (xls(BIFF8, &[], &cells), xlsb(&numbers));
        let from_old = calamine::Xls::new(Cursor::new(&old)).unwrap().worksheet_range("Data").unwrap();
        let from_new = calamine::Xlsb::new(Cursor::new(&new)).unwrap().worksheet_range("Data").unwrap();
        for (file, theirs) in [(&old, from_old), (&new, from_new)] {
            let theirs = theirs.used_cells().map(|(.., data)| Value::Float(calamine::DataType::as_f64(data).unwrap()));
            assert_eq!(read(file).unwrap().values().concat(), theirs.collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_string_may_change_width_and_split_a_surrogate_pair_between_records() {
    let strings = [
        record(0xFC, &[&[0; 8], b"\x04\0\0a\xE9"]),
        record(0x3C, &[b"\x01\x3D\xD8"]),
        record(0x3C, &[b"\x01\x00\xDE"]),
    ];
    assert_eq!(read(&xls(BIFF8, &strings, &[cell(0xFD, 0, &[0; 4])])).unwrap().text(), [["aé😀"]]);
}

#[test]
fn biff5_has_number_formats_and_code_pages() {
    let globals = [
        record(0x42, &[&1251_u16.to_le_bytes()]),
        record(0x41E, &[b"\xA4\0\x0500000"]),
        record(0xE0, &[b"\0\0\xA4\0"]),
    ];
    let cells = [cell(0x204, 0, b"\x02\0\xE4\xE0"), cell(0x203, 1, &42_f64.to_le_bytes())];
    assert_eq!(read(&xls(BIFF5, &globals, &cells)).unwrap().text(), [["да"], ["00042"]]);

    let unstated = xls(BIFF5, &[], &cells[..1]);
    assert_eq!(read(&unstated).unwrap().warnings[0].code, WarningCode::GuessedEncoding);
    let chosen = read_with(&unstated, |options| options.encoding = Some("windows-1251".into()));
    assert_eq!(chosen.unwrap().text(), [["да"]]);
}

#[test]
fn a_formula_without_a_result_is_told_from_one_that_gives_empty_text() {
    let formula = |row, kind, tokens: &[u8]| {
        cell(6, row, &[&[kind, 0, 0, 0, 0, 0, 0xFF, 0xFF, 0, 0, 0, 0, 0, 0, tokens.len() as u8, 0], tokens].concat())
    };
    let index = record(0x20B, &[&[0; 16]]);
    let cells = [index, formula(0, 0, b""), formula(1, 3, b"\x1E\x01\0\x1E\x01\0\x03"), formula(2, 3, b"\x17\0\0")];
    assert_eq!(read(&xls(BIFF8, &[], &cells)).unwrap().values(), [[Value::Uncached], [Value::Uncached]]);
}

#[test]
fn cells_are_sorted_and_an_overwritten_one_is_flagged() {
    let cells = [(1, 1_f64), (0, 2.0), (1, 3.0)].map(|(row, number)| cell(0x203, row, &number.to_le_bytes()));
    let parsed = read(&xls(BIFF8, &[], &cells)).unwrap();
    assert_eq!(parsed.text(), [["2"], ["3"]]);
    assert_eq!((parsed.warnings[0].code, parsed.warnings[0].row), (WarningCode::BadCell, Some(2)));
}

#[test]
fn a_changed_byte_is_read_or_refused_and_never_panics() {
    for at in 8..SAME_XLS.len() {
        for change in [0x01, 0xFF] {
            let mut file = SAME_XLS.to_vec();
            file[at] ^= change;
            assert!(read(&file).err().is_none_or(|error| error.refusal().is_some()), "byte {at}");
        }
    }
}
