//! What a parser tells rowgate besides rows.

use std::fmt;

use serde::Serialize;

use crate::error::clip;
use crate::{Area, Region, Remedy};

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "note", rename_all = "snake_case")]
pub(crate) enum Note {
    Tables {
        tables: Vec<Entry>,
    },
    Members {
        members: Vec<Entry>,
    },
    Regions {
        regions: Vec<Region>,
    },
    Table(Table),
    Member {
        format: String,
        position: Option<usize>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        matched: bool,
    },
    Columns {
        columns: Vec<Column>,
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
    Warning(Warning),
    Suggestion(Remedy),
    Active {
        feature: String,
    },
    #[cfg(target_arch = "wasm32")]
    Refusal(crate::Refusal),
    #[cfg(target_arch = "wasm32")]
    Decline,
    #[cfg(target_arch = "wasm32")]
    Panic {
        message: String,
    },
}

/// A table or archive member that the uploader can choose.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its name in the file.
    pub name: String,
    /// Whether the file's author hid it.
    pub hidden: bool,
}

impl Entry {
    /// A visible entry.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), hidden: false }
    }

    /// Marks the entry as hidden, or not.
    #[must_use]
    pub fn hidden(self, hidden: bool) -> Self {
        Self { hidden, ..self }
    }
}

/// How rowgate should treat a table's cells. It stands in for knowledge of the format.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Table {
    pub(crate) format: String,
    layout: &'static str,
    pub(crate) position: Option<usize>,
    ragged: bool,
    iso_strings: bool,
    whole_floats: bool,
    row_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delimiter: Option<String>,
}

impl Table {
    /// Rows as a person laid them out: rowgate looks for titles and a header, and empty text is null.
    /// `format` is one of the manifest's formats.
    pub fn grid(format: &str) -> Self {
        Self {
            format: format.into(),
            layout: "grid",
            position: None,
            ragged: false,
            iso_strings: false,
            whole_floats: false,
            row_count: None,
            delimiter: None,
        }
    }

    /// Every row is a record, under the columns given to [`TableWriter::add_column`](crate::TableWriter::add_column).
    pub fn records(format: &str) -> Self {
        Self { layout: "records", ..Self::grid(format) }
    }

    /// Says which of the listed tables this is, by its index in the list.
    #[must_use]
    pub fn index(self, index: usize) -> Self {
        Self { position: Some(index + 1), ..self }
    }

    /// Rows of a grid may have any length, as in a sheet: a short one is normal, and a long one widens the table.
    #[must_use]
    pub fn ragged(self) -> Self {
        Self { ragged: true, ..self }
    }

    /// A column of strings that are all ISO 8601 dates or timestamps takes that type, as in JSON.
    #[must_use]
    pub fn iso_strings(self) -> Self {
        Self { iso_strings: true, ..self }
    }

    /// A column of floats that are all whole is int, as in a sheet.
    #[must_use]
    pub fn whole_floats(self) -> Self {
        Self { whole_floats: true, ..self }
    }

    /// The number of rows, where the format states it. A preview reports it.
    #[must_use]
    pub fn row_count(self, rows: u64) -> Self {
        Self { row_count: Some(rows), ..self }
    }

    /// What stood between the fields. It is evidence of the file's locale: with `;`, decimal commas are likely.
    #[must_use]
    pub fn delimiter(self, delimiter: &str) -> Self {
        Self { delimiter: Some(clip(delimiter)), ..self }
    }
}

/// A column of a table of records.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Column {
    /// Its name in the file.
    pub name: String,
    /// The type that the format declares.
    #[serde(flatten)]
    pub declared: Option<ColumnType>,
    /// What the file says that it holds, such as a survey's question.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// What its json holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inner: Option<Box<Inner>>,
}

impl Column {
    /// A column whose cells decide its type.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), declared: None, label: None, inner: None }
    }

    /// Declares the type, which then holds even if every cell is null.
    #[must_use]
    pub fn of_type(self, declared: ColumnType) -> Self {
        Self { declared: Some(declared), ..self }
    }

    /// Declares json with these inner types, which `flatten` and `nested=native` keep. Its cells are still JSON text,
    /// spelt as rowgate's own output is. It matters only under [`Options::inner_types`](crate::Options::inner_types).
    #[must_use]
    pub fn holding(self, mut inner: Inner) -> Self {
        inner.cut_below(Inner::MAX_DEPTH);
        Self { inner: Some(inner.into()), ..self.of_type(ColumnType::Json) }
    }

    /// Gives it a label for the report. An empty one is none.
    #[must_use]
    pub fn label(self, label: &str) -> Self {
        Self { label: (!label.is_empty()).then(|| clip(label)), ..self }
    }
}

/// The parts of a nested value. Each is described as a column is, and only a struct's need names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Inner {
    /// A JSON array.
    List(Column),
    /// A JSON object with these members.
    Struct(Vec<Column>),
    /// Keys and values: a JSON object if the keys are text, and otherwise an array of `{key, value}`.
    Map(Column, Column),
}

impl Inner {
    /// Whatever lies inside more lists, structs and maps than this stays json.
    pub const MAX_DEPTH: usize = 16;

    fn cut_below(&mut self, depth: usize) {
        let cut = |part: &mut Column| match &mut part.inner {
            Some(inner) if depth > 1 => inner.cut_below(depth - 1),
            inner => *inner = None,
        };
        match self {
            Self::List(item) => cut(item),
            Self::Struct(fields) => fields.iter_mut().for_each(cut),
            Self::Map(key, value) => [key, value].into_iter().for_each(cut),
        }
    }
}

/// The types of rowgate's results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ColumnType {
    Bool,
    Int,
    Float,
    /// Only for a part of an [`Inner`].
    Float32,
    Decimal {
        scale: u8,
    },
    Text,
    Date,
    Time,
    Timestamp,
    TimestampTz,
    Duration,
    Bytes,
    Json,
}

/// Something that the uploader should know about a file that is still read.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Warning {
    /// The stable code.
    pub code: WarningCode,
    /// What was found, and what would settle it.
    pub message: String,
    /// The row as the file's author sees it, from 1.
    pub row: Option<u32>,
    /// The column's position, from 1.
    pub column: Option<u32>,
    /// The options that would settle it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remedies: Vec<Remedy>,
}

/// The warning codes open to a parser.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum WarningCode {
    /// A cell's content breaks the format's rules; the message says what was returned for it.
    BadCell,
    /// Part of the file was passed over.
    SkippedRows,
    /// The file does not state its text encoding.
    GuessedEncoding,
    /// The file holds more tables or members with data than the one that was read by default.
    OtherTables,
    /// The file points at something outside itself, which was not followed.
    ExternalReference,
    /// One reading was likely and another believable. The message shows the first place where they differ.
    Assumed,
}

impl Warning {
    /// A warning about the whole file.
    pub fn new(code: WarningCode, message: impl fmt::Display) -> Self {
        Self { code, message: clip(message), row: None, column: None, remedies: Vec::new() }
    }

    /// Places the warning at a row, from 1.
    #[must_use]
    pub fn at_row(self, row: u32) -> Self {
        Self { row: Some(row), ..self }
    }

    /// Places the warning at a column, from 1.
    #[must_use]
    pub fn at_column(self, column: u32) -> Self {
        Self { column: Some(column), ..self }
    }

    /// Adds options that would settle the warning.
    #[must_use]
    pub fn remedy(mut self, remedy: Remedy) -> Self {
        self.remedies.push(remedy);
        self
    }
}
