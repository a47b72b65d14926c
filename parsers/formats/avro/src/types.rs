//! The tree of a file's types.

use std::rc::Rc;

use rowgate_sdk::ColumnType;

pub struct Schema {
    pub root: Type,
    /// Types refer to these by index, since a record may hold itself.
    pub records: Vec<Vec<Field>>,
    /// The first logical type that the specification knows, but not as the file uses it.
    pub invalid_logical_type: Option<String>,
}

pub struct Field {
    pub name: String,
    /// The name as a JSON key, with its colon.
    pub key: String,
    pub doc: String,
    pub kind: Type,
}

#[derive(Clone)]
pub enum Type {
    Scalar(Scalar),
    Record(usize),
    Array(Box<Type>),
    /// Its keys are strings.
    Map(Box<Type>),
    /// No branch is a union.
    Union(Vec<Type>),
}

/// `tick` is the length of the stored unit, in nanoseconds.
#[derive(Clone)]
pub enum Scalar {
    Null,
    Boolean,
    Int,
    Long,
    Float,
    Double,
    Bytes,
    String,
    Fixed(u64),
    Enum(Rc<[String]>),
    /// With a `size`, it is stored as a fixed, and otherwise as bytes.
    Decimal {
        scale: i8,
        size: Option<u64>,
    },
    /// Each value has its own scale.
    BigDecimal,
    /// As sixteen bytes. One that is stored as a string is just that.
    Uuid,
    Date,
    Time {
        tick: u32,
    },
    Timestamp {
        tick: u32,
        zoned: bool,
    },
    Duration,
}

impl Type {
    /// A union of null and one other type is how Avro spells that the other is optional.
    pub fn without_null(&self) -> &Self {
        let Self::Union(branches) = self else { return self };
        let mut others = branches.iter().filter(|branch| !matches!(branch, Self::Scalar(Scalar::Null)));
        match (others.next(), others.next()) {
            (Some(only), None) => only,
            (None, _) => &Self::Scalar(Scalar::Null),
            _ => self,
        }
    }

    pub fn column_type(&self) -> Option<ColumnType> {
        use Scalar::*;
        let Self::Scalar(scalar) = self.without_null() else { return Some(ColumnType::Json) };
        Some(match scalar {
            Null => return None,
            Boolean => ColumnType::Bool,
            Int | Long => ColumnType::Int,
            Float | Double => ColumnType::Float,
            Bytes | Fixed(_) => ColumnType::Bytes,
            String | Enum(_) | Uuid | Duration => ColumnType::Text,
            Decimal { scale, .. } => ColumnType::Decimal { scale: scale.unsigned_abs() },
            BigDecimal => ColumnType::Decimal { scale: 0 },
            Date => ColumnType::Date,
            Time { .. } => ColumnType::Time,
            Timestamp { zoned: false, .. } => ColumnType::Timestamp,
            Timestamp { zoned: true, .. } => ColumnType::TimestampTz,
        })
    }
}
