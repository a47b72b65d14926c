//! The walk from header to header, which finds a tar's files.

use rowgate_sdk::{Error, Input, Limit, Result};

use super::header::{BLOCK, Header, until_nul};
use super::without_dot;
use crate::damaged;

/// Linux's longest path.
const MAX_NAME_BYTES: usize = 4096;
/// Room for pax records with a Mac's extended attributes in them.
const MAX_EXTENSION_BYTES: u64 = 16 << 20;
/// A long name, a link's long target, and pax records both global and its own.
const MAX_EXTENSIONS_PER_ENTRY: u32 = 4;
/// Where a GNU sparse header, and each block of its map after that, says whether another block follows.
const MAP_GOES_ON: [usize; 2] = [482, 504];

const SPARSE: &str = "is stored as a sparse file; pack it without --sparse, or on a Mac with --no-read-sparse";
const CONTINUED: &str = "starts in an earlier volume; pack it in one";

pub struct Contents {
    pub files: Vec<File>,
    pub has_end_mark: bool,
}

pub struct File {
    pub name: String,
    pub start: u64,
    pub size: u64,
    /// Why its bytes are not its content, and what to do about it.
    pub unreadable: Option<&'static str>,
}

/// What the headers before an entry's own say of it.
#[derive(Default)]
struct Extensions {
    count: u32,
    name: Option<Vec<u8>>,
    size: Option<u64>,
    /// A sparse file's true name. It has a made-up one too, for programs that would unpack it wrongly.
    sparse_name: Option<Vec<u8>>,
    is_sparse: bool,
}

pub fn read(input: &Input, max_entries: u64) -> Result<Contents> {
    let (mut files, mut entries, mut extensions, mut offset) = (Vec::new(), 0, Extensions::default(), 0);
    loop {
        let header = Header::at(input, offset);
        if header.is_zero() {
            break;
        }
        let is_extension = matches!(header.kind(), b'L' | b'K' | b'x' | b'X' | b'g');
        let (start, size) = locate(input, offset, &header, extensions.size.filter(|_| !is_extension))?;
        offset = start + size.next_multiple_of(BLOCK);
        if is_extension {
            extensions.add(header.kind(), input, start, size)?;
            continue;
        }
        entries += 1;
        if entries > max_entries {
            return Err(Error::limit_exceeded(Limit::Entries, "the tar has too many entries"));
        }
        files.extend(std::mem::take(&mut extensions).into_file(&header, start, size)?);
    }
    if !is_zero_from(input, offset) {
        return Err(damaged("tar", "other data follows its end, or a header has been overwritten with zeros"));
    }
    if extensions.name.is_some() {
        return Err(cut_off());
    }
    Ok(Contents { files, has_end_mark: offset + BLOCK <= input.size() })
}

/// The start and size of what follows the header at `offset`, all of which lies within the file.
fn locate(input: &Input, offset: u64, header: &Header, pax_size: Option<u64>) -> Result<(u64, u64)> {
    let mut start = offset + BLOCK;
    if start > input.size() {
        return Err(cut_off());
    }
    if !header.has_right_checksum() {
        return Err(damaged("tar", format_args!("the header at byte {offset} does not match its checksum")));
    }
    let mut map_goes_on = header.kind() == b'S' && header.0[MAP_GOES_ON[0]] != 0;
    while map_goes_on {
        map_goes_on = Header::at(input, start).0[MAP_GOES_ON[1]] != 0;
        start += BLOCK;
    }
    let size = match header.kind() {
        // Links, devices, folders and pipes have no content, whatever size they state.
        b'1'..=b'6' => 0,
        _ => pax_size.or_else(|| header.size()).ok_or_else(|| damaged("tar", "an entry's size is unreadable"))?,
    };
    let end = size.checked_next_multiple_of(BLOCK).and_then(|padded| padded.checked_add(start));
    if end.is_some_and(|end| end <= input.size()) { Ok((start, size)) } else { Err(cut_off()) }
}

impl Extensions {
    fn add(&mut self, kind: u8, input: &Input, start: u64, size: u64) -> Result {
        self.count += 1;
        if self.count > MAX_EXTENSIONS_PER_ENTRY || size > MAX_EXTENSION_BYTES {
            return Err(damaged("tar", "an entry has too many extended headers, or too long a one"));
        }
        let content = || input.bytes_at(start, size as usize);
        match kind {
            b'L' => self.name = Some(until_nul(&content()).into()),
            // The capital is Solaris's.
            b'x' | b'X' => self.add_pax(&content()).ok_or_else(|| damaged("tar", "a pax header is unreadable"))?,
            _ => {}
        }
        Ok(())
    }

    /// Each record is like `18 path=table.csv\n`, and its length counts all of that. An empty value says nothing.
    fn add_pax(&mut self, mut records: &[u8]) -> Option<()> {
        let decimal = |digits: &[u8]| str::from_utf8(digits).ok()?.parse::<u64>().ok();
        while records.first().is_some_and(|byte| *byte != 0) {
            let space = records.iter().position(|byte| *byte == b' ')?;
            let (record, rest) = records.split_at_checked(decimal(&records[..space])?.try_into().ok()?)?;
            let mut halves = record.get(space + 1..)?.strip_suffix(b"\n")?.splitn(2, |byte| *byte == b'=');
            match (halves.next()?, halves.next()?) {
                (_, []) => {}
                (b"path", name) => self.name = Some(name.into()),
                (b"size", digits) => self.size = Some(decimal(digits)?),
                (b"GNU.sparse.name", name) => self.sparse_name = Some(name.into()),
                (key, _) => self.is_sparse |= key.starts_with(b"GNU.sparse.") || key == b"SUN.holesdata",
            }
            records = rest;
        }
        Some(())
    }

    /// `None` for an entry that is no file.
    fn into_file(self, header: &Header, start: u64, size: u64) -> Result<Option<File>> {
        let unreadable = match header.kind() {
            0 | b'0' | b'7' => self.is_sparse.then_some(SPARSE),
            b'S' => Some(SPARSE),
            b'M' => Some(CONTINUED),
            _ => return Ok(None),
        };
        let name = self.sparse_name.or(self.name).unwrap_or_else(|| header.name());
        if name.len() > MAX_NAME_BYTES {
            return Err(damaged("tar", "an entry's name is longer than any path"));
        }
        // v7 has no kind for folders.
        let is_folder = name.ends_with(b"/");
        Ok((!is_folder).then(|| File { name: label(&name), start, size, unreadable }))
    }
}

/// Only pax states an encoding. Bytes that are not UTF-8 are spelt as `\xe9`, so that two names stay two.
fn label(name: &[u8]) -> String {
    let spelt: String =
        name.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect();
    without_dot(&spelt).into()
}

fn is_zero_from(input: &Input, offset: u64) -> bool {
    (offset..input.size()).step_by(BLOCK as usize).all(|offset| Header::at(input, offset).is_zero())
}

fn cut_off() -> Error {
    damaged("tar", "it is cut off")
}
