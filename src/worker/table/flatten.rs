//! `flatten`: the members of a record's objects become columns of their own, before anything else sees the record.
//!
//! ```text
//! {"id": 1, "address": {"city": "Åre"}}        id   address     address.city
//! {"id": 2, "address": "unknown"}              1                Åre
//!                                              2    unknown
//! ```
//!
//! A key becomes a column with its first value that is no object, so `address` is there only for the second record.
//! Lists, and what a format calls maps, stay whole.

use indexmap::IndexMap;

use super::Flow;
use super::body::Work;
use super::cells::cell::Cell;
use super::cells::chunk::{Chunk, OwnedChunk, Row};
use crate::model::column::Type;
use crate::model::limits::Limit;
use crate::model::nested::Nested;
use crate::model::problem::{Problem, Result};
use crate::protocol::abi::kind;
use crate::value::inner::{self, Scratch};
use crate::value::text::quoted;
use crate::value::{Value, json};

const CHUNK_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Flattener {
    keys: Vec<Key>,
    /// The index in `keys` of each of the module's columns.
    roots: Vec<usize>,
    /// How many columns have been made. A second pass makes the same in the same order.
    columns: usize,
    flat: OwnedChunk,
    /// The cells of the row in hand, and why it cannot be flattened.
    cells: Vec<Cell>,
    flaw: Option<String>,
    scratch: Scratch,
}

/// One of the module's columns, or a key in the objects of another.
struct Key {
    name: String,
    path: Vec<usize>,
    declared: Option<Nested>,
    inner: IndexMap<String, usize>,
    column: Option<usize>,
    /// The number of the last row that had it.
    last_row: u32,
}

impl Key {
    fn splits_objects(&self) -> bool {
        self.path.len() <= Nested::MOST_DEPTH && matches!(self.declared, None | Some(Nested::Plain(Type::Json)))
    }
}

impl Flattener {
    pub fn declare(&mut self, name: String, declared: Option<Nested>, work: &mut Work<'_>) -> Result {
        let root = self.add_key(name, vec![self.roots.len()], declared, work)?;
        self.roots.push(root);
        Ok(())
    }

    fn add_key(
        &mut self,
        name: String,
        path: Vec<usize>,
        declared: Option<Nested>,
        work: &mut Work<'_>,
    ) -> Result<usize> {
        let (index, limits) = (self.keys.len(), work.rules.limits);
        // Keys that hold only objects are no columns, and so have not been counted as any.
        if index as u64 >= 2 * limits.columns {
            return Err(Problem::over(Limit::Columns, "the table has too many columns once it is flattened"));
        }
        if name.len() as u64 > limits.column_name {
            return Err(Problem::over(Limit::ColumnName, "the name of a column is too long once it is flattened"));
        }
        let (declared, fields) = match declared {
            Some(Nested::Struct(fields)) if path.len() <= Nested::MOST_DEPTH => (None, fields),
            other => (other, Vec::new()),
        };
        self.keys.push(Key { name, path, declared, inner: IndexMap::new(), column: None, last_row: 0 });
        for (name, field) in fields {
            self.inner_key(index, &name, Some(field), work)?;
        }
        if !self.keys[index].splits_objects() && self.keys[index].declared.is_some() {
            self.column(index, work)?;
        }
        Ok(index)
    }

    fn inner_key(&mut self, outer: usize, key: &str, declared: Option<Nested>, work: &mut Work<'_>) -> Result<usize> {
        let Key { name, path, inner, .. } = &self.keys[outer];
        if let Some(known) = inner.get(key) {
            return Ok(*known);
        }
        let added = self.add_key(format!("{name}.{key}"), [&path[..], &[inner.len()]].concat(), declared, work)?;
        self.keys[outer].inner.insert(key.into(), added);
        Ok(added)
    }

    /// The key's column, which is made if it has none.
    fn column(&mut self, key: usize, work: &mut Work<'_>) -> Result<usize> {
        let Key { name, path, declared, column, .. } = &mut self.keys[key];
        if let Some(column) = column {
            return Ok(*column);
        }
        if !work.pass.is_replay() {
            work.columns.declare(name.clone(), declared.as_ref(), work.rules)?.path.clone_from(path);
        }
        self.columns += 1;
        Ok(*column.insert(self.columns - 1))
    }

    pub fn push<'w>(
        &mut self,
        chunk: Chunk<'_>,
        work: &mut Work<'w>,
        mut take: impl FnMut(Chunk<'_>, &mut Work<'w>) -> Result<Flow>,
    ) -> Result<Flow> {
        for row in chunk.rows {
            self.add_row(&chunk, *row, work)?;
            if self.flat.bytes() > CHUNK_BYTES && take(std::mem::take(&mut self.flat).chunk(), work)? == Flow::Stop {
                return Ok(Flow::Stop);
            }
        }
        take(std::mem::take(&mut self.flat).chunk(), work)
    }

    fn add_row(&mut self, chunk: &Chunk<'_>, row: Row, work: &mut Work<'_>) -> Result {
        if chunk.is_bad(row) {
            self.flat.keep(chunk, row);
            return Ok(());
        }
        self.cells.clear();
        for (position, cell) in chunk.cells(row).enumerate().filter(|(_, cell)| cell.kind() != kind::NULL) {
            let undeclared = || Problem::parser_failed("sent a cell in a column that it had not declared");
            let key = *self.roots.get(position).ok_or_else(undeclared)?;
            if cell.kind() == kind::JSON
                && let Value::Json(text) = cell.value(chunk.memory)?
                && text.trim_ascii().starts_with('{')
            {
                self.add_value(key, text.trim_ascii(), row.number, work)?;
            } else {
                let copy = self.flat.add_cell(cell.kind(), cell.bytes(chunk.memory));
                self.place(key, copy, work)?;
            }
        }
        if let Some(flaw) = self.flaw.take() {
            self.cells = vec![self.flat.add_cell(kind::BAD_ROW, flaw.as_bytes())];
        }
        work.meter.count(self.cells.len() / 8)?;
        self.flat.add_row(row.number, &self.cells);
        Ok(())
    }

    /// `text` is the JSON that stands under a key.
    fn add_value(&mut self, key: usize, text: &str, row: u32, work: &mut Work<'_>) -> Result {
        if std::mem::replace(&mut self.keys[key].last_row, row) == row {
            let name = quoted(&self.keys[key].name);
            self.flaw = Some(format!("the key {name} comes twice, and only one of its values could be kept"));
            return Ok(());
        }
        if text.starts_with('{') && self.keys[key].splits_objects() {
            let mut outcome = Ok(());
            let walked = json::each_part(text, |name, value| {
                outcome =
                    self.inner_key(key, name, None, work).and_then(|inner| self.add_value(inner, value, row, work));
                outcome.as_ref().ok().copied()
            });
            outcome?;
            return walked.ok_or_else(|| Problem::parser_failed("sent a json cell that is not JSON"));
        }
        let stated = match &self.keys[key].declared {
            Some(Nested::Plain(kind)) => kind.stated(),
            Some(Nested::Float32) => Type::Float.stated(),
            _ => None,
        };
        match inner::read(text, stated, &mut self.scratch) {
            Some(Value::Null) => {}
            Some(value) => {
                let cell = self.flat.add_value(value);
                self.place(key, cell, work)?;
            }
            None => self.flaw = Some("a string holds half of a surrogate pair, which is no character".into()),
        }
        Ok(())
    }

    fn place(&mut self, key: usize, cell: Cell, work: &mut Work<'_>) -> Result {
        let column = self.column(key, work)?;
        self.cells.resize(self.cells.len().max(column + 1), Cell::NULL);
        self.cells[column] = cell;
        Ok(())
    }

    /// Makes columns of the keys that have held nothing. Returns each of the module's columns that is one of the table's,
    /// with its index there.
    pub fn finish(mut self, work: &mut Work<'_>) -> Result<Vec<(usize, usize)>> {
        for key in 0..self.keys.len() {
            if self.keys[key].inner.is_empty() {
                self.column(key, work)?;
            }
        }
        Ok((0..).zip(&self.roots).filter_map(|(own, key)| Some((own, self.keys[*key].column?))).collect())
    }
}
