//! Finding the rows on the pages, in the order in which SAS shows them.

use std::ops::Range;

use rowgate_sdk::{Error, Input, Limit, Result, Warning, WarningCode};

use super::dictionary::Storage;
use super::header::Header;
use super::page::{Head, PageKind, Pointer};
use crate::damaged;
use crate::dataset::{Rows, Visit};

pub struct PagedRows<'a> {
    pub input: &'a Input,
    pub header: &'a Header,
    pub storage: Storage,
    pub max_unpacked: u64,
}

/// One pass over the pages.
struct Walk<'a, 'v> {
    file: &'a PagedRows<'a>,
    visit: Visit<'v>,
    /// The last row's number. Deleted rows keep theirs, as they do in SAS.
    number: u32,
    live_rows: usize,
    unpacked_row: Vec<u8>,
    unpacked_bytes: u64,
    warnings: Vec<Warning>,
}

impl Rows for PagedRows<'_> {
    fn walk(&self, visit: Visit<'_>) -> Result<Vec<Warning>> {
        let (header, stated) = (self.header, self.storage.live_rows());
        if !(1..=header.page_length).contains(&self.storage.row_length) {
            return Err(damaged("its rows have an impossible length"));
        }
        let (mut page, unpacked_row) = (vec![0; header.page_length], vec![0; self.storage.row_length]);
        let mut walk =
            Walk { file: self, visit, number: 0, live_rows: 0, unpacked_row, unpacked_bytes: 0, warnings: Vec::new() };
        let mut are_pages_numbered = false;
        for index in 0..header.page_count {
            let head = Head::read_with_page(self.input, header, index, &mut page)?;
            // Not every writer numbers its pages, but the first page shows whether this one did.
            let is_in_place = (head.masked_number ^ header.page_mask) as usize == index + 1;
            are_pages_numbered |= index == 0 && is_in_place;
            let has_content = head.kind != PageKind::Index && head.block_count > 0;
            if are_pages_numbered && has_content && !is_in_place && walk.live_rows < stated {
                return Err(damaged(format_args!("page {} is out of place", index + 1)));
            }
            walk.subheaders(&head, &page)?;
            if matches!(head.kind, PageKind::Data | PageKind::Mix) {
                walk.packed_rows(&head, &page)?;
            }
        }
        let found = walk.live_rows;
        if found < stated {
            return Err(damaged(format_args!("it states {stated} rows, and holds {found}")));
        }
        if found > stated {
            let message =
                format!("the data set states {stated} rows, and its pages hold {found}; the rest were left out");
            walk.warnings.push(Warning::new(WarningCode::SkippedRows, message));
        }
        Ok(walk.warnings)
    }
}

impl Walk<'_, '_> {
    /// The rows that a page points to.
    fn subheaders(&mut self, head: &Head, page: &[u8]) -> Result {
        let PagedRows { header, storage, .. } = self.file;
        for index in 0..head.pointer_count {
            match head.pointer(&page[head.pointer_place(index)])? {
                Pointer::Compressed(place) => self.subheader_row(&page[place], true)?,
                Pointer::Plain { place, may_be_row: true } if storage.is_row(&page[place.clone()], header.words) => {
                    self.subheader_row(&page[place], false)?;
                }
                Pointer::Forward { page, pointer } => self.moved_row(page, pointer)?,
                Pointer::Deleted => self.number = self.number.saturating_add(1),
                Pointer::Plain { .. } | Pointer::Moved { .. } | Pointer::Unused => {}
            }
        }
        Ok(())
    }

    /// Reads only what it needs of the other page, since each row may be on a different one.
    fn moved_row(&mut self, page: usize, pointer: usize) -> Result {
        let PagedRows { input, header, .. } = self.file;
        let lost = || damaged("a row that was moved is not where it should be");
        if page >= header.page_count {
            return Err(lost());
        }
        let head = Head::read(input, header, page)?;
        if pointer >= head.pointer_count {
            return Err(lost());
        }
        let read = |place: Range<usize>| input.bytes_at(header.page_offset(page) + place.start as u64, place.len());
        match head.pointer(&read(head.pointer_place(pointer)))? {
            Pointer::Moved { place, is_compressed } => self.subheader_row(&read(place), is_compressed),
            _ => Err(lost()),
        }
    }

    /// Even a plain row counts as unpacked, because any number of pointers may lead to it.
    fn subheader_row(&mut self, bytes: &[u8], is_compressed: bool) -> Result {
        let PagedRows { storage, max_unpacked, .. } = self.file;
        self.unpacked_bytes += storage.row_length as u64;
        if self.unpacked_bytes > *max_unpacked {
            return Err(Error::limit_exceeded(Limit::Unpacked, "the data set's rows unpack to too many bytes"));
        }
        let is_wanted = self.count_row();
        let row = if is_compressed {
            storage.compression.unpack(bytes, &mut self.unpacked_row).map(|()| &self.unpacked_row[..])
        } else {
            Some(bytes).filter(|row| row.len() == storage.row_length)
        };
        let row = row.ok_or_else(|| damaged("a row does not unpack to its stated length").at_row(self.number))?;
        if is_wanted { (self.visit)(self.number, row) } else { Ok(()) }
    }

    /// The rows that lie side by side after a page's pointers.
    fn packed_rows(&mut self, head: &Head, page: &[u8]) -> Result {
        let PagedRows { header, storage, .. } = self.file;
        let count = if head.kind == PageKind::Mix && header.is_from_stat_transfer {
            // Other readers go by this count, and it is not known that Stat/Transfer's count of blocks agrees.
            storage.mix_page_rows.min(storage.total_rows.saturating_sub(self.number as usize))
        } else {
            head.block_count.saturating_sub(head.pointer_count)
        };
        let too_many = || damaged("a page has more rows than it has room for");
        let length = count.checked_mul(storage.row_length).ok_or_else(too_many)?;
        let start = self.start_of_rows(head, page, length);
        let (rows, rest) = page.get(start..).and_then(|rest| rest.split_at_checked(length)).ok_or_else(too_many)?;
        let deleted = match rest.get(head.free_bytes..) {
            _ if !head.has_deleted_rows => &[],
            Some(bits) if bits.len() >= count.div_ceil(8) => bits,
            _ => return Err(damaged("a page's list of deleted rows lies outside it")),
        };
        for (index, row) in rows.chunks_exact(storage.row_length).enumerate() {
            if deleted.get(index / 8).is_some_and(|bits| bits & 0x80 >> (index % 8) != 0) {
                self.number = self.number.saturating_add(1);
            } else if self.count_row() {
                (self.visit)(self.number, row)?;
            }
        }
        Ok(())
    }

    /// SAS starts the rows at a multiple of 8 bytes. Stat/Transfer only sometimes does, which shows in whether the four
    /// bytes before that place, or the last four of the rows from there, are blank.
    fn start_of_rows(&mut self, head: &Head, page: &[u8], length: usize) -> usize {
        let (unaligned, aligned) = (head.pointers_end(), head.pointers_end().next_multiple_of(8));
        if unaligned == aligned || !self.file.header.is_from_stat_transfer {
            return aligned;
        }
        let four_at = |at: usize| page.get(at..).and_then(<[u8]>::first_chunk);
        if !matches!(four_at(unaligned), Some(b"\0\0\0\0" | b"    ")) {
            return unaligned;
        }
        if length > 0 && four_at(unaligned.saturating_add(length)) == Some(&[0; 4]) && self.warnings.is_empty() {
            let message = "the data set seems to be from Stat/Transfer, and does not show where its first rows start; \
                           if their values look wrong, save it again with SAS";
            self.warnings.push(Warning::new(WarningCode::Assumed, message));
        }
        aligned
    }

    /// Counts a live row, and says whether it is among those that the file states.
    #[inline(always)]
    fn count_row(&mut self) -> bool {
        self.number = self.number.saturating_add(1);
        self.live_rows += 1;
        self.live_rows <= self.file.storage.live_rows()
    }
}
