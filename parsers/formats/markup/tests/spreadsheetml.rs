//! What an XML spreadsheet says besides its plain values.

use rowgate_sdk::AreaKind::{FilteredRows, Header, HiddenColumns, HiddenRows, Merged};
use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Area, Options, WarningCode};

fn read(inside: &str) -> Parsed {
    let file = format!(r#"<Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">{inside}</Workbook>"#);
    run(rowgate_markup::parse, file, &Options::default()).unwrap()
}

fn read_cell(head: &str, attributes: &str, kind: &str, text: &str) -> (Value, Vec<WarningCode>) {
    let cell = format!(r#"<Cell {attributes}><Data ss:Type="{kind}">{text}</Data></Cell>"#);
    let parsed = read(&format!("{head}<Worksheet><Table><Row>{cell}</Row></Table></Worksheet>"));
    (parsed.values()[0][0].clone(), parsed.warnings.iter().map(|warning| warning.code).collect())
}

#[test]
fn formats_mean_what_they_do_in_other_workbooks() {
    const HOUR: i128 = 3_600_000_000_000;
    for (format, kind, text, value, warnings) in [
        ("[&lt;=99999]00000;00000\\-0000", "Number", "21341234", Value::String("02134-1234".into()), vec![]),
        ("Short Time", "DateTime", "1900-01-01T13:00:00.000", Value::Duration(37 * HOUR), vec![]),
        ("Short Date", "DateTime", "1899-12-31T00:00:00.000", Value::Null, vec![WarningCode::BadCell]),
        ("dd/mm/yyyy;;", "Number", "0", Value::Null, vec![]),
    ] {
        let styles = format!(r#"<Styles><Style ss:ID="s"><NumberFormat ss:Format="{format}"/></Style></Styles>"#);
        assert_eq!(read_cell(&styles, r#"ss:StyleID="s""#, kind, text), (value, warnings), "{format}");
    }
}

#[test]
fn a_lone_zero_result_is_doubted_unless_excel_wrote_it() {
    let zero = |head| read_cell(head, r#"ss:Formula="=RC[1]""#, "Number", "0");
    assert_eq!(zero(""), (Value::Float(0.0), vec![WarningCode::Assumed]));
    assert_eq!(zero("<DocumentProperties><Version>16.00</Version></DocumentProperties>"), (Value::Float(0.0), vec![]));
}

#[test]
fn filters_merged_cells_and_hidden_rows_and_columns_are_marked() {
    let parsed = read(
        r#"<Worksheet><Table><Column ss:Index="3" ss:Hidden="1"/>
        <Row><Cell ss:MergeAcross="1"><Data>a</Data></Cell></Row>
        <Row ss:Index="3" ss:Hidden="1"><Cell><Data>b</Data></Cell></Row><Row ss:Index="7" ss:Hidden="1" ss:Span="1"/>
        </Table><AutoFilter x:Range="R2C1:R5C2"><AutoFilterColumn x:Type="Custom"/></AutoFilter></Worksheet>"#,
    );
    let expected = [
        Area::new(Header, 2..=2, 1..=2),
        Area::columns(HiddenColumns, 3..=3),
        Area::new(Merged, 1..=1, 1..=2),
        Area::rows(FilteredRows, 3..=3),
        Area::rows(HiddenRows, 7..=8),
    ];
    assert_eq!(parsed.tables[0].areas, expected);
}
