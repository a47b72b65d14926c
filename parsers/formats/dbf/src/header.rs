//! The header, in each of its three layouts, and the records that it promises.

use rowgate_sdk::{Error, Input, Result};

use crate::damaged;
use crate::field::{self, Descriptor, Field};

const END_OF_FIELDS: u8 = b'\r';
const BLOCK_BYTES: usize = 128 * 1024;

pub struct Header {
    input: Input,
    pub fields: Vec<Field>,
    /// Deleted records too.
    pub record_count: u32,
    pub record_length: usize,
    /// The bytes at the end of each record that belong to no field.
    pub slack: usize,
    records_start: usize,
    /// The language driver, which implies a code page. dBase 7 also has its name.
    pub driver: u8,
    pub driver_name: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Dbase2,
    /// dBase III to 5, and all that came from them.
    Classic,
    Dbase7,
}

impl Header {
    pub fn read(input: Input) -> Result<Self> {
        let head = input.bytes_at(0, u16::MAX.into());
        let layouts: &[Layout] = match head[..] {
            _ if head.len() <= 32 => &[],
            // FoxBASE shares dBase II's version, and some writers of dBase IV took dBase 7's.
            [0x02, ..] => &[Layout::Classic, Layout::Dbase2],
            [0x04 | 0x8C, ..] => &[Layout::Dbase7, Layout::Classic],
            _ => &[Layout::Classic],
        };
        let Some(&layout) = layouts.iter().find(|layout| layout.fits(&head)) else {
            // A shapefile may have no attributes.
            let has_no_fields = head.get(8..12).is_some_and(|lengths| matches!(lengths, [33, 0, 0 | 1, 0]));
            return Err(match head.get(32) {
                Some(&END_OF_FIELDS) if has_no_fields => {
                    Error::empty("the dBase table has no fields; send one that has")
                }
                _ => Error::Declined,
            });
        };

        let (record_count, records_start, record_length) = layout.sizes(&head);
        let (found, stated) = (input.size(), records_start as u64 + u64::from(record_count) * record_length as u64);
        if found < stated {
            return Err(damaged(format_args!("it is cut off after {found} of {stated} bytes")));
        }
        if layout != Layout::Dbase2 && head[15] == 1 {
            return Err(Error::encrypted("the dBase table is encrypted; export it without a password"));
        }
        let descriptors: Vec<_> = layout.descriptors(&head[..records_start]).collect();
        let (fields, slack) = field::lay_out(descriptors, record_length, layout)?;
        let driver = if layout == Layout::Dbase2 { 0 } else { head[29] };
        let driver_name = if layout == Layout::Dbase7 { head[32..40].to_ascii_uppercase() } else { Vec::new() };
        Ok(Self { input, fields, record_count, record_length, slack, records_start, driver, driver_name })
    }

    /// All the records, as blocks of whole ones.
    pub fn blocks(&self) -> impl Iterator<Item = Vec<u8>> {
        let (end, step) = (self.records_end(), BLOCK_BYTES / self.record_length * self.record_length);
        let starts = (self.records_start as u64..end).step_by(step);
        starts.map(move |start| self.input.bytes_at(start, (end - start).min(step as u64) as usize))
    }

    /// Whether what follows the last record looks like one more. A writer that is stopped leaves its count too low.
    pub fn has_uncounted_records(&self) -> bool {
        let next = self.input.bytes_at(self.records_end(), self.record_length);
        next.len() == self.record_length && matches!(next[0], b' ' | b'*')
    }

    fn records_end(&self) -> u64 {
        self.records_start as u64 + u64::from(self.record_count) * self.record_length as u64
    }
}

impl Layout {
    /// The version is a weak signature, so a file counts as a table only if it starts with a believable field.
    fn fits(self, head: &[u8]) -> bool {
        let (_, records_start, record_length) = self.sizes(head);
        self.descriptors(&head[..records_start.min(head.len())]).next().is_some_and(|first| {
            let is_typed = first.letter.is_ascii_uppercase() || b"+@".contains(&first.letter);
            let is_named = !first.name.is_empty() && !first.name.iter().any(u8::is_ascii_control);
            is_typed && is_named && first.length + first.decimals > 0 && record_length > 0 && head[..32].contains(&0)
        })
    }

    /// The number of records, where they start, and the length of each.
    fn sizes(self, head: &[u8]) -> (u32, usize, usize) {
        let short = |at: usize| u16::from_le_bytes([head[at], head[at + 1]]);
        match self {
            Self::Dbase2 => (short(1).into(), 521, short(6).into()),
            _ => (u32::from(short(6)) << 16 | u32::from(short(4)), short(8).into(), short(10).into()),
        }
    }

    fn descriptors(self, header: &[u8]) -> impl Iterator<Item = Descriptor<'_>> {
        let (start, size, letter_at, length_at, decimals_at) = match self {
            Self::Dbase2 => (8, 16, 11, 12, 15),
            Self::Classic => (32, 32, 11, 16, 17),
            Self::Dbase7 => (68, 48, 32, 33, 34),
        };
        let all = header.get(start..).unwrap_or_default().chunks_exact(size);
        // Some writers end the list with a line feed or a zero.
        all.take_while(move |bytes| {
            !matches!(bytes[0], END_OF_FIELDS | b'\n') && bytes[..=letter_at].iter().any(|b| *b != 0)
        })
        .map(move |bytes| Descriptor {
            name: bytes[..letter_at].split(|byte| *byte == 0).next().unwrap_or_default().trim_ascii_end(),
            letter: bytes[letter_at],
            length: bytes[length_at].into(),
            decimals: bytes[decimals_at].into(),
            flags: if self == Self::Classic { bytes[18] } else { 0 },
        })
    }
}
