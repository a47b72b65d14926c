//! Each rule of layout, on the sample in its comment and on the case that it must leave alone.

use super::header::{RowRole, role};
use super::look::typed_columns;
use super::titles::table_start;
use crate::model::reject::RejectCode;
use crate::worker::table::Traits;
use crate::worker::table::testing::{Sheet, read, rules};

/// The samples here have a slash for each line break.
fn lines(sample: &str) -> String {
    sample.replace('/', "\n")
}

#[track_caller]
fn check_role(sample: &str, expected: RowRole) {
    let sheet = Sheet::of_text(&lines(sample));
    assert_eq!(role(&sheet.chunk(), &sheet.rows, &rules(Traits::default(), &[])).unwrap(), expected, "{sample}");
}

/// `line` counts from 1, blank lines included.
#[track_caller]
fn check_start(sample: &str, line: u32) {
    let sheet = Sheet::of_text(&lines(sample));
    let start = table_start(&sheet.chunk(), &sheet.rows, &rules(Traits::default(), &[])).unwrap();
    assert_eq!(sheet.rows[start].number, line, "{sample}");
}

#[track_caller]
fn check_rows(sample: &str, kept: &[u32], warnings: &[&str]) {
    let sent = read(&lines(sample), &[("types", "text")]);
    assert_eq!(sent.row_numbers(), kept, "{sample}");
    assert_eq!(sent.warnings(), warnings, "{sample}");
}

#[test]
fn a_column_is_typed_if_two_thirds_of_it_are() {
    let typed = |sample: &str| {
        let sheet = Sheet::of_text(&lines(sample));
        let columns = typed_columns(&sheet.chunk(), &sheet.rows, &rules(Traits::default(), &[])).unwrap();
        columns.into_iter().map(|column| column.index).collect::<Vec<_>>()
    };
    assert_eq!(typed("Ada;36;12/Alan;41;many/Grace;x;many"), [1]);
    assert!(typed("1/2/3/x/y").is_empty());
    assert_eq!(typed(&format!("{}{}", "1/".repeat(8), "x/".repeat(20))), [0]);
    assert!(typed(&format!("{}{}", "1/".repeat(7), "x/".repeat(20))).is_empty());
}

#[test]
fn typed_columns_vote_on_the_row_above_them() {
    check_role("name;age/Alan;41", RowRole::Names);
    check_role("Ada;36/Alan;41", RowRole::Data);
    check_role("name;town/Alan;Leeds", RowRole::Unknown);
    check_role("age;7/41;5", RowRole::Names);
    check_role("age;7;9/41;5;3", RowRole::Data);
    check_role("7;9/Alan;Leeds", RowRole::Data);
    check_role("10/many/true", RowRole::Data);
}

#[test]
fn an_amount_with_a_unit_is_no_name() {
    check_role("bolt;$5.00/nut;$1.20", RowRole::Data);
    check_role("item;%/nut;12%", RowRole::Names);
    for amount in ["(12.40)", "12.40-", "EUR 5", "45.00 CR"] {
        check_role(&format!("bolt;{amount}/nut;1.20"), RowRole::Data);
    }
}

#[test]
fn a_lone_row_is_a_header_if_most_of_it_is_words() {
    check_role("name;town;2024", RowRole::Names);
    check_role("Ada;36", RowRole::Data);
    check_role("Ada;Leeds;Visa;12.40", RowRole::Data);
}

#[test]
fn years_in_order_are_names_above_other_numbers() {
    check_role("country;2022;2023/Peru;410;395", RowRole::Names);
    check_role("country;2100;1900/Peru;410;395", RowRole::Names);
    check_role("Chile;2101;1900/Peru;410;395", RowRole::Data);
    check_role("Chile;2022;2024;2023/Peru;410;395;402", RowRole::Data);
    check_role("Ada;1915;1952/Alan;1912;1954", RowRole::Data);
    check_role("Chile;2022/Peru;410", RowRole::Data);
    check_role("state;2022/Ohio;1.5/Utah;2.5/Iowa;3.5", RowRole::Unknown);
}

#[test]
fn counted_numbers_are_names_beside_a_name_or_an_empty_corner() {
    check_role(";0;1;2/a;7;5;9", RowRole::Names);
    check_role("week;1;2;3/12;7;5;9", RowRole::Names);
    check_role("1;2;3/7;5;9", RowRole::Data);
    check_role(";2;3;4/a;7;5;9", RowRole::Data);
    check_role(";1;2;4/a;7;5;9", RowRole::Data);
    check_role("size;10;20;30/bolt;7;5;9", RowRole::Names);
    check_role("nut;10;20;30/bolt;7;5;9", RowRole::Data);
    check_role("size;1;2;3/bolt;4;5;6", RowRole::Data);
    check_role("0;1;2/.7;.5;.9/.1;.2;.3/.4;.6;.2", RowRole::Names);
}

#[test]
fn lines_with_a_hash_are_comments_unless_they_belong_to_the_table() {
    check_start("# exported/id;name/1;Ada", 2);
    check_start("# exported;today/id;name/1;Ada", 2);
    check_start("# exported/#id;name/1;Ada/2;Alan", 2);
    check_start("#1001;36/#1002;41/A7;29", 1);
    check_start("#ff0000/#00ff00/blue/red", 1);
    check_start("# exported;by;us/1;Ada/2;Alan", 2);
    check_start("# exported by tool; version two/wer;wo/Ada;Leeds", 2);
    check_start("# of items sold;town/3;Leeds", 1);
}

#[test]
fn rows_that_fill_half_the_width_are_titles_unless_they_belong_to_the_table() {
    check_start("Sales in March/name;town;total/Ada;Leeds;36", 2);
    check_start("Sales in March/Ada;Leeds;36/Alan;York;41", 2);
    check_start("name;;;;total/Ada;1;2;3;6/Alan;4;5;6;15", 1);
    check_start("name;;;;note/Ada;a;b;c;d/Alan;e;f;g;h", 1);
    check_start("Guests;;;;March//name;a;b;c;d/Alan;e;f;g;h", 3);
    check_start("name/Lovelace;Ada/Turing;Alan/Hopper/Knuth/Wirth", 1);
    check_start("Stock;//id;/1;/2;36/3;41", 3);
}

#[test]
fn labelled_values_above_a_header_are_passed_over() {
    check_start("Account:;123/date;payee;amount/2024-03-01;Grocer;12.40", 2);
    check_start("Account:;123;//date;payee;amount/2024-03-01;Grocer;12.40", 3);
    let labelled =
        |rows: usize| format!("{}day;payee;amount{}", "Account:;123/".repeat(rows), "/1;Grocer;12.40".repeat(50));
    check_start(&labelled(39), 40);
    check_start(&labelled(40), 1);
}

#[test]
fn a_narrow_table_starts_after_a_blank_row() {
    check_start("Guests of the March dinner//name/Ada", 3);
    check_start("full name//Ada/Alan", 1);
    check_start("Account:;123//day;amount/1;12.40", 3);
    check_start("item;count/bolt;12//town;people/Leeds;800", 1);
}

#[test]
fn a_repeated_header_is_dropped() {
    check_rows("id;name/1;Ada/id;name/2;Alan/\u{feff}id; name", &[2, 4], &["repeated_header row 3 x2"]);
    check_rows("town;name/Leeds;Ada/town;Alan", &[2, 3], &[]);
}

#[test]
fn a_second_tables_header_is_kept_and_flagged() {
    let (wide, narrow) = ("item;count;price/bolt;12;0.35/nut;9;0.10", "item;count/bolt;12/nut;9");
    check_rows(&format!("{wide}/town;people;area"), &[2, 3, 4], &["repeated_header row 4 x1"]);
    check_rows(&format!("{wide}/screw;lots;lots"), &[2, 3, 4], &[]);
    check_rows(&format!("{wide}/screw;lots;"), &[2, 3, 4], &[]);
    check_rows(&format!("{narrow}//town;people"), &[2, 3, 5], &["repeated_header row 5 x1"]);
    check_rows(&format!("{narrow}/screw;lots"), &[2, 3, 4], &[]);
}

#[test]
fn a_short_row_is_padded_and_a_long_one_loses_only_empty_cells() {
    check_rows("a;b/1;2/3/ /5;6", &[2, 3, 5], &["short_row row 3 x1"]);
    check_rows("a;b/1;2/3;4;/5;6", &[2, 3, 4], &["long_row row 3 x1"]);
    check_rows("a;b/1;2;/3;4;", &[2, 3], &[]);
    let sent = read(&lines("a;b/1;2/3;4;x/5;6"), &[]);
    assert_eq!(
        (sent.row_numbers(), sent.rejects[0].row, sent.rejects[0].code),
        (vec![2, 4], 3, RejectCode::ExtraValues)
    );
}

#[test]
fn a_footer_counts_blank_rows_however_the_rows_are_cut() {
    let (sheet, rules) = (Sheet::of_text(&lines("n/1/2/3//total")), rules(Traits::default(), &[("skip_footer", "3")]));
    for batch_rows in 1..6 {
        assert_eq!(sheet.read(&rules, batch_rows).row_numbers(), [2, 3]);
    }
}

/// The columns' names between semicolons, and each warning's code.
#[track_caller]
fn check_top_with(options: &[(&str, &str)], sample: &str, names: &str, warnings: &[&str]) {
    let sent = read(&lines(sample), options);
    let found: Vec<_> = sent.columns.iter().map(|column| column.name.as_str()).collect();
    let codes = sent.summary.warnings.iter().map(|warning| warning.code.to_string());
    let codes: Vec<_> = codes.filter(|code| code != "mixed_types").collect();
    assert_eq!(
        (found.join(";").as_str(), codes),
        (names, warnings.iter().map(|code| code.to_string()).collect()),
        "{sample}"
    );
}

#[track_caller]
fn check_top(sample: &str, names: &str, warnings: &[&str]) {
    check_top_with(&[], sample, names, warnings);
}

#[test]
fn text_above_text_is_weighed_by_its_words_its_style_and_its_pattern() {
    check_top("name;town/Ada;Leeds", "name;town", &[]);
    check_top("wer;wo/Ada;Leeds/Alan;York/Bo;Hull", "wer;wo", &[]);
    check_top("Ada;Leeds/Alan;York/Grace;Hull", "Ada;Leeds", &["assumed"]);
    check_top("Ada;red/Alan;red/Grace;white", "Ada;red", &["assumed"]);
    check_top("see #4;Oslo/fine;Bern/Late;Graz/done;Lyon", "see #4;Oslo", &["assumed"]);
    for first in ["K1/K22", "ada@a.invalid/bo@b.invalid", "AB-1234/XK-9911", "14. März 2024/2. Mai 2024"] {
        check_top(first, "column_1", &["no_header"]);
    }
    check_top("Ada;Leeds", "Ada;Leeds", &["assumed"]);
    for address in ["user5@mail.invalid", "C:\\temp"] {
        check_top(&format!("Eli;{address};Leeds"), "column_1;column_2;column_3", &["no_header"]);
    }
    check_top("2023-01-05 17:00-18:00/2025-05-07 10:00-11:00", "column_1", &["no_header"]);
    check_top("24 inch/fine/late/done", "24 inch", &["assumed"]);
    check_top("build;host/10.0.19041;a/6.3.9600;b", "build;host", &[]);
    check_top("name;team//Ada;red/Bo;blue", "name;team", &[]);
    check_top("Wer/Rot/Rot/Rot/Rot", "Wer", &[]);
}

#[test]
fn a_first_record_with_an_odd_cell_is_no_header() {
    check_top("2024-03-14;absent/2024-03-15;5", "column_1;column_2", &["no_header"]);
    check_top("Ada;TBD;5/Alan;3;7", "column_1;column_2;column_3", &["no_header"]);
    check_top("Ada;absent/Alan;3/Grace;absent/Edsger;4/Tony;5", "column_1;column_2", &["no_header"]);
    check_top("Ada;absent;5/Alan;3;7", "Ada;absent;5", &["assumed"]);
}

#[test]
fn a_lone_year_is_a_name_beside_a_familiar_one() {
    check_top("state;2022/Ohio;1.5/Utah;2.5/Iowa;3.5", "state;2022", &[]);
    check_top("Laptop;1999/Mouse;19.5/Cable;2.5/Plug;3.5", "Laptop;1999", &["assumed"]);
    check_top("state;2022/Ohio;410", "state;2022", &["assumed"]);
    check_top("Chile;2022/Peru;410", "column_1;column_2", &["no_header"]);
}

#[test]
fn the_row_that_is_most_like_a_header_wins() {
    check_top("Stock report;;Printed 14 March/sku;bay;units/K1;north;3/K2;north;6", "sku;bay;units", &["skipped_rows"]);
    check_top("Stock report;;Printed today/name;team;town/Ada;red;Leeds", "name;team;town", &["skipped_rows"]);
    check_top(
        "Stock report;;Printed today/wer;wo;was/Ada;Leeds;Tea/Bo;York;Jam/Cy;Hull;Ham",
        "wer;wo;was",
        &["skipped_rows"],
    );
    check_top("Account;12;/Balance;980;/name;qty;price/bolt;3;1.5/nut;4;2.5", "name;qty;price", &["skipped_rows"]);
    check_top("Acme;/March;//;Total/Income;/Sales;12.5/Rent;4", "column_1;Total", &["skipped_rows"]);
    check_top("Sourcekey;RWTC/Date;Price/2024-03-14;15.05", "Date;Price", &["skipped_rows"]);
    check_top("Account;Current 0042//slot;notes/nine;fine/ten;late", "slot;notes", &["skipped_rows", "assumed"]);
    let pairs = "Branch;Harbour Road;/Printed;14.03.2024;/Balance;9.50;/wer;wann;was/Ada;2020-11-29;x/Bo;2020-11-30;y";
    check_top(&format!("{pairs}{}", "/Cy;2020-12-01;z".repeat(5)), "wer;wann;was", &["skipped_rows", "assumed"]);
    let labels = "Account;Current 0042/Branch;Harbour Road/Balance;9.50";
    check_top(&format!("{labels}//lat;n/1.5;7/2.5;8/3.5;9"), "lat;n", &["skipped_rows", "assumed"]);
    let titles = "Account;Current 0042;/Monthly report;;Printed today";
    let below_titles = format!("{titles}/wer;wo;was/Ada;Leeds;Tea/Bo;York;Jam/Cy;Hull;Ham");
    check_top(&below_titles, "Account;Current 0042;column_3", &["assumed"]);
    check_top("Transactions of May/date;payee;amount", "date;payee;amount", &["skipped_rows"]);
    let long_preamble = format!("{}name;qty;price/bolt;3;1.5", "Made by;Ada/".repeat(30));
    check_top(&long_preamble, "name;qty;price", &["skipped_rows"]);
}

#[test]
fn a_lone_column_that_repeats_its_first_word_keeps_every_row() {
    check_rows("late/void/late/paid/void/paid/void", &[1, 2, 3, 4, 5, 6, 7], &["no_header row 1 x1"]);
}

#[test]
fn a_header_with_blank_names_stays_the_header() {
    check_top("name;;qty/Ada;x;3/Alan;y;4//town;people;area/Leeds;8;5", "name;column_2;qty", &["repeated_header"]);
    check_top("t;v/none yet;none yet/1;2/3;4", "t;v", &["header_rows"]);
    check_top("name;;note/Ada;x;tall/Alan;y;short", "name;column_2;note", &[]);
}

#[test]
fn further_rows_of_a_header_are_warned_of_or_joined() {
    let (units, spans) =
        ("day;pressure;flow/;kPa;m³/2024-03-14;1.5;4", "item;North;;South;;/;qty;cost;qty;cost;note/bolt;1;2;3;4;x");
    check_top(units, "day;pressure;flow", &["header_rows"]);
    check_top_with(&[("header_rows", "2")], units, "day;pressure kPa;flow m³", &[]);
    check_top_with(&[("header_rows", "2")], spans, "item;North qty;North cost;South qty;South cost;note", &[]);
    let below_a_title = "Sales//;North;;South;/item;qty;cost;qty;cost/bolt;1;2;3;4";
    check_top(below_a_title, "item;qty;cost;qty_2;cost_2", &["skipped_rows", "header_rows"]);
    check_top_with(
        &[("header_rows", "2")],
        below_a_title,
        "item;North qty;North cost;South qty;South cost",
        &["skipped_rows"],
    );
}

#[test]
fn a_header_that_is_one_name_short_names_all_but_the_first_column() {
    check_top("mpg;cyl/Fiat 128;32.4;4/Volvo 142E;21.4;4", "column_1;mpg;cyl", &["long_row"]);
    check_top("x;y/1;0.5;7/2;0.8;3", "column_1;x;y", &["long_row"]);
    for damaged in ["id;name/1;Lee;Ann/2;Ray;Bo", "name;amount/Ann;1;50/Bo;2;75", "x;y/4;0.5;7/9;0.8;3"] {
        assert_eq!(read(&lines(damaged), &[]).rejects.len(), 2, "{damaged}");
    }
}

#[test]
fn a_second_header_of_years_or_of_familiar_names_is_flagged() {
    let years = "region;2022;2023/East;10;20/West;5;6";
    check_rows(
        &format!("{years}//Products;;/product;2024;2025/Bolt;7;9"),
        &[2, 3, 5, 6, 7],
        &["repeated_header row 6 x1"],
    );
    check_rows(&format!("{years}/product;2022;2023/Bolt;7;9"), &[2, 3, 4, 5], &["repeated_header row 4 x1"]);
    check_rows(&format!("{years}//North;2022;1950"), &[2, 3, 5], &[]);
    check_rows("name;team/Ada;red//site;manager/north;Bo", &[2, 4, 5], &["repeated_header row 4 x1"]);
}

#[test]
fn totals_and_notes_at_the_end_are_kept_and_flagged() {
    let table = "item;kind;qty/bolt;steel;12/nut;brass;9";
    check_rows(&format!("{table}/Total;;21//Source: the count;;"), &[2, 3, 4, 6], &["totals_row row 4 x2"]);
    check_rows(&format!("{table}/Total for May;;21"), &[2, 3, 4], &["totals_row row 4 x1"]);
    check_rows(&format!("{table}//Prices may change;;"), &[2, 3, 5], &["totals_row row 5 x1"]);
    for record in ["Total Recall;film;1", "screw;;", "Total;;21/screw;steel;4"] {
        assert!(read(&lines(&format!("{table}/{record}")), &[]).warnings().is_empty(), "{record}");
    }
    check_rows("sex;n/Men;1/Total;3/Men;2/Total;4", &[2, 3, 4, 5], &[]);
    let (sheet, rules) =
        (Sheet::of_text(&lines(&format!("{table}/Total;;21/* provisional;;"))), rules(Traits::default(), &[]));
    assert_eq!(sheet.read(&rules, 1).warnings(), ["totals_row row 4 x2"]);
}

#[test]
fn a_delimiter_after_the_header_alone_makes_no_row_short() {
    check_rows("a;b;/1;2/3;4", &[2, 3], &[]);
    check_rows("a;b;/1;2/3", &[2, 3], &["short_row row 3 x1"]);
}

#[test]
fn a_blank_row_in_one_column_may_be_a_null() {
    check_rows("n/1//3/4", &[2, 4, 5], &["assumed row 3 x1"]);
    check_rows("n//1//3//4", &[3, 5, 7], &[]);
    assert_eq!(read(&lines("n/1///4"), &[("blank_rows", "keep")]).row_numbers(), [2, 3, 4, 5]);
    assert!(read(&lines("n/1//3/4"), &[("blank_rows", "skip")]).warnings().is_empty());
}
