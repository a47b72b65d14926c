//! Rejects: a row or a cell that cannot go into the result, and why.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::value::text::{clip, escape, quoted};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Reject {
    pub row: u32,
    pub column: Option<String>,
    pub value: Option<String>,
    pub code: RejectCode,
    pub message: String,
    /// Where members are joined, the one that has the row.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
}

impl Reject {
    /// How much of a value is repeated, in characters.
    pub const VALUE_LENGTH: usize = 100;
    /// How many rejects a report or a problem document lists.
    pub const LISTED: usize = 100;

    pub fn held_bytes(&self) -> u64 {
        let texts = [self.column.as_ref(), self.value.as_ref(), Some(&self.message), self.member.as_ref()];
        (size_of::<Self>() + texts.into_iter().flatten().map(String::len).sum::<usize>()) as u64
    }

    /// `why` completes "the value …".
    pub fn of_cell(row: u32, column: &str, value: Option<&str>, code: RejectCode, why: &str) -> Self {
        Self::saying(row, column, value, code, &Self::sentence(value, why))
    }

    pub fn sentence(value: Option<&str>, why: &str) -> String {
        format!("the value {}{why}", value.map(|value| quoted(value) + " ").unwrap_or_default())
    }

    pub fn saying(row: u32, column: &str, value: Option<&str>, code: RejectCode, message: &str) -> Self {
        let message = escape(message, 400);
        Self {
            row,
            column: Some(column.into()),
            value: value.map(|value| clip(value, Self::VALUE_LENGTH)),
            code,
            message,
            member: None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RejectCode {
    /// The row has more values than the header has names.
    ExtraValues,
    /// The parser could not read the row.
    BadRow,
    /// The cell is not of its field's type or format. The rest are named after the constraints.
    Type,
    Required,
    Unique,
    PrimaryKey,
    Enum,
    Pattern,
    Minimum,
    Maximum,
    MinLength,
    MaxLength,
    Rule,
}
