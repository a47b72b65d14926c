//! Where a result waits: in memory while it is small, then in a file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::limits::Limit;
use crate::problem::{Problem, Result};

/// Also the size of each write once there is a file.
const IN_MEMORY: usize = 256 * 1024;

pub struct Held {
    /// Encoders append here, and call [`Held::settle`] now and then.
    pub buffer: Vec<u8>,
    file: Option<File>,
    file_bytes: u64,
    folder: PathBuf,
    max_bytes: u64,
}

impl Held {
    pub fn new(folder: &Path, max_bytes: u64) -> Self {
        Self { buffer: Vec::new(), file: None, file_bytes: 0, folder: folder.into(), max_bytes }
    }

    pub fn bytes(&self) -> u64 {
        self.file_bytes + self.buffer.len() as u64
    }

    /// Enforces the limit, and keeps the buffer small.
    #[inline]
    pub fn settle(&mut self) -> Result {
        if self.buffer.len() < IN_MEMORY { Ok(()) } else { self.spill(&[]) }
    }

    fn spill(&mut self, more: &[u8]) -> Result {
        self.check(more.len())?;
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile_in(&self.folder)?),
        };
        file.write_all(&self.buffer)?;
        file.write_all(more)?;
        self.file_bytes += (self.buffer.len() + more.len()) as u64;
        self.buffer.clear();
        Ok(())
    }

    fn check(&self, more: usize) -> Result {
        if self.bytes() + more as u64 > self.max_bytes {
            return Err(Problem::over(Limit::Result, "the result is too large in this output format"));
        }
        Ok(())
    }

    /// `head` goes before all that was written: it is for what is known only at the end.
    pub fn finish(self, head: Vec<u8>) -> Result<Payload> {
        self.check(head.len())?;
        Ok(Payload { bytes: self.bytes() + head.len() as u64, head, file: self.file, tail: self.buffer })
    }
}

impl Write for Held {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() >= IN_MEMORY {
            self.spill(bytes)?;
        } else {
            self.buffer.extend_from_slice(bytes);
            self.settle()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A whole result, of known length.
pub struct Payload {
    pub bytes: u64,
    head: Vec<u8>,
    file: Option<File>,
    tail: Vec<u8>,
}

impl Payload {
    /// The bytes themselves if they are in memory.
    pub fn in_memory(mut self) -> Result<Vec<u8>, Self> {
        match self.file {
            Some(_) => Err(self),
            None if self.head.is_empty() => Ok(self.tail),
            None => {
                self.head.append(&mut self.tail);
                Ok(self.head)
            }
        }
    }

    pub fn into_reader(self) -> io::Result<impl Read + Send + 'static> {
        let middle: Box<dyn Read + Send> = match self.file {
            Some(mut file) => file.rewind().map(|()| Box::new(file))?,
            None => Box::new(io::empty()),
        };
        Ok(io::Cursor::new(self.head).chain(middle).chain(io::Cursor::new(self.tail)))
    }

    /// Takes a `File` so that the kernel can do the copying.
    pub fn write_to(self, mut out: &File) -> io::Result<()> {
        out.write_all(&self.head)?;
        if let Some(mut file) = self.file {
            file.rewind()?;
            io::copy(&mut file, &mut out)?;
        }
        out.write_all(&self.tail)
    }
}
