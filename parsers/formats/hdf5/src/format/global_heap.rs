//! The global heap, which holds strings and lists of variable length.

use std::collections::{BTreeMap, BTreeSet};

use rowgate_sdk::{Error, Result};

use super::fields::little_endian;
use super::file::File;
use crate::damaged;

/// The header of a collection, and of each object in it. Both end in a size.
const HEADER_SIZE: usize = 16;
const FIRST_ROOM: usize = 4 << 20;
const RECENT_BITS: u32 = 6;

/// The collections that were used lately. Values mostly lie in the order of their rows, so few are needed at once.
pub struct GlobalHeap<'f> {
    file: &'f File,
    collections: Vec<Collection>,
    by_address: BTreeMap<u64, usize>,
    /// Likely positions in `collections`, by a hash of the address. It spares most cells the search.
    recent: [usize; 1 << RECENT_BITS],
    held: usize,
    /// It grows by each collection that has to be read again, so that values in another order are not slow.
    room: usize,
    seen: BTreeSet<u64>,
}

struct Collection {
    address: u64,
    bytes: Vec<u8>,
    /// Each object's start and length, by its index.
    objects: Vec<(usize, usize)>,
}

impl<'f> GlobalHeap<'f> {
    pub fn new(file: &'f File) -> Self {
        let (collections, by_address, seen) = Default::default();
        Self { file, collections, by_address, recent: [0; _], held: 0, room: FIRST_ROOM, seen }
    }

    /// The items that `reference` stands for. It has their number, a collection's address and an index in that.
    #[inline]
    pub fn items(&mut self, reference: &[u8], item_size: usize) -> Result<&[u8]> {
        let (count, rest) = reference.split_first_chunk().ok_or_else(missing)?;
        let (address, index) = rest.split_last_chunk().ok_or_else(missing)?;
        let size = u64::from(u32::from_le_bytes(*count)) * item_size as u64;
        if size == 0 {
            return Ok(&[]);
        }
        let address = little_endian(address);
        let slot = (address.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - RECENT_BITS)) as usize;
        if self.collections.get(self.recent[slot]).is_none_or(|collection| collection.address != address) {
            self.recent[slot] = self.find(address)?;
        }
        let collection = &self.collections[self.recent[slot]];
        match collection.objects.get(u32::from_le_bytes(*index) as usize) {
            Some(&(start, length)) if length as u64 == size => {
                self.file.count_unpacked(size)?;
                Ok(&collection.bytes[start..start + length])
            }
            _ => Err(missing()),
        }
    }

    #[inline(never)]
    fn find(&mut self, address: u64) -> Result<usize> {
        if let Some(position) = self.by_address.get(&address) {
            return Ok(*position);
        }
        let collection = Collection::read(self.file, address)?;
        let size = collection.bytes.len() + size_of_val(&*collection.objects);
        self.file.count_unpacked(size as u64)?;
        if !self.seen.insert(address) {
            self.room = self.room.saturating_add(size);
        }
        if self.held + size > self.room {
            self.collections.clear();
            self.by_address.clear();
            self.held = 0;
        }
        self.held += size;
        self.by_address.insert(address, self.collections.len());
        self.collections.push(collection);
        Ok(self.collections.len() - 1)
    }
}

impl Collection {
    fn read(file: &File, address: u64) -> Result<Self> {
        let size_in = |header: &[u8]| little_endian(&header[8..][..file.widths.length as usize]);
        let mut bytes = Vec::new();
        file.read_into(address, HEADER_SIZE as u64, &mut bytes)?;
        if !bytes.starts_with(b"GCOL\x01") {
            return Err(missing());
        }
        file.read_into(address, size_in(&bytes), &mut bytes)?;
        let (mut objects, mut at) = (vec![(0, 0)], HEADER_SIZE);
        while let Some(header) = bytes.get(at..at + HEADER_SIZE) {
            let (index, start) = (usize::from(u16::from_le_bytes([header[0], header[1]])), at + HEADER_SIZE);
            // Object 0 is the free space at the end.
            if index == 0 {
                break;
            }
            let length = size_in(header);
            if length > (bytes.len() - start) as u64 {
                return Err(missing());
            }
            if objects.len() <= index {
                objects.resize(index + 1, (0, 0));
            }
            objects[index] = (start, length as usize);
            at = start + (length as usize).next_multiple_of(8);
        }
        Ok(Self { address, bytes, objects })
    }
}

#[cold]
fn missing() -> Error {
    damaged("a string or list is not in the heap where it should be")
}
