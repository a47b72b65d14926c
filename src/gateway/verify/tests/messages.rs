//! The fields of messages.

use super::*;
use crate::gateway::verify::Conclusion;
use crate::gateway::verify::messages::NAME_LENGTH;
use crate::model::column::{Column, ROW_NUMBER, Type};
use crate::model::labels::{Labels, TableLabels};
use crate::model::limits::Limit;
use crate::model::matching::{FieldMatch, HeaderSample, Matching};
use crate::model::problem::{Code, ModuleFault, Problem};
use crate::model::range::Block;
use crate::model::reject::{Reject, RejectCode};
use crate::model::remedy::Remedy;
use crate::model::tidy::{Step, Suggestion, Tidied};
use crate::model::warning::{Warning, WarningCode, Warnings};
use crate::protocol::{Done, Findings, Listed, Message, NamedBlock, Outcome, Refusal, RefusalCause, Summary};

const STEERS_A_TERMINAL: &str = "\x1b[2J";

/// Sound replies that between them hold every message, with every field filled in.
///
/// They are built from the real types, so a new field must be added here, and is then tried with hostile text.
fn every_message() -> Vec<Value> {
    let text = || String::from("text");
    let guess = |name: &str, value: &str| serde_json::Map::from_iter([(name.into(), value.into())]);
    let remedies = || vec![Remedy { label: text(), options: guess("table", "text") }];
    let warnings = || {
        let mut all = Warnings::default();
        let (code, row, column) = (WarningCode::BadCell, Some(1), Some(text()));
        all.add(Warning { code, message: text(), count: 1, row, column, member: Some(text()), remedies: remedies() });
        all
    };
    let done = |outcome| Message::Done(Done { outcome, fuel: 1, memory_bytes: 1 });
    let listed = || vec![Listed { name: text(), hidden: false }];
    let block = Block::parse("A1:B2").unwrap();
    let regions = || vec![NamedBlock { name: text(), position: 1, block }];
    let findings = || Findings {
        tables: listed(),
        members: listed(),
        regions: regions(),
        read_as: guess("parser.own", "1"),
        warnings: warnings(),
        suggestions: remedies(),
    };
    let columns = vec![Column::new(text(), Type::Int)];
    let reject = Reject { member: Some(text()), ..Reject::saying(1, "text", Some("text"), RejectCode::Type, "text") };
    let matching = || Matching {
        headers: vec![HeaderSample { name: text(), position: 1, samples: vec![text()] }],
        fields: vec![FieldMatch { name: text(), header: Some(text()), candidates: vec![text()] }],
    };
    let mut labels = TableLabels::default();
    labels.add(0, Labels { label: Some(text()), of_values: vec![(text(), text())] });
    let summary = Summary {
        labels,
        matching: Some(matching()),
        read_as: guess("header", "true"),
        columns: vec![guess("decimal", ",")],
        warnings: warnings(),
        units: vec![(0, text())],
        tidied: vec![Tidied {
            column: Some(text()),
            member: Some(text()),
            ..Tidied::of_rows(Step::Footer, vec![1], "text")
        }],
        suggestions: vec![Suggestion::new(Some("text"), "text", &[Step::Text])],
        blocks: vec![block],
        is_cover: false,
        cut_short: false,
        stated_rows: Some(1),
        unapplied_edits: Vec::new(),
        // It has a test of its own, since only some tasks ask for it.
        survey: None,
    };
    let table = json!([
        Message::Table { format: "csv".into(), position: Some(1), columns },
        Message::Rejects(vec![reject]),
        Message::TableEnd(summary.into()),
        done(Outcome::Read(findings())),
    ]);
    let member = json!([
        Message::Member { format: "csv".into(), position: Some(1), matched: false },
        done(Outcome::Read(findings()))
    ]);
    let causes = [
        RefusalCause::Plain { code: Code::Malformed, detail: text() },
        RefusalCause::OverLimit { limit: Limit::Rows, what: text() },
        RefusalCause::Module(ModuleFault::Panicked(text())),
        RefusalCause::Module(ModuleFault::Trapped(text())),
        RefusalCause::Module(ModuleFault::BrokeAbi(text())),
    ];
    let refused = |cause| {
        let (row, column, tables, members, position) = (Some(1), Some(text()), listed(), listed(), Some(1));
        let refusal = Refusal {
            cause,
            row,
            column,
            remedies: remedies(),
            tables,
            members,
            position,
            matching: Some(matching().into()),
        };
        json!([done(Outcome::Refused(refusal))])
    };
    [table, member].into_iter().chain(causes.map(refused)).collect()
}

/// The JSON pointer of each string and each null in `value`.
fn places_for_text(value: &Value, pointer: &str) -> Vec<String> {
    let inside = |key: &dyn std::fmt::Display, value| places_for_text(value, &format!("{pointer}/{key}"));
    match value {
        Value::String(_) | Value::Null => vec![pointer.into()],
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| inside(&index, item)).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, member)| inside(key, member)).collect(),
        Value::Bool(_) | Value::Number(_) => Vec::new(),
    }
}

/// All that the gateway learns from a reply.
fn heard(frames: &Value) -> String {
    match answer(&task(&[]), frames) {
        Ok((events, finish)) => format!("{} {finish:?}", events.concat()),
        Err(problem) => problem.to_json(),
    }
}

#[test]
fn no_text_in_any_message_passes_unbounded() {
    let mut tried = 0;
    for sound in every_message() {
        assert!(answer(&task(&[]), &sound).unwrap().1.is_some());
        for pointer in places_for_text(&sound, "") {
            let mut hostile = sound.clone();
            *hostile.pointer_mut(&pointer).unwrap() = "x".repeat(100_000).into();
            assert!(!heard(&hostile).contains(&"x".repeat(NAME_LENGTH + 1)), "{pointer} is not bounded");
            tried += 1;
        }
    }
    assert!(tried > 35, "only {tried} places were tried");
}

#[test]
fn text_that_people_read_is_escaped() {
    let mut tried = 0;
    for sound in every_message() {
        let is_prose = |pointer: &String| {
            ["/message", "/detail", "/what", "/label"].iter().any(|key| pointer.ends_with(key))
                || pointer.contains("/Module/")
        };
        // A column's label is the file's own text, as its name is.
        let is_data = |pointer: &String| pointer.contains("/labels/");
        for pointer in places_for_text(&sound, "").into_iter().filter(|it| is_prose(it) && !is_data(it)) {
            let mut hostile = sound.clone();
            *hostile.pointer_mut(&pointer).unwrap() = STEERS_A_TERMINAL.into();
            // Once escaped by the check, and once more by `heard`.
            assert!(heard(&hostile).contains(r"\\u{1b}[2J"), "{pointer} is not escaped");
            tried += 1;
        }
    }
    assert_eq!(tried, 20);
}

#[test]
fn columns_are_few_valid_and_distinct() {
    let task = task(&[("row_numbers", "true")]);
    let ints = |names: &[&str]| json!([table(&names.iter().map(|name| (*name, "Int")).collect::<Vec<_>>())]);
    assert!(answer(&task, &ints(&["a", "b"])).is_ok());
    for names in [&["a", "b", "c"][..], &["a", "a"], &[ROW_NUMBER]] {
        assert_violation(answer(&task, &ints(names)), "columns");
    }
    for (precision, scale) in [(0, 0), (77, 0), (5, 6)] {
        let mut frames = ints(&["a"]);
        frames[0]["Table"]["columns"][0]["kind"] = json!(Type::Decimal { precision, scale });
        assert_violation(answer(&task, &frames), "columns");
    }
}

#[test]
fn a_refusal_cannot_speak_for_the_gateway() {
    let codes = [Code::Unauthorized, Code::Busy, Code::Internal, Code::LimitExceeded];
    let codes = codes.map(|code| RefusalCause::Plain { code, detail: String::new() });
    let limits = [Limit::Time, Limit::Upload].map(|limit| RefusalCause::OverLimit { limit, what: String::new() });
    for cause in codes.into_iter().chain(limits) {
        let frames = json!([done(json!(Outcome::Refused(Refusal { cause, ..Problem::internal("").into() })))]);
        assert_violation(answer(&task(&[]), &frames), "not the worker's to give");
    }
}

#[test]
fn a_summary_fits_its_table_and_guesses_only_real_options() {
    let ended = |read_as: Value, columns: Value| {
        let end = json!({"TableEnd": {"read_as": read_as, "columns": columns, "warnings": [], "cut_short": false}});
        answer(&task(&[]), &json!([table(&[("n", "Int")]), end]))
    };
    assert!(ended(json!({"header": true}), json!([{"decimal": ","}])).is_ok());
    assert_violation(ended(json!({}), json!([{}, {}])), "summary");
    assert_violation(ended(json!({}), json!([{"header": true}])), "summary");
    assert_violation(ended(json!({"active": "ignore"}), json!([{}])), "summary");
    assert_violation(ended(json!({"skip_rows": "<script>"}), json!([{}])), "summary");
}

#[test]
fn a_unit_is_one_columns_and_a_suggestion_asks_only_for_tidy() {
    let ended = |more: Value| {
        let mut end = json!({"columns": [{}]});
        end.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        answer(&task(&[]), &json!([table(&[("n", "Int")]), {"TableEnd": end}]))
    };
    for units in [json!([[1, "%"]]), json!([[0, "%"], [0, "%"]])] {
        assert_violation(ended(json!({"units": units})), "summary");
    }
    let passes = |options| {
        ended(json!({"suggestions": [{"message": "do so", "options": options}]})).unwrap().0.concat().contains("do so")
    };
    assert_eq!(
        [json!({"tidy": "text"}), json!({"tidy": "more"}), json!({"active": "ignore"})].map(passes),
        [true, false, false]
    );
}

#[test]
fn the_last_message_holds_only_the_parsers_own_guesses_and_no_more_usage_than_it_had() {
    let finish = |read_as: Value| {
        let warning = json!({"code": "bad_cell", "message": "", "count": u64::MAX});
        let read = json!({"Read": {"tables": [], "members": [], "read_as": read_as, "warnings": [warning, warning]}});
        let frames = json!([{"Done": {"outcome": read, "fuel": u64::MAX, "memory_bytes": u64::MAX}}]);
        answer(&task(&[]), &frames).unwrap().1.unwrap()
    };
    let Finish { conclusion, fuel, memory_bytes } = finish(json!({"parser.own": "1"}));
    assert!(matches!(conclusion, Conclusion::Read(findings) if findings.warnings.iter().len() == 1));
    assert_eq!((fuel, memory_bytes), (task(&[]).fuel, limits().memory));
    for read_as in [json!({"parser.other": "1"}), json!({"parser.own": ["1"]}), json!({"active": "ignore"})] {
        assert!(matches!(finish(read_as).conclusion, Conclusion::Refused(_)));
    }
}

#[test]
fn a_remedy_may_only_say_how_to_read_the_file() {
    let offered = |code, option: &str, value: &str| {
        let problem = Problem::new(code, "").remedies([Remedy::new("", option, value)]);
        match answer(&task(&[]), &json!([done(json!(Outcome::Refused(problem.into())))])).unwrap().1.unwrap().conclusion
        {
            Conclusion::Refused(problem) => problem.remedies.len(),
            other => panic!("{other:?}"),
        }
    };
    assert_eq!([offered(Code::Malformed, "quote", "none"), offered(Code::ActiveContent, "active", "ignore")], [1, 1]);
    for (option, value) in [("active", "ignore"), ("formulas", "keep"), ("schema", "a.json"), ("quote", "many")] {
        assert_eq!(offered(Code::Malformed, option, value), 0, "{option}");
    }
}
