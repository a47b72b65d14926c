//! What a module may say besides rows. Unknown notes and keys are ignored; codes come from fixed lists.

use serde::Deserialize;

use crate::limits::Limit;
use crate::problem::{Code, Problem, Result};
use crate::rows::{Type, Unit};
use crate::table::Traits;
use crate::warning::WarningCode;
use crate::wire::Listed;

const MAX_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(tag = "note", rename_all = "snake_case")]
pub enum Note {
    Tables {
        tables: Vec<Listed>,
    },
    Members {
        members: Vec<Listed>,
    },
    Table(Traits),
    Member {
        format: String,
        position: Option<usize>,
    },
    Columns {
        columns: Vec<Declared>,
    },
    ReadAs {
        option: String,
        value: String,
    },
    Warning {
        code: WarningCode,
        message: String,
        row: Option<u32>,
        column: Option<u32>,
    },
    Active {
        feature: String,
    },
    Refusal {
        code: Code,
        message: String,
        row: Option<u32>,
        column: Option<u32>,
        limit: Option<Limit>,
    },
    Decline,
    Panic {
        message: String,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
pub struct Declared {
    pub name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    scale: u8,
}

impl Note {
    pub fn parse(json: &[u8]) -> Result<Self> {
        use {Code as C, Limit as L, WarningCode as W};
        if json.len() > MAX_BYTES {
            return Err(Problem::parser_failed("sent a note of over 1 MiB"));
        }
        let note = serde_json::from_slice(json)
            .map_err(|error| Problem::parser_failed(format_args!("sent a note that is not valid ({error})")))?;
        let is_allowed = match &note {
            Self::Warning { code, .. } => {
                matches!(code, W::BadCell | W::SkippedRows | W::GuessedEncoding | W::OtherTables | W::ExternalReference)
            }
            Self::Refusal { code, limit: Some(limit), .. } => {
                *code == C::LimitExceeded
                    && matches!(limit, L::Entries | L::Nesting | L::Unpacked | L::Rows | L::Columns | L::Cell)
            }
            Self::Refusal { code, .. } => matches!(
                code,
                C::Malformed
                    | C::Empty
                    | C::Encrypted
                    | C::ActiveContent
                    | C::TableNotFound
                    | C::UnsupportedFormat
                    | C::BadRequest
            ),
            _ => true,
        };
        if is_allowed { Ok(note) } else { Err(Problem::parser_failed("used a code that is not open to parsers")) }
    }
}

impl Declared {
    pub fn kind(&self) -> Result<Option<Type>> {
        let precision = if self.scale <= Type::NARROW_DECIMAL { Type::NARROW_DECIMAL } else { Type::WIDE_DECIMAL };
        let timed = [Type::Time, Type::Timestamp, Type::TimestampTz, Type::Duration].map(|kind| kind(Unit::Micros));
        let others = [Type::Bool, Type::Int, Type::Float, Type::Text, Type::Date, Type::Bytes, Type::Json];
        let mut all = others.into_iter().chain(timed).chain([Type::Decimal { precision, scale: self.scale }]);
        let known = |name: &String| {
            all.find(|kind| kind.name() == name && kind.is_valid())
                .ok_or_else(|| Problem::parser_failed("declared an unknown type"))
        };
        self.kind.as_ref().map(known).transpose()
    }
}
