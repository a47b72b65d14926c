//! Walks a b-tree in the order of its keys.
//!
//! The format has no checksums, so all that it says twice is compared: each page's space must add up, rowids must
//! rise and keep within their parents' keys, and an overflow chain must end with its record.

use rowgate_sdk::{Error, Result};

use crate::damaged;
use crate::pager::{HEADER_BYTES, Pager};
use crate::record::varint;

/// SQLite itself goes no deeper.
const MAX_DEPTH: usize = 20;
/// A shorter cell is padded, so that it can become a free block.
const SMALLEST_CELL: usize = 4;
const LEAF_FLAG: u8 = 8;

/// The values are the flags of an interior page.
#[derive(Clone, Copy, PartialEq)]
pub enum Tree {
    /// Records are their own keys, and interior pages hold some too. A table `WITHOUT ROWID` is stored so.
    Index = 2,
    /// Records stand in the leaves, each under its rowid.
    Table = 5,
}

/// Gives `visit` each rowid, which is 0 in an index, and each record.
pub fn walk(pager: &mut Pager, root: u32, tree: Tree, visit: impl FnMut(i64, &[u8]) -> Result) -> Result {
    Walk { pager, tree, visit, last_key: None, record: Vec::new() }.page(root, 1)
}

pub fn is_empty(pager: &Pager, root: u32) -> Result<bool> {
    let mut header = [0; 5];
    pager.peek(root, &mut header)?;
    Ok(header[0] & LEAF_FLAG != 0 && header[3..] == [0, 0])
}

struct Walk<'p, V> {
    pager: &'p mut Pager,
    tree: Tree,
    visit: V,
    last_key: Option<i64>,
    /// Where a record that overflows its page is put together.
    record: Vec<u8>,
}

impl<V: FnMut(i64, &[u8]) -> Result> Walk<'_, V> {
    fn page(&mut self, number: u32, depth: usize) -> Result {
        if depth > MAX_DEPTH {
            return Err(damaged(format_args!("a table is more than {MAX_DEPTH} pages deep")));
        }
        let mut bytes = vec![0; self.pager.usable];
        self.pager.take(number, &mut bytes)?;
        let page = Page::new(&bytes, number, self.tree).ok_or_else(|| bad_page(number))?;
        if depth > 1 && page.pointers.is_empty() {
            return Err(bad_page(number));
        }
        let mut room = page.room;
        for pointer in page.pointers {
            let cell = page.cell(u16::from_be_bytes(*pointer).into()).ok_or_else(|| bad_page(number))?;
            // Cells that overlap could make far more rows than the file has room for.
            room = room.checked_sub(cell.size).ok_or_else(|| bad_page(number))?;
            if let Some(child) = cell.child {
                self.page(child, depth + 1)?;
            }
            if self.tree == Tree::Table {
                // An interior key is the highest that its child may hold.
                let key = Some(cell.key);
                if key < self.last_key || (key == self.last_key && cell.child.is_none()) {
                    return Err(damaged(format_args!("the rows of page {number} are out of order")));
                }
                self.last_key = key;
                if cell.child.is_some() {
                    continue;
                }
            }
            if let Some(first) = cell.overflow {
                self.gather(&cell, first)?;
            }
            (self.visit)(cell.key, if cell.overflow.is_some() { &self.record } else { cell.local })?;
        }
        // Space that nothing accounts for held a row.
        if room > page.fragments {
            return Err(bad_page(number));
        }
        page.last_child.map_or(Ok(()), |child| self.page(child, depth + 1))
    }

    fn gather(&mut self, cell: &Cell<'_>, first: u32) -> Result {
        let wrong_length = || damaged("a row that fills several pages has the wrong length");
        let length = usize::try_from(cell.length).ok().filter(|_| cell.length <= self.pager.capacity());
        let length = length.ok_or_else(wrong_length)?;
        self.record.clear();
        self.record.reserve_exact(length);
        self.record.extend_from_slice(cell.local);
        let (mut page, mut next) = (vec![0; self.pager.usable], first);
        while next != 0 && self.record.len() < length {
            self.pager.take(next, &mut page)?;
            next = u32::from_be_bytes([page[0], page[1], page[2], page[3]]);
            let content = &page[4..];
            self.record.extend_from_slice(&content[..content.len().min(length - self.record.len())]);
        }
        if next == 0 && self.record.len() == length { Ok(()) } else { Err(wrong_length()) }
    }
}

#[cold]
fn bad_page(number: u32) -> Error {
    damaged(format_args!("page {number} is not laid out as a table's page is"))
}

struct Page<'b> {
    bytes: &'b [u8],
    tree: Tree,
    /// Only an interior page has one.
    last_child: Option<u32>,
    pointers: &'b [[u8; 2]],
    content_start: usize,
    /// The bytes of content that are in no free block, and how many of those are in no cell either.
    room: usize,
    fragments: usize,
    /// The longest record that needs no overflow page.
    most_local: usize,
}

struct Cell<'b> {
    child: Option<u32>,
    key: i64,
    /// Of the whole record, whose start is `local`.
    length: u64,
    local: &'b [u8],
    overflow: Option<u32>,
    /// What it takes of its page.
    size: usize,
}

impl<'b> Page<'b> {
    fn new(bytes: &'b [u8], number: u32, tree: Tree) -> Option<Self> {
        let short = |at: usize| Some(usize::from(u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?)));
        let header = if number == 1 { HEADER_BYTES } else { 0 };
        if bytes[header] & !LEAF_FLAG != tree as u8 {
            return None;
        }
        let last_child = if bytes[header] & LEAF_FLAG == 0 { Some(page_number(bytes, header + 8)?) } else { None };
        let content_start = match short(header + 5)? {
            0 => 65_536,
            start => start,
        };
        let pointers_start = header + if last_child.is_some() { 12 } else { 8 };
        let (pointers, _) = bytes.get(pointers_start..content_start)?.get(..2 * short(header + 3)?)?.as_chunks();

        let (mut room, mut free_block, mut earliest) = (bytes.len() - content_start, short(header + 1)?, content_start);
        while free_block != 0 {
            let size = short(free_block + 2).filter(|size| *size >= SMALLEST_CELL && free_block >= earliest)?;
            (room, earliest, free_block) = (room.checked_sub(size)?, free_block + size, short(free_block)?);
        }
        let most_local = if tree == Tree::Table { bytes.len() - 35 } else { (bytes.len() - 12) * 64 / 255 - 23 };
        let fragments = bytes[header + 7].into();
        Some(Self { bytes, tree, last_child, pointers, content_start, room, fragments, most_local })
    }

    #[inline(always)]
    fn cell(&self, start: usize) -> Option<Cell<'b>> {
        let bytes = self.bytes.get(start..).filter(|_| start >= self.content_start)?;
        let (mut at, mut child, mut length, mut key, mut overflow) = (0, None, 0, 0, None);
        if self.last_child.is_some() {
            (child, at) = (Some(page_number(bytes, 0)?), 4);
        }
        if self.tree == Tree::Index || child.is_none() {
            length = varint(bytes, &mut at)?;
        }
        if self.tree == Tree::Table {
            key = varint(bytes, &mut at)?.cast_signed();
        }
        let local = bytes.get(at..at + self.local_length(length))?;
        at += local.len();
        if length > local.len() as u64 {
            (overflow, at) = (Some(page_number(bytes, at)?), at + 4);
        }
        Some(Cell { child, key, length, local, overflow, size: at.max(SMALLEST_CELL) })
    }

    /// How much of a record stays in the page: if it can be, just so much that the last overflow page is full.
    #[inline(always)]
    fn local_length(&self, length: u64) -> usize {
        if length <= self.most_local as u64 {
            return length as usize;
        }
        let fewest = (self.bytes.len() - 12) * 32 / 255 - 23;
        let filling = fewest + ((length - fewest as u64) % (self.bytes.len() as u64 - 4)) as usize;
        if filling <= self.most_local { filling } else { fewest }
    }
}

fn page_number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}
