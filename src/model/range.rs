//! Blocks of cells, as the `range` option and a report's `regions` spell them.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Rows and columns count from 1, and both ends are inside. An open end is [`Block::OPEN`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub top: u32,
    pub bottom: u32,
    pub left: u32,
    pub right: u32,
}

impl Block {
    pub const OPEN: u32 = u32::MAX;

    /// `B3:F40`, or with parts left open: `B3:`, `B3:F`, `B:F` and `3:40`.
    pub fn parse(text: &str) -> Option<Self> {
        let (first, last) = text.split_once(':').filter(|(first, _)| !first.trim().is_empty())?;
        let ((left, top), (right, bottom)) = (corner(first)?, corner(last)?);
        let [top, left] = [top, left].map(|start| start.unwrap_or(1));
        let [bottom, right] = [bottom, right].map(|end| end.unwrap_or(Self::OPEN));
        Some(Self { top, bottom, left, right }).filter(|block| block.is_sound())
    }

    pub fn is_sound(self) -> bool {
        (1..=self.bottom).contains(&self.top) && (1..=self.right).contains(&self.left)
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let closed = |end: u32| (end != Self::OPEN).then_some(end);
        let right = closed(self.right).map(letters).unwrap_or_default();
        let bottom = closed(self.bottom).map(|row| row.to_string()).unwrap_or_default();
        write!(f, "{}{}:{right}{bottom}", letters(self.left), self.top)
    }
}

/// The column and the row, where each is given.
fn corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let text = text.trim().replace('$', "");
    let (letters, digits) = text.split_at(text.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let add = |column: u32, letter: char| column.checked_mul(26)?.checked_add(letter.to_digit(36)? - 9);
    let column = letters.chars().try_fold(0, add)?;
    let row = if digits.is_empty() { None } else { Some(digits.parse().ok()?) };
    Some(((column > 0).then_some(column), row))
}

fn letters(column: u32) -> String {
    match column.checked_sub(1) {
        Some(index) => format!("{}{}", letters(index / 26), char::from(b'A' + (index % 26) as u8)),
        None => String::new(),
    }
}

/// A part of a sheet or a file that could be read by itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Region {
    /// What to give as `range`: the author's name for it, or else its cells.
    pub name: String,
    /// The sheet that it is in.
    pub table: Option<String>,
    /// Such as `B3:F40`.
    pub range: String,
}

impl Region {
    /// Of those that a file names, and of those that are found in one table.
    pub const MOST: usize = 200;
    /// In characters, as in Excel.
    pub const NAME_LENGTH: usize = 255;
}

#[cfg(test)]
mod tests {
    use super::Block;

    #[test]
    fn a_block_is_read_and_written_as_a_spreadsheet_has_it() {
        let again = |text| Block::parse(text).map(|block| block.to_string());
        for (text, spelt) in
            [("B3:F40", "B3:F40"), ("$z$1:aa2", "Z1:AA2"), ("B3:", "B3:"), ("B:F", "B1:F"), ("3:40", "A3:40")]
        {
            assert_eq!(again(text).as_deref(), Some(spelt));
        }
        for text in ["", ":", "B3", "F40:B3", "A0:B1", "A1:B-1", "ZZZZZZZZ1:", "A1:B2:C3", "é1:"] {
            assert_eq!(again(text), None, "{text}");
        }
    }
}
