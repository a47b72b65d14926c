//! The inner types of a json column, under `nested=native`.
//!
//! Such a column is still of [`Type::Json`], and is spelt as JSON wherever a value is text. So only the code that builds,
//! checks or spells its arrays knows of this file.

use std::collections::{HashMap, HashSet};
use std::fmt;

use arrow_schema::{DataType, Field};
use serde::{Deserialize, Serialize};

use super::column::Type;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Nested {
    /// Values of mixed shape are json here too.
    Plain(Type),
    /// An embedding would double in size as rowgate's own float.
    Float32,
    List(Box<Nested>),
    Struct(Vec<(String, Nested)>),
    /// The keys and the values.
    Map(Box<[Nested; 2]>),
}

impl Nested {
    /// Lists, structs and maps inside one another. Whatever lies deeper stays json.
    pub const MOST_DEPTH: usize = 16;
    /// In one table. Each costs about as much as a column.
    pub const MOST_PARTS: usize = 8192;
    pub const MOST_NAME_BYTES: usize = 256;
    /// What a number or an offset weighs: about its length as JSON, and more than it takes in an array.
    pub const SLOT_BYTES: usize = 16;

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let (unnamed, named) = match self {
            Self::Plain(_) | Self::Float32 => (&[][..], &[][..]),
            Self::List(item) => (std::slice::from_ref(&**item), &[][..]),
            Self::Map(parts) => (&parts[..], &[][..]),
            Self::Struct(fields) => (&[][..], &fields[..]),
        };
        unnamed.iter().chain(named.iter().map(|(_, field)| field))
    }

    /// How many types lie inside it, at any depth.
    pub fn parts(&self) -> usize {
        self.children().map(|child| 1 + child.parts()).sum()
    }

    /// Whether it may be a column's.
    pub fn is_valid(&self) -> bool {
        self.children().next().is_some() && self.is_valid_within(Self::MOST_DEPTH)
    }

    fn is_valid_within(&self, depth: usize) -> bool {
        let is_sound = match self {
            Self::Plain(kind) => kind.is_valid(),
            Self::Struct(fields) => {
                let mut names = HashSet::new();
                !fields.is_empty()
                    && fields.iter().all(|(name, _)| name.len() <= Self::MOST_NAME_BYTES && names.insert(name))
            }
            Self::Float32 | Self::List(_) | Self::Map(_) => true,
        };
        is_sound && self.children().all(|child| depth > 0 && child.is_valid_within(depth - 1))
    }

    /// What one value weighs, null or not, without its text and the items of its lists and maps.
    ///
    /// A struct has a place for every field, and JSON repeats their names. So `[{},{}]` can stand for megabytes.
    pub fn weight(&self) -> usize {
        let escaped = |name: &str| name.bytes().map(|byte| if byte < b' ' { 6 } else { 1 }).sum::<usize>();
        match self {
            Self::Struct(fields) => fields.iter().map(|(name, field)| escaped(name) + field.weight()).sum(),
            Self::Plain(Type::Decimal { .. }) => 3 * Self::SLOT_BYTES,
            _ => Self::SLOT_BYTES,
        }
    }

    /// What one item of this list, or one entry of this map, weighs.
    pub fn item_weight(&self) -> usize {
        if matches!(self, Self::Struct(_)) { 0 } else { self.children().map(Self::weight).sum() }
    }

    pub fn field(&self, name: &str) -> Field {
        let data_type = match self {
            Self::Plain(kind) => kind.arrow(),
            Self::Float32 => DataType::Float32,
            Self::List(item) => DataType::List(item.field("item").into()),
            Self::Struct(fields) => DataType::Struct(fields.iter().map(|(name, field)| field.field(name)).collect()),
            Self::Map(parts) => {
                let entry = vec![parts[0].field("key").with_nullable(false), parts[1].field("value")];
                DataType::Map(Field::new_struct("entries", entry, false).into(), false)
            }
        };
        let is_json = *self == Self::Plain(Type::Json);
        let extension = is_json.then(|| ("ARROW:extension:name".to_owned(), "arrow.json".to_owned()));
        Field::new(name, data_type, true).with_metadata(HashMap::from_iter(extension))
    }
}

/// As a report has it: `list<struct<sku: text, "unit price": decimal>>`.
impl fmt::Display for Nested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(kind) => f.write_str(kind.name()),
            Self::Float32 => f.write_str("float32"),
            Self::List(item) => write!(f, "list<{item}>"),
            Self::Map(parts) => write!(f, "map<{}, {}>", parts[0], parts[1]),
            Self::Struct(fields) => {
                for (index, (name, field)) in fields.iter().enumerate() {
                    f.write_str(if index == 0 { "struct<" } else { ", " })?;
                    match !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
                        true => write!(f, "{name}: {field}")?,
                        false => write!(f, "{}: {field}", serde_json::Value::from(name.as_str()))?,
                    }
                }
                f.write_str(">")
            }
        }
    }
}
