//! Files whose writer never quoted, and quoted values that swallow rows.

use rowgate_sdk::WarningCode;
use rowgate_sdk::testing::Value;

use crate::{apply, assumed, proved, read};

#[test]
fn lone_quotes_in_two_rows_lose_no_row() {
    for delimiter in ["\t", ";", "|", ",", "||"] {
        let file = "id/note/bay\n2/\"large/south\n3/small/east\n4/pipe 3\"/west\n".replace('/', delimiter);
        let swallowed = "id·note·bay / 2·large/south\n3/small/east\n4/pipe 3·west";
        let swallowed = swallowed.replace(" / ", "&").replace('/', delimiter).replace('&', " / ");
        assumed(&file, "id·note·bay / 2·\"large·south / 3·small·east / 4·pipe 3\"·west", &swallowed);
    }
}

#[test]
fn the_quotes_may_lie_far_beyond_the_sample_and_in_other_columns() {
    let plain = "1\tplain\tnorth\n".repeat(20_000);
    for closing in ["4\tpipe 3\"\twest", "4\tpipe\t3\"", "4\"\tpipe\twest", "4\ta 3\" pipe\twest"] {
        let parsed = read(format!("{plain}2\t\"large\tsouth\n{plain}{closing}\n{plain}"));
        assert_eq!((parsed.text().len(), parsed.read_as["quote"].as_str()), (60_002, "none"), "{closing}");
    }
}

#[test]
fn ditto_marks_are_values() {
    let parsed = read(format!("id;town;n\n1;Oslo;5\n{}", "2;\";6\n".repeat(300)));
    assert_eq!((parsed.text().len(), &parsed.text()[301][1][..]), (302, "\""));
}

#[test]
fn inch_marks_prove_that_nothing_is_quoted() {
    proved(
        "id\titem\n1\t24\" screen\n2\t\"Big\" Joe\n3\t\"open\n",
        "id·item / 1·24\" screen / 2·\"Big\" Joe / 3·\"open",
    );
    assert_eq!(read("id|item\n1|24\" screen\n").values()[1][1], Value::Raw("24\" screen".into()));
}

#[test]
fn a_quote_that_is_never_closed_is_damage_where_quotes_are_usual() {
    assert_eq!(read("a\tb\n1\t\"x\n2\ty\n").warnings[0].code, WarningCode::Assumed);
    for file in ["a,b\n1,\"x\n2,y\n", "a;b\n1;\"x\"\n2;\"y\"\n3;\"z\n"] {
        assert!(read(file).values().iter().any(|row| matches!(row[0], Value::BadRow(_))), "{file}");
    }
}

#[test]
fn swallowed_rows_are_warned_of_in_a_file_that_does_quote() {
    // The second makes the rest of its block irregular, so that both the index and the tokeniser meet the value.
    for early in ["\"1\",\"a, b\",c\n", "\"1\",\"a \"\"b\"\"\",c\n"] {
        let early = early.repeat(20_000);
        let file = format!("{early}2,\"large,south\n3,small,east\n4,pipe 3\",west\n{early}");
        let parsed = read(&file);
        assert_eq!((parsed.warnings.len(), parsed.warnings[0].row), (1, Some(20_001)));
        assert_eq!(apply(&parsed.warnings[0].remedies[0], &file).text().len(), 40_003);
    }
}

#[test]
fn one_column_is_warned_of_a_lone_value_of_many_lines() {
    assumed("item\n\"large\nsmall\npipe 3\"\n", "item / large\nsmall\npipe 3", "item / \"large / small / pipe 3\"");
}

#[test]
fn real_values_of_several_lines_stay_quiet() {
    proved("id,to,n\n1,\"1 High St, Flat 4\nLeeds, UK\",5\n", "id·to·n / 1·1 High St, Flat 4\nLeeds, UK·5");
    proved("id,to\n1,\"Ann, Lee\nHigh St, 4\nLeeds, UK\"\n", "id·to / 1·Ann, Lee\nHigh St, 4\nLeeds, UK");
    proved("id\tnote\n1\t\"one\n\ntwo\"\n2\tx\n", "id·note / 1·one\n\ntwo / 2·x");
    proved("note\n\"a\nb\nc\"\n\"d\ne\nf\"\n", "note / a\nb\nc / d\ne\nf");
}
