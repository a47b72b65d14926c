//! Each rule of inference, on the sample in its comment and on the cases on either side of its thresholds.

use super::decide::{Context, Doubt, Inference};
use super::reading::Reading;
use super::stats::{Category, WORDS_FOR_PLAIN_TEXT};
use crate::model::column::{Type, Unit};
use crate::value::Value;
use crate::worker::table::testing::{read, rules, surveyed};
use crate::worker::table::{Layout, Traits};

/// What is decided for the last of these columns, in words. Cells stand between bars, after any name and `=`.
fn decided_in(delimiter: Option<&str>, options: &[(&str, &str)], columns: &[&str]) -> String {
    let rules = rules(Traits::default(), options);
    let named: Vec<_> = columns.iter().map(|column| column.split_once('=').unwrap_or(("", column))).collect();
    let columns = surveyed(&named, &rules).sources;
    let Inference { decision, doubt } =
        Context::new(rules.options.marks, &columns, delimiter).decide(&columns[columns.len() - 1]);
    let taken = (doubt.is_none() || decision.kind != Type::Text).then(|| decision.kind.name().to_owned());
    let marks = [decision.decimal.map(|mark| format!("{mark:?}")), decision.order.map(|order| format!("{order:?}"))];
    let doubt = doubt.map(|doubt| match doubt {
        Doubt::Mixed { odd, .. } => format!("{} odd from row {}", odd.count, odd.first_row().unwrap()),
        Doubt::Number(_) => "which mark?".into(),
        Doubt::Codes(_, what) => format!("{what}?"),
        Doubt::Order(_) => "which order?".into(),
        Doubt::Century(_) => "which century?".into(),
        Doubt::Year(_) => "which calendar?".into(),
        Doubt::Span(_) => "a span?".into(),
    });
    [taken].into_iter().chain(marks).chain([doubt]).flatten().collect::<Vec<_>>().join(" ")
}

fn decided_with(options: &[(&str, &str)], columns: &[&str]) -> String {
    decided_in(None, options, columns)
}

#[track_caller]
fn check(columns: &[&str], expected: &str) {
    assert_eq!(decided_with(&[], columns), expected, "{columns:?}");
}

#[track_caller]
fn check_between(delimiter: &str, columns: &[&str], expected: &str) {
    assert_eq!(decided_in(Some(delimiter), &[], columns), expected, "{columns:?}");
}

fn repeated(parts: &[(&str, u64)]) -> String {
    parts.iter().flat_map(|(cell, times)| (0..*times).map(|_| *cell)).collect::<Vec<_>>().join("|")
}

#[test]
fn raw_text_is_the_first_thing_that_it_can_be() {
    let rules = rules(Traits::default(), &[]);
    let category = |text: &str| Category::of(&Reading::of_raw(text, &rules));
    assert_eq!(["NA", "TRUE", "-inf"].map(category), [None, Some(Category::Bool), Some(Category::Number)]);
    assert_eq!(["31.12.2024", "9:30 pm"].map(category), [Some(Category::DateTime), Some(Category::Time)]);
    assert!(matches!(Reading::of_raw("007", &rules), Reading::Code));
    assert_eq!([399, 400].map(|digits| category(&"1".repeat(digits))), [Some(Category::Number), Some(Category::Word)]);
}

#[test]
fn a_formats_strings_stay_text_but_for_null_words_and_iso_dates() {
    let category = |text, traits| Category::of(&Reading::of(Value::String(text), &rules(traits, &[])).unwrap());
    let json = || Traits { layout: Layout::Records, iso_strings: true, ..Traits::default() };
    assert_eq!([category("N/A", Traits::default()), category("N/A", json())], [None, Some(Category::Word)]);
    assert_eq!(category("2024-03-01", json()), Some(Category::DateTime));
    for (text, traits) in [("2024-03-01", Traits::default()), ("12", json()), ("01.03.2024", json())] {
        assert_eq!(category(text, traits), Some(Category::Word), "{text}");
    }
}

#[test]
fn numbers_get_the_narrowest_type_that_loses_nothing() {
    check(&["12|13|NA"], "int");
    check(&["12.5|1e5"], "float Dot");
    check(&["12.5|0.12345678901234567891"], "decimal Dot");
    check(&["1e5|12"], "text");
    check(&["1e5|12|13"], "1 odd from row 1");
    check(&["12|007|13"], "text");
    check(&["0.12345678901234567891|NaN|1.5"], "1 odd from row 1");
}

#[test]
fn a_decimal_mark_comes_from_the_option_the_column_or_the_file() {
    check_between(";", &["1,250|1,5"], "float Comma");
    check(&["1.250|2.500"], "float Dot which mark?");
    check_between(",", &["1.250|2.500"], "float Dot");
    check(&["1,250|2,500"], "which mark?");
    check(&["1,5|2,5|3.5"], "1 odd from row 3");
    check(&["1,50", "1,250"], "float Comma");
    check(&["1.50", "1,250"], "int Dot");
    check(&["1,50", "1.250"], "int Comma");
    check(&["1,50", "1.50", "1.250"], "which mark?");
    assert_eq!(decided_with(&[("thousands", ",")], &["1,250"]), "int Dot");
    assert_eq!(decided_with(&[("decimal", ",")], &["1.50", "1,250"]), "float Comma");
}

#[test]
fn only_a_column_of_real_numbers_speaks_for_the_file() {
    check(&["1,5|2,5|shelf", "1,250"], "float Comma");
    check(&["1,5|shelf", "1,250"], "which mark?");
    check(&["1.|2.|3.", "1,250"], "which mark?");
    check(&["1,5|2,5|007", "1,250"], "which mark?");
}

#[test]
fn a_date_order_comes_from_the_option_the_column_custom_or_the_file() {
    check(&["03/04/2024|12/31/2024"], "date Mdy");
    check(&["03.04.2024|05.06.2024"], "date Dmy");
    check(&["03/04/2024|05/06/2024"], "which order?");
    check(&["04/04/2024|2024-05-06"], "date");
    check(&["31/01/2024|30/01/2024|01/29/2024"], "1 odd from row 3");
    check(&["31/01/2024", "03/04/2024"], "date Dmy");
    check(&["31/01/2024", "01/31/2024", "03/04/2024"], "which order?");
    check(&["31/01/24", "03/04/2024"], "which order?");
    check(&["01/31/2024", "03.04.2024"], "date Mdy which order?");
    check(&["31.01.2024", "03/04/2024"], "date Dmy which order?");
    check(&["31.01.2024", "01/31/2024", "03.04.2024"], "date Dmy");
    check(&["01.31.2024", "03.04.2024"], "date Mdy");
    assert_eq!(decided_with(&[("date_order", "mdy")], &["03.04.2024"]), "date Mdy");
}

#[test]
fn two_digit_years_need_the_option() {
    check(&["03/04/24"], "which century?");
    check(&["31/01/99|01/31/99"], "text");
    assert_eq!(decided_with(&[("date_order", "dmy")], &["03/04/24"]), "date Dmy");
}

#[test]
fn only_a_few_odd_cells_earn_a_warning() {
    check(&["12|13|l4"], "1 odd from row 3");
    check(&["12|12b|annex"], "text");
    check(&["1|2|3|x|true"], "2 odd from row 4");
    check(&["1|2|3|4|x|y|z"], "text");
    check(&[&repeated(&[("1", 27), ("x", 3)])], "3 odd from row 28");
    check(&[&repeated(&[("1", 26), ("x", 3)])], "text");
}

#[test]
fn a_column_that_starts_with_many_words_is_plain_text() {
    let words_first = |words| repeated(&[("x", words), ("1", 1000)]);
    check(&[&words_first(WORDS_FOR_PLAIN_TEXT - 1)], "31 odd from row 1");
    check(&[&words_first(WORDS_FOR_PLAIN_TEXT)], "text");
    check(&[&repeated(&[("1", 1000), ("x", WORDS_FOR_PLAIN_TEXT)])], "32 odd from row 1001");
}

#[test]
fn timestamps_get_the_unit_that_holds_them() {
    let kind = |cells: &str| read(cells, &[("header", "false"), ("skip_rows", "0")]).columns[0].kind;
    assert_eq!(kind("2024-03-01T10:20:30.123456\n9999-12-31"), Type::Timestamp(Unit::Micros));
    assert_eq!(kind("2024-03-01T10:20:30.123456789"), Type::Timestamp(Unit::Nanos));
    assert_eq!(kind("2024-03-01T10:20:30.123456789\n9999-12-31"), Type::Text);
}

#[test]
fn a_column_with_no_values_has_the_type_that_its_format_states() {
    let rules = rules(Traits::default(), &[]);
    let kind = |cells: &str, declared| {
        let mut columns = surveyed(&[("", cells)], &rules).sources;
        columns[0].declared = Some(declared);
        if cells.is_empty() {
            columns[0].stats = Default::default();
        }
        Context::new(rules.options.marks, &columns, None).decide(&columns[0]).decision.kind
    };
    assert_eq!([kind("", Type::Date), kind("NA", Type::Date)], [Type::Date, Type::Text]);
    assert_eq!(kind("1", Type::Float), Type::Float);
}

#[test]
fn marks_are_reported_for_the_file_only_if_all_columns_agree() {
    let read_as = |text| serde_json::json!(read(text, &[]).summary.read_as);
    let agreed = read_as("price;due\n1.000,50;31/12/2024");
    assert_eq!([&agreed["decimal"], &agreed["thousands"], &agreed["date_order"]], [",", ".", "dmy"]);
    let disagreed = read_as("price;rate;due;paid\n1,50;2.5;31/12/2024;12/31/2024");
    assert!(disagreed["decimal"].is_null() && disagreed["date_order"].is_null(), "{disagreed}");
    assert!(read_as("a;b\n1.000,5;1 000,5")["thousands"].is_null());
}

#[test]
fn an_open_mark_is_weighed_on_all_that_the_file_offers() {
    check_between(";", &["0,35 €|0,10 €", "1.200|850"], "int Comma");
    check_between(";", &["2,5 kg", "1.234"], "int Comma");
    check_between(";", &["v2,5", "1.234"], "float Dot which mark?");
    check_between(";", &["$0.35", "1.234"], "float Dot");
    check_between(";", &["-1.200|-85"], "int Comma which mark?");
    check_between(";", &["14.03.2024", "1.234"], "int Comma which mark?");
    check_between(",", &["1.200|850"], "float Dot which mark?");
    check_between(",", &["1.200|0"], "float Dot");
    check_between("\t", &["1.250|12500"], "float Dot");
    check_between("\t", &["qty=1.250"], "which mark?");
    check_between(";", &["1,5", "lat=52.520"], "float Dot which mark?");
}

#[test]
fn a_technical_column_does_not_settle_the_mark() {
    check_between(";", &["52.5201", "1,749"], "float Comma which mark?");
    check_between("\t", &["52.5201", "1,749"], "int Dot which mark?");
    check_between(",", &["52.5201", "1,749"], "int Dot which mark?");
    check_between(",", &["52.5201", "1,749|85"], "int Dot");
    check_between(";", &["52.5201", "1.749"], "float Dot which mark?");
    check_between("\t", &["52.5201", "353.364"], "float Dot which mark?");
    check_between(",", &["3,5", "1,749"], "float Comma which mark?");
}

#[test]
fn text_becomes_numbers_only_on_the_word_of_a_column_of_numbers() {
    check_between(",", &["$0.35", "1,200|850"], "which mark?");
    check_between(";", &["1,749|1,819"], "which mark?");
}

#[test]
fn sections_and_versions_are_not_merged() {
    check(&["7.1|7.9|7.10|7.11"], "text");
    check(&["7.1|7.10"], "a code?");
    check(&["version=3.10|3.11"], "text");
    check(&["7.1|7.10|7.10"], "float Dot a code?");
    check(&["2.5|3.10"], "float Dot a code?");
    for numbers in ["2.5|3.10|4.05", "price=7.1|7.10", "0.0|0.00", "3.10|3.11", "7.1|-7.10", "version=1.0|2.1"] {
        check(&[numbers], "float Dot");
    }
}

#[test]
fn lists_and_phone_numbers_are_no_numbers() {
    check_between(",", &["2.5|3.25", "3,17|5|12,20"], "text");
    check_between(",", &["3,17|5"], "float Comma a list?");
    check_between(",", &["3,17|12,50"], "float Comma");
    check_between(",", &["3,17|5|2,05"], "float Comma");
    check_between(";", &["3,17|5"], "float Comma");
    check(&["+1.5555550100|+44.2079460000"], "text");
    check(&["lat=+44.2079460000"], "float Dot");
    check(&["+44.2079460000|-3.2079460000"], "float Dot");
    check(&["phone=555 123 456"], "text");
    check(&["ids=101,205,310"], "text");
    check(&["visitors=101,205,310"], "int Dot");
}

#[test]
fn a_number_stays_float_only_if_its_double_gives_it_back() {
    check(&["0.30000000000000004|5.684341886080802e-14|1.000000000000000056e-01"], "float Dot");
    check(&["987654321.10000000"], "float Dot");
    check(&["90071992.54740993"], "decimal Dot");
    check(&["9.007199254740993e7"], "decimal Dot");
}

#[test]
fn a_weekday_or_the_name_shows_the_order() {
    check(&["Mon 03/06/2024"], "date Dmy");
    check(&["Wednesday", "03/06/2024"], "date Mdy");
    check(&["Friday", "03/06/2024"], "which order?");
    check(&["Monet", "03/06/2024"], "which order?");
    check(&["Due (mm/dd/yyyy)=03.06.2024"], "date Mdy");
}

#[test]
fn a_year_or_an_offset_that_nobody_means_is_no_date() {
    check(&["6.1.7601|6.3.9600"], "text");
    check(&["5.1.2600"], "which calendar?");
    check(&["14/03/2567|01/01/2567"], "which calendar?");
    check(&["1403/01/15"], "which calendar?");
    check(&["2024-03-14|2024-03-15|3024-03-16"], "date which calendar?");
    check(&["9999-12-31|0001-01-01|2999-12-31|1500-01-02|2399-12-30"], "date");
    check(&["2024-03-14 09:00-10:00|2024-03-15 14:00-16:00"], "text");
    check(&["2024-03-14 09:00-10:00"], "a span?");
    check(&["2024-03-14 09:00:00-10:00|2024-03-14T09:00-10:00"], "timestamptz");
}

#[test]
fn a_name_among_numbered_groups_is_no_mistake() {
    check(&["district=1|2|At-Large"], "text");
    check(&["district=1|2|?"], "1 odd from row 3");
    check(&["amount=1|2|At-Large"], "1 odd from row 3");
}

#[test]
fn a_column_that_may_be_codes_or_lists_proves_no_mark() {
    check(&["+44.2079460040", "2,877"], "which mark?");
    check(&["+44.2079460040", "1,5|0,25", "2.877"], "int Comma");
    check(&["7.5|6.20", "7.520"], "float Dot which mark?");
    check(&["10|12,15", "54.240"], "int Comma which mark?");
    check(&["10|12,15", "8,850"], "float Comma which mark?");
}
