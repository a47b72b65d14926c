//! A zip's directory, and the checks that stand between it and the entries' bytes.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::BufReader;

use rowgate_sdk::Input;
use zip::ZipArchive;

use crate::{Archive, Entry, Fault, local_header};

/// Every seek to a header refills the buffer, so it is small.
const READ_BYTES: usize = 16 * 1024;

/// A zip whose directory has been read, but not yet held to any rule: it may be another parser's to read.
pub struct Directory {
    zip: ZipArchive<BufReader<Input>>,
    input: Input,
}

impl Directory {
    pub fn read(input: Input) -> Result<Self, Fault> {
        let zip = ZipArchive::new(BufReader::with_capacity(READ_BYTES, input.clone()));
        Ok(Self { zip: zip.map_err(Fault::UnreadableDirectory)?, input })
    }

    /// The entries' names, roughly decoded: enough to tell what kind of file the zip is.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.zip.file_names_raw().map(String::from_utf8_lossy)
    }

    /// All entries but folders, if there are no more than `max_entries` with the folders.
    pub fn files(&self, max_entries: u64) -> Result<Vec<Entry>, Fault> {
        if self.zip.len() as u64 > max_entries {
            return Err(Fault::TooManyEntries(self.zip.len()));
        }
        let mut files = Vec::new();
        for index in 0..self.zip.len() {
            let entry = Entry::new(index, &self.zip.by_index_data(index).map_err(Fault::UnreadableEntry)?);
            if !entry.is_folder() {
                files.push(entry);
            }
        }
        Ok(files)
    }

    /// Refuses a zip that is ambiguous. `files` are those that the format may read. `normalize` gives one form to the
    /// names that the format takes to be the same, such as [`normalize_name`](crate::normalize_name) for a package.
    pub fn check(mut self, files: &[Entry], normalize: fn(&str) -> String) -> Result<Archive, Fault> {
        if self.zip.offset() != 0 {
            return Err(Fault::LeadingData);
        }
        if self.zip.has_duplicate_names() {
            return Err(Fault::DuplicateName(None));
        }
        let mut names = BTreeSet::new();
        for file in files {
            if let Some(name) = names.replace(normalize(&file.name)) {
                return Err(Fault::DuplicateName(Some(name)));
            }
        }
        if self.zip.has_overlapping_entries().map_err(Fault::UnreadableEntry)? {
            return Err(Fault::Overlap);
        }
        // An encrypted entry is never unpacked, and its local header names the cipher in place of the method.
        for file in files.iter().filter(|file| !file.is_encrypted) {
            let stored = self.zip.by_index_data(file.index).map_err(Fault::UnreadableEntry)?;
            if !local_header::agrees(&self.input, &stored) {
                return Err(Fault::HeaderMismatch(normalize(&file.name)));
            }
        }
        Ok(Archive::new(self.zip))
    }
}
