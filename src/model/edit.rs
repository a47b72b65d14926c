//! Edits: changes to a table's cells and rows, which a worker applies in order before it types them.

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::limits::Limits;
use super::problem::{Problem, Result};
use crate::value::text::{clip, escape, grouped, quoted};

pub const MAX_BYTES: usize = 1 << 20;
pub const MOST_EDITS: usize = 10_000;

/// `row` is the number that the file's author sees, and `column` is a name in the result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Edit {
    Set {
        row: u32,
        column: String,
        value: NewValue,
    },
    Drop {
        row: u32,
    },
    /// `from` is a cell's whole text.
    Replace {
        column: String,
        from: String,
        to: NewValue,
    },
}

/// Text is read as a field of a CSV is. A number or a boolean is read as in JSON, whatever marks the file uses.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum NewValue {
    Null,
    Text(String),
    /// With the digits that were sent.
    Number(String),
    Bool(bool),
}

/// An edit as it is sent, before its members have been checked together.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sent<'a> {
    row: Option<u32>,
    column: Option<String>,
    drop: Option<bool>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    value: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    from: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    to: Option<&'a RawValue>,
}

/// A null empties a cell, so it must be told from a member that is left out.
fn even_null<'d, D: Deserializer<'d>>(deserializer: D) -> Result<Option<&'d RawValue>, D::Error> {
    Deserialize::deserialize(deserializer).map(Some)
}

pub fn parse(json: &[u8], limits: &Limits) -> Result<Vec<Edit>> {
    read(json, limits).map_err(|flaw| unusable(&flaw))
}

/// The bytes of a list of edits as text, to keep.
pub fn text(json: Vec<u8>) -> Result<String> {
    String::from_utf8(json).map_err(|_| unusable("they are not UTF-8"))
}

fn unusable(flaw: &str) -> Problem {
    Problem::bad_request(format_args!("the `edits` cannot be used: {}", escape(flaw, 400)))
}

fn read(json: &[u8], limits: &Limits) -> Result<Vec<Edit>, String> {
    const REMEDY: &str = "mend the file itself, or replace a value throughout its column";
    if json.len() > MAX_BYTES {
        return Err(format!("they are over {} MiB; {REMEDY}", MAX_BYTES >> 20));
    }
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    let each: Vec<&RawValue> = serde_json::from_slice(json).map_err(|error| format!("send a JSON list ({error})"))?;
    if each.len() > MOST_EDITS {
        return Err(format!("there are over {}; {REMEDY}", grouped(MOST_EDITS as u64)));
    }
    let one = |(json, number)| read_one(json, limits).map_err(|flaw| format!("edit {number} {flaw}"));
    each.into_iter().zip(1..).map(one).collect()
}

fn read_one(json: &RawValue, limits: &Limits) -> Result<Edit, String> {
    const FORMS: &str = r#"give {row, column, value}, {row, "drop": true} or {column, from, to}"#;
    // serde would take a list for a struct too.
    if !json.get().starts_with('{') {
        return Err(format!("is no object; {FORMS}"));
    }
    let sent = serde_json::from_str(json.get()).map_err(|error| format!("is not valid ({error}); {FORMS}"))?;
    let value = |json| NewValue::read(json, limits);
    Ok(match sent {
        Sent { row: Some(row), column: Some(column), value: Some(new), drop: None, from: None, to: None } => {
            Edit::Set { row, column, value: value(new)? }
        }
        Sent { row: Some(row), drop: Some(true), column: None, value: None, from: None, to: None } => {
            Edit::Drop { row }
        }
        Sent { column: Some(column), from: Some(from), to: Some(to), row: None, drop: None, value: None } => {
            Edit::Replace { column, from: value(from)?.text().into(), to: value(to)? }
        }
        _ => return Err(format!("has the wrong members; {FORMS}")),
    })
}

impl NewValue {
    fn read(json: &RawValue, limits: &Limits) -> Result<Self, String> {
        let value = match json.get() {
            "null" => Self::Null,
            word @ ("true" | "false") => Self::Bool(word == "true"),
            text if text.starts_with(['[', '{']) => return Err("has a list or an object for a value; give text".into()),
            text if text.starts_with('"') => {
                Self::Text(serde_json::from_str(text).map_err(|error| format!("has text that is not valid ({error})"))?)
            }
            number => Self::Number(number.into()),
        };
        if value.text().len() as u64 > limits.cell {
            return Err("has a value that is longer than --max-cell; shorten it".into());
        }
        Ok(value)
    }

    /// As a review shows it, and as a later replacement finds it.
    pub fn text(&self) -> &str {
        match self {
            Self::Null => "",
            Self::Text(text) | Self::Number(text) => text,
            Self::Bool(true) => "true",
            Self::Bool(false) => "false",
        }
    }

    fn to_json(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Text(text) => text.as_str().into(),
            Self::Number(digits) => digits.parse().unwrap_or_else(|_| digits.as_str().into()),
            Self::Bool(value) => (*value).into(),
        }
    }
}

impl Edit {
    /// In the form in which it is sent.
    pub fn to_json(&self) -> Value {
        match self {
            Self::Set { row, column, value } => json!({"row": row, "column": column, "value": value.to_json()}),
            Self::Drop { row } => json!({"row": row, "drop": true}),
            Self::Replace { column, from, to } => json!({"column": column, "from": from, "to": to.to_json()}),
        }
    }
}

/// An edit that nothing took up must not pass for one that was made. `unapplied` are indexes into `edits`.
pub fn check_applied(edits: &[Edit], unapplied: &[usize]) -> Result {
    let Some(&first) = unapplied.first() else { return Ok(()) };
    let (row, column, wanted) = match &edits[first] {
        Edit::Set { row, column, .. } => (
            Some(*row),
            Some(column),
            format!("a cell in row {} and column {}", grouped((*row).into()), quoted(column)),
        ),
        Edit::Drop { row } => (Some(*row), None, format!("a row {}", grouped((*row).into()))),
        Edit::Replace { column, from, .. } => {
            (None, Some(column), format!("the value {} in a column {}", quoted(from), quoted(column)))
        }
    };
    let problem = Problem::bad_request(format_args!(
        "{} of the `edits` matched nothing: the table lacks {wanted}, which edit {} names. Give a row's number in the \
         file and a column's name in the result; the header is no row, and a row that cannot be read can only be dropped",
        grouped(unapplied.len() as u64),
        first + 1
    ));
    Err(problem.at(row, column.map(|name| clip(name, 1000))))
}
