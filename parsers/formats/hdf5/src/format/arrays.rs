//! Fixed and extensible arrays, which index a dataset's chunks by their number.

use rowgate_sdk::Result;

use super::fields::Fields;
use super::file::File;
use crate::damaged;

/// Takes an element's number and its content.
type Visit<'v> = &'v mut dyn FnMut(u64, Fields<'_>) -> Result;

/// What both kinds have in common: data blocks, which are cut into pages when they are large.
struct Blocks<'a> {
    file: &'a File,
    element_size: u64,
    page_elements: u64,
    visit: Visit<'a>,
}

pub fn visit_fixed(file: &File, address: u64, visit: Visit<'_>) -> Result {
    let header = file.checked(address, 8 + file.widths.length + file.widths.address, b"FAHD\0")?;
    let mut fields = file.fields(&header[8..]);
    let (count, Some(address)) = (fields.length()?, fields.optional_address()?) else { return Ok(()) };
    let mut blocks = Blocks::new(file, header[6], header[7], visit)?;
    let (prefix, pages) = (6 + file.widths.address, blocks.pages(count));
    if pages == 0 {
        let block = file.checked(address, prefix + count * blocks.element_size, b"FADB\0")?;
        return blocks.visit_all(0, &block[prefix as usize..]);
    }
    let block = file.checked(address, prefix.saturating_add(pages.div_ceil(8)), b"FADB\0")?;
    blocks.visit_pages(address + block.len() as u64 + 4, 0, count, &block[prefix as usize..], 0)
}

/// The first elements are in the index block. The rest are in data blocks, which come in sets that each hold twice as
/// many elements as the last. The index block lists the first sets' blocks, and a super block those of each later set.
pub fn visit_extensible(file: &File, address: u64, visit: Visit<'_>) -> Result {
    let width = file.widths.address;
    let header = file.checked(address, 12 + 6 * file.widths.length + width, b"EAHD\0")?;
    let [number_bits, own_elements, least_elements, least_blocks] = [7, 8, 9, 10].map(|at| u64::from(header[at]));
    let mut fields = file.fields(&header[header.len() - width as usize..]);
    let Some(address) = fields.optional_address()? else { return Ok(()) };
    if !least_elements.is_power_of_two() || !least_blocks.is_power_of_two() || !(16..=48).contains(&number_bits) {
        return Err(damaged("a chunk index has an impossible shape"));
    }
    let mut blocks = Blocks::new(file, header[6], header[11], visit)?;
    let (sets, own_sets) = (1 + number_bits - u64::from(least_elements.ilog2()), 2 * u64::from(least_blocks.ilog2()));
    let (own_bytes, addresses) =
        (own_elements * blocks.element_size, 2 * (least_blocks - 1) + sets.saturating_sub(own_sets));
    let index = file.checked(address, 6 + width + own_bytes + addresses * width, b"EAIB\0")?;
    let mut index = file.fields(&index[(6 + width) as usize..]);
    blocks.visit_all(0, index.take(own_bytes)?)?;

    let prefix = 6 + width + number_bits.div_ceil(8);
    for set in 0..sets {
        let (count, elements) = (1 << (set / 2), least_elements << set.div_ceil(2));
        let (first, pages) = (own_elements + least_elements * ((1 << set) - 1), blocks.pages(elements));
        let super_block;
        let (bitmap, addresses) = if set < own_sets {
            (&[][..], index.take(count * width)?)
        } else {
            let Some(address) = index.optional_address()? else { continue };
            let bitmap_size = count * pages.div_ceil(8);
            super_block = file.checked(address, prefix + bitmap_size + count * width, b"EASB\0")?;
            super_block[prefix as usize..].split_at(bitmap_size as usize)
        };
        let mut addresses = file.fields(addresses);
        for number in 0..count {
            let (Some(address), first) = (addresses.optional_address()?, first + number * elements) else { continue };
            let size = prefix + if pages == 0 { elements * blocks.element_size } else { 0 };
            let block = file.checked(address, size, b"EADB\0")?;
            match pages {
                0 => blocks.visit_all(first, &block[prefix as usize..])?,
                _ => blocks.visit_pages(address + size + 4, first, elements, bitmap, number * pages)?,
            }
        }
    }
    Ok(())
}

impl<'a> Blocks<'a> {
    fn new(file: &'a File, element_size: u8, page_bits: u8, visit: Visit<'a>) -> Result<Self> {
        if element_size == 0 || page_bits > 32 {
            return Err(damaged("a chunk index has an impossible shape"));
        }
        Ok(Self { file, element_size: element_size.into(), page_elements: 1 << page_bits, visit })
    }

    /// How many pages a block of so many elements has: none if they would fit in one.
    fn pages(&self, elements: u64) -> u64 {
        if elements > self.page_elements { elements.div_ceil(self.page_elements) } else { 0 }
    }

    fn visit_all(&mut self, first: u64, elements: &[u8]) -> Result {
        let mut elements = elements.chunks(self.element_size as usize).zip(first..);
        elements.try_for_each(|(element, number)| (self.visit)(number, self.file.fields(element)))
    }

    /// `bitmap` says, from `first_bit` on, which pages were ever written. The others hold noise.
    fn visit_pages(&mut self, address: u64, first: u64, count: u64, bitmap: &[u8], first_bit: u64) -> Result {
        let page_size = self.page_elements * self.element_size + 4;
        for page in 0..self.pages(count) {
            let (bit, before) = (first_bit + page, page * self.page_elements);
            if bitmap.get((bit / 8) as usize).is_none_or(|byte| byte << (bit % 8) & 0x80 != 0) {
                let size = self.page_elements.min(count - before) * self.element_size;
                let elements = self.file.checked(address.saturating_add(page.saturating_mul(page_size)), size, b"")?;
                self.visit_all(first + before, &elements)?;
            }
        }
        Ok(())
    }
}
