mod damage;
mod extensions;
mod values;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_ipc::writer::{FileWriter, StreamWriter};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::{WriterProperties, WriterVersion};
use rowgate_sdk::testing::{self, Parsed};
use rowgate_sdk::{Options, Result};

fn read(file: &[u8]) -> Result<Parsed> {
    testing::run(rowgate_columnar::parse, file, &Options::default())
}

fn column(array: impl arrow_array::Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("c", Arc::new(array) as ArrayRef)]).unwrap()
}

/// With small pages and row groups, so that a few rows cross many boundaries.
/// The dictionary encoder wants randomness, which this workspace has none of: the fixtures cover dictionaries.
fn parquet(batch: &RecordBatch, version: WriterVersion) -> Vec<u8> {
    let properties = WriterProperties::builder()
        .set_writer_version(version)
        .set_dictionary_enabled(false)
        .set_write_batch_size(7)
        .set_data_page_row_count_limit(20)
        .set_max_row_group_row_count(Some(2500));
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn stream(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn every_form(batch: &RecordBatch) -> Vec<Vec<u8>> {
    let mut writer = FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    let mut files = vec![writer.into_inner().unwrap(), stream(batch)];
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        files.push(parquet(batch, version));
    }
    files
}
