//! A table as a sheet of typed cells. A value that a spreadsheet would change is written as text.

use arrow_array::Array;

use super::Book;
use crate::gateway::output::{Encoder, Payload, Rows, SpillBuffer};
use crate::model::column::{Column, Type};
use crate::model::problem::Result;
use crate::model::report::Report;
use crate::model::values::Values;
use crate::value::calendar::NANOS_PER_DAY;

/// A spreadsheet keeps 15 digits of a number, and a time to the millisecond.
const MOST_DIGITS: usize = 15;
const NANOS_PER_MILLISECOND: i128 = 1_000_000;
/// The serial number of 1970-01-01.
const EPOCH: i128 = 25_569;
/// From 1900-03-01, before which spreadsheets disagree, to the end of 9999.
const DATES: std::ops::Range<f64> = 61.0..2_958_466.0;

pub struct XlsxRows {
    kinds: Vec<Type>,
    /// Until the last row. It holds a file open, and thousands of tables may be waiting.
    book: Option<Book>,
    saved: Payload,
}

impl XlsxRows {
    pub fn new(columns: &[Column], spill: SpillBuffer) -> Result<Self> {
        let book = Book::new("Rows", columns.iter().map(|column| (column.name.as_str(), column.kind)), spill)?;
        Ok(Self {
            kinds: columns.iter().map(|column| column.kind).collect(),
            book: Some(book),
            saved: Payload::default(),
        })
    }
}

impl Encoder for XlsxRows {
    fn write(&mut self, batch: &Rows) -> Result {
        let (book, mut scratch) = (self.book.as_mut().expect("no rows come after the last"), Vec::new());
        let columns: Vec<_> =
            batch.arrays.iter().zip(&self.kinds).map(|(array, kind)| Values::of(array, *kind)).collect();
        for row in 0..batch.count {
            book.next_row()?;
            for (column, values) in columns.iter().enumerate().filter(|(column, _)| batch.arrays[*column].is_valid(row))
            {
                scratch.clear();
                values.format(row, &mut scratch);
                let (column, text) = (column as u16, String::from_utf8_lossy(&scratch));
                match (values, as_number(values, row, &text)) {
                    (Values::Bool(values), _) => book.boolean(column, values.value(row))?,
                    (_, Some(number)) => book.number(column, number)?,
                    (_, None) => book.text(column, &text, None)?,
                }
            }
        }
        Ok(())
    }

    fn end_rows(&mut self) -> Result {
        if let Some(book) = self.book.take() {
            self.saved = book.save()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, _: &Report) -> Result<Payload> {
        self.end_rows().map(|()| self.saved)
    }

    fn bytes(&self) -> u64 {
        self.book.as_ref().map_or(self.saved.bytes, |book| book.xml_bytes as u64)
    }
}

/// The number that a spreadsheet keeps for the value, if that loses nothing. `text` is the value as CSV has it.
fn as_number(values: &Values<'_>, row: usize, text: &str) -> Option<f64> {
    let nanos = |count: i64, unit: i64| i128::from(count) * i128::from(unit);
    let days = |nanos: i128| (nanos % NANOS_PER_MILLISECOND == 0).then(|| nanos as f64 / NANOS_PER_DAY as f64);
    let date =
        |since_1970: i128| days(since_1970 + EPOCH * i128::from(NANOS_PER_DAY)).filter(|day| DATES.contains(day));
    match values {
        Values::Float(values) => Some(values[row]).filter(|float| float.is_normal() || *float == 0.0),
        Values::Int(_) | Values::Decimal(..) | Values::WideDecimal(..) => {
            let exact = if text.contains('.') { text.trim_end_matches('0') } else { text };
            let digits = exact.bytes().filter(u8::is_ascii_digit).skip_while(|digit| *digit == b'0').count();
            text.parse().ok().filter(|_| digits <= MOST_DIGITS)
        }
        Values::Date(values) => date(nanos(values[row].into(), NANOS_PER_DAY)),
        Values::Timestamp(values, unit, false) => date(nanos(values[row], *unit)),
        Values::Time(values, unit) | Values::Duration(values, unit) => {
            days(nanos(values[row], *unit)).filter(|days| (0.0..DATES.end).contains(days))
        }
        // A spreadsheet has no time zones.
        Values::Timestamp(.., true) | Values::Bool(_) | Values::Text(_) | Values::Json(_) | Values::Bytes(_) => None,
    }
}
