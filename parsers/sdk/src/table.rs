//! Writing rows.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use crate::abi::kind;
use crate::batch::Batch;
use crate::error::clip;
use crate::note::Note;
use crate::{Area, Cell, Column, Output, Result, TextKind};

/// Keeps a note under its size limit.
const AREAS_PER_NOTE: usize = 4096;
const MAX_INNER_BYTES: usize = 768 * 1024;
const LABELS_PER_NOTE: usize = 32;
/// More than a report has room for. Thousands of columns may share one long list, which need not be sent again and again.
const MAX_LABEL_BYTES: usize = 4 << 20;

/// Takes one table's rows, and hands them to rowgate in batches. Dropping it ends the table.
pub struct TableWriter<'o> {
    output: &'o mut Output,
    batch: Batch,
    /// They go ahead of the batch.
    areas: Vec<Area>,
    label_bytes: usize,
}

impl<'o> TableWriter<'o> {
    pub(crate) fn new(output: &'o mut Output) -> Self {
        Self { output, batch: Batch::default(), areas: Vec::new(), label_bytes: 0 }
    }

    /// Adds a column to a table of records, at any time. Rows that are too short for it hold null there.
    pub fn add_column(&mut self, mut column: Column) -> Result {
        // Still over every limit on a name, and within the limit on a note.
        column.name.truncate(column.name.floor_char_boundary(128 * 1024));
        // Without them, rowgate works the inner types out from the cells.
        column.inner.take_if(|inner| serde_json::to_vec(inner).is_ok_and(|json| json.len() > MAX_INNER_BYTES));
        self.output.host.note(Note::Columns { columns: vec![column] })
    }

    /// Says, for the report, what the codes in the column that was added last stand for: `("1", "Agree")`.
    pub fn add_value_labels<'l>(&mut self, labels: impl IntoIterator<Item = (&'l str, &'l str)>) -> Result {
        let mut labels = labels.into_iter().map(|(code, label)| (clip(code), clip(label))).peekable();
        while self.label_bytes < MAX_LABEL_BYTES && labels.peek().is_some() {
            let labels: Vec<_> = labels.by_ref().take(LABELS_PER_NOTE).collect();
            self.label_bytes += labels.iter().map(|(code, label)| code.len() + label.len() + 8).sum::<usize>();
            self.output.host.note(Note::ValueLabels { labels })?;
        }
        Ok(())
    }

    /// Passes on what the format says of some cells of a grid. Call it before the area's first row ends.
    pub fn mark(&mut self, area: Area) -> Result {
        if !self.areas.last_mut().is_some_and(|last| last.extend_by(&area)) {
            self.areas.push(area);
        }
        if self.areas.len() == AREAS_PER_NOTE { self.flush_areas() } else { Ok(()) }
    }

    /// Adds a copy of a cell to the current row.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell<'_>) {
        let batch = &mut self.batch;
        match cell {
            Cell::Null => batch.point(kind::NULL, 0, 0),
            Cell::Uncached => batch.point(kind::UNCACHED, 0, 0),
            Cell::Gap(0) => {}
            Cell::Gap(1) => batch.point(kind::NULL, 0, 0),
            Cell::Gap(count) => batch.copy(kind::GAP, &count.to_le_bytes()),
            Cell::Raw(text) => batch.copy(kind::RAW, text.as_bytes()),
            Cell::String(text) => batch.copy(kind::STRING, text.as_bytes()),
            Cell::Number(text) => batch.copy(kind::NUMBER, text.as_bytes()),
            Cell::Error(text) => batch.copy(kind::ERROR, text.as_bytes()),
            Cell::Decimal(text) => batch.copy(kind::DECIMAL, text.as_bytes()),
            Cell::Json(text) => batch.copy(kind::JSON, text.as_bytes()),
            Cell::Bytes(bytes) => batch.copy(kind::BYTES, bytes),
            Cell::Bool(value) => batch.copy(kind::BOOL, &[u8::from(value)]),
            Cell::Int(value) => batch.copy(kind::INT, &value.to_le_bytes()),
            Cell::Float(value) => batch.copy(kind::FLOAT, &value.to_le_bytes()),
            Cell::Date(days) => batch.copy(kind::DATE, &days.to_le_bytes()),
            Cell::Time(nanos) => batch.copy(kind::TIME, &nanos.to_le_bytes()),
            Cell::Timestamp(nanos) => batch.copy(kind::TIMESTAMP, &nanos.to_le_bytes()),
            Cell::TimestampTz(nanos) => batch.copy(kind::TIMESTAMPTZ, &nanos.to_le_bytes()),
            Cell::Duration(nanos) => batch.copy(kind::DURATION, &nanos.to_le_bytes()),
        }
    }

    /// Adds a copy of text that is held as bytes. rowgate fails the job if they are not UTF-8.
    #[inline(always)]
    pub fn push_text(&mut self, kind: TextKind, text: &[u8]) {
        self.batch.copy(kind as u32, text);
    }

    /// Ends the current row. `number` is the row as the file's author sees it: from 1, rising, with gaps for empty rows.
    #[inline(always)]
    pub fn end_row(&mut self, number: u32) -> Result {
        self.batch.end_row(number);
        if self.batch.is_full() { self.flush() } else { Ok(()) }
    }

    /// Forgets the cells of the current row.
    pub fn discard_row(&mut self) {
        self.batch.discard_row();
    }

    /// Reports the current row as unreadable, with the reason and the text at fault.
    /// It refuses the file, or becomes a reject if the uploader asked to skip bad rows.
    pub fn bad_row(&mut self, number: u32, reason: impl fmt::Display, text: &str) -> Result {
        self.discard_row();
        self.batch.copy(kind::BAD_ROW, clip(reason).as_bytes());
        self.push(Cell::Raw(&text[..text.floor_char_boundary(400)]));
        self.end_row(number)
    }

    /// For speed: lets cells point at text that outlives the [`Lender`], where [`push`](Self::push) would copy it.
    /// Start and drop it between rows; an unfinished row is forgotten.
    pub fn lender<'text>(&mut self) -> Lender<'_, 'o, 'text> {
        Lender { table: self, text: PhantomData }
    }

    /// The output, for warnings and guesses while the table is open.
    pub fn output(&mut self) -> &mut Output {
        self.output
    }

    #[inline(never)]
    fn flush(&mut self) -> Result {
        self.batch.discard_row();
        let mut sent = self.flush_areas();
        if sent.is_ok() && !self.batch.rows.is_empty() {
            sent = self.output.host.rows(&self.batch);
        }
        self.batch.clear();
        sent
    }

    fn flush_areas(&mut self) -> Result {
        let areas = std::mem::take(&mut self.areas);
        if areas.is_empty() { Ok(()) } else { self.output.host.note(Note::Areas { areas }) }
    }
}

impl Drop for TableWriter<'_> {
    fn drop(&mut self) {
        // The only error is "stop", which rowgate repeats at every later call.
        let _ = self.flush();
    }
}

/// A [`TableWriter`] whose cells may point at text in place.
pub struct Lender<'t, 'o, 'text> {
    table: &'t mut TableWriter<'o>,
    /// Invariant, so that the compiler cannot shorten the loan.
    text: PhantomData<&'text mut &'text [u8]>,
}

impl<'text> Lender<'_, '_, 'text> {
    /// Adds a cell to the current row without copying it. rowgate fails the job if `text` is not UTF-8.
    #[inline(always)]
    pub fn lend(&mut self, kind: TextKind, text: &'text [u8]) {
        self.table.batch.borrow(kind as u32, text);
    }

    /// The same for an `i64` that is held as little-endian bytes.
    #[inline(always)]
    pub fn lend_int(&mut self, bytes: &'text [u8; 8]) {
        self.table.batch.borrow(kind::INT, bytes);
    }

    /// The same for an `f64`.
    #[inline(always)]
    pub fn lend_float(&mut self, bytes: &'text [u8; 8]) {
        self.table.batch.borrow(kind::FLOAT, bytes);
    }

    /// Adds whole rows at once, numbered from `first_number`: the fastest way. Each span is a cell's start and length
    /// in `text`, and `cell_counts` says how many of them each row takes.
    pub fn lend_rows(
        &mut self,
        kind: TextKind,
        text: &'text [u8],
        spans: &[[u32; 2]],
        first_number: u32,
        cell_counts: &[u32],
    ) -> Result {
        let batch = &mut self.table.batch;
        batch.discard_row();
        batch.borrow_spans(kind as u32, text, spans);
        batch.end_rows(first_number, cell_counts);
        if batch.is_full() { self.table.flush() } else { Ok(()) }
    }

    /// Hands over the finished rows now, to learn whether rowgate wants more.
    pub fn finish(self) -> Result {
        self.table.flush()
    }
}

impl<'o> Deref for Lender<'_, 'o, '_> {
    type Target = TableWriter<'o>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.table
    }
}

impl DerefMut for Lender<'_, '_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.table
    }
}

impl Drop for Lender<'_, '_, '_> {
    fn drop(&mut self) {
        // As for the table itself.
        let _ = self.table.flush();
    }
}
