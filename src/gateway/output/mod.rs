//! Writing checked rows in the form that was asked for. Nothing leaves until the whole file has been read.

mod arrow;
mod csv;
mod json;
mod json_string;
mod nested;
mod parquet;
mod review;
mod schema;
mod sink;
mod spill;
mod stored;
mod xlsx;

use arrow_array::ArrayRef;

use self::arrow::ArrowStream;
use self::csv::CsvRows;
pub use self::csv::RejectsCsv;
pub use self::json::JsonRows;
use self::nested::AsText;
pub use self::nested::as_text;
use self::parquet::ParquetFile;
pub use self::review::{Review, ReviewRow};
use self::schema::InferredSchema;
pub use self::sink::{OutputSink, Sink, TableHead};
pub use self::spill::{Payload, SpillBuffer, SpillDir};
pub use self::stored::{PageIndex, StorageSink, StoredLines, StoredPage};
pub use self::xlsx::BadRowsBook;
use self::xlsx::XlsxRows;
use super::verify::Batch;
use crate::model::column::{Column, Type};
use crate::model::options::{Options, Output};
use crate::model::problem::{Problem, Result};
use crate::model::report::Report;
use crate::model::schema::Schema;

/// Some rows of a result, as one array for each column. A table of empty records has rows and no columns.
pub struct Rows {
    pub count: usize,
    pub arrays: Vec<ArrayRef>,
}

impl From<&Batch> for Rows {
    fn from(batch: &Batch) -> Self {
        Self { count: batch.rows(), arrays: batch.arrays().into() }
    }
}

/// Takes one table's rows.
pub trait Encoder: Send {
    fn write(&mut self, batch: &Rows) -> Result;
    /// After the last row. It may wait for thousands of other tables, so it frees what it can.
    fn end_rows(&mut self) -> Result {
        Ok(())
    }
    fn finish(self: Box<Self>, report: &Report) -> Result<Payload>;
    /// What has been written so far.
    fn bytes(&self) -> u64;
}

/// The encoding may take up to `max_bytes`.
pub fn encoder(columns: &[Column], options: &Options, dir: SpillDir<'_>, max_bytes: u64) -> Result<Box<dyn Encoder>> {
    let report_bytes = 4096 + columns.iter().map(|column| 2 * column.name.len() + 160).sum::<usize>();
    let spill = |head_bytes| SpillBuffer::new(dir, head_bytes, max_bytes);
    let as_text = |encoder| AsText::before(encoder, columns);
    Ok(match options.output.unwrap_or_default() {
        Output::Json => as_text(Box::new(JsonRows::document(columns, spill(report_bytes)))),
        Output::Ndjson => as_text(Box::new(JsonRows::lines(columns, spill(0)))),
        Output::Csv => as_text(Box::new(CsvRows::new(columns, options.keep_formulas, spill(0))?)),
        Output::Arrow => Box::new(ArrowStream::new(columns, spill(report_bytes))?),
        Output::Schema => Box::new(InferredSchema { has_row_numbers: options.row_numbers, spill: spill(0) }),
        Output::Parquet => Box::new(ParquetFile::new(columns, spill(0))?),
        Output::Xlsx => as_text(Box::new(XlsxRows::new(columns, spill(0))?)),
    })
}

/// An empty file for a customer to fill in, as xlsx or CSV.
pub fn template(schema: &Schema, output: Output, dir: SpillDir<'_>) -> Result<Payload> {
    // The schema's own size bounds it.
    let spill = SpillBuffer::new(dir, 0, u64::MAX);
    match output {
        Output::Xlsx => xlsx::template(schema, spill),
        Output::Csv => {
            let columns: Vec<_> = schema.fields.iter().map(|field| Column::new(&field.name, Type::Text)).collect();
            Box::new(CsvRows::new(&columns, false, spill)?).finish(&Report::default())
        }
        _ => Err(Problem::bad_request("a template is xlsx or csv; choose one of those")),
    }
}
