//! Fitting rows to the table: the header, short and long rows, repeated headers and bad rows.

use super::cell::{Cell, kind};
use super::chunk::{Chunk, Kept, Row};
use super::columns::Columns;
use super::evidence::Family;
use super::header::{self, Look, Role};
use super::{Flow, Rules, titles};
use crate::limits::Limit;
use crate::problem::{Problem, Result};
use crate::report::{ReadAs, Reject, RejectCode};
use crate::text::{clip, count, grouped, quoted};
use crate::warning::{Warning, WarningCode, Warnings};

#[derive(Default)]
pub struct Shape {
    /// One row, if there is a header.
    header: Kept,
    /// Rows up to this number are titles or the header.
    top: u32,
    /// Columns that hold no text near the top: words in all of them mean another table's header.
    typed: Vec<usize>,
    /// A column that tells data from a header, and the first byte of its name.
    telltale: Option<(usize, u8)>,
    /// The leftmost column with a name or a value; kept only for a sheet with a header.
    pub first_column: usize,
    last_number: u32,
    rows_read: u64,
    long_rows: u64,
    first_long_row: Option<u32>,
    /// For each warning that has been given, how often its cause came up again.
    repeats: [u64; WarningCode::FormatDiffers as usize],
    warnings: Warnings,
    pub read_as: ReadAs,
    pub rejects: Vec<Reject>,
}

impl Shape {
    /// Finds the header among the first rows, and names the columns unless an earlier pass has.
    pub fn find(head: &Chunk<'_>, columns: &mut Columns, rules: &Rules) -> Result<Self> {
        let mut shape = Self::default();
        let rows: Vec<Row> = head.rows.iter().copied().filter(|row| !head.is_bad(*row)).collect();
        if !rules.is_grid || rows.is_empty() {
            return Ok(shape);
        }
        let named = match (&rules.options.schema, &rules.matcher) {
            (Some(schema), Some(matcher)) if rules.options.header != Some(false) => {
                matcher.header_row(head, &rows, schema, rules)?
            }
            _ => None,
        };
        let start = match (named, rules.options.skip_rows) {
            (Some(header), _) => header,
            (None, Some(_)) => 0,
            (None, None) => titles::table_start(head, &rows, rules)?,
        };
        let first = rows[start];
        if start > 0 {
            let title = head.cells(rows[0]).find(|cell| !cell.is_blank()).unwrap_or(Cell::NULL);
            let message = format!(
                "passed over {} above the table, starting with {}; set `skip_rows` to choose where the table starts",
                count(start as u64, "row"),
                quoted(&rules.value(title, head.memory)?.spelt()),
            );
            let warning = Warning::new(WarningCode::SkippedRows, message).at(Some(rows[0].number), None);
            shape.warnings.add(warning.times(start as u64));
        }
        columns.has_header = match rules.options.header {
            Some(given) => given,
            None => named.is_some() || header::role(head, &rows[start..], rules)? != Role::Data,
        };
        shape.read_as.insert("header".into(), columns.has_header.into());
        // A bad row above the table is no title, and must be met again when these options are sent back.
        let first_bad = head.rows.iter().find(|row| head.is_bad(**row)).map_or(u32::MAX, |row| row.number);
        let skipped = if start == 0 { first.number.min(first_bad) } else { first.number } - 1;
        shape.read_as.insert("skip_rows".into(), rules.options.skip_rows.unwrap_or(skipped).into());
        shape.top = first.number - 1;
        if columns.has_header {
            shape.take_header(head, first, &rows[start + 1..], columns, rules)?;
        } else if rules.options.header.is_none() {
            shape.warn(WarningCode::NoHeader, first, || {
                "holds data, so the columns were numbered; set `header` to true if it holds their names".into()
            });
        }
        if !columns.has_header {
            columns.widen(rows[start..].iter().map(|row| row.length as usize).max().unwrap_or(0), rules)?;
        }
        Ok(shape)
    }

    fn take_header(
        &mut self,
        head: &Chunk<'_>,
        row: Row,
        below: &[Row],
        columns: &mut Columns,
        rules: &Rules,
    ) -> Result {
        for cell in head.cells(row).skip(columns.sources.len()) {
            let name = rules.value(cell, head.memory)?.spelt();
            let name = name.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            columns.add((!name.is_empty()).then(|| name.into()), None, rules)?;
        }
        self.header.keep(head, row);
        (self.top, self.last_number) = (row.number, row.number);
        self.first_column =
            if rules.traits.ragged { head.cells(row).take_while(|cell| cell.is_blank()).count() } else { 0 };
        self.note_stray_quotes(head, row);
        let block = below.windows(2).take_while(|pair| pair[1].number == pair[0].number + 1).count() + 1;
        let typed = header::typed_columns(head, if block > 1 { &below[..block] } else { below }, rules)?;
        self.typed = typed.into_iter().map(|typed| typed.column).collect();
        let column = self.typed.first().copied().unwrap_or(0);
        self.telltale = Some((column, bare(head.cell(row, column), head.memory).first().copied().unwrap_or(0)));
        Ok(())
    }

    /// Puts the rows that belong in the result into `data`, and the bad ones among `self.rejects`.
    pub fn fit(
        &mut self,
        chunk: &Chunk<'_>,
        columns: &mut Columns,
        rules: &Rules,
        data: &mut Vec<Row>,
    ) -> Result<Flow> {
        let most_rows = rules.options.preview.unwrap_or(u64::MAX).min(rules.limits.rows);
        for &row in chunk.rows {
            if self.is_plain(chunk, row) && row.length as usize == columns.sources.len() && self.rows_read < most_rows {
                (self.rows_read, self.last_number) = (self.rows_read + 1, row.number);
                data.push(row);
                continue;
            }
            let is_bad = chunk.is_bad(row);
            if !is_bad && rules.is_grid && (row.number <= self.top || self.is_no_data(chunk, row, columns, rules)?) {
                continue;
            }
            if self.rows_read == most_rows {
                return match rules.options.preview {
                    Some(preview) if preview == most_rows => Ok(Flow::Stop),
                    _ => Err(Problem::over(Limit::Rows, "the table has too many rows").at(Some(row.number), None)),
                };
            }
            self.rows_read += 1;
            if is_bad {
                let text = |column| Ok::<_, Problem>(chunk.cell(row, column).value(chunk.memory)?.spelt());
                self.reject(row, RejectCode::BadRow, text(0)?, &text(1)?);
            } else if row.length as usize == columns.sources.len() || self.fit_odd_row(chunk, row, columns, rules)? {
                self.note_stray_quotes(chunk, row);
                if self.first_column > 0 {
                    self.first_column =
                        chunk.cells(row).take(self.first_column).take_while(|cell| cell.is_blank()).count();
                }
                data.push(row);
            }
        }
        Ok(Flow::Continue)
    }

    /// Whether one byte shows that the row needs no closer look, as it does for nearly all.
    #[inline(always)]
    fn is_plain(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let is_special = chunk.may_hold(kind::BAD_ROW) || chunk.may_hold(kind::STRAY_QUOTE) || self.first_column > 0;
        if is_special || row.number <= self.top {
            return false;
        }
        let Some((column, name_start)) = self.telltale else { return true };
        let cell = chunk.cell(row, column);
        let Some(&first) = chunk.memory.get(cell.address()).filter(|_| cell.length() > 0) else { return false };
        let could_be_name =
            cell.is_text() && (first <= b' ' || first == 0xEF || (first >= b'A' && !self.typed.is_empty()));
        first != name_start && !could_be_name
    }

    /// Returns whether the row is kept.
    fn fit_odd_row(&mut self, chunk: &Chunk<'_>, row: Row, columns: &mut Columns, rules: &Rules) -> Result<bool> {
        let (length, width) = (row.length as usize, columns.sources.len());
        let cells = || format!("has {} where the table has {width}", count(length as u64, "cell"));
        if length < width {
            if rules.is_grid && !rules.traits.ragged {
                self.warn(WarningCode::ShortRow, row, || {
                    format!("{}, and was padded with nulls; check it for a missing delimiter, or set `skip_footer` if it is a note", cells())
                });
            }
        } else if !rules.is_grid {
            return Err(Problem::parser_failed("sent a record with more cells than it has declared columns"));
        } else if rules.traits.ragged || !columns.has_header {
            columns.widen(length, rules)?;
        } else if let Some(extra) = chunk.cells(row).skip(width).find(|cell| !is_spaces(*cell, chunk)) {
            let message =
                format!("{}; put quotes around a value that holds the delimiter, or name the column", cells());
            self.reject(
                row,
                RejectCode::ExtraValues,
                format!("the row {message}"),
                &extra.value(chunk.memory)?.spelt(),
            );
            return Ok(false);
        } else {
            self.long_rows += 1;
            self.first_long_row.get_or_insert(row.number);
        }
        Ok(true)
    }

    /// A line of only spaces, or the header again. Also flags a row that looks like another table's header.
    #[inline]
    fn is_no_data(&mut self, chunk: &Chunk<'_>, row: Row, columns: &Columns, rules: &Rules) -> Result<bool> {
        let follows_gap = row.number > self.last_number.saturating_add(1);
        self.last_number = row.number;
        if row.length == 1 && columns.sources.len() > 1 && !rules.traits.ragged && is_spaces(chunk.cell(row, 0), chunk)
        {
            return Ok(true);
        }
        let starts_with_letter =
            |cell: Cell| cell.is_text() && cell.bytes(chunk.memory).first().is_some_and(|byte| *byte >= b'A');
        if self.repeats_header(chunk, row) {
            self.warn(WarningCode::RepeatedHeader, row, || {
                "repeats the header, and was dropped; if another table starts there, set `skip_rows` or `skip_footer`"
                    .into()
            });
            return Ok(true);
        }
        if self.typed.first().is_some_and(|column| starts_with_letter(chunk.cell(row, *column)))
            && (follows_gap || self.typed.len() > 1)
            && self.is_other_header(chunk, row, rules)?
        {
            self.warn(WarningCode::RepeatedHeader, row, || {
                "looks like the header of a second table, and was kept as data; set `skip_rows` or `skip_footer` to read one table".into()
            });
        }
        Ok(false)
    }

    #[inline]
    fn repeats_header(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let header = self.header.chunk();
        let Some(&names) = header.rows.first().filter(|names| names.length == row.length) else { return false };
        chunk
            .cells(row)
            .zip(header.cells(names))
            .all(|(cell, name)| bare(cell, chunk.memory) == bare(name, header.memory))
    }

    fn is_other_header(&self, chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result<bool> {
        let is_word =
            |cell| Ok::<_, Problem>(Look::of(cell, chunk, rules)?.is_some_and(|look| look.family == Family::Word));
        if !is_word(chunk.cell(row, self.typed[0]))? {
            return Ok(false);
        }
        let mut names = std::collections::HashSet::new();
        for cell in chunk.cells(row).filter(|cell| !cell.is_blank()) {
            if !is_word(cell)? || !names.insert(cell.bytes(chunk.memory)) {
                return Ok(false);
            }
        }
        let named = self.typed.iter().filter(|column| !chunk.cell(row, **column).is_blank()).count();
        Ok(names.len() >= 2 && named >= self.typed.len().min(2))
    }

    #[inline]
    fn note_stray_quotes(&mut self, chunk: &Chunk<'_>, row: Row) {
        if chunk.may_hold(kind::STRAY_QUOTE)
            && let Some(cell) = chunk.cells(row).find(|cell| cell.kind() == kind::STRAY_QUOTE)
        {
            self.warn(WarningCode::StrayQuote, row, || {
                let text = quoted(&String::from_utf8_lossy(cell.bytes(chunk.memory)));
                format!("has a quote inside the value {text}, which was kept; set `quote` to none if quotes never enclose values")
            });
        }
    }

    /// `message` completes "row N …", and is made only the first time.
    fn warn(&mut self, code: WarningCode, row: Row, message: impl FnOnce() -> String) {
        let repeats = &mut self.repeats[code as usize];
        if *repeats == 0 {
            let message = format!("row {} {}", grouped(row.number.into()), message());
            self.warnings.add(Warning::new(code, message).at(Some(row.number), None));
        }
        *repeats += 1;
    }

    fn reject(&mut self, row: Row, code: RejectCode, message: String, value: &str) {
        let (value, message) = (Some(clip(value, Reject::VALUE_LENGTH)), clip(&message, 500));
        self.rejects.push(Reject { row: row.number, column: None, value, code, message });
    }

    pub fn into_warnings(self) -> Warnings {
        let mut warnings = Warnings::default();
        warnings.extend(self.warnings.into_iter().map(|warning| {
            let count = self.repeats[warning.code as usize].max(warning.count);
            warning.times(count)
        }));
        // A delimiter at the end of every row is a habit, not damage.
        if let Some(row) = self.first_long_row.filter(|_| self.long_rows < self.rows_read) {
            let message = format!(
                "row {} has more cells than the header; they were empty and were dropped, but check it for a stray delimiter",
                grouped(row.into())
            );
            warnings.add(Warning::new(WarningCode::LongRow, message).at(Some(row), None).times(self.long_rows));
        }
        warnings
    }
}

fn is_spaces(cell: Cell, chunk: &Chunk<'_>) -> bool {
    cell.is_blank() || (cell.is_text() && cell.bytes(chunk.memory).trim_ascii().is_empty())
}

fn bare(cell: Cell, memory: &[u8]) -> &[u8] {
    // Files that were joined end to end keep their byte-order marks.
    let text = cell.bytes(memory);
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii()
}
