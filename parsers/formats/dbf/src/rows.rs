//! Records, turned into rows.

use std::borrow::Cow;

use rowgate_sdk::{Cell, Column, Options, Output, Result, Table, TableWriter, TextKind, Warning, WarningCode};
use rowgate_values::padding::unpadded;

use crate::code_page::CodePage;
use crate::field::{Field, Kind};
use crate::header::Header;
use crate::{text, value};

/// What can be wrong with a cell. Each is warned of once for a column.
#[derive(Clone, Copy)]
enum Flaw {
    Memo,
    NotOfItsType,
    CutCharacter,
    NotInCodePage,
    LostMark,
}

pub fn write(header: &Header, options: &Options, output: &mut Output) -> Result {
    let code_page = options.encoding.as_deref().map(CodePage::named).transpose()?;
    let mut table = Table::records("dbf");
    if options.preview.is_some() {
        // The header's count includes the deleted records.
        let live = |block: Vec<u8>| block.iter().step_by(header.record_length).filter(|mark| **mark != b'*').count();
        table = table.row_count(header.blocks().map(|block| live(block) as u64).sum());
    }
    let (table, warned) = (output.table(table)?, vec![0; header.fields.len()]);
    let mut rows = Rows { header, table, code_page, warned, number: 0, has_marks: false, spelling: String::new() };
    rows.declare()?;
    for block in header.blocks() {
        block.chunks_exact(header.record_length).try_for_each(|record| rows.push_record(record))?;
    }
    Ok(())
}

struct Rows<'a> {
    header: &'a Header,
    table: TableWriter<'a>,
    /// Unless it was given, it is settled by the first text that needs it.
    code_page: Option<CodePage>,
    /// For each column, a bit for each [`Flaw`].
    warned: Vec<u8>,
    /// The record's number, as dBase shows it.
    number: u32,
    /// Whether some record so far was marked as live.
    has_marks: bool,
    spelling: String,
}

impl Rows<'_> {
    fn declare(&mut self) -> Result {
        let Header { fields, slack, record_count, .. } = self.header;
        for (at, field) in fields.iter().enumerate() {
            let name = match self.decode(&field.name, true, at)? {
                Some(name) => name.into_owned(),
                None => field.name.escape_ascii().to_string(),
            };
            self.table.add_column(Column::new(name).of_type(field.kind.column_type()))?;
        }
        if *slack > 0 {
            let message =
                format_args!("the last {slack} bytes of each record are in no field, and were taken as padding");
            self.table.output().warn(Warning::new(WarningCode::Assumed, message))?;
        }
        if self.header.has_uncounted_records() {
            let message = format_args!(
                "more records seem to follow the {record_count} that the header counts, and were not read; export the \
                 table again"
            );
            self.table.output().warn(Warning::new(WarningCode::SkippedRows, message))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn push_record(&mut self, record: &[u8]) -> Result {
        self.number += 1;
        match record[0] {
            b' ' => self.has_marks = true,
            b'*' => return Ok(()),
            // Some writers leave the mark unset. A record of nothing but zeros was never written, or was wiped.
            0 if record.iter().any(|byte| *byte != 0) => {
                if self.has_marks {
                    self.warn_once(Flaw::LostMark, 0)?;
                }
            }
            _ => {
                let text = record[..record.len().min(60)].escape_ascii().to_string();
                return self.table.bad_row(
                    self.number,
                    "the record is damaged: it is marked neither live nor deleted",
                    &text,
                );
            }
        }
        for (at, field) in self.header.fields.iter().enumerate() {
            match field.bytes(record) {
                None => self.table.push(Cell::Null),
                Some(bytes) => self.push_value(field, bytes, at)?,
            }
        }
        self.table.end_row(self.number)
    }

    #[inline(always)]
    fn push_value(&mut self, field: &Field, bytes: &[u8], at: usize) -> Result {
        if field.kind.is_text() {
            return self.push_text(bytes, bytes.len() == field.length(), at);
        }
        if field.kind == Kind::Memo {
            self.table.push(Cell::Null);
            let blank: &[u8] = if bytes.len() == 4 { b"\0" } else { b"\0 0" };
            let is_empty = bytes == b"    " || bytes.iter().all(|byte| blank.contains(byte));
            return if is_empty { Ok(()) } else { self.warn_once(Flaw::Memo, at) };
        }
        match (value::read(field.kind, bytes, &mut self.spelling), field.kind) {
            (Some(cell), _) => self.table.push(cell),
            (None, kind) => {
                if matches!(kind, Kind::DateTime | Kind::SortableTimestamp) {
                    self.table.push(Cell::Bytes(bytes));
                } else {
                    self.push_text(unpadded(bytes).trim_ascii_start(), false, at)?;
                }
                self.warn_once(Flaw::NotOfItsType, at)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn push_text(&mut self, text: &[u8], is_full: bool, at: usize) -> Result {
        if text.is_ascii() {
            self.table.push_text(TextKind::String, text);
        } else {
            let decoded = self.decode(text, is_full, at)?;
            self.table.push(decoded.as_deref().map_or(Cell::Bytes(text), Cell::String));
        }
        Ok(())
    }

    /// Writers cut text to its field's length in bytes, so one that `is_full` may end with part of a character.
    fn decode<'t>(&mut self, text: &'t [u8], is_full: bool, at: usize) -> Result<Option<Cow<'t, str>>> {
        let code_page = match self.code_page {
            Some(settled) => settled,
            None if text.is_ascii() => CodePage::UTF_8,
            None => *self.code_page.insert(text::settle(self.header, self.table.output())?),
        };
        if let Some(decoded) = code_page.decode(text) {
            return Ok(Some(decoded));
        }
        let start = if is_full { code_page.decode_cut(text) } else { None };
        self.warn_once(if start.is_some() { Flaw::CutCharacter } else { Flaw::NotInCodePage }, at)?;
        Ok(start.map(Cow::Owned))
    }

    fn warn_once(&mut self, flaw: Flaw, at: usize) -> Result {
        if self.warned[at] & 1 << flaw as u8 != 0 {
            return Ok(());
        }
        self.warned[at] |= 1 << flaw as u8;
        let message = match flaw {
            Flaw::Memo => {
                "the field is a memo, whose values are in a separate .dbt or .fpt file, so they are null here; to keep \
                 them, export the table as CSV"
            }
            Flaw::LostMark => "unlike those above it, the record starts with a zero, so its values may have been wiped",
            Flaw::NotOfItsType => "a value is not of its field's type, and was kept as it is stored",
            Flaw::CutCharacter => "text was cut off in the middle of its last character, which is left out",
            Flaw::NotInCodePage => "text that is not in the table's code page is given as its bytes; set `encoding`",
        };
        let warning = Warning::new(WarningCode::BadCell, message).at_column(at as u32 + 1);
        // Before the first record, it is about the field's name.
        self.table.output().warn(if self.number == 0 { warning } else { warning.at_row(self.number) })
    }
}
