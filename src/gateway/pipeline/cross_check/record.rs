//! The first reader's cells, held like a result until the second reader sends its own.

use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use crate::gateway::output::{SpillBuffer, SpillDir};
use crate::gateway::verify::{Cells, ListedCell};
use crate::model::problem::{Problem, Result};
use crate::protocol::listing::Class;

/// Before each cell's text: its row, column, length and class, and its number.
const HEAD_BYTES: usize = 4 + 4 + 4 + 1 + 8;

pub struct Record {
    bytes: SpillBuffer,
    /// Where the table that is being read begins.
    start: u64,
    is_full: bool,
    tables: Vec<Section>,
}

/// Where one table's cells lie.
pub struct Section {
    bytes: Range<u64>,
    pub is_whole: bool,
}

impl Record {
    pub fn new(folder: &Path, max_bytes: u64) -> Self {
        let bytes = SpillBuffer::new(SpillDir::temporary(folder), 0, max_bytes);
        Self { bytes, start: 0, is_full: false, tables: Vec::new() }
    }

    /// A table that turns out to have no rows never ends, and its cells are passed over.
    pub fn begin_table(&mut self) {
        self.start = self.bytes.bytes();
    }

    /// Cells past the limit are left out, since a file that can be read should not be refused for being checked.
    pub fn add(&mut self, cells: &Cells) -> Result {
        for ListedCell { row, column, class, text, number } in cells.iter() {
            self.is_full |= self.bytes.check(HEAD_BYTES + text.len()).is_err();
            if self.is_full {
                break;
            }
            let buffer = &mut self.bytes.buffer;
            buffer.extend_from_slice([row, column, text.len() as u32].map(u32::to_le_bytes).as_flattened());
            buffer.push(class as u8);
            buffer.extend_from_slice(&number.to_le_bytes());
            buffer.extend_from_slice(text.as_bytes());
            self.bytes.spill_if_full()?;
        }
        Ok(())
    }

    pub fn end_table(&mut self) {
        self.tables.push(Section { bytes: self.start..self.bytes.bytes(), is_whole: !self.is_full });
        self.begin_table();
    }

    /// With a section for each table that has ended.
    pub fn replay(self) -> Result<(Replay, Vec<Section>)> {
        let reader = BufReader::with_capacity(64 * 1024, Box::new(self.bytes.finish_headless()?.into_reader()) as _);
        Ok((Replay { reader, at: 0, end: 0, head: None, text: String::new() }, self.tables))
    }
}

/// Reads the sections back, in their order.
pub struct Replay {
    reader: BufReader<Box<dyn Read>>,
    at: u64,
    end: u64,
    /// The current cell, without its text.
    head: Option<ListedCell<'static>>,
    text: String,
}

impl Replay {
    /// Moves to a section's first cell.
    pub fn enter(&mut self, section: &Section) -> Result {
        io::copy(&mut self.reader.by_ref().take(section.bytes.start - self.at), &mut io::sink())?;
        (self.at, self.end) = (section.bytes.start, section.bytes.end);
        self.advance()
    }

    /// `None` past the section's last.
    pub fn cell(&self) -> Option<ListedCell<'_>> {
        self.head.map(|head| ListedCell { text: &self.text, ..head })
    }

    pub fn advance(&mut self) -> Result {
        self.head = None;
        if self.at == self.end {
            return Ok(());
        }
        let [row, column, length] = [self.take()?, self.take()?, self.take()?].map(u32::from_le_bytes);
        let ([class], number) = (self.take()?, f64::from_le_bytes(self.take()?));
        let mut text = std::mem::take(&mut self.text).into_bytes();
        text.resize(length as usize, 0);
        self.reader.read_exact(&mut text)?;
        self.text = String::from_utf8(text).map_err(Problem::internal)?;
        self.head = Some(ListedCell { row, column, class: Class::ALL[usize::from(class)], text: "", number });
        self.at += HEAD_BYTES as u64 + u64::from(length);
        Ok(())
    }

    fn take<const N: usize>(&mut self) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.reader.read_exact(&mut bytes).map(|()| bytes)
    }
}
