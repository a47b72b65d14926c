//! The header before an entry's bytes, which a program that streams a zip goes by in place of the directory.

use std::borrow::Cow;

use rowgate_sdk::Input;
use zip::CompressionMethod;
use zip::read::ZipFileEntry;

use crate::normalize_name;

// Offsets in a local header.
const FLAGS: usize = 6;
const METHOD: usize = 8;
const PACKED_SIZE: usize = 18;
const NAME_LENGTH: usize = 26;
const NAME: usize = 30;
// Offsets in an entry of the directory.
const CENTRAL_NAME_LENGTH: u64 = 28;
const CENTRAL_NAME: u64 = 46;

/// The flag that says that the sizes come after the data.
const SIZES_FOLLOW: u16 = 8;
const STORED: u16 = 0;

/// Whether such a program would find the same bytes under the same name.
pub fn agrees(input: &Input, entry: &ZipFileEntry) -> bool {
    // Each read has a cost, and the name is nearly always as long as in the directory.
    let header = input.bytes_at(entry.header_start(), NAME + entry.name_raw().len());
    if header.len() < NAME {
        return false;
    }
    let u16_at = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
    let packed_size = u32::from(u16_at(PACKED_SIZE)) | u32::from(u16_at(PACKED_SIZE + 2)) << 16;
    // Writers that cannot go back leave zero, and Zip64 puts the largest value here and the size elsewhere.
    let states_size = u16_at(FLAGS) & SIZES_FOLLOW == 0 && !matches!(packed_size, 0 | u32::MAX);
    let same_size = !states_size || u64::from(packed_size) == entry.compressed_size();
    let same_method = (u16_at(METHOD) == STORED) == (entry.compression() == CompressionMethod::Stored);
    let name_length = usize::from(u16_at(NAME_LENGTH));
    let name = match header[NAME..].get(..name_length) {
        Some(name) => Cow::Borrowed(name),
        None => Cow::Owned(input.bytes_at(entry.header_start() + NAME as u64, name_length)),
    };
    same_size && (same_method || entry.size() == 0) && is_same_name(input, entry, &name)
}

fn is_same_name(input: &Input, entry: &ZipFileEntry, local: &[u8]) -> bool {
    let central = entry.name_raw();
    if local == central {
        return true;
    }
    let normalize = |name| normalize_name(&String::from_utf8_lossy(name));
    match (local.is_ascii(), central.is_ascii()) {
        (true, true) => normalize(local) == normalize(central),
        // Beyond ASCII, one name has several encodings.
        (false, false) => true,
        // Some writers put an ASCII stand-in in both headers, and the real name in a Unicode Path field.
        (true, false) => local == name_in_directory(input, entry),
        (false, true) => false,
    }
}

/// The name as it is stored, before any Unicode Path field replaces it.
fn name_in_directory(input: &Input, entry: &ZipFileEntry) -> Vec<u8> {
    let mut length = [0; 2];
    input.read_at(entry.central_header_start() + CENTRAL_NAME_LENGTH, &mut length);
    input.bytes_at(entry.central_header_start() + CENTRAL_NAME, u16::from_le_bytes(length).into())
}
