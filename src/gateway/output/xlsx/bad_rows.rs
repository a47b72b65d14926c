//! The workbook of bad rows: each row whole and as it was written, with its bad cells marked and the reasons beside it.

use std::collections::HashSet;

use rust_xlsxwriter::Format;

use super::{Book, MOST_CHARACTERS, text_format};
use crate::gateway::output::{Payload, ReviewRow, SpillBuffer};
use crate::model::column::Type;
use crate::model::problem::Result;
use crate::model::reject::Reject;
use crate::value::text::clip;

/// They follow the table's own columns, so that the mended sheet can be sent as it is.
const ADDED: [(&str, Type); 2] = [("Row in the file", Type::Int), ("What is wrong", Type::Text)];

pub struct BadRowsBook<'c> {
    book: Book,
    columns: &'c [String],
    marked: Format,
    wrapped: Format,
}

impl<'c> BadRowsBook<'c> {
    pub fn new(columns: &'c [String], spill: SpillBuffer) -> Result<Self> {
        let all: Vec<_> = columns.iter().map(|name| (name.as_str(), Type::Text)).chain(ADDED).collect();
        let mut book = Book::new("Rows to mend", all.into_iter(), spill)?;
        book.sheet().set_column_width(columns.len() as u16 + 1, 90)?;
        // The colours of Excel's own style for a bad value.
        let marked = text_format().set_background_color(0xFFC7CE).set_font_color(0x9C0006);
        Ok(Self { book, columns, marked, wrapped: text_format().set_text_wrap() })
    }

    pub fn add(&mut self, ReviewRow { row, values, rejects }: &ReviewRow) -> Result {
        self.book.next_row()?;
        let bad: HashSet<_> = rejects.iter().map(|reject| reject.column.as_ref()).collect();
        let mut reasons: Vec<_> = rejects.iter().map(reason).collect();
        for (index, name) in self.columns.iter().enumerate() {
            let mut value = values.get(index).and_then(Option::as_deref);
            // Its length may be just what is wrong with it, so that must not cost the customer the whole workbook.
            let is_too_long = value.take_if(|text| text.encode_utf16().count() as u64 > MOST_CHARACTERS).is_some();
            if is_too_long {
                reasons.insert(0, format!("{name}: the value is too long for a spreadsheet, and is left out here"));
            }
            // A reject with no column is about the whole row.
            let format = (is_too_long || bad.contains(&Some(name)) || bad.contains(&None)).then_some(&self.marked);
            if value.is_some() || format.is_some() {
                self.book.text(index as u16, value.unwrap_or_default(), format)?;
            }
        }
        // Excel counts some characters twice.
        let reasons = clip(&reasons.join("\n"), MOST_CHARACTERS as usize / 2);
        self.book.number(self.columns.len() as u16, (*row).into())?;
        self.book.text(self.columns.len() as u16 + 1, &reasons, Some(&self.wrapped))
    }

    pub fn finish(self) -> Result<Payload> {
        self.book.save()
    }
}

fn reason(Reject { column, value, message, .. }: &Reject) -> String {
    match (column, value) {
        (Some(column), _) => format!("{column}: {message}"),
        // The value is one that found no column, so this is its only place.
        (None, Some(value)) if !value.is_empty() => format!("{message} ({value})"),
        (None, _) => message.clone(),
    }
}
