//! Unpacking the entries of a zip that has passed its checks.

use std::io::{self, BufReader, Read};

use rowgate_sdk::Input;
use zip::read::ZipFile;
use zip::{ZipArchive, ZipReadOptions};

use crate::checksum::Checksum;
use crate::{Entry, ZipError};

/// A zip in which each name leads to bytes of its own.
pub struct Archive(ZipArchive<BufReader<Input>>);

impl Archive {
    pub(crate) fn new(zip: ZipArchive<BufReader<Input>>) -> Self {
        Self(zip)
    }

    pub fn open(&mut self, entry: &Entry) -> Result<EntryReader<'_>, ZipError> {
        // The checksum is compared here, by a quicker method.
        let file = self.0.by_index_with_options(entry.index, ZipReadOptions::new().ignore_crc32(true))?;
        Ok(EntryReader { file, left: entry.size, checksum: Checksum::default() })
    }
}

/// One entry's unpacked bytes. Its size and checksum have been compared only once a read returns 0.
pub struct EntryReader<'a> {
    file: ZipFile<'a, BufReader<Input>>,
    left: u64,
    checksum: Checksum,
}

impl Read for EntryReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // The zip crate fails a read that passes the stated size, but not an entry that falls short of it.
        let count = self.file.read(buffer)?;
        let is_at_end = count == 0 && !buffer.is_empty();
        if is_at_end && self.checksum.sum != self.file.crc32() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "Invalid checksum"));
        }
        if is_at_end && self.left > 0 {
            return Err(io::Error::other("it is not of the size that it states"));
        }
        self.checksum.add(&buffer[..count]);
        self.left = self.left.saturating_sub(count as u64);
        Ok(count)
    }
}
