//! Where a parser's findings go.

use std::{fmt, io};

use crate::error::clip;
use crate::host::Host;
use crate::note::Note;
use crate::{Entry, Region, Remedy, Result, Table, TableWriter, Warning};

/// Takes a file's tables, or an archive's member, and what was noticed on the way.
#[derive(Default)]
pub struct Output {
    pub(crate) host: Host,
}

impl Output {
    /// Starts a table. Only when [`Options::table`](crate::Options::table) is `*` may another follow it.
    pub fn table(&mut self, table: Table) -> Result<TableWriter<'_>> {
        self.host.note(Note::Table(table))?;
        Ok(TableWriter::new(self))
    }

    /// Starts an archive's unpacked member, which rowgate then reads as a file of its own.
    /// `index` is its place among the listed members; a plain compressed stream has none.
    pub fn member(&mut self, format: &str, index: Option<usize>) -> Result<MemberWriter<'_>> {
        let position = index.map(|index| index + 1);
        self.host.note(Note::Member { format: format.into(), position, matched: false })?;
        Ok(MemberWriter { output: self })
    }

    /// Starts one of the members that the `member` option matches as a pattern, which rowgate then joins as one table.
    /// Call it for each, in the order of the list.
    pub fn matched_member(&mut self, format: &str, index: usize) -> Result<MemberWriter<'_>> {
        self.host.note(Note::Member { format: format.into(), position: Some(index + 1), matched: true })?;
        Ok(MemberWriter { output: self })
    }

    /// Lists the file's tables, in order. A later call adds to the list.
    pub fn list_tables(&mut self, tables: &[Entry]) -> Result {
        tables.chunks(ENTRIES_PER_NOTE).try_for_each(|tables| self.host.note(Note::Tables { tables: clipped(tables) }))
    }

    /// Lists an archive's members, in order. A later call adds to the list.
    pub fn list_members(&mut self, members: &[Entry]) -> Result {
        members
            .chunks(ENTRIES_PER_NOTE)
            .try_for_each(|members| self.host.note(Note::Members { members: clipped(members) }))
    }

    /// Lists the regions of all the file's tables, before the first table begins. A later call adds to the list.
    pub fn list_regions(&mut self, regions: &[Region]) -> Result {
        regions
            .chunks(ENTRIES_PER_NOTE)
            .try_for_each(|regions| self.host.note(Note::Regions { regions: regions.into() }))
    }

    /// Records a guess, spelt as the option that would give the same rows.
    pub fn read_as(&mut self, option: &str, value: impl fmt::Display) -> Result {
        self.host.note(Note::ReadAs { option: option.into(), value: clip(value) })
    }

    /// Warns the uploader. rowgate counts repeats of a code in a column, and keeps the first.
    pub fn warn(&mut self, warning: Warning) -> Result {
        self.host.note(Note::Warning(warning))
    }

    /// Offers another reading of a file that was not read wrongly. The label is a short clause in lower case, such as
    /// `"users" holds 40 like records, which could be rows`, and quotes no values.
    pub fn suggest(&mut self, remedy: Remedy) -> Result {
        self.host.note(Note::Suggestion(remedy))
    }

    /// Reports active content, such as "a VBA project". rowgate refuses the file unless it was told to ignore it.
    pub fn active(&mut self, feature: impl fmt::Display) -> Result {
        self.host.note(Note::Active { feature: clip(feature) })
    }
}

/// Keeps a note under its size limit whatever the names hold.
const ENTRIES_PER_NOTE: usize = 64;

fn clipped(entries: &[Entry]) -> Vec<Entry> {
    entries.iter().map(|entry| Entry::new(clip(&entry.name)).hidden(entry.hidden)).collect()
}

/// Takes the bytes of an archive's member.
pub struct MemberWriter<'o> {
    output: &'o mut Output,
}

impl io::Write for MemberWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.host.member(bytes)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
