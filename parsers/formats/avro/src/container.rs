//! The file's frame: a header, then blocks that each end in the header's sync marker.

use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use rowgate_sdk::{Error, Input, Result};

use crate::block::{Block, Codec};
use crate::cursor::Cursor;
use crate::damaged;

const MAGIC: &[u8] = b"Obj\x01";
/// Room for the most columns, each with a comment. Parsed JSON can take fifty times the memory of its text.
const MAX_SCHEMA_BYTES: u64 = 4 << 20;

pub struct Container {
    pub schema: Vec<u8>,
    pub codec: Codec,
    input: Input,
    sync: [u8; 16],
    first_block: u64,
}

impl Container {
    pub fn open(input: &Input) -> Result<Self> {
        // Hive separates the fields of a text file with the magic's last byte. An Avro header goes on to name a key.
        let head = input.bytes_at(0, 4096);
        let is_text = |byte: &u8| *byte >= b' ' || *byte == 1 || byte.is_ascii_whitespace();
        if !head.starts_with(MAGIC) || (head.iter().all(is_text) && !head.windows(5).any(|key| key == b"avro.")) {
            return Err(Error::Declined);
        }
        let mut reader = Reader::at(input, MAGIC.len() as u64)?;
        let [schema, codec] = reader.metadata([b"avro.schema", b"avro.codec"])?;
        Ok(Self {
            schema: schema.ok_or_else(|| damaged("its header has no schema"))?,
            codec: Codec::named(codec.as_deref().unwrap_or(b"null"))?,
            input: input.clone(),
            sync: reader.sync()?,
            first_block: reader.position,
        })
    }

    /// Each block's place and row count, once its sync marker has been compared.
    pub fn blocks(&self) -> Result<impl Iterator<Item = Result<Block>> + use<>> {
        let (mut reader, sync) = (Reader::at(&self.input, self.first_block)?, self.sync);
        Ok(std::iter::from_fn(move || (reader.position < reader.size).then(|| reader.block(sync))))
    }
}

struct Reader {
    source: BufReader<Input>,
    position: u64,
    size: u64,
}

impl Reader {
    fn at(input: &Input, position: u64) -> Result<Self> {
        let mut source = BufReader::new(input.clone());
        source.seek(SeekFrom::Start(position))?;
        Ok(Self { source, position, size: input.size() })
    }

    /// The values of the `wanted` keys in the header's map.
    fn metadata(&mut self, wanted: [&[u8]; 2]) -> Result<[Option<Vec<u8>>; 2]> {
        let mut values = [None, None];
        loop {
            let count = self.long()?;
            match count {
                0 => return Ok(values),
                ..0 => _ = self.length()?,
                _ => {}
            }
            for _ in 0..count.unsigned_abs() {
                let key = self.bytes()?;
                match wanted.iter().position(|wanted| *wanted == key) {
                    Some(index) if values[index].is_some() => return Err(damaged("its header repeats a key")),
                    Some(index) => values[index] = Some(self.bytes()?),
                    None => _ = self.skip_bytes()?,
                }
            }
        }
    }

    fn block(&mut self, sync: [u8; 16]) -> Result<Block> {
        let rows = self.long()?.try_into().map_err(|_| damaged("a block has a negative count"))?;
        let length = self.skip_bytes()?;
        let block = Block { rows, offset: self.position - length, length };
        if self.sync()? == sync { Ok(block) } else { Err(damaged("a block does not end in the sync marker")) }
    }

    fn long(&mut self) -> Result<i64> {
        let mut bytes = [0; 10];
        for byte in &mut bytes {
            *byte = *self.source.fill_buf()?.first().ok_or_else(cut_short)?;
            self.source.consume(1);
            self.position += 1;
            if *byte < 0x80 {
                break;
            }
        }
        Cursor::new(&bytes).long().map_err(|_| damaged("a number is too long"))
    }

    /// A number of bytes that the file still has.
    fn length(&mut self) -> Result<u64> {
        let length = self.long()?.try_into().map_err(|_| damaged("a length is negative"))?;
        if length <= self.size - self.position { Ok(length) } else { Err(cut_short()) }
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.length()?;
        if length > MAX_SCHEMA_BYTES {
            return Err(Error::unsupported_format("the file's schema is over 4 MiB; export fewer fields"));
        }
        let mut bytes = vec![0; length as usize];
        self.source.read_exact(&mut bytes)?;
        self.position += length;
        Ok(bytes)
    }

    /// Returns how many there were.
    fn skip_bytes(&mut self) -> Result<u64> {
        let length = self.length()?;
        self.source.seek_relative(length.cast_signed())?;
        self.position += length;
        Ok(length)
    }

    fn sync(&mut self) -> Result<[u8; 16]> {
        let mut marker = [0; 16];
        self.source.read_exact(&mut marker).map_err(|_| cut_short())?;
        self.position += marker.len() as u64;
        Ok(marker)
    }
}

fn cut_short() -> Error {
    Error::malformed("the file ends too early, or points past its own end; export it and send it again")
}
