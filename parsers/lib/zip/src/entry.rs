//! What the directory says of one entry.

use zip::CompressionMethod;
use zip::read::ZipFileEntry;

pub struct Entry {
    /// Its position in the directory.
    pub index: usize,
    /// Only ever a label, never a path.
    pub name: String,
    /// Unpacked. Reading fails if the entry has any other size, so this is a true bound.
    pub size: u64,
    pub is_symlink: bool,
    pub is_encrypted: bool,
    /// The name of its compression method, unless that is Stored or Deflate, the two that can be unpacked.
    pub unsupported_method: Option<&'static str>,
}

impl Entry {
    pub(crate) fn new(index: usize, stored: &ZipFileEntry) -> Self {
        // macOS and many Unix tools write UTF-8 without the flag that says so.
        let name = match str::from_utf8(stored.name_raw()) {
            Ok(name) => name.into(),
            Err(_) => stored.name().unwrap_or_else(|_| String::from_utf8_lossy(stored.name_raw())).into_owned(),
        };
        Self {
            index,
            name,
            size: stored.size(),
            is_symlink: stored.is_symlink(),
            is_encrypted: stored.encrypted(),
            unsupported_method: unsupported_method(stored.compression()),
        }
    }

    pub fn is_folder(&self) -> bool {
        self.name.ends_with(['/', '\\'])
    }
}

fn unsupported_method(method: CompressionMethod) -> Option<&'static str> {
    const NAMED: [(CompressionMethod, &str); 7] = [
        (CompressionMethod::DEFLATE64, "Deflate64"),
        (CompressionMethod::BZIP2, "bzip2"),
        (CompressionMethod::LZMA, "LZMA"),
        (CompressionMethod::ZSTD, "Zstandard"),
        (CompressionMethod::XZ, "XZ"),
        (CompressionMethod::PPMD, "PPMd"),
        (CompressionMethod::IMPLODE, "Implode"),
    ];
    if matches!(method, CompressionMethod::Stored | CompressionMethod::Deflated) {
        return None;
    }
    Some(NAMED.iter().find(|(known, _)| *known == method).map_or("an unusual method", |(_, name)| name))
}
