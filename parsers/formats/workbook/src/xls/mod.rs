//! xls: the workbook of Excel 5 to 2003, a stream of BIFF5 or BIFF8 records.
//!
//! calamine cannot serve here. It opens a workbook by building a dense grid for every sheet, so that two cells in
//! opposite corners take half a gigabyte, and has no way to the cells but through that grid. Nor does it tell a cell's
//! number format, or a formula without a result from a blank. A scan that made up for all this would already have read
//! every cell. The tests hold the two readers to the same answers on ordinary sheets.

mod active;
mod cells;
mod damage;
mod globals;
mod records;
mod survey;

use encoding_rs::Encoding;
use rowgate_sdk::{Entry, Error, Options, Output, Result, TableWriter, Warning, WarningCode};
use rowgate_sheet::{Calculation, Census, Placeholders};

pub use self::active::in_storages;
use self::cells::Cells;
use self::globals::{Globals, Sheet};
use self::records::{BOF, Charset, Record};
use self::survey::Survey;
use crate::bytes::u16_at;
use crate::context::Context;
use crate::damaged;
use crate::findings::{self, Findings};
use crate::grid::Grid;
use crate::sheets::Workbook;
use crate::sorter::Sorter;

const BIFF8: u16 = 0x0600;
/// The width of a sheet. Some writers pass it, but never by much.
const COLUMNS: u64 = 256;

pub struct Xls {
    stream: Vec<u8>,
    charset: Charset,
    sheets: Vec<Sheet>,
    surveys: Vec<Survey>,
    context: Context,
    is_from_libreoffice: bool,
    max_columns: u64,
}

/// Whether a file starts as a workbook stream does, with no compound file around it.
pub fn is_bare_stream(head: &[u8]) -> bool {
    matches!(head, [0x09, 0x00 | 0x02 | 0x04 | 0x08, 4..=20, 0, _, _, 0x05 | 0x10 | 0x20 | 0x40 | 0x00, 0 | 1, ..])
}

impl Xls {
    /// Reports what it finds in the records, along with the `findings` from around them.
    pub fn open(stream: Vec<u8>, mut findings: Findings, options: &Options, output: &mut Output) -> Result<Self> {
        let version = match Record::first(&stream) {
            Some(Record { kind: BOF, body, .. }) => u16_at(body, 0)?,
            Some(Record { kind: 0x0009 | 0x0209 | 0x0409, .. }) => return Err(obsolete()),
            _ => return Err(damaged("its records do not start as a workbook's do")),
        };
        let mut charset = Charset {
            is_unicode: version == BIFF8,
            code_page: None,
            chosen: match &options.encoding {
                Some(label) if version != BIFF8 => Some(encoding_named(label)?),
                _ => None,
            },
            has_guessed: false.into(),
        };
        let Globals { sheets, context, is_from_libreoffice, seems_out_of_step } =
            globals::read(&stream, &mut charset, &mut findings)?;
        let survey =
            |sheet: &Sheet| Survey::of(&stream[sheet.records.clone()], sheet.filter.as_ref(), &charset, &mut findings);
        let mut surveys: Vec<_> = sheets.iter().map(survey).collect();
        surveys.iter_mut().for_each(|survey| survey.seems_out_of_step |= seems_out_of_step);
        findings::report(&findings, output)?;
        Ok(Self { stream, charset, sheets, surveys, context, is_from_libreoffice, max_columns: options.limits.columns })
    }

    fn check_damage(&self, index: usize) -> Result {
        let survey = &self.surveys[index];
        if u64::from(survey.last_column) > self.max_columns.max(COLUMNS) {
            return Err(damaged("a cell lies far beyond the last column that the format has"));
        }
        survey.damage.clone().map_or(Ok(()), Err)
    }

    fn cells(&self, index: usize) -> Cells<'_> {
        Cells::new(&self.stream[self.sheets[index].records.clone()], &self.charset)
    }

    /// Which formulas have no real result. On the way, text that needs a code page is met before any row is sent.
    fn look_ahead(&self, index: usize) -> Result<Placeholders> {
        let survey = &self.surveys[index];
        let is_calculated = !survey.has_formulas || self.is_from_libreoffice || survey.seems_calculated();
        if is_calculated && self.charset.is_unicode {
            return Ok(Placeholders::default());
        }
        let (mut cells, mut census) = (self.cells(index), Census::default());
        while let Some((position, value)) = cells.next()? {
            if let Some(stored) = value.as_stored(&cells.text).filter(|_| cells.is_formula) {
                census.add(position.row, position.column, "", stored);
            }
        }
        Ok(census.judge(if is_calculated { Calculation::Done } else { Calculation::Pending }))
    }

    /// The format lets cells come in any order, and Excel shows the last that was written to a place.
    fn sort_into<'s>(&'s self, index: usize, placeholders: &Placeholders, grid: &mut Grid<'_, '_, 's>) -> Result {
        let (mut cells, mut sorter) = (self.cells(index), Sorter::new());
        while let Some((position, value)) = cells.next_without(placeholders)? {
            sorter.push(position, value, &cells.text)?;
        }
        for sorted in sorter.sorted() {
            if sorted.overwrites {
                grid.flag(sorted.position, "a cell was written twice, with different values; the last was read")?;
            }
            self.context.put_value(sorted.position, sorted.cell, sorted.text, grid)?;
        }
        Ok(())
    }
}

impl Workbook for Xls {
    fn format(&self) -> &'static str {
        "xls"
    }

    fn sheets(&self) -> Vec<Entry> {
        self.sheets.iter().map(|sheet| sheet.entry.clone()).collect()
    }

    fn has_data(&mut self, index: usize) -> Result<bool> {
        self.check_damage(index)?;
        let mut cells = self.cells(index);
        while let Some((_, value)) = cells.next()? {
            if !self.context.is_empty_text(value, &cells.text) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_sheet(&mut self, index: usize, table: &mut TableWriter) -> Result {
        self.check_damage(index)?;
        let placeholders = self.look_ahead(index)?;
        placeholders.warn_of_doubts(table.output())?;
        if self.surveys[index].seems_out_of_step {
            let message = "some of the workbook's records make no sense where they stand, and were passed over; it may be \
                damaged, with cells missing or changed, so compare it with the original";
            table.output().warn(Warning::new(WarningCode::SkippedRows, message))?;
        }
        self.surveys[index].layout.send(table)?;
        // The warning should come before the rows, since a preview may stop in the middle of them.
        let has_warned = self.charset.has_guessed.take();
        if has_warned {
            report_guess(table.output())?;
        }
        let mut grid = Grid::new(table);
        if self.surveys[index].is_unordered {
            self.sort_into(index, &placeholders, &mut grid)?;
        } else {
            let mut cells = self.cells(index);
            while let Some((position, value)) = cells.next_without(&placeholders)? {
                self.context.put_value(position, value, &cells.text, &mut grid)?;
            }
        }
        grid.finish()?;
        if self.charset.has_guessed.take() && !has_warned { report_guess(table.output()) } else { Ok(()) }
    }

    /// The format has no checksums.
    fn verify_rest(&mut self) -> Result {
        Ok(())
    }
}

fn report_guess(output: &mut Output) -> Result {
    let message = "the workbook states no code page, so its text was read as windows-1252; set `encoding` if it is not";
    output.read_as("encoding", "windows-1252")?;
    output.warn(Warning::new(WarningCode::GuessedEncoding, message))
}

fn encoding_named(label: &str) -> Result<&'static Encoding> {
    let encoding = Encoding::for_label_no_replacement(label.as_bytes()).filter(|found| found.is_ascii_compatible());
    encoding.ok_or_else(|| {
        Error::bad_request(format_args!("`encoding` is \"{label:.40}\"; set it to a code page such as windows-1251"))
    })
}

fn obsolete() -> Error {
    Error::unsupported_format("the file is in the format of Excel 2, 3 or 4 (BIFF2 to BIFF4); save it as xlsx")
}
