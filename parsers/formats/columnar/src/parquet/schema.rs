//! What each column means, and how to have the parquet crate decode it without converting it.
//!
//! Its conversions lose data: INT96 wraps outside 1677 to 2262, an interval drops its months, and a small integer
//! is cut to its stated width. So it is shown a schema of bare physical types.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Fields, TimeUnit};
use base64::Engine;
use parquet::arrow::{
    ARROW_SCHEMA_META_KEY, FieldLevels, ProjectionMask, parquet_to_arrow_field_levels, parquet_to_arrow_schema,
};
use parquet::basic::{self, ConvertedType, LogicalType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, ParquetMetaData};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor, Type, TypePtr};
use rowgate_sdk::{Error, Limit, Limits, Output, Result, Warning, WarningCode};

use crate::{columns, damaged, extensions, ipc};

pub struct Schema {
    pub meanings: Fields,
    pub storage: FieldLevels,
}

impl Schema {
    pub fn new(metadata: &ParquetMetaData, limits: &Limits, output: &mut Output) -> Result<Self> {
        let file = metadata.file_metadata();
        let chunks = metadata.row_groups().iter().flat_map(|group| group.columns());
        let largest_chunk = chunks.map(|chunk| chunk.uncompressed_size()).max().unwrap_or(0);
        let descriptor = file.schema_descr();
        descriptor.columns().iter().try_for_each(|leaf| check_width(leaf, largest_chunk, limits))?;
        if refers_to_files(descriptor.root_schema()) {
            let message = "a column names other files, which were not opened";
            output.warn(Warning::new(WarningCode::ExternalReference, message))?;
        }
        let (mut leaves, mut are_text) = (descriptor.columns().iter(), Vec::new());
        let stated = stated_fields(file, limits, output)?;
        let meanings = map_leaves(&stated, &mut |field| {
            let field = leaves.next().map_or_else(|| field.clone(), |leaf| meaning(field, leaf));
            are_text.push(columns::is_text(field.data_type()));
            field
        });
        columns::check_limits(&meanings, limits)?;
        extensions::warn_of_unknown(&stated, output)?;
        if are_text.len() != descriptor.num_columns() {
            return Err(damaged("its schema has fields that belong to no column"));
        }
        let storage = storage(descriptor.root_schema(), &are_text).map_err(damaged)?;
        Ok(Self { meanings, storage })
    }
}

fn check_width(leaf: &ColumnDescriptor, largest_chunk: i64, limits: &Limits) -> Result {
    match i64::from(leaf.type_length()) {
        _ if leaf.physical_type() != Physical::FIXED_LEN_BYTE_ARRAY => Ok(()),
        ..=0 => Err(damaged("a column of fixed width has no width")),
        width if width as u64 <= limits.cell => Ok(()),
        width if width > largest_chunk => Err(damaged("a column's values are said to be larger than the column")),
        width => Err(Error::limit_exceeded(
            Limit::Cell,
            format_args!("each value of \"{:.60}\" has {width} bytes", leaf.name()),
        )),
    }
}

fn refers_to_files(node: &Type) -> bool {
    node.get_basic_info().logical_type_ref() == Some(&LogicalType::File)
        || (node.is_group() && node.get_fields().iter().any(|child| refers_to_files(child)))
}

/// Parquet's types, refined by the Arrow schema that many writers embed: only that marks a duration, for one.
fn stated_fields(file: &FileMetaData, limits: &Limits, output: &mut Output) -> Result<Fields> {
    let entries = file.key_value_metadata().into_iter().flatten().filter(|entry| entry.key == ARROW_SCHEMA_META_KEY);
    let mut are_usable = true;
    for encoded in entries.filter_map(|entry| entry.value.as_deref()) {
        are_usable &= vet_embedded(encoded, limits, output)?;
    }
    let convert = |entries| parquet_to_arrow_schema(file.schema_descr(), entries).map(|schema| schema.fields);
    if are_usable && let Ok(fields) = convert(file.key_value_metadata()) {
        return Ok(fields);
    }
    let fields = convert(None).map_err(damaged)?;
    let message = "the Arrow schema inside the file cannot be used, so columns have their Parquet types alone: \
                   a duration would be a plain number";
    output.warn(Warning::new(WarningCode::BadCell, message))?;
    Ok(fields)
}

/// Reports a pickle, and says whether the schema is safe to convert.
fn vet_embedded(encoded: &str, limits: &Limits, output: &mut Output) -> Result<bool> {
    // Other readers decode as far as they can, so a flaw at the end must not hide what precedes it.
    let valid = encoded.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).count();
    let decode = |text| base64::prelude::BASE64_STANDARD.decode(text);
    let bytes = decode(encoded).or_else(|_| decode(&encoded[..valid / 4 * 4])).unwrap_or_default();
    let metadata = if bytes.starts_with(&ipc::CONTINUATION) { bytes.get(8..).unwrap_or_default() } else { &bytes };
    let schema = ipc::message(metadata, limits).ok().and_then(|message| message.header_as_schema());
    match schema {
        Some(schema) => columns::report_pickles(schema, output)?,
        None if columns::mentions_pickle(&bytes) => output.active("a pickled Python extension type")?,
        None => {}
    }
    Ok(schema.is_some())
}

fn meaning(field: &Field, leaf: &ColumnDescriptor) -> Field {
    let retyped = |data_type| Field::new(field.name(), data_type, true);
    let extended = |data_type, name: &str| {
        let metadata = std::collections::HashMap::from([(columns::EXTENSION_KEY.to_owned(), name.to_owned())]);
        retyped(data_type).with_metadata(metadata)
    };
    match (leaf.logical_type_ref(), leaf.converted_type(), columns::value_type(field.data_type())) {
        (_, ConvertedType::JSON, _) => extended(DataType::Utf8, columns::JSON),
        (_, ConvertedType::ENUM, _) => retyped(DataType::Utf8),
        (Some(LogicalType::Uuid), ..) => extended(DataType::FixedSizeBinary(16), columns::UUID),
        // The embedded schema may name the unit that the values had before they were stored.
        (Some(LogicalType::Timestamp(stored)), _, DataType::Timestamp(_, zone)) => {
            let unit = match stored.unit {
                basic::TimeUnit::MILLIS => TimeUnit::Millisecond,
                basic::TimeUnit::MICROS => TimeUnit::Microsecond,
                basic::TimeUnit::NANOS => TimeUnit::Nanosecond,
            };
            retyped(DataType::Timestamp(unit, zone.clone()))
        }
        _ => field.clone(),
    }
}

fn storage(root: &Type, are_text: &[bool]) -> Result<FieldLevels, ParquetError> {
    let descriptor = SchemaDescriptor::new(bare(root, &mut are_text.iter().copied())?);
    // Views point into the page or dictionary, so a long value used in every row is held once.
    let views = map_leaves(parquet_to_arrow_schema(&descriptor, None)?.fields(), &mut |field| {
        field.clone().with_data_type(match field.data_type() {
            DataType::Utf8 => DataType::Utf8View,
            DataType::Binary => DataType::BinaryView,
            other => other.clone(),
        })
    });
    parquet_to_arrow_field_levels(&descriptor, ProjectionMask::all(), Some(&views))
}

/// Text keeps its annotation, under which it is checked to be UTF-8.
fn bare(node: &Type, are_text: &mut dyn Iterator<Item = bool>) -> Result<TypePtr, ParquetError> {
    Ok(Arc::new(match node {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(|child| bare(child, are_text)).collect::<Result<_, _>>()?,
        },
        Type::PrimitiveType { basic_info, physical_type, type_length, .. } => {
            let (physical, length) = match physical_type {
                Physical::INT96 => (Physical::FIXED_LEN_BYTE_ARRAY, 12),
                other => (*other, *type_length),
            };
            Type::primitive_type_builder(node.name(), physical)
                .with_repetition(basic_info.repetition())
                .with_length(length)
                .with_logical_type((are_text.next() == Some(true)).then_some(LogicalType::String))
                .build()?
        }
    }))
}

/// Visits the leaves in the order of Parquet's columns.
fn map_leaves(fields: &Fields, change: &mut dyn FnMut(&Field) -> Field) -> Fields {
    fields.iter().map(|field| map_field(field, change)).collect()
}

fn map_field(field: &Field, change: &mut dyn FnMut(&Field) -> Field) -> FieldRef {
    use DataType::*;
    let data_type = match field.data_type() {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) => {
            List(map_field(item, change))
        }
        Map(entries, sorted) => Map(map_field(entries, change), *sorted),
        Struct(members) => Struct(map_leaves(members, change)),
        _ => return Arc::new(change(field)),
    };
    Arc::new(Field::new(field.name(), data_type, field.is_nullable()))
}
