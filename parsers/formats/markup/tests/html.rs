//! What is hidden, entered, stored and marked in an HTML table.

use rowgate_sdk::testing::{Parsed, Value, run};
use rowgate_sdk::{Options, WarningCode};

/// 2024-03-01, which is Excel's 45352.
const MARCH_1: i32 = 19_783;

fn read(page: &str) -> Parsed {
    run(rowgate_markup::parse, format!("<html>{page}</html>"), &Options::default()).unwrap()
}

/// Rows are set apart by `/`, and cells by commas.
fn table(rows: &str) -> String {
    let parsed = read(&format!("<table><tr>{}</table>", rows.replace(" H>", " style='display: none'>")));
    parsed.text().iter().map(|row| row.join(",")).collect::<Vec<_>>().join("/")
}

fn areas(rows: &str) -> Vec<String> {
    let parsed = read(&format!("<table>{rows}</table>"));
    let described = |area: &rowgate_sdk::Area| match (*area.rows.end(), *area.columns.end()) {
        (u32::MAX, _) => format!("{:?} {:?}", area.kind, area.columns),
        (_, u32::MAX) => format!("{:?} {:?}", area.kind, area.rows),
        _ => format!("{:?} {:?} {:?}", area.kind, area.rows, area.columns),
    };
    parsed.tables[0].areas.iter().map(described).collect()
}

/// One column, of cells that are each given from their attributes on.
fn column(head: &str, cells: &[&str]) -> Vec<Value> {
    let rows: String = cells.iter().map(|cell| format!("<tr><td {cell}")).collect();
    read(&format!("{head}<table>{rows}</table>")).values().concat()
}

fn raw(text: &str) -> Value {
    Value::Raw(text.into())
}

fn string(text: &str) -> Value {
    Value::String(text.into())
}

#[test]
fn a_style_sheet_hides_text_as_it_would_on_a_wide_screen() {
    for (sheet, shown) in [
        (".k{display:none}", "5"),
        ("b, SPAN.k { color: red; DISPLAY : none !important } #i{display:inline}", "5"),
        ("#i{visibility:hidden}", "5"),
        ("body #wrap table.t > tbody > tr td .k{display:none}", "5"),
        ("@media screen{.k{position:absolute;left:-9999px}}", "5"),
        ("@media print{.k{display:none}} @media (max-width:600px){.k{display:none}}", "95"),
        (".k{display:none} .k.on{display:inline}", "95"),
        (".other .k, div.k, .k:hover, .k::after, th .k{display:none}", "95"),
    ] {
        let table = "<div id=wrap><table class=t><tr><td><span id=i class='k on'>9</span>5</table></div>";
        for page in [format!("<style>{sheet}</style>{table}"), format!("{table}<style>{sheet}</style>")] {
            assert_eq!(read(&page).text(), [[shown]], "{page}");
        }
    }
    assert_eq!(read("<style media=print>b{display:none}</style><table><td><b>5</table>").text(), [["5"]]);
    assert_eq!(read("<style>table{display:none}</style><table><td>5</table>").text(), [["5"]]);
}

#[test]
fn a_usual_class_hides_text_only_beside_other_text() {
    assert_eq!(
        table("<td><i class=sortkey>005</i>5<td><i class='x d-none'>9</i>6<td><i class=sr-only>Yes</i>"),
        "5,6,Yes"
    );
    assert_eq!(table("<td>5<i class='d-none d-md-inline'> kg</i><td>6<i class='hidden md:block'> kg</i>"), "5 kg,6 kg");
    assert_eq!(read("<style>.hidden{color:gray}</style><table><td>a<i class=hidden>b</table>").text(), [["ab"]]);
}

#[test]
fn a_hidden_element_ends_where_a_browser_ends_it() {
    assert_eq!(table("<td>a<p H>x</p><td><p H>x<p>b<td><ul><li H>x<ul><li>y</ul><li>c</ul><td><img H>d"), "a,b,c,d");
    assert_eq!(table("<td><div><p H>x</div>a<td><time H><time>x</time>y</time>b<td><b H>x<td>c"), "a,b,,c");
}

#[test]
fn hidden_cells_shift_no_column() {
    assert_eq!(table("<th>a<th>b<tr><td H>9<td>1<td>2<tr><td>3<td H>9<td>4<td H>9"), "a,b/1,2/3,4");
    assert_eq!(table("<td>a<td>b<tr><td class=d-none>9<td>1<td>2"), "a,b/1,2");
    assert_eq!(table("<th H><th>a<th>b<tr><td>1<td>2"), ",a,b/,1,2");
    assert_eq!(table("<th>a<th>b<tr><td rowspan=2>1<td>2<tr><td H>1<td>3"), "a,b/1,2/,3");
    assert_eq!(table("<th>a<th H>id<th>b<tr><td H>9<td>1<td H>7<td>2<tr><td>sum<td>2"), "a,id,b/1,7,2/sum,,2");
}

#[test]
fn cells_that_line_up_as_written_stay() {
    assert_eq!(table("<th H>id<th>a<tr><td H rowspan=2>7<td>1<tr><td>2"), "id,a/7,1/,2");
    assert_eq!(table("<th>a<th>b<th>c<tr><td>1<td H>2<td>3"), "a,b,c/1,2,3");
    assert_eq!(areas("<tr><td hidden>id<td>a<tr><td hidden>7<td>1"), ["HiddenColumns 1..=1"]);
    assert_eq!(areas("<col span=2><col style=display:none><tr><td>a<td>b<td>c"), ["HiddenColumns 3..=3"]);
}

#[test]
fn controls_give_what_was_entered() {
    assert_eq!(
        table("<td><input value=5> kg<td><input type=hidden value=9><input value=1><input value=2>"),
        "5 kg,1 2"
    );
    assert_eq!(table("<td><select><option>a<option selected>b<option>c</select><td><select><option>d<option>e"), "b,d");
    assert_eq!(table("<td><select multiple><option>a<option selected>b<option selected>c</select>"), "b\nc");
    assert_eq!(table("<td><textarea>\na  <b></textarea><input type=SUBMIT value=Save>"), "a  <b>");
    let boxes = "<td><input type=checkbox><td>paid<tr><td><input type=checkbox><td><input type=checkbox checked>";
    assert_eq!(table(&format!("{boxes}<tr><td>&nbsp;<td><input type=checkbox>")), ",paid/,true/,false");
    assert_eq!(table("<thead><tr><th>a<select><option>All</select><th>b<input value=x><tbody><tr><td>1"), "a,b/1");
}

#[test]
fn stored_numbers_replace_a_column_that_has_lost_digits() {
    let ean = column("", &[">ean", "x:num=4006381333931>4.00638E+12", "x:num=45352>#####", "x:num>7"]);
    assert_eq!(ean, [raw("ean"), Value::Int(4_006_381_333_931), Value::Int(45352), raw("7")]);
    let prices = column("", &["sdval=1234.567>$1,234.57", "sdval=5>$5.00"]);
    assert_eq!(prices, [Value::Float(1234.567), Value::Float(5.0)]);
    let shares =
        column("", &[r#"data-sheets-value='{"1":3,"3":0.126}'>13%"#, "data-sheets-value=[null,3,null,1]>100%"]);
    assert_eq!(shares, [Value::Float(0.126), Value::Float(1.0)]);
    assert_eq!(column("", &["x:num=5>$5.00", "x:num=501>00501"]), [raw("$5.00"), raw("00501")]);
}

#[test]
fn a_stored_number_that_the_text_contradicts_is_not_used() {
    let stale = read("<table><td sdval=79.881>12.5<td x:num=3>8</table>");
    assert_eq!(stale.text(), [["12.5", "8"]]);
    assert_eq!(
        Vec::from_iter(stale.warnings.iter().map(|warning| (warning.code, warning.column))),
        [(WarningCode::Assumed, Some(2))]
    );
}

#[test]
fn excel_states_strings_booleans_and_errors() {
    let cells = ["x:str>1E5", "x:str=\"'007\">7", "x:bool=TRUE>WAHR", "x:err=#DIV/0!>#DIV/0!"];
    assert_eq!(column("", &cells), [string("1E5"), string("007"), Value::Bool(true), Value::Error("#DIV/0!".into())]);
    let generator = "<meta name=Generator content='Microsoft Excel 11'>";
    assert_eq!(column(generator, &[">Long te<span style='display:none'>xt</span>"]), [raw("Long text")]);
}

#[test]
fn formats_keep_codes_and_give_dates() {
    let sheet = r#"<style><!-- td{mso-number-format:General} .t{mso-number-format:"\@"} .z{mso-number-format:00000}
        .s{mso-number-format:"Short Date"} .d{mso-number-format:"dd\/mm\/yyyy"} --></style>"#;
    let codes = column(sheet, &["class=t>12", r"style='mso-number-format:\@'>7.10", "class=z>501", ">12"]);
    assert_eq!(codes, [string("12"), string("7.10"), string("00501"), raw("12")]);
    let dates = [
        "class=s x:num=45352>3/1/24",
        "class=s x:num=45352>####",
        "x:num=45352>1/3/2024",
        "class=d>01/03/2024",
        "class=d>45352",
        "sdval=45352 sdnum='1033;0;MMM-YY'>Mar-24",
    ];
    assert_eq!(column(sheet, &dates), vec![Value::Date(MARCH_1); 6]);
    let from_1904 = format!("<!--[if gte mso 9]><xml><x:Date1904/></xml><![endif]-->{sheet}");
    assert_eq!(column(&from_1904, &["class=s x:num=43890>####"]), [Value::Date(MARCH_1)]);
    assert_eq!(column(sheet, &["class=d>01/03/2024", "class=d>01/13/2024"]), [raw("01/03/2024"), raw("01/13/2024")]);
    assert_eq!(column(sheet, &["class=s x:num=45352>Mar-24", "x:num>5"]), [raw("Mar-24"), raw("5")]);
}

#[test]
fn the_header_is_the_first_run_of_headings() {
    for (rows, header) in [
        ("<tr><th>a<th>b<tr><td>1<td>2", "1..=1"),
        ("<tr><td><th>a<tr><th>x<td>1", "1..=1"),
        ("<tr><td>Report<td>March<tr><th>a<th>b<tr><td>x<td>y", "2..=2"),
        ("<tr><th>Title<tr><th>a<th>b<tr><th>c<th>d<tr><th>Group<tr><td>1<td>2", "2..=3"),
        ("<thead><tr><td>a<td>b<tbody><tr><th>All<th>9<tr><td>x<td>1", "1..=1"),
        ("<thead><tr><th>a<th>b<tr><td>1<td>2", "1..=1"),
        ("<tr><th>a<th>b<tr><th>1<th>2", "1..=1"),
    ] {
        assert_eq!(areas(rows), [format!("Header {header}")], "{rows}");
    }
    for rows in [
        "<tr><th>Name<td>Ann<tr><th>Team<td>Red",
        "<tr><th>Name<td><tr><th>Team<td>Red",
        "<tr><td>a<td>b<tr><td>x<td>1<tr><th>Sum<th>1<tr><td>y<td>2",
        "<tr><th>Title<tr><td>a<td>b",
    ] {
        assert_eq!(areas(rows), [""; 0], "{rows}");
    }
}

#[test]
fn totals_merges_and_hidden_rows_are_marked() {
    let rows = "<tfoot><tr><td colspan=2>Sum<tbody><tr><td rowspan=0>a<td>1<tr hidden><td>2<tr hidden><td>";
    assert_eq!(areas(rows), ["Merged 1..=3 1..=1", "FilteredRows 2..=2", "Totals 4..=4", "Merged 4..=4 1..=2"]);
}

#[test]
fn any_jumble_of_tags_is_read_without_a_panic() {
    let pieces: Vec<_> = "<tr>|<td>|<th>|<td hidden>|<th hidden colspan=2>|<td rowspan=2>|<td hidden rowspan=0>|<tbody>|\
        <thead>|<tfoot>|<table>|</table>|<caption>|<p hidden>|</p>|<b class=hidden>|</b>|<select>|<option>|<col hidden>|\
        <input type=checkbox>|<td x:num=1e300>|<td sdval=45352.5 sdnum=;;h:mm>|<style>|</style>|td{display:none}|é|1|.|/|#|E+9"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20_000 {
        let jumble: String = (0..40).map(|_| pieces[random.usize(..pieces.len())]).collect();
        let mut options = Options::default();
        (options.table, options.limits.columns) = (Some("*".into()), random.u64(3..40));
        let parsed = run(rowgate_markup::parse, format!("<html><table><tr><td>a<td>{jumble}"), &options).unwrap();
        let areas = parsed.tables.iter().flat_map(|table| &table.areas);
        assert!(areas.into_iter().all(|area| !area.rows.is_empty() && !area.columns.is_empty()), "{jumble}");
    }
}
