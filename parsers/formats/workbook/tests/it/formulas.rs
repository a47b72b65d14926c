//! Formulas that were never calculated, as each kind of writer leaves them.

use rowgate_sdk::WarningCode;
use rowgate_sdk::testing::Parsed;

use crate::binary::{BIFF8, binary_book, cell, record, short_record, xls};
use crate::book::{Book, read};
use crate::ods;

const XLSXWRITER: &str = r#"<calcPr calcId="124519" fullCalcOnLoad="1"/>"#;
const MANUAL: &str = r#"<calcPr calcId="124519" calcMode="manual" calcOnSave="0"/>"#;
const PHPSPREADSHEET: &str = r#"<calcPr calcId="999999" calcCompleted="0" fullCalcOnLoad="1"/>"#;
const EXCEL: &str = r#"<calcPr calcId="191029"/>"#;
const LIBREOFFICE: &str = r#"<calcPr iterateCount="100" refMode="A1" iterate="false"/>"#;

/// The cells, then `?` for each that was warned of as an assumption.
fn summary(parsed: Parsed) -> String {
    let doubts = parsed.warnings.iter().filter(|warning| warning.code == WarningCode::Assumed).count();
    parsed.text().concat().join(" ") + &"?".repeat(doubts)
}

/// Each formula is in a row of its own, with its stored value.
fn column(settings: &str, attributes: &str, formulas: &[(&str, &str)]) -> String {
    let row =
        |(row, (formula, value))| format!(r#"<row r="{row}"><c{attributes}><f>{formula}</f><v>{value}</v></c></row>"#);
    let rows: String = (1..).zip(formulas.iter().copied()).map(row).collect();
    summary(Book::of(&rows).settings(settings).read().unwrap())
}

#[test]
fn zeros_are_placeholders_only_where_the_workbook_was_not_calculated() {
    let zeros = [("B1*C1", "0"), ("B2*C2", "0"), ("B3*C3", "0.0")];
    for settings in [XLSXWRITER, MANUAL, PHPSPREADSHEET] {
        assert_eq!(column(settings, "", &zeros), "Uncached Uncached Uncached", "{settings}");
    }
    assert_eq!(column(PHPSPREADSHEET, r#" t="str""#, &zeros), "Uncached Uncached Uncached");
    assert_eq!(column(XLSXWRITER, r#" t="str""#, &[("B1", ""), ("B2", ""), ("B3", "0")]), "Uncached Uncached Uncached");
    assert_eq!([EXCEL, LIBREOFFICE].map(|settings| column(settings, "", &zeros)), ["0 0 0"; 2]);
    assert_eq!(column("", "", &zeros), "0 0 0?");
}

#[test]
fn results_that_the_writer_supplied_stay() {
    assert_eq!(column(XLSXWRITER, "", &[("B1*C1", "0"), ("B2*C2", "7.5")]), "0 7.5");
    assert_eq!(column(XLSXWRITER, "", &[("B1*C1", "2"), ("SUM(A1:A1)", "0")]), "2 0?");
    let two_columns = "<row><c><v>0</v></c><c><f>A1+1</f><v>1</v></c><c>\n  <f>A1+2</f>\n  <v>0</v></c></row>";
    assert_eq!(summary(Book::of(two_columns).settings(XLSXWRITER).read().unwrap()), "0 1 Uncached");
}

#[test]
fn an_array_formula_has_placeholders_in_all_its_cells() {
    let rows = r#"<row r="1"><c><f t="array" ref="A1:B2">C1:D2</f><v>0</v></c><c><v>0</v></c><c><v>0</v></c></row>
        <row r="2"><c><v>0</v></c><c><v>0</v></c></row><row r="3"><c><v>0</v></c></row>"#;
    let expected = "Uncached Uncached 0 Uncached Uncached 0";
    assert_eq!(summary(Book::of(rows).settings(XLSXWRITER).read().unwrap()), expected);
}

#[test]
fn binary_workbooks_have_placeholders_too() {
    const EMPTY_TEXT: [u8; 8] = [3, 0, 0, 0, 0, 0, 0xFF, 0xFF];
    let formula =
        |result: [u8; 8], flags| cell(6, 0, &[&result[..], &[flags, 0, 0, 0, 0, 0, 3, 0, 0x17, 0, 0]].concat());
    let (index, calc) = (record(0x20B, &[&[0; 16]]), record(0x5C, &[b"\x04\0\0Calc  "]));
    for (writer, globals, sheet, expected) in [
        ("xlwt", vec![], vec![formula(EMPTY_TEXT, 0), cell(0x27E, 1, &[6, 0, 0, 0])], "Uncached 1"),
        ("Apache POI", vec![], vec![index.clone(), formula([0; 8], 2)], "Uncached"),
        ("Excel", vec![], vec![index, formula([0; 8], 0)], "0"),
        ("LibreOffice", vec![calc], vec![formula([0; 8], 2)], "0"),
    ] {
        assert_eq!(summary(read(&xls(BIFF8, &globals, &sheet)).unwrap()), expected, "{writer}");
    }
    let sheet = [(145, 0), (0, 17), (9, 26), (146, 0)].map(|(kind, length)| short_record(kind, &[&vec![0; length]]));
    let with_flags = |flags| summary(binary_book(&short_record(157, &[&[0; 24], &[flags, 0]]), &sheet).read().unwrap());
    assert_eq!([with_flags(0x6B), with_flags(0x6A)], ["Uncached", "0"]);
}

#[test]
fn an_ods_is_believed_if_its_writer_calculates() {
    let read = |generator: &str, shown| {
        let row = ods::row("table:formula='of:=[.B1]' office:value-type='float' office:value='0'", shown);
        let book = ods::package(&ods::content(&ods::sheet(&row)));
        summary(book.part("meta.xml", format!("<meta><generator>{generator}</generator></meta>")).read().unwrap())
    };
    assert_eq!([read("ODFPY/1.4.1", ""), read("ODFPY/1.4.1", "<text:p>0</text:p>")], ["Uncached", "0?"]);
    assert_eq!([read("OpenOffice.org/2.0", "<text:p>0</text:p>"), read("MicrosoftOffice/16.0", "")], ["0", "0"]);
}
