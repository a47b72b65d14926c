//! A sheet's rows. Repeats are kept as counts, and expanded only where they hold a value.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use rowgate_sdk::{Cell, Error, Limit, Limits, Result};
use rowgate_sheet::{Block, Census, Layout, NumberFormat, Stored};
use rowgate_xml::{Element, Event};

use super::Reader;
use super::names::Namespace::{Drawing, Office, Table, Text};
use super::plain::{PlainCell, Prefixes};
use super::styles::Formats;
use super::values::{self, CellAttributes, Value};
use crate::damaged;
use crate::grid::{Grid, Position};

/// What a repeated cell counts as, besides its text.
const CELL_BYTES: u64 = 8;

/// Repeat counts compress a sheet just as the zip does, so what they add is held to the `unpacked` limit too.
pub struct Budget {
    limits: Limits,
    spent: u64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, spent: 0 }
    }

    fn spend(&mut self, bytes: u64) -> Result {
        self.spent = self.spent.saturating_add(bytes);
        if self.spent > self.limits.unpacked {
            return Err(Error::limit_exceeded(
                Limit::Unpacked,
                "the workbook's repeated rows, cells and spaces unpack to too much",
            ));
        }
        Ok(())
    }
}

/// Neighbouring cells with one value. Places count from 0, and may lie beyond every limit.
struct Run {
    columns: Range<u64>,
    value: Value,
    text: Range<usize>,
    /// How many rows and columns each of them is merged over, if more than one.
    span: Option<(u32, u32)>,
}

#[derive(PartialEq)]
enum Visibility {
    Shown,
    Hidden,
    Filtered,
}

pub struct Rows<'a, 'c> {
    reader: &'a mut Reader<'c>,
    formats: &'a Formats,
    budget: &'a mut Budget,
    sheet: Element,
    /// Where each run of columns ends, and the format of its unstyled cells.
    columns: Vec<(u64, &'a NumberFormat)>,
    /// The rows that the latest element stands for, and what each of them holds.
    rows: Range<u64>,
    runs: Vec<Run>,
    text: String,
    attributes: CellAttributes,
    /// Merged cells, and hidden rows and columns, are added as they are passed.
    pub layout: Layout,
    /// What the formulas have stored, which is asked only if the file's writer may not have calculated them.
    pub census: Option<Census>,
}

impl<'a, 'c> Rows<'a, 'c> {
    /// The reader stands at the start of a sheet.
    pub fn new(reader: &'a mut Reader<'c>, formats: &'a Formats, budget: &'a mut Budget) -> Self {
        let (sheet, text, attributes) = (reader.element(), String::new(), CellAttributes::default());
        let (columns, runs, layout) = (Vec::new(), Vec::new(), Layout::default());
        Self { reader, formats, budget, sheet, columns, rows: 0..0, runs, text, attributes, layout, census: None }
    }

    /// Moves to the next row that has a value. False at the end of the sheet.
    pub fn advance(&mut self) -> Result<bool> {
        while self.reader.next_element(self.sheet)? {
            match self.reader.tag().name() {
                (Table, "table-column") => {
                    let (count, format, visibility) = self.row_or_column("number-columns-repeated")?;
                    let start = self.columns.last().map_or(0, |(end, _)| *end);
                    if start < self.budget.limits.columns {
                        self.columns.push((start.saturating_add(count), format.unwrap_or(&NumberFormat::Plain)));
                        if visibility != Visibility::Shown {
                            self.layout.hidden_columns(from_one(after(start, count)));
                        }
                    }
                }
                (Table, "table-row") => {
                    self.read_row()?;
                    if !self.runs.is_empty() {
                        return Ok(true);
                    }
                }
                (Table, "table-rows" | "table-header-rows" | "table-row-group")
                | (Table, "table-columns" | "table-header-columns" | "table-column-group") => {}
                (Table, "table-cell" | "covered-table-cell") => return Err(damaged("a cell stands outside its row")),
                _ => self.reader.skip_to_end(self.reader.element())?,
            }
        }
        Ok(false)
    }

    /// Adds the latest row to the grid, as often as it is repeated.
    pub fn put(&mut self, grid: &mut Grid) -> Result {
        let (limits, count) = (self.budget.limits, self.rows.end - self.rows.start);
        if count > limits.rows || self.rows.end > u32::MAX.into() {
            return Err(Error::limit_exceeded(
                Limit::Rows,
                format_args!("the sheet has a value in row {}", self.rows.end),
            ));
        }
        for run in &self.runs {
            let copies = (run.columns.end - run.columns.start).saturating_mul(count) - 1;
            self.budget.spend(copies.saturating_mul(CELL_BYTES + run.text.len() as u64))?;
        }
        for row in self.rows.clone() {
            for run in &self.runs {
                for column in run.columns.clone() {
                    let position = position(row, column);
                    run.value.put(position, &self.text[run.text.clone()], grid)?;
                    if let Some((down, across)) = run.span {
                        let reach = |first: u32, count: u32| first..=first.saturating_add(count - 1);
                        self.layout
                            .merged(Block { rows: reach(position.row, down), columns: reach(position.column, across) });
                    }
                }
            }
            grid.mark(&mut self.layout)?;
        }
        Ok(())
    }

    /// How often it is repeated, the format of its unstyled cells, and whether it is shown.
    fn row_or_column(&self, repeats: &str) -> Result<(u64, Option<&'a NumberFormat>, Visibility)> {
        let names = [(Table, repeats), (Table, "default-cell-style-name"), (Table, "visibility")];
        let [count, style, visibility] = self.reader.tag().attributes(names)?;
        let visibility = match visibility.as_deref() {
            Some("collapse") => Visibility::Hidden,
            Some("filter") => Visibility::Filtered,
            _ => Visibility::Shown,
        };
        Ok((count_of(count.as_deref())?, style.map(|style| self.format(&style)), visibility))
    }

    fn format(&self, style: &str) -> &'a NumberFormat {
        self.formats.get(style).unwrap_or(&NumberFormat::Plain)
    }

    fn read_row(&mut self) -> Result {
        let (count, row_format, visibility) = self.row_or_column("number-rows-repeated")?;
        self.rows = after(self.rows.end, count);
        match visibility {
            Visibility::Shown => {}
            Visibility::Hidden => self.layout.hidden_rows(from_one(self.rows.clone())),
            Visibility::Filtered => self.layout.filtered_rows(from_one(self.rows.clone())),
        }
        self.runs.clear();
        self.text.clear();
        let (row, prefixes, mut column) = (self.reader.element(), Prefixes::of(self.reader), 0);
        loop {
            column = self.read_plain_cells(row, prefixes, column, row_format)?;
            // A cell does not state its place, so one that is overwritten or misnamed would move all that follow it.
            if !self.reader.next_element(row)? {
                return Ok(());
            }
            let position = position(self.rows.start, column);
            match self.reader.tag().name() {
                (Table, "table-cell" | "covered-table-cell") => {
                    column = self.read_cell(column, row_format).map_err(|error| position.locate(error))?;
                }
                (Table, other) => {
                    return Err(position.locate(damaged(format_args!("a row has <{other:.40}> among its cells"))));
                }
                _ => self.reader.skip_to_end(self.reader.element())?,
            }
        }
    }

    /// Gives the column that follows them.
    fn read_plain_cells(
        &mut self,
        row: Element,
        prefixes: Prefixes,
        mut column: u64,
        row_format: Option<&'a NumberFormat>,
    ) -> Result<u64> {
        while let Some(cell) = PlainCell::next_in(self.reader, row, prefixes) {
            let (format, start) = (self.cell_format(cell.style, row_format, column), self.text.len());
            self.attributes.set(cell.attributes());
            self.text.push_str(cell.paragraph.unwrap_or_default());
            let value = self.attributes.value(format, cell.paragraph.is_some(), &mut self.text, start);
            self.reader.consume(cell.length);
            let (position, columns) = (position(self.rows.start, column), after(column, 1));
            column = self.add_run(columns, value, start, None).map_err(|error| position.locate(error))?;
        }
        Ok(column)
    }

    #[inline(always)]
    fn cell_format(&self, style: Option<&str>, of_row: Option<&'a NumberFormat>, column: u64) -> &'a NumberFormat {
        let of_column = || self.columns.get(self.columns.partition_point(|(end, _)| *end <= column)).map(|run| run.1);
        style.map(|style| self.format(style)).or(of_row).or_else(of_column).unwrap_or(&NumberFormat::Plain)
    }

    /// Gives the column that follows the cell and its repeats.
    fn read_cell(&mut self, column: u64, row_format: Option<&'a NumberFormat>) -> Result<u64> {
        let [count, across, down, style, rest @ ..] = self.reader.tag().attributes(values::ATTRIBUTES)?;
        let columns = after(column, count_of(count.as_deref())?);
        let spanned = |count: Option<Cow<str>>| count.and_then(|count| count.parse().ok()).unwrap_or(1_u32).max(1);
        let span = (across.is_some() || down.is_some()).then(|| (spanned(down), spanned(across)));
        let format = self.cell_format(style.as_deref(), row_format, column);
        self.attributes.set(rest);
        let start = self.text.len();
        let has_paragraph = self.read_paragraphs()?;
        let value = if self.is_placeholder(column, has_paragraph, start) {
            Some(Value::Fixed(Cell::Uncached))
        } else {
            self.attributes.value(format, has_paragraph, &mut self.text, start)
        };
        self.add_run(columns, value, start, span)
    }

    /// The value's text is what has been added from `start` on. Gives the column that follows.
    #[inline(always)]
    fn add_run(
        &mut self,
        columns: Range<u64>,
        value: Option<Value>,
        start: usize,
        span: Option<(u32, u32)>,
    ) -> Result<u64> {
        match value {
            Some(_) if columns.end > self.budget.limits.columns => {
                return Err(Error::limit_exceeded(
                    Limit::Columns,
                    format_args!("the sheet has a value in column {}", columns.end),
                ));
            }
            Some(value) => self.runs.push(Run { columns: columns.clone(), value, text: start..self.text.len(), span }),
            None => self.text.truncate(start),
        }
        Ok(columns.end)
    }

    /// A program that calculates also writes what the cell shows. Where that is there, the census must judge.
    fn is_placeholder(&mut self, column: u64, has_paragraph: bool, start: usize) -> bool {
        let Some(census) = &mut self.census else { return false };
        match self.attributes.as_stored(&self.text[start..]) {
            Some(Stored::MaybePlaceholder) if !has_paragraph => return true,
            Some(stored) => {
                let Position { row, column } = position(self.rows.start, column);
                census.add(row, column, "", stored);
            }
            None => {}
        }
        false
    }

    /// Appends the text that the cell shows. False if it has not even an empty paragraph.
    fn read_paragraphs(&mut self) -> Result<bool> {
        let (cell, start) = (self.reader.element(), self.text.len());
        let (mut paragraph, mut has_paragraph) = (None, false);
        while self.reader.is_inside(cell) {
            // Text outside a paragraph is only the XML's indentation.
            let text = if paragraph.is_some() { Some(&mut self.text) } else { None };
            if self.reader.step(text)? != Event::Start {
                paragraph = paragraph.filter(|paragraph| self.reader.is_inside(*paragraph));
                continue;
            }
            match self.reader.tag().name() {
                (Text, "p" | "h") => {
                    if has_paragraph {
                        self.text.push('\n');
                    }
                    (paragraph, has_paragraph) = (paragraph.or(Some(self.reader.element())), true);
                }
                (Text, "s") => {
                    let [count] = self.reader.tag().attributes([(Text, "c")])?;
                    let count = if count.as_deref() == Some("0") { 0 } else { count_of(count.as_deref())? };
                    if count.saturating_add((self.text.len() - start) as u64) > self.budget.limits.cell {
                        return Err(Error::limit_exceeded(Limit::Cell, "a cell's text is too long"));
                    }
                    self.budget.spend(count)?;
                    self.text.push_str(&" ".repeat(count as usize));
                }
                (Text, "tab") => self.text.push('\t'),
                (Text, "line-break") => self.text.push('\n'),
                // Comments, shapes and reading aids have text that is not the cell's.
                (Office | Drawing, _) | (Text, "note" | "ruby-text") => {
                    self.reader.skip_to_end(self.reader.element())?
                }
                _ => {}
            }
        }
        Ok(has_paragraph)
    }
}

fn count_of(attribute: Option<&str>) -> Result<u64> {
    let Some(text) = attribute else { return Ok(1) };
    let count = text.trim().parse().ok().filter(|count| *count > 0);
    count.ok_or_else(|| damaged(format_args!("\"{text:.30}\" is not a count of repeats")))
}

/// Never empty, however far the earlier repeats have gone.
fn after(start: u64, count: u64) -> Range<u64> {
    start.min(u64::MAX - 1)..start.saturating_add(count)
}

fn from_one(places: Range<u64>) -> RangeInclusive<u32> {
    let clamp = |place| u32::try_from(place).unwrap_or(u32::MAX);
    clamp(places.start + 1)..=clamp(places.end)
}

fn position(row: u64, column: u64) -> Position {
    let from_one = |index| u32::try_from(index).unwrap_or(u32::MAX).saturating_add(1);
    Position { row: from_one(row), column: from_one(column) }
}
