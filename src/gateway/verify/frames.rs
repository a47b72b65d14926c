//! Reading frames from a worker that is not trusted.

use std::io::{self, BufReader, Read};

use arrow_buffer::{Buffer, MutableBuffer};

use super::violation;
use crate::model::limits::{Limit, Limits};
use crate::model::problem::{Problem, Result};
use crate::protocol::{self, HEADER_BYTES, Message, Tag};

/// Nothing in it has been checked but its length.
pub enum Frame {
    Message(Message),
    Rows(Buffer),
    Written(Buffer),
    Cells(Buffer),
    Bytes(Buffer),
}

pub struct Frames<R> {
    socket: BufReader<R>,
    max_rows_frame: u64,
    max_json_frame: u64,
    /// The last frame's memory, used again once its rows are gone.
    last: Buffer,
}

impl<R: Read> Frames<R> {
    pub fn new(socket: R, limits: &Limits) -> Self {
        // A frame is a little over a chunk or one long row, or a message about every column.
        const SLACK: u64 = 16 << 20;
        Self {
            socket: BufReader::with_capacity(16 * 1024, socket),
            max_rows_frame: limits.row_bytes() * 3 / 2 + limits.columns * 128 + SLACK,
            max_json_frame: limits.columns * (limits.column_name + 256) + SLACK,
            last: Buffer::default(),
        }
    }

    /// `None` when the worker has gone.
    pub fn next_frame(&mut self) -> Result<Option<Frame>> {
        let mut header = [0; HEADER_BYTES];
        if !fill(&mut self.socket, &mut header)? {
            return Ok(None);
        }
        let (tag, length) = protocol::parse_header(header).ok_or_else(|| violation("a frame has no known tag"))?;
        if length > if tag == Tag::Json { self.max_json_frame } else { self.max_rows_frame } {
            return Err(violation("a frame is too long"));
        }
        let length = length as usize;
        let mut memory = std::mem::take(&mut self.last).into_mutable().unwrap_or_default();
        if memory.len() < length {
            // Fresh zeroed pages cost nothing until the promised bytes arrive.
            memory = MutableBuffer::from(vec![0_u128; (length + length / 8).div_ceil(16)]);
        }
        if !fill(&mut self.socket, &mut memory[..length])? {
            return Ok(None);
        }
        self.last = memory.into();
        let payload = self.last.slice_with_length(0, length);
        Ok(Some(match tag {
            Tag::Json => {
                Frame::Message(serde_json::from_slice(&payload).map_err(|_| violation("a message is malformed"))?)
            }
            Tag::Rows => Frame::Rows(payload),
            Tag::Written => Frame::Written(payload),
            Tag::Cells => Frame::Cells(payload),
            Tag::Bytes => Frame::Bytes(payload),
        }))
    }
}

/// `false` if the worker goes before the buffer is full.
fn fill(socket: &mut impl Read, buffer: &mut [u8]) -> Result<bool> {
    let Err(error) = socket.read_exact(buffer) else { return Ok(true) };
    match error.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::ConnectionReset => Ok(false),
        io::ErrorKind::TimedOut => Err(Problem::over(Limit::Time, "parsing took too long")),
        _ => Err(error.into()),
    }
}
