//! The tree of a file's types, which the footer lists depth first.

use rowgate_sdk::{Column, ColumnType, Error, Inner, Limit, Limits, Result};
use rowgate_values::records;

use crate::protobuf::Message;
use crate::{damaged, not_utf8};

const KIND: u64 = 1;
const CHILDREN: u64 = 2;
const NAMES: u64 = 3;
const PRECISION: u64 = 5;
const SCALE: u64 = 6;
const ATTRIBUTES: u64 = 7;

/// Every nested field has readers of its own, so their number is bounded along with the columns'.
const TYPES_PER_COLUMN: u64 = 16;
/// Hive 0.11 declares no scale. Apache's C++ reader gives this one; here a value with more places keeps them.
const UNDECLARED_SCALE: i8 = 6;

pub struct Type {
    /// Its place in the footer's list, by which a stripe knows it.
    pub id: usize,
    pub kind: Kind,
}

pub enum Kind {
    Primitive(Primitive),
    Struct(Vec<Field>),
    List(Box<Type>),
    /// The key and the value.
    Map(Box<[Type; 2]>),
    Union(Vec<Type>),
}

pub struct Field {
    pub name: String,
    /// The name as a JSON key, with its colon.
    pub key: String,
    pub kind: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Primitive {
    Boolean,
    Byte,
    /// Of 16, 32 or 64 bits.
    Int,
    Float,
    Double,
    /// String, varchar or char.
    Text,
    Binary,
    /// A short one has up to 18 digits.
    Decimal {
        scale: i8,
        is_short: bool,
    },
    Date,
    /// What the writer's clock showed.
    Timestamp,
    /// The timestamp with local time zone.
    Instant,
    /// Spark's timestamp with no zone: a long that counts microseconds.
    Micros,
}

impl Type {
    pub fn column(&self, name: &str, with_inner_types: bool) -> Column {
        let part = |name: &str, of: &Self| match of.kind {
            Kind::Primitive(Primitive::Float) => Column::new(name).of_type(ColumnType::Float32),
            _ => of.column(name, true),
        };
        Column::new(name).holding(match &self.kind {
            Kind::List(item) if with_inner_types => Inner::List(part("", item)),
            Kind::Map(entry) if with_inner_types => Inner::Map(part("", &entry[0]), part("", &entry[1])),
            Kind::Struct(fields) if with_inner_types => {
                Inner::Struct(fields.iter().map(|field| part(&field.name, &field.kind)).collect())
            }
            _ => return Column::new(name).of_type(self.column_type()),
        })
    }

    fn column_type(&self) -> ColumnType {
        use Primitive::*;
        let Kind::Primitive(primitive) = self.kind else { return ColumnType::Json };
        match primitive {
            Boolean => ColumnType::Bool,
            Byte | Int => ColumnType::Int,
            Float | Double => ColumnType::Float,
            Text => ColumnType::Text,
            Binary => ColumnType::Bytes,
            Decimal { scale, .. } => ColumnType::Decimal { scale: scale.unsigned_abs() },
            Date => ColumnType::Date,
            Timestamp | Micros => ColumnType::Timestamp,
            Instant => ColumnType::TimestampTz,
        }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.kind, Kind::Primitive(Primitive::Text))
    }
}

/// The root, and how many types the tree has.
pub fn parse<'a>(list: impl Iterator<Item = Result<Message<'a>>>, limits: &Limits) -> Result<(Type, usize)> {
    let mut parser = Parser { list, count: 0, limits };
    Ok((parser.next(0, 0)?, parser.count))
}

struct Parser<'l, I> {
    list: I,
    count: usize,
    limits: &'l Limits,
}

impl<'a, I: Iterator<Item = Result<Message<'a>>>> Parser<'_, I> {
    /// A parent must give the very next `id`, so no type is shared and none holds itself.
    fn next(&mut self, id: u64, depth: u64) -> Result<Type> {
        let message = self.list.next().filter(|_| id == self.count as u64).ok_or_else(no_tree)??;
        if id > self.limits.columns.saturating_mul(TYPES_PER_COLUMN) {
            return Err(Error::limit_exceeded(Limit::Columns, format_args!("the file has over {id} nested fields")));
        }
        self.count += 1;
        let code = message.number(KIND).unwrap_or(0);
        let is_row = id == 0 && code == 12;
        let mut children = || -> Result<Vec<_>> {
            if depth == self.limits.nesting && !is_row {
                return Err(records::too_deep());
            }
            message.numbers(CHILDREN).map(|child| self.next(child, depth + u64::from(!is_row))).collect()
        };
        let kind = match code {
            10 => <[_; 1]>::try_from(children()?).map(|[item]| Kind::List(Box::new(item))).map_err(|_| no_tree())?,
            11 => Kind::Map(children()?.try_into().map_err(|_| no_tree())?),
            12 => Kind::Struct(fields(message, children()?)?),
            13 => Kind::Union(children()?),
            _ => Kind::Primitive(primitive(code, message)?),
        };
        Ok(Type { id: id as usize, kind })
    }
}

fn fields(message: Message<'_>, children: Vec<Type>) -> Result<Vec<Field>> {
    if message.strings(NAMES).count() != children.len() {
        return Err(no_tree());
    }
    let fields = message.strings(NAMES).zip(children).map(|(name, kind)| {
        let name = str::from_utf8(name).map_err(|_| not_utf8())?;
        Ok(Field { name: name.into(), key: records::key(name), kind })
    });
    fields.collect()
}

fn primitive(code: u64, message: Message<'_>) -> Result<Primitive> {
    Ok(match code {
        0 => Primitive::Boolean,
        1 => Primitive::Byte,
        4 if has_attribute(message, "spark.sql.catalyst.type", "timestamp_ntz") => Primitive::Micros,
        2..=4 => Primitive::Int,
        5 => Primitive::Float,
        6 => Primitive::Double,
        7 | 16 | 17 => Primitive::Text,
        // The last two are geometry and geography, as well-known binary.
        8 | 19 | 20 => Primitive::Binary,
        9 => Primitive::Timestamp,
        14 => match [PRECISION, SCALE].map(|id| message.number(id).unwrap_or(0)) {
            [0, 0] => Primitive::Decimal { scale: UNDECLARED_SCALE, is_short: false },
            [digits, scale @ ..=38] => Primitive::Decimal { scale: scale as i8, is_short: matches!(digits, 1..=18) },
            _ => return Err(damaged("a decimal has over 38 places")),
        },
        15 => Primitive::Date,
        18 => Primitive::Instant,
        _ => {
            return Err(Error::unsupported_format(format_args!(
                "a column has ORC's type number {code}, which is not read; export it as a string"
            )));
        }
    })
}

fn has_attribute(message: Message<'_>, key: &str, value: &str) -> bool {
    let mut attributes = message.messages(ATTRIBUTES).flatten();
    attributes.any(|pair| pair.strings(1).eq([key.as_bytes()]) && pair.strings(2).eq([value.as_bytes()]))
}

fn no_tree() -> Error {
    damaged("its types do not form a tree")
}
