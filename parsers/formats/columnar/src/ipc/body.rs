//! A message's body, checked and unpacked, so that arrow-ipc only ever sees plain buffers within bounds.

use arrow_buffer::{Buffer, MutableBuffer};
use arrow_ipc::{
    CompressionType, DictionaryBatch, DictionaryBatchArgs, Message, MessageArgs, RecordBatch, RecordBatchArgs,
};
use flatbuffers::FlatBufferBuilder;
use rowgate_codecs::block::Codec;
use rowgate_sdk::{Error, Input, Limit, Limits, Result};

use super::frame::{Frame, message};
use crate::{claimed_bytes, cut_short, damaged};

/// Enough for the widest value, which spares a copy to align it.
const ALIGNMENT: usize = 16;
/// Stands in place of a buffer's unpacked size when compressing did not pay.
const STORED: i64 = -1;

/// The metadata and the body to decode.
pub fn load(input: &Input, frame: Frame, limits: &Limits) -> Result<(Vec<u8>, Buffer)> {
    let message = message(&frame.metadata, limits)?;
    let length = frame.end(input, &message)? - frame.body_start;
    let dictionary = message.header_as_dictionary_batch();
    let Some(batch) = message.header_as_record_batch().or_else(|| dictionary?.data()) else {
        return Ok((frame.metadata, Buffer::default()));
    };
    check(batch, length)?;
    let codec = match batch.compression().map(|compression| compression.codec()) {
        Some(CompressionType::LZ4_FRAME) => Codec::Lz4Frame,
        Some(CompressionType::ZSTD) => Codec::Zstd,
        Some(_) => {
            return Err(Error::unsupported_format("the file uses an unknown compression; save it with zstd or lz4"));
        }
        None => {
            let mut body = MutableBuffer::from_len_zeroed(i32::try_from(length).map_err(|_| cut_short())? as usize);
            input.read_at(frame.body_start, &mut body);
            return Ok((frame.metadata, body.into()));
        }
    };
    let (buffers, body) = unpack(input, frame.body_start, batch, codec, limits)?;
    Ok((restate(message, batch, &buffers), body))
}

fn check(batch: RecordBatch<'_>, body_length: u64) -> Result {
    let is_count = |count: i64| (0..=i64::from(i32::MAX)).contains(&count);
    let mut nodes = batch.nodes().into_iter().flatten();
    if !is_count(batch.length())
        || !nodes.all(|node| is_count(node.length()) && (0..=node.length()).contains(&node.null_count()))
    {
        return Err(damaged("a batch states an impossible number of values"));
    }
    for buffer in batch.buffers().iter().flatten() {
        if (buffer.offset() as u64).checked_add(buffer.length() as u64).is_none_or(|end| end > body_length) {
            return Err(damaged("a buffer lies outside its batch"));
        }
        if buffer.offset() % 4 != 0 && buffer.length() > 0 && batch.compression().is_none() {
            return Err(damaged("a buffer is not aligned"));
        }
    }
    Ok(())
}

fn unpack(
    input: &Input,
    start: u64,
    batch: RecordBatch<'_>,
    codec: Codec,
    limits: &Limits,
) -> Result<(Vec<arrow_ipc::Buffer>, Buffer)> {
    let packed = || batch.buffers().into_iter().flatten().map(|at| (start + at.offset() as u64, at.length() as u64));
    let sizes = packed().map(|(offset, length)| unpacked_size(input, offset, length)).collect::<Result<Vec<_>>>()?;
    let total = sizes.iter().fold(0u64, |total, (size, _)| total.saturating_add(size + ALIGNMENT as u64));
    if total > limits.unpacked.min(i32::MAX as u64 - 64) {
        return Err(Error::limit_exceeded(
            Limit::Unpacked,
            format_args!("one batch says that it unpacks to {total} bytes"),
        ));
    }
    let mut body: Vec<u8> = Vec::with_capacity(total as usize + ALIGNMENT);
    let mut buffers = Vec::with_capacity(sizes.len());
    for ((offset, length), (size, is_packed)) in packed().zip(sizes) {
        body.resize(body.len().next_multiple_of(ALIGNMENT), 0);
        buffers.push(arrow_ipc::Buffer::new(body.len() as i64, size as i64));
        if size > 0 {
            let bytes = claimed_bytes(input, offset + 8, length - 8)?;
            if is_packed {
                codec.unpack(&bytes, size as usize, &mut body).map_err(damaged)?;
            } else {
                body.extend_from_slice(&bytes);
            }
        }
    }
    Ok((buffers, Buffer::from_vec(body)))
}

/// The size that a buffer states in its first eight bytes, and whether the rest is compressed.
fn unpacked_size(input: &Input, offset: u64, length: u64) -> Result<(u64, bool)> {
    let mut stated = [0; 8];
    input.read_at(offset, &mut stated);
    match (length, i64::from_le_bytes(stated)) {
        (0, _) => Ok((0, false)),
        (8.., STORED) => Ok((length - 8, false)),
        (8.., size @ 0..) => Ok((size as u64, true)),
        _ => Err(damaged("a compressed buffer does not state its size")),
    }
}

/// The same message, as it would be had it never been compressed.
fn restate(message: Message<'_>, batch: RecordBatch<'_>, buffers: &[arrow_ipc::Buffer]) -> Vec<u8> {
    let builder = &mut FlatBufferBuilder::new();
    let nodes: Vec<_> = batch.nodes().into_iter().flatten().copied().collect();
    let counts: Vec<i64> = batch.variadicBufferCounts().into_iter().flatten().collect();
    let plain = RecordBatchArgs {
        length: batch.length(),
        nodes: Some(builder.create_vector(&nodes)),
        buffers: Some(builder.create_vector(buffers)),
        compression: None,
        variadicBufferCounts: Some(builder.create_vector(&counts)),
    };
    let plain = RecordBatch::create(builder, &plain);
    let header = match message.header_as_dictionary_batch() {
        Some(dictionary) => {
            let parts = DictionaryBatchArgs { id: dictionary.id(), data: Some(plain), isDelta: dictionary.isDelta() };
            DictionaryBatch::create(builder, &parts).as_union_value()
        }
        None => plain.as_union_value(),
    };
    let parts = MessageArgs {
        version: message.version(),
        header_type: message.header_type(),
        header: Some(header),
        ..Default::default()
    };
    let root = Message::create(builder, &parts);
    builder.finish(root, None);
    builder.finished_data().to_vec()
}
