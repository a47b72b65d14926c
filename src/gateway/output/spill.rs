//! Where a result waits: in memory while it is small, then in a file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::PageIndex;
use crate::gateway::unnamed;
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};

/// Also the size of most writes once there is a file.
const IN_MEMORY: usize = 256 * 1024;

/// Where large results are held.
#[derive(Clone, Copy)]
pub struct SpillDir<'a> {
    pub folder: &'a Path,
    /// The result will be saved in this folder, so its file should be ready to take a name there.
    pub is_destination: bool,
}

impl<'a> SpillDir<'a> {
    pub fn temporary(folder: &'a Path) -> Self {
        Self { folder, is_destination: false }
    }
}

#[derive(Default)]
pub struct SpillBuffer {
    /// Encoders append here, and call [`SpillBuffer::spill_if_full`] now and then.
    pub buffer: Vec<u8>,
    file: Option<File>,
    file_bytes: u64,
    /// Left free at the start of the file, for a head that is known only at the end.
    head_room: usize,
    folder: PathBuf,
    max_bytes: u64,
}

impl SpillBuffer {
    /// `head_bytes` is a generous guess at the length of the head.
    pub fn new(dir: SpillDir<'_>, head_bytes: usize, max_bytes: u64) -> Self {
        let head_room = if dir.is_destination { head_bytes.next_multiple_of(4096) } else { 0 };
        Self { head_room, folder: dir.folder.into(), max_bytes, ..Self::default() }
    }

    pub fn emptied(&self) -> Self {
        Self { head_room: self.head_room, folder: self.folder.clone(), max_bytes: self.max_bytes, ..Self::default() }
    }

    /// Where its file is made.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn bytes(&self) -> u64 {
        self.file_bytes + self.buffer.len() as u64
    }

    /// Enforces the limit, and keeps the buffer small.
    #[inline]
    pub fn spill_if_full(&mut self) -> Result {
        if self.buffer.len() < IN_MEMORY { Ok(()) } else { self.spill(&[]) }
    }

    fn spill(&mut self, more: &[u8]) -> Result {
        self.check(more.len())?;
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(unnamed::create(&self.folder).map_err(unnamed::unusable)?),
        };
        for bytes in [&self.buffer, more] {
            file.write_all_at(bytes, self.head_room as u64 + self.file_bytes)?;
            self.file_bytes += bytes.len() as u64;
        }
        self.buffer.clear();
        Ok(())
    }

    /// Whether so many more bytes would be within the limit.
    pub fn check(&self, more: usize) -> Result {
        if self.bytes() + more as u64 > self.max_bytes {
            return Err(Problem::over(Limit::Result, "the result is too large in this output format"));
        }
        Ok(())
    }

    pub fn finish_headless(self) -> Result<Payload> {
        self.finish(Vec::new(), |_, _| {})
    }

    /// `head` goes before all that was written. `pad` lengthens it, harmlessly, to fill the room that was left.
    ///
    /// The payload may wait long for its reader, so it keeps little in memory.
    pub fn finish(mut self, mut head: Vec<u8>, pad: impl FnOnce(&mut Vec<u8>, usize)) -> Result<Payload> {
        self.check(head.len())?;
        if self.file.is_none() && head.len() + self.buffer.len() <= IN_MEMORY {
            let head = [head, self.buffer].concat();
            return Ok(Payload { bytes: head.len() as u64, index: None, head, files: Vec::new() });
        }
        self.spill(&[])?;
        let mut file = self.file.expect("spilling makes one");
        let (mut bytes, mut files) = (self.file_bytes, Vec::new());
        if head.len() <= self.head_room {
            pad(&mut head, self.head_room);
            file.write_all_at(&std::mem::take(&mut head), 0)?;
            bytes += self.head_room as u64;
        } else {
            file.seek(SeekFrom::Start(self.head_room as u64))?;
            bytes += head.len() as u64;
        }
        if head.len() > IN_MEMORY {
            let own = unnamed::create(&self.folder).map_err(unnamed::unusable)?;
            own.write_all_at(&std::mem::take(&mut head), 0)?;
            files.push(own);
        }
        files.push(file);
        Ok(Payload { bytes, index: None, head, files })
    }
}

impl Write for SpillBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.len() >= IN_MEMORY {
            self.spill(bytes)?;
        } else {
            self.buffer.extend_from_slice(bytes);
            self.spill_if_full()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A whole result, of known length.
#[derive(Default)]
pub struct Payload {
    pub bytes: u64,
    /// Only rows that are encoded for storage have one. Their bytes stay with their sink.
    pub index: Option<Box<PageIndex>>,
    head: Vec<u8>,
    /// They follow the head, each from where it stands.
    files: Vec<File>,
}

impl Payload {
    /// The bytes themselves if they are in memory.
    pub fn in_memory(self) -> Result<Vec<u8>, Self> {
        if self.files.is_empty() { Ok(self.head) } else { Err(self) }
    }

    /// The unnamed file, if it holds the whole result and nothing else.
    pub fn as_file(&self) -> Option<&File> {
        self.files.first().filter(|_| self.head.is_empty() && self.files.len() == 1)
    }

    /// Takes that file out, and leaves nothing to read.
    pub fn take_file(&mut self) -> Option<File> {
        self.as_file()?;
        self.files.pop()
    }

    pub fn into_reader(self) -> impl Read + Send + 'static {
        let head: Box<dyn Read + Send> = Box::new(io::Cursor::new(self.head));
        self.files.into_iter().fold(head, |earlier, file| Box::new(earlier.chain(file)))
    }

    /// Takes a `File` so that the kernel can do the copying.
    pub fn write_to(self, mut out: &File) -> io::Result<()> {
        out.write_all(&self.head)?;
        self.files.into_iter().try_for_each(|mut file| io::copy(&mut file, &mut out).map(drop))
    }
}
