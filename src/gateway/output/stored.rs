//! Rows as a job keeps them: an Arrow stream, with an index that finds any row without reading those before it.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array, StringArray};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::SchemaRef;
use serde::{Deserialize, Serialize};

use super::Rows;
use super::{Encoder, Payload, Review, Sink, SpillBuffer, SpillDir, TableHead, arrow};
use crate::gateway::sync::lock;
use crate::model::column::{Column, Type};
use crate::model::problem::Result;
use crate::model::reject::Reject;
use crate::model::report::Report;
use crate::value::number::EXACT_IN_A_DOUBLE;

/// A page ends with the batch that takes it past this.
const PAGE_BYTES: u64 = 256 * 1024;
/// A batch of rejects ends with the one that takes it past this.
const REJECTS_BYTES: u64 = 512 * 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PageIndex {
    /// With `big_ints` set where a value passes 2^53.
    pub columns: Vec<Column>,
    /// The stream's first message, as a page of no rows.
    pub schema: StoredPage,
    pages: Vec<StoredPage>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StoredPage {
    pub rows: Range<u64>,
    pub bytes: Range<u64>,
    pub crc32: u32,
}

impl PageIndex {
    pub fn rows(&self) -> u64 {
        self.last().rows.end
    }

    /// Those that hold some of `rows`.
    pub fn pages(&self, rows: Range<u64>) -> impl Iterator<Item = &StoredPage> {
        self.pages.iter().filter(move |page| page.rows.start.max(rows.start) < page.rows.end.min(rows.end))
    }

    fn last(&self) -> &StoredPage {
        self.pages.last().unwrap_or(&self.schema)
    }
}

/// Several tables' streams lie in one buffer, one after another.
type SharedSpill = Arc<Mutex<SpillBuffer>>;

struct StoredRows {
    /// Until the last row.
    writer: Option<(StreamWriter<Summed>, SchemaRef)>,
    index: PageIndex,
    rows: u64,
}

/// Keeps a checksum of the page that is being written.
struct Summed {
    spill: SharedSpill,
    sum: crc32fast::Hasher,
}

impl Summed {
    fn position(&self) -> u64 {
        lock(&self.spill).bytes()
    }

    /// The page starts at that row and byte.
    fn end_page(&mut self, rows: Range<u64>, start: u64) -> StoredPage {
        StoredPage { rows, bytes: start..self.position(), crc32: std::mem::take(&mut self.sum).finalize() }
    }
}

impl Write for Summed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.sum.update(bytes);
        lock(&self.spill).write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl StoredRows {
    fn new(columns: Vec<Column>, spill: &SharedSpill) -> Result<Self> {
        let summed = Summed { spill: spill.clone(), sum: crc32fast::Hasher::new() };
        let (schema, start) = (arrow::schema(&columns), summed.position());
        let mut writer = StreamWriter::try_new(summed, &schema).map_err(arrow::failed)?;
        let index = PageIndex { columns, schema: writer.get_mut().end_page(0..0, start), pages: Vec::new() };
        Ok(Self { writer: Some((writer, schema)), index, rows: 0 })
    }

    /// For a stream that has `spill` to itself.
    fn into_stream(mut self, spill: &SharedSpill) -> Result<(Payload, PageIndex)> {
        self.end_rows()?;
        Ok((std::mem::take(&mut *lock(spill)).finish_headless()?, self.index))
    }

    fn end_page(&mut self, least_bytes: u64) {
        let (before, summed) = (self.index.last(), self.writer.as_mut().map(|(writer, _)| writer.get_mut()));
        if let Some(summed) = summed.filter(|summed| summed.position() - before.bytes.end >= least_bytes) {
            self.index.pages.push(summed.end_page(before.rows.end..self.rows, before.bytes.end));
        }
    }
}

impl Encoder for StoredRows {
    fn write(&mut self, batch: &Rows) -> Result {
        for (column, array) in self.index.columns.iter_mut().zip(&batch.arrays) {
            if column.kind == Type::Int && !column.big_ints {
                let mut values = array.as_primitive::<Int64Type>().iter().flatten();
                column.big_ints = values.any(|value| value.unsigned_abs() > EXACT_IN_A_DOUBLE);
            }
        }
        let (writer, schema) = self.writer.as_mut().expect("no rows come after the last");
        writer.write(&arrow::record_batch(schema, batch)?).map_err(arrow::failed)?;
        self.rows += batch.count as u64;
        self.end_page(PAGE_BYTES);
        Ok(())
    }

    /// The stream gets no mark for its end, so that every stored byte lies in a page with a checksum.
    fn end_rows(&mut self) -> Result {
        self.end_page(1);
        self.writer = None;
        Ok(())
    }

    fn finish(self: Box<Self>, _: &Report) -> Result<Payload> {
        let mut payload = Payload::default();
        payload.index = Some(Box::new(self.index));
        Ok(payload)
    }

    fn bytes(&self) -> u64 {
        let end = self.writer.as_ref().map_or(self.index.last().bytes.end, |(writer, _)| writer.get_ref().position());
        end - self.index.schema.bytes.start
    }
}

/// A job's rejects, as one table.
pub struct StoredRejects {
    spill: SharedSpill,
    stored: StoredRows,
    pending: Vec<Reject>,
    pending_bytes: u64,
    /// Each table's position, and the rejects that are its own.
    pub tables: Vec<(Option<usize>, Range<u64>)>,
}

fn reject_columns(has_members: bool) -> Vec<Column> {
    let texts = ["column", "value", "code", "message"].into_iter().chain(has_members.then_some("member"));
    [Column::new("row", Type::Int)].into_iter().chain(texts.map(|name| Column::new(name, Type::Text))).collect()
}

impl StoredRejects {
    fn new(spill: SpillBuffer, has_members: bool) -> Result<Self> {
        let spill = Arc::new(Mutex::new(spill));
        let stored = StoredRows::new(reject_columns(has_members), &spill)?;
        Ok(Self { spill, stored, pending: Vec::new(), pending_bytes: 0, tables: Vec::new() })
    }

    pub fn finish(mut self) -> Result<(Payload, PageIndex)> {
        self.flush()?;
        self.stored.into_stream(&self.spill)
    }

    fn flush(&mut self) -> Result {
        let rejects = std::mem::take(&mut self.pending);
        self.pending_bytes = 0;
        if rejects.is_empty() {
            return Ok(());
        }
        let texts = |text: fn(&Reject) -> Option<String>| -> ArrayRef {
            Arc::new(rejects.iter().map(text).collect::<StringArray>())
        };
        let mut arrays = vec![
            Arc::new(rejects.iter().map(|reject| i64::from(reject.row)).collect::<Int64Array>()),
            texts(|reject| reject.column.clone()),
            texts(|reject| reject.value.clone()),
            texts(|reject| serde_json::json!(reject.code).as_str().map(Into::into)),
            texts(|reject| Some(reject.message.clone())),
        ];
        arrays.extend(rejects[0].member.is_some().then(|| texts(|reject| reject.member.clone())));
        self.stored.write(&Rows { count: rejects.len(), arrays })
    }
}

/// Lines of text, as a stream of one column.
pub struct StoredLines {
    spill: SharedSpill,
    stored: StoredRows,
    pending: StringBuilder,
}

impl StoredLines {
    pub fn new(spill: SpillBuffer) -> Result<Self> {
        let spill = Arc::new(Mutex::new(spill));
        let stored = StoredRows::new(vec![Column::new("line", Type::Text)], &spill)?;
        Ok(Self { spill, stored, pending: StringBuilder::new() })
    }

    pub fn push(&mut self, line: &str) -> Result {
        self.pending.append_value(line);
        if (self.pending.values_slice().len() as u64) < PAGE_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result {
        let lines = self.pending.finish();
        if lines.is_empty() {
            Ok(())
        } else {
            self.stored.write(&Rows { count: lines.len(), arrays: vec![Arc::new(lines)] })
        }
    }

    pub fn finish(mut self) -> Result<(Payload, PageIndex)> {
        self.flush()?;
        self.stored.into_stream(&self.spill)
    }
}

/// Encodes rows and rejects to be read back by pages, whatever `output` is.
pub struct StorageSink {
    rows: SharedSpill,
    pub rejects: StoredRejects,
    pub review: Option<Review>,
}

impl StorageSink {
    /// The rows may take `max_bytes`, and so may the rejects.
    pub fn new(dir: SpillDir<'_>, max_bytes: u64) -> Result<Self> {
        // Room for the stream's own head, however low the limit.
        let rejects = StoredRejects::new(SpillBuffer::new(dir, 0, max_bytes.saturating_add(4096)), false)?;
        Ok(Self { rows: Arc::new(Mutex::new(SpillBuffer::new(dir, 0, max_bytes))), rejects, review: None })
    }

    /// The rows of all tables. Each table's own payload has only its index into these.
    pub fn take_rows(&mut self) -> Result<Payload> {
        std::mem::take(&mut *lock(&self.rows)).finish_headless()
    }
}

impl Sink for StorageSink {
    fn begin_table(&mut self, head: TableHead<'_>) -> Result<Box<dyn Encoder>> {
        if head.is_joined {
            let spill = lock(&self.rejects.spill).emptied();
            self.rejects = StoredRejects::new(spill, true)?;
        }
        let tables = &mut self.rejects.tables;
        let start = tables.last().map_or(0, |(_, own)| own.end);
        tables.push((head.position, start..start));
        Ok(Box::new(StoredRows::new(head.columns.into(), &self.rows)?))
    }

    fn reject(&mut self, reject: &Reject) -> Result {
        self.review.as_mut().map_or(Ok(()), |review| review.add_reject(reject))?;
        let rejects = &mut self.rejects;
        rejects.pending.push(reject.clone());
        rejects.pending_bytes += reject.held_bytes();
        if let Some((_, own)) = rejects.tables.last_mut() {
            own.end += 1;
        }
        if rejects.pending_bytes < REJECTS_BYTES { Ok(()) } else { rejects.flush() }
    }

    fn restart(&mut self) -> Result {
        let (rows, rejects) = (lock(&self.rows).emptied(), lock(&self.rejects.spill).emptied());
        (self.rows, self.rejects) = (Arc::new(Mutex::new(rows)), StoredRejects::new(rejects, false)?);
        Ok(())
    }

    fn review(&mut self) -> Option<&mut Review> {
        self.review.as_mut()
    }
}
