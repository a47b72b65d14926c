//! Tables whose columns and row count the file states, and whose values may be nested.

use rowgate_sdk::{Cell, Column, Error, Limit, Limits, Options, Output, Result, Table, TableWriter};

/// Begins the table, unless what the file states of it is over a limit.
pub fn start<'o>(
    format: &str,
    columns: Vec<Column>,
    rows: u64,
    options: &Options,
    output: &'o mut Output,
) -> Result<TableWriter<'o>> {
    if rows > options.limits.rows && options.preview.is_none() {
        return Err(Error::limit_exceeded(Limit::Rows, format_args!("the file says that it has {rows} rows")));
    }
    if columns.len() as u64 > options.limits.columns {
        return Err(Error::limit_exceeded(Limit::Columns, format_args!("the file has {} columns", columns.len())));
    }
    if columns.is_empty() {
        return Err(Error::empty("the file has no columns; export it again with its data"));
    }
    let mut table = output.table(Table::records(format).row_count(rows))?;
    columns.into_iter().try_for_each(|column| table.add_column(column))?;
    Ok(table)
}

/// Where a value goes: into a row, or into the JSON of a nested value.
pub trait Sink {
    fn take(&mut self, cell: Cell<'_>);
}

impl Sink for TableWriter<'_> {
    #[inline(always)]
    fn take(&mut self, cell: Cell<'_>) {
        self.push(cell);
    }
}

impl Sink for String {
    fn take(&mut self, cell: Cell<'_>) {
        crate::json::push(self, cell);
    }
}

/// A field's name as a JSON key, with its colon.
pub fn key(name: &str) -> String {
    let mut key = String::new();
    crate::format::json_string(&mut key, name);
    key + ":"
}

/// Ends an array or object in which a comma follows every member.
pub fn close(json: &mut String, bracket: char) {
    if json.ends_with(',') {
        json.pop();
    }
    json.push(bracket);
}

/// A union's null has no other spelling than the column's own.
pub fn nested_cell(json: &str) -> Cell<'_> {
    if json == "null" { Cell::Null } else { Cell::Json(json) }
}

/// To be called as a nested value grows, since a few bytes can stand for a list of billions.
#[inline]
pub fn check_length(json: &str, limits: &Limits) -> Result {
    if json.len() as u64 > limits.cell {
        return Err(Error::limit_exceeded(Limit::Cell, "a nested value is too long as JSON"));
    }
    Ok(())
}

pub fn too_deep() -> Error {
    Error::limit_exceeded(Limit::Nesting, "a column's values are nested too deeply")
}
