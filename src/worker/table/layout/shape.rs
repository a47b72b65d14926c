//! Fitting rows to the table: the header, short and long rows, repeated headers and bad rows.

use std::collections::HashSet;
use std::ops::Range;

use super::look::typed_columns;
use super::repeats::KnownHeader;
use super::stack::Stack;
use super::start::Grid;
use super::tail::Tail;
use super::top::Top;
use super::{names, survey};
use crate::model::edit::Edit;
use crate::model::limits::Limit;
use crate::model::options::Treatment;
use crate::model::problem::{Problem, Result};
use crate::model::range::Block;
use crate::model::reject::{Reject, RejectCode};
use crate::model::remedy::Remedy;
use crate::model::report::ReadAs;
use crate::model::tidy::Tidied;
use crate::model::warning::{Warning, WarningCode, Warnings};
use crate::protocol::abi::kind;
use crate::value::text::{clip, count, grouped, quoted};
use crate::worker::table::cells::chunk::{Chunk, Row};
use crate::worker::table::columns::Columns;
use crate::worker::table::infer::stats::Tally;
use crate::worker::table::{Flow, Rules};

/// Of a parser's reason for a bad row, in characters.
const REASON_LENGTH: usize = 500;

/// A second table's header is looked for in this many rows after a blank one, since it may have a title.
const ROWS_NEAR_A_GAP: u32 = 3;
/// A table with more blank rows than this is spaced out, and is not searched for others.
const MOST_GAPS_SEARCHED: u64 = 100;
/// As many as a sheet has rows.
const MOST_NULLS_IN_A_CHUNK: usize = 1 << 20;

#[derive(Default)]
pub struct Shape {
    header: Option<KnownHeader>,
    /// Rows up to this number are titles or the header.
    pub top: u32,
    /// The leftmost column with a name or a value; kept only for a sheet with a header.
    pub first_column: usize,
    /// The columns up to the last that has a name. A row that ends there lacks nothing.
    named_width: usize,
    last_number: u32,
    /// Rows up to this number get a closer look, since they are at the top or follow a blank row.
    watched: u32,
    /// The runs of blank rows between rows of data, and the first row of the first.
    gaps: Tally,
    /// Data and rejects.
    rows_read: u64,
    /// Rows with empty cells beyond the header.
    long_rows: Tally,
    /// For each warning that has been given, how often its cause came up again.
    repeats: [u64; WarningCode::FormatDiffers as usize],
    /// The first row of what looks like a second table.
    second_table: Option<u32>,
    tail: Tail,
    warnings: Warnings,
    pub read_as: ReadAs,
    /// What `tidy` did to the header, and whether there was anything to do.
    pub tidied: Option<Tidied>,
    pub is_stacked: bool,
    pub is_prose: bool,
    /// The tables that stand apart in the grid, if there are several.
    pub blocks: Vec<Block>,
    /// Those that have not been sent yet.
    pub rejects: Vec<Reject>,
    /// The numbers of the rows that `edits` drop, and those rows of the last chunk.
    drops: HashSet<u32>,
    pub dropped: Vec<Row>,
}

impl Shape {
    /// Finds the header among the first rows, and names the columns unless an earlier pass has.
    ///
    /// `is_whole` says that no other rows follow.
    pub fn find(head: &Chunk<'_>, is_whole: bool, columns: &mut Columns, rules: &Rules) -> Result<Self> {
        let dropped = |edit: &Edit| if let Edit::Drop { row } = edit { Some(*row) } else { None };
        let mut shape = Self { drops: rules.options.edits.iter().filter_map(dropped).collect(), ..Self::default() };
        let has_content = |row: &Row| !head.is_bad(*row) && head.cells(*row).any(|cell| !cell.is_blank());
        let rows: Vec<Row> = head.rows.iter().copied().filter(has_content).collect();
        if !rules.is_grid || rows.is_empty() {
            return Ok(shape);
        }
        let grid = Grid { chunk: head, rows: &rows, rules };
        let Top { header, stack, is_stacked, warnings } = Top::find(&grid)?;
        (shape.is_stacked, shape.is_prose) = (is_stacked, is_whole && rules.traits.ragged && survey::is_prose(&grid));
        if rules.options.range.is_none() {
            shape.blocks = survey::blocks(&grid, is_whole)?;
        }
        let first = rows[header.start];
        shape.warnings.extend(warnings);
        columns.has_header = !header.is_empty();
        shape.read_as.insert("header".into(), columns.has_header.into());
        shape.read_as.extend(rules.options.header_rows.map(|rows| ("header_rows".into(), rows.into())));
        // A bad row above the table is no title, and must be met again when these options are sent back.
        let first_bad = head.rows.iter().find(|row| head.is_bad(**row)).map_or(u32::MAX, |row| row.number);
        let skipped = if header.start == 0 { first.number.min(first_bad) } else { first.number } - 1;
        shape.read_as.insert("skip_rows".into(), rules.options.skip_rows.unwrap_or(skipped).into());
        shape.top = first.number - 1;
        let typed = if columns.has_header {
            shape.take_header(&grid, header, stack, columns)?.typed().to_vec()
        } else {
            columns.widen(rows[header.start..].iter().map(|row| row.length as usize).max().unwrap_or(0), rules)?;
            shape.named_width = usize::MAX;
            typed_columns(head, &rows[header.start..], rules)?
        };
        shape.tail.typed = typed.iter().map(|column| column.index).collect();
        (shape.last_number, shape.watched) = (shape.top, shape.top);
        Ok(shape)
    }

    fn take_header(
        &mut self,
        grid: &Grid<'_>,
        header: Range<usize>,
        stack: Option<Stack>,
        columns: &mut Columns,
    ) -> Result<&KnownHeader> {
        let (head, rules) = (grid.chunk, grid.rules);
        let (first, mut names, units) = match stack {
            Some(Stack { names, units, name_row, tidied }) => {
                self.tidied = Some(tidied);
                (grid.rows[name_row], names, units)
            }
            None => (grid.rows[header.start], names::join(grid, header.clone())?, Vec::new()),
        };
        if header.len() == 1 && names::lacks_the_first(grid, header.start) {
            names.insert(0, String::new());
            self.warn(WarningCode::LongRow, grid.rows[header.end], || {
                let name = quoted(head.text(first, 0));
                format!("and all others have one cell more than the header, so {name} was taken to name the second column, as R writes it; add a name to the header if not")
            });
        }
        self.named_width = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let margin = |row: &Row| head.cells(*row).take_while(|cell| cell.is_blank()).count();
        self.first_column =
            grid.rows[header.clone()].iter().map(margin).min().filter(|_| rules.traits.ragged).unwrap_or(0);
        for name in names.into_iter().skip(columns.sources.len()) {
            columns.add(Some(name).filter(|name| !name.is_empty()), None, rules)?;
        }
        // A column that only a row of units reaches is still the table's.
        columns.widen(grid.rows[header.clone()].iter().map(|row| row.length as usize).max().unwrap_or(0), rules)?;
        columns.sources.iter_mut().zip(units).for_each(|(source, unit)| source.unit = unit);
        self.top = grid.rows[header.end - 1].number;
        self.note_stray_quotes(head, first);
        Ok(self.header.insert(KnownHeader::new(head, first, &grid.rows[header.end..], rules)?))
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
        // Where rows are dropped, each gets a closer look.
        let most_plain_rows = if self.drops.is_empty() { most_rows } else { 0 };
        self.dropped.clear();
        for &row in chunk.rows {
            let has_every_cell = row.length as usize == columns.sources.len();
            if self.is_plain(chunk, row) && has_every_cell && self.rows_read < most_plain_rows {
                (self.rows_read, self.last_number) = (self.rows_read + 1, row.number);
                data.push(row);
                continue;
            }
            let is_bad = chunk.is_bad(row);
            if !is_bad && rules.is_grid && (row.number <= self.top || is_blank_line(chunk, row, columns, rules)) {
                continue;
            }
            let blank_rows = self.pass_gap(row);
            let is_dropped = self.drops.contains(&row.number);
            if !is_bad && !is_dropped && self.is_a_header(chunk, row, !blank_rows.is_empty(), rules)? {
                continue;
            }
            if self.keeps_blank_rows(columns, rules) {
                let room = (most_rows - self.rows_read).min(blank_rows.len() as u64);
                if data.len() as u64 + room > MOST_NULLS_IN_A_CHUNK as u64 {
                    return Err(Problem::over(Limit::Rows, "the table has too many blank rows in a run"));
                }
                for null in blank_rows.take(room as usize).map(|number| Row { number, start: 0, length: 0 }) {
                    if self.drops.contains(&null.number) { &mut self.dropped } else { &mut *data }.push(null);
                }
                self.rows_read += room;
            }
            if is_dropped {
                self.dropped.push(row);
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
                let text = |column| Ok::<_, Problem>(chunk.cell(row, column).value(chunk.memory)?.to_text());
                self.reject(row, RejectCode::BadRow, text(0)?, &text(1)?);
            } else if has_every_cell || self.fit_odd_row(chunk, row, columns, rules)? {
                self.note_stray_quotes(chunk, row);
                if self.first_column > 0 {
                    self.first_column =
                        chunk.cells(row).take(self.first_column).take_while(|cell| cell.is_blank()).count();
                }
                data.push(row);
            }
        }
        if rules.is_grid {
            self.tail.push(&chunk.with_rows(data), columns.sources.len() - self.first_column, rules)?;
        }
        Ok(Flow::Continue)
    }

    /// Whether the row needs no closer look, as nearly all do not.
    #[inline(always)]
    fn is_plain(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let is_special = chunk.may_hold(kind::BAD_ROW) || chunk.may_hold(kind::STRAY_QUOTE) || self.first_column > 0;
        !is_special
            && row.number > self.watched
            && row.number == self.last_number.wrapping_add(1)
            && self.header.as_ref().is_none_or(|header| header.rules_out(chunk, row))
    }

    /// For a row with another number of cells than the table has columns. Returns whether it is kept.
    ///
    /// ```text
    /// a;b
    /// 1          is padded with nulls, and warned of
    /// 1;2;       loses its empty cell
    /// 1;2;3      is a reject, since a value would be lost
    /// ```
    fn fit_odd_row(&mut self, chunk: &Chunk<'_>, row: Row, columns: &mut Columns, rules: &Rules) -> Result<bool> {
        let (length, width) = (row.length as usize, columns.sources.len());
        let cells = || format!("has {} where the table has {width}", count(length as u64, "cell"));
        if length < width {
            if rules.is_grid && !rules.traits.ragged && length < self.named_width {
                self.warn(WarningCode::ShortRow, row, || {
                    format!("{}, and was padded with nulls; check it for a missing delimiter, or set `skip_footer` if it is a note", cells())
                });
            }
        } else if !rules.is_grid {
            return Err(Problem::parser_failed("sent a record with more cells than it has declared columns"));
        } else if rules.traits.ragged || !columns.has_header {
            columns.widen(length, rules)?;
        } else if let Some(extra) =
            chunk.filled(row).find(|column| *column >= width).map(|column| chunk.cell(row, column))
        {
            let message =
                format!("{}; put quotes around a value that holds the delimiter, or name the column", cells());
            self.reject(
                row,
                RejectCode::ExtraValues,
                format!("the row {message}"),
                &extra.value(chunk.memory)?.to_text(),
            );
            return Ok(false);
        } else {
            self.long_rows.add(row.number);
        }
        Ok(true)
    }

    /// Moves on to `row`, and returns the numbers of the blank rows just above it.
    fn pass_gap(&mut self, row: Row) -> Range<u32> {
        let blank_rows = self.last_number.saturating_add(1)..row.number;
        self.last_number = self.last_number.max(row.number);
        if !blank_rows.is_empty() && self.rows_read > 0 {
            self.gaps.add(blank_rows.start);
            if self.gaps.count <= MOST_GAPS_SEARCHED {
                self.watched = row.number.saturating_add(ROWS_NEAR_A_GAP - 1);
            }
        }
        blank_rows
    }

    fn has_one_column(&self, columns: &Columns, rules: &Rules) -> bool {
        rules.is_grid && columns.sources.len() == self.first_column + 1
    }

    fn keeps_blank_rows(&self, columns: &Columns, rules: &Rules) -> bool {
        rules.options.blank_rows == Some(Treatment::Keep) && self.has_one_column(columns, rules)
    }

    /// Whether the row is the header again. Also flags a row that looks like another table's header.
    #[inline]
    fn is_a_header(&mut self, chunk: &Chunk<'_>, row: Row, follows_gap: bool, rules: &Rules) -> Result<bool> {
        let Some(header) = &self.header else { return Ok(false) };
        if header.is_repeated_by(chunk, row) {
            self.warn(WarningCode::RepeatedHeader, row, || {
                "repeats the header, and was dropped; if another table starts there, set `skip_rows` or `skip_footer`"
                    .into()
            });
            return Ok(true);
        }
        let is_suspect = || row.number <= self.watched || header.is_echoed_by(chunk, row);
        if header.is_followed_by_another(chunk, row, follows_gap, rules)?
            || (is_suspect() && header.is_followed_by_a_lookalike(chunk, row, rules)?)
        {
            self.second_table.get_or_insert(row.number);
            self.warn(WarningCode::RepeatedHeader, row, || {
                "looks like the header of a second table, and was kept as data; set `skip_rows` or `skip_footer` to read one table".into()
            });
        }
        Ok(false)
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
        let (value, message) = (Some(clip(value, Reject::VALUE_LENGTH)), clip(&message, REASON_LENGTH));
        self.rejects.push(Reject { row: row.number, column: None, value, code, message, member: None });
    }

    /// `last_row` is the one that `skip_footer` counts from, unless a preview has stopped before it.
    pub fn warnings(&self, last_row: Option<u32>, columns: &Columns, rules: &Rules) -> Warnings {
        let mut warnings = Warnings::default();
        for mut warning in self.warnings.iter().cloned() {
            warning.count = warning.count.max(self.repeats.get(warning.code as usize).copied().unwrap_or(0));
            warning.remedies.extend(self.remedies(warning.code, last_row));
            warnings.add(warning);
        }
        // A delimiter at the end of every row is a habit, not damage.
        if let Some(row) = self.long_rows.first_row().filter(|_| self.long_rows.count < self.rows_read) {
            let message = format!(
                "row {} has more cells than the header; they were empty and were dropped, but check it for a stray delimiter",
                grouped(row.into())
            );
            warnings.add(Warning::new(WarningCode::LongRow, message).at(Some(row), None).times(self.long_rows.count));
        }
        // So is a blank row after every row.
        let may_be_nulls = self.has_one_column(columns, rules) && self.gaps.count + 1 < self.rows_read.max(3);
        if let Some(row) = self.gaps.first_row().filter(|_| may_be_nulls && rules.options.blank_rows.is_none()) {
            let message = format!(
                "row {} is blank and was left out, but in a table of one column it could be a null; set `blank_rows`",
                grouped(row.into())
            );
            let remedies = [("Leave blank rows out", "skip"), ("Read blank rows as null", "keep")];
            let warning = Warning::new(WarningCode::Assumed, message).at(Some(row), None).times(self.gaps.count);
            warnings.add(warning.remedies(remedies.map(|(label, value)| Remedy::new(label, "blank_rows", value))));
        }
        warnings.extend(last_row.and_then(|last_row| self.tail.warning(last_row)));
        warnings
    }

    fn remedies(&self, code: WarningCode, last_row: Option<u32>) -> Vec<Remedy> {
        match (code, self.second_table) {
            (WarningCode::StrayQuote, _) => vec![Remedy::new("Read quotes as plain text", "quote", "none")],
            (WarningCode::RepeatedHeader, Some(row)) => {
                let first = last_row.map(|last| Remedy::new("Read the first table", "skip_footer", last - row + 1));
                first.into_iter().chain([Remedy::new("Read the second table", "skip_rows", row - 1)]).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// A line of only spaces, in a table whose rows have several cells.
fn is_blank_line(chunk: &Chunk<'_>, row: Row, columns: &Columns, rules: &Rules) -> bool {
    row.length == 1 && columns.sources.len() > 1 && !rules.traits.ragged && !chunk.is_filled(row, 0)
}
