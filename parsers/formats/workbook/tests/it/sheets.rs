use rowgate_sdk::RefusalCode::{Empty, Malformed, TableNotFound};
use rowgate_sdk::testing::Parsed;
use rowgate_sdk::{Entry, Result, Table, WarningCode};

use crate::book::{Book, FIRST_SHEET, ONE_ROW, assert_refused};

const STYLED_BLANK: &str = "<row><c s='0'/></row>";

fn read_four_sheets(table: Option<&str>) -> Result<Parsed> {
    let sheets =
        [("Cover", "visible", STYLED_BLANK), ("Keys", "veryHidden", ONE_ROW), ("A", "", ONE_ROW), ("B", "", ONE_ROW)];
    Book::with_sheets("", &sheets).read_with(|options| options.table = table.map(Into::into))
}

#[test]
fn the_default_is_the_first_visible_sheet_with_data() {
    let parsed = read_four_sheets(None).unwrap();
    let listed = [Entry::new("Cover"), Entry::new("Keys").hidden(true), Entry::new("A"), Entry::new("B")];
    assert_eq!(parsed.listed_tables, listed);
    assert_eq!(parsed.tables[0].table, Table::grid("xlsx").ragged().whole_floats().index(2));
    assert_eq!(parsed.warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), [WarningCode::OtherTables]);
}

#[test]
fn hidden_and_blank_sheets_give_no_warning() {
    let book = Book::with_sheets("", &[("A", "", ONE_ROW), ("B", "hidden", ONE_ROW), ("C", "", STYLED_BLANK)]);
    assert_eq!(book.read().unwrap().warnings, []);
}

#[test]
fn sheets_are_chosen_by_name_by_position_or_all_at_once() {
    for (table, expected) in [("Keys", &[1][..]), ("4", &[3]), ("*", &[1, 2, 3])] {
        let parsed = read_four_sheets(Some(table)).unwrap();
        assert_eq!(parsed.tables.iter().filter_map(|table| table.index).collect::<Vec<_>>(), expected);
        assert_eq!(parsed.warnings, []);
    }
    assert_refused(read_four_sheets(Some("Z")), TableNotFound, "\"Cover\"");
}

#[test]
fn a_workbook_without_visible_values_is_empty() {
    assert_refused(Book::of(STYLED_BLANK).read(), Empty, "any values");
    assert_refused(Book::with_sheets("", &[("A", "hidden", ONE_ROW)]).read(), Empty, "hidden one");
}

#[test]
fn a_broken_list_of_sheets_is_refused() {
    assert_refused(Book::with_sheets("", &[]).read(), Malformed, "no sheets");
    assert_refused(Book::with_sheets("", &[("A", "", ""), ("A", "", "")]).read(), Malformed, "shares its name");
    assert_refused(Book::of(ONE_ROW).without(FIRST_SHEET).read(), Malformed, "is missing");
    assert_refused(Book::of(ONE_ROW).without("xl/workbook.xml").read(), Malformed, "is missing");
}

#[test]
fn the_content_type_tells_xlsm_from_xlsx() {
    let types = "<Types><Override PartName='/xl/workbook.xml' \
                 ContentType='application/vnd.ms-excel.sheet.macroEnabled.main+xml'/></Types>";
    assert_eq!(Book::of(ONE_ROW).part("[Content_Types].xml", types).read().unwrap().format, "xlsm");
}
