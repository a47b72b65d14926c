//! Run a parser natively, under `cargo test`, and look at what it sent.

use std::collections::BTreeMap;
use std::fmt;

use crate::abi::kind;
use crate::host::Upload;
use crate::{Area, Column, Entry, Input, Options, Output, Parse, Remedy, Result, Table, Warning};

/// Runs `parse` on a file's bytes.
///
/// # Panics
/// If the parser lends text that is not UTF-8, which rowgate would fail the job for.
pub fn run(parse: Parse, file: impl AsRef<[u8]>, options: &Options) -> Result<Parsed> {
    run_with(|input, output| parse(input, options, output), file)
}

/// Asserts that `parse` reads `file` as these rows, with no options. The first row of a table of records is its columns' names.
///
/// # Panics
/// If the file is refused or declined, or gives other rows. Cells are compared as [`Parsed::text`] spells them.
#[track_caller]
pub fn assert_rows(parse: Parse, file: impl AsRef<[u8]>, expected: &[&[&str]]) {
    let parsed = match run(parse, file, &Options::default()) {
        Ok(parsed) => parsed,
        Err(error) => panic!("the file was not read: {error:?}"),
    };
    let columns = parsed.tables.first().map(|table| &table.columns).filter(|columns| !columns.is_empty());
    let names = columns.map(|columns| columns.iter().map(|column| column.name.clone()).collect());
    let found: Vec<Vec<String>> = names.into_iter().chain(parsed.text()).collect();
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert_eq!(found, expected, "row {} differs", index + 1);
    }
    assert_eq!(found.len(), expected.len(), "the number of rows differs");
}

/// Like [`run`], for a function with other arguments.
pub fn run_with(parse: impl FnOnce(Input, &mut Output) -> Result, file: impl AsRef<[u8]>) -> Result<Parsed> {
    let mut output = Output::default();
    parse(input(file), &mut output)?;
    Ok(output.host.0)
}

/// An [`Input`] over the given bytes.
pub fn input(file: impl AsRef<[u8]>) -> Input {
    Input::new(Upload(file.as_ref().into()))
}

/// Everything that a parser sent.
#[derive(Debug, Default, Clone, PartialEq)]
#[non_exhaustive]
pub struct Parsed {
    /// The format of its last table or member.
    pub format: String,
    /// The tables that it read.
    pub tables: Vec<ParsedTable>,
    /// The tables that it listed.
    pub listed_tables: Vec<Entry>,
    /// The members that it listed.
    pub listed_members: Vec<Entry>,
    /// The regions that it listed.
    pub regions: Vec<crate::Region>,
    /// The index of the member that it unpacked.
    pub member_index: Option<usize>,
    /// That member's bytes.
    pub member: Vec<u8>,
    /// The index and the bytes of each member that it unpacked for a pattern.
    pub matched_members: Vec<(usize, Vec<u8>)>,
    /// Its guesses.
    pub read_as: BTreeMap<String, String>,
    /// Its warnings, one for each call.
    pub warnings: Vec<Warning>,
    /// The other readings that it offered.
    pub suggestions: Vec<Remedy>,
    /// The active features that it reported. They do not stop a test run.
    pub active: Vec<String>,
}

impl Parsed {
    /// The first table's cells, with gaps spelt out as nulls.
    pub fn values(&self) -> Vec<Vec<Value>> {
        let spelt_out = |value: &Value| match value {
            Value::Gap(count) => vec![Value::Null; *count as usize],
            other => vec![other.clone()],
        };
        let rows = self.tables.iter().take(1).flat_map(|table| &table.rows);
        rows.map(|row| row.cells.iter().flat_map(spelt_out).collect()).collect()
    }

    /// The first table's cells as text, for short assertions.
    pub fn text(&self) -> Vec<Vec<String>> {
        self.values().iter().map(|row| row.iter().map(Value::to_string).collect()).collect()
    }
}

/// One table that a parser read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ParsedTable {
    /// Its index among the listed tables.
    pub index: Option<usize>,
    /// How the parser described it.
    pub table: Table,
    /// The columns of a table of records.
    pub columns: Vec<Column>,
    /// Their codes and labels, by the column's index.
    pub value_labels: BTreeMap<usize, Vec<(String, String)>>,
    /// Its rows.
    pub rows: Vec<Row>,
    /// The areas that it marked.
    pub areas: Vec<Area>,
}

/// One row that a parser sent.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// Its number in the file.
    pub number: u32,
    /// Its cells.
    pub cells: Vec<Value>,
}

/// An owned [`Cell`](crate::Cell). A bad row is a `BadRow` with the reason, then a `Raw` with the text at fault.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Value {
    Null,
    Gap(u32),
    Raw(String),
    StrayQuote(String),
    String(String),
    Number(String),
    Error(String),
    Uncached,
    Bool(bool),
    Int(i64),
    Float(f64),
    Decimal(String),
    Date(i32),
    Time(i64),
    Timestamp(i128),
    TimestampTz(i128),
    Duration(i128),
    Bytes(Vec<u8>),
    Json(String),
    BadRow(String),
}

impl Value {
    pub(crate) fn decode(kind: u32, bytes: &[u8]) -> Self {
        fn fixed<const N: usize>(bytes: &[u8]) -> [u8; N] {
            bytes.try_into().expect("the writer sizes each kind")
        }
        let text = || String::from_utf8(bytes.to_vec()).expect("lent text must be UTF-8");
        match kind {
            kind::NULL => Self::Null,
            kind::GAP => Self::Gap(u32::from_le_bytes(fixed(bytes))),
            kind::RAW => Self::Raw(text()),
            kind::STRAY_QUOTE => Self::StrayQuote(text()),
            kind::STRING => Self::String(text()),
            kind::NUMBER => Self::Number(text()),
            kind::ERROR => Self::Error(text()),
            kind::UNCACHED => Self::Uncached,
            kind::BOOL => Self::Bool(bytes == [1]),
            kind::INT => Self::Int(i64::from_le_bytes(fixed(bytes))),
            kind::FLOAT => Self::Float(f64::from_le_bytes(fixed(bytes))),
            kind::DECIMAL => Self::Decimal(text()),
            kind::DATE => Self::Date(i32::from_le_bytes(fixed(bytes))),
            kind::TIME => Self::Time(i64::from_le_bytes(fixed(bytes))),
            kind::TIMESTAMP => Self::Timestamp(i128::from_le_bytes(fixed(bytes))),
            kind::TIMESTAMPTZ => Self::TimestampTz(i128::from_le_bytes(fixed(bytes))),
            kind::DURATION => Self::Duration(i128::from_le_bytes(fixed(bytes))),
            kind::BYTES => Self::Bytes(bytes.to_vec()),
            kind::JSON => Self::Json(text()),
            kind::BAD_ROW => Self::BadRow(text()),
            _ => unreachable!("the writer sends no other kind"),
        }
    }
}

/// Text and numbers as themselves, null as nothing, and the rest with their kind.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => Ok(()),
            Self::Raw(text)
            | Self::StrayQuote(text)
            | Self::String(text)
            | Self::Number(text)
            | Self::Decimal(text)
            | Self::Json(text) => f.write_str(text),
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => value.fmt(f),
            other => write!(f, "{other:?}"),
        }
    }
}
