//! What a module may say besides rows. Unknown notes and keys are ignored; codes come from fixed lists.

use serde::Deserialize;

use crate::model::column::{Type, Unit};
use crate::model::limits::Limit;
use crate::model::nested::Nested;
use crate::model::problem::{Code, Problem, Result};
use crate::model::remedy::Remedy;
use crate::model::warning::WarningCode;
use crate::protocol::{Listed, NamedBlock};
use crate::value::number::{NARROW_DECIMAL, WIDE_DECIMAL};
use crate::worker::table::{Area, Traits};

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
    Regions {
        regions: Vec<NamedBlock>,
    },
    Table(Traits),
    Member {
        format: String,
        position: Option<usize>,
        #[serde(default)]
        matched: bool,
    },
    Columns {
        columns: Vec<Declared>,
    },
    ValueLabels {
        labels: Vec<(String, String)>,
    },
    Areas {
        areas: Vec<Area>,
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
        #[serde(default)]
        remedies: Vec<Remedy>,
    },
    Suggestion(Remedy),
    Active {
        feature: String,
    },
    Refusal {
        code: Code,
        message: String,
        row: Option<u32>,
        column: Option<u32>,
        limit: Option<Limit>,
        #[serde(default)]
        remedies: Vec<Remedy>,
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
    #[serde(default)]
    pub name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    #[serde(default)]
    scale: u8,
    /// Anything but text is ignored, as it was before this key had a meaning.
    #[serde(default)]
    pub label: serde_json::Value,
    /// Of a json column.
    inner: Option<Box<Inner>>,
}

/// What json holds. Its parts are described as columns are, and only a struct's have names.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Inner {
    List(Declared),
    Struct(Vec<Declared>),
    Map([Declared; 2]),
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
                matches!(
                    code,
                    W::BadCell
                        | W::SkippedRows
                        | W::GuessedEncoding
                        | W::OtherTables
                        | W::ExternalReference
                        | W::Assumed
                )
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
    pub fn declared(&self) -> Result<Option<Nested>> {
        // A part with no type, like a column with none, is text if it holds nothing.
        let part = |part: &Self| part.declared().map(|declared| declared.unwrap_or(Nested::Plain(Type::Text)));
        Ok(match (self.kind.as_deref(), self.inner.as_deref()) {
            (Some("float32"), _) => Some(Nested::Float32),
            (Some("json"), Some(Inner::List(item))) => Some(Nested::List(part(item)?.into())),
            (Some("json"), Some(Inner::Map([key, value]))) => Some(Nested::Map([part(key)?, part(value)?].into())),
            (Some("json"), Some(Inner::Struct(fields))) => {
                let fields = fields.iter().map(|field| Ok((field.name.clone(), part(field)?)));
                Some(Nested::Struct(fields.collect::<Result<_>>()?))
            }
            _ => self.kind()?.map(Nested::Plain),
        })
    }

    fn kind(&self) -> Result<Option<Type>> {
        let precision = if self.scale <= NARROW_DECIMAL { NARROW_DECIMAL } else { WIDE_DECIMAL };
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
