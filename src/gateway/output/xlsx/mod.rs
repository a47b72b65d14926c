//! Workbooks: a table's rows, the bad rows of a review, and a schema's template.
//!
//! rust_xlsxwriter keeps one row in memory. Text is only ever given to it as a string, never as a formula.

mod bad_rows;
mod rows;
mod template;

use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

pub use self::bad_rows::BadRowsBook;
pub use self::rows::XlsxRows;
pub use self::template::template;
use super::{Payload, SpillBuffer};
use crate::gateway::unnamed;
use crate::model::column::Type;
use crate::model::limits::Limit;
use crate::model::problem::{Cause, Problem, Result};
use crate::value::text::grouped;

/// What a sheet can hold. One of its rows is the header.
const MOST_ROWS: u32 = 1 << 20;
const MOST_COLUMNS: usize = 1 << 14;
const MOST_CHARACTERS: u64 = 32_767;
/// A zip's entry has less than 4 GiB, unless it takes a form that some spreadsheets refuse.
const MOST_XML_BYTES: usize = 2 << 30;
/// What a workbook takes beside its cells.
const OTHER_PARTS_BYTES: usize = 16 * 1024;
/// The XML around a cell's value, and the most that one character becomes when it is escaped.
const CELL_XML_BYTES: usize = 64;
const ESCAPE_BYTES: usize = 7;
const DISK_STEP_BYTES: usize = 512 * 1024;

/// A workbook whose first sheet is written from the top down.
struct Book {
    workbook: Workbook,
    /// The row that is being written, from 0.
    row: u32,
    /// The sheet waits in a temporary file, which counts against the result's limit.
    xml_bytes: usize,
    /// The size at which the disk is looked at again.
    has_room_for: usize,
    spill: SpillBuffer,
}

impl Book {
    /// Writes the header. A column's type decides how a spreadsheet shows its cells, and reads what is typed into them.
    fn new<'n>(
        name: &str,
        columns: impl ExactSizeIterator<Item = (&'n str, Type)>,
        spill: SpillBuffer,
    ) -> Result<Self> {
        if columns.len() > MOST_COLUMNS {
            return Err(too_large(Limit::Columns, MOST_COLUMNS as u64, "columns"));
        }
        let mut workbook = Workbook::new();
        // The sheet is compressed after its last row, so that must be quick.
        workbook.set_zip_compression_level(1).set_tempdir(spill.folder())?;
        workbook.add_worksheet_with_constant_memory()?.set_name(name)?.set_freeze_panes(1, 0)?;
        let mut book = Self { workbook, row: 0, xml_bytes: OTHER_PARTS_BYTES, has_room_for: 0, spill };
        let heading = text_format().set_bold();
        for ((name, kind), column) in columns.zip(0..) {
            let least = if matches!(kind, Type::Timestamp(_) | Type::TimestampTz(_) | Type::Text) { 20 } else { 12 };
            let width = (name.chars().count() + 3).clamp(least, 50) as f64;
            book.sheet().set_column_width(column, width)?.set_column_format(column, &format_of(kind))?;
            book.text(column, name, Some(&heading))?;
        }
        Ok(book)
    }

    fn sheet(&mut self) -> &mut Worksheet {
        &mut self.workbook.worksheets_mut()[0]
    }

    fn next_row(&mut self) -> Result {
        self.row += 1;
        if self.row < MOST_ROWS { Ok(()) } else { Err(too_large(Limit::Rows, (MOST_ROWS - 1).into(), "rows")) }
    }

    /// With no format, a cell has its column's.
    fn text(&mut self, column: u16, text: &str, format: Option<&Format>) -> Result {
        let escaped = text.bytes().filter(|byte| matches!(byte, ..b' ' | b'&' | b'<' | b'>' | b'_')).count();
        let row = self.charge(text.len() + escaped * ESCAPE_BYTES)?;
        match format {
            Some(format) => self.sheet().write_string_with_format(row, column, text, format)?,
            None => self.sheet().write_string(row, column, text)?,
        };
        Ok(())
    }

    fn number(&mut self, column: u16, number: f64) -> Result {
        // It is written with no exponent.
        let row = self.charge(if number == 0.0 { 1 } else { number.abs().log10().abs() as usize })?;
        Ok(self.sheet().write_number(row, column, number).map(drop)?)
    }

    fn boolean(&mut self, column: u16, value: bool) -> Result {
        let row = self.charge(0)?;
        Ok(self.sheet().write_boolean(row, column, value).map(drop)?)
    }

    /// Makes sure of the room for one more cell, and returns its row.
    fn charge(&mut self, value_bytes: usize) -> Result<u32> {
        self.xml_bytes += CELL_XML_BYTES + value_bytes;
        // rust_xlsxwriter panics if it cannot write to its temporary file, so a full disk must be seen coming.
        if self.xml_bytes > self.has_room_for {
            let disk = rustix::fs::statvfs(self.spill.folder()).map_err(std::io::Error::from)?;
            if disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < 8 * DISK_STEP_BYTES as u64 {
                return Err(Problem::disk_full());
            }
            self.has_room_for = self.xml_bytes + DISK_STEP_BYTES;
        }
        if self.xml_bytes > MOST_XML_BYTES {
            return Err(too_large(Limit::Result, MOST_XML_BYTES as u64, "bytes"));
        }
        self.spill.check(self.xml_bytes).map(|()| self.row)
    }

    fn save(mut self) -> Result<Payload> {
        self.workbook.save_to_writer(&mut self.spill)?;
        self.spill.finish_headless()
    }
}

/// What is typed into such a cell stays text too.
fn text_format() -> Format {
    Format::new().set_num_format("@")
}

fn format_of(kind: Type) -> Format {
    let pattern = match kind {
        Type::Bool | Type::Float => return Format::new(),
        Type::Text | Type::Json | Type::Bytes | Type::TimestampTz(_) => return text_format(),
        Type::Int | Type::Decimal { scale: 0, .. } => "0".into(),
        // Excel shows no more than 30 places.
        Type::Decimal { scale, .. } => format!("0.{}", "0".repeat(scale.min(30).into())),
        Type::Date => "yyyy-mm-dd".into(),
        Type::Time(_) => "hh:mm:ss".into(),
        Type::Timestamp(_) => "yyyy-mm-dd hh:mm:ss".into(),
        Type::Duration(_) => "[h]:mm:ss".into(),
    };
    Format::new().set_num_format(pattern)
}

fn too_large(limit: Limit, most: u64, what: &str) -> Problem {
    let detail = format!(
        "the table is too large for xlsx, whose sheet holds at most {} {what}; choose another `output`, or less of the table",
        grouped(most)
    );
    Cause::TooLargeForItsForm { limit, detail }.into()
}

impl From<XlsxError> for Problem {
    fn from(error: XlsxError) -> Self {
        match error {
            XlsxError::MaxStringLengthExceeded => too_large(Limit::Cell, MOST_CHARACTERS, "characters in a cell"),
            XlsxError::TempFileError(_, error) => unnamed::unusable(error),
            XlsxError::IoError(error) => error.into(),
            // This keeps the kind of the error beneath it, such as a full disk.
            XlsxError::ZipError(error) => std::io::Error::from(error).into(),
            error => Self::internal(format_args!("cannot write the workbook: {error}")),
        }
    }
}
