//! Transport files, as SAS's paper TS-140 and its successor for versions 8 and 9 lay them out.
//!
//! The file is a library of data sets, its `member`s, in records of 80 bytes. A member's `rows` run across the records
//! until the next member's header, so the whole file is searched for those first.

mod member;
mod rows;

use std::ops::Range;

use rowgate_choice::{Content, Tables};
use rowgate_sdk::{Entry, Error, Input, Limit, Options, Output, Result, Table};
use rowgate_values::padding::unpadded;

use crate::dataset::Dataset;
use crate::number::Floats;
use crate::{cut_off, damaged};
use member::Member;
use rows::PackedRows;

pub const RECORD: usize = 80;
/// So much is read at a time.
const BLOCK: usize = 1024 * RECORD;

struct Library<'a> {
    input: &'a Input,
    options: &'a Options,
    entries: Vec<Entry>,
    /// Each member's bytes in the file.
    places: Vec<Range<u64>>,
}

pub fn read(input: &Input, options: &Options, output: &mut Output) -> Result {
    if !matches!(header_name(&input.bytes_at(0, RECORD)), Some(b"LIBRARY" | b"LIBV8")) {
        return Err(Error::Declined);
    }
    let mut library = Library::open(input, options)?;
    for index in rowgate_choice::choose(&mut library, options, output)? {
        let (member, rows) = library.member(index)?;
        let table = Table::records("xpt").index(index).row_count(rows.count);
        let dataset = Dataset { variables: member.variables, floats: Floats::Ibm, encoding_code: 0, rows: &rows };
        dataset.write(table, options, output)?;
    }
    Ok(())
}

impl<'a> Library<'a> {
    fn open(input: &'a Input, options: &'a Options) -> Result<Self> {
        let mut library = Self { input, options, entries: Vec::new(), places: Vec::new() };
        let mut block = vec![0; BLOCK];
        for block_start in (0..input.size()).step_by(BLOCK) {
            let length = input.read_at(block_start, &mut block);
            for (index, record) in block[..length].as_chunks::<RECORD>().0.iter().enumerate() {
                let offset = block_start + (index * RECORD) as u64;
                match header_name(record) {
                    Some(b"MEMBER" | b"MEMBV8") => library.add_member(offset)?,
                    // Files are sometimes joined end to end.
                    Some(b"LIBRARY" | b"LIBV8") => library.end_member(offset),
                    _ => {}
                }
            }
        }
        // The library's own header has three records.
        let first = 3 * RECORD as u64;
        match library.places.first() {
            Some(place) if place.start == first => Ok(library),
            None if input.size() == first => Err(library.no_data(true)),
            None if input.size() < first + RECORD as u64 => Err(cut_off()),
            _ => Err(damaged("its first data set is out of place")),
        }
    }

    fn add_member(&mut self, offset: u64) -> Result {
        if self.entries.len() as u64 == self.options.limits.entries {
            return Err(Error::limit_exceeded(Limit::Entries, "the transport file has too many data sets"));
        }
        self.end_member(offset);
        self.entries.push(Entry::new(String::from_utf8_lossy(&Member::read_name(self.input, offset)?)));
        self.places.push(offset..self.input.size());
        Ok(())
    }

    fn end_member(&mut self, offset: u64) {
        if let Some(place) = self.places.last_mut() {
            place.end = place.end.min(offset);
        }
    }

    fn member(&self, index: usize) -> Result<(Member, PackedRows<'a>)> {
        let member = Member::read(self.input, self.places[index].clone(), self.options)?;
        let rows = PackedRows::find(self.input, &member)?;
        Ok((member, rows))
    }
}

impl Tables for Library<'_> {
    fn entries(&self) -> &[Entry] {
        &self.entries
    }

    fn content(&mut self, index: usize) -> Result<Content> {
        let (member, rows) = self.member(index)?;
        Ok(match rows.count {
            _ if member.variables.is_empty() => Content::Blank,
            0 => Content::NoRows,
            _ => Content::Data,
        })
    }

    fn others_message(&self, chosen: usize, other: usize) -> String {
        let [chosen, other] = [chosen, other].map(|index| &self.entries[index].name);
        format!("the data set \"{chosen}\" was read, and \"{other}\" has rows too; set `table` to read another")
    }

    fn no_data(&self, _: bool) -> Error {
        Error::empty("the transport file has no data set with variables; send one that holds data")
    }
}

/// What a header record is the header of, if `record` is one.
#[inline(always)]
fn header_name(record: &[u8]) -> Option<&[u8]> {
    let rest = record.strip_prefix(b"HEADER RECORD*******")?;
    let (name, rest) = rest.split_at_checked(8)?;
    rest.starts_with(b"HEADER RECORD!!!!!!!").then(|| unpadded(name))
}
