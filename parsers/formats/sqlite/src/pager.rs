//! The file's header, and its pages.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use rowgate_sdk::{Error, Input, Result};

use crate::{SEND_A_COPY, damaged};

/// The header stands at the start of page 1.
pub const HEADER_BYTES: usize = 100;
const FEWEST_USABLE_BYTES: usize = 480;

pub struct Pager {
    input: Input,
    page_size: usize,
    page_count: u32,
    /// A page's size without the bytes that an extension has reserved at its end.
    pub usable: usize,
    pub encoding: &'static Encoding,
    /// Whether the database is in WAL mode.
    pub has_log: bool,
    /// A bit for each page that has been taken.
    taken: Vec<u64>,
}

impl Pager {
    pub fn open(input: Input) -> Result<Self> {
        let header = input.bytes_at(0, HEADER_BYTES);
        if let [0x37, 0x7F, 0x06, 0x82 | 0x83, ..] = header[..] {
            return Err(Error::unsupported_format(format_args!(
                "the file is an SQLite database's write-ahead log, which is not read; open the database, and \
                 {SEND_A_COPY}"
            )));
        }
        if !header.starts_with(b"SQLite format 3\0") {
            return Err(Error::Declined);
        }
        let header: [u8; HEADER_BYTES] = header.try_into().map_err(|_| damaged("it is cut off in its header"))?;
        let word = |at: usize| u32::from_be_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);

        let page_size = match u16::from_be_bytes([header[16], header[17]]) {
            1 => 65_536,
            size => usize::from(size),
        };
        let usable = page_size.saturating_sub(header[20].into());
        if !page_size.is_power_of_two() || usable < FEWEST_USABLE_BYTES || header[21..24] != [64, 32, 32] {
            return Err(damaged("its header has no valid page size"));
        }
        let (read_version, schema_format) = (header[19], word(44));
        if read_version > 2 || schema_format > 4 {
            return Err(Error::unsupported_format(
                "the database is in a later format than SQLite 3's; export the table as CSV",
            ));
        }
        let encoding = match word(56) {
            0 | 1 => UTF_8,
            2 => UTF_16LE,
            3 => UTF_16BE,
            _ => return Err(damaged("its header has no valid text encoding")),
        };

        // Writers before 3.7.0 leave the count stale, which shows in a change counter that differs from its copy.
        let is_count_valid = word(28) != 0 && word(24) == word(92);
        let pages = if is_count_valid { word(28).into() } else { input.size().div_ceil(page_size as u64) };
        let (found, stated) = (input.size(), pages * page_size as u64);
        let (true, Ok(page_count)) = (found >= stated, u32::try_from(pages)) else {
            return Err(damaged(format_args!("it is cut off after {found} of {stated} bytes")));
        };
        let taken = vec![0; page_count as usize / 64 + 1];
        Ok(Self { input, page_size, page_count, usable, encoding, has_log: read_version == 2, taken })
    }

    /// Reads a page that nothing else may use. That rules out cycles, and bounds all work by the file's size.
    pub fn take(&mut self, number: u32, page: &mut [u8]) -> Result {
        self.peek(number, page)?;
        let (word, bit) = (&mut self.taken[number as usize / 64], 1 << (number % 64));
        if *word & bit != 0 {
            return Err(damaged(format_args!("page {number} is used twice")));
        }
        *word |= bit;
        Ok(())
    }

    /// Fills `start` from the start of a page. Pages count from 1.
    pub fn peek(&self, number: u32, start: &mut [u8]) -> Result {
        if !(1..=self.page_count).contains(&number) {
            return Err(damaged(format_args!("it points at page {number}, which it does not have")));
        }
        self.input.read_at(u64::from(number - 1) * self.page_size as u64, start);
        Ok(())
    }

    /// No record can be longer.
    pub fn capacity(&self) -> u64 {
        u64::from(self.page_count) * self.usable as u64
    }
}
