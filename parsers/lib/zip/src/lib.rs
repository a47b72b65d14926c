//! The one zip reader, hardened so that no name and no byte can mean two things.
//!
//! Only the central directory is believed. Real writers let local headers disagree with it in harmless ways, so what is
//! refused is whatever would let another program see another file. Entries can be unpacked only from an [`Archive`],
//! and only [`Directory::check`] gives one. Each format words a [`Fault`] itself, and holds the [sizes](Entry::size)
//! of what it unpacks to the `unpacked` limit.

mod archive;
mod checksum;
mod directory;
mod entry;
mod local_header;

pub use archive::{Archive, EntryReader};
pub use directory::Directory;
pub use entry::Entry;
pub use zip::result::ZipError;

/// Why a zip is refused.
#[derive(Debug)]
pub enum Fault {
    /// The directory is missing, cut off or broken.
    UnreadableDirectory(ZipError),
    UnreadableEntry(ZipError),
    /// It has this many entries, which is over the limit.
    TooManyEntries(usize),
    /// Other data comes before the entries, so the file may be in another format too.
    LeadingData,
    /// Two entries have one name. It is given if they share it only once it is normalised.
    DuplicateName(Option<String>),
    /// Entries share their bytes, which is how the densest zip bombs are made.
    Overlap,
    /// The local header of the entry of this name describes something other than the directory does.
    HeaderMismatch(String),
}

/// One form for the names that Windows and office programs take to be the same.
pub fn normalize_name(name: &str) -> String {
    name.trim_start_matches(['/', '\\']).replace('\\', "/").to_ascii_lowercase()
}
