//! What a person sees. Text from a file is always escaped first.

use std::fmt::{self, Write as _};
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::iter;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::{AnsiColor, Style};
use serde_json::Value;
use serde_json::value::RawValue;
use unicode_width::UnicodeWidthStr;

use super::{Failure, destination};
use crate::gateway::output::Payload;
use crate::model::report::Report;
use crate::model::tidy::Suggestion;
use crate::value::text::{count, escape, quoted};

const CELL_CHARACTERS: usize = 40;
const COLUMNS_SHOWN: usize = 100;
const GAP: &str = "  ";

/// One line on standard error, which may be closed.
pub fn say(label: &str, message: impl fmt::Display) {
    let colour = match label {
        "error" | "refused" => AnsiColor::Red,
        "warning" | "cause" => AnsiColor::Yellow,
        _ => AnsiColor::Green,
    };
    let style = if_coloured(&io::stderr(), colour.on_default().bold());
    let _ = writeln!(io::stderr(), "{style}{label}:{style:#} {message}");
}

/// No style unless the stream is a terminal, and NO_COLOR is not set.
fn if_coloured<S: RawStream>(stream: &S, style: Style) -> Style {
    if AutoStream::choice(stream) == ColorChoice::Never { Style::new() } else { style }
}

pub fn show_warnings(report: &Report, names_table: bool) {
    let table = report.tables.iter().find(|table| table.selected && names_table);
    let table = table.map(|table| format!(" in {}", quoted(&table.name))).unwrap_or_default();
    for warning in report.warnings.iter() {
        let times = if warning.count > 1 { format!(" ({} in all)", warning.count) } else { String::new() };
        say("warning", format_args!("{}{table}: {}{times}", warning.code, warning.message));
    }
    // A script that reads standard error takes any line there for trouble.
    if let Some(check) = report.cross_check.as_ref().filter(|_| io::stderr().is_terminal()) {
        let rest = check.not_compared.as_deref().unwrap_or("that is all of them");
        say("cross-check", format_args!("{} compared{table}; {rest}", count(check.cells, "cell")));
    }
    for Suggestion { message, options, .. } in report.suggestions.iter().filter(|_| io::stderr().is_terminal()) {
        let flags: String = options.iter().map(|(name, value)| as_flag(name, value)).collect();
        say("suggestion", format_args!("{message}{table}; add{flags}"));
    }
}

/// Quoted for a shell, since a file may have chosen the value.
fn as_flag(option: &str, value: &Value) -> String {
    let (flag, value) = (option.replace('_', "-"), plain(value, 200));
    match !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || ",._".contains(c)) {
        true => format!(" --{flag} {value}"),
        false => format!(" --{flag}='{}'", value.replace('\'', r"'\''")),
    }
}

/// A value without its quotes, and null as nothing.
pub fn plain(value: &Value, length: usize) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => escape(text, length),
        other => escape(&other.to_string(), length),
    }
}

/// Writes text output to standard output. On a terminal, whatever could steer it is spelt out.
pub fn show_text(text: impl io::Read) -> Result<(), Failure> {
    let mut text = BufReader::new(text);
    destination::write_stdout(|mut out| match out.is_terminal() {
        true => text.lines().try_for_each(|line| writeln!(out, "{}", escape(&line?, usize::MAX))),
        false => io::copy(&mut text, &mut out).map(drop),
    })
}

/// `rows` is NDJSON.
pub fn show_table(report: &Report, rows: Payload) -> Result<(), Failure> {
    let (columns, unseen) = report.columns.split_at(report.columns.len().min(COLUMNS_SHOWN));
    let mut lines: Vec<Vec<String>> = vec![
        columns.iter().map(|column| escape(&column.name, CELL_CHARACTERS)).collect(),
        columns.iter().map(|column| column.kind.name().into()).collect(),
    ];
    for line in BufReader::new(rows.into_reader()).lines() {
        let line = line?;
        let row: std::collections::HashMap<String, &RawValue> = serde_json::from_str(&line).map_err(io::Error::from)?;
        lines.push(
            columns.iter().map(|column| row.get(&column.name).map_or_else(String::new, |value| shown(value))).collect(),
        );
    }
    let shown_rows = lines.len() as u64 - 2;
    let is_number = |index: usize| columns[index].kind.is_number();
    let mut table = aligned(lines, 2, is_number);
    let _ = match report.row_count {
        Some(rows) if rows == shown_rows => writeln!(table, "\n{}", count(rows, "row")),
        Some(rows) => {
            writeln!(table, "\nthe first {shown_rows} of {}; -o FILE or a pipe gets them all", count(rows, "row"))
        }
        None => writeln!(table, "\nthe first {}", count(shown_rows, "row")),
    };
    if !unseen.is_empty() {
        let _ = writeln!(table, "and {}; --columns NAME picks some", count(unseen.len() as u64, "more column"));
    }
    destination::write_stdout(|mut out| out.write_all(table.as_bytes()))
}

/// Lines of equally many cells, with a rule under the first `heads`. Columns that a terminal has no room for follow below.
pub fn aligned(mut lines: Vec<Vec<String>>, heads: usize, is_right_aligned: impl Fn(usize) -> bool) -> String {
    let screen = rustix::termios::tcgetwinsize(io::stdout()).ok().map(|size| usize::from(size.ws_col));
    let screen = screen.filter(|width| *width > 0).unwrap_or(usize::MAX);
    let width = |index| lines.iter().map(|line: &Vec<String>| String::as_str(&line[index]).width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..lines[0].len()).map(|index| width(index).min(screen)).collect();
    lines.insert(heads, widths.iter().map(|width| "─".repeat(*width)).collect());
    let (mut blocks, mut start, mut used) = (Vec::new(), 0, 0);
    for (index, width) in widths.iter().enumerate() {
        if used + width > screen {
            blocks.push(start..index);
            (start, used) = (index, 0);
        }
        used += width + GAP.len();
    }
    blocks.push(start..widths.len());
    let mut table = String::new();
    let [bold, faint] = [Style::new().bold(), Style::new().dimmed()].map(|style| if_coloured(&io::stdout(), style));
    for (block, (number, line)) in blocks.iter().flat_map(|block| iter::repeat(block).zip(lines.iter().enumerate())) {
        let style = if number == 0 {
            bold
        } else if number <= heads {
            faint
        } else {
            Style::new()
        };
        let _ = write!(table, "{}{style}", if number == 0 && block.start > 0 { "\n" } else { "" });
        for index in block.clone() {
            let cell = &line[index];
            let padding = " ".repeat(widths[index].saturating_sub(cell.width()));
            table.extend(if is_right_aligned(index) {
                [padding.as_str(), cell, GAP]
            } else {
                [cell.as_str(), &padding, GAP]
            });
        }
        table.truncate(table.trim_end_matches(' ').len());
        let _ = writeln!(table, "{style:#}");
    }
    table
}

fn shown(value: &RawValue) -> String {
    match serde_json::from_str::<Option<String>>(value.get()) {
        Ok(text) => escape(&text.unwrap_or_default(), CELL_CHARACTERS),
        Err(_) => escape(value.get(), CELL_CHARACTERS),
    }
}
