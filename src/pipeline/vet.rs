//! A worker's words are bounded and escaped, and its codes checked, before anyone else sees them.

use std::collections::HashSet;

use serde_json::Value;

use crate::catalog::Parser;
use crate::limits::{Limit, Limits};
use crate::options::Options;
use crate::problem::{Code, Problem, Result};
use crate::report::{ReadAs, Reject};
use crate::rows::{Column, ROW_NUMBER, lie};
use crate::text::{clip, tame};
use crate::warning::{Warning, Warnings};
use crate::wire::{Findings, Summary};

const MESSAGE_LENGTH: usize = 1000;
const NAME_LENGTH: usize = 2000;

const PARSER_GUESSES: &[&str] = &["encoding", "delimiter", "quote", "escape", "comment", "skip_space"];
const MARKS: &[&str] = &["decimal", "thousands", "date_order"];

pub fn columns(columns: &[Column], limits: &Limits, options: &Options) -> Result {
    // Room for the suffix that makes a repeated name unique.
    let longest = limits.column_name as usize + 16;
    let mut names: HashSet<&str> = options.row_numbers.then_some(ROW_NUMBER).into_iter().collect();
    let is_sound = columns
        .iter()
        .all(|column| column.kind.is_valid() && column.name.len() <= longest && names.insert(&column.name));
    if is_sound && columns.len() as u64 <= limits.columns { Ok(()) } else { Err(lie("the columns are not valid")) }
}

pub fn refusal(sent: Problem) -> Result<Problem> {
    use Code as C;
    let is_allowed = match sent.limit {
        Some(limit) => sent.code == C::LimitExceeded && !matches!(limit, Limit::Upload | Limit::Time),
        None => matches!(
            sent.code,
            C::Malformed
                | C::Empty
                | C::Encrypted
                | C::ActiveContent
                | C::TableNotFound
                | C::SchemaMismatch
                | C::UnsupportedFormat
                | C::BadRequest
                | C::ParserFailed
        ),
    };
    if !is_allowed {
        return Err(lie("a refusal has a code that is not the worker's to give"));
    }
    let column = sent.column.as_deref().map(|name| clip(name, NAME_LENGTH));
    let mut problem = Problem::new(sent.code, tame(&sent.detail, MESSAGE_LENGTH)).at(sent.row, column);
    problem.limit = sent.limit;
    Ok(problem)
}

pub fn findings(mut sent: Findings, parser: &Parser) -> Result<Findings> {
    sent.tables.iter_mut().chain(&mut sent.members).for_each(|entry| entry.name = clip(&entry.name, NAME_LENGTH));
    let is_own =
        |name: &str| parser.manifest.options.iter().any(|option| name.strip_prefix("parser.") == Some(&option.name));
    let read_as = guesses(sent.read_as, |name| PARSER_GUESSES.contains(&name) || is_own(name))
        .ok_or_else(|| Problem::parser_failed("reported a guess that is not one of its options"))?;
    Ok(Findings { read_as, warnings: warnings(sent.warnings), ..sent })
}

pub fn summary(sent: Summary, columns: usize) -> Result<Summary> {
    let read_as = guesses(sent.read_as, |name| MARKS.contains(&name) || ["header", "skip_rows"].contains(&name));
    let each: Option<Vec<_>> =
        sent.columns.into_iter().map(|read_as| guesses(read_as, |name| MARKS.contains(&name))).collect();
    match (read_as, each) {
        (Some(read_as), Some(each)) if each.len() == columns => {
            Ok(Summary { read_as, columns: each, warnings: warnings(sent.warnings), ..sent })
        }
        _ => Err(lie("a table's summary is not valid")),
    }
}

pub fn reject(sent: Reject) -> Reject {
    Reject {
        column: sent.column.map(|name| clip(&name, NAME_LENGTH)),
        value: sent.value.map(|value| clip(&value, Reject::VALUE_LENGTH + 1)),
        message: tame(&sent.message, MESSAGE_LENGTH),
        ..sent
    }
}

fn warnings(sent: Warnings) -> Warnings {
    let mut vetted = Warnings::default();
    vetted.extend(sent.into_iter().map(|warning| Warning {
        message: tame(&warning.message, MESSAGE_LENGTH),
        column: warning.column.map(|name| clip(&name, NAME_LENGTH)),
        ..warning
    }));
    vetted
}

/// Each must be an option that could be sent back.
fn guesses(mut sent: ReadAs, is_allowed: impl Fn(&str) -> bool) -> Option<ReadAs> {
    for (name, value) in &mut sent {
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        Options::from_pairs([(name, &text)])
            .ok()
            .filter(|_| is_allowed(name) && !value.is_array() && !value.is_object())?;
        if name == "skip_space" {
            *value = Value::Bool(text == "true");
        }
    }
    Some(sent)
}

#[cfg(test)]
mod tests {
    use serde::de::DeserializeOwned;
    use serde_json::json;

    use super::*;
    use crate::config::Config;
    use crate::rows::Type;

    fn sent<T: DeserializeOwned>(json: Value) -> T {
        serde_json::from_value(json).unwrap()
    }

    fn hostile() -> String {
        format!("\x1b[2J{}", "x".repeat(100_000))
    }

    fn is_tame(message: &str) -> bool {
        message.len() < 2 * MESSAGE_LENGTH && !message.contains('\x1b')
    }

    #[test]
    fn columns_are_few_valid_and_distinct() {
        let limits = Limits { columns: 2, ..Config::default().limits };
        let options = Options { row_numbers: true, ..Options::default() };
        let passes = |names: &[&str], kind| {
            columns(&names.iter().map(|name| Column::new(*name, kind)).collect::<Vec<_>>(), &limits, &options).is_ok()
        };
        assert!(passes(&["a", "b"], Type::Int));
        for names in [&["a", "b", "c"][..], &["a", "a"], &[ROW_NUMBER], &[&hostile()]] {
            assert!(!passes(names, Type::Int));
        }
        for (precision, scale) in [(0, 0), (77, 0), (5, 6)] {
            assert!(!passes(&["a"], Type::Decimal { precision, scale }));
        }
    }

    #[test]
    fn a_refusal_cannot_speak_for_the_gateway() {
        let mut mismatched = Problem::new(Code::Malformed, "");
        mismatched.limit = Some(Limit::Rows);
        let codes = [Code::Unauthorized, Code::Busy, Code::Internal, Code::LimitExceeded];
        let limits = [Limit::Time, Limit::Upload].map(|limit| Problem::over(limit, ""));
        for problem in codes.map(|code| Problem::new(code, "")).into_iter().chain(limits).chain([mismatched]) {
            assert!(refusal(problem).is_err());
        }
        let mut forged = Problem::new(Code::Malformed, hostile()).at(Some(3), Some(hostile()));
        (forged.status, forged.title) = (200, hostile());
        let vetted = refusal(forged).unwrap();
        assert!(vetted.status == 422 && is_tame(&vetted.detail) && vetted.to_json().len() < 5000);
    }

    #[test]
    fn a_summary_fits_its_table_and_guesses_only_real_options() {
        let passes = |read_as: Value, columns: Value| {
            summary(sent(json!({"read_as": read_as, "columns": columns, "warnings": [], "cut_short": false})), 1)
                .is_ok()
        };
        assert!(passes(json!({"header": true}), json!([{"decimal": ","}])));
        assert!(!passes(json!({}), json!([{}, {}])));
        assert!(!passes(json!({}), json!([{"header": true}])));
        assert!(!passes(json!({"active": "ignore"}), json!([{}])));
        assert!(!passes(json!({"skip_rows": "<script>"}), json!([{}])));
    }

    #[test]
    fn findings_and_rejects_are_bounded_and_escaped() {
        let manifest = sent(json!({"name": "p", "version": "1", "formats": [], "options": [{"name": "own"}]}));
        let parser = Parser { manifest, sha256: [0; 32], origin: None, replaces: None };
        let warning = json!({"code": "bad_cell", "message": hostile(), "count": u64::MAX});
        let found = |read_as: Value| {
            let (tables, warnings) = (json!([{"name": hostile()}]), json!([warning, warning]));
            findings(sent(json!({"tables": tables, "members": [], "read_as": read_as, "warnings": warnings})), &parser)
        };
        let vetted = found(json!({"parser.own": "1"})).unwrap();
        assert_eq!(vetted.tables[0].name.chars().count(), NAME_LENGTH + 1);
        assert_eq!(vetted.warnings.iter().map(|warning| is_tame(&warning.message)).collect::<Vec<_>>(), [true]);
        for read_as in [json!({"parser.other": "1"}), json!({"parser.own": ["1"]}), json!({"parser.own": hostile()})] {
            assert!(found(read_as).is_err());
        }
        let vetted = reject(sent(json!({"row": 1, "value": hostile(), "code": "bad_row", "message": hostile()})));
        assert!(is_tame(&vetted.message) && vetted.value.unwrap().len() < 2 * Reject::VALUE_LENGTH);
    }
}
