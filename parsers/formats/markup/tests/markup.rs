//! Markup as real exports write it.

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Error, Options, RefusalCode, WarningCode};

fn read_table(file: impl AsRef<[u8]>, table: Option<&str>) -> Parsed {
    let mut options = Options::default();
    options.table = table.map(String::from);
    run(rowgate_markup::parse, file, &options).unwrap()
}

fn read(file: impl AsRef<[u8]>) -> Parsed {
    read_table(file, None)
}

fn failure(file: &str) -> Error {
    run(rowgate_markup::parse, file, &Options::default()).unwrap_err()
}

fn workbook(inside: &str) -> String {
    format!(
        r#"<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">{inside}</Workbook>"#
    )
}

fn raw(text: &str) -> Value {
    Value::Raw(text.into())
}

#[test]
fn a_cell_holds_what_a_browser_shows() {
    for (markup, shown) in [
        (" a \n <b>b</b>c ", "a bc"),
        ("a <br> b<br/><br>c<br>", "a\nb\n\nc"),
        ("<p>a</p><p>b</p>", "a\nb"),
        ("&nbsp;1&nbsp;000&#8364; &amp R&D < 5&nbsp;", "1\u{a0}000€ & R&D < 5"),
        ("<script>'<td>'</script><style>b{}</style><!-- <td> --><a href=x>y</a><script/>z", "yz"),
        ("<pre>a  b</pre>", "a  b"),
        ("<![CDATA[a<b]]>", "a<b"),
    ] {
        assert_eq!(read(format!("<TABLE><TR><TD>{markup}<TD>next</TABLE>")).text(), [[shown, "next"]]);
    }
}

#[test]
fn a_spanning_value_stands_in_its_first_cell() {
    let page =
        "<table><tr><td rowspan=2>a<td COLSPAN='2'>b<td rowspan=9>c<tr><td>d<td>e<td>f<tbody><td colspan=3>g<td>h";
    let [a, b, c, d, e, f, g, h] = ["a", "b", "c", "d", "e", "f", "g", "h"].map(raw);
    let none = || Value::Null;
    assert_eq!(read(page).values(), [vec![a, b, none(), c], vec![none(), d, e, none(), f], vec![g, none(), none(), h]]);
}

#[test]
fn a_footer_comes_last() {
    let page = "<table><thead><tr><th>a<tfoot><tr><td>c<tbody><tr><td>b</table>";
    assert_eq!(read(page).text(), [["a"], ["b"], ["c"]]);
}

#[test]
fn layout_and_hidden_tables_are_listed_but_passed_over() {
    let page = "<table><td><table hidden id=h><td>x</table><table><caption>Sales</caption><td>a<td>b</table></table>";
    let parsed = read(page);
    let names: Vec<_> = parsed.listed_tables.iter().map(|table| table.name.as_str()).collect();
    assert_eq!(names, ["Table 1", "h", "Sales"]);
    assert_eq!(parsed.text(), [["a", "b"]]);
    assert_eq!(read_table(page, Some("h")).text(), [["x"]]);
    assert_eq!(read_table(page, Some("*")).tables.len(), 2);
}

#[test]
fn a_table_inside_a_data_cell_is_also_its_text() {
    let parsed = read("<table><tr><th>id<th>parts<tr><td>1<td><table><tr><td>a<td>b<tr><td>c</table></table>");
    assert_eq!(parsed.text(), [["id", "parts"], ["1", "a b\nc"]]);
    assert_eq!(parsed.warnings[0].code, WarningCode::OtherTables);
}

#[test]
fn encodings_follow_the_mark_then_the_declaration() {
    let declared =
        b"<meta http-equiv=Content-Type content='text/html; charset=windows-1251'><table><td>\xC4\xE0</table>";
    let wide: Vec<u8> = "\u{feff}<table><td>Да</table>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for parsed in [read(declared), read(wide)] {
        assert_eq!(parsed.text(), [["Да"]]);
        assert_eq!(parsed.warnings, []);
    }
}

#[test]
fn characters_survive_the_edges_of_blocks() {
    let rows = read(format!("<table>{}</table>", "<tr><td>東京 &eacute;\r\n🙂".repeat(20_000))).text();
    assert_eq!(rows, vec![["東京 é 🙂"]; 20_000]);
}

#[test]
fn delimited_text_is_declined_and_other_markup_refused() {
    for text in
        ["<5,b\n1,2", "<id>,<name>\n1,a", "<id>\n1", "<DATE>\t<TIME>\n1\t2", "<b>a</b>,b\n1,2", "<title>,<td>\n"]
    {
        assert_eq!(failure(text), Error::Declined, "{text}");
    }
    for text in ["<?xml version='1.0'?>", "<svg><g id='a'/></svg>", "<!DOCTYPE html><p>a", "<div>a</div>"] {
        assert_eq!(failure(text).refusal().map(|refusal| refusal.code), Some(RefusalCode::UnsupportedFormat), "{text}");
    }
}

#[test]
fn data_is_read_by_its_type_and_format() {
    const HOUR: i64 = 3_600_000_000_000;
    for (format, kind, text, expected) in [
        ("General", "String", " 007&#10;<B>R&D</B>", Value::String(" 007\nR&D".into())),
        ("Standard", "Number", "1.5E-3", Value::Float(0.0015)),
        ("00000", "Number", "501", Value::String("00501".into())),
        ("0", "Number", "9007199254740993", Value::Number("9007199254740993".into())),
        ("0", "Number", "1,5", Value::String("1,5".into())),
        ("Short Date", "Number", "25570", Value::Date(1)),
        ("Short Date", "DateTime", "1970-01-02T00:00:00.000", Value::Date(1)),
        ("Short Time", "DateTime", "1899-12-31T02:00:00.000", Value::Time(2 * HOUR)),
        ("[h]:mm", "DateTime", "1900-01-01T02:00:00.000", Value::Duration((26 * HOUR).into())),
        ("General", "Error", "#N/A", Value::Error("#N/A".into())),
    ] {
        let file = workbook(&format!(
            r#"<Styles><Style ss:ID="p"><NumberFormat ss:Format="{format}"/></Style><Style ss:ID="s" ss:Parent="p"/></Styles>
            <Worksheet><Table><Column ss:StyleID="s"/><Row><Cell><Data ss:Type="{kind}">{text}</Data></Cell></Row></Table></Worksheet>"#
        ));
        assert_eq!(read(file).values(), [[expected]], "{format} {text}");
    }
}

#[test]
fn cells_are_placed_in_the_first_visible_sheet() {
    let parsed = read(workbook(
        r#"<Worksheet ss:Name="Old"><Table><Row><Cell><Data>x</Data></Cell></Row></Table>
        <WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions></Worksheet>
        <Worksheet ss:Name="New"><Table><Row ss:Span="2"/><Row><Cell ss:MergeAcross="1"><Data>a</Data></Cell>
        <Cell ss:Formula="=RC[-1]"/><Cell><Comment><Data>note</Data></Comment></Cell>
        <Cell ss:Index="6"><Data>b</Data></Cell></Row></Table></Worksheet>"#,
    ));
    assert_eq!(parsed.values(), [[raw("a"), Value::Null, Value::Uncached, Value::Null, Value::Null, raw("b")]]);
    assert_eq!(parsed.tables[0].rows[0].number, 4);
    assert!(parsed.listed_tables[0].hidden);
}

#[test]
fn a_spreadsheet_must_be_well_formed_up_to_the_end_of_its_root() {
    const SHEET: &str = "<Worksheet><Table><Row><Cell><Data>a</Data></Cell></Row></Table></Worksheet>";
    let code = |file: String| failure(&file).refusal().map(|refusal| refusal.code);
    assert_eq!(code(workbook(&format!("<Font Size=11/>{SHEET}"))), Some(RefusalCode::Malformed));
    assert_eq!(code(workbook(&format!("<!DOCTYPE a [<!ENTITY e 'x'>]>{SHEET}"))), Some(RefusalCode::ActiveContent));
    assert_eq!(code(workbook(SHEET) + "<Workbook a=1>"), Some(RefusalCode::Malformed));
    assert_eq!(read(workbook(SHEET) + "<br clear=all>Done & sent").text(), [["a"]]);
}
