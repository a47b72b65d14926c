//! Frictionless Table Schema: the columns, types and constraints that an application expects.
//!
//! The table stage matches headers and [casts](Field::cast) cells. The gateway then enforces columns, types
//! and constraints itself, so they hold whatever a worker sends.

mod cast;
pub mod cleaning;
pub mod constraint;
pub mod fingerprint;
pub mod keys;
mod parse;
pub mod pattern;
mod rounding;
pub mod rules;
mod spelling;
mod temporal;
mod units;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::cast::Why;
pub use self::parse::text;
use self::rules::Rule;
use super::column::{Type, Unit};
use super::options::Options;
use super::problem::Problem;
use crate::value::marks::DateOrder;
use crate::value::text::{escape, without_accents};

pub const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub fields: Vec<Field>,
    /// For each field that has none of its own.
    pub missing_values: Vec<String>,
    /// Indexes into `fields`.
    pub primary_key: Vec<usize>,
    pub unique_keys: Vec<Vec<usize>>,
    pub rules: Vec<Rule>,
    pub min_rows: u64,
    pub fields_match: Option<FieldsMatch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldsMatch {
    /// The same columns in the same order.
    Exact,
    /// The same columns.
    Equal,
    /// The file has every field, and may have more.
    Subset,
    /// The file has only fields, and may lack some.
    Superset,
    /// The file has at least one field.
    Partial,
}

/// Unknown keywords are refused, since ignoring one would promise a check that is not made.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Field {
    pub name: String,
    pub title: Option<String>,
    pub aliases: Vec<String>,
    #[serde(rename = "type")]
    pub kind: FieldType,
    pub format: Option<String>,
    pub missing_values: Option<Vec<String>>,
    pub true_values: Option<Vec<String>>,
    pub false_values: Option<Vec<String>>,
    pub decimal_char: Option<char>,
    pub group_char: Option<String>,
    pub bare_number: Option<bool>,
    pub precision: Option<u8>,
    pub scale: Option<u8>,
    pub date_order: Option<DateOrder>,
    /// Whether a datetime has an offset. If it is not given, the file's first values decide.
    pub zoned: Option<bool>,
    /// Whether a number with more places than `scale` is rounded.
    pub round: bool,
    pub default: Option<Value>,
    /// For each value, its other spellings.
    pub synonyms: BTreeMap<String, Vec<String>>,
    /// A good value, for a reject's message.
    pub example: Option<String>,
    pub constraints: Constraints,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FieldType {
    #[default]
    String,
    Integer,
    Number,
    Boolean,
    Date,
    Time,
    Datetime,
    Duration,
    Year,
    Object,
    Array,
    Any,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Constraints {
    pub required: bool,
    pub unique: bool,
    #[serde(rename = "enum")]
    pub one_of: Option<Vec<Value>>,
    pub pattern: Option<String>,
    pub minimum: Option<Value>,
    pub maximum: Option<Value>,
    pub exclusive_minimum: Option<Value>,
    pub exclusive_maximum: Option<Value>,
    pub min_length: Option<u64>,
    pub max_length: Option<u64>,
}

impl Schema {
    /// The request's options stand in for what a field leaves open.
    pub fn with_options(mut self, options: &Options) -> Self {
        let mark = |mark: Value| mark.as_str().filter(|mark| *mark != "none").map(String::from);
        let (decimal, thousands) =
            (mark(serde_json::json!(options.marks.decimal)), mark(serde_json::json!(options.marks.thousands)));
        for field in &mut self.fields {
            field.date_order = field.date_order.or(options.marks.date_order);
            if field.decimal_char.is_none() && field.group_char.is_none() {
                let implied = (thousands.as_deref() == Some(".")).then_some(',');
                field.decimal_char = decimal.as_ref().and_then(|mark| mark.chars().next()).or(implied);
                field.group_char.clone_from(&thousands);
            }
        }
        self
    }
}

impl Field {
    /// `zoned` is for a datetime that leaves it open.
    pub fn result_type(&self, zoned: bool) -> Type {
        match (self.kind, self.precision) {
            (FieldType::Any, _) if self.format.as_deref() == Some("json") => Type::Json,
            (FieldType::String | FieldType::Any, _) => Type::Text,
            (FieldType::Integer | FieldType::Year, _) => Type::Int,
            (FieldType::Number, None) => Type::Float,
            (FieldType::Number, Some(precision)) => Type::Decimal { precision, scale: self.scale.unwrap_or(0) },
            (FieldType::Boolean, _) => Type::Bool,
            (FieldType::Date, _) => Type::Date,
            (FieldType::Time, _) => Type::Time(Unit::Micros),
            (FieldType::Datetime, _) if self.zoned.unwrap_or(zoned) => Type::TimestampTz(Unit::Micros),
            (FieldType::Datetime, _) => Type::Timestamp(Unit::Micros),
            (FieldType::Duration, _) => Type::Duration(Unit::Micros),
            (FieldType::Object | FieldType::Array, _) => Type::Json,
        }
    }

    /// A `format` that is a strftime pattern.
    pub fn time_pattern(&self) -> Option<&str> {
        let format = self.format.as_deref().filter(|format| format.contains('%'))?;
        Some(format.strip_prefix("fmt:").unwrap_or(format))
    }
}

/// `flaw` gives the cause and the remedy.
pub fn unusable(flaw: &str) -> Problem {
    Problem::bad_request(format_args!("the schema cannot be used: {}", escape(flaw, 600)))
}

/// What is left of a name when case, spaces, hyphens and underscores do not count.
pub fn loose(name: &str) -> String {
    name.chars().filter(|c| !c.is_whitespace() && !"_-\u{feff}".contains(*c)).flat_map(char::to_lowercase).collect()
}

/// What is left when accents and punctuation do not count either: `invoiceno` of `Invoice No.`.
pub fn bare(name: &str) -> String {
    without_accents(name).chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
