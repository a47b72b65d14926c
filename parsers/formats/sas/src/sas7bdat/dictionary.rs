//! The subheaders that describe the variables and the rows.

use std::ops::Range;

use rowgate_sdk::{Input, Options, Result};

use super::compression::Compression;
use super::header::{Header, Words};
use super::page::{Head, Pointer};
use crate::dataset::Variable;
use crate::{check_variable_count, damaged};

/// SAS allows 32 bytes for a name and 256 for a label. Without a bound, every variable could point at a whole block.
const MAX_TEXT: usize = 1024;

pub struct Dictionary {
    pub storage: Storage,
    pub variables: Vec<Variable>,
}

/// How the rows are stored.
#[derive(Clone, Copy)]
pub struct Storage {
    pub row_length: usize,
    /// The deleted ones too.
    pub total_rows: usize,
    deleted_rows: usize,
    /// How many rows the mix page has room for.
    pub mix_page_rows: usize,
    pub compression: Compression,
}

#[derive(PartialEq)]
enum Subheader {
    RowSize,
    ColumnSize,
    /// A block that holds names, labels and formats.
    Text,
    Names,
    Attributes,
    FormatAndLabel,
    /// This and the other lists are not needed.
    Counts,
    OtherList,
}

/// A place in one of the text blocks.
struct TextRef {
    block: usize,
    place: Range<usize>,
}

/// The dictionary as far as it has been read. The lists are in the variables' order.
#[derive(Default)]
struct Parts {
    storage: Option<Storage>,
    variable_count: Option<usize>,
    blocks: Vec<Vec<u8>>,
    blocks_needed: usize,
    names: Vec<TextRef>,
    /// Whether each is text, and its place in a row.
    attributes: Vec<(bool, Range<usize>)>,
    formats_and_labels: Vec<[TextRef; 2]>,
}

impl Dictionary {
    /// Reads pages until nothing is missing. That is usually the first, but a name or label that was changed later is
    /// in a text block after the rows.
    pub fn read(input: &Input, header: &Header, options: &Options) -> Result<Self> {
        let (mut parts, mut page) = (Parts::default(), vec![0; header.page_length]);
        for index in 0..header.page_count {
            let head = Head::read_with_page(input, header, index, &mut page)?;
            let mut room = page.len();
            for pointer in 0..head.pointer_count {
                let Pointer::Plain { place, may_be_row } = head.pointer(&page[head.pointer_place(pointer)])? else {
                    continue;
                };
                room = room.checked_sub(place.len()).ok_or_else(|| damaged("a page's subheaders overlap"))?;
                let bytes = &page[place];
                if !(may_be_row && parts.storage.is_some_and(|storage| storage.is_row(bytes, header.words))) {
                    parts.add(bytes, header.words, options)?;
                }
            }
            if parts.is_complete() {
                break;
            }
        }
        parts.finish()
    }
}

impl Storage {
    pub fn live_rows(&self) -> usize {
        self.total_rows - self.deleted_rows
    }

    /// Nothing marks a row that is stored among the subheaders without compression, and it may well start as one of
    /// them does: `FF FF FF FF` is also the low half of 0.9999999999999999. So a list must state its length too.
    #[inline(always)]
    pub fn is_row(&self, bytes: &[u8], words: Words) -> bool {
        bytes.len() == self.row_length
            && match Subheader::of(bytes, words) {
                None => true,
                Some(Subheader::RowSize | Subheader::ColumnSize | Subheader::Counts | Subheader::FormatAndLabel) => {
                    false
                }
                Some(_) => words.u16(bytes, words.size).map(|rest| rest + 4 + 2 * words.size) != Ok(bytes.len()),
            }
    }
}

impl Subheader {
    fn of(bytes: &[u8], words: Words) -> Option<Self> {
        let first_half = words.u32(bytes, 0).ok()?;
        let halves = [first_half, if words.size == 8 { words.u32(bytes, 4).ok()? } else { first_half }];
        // Most signatures are negative words. The first two fill only four bytes, at either end of a word.
        let [high, low] = if words.is_big_endian { halves } else { [halves[1], halves[0]] };
        Some(match low as i32 {
            _ if halves.contains(&0xF7F7_F7F7) => Self::RowSize,
            _ if halves.contains(&0xF6F6_F6F6) => Self::ColumnSize,
            _ if words.size == 8 && high != u32::MAX => return None,
            -1 => Self::Names,
            -3 => Self::Text,
            -4 => Self::Attributes,
            -1024 => Self::Counts,
            -1026 => Self::FormatAndLabel,
            -2 | -8..=-5 => Self::OtherList,
            _ => return None,
        })
    }
}

impl Parts {
    fn add(&mut self, bytes: &[u8], words: Words, options: &Options) -> Result {
        let size = words.size;
        // A list's entries come after its signature and 8 bytes, and before a word and 4 bytes.
        let entries =
            |length| bytes.get(size + 8..bytes.len().saturating_sub(size + 4)).unwrap_or(&[]).chunks_exact(length);
        match Subheader::of(bytes, words) {
            Some(Subheader::RowSize) if self.storage.is_none() => {
                self.storage = Some(Storage {
                    row_length: words.word(bytes, 5 * size)?,
                    total_rows: words.word(bytes, 6 * size)?,
                    deleted_rows: words.word(bytes, 7 * size)?,
                    mix_page_rows: words.word(bytes, 15 * size)?,
                    compression: Compression::RunLength,
                });
            }
            Some(Subheader::ColumnSize) if self.variable_count.is_none() => {
                self.variable_count = Some(words.word(bytes, size)?);
            }
            Some(Subheader::RowSize | Subheader::ColumnSize) => return Err(damaged("it states its size twice")),
            Some(Subheader::Text) => self.blocks.push(bytes[size..].to_vec()),
            Some(Subheader::Names) => {
                for entry in entries(8) {
                    let name = self.text_ref(entry, 0, words)?;
                    self.names.push(name);
                }
            }
            Some(Subheader::Attributes) => {
                for entry in entries(size + 8) {
                    let (offset, width) = (words.word(entry, 0)?, words.u32(entry, size)? as usize);
                    let kind @ (1 | 2) = entry[size + 6] else { return Err(damaged("a variable has an unknown type")) };
                    self.attributes.push((kind == 2, offset..offset.saturating_add(width)));
                }
            }
            Some(Subheader::FormatAndLabel) => {
                let texts = [self.text_ref(bytes, 3 * size + 22, words)?, self.text_ref(bytes, 3 * size + 28, words)?];
                self.formats_and_labels.push(texts);
            }
            Some(Subheader::Counts | Subheader::OtherList) | None => {}
        }
        let longest_list = self.names.len().max(self.attributes.len()).max(self.formats_and_labels.len());
        check_variable_count(longest_list.max(self.variable_count.unwrap_or(0)), options)
    }

    fn text_ref(&mut self, bytes: &[u8], at: usize, words: Words) -> Result<TextRef> {
        let (block, start, length) = (words.u16(bytes, at)?, words.u16(bytes, at + 2)?, words.u16(bytes, at + 4)?);
        if length > 0 {
            self.blocks_needed = self.blocks_needed.max(block + 1);
        }
        Ok(TextRef { block, place: start..start + length })
    }

    fn is_complete(&self) -> bool {
        let lengths = [self.names.len(), self.attributes.len(), self.formats_and_labels.len()];
        self.variable_count.is_some_and(|count| lengths.iter().all(|length| *length >= count))
            && self.blocks.len() >= self.blocks_needed
    }

    fn text(&self, TextRef { block, place }: &TextRef) -> Result<Vec<u8>> {
        match self.blocks.get(*block).and_then(|block| block.get(place.clone())) {
            _ if place.is_empty() => Ok(Vec::new()),
            Some(text) if text.len() <= MAX_TEXT => Ok(text.to_vec()),
            _ => Err(damaged("a variable's name, label or format is out of place")),
        }
    }

    fn finish(self) -> Result<Dictionary> {
        let (Some(mut storage), Some(count), true) = (self.storage, self.variable_count, self.is_complete()) else {
            return Err(damaged("the description of its variables is incomplete, or is encrypted"));
        };
        if storage.deleted_rows > storage.total_rows {
            return Err(damaged("it has more deleted rows than rows"));
        }
        if self.blocks.first().is_some_and(|block| block.get(12..20) == Some(b"SASYZCR2")) {
            storage.compression = Compression::Ross;
        }
        // Variables that shared their bytes could make far more text than the file holds.
        let mut places: Vec<_> =
            self.attributes.iter().map(|(_, place)| place).filter(|place| !place.is_empty()).collect();
        places.sort_by_key(|place| place.start);
        let is_outside = self.attributes.iter().any(|(_, place)| place.end > storage.row_length);
        if is_outside || places.windows(2).any(|pair| pair[0].end > pair[1].start) {
            return Err(damaged("its variables overlap, or lie outside the row"));
        }
        if count > 0 && self.attributes.len() > count {
            return Err(damaged("it describes more variables than it states"));
        }
        let variable = |index: usize| {
            let ((is_text, place), [format, label]) = (self.attributes[index].clone(), &self.formats_and_labels[index]);
            let (name, label, format) = (self.text(&self.names[index])?, self.text(label)?, self.text(format)?);
            Ok(Variable { name, label, format, is_text, place })
        };
        Ok(Dictionary { storage, variables: (0..count).map(variable).collect::<Result<_>>()? })
    }
}
