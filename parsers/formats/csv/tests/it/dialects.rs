use rowgate_sdk::Table;
use rowgate_sdk::testing::Value;

use crate::{assumed, proved, read};

#[track_caller]
fn check(file: &str, expected: &[&[&str]]) {
    assert_eq!(read(file).text(), expected, "{file:?}");
}

#[test]
fn the_delimiter_is_the_one_that_gives_a_table() {
    check("a;b\n1,5;2,5\n", &[&["a", "b"], &["1,5", "2,5"]]);
    check("1,5;2,5\n3,5;4,5\n", &[&["1,5", "2,5"], &["3,5", "4,5"]]);
    check("id,tags\n1,a;b;c\n2,d;e;f\n", &[&["id", "tags"], &["1", "a;b;c"], &["2", "d;e;f"]]);
    check("name, first|age\nDoe, J|3\n", &[&["name, first", "age"], &["Doe, J", "3"]]);
    check("name age\n\"Ann B\" 3\nBob 4\n", &[&["name", "age"], &["Ann B", "3"], &["Bob", "4"]]);
    check("  x   y\n1.5  20\n 10   3\n", &[&["x", "y"], &["1.5", "20"], &["10", "3"]]);
    check("sep=|\r\na,b|c\r\n", &[&["a,b", "c"]]);
    check("a, b\nx, \"y, z\"\n", &[&["a", "b"], &["x", "y, z"]]);
    check("a,b\nx, y\n", &[&["a", "b"], &["x", " y"]]);
}

#[test]
fn one_column_is_not_split() {
    for file in [
        "full name\nAnn Lee\nBob Ray",
        "name\nLee, Ann\nRay, Bob",
        "price\n1,5\n20,25\n3",
        "10:20\n11:30",
        "note\na;b\nc\nd\ne\nf",
    ] {
        let lines: Vec<_> = file.lines().map(|line| vec![line]).collect();
        assert_eq!(read(file).text(), lines);
    }
}

#[test]
fn line_ends_may_be_mixed_and_a_final_ctrl_z_is_dropped() {
    let parsed = read("a,b\r1,\"x\r\ny\"\r\n\n2,z\n\x1a");
    let numbers: Vec<_> = parsed.tables[0].rows.iter().map(|row| row.number).collect();
    assert_eq!(
        (&parsed.text()[1], &parsed.text()[3], &numbers[..4]),
        (&vec!["1".into(), "x\r\ny".into()], &vec!["2".into(), "z".into()], &[1, 2, 3, 4][..])
    );
    assert!(!parsed.text().concat().concat().contains('\x1a'));
}

#[test]
fn quotes_and_escapes() {
    check("a,b\n\"say \\\"hi\\\"\",\"C:\\tmp\"\n", &[&["a", "b"], &["say \"hi\"", "C:\\tmp"]]);
    check("a,b\n\"C:\\tmp\\\",\"\"\"\"\n", &[&["a", "b"], &["C:\\tmp\\", "\""]]);
    check("a,b\n'x,y',1\n'it''s',2\n", &[&["a", "b"], &["x,y", "1"], &["it's", "2"]]);
    check("a,b\n'tis,1\n'no',2\nx,3\ny,4\n", &[&["a", "b"], &["'tis", "1"], &["'no'", "2"], &["x", "3"], &["y", "4"]]);
}

#[test]
fn bad_quoting_is_placed_and_spoils_no_other_row() {
    let rows = read("a,b\n\"a 24\" screen\",1\n\"he said \"no\", twice\",2\n\"open,3\nfine,\"4\"\n").values();
    assert_eq!(rows[1][0], Value::StrayQuote("a 24\" screen".into()));
    assert_eq!(rows[2][0], Value::StrayQuote("he said \"no\", twice".into()));
    assert!(matches!(&rows[3][..], [Value::BadRow(_), Value::Raw(text)] if text == "\"open,3"));
    assert_eq!(rows[4], [Value::Raw("fine".into()), Value::Raw("4".into())]);
}

#[test]
fn evidence_may_come_last() {
    let last_row = |early: &str, last: &str| read(format!("{}{last}\n", early.repeat(100_000))).text().pop().unwrap();
    assert_eq!(last_row("x,y\n", "\"a \\\"b\\\", c\",y"), ["a \"b\", c", "y"]);
    assert_eq!(last_row("x,y\n", "'a,b',y"), ["a,b", "y"]);
    assert_eq!(last_row("a,b;c\n", "a;c"), ["a", "c"]);
    assert_eq!(last_row("a;b,c\n", "a,c"), ["a", "c"]);
    assert_eq!(last_row("word\n", "Lee, Ann"), ["Lee, Ann"]);
}

#[test]
fn two_delimiters_that_both_fit_are_warned_of() {
    assumed("red,blue;Ann\ntan,grey;Bob\n", "red,blue·Ann / tan,grey·Bob", "red·blue;Ann / tan·grey;Bob");
    assumed("1,a;b;c;d\n2,f;g;h;i\n", "1,a·b·c·d / 2,f·g·h·i", "1·a;b;c;d / 2·f;g;h;i");
    proved("Ann;1,5\nBob;2,5\n", "Ann·1,5 / Bob·2,5");
    proved("Lee, Ann;31\nRay, Bob;45\n", "Lee, Ann·31 / Ray, Bob·45");
}

#[test]
fn the_header_outweighs_lists_and_decimal_commas() {
    assert_eq!(read(format!("id,tags\n{}", "1,a;b;c\n".repeat(100))).text()[1], ["1", "a;b;c"]);
    proved("a~b\nc~1,5\nd~2,5\ne~3,5\n", "a·b / c·1,5 / d·2,5 / e·3,5");
    proved("a\x1fb\nc\x1f1,5\nd\x1f2,5\ne\x1f3,5\n", "a·b / c·1,5 / d·2,5 / e·3,5");
}

#[test]
fn padding_after_a_closing_quote_is_dropped() {
    proved("a,b,c\n\"-1,099.14\"\t,\"x\"\t\t,\"y\" \n", "a·b·c / -1,099.14·x·y");
    proved("a\tb\tc\n\"x\"\t\t\"y\"\n", "a·b·c / x··y");
}

#[test]
fn the_delimiter_is_passed_on() {
    let table = |file| read(file).tables.remove(0).table;
    assert_eq!(table("a;b\n1;2\n"), Table::grid("csv").delimiter(";"));
    assert_eq!(table("name\nLee, Ann\n"), Table::grid("csv"));
    assert_eq!(table("a    b\n---  ---\n1    2\n"), Table::grid("csv"));
}
