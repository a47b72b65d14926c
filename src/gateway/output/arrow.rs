//! An Arrow IPC stream, with the report in its schema's metadata.

use std::io::{self, Write};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema, SchemaRef};

use super::Rows;
use super::{Encoder, Payload, SpillBuffer};
use crate::model::column::Column;
use crate::model::problem::{Problem, Result};
use crate::model::report::Report;

pub const REPORT_KEY: &str = "rowgate.report";

pub struct ArrowStream {
    schema: SchemaRef,
    writer: StreamWriter<Batches>,
}

/// Drops the schema that the writer starts with: the real one goes in front once the report is known.
struct Batches {
    spill: SpillBuffer,
    is_past_schema: bool,
}

impl ArrowStream {
    pub fn new(columns: &[Column], spill: SpillBuffer) -> Result<Self> {
        let schema = schema(columns);
        let mut writer = StreamWriter::try_new(Batches { spill, is_past_schema: false }, &schema).map_err(failed)?;
        writer.get_mut().is_past_schema = true;
        Ok(Self { schema, writer })
    }
}

impl Encoder for ArrowStream {
    fn write(&mut self, batch: &Rows) -> Result {
        self.writer.write(&record_batch(&self.schema, batch)?).map_err(failed)
    }

    fn finish(self: Box<Self>, report: &Report) -> Result<Payload> {
        let spill = self.writer.into_inner().map_err(failed)?.spill;
        let mut head = Vec::new();
        StreamWriter::try_new(&mut head, &with_report(&self.schema, report)).map_err(failed)?;
        spill.finish(head, |message, length| {
            // A message is a marker, its length, and its content, which may end in padding.
            message.resize(length, 0);
            message[4..8].copy_from_slice(&(length as u32 - 8).to_le_bytes());
        })
    }

    fn bytes(&self) -> u64 {
        self.writer.get_ref().spill.bytes()
    }
}

impl Write for Batches {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_past_schema { self.spill.write(bytes) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn schema(columns: &[Column]) -> SchemaRef {
    Arc::new(Schema::new(columns.iter().map(Column::field).collect::<Vec<_>>()))
}

pub fn with_report(schema: &Schema, report: &Report) -> Schema {
    schema.clone().with_metadata(std::collections::HashMap::from([(REPORT_KEY.to_owned(), report.to_json())]))
}

pub fn record_batch(schema: &SchemaRef, batch: &Rows) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(batch.count));
    RecordBatch::try_new_with_options(schema.clone(), batch.arrays.clone(), &options).map_err(failed)
}

pub fn failed(error: ArrowError) -> Problem {
    match error {
        ArrowError::IoError(_, error) => error.into(),
        error => Problem::internal(format_args!("cannot write Arrow: {error}")),
    }
}
