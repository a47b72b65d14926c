//! A schema's `rules`, which hold between the fields of one row. They are data, and have no expression language.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::constraint::scalar;
use super::parse::index_of;
use super::{Field, FieldType};
use crate::value::text::quoted;

/// Each `check`, and each field in a `when`, is paid for in every row.
const MOST_TESTS: usize = 100;
/// In characters.
const LONGEST_MESSAGE: usize = 300;

/// A rule as a schema has it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Written {
    check: Option<(String, Comparison, String)>,
    require: Option<String>,
    #[serde(default)]
    when: BTreeMap<String, Value>,
    message: Option<String>,
}

/// Fields are given by their indexes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rule {
    /// The field that a reject is about.
    pub field: usize,
    pub demand: Demand,
    /// The rule holds only in rows where each of these fields has one of its values.
    pub when: Vec<(usize, Vec<Value>)>,
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Demand {
    /// It stands so to this other field, unless either is null.
    Compare(Comparison, usize),
    Require,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Comparison {
    #[serde(rename = "<")]
    Less,
    #[serde(rename = "<=")]
    AtMost,
    #[serde(rename = "=", alias = "==")]
    Equal,
    #[serde(rename = "!=")]
    Unequal,
    #[serde(rename = ">=")]
    AtLeast,
    #[serde(rename = ">")]
    Greater,
}

impl Comparison {
    /// `order` is `None` for NaN, which is only ever unequal.
    pub fn holds(self, order: Option<Ordering>) -> bool {
        order.map_or(self == Self::Unequal, |order| match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        })
    }

    /// Completes "must be … the other field".
    pub fn in_words(self, kind: FieldType) -> &'static str {
        let is_a_moment = matches!(kind, FieldType::Date | FieldType::Time | FieldType::Datetime | FieldType::Year);
        let [of_amounts, of_moments] = match self {
            Self::Less => ["less than", "before"],
            Self::AtMost => ["at most", "no later than"],
            Self::Equal => ["the same as"; 2],
            Self::Unequal => ["other than"; 2],
            Self::AtLeast => ["at least", "no earlier than"],
            Self::Greater => ["more than", "after"],
        };
        if is_a_moment { of_moments } else { of_amounts }
    }
}

pub fn read(written: Vec<Written>, fields: &[Field]) -> Result<Vec<Rule>, String> {
    if written
        .iter()
        .map(|rule| rule.when.len() + usize::from(rule.check.is_some() || rule.when.is_empty()))
        .sum::<usize>()
        > MOST_TESTS
    {
        return Err(format!("`rules` has over {MOST_TESTS} checks and conditions"));
    }
    let rule =
        |(written, number): (Written, usize)| written.read(fields).map_err(|flaw| format!("in rule {number}, {flaw}"));
    written.into_iter().zip(1..).map(rule).collect()
}

impl Written {
    fn read(self, fields: &[Field]) -> Result<Rule, String> {
        let (field, demand) = match (&self.check, &self.require) {
            (Some((left, comparison, right)), None) => {
                let (field, other) = (index_of(left, "check", fields)?, index_of(right, "check", fields)?);
                let is_number = |index: usize| fields[index].result_type(false).is_number();
                if fields[field].result_type(false) != fields[other].result_type(false)
                    && !(is_number(field) && is_number(other))
                {
                    return Err(format!(
                        "{} and {} cannot be compared; give them one type",
                        quoted(left),
                        quoted(right)
                    ));
                }
                (field, Demand::Compare(*comparison, other))
            }
            (None, Some(name)) if !self.when.is_empty() => (index_of(name, "require", fields)?, Demand::Require),
            _ => return Err("there must be either a `check`, or a `require` with a `when`".into()),
        };
        if self.message.as_ref().is_some_and(|message| message.chars().count() > LONGEST_MESSAGE) {
            return Err(format!("the `message` has over {LONGEST_MESSAGE} characters"));
        }
        let condition = |(name, values): (String, Value)| {
            let index = index_of(&name, "when", fields)?;
            let values = if let Value::Array(values) = values { values } else { vec![values] };
            if values.is_empty() || values.contains(&Value::Null) {
                return Err(format!("`when` must give {} at least one value, and no null", quoted(&name)));
            }
            values.iter().try_for_each(|value| scalar(&fields[index], "when", value).map(drop))?;
            Ok((index, values))
        };
        let when = self.when.into_iter().map(condition).collect::<Result<_, String>>()?;
        Ok(Rule { field, demand, when, message: self.message })
    }
}
