//! A request's options: the same names as `?skip_rows=2` and as `--skip-rows 2`.

mod list;

use std::collections::{BTreeMap, HashSet};

use serde::de::DeserializeOwned;
use serde::de::value::{Error as WordError, StrDeserializer};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::list::{Accepts, Arity, OPTIONS, SetBy, Spec};
use super::column::ROW_NUMBER;
use super::edit::Edit;
use super::limits::Limits;
use super::problem::{Code, Problem, Result};
use super::schema::Schema;
use super::tidy::Steps;
use super::warning::WarningCode;
use crate::value::marks::{DecimalMark, Marks, Thousands};
use crate::value::text::{listed, quoted};

/// `None` means "work it out".
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub output: Option<Output>,
    pub filename: Option<String>,
    pub format: Option<String>,
    pub table: Option<String>,
    pub member: Vec<String>,
    /// A block of cells, or a region's name.
    pub range: Option<String>,
    pub header: Option<bool>,
    pub header_rows: Option<u32>,
    pub skip_rows: Option<u32>,
    pub skip_footer: u32,
    /// What to do with rows and columns that the file hides, and with blank rows in a table of one column.
    pub hidden: Option<Treatment>,
    pub blank_rows: Option<Treatment>,
    pub dialect: Dialect,
    pub parser: BTreeMap<String, String>,
    pub marks: Marks,
    pub nulls: Vec<String>,
    pub as_text: bool,
    pub tidy: Steps,
    /// The parser gives labels in place of codes.
    pub labels: bool,
    pub flatten: bool,
    pub native_nested: bool,
    pub profile: bool,
    pub cross_check: bool,
    /// A column's name in the result, and the type that it must have.
    pub cast: Vec<(String, CastType)>,
    /// The `schema` option as it was given. Each front end finds what it names, and calls [`Options::set_schema`].
    #[serde(skip)]
    pub schema_source: Option<String>,
    pub schema: Option<Schema>,
    /// A header, and the field that it feeds. With no field, it feeds none, whatever its name.
    pub map: Vec<(String, String)>,
    pub columns: Vec<String>,
    pub skip_bad_rows: bool,
    pub max_bad_rows: Option<u64>,
    pub fail_on_any: bool,
    pub fail_on_shape: bool,
    pub fail_on: Vec<WarningCode>,
    pub ignore_active: bool,
    pub limit: Option<u64>,
    pub preview: Option<u64>,
    pub keep_formulas: bool,
    pub row_numbers: bool,
    pub big_ints_as_strings: bool,
    /// They come beside the options, and each front end calls [`Options::set_edits`].
    pub edits: Vec<Edit>,
    /// A person is to look the rows over. They are also sent as written, and neither a bad row nor an edit that matches
    /// nothing refuses the file. No caller can set it.
    pub for_review: bool,
}

/// How delimited text is written. These go to the parser as they are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Dialect {
    pub encoding: Option<String>,
    pub delimiter: Option<String>,
    pub quote: Option<String>,
    pub escape: Option<String>,
    pub comment: Option<String>,
    pub skip_space: Option<bool>,
    pub widths: Option<Vec<u32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Treatment {
    Keep,
    Skip,
}

/// The types of a result, also under the names that a schema has for them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CastType {
    #[serde(alias = "string")]
    Text,
    #[serde(alias = "boolean")]
    Bool,
    #[serde(alias = "integer")]
    Int,
    #[serde(alias = "number")]
    Float,
    Decimal,
    Date,
    Time,
    #[serde(alias = "datetime")]
    Timestamp,
    TimestampTz,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    #[default]
    Json,
    Ndjson,
    Csv,
    Arrow,
    Parquet,
    Schema,
    Xlsx,
}

impl Output {
    pub const ALL: [Self; 7] =
        [Self::Json, Self::Ndjson, Self::Csv, Self::Arrow, Self::Parquet, Self::Schema, Self::Xlsx];

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Ndjson => "application/x-ndjson",
            Self::Csv => "text/csv; charset=utf-8",
            Self::Arrow => "application/vnd.apache.arrow.stream",
            Self::Parquet => "application/vnd.apache.parquet",
            Self::Schema => "application/vnd.tableschema+json",
            Self::Xlsx => "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        }
    }

    /// The usual one first.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Self::Json => &["json"],
            Self::Ndjson => &["ndjson", "jsonl"],
            Self::Csv => &["csv"],
            Self::Arrow => &["arrow", "arrows"],
            Self::Parquet => &["parquet"],
            Self::Schema => &["schema.json"],
            Self::Xlsx => &["xlsx"],
        }
    }
}

impl Options {
    pub const MAX_VALUES: usize = 20_000;
    const MAX_MAPPED: usize = 1000;
    const MAX_HEADER_ROWS: u32 = 100;
    const MAX_VALUE_BYTES: usize = 4096;

    pub fn from_pairs<N: AsRef<str>, V: AsRef<str>>(pairs: impl IntoIterator<Item = (N, V)>) -> Result<Self> {
        let mut options = Self::default();
        let mut seen = HashSet::new();
        for (index, (name, value)) in pairs.into_iter().enumerate() {
            let (name, value) = (name.as_ref(), value.as_ref());
            if index == Self::MAX_VALUES || value.len() > Self::MAX_VALUE_BYTES {
                return Err(Problem::bad_request(format_args!("option {} is too long; send less", quoted(name))));
            }
            let repeats = match name.strip_prefix("parser.") {
                Some(own) => {
                    options.parser.insert(own.into(), value.into());
                    false
                }
                None => options.set(name, value)?.arity == Arity::List,
            };
            if !repeats && !seen.insert(name.to_owned()) {
                return Err(Problem::bad_request(format_args!("option {} is given twice; keep one", quoted(name))));
            }
        }
        options.check_together()?;
        Ok(options)
    }

    /// For one more option, after [`Options::from_pairs`] has checked the others together.
    pub fn set(&mut self, name: &str, value: &str) -> Result<&'static Spec> {
        if name == "edits" {
            return Err(Problem::bad_request("`edits` are no option here; send them as a part of a multipart body"));
        }
        let Some(spec) = Spec::named(name) else {
            let known: Vec<_> = OPTIONS.iter().map(|spec| spec.name).collect();
            return Err(Problem::bad_request(format_args!(
                "there is no option {}; the options are {}",
                quoted(name),
                known.join(", ")
            )));
        };
        if (spec.set)(self, value).is_none() {
            let (value, wanted) = (quoted(value), spec.values);
            return Err(Problem::bad_request(format_args!("option `{name}` cannot be {value}; give {wanted}")));
        }
        Ok(spec)
    }

    fn check_together(&self) -> Result {
        use {DecimalMark as D, Thousands as T};
        let Dialect { delimiter, quote, widths, .. } = &self.dialect;
        match (self.marks.decimal, self.marks.thousands) {
            (Some(D::Dot), Some(T::Dot)) | (Some(D::Comma), Some(T::Comma)) => {
                Err(Problem::bad_request("`decimal` and `thousands` are the same mark; change one"))
            }
            _ if delimiter == quote && delimiter.as_ref().is_some_and(|delimiter| delimiter != "none") => {
                Err(Problem::bad_request("`delimiter` and `quote` are the same character; change one"))
            }
            _ if widths.is_some() && delimiter.as_ref().is_some_and(|delimiter| delimiter != "fixed") => {
                Err(Problem::bad_request("`widths` is only for a `delimiter` of fixed; leave one out"))
            }
            _ if self.header.zip(self.header_rows).is_some_and(|(has_header, rows)| has_header != (rows > 0)) => {
                Err(Problem::bad_request("`header` and `header_rows` disagree; leave one out"))
            }
            _ if self.header_rows.is_some_and(|rows| rows > Self::MAX_HEADER_ROWS) => Err(Problem::bad_request(
                format_args!("`header_rows` is over {}; use `skip_rows` for titles", Self::MAX_HEADER_ROWS),
            )),
            _ => Ok(()),
        }
    }

    /// Whether the table has a header, if the uploader has said.
    pub fn has_header(&self) -> Option<bool> {
        self.header.or(self.header_rows.map(|rows| rows > 0))
    }

    /// Call it once, with or without a schema.
    pub fn set_schema(&mut self, schema: Option<Schema>, limits: &Limits) -> Result {
        self.check_against(schema.as_ref(), limits).map_err(Problem::bad_request)?;
        self.schema = schema.map(|schema| schema.with_options(self));
        Ok(())
    }

    pub fn set_edits(&mut self, json: &[u8], limits: &Limits) -> Result {
        self.edits = super::edit::parse(json, limits)?;
        if self.wants_all_tables() && !self.edits.is_empty() {
            return Err(Problem::bad_request("`edits` are for one table; name it in `table`"));
        }
        Ok(())
    }

    fn check_against(&self, schema: Option<&Schema>, limits: &Limits) -> Result<(), String> {
        let fields = schema.map_or(&[][..], |schema| &schema.fields);
        let names: HashSet<_> = fields.iter().map(|field| field.name.as_str()).collect();
        let has = |name: &str| names.contains(name);
        let is_a_target = |field: &str| has(field) || (field.is_empty() && schema.is_some());
        if let Some((_, field)) = self.map.iter().take(Self::MAX_MAPPED).find(|(_, field)| !is_a_target(field)) {
            return Err(format!("`map` names {}, which is no field of a `schema`", quoted(field)));
        }
        if self.map.len() > Self::MAX_MAPPED {
            return Err(format!("`map` is given over {} times; use `aliases` in the schema", Self::MAX_MAPPED));
        }
        if schema.is_some() && self.as_text {
            return Err("`types` is text, and a `schema` sets the types; leave one out".into());
        }
        if schema.is_some() && !self.cast.is_empty() {
            return Err("`cast` is given, and a `schema` sets the types; leave one out".into());
        }
        if self.row_numbers && has(ROW_NUMBER) {
            return Err(format!("the schema has a field {ROW_NUMBER}; rename it, or leave out `row_numbers`"));
        }
        if fields.len() as u64 > limits.columns
            || fields.iter().any(|field| field.name.len() as u64 > limits.column_name)
        {
            return Err("the schema has more fields than --max-columns, or a name longer than --max-column-name".into());
        }
        Ok(())
    }

    pub fn wants_all_tables(&self) -> bool {
        self.table.as_deref() == Some("*")
    }

    /// A `cast` that nothing took up must not pass for one that was honoured. An empty list of records has no columns.
    pub fn check_casts<'n>(&self, columns: impl ExactSizeIterator<Item = &'n str> + Clone) -> Result {
        let known: HashSet<_> = columns.clone().collect();
        let unknown = self.cast.iter().map(|(name, _)| name).find(|name| !known.contains(name.as_str()));
        let Some(name) = unknown.filter(|_| !known.is_empty()) else { return Ok(()) };
        let detail = format!("`cast` names {}, but the table has {}", quoted(name), listed(columns));
        Err(Problem::new(Code::SchemaMismatch, detail).at(None, Some(name.clone())))
    }

    pub fn fails_on(&self, code: WarningCode) -> bool {
        self.fail_on_any || self.fail_on.contains(&code) || (self.fail_on_shape && code.is_about_shape())
    }
}

/// An enum's variant, by the name that it has in JSON.
pub fn word<T: DeserializeOwned>(text: &str) -> Option<T> {
    T::deserialize(StrDeserializer::<WordError>::new(text)).ok()
}
