//! What a sheet says of its areas after its cells, and in its table parts. That must be known before any row is sent.
//!
//! None of it changes a value, so what cannot be read is left out, and refuses no file.

use std::collections::BTreeSet;
use std::io::Read;

use rowgate_sdk::Result;
use rowgate_sheet::{Block, Layout};
use rowgate_xml::Reader;

use super::is_true;
use crate::container::Container;
use crate::survey::Hints;
use crate::{package, xml};

pub fn read(
    container: &mut Container,
    sheet: &str,
    hints: &Hints,
    seen_tables: &mut BTreeSet<String>,
) -> Result<Layout> {
    let mut layout = Layout::default();
    for part in package::table_parts(container, sheet, seen_tables)? {
        container.xml(&part).and_then(|xml| read_table(xml, &mut layout)).ok();
    }
    if hints.is_wide {
        container.xml(sheet).and_then(|xml| read_sheet(xml, &mut layout)).ok();
    } else if !hints.tail.is_empty() {
        let tail = Box::new(b"<worksheet>".chain(&hints.tail[..]));
        let xml = Reader::open(tail, xml::settings(sheet, container.limits().nesting), None);
        xml.and_then(|xml| read_sheet(xml, &mut layout)).ok();
    }
    Ok(layout)
}

/// Only the root's own children count: a saved view has a filter too, which is not at work.
fn read_sheet(mut xml: Reader, layout: &mut Layout) -> Result {
    let root = xml.element();
    while xml.next_child(root)? {
        match xml.name() {
            "autoFilter" => {
                if let Some(block) = block(&xml)? {
                    layout.table(&block, true, false);
                    read_criteria(&mut xml, &block, layout)?;
                }
            }
            "mergeCells" => {
                while xml.next_child_named(root.child(), "mergeCell")? {
                    block(&xml)?.into_iter().for_each(|block| layout.merged(block));
                }
            }
            _ => {}
        }
    }
    Ok(())
}

fn read_table(mut xml: Reader, layout: &mut Layout) -> Result {
    let Some(block) = block(&xml)? else { return Ok(()) };
    let [headers, totals] = xml.attributes(["headerRowCount", "totalsRowCount"])?;
    layout.table(&block, headers.is_none_or(|count| is_true(&count)), totals.is_some_and(|count| is_true(&count)));
    if xml.next_child_named(xml.element(), "autoFilter")? { read_criteria(&mut xml, &block, layout) } else { Ok(()) }
}

/// A `filterColumn` with nothing in it only hides its button.
fn read_criteria(xml: &mut Reader, block: &Block, layout: &mut Layout) -> Result {
    let filter = xml.element();
    while xml.next_child_named(filter, "filterColumn")? {
        if xml.next_child(filter.child())? {
            layout.criteria(block);
            break;
        }
    }
    Ok(())
}

fn block(xml: &Reader) -> Result<Option<Block>> {
    let [reference] = xml.attributes(["ref"])?;
    Ok(reference.and_then(|reference| Block::from_reference(&reference)))
}
