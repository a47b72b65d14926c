//! The blocks of cells that a workbook names: its Excel tables, and its names for one range each.

use std::collections::BTreeSet;

use rowgate_sdk::{Region, Result};
use rowgate_sheet::Block;
use rowgate_xml::Reader;

use super::is_true;
use crate::container::Container;
use crate::package::{self, Sheet};

pub struct NamedRange {
    name: String,
    sheet: String,
    block: Block,
}

/// The reader stands at the start of `definedNames`. Excel's own names, such as a print area's, are left out.
pub fn read_names(xml: &mut Reader) -> Result<Vec<NamedRange>> {
    let (list, mut names) = (xml.element(), Vec::new());
    while names.len() < Region::MOST && xml.next_child_named(list, "definedName")? {
        let Ok([Some(name), hidden]) = xml.attributes(["name", "hidden"]) else { continue };
        if name.starts_with("_xlnm") || hidden.is_some_and(|hidden| is_true(&hidden)) {
            continue;
        }
        let (name, mut formula) = (name.into_owned(), String::new());
        xml.append_text(&mut formula)?;
        names.extend(split_reference(formula.trim()).map(|(sheet, block)| NamedRange { name, sheet, block }));
    }
    Ok(names)
}

/// The sheet and the cells of `'Q1 sales'!$A$1:$D$9`. One cell is no table, and a formula gives no sheet that exists.
fn split_reference(formula: &str) -> Option<(String, Block)> {
    let (sheet, cells) = formula.rsplit_once('!').filter(|(_, cells)| cells.contains(':'))?;
    let unquoted = sheet.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    Some((unquoted.map_or_else(|| sheet.to_owned(), |name| name.replace("''", "'")), Block::from_reference(cells)?))
}

pub fn list(container: &mut Container, sheets: &[Sheet], names: &[NamedRange]) -> Vec<Region> {
    let (mut regions, mut seen) = (Vec::new(), BTreeSet::new());
    for (index, sheet) in sheets.iter().enumerate() {
        let Some(part) = sheet.part.as_ref().filter(|_| seen.len() < Region::MOST) else { continue };
        for table in package::table_parts(container, part, &mut seen).into_iter().flatten().take(Region::MOST) {
            regions.extend(container.xml(&table).ok().and_then(|xml| read_table(&xml, index)));
        }
    }
    for NamedRange { name, sheet, block } in names {
        let index = sheets.iter().position(|listed| listed.entry.name == *sheet);
        regions.extend(index.map(|index| Region::new(name, index, block.rows.clone(), block.columns.clone())));
    }
    regions.truncate(Region::MOST);
    regions
}

fn read_table(xml: &Reader, sheet: usize) -> Option<Region> {
    let [shown, name, reference] = xml.attributes(["displayName", "name", "ref"]).ok()?;
    let Block { rows, columns } = Block::from_reference(&reference?)?;
    Some(Region::new(&shown.or(name)?, sheet, rows, columns))
}
