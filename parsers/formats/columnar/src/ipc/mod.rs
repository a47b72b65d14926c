//! Arrow IPC: a schema, then dictionaries and batches, either in sequence or listed in a footer.

mod body;
mod frame;

use std::collections::HashMap;
use std::sync::Arc;

use arrow_ipc::Endianness;
use arrow_ipc::reader::{read_dictionary, read_record_batch};
use arrow_schema::{DataType, Field, SchemaRef};
use rowgate_sdk::{Error, Input, Limits, Options, Output, Result, Warning, WarningCode};

use self::frame::Frame;

pub use self::frame::{CONTINUATION, message};
use crate::rows::Rows;
use crate::{claimed_bytes, columns, cut_short, damaged, extensions};

pub const FILE_MAGIC: &[u8] = b"ARROW1\0\0";

pub fn read_file(input: &Input, options: &Options, output: &mut Output) -> Result {
    let tail_start = input.size().saturating_sub(10);
    let tail = input.bytes_at(tail_start, 10);
    let Some((length, b"ARROW1")) = tail.split_first_chunk() else { return Err(cut_short()) };
    let length = u32::from_le_bytes(*length).into();
    let bytes = claimed_bytes(input, tail_start.checked_sub(length).ok_or_else(cut_short)?, length)?;
    let footer = frame::footer(&bytes, &options.limits)?;
    let stored = footer.schema().ok_or_else(|| damaged("the footer has no schema"))?;
    // A reader that takes the file as a stream sees this copy of the schema instead.
    if let Ok(Some(first)) = Frame::at(input, FILE_MAGIC.len() as u64)
        && let Ok(Some(copy)) = message(&first.metadata, &options.limits).map(|message| message.header_as_schema())
    {
        columns::report_pickles(copy, output)?;
    }
    let schema = schema(stored, &options.limits, output)?;
    if footer.recordBatches().is_none_or(|listed| listed.is_empty()) && has_rows_as_a_stream(input, &options.limits) {
        return Err(damaged("the footer lists none of the batches that come before it"));
    }
    let blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
    let offsets: Vec<_> = blocks.map(|block| block.offset() as u64).collect();
    read_messages(input, &schema, &offsets, options, output)
}

/// Zeros in a footer read as an empty list of batches, which is also what an empty table has.
fn has_rows_as_a_stream(input: &Input, limits: &Limits) -> bool {
    let mut next = FILE_MAGIC.len() as u64;
    while let Ok(Some(frame)) = Frame::at(input, next)
        && let Ok(message) = message(&frame.metadata, limits)
        && let Ok(end) = frame.end(input, &message)
    {
        if message.header_as_record_batch().is_some_and(|batch| batch.length() > 0) {
            return true;
        }
        next = end;
    }
    false
}

pub fn read_stream(input: &Input, options: &Options, output: &mut Output) -> Result {
    // Four bytes of ones are too weak a signature to condemn a file on.
    let first = Frame::at(input, 0).ok().flatten().ok_or(Error::Declined)?;
    let opening = message(&first.metadata, &options.limits).map_err(|error| match error.refusal() {
        Some(refusal) if refusal.limit.is_some() => error,
        _ => Error::Declined,
    })?;
    let schema = schema(opening.header_as_schema().ok_or(Error::Declined)?, &options.limits, output)?;
    let (mut offsets, mut next) = (Vec::new(), first.end(input, &opening)?);
    while next < input.size()
        && let Some(frame) = Frame::at(input, next)?
    {
        offsets.push(next);
        next = frame.end(input, &message(&frame.metadata, &options.limits)?)?;
    }
    // The format lets a writer leave the mark out, but pyarrow, Polars and arrow-rs all write it when they finish.
    if next == input.size() {
        let message = "the Arrow stream has no mark at its end, so it may have been cut short; \
                       check the number of rows, and have the writer close the stream";
        output.warn(Warning::new(WarningCode::SkippedRows, message))?;
    } else if has_data_from(input, next + 8) {
        let message = "data follows the end of the Arrow stream and was not read; send each stream as its own file";
        output.warn(Warning::new(WarningCode::SkippedRows, message))?;
    }
    read_messages(input, &schema, &offsets, options, output)
}

/// Zeros are padding. A zeroed block also looks like the mark at a stream's end, so all that follows is looked at.
fn has_data_from(input: &Input, start: u64) -> bool {
    const STEP: usize = 64 * 1024;
    (start..input.size()).step_by(STEP).any(|offset| input.bytes_at(offset, STEP).iter().any(|byte| *byte != 0))
}

fn schema(stored: arrow_ipc::Schema<'_>, limits: &Limits, output: &mut Output) -> Result<SchemaRef> {
    columns::report_pickles(stored, output)?;
    if stored.endianness() != Endianness::Little {
        return Err(Error::unsupported_format("the file is big-endian Arrow, which is not read; save it as Parquet"));
    }
    let schema = arrow_ipc::convert::try_fb_to_schema(stored).map_err(|error| {
        Error::unsupported_format(format_args!(
            "the file has a column type that is not read ({error}); cast it to text"
        ))
    })?;
    columns::check_limits(schema.fields(), limits)?;
    if !schema.fields().iter().all(|field| is_sound(field)) {
        return Err(damaged("the schema has a list, map or run that breaks the format's rules"));
    }
    extensions::warn_of_unknown(schema.fields(), output)?;
    Ok(Arc::new(schema))
}

/// What the Arrow crates take for granted.
fn is_sound(field: &Field) -> bool {
    let data_type = match field.data_type() {
        DataType::Dictionary(_, values) => values,
        other => other,
    };
    let sound = match data_type {
        DataType::FixedSizeList(_, size) => *size >= 0,
        DataType::Map(entries, _) => matches!(entries.data_type(), DataType::Struct(parts) if parts.len() == 2),
        DataType::RunEndEncoded(ends, _) => ends.data_type().is_run_ends_type(),
        DataType::Union(members, _) => !members.is_empty(),
        _ => true,
    };
    sound && columns::children(data_type).into_iter().all(|child| is_sound(child))
}

fn read_messages(input: &Input, schema: &SchemaRef, offsets: &[u64], options: &Options, output: &mut Output) -> Result {
    let frame_at = |offset| Frame::at(input, offset)?.ok_or_else(|| damaged("the footer lists an empty batch"));
    let mut count = 0u64;
    for &offset in offsets {
        if let Some(batch) = message(&frame_at(offset)?.metadata, &options.limits)?.header_as_record_batch() {
            count = count.saturating_add(batch.length().try_into().map_err(|_| damaged("a row count is negative"))?);
        }
    }
    let mut rows = Rows::start("arrow", schema.fields(), count, options, output)?;
    let mut dictionaries = HashMap::new();
    for &offset in offsets {
        let frame = frame_at(offset)?;
        let (metadata, body) = body::load(input, frame, &options.limits)?;
        let message = message(&metadata, &options.limits)?;
        let version = message.version();
        if let Some(batch) = message.header_as_record_batch() {
            let batch = read_record_batch(&body, batch, schema.clone(), &dictionaries, None, &version);
            rows.write(&batch.map_err(damaged)?)?;
        } else if let Some(dictionary) = message.header_as_dictionary_batch() {
            read_dictionary(&body, dictionary, schema, &mut dictionaries, &version).map_err(damaged)?;
        } else {
            return Err(damaged("a message is neither a batch nor a dictionary"));
        }
    }
    Ok(())
}
