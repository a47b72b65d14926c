//! An input as a tree, so that the members of a zip or gzip can be mutated and packed again with true checksums.
//!
//! Unpacking is done by the archive parser, in wasm, like that of any hostile file. Packing only stores.

use fastrand::Rng;

use super::bench::Bench;
use super::mutate::mutate;
use crate::gateway::pipeline::Tried;
use crate::model::options::Options;
use crate::model::problem::Result;

const MOST_MEMBERS: usize = 200;

#[derive(Clone)]
pub enum Specimen {
    Bytes(Vec<u8>),
    Gzip(Box<Specimen>),
    Zip(Vec<(String, Specimen)>),
}

impl Specimen {
    /// `None` unless the file is a sound zip or gzip.
    pub fn unpack(file: &[u8], bench: &Bench<'_>) -> Result<Option<Self>> {
        Self::unpack_within(file, bench, 2)
    }

    fn unpack_within(file: &[u8], bench: &Bench<'_>, depth: u8) -> Result<Option<Self>> {
        let generation = bench.workers.current();
        let archive = generation
            .catalog
            .parsers
            .iter()
            .find(|parser| parser.origin.is_none() && parser.manifest.format("zip").is_some());
        let (Some(archive), 1..) = (archive, depth) else { return Ok(None) };
        let member = |wanted: Option<&String>| -> Result<Option<(Vec<String>, Self)>> {
            let parser = [("zip_entries".into(), "all".into())].into();
            let options = Options { member: wanted.into_iter().cloned().collect(), parser, ..Options::default() };
            let (Ok(Tried::Member { names, bytes, .. }), _) = bench.run(archive, &options, file)? else {
                return Ok(None);
            };
            Ok(Some((names, Self::unpack_within(&bytes, bench, depth - 1)?.unwrap_or(Self::Bytes(bytes)))))
        };
        Ok(match file {
            [0x1F, 0x8B, ..] => member(None)?.map(|(_, inner)| Self::Gzip(Box::new(inner))),
            [b'P', b'K', 3, 4, ..] => {
                let Some((names, _)) = member(None)?.filter(|(names, _)| names.len() <= MOST_MEMBERS) else {
                    return Ok(None);
                };
                let members = names.into_iter().map(|name| Ok(member(Some(&name))?.map(|(_, inner)| (name, inner))));
                members.collect::<Result<Option<_>>>()?.map(Self::Zip)
            }
            _ => None,
        })
    }

    pub fn leaves(&self) -> Vec<&[u8]> {
        match self {
            Self::Bytes(bytes) => vec![bytes],
            Self::Gzip(inner) => inner.leaves(),
            Self::Zip(members) => members.iter().flat_map(|(_, member)| member.leaves()).collect(),
        }
    }

    pub fn leaves_mut(&mut self) -> Vec<&mut Vec<u8>> {
        match self {
            Self::Bytes(bytes) => vec![bytes],
            Self::Gzip(inner) => inner.leaves_mut(),
            Self::Zip(members) => members.iter_mut().flat_map(|(_, member)| member.leaves_mut()).collect(),
        }
    }

    pub fn mutate(&mut self, rng: &mut Rng, donor: &[u8]) {
        match self {
            Self::Bytes(bytes) => mutate(bytes, rng, donor),
            Self::Gzip(inner) => inner.mutate(rng, donor),
            Self::Zip(members) => {
                let (one, other) = (rng.usize(..members.len()), rng.usize(..members.len()));
                match rng.u8(..50) {
                    0 if members.len() > 1 => drop(members.remove(one)),
                    1 => members[one].1 = members[other].1.clone(),
                    2 => members.swap(one, other),
                    _ => members[one].1.mutate(rng, donor),
                }
            }
        }
    }

    pub fn pack(&self) -> Vec<u8> {
        match self {
            Self::Bytes(bytes) => bytes.clone(),
            Self::Gzip(inner) => gzip(&inner.pack()),
            Self::Zip(members) => zip(members),
        }
    }
}

/// RFC 1952 around deflate's stored blocks.
fn gzip(content: &[u8]) -> Vec<u8> {
    let mut file = vec![0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
    for block in content.chunks(u16::MAX.into()).chain([&[][..]]) {
        let length = block.len() as u16;
        file.extend([&[block.is_empty().into()], &length.to_le_bytes()[..], &(!length).to_le_bytes(), block].concat());
    }
    file.extend([crc32fast::hash(content), content.len() as u32].map(u32::to_le_bytes).as_flattened());
    file
}

fn zip(members: &[(String, Specimen)]) -> Vec<u8> {
    let (mut file, mut directory) = (Vec::new(), Vec::new());
    for (name, member) in members {
        let content = member.pack();
        let (size, offset) = (content.len() as u32, file.len() as u32);
        // Version 2.0, UTF-8 names, stored, at the start of 1980; then the checksum, the sizes and the name's length.
        let shared = [20, 0, 0, 8, 0, 0, 0, 0, 0x21, 0].into_iter();
        let shared: Vec<u8> = shared
            .chain([crc32fast::hash(&content), size, size, name.len() as u32].into_iter().flat_map(u32::to_le_bytes))
            .collect();
        file.extend([b"PK\x03\x04", &shared[..], name.as_bytes(), &content].concat());
        directory.extend([b"PK\x01\x02\x14\0", &shared[..], &[0; 10], &offset.to_le_bytes(), name.as_bytes()].concat());
    }
    let count = (members.len() as u16).to_le_bytes();
    let place = [directory.len() as u32, file.len() as u32].map(u32::to_le_bytes);
    [&file[..], &directory, b"PK\x05\x06\0\0\0\0", &count, &count, place.as_flattened(), b"\0\0"].concat()
}
