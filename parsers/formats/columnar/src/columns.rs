//! What a schema's fields mean as columns.

use arrow_schema::{DataType, Field, FieldRef, Fields};
use rowgate_sdk::{Column, ColumnType, Error, Inner, Limit, Limits, Output, Result};
use rowgate_values::records;

use crate::period::Frequency;

pub const EXTENSION_KEY: &str = "ARROW:extension:name";
pub const JSON: &str = "arrow.json";
pub const UUID: &str = "arrow.uuid";
pub const BOOL8: &str = "arrow.bool8";
pub const PICKLE: &str = "arrow.py_extension_type";
const MAX_SCALE: i8 = 76;

pub fn extension(field: &Field) -> Option<&str> {
    field.metadata().get(EXTENSION_KEY).map(|name| &**name)
}

/// The type of a dictionary's or a run's values, which is all that matters to their meaning.
pub fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        DataType::RunEndEncoded(_, values) => value_type(values.data_type()),
        other => other,
    }
}

pub fn children(data_type: &DataType) -> Vec<&FieldRef> {
    use DataType::*;
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) | Map(item, _) => {
            vec![item]
        }
        RunEndEncoded(ends, values) => vec![ends, values],
        Struct(fields) => fields.iter().collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| field).collect(),
        Dictionary(_, values) => children(values),
        _ => Vec::new(),
    }
}

pub fn is_text(data_type: &DataType) -> bool {
    matches!(value_type(data_type), DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View)
}

pub fn declare(field: &Field) -> Column {
    use DataType::*;
    let column = Column::new(field.name());
    column.of_type(match (value_type(field.data_type()), extension(field)) {
        (Null, _) => return Column::new(field.name()),
        (Int64, Some(_)) if Frequency::of(field).is_some() => ColumnType::Text,
        (Boolean, _) | (Int8, Some(BOOL8)) => ColumnType::Bool,
        (Utf8 | LargeUtf8 | Utf8View, Some(JSON)) => ColumnType::Json,
        (Utf8 | LargeUtf8 | Utf8View | Interval(_), _) | (FixedSizeBinary(16), Some(UUID)) => ColumnType::Text,
        (Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64, _) => ColumnType::Int,
        (Float16 | Float32 | Float64, _) => ColumnType::Float,
        (Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale), _) => {
            ColumnType::Decimal { scale: (*scale).clamp(0, MAX_SCALE) as u8 }
        }
        (Date32 | Date64, _) => ColumnType::Date,
        (Time32(_) | Time64(_), _) => ColumnType::Time,
        (Timestamp(_, zone), _) if is_zoned(zone.as_deref()) => ColumnType::TimestampTz,
        (Timestamp(..), _) => ColumnType::Timestamp,
        (Duration(_), _) => ColumnType::Duration,
        (Binary | LargeBinary | BinaryView | FixedSizeBinary(_), _) => ColumnType::Bytes,
        _ => ColumnType::Json,
    })
}

/// The same, with the inner types of a nested column.
pub fn declare_in_full(field: &Field) -> Column {
    use DataType::*;
    let part = |field: &FieldRef| match value_type(field.data_type()) {
        Float32 => Column::new(field.name()).of_type(ColumnType::Float32),
        _ => declare_in_full(field),
    };
    let inner = match value_type(field.data_type()) {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            Inner::List(part(item))
        }
        Struct(fields) => Inner::Struct(fields.iter().map(part).collect()),
        Map(entries, _) if let [key, value] = children(entries.data_type())[..] => Inner::Map(part(key), part(value)),
        _ => return declare(field),
    };
    Column::new(field.name()).holding(inner)
}

/// Values with a zone count from the epoch in UTC, whatever the zone is called.
pub fn is_zoned(zone: Option<&str>) -> bool {
    zone.is_some_and(|zone| !zone.is_empty())
}

pub fn check_limits(fields: &Fields, limits: &Limits) -> Result {
    if fields.len() as u64 > limits.columns {
        return Err(Error::limit_exceeded(Limit::Columns, format_args!("the file has {} columns", fields.len())));
    }
    match fields.iter().position(|field| depth(field.data_type()) > limits.nesting) {
        Some(index) => Err(records::too_deep().at_column(index as u32 + 1)),
        None => Ok(()),
    }
}

/// How many arrays and objects can be open at once in a value's JSON.
fn depth(data_type: &DataType) -> u64 {
    let data_type = value_type(data_type);
    let own = match data_type {
        DataType::Map(..) => !has_text_keys(data_type),
        DataType::Union(..) => false,
        other => other.is_nested(),
    };
    u64::from(own) + children(data_type).iter().map(|child| depth(child.data_type())).max().unwrap_or(0)
}

pub fn has_text_keys(map: &DataType) -> bool {
    let DataType::Map(entries, _) = map else { return false };
    children(entries.data_type()).first().is_some_and(|key| is_text(key.data_type()) && extension(key) != Some(JSON))
}

/// Takes the schema as it is stored, so that a type which cannot be converted hides nothing.
pub fn report_pickles(schema: arrow_ipc::Schema<'_>, output: &mut Output) -> Result {
    match schema.fields().iter().flatten().find(|field| holds_pickle(*field)) {
        Some(field) => output.active(format_args!(
            "a pickled Python extension type (in column \"{:.60}\")",
            field.name().unwrap_or_default()
        )),
        None => Ok(()),
    }
}

fn holds_pickle(field: arrow_ipc::Field<'_>) -> bool {
    let mut metadata = field.custom_metadata().into_iter().flatten();
    metadata.any(|entry| entry.key() == Some(EXTENSION_KEY) && entry.value() == Some(PICKLE))
        || field.children().iter().flatten().any(holds_pickle)
}

/// For a stored schema that cannot be parsed here, but might be elsewhere.
pub fn mentions_pickle(bytes: &[u8]) -> bool {
    bytes.windows(PICKLE.len()).any(|window| window == PICKLE.as_bytes())
}
