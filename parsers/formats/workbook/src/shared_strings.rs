//! An Excel workbook's table of text, which cells refer to by index.

use rowgate_sdk::Result;

use crate::bytes::has_zeros;

/// All the strings end to end, so that each costs one offset and no allocation.
#[derive(Default)]
pub struct SharedStrings {
    text: String,
    ends: Vec<usize>,
    /// The indexes, rising, of those that are [lossy](is_lossy).
    lossy: Vec<usize>,
}

impl SharedStrings {
    /// Adds the string that `append` writes.
    pub fn add(&mut self, append: impl FnOnce(&mut String) -> Result) -> Result {
        append(&mut self.text)?;
        self.ends.push(self.text.len());
        Ok(())
    }

    /// As [`Self::add`], for text that is decoded on the way.
    pub fn add_decoded(&mut self, append: impl FnOnce(&mut String) -> Result) -> Result {
        let start = self.text.len();
        self.add(append)?;
        if is_lossy(&self.text[start..]) {
            self.lossy.push(self.ends.len() - 1);
        }
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        self.text.get(start..end)
    }

    pub fn is_lossy(&self, index: usize) -> bool {
        self.lossy.binary_search(&index).is_ok()
    }
}

/// Whether decoding has put U+FFFD in place of something, or a zeroed sector NULs. A sector makes at least 255 of those
/// in a row, which is more than pad a database's field.
pub fn is_lossy(text: &str) -> bool {
    const SECTOR_OF_NULS: usize = 255;
    (!text.is_ascii() && text.contains(char::REPLACEMENT_CHARACTER)) || has_zeros(text.as_bytes(), SECTOR_OF_NULS)
}
