use rowgate_sdk::RefusalCode::Malformed;
use rowgate_sdk::WarningCode;
use rowgate_sdk::testing::Value;

use crate::book::{Book, FIRST_SHEET, ONE_ROW, assert_refused, sheet};

const HOUR: i128 = 3_600_000_000_000;
const MARCH_2024: i32 = 19_783;
const MARCH_2024_NOON: i128 = (MARCH_2024 as i128 * 24 + 12) * HOUR;

fn text(value: &str) -> Value {
    Value::String(value.into())
}

/// Reads one cell, and says whether it was flagged.
fn read_cell(properties: &str, cell: &str) -> (Value, bool) {
    let book = Book::with_sheets(properties, &[("Data", "visible", &format!("<row>{cell}</row>"))])
        .formats(&["yyyy-mm-dd", "hh:mm", "[h]:mm", "00000", "000-00-0000"])
        .strings("<si/><si><r><t> a</t></r><r><t>&amp;b </t></r><rPh><t>guide</t></rPh></si>");
    let parsed = book.read().unwrap();
    (parsed.values()[0][0].clone(), parsed.warnings.iter().any(|warning| warning.code == WarningCode::BadCell))
}

#[test]
fn each_kind_of_cell_keeps_its_value() {
    for (cell, expected) in [
        ("<c><v> 2.5 </v></c>", Value::Float(2.5)),
        ("<c><v>9007199254740993</v></c>", Value::Number("9007199254740993".into())),
        ("<c><v>-012345678901234567891.0</v></c>", Value::Number("-12345678901234567891".into())),
        ("<c><v>1.5E+20</v></c>", Value::Float(1.5e20)),
        ("<c t='s'><v>1</v></c>", text(" a&b ")),
        ("<c t='inlineStr'><v>0</v><is><t><![CDATA[<x>]]>&#233;</t></is></c>", text("<x>é")),
        ("<c t='str'><f>A2</f><v>a_x000D__xD83D__xDE00__x005F_x0041__xD83D_</v></c>", text("a\r😀_x0041__xD83D_")),
        ("<c t='inlineStr'><is><t> a_x0020_ </t></is></c>", text("a ")),
        ("<c t='inlineStr'><is><t xml:space='preserve'> a </t></is></c>", text(" a ")),
        ("<c t='inlineStr'><is><t> </t></is></c>", text(" ")),
        ("<c t='b'><v>0</v></c>", Value::Bool(false)),
        ("<c t='e'><v>#DIV/0!</v></c>", Value::Error("#DIV/0!".into())),
        ("<c><f>1+1</f></c>", Value::Uncached),
        ("<c><f>1+1</f><v/></c>", Value::Uncached),
        ("<c s='1'><v>45352</v></c>", Value::Date(MARCH_2024)),
        ("<c s='1'><v>59</v></c>", Value::Date(-25_509)),
        ("<c s='1'><v>61</v></c>", Value::Date(-25_508)),
        ("<c s='1'><v>45351.9999999999</v></c>", Value::Date(MARCH_2024)),
        ("<c s='1'><v>45352.5</v></c>", Value::Timestamp(MARCH_2024_NOON)),
        ("<c s='2'><v>45352.5</v></c>", Value::Timestamp(MARCH_2024_NOON)),
        ("<c s='2'><v>0.333333333333</v></c>", Value::Time(8 * HOUR as i64)),
        ("<c s='2'><v>1.5</v></c>", Value::Duration(36 * HOUR)),
        ("<c s='3'><v>-1.5</v></c>", Value::Duration(-36 * HOUR)),
        ("<c s='4'><v>501</v></c>", text("00501")),
        ("<c s='4'><v>1234567</v></c>", text("1234567")),
        ("<c s='4'><v>1.5</v></c>", Value::Float(1.5)),
        ("<c s='5'><v>12345678</v></c>", text("012-34-5678")),
        ("<c t='d'><v>2024-03-01</v></c>", Value::Date(MARCH_2024)),
        ("<c t='d'><v>2024-03-01T11:59:59.99999Z</v></c>", Value::Timestamp(MARCH_2024_NOON)),
        ("<c t='d'><v>08:00:00</v></c>", Value::Time(8 * HOUR as i64)),
    ] {
        assert_eq!(read_cell("", cell), (expected, false), "{cell}");
    }
}

#[test]
fn the_1904_epoch_moves_dates_and_not_times() {
    assert_eq!(read_cell("date1904='1'", "<c s='1'><v>43890</v></c>").0, Value::Date(MARCH_2024));
    assert_eq!(read_cell("date1904='true'", "<c s='2'><v>0.5</v></c>").0, Value::Time(12 * HOUR as i64));
}

#[test]
fn a_cell_that_breaks_the_rules_is_kept_as_stored_and_flagged() {
    for (cell, expected) in [
        ("<c s='1'><v>60</v></c>", Value::Float(60.0)),
        ("<c s='1'><v>0</v></c>", Value::Null),
        ("<c s='1' t='d'><v>1899-12-31T00:00:00</v></c>", Value::Null),
        ("<c s='1'><v>-1</v></c>", Value::Float(-1.0)),
        ("<c s='1'><v>2958466</v></c>", Value::Float(2_958_466.0)),
        ("<c s='99'><v>1</v></c>", Value::Float(1.0)),
        ("<c><v>1,5</v></c>", text("1,5")),
        ("<c><v>1e999</v></c>", text("1e999")),
        ("<c t='b'><v>2</v></c>", text("2")),
        ("<c t='d'><v>2023-02-29</v></c>", text("2023-02-29")),
        ("<c t='q'><v>1</v></c>", text("1")),
    ] {
        assert_eq!(read_cell("", cell), (expected, true), "{cell}");
    }
}

#[test]
fn rows_keep_their_numbers_and_gaps_cost_one_cell() {
    let rows = "<row r='3'><c r='B3'><v>1</v></c><c/><c><v>2</v></c></row><row><c t='str'><f/><v/></c></row>\
                <row r='1048576'><c r='XFD1048576'><v>3</v></c></row>";
    let parsed = Book::of(rows).read().unwrap();
    let rows: Vec<_> = parsed.tables[0].rows.iter().map(|row| (row.number, row.cells.clone())).collect();
    let near = vec![Value::Null, Value::Float(1.0), Value::Null, Value::Float(2.0)];
    assert_eq!(rows, [(3, near), (1_048_576, vec![Value::Gap(16_383), Value::Float(3.0)])]);
}

#[test]
fn a_sheet_that_could_be_read_two_ways_is_refused() {
    for (rows, cause) in [
        ("<row><c t='s'><v>x</v></c></row>", "is missing"),
        ("<row><c t='s'><v>1</v></c></row>", "is missing"),
        ("<row><c r='A1'><v>1</v></c><c r='A1'><v>2</v></c></row>", "repeated with another value"),
        ("<row><c><v>1</v><v>2</v></c></row>", "two values"),
        ("<row><c r='A1' r='B1'><v>1</v></c></row>", "is repeated"),
        ("<row><c r='ZZZZZZZZ1'><v>1</v></c></row>", "impossible reference"),
        ("<c><v>1</v></c>", "among its cells"),
        ("<row><c><v>1</c></v></row>", "not sound XML"),
        ("<row><c t='str'><v>&secret;</v></c></row>", "is unknown"),
    ] {
        assert_refused(Book::of(rows).strings("<si><t>a</t></si>").read(), Malformed, cause);
    }
    let cut_off = Book::of("").part(FIRST_SHEET, "<worksheet><sheetData><row><c><v>1</v></c></row>");
    assert_refused(cut_off.read(), Malformed, "ends too early");
}

#[test]
fn entity_declarations_are_active_content() {
    let xml = format!("<!DOCTYPE w [<!ENTITY e SYSTEM 'http://example.invalid/'>]>{}", sheet(ONE_ROW));
    assert_eq!(Book::of(ONE_ROW).part("xl/any.bin", xml).read().unwrap().active, ["XML entity declarations"]);
}

#[test]
fn dde_in_a_formula_is_active_content_in_any_case() {
    for formula in ["inert|none!item", "DDE(1)", "dDe(1)"] {
        let parsed = Book::of(&format!("<row><c><f>{formula}</f><v>1</v></c></row>")).read().unwrap();
        assert_eq!(parsed.active, ["a DDE link"], "{formula}");
    }
}

#[test]
fn rows_and_cells_out_of_order_are_sorted() {
    let rows = "<row r='2'><c><v>3</v></c></row><row r='1'><c r='B1'><v>2</v></c><c r='A1'><v>1</v></c></row>";
    assert_eq!(Book::of(rows).read().unwrap().text(), [vec!["1", "2"], vec!["3"]]);
}

#[test]
fn parts_may_be_prefixed_and_in_any_encoding() {
    let body = "<x:worksheet xmlns:x='urn:x'><x:sheetData><x:row><x:c t='str'><x:v>é</x:v></x:c></x:row>\
                </x:sheetData></x:worksheet>";
    let declared = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>{body}");
    let utf16 = format!("\u{FEFF}{}", declared("UTF-16"));
    for bytes in [
        format!("\u{FEFF}{body}").into_bytes(),
        declared("UTF-16").into_bytes(),
        declared("ISO-8859-1").chars().map(|character| character as u8).collect(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        assert_eq!(Book::of("").part(FIRST_SHEET, bytes).read().unwrap().text(), [["é"]]);
    }
}
