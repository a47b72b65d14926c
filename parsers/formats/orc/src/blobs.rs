//! Strings and binary values, stored one after another or as indexes into a dictionary.

use rowgate_sdk::Result;

use crate::runs::{Runs, Sign};
use crate::stream::Stream;
use crate::stripe::{Part, Streams};
use crate::{damaged, not_utf8};

pub enum Blobs {
    Direct {
        lengths: Runs,
        data: Stream,
        is_text: bool,
    },
    /// An entry lies between two neighbouring `bounds`.
    Dictionary {
        indexes: Runs,
        bounds: Vec<usize>,
        data: Vec<u8>,
    },
}

impl Blobs {
    pub fn open(streams: &Streams, is_text: bool) -> Result<Self> {
        let mut lengths = streams.integers(Part::Length, Sign::Unsigned);
        let Some(size) = streams.dictionary_size else {
            return Ok(Self::Direct { lengths, data: streams.open(Part::Data), is_text });
        };
        let misfit = || damaged("a dictionary is not of the size that it states");
        let data = streams.open(Part::Dictionary).read_to_end()?;
        // Entries differ from one another, so they cannot be mostly empty.
        if size / 2 > data.len() as u64 {
            return Err(misfit());
        }
        let (mut bounds, mut rest) = (vec![0], &data[..]);
        for _ in 0..size {
            let entry = usize::try_from(lengths.count()?).ok().and_then(|length| rest.split_off(..length));
            let entry = entry.ok_or_else(misfit)?;
            if is_text && str::from_utf8(entry).is_err() {
                return Err(not_utf8());
            }
            bounds.push(data.len() - rest.len());
        }
        if !rest.is_empty() || lengths.finish().is_err() {
            return Err(misfit());
        }
        Ok(Self::Dictionary { indexes: streams.integers(Part::Data, Sign::Unsigned), bounds, data })
    }

    /// Text is known to be UTF-8.
    #[inline(always)]
    pub fn next(&mut self) -> Result<&[u8]> {
        match self {
            Self::Direct { lengths, data, is_text: true } => data.text(lengths.count()?),
            Self::Direct { lengths, data, is_text: false } => data.take(lengths.count()?),
            Self::Dictionary { indexes, bounds, data } => {
                match usize::try_from(indexes.count()?).ok().and_then(|index| bounds.get(index..)) {
                    Some(&[start, end, ..]) => Ok(&data[start..end]),
                    _ => Err(damaged("a value is not in its dictionary")),
                }
            }
        }
    }

    pub fn finish(&mut self) -> Result {
        match self {
            Self::Direct { lengths, data, .. } => lengths.finish().and_then(|()| data.finish()),
            Self::Dictionary { indexes, .. } => indexes.finish(),
        }
    }
}
