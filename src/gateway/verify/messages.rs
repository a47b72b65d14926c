//! Every field of every message: text is bounded and escaped, and codes come from fixed lists.
//!
//! Each function takes its message apart with a pattern that names every field, and builds a new one. So a field that
//! is added to a message stops the build here until it has a check. A test keeps the rest pattern out of this file.

use std::collections::HashSet;
use std::io::{self, Read};

use serde_json::Value;

use super::{Untrusted, violation};
use crate::model::catalog::{Format, Parser};
use crate::model::column::{Column, MEMBER_NAME, ROW_NUMBER, Type};
use crate::model::limits::Limit;
use crate::model::matching::{FieldMatch, HeaderSample, Matching};
use crate::model::nested::Nested;
use crate::model::options::Options;
use crate::model::problem::{Cause, Code, ModuleFault, Problem, Result};
use crate::model::range::Region;
use crate::model::reject::Reject;
use crate::model::remedy::Remedy;
use crate::model::report::ReadAs;
use crate::model::tidy::{Suggestion, Tidied};
use crate::model::warning::{Warning, Warnings};
use crate::protocol::probe::ProbeOutcome;
use crate::protocol::spawn::Ready;
use crate::protocol::{
    self, Done, Findings, Listed, NamedBlock, Outcome, ParseTask, Part, Refusal, RefusalCause, Summary, Survey,
};
use crate::value::text::{clip, escape};

/// In characters. A message is escaped, since people read it. A name is data, and is only cut short.
pub const MESSAGE_LENGTH: usize = 1000;
pub const NAME_LENGTH: usize = 2000;
/// Room for the suffix that makes a repeated column name unique.
const SUFFIX_BYTES: usize = 16;

/// The options that a parser may report as guessed, besides its own; and those that the table stage may.
const DIALECT: &[&str] = &["encoding", "delimiter", "quote", "escape", "comment", "skip_space", "widths", "header"];
const LAYOUT: &[&str] = &["header", "header_rows", "skip_rows"];
const MARKS: &[&str] = &["decimal", "thousands", "date_order"];
/// Those that a remedy may set besides. None of them widens what a job may do, or reaches anything but the file.
const REMEDIES: &[&str] =
    &["table", "member", "skip_footer", "hidden", "blank_rows", "nulls", "cast", "on_bad_row", "range"];
const LABEL_LENGTH: usize = 200;
const OPTIONS_IN_A_REMEDY: usize = 4;

/// The codes that are a worker's to give, besides those of a limit and of a module's fault.
const WORKER_CODES: &[Code] = &[
    Code::Malformed,
    Code::Empty,
    Code::Encrypted,
    Code::ActiveContent,
    Code::TableNotFound,
    Code::SchemaMismatch,
    Code::UnsupportedFormat,
    Code::BadRequest,
];

/// A worker's last message, checked. Its usage is no more than it was given.
#[derive(Debug)]
pub struct Finish {
    pub conclusion: Conclusion,
    pub fuel: u64,
    pub memory_bytes: u64,
}

#[derive(Debug)]
pub enum Conclusion {
    Read(Findings),
    /// The file is not in the parser's format.
    Declined,
    Refused(Problem),
}

/// A worker sends this before it is given anything, so no upload can have had a say in it.
pub fn read_ready(output: Untrusted<impl Read>) -> io::Result<Ready> {
    protocol::read_json(output.0)
}

/// A worker that probes holds no module and only a dummy upload, and its answers hold no text.
pub fn read_probe_outcome(output: Untrusted<impl Read>) -> io::Result<ProbeOutcome> {
    protocol::read_json(output.0)
}

pub fn read_process_id(output: Untrusted<impl Read>) -> io::Result<i32> {
    protocol::read_json(output.0)
}

/// The name is only looked up, and goes no further.
pub fn format<'p>(name: &str, parser: &'p Parser) -> Result<&'p Format> {
    parser.manifest.format(name).ok_or_else(|| Problem::parser_failed("named a format that its manifest does not list"))
}

pub fn columns(sent: Vec<Column>, task: &ParseTask) -> Result<Vec<Column>> {
    let added = [task.part.as_ref().map(|_| MEMBER_NAME), task.options.row_numbers.then_some(ROW_NUMBER)];
    let (mut names, limits) = (HashSet::<&str>::from_iter(added.into_iter().flatten()), &task.budget.limits);
    let is_sound = sent.iter().all(|Column { name, kind, big_ints: _only_changes_quoting, nested }| {
        let may_nest = *kind == Type::Json && task.options.native_nested && task.options.schema.is_none();
        kind.is_valid()
            && nested.as_ref().is_none_or(|nested| may_nest && nested.is_valid())
            && name.len() <= limits.column_name as usize + SUFFIX_BYTES
            && names.insert(name)
    });
    let parts: usize = sent.iter().map(Column::parts).sum();
    if !is_sound || sent.len() as u64 > limits.columns || parts > Nested::MOST_PARTS {
        return Err(violation("the columns are not valid"));
    }
    Ok(sent)
}

pub fn reject(Reject { row, column, value, code, message, member: _is_the_gateways_to_say }: Reject) -> Reject {
    Reject {
        row,
        column: column.map(|name| clip(&name, NAME_LENGTH)),
        // The worker has cut it already, and has added an ellipsis.
        value: value.map(|value| clip(&value, Reject::VALUE_LENGTH + 1)),
        code,
        message: escape(&message, MESSAGE_LENGTH),
        member: None,
    }
}

/// `width` is the number of the table's columns.
pub fn summary(sent: Summary, width: usize, task: &ParseTask) -> Result<Summary> {
    let Summary {
        read_as,
        columns,
        units,
        labels,
        warnings: sent_warnings,
        matching: sent_matching,
        tidied,
        suggestions,
        blocks,
        is_cover,
        cut_short,
        stated_rows,
        unapplied_edits,
        survey: sent_survey,
    } = sent;
    if cut_short && task.options.preview.is_none() {
        return Err(violation("it stopped early, and no preview was asked for"));
    }
    if !unapplied_edits.is_sorted_by(|a, b| a < b) || unapplied_edits.last() >= Some(&task.options.edits.len()) {
        return Err(violation("it names edits that it was not given"));
    }
    let read_as = guesses(read_as, |name| MARKS.contains(&name) || LAYOUT.contains(&name));
    let columns: Option<Vec<_>> =
        columns.into_iter().map(|read_as| guesses(read_as, |name| MARKS.contains(&name))).collect();
    let are_units_sound = units.is_sorted_by(|a, b| a.0 < b.0) && units.iter().all(|(index, _)| *index < width);
    match (read_as, columns) {
        (Some(read_as), Some(columns)) if columns.len() == width && are_units_sound => Ok(Summary {
            read_as,
            columns,
            units: units.into_iter().map(|(index, unit)| (index, clip(&unit, Tidied::TEXT_LENGTH + 1))).collect(),
            labels: labels.moved((0..width).zip(0..)),
            warnings: warnings(sent_warnings),
            matching: sent_matching.map(matching),
            tidied: tidied.into_iter().take(Tidied::MOST).map(one_tidied).collect(),
            suggestions: suggestions.into_iter().take(Suggestion::MOST).filter_map(suggestion).collect(),
            blocks: blocks.into_iter().filter(|block| block.is_sound()).take(Region::MOST).collect(),
            is_cover,
            cut_short,
            stated_rows,
            unapplied_edits,
            survey: survey(sent_survey, width, task)?,
        }),
        _ => Err(violation("a table's summary is not valid")),
    }
}

/// Its state is not checked, since only a worker that is no more trusted than this one will read it.
fn survey(sent: Option<Survey>, width: usize, task: &ParseTask) -> Result<Option<Survey>> {
    match (sent, matches!(task.part, Some(Part::Survey { earlier: _ }))) {
        (None, false) => Ok(None),
        (Some(Survey { state, is_steady, doubts }), true)
            if state.len() as u64 <= task.budget.limits.survey_bytes() =>
        {
            let doubts = doubts.into_iter().take(width).map(|(member, doubt)| (member, warning(doubt))).collect();
            Ok(Some(Survey { state, is_steady, doubts }))
        }
        _ => Err(violation("a survey is missing, too long or not asked for")),
    }
}

fn matching(Matching { headers, fields }: Matching) -> Matching {
    // The worker has cut each text already, and has added an ellipsis.
    let short = |name: String| clip(&name, Matching::NAME_LENGTH + 1);
    let few = |texts: Vec<String>, length| {
        texts.iter().take(Matching::MOST_EACH).map(|text| clip(text, length + 1)).collect()
    };
    let header = |HeaderSample { name, position, samples }| HeaderSample {
        name: short(name),
        position,
        samples: few(samples, Matching::SAMPLE_LENGTH),
    };
    let field = |FieldMatch { name, header, candidates }| FieldMatch {
        name: short(name),
        header: header.map(short),
        candidates: few(candidates, Matching::NAME_LENGTH),
    };
    Matching {
        headers: headers.into_iter().take(Matching::MOST_ENTRIES).map(header).collect(),
        fields: fields.into_iter().take(Matching::MOST_ENTRIES).map(field).collect(),
    }
}

fn one_tidied(Tidied { step, column, count, row, example, rows, member: _is_the_gateways_to_say }: Tidied) -> Tidied {
    Tidied {
        step,
        column: column.map(|name| clip(&name, NAME_LENGTH)),
        count,
        row,
        example: example.map(|example| clip(&example, Tidied::TEXT_LENGTH + 1)),
        rows: rows.into_iter().take(Tidied::ROWS_LISTED).collect(),
        member: None,
    }
}

/// It may only ask for steps of `tidy`.
fn suggestion(Suggestion { column, message, options }: Suggestion) -> Option<Suggestion> {
    let is_short = options.values().all(|value| value.as_str().is_some_and(|steps| steps.len() <= LABEL_LENGTH));
    let options = is_short.then(|| guesses(options, |name| name == "tidy"))??;
    Some(Suggestion {
        column: column.map(|name| clip(&name, NAME_LENGTH)),
        message: escape(&message, MESSAGE_LENGTH),
        options,
    })
}

pub fn done(Done { outcome, fuel, memory_bytes }: Done, parser: &Parser, task: &ParseTask) -> Result<Finish> {
    let conclusion = match outcome {
        Outcome::Read(sent) => findings(sent, parser).map_or_else(Conclusion::Refused, Conclusion::Read),
        Outcome::Declined => Conclusion::Declined,
        Outcome::Refused(sent) => Conclusion::Refused(refusal(sent)?),
    };
    let fuel = fuel.min(task.fuel + task.budget.earnable_fuel());
    Ok(Finish { conclusion, fuel, memory_bytes: memory_bytes.min(task.budget.limits.memory) })
}

fn refusal(
    Refusal { cause, row, column, remedies: sent, tables, members, position, matching: sent_matching }: Refusal,
) -> Result<Problem> {
    let message = |text: String| escape(&text, MESSAGE_LENGTH);
    let problem = match cause {
        RefusalCause::Plain { code, detail } if WORKER_CODES.contains(&code) => Problem::new(code, message(detail)),
        // The gateway measures these two itself.
        RefusalCause::OverLimit { limit, what } if !matches!(limit, Limit::Upload | Limit::Time) => {
            Problem::over(limit, message(what))
        }
        RefusalCause::Module(fault) => Problem::from(Cause::Module(match fault {
            ModuleFault::Panicked(text) => ModuleFault::Panicked(message(text)),
            ModuleFault::Trapped(text) => ModuleFault::Trapped(message(text)),
            ModuleFault::StackOverflow => ModuleFault::StackOverflow,
            ModuleFault::BrokeAbi(text) => ModuleFault::BrokeAbi(message(text)),
        })),
        _ => return Err(violation("a refusal has a code that is not the worker's to give")),
    };
    let own_option = (problem.code() == Code::ActiveContent).then_some("active");
    let mut problem = problem.at(row, column.map(|name| clip(&name, NAME_LENGTH))).remedies(remedies(sent, own_option));
    problem.tables = Listed::entries(&listing(tables), position);
    problem.members = Listed::entries(&listing(members), position);
    problem.matching = sent_matching.map(|sent| matching(*sent));
    Ok(problem)
}

fn findings(
    Findings { tables, members, regions, read_as, warnings: sent_warnings, suggestions }: Findings,
    parser: &Parser,
) -> Result<Findings> {
    let is_own =
        |name: &str| parser.manifest.options.iter().any(|option| name.strip_prefix("parser.") == Some(&option.name));
    let read_as = guesses(read_as, |name| DIALECT.contains(&name) || is_own(name))
        .ok_or_else(|| Problem::parser_failed("reported a guess that is not one of its options"))?;
    let region = |NamedBlock { name, position, block }| {
        block.is_sound().then(|| NamedBlock { name: clip(&name, Region::NAME_LENGTH), position, block })
    };
    let regions = regions.into_iter().filter_map(region).take(Region::MOST).collect();
    Ok(Findings {
        tables: listing(tables),
        members: listing(members),
        regions,
        read_as,
        warnings: warnings(sent_warnings),
        suggestions: remedies(suggestions, None),
    })
}

fn listing(sent: Vec<Listed>) -> Vec<Listed> {
    sent.into_iter().map(|Listed { name, hidden }| Listed { name: clip(&name, NAME_LENGTH), hidden }).collect()
}

/// Adding them afresh also bounds their number.
fn warnings(sent: Warnings) -> Warnings {
    let mut checked = Warnings::default();
    checked.extend(sent.into_iter().map(warning));
    checked
}

fn warning(sent: Warning) -> Warning {
    let Warning { code, message, count, row, column, member: _is_the_gateways_to_say, remedies: offered } = sent;
    let (message, column) = (escape(&message, MESSAGE_LENGTH), column.map(|name| clip(&name, NAME_LENGTH)));
    Warning { code, message, count, row, column, member: None, remedies: remedies(offered, None) }
}

/// One that could not be sent back is dropped, since a long name in an honest file can cause that.
fn remedies(sent: Vec<Remedy>, own_option: Option<&str>) -> Vec<Remedy> {
    let is_allowed = |name: &str| {
        [DIALECT, LAYOUT, MARKS, REMEDIES].iter().any(|names| names.contains(&name))
            || (name.starts_with("parser.") && name.len() <= LABEL_LENGTH)
            || Some(name) == own_option
    };
    let is_short = |value: &Value| value.as_str().is_none_or(|text| text.len() <= NAME_LENGTH);
    let check = |Remedy { label, options }| {
        let is_small = (1..=OPTIONS_IN_A_REMEDY).contains(&options.len()) && options.values().all(is_short);
        let options = is_small.then(|| guesses(options, is_allowed))??;
        Some(Remedy { label: escape(&label, LABEL_LENGTH), options })
    };
    sent.into_iter().take(Remedy::MOST).filter_map(check).collect()
}

/// Each must be an allowed option, with a value that could be sent back.
fn guesses(mut sent: ReadAs, is_allowed: impl Fn(&str) -> bool) -> Option<ReadAs> {
    for (name, value) in &mut sent {
        let text = match &*value {
            Value::Array(_) | Value::Object(_) => return None,
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        if !is_allowed(name) || Options::from_pairs([(name, &text)]).is_err() {
            return None;
        }
        // A module gives every guess as text, and the report has these as booleans.
        if (name == "skip_space" || name == "header") && text != "auto" {
            *value = Value::Bool(text == "true");
        }
    }
    Some(sent)
}
