//! A table's records, turned into rows.

use rowgate_sdk::{
    Cell, Column, Error, Limit, Limits, Output, Remedy, Result, Table, TableWriter, TextKind, Warning, WarningCode,
};

use crate::btree;
use crate::pager::Pager;
use crate::record::{self, Value};
use crate::schema::StoredTable;
use crate::sql::{Affinity, Definition, Literal, Source};
use crate::text::Decoder;

/// What has been met in a column, as bits. Each warning is given once for a column.
mod met {
    pub const BLOB: u8 = 1;
    /// A number or text.
    pub const OTHER: u8 = 2;
    pub const BAD_TEXT: u8 = 4;
    pub const EXPRESSION: u8 = 8;
}

pub fn write(
    stored: &StoredTable,
    index: usize,
    pager: &mut Pager,
    decoder: &mut Decoder,
    limits: &Limits,
    output: &mut Output,
) -> Result {
    let definition = Definition::parse(&stored.name, &stored.sql, limits)?;
    // SQLite has no type for dates, and its own functions write them as ISO 8601.
    let mut table = output.table(Table::records("sqlite").index(index).iso_strings())?;
    for (position, column) in (1..).zip(&definition.columns) {
        if column.name.contains(char::REPLACEMENT_CHARACTER) {
            let message = "the column's name is not valid text; set `encoding` to what it was written in";
            table.output().warn(try_western(Warning::new(WarningCode::BadCell, message).at_column(position)))?;
        }
        let named = Column::new(&column.name);
        table.add_column(column.affinity.column_type().into_iter().fold(named, Column::of_type))?;
    }
    // A column that is declared as text is text, even if it has only blobs.
    let met = definition.columns.iter().map(|column| if column.affinity == Affinity::Text { met::OTHER } else { 0 });
    let mut rows = Rows { table, decoder, met: met.collect(), number: 0, longest_cell: limits.cell };

    let mut fields = Vec::new();
    btree::walk(pager, stored.root, definition.tree, |rowid, record| {
        rows.number = rows.number.saturating_add(1);
        record::split(record, definition.field_count, &mut fields).map_err(|error| error.at_row(rows.number))?;
        for (at, column) in definition.columns.iter().enumerate() {
            match column.source {
                Source::Rowid => rows.table.push(Cell::Int(rowid)),
                Source::Field(field) => match fields.get(field) {
                    Some(field) => rows.push(field.value(record), at, column.affinity)?,
                    // The row is older than the column.
                    None => rows.push_default(column.default.as_ref(), at, column.affinity)?,
                },
                Source::Computed => rows.push_unknown(at, "the column is generated when it is read")?,
            }
        }
        rows.table.end_row(rows.number)
    })
}

struct Rows<'a> {
    table: TableWriter<'a>,
    decoder: &'a mut Decoder,
    met: Vec<u8>,
    number: u32,
    longest_cell: u64,
}

impl Rows<'_> {
    #[inline(always)]
    fn push(&mut self, value: Value<'_>, at: usize, affinity: Affinity) -> Result {
        match value {
            Value::Null => {
                self.table.push(Cell::Null);
                return Ok(());
            }
            Value::Text(bytes) | Value::Blob(bytes) if bytes.len() as u64 > self.longest_cell => {
                let refusal = Error::limit_exceeded(Limit::Cell, format_args!("a value has {} bytes", bytes.len()));
                return Err(refusal.at_row(self.number).at_column(at as u32 + 1));
            }
            Value::Blob(bytes) => {
                self.table.push(Cell::Bytes(bytes));
                return self.meet_class(met::BLOB, at);
            }
            // To save room, a whole real is stored as an integer.
            Value::Integer(whole) if affinity == Affinity::Real => self.table.push(Cell::Float(whole as f64)),
            Value::Integer(integer) => self.table.push(Cell::Int(integer)),
            Value::Real(real) => self.table.push(Cell::Float(real)),
            Value::Text(text) if self.decoder.is_plain(text) => self.table.push_text(TextKind::String, text),
            Value::Text(text) => self.push_decoded(text, at)?,
        }
        self.meet_class(met::OTHER, at)
    }

    fn push_decoded(&mut self, text: &[u8], at: usize) -> Result {
        if let Some(text) = self.decoder.decode(text) {
            self.table.push(Cell::String(text));
            return Ok(());
        }
        self.table.push(Cell::Bytes(text));
        let message = "text that is not in the database's encoding is given as its bytes, in base64; set `encoding` to \
                       what it was written in";
        self.warn_once(met::BAD_TEXT, at, || try_western(Warning::new(WarningCode::BadCell, message)))
    }

    fn push_default(&mut self, default: Option<&Literal>, at: usize, affinity: Affinity) -> Result {
        let value = match default {
            None => return self.push_unknown(at, "the row is older than the column, whose default is an expression"),
            Some(Literal::Null) => Value::Null,
            Some(Literal::Integer(integer)) => Value::Integer(*integer),
            Some(Literal::Real(real)) => Value::Real(*real),
            Some(Literal::Blob(bytes)) => Value::Blob(bytes),
            Some(Literal::Text(text)) => {
                self.table.push(Cell::String(text));
                return self.meet_class(met::OTHER, at);
            }
        };
        self.push(value, at, affinity)
    }

    fn push_unknown(&mut self, at: usize, cause: &str) -> Result {
        self.table.push(Cell::Null);
        self.warn_once(met::EXPRESSION, at, || {
            let message = format_args!(
                "{cause}, and no SQL from the file is run, so null stands for its value; store the values with \
                 `CREATE TABLE … AS SELECT`"
            );
            Warning::new(WarningCode::BadCell, message)
        })
    }

    /// A column that mixes classes is text, in which nothing would tell a blob's base64 from the rest.
    #[inline(always)]
    fn meet_class(&mut self, class: u8, at: usize) -> Result {
        let met = &mut self.met[at];
        if *met & class != 0 {
            return Ok(());
        }
        if *met & (met::BLOB | met::OTHER) == 0 {
            *met |= class;
            return Ok(());
        }
        let message = "the column is text but also has blobs, which are given in base64";
        self.warn_once(class, at, || Warning::new(WarningCode::BadCell, message))
    }

    #[cold]
    fn warn_once(&mut self, what: u8, at: usize, warning: impl FnOnce() -> Warning) -> Result {
        if self.met[at] & what != 0 {
            return Ok(());
        }
        self.met[at] |= what;
        self.table.output().warn(warning().at_row(self.number).at_column(at as u32 + 1))
    }
}

fn try_western(warning: Warning) -> Warning {
    warning.remedy(Remedy::new("Read such text as windows-1252", "encoding", "windows-1252"))
}
