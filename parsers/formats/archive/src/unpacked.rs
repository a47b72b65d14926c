//! The member's bytes on their way out: counted against the limit, and handed over in large writes.

use std::io::{self, Read, Write};

use rowgate_sdk::{Error, Limit, MemberWriter, Options, Result};

const WRITE_BYTES: usize = 256 * 1024;

pub struct Unpacked<'o> {
    writer: MemberWriter<'o>,
    buffer: Vec<u8>,
    filled: usize,
    total: u64,
    limit: u64,
}

impl<'o> Unpacked<'o> {
    pub fn new(writer: MemberWriter<'o>, options: &Options) -> Self {
        Self { writer, buffer: vec![0; WRITE_BYTES], filled: 0, total: 0, limit: options.limits.unpacked }
    }

    /// Takes all that `decoder` has to give. `explain` words its failures.
    pub fn drain(&mut self, decoder: &mut impl Read, explain: impl Fn(io::Error) -> Error) -> Result {
        loop {
            let count = decoder.read(&mut self.buffer[self.filled..]).map_err(&explain)?;
            if count == 0 {
                return Ok(());
            }
            self.filled += count;
            self.total += count as u64;
            if self.total > self.limit {
                return Err(Error::limit_exceeded(Limit::Unpacked, "the file unpacks to too many bytes"));
            }
            if self.filled == self.buffer.len() {
                self.writer.write_all(&self.buffer)?;
                self.filled = 0;
            }
        }
    }

    pub fn finish(mut self) -> Result {
        Ok(self.writer.write_all(&self.buffer[..self.filled])?)
    }
}
