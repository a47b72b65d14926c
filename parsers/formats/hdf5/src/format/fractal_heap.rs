//! Fractal heaps, which hold the links of a large group and the attributes of an object that has many.

use std::collections::BTreeMap;

use rowgate_sdk::{Error, Result};

use super::btree;
use super::checksum::lookup3;
use super::fields::{little_endian, width_for};
use super::file::File;
use crate::{damaged, unsupported};

/// A heap, held whole.
pub struct FractalHeap<'f> {
    file: &'f File,
    offset_width: u64,
    length_width: u64,
    has_checksums: bool,
    /// The direct blocks, by their offset in the heap.
    blocks: BTreeMap<u64, Vec<u8>>,
    /// The address and length of each object that is too large for a block, by its key.
    huge: BTreeMap<u64, (u64, u64)>,
}

/// How blocks are laid out: `width` to a row, and each row after the second with blocks of twice the size.
struct DoublingTable {
    width: u64,
    first_size: u64,
    largest_direct: u64,
}

impl<'f> FractalHeap<'f> {
    pub fn read(file: &'f File, address: u64) -> Result<Self> {
        let (address_width, length_width) = (file.widths.address, file.widths.length);
        if file.structure(address, 9, b"FRHP\0")?[7..] != [0, 0] {
            return Err(unsupported("compressed links"));
        }
        let header = file.checked(address, 22 + 3 * address_width + 12 * length_width, b"FRHP\0")?;
        let mut fields = file.fields(&header[9..]);
        let (flags, largest_managed) = (fields.uint(1)?, fields.uint(4)?);
        fields.length()?;
        let huge_tree = fields.optional_address()?;
        fields.skip(address_width + 9 * length_width)?;
        let table =
            DoublingTable { width: fields.uint(2)?, first_size: fields.length()?, largest_direct: fields.length()? };
        let (offset_bits, _) = (fields.uint(2)?, fields.uint(2)?);
        let (root, rows) = (fields.optional_address()?, fields.uint(2)?);
        let sizes = [table.width, table.first_size, table.largest_direct];
        if !sizes.iter().all(|size| size.is_power_of_two()) || offset_bits > 64 || rows > 64 {
            return Err(broken());
        }

        let mut heap = Self {
            file,
            offset_width: offset_bits.div_ceil(8),
            length_width: u64::from(table.largest_direct.ilog2().div_ceil(8)).min(width_for(largest_managed)),
            has_checksums: flags & 2 != 0,
            blocks: BTreeMap::new(),
            huge: BTreeMap::new(),
        };
        match root {
            Some(root) if rows == 0 => heap.read_direct(root, table.first_size)?,
            Some(root) => heap.read_indirect(root, rows, &table)?,
            None => {}
        }
        if let Some(tree) = huge_tree {
            btree::visit_v2(file, tree, &mut |mut record| {
                let (address, length, key) = (record.address()?, record.length()?, record.length()?);
                heap.huge.insert(key, (address, length));
                Ok(())
            })?;
        }
        Ok(heap)
    }

    pub fn object(&self, id: &[u8]) -> Result<Vec<u8>> {
        let mut fields = self.file.fields(id);
        let first = fields.uint(1)?;
        match first >> 4 {
            0 => {
                let (offset, length) = (fields.uint(self.offset_width)?, fields.uint(self.length_width)?);
                let (start, block) = self.blocks.range(..=offset).next_back().ok_or_else(broken)?;
                let mut block = self.file.fields(block);
                block.skip(offset - start)?;
                self.file.count_walked(length)?;
                Ok(block.take(length)?.into())
            }
            1 => {
                let (address, length) = self.huge.get(&little_endian(fields.rest)).ok_or_else(broken)?;
                self.file.structure(*address, *length, b"")
            }
            2 => Ok(fields.take((first & 15) + 1)?.into()),
            _ => Err(broken()),
        }
    }

    /// The size of a block's signature, version, heap address and offset.
    fn prefix_size(&self) -> u64 {
        5 + self.file.widths.address + self.offset_width
    }

    fn read_direct(&mut self, address: u64, size: u64) -> Result {
        let mut block = self.file.structure(address, size, b"FHDB\0")?;
        let mut fields = self.file.fields(&block);
        fields.skip(5 + self.file.widths.address)?;
        let offset = fields.uint(self.offset_width)?;
        if self.has_checksums {
            let stated = fields.uint(4)?;
            block[self.prefix_size() as usize..][..4].fill(0);
            if stated != u64::from(lookup3(&block)) {
                return Err(damaged(format_args!("the heap at address {address} does not match its checksum")));
            }
        }
        self.blocks.insert(offset, block);
        Ok(())
    }

    /// A child has fewer rows than its parent, so this ends.
    fn read_indirect(&mut self, address: u64, rows: u64, table: &DoublingTable) -> Result {
        let size = self.prefix_size() + rows * table.width * self.file.widths.address;
        let block = self.file.checked(address, size, b"FHIB\0")?;
        let mut fields = self.file.fields(&block[self.prefix_size() as usize..]);
        for row in 0..rows {
            let size = table.first_size.saturating_mul(1 << row.saturating_sub(1));
            for _ in 0..table.width {
                match fields.optional_address()? {
                    Some(child) if size <= table.largest_direct => self.read_direct(child, size)?,
                    Some(child) => self.read_indirect(child, row.saturating_sub(table.width.ilog2().into()), table)?,
                    None => {}
                }
            }
        }
        Ok(())
    }
}

fn broken() -> Error {
    damaged("a heap of links or attributes is broken")
}
