//! Long strings, which are stored after the data. A cell names one by the variable and observation that first held it.

use rowgate_sdk::{Error, Input, Limit, Limits, Result};
use rowgate_statistics::{Source, damaged};

use crate::release::Release;

const BINARY: u64 = 129;
const TEXT: u64 = 130;

pub struct Strls {
    input: Input,
    /// Sorted by key.
    index: Vec<Strl>,
    limits: Limits,
    bytes_read: u64,
}

#[derive(Clone, Copy, Default)]
pub struct Strl {
    /// The eight bytes of a cell that names it, as one number.
    key: u64,
    offset: u64,
    length: u32,
    pub is_binary: bool,
}

impl Strls {
    pub fn read(input: &Input, source: &mut Source, release: Release, limits: Limits) -> Result<Self> {
        let variable_bits = match release.0 {
            117 => 32,
            _ if release.is_wide() => 24,
            _ => 16,
        };
        let mut index = Vec::new();
        release.tag(source, "<strls>")?;
        while release.has_tags() && source.peek(3) == b"GSO" {
            source.skip(3)?;
            let (variable, observation) = (source.unsigned(4)?, source.unsigned(release.observation_number_bytes())?);
            let key = match source.is_big_endian {
                true => variable << (64 - variable_bits) | observation,
                false => observation << variable_bits | variable,
            };
            let (kind, stored) = (source.unsigned(1)?, source.unsigned(4)?);
            if stored > source.left() || !matches!(kind, BINARY | TEXT) {
                return Err(damaged("a long string has a false size or an unknown type"));
            }
            if stored > limits.cell + 1 {
                return Err(Error::limit_exceeded(Limit::Cell, format_args!("a long string has {stored} bytes")));
            }
            let (offset, bytes) = (source.position(), source.take(stored)?);
            // Some writers mark all their text as binary, to save its closing NUL.
            let is_binary = kind == BINARY && (bytes.contains(&0) || str::from_utf8(bytes).is_err());
            let length = stored as u32 - u32::from(kind == TEXT && bytes.ends_with(&[0]));
            index.push(Strl { key, offset, length, is_binary });
        }
        release.tag(source, "</strls>")?;
        index.sort_unstable_by_key(|strl| strl.key);
        if index.windows(2).any(|pair| pair[0].key == pair[1].key) {
            return Err(damaged("two long strings claim the same cell"));
        }
        Ok(Self { input: input.clone(), index, limits, bytes_read: 0 })
    }

    pub fn has_binary(&self) -> bool {
        self.index.iter().any(|strl| strl.is_binary)
    }

    pub fn find(&self, key: u64) -> Result<Strl> {
        match self.index.binary_search_by_key(&key, |strl| strl.key) {
            Ok(found) => Ok(self.index[found]),
            Err(_) if key == 0 => Ok(Strl::default()),
            Err(_) => Err(damaged("a cell names a long string that is not there")),
        }
    }

    /// Any number of cells may name one string, so what they come to counts as unpacked.
    pub fn bytes(&mut self, key: u64) -> Result<Vec<u8>> {
        let Strl { offset, length, .. } = self.find(key)?;
        self.bytes_read += u64::from(length);
        if self.bytes_read > self.limits.unpacked {
            return Err(Error::limit_exceeded(Limit::Unpacked, "the file's long strings are repeated too often"));
        }
        Ok(self.input.bytes_at(offset, length as usize))
    }
}
