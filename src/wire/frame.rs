//! Framing.

use std::io::{self, Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub const HEADER_BYTES: usize = 8;
/// Each buffer in a frame of rows starts at a multiple of this, so that Arrow can use it in place.
pub const ALIGNMENT: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tag {
    Json = 1,
    Rows = 2,
    Bytes = 3,
}

pub fn header(tag: Tag, length: usize) -> [u8; HEADER_BYTES] {
    ((length as u64) << 8 | tag as u64).to_le_bytes()
}

pub fn parse_header(header: [u8; HEADER_BYTES]) -> Option<(Tag, u64)> {
    let tag = [Tag::Json, Tag::Rows, Tag::Bytes].into_iter().find(|tag| *tag as u8 == header[0])?;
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

/// For a peer that has seen no upload. A worker at work is read by [`crate::rows::Frames`].
pub fn read_json<T: DeserializeOwned>(mut socket: impl Read) -> io::Result<T> {
    let mut header = [0; HEADER_BYTES];
    socket.read_exact(&mut header)?;
    let Some((Tag::Json, length @ ..=0x400_0000)) = parse_header(header) else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    let mut payload = vec![0; length as usize];
    socket.read_exact(&mut payload)?;
    Ok(serde_json::from_slice(&payload)?)
}
