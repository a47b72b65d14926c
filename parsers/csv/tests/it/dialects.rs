use rowgate_sdk::testing::Value;

use crate::read;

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
