//! Frames and series as pandas' `to_hdf` stores them: columns of one type gathered in blocks, with their names, and
//! what their numbers mean, in attributes. `fixed` and `table` are its two formats.

mod fixed;
mod table;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::rc::Rc;

use rowgate_sdk::{Cell, Error, Result};
use rowgate_text::Encoding;

use crate::damaged;
use crate::decode::Decoder;
use crate::format::datatype::{Class, Clock, Datatype};
use crate::format::file::File;
use crate::format::filters::Unpacker;
use crate::pickle::Value;
use crate::plan::{Categories, Column, Missing, Plan, Source};
use crate::tree::{Kind, Node, Tree};

/// Python's ordinal for 1970-01-01.
const EPOCH_ORDINAL: i32 = 719_163;
/// How the names of the types start that are stored as themselves.
const PLAIN_TYPES: [&str; 7] = ["int", "uint", "float", "complex", "bool", "str", "bytes"];
const BLOCK_BYTES: u64 = 256 << 10;
/// A pickle can repeat a long name at no cost.
const NAME_BYTES: usize = 4096;

struct Frame<'p, 'a> {
    plan: &'p mut Plan<'a>,
    tree: &'a Tree,
    id: usize,
}

pub fn is_frame(node: &Node) -> bool {
    matches!(node.kind, Kind::Group(_)) && node.attributes.has("pandas_type")
}

/// Whether an object in a frame's group is pandas' own. Another frame may be stored below it too.
pub fn is_part(node: &Node) -> bool {
    let is_named_so = |start: &&str| node.name().starts_with(start);
    match node.kind {
        Kind::Group(_) => node.name() == "meta" && !is_frame(node),
        _ => ["axis", "block", "index", "values", "table"].iter().any(is_named_so),
    }
}

/// In the fixed format an empty index is one dummy value, with its true shape in an attribute.
pub fn is_blank(file: &File, tree: &Tree, id: usize) -> bool {
    ["axis1", "axis1_label0", "index", "index_label0"]
        .iter()
        .any(|name| matches!(tree.find(file, id, name), Ok(Some(index)) if tree.nodes[index].attributes.has("shape")))
}

/// Adds the index, unless it only counts the rows, and then the columns.
pub fn add_frame<'a>(plan: &mut Plan<'a>, tree: &'a Tree, id: usize) -> Result {
    let (attributes, mut frame) = (&tree.nodes[id].attributes, Frame { plan, tree, id });
    if let (None, Some(label)) = (frame.plan.encoding, attributes.text("encoding")) {
        let encoding = Encoding::named(label, &[]);
        frame.plan.encoding = Some(encoding.ok_or_else(|| frame.unread(format_args!("the encoding {label:.40}")))?);
    }
    frame.plan.is_pytables = true;
    match attributes.text("pandas_type").unwrap_or_default() {
        _ if is_blank(frame.plan.file, tree, id) => Ok(()),
        "frame" => frame.add_fixed_frame(),
        "series" => frame.add_fixed_series(),
        "frame_table" | "series_table" => frame.add_table(),
        other => Err(frame.unread(format_args!("the type \"{other:.40}\""))),
    }
}

impl<'a> Frame<'_, 'a> {
    fn group(&self) -> &'a Node {
        &self.tree.nodes[self.id]
    }

    fn find(&self, path: &str) -> Result<Option<&'a Node>> {
        Ok(self.tree.find(self.plan.file, self.id, path)?.map(|id| &self.tree.nodes[id]))
    }

    fn part(&self, path: &str) -> Result<&'a Node> {
        self.find(path)?.ok_or_else(|| self.broken())
    }

    /// Gives a column the meaning of its `dtype`, such as `datetime64[us]`. `null` is what stands for missing text.
    fn typed(&self, mut column: Column, dtype: &str, is_zoned: bool, null: Option<&str>) -> Result<Column> {
        // Before there were other units, `ns` was left out.
        let (kind, detail) = dtype.trim_end_matches(']').split_once('[').unwrap_or((dtype, "ns"));
        let (unit, is_zoned) = detail.split_once(',').map_or((detail, is_zoned), |(unit, _)| (unit, true));
        let size = column.datatype.size;
        let class = match (kind, &column.datatype.class) {
            ("datetime64" | "timedelta64", Class::Int(int)) if size == 8 => {
                Clock::numpy(unit, kind == "timedelta64", is_zoned).map(|clock| Class::Time(*int, clock))
            }
            // An index of dates has PyTables' type for seconds, though it counts days.
            ("date", Class::Int(int) | Class::Time(int, _)) if size <= 8 => {
                Some(Class::Time(*int, Clock::Date { epoch: EPOCH_ORDINAL }))
            }
            ("bool", Class::Int(int)) => Some(Class::Bool(*int)),
            (_, class) if kind.is_empty() || PLAIN_TYPES.iter().any(|plain| kind.starts_with(plain)) => {
                column.missing = match (class, null) {
                    (Class::Float { .. }, _) => Missing::NaN,
                    (Class::Text { .. }, Some(null)) => Missing::Text(null.into()),
                    _ => Missing::Nothing,
                };
                return Ok(column);
            }
            _ => None,
        };
        let class = class.ok_or_else(|| self.unread(format_args!("values of the type {dtype:.40}")))?;
        Ok(Column { datatype: Datatype::new(size, class), ..column })
    }

    /// Reads the whole of a dataset, in which `column` lies.
    fn held(&self, source: Source<'a>, column: Column) -> Result<Categories> {
        let (mut reader, mut rows) = (source.reader(self.plan.file)?, Vec::new());
        if column.datatype.unread.is_some() || reader.row_bytes == 0 {
            return Err(self.broken());
        }
        reader.read(source.rows(), &mut Unpacker::default(), &mut rows)?;
        Ok(Categories { column, rows, row_bytes: reader.row_bytes })
    }

    /// Makes a column's values the numbers of `categories`.
    fn coded(&self, column: Column, categories: Categories) -> Result<Column> {
        match column.datatype.class {
            Class::Int(_) => Ok(Column { categories: Some(Rc::new(categories)), ..column }),
            _ => Err(self.broken()),
        }
    }

    /// Adds an index under its name. One with none that is 0, 1, 2 and so on is pandas' default, and holds nothing.
    fn add_index(&mut self, column: Column, name: &Value) -> Result {
        match name {
            Value::None if self.only_counts(&column)? => Ok(()),
            Value::None => self.plan.add(column),
            name => self.plan.add(Column { name: self.name(name)?, ..column }),
        }
    }

    fn only_counts(&self, column: &Column) -> Result<bool> {
        let (Class::Int(int), None) = (&column.datatype.class, &column.categories) else { return Ok(false) };
        let source = self.plan.sources[column.source];
        let (mut reader, mut unpacker, mut rows) = (source.reader(self.plan.file)?, Unpacker::default(), Vec::new());
        let step = (BLOCK_BYTES / reader.row_bytes as u64).max(1);
        for first in (0..source.rows()).step_by(step as usize) {
            reader.read(step, &mut unpacker, &mut rows)?;
            let mut numbered = rows.chunks_exact(reader.row_bytes).zip(first..);
            if numbered.any(|(row, number)| int.get(column.bytes_in(row)) != number.into()) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Puts the columns from `first` on back in the order of `names`, out of which their blocks took them.
    fn restore_order(&mut self, first: usize, names: &[String]) -> Result {
        let mut places = BTreeMap::new();
        places.extend(names.iter().zip(0usize..));
        let columns = &self.plan.columns[first..];
        if columns.len() + self.plan.left_out.len() < names.len()
            || columns.iter().any(|column| !places.contains_key(&column.name))
        {
            return Err(self.broken());
        }
        self.plan.columns[first..].sort_by_key(|column| places[&column.name]);
        Ok(())
    }

    fn name(&self, value: &Value) -> Result<String> {
        match value {
            Value::Text(name) if name.len() <= NAME_BYTES => Ok(name.to_string()),
            Value::Int(number) => Ok(number.to_string()),
            _ => Err(self.unread_names()),
        }
    }

    /// The values of a dataset, as columns' names.
    fn names_in(&self, held: &Categories) -> Result<Vec<String>> {
        let mut decoder = Decoder::new(self.plan);
        let names = held.rows.chunks_exact(held.row_bytes).map(|row| match decoder.cell(&held.column, row)? {
            Cell::String(name) => Ok(name.into()),
            cell => {
                let mut name = String::new();
                rowgate_values::json::push(&mut name, cell);
                Ok(name.trim_matches('"').into())
            }
        });
        let names = names.collect::<Result<_>>()?;
        if decoder.doubt.is_some() { Err(self.broken()) } else { Ok(names) }
    }

    fn unread_names(&self) -> Error {
        self.unread("column names that are not plain text or whole numbers")
    }

    fn unread(&self, what: impl Display) -> Error {
        Error::unsupported_format(format_args!(
            "pandas stored \"{:.80}\" with {what}, which is not read; save it with to_parquet or to_csv",
            self.plan.path
        ))
    }

    fn broken(&self) -> Error {
        damaged(format_args!("the parts of pandas' \"{:.80}\" do not fit together", self.plan.path))
    }
}
