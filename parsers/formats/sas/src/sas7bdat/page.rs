//! A page: its head, and the pointers to its subheaders.

use std::ops::Range;

use rowgate_sdk::{Input, Result};

use super::header::{Header, Words};
use crate::damaged;

/// The head's length in a file of 64 bits.
const MAX_HEAD: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum PageKind {
    /// Only subheaders. Amendments to the dictionary are on such pages too, after the rows.
    Meta,
    /// Only rows, side by side.
    Data,
    /// The last of the dictionary's subheaders, and the first rows.
    Mix,
    /// An index of a compressed file's rows, which nothing here needs.
    Index,
}

/// What a page says of itself.
pub struct Head {
    words: Words,
    page_length: usize,
    pub masked_number: u32,
    pub kind: PageKind,
    pub has_deleted_rows: bool,
    /// Between the rows and the bits that say which are deleted.
    pub free_bytes: usize,
    /// Subheaders and rows together.
    pub block_count: usize,
    pub pointer_count: usize,
}

pub enum Pointer {
    /// One of the dictionary's subheaders, or a row that compression would not have shortened.
    Plain {
        place: Range<usize>,
        may_be_row: bool,
    },
    Compressed(Range<usize>),
    Deleted,
    /// A row that was changed and outgrew its place. It belongs here, and is stored where these indexes say.
    Forward {
        page: usize,
        pointer: usize,
    },
    /// Where such a row is stored.
    Moved {
        place: Range<usize>,
        is_compressed: bool,
    },
    Unused,
}

impl Head {
    /// Reads the page at `index` into `page`, which has a page's length.
    pub fn read_with_page(input: &Input, header: &Header, index: usize, page: &mut [u8]) -> Result<Self> {
        input.read_at(header.page_offset(index), page);
        Self::parse(page, header)
    }

    pub fn read(input: &Input, header: &Header, index: usize) -> Result<Self> {
        Self::parse(&input.bytes_at(header.page_offset(index), MAX_HEAD), header)
    }

    fn parse(bytes: &[u8], header: &Header) -> Result<Self> {
        let (words, at) = (header.words, 4 * header.words.size);
        let flags = words.u16(bytes, at)?;
        let kind = match flags & 0x0F00 {
            0x0100 => PageKind::Data,
            _ if flags & 0x9000 != 0 => PageKind::Index,
            0x0200 => PageKind::Mix,
            _ => PageKind::Meta,
        };
        let head = Self {
            words,
            page_length: header.page_length,
            masked_number: words.u32(bytes, 0)?,
            kind,
            has_deleted_rows: flags & 0x0080 != 0,
            free_bytes: words.word(bytes, 3 * words.size)?,
            block_count: words.u16(bytes, at + 2)?,
            pointer_count: if matches!(kind, PageKind::Meta | PageKind::Mix) { words.u16(bytes, at + 4)? } else { 0 },
        };
        if head.pointers_end() > header.page_length {
            return Err(damaged("a page has more pointers than it has room for"));
        }
        Ok(head)
    }

    /// Where the pointer at `index` is in the page.
    #[inline(always)]
    pub fn pointer_place(&self, index: usize) -> Range<usize> {
        let start = 8 + (4 + 3 * index) * self.words.size;
        start..start + 3 * self.words.size
    }

    pub fn pointers_end(&self) -> usize {
        self.pointer_place(self.pointer_count).start
    }

    /// `bytes` are those at a [`Self::pointer_place`]. The place that comes back is within the page.
    #[inline(always)]
    pub fn pointer(&self, bytes: &[u8]) -> Result<Pointer> {
        let words = self.words;
        let (offset, length) = (words.word(bytes, 0)?, words.word(bytes, words.size)?);
        let (state, may_be_row) = (bytes[2 * words.size], bytes[2 * words.size + 1] != 0);
        let place = || match offset.checked_add(length) {
            Some(end) if offset >= self.pointers_end() && end <= self.page_length => Ok(offset..end),
            _ => Err(damaged("a subheader lies outside its page")),
        };
        Ok(match state {
            _ if length == 0 => Pointer::Unused,
            0 => Pointer::Plain { place: place()?, may_be_row },
            4 => Pointer::Compressed(place()?),
            5 => Pointer::Deleted,
            3 => Pointer::Forward { page: offset.wrapping_sub(1), pointer: length - 1 },
            2 | 6 => Pointer::Moved { place: place()?, is_compressed: state == 6 },
            1 | 9 | 13 => Pointer::Unused,
            _ => return Err(damaged(format_args!("a subheader is of the unknown kind {state}"))),
        })
    }
}
