//! What a person sees. Text from a file is always escaped first.

use std::fmt::{self, Write as _};
use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use serde_json::value::RawValue;
use unicode_width::UnicodeWidthStr;

use super::{Failure, destination};
use crate::output::Payload;
use crate::report::Report;
use crate::rows::Type;
use crate::text::{count, quoted, tame};

const CELL_CHARACTERS: usize = 40;

/// One line on standard error, which may be closed.
pub fn say(label: &str, message: impl fmt::Display) {
    let _ = writeln!(io::stderr(), "{label}: {message}");
}

pub fn show_warnings(report: &Report, names_table: bool) {
    let table = report.tables.iter().find(|table| table.selected && names_table);
    let table = table.map(|table| format!(" in {}", quoted(&table.name))).unwrap_or_default();
    for warning in report.warnings.iter() {
        let times = if warning.count > 1 { format!(" ({} in all)", warning.count) } else { String::new() };
        say("warning", format_args!("{}{table}: {}{times}", warning.code, warning.message));
    }
}

/// Writes text output to standard output. On a terminal, whatever could steer it is spelt out.
pub fn show_text(text: impl io::Read) -> Result<(), Failure> {
    let mut text = BufReader::new(text);
    destination::write_stdout(|mut out| match out.is_terminal() {
        true => text.lines().try_for_each(|line| writeln!(out, "{}", tame(&line?, usize::MAX))),
        false => io::copy(&mut text, &mut out).map(drop),
    })
}

/// `rows` is NDJSON.
pub fn show_table(report: &Report, rows: Payload) -> Result<(), Failure> {
    let columns = &report.columns;
    let mut lines: Vec<Vec<String>> = vec![
        columns.iter().map(|column| tame(&column.name, CELL_CHARACTERS)).collect(),
        columns.iter().map(|column| column.kind.name().into()).collect(),
    ];
    for line in BufReader::new(rows.into_reader()).lines() {
        let line = line?;
        let row: std::collections::HashMap<String, &RawValue> = serde_json::from_str(&line).map_err(io::Error::from)?;
        lines.push(
            columns.iter().map(|column| row.get(&column.name).map_or_else(String::new, |value| shown(value))).collect(),
        );
    }
    let widths: Vec<usize> =
        (0..columns.len()).map(|index| lines.iter().map(|line| line[index].width()).max().unwrap_or(0)).collect();
    let shown_rows = lines.len() as u64 - 2;
    lines.insert(2, widths.iter().map(|width| "─".repeat(*width)).collect());

    let mut table = String::new();
    for line in &lines {
        for ((cell, width), column) in line.iter().zip(&widths).zip(columns) {
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            let is_number = matches!(column.kind, Type::Int | Type::Float | Type::Decimal { .. });
            let _ = if is_number { write!(table, "{padding}{cell}  ") } else { write!(table, "{cell}{padding}  ") };
        }
        table.truncate(table.trim_end_matches(' ').len());
        table.push('\n');
    }
    let _ = match report.row_count {
        Some(rows) if rows == shown_rows => writeln!(table, "\n{}", count(rows, "row")),
        Some(rows) => {
            writeln!(table, "\nthe first {shown_rows} of {}; -o FILE or a pipe gets them all", count(rows, "row"))
        }
        None => writeln!(table, "\nthe first {}", count(shown_rows, "row")),
    };
    destination::write_stdout(|mut out| out.write_all(table.as_bytes()))
}

fn shown(value: &RawValue) -> String {
    match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => tame(&text.unwrap_or_default(), CELL_CHARACTERS),
        Err(_) => tame(value.get(), CELL_CHARACTERS),
    }
}
