//! Object headers: the messages that make up a group, a dataset or a committed datatype.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use rowgate_sdk::{Error, Result};

use super::datatype::Datatype;
use super::fields::Fields;
use super::file::File;
use crate::{damaged, unsupported};

pub mod message {
    pub const DATASPACE: u64 = 0x01;
    pub const LINK_INFO: u64 = 0x02;
    pub const DATATYPE: u64 = 0x03;
    pub const OLD_FILL_VALUE: u64 = 0x04;
    pub const FILL_VALUE: u64 = 0x05;
    pub const LINK: u64 = 0x06;
    pub const EXTERNAL_FILES: u64 = 0x07;
    pub const LAYOUT: u64 = 0x08;
    pub const FILTERS: u64 = 0x0B;
    pub const ATTRIBUTE: u64 = 0x0C;
    pub const CONTINUATION: u64 = 0x10;
    pub const SYMBOL_TABLE: u64 = 0x11;
    pub const DRIVER: u64 = 0x14;
    pub const ATTRIBUTE_INFO: u64 = 0x15;
    pub const CACHE_IMAGE: u64 = 0x18;
}

pub struct Object {
    messages: Vec<Message>,
}

struct Message {
    kind: u64,
    /// The body only says where the message is.
    is_shared: bool,
    body: Vec<u8>,
}

impl Object {
    pub fn read(file: &File, address: u64) -> Result<Self> {
        let start = file.structure(address, 6, b"")?;
        // Version 1 states how many messages there are, and version 2 has checksums.
        let (first_block, stated_count, flags) = match *start {
            [1, _, low, high, ..] => {
                let size = file.fields(&file.structure(address + 8, 4, b"")?).uint(4)?;
                (file.structure(address + 16, size, b"")?, Some(usize::from(u16::from_le_bytes([low, high]))), 0)
            }
            [b'O', b'H', b'D', b'R', 2, flags] => {
                let size_at = 6 + if flags & 0x20 != 0 { 16 } else { 0 } + if flags & 0x10 != 0 { 4 } else { 0 };
                let width = 1 << (flags & 3);
                let size = file.fields(&file.structure(address + size_at, width, b"")?).uint(width)?;
                let mut block = file.checked(address, size.saturating_add(size_at + width), b"OHDR")?;
                (block.split_off((size_at + width) as usize), None, flags)
            }
            _ => return Err(damaged(format_args!("there is no object header at address {address}"))),
        };
        let is_old = stated_count.is_some();
        let (kind_width, padding) = if is_old { (2, 3) } else { (1, if flags & 4 != 0 { 2 } else { 0 }) };

        let (mut messages, mut blocks) = (Vec::new(), VecDeque::from([first_block]));
        while let Some(block) = blocks.pop_front() {
            let mut fields = file.fields(&block);
            while fields.rest.len() as u64 >= kind_width + 3 + padding {
                let (kind, size, flags) = (fields.uint(kind_width)?, fields.uint(2)?, fields.uint(1)?);
                fields.skip(padding)?;
                let body = fields.take(size)?;
                if kind == message::CONTINUATION {
                    blocks.push_back(continuation(file, file.fields(body), is_old)?);
                }
                messages.push(Message { kind, is_shared: flags & 2 != 0, body: body.into() });
            }
        }
        if stated_count.is_some_and(|count| count != messages.len()) {
            return Err(damaged(format_args!("the object at address {address} has not as many messages as it states")));
        }
        Ok(Self { messages })
    }

    pub fn has(&self, kind: u64) -> bool {
        self.messages.iter().any(|message| message.kind == kind)
    }

    pub fn all(&self, kind: u64) -> impl Iterator<Item = Result<&[u8]>> {
        let of_kind = self.messages.iter().filter(move |message| message.kind == kind);
        of_kind.map(|message| if message.is_shared { Err(shared_messages()) } else { Ok(&*message.body) })
    }

    pub fn first(&self, kind: u64) -> Result<Option<&[u8]>> {
        self.all(kind).next().transpose()
    }

    pub fn required(&self, kind: u64) -> Result<&[u8]> {
        self.first(kind)?.ok_or_else(lacks_message)
    }

    pub fn datatype(&self, file: &File, committed: &mut CommittedTypes) -> Result<Rc<Datatype>> {
        let message = self.messages.iter().find(|message| message.kind == message::DATATYPE);
        let message = message.ok_or_else(lacks_message)?;
        committed.resolve(file, &message.body, message.is_shared)
    }
}

fn continuation(file: &File, mut fields: Fields<'_>, is_old: bool) -> Result<Vec<u8>> {
    let (address, length) = (fields.address()?, fields.length()?);
    if is_old {
        return file.structure(address, length, b"");
    }
    Ok(file.checked(address, length.saturating_sub(4).max(4), b"OCHK")?.split_off(4))
}

/// The datatypes that are objects of their own, by address. Any number of datasets may share one.
#[derive(Default)]
pub struct CommittedTypes(BTreeMap<u64, Rc<Datatype>>);

impl CommittedTypes {
    /// The type that a datatype message holds, or points to.
    pub fn resolve(&mut self, file: &File, body: &[u8], is_shared: bool) -> Result<Rc<Datatype>> {
        let mut fields = file.fields(body);
        if !is_shared {
            return Datatype::parse(&mut fields, file.limits.nesting);
        }
        match (fields.uint(1)?, fields.uint(1)?) {
            (1, _) => fields.skip(6 + file.widths.length)?,
            (2, _) | (3, 2) => {}
            _ => return Err(shared_messages()),
        }
        let address = fields.address()?;
        if !self.0.contains_key(&address) {
            let datatype = self.resolve(file, Object::read(file, address)?.required(message::DATATYPE)?, false)?;
            self.0.insert(address, datatype);
        }
        Ok(self.0[&address].clone())
    }
}

pub fn shared_messages() -> Error {
    unsupported("a table of shared object header messages")
}

fn lacks_message() -> Error {
    damaged("an object lacks its datatype, shape or layout")
}
