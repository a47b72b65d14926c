//! The zip file around a workbook's parts: finds them by name, and sees that each one's checksum is compared.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Read};

use rowgate_sdk::{Error, Limit, Limits, Result};
use rowgate_xml::{Leniency, Reader};
use rowgate_zip::{Archive, Directory, Entry, Fault, normalize_name};

use crate::{damaged, xml};

/// How many unpacked bytes may be kept in memory, to save unpacking them twice.
const MAX_CACHED_BYTES: u64 = 64 << 20;

/// A zip within the limits, all of whose parts can be unpacked.
pub struct Container {
    archive: Archive,
    /// By normalised name, since spreadsheet programs ignore case and the kind of slash.
    slots: BTreeMap<String, Slot>,
    limits: Limits,
    cache_room: u64,
}

struct Slot {
    entry: Entry,
    /// Whether the part has been read to its end, which is where its checksum is compared.
    verified: bool,
    cached: Option<Vec<u8>>,
}

impl Container {
    pub fn open(directory: Directory, limits: Limits) -> Result<Self> {
        let files = directory.files(limits.entries).map_err(zip_refusal)?;
        let mut unpacked = 0_u64;
        for file in &files {
            if file.is_encrypted {
                return Err(Error::encrypted("the workbook's zip needs a password; save it without one"));
            }
            if file.unsupported_method.is_some() {
                let name = normalize_name(&file.name);
                return Err(damaged(format_args!("the part {name:.100} is compressed in a way that no workbook is")));
            }
            unpacked = unpacked.saturating_add(file.size);
        }
        // Every part is unpacked, if only to compare its checksum, so the limit is on their sum.
        if unpacked > limits.unpacked {
            return Err(Error::limit_exceeded(
                Limit::Unpacked,
                format_args!("the workbook unpacks to {unpacked} bytes"),
            ));
        }
        let archive = directory.check(&files, normalize_name).map_err(zip_refusal)?;
        let mut slots = BTreeMap::new();
        for entry in files {
            slots.insert(normalize_name(&entry.name), Slot { entry, verified: false, cached: None });
        }
        Ok(Self { archive, slots, limits, cache_room: MAX_CACHED_BYTES })
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    pub fn has(&self, name: &str) -> bool {
        self.slots.contains_key(&normalize_name(name))
    }

    /// The normalised name of every part, in order.
    pub fn part_names(&self) -> Vec<String> {
        self.slots.keys().cloned().collect()
    }

    pub fn part(&mut self, name: &str) -> Result<Part<'_>> {
        let slot = self.slots.get_mut(&normalize_name(name));
        let slot = slot.ok_or_else(|| damaged(format_args!("the part {name:.100} is missing")))?;
        let file: Box<dyn Read> = match &slot.cached {
            Some(bytes) => Box::new(&bytes[..]),
            None => Box::new(self.archive.open(&slot.entry).map_err(|error| unreadable_part(name, error))?),
        };
        Ok(Part { file, name: name.into(), verified: &mut slot.verified })
    }

    /// Unpacks, checks and keeps a part that will be read more than once, if there is room for it.
    pub fn cache(&mut self, name: &str) -> Result {
        let Some(slot) = self.slots.get(&normalize_name(name)) else { return Ok(()) };
        if slot.cached.is_some() {
            return Ok(());
        }
        let size = slot.entry.size;
        let mut bytes = Vec::new();
        if size > self.cache_room || bytes.try_reserve_exact(size as usize).is_err() {
            return Ok(());
        }
        self.cache_room -= size;
        self.part(name)?.read_to_end(&mut bytes)?;
        self.slots.entry(normalize_name(name)).and_modify(|slot| slot.cached = Some(bytes));
        Ok(())
    }

    /// The bytes of a part that has been [cached](Self::cache).
    pub fn cached(&self, name: &str) -> Option<&[u8]> {
        self.slots.get(&normalize_name(name))?.cached.as_deref()
    }

    /// A part of an Excel package as XML, standing at its root element.
    pub fn xml(&mut self, name: &str) -> Result<Reader<'_>> {
        self.xml_with(name, Leniency::None)
    }

    pub fn xml_with(&mut self, name: &str, leniency: Leniency) -> Result<Reader<'_>> {
        let settings = xml::settings(name, self.limits.nesting).with_leniency(leniency);
        Reader::open(rowgate_xml::transcode_as_declared(self.part(name)?)?, settings, None)
    }

    /// Compares the checksum of every part that has not been read to its end.
    pub fn verify_rest(&mut self) -> Result {
        let unverified = self.slots.iter().filter(|(_, slot)| !slot.verified);
        for name in unverified.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            io::copy(&mut self.part(&name)?, &mut io::sink())?;
        }
        Ok(())
    }
}

/// One part's unpacked bytes. Its I/O errors wrap a refusal that names it.
pub struct Part<'c> {
    file: Box<dyn Read + 'c>,
    name: String,
    verified: &'c mut bool,
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer).map_err(|error| unreadable_part(&self.name, error))?;
        *self.verified |= count == 0 && !buffer.is_empty();
        Ok(count)
    }
}

pub fn zip_refusal(fault: Fault) -> Error {
    match fault {
        Fault::UnreadableDirectory(error) => {
            damaged(format_args!("its zip directory is cut off or unreadable ({error})"))
        }
        Fault::UnreadableEntry(error) => damaged(format_args!("a zip entry is unreadable ({error})")),
        Fault::TooManyEntries(count) => {
            Error::limit_exceeded(Limit::Entries, format_args!("the workbook has {count} parts"))
        }
        Fault::LeadingData => damaged("other data comes before its zip entries"),
        Fault::DuplicateName(None) => damaged("two of its parts have the same name"),
        Fault::DuplicateName(Some(name)) => damaged(format_args!("two of its parts have the same name, {name:.100}")),
        Fault::Overlap => damaged("its zip entries overlap"),
        Fault::HeaderMismatch(name) => {
            damaged(format_args!("its zip describes the part {name:.100} in two different ways"))
        }
    }
}

fn unreadable_part(name: &str, error: impl Display) -> Error {
    damaged(format_args!("the part {name:.100} cannot be unpacked ({error})"))
}
