//! Database ranges, which are OpenDocument's tables and filters, and named ranges. They are listed after all the sheets.

use std::collections::BTreeMap;

use rowgate_sdk::{Entry, Region, Result};
use rowgate_sheet::{Block, Layout};

use super::Reader;
use super::names::Namespace::Table;

const MAX_RANGES: usize = 1 << 16;

#[derive(Default)]
pub struct Ranges {
    /// By the name of their sheet.
    layouts: BTreeMap<String, Layout>,
    /// Each name, with its sheet and its cells.
    named: Vec<(String, (String, Block))>,
    count: usize,
}

impl Ranges {
    /// The reader stands at the start of `database-ranges`.
    pub fn read(&mut self, reader: &mut Reader) -> Result {
        let list = reader.element();
        while self.count < MAX_RANGES && reader.next_child(list)? {
            let names = ["name", "target-range-address", "contains-header", "display-filter-buttons"];
            let [name, address, has_header, has_buttons] = reader.tag().attributes(names.map(|name| (Table, name)))?;
            // LibreOffice leaves a range with no name of its own wherever something was last sorted.
            let name = name.filter(|name| !name.starts_with("__Anonymous"));
            let is_meant = name.is_some() || has_buttons.as_deref() == Some("true");
            if let Some((sheet, block)) = address.filter(|_| is_meant).and_then(|address| split_address(&address)) {
                self.layouts.entry(sheet.clone()).or_default().table(
                    &block,
                    has_header.as_deref() != Some("false"),
                    false,
                );
                self.named
                    .extend(name.filter(|_| self.named.len() < Region::MOST).map(|name| (name.into(), (sheet, block))));
                self.count += 1;
            }
        }
        Ok(())
    }

    /// The reader stands at the start of `named-expressions`. One cell is no table.
    pub fn read_names(&mut self, reader: &mut Reader) -> Result {
        let list = reader.element();
        while self.named.len() < Region::MOST && reader.next_child(list)? {
            if let Ok([Some(name), Some(address)]) =
                reader.tag().attributes([(Table, "name"), (Table, "cell-range-address")])
            {
                self.named.extend(
                    split_address(&address).filter(|_| address.contains(':')).map(|place| (name.into(), place)),
                );
            }
        }
        Ok(())
    }

    pub fn regions(&self, sheets: &[Entry]) -> Vec<Region> {
        let region = |(name, (sheet, block)): &(String, (String, Block))| {
            let index = sheets.iter().position(|listed| listed.name == *sheet)?;
            Some(Region::new(name, index, block.rows.clone(), block.columns.clone()))
        };
        self.named.iter().filter_map(region).collect()
    }

    pub fn take_layout(&mut self, sheet: &str) -> Layout {
        self.layouts.remove(sheet).unwrap_or_default()
    }
}

/// The sheet and the cells of an address such as `'Q1 sales'.A1:'Q1 sales'.D9`.
fn split_address(address: &str) -> Option<(String, Block)> {
    let (first, last) = address.split_once(':').unwrap_or((address, address));
    let (sheet, first) = first.trim_start_matches('$').rsplit_once('.')?;
    let unquoted = sheet.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\''));
    let sheet = unquoted.map_or_else(|| sheet.to_owned(), |name| name.replace("''", "'"));
    Some((sheet, Block::from_reference(&format!("{first}:{}", last.rsplit('.').next()?))?))
}
