//! Sending records to rowgate, with each field left where it lies.

use rowgate_sdk::{Lender, Result, TableWriter, TextKind};

use crate::dialect::Dialect;
use crate::doubt::{self, Rival};
use crate::index::{Index, Records};
use crate::reading::Reading;
use crate::source::Source;
use crate::swallow::Watch;
use crate::tokeniser::{Quoting, Sink};

pub fn write(
    source: &Source,
    dialect: Dialect,
    watch: Watch,
    is_one_column: bool,
    table: &mut TableWriter<'_>,
) -> Result {
    let may_have_nulls = is_one_column && source.clues.has_quotes();
    // On a small file, setting up the index would cost more than it saves. Nor can it tell `""` from a blank line.
    let mut index =
        if source.size() >= source.block_bytes as u64 / 4 && !may_have_nulls { Index::new(dialect) } else { None };
    let mut tokeniser = source.tokeniser(dialect);
    tokeniser.watch = watch;
    // Watching the rows as they are sent takes no further pass. The warning goes ahead of them, as rowgate hears
    // nothing once a preview is full.
    let mut has_warned = false;
    let mut warn_of_swallowed_rows = |watch: &Watch, table: &mut TableWriter<'_>| match watch.first {
        Some(row) if !std::mem::replace(&mut has_warned, true) => {
            let unquoted = Rival::with_quote(dialect, None, row);
            doubt::report(source, &Reading::Delimited(dialect), &[unquoted], table.output())
        }
        _ => Ok(()),
    };
    source.read(&mut tokeniser, usize::MAX, |tokeniser, text, is_last| {
        let mut rows = table.lender();
        let mut used = 0;
        while let Some(index) = &mut index {
            index.notes_line_breaks = tokeniser.watch.is_on();
            let Some(regular) = index.records(&text[used..]) else { break };
            let first = tokeniser.count_rows(regular.cell_counts.len())?;
            inspect_multi_line(&regular, &text[used..], first, &mut tokeniser.watch);
            warn_of_swallowed_rows(&tokeniser.watch, &mut rows)?;
            rows.lend_rows(TextKind::Raw, &text[used..], regular.spans, first, regular.cell_counts)?;
            used += regular.bytes;
        }
        used += match may_have_nulls {
            true => tokeniser.split(&text[used..], is_last, &mut OneColumn(&mut rows))?,
            false => tokeniser.split(&text[used..], is_last, &mut rows)?,
        };
        warn_of_swallowed_rows(&tokeniser.watch, &mut rows)?;
        rows.finish()?;
        Ok(used)
    })
}

fn inspect_multi_line(records: &Records<'_>, text: &[u8], first_row: u32, watch: &mut Watch) {
    let (mut row, mut fields_before) = (0, 0);
    for &field in records.multi_line {
        let Some(&[start, length]) = records.spans.get(field as usize) else { break };
        while fields_before + records.cell_counts[row] <= field {
            fields_before += records.cell_counts[row];
            row += 1;
        }
        watch.inspect(text, start as usize - 1, (start + length) as usize, first_row + row as u32);
    }
}

#[inline(always)]
fn kind(quoting: Quoting) -> TextKind {
    if matches!(quoting, Quoting::Stray | Quoting::Misquoted) { TextKind::StrayQuote } else { TextKind::Raw }
}

impl<'t> Sink<'t> for Lender<'_, '_, 't> {
    #[inline(always)]
    fn field(&mut self, text: &'t [u8], quoting: Quoting) {
        self.lend(kind(quoting), text);
    }

    fn rewritten_field(&mut self, text: &[u8], quoting: Quoting) {
        self.push_text(kind(quoting), text);
    }

    #[inline(always)]
    fn end_row(&mut self, number: u32) -> Result {
        TableWriter::end_row(self, number)
    }

    fn abandon_row(&mut self) {
        self.discard_row();
    }

    fn unclosed_quote(&mut self, number: u32, text: &[u8]) -> Result {
        let reason =
            "a quote is opened and never closed; close it, or set `quote` to none if quotes never enclose values";
        self.bad_row(number, reason, &String::from_utf8_lossy(&text[..text.len().min(500)]))
    }
}

/// Sends `""` as an empty string, which rowgate keeps as a null where it would pass over a blank line.
struct OneColumn<'s, S>(&'s mut S);

impl<'t> Sink<'t> for OneColumn<'_, Lender<'_, '_, 't>> {
    fn field(&mut self, text: &'t [u8], quoting: Quoting) {
        if text.is_empty() && quoting == Quoting::Quoted {
            return self.0.lend(TextKind::String, text);
        }
        self.0.field(text, quoting);
    }

    fn rewritten_field(&mut self, text: &[u8], quoting: Quoting) {
        self.0.rewritten_field(text, quoting);
    }

    fn end_row(&mut self, number: u32) -> Result {
        Sink::end_row(self.0, number)
    }

    fn abandon_row(&mut self) {
        self.0.abandon_row();
    }

    fn unclosed_quote(&mut self, number: u32, text: &[u8]) -> Result {
        self.0.unclosed_quote(number, text)
    }
}
