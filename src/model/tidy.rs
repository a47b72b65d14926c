//! The steps of `tidy`, and what a report says of them: what they did, or what they would do.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

use crate::value::text::clip;

/// In the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Table,
    Header,
    Footer,
    Merged,
    Empty,
    Text,
    Strings,
    Nulls,
    Amounts,
    Dates,
    Bools,
}

impl Step {
    pub const COUNT: usize = Self::Bools as usize + 1;
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A bit for each step.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Steps(u16);

impl Steps {
    pub const ALL: Self = Self((1 << Step::COUNT) - 1);

    #[inline(always)]
    pub fn has(self, step: Step) -> bool {
        self.0 & 1 << step as u16 != 0
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0 != 0
    }

    pub fn add(&mut self, step: Step) {
        self.0 |= 1 << step as u16;
    }
}

/// What one step did, to one column or to the table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tidied {
    pub step: Step,
    pub column: Option<String>,
    /// Of the cells that it changed, or of the rows, columns or tables that went.
    pub count: u64,
    /// The first that it touched.
    pub row: Option<u32>,
    /// As it was written.
    pub example: Option<String>,
    /// The first hundred that went.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<u32>,
    /// Where members are joined, the one that `row` and `rows` are in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<String>,
}

impl Tidied {
    pub const ROWS_LISTED: usize = 100;
    /// Further columns are counted together, in an entry with no column.
    pub const COLUMNS_PER_STEP: usize = 100;
    pub const MOST: usize = Step::COUNT * (Self::COLUMNS_PER_STEP + 1);
    /// Of an example, and of a column's unit, in characters.
    pub const TEXT_LENGTH: usize = 100;

    pub fn new(step: Step, count: u64) -> Self {
        Self { step, column: None, count, row: None, example: None, rows: Vec::new(), member: None }
    }

    /// For rows that went, of which there is at least one.
    pub fn of_rows(step: Step, mut rows: Vec<u32>, example: &str) -> Self {
        let (count, row) = (rows.len() as u64, rows.first().copied());
        rows.truncate(Self::ROWS_LISTED);
        Self { row, example: Some(clip(example, Self::TEXT_LENGTH)), rows, ..Self::new(step, count) }
    }

    pub fn held_bytes(&self) -> usize {
        let texts = self.column.iter().chain(&self.example).chain(&self.member).map(String::len);
        size_of::<Self>() + size_of_val(&self.rows[..]) + texts.sum::<usize>()
    }
}

/// What `tidy` would do, going by the first rows, or what another `table` would. It quotes no value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Suggestion {
    pub column: Option<String>,
    pub message: String,
    /// To be sent with the options that were sent before.
    #[schema(value_type = Object)]
    pub options: Map<String, Value>,
}

impl Suggestion {
    pub const MOST: usize = 30;

    pub fn new(column: Option<&str>, message: impl fmt::Display, steps: &[Step]) -> Self {
        let steps = steps.iter().map(Step::to_string).collect::<Vec<_>>().join(",");
        let options = Map::from_iter([("tidy".into(), steps.into())]);
        Self { column: column.map(Into::into), message: message.to_string(), options }
    }

    pub fn held_bytes(&self) -> usize {
        const OPTIONS_BYTES: usize = 256;
        size_of::<Self>() + self.message.len() + self.column.as_ref().map_or(0, String::len) + OPTIONS_BYTES
    }
}
