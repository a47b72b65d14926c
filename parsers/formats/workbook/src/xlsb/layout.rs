//! What a sheet says of its areas after its cells, and in its table parts. That must be known before any row is sent.
//!
//! None of it changes a value, so what cannot be read is left out, and refuses no file.

use std::collections::BTreeSet;

use rowgate_sdk::Result;
use rowgate_sheet::{Block, Layout};

use super::cells::END_CELLS;
use super::records::Records;
use crate::bytes::u32_at;
use crate::container::Container;
use crate::package;

const BEGIN_FILTER: u32 = 161;
/// Lists of values, dynamic, top ten, colour, icon and custom filters.
const CRITERIA: [u32; 6] = [165, 168, 169, 170, 171, 172];
const MERGED: u32 = 176;
const BEGIN_TABLE: u32 = 343;
/// A saved view has a filter too, which is not at work.
const BEGIN_VIEWS: u32 = 422;
const END_VIEWS: u32 = 425;

pub fn read(container: &mut Container, sheet: &str, seen_tables: &mut BTreeSet<String>) -> Result<Layout> {
    let mut layout = Layout::default();
    for part in package::table_parts(container, sheet, seen_tables)? {
        container.part(&part).and_then(|part| read_records(Records::new(part), &mut layout)).ok();
    }
    container.cache(sheet)?;
    let records = match container.cached(sheet) {
        Some(bytes) => Records::new(past_cells(bytes)),
        None => Records::new(container.part(sheet)?),
    };
    read_records(records, &mut layout).ok();
    Ok(layout)
}

fn read_records(mut records: Records, layout: &mut Layout) -> Result {
    let (mut filter, mut is_table, mut is_in_views) = (None, false, false);
    while let Some((kind, body)) = records.next()? {
        match kind {
            BEGIN_VIEWS | END_VIEWS => is_in_views = kind == BEGIN_VIEWS,
            MERGED => layout.merged(block(body)?),
            BEGIN_TABLE => {
                is_table = true;
                layout.table(&block(body)?, u32_at(body, 24)? != 0, u32_at(body, 28)? != 0);
            }
            BEGIN_FILTER if !is_in_views => {
                let block = filter.insert(block(body)?);
                if !is_table {
                    layout.table(block, true, false);
                }
            }
            _ if !is_in_views && CRITERIA.contains(&kind) => {
                filter.take().iter().for_each(|block| layout.criteria(block))
            }
            _ => {}
        }
    }
    Ok(())
}

/// Hops from record to record, several times as fast as [`Records`] reads them.
fn past_cells(mut bytes: &[u8]) -> &[u8] {
    loop {
        let header = match *bytes {
            [0..0x80, length @ 0..0x80, ..] => Some((0, usize::from(length), &bytes[2..])),
            _ => number(bytes, 2).and_then(|(kind, rest)| number(rest, 4).map(|(length, rest)| (kind, length, rest))),
        };
        let Some((kind, length, rest)) = header else { return &[] };
        bytes = rest.get(length..).unwrap_or_default();
        if kind == END_CELLS as usize {
            return bytes;
        }
    }
}

/// Seven bits a byte, lowest first, and what follows them.
fn number(bytes: &[u8], max_bytes: usize) -> Option<(usize, &[u8])> {
    let (digits, rest) = bytes.split_at(bytes.iter().take(max_bytes).position(|byte| *byte < 0x80)? + 1);
    Some((digits.iter().rev().fold(0, |number, byte| number << 7 | usize::from(byte & 0x7F)), rest))
}

fn block(body: &[u8]) -> Result<Block> {
    Ok(Block::from_indexes([u32_at(body, 0)?, u32_at(body, 4)?, u32_at(body, 8)?, u32_at(body, 12)?]))
}
