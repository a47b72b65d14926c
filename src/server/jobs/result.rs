//! A job's result, as one blob.
//!
//! In order: an Arrow stream for each table, one for the rejects, and two for an import's review; the reports as a JSON array, or the problem;
//! a [`Directory`] in JSON; and a [`Footer`] in JSON, padded to a fixed size.
//!
//! Whatever points at a part also has its checksum, so no byte is believed unchecked. The footer has none of its own,
//! since any change to it makes it invalid, or makes it point at bytes with another sum. Format 1 has checksums only
//! for the streams.

use std::io::{Cursor, Read};
use std::ops::Range;

use arrow_ipc::reader::StreamReader;
use bytes::Bytes;
use crc32fast::Hasher;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

use crate::gateway::output::{PageIndex, Rows, StoredPage};
use crate::gateway::workers::Cancel;
use crate::model::problem::{Problem, Result};
use crate::server::access::Pairs;
use crate::server::store::Blobs;

pub const FORMAT: u32 = 2;
pub const FOOTER_BYTES: usize = 256;
/// Read with the footer, which for most jobs is all that there is.
const TAIL_BYTES: u64 = 64 * 1024;
/// Encoding rows takes about ten times what their directory and report do.
const BULKY_BYTES: u64 = 2 << 20;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Footer {
    pub format: u32,
    /// The first report, or the problem.
    pub summary: Span,
    /// With `table=*`, the array of them all.
    pub reports: Option<Span>,
    pub directory: Span,
    /// An import's job was refused only for its bad rows, so its summary is a report.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub awaits_mending: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Directory {
    pub tables: Vec<StoredTable>,
    pub rejects: Stream,
    /// Each table's position, and the rejects that are its own.
    pub rejects_by_table: Vec<(Option<usize>, Range<u64>)>,
    /// How the submission asked for its rows to be written.
    pub defaults: Pairs,
    pub has_row_numbers: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<StoredReview>,
}

/// Each line of its streams is a row with its rejects, in JSON.
#[derive(Serialize, Deserialize)]
pub struct StoredReview {
    pub columns: Vec<String>,
    pub all: Stream,
    pub bad: Stream,
}

#[derive(Serialize, Deserialize)]
pub struct StoredTable {
    pub name: Option<String>,
    pub position: Option<usize>,
    pub report: Span,
    pub rows: Stream,
}

#[derive(Serialize, Deserialize)]
pub struct Stream {
    pub start: u64,
    pub index: Box<PageIndex>,
}

/// A stretch of the blob that holds JSON.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Span {
    pub start: u64,
    pub end: u64,
    /// `None` in format 1.
    pub crc32: Option<u32>,
}

impl Span {
    pub fn bytes(self) -> u64 {
        self.end.saturating_sub(self.start)
    }

    fn check(self, found: u32) -> Result {
        if self.crc32.is_none_or(|crc32| crc32 == found) { Ok(()) } else { Err(damaged()) }
    }
}

/// An open result.
pub struct StoredResult {
    blobs: Blobs,
    name: String,
    tail_start: u64,
    tail: Bytes,
    pub footer: Footer,
}

impl StoredResult {
    pub async fn open(blobs: &Blobs, (name, bytes): (String, u64)) -> Result<Self> {
        let tail_start = bytes.saturating_sub(TAIL_BYTES);
        let tail = blobs.get_range(&name, tail_start..bytes).await?;
        let footer: Footer = parse(tail.last_chunk::<FOOTER_BYTES>().ok_or_else(damaged)?)?;
        let is_inside = |span: &Span| span.start < span.end && span.end < bytes;
        let are_inside = footer.reports.iter().chain([&footer.summary, &footer.directory]).all(is_inside);
        if !(1..=FORMAT).contains(&footer.format) || !are_inside || tail.len() as u64 != bytes - tail_start {
            return Err(damaged());
        }
        Ok(Self { blobs: blobs.clone(), name, tail_start, tail, footer })
    }

    pub fn is_bulky(&self) -> bool {
        self.footer.directory.bytes() + self.footer.summary.bytes() > BULKY_BYTES
    }

    pub async fn directory(&self) -> Result<Directory> {
        self.json(self.footer.directory).await
    }

    pub async fn json<T: DeserializeOwned>(&self, span: Span) -> Result<T> {
        let json = self.bytes(span.start..span.end).await?;
        span.check(crc32fast::hash(&json))?;
        parse(&json)
    }

    async fn bytes(&self, range: Range<u64>) -> Result<Bytes> {
        match self.in_tail(&range) {
            Some(bytes) => Ok(bytes),
            None => self.blobs.get_range(&self.name, range).await,
        }
    }

    /// Blocks. Gives `take` these rows of a stream, and reads only the pages that hold them.
    pub fn read_rows(
        &self,
        stream: &Stream,
        rows: Range<u64>,
        cancel: &Cancel,
        mut take: impl FnMut(&Rows) -> Result,
    ) -> Result {
        let runtime = Handle::current();
        let read = |StoredPage { bytes, crc32, .. }: &StoredPage| {
            let page = runtime.block_on(self.bytes(stream.start + bytes.start..stream.start + bytes.end))?;
            if crc32fast::hash(&page) == *crc32 { Ok(page) } else { Err(damaged()) }
        };
        let schema = read(&stream.index.schema)?;
        for page in stream.index.pages(rows.clone()) {
            cancel.check()?;
            let (mut first, messages) = (page.rows.start, Cursor::new(&schema).chain(Cursor::new(read(page)?)));
            for batch in StreamReader::try_new(messages, None).map_err(|_| damaged())? {
                let batch = batch.map_err(|_| damaged())?;
                let wanted = rows.start.max(first)..rows.end.min(first + batch.num_rows() as u64);
                if !wanted.is_empty() {
                    let part = batch.slice((wanted.start - first) as usize, (wanted.end - wanted.start) as usize);
                    take(&Rows { count: part.num_rows(), arrays: part.columns().into() })?;
                }
                first += batch.num_rows() as u64;
            }
        }
        Ok(())
    }

    /// A report can be too large to hold for each reader. It is read twice, so that none of a damaged one goes out.
    pub async fn stream(&self, span: Span) -> Result<BoxStream<'static, Result<Bytes>>> {
        let (mut pieces, mut sum) = (self.unchecked_stream(span.start..span.end).await?, Hasher::new());
        while let Some(piece) = pieces.try_next().await? {
            sum.update(&piece);
        }
        span.check(sum.finalize())?;
        self.unchecked_stream(span.start..span.end).await
    }

    async fn unchecked_stream(&self, range: Range<u64>) -> Result<BoxStream<'static, Result<Bytes>>> {
        match self.in_tail(&range) {
            Some(bytes) => Ok(stream::iter([Ok(bytes)]).boxed()),
            None => self.blobs.stream(&self.name, Some(range)).await,
        }
    }

    fn in_tail(&self, range: &Range<u64>) -> Option<Bytes> {
        let (start, end) = (range.start.checked_sub(self.tail_start)?, range.end.checked_sub(self.tail_start)?);
        self.tail.get(start as usize..end as usize).map(|part| self.tail.slice_ref(part))
    }
}

fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).map_err(|_| damaged())
}

pub fn damaged() -> Problem {
    Problem::internal("the stored result is damaged, or was written by a newer version; send the file again")
}
