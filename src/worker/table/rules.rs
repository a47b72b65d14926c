//! What holds for one whole table: the request's options and limits, and what the parser says of its format.

use serde::Deserialize;

use super::areas::Areas;
use super::bind::Matcher;
use super::cells::cell::Cell;
use crate::model::limits::Limits;
use crate::model::options::Options;
use crate::model::problem::Result;
use crate::model::range::Block;
use crate::model::schema::Field;
use crate::value::Value;
use crate::value::number::whole;

/// What a parser declares when it begins a table, so that the table stage need not know its format.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub struct Traits {
    pub format: String,
    pub position: Option<usize>,
    pub layout: Layout,
    /// Rows leave out their trailing empty cells, as in a sheet, so a short row is no damage.
    pub ragged: bool,
    /// The format has no dates, so strings in ISO 8601 are read as dates.
    pub iso_strings: bool,
    /// The format has no integers, so whole floats are read as integers.
    pub whole_floats: bool,
    /// As the file states it, for a preview.
    pub row_count: Option<u64>,
    /// What stood between the fields, which is evidence of the decimal mark.
    pub delimiter: Option<String>,
    /// The host fills in these two from what the parser has listed: the cells that `range` stands for, and its name.
    #[serde(skip)]
    pub range: Option<Block>,
    #[serde(skip)]
    pub name: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// The header is among the rows, and must be found.
    #[default]
    Grid,
    /// The parser declares the columns.
    Records,
}

pub struct Rules {
    pub options: Options,
    pub traits: Traits,
    /// The parser adds to them as it goes.
    pub areas: Areas,
    /// For the schema, if there is one.
    pub matcher: Option<Matcher>,
    pub is_grid: bool,
    /// The table is to be joined with those of other members.
    pub is_member: bool,
    pub limits: Limits,
}

impl Rules {
    pub fn new(mut traits: Traits, options: &Options, limits: Limits) -> Self {
        let is_grid = traits.layout == Layout::Grid;
        traits.ragged &= is_grid;
        let matcher = options.schema.as_ref().map(|schema| Matcher::new(schema, &options.map));
        Self { options: options.clone(), traits, areas: Areas::default(), matcher, is_grid, is_member: false, limits }
    }

    /// Whether json columns get inner types. A schema has said what its fields are.
    pub fn is_native(&self) -> bool {
        self.options.native_nested && self.options.schema.is_none()
    }

    /// The spellings of null in a schema's field. The lists are not joined, since thousands of fields may share them.
    #[inline(always)]
    pub fn missing_values<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a String> {
        let listed =
            field.missing_values.as_ref().or(self.options.schema.as_ref().map(|schema| &schema.missing_values));
        listed.map_or(&[][..], Vec::as_slice).iter().chain(&self.options.nulls)
    }

    /// A cell's value, with the table's traits applied.
    #[inline]
    pub fn value<'a>(&self, cell: Cell, memory: &'a [u8]) -> Result<Value<'a>> {
        Ok(match cell.value(memory)? {
            Value::Raw("") => Value::Null,
            Value::String("") if self.is_grid => Value::Null,
            Value::Float(float) if self.traits.whole_floats => whole(float).map_or(Value::Float(float), Value::Int),
            value => value,
        })
    }
}
