//! Where a table's columns lie in its datasets.

use std::rc::Rc;

use rowgate_sdk::{Error, Limit, Options, Result, Warning, WarningCode};
use rowgate_text::Encoding;

use crate::damaged;
use crate::format::dataset::Dataset;
use crate::format::datatype::{Class, Datatype};
use crate::format::file::{File, in_memory};
use crate::format::reader::Reader;
use crate::tree::{Node, ROOT, Tree};

/// Attributes by which netCDF and MATLAB ask for values to be changed as they are read.
const CONVENTIONS: [(&str, &str); 5] = [
    ("scale_factor", "scaled"),
    ("add_offset", "shifted"),
    ("missing_value", "left out where they match it"),
    ("_FillValue", "left out where they match it"),
    ("MATLAB_class", "transposed"),
];

pub struct Plan<'a> {
    pub file: &'a File,
    pub options: &'a Options,
    pub path: &'a str,
    /// The datasets that are read side by side. They have the same number of rows.
    pub sources: Vec<Source<'a>>,
    pub columns: Vec<Column>,
    /// The columns that are not read, each with what it holds.
    pub left_out: Vec<(String, &'static str)>,
    pub warnings: Vec<Warning>,
    /// Of all text, if the uploader or pandas says.
    pub encoding: Option<Encoding>,
    pub is_pytables: bool,
}

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub dataset: &'a Dataset,
}

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub source: usize,
    /// Where its bytes start in a row of its source.
    pub offset: usize,
    pub datatype: Rc<Datatype>,
    pub missing: Missing,
    /// If it has these, its values are their numbers, and a negative one is null.
    pub categories: Option<Rc<Categories>>,
}

/// What stands for null. HDF5 itself has nothing that does.
#[derive(Clone)]
pub enum Missing {
    Nothing,
    NaN,
    Text(Rc<str>),
}

/// A column of a dataset that is held whole.
pub struct Categories {
    pub column: Column,
    pub rows: Vec<u8>,
    pub row_bytes: usize,
}

impl<'a> Plan<'a> {
    pub fn new(file: &'a File, tree: &'a Tree, id: usize, options: &'a Options) -> Result<Self> {
        let (sources, columns, left_out, warnings) = Default::default();
        let is_pytables = tree.nodes[ROOT].attributes.has("PYTABLES_FORMAT_VERSION");
        let (path, encoding) = (&tree.nodes[id].path, Encoding::stated(options, &[])?);
        Ok(Self { file, options, path, sources, columns, left_out, warnings, encoding, is_pytables })
    }

    /// Adds a dataset that is a table by itself.
    pub fn add_table(&mut self, node: &'a Node) -> Result {
        let (source, dataset) = self.add_source(node)?;
        let datatype = &dataset.datatype;
        match (&*dataset.shape.dimensions, &datatype.class) {
            ([_, width], _) => (0..*width).try_for_each(|index| {
                self.add(Column::new(format!("column_{}", index + 1), source, index as usize * datatype.size, datatype))
            }),
            (_, Class::Compound(members)) => members
                .iter()
                .try_for_each(|member| self.add(Column::new(&member.name, source, member.offset, &member.datatype))),
            _ => self.add(Column::new(node.name(), source, 0, datatype)),
        }
    }

    /// Adds a 1-D dataset as a column.
    pub fn add_list(&mut self, name: &str, node: &'a Node) -> Result {
        let (source, dataset) = self.add_source(node)?;
        self.add(Column::new(name, source, 0, &dataset.datatype))
    }

    pub fn add_source(&mut self, node: &'a Node) -> Result<(usize, &'a Dataset)> {
        let source = Source::of(node)?;
        if self.sources.first().is_some_and(|first| first.rows() != source.rows()) {
            return Err(damaged(format_args!("\"{:.80}\" is not as long as the rest of its table", node.path)));
        }
        if let Some((name, change)) = CONVENTIONS.iter().find(|(name, _)| node.attributes.has(name)) {
            let message = format!(
                "\"{:.80}\" was read as it is stored, though its attribute {name} asks for its values to be {change}",
                node.path
            );
            self.warnings.push(Warning::new(WarningCode::Assumed, message));
        }
        self.sources.push(source);
        Ok((self.sources.len() - 1, source.dataset))
    }

    pub fn add(&mut self, column: Column) -> Result {
        let limits = &self.file.limits;
        if (self.columns.len() + self.left_out.len()) as u64 >= limits.columns {
            return Err(Error::limit_exceeded(Limit::Columns, format_args!("\"{:.80}\" is too wide", self.path)));
        }
        if column.datatype.size as u64 > limits.cell {
            let (name, size) = (&column.name, column.datatype.size);
            return Err(Error::limit_exceeded(
                Limit::Cell,
                format_args!("each value of \"{name:.80}\" has {size} bytes"),
            ));
        }
        match column.datatype.unread {
            Some(what) => self.left_out.push((column.name, what)),
            None => self.columns.push(column),
        }
        Ok(())
    }
}

impl<'a> Source<'a> {
    pub fn of(node: &'a Node) -> Result<Self> {
        let dataset = node.dataset().filter(|dataset| dataset.rank() <= 2);
        let dataset = dataset.ok_or_else(|| damaged(format_args!("\"{:.80}\" does not hold rows", node.path)))?;
        in_memory(dataset.row_bytes())?;
        Ok(Self { path: &node.path, dataset })
    }

    pub fn rows(self) -> u64 {
        self.dataset.extent()[0]
    }

    pub fn reader(self, file: &'a File) -> Result<Reader<'a>> {
        Reader::new(file, self.dataset, self.path)
    }
}

impl Column {
    pub fn new(name: impl Into<String>, source: usize, offset: usize, datatype: &Rc<Datatype>) -> Self {
        let (name, datatype) = (name.into(), datatype.clone());
        Self { name, source, offset, datatype, missing: Missing::Nothing, categories: None }
    }

    #[inline(always)]
    pub fn bytes_in<'r>(&self, row: &'r [u8]) -> &'r [u8] {
        &row[self.offset..][..self.datatype.size]
    }
}
