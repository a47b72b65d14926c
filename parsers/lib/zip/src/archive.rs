//! Unpacking the entries of a zip that has passed its checks.

use std::io::{self, BufReader, Read};

use rowgate_sdk::Input;
use zip::ZipArchive;
use zip::read::ZipFile;

use crate::{Entry, ZipError};

/// A zip in which each name leads to bytes of its own.
pub struct Archive(ZipArchive<BufReader<Input>>);

impl Archive {
    pub(crate) fn new(zip: ZipArchive<BufReader<Input>>) -> Self {
        Self(zip)
    }

    pub fn open(&mut self, entry: &Entry) -> Result<EntryReader<'_>, ZipError> {
        Ok(EntryReader { file: self.0.by_index(entry.index)?, left: entry.size })
    }
}

/// One entry's unpacked bytes. Its size and checksum have been compared only once a read returns 0.
pub struct EntryReader<'a> {
    file: ZipFile<'a, BufReader<Input>>,
    left: u64,
}

impl Read for EntryReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The zip crate fails a read that passes the stated size, but not an entry that falls short of it.
        let count = self.file.read(buffer)?;
        if count == 0 && !buffer.is_empty() && self.left > 0 {
            return Err(io::Error::other("it is not of the size that it states"));
        }
        self.left = self.left.saturating_sub(count as u64);
        Ok(count)
    }
}
