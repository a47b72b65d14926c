//! Sending records to rowgate, with each field left where it lies.

use rowgate_sdk::{Lender, Result, TableWriter, Text};

use crate::dialect::Dialect;
use crate::source::Source;
use crate::tokeniser::{Quoting, Sink};

pub fn write(source: &Source, dialect: Dialect, table: &mut TableWriter<'_>) -> Result {
    source.read(dialect, usize::MAX, |tokeniser, text, is_last| {
        let mut rows = table.lender();
        let used = tokeniser.split(text, is_last, &mut rows)?;
        rows.finish().map(|()| used)
    })
}

#[inline(always)]
fn kind(quoting: Quoting) -> Text {
    if quoting == Quoting::Stray { Text::StrayQuote } else { Text::Raw }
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
