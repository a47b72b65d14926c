//! Parquet: a row group at a time, holding about a page and a dictionary of each column.

mod encodings;
mod footer;
mod header;
mod pages;
mod schema;
mod thrift;

use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups};
use parquet::column::page::{PageIterator, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use rowgate_sdk::{Error, Input, Limits, Options, Output, Result};

use self::pages::Pages;
use self::schema::Schema;
use crate::damaged;
use crate::rows::Rows;

const MAX_BATCH_ROWS: u64 = 2048;
const BATCH_BYTES: u64 = 16 << 20;

pub fn read(input: &Input, options: &Options, output: &mut Output) -> Result {
    let metadata = footer::read(input, &options.limits)?;
    let mut chunks = metadata.row_groups().iter().flat_map(RowGroupMetaData::columns);
    if let Some(chunk) = chunks.find(|chunk| chunk.file_path().is_some_and(|path| !path.is_empty())) {
        return Err(Error::active_content(format_args!(
            "column \"{:.60}\" is stored in another file, which is never opened; send the file that holds the data",
            chunk.column_descr().name()
        )));
    }
    let schema = Schema::new(&metadata, &options.limits, output)?;
    let count = row_count(&metadata)?;
    let groups = || metadata.row_groups().iter().filter(|group| group.num_rows() > 0);
    // A limit is to blame only if the pages bear the footer out. Raising it would not help a damaged file.
    if count > options.limits.rows && options.preview.is_none() {
        groups().try_for_each(|group| Group::survey(input, &metadata, group, &options.limits).map(drop))?;
    }
    let mut rows = Rows::start("parquet", &schema.meanings, count, options, output)?;
    for group in groups() {
        Group::survey(input, &metadata, group, &options.limits)?.write(&schema, &mut rows)?;
    }
    Ok(())
}

pub fn encrypted() -> Error {
    Error::encrypted("the Parquet file is encrypted; export it without encryption and send it again")
}

fn row_count(metadata: &ParquetMetaData) -> Result<u64> {
    let mut counts = metadata.row_groups().iter().map(RowGroupMetaData::num_rows);
    let sum = counts.try_fold(0i64, |sum, rows| if rows < 0 { None } else { sum.checked_add(rows) });
    // Early writers left the total at zero.
    let sum = sum.filter(|sum| [0, *sum].contains(&metadata.file_metadata().num_rows()));
    sum.map(i64::cast_unsigned).ok_or_else(|| damaged("its footer's row counts do not add up"))
}

struct Group<'a> {
    file: &'a ParquetMetaData,
    group: &'a RowGroupMetaData,
    rows: u64,
    columns: Vec<Pages>,
}

impl<'a> Group<'a> {
    fn survey(input: &Input, file: &'a ParquetMetaData, group: &'a RowGroupMetaData, limits: &Limits) -> Result<Self> {
        let rows = group.num_rows().cast_unsigned();
        let columns =
            group.columns().iter().map(|chunk| Pages::survey(input, chunk, rows, limits)).collect::<Result<_>>()?;
        Ok(Self { file, group, rows, columns })
    }

    fn batch_rows(&self) -> usize {
        let bytes = |rows| self.columns.iter().fold(0u64, |sum, pages| sum.saturating_add(pages.batch_bytes(rows)));
        let mut rows = self.rows.min(MAX_BATCH_ROWS);
        while rows > 1 && bytes(rows) > BATCH_BYTES {
            rows /= 2;
        }
        rows as usize
    }

    fn write(&self, schema: &Schema, rows: &mut Rows<'_>) -> Result {
        let miscounted = || damaged("a row group does not hold the rows that the footer states");
        let batches = ParquetRecordBatchReader::try_new_with_row_groups(&schema.storage, self, self.batch_rows(), None);
        let mut left = self.rows;
        for batch in batches.map_err(damaged)? {
            let batch = batch.map_err(damaged)?;
            left = left.checked_sub(batch.num_rows() as u64).ok_or_else(miscounted)?;
            rows.write(&batch)?;
        }
        if left == 0 { Ok(()) } else { Err(miscounted().at_row(rows.next_number())) }
    }
}

impl RowGroups for Group<'_> {
    fn num_rows(&self) -> usize {
        self.rows.try_into().unwrap_or(usize::MAX)
    }

    fn column_chunks(&self, index: usize) -> Result<Box<dyn PageIterator>, ParquetError> {
        Ok(Box::new(OneChunk(self.columns.get(index).cloned())))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::once(self.group))
    }

    fn metadata(&self) -> &ParquetMetaData {
        self.file
    }
}

struct OneChunk(Option<Pages>);

impl Iterator for OneChunk {
    type Item = Result<Box<dyn PageReader>, ParquetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(|pages| Ok(Box::new(pages) as _))
    }
}

impl PageIterator for OneChunk {}
