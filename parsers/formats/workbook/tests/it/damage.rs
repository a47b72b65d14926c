//! Seeded damage to whole files, and to XML before it is zipped. None may change the rows in silence.

use std::collections::BTreeMap;

use fastrand::Rng;
use rowgate_sdk::RefusalCode::{LimitExceeded, Malformed};
use rowgate_sdk::testing::Parsed;
use rowgate_sdk::{Result, WarningCode};
use zip::CompressionMethod;

use crate::binary::{BIFF8, cell, record, xls};
use crate::book::{Book, ONE_ROW, assert_refused, read};
use crate::ods;

const SECTOR: usize = 512;
const TRIES: u64 = 200;

#[derive(Clone, Copy, Debug)]
enum Damage {
    Cut,
    Zeros,
    Ones,
    Noise,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Refused,
    Flagged,
    Same,
    SilentlyDifferent,
}

impl Damage {
    const ALL: [Self; 4] = [Self::Cut, Self::Zeros, Self::Ones, Self::Noise];

    /// Half of the blocks are whole sectors, and the rest start anywhere.
    fn apply(self, file: &[u8], length: usize, rng: &mut Rng) -> Vec<u8> {
        let start = rng.usize(..file.len());
        let start = if rng.bool() { start } else { start / SECTOR * SECTOR };
        let (mut file, block) = (file.to_vec(), start..file.len().min(start + length));
        match self {
            Self::Cut => file.truncate(start),
            Self::Zeros => file[block].fill(0),
            Self::Ones => file[block].fill(0xFF),
            Self::Noise => rng.fill(&mut file[block]),
        }
        file
    }
}

/// Counts the outcomes, which `--nocapture` shows.
#[track_caller]
fn assert_never_silent(
    name: &str,
    sound: &[u8],
    damage: Damage,
    length: usize,
    read: impl Fn(&[u8]) -> Result<Parsed>,
) {
    let expected = read(sound).unwrap();
    assert_eq!(expected.warnings, []);
    let mut counts = BTreeMap::new();
    for seed in 0..TRIES {
        let outcome = match read(&damage.apply(sound, length, &mut Rng::with_seed(seed))) {
            Err(error) => {
                assert!(error.refusal().is_none_or(|refusal| refusal.code != LimitExceeded), "{name}, {seed}: {error}");
                Outcome::Refused
            }
            Ok(parsed) if !parsed.warnings.is_empty() => Outcome::Flagged,
            Ok(parsed) if parsed.tables[0].rows == expected.tables[0].rows => Outcome::Same,
            Ok(_) => Outcome::SilentlyDifferent,
        };
        *counts.entry(outcome).or_insert(0) += 1;
    }
    println!("{name}, {damage:?} of {length}: {counts:?}");
    assert!(!counts.contains_key(&Outcome::SilentlyDifferent), "{name}, {damage:?}: {counts:?}");
}

/// A workbook's 16 styles, then a table of strings. Each record of it is full, and ends with a whole string.
fn globals(string_count: u32) -> Vec<Vec<u8>> {
    let strings: Vec<_> = (0..string_count).map(|index| format!("\x0D\0\0Customer {index:04}").into_bytes()).collect();
    let mut records = vec![record(0xE0, &[&[0; 20]]); 16];
    for (index, strings) in strings.chunks(500).enumerate() {
        let counts = [string_count.to_le_bytes(); 2].concat();
        records.push(if index == 0 {
            record(0xFC, &[&counts, &strings.concat()])
        } else {
            record(0x3C, &[&strings.concat()])
        });
    }
    records
}

fn styled(kind: u16, row: u16, column: u8, value: &[u8]) -> Vec<u8> {
    record(kind, &[&row.to_le_bytes(), &[column, 0, 15, 0], value])
}

/// Rows of shared text and numbers. Some of the strings are another sheet's, so their loss alone does not show.
fn tall_xls() -> Vec<u8> {
    let row = |row: u16| {
        [
            record(0x208, &[&row.to_le_bytes(), &[0, 0, 3, 0, 0xFF, 0, 0, 0, 0, 0, 0, 1, 15, 0]]),
            styled(0xFD, row, 0, &u32::from(row).to_le_bytes()),
            styled(0x203, row, 1, &(f64::from(row) / 7.0).to_le_bytes()),
            styled(0x27E, row, 2, &(u32::from(row) << 2 | 2).to_le_bytes()),
        ]
    };
    xls(BIFF8, &globals(3000), &(0..600).flat_map(row).collect::<Vec<_>>())
}

/// Each row is one record, longer than a sector.
fn wide_xls() -> Vec<u8> {
    let run: Vec<u8> = (0..250).flat_map(|number| [15, 0, 6, number, 0, 0]).collect();
    let rows: Vec<_> = (0..30).map(|row| record(0xBD, &[&[row, 0, 0, 0], &run, &[249, 0]])).collect();
    xls(BIFF8, &globals(0), &rows)
}

fn ods_content() -> String {
    let cell = |number| {
        format!(
            "<table:table-cell office:value-type='float' office:value='{number}'><text:p>{number}</text:p></table:table-cell>"
        )
    };
    let row =
        |row: u32| format!("<table:table-row>{}<table:table-cell/>{}</table:table-row>", cell(row), cell(row * 7));
    ods::content(&ods::sheet(&(0..100).map(row).collect::<String>()))
}

#[test]
fn a_damaged_sector_of_an_xls_shows() {
    for (name, file) in [("tall xls", tall_xls()), ("wide xls", wide_xls())] {
        Damage::ALL.into_iter().for_each(|damage| assert_never_silent(name, &file, damage, SECTOR, read));
    }
}

#[test]
fn damage_to_a_zip_shows_whether_its_entries_are_packed_or_stored() {
    let xlsx = Book::of(&(0..300).map(|row| format!("<row><c><v>{row}</v></c></row>")).collect::<String>());
    for (name, book) in [("xlsx", xlsx), ("ods", ods::package(&ods_content()))] {
        for file in [book.stored(), book.zip(CompressionMethod::Deflated)] {
            Damage::ALL.into_iter().for_each(|damage| assert_never_silent(name, &file, damage, 16, read));
        }
    }
}

#[test]
fn xml_that_was_damaged_before_it_was_zipped_shows() {
    let strings: String = (0..300).map(|index| format!("<si><t>n{index}</t></si>")).collect();
    let rows: String =
        (0..100).map(|row| format!("<row><c t=\"s\"><v>{row}</v></c><c/><c><v>{row}</v></c></row>")).collect();
    let xlsx = Book::of(&rows).strings(&strings);
    for (book, part, xml) in [
        (&ods::package(""), "content.xml", ods_content()),
        (&xlsx, crate::book::FIRST_SHEET, crate::book::sheet(&rows)),
        (&xlsx, "xl/sharedStrings.xml", format!("<sst>{strings}</sst>")),
    ] {
        let read = |xml: &[u8]| read(&book.clone().part(part, xml).stored());
        for (damage, length) in
            [(Damage::Cut, 0), (Damage::Zeros, 4), (Damage::Zeros, 19), (Damage::Zeros, SECTOR), (Damage::Noise, 19)]
        {
            assert_never_silent(part, xml.as_bytes(), damage, length, read);
        }
    }
}

#[test]
fn a_cell_that_is_overwritten_with_text_or_misnamed_moves_no_other() {
    for (replacement, cause) in [("xxxxxxxxxxxxxxxxxxx", "text stands"), ("<table:table-cxll/>", "among its cells")] {
        let content = ods_content().replacen("<table:table-cell/>", replacement, 1);
        assert_refused(ods::package(&content).read(), Malformed, cause);
    }
    assert_eq!(Book::of(&[ONE_ROW; 2].join(",")).read().unwrap().text(), [["12345"]; 2]);
}

#[test]
fn a_sector_of_zeros_inside_a_long_text_is_flagged() {
    let label = cell(0x204, 0, &[&b"\x58\x02\0"[..], &[b'a'; 44], &[0; SECTOR], &[b'z'; 44]].concat());
    assert_eq!(read(&xls(BIFF8, &[], &[label])).unwrap().warnings[0].code, WarningCode::BadCell);
}

#[test]
fn zeros_among_the_strings_are_damage_though_the_count_is_right_by_chance() {
    // One string, eleven that read as empty, and the middle of another, which reads as a length.
    let strings = record(0xFC, &[&[12, 0, 0, 0, 12, 0, 0, 0], b"\x01\0\0a", &[0; 33], b"12\0more"]);
    assert_refused(read(&xls(BIFF8, &[strings], &[cell(0xFD, 0, &[5, 0, 0, 0])])), Malformed, "overwritten with zeros");
}

#[test]
fn a_record_that_swallows_the_cells_after_it_is_flagged() {
    let number = |row| cell(0x27E, row, &[6, 0, 0, 0]);
    let merged = record(0xE5, &[&[1, 0], &[0; 8], &(1..50).flat_map(number).collect::<Vec<_>>()]);
    let parsed = read(&xls(BIFF8, &[], &[number(0), merged, number(50)])).unwrap();
    assert_eq!(parsed.warnings[0].code, WarningCode::SkippedRows);
}

#[test]
fn a_cell_far_beyond_the_sheet_is_damage_and_not_a_limit() {
    let far = record(0x203, &[&[0, 0, 0, 0xF0, 0, 0], &[0; 8]]);
    assert_refused(read(&xls(BIFF8, &[], &[far])), Malformed, "far beyond");
}

#[test]
fn the_habits_of_careless_writers_are_no_damage() {
    // A miscounted table of strings; padding after a margin; a link among the cells; a run of zeros in style 0.
    let strings = record(0xFC, &[&[9, 0, 0, 0, 9, 0, 0, 0], b"\x01\0\0a"]);
    let zeros = record(0xBD, &[&[1, 0, 0, 0], &[0; 600], &[99, 0]]);
    let sheet = [record(0x26, &[&[0; 8]]), record(0, &[]), cell(0xFD, 0, &[0; 4]), record(0x1B8, &[&[0; 32]]), zeros];
    let parsed = read(&xls(BIFF8, &[strings], &sheet)).unwrap();
    assert_eq!((parsed.values()[1].len(), parsed.warnings), (100, vec![]));
}
