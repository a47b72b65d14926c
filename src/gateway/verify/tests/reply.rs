//! The order of frames, rows and rejects, and a schema's constraints.

use super::*;
use crate::model::limits::{Growing, Limit};

fn reject(row: u32) -> Value {
    json!({"Rejects": [{"row": row, "code": "bad_row", "message": ""}]})
}

fn follow(count: u64) -> Value {
    json!({"RejectsFollow": count})
}

/// Each event without the JSON that ends it.
fn steps(task: &ParseTask, frames: Value) -> Vec<String> {
    let (events, _) = answer(task, &frames).unwrap();
    events.iter().map(|event| event.split('{').next().unwrap().trim_end_matches([' ', '[']).into()).collect()
}

#[test]
fn a_sound_reply_passes_without_its_bad_rows() {
    let table = table(&[("n", "Int")]);
    let frames = json!([table, [2], "Discard", {"Progress": 500}, table, follow(1), [2, 3, 4], reject(3), reject(9), table_end(false)]);
    assert_eq!(
        steps(&task(&[]), frames).join(", "),
        "table csv, rows [2], discard, progress 100, table csv, reject 3 BadRow, rows [2, 4], reject 9 BadRow, end"
    );
}

#[test]
fn frames_rows_and_rejects_come_in_order() {
    let (table, end, member) = (table(&[("n", "Int")]), table_end(false), json!({"Member": {"format": "csv"}}));
    for (frames, words) in [
        (json!([table, [2, 3], [3]]), "row numbers do not rise"),
        (json!([table, [3, 2]]), "row numbers do not rise"),
        (json!([table, [0]]), "row numbers do not rise"),
        (json!([table, [2, 3], reject(3)]), "a row that has passed"),
        (json!([table, reject(3), reject(2)]), "a row that has passed"),
        (json!([table, reject(3), [2, 4]]), "after its place"),
        (json!([table, follow(1), reject(2)]), "did not come"),
        (json!([table, follow(1), follow(1)]), "did not come"),
        (json!([table, follow(1), [2], [3]]), "did not come"),
        (json!([table, follow(1), [2], reject(3)]), "did not come"),
        (json!([table, follow(2), [2], reject(2), end]), "did not come"),
        (json!([table, (1..300_000).collect::<Vec<_>>()]), "too many cells"),
        (json!([[2]]), "out of turn"),
        (json!([reject(2)]), "out of turn"),
        (json!([end]), "out of turn"),
        (json!([5]), "out of turn"),
        (json!([table, table]), "out of turn"),
        (json!([table, end, member]), "out of turn"),
        (json!([member, table]), "out of turn"),
        (json!([member, member]), "out of turn"),
        (json!([member, "Discard"]), "out of turn"),
        (json!(["Discard", "Discard"]), "out of turn"),
        (json!([table, end, table]), "a table too many"),
        (json!([table, [2], done_reading()]), "in the middle of a table"),
        (json!([table, end, done(json!("Declined"))]), "in the middle of a table"),
        (json!([table, [2], table_end(true)]), "stopped early"),
    ] {
        assert_violation(answer(&task(&[]), &frames), words);
    }
}

#[test]
fn rows_and_members_keep_to_their_limits() {
    let three_rows = json!([table(&[("n", "Int")]), follow(1), [2, 4], reject(3)]);
    assert!(answer(&task(&[("preview", "3")]), &three_rows).is_ok());
    assert_violation(answer(&task(&[("preview", "2")]), &three_rows), "a preview is too long");

    let mut tight = task(&[]);
    tight.budget.limits.rows = 2;
    tight.budget.limits.unpacked = Growing { base: 10, per_byte: 0, cap: 10 };
    let limit = |frames: &Value| answer(&tight, frames).err().and_then(|problem| problem.limit());
    assert_eq!(limit(&three_rows), Some(Limit::Rows));
    assert_eq!(limit(&json!([{"Member": {"format": "csv"}}, 5, 5])), None);
    assert_eq!(limit(&json!([{"Member": {"format": "csv"}}, 5, 6])), Some(Limit::Unpacked));
}

#[test]
fn a_schema_holds_whatever_the_worker_says() {
    let under = |constraints: Value| {
        let schema = json!({"fields": [{"name": "n", "type": "integer", "constraints": constraints}]});
        task(&[("schema", &schema.to_string())])
    };
    for columns in [&[("admin", "Int")][..], &[("n", "Float")], &[("n", "Int"), ("admin", "Int")], &[]] {
        assert_violation(answer(&under(json!({})), &json!([table(columns)])), "not the schema's");
    }
    // The worker says that rows 2 and 3 are good, and each holds a zero.
    let after_table = |constraints| steps(&under(constraints), json!([table(&[("n", "Int")]), [2, 3]])).split_off(1);
    assert_eq!(after_table(json!({"minimum": 0})), ["rows [2, 3]"]);
    assert_eq!(after_table(json!({"minimum": 1})), ["reject 2 Minimum", "reject 3 Minimum"]);
    assert_eq!(after_table(json!({"unique": true})), ["reject 3 Unique", "rows [2]"]);
    // The worker's own rejects take their places among the gateway's.
    let frames = json!([table(&[("n", "Int")]), follow(2), [2, 4, 5], reject(3), reject(4)]);
    assert_eq!(
        steps(&under(json!({"minimum": 1})), frames)[1..].join(", "),
        "reject 2 Minimum, reject 3 BadRow, reject 4 BadRow, reject 4 Minimum, reject 5 Minimum"
    );
}

#[test]
fn rules_and_unique_keys_hold_whatever_the_worker_says() {
    // The worker says that rows 2 and 3 are good, and each holds a zero.
    let under = |keyword: &str, value: Value| {
        let schema = json!({"fields": [{"name": "n", "type": "integer"}], keyword: value});
        steps(&task(&[("schema", &schema.to_string())]), json!([table(&[("n", "Int")]), [2, 3]])).split_off(1)
    };
    let rule = |comparison, when| json!({"check": ["n", comparison, "n"], "when": {"n": when}});
    assert_eq!(under("rules", json!([rule("=", 0), rule("<", 1)])), ["rows [2, 3]"]);
    assert_eq!(under("rules", json!([rule("<", 0)])), ["reject 2 Rule", "reject 3 Rule"]);
    assert_eq!(under("uniqueKeys", json!([["n"]])), ["reject 3 Unique", "rows [2]"]);
    assert_eq!(under("rules", json!(vec![rule("<", 0); 50])).len(), 4, "a row's faults are bounded");
}

#[test]
fn a_header_is_checked_before_its_payload_is_awaited() {
    let next = |bytes: &[u8]| crate::gateway::verify::frames::Frames::new(bytes, &limits()).next_frame();
    assert_violation(next(&[9, 0, 0, 0, 0, 0, 0, 0]), "no known tag");
    for tag in [Tag::Json, Tag::Rows, Tag::Bytes] {
        assert_violation(next(&protocol::header(tag, 1 << 30)), "too long");
        assert!(next(&[&protocol::header(tag, 2)[..], b"{"].concat()).unwrap().is_none(), "half a frame is none");
    }
    assert_violation(next(&[&protocol::header(Tag::Json, 2)[..], b"{}"].concat()), "malformed");
}

#[test]
fn only_a_pattern_brings_several_members_and_only_so_many() {
    let member =
        |position: usize, matched| json!({"Member": {"format": "csv", "position": position, "matched": matched}});
    let pattern = task(&[("member", "*")]);
    assert_eq!(answer(&pattern, &json!([member(1, true), 2, member(3, true), 4])).unwrap().0.len(), 4);
    assert_violation(answer(&task(&[]), &json!([member(1, true)])), "a member came out of turn");
    for frames in [
        json!([member(1, false), member(2, false)]),
        json!([member(1, false), member(2, true)]),
        json!([member(1, true), member(2, false)]),
        json!([member(2, true), member(2, true)]),
        json!([{"Member": {"format": "csv", "matched": true}}]),
        json!([1, 2, 3, 4].map(|position| member(position, true))),
    ] {
        assert_violation(answer(&pattern, &frames), "a member came out of turn");
    }
}

#[test]
fn a_survey_comes_only_when_asked_for_and_is_bounded() {
    let surveying = ParseTask { part: Some(protocol::Part::Survey { earlier: None }), ..task(&[]) };
    let with = |state: &str| {
        let doubt = json!([0, {"code": "assumed", "message": "\x1b", "count": 1, "member": "forged"}]);
        let survey = json!({"state": state, "is_steady": true, "doubts": [doubt, doubt]});
        json!([table(&[("n", "Int")]), {"TableEnd": {"columns": [{}], "survey": survey}}])
    };
    let heard = answer(&surveying, &with("{}")).unwrap().0.concat();
    assert!(heard.matches("assumed").count() == 1 && !heard.contains("forged") && !heard.contains("u001b"), "{heard}");
    assert_violation(answer(&task(&[]), &with("{}")), "a survey");
    assert_violation(answer(&surveying, &with(&"x".repeat(limits().survey_bytes() as usize + 1))), "a survey");
    assert_violation(answer(&surveying, &json!([table(&[("n", "Int")]), table_end(false)])), "a survey");
    assert_violation(answer(&surveying, &json!([table(&[("_member", "Int")])])), "columns are not valid");
}

#[test]
fn rows_as_written_come_only_for_a_review_and_in_order() {
    let (table, mut review) = (table(&[("n", "Int")]), task(&[]));
    review.options.for_review = true;
    let frames = json!([table, {"Written": [2, 3]}, [2, 3], {"Written": [5]}]);
    assert_eq!(steps(&review, frames.clone()).join(", "), "table csv, written [2, 3], rows [2, 3], written [5]");
    assert_violation(answer(&task(&[]), &frames), "out of turn");
    assert_violation(answer(&review, &json!([{"Written": [2]}])), "out of turn");
    assert_violation(answer(&review, &json!([table, {"Written": [2, 3]}, {"Written": [3]}])), "do not rise");
}

#[test]
fn only_edits_that_were_given_can_be_unapplied() {
    let mut task = task(&[]);
    task.options.set_edits(br#"[{"row": 2, "drop": true}, {"row": 3, "drop": true}]"#, &limits()).unwrap();
    let reply = |unapplied: Value| {
        let mut end = table_end(false);
        end["TableEnd"]["unapplied_edits"] = unapplied;
        answer(&task, &json!([table(&[("n", "Int")]), end]))
    };
    assert!(reply(json!([0, 1])).is_ok());
    [json!([2]), json!([1, 1]), json!([9, 0])].into_iter().for_each(|lie| assert_violation(reply(lie), "not given"));
}

#[test]
fn cells_are_listed_only_when_asked_for_and_in_order() {
    let listing = ParseTask { listing: Some(protocol::listing::Listing::Alone), ..task(&[]) };
    let listed = |cells: Value| answer(&listing, &json!(["CellsFollow", {"Cells": [[2, 2, 0]]}, {"Cells": cells}]));
    assert_eq!(listed(json!([[2, 3, 7], [3, 1, 0]])).unwrap().0, ["cells follow", "cells 1", "cells 2"]);
    for cells in [json!([[2, 2, 0]]), json!([[1, 9, 0]]), json!([[3, 2, 0], [3, 1, 0]])] {
        assert_violation(listed(cells), "out of order");
    }
    for cell in [json!([3, 0, 0]), json!([3, 1_i64 << 32, 0]), json!([3, 1, 8]), json!([3, 1, -1])] {
        assert_violation(listed(json!([cell])), "no valid column or class");
    }
    assert_violation(answer(&task(&[]), &json!(["CellsFollow"])), "out of turn");
    assert_violation(answer(&listing, &json!([{"Cells": [[1, 1, 0]]}])), "out of turn");
    assert_violation(answer(&listing, &json!(["CellsFollow", "CellsFollow"])), "out of turn");
    assert_violation(answer(&listing, &json!([table(&[("n", "Int")])])), "a table too many");
}
