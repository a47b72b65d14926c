//! One column's pages within a row group, checked and unpacked one at a time.

use std::collections::VecDeque;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescPtr;
use rowgate_codecs::block::Codec;
use rowgate_sdk::{Error, Input, Limit, Limits, Result};

use super::encodings;
use super::header::{Header, Kind};
use crate::damaged;

/// What a decoded value takes at most, with its levels, unless it has a fixed width.
const BYTES_PER_VALUE: u64 = 24;
const MISENCODED: &str = "a page is not encoded as it states";

#[derive(Clone)]
pub struct Pages {
    input: Input,
    column: ColumnDescPtr,
    codec: Option<Codec>,
    headers: VecDeque<Header>,
    values_per_row: u64,
}

impl Pages {
    /// Reads the headers, and holds them to what the footer says.
    pub fn survey(input: &Input, chunk: &ColumnChunkMetaData, rows: u64, limits: &Limits) -> Result<Self> {
        let column = chunk.column_descr_ptr();
        let disagreement =
            || damaged(format_args!("column \"{:.60}\" does not hold the rows that the footer states", column.name()));
        let stated = if column.max_rep_level() == 0 { rows } else { chunk.num_values().max(0) as u64 };
        // Some writers put 0 for "no dictionary", and some misstate the chunk's size, so that is not relied on.
        let dictionary = chunk.dictionary_page_offset().filter(|at| (1..chunk.data_page_offset()).contains(at));
        let mut next = dictionary.unwrap_or(chunk.data_page_offset()) as u64;
        if stated < rows || chunk.num_values() as u64 != stated || next >= input.size() {
            return Err(disagreement());
        }
        let (mut headers, mut found) = (VecDeque::new(), 0);
        while found < stated {
            let header = Header::at(input, next)?;
            next = header.end();
            found += header.data_values();
            let is_dictionary = matches!(header.kind, Kind::Dictionary);
            let has_dictionary = matches!(headers.front(), Some(Header { kind: Kind::Dictionary, .. }));
            let needs_dictionary = matches!(header.encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY);
            if is_dictionary && !headers.is_empty() {
                return Err(disagreement());
            }
            if header.values > 0 && !is_dictionary && needs_dictionary && !has_dictionary {
                return Err(damaged("a page needs a dictionary that its column lacks"));
            }
            // The decoder would take a page with no values for the end of the column.
            if header.values > 0 || is_dictionary {
                headers.push_back(header);
            }
        }
        if found != stated {
            return Err(disagreement());
        }
        // A row is decoded whole, and each of its values takes at least two bytes of JSON.
        let values_per_row = stated.div_ceil(rows);
        if values_per_row > limits.cell.div_ceil(2) {
            return Err(Error::limit_exceeded(
                Limit::Cell,
                format_args!("a list holds {values_per_row} values or more"),
            ));
        }
        let codec = codec(chunk.compression())?;
        Ok(Self { input: input.clone(), column, codec, headers, values_per_row })
    }

    /// About the most memory that a batch of `rows` takes, besides the pages at its two ends.
    pub fn batch_bytes(&self, rows: u64) -> u64 {
        let values = rows.saturating_mul(self.values_per_row);
        let pages = || self.headers.iter().filter(|page| page.data_values() > 0);
        let (mut oldest, mut held_values, mut held_bytes, mut max_values) = (pages(), 0, 0, 0);
        for page in pages() {
            held_values += page.data_values();
            held_bytes += u64::from(page.size);
            while held_values > values
                && let Some(dropped) = oldest.next()
            {
                held_values -= dropped.data_values();
                held_bytes -= u64::from(dropped.size);
            }
            max_values = held_bytes.max(max_values);
        }
        values.saturating_mul(BYTES_PER_VALUE + self.column.type_length().max(0) as u64).saturating_add(max_values)
    }

    fn load(&self, header: Header) -> Result<Page, &'static str> {
        let Header { values: num_values, encoding, .. } = header;
        let stored = self.input.bytes_at(header.start, header.packed_size as usize);
        if header.checksum.is_some_and(|stated| stated != crc32fast::hash(&stored)) {
            return Err("a page fails its checksum");
        }
        Ok(match header.kind {
            Kind::Dictionary | Kind::Other => {
                let buf = self.unpack(stored, 0, header.size)?;
                if u64::from(num_values) * self.least_bits() > buf.len() as u64 * 8 {
                    return Err("a dictionary is too short for the values that it states");
                }
                Page::DictionaryPage { buf, num_values, encoding, is_sorted: false }
            }
            Kind::Data { definitions, repetitions } => {
                let buf = self.unpack(stored, 0, header.size)?;
                let values = encodings::after_levels(&buf, self.column.max_rep_level(), repetitions, num_values)
                    .and_then(|rest| {
                        encodings::after_levels(rest, self.column.max_def_level(), definitions, num_values)
                    });
                let values_start = buf.len() - values.ok_or(MISENCODED)?.len();
                let (buf, encoding) = vetted(buf, values_start, header)?;
                let (def_level_encoding, rep_level_encoding) = (definitions, repetitions);
                Page::DataPage { buf, num_values, encoding, def_level_encoding, rep_level_encoding, statistics: None }
            }
            Kind::DataV2 { nulls, rows, definition_bytes, repetition_bytes, is_packed } => {
                let levels = definition_bytes + repetition_bytes;
                if levels > header.size.min(header.packed_size) {
                    return Err("a page is too short for its levels");
                }
                let buf = if is_packed { self.unpack(stored, levels as usize, header.size)? } else { stored.into() };
                let (repetitions, definitions) = buf[..levels as usize].split_at(repetition_bytes as usize);
                for (levels, max_level) in
                    [(repetitions, self.column.max_rep_level()), (definitions, self.column.max_def_level())]
                {
                    if max_level > 0 {
                        encodings::check_levels(levels, max_level).ok_or(MISENCODED)?;
                    }
                }
                let (buf, encoding) = vetted(buf, levels as usize, header)?;
                Page::DataPageV2 {
                    buf,
                    num_values,
                    encoding,
                    num_nulls: nulls,
                    num_rows: rows,
                    def_levels_byte_len: definition_bytes,
                    rep_levels_byte_len: repetition_bytes,
                    is_compressed: false,
                    statistics: None,
                }
            }
        })
    }

    /// The first `plain` bytes are never compressed.
    fn unpack(&self, stored: Vec<u8>, plain: usize, size: u32) -> Result<Bytes, &'static str> {
        let Some(codec) = self.codec else { return Ok(stored.into()) };
        let mut page = stored[..plain].to_vec();
        if size as usize > plain {
            codec.unpack(&stored[plain..], size as usize - plain, &mut page)?;
        }
        Ok(page.into())
    }

    fn least_bits(&self) -> u64 {
        match self.column.physical_type() {
            Physical::BOOLEAN => 1,
            Physical::INT32 | Physical::FLOAT | Physical::BYTE_ARRAY => 32,
            Physical::INT64 | Physical::DOUBLE => 64,
            Physical::INT96 => 96,
            Physical::FIXED_LEN_BYTE_ARRAY => 8 * self.column.type_length() as u64,
        }
    }
}

fn codec(compression: Compression) -> Result<Option<Codec>> {
    Ok(Some(match compression {
        Compression::UNCOMPRESSED => return Ok(None),
        Compression::SNAPPY => Codec::Snappy,
        Compression::GZIP(_) => Codec::Gzip,
        Compression::BROTLI(_) => Codec::Brotli,
        Compression::ZSTD(_) => Codec::Zstd,
        Compression::LZ4 => Codec::Lz4Legacy,
        Compression::LZ4_RAW => Codec::Lz4Block,
        Compression::LZO => {
            return Err(Error::unsupported_format(
                "the file is compressed with LZO, which is not read; use snappy or zstd",
            ));
        }
    }))
}

/// A page of deltas that counts no values becomes a plain, empty one: its decoder would read one all the same.
fn vetted(mut page: Bytes, values_start: usize, header: Header) -> Result<(Bytes, Encoding), &'static str> {
    if encodings::check_values(&page[values_start..], header.encoding, header.values).ok_or(MISENCODED)? {
        return Ok((page, header.encoding));
    }
    page.truncate(values_start);
    Ok((page, Encoding::PLAIN))
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>, ParquetError> {
        let Some(header) = self.headers.pop_front() else { return Ok(None) };
        let placed = |cause| ParquetError::General(format!("{cause}, in column \"{:.60}\"", self.column.name()));
        self.load(header).map(Some).map_err(placed)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>, ParquetError> {
        Ok(self.headers.front().map(|header| PageMetadata {
            // Stating no rows lets a row run on into the next page, which some writers do even in version 2.
            num_rows: None,
            num_levels: Some(header.values as usize),
            is_dict: matches!(header.kind, Kind::Dictionary),
        }))
    }

    fn skip_next_page(&mut self) -> Result<(), ParquetError> {
        self.headers.pop_front();
        Ok(())
    }
}

impl Iterator for Pages {
    type Item = Result<Page, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
