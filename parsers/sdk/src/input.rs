//! The upload.

use std::io::{self, Read, Seek, SeekFrom};

use crate::host::Upload;

/// The file to parse. Reads are not buffered; a clone is cheap and has its own position.
#[derive(Clone)]
pub struct Input {
    upload: Upload,
    position: u64,
}

impl Input {
    pub(crate) fn new(upload: Upload) -> Self {
        Self { upload, position: 0 }
    }

    /// The file's size in bytes.
    pub fn size(&self) -> u64 {
        self.upload.size()
    }

    /// Fills `buffer` from `offset`, and returns how much was read: less only at the end of the file.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        self.upload.read_at(offset, buffer)
    }

    /// Up to `length` bytes from `offset`. Never allocates more than the file holds.
    pub fn bytes_at(&self, offset: u64, length: usize) -> Vec<u8> {
        let mut bytes = vec![0; self.size().saturating_sub(offset).min(length as u64) as usize];
        self.read_at(offset, &mut bytes);
        bytes
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_at(self.position, buffer);
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Input {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position =
            position.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, "an offset lies outside the file"))?;
        Ok(self.position)
    }
}
