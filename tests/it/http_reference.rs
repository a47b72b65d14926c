//! docs/http.md lists exactly what the code has.

use rowgate::model::options::{Accepts, Arity, OPTIONS, word};
use rowgate::model::problem::{Code, Problem};
use rowgate::model::warning::WarningCode;
use rowgate::server::access::KEEP_UPLOAD;
use rowgate::server::http::ROUTES;
use serde_json::json;
use utoipa::PartialSchema;

const PAGE: &str = include_str!("../../docs/http.md");

/// The cells of the table under a heading, without its head.
fn table(heading: &str) -> Vec<Vec<&'static str>> {
    let (_, section) = PAGE.split_once(&format!("\n## {heading}\n")).expect(heading);
    let rows = section.lines().skip_while(|line| !line.starts_with('|')).take_while(|line| line.starts_with('|'));
    rows.skip(2).map(|row| row.split('|').skip(1).map(str::trim).collect()).collect()
}

fn names(table: &[Vec<&'static str>]) -> Vec<&'static str> {
    table.iter().map(|row| row[0].trim_matches('`')).collect()
}

fn variants<T: PartialSchema>() -> Vec<String> {
    serde_json::from_value(json!(T::schema())["enum"].take()).unwrap()
}

#[test]
fn the_routes_are_listed_with_the_actions_that_they_need() {
    let table = table("Routes");
    assert_eq!(names(&table), ROUTES.iter().map(|route| route.name).collect::<Vec<_>>());
    let quoted = |text: &str| text.split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    for (row, route) in table.iter().zip(ROUTES) {
        let mut actions = quoted(&route.need.to_string());
        actions.retain(|word| word != "read_rows");
        assert_eq!(quoted(row[1]), actions, "{}", route.name);
    }
}

#[test]
fn the_options_are_listed_with_their_words() {
    let table = table("Options");
    let all: Vec<_> = OPTIONS.iter().map(|spec| spec.name).chain([KEEP_UPLOAD, "parser.NAME"]).collect();
    assert_eq!(names(&table), all);
    for (row, spec) in table.iter().zip(OPTIONS) {
        assert_eq!(row[1].contains(" list of "), spec.arity == Arity::List, "{}", spec.name);
        if let Accepts::Words(words) = spec.accepts {
            let words: Vec<_> = words.iter().copied().filter(|word| word.starts_with(char::is_alphabetic)).collect();
            assert_eq!(row[1].split('`').skip(1).step_by(2).collect::<Vec<_>>(), words, "{}", spec.name);
        }
    }
}

#[test]
fn the_refusals_are_listed_with_their_statuses() {
    let table = table("Refusals");
    assert_eq!(names(&table), variants::<Code>());
    for (row, name) in table.iter().zip(names(&table)) {
        let problems = [Problem::over_share(""), Problem::new(word(name).unwrap(), "")];
        let own = problems.iter().filter(|problem| problem.code().to_string() == name);
        assert_eq!(row[1], own.map(|problem| problem.status().to_string()).collect::<Vec<_>>().join(", "), "{name}");
    }
}

#[test]
fn the_warnings_are_listed_with_their_kinds() {
    let table = table("Warnings");
    assert_eq!(names(&table), variants::<WarningCode>());
    for (row, name) in table.iter().zip(names(&table)) {
        assert_eq!(row[1] == "shape", word::<WarningCode>(name).unwrap().is_about_shape(), "{name}");
    }
}
