//! Fixed widths, aligned text, and tables as shells print them.

use rowgate_sdk::{RefusalCode, WarningCode};

use crate::{assumed, outline, proved, read, try_read_with};

#[track_caller]
fn with(options: &[(&str, &str)], file: &str) -> String {
    outline(&try_read_with(file, options.iter().copied()).unwrap())
}

#[test]
fn given_widths_count_characters_and_lose_nothing() {
    assert_eq!(
        with(&[("widths", "3,4,2")], "001Zoë 17\n002Bo\n003Åse  5 more\n"),
        "001·Zoë·17 / 002·Bo· / 003·Åse·5·more"
    );
    assert_eq!(with(&[("widths", "4000000000,4000000000")], "é\n"), "é·");
}

#[test]
fn widths_are_found_and_reported() {
    let file =
        "name      city        qty\nAnn       Oslo          5\nBo Ray                  8\nZoë       Bern         13\n";
    proved(file, "name·city·qty / Ann·Oslo·5 / Bo Ray··8 / Zoë·Bern·13");
    assert_eq!([&read(file).read_as["delimiter"], &read(file).read_as["widths"]], ["fixed", "10,12,3"]);
    assert_eq!(with(&[("delimiter", "fixed")], "ab cd\nef gh\n"), "ab·cd / ef·gh");
    let error = try_read_with("abc\ndef\n", [("delimiter", "fixed")]).unwrap_err();
    assert_eq!(error.refusal().unwrap().code, RefusalCode::Malformed);
}

#[test]
fn aligned_text_is_found_by_itself() {
    proved(
        "Full name   Amount due\nLee, Ann      1,200.50\nWu, Bo       13,980.00\n",
        "Full name·Amount due / Lee, Ann·1,200.50 / Wu, Bo·13,980.00",
    );
    proved("name city qty\nAnn  Oslo   5\nBo          8\n", "name·city·qty / Ann·Oslo·5 / Bo··8");
    let report = "Stock report for March\n\nsku   item\nK1    Hex bolt\nK2    Nut\n\nPrinted by the night shift\n";
    assert_eq!(
        outline(&read(report)),
        "Stock report for March / sku·item / K1·Hex bolt / K2·Nut / Printed by the night shift"
    );
}

#[test]
fn one_space_in_every_line_is_a_close_call() {
    assumed(
        "Full name   n\nAnna Berg   1\nCarl Lund\nDora Holm   2\n",
        "Full name·n / Anna Berg·1 / Carl Lund· / Dora Holm·2",
        "Full·name·n / Anna·Berg·1 / Carl·Lund· / Dora·Holm·2",
    );
}

#[test]
fn titles_do_not_shape_the_columns() {
    for title in ["Stock report for March\n", "Stock      Page 1\n\n", "Stock      Page 1\n=================\n"] {
        let parsed = read(format!("{title}sku   item       qty\nK1    Hex bolt     5\nK2                12\n"));
        assert!(
            outline(&parsed).ends_with(" / sku·item·qty / K1·Hex bolt·5 / K2··12"),
            "{title}: {}",
            outline(&parsed)
        );
        assert_eq!((parsed.text()[0].len(), parsed.warnings.len()), (1, 0), "{title}");
    }
}

#[test]
fn a_blank_cell_may_come_last() {
    let parsed = read(format!("name    city  qty\n{}Bo Ray          8\n", "Ann     Oslo    5\n".repeat(20_000)));
    assert_eq!(parsed.text()[20_001], ["Bo Ray", "", "8"]);
}

#[test]
fn what_spaces_split_rightly_keeps_its_delimiter() {
    for file in [
        "name  qty\nAnn     5\nBob    13\n",
        "  x     y\n1.5    20\n 10     3\n",
        "a       b\n\"x y\"   1\n\"z w\"   2\n",
    ] {
        let parsed = read(file);
        assert_eq!((parsed.read_as["delimiter"].as_str(), parsed.warnings.len()), (" ", 0), "{file}");
    }
}

#[test]
fn padding_inside_values_is_no_layout() {
    proved("id,memo\n1,QR     SHOP\n2,QR     CAFE\n", "id·memo / 1·QR     SHOP / 2·QR     CAFE");
    proved("a   ,b\nx   ,1\ny   ,2\n", "a   ·b / x   ·1 / y   ·2");
    proved("note\nOne.  Two words\nThree more.  Four\nFive\n", "note / One.  Two words / Three more.  Four / Five");
}

#[test]
fn a_value_that_overflows_its_column_is_warned_of() {
    let parsed = read("name   city   qty\nAnn    Oslo     5\nMaximilian Rome 8\nBo Ray Bern     2\n");
    assert_eq!(parsed.warnings[0].code, WarningCode::Assumed);
    assert_eq!(parsed.warnings[0].remedies[0].options["widths"], "7,7,3");
}

#[test]
fn rules_and_counts_of_rows_are_no_data() {
    for file in [
        "id  name\n--  ------\n1   Ann Li\n2\n",
        "id          name\r\n----------- ----------\r\n          1 Ann Li\r\n          2 \r\n\r\n(2 rows affected)\r\n",
        "\nid name\n-- ----\n 1 Ann Li\n 2\n",
        " id |  name\n----+--------\n  1 | Ann Li\n  2 |\n(2 rows)\n",
        "+----+--------+\n| id | name   |\n+----+--------+\n|  1 | Ann Li |\n|  2 |        |\n+----+--------+\n2 rows in set (0.00 sec)\n",
        "| id | name |\n|--:|:-|\n| 1 | Ann Li |\n| 2 | |\n",
        "id | name\n--- | ---\n1 | Ann Li\n2 |\n",
        "┌────┬────────┐\n│ id │  name  │\n├────┼────────┤\n│ 1  │ Ann Li │\n│ 2  │        │\n└────┴────────┘\n",
        "id,name\n--,----\n1,Ann Li\n2,\n\n(2 rows affected)\n",
        "id,name\n-------\n1,Ann Li\n2,\n",
        "id|name\n--|----\n1|Ann Li\n2|\n",
    ] {
        proved(file, "id·name / 1·Ann Li / 2·");
    }
    proved("name\n------\nAnn\n(1 row)\n", "name / Ann");
}

#[test]
fn a_bar_may_be_part_of_a_value() {
    proved("| a | b |\n|---|---|\n| x \\| y | 1 |\n", "a·b / x | y·1");
    proved("  a  | b\n-----+---\n x|y | 1\n", "a·b / x|y·1");
}

#[test]
fn dashes_for_missing_values_are_data() {
    proved("name,qty\n-,-\nAnn,5\n", "name·qty / -·- / Ann·5");
    proved("name|qty\n--|--\nAnn|5\n", "name·qty / --·-- / Ann·5");
}
