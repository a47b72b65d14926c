//! Where the rows are found, and what is refused or left to other parsers.

use rowgate_sdk::testing::{self, Parsed, Value};
use rowgate_sdk::{Error, Limit, Options, Result, WarningCode};

fn read(name: &str, file: impl AsRef<[u8]>) -> Result<Parsed> {
    let mut options = Options::default();
    options.filename = Some(name.into());
    testing::run(rowgate_json::parse, file, &options)
}

#[test]
fn every_layout_gives_the_same_rows() {
    for file in [
        r#"[{"a":1},{"a":2}]"#,
        "{\"a\":1}\r\n\r\n{\"a\":2}",
        "\u{FEFF}{\"a\":1}\n\u{FEFF}{\"a\":2}\n",
        "{\n \"a\": 1\n}\n{\n \"a\": 2\n}",
        r#"{"errors":[],"result":{"rows":[{"a":1},{"a":2}]},"count":2}"#,
        "[[1],[2]]",
        "[1,2]",
    ] {
        assert_eq!(read("upload", file).unwrap().text(), [["1"], ["2"]], "{file}");
    }
}

#[test]
fn numbers_keep_every_digit() {
    let numbers = ["0.10000000000000000000001", "123456789012345678901234567890", "1E+400", "-0", "1.50"];
    assert_eq!(read("a.json", format!("[[{}]]", numbers.join(","))).unwrap().text(), [numbers]);
}

#[test]
fn a_second_array_is_warned_of_and_can_be_chosen() {
    let file = r#"{"x":[{"a":1}],"y":[{"a":2}]}"#;
    assert_eq!(read("a.json", file).unwrap().warnings[0].code, WarningCode::OtherTables);
    let mut options = Options::default();
    options.table = Some("y".into());
    assert_eq!(testing::run(rowgate_json::parse, file, &options).unwrap().text(), [["2"]]);
    options.table = Some("$".into());
    assert_eq!(testing::run(rowgate_json::parse, file, &options).unwrap().text(), [[r#"[{"a":1}]"#, r#"[{"a":2}]"#]]);
}

#[test]
fn a_bad_line_spoils_only_itself() {
    for bad in [r#"{"a":["#, r#"{"a":1,"a":2}"#, r#"{"a":"\ud800"}"#, r#"{"a":["\ud800"]}"#, r#"{"a":01}"#, "[1]"] {
        let sound = "{\"a\":1}\n".repeat(20);
        let rows = read("a.jsonl", format!("{sound}{bad}\n{sound}")).unwrap().values();
        let bad_rows: Vec<_> = (0..rows.len()).filter(|row| matches!(rows[*row][0], Value::BadRow(_))).collect();
        assert_eq!((rows.len(), bad_rows), (41, vec![20]), "{bad}");
    }
}

#[test]
fn refusals_name_the_cause() {
    for (file, cause) in [
        ("[{\"a\":1},\n{\"a\":NaN}]", "line 2, column 6: JSON has no NaN"),
        ("[{\"a\":1}", "ends in the middle"),
        ("[{\"a\":1}] x", "end of the file"),
        ("// note\n[]", "no comments"),
        ("[1, /* note */ 2]", "no comments"),
        ("```json\n[]\n```", "Markdown"),
    ] {
        let message = read("a.json", file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(read("a.json", "[".repeat(200)).unwrap_err().refusal().unwrap().limit, Some(Limit::Nesting));
}

#[test]
fn delimited_text_that_starts_with_a_bracket_is_declined() {
    for header in ["[id],[name]", "[1],[2]", "[0,10),b", "[1,2],b", "[1, 2]\tb", "{id},b", "// note"] {
        assert_eq!(read("upload", format!("{header}\n1,2\n")), Err(Error::Declined), "{header}");
    }
    for header in ["[0,10],[10,20]", "[1, x],b", "[1]"] {
        assert_eq!(read("a.csv", format!("{header}\n1,2\n")), Err(Error::Declined), "{header}");
    }
    assert_eq!(read("a.csv", r#"[{"a":1}]"#).unwrap().text(), [["1"]]);
}

#[test]
fn long_escaped_strings_are_decoded_whole() {
    let line = format!("{{\"a\":\"{}\"}}\n", r"some text\n\ud83d\ude00".repeat(2000));
    let expected = vec![["some text\n😀".repeat(2000)]; 4];
    assert_eq!(read("a.jsonl", line.repeat(4)).unwrap().text(), expected);
}
