//! Stands in for rowgate outside wasm, recording what a parser sends.

use std::sync::Arc;

use crate::Result;
use crate::abi::LENGTH_BITS;
use crate::batch::{Batch, MAX_LENGTH};
use crate::note::Note;
use crate::testing::{Parsed, ParsedTable, Row, Value};

#[derive(Clone)]
pub struct Upload(pub Arc<[u8]>);

impl Upload {
    pub fn size(&self) -> u64 {
        self.0.len() as u64
    }

    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> usize {
        let rest = &self.0[offset.min(self.size()) as usize..];
        let count = rest.len().min(buffer.len());
        buffer[..count].copy_from_slice(&rest[..count]);
        count
    }
}

#[derive(Default)]
pub struct Host(pub Parsed);

impl Host {
    pub fn rows(&mut self, batch: &Batch) -> Result {
        let mut cells = batch.cells.iter().map(|&[address, word]| {
            let bytes = &batch.copies.block[address as usize..][..word as usize & MAX_LENGTH];
            Value::decode(word >> LENGTH_BITS, bytes)
        });
        let rows = batch
            .rows
            .iter()
            .map(|&[number, count]| Row { number, cells: cells.by_ref().take(count as usize).collect() });
        self.table().rows.extend(rows);
        Ok(())
    }

    pub fn note(&mut self, note: Note) -> Result {
        let parsed = &mut self.0;
        match note {
            Note::Tables { tables } => parsed.listed_tables.extend(tables),
            Note::Members { members } => parsed.listed_members.extend(members),
            Note::Regions { regions } => parsed.regions.extend(regions),
            Note::Table(table) => {
                parsed.format.clone_from(&table.format);
                let index = table.position.map(|position| position - 1);
                let (columns, value_labels, rows, areas) = Default::default();
                parsed.tables.push(ParsedTable { index, table, columns, value_labels, rows, areas });
            }
            Note::Member { format, position, matched } => {
                parsed.format = format;
                parsed.member_index = position.map(|position| position - 1);
                parsed.matched_members.extend(parsed.member_index.filter(|_| matched).map(|index| (index, Vec::new())));
            }
            Note::Columns { columns } => self.table().columns.extend(columns),
            Note::ValueLabels { labels } => {
                let table = self.table();
                let column = table.columns.len().checked_sub(1).expect("labels follow their column");
                table.value_labels.entry(column).or_default().extend(labels);
            }
            Note::Areas { areas } => self.table().areas.extend(areas),
            Note::ReadAs { option, value } => drop(parsed.read_as.insert(option, value)),
            Note::Warning(warning) => parsed.warnings.push(warning),
            Note::Suggestion(remedy) => parsed.suggestions.push(remedy),
            Note::Active { feature } => parsed.active.push(feature),
        }
        Ok(())
    }

    pub fn member(&mut self, bytes: &[u8]) -> Result {
        let parsed = &mut self.0;
        parsed.matched_members.last_mut().map_or(&mut parsed.member, |(_, member)| member).extend_from_slice(bytes);
        Ok(())
    }

    fn table(&mut self) -> &mut ParsedTable {
        self.0.tables.last_mut().expect("a writer exists only after its table's note")
    }
}
