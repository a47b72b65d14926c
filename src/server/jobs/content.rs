//! Writing a job's result as one blob. [`super::result`] describes it.

use std::io::{self, Read, Write};

use crc32fast::Hasher;
use serde::Serialize;

use super::result::{Directory, FOOTER_BYTES, FORMAT, Footer, Span, StoredTable, Stream};
use super::review;
use crate::gateway::output::{Payload, SpillBuffer, SpillDir, StorageSink};
use crate::gateway::pipeline::Finished;
use crate::gateway::workers::Cancel;
use crate::model::column::ROW_NUMBER;
use crate::model::problem::{Problem, Result};
use crate::server::access::Order;
use crate::server::store::NewBlob;

/// The blob's content, put together from pieces that are not copied.
pub fn blob(
    order: &Order,
    outcome: Result<Vec<Finished>>,
    mut sink: StorageSink,
    dir: SpillDir<'_>,
    cancel: &Cancel,
) -> Result<NewBlob> {
    let mut rows = if outcome.is_ok() { sink.take_rows()? } else { Payload::default() };
    let rejects_by_table = std::mem::take(&mut sink.rejects.tables);
    let (rejects, index) = sink.rejects.finish()?;
    let review = sink.review.filter(|review| review.is_whole);
    let review = review.map(|review| review::store(review, rows.bytes + rejects.bytes, dir, cancel)).transpose()?;
    let (review, [all, bad]) = review.map(|(review, streams)| (Some(review), streams)).unwrap_or_default();
    let awaits_mending = outcome.iter().flatten().any(|table| table.report.awaits_mending);
    let mut texts = Texts::new(rows.bytes + rejects.bytes + all.bytes + bad.bytes, dir);
    let (tables, summary, reports) = match outcome {
        Ok(finished) => {
            let (tables, reports) = texts.add_reports(finished, order)?;
            let first = tables.first().map(|table| table.report).unwrap_or_default();
            (tables, first, Some(reports).filter(|_| order.option("table") == Some("*")))
        }
        Err(problem) => (Vec::new(), texts.add_json(&problem.to_document())?, None),
    };
    let is_default = |(name, _): &&(String, String)| super::Page::WRITING.contains(&name.as_str());
    let directory = texts.add_json(&Directory {
        tables,
        rejects: Stream { start: rows.bytes, index: Box::new(index) },
        rejects_by_table,
        defaults: order.options.iter().filter(is_default).cloned().collect(),
        has_row_numbers: order.option("row_numbers") == Some("true"),
        review,
    })?;
    let footer = serde_json::json!(Footer { format: FORMAT, summary, reports, directory, awaits_mending }).to_string();
    write!(texts, "{footer:FOOTER_BYTES$}")?;
    let (bytes, texts) = (texts.position(), texts.spill.finish_headless()?);
    let chain = |earlier: Box<dyn Read + Send>, part: Payload| Box::new(earlier.chain(part.into_reader())) as _;
    let start = rows.take_file();
    Ok(NewBlob { start, rest: [rows, rejects, all, bad, texts].into_iter().fold(Box::new(io::empty()), chain), bytes })
}

/// The blob's JSON, as it is written.
struct Texts {
    /// Where in the blob it starts.
    start: u64,
    spill: SpillBuffer,
    /// Of all of it so far, and of the last value.
    whole_sum: Hasher,
    value_sum: Hasher,
}

impl Texts {
    fn new(start: u64, dir: SpillDir<'_>) -> Self {
        // It is all in memory already, where it was bounded.
        Self { start, spill: SpillBuffer::new(dir, 0, u64::MAX), whole_sum: Hasher::new(), value_sum: Hasher::new() }
    }

    fn position(&self) -> u64 {
        self.start + self.spill.bytes()
    }

    fn add_json(&mut self, value: &impl Serialize) -> Result<Span> {
        let start = self.position();
        self.value_sum.reset();
        let mut buffered = io::BufWriter::new(&mut *self);
        serde_json::to_writer(&mut buffered, value).map_err(io::Error::from)?;
        buffered.into_inner().map_err(io::IntoInnerError::into_error)?;
        Ok(Span { start, end: self.position(), crc32: Some(self.value_sum.clone().finalize()) })
    }

    /// They must be the first texts. Also returns the array of them all.
    fn add_reports(&mut self, finished: Vec<Finished>, order: &Order) -> Result<(Vec<StoredTable>, Span)> {
        let mut tables = Vec::new();
        for Finished { report, payload } in finished {
            let mut index = payload.index.ok_or_else(|| Problem::internal("rows were not encoded for storage"))?;
            // Under a schema every integer field is treated alike, as it is in an answer that is not stored.
            let fields = index.columns.iter_mut().filter(|column| column.name != ROW_NUMBER);
            fields.for_each(|column| column.big_ints |= order.schema.is_some());
            self.write_all(if tables.is_empty() { b"[" } else { b"," })?;
            let selected = report.tables.iter().find(|table| table.selected);
            let (name, position) = selected.map(|table| (table.name.clone(), table.position)).unzip();
            tables.push(StoredTable {
                name,
                position,
                report: self.add_json(&report)?,
                rows: Stream { start: 0, index },
            });
        }
        self.write_all(b"]")?;
        Ok((tables, Span { start: self.start, end: self.position(), crc32: Some(self.whole_sum.clone().finalize()) }))
    }
}

impl Write for Texts {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.whole_sum.update(bytes);
        self.value_sum.update(bytes);
        self.spill.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
