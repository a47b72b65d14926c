//! A sheet's rows. Each row, column and cell follows the one before it, unless its `Index` says where it is.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use rowgate_sdk::{Cell, Error, Limit, Limits, Result, TableWriter, Warning, WarningCode};
use rowgate_sheet::{Block, Calculation, Census, Layout, NumberFormat, Stored};
use rowgate_xml::Reader;

use super::ill_formed;
use super::styles::Styles;
use super::values::{self, Kind};

/// Reads the `Worksheet` that has just started. `layout` has what the survey found after its rows.
pub fn write(
    xml: &mut Reader,
    styles: &Styles,
    layout: Layout,
    calculation: Calculation,
    limits: Limits,
    table: &mut TableWriter,
) -> Result {
    let sheet = xml.element();
    if !xml.next_child_named(sheet, "Table")? {
        return Ok(());
    }
    let [style] = xml.attributes(["StyleID"])?;
    let format = styles.get(style.as_deref().unwrap_or("Default")).unwrap_or(&NumberFormat::Plain);
    let (columns, text, padded, census) = (Vec::new(), String::new(), String::new(), Census::default());
    let mut rows = Rows { styles, limits, format, columns, text, padded, layout, census };
    let (grid, mut last_row, mut last_column) = (xml.element(), 0, 0);
    while xml.next_descendant(grid)? {
        let is_row = xml.name() == "Row";
        if !is_row && xml.name() != "Column" {
            continue;
        }
        let [index, span, style, hidden] = xml.attributes(["Index", "Span", "StyleID", "Hidden"])?;
        let is_hidden = matches!(hidden.as_deref(), Some("1" | "true"));
        let format = style.and_then(|style| styles.get(&style));
        if is_row {
            let positions =
                positions(last_row, index, span).map_err(|error| error.at_row(last_row.saturating_add(1)))?;
            last_row = *positions.end();
            if is_hidden {
                rows.layout.hidden_rows(positions.clone());
            }
            rows.write_row(xml, *positions.start(), format, table)?;
        } else {
            let positions = positions(last_column, index, span)?;
            last_column = *positions.end();
            if is_hidden {
                rows.layout.hidden_columns(positions.clone());
            }
            rows.columns.extend(format.map(|format| (positions, format)));
        }
    }
    rows.census.judge(calculation).warn_of_doubts(table.output())?;
    if xml.next_child_named(sheet, "Table")? { Err(ill_formed("a sheet has two tables")) } else { Ok(()) }
}

struct Rows<'s> {
    styles: &'s Styles,
    limits: Limits,
    /// A cell with no style takes its row's, its column's or the table's.
    format: &'s NumberFormat,
    columns: Vec<(RangeInclusive<u32>, &'s NumberFormat)>,
    text: String,
    padded: String,
    layout: Layout,
    census: Census,
}

impl<'s> Rows<'s> {
    fn write_row(
        &mut self,
        xml: &mut Reader,
        row: u32,
        format: Option<&'s NumberFormat>,
        table: &mut TableWriter,
    ) -> Result {
        let (element, mut last, mut written) = (xml.element(), 0, 0);
        while xml.next_child_named(element, "Cell")? {
            let [index, merged, down, style, formula] =
                xml.attributes(["Index", "MergeAcross", "MergeDown", "StyleID", "Formula"])?;
            let positions = positions(last, index, merged).map_err(|error| error.at_row(row))?;
            let (column, is_formula) = (*positions.start(), formula.is_some_and(|formula| !formula.is_empty()));
            last = *positions.end();
            if last > column || down.is_some() {
                let down = down.and_then(|count| count.trim().parse().ok()).unwrap_or(0);
                self.layout.merged(Block { rows: row..=row.saturating_add(down), columns: positions });
            }
            let format = style.and_then(|style| self.styles.get(&style)).or(format);
            let format = format.unwrap_or_else(|| self.column_format(column));
            let kind = self.read_data(xml).map_err(|error| error.at_row(row).at_column(column))?;
            let is_blank = if kind == Some(Kind::String) { self.text.is_empty() } else { self.text.trim().is_empty() };
            if is_formula && (!is_blank || kind == Some(Kind::String)) {
                let may_be_placeholder = matches!(self.text.trim(), "" | "0" | "0.0") && kind != Some(Kind::Boolean);
                self.census.add(
                    row,
                    column,
                    "",
                    if may_be_placeholder { Stored::MaybePlaceholder } else { Stored::Result },
                );
            }
            let value = match kind {
                Some(kind) if !is_blank => values::value(kind, &self.text, format, self.styles.epoch, &mut self.padded),
                _ if is_formula && kind != Some(Kind::String) => Some((Cell::Uncached, None)),
                _ => continue,
            };
            if u64::from(column) > self.limits.columns {
                return Err(
                    Error::limit_exceeded(Limit::Columns, format_args!("a value is in column {column}")).at_row(row)
                );
            }
            let message = match value {
                Some((_, warning)) => warning.map(String::from),
                None => {
                    Some(format!("\"{:.40}\" does not fit its cell's type or format; it was read as text", self.text))
                }
            };
            if let Some(message) = message {
                table.output().warn(Warning::new(WarningCode::BadCell, message).at_row(row).at_column(column))?;
            }
            if column > written + 1 {
                table.push(Cell::Gap(column - written - 1));
            }
            table.push(value.map_or(Cell::String(&self.text), |(cell, _)| cell));
            written = column;
        }
        self.layout.send(table)?;
        if written > 0 { table.end_row(row) } else { Ok(()) }
    }

    /// Leaves the cell's text in `self.text`. A comment's `Data` lies deeper, and is passed over.
    fn read_data(&mut self, xml: &mut Reader) -> Result<Option<Kind>> {
        self.text.clear();
        if !xml.next_child_named(xml.element(), "Data")? {
            return Ok(None);
        }
        let [kind] = xml.attributes(["Type"])?;
        let kind = Kind::named(kind.as_deref());
        xml.append_text(&mut self.text)?;
        Ok(Some(kind))
    }

    fn column_format(&self, column: u32) -> &'s NumberFormat {
        let found = self.columns.get(self.columns.partition_point(|(positions, _)| *positions.end() < column));
        found.filter(|(positions, _)| positions.contains(&column)).map_or(self.format, |(_, format)| format)
    }
}

/// The positions that an element takes, from its `Index` and the count of further ones that it covers.
fn positions(last: u32, index: Option<Cow<str>>, further: Option<Cow<str>>) -> Result<RangeInclusive<u32>> {
    let number = |text: Option<Cow<str>>, absent| text.map_or(absent, |text| text.trim().parse::<u32>().ok());
    let first = number(index, last.checked_add(1)).filter(|first| *first > last);
    let positions = first.and_then(|first| Some(first..=first.checked_add(number(further, Some(0))?)?));
    positions.ok_or_else(|| ill_formed("a row or cell has an impossible position, or overlaps the one before it"))
}
