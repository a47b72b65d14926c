//! One sheet of a workbook, through calamine.

use std::io::BufReader;

use calamine::{Data, DataType, Ods, Reader, Xls, XlsOptions, Xlsb, Xlsx};
use rowgate_sdk::{Cell, Entry, Input, Options, Output, Result, Table, TableWriter};

use crate::cannot;

/// calamine holds every sheet of an xls file as a dense grid, and this many cells take about 128 MiB.
const MOST_XLS_CELLS: usize = 4 << 20;
/// The serial of 1 January 10000.
const END_OF_DATES: f64 = 2_958_466.0;
const NANOS_PER_MILLI: i128 = 1_000_000;

type Source = BufReader<Input>;

pub fn read(input: Input, format: &str, options: &Options, output: &mut Output) -> Result {
    let source = BufReader::with_capacity(64 * 1024, input);
    match format {
        "xls" => {
            let mut limits = XlsOptions::default();
            limits.max_cells = MOST_XLS_CELLS;
            read_loaded(Xls::new_with_options(source, limits).map_err(cannot)?, format, options, output)
        }
        "ods" => read_loaded(Ods::new(source).map_err(cannot)?, format, options, output),
        "xlsb" => {
            let mut book = Xlsb::new(source).map_err(cannot)?;
            let (name, sheet) = Sheet::begin(&book, format, options, output)?;
            let mut cells = book.worksheet_cells_reader(&name).map_err(cannot)?;
            sheet.write(std::iter::from_fn(|| cells.next_cell().map_err(cannot).transpose().map(streamed)))
        }
        _ => {
            let mut book = Xlsx::new(source).map_err(cannot)?;
            let (name, sheet) = Sheet::begin(&book, format, options, output)?;
            let mut cells = book.worksheet_cells_reader(&name).map_err(cannot)?;
            sheet.write(std::iter::from_fn(|| cells.next_cell().map_err(cannot).transpose().map(streamed)))
        }
    }
}

/// A row and a column, both from 0, and what stands there.
type Placed = ((u32, u32), Data);

fn streamed(cell: Result<calamine::Cell<calamine::DataRef<'_>>>) -> Result<Placed> {
    cell.map(|cell| (cell.get_position(), cell.get_value().clone().into()))
}

/// For the formats that calamine cannot stream.
fn read_loaded<R>(mut book: R, format: &str, options: &Options, output: &mut Output) -> Result
where
    R: Reader<Source, Error: std::fmt::Display>,
{
    let (name, sheet) = Sheet::begin(&book, format, options, output)?;
    let range = book.worksheet_range(&name).map_err(cannot)?;
    let (top, left) = range.start().unwrap_or_default();
    let placed =
        |(row, column, data): (usize, usize, &Data)| Ok(((top + row as u32, left + column as u32), data.clone()));
    sheet.write(range.used_cells().map(placed))
}

struct Sheet<'o>(TableWriter<'o>);

impl<'o> Sheet<'o> {
    /// Begins the table that `options` name, or else the first, and also returns its name.
    fn begin(
        book: &impl Reader<Source>,
        format: &str,
        options: &Options,
        output: &'o mut Output,
    ) -> Result<(String, Self)> {
        let mut names = book.sheet_names();
        let entries: Vec<_> = names.iter().map(Entry::new).collect();
        let index = options.tables_wanted(&entries)?.and_then(|wanted| wanted.first().copied()).unwrap_or(0);
        let name = names.get(index).ok_or_else(|| cannot("no sheet was found"))?;
        if names.iter().filter(|other| *other == name).count() > 1 {
            return Err(cannot("sheets of one name are not supported"));
        }
        output.list_tables(&entries)?;
        let table = output.table(Table::grid(format).index(index).ragged().whole_floats())?;
        Ok((names.swap_remove(index), Self(table)))
    }

    fn write(self, cells: impl Iterator<Item = Result<Placed>>) -> Result {
        let (Self(mut table), mut last) = (self, None);
        for cell in cells {
            let ((row, column), data) = cell?;
            if data.is_empty() {
                continue;
            }
            if Some((row, column)) <= last || row == u32::MAX {
                return Err(cannot("cells that are out of order are not supported"));
            }
            let gap = match last.replace((row, column)) {
                Some((last_row, last_column)) if last_row == row => column - last_column - 1,
                Some((last_row, _)) => table.end_row(last_row + 1).map(|()| column)?,
                None => column,
            };
            table.push(Cell::Gap(gap));
            push(&mut table, &data);
        }
        last.map_or(Ok(()), |(row, _)| table.end_row(row + 1))
    }
}

fn push(table: &mut TableWriter<'_>, data: &Data) {
    match data {
        Data::Empty => table.push(Cell::Null),
        Data::Int(int) => table.push(Cell::Int(*int)),
        Data::Float(float) => table.push(Cell::Float(*float)),
        Data::Bool(value) => table.push(Cell::Bool(*value)),
        Data::String(text) => table.push(Cell::String(text)),
        Data::Error(error) => table.push(Cell::Error(&error.to_string())),
        // calamine would move a day that is not on the calendar to one that is.
        Data::DateTime(serial) if !serial.is_duration() && !(0.0..END_OF_DATES).contains(&serial.as_f64()) => {
            table.push(Cell::Float(serial.as_f64()));
        }
        Data::DateTime(_) | Data::DateTimeIso(_) | Data::DurationIso(_) => {
            table.push(moment(data).unwrap_or(Cell::Uncached))
        }
    }
}

fn moment(data: &Data) -> Option<Cell<'static>> {
    let span = |millis: i64| Cell::Duration(i128::from(millis) * NANOS_PER_MILLI);
    match data {
        // chrono panics on a duration that is too long.
        Data::DateTime(serial) if serial.is_duration() || serial.as_f64() < 1.0 => {
            let is_in_range = serial.as_f64().abs() < END_OF_DATES;
            Some(span(is_in_range.then(|| serial.as_duration()).flatten()?.num_milliseconds()))
        }
        // It takes the 29 February 1900 that Excel made up for the 28th.
        Data::DateTime(serial) if serial.as_f64().floor() == 60.0 => None,
        Data::DurationIso(_) => Some(span(data.as_duration()?.num_milliseconds())),
        _ => {
            let instant = data.as_datetime().or_else(|| data.as_date()?.and_hms_opt(0, 0, 0))?;
            Some(Cell::Timestamp(i128::from(instant.and_utc().timestamp_millis()) * NANOS_PER_MILLI))
        }
    }
}
