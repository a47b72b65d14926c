//! A group's links, from a symbol table, from its header or from a fractal heap.

use rowgate_sdk::Result;

use super::btree;
use super::fields::{Fields, name};
use super::file::File;
use super::fractal_heap::FractalHeap;
use super::object::{Object, message};
use crate::damaged;

const SOFT_LINK_ENTRY: u64 = 2;

pub struct Link {
    pub name: String,
    pub target: Target,
    /// Its place in the order of creation, if the group keeps that.
    pub order: Option<u64>,
}

pub enum Target {
    Address(u64),
    /// A soft link, whose path may lead nowhere.
    Path(String),
    /// Another file, or whatever a library's plug-in makes of a user-defined link.
    External,
}

/// The links in the order of their names, or `None` if the object is no group.
pub fn read(file: &File, object: &Object) -> Result<Option<Vec<Link>>> {
    if !object.has(message::SYMBOL_TABLE) && !object.has(message::LINK_INFO) {
        return Ok(None);
    }
    let links = object.all(message::LINK).map(|body| parse(file.fields(body?)));
    let mut links = links.collect::<Result<Vec<_>>>()?;
    if let Some(body) = object.first(message::SYMBOL_TABLE)? {
        read_symbol_table(file, file.fields(body), &mut links)?;
    }
    if let Some(body) = object.first(message::LINK_INFO)? {
        read_dense(file, file.fields(body), &mut links)?;
    }
    links.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    if links.iter().any(|link| link.name.is_empty()) || links.windows(2).any(|pair| pair[0].name == pair[1].name) {
        return Err(damaged("a group has a link with no name, or two with one name"));
    }
    Ok(Some(links))
}

fn parse(mut fields: Fields<'_>) -> Result<Link> {
    let (version, flags) = (fields.uint(1)?, fields.uint(1)?);
    let kind = if flags & 8 != 0 { fields.uint(1)? } else { 0 };
    let order = if flags & 4 != 0 { Some(fields.uint(8)?) } else { None };
    fields.skip(u64::from(flags & 0x10 != 0))?;
    let length = fields.uint(1 << (flags & 3))?;
    let own_name = name(fields.take(length)?);
    let target = match (version, kind) {
        (1, 0) => Target::Address(fields.address()?),
        (1, 1) => {
            let length = fields.uint(2)?;
            Target::Path(name(fields.take(length)?))
        }
        (1, 64..) => Target::External,
        _ => return Err(damaged("a link is of no known kind")),
    };
    Ok(Link { name: own_name, target, order })
}

fn read_dense(file: &File, mut info: Fields<'_>, links: &mut Vec<Link>) -> Result {
    let (_, flags) = (info.uint(1)?, info.uint(1)?);
    info.skip(if flags & 1 != 0 { 8 } else { 0 })?;
    let Some(heap) = info.optional_address()? else { return Ok(()) };
    let heap = FractalHeap::read(file, heap)?;
    btree::visit_v2(file, info.address()?, &mut |mut record| {
        record.skip(4)?;
        links.push(parse(file.fields(&heap.object(record.rest)?))?);
        Ok(())
    })
}

fn read_symbol_table(file: &File, mut message: Fields<'_>, links: &mut Vec<Link>) -> Result {
    let (tree, heap, widths) = (message.address()?, message.address()?, file.widths);
    let header = file.structure(heap, 8 + 2 * widths.length + widths.address, b"HEAP\0")?;
    let mut header = file.fields(&header[8..]);
    let (size, _) = (header.length()?, header.length()?);
    let names = file.structure(header.address()?, size, b"")?;
    let name_at = |offset: u64| -> Result<String> {
        let mut fields = file.fields(&names);
        fields.skip(offset)?;
        let name = fields.name(1)?;
        file.count_walked(name.len() as u64)?;
        Ok(name)
    };

    let entry_size = widths.length + widths.address + 24;
    btree::visit_v1(file, tree, btree::GROUP_NODES, widths.length, &mut |_, node| {
        let count = file.fields(&file.structure(node, 8, b"SNOD\x01")?[6..]).uint(2)?;
        if count == 0 {
            return Err(damaged("a group's list of links is blank"));
        }
        for entry in file.structure(node + 8, count * entry_size, b"")?.chunks(entry_size as usize) {
            let mut entry = file.fields(entry);
            let (name, address, kind) = (name_at(entry.length()?)?, entry.optional_address()?, entry.uint(4)?);
            entry.skip(4)?;
            let target = match address {
                _ if kind == SOFT_LINK_ENTRY => Target::Path(name_at(entry.uint(4)?)?),
                Some(address) => Target::Address(address),
                None => return Err(damaged("a link has no address")),
            };
            links.push(Link { name, target, order: None });
        }
        Ok(())
    })
}
