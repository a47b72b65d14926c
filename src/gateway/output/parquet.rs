//! Parquet, with the report in its metadata.

use std::io;

use arrow_schema::SchemaRef;
use parquet::arrow::arrow_writer::ArrowWriterOptions;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowWriter, encode_arrow_schema};
use parquet::basic::Compression;
use parquet::errors::ParquetError;
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::Rows;
use super::arrow::{self, REPORT_KEY};
use super::{Encoder, Payload, SpillBuffer};
use crate::model::column::Column;
use crate::model::problem::{Problem, Result};
use crate::model::report::Report;

/// A row group is built in memory.
const ROW_GROUP_BYTES: usize = 48 << 20;
/// Beyond this, dictionaries and page statistics would take more memory than the rows.
const NARROW_TABLE: usize = 256;

pub struct ParquetFile {
    schema: SchemaRef,
    writer: ArrowWriter<SpillBuffer>,
}

impl ParquetFile {
    pub fn new(columns: &[Column], spill: SpillBuffer) -> Result<Self> {
        if columns.is_empty() {
            return Err(Problem::bad_request(
                "the table has no columns, which Parquet cannot express; choose another `output`",
            ));
        }
        let is_narrow = columns.iter().map(|column| 1 + column.parts()).sum::<usize>() <= NARROW_TABLE;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(is_narrow)
            .set_statistics_enabled(if is_narrow { EnabledStatistics::Page } else { EnabledStatistics::Chunk })
            .build();
        let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        let schema = arrow::schema(columns);
        Ok(Self { writer: ArrowWriter::try_new_with_options(spill, schema.clone(), options).map_err(failed)?, schema })
    }
}

impl Encoder for ParquetFile {
    fn write(&mut self, batch: &Rows) -> Result {
        self.writer.write(&arrow::record_batch(&self.schema, batch)?).map_err(failed)?;
        if self.writer.in_progress_size() > ROW_GROUP_BYTES {
            self.writer.flush().map_err(failed)?;
        }
        Ok(())
    }

    fn end_rows(&mut self) -> Result {
        self.writer.flush().map_err(failed)
    }

    fn finish(mut self: Box<Self>, report: &Report) -> Result<Payload> {
        // Arrow readers take their metadata from the embedded schema, and others from the file's own.
        let schema = encode_arrow_schema(&arrow::with_report(&self.schema, report));
        self.writer.append_key_value_metadata(KeyValue::new(ARROW_SCHEMA_META_KEY.into(), schema));
        self.writer.append_key_value_metadata(KeyValue::new(REPORT_KEY.into(), report.to_json()));
        self.writer.finish().map_err(failed)?;
        std::mem::take(self.writer.inner_mut()).finish_headless()
    }

    fn bytes(&self) -> u64 {
        (self.writer.bytes_written() + self.writer.in_progress_size()) as u64
    }
}

fn failed(error: ParquetError) -> Problem {
    match error {
        ParquetError::External(cause) => {
            cause.downcast::<io::Error>().map_or_else(Problem::internal, |error| (*error).into())
        }
        error => Problem::internal(format_args!("cannot write Parquet: {error}")),
    }
}
