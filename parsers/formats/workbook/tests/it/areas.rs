//! One layout in each format: a filter on A2:B5 that hides row 3, row 7 and column C hidden by hand, and A1:B1 merged.

use rowgate_sdk::AreaKind::{FilteredRows, Header, HiddenColumns, HiddenRows, Merged, Records, Totals};
use rowgate_sdk::testing::Parsed;
use rowgate_sdk::{Area, Region, Result};

use crate::binary::{BIFF8, binary_book, cell, record, short_record, xls};
use crate::book::{Book, FIRST_SHEET, ONE_ROW, link, read};
use crate::ods;

fn expected() -> Vec<Area> {
    vec![
        Area::new(Header, 2..=2, 1..=2),
        Area::new(Merged, 1..=1, 1..=2),
        Area::rows(HiddenRows, 7..=7),
        Area::rows(FilteredRows, 3..=3),
        Area::columns(HiddenColumns, 3..=3),
    ]
}

fn areas(parsed: Result<Parsed>) -> Vec<Area> {
    let mut areas = parsed.unwrap().tables.remove(0).areas;
    areas.sort_by_key(|area| area.kind as u8);
    areas
}

fn worksheet(padding: usize, filter: &str) -> String {
    let row = |row| format!(r#"<row r="{row}" hidden="{}"><c><v>1</v></c></row>"#, row == 3 || row == 7);
    format!(
        r#"<worksheet><cols><col min="3" max="3" hidden="1"/><col min="4" max="9"/></cols><sheetData>{}{}</sheetData>
        <autoFilter ref="A2:B5">{filter}</autoFilter>
        <customSheetViews><customSheetView><autoFilter ref="A4:B9"/></customSheetView></customSheetViews>
        <mergeCells><mergeCell ref="A1:B1"/><mergeCell ref="nowhere"/></mergeCells></worksheet>"#,
        (1..=8).map(row).collect::<String>(),
        " ".repeat(padding),
    )
}

const CRITERIA: &str = r#"<filterColumn colId="0"><filters><filter val="1"/></filters></filterColumn>"#;

#[test]
fn xlsx_marks_its_areas_wherever_its_cells_end() {
    // The end of the cells crosses the edge of the survey's first block.
    for padding in (64_990..65_110).chain([0]) {
        assert_eq!(areas(Book::of("").part(FIRST_SHEET, worksheet(padding, CRITERIA)).read()), expected(), "{padding}");
    }
    let prefixed = worksheet(0, CRITERIA).replace('<', "<x:").replace("<x:/", "</x:");
    let wide = format!("\u{FEFF}{}", worksheet(0, CRITERIA)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for part in [prefixed.into_bytes(), wide] {
        assert_eq!(areas(Book::of("").part(FIRST_SHEET, part).read()), expected());
    }
    assert_eq!(areas(Book::of(ONE_ROW).read()), []);
}

#[test]
fn a_filter_without_criteria_hides_nothing() {
    let found =
        areas(Book::of("").part(FIRST_SHEET, worksheet(0, r#"<filterColumn colId="0" hiddenButton="1"/>"#)).read());
    assert!(found.contains(&Area::rows(HiddenRows, 3..=3)) && found.iter().all(|area| area.kind != FilteredRows));
}

#[test]
fn an_excel_table_gives_its_header_and_totals() {
    let with_table = |attributes: &str| {
        let links = format!("<Relationships>{}</Relationships>", link("t", "table", "../tables/t.xml"));
        let book = Book::of(ONE_ROW).part("xl/worksheets/_rels/sheet0.xml.rels", links);
        areas(book.part("xl/tables/t.xml", format!(r#"<table ref="B2:C9" {attributes}/>"#)).read())
    };
    assert_eq!(with_table("totalsRowCount='1'"), [Area::new(Header, 2..=2, 2..=3), Area::new(Totals, 9..=9, 2..=3)]);
    assert_eq!(with_table("headerRowCount='0' totalsRowShown='1'"), [Area::new(Records, 2..=2, 2..=3)]);
    assert_eq!(with_table("broken"), []);
}

#[test]
fn xlsb_marks_its_areas() {
    let numbers = |numbers: &[u32]| numbers.iter().flat_map(|number| number.to_le_bytes()).collect::<Vec<_>>();
    let mut sheet = vec![short_record(60, &[&numbers(&[2, 2, 0, 0]), &[1, 0]]), short_record(145, &[])];
    for row in 0..8 {
        let flags = if row == 2 || row == 6 { 0x1000_0000 } else { 0 };
        sheet.extend([
            short_record(0, &[&numbers(&[row, 0, flags]), &[0; 5]]),
            short_record(2, &[&numbers(&[0, 0, 6])]),
        ]);
    }
    sheet.extend([
        short_record(146, &[]),
        short_record(161, &[&numbers(&[1, 4, 0, 1])]),
        short_record(165, &[&[0; 8]]),
        short_record(176, &[&numbers(&[0, 0, 0, 1])]),
    ]);
    let book = binary_book(&[], &sheet);
    assert_eq!(areas(book.read()), expected());

    let links = format!("<Relationships>{}</Relationships>", link("t", "table", "t.bin"));
    let table = short_record(343, &[&numbers(&[9, 12, 0, 3, 0, 1, 1, 1])]);
    let found = areas(book.part("xl/worksheets/_rels/a.bin.rels", links).part("xl/worksheets/t.bin", table).read());
    assert!(found.contains(&Area::new(Header, 10..=10, 1..=4)) && found.contains(&Area::new(Totals, 13..=13, 1..=4)));
}

#[test]
fn xls_marks_its_areas() {
    let name = record(0x18, &[b"\x21\0\0\x01\x0B\0\0\0\x01\0\0\0\0\0\0\x0D\x3B\0\0", &[1, 0, 4, 0, 0, 0, 1, 0]]);
    let hidden = |row| record(0x208, &[&[row], &[0; 11], &[0x20, 1, 0, 0]]);
    let mut sheet = vec![
        record(0x7D, &[&[2, 0, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0]]),
        record(0x9B, &[]),
        record(0x9D, &[&[2, 0]]),
        record(0x9E, &[&[0; 24]]),
        hidden(2),
        hidden(6),
        cell(0x27E, 0, &[6, 0, 0, 0]),
        record(0xE5, &[&[1, 0, 0, 0, 0, 0, 0, 0, 1, 0]]),
    ];
    let globals = [name];
    assert_eq!(areas(read(&xls(BIFF8, &globals, &sheet))), expected());

    let range = [9, 0, 12, 0, 0, 0, 3, 0];
    sheet.push(record(
        0x872,
        &[&[0x72, 8, 1, 0], &range, &[5, 0, 0, 0, 0, 0, 0, 1], &[0; 7], &range, &[0; 8], &[1, 0, 0, 0, 1, 0, 0, 0]],
    ));
    let found = areas(read(&xls(BIFF8, &globals, &sheet)));
    assert!(found.contains(&Area::new(Header, 10..=10, 1..=4)) && found.contains(&Area::new(Totals, 13..=13, 1..=4)));
}

#[test]
fn ods_marks_its_areas() {
    let mut rows =
        "<table:table-column table:number-columns-repeated='2'/><table:table-column table:visibility='collapse'/>"
            .to_owned();
    for row in 1..=8 {
        let span = if row == 1 { "table:number-columns-spanned='2' table:number-rows-spanned='1'" } else { "" };
        let visibility =
            [(3, "filter"), (7, "collapse")].iter().find(|found| found.0 == row).map_or("visible", |found| found.1);
        rows += &ods::row(span, "<text:p>a</text:p>").replacen('>', &format!(" table:visibility='{visibility}'>"), 1);
    }
    let ranges = r#"<table:database-ranges>
        <table:database-range table:name="Stock" table:target-range-address="'Data'.A2:'Data'.B5"/>
        <table:database-range table:name="__Anonymous_Sheet_DB__0" table:target-range-address="Data.A4:Data.B5"/>
        <table:database-range table:name="Other" table:target-range-address="Other.A1:Other.B5"/>
        </table:database-ranges>"#;
    assert_eq!(areas(ods::package(&ods::content(&(ods::sheet(&rows) + ranges))).read()), expected());
}

#[test]
fn ods_lists_its_database_ranges_and_named_ranges() {
    let ranges = r#"<table:named-expressions>
        <table:named-range table:name="Rates" table:cell-range-address="$Data.$D$1:.$E$3"/>
        <table:named-range table:name="Tax" table:cell-range-address="$Data.$G$1"/>
        </table:named-expressions><table:database-ranges>
        <table:database-range table:name="Stock" table:target-range-address="'Data'.A2:'Data'.B5"/>
        <table:database-range table:name="Lost" table:target-range-address="Other.A1:Other.B5"/>
        </table:database-ranges>"#;
    let sheet = ods::sheet(&ods::row("", "<text:p>a</text:p>"));
    let regions = ods::package(&ods::content(&(sheet + ranges))).read().unwrap().regions;
    assert_eq!(regions, [Region::new("Rates", 0, 1..=3, 4..=5), Region::new("Stock", 0, 2..=5, 1..=2)]);
}
