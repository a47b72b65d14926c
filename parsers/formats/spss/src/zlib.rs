//! A .zsav's data: zlib streams one after another, and then a table of their sizes.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Take};
use std::vec;

use flate2::bufread::ZlibDecoder;
use rowgate_sdk::{Error, Input, Limit, Limits, Result};
use rowgate_statistics::{Source, cut_short, damaged};

/// Of the table's own header, and of each entry.
const ENTRY_BYTES: u64 = 24;

/// The blocks' content, as one stream.
pub struct Blocks {
    input: Input,
    waiting: vec::IntoIter<Block>,
    /// With the number of bytes that it has yet to give.
    current: Option<(ZlibDecoder<BufReader<Take<Input>>>, u64)>,
}

struct Block {
    offset: u64,
    packed: u64,
    unpacked: u64,
}

impl Blocks {
    pub fn open(input: &Input, mut source: Source, limits: &Limits) -> Result<Self> {
        let (_own_offset, table_at, table_bytes) = (source.unsigned(8)?, source.unsigned(8)?, source.unsigned(8)?);
        let mut offset = source.position();
        source.skip(table_at.checked_sub(offset).ok_or_else(cut_short)?)?;
        let mut table = source.part(table_bytes)?;
        table.skip(ENTRY_BYTES - 4)?;
        let (mut blocks, mut total) = (Vec::new(), 0);
        let misfit = || damaged("its blocks are not where their table says");
        for _ in 0..table.unsigned(4)? {
            let (_unpacked_offset, stated_offset) = (table.unsigned(8)?, table.unsigned(8)?);
            let (unpacked, packed) = (table.unsigned(4)?, table.unsigned(4)?);
            if stated_offset != offset {
                return Err(misfit());
            }
            blocks.push(Block { offset, packed, unpacked });
            (offset, total) = (offset + packed, total + unpacked);
        }
        if offset != table_at || table.left() > 0 {
            return Err(misfit());
        }
        if total > limits.unpacked {
            return Err(Error::limit_exceeded(Limit::Unpacked, format_args!("the file's data has {total} bytes")));
        }
        Ok(Self { input: input.clone(), waiting: blocks.into_iter(), current: None })
    }
}

impl Read for Blocks {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some((decoder, left)) = &mut self.current {
                let count = decoder.read(buffer)?;
                if count as u64 > *left || (count == 0 && *left > 0) {
                    return Err(damaged("a block does not unpack to its stated size").into());
                }
                *left -= count as u64;
                if count > 0 {
                    return Ok(count);
                }
            }
            let Some(Block { offset, packed, unpacked }) = self.waiting.next() else { return Ok(0) };
            self.input.seek(SeekFrom::Start(offset))?;
            self.current = Some((ZlibDecoder::new(BufReader::new(self.input.clone().take(packed))), unpacked));
        }
    }
}
