//! A frame is a tag, a length and a payload. Rows and a member's bytes are binary, and all else is JSON.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub const HEADER_BYTES: usize = 8;
/// Each buffer in a frame of rows starts at a multiple of this, so that Arrow can use it in place.
pub const ALIGNMENT: usize = 16;
/// The most in a frame of several rows. Padding makes a frame larger than the chunk that it comes from.
pub const FRAME_CELLS: usize = 256 * 1024;
const MOST_JSON_BYTES: u64 = 64 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tag {
    Json = 1,
    Rows = 2,
    Bytes = 3,
    /// Rows for a review, laid out like the others, with every column as text.
    Written = 4,
    /// As [`listing`](super::listing) describes.
    Cells = 5,
}

pub fn header(tag: Tag, length: usize) -> [u8; HEADER_BYTES] {
    ((length as u64) << 8 | tag as u64).to_le_bytes()
}

pub fn parse_header(header: [u8; HEADER_BYTES]) -> Option<(Tag, u64)> {
    let tag =
        [Tag::Json, Tag::Rows, Tag::Bytes, Tag::Written, Tag::Cells].into_iter().find(|tag| *tag as u8 == header[0])?;
    Some((tag, u64::from_le_bytes(header) >> 8))
}

pub fn write_frame(mut socket: impl Write, tag: Tag, payload: &[u8]) -> io::Result<()> {
    // One write for a small frame wakes the reader once.
    if payload.len() <= 16 * 1024 {
        return socket.write_all(&[&header(tag, payload.len()), payload].concat());
    }
    socket.write_all(&header(tag, payload.len()))?;
    socket.write_all(payload)
}

pub fn write_json(socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    write_frame(socket, Tag::Json, &serde_json::to_vec(message)?)
}

/// For a peer that has seen no upload. A worker at work is read by `gateway::verify`.
pub fn read_json<T: DeserializeOwned>(socket: impl Read) -> io::Result<T> {
    let mut payload = Vec::new();
    read_frame(socket, Tag::Json, MOST_JSON_BYTES, &mut payload)?;
    Ok(serde_json::from_slice(&payload)?)
}

/// Replaces what `payload` holds.
pub fn read_frame(mut socket: impl Read, tag: Tag, most_bytes: u64, payload: &mut Vec<u8>) -> io::Result<()> {
    let mut header = [0; HEADER_BYTES];
    socket.read_exact(&mut header)?;
    let expected = parse_header(header).filter(|(found, length)| *found == tag && *length <= most_bytes);
    let (_, length) = expected.ok_or(io::ErrorKind::InvalidData)?;
    payload.resize(length as usize, 0);
    socket.read_exact(payload)
}
