//! The OLE compound file around an xls workbook: a small file system of storages and streams.
//!
//! The cfb crate refuses a directory that is not sorted and a mini stream of odd length, both of which exporters write
//! and Excel opens. Here a file is refused only where a stream's bytes are missing or could be two things.

use rowgate_sdk::{Error, Limit, Result};

use crate::bytes::{u16_at, u32_at};
use crate::damaged;

pub const SIGNATURE: &[u8] = b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1";
/// The root's place among the [`Compound::nodes`].
pub const ROOT: usize = 0;

/// Sector numbers from here on are marks, such as the end of a chain.
const FIRST_MARK: u32 = 0xFFFF_FFFA;
const MINI_SECTOR: usize = 64;
const MINI_CUTOFF: usize = 4096;
const ENTRY_LENGTH: usize = 128;

pub struct Compound<'f> {
    sectors: Sectors<'f>,
    first_mini_table_sector: u32,
    /// All that can be reached from the root.
    pub nodes: Vec<Node>,
}

/// A storage or a stream.
pub struct Node {
    /// In lower case, as names are compared.
    pub name: String,
    pub parent: usize,
    pub is_stream: bool,
    pub length: usize,
    start: u32,
}

impl<'f> Compound<'f> {
    pub fn open(file: &'f [u8], max_nodes: u64) -> Result<Self> {
        let header = file.get(..512).ok_or_else(cut_off)?;
        let size = match u16_at(header, 30)? {
            9 => 512,
            12 => 4096,
            _ => return Err(damaged("its OLE header gives an impossible sector size")),
        };
        let mut sectors = Sectors { bytes: file.get(size..).ok_or_else(cut_off)?, size, next: Vec::new() };
        sectors.read_table(header)?;
        let nodes = walk(&sectors.chain(u32_at(header, 48)?, None)?, max_nodes)?;
        Ok(Self { sectors, first_mini_table_sector: u32_at(header, 60)?, nodes })
    }

    /// The stream of this name directly under the root.
    pub fn stream(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let mut named = self.root_streams().filter(|node| node.name == name);
        let Some(node) = named.next() else { return Ok(None) };
        if named.next().is_some() {
            return Err(damaged("two of its streams have the same name"));
        }
        if node.length >= MINI_CUTOFF {
            return self.sectors.chain(node.start, Some(node.length)).map(Some);
        }
        let bytes = self.sectors.chain(self.nodes[ROOT].start, None)?;
        let next = numbers(&self.sectors.chain(self.first_mini_table_sector, None)?).collect();
        Sectors { bytes: &bytes, size: MINI_SECTOR, next }.chain(node.start, Some(node.length)).map(Some)
    }

    pub fn root_streams(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.is_stream && node.parent == ROOT)
    }

    pub fn has_vba(&self) -> bool {
        self.nodes.iter().any(|node| {
            let storage = self.nodes[node.parent].name.as_str();
            matches!((storage, node.name.as_str()), ("vba" | "_vba_project", "dir"))
        })
    }
}

struct Sectors<'f> {
    bytes: &'f [u8],
    size: usize,
    /// For each sector, the one that follows it in its chain.
    next: Vec<u32>,
}

impl<'f> Sectors<'f> {
    /// The file's last sector may be short.
    fn get(&self, number: u32) -> Result<&'f [u8]> {
        let rest = (number as usize).checked_mul(self.size).and_then(|start| self.bytes.get(start..));
        rest.filter(|rest| !rest.is_empty()).map(|rest| &rest[..self.size.min(rest.len())]).ok_or_else(cut_off)
    }

    /// Reads as much of the allocation table as the file has sectors for, whatever the header claims.
    fn read_table(&mut self, header: &[u8]) -> Result {
        let needed = self.bytes.len().div_ceil(self.size).div_ceil(self.size / 4);
        let needed = needed.min(u32_at(header, 44)? as usize);
        let (mut places, mut more): (Vec<_>, _) = (numbers(&header[76..]).collect(), u32_at(header, 68)?);
        while places.len() < needed && more < FIRST_MARK {
            let sector = self.get(more)?;
            more = u32_at(sector, self.size - 4)?;
            places.extend(numbers(&sector[..self.size - 4]));
        }
        for position in places.into_iter().take(needed).take_while(|position| *position < FIRST_MARK) {
            self.next.extend(numbers(self.get(position)?));
        }
        Ok(())
    }

    /// A chain's bytes: `length` of them, or all.
    fn chain(&self, start: u32, length: Option<usize>) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.unwrap_or(0).min(self.bytes.len()) + self.size);
        let (mut number, mut seen) = (start, vec![false; self.next.len()]);
        while number < FIRST_MARK && length.is_none_or(|length| bytes.len() < length) {
            // Only the last sector of a chain may be short.
            if bytes.len() % self.size != 0 {
                return Err(cut_off());
            }
            let seen = seen.get_mut(number as usize).ok_or_else(cut_off)?;
            if std::mem::replace(seen, true) {
                return Err(damaged("its OLE sectors form a loop"));
            }
            bytes.extend_from_slice(self.get(number)?);
            number = self.next[number as usize];
        }
        let length = length.unwrap_or(bytes.len());
        bytes.truncate(length);
        if bytes.len() == length { Ok(bytes) } else { Err(cut_off()) }
    }
}

fn walk(directory: &[u8], max_nodes: u64) -> Result<Vec<Node>> {
    const UNUSED: u8 = 0;
    const STREAM: u8 = 2;
    let entries = directory.as_chunks::<ENTRY_LENGTH>().0;
    let (mut nodes, mut seen, mut pending) = (Vec::new(), vec![false; entries.len()], vec![(0, ROOT)]);
    while let Some((index, parent)) = pending.pop() {
        let Some(entry) = entries.get(index).filter(|entry| entry[66] != UNUSED) else { continue };
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        if nodes.len() as u64 >= max_nodes {
            return Err(Error::limit_exceeded(Limit::Entries, "the file has too many OLE streams"));
        }
        let units = entry[..64].as_chunks().0.iter().map(|unit| u16::from_le_bytes(*unit));
        let units: Vec<_> = units.take(usize::from(entry[64] / 2)).take_while(|unit| *unit != 0).collect();
        let [left, right, child] = [u32_at(entry, 68)?, u32_at(entry, 72)?, u32_at(entry, 76)?];
        pending.extend([(left as usize, parent), (right as usize, parent), (child as usize, nodes.len())]);
        nodes.push(Node {
            name: String::from_utf16_lossy(&units).to_lowercase(),
            parent,
            is_stream: entry[66] == STREAM,
            length: u32_at(entry, 120)? as usize,
            start: u32_at(entry, 116)?,
        });
    }
    if nodes.is_empty() { Err(damaged("its OLE directory is empty")) } else { Ok(nodes) }
}

fn numbers(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|number| u32::from_le_bytes(*number))
}

fn cut_off() -> Error {
    damaged("it is cut off, or its OLE sectors lead outside it")
}
