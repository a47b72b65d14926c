use std::io::Cursor;

use calamine::{Data, Ods, Reader};
use rowgate_sdk::RefusalCode::Malformed;
use rowgate_sdk::testing::Value;
use rowgate_sdk::{Entry, WarningCode};

use crate::book::{Book, assert_refused};

const HOUR: i64 = 3_600_000_000_000;
const STYLES: &str = "
    <n:time-style style:name='elapsed' n:truncate-on-overflow='false'><n:hours/></n:time-style>
    <n:number-style style:name='code'>
        <n:number n:min-integer-digits='5'><n:embedded-text n:position='2'>-</n:embedded-text></n:number>
    </n:number-style>
    <n:time-style style:name='clock'><n:hours/><n:text>:</n:text><n:minutes/></n:time-style>
    <n:date-style style:name='day'><n:day/><n:text>.</n:text><n:month/></n:date-style>
    <n:number-style style:name='person'><n:number n:decimal-places='0' n:min-integer-digits='11'>
        <n:embedded-text n:position='8'>.</n:embedded-text><n:embedded-text n:position='5'>.</n:embedded-text>
        <n:embedded-text n:position='2'>-</n:embedded-text>
    </n:number></n:number-style>
    <n:number-style style:name='tax'><n:number n:decimal-places='0' n:min-integer-digits='14'>
        <n:embedded-text n:position='6'>/</n:embedded-text><n:embedded-text n:position='2'>-</n:embedded-text>
    </n:number><style:map style:condition='value()&lt;=99999999999' style:apply-style-name='person'/></n:number-style>
    <n:number-style style:name='phone'><n:text>0</n:text><n:number n:min-integer-digits='0'/></n:number-style>
    <n:number-style style:name='town'><n:number n:min-integer-digits='4'>
        <n:embedded-text n:position='4'>CH-</n:embedded-text>
    </n:number></n:number-style>
    <n:number-style style:name='weight'><n:number n:min-integer-digits='3'/><n:text> kg</n:text></n:number-style>
    <style:style style:name='Clock' style:family='table-cell' style:data-style-name='clock'/>
    <style:style style:name='Day' style:family='table-cell' style:data-style-name='day'/>
    <style:style style:name='Tax' style:family='table-cell' style:data-style-name='tax'/>
    <style:style style:name='Phone' style:family='table-cell' style:data-style-name='phone'/>
    <style:style style:name='Town' style:family='table-cell' style:data-style-name='town'/>
    <style:style style:name='Weight' style:family='table-cell' style:data-style-name='weight'/>
    <style:style style:name='Elapsed' style:family='table-cell' style:data-style-name='elapsed'/>
    <style:style style:name='Code' style:family='table-cell' style:data-style-name='code'/>
    <style:style style:name='Heir' style:family='table-cell' style:parent-style-name='Code'/>
    <style:style style:name='Hidden' style:family='table'><style:table-properties table:display='false'/></style:style>";

pub fn content(sheets: &str) -> String {
    let bound = [("office", "office"), ("table", "table"), ("text", "text"), ("style", "style"), ("n", "datastyle")];
    let bound =
        bound.map(|(prefix, name)| format!(" xmlns:{prefix}='urn:oasis:names:tc:opendocument:xmlns:{name}:1.0'"));
    format!(
        "<office:document-content{}><office:automatic-styles>{STYLES}</office:automatic-styles>\
         <office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body></office:document-content>",
        bound.concat()
    )
}

pub fn package(content: &str) -> Book {
    let book = Book::default().part("mimetype", "application/vnd.oasis.opendocument.spreadsheet");
    book.part("content.xml", content).part("META-INF/manifest.xml", "<manifest/>")
}

pub fn sheet(rows: &str) -> String {
    format!("<table:table table:name='Data'>{rows}</table:table>")
}

pub fn row(attributes: &str, inside: &str) -> String {
    format!("<table:table-row><table:table-cell {attributes}>{inside}</table:table-cell></table:table-row>")
}

fn read_cell(attributes: &str, inside: &str) -> Value {
    package(&content(&sheet(&row(attributes, inside)))).read().unwrap().values().remove(0).remove(0)
}

/// The fast path knows only the usual prefix, so under another the XML reader takes every cell.
#[test]
fn plain_cells_read_as_the_xml_reader_reads_them() {
    const ATTRIBUTES: [(&str, &[&str]); 8] = [
        ("table:number-columns-repeated", &["2"]),
        ("table:style-name", &["Code", "Clock", "None"]),
        ("table:formula", &["of:=1", "of:=DDE()"]),
        ("office:value-type", &["float", "string", "date", "boolean", "", "fl&#111;at"]),
        ("office:value", &["1.5", "123", "", "x", " 7\t", "a>b", "a<b"]),
        ("office:date-value", &["2024-03-01", "2024-03-01T10:20:30"]),
        ("office:boolean-value", &["true"]),
        ("calcext:value-type", &["float", "error"]),
    ];
    const TEXTS: [&str; 8] = ["", "a", "Åre and sixteen more", "a &amp; b", "a\r\nb", "a<text:s/>b", "#N/A", "\" >"];
    let calc = " xmlns:calcext='urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0'>";
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut cell = || {
            let mut cell = String::from("<table:table-cell");
            for (name, values) in ATTRIBUTES {
                if rng.u8(..if name.starts_with("table") { 12 } else { 2 }) == 0 {
                    cell += &format!(" {name}=\"{}\"", values[rng.usize(..values.len())]);
                }
            }
            let text = TEXTS.get(rng.usize(..=TEXTS.len()));
            cell + &text.map_or("/>".into(), |text| format!("><text:p>{text}</text:p></table:table-cell>"))
        };
        let rows = [(); 3].map(|()| format!("<table:table-row>{}{}</table:table-row>", cell(), cell()));
        let usual = content(&sheet(&rows.concat())).replacen('>', if rng.bool() { calc } else { ">" }, 1);
        let other =
            usual.replace("xmlns:text=", "xmlns:word=").replace("<text:", "<word:").replace("</text:", "</word:");
        let [usual, other] = [usual, other].map(|xml| format!("{:?}", package(&xml).read()));
        assert_eq!(usual, other, "{rows:?}");
    }
}

#[test]
fn values_follow_their_type_and_style() {
    for (kind, attribute, stored, style, expected) in [
        ("percentage", "value", "0.25", "", Value::Float(0.25)),
        ("float", "value", "9007199254740993", "", Value::Number("9007199254740993".into())),
        ("float", "value", "123", "Heir", Value::String("001-23".into())),
        ("float", "value", "1.5", "Code", Value::Float(1.5)),
        ("float", "value", "1234567890", "Tax", Value::String("012.345.678-90".into())),
        ("float", "value", "4252011000110", "Tax", Value::String("04252011/0001-10".into())),
        ("float", "value", "600000120", "Phone", Value::String("0600000120".into())),
        ("float", "value", "123", "Town", Value::String("CH-0123".into())),
        ("float", "value", "12", "Weight", Value::Float(12.0)),
        ("date", "date-value", "1899-12-30", "Day", Value::Null),
        ("date", "date-value", "1899-12-30T02:00:00", "Clock", Value::Time(2 * HOUR)),
        ("date", "date-value", "1899-12-31T02:00:00", "Clock", Value::Duration((26 * HOUR).into())),
        ("boolean", "boolean-value", "false", "", Value::Bool(false)),
        ("date", "date-value", "1970-01-03", "", Value::Date(2)),
        ("time", "time-value", "PT01H59M59.9999999S", "", Value::Time(2 * HOUR)),
        ("time", "time-value", "PT02H00M00S", "Elapsed", Value::Duration((2 * HOUR).into())),
        ("time", "time-value", "-P1DT2H", "", Value::Duration((-26 * HOUR).into())),
        ("string", "string-value", "007", "", Value::String("007".into())),
    ] {
        let attributes = format!("office:value-type='{kind}' office:{attribute}='{stored}' table:style-name='{style}'");
        assert_eq!(read_cell(&attributes, "<text:p>shown</text:p>"), expected, "{stored}");
    }
}

#[test]
fn an_unstyled_cell_takes_its_column_s_style() {
    let rows = "<table:table-column table:default-cell-style-name='Code'/>".to_owned() + &row("office:value='7'", "");
    assert_eq!(package(&content(&sheet(&rows))).read().unwrap().text(), [["000-07"]]);
}

#[test]
fn an_impossible_date_is_text_with_a_warning() {
    let rows = row("office:value-type='date' office:date-value='2023-02-29'", "");
    let parsed = package(&content(&sheet(&rows))).read().unwrap();
    assert_eq!(parsed.text(), [["2023-02-29"]]);
    assert_eq!(parsed.warnings[0].code, WarningCode::BadCell);
}

#[test]
fn failed_and_uncomputed_formulas_give_no_number() {
    assert_eq!(read_cell("table:formula='of:=1'", ""), Value::Uncached);
    let zero = "table:formula='of:=1/0' office:value-type='float' office:value='0'";
    assert_eq!(read_cell(zero, "<text:p>#DIV/0!</text:p>"), Value::Error("#DIV/0!".into()));
    assert_eq!(read_cell(zero, "<text:p>0</text:p>"), Value::Float(0.0));
}

#[test]
fn text_keeps_its_spacing_and_leaves_comments_out() {
    let inside = "<office:annotation><text:p>note</text:p></office:annotation>
        <text:p>a<text:s text:c='2'/><text:span>b&amp;</text:span><text:tab/>c<text:line-break/>d</text:p>
        <text:p/> <text:p>e</text:p>";
    assert_eq!(read_cell("", inside), Value::String("a  b&\tc\nd\n\ne".into()));
}

#[test]
fn names_are_matched_by_namespace() {
    let foreign = "<table:table-row xmlns:table='urn:other'><table:table-cell office:value='2'/></table:table-row>";
    let usual = content(&sheet(&(foreign.to_owned() + &row("office:value='1'", ""))));
    let renamed = usual.replace("<table:", "<t:").replace("</table:", "</t:").replace(" table:", " t:");
    let parsed = package(&renamed.replace("xmlns:table=", "xmlns:t=")).read().unwrap();
    assert_eq!(parsed.values(), [[Value::Float(1.0)]]);
}

#[test]
fn sheets_are_chosen_past_hidden_and_blank_ones() {
    let hidden = format!(
        "<table:table table:name='Keys' table:style-name='Hidden'>{}</table:table>",
        row("office:value='1'", "")
    );
    let book =
        package(&content(&(hidden + "<table:table table:name='Cover'/>" + &sheet(&row("office:value='2'", "")))));
    let parsed = book.read().unwrap();
    assert_eq!(parsed.listed_tables, [Entry::new("Keys").hidden(true), Entry::new("Cover"), Entry::new("Data")]);
    assert_eq!(parsed.values(), [[Value::Float(2.0)]]);
    let all = book.read_with(|options| options.table = Some("*".into())).unwrap();
    assert_eq!(
        all.tables.iter().map(|table| (table.index, table.rows.len())).collect::<Vec<_>>(),
        [(Some(0), 1), (Some(2), 1)]
    );
}

#[test]
fn content_that_stops_anywhere_is_refused() {
    let whole = content(&sheet(&row("", "<text:p>a</text:p>")));
    for length in (0..whole.len()).step_by(7) {
        assert_refused(package(&whole[..length]).read(), Malformed, "content.xml");
    }
}

#[test]
fn repeats_put_values_where_calamine_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..50 {
        let mut rows = row("office:value-type='float' office:value='0'", "");
        for _ in 0..5 {
            rows += &format!("<table:table-row table:number-rows-repeated='{}'>", random.u8(1..4));
            for _ in 0..random.u8(1..4) {
                let name = if random.bool() { "table-cell" } else { "covered-table-cell" };
                let value = format!("office:value-type='float' office:value='{}'", random.u8(..));
                let value = if random.bool() { &value } else { "" };
                rows += &format!("<table:{name} table:number-columns-repeated='{}' {value}/>", random.u8(1..4));
            }
            rows += "</table:table-row>";
        }
        let book = package(&content(&sheet(&rows)));
        let range = Ods::new(Cursor::new(book.stored())).unwrap().worksheet_range("Data").unwrap();
        let theirs: Vec<_> = range.used_cells().map(|(row, column, value)| (row + 1, column, value.clone())).collect();
        let (parsed, mut ours) = (book.read().unwrap(), Vec::new());
        for (row, values) in parsed.tables[0].rows.iter().zip(parsed.values()) {
            for (column, value) in values.into_iter().enumerate() {
                if let Value::Float(number) = value {
                    ours.push((row.number as usize, column, Data::Float(number)));
                }
            }
        }
        assert_eq!(ours, theirs, "{rows}");
    }
}

#[test]
fn markup_and_characters_may_lie_across_blocks() {
    let text = "é<東".repeat(30_000);
    let inside = format!("<!--{text}--><text:p><![CDATA[{text}]]>{}</text:p >", text.replace('<', "&lt;"));
    assert_eq!(read_cell("other = '/>'", &inside), Value::String(text.repeat(2)));
    assert_refused(package(&content(&sheet(&row("", "<text:p>a</text:h>")))).read(), Malformed, "end tag");
}

#[test]
fn a_bare_ampersand_is_refused_even_in_text_that_is_not_read() {
    let noted = row("", "<office:annotation>R&D</office:annotation><text:p>a</text:p>");
    assert_refused(package(&content(&sheet(&noted))).read(), Malformed, "starts no reference");
}
