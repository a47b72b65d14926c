//! JSON and NDJSON.

use arrow_array::Array;

use super::values::Values;
use super::{Encoder, Held, Payload};
use crate::problem::Result;
use crate::report::Report;
use crate::rows::{Batch, Column};

pub struct JsonRows {
    columns: Vec<Column>,
    /// What goes before each column's value, escaped once: `{"id":` or `,"name":`.
    keys: Vec<Vec<u8>>,
    /// Whether the rows end a JSON document that starts with the report.
    is_document: bool,
    has_rows: bool,
    held: Held,
}

impl JsonRows {
    pub fn document(columns: &[Column], held: Held) -> Self {
        Self { is_document: true, ..Self::lines(columns, held) }
    }

    pub fn lines(columns: &[Column], held: Held) -> Self {
        let key = |(index, column): (usize, &Column)| {
            let mut key = vec![if index == 0 { b'{' } else { b',' }];
            string(&mut key, &column.name);
            key.push(b':');
            key
        };
        let keys = columns.iter().enumerate().map(key).collect();
        Self { columns: columns.into(), keys, is_document: false, has_rows: false, held }
    }
}

impl Encoder for JsonRows {
    fn write(&mut self, batch: &Batch) -> Result {
        let columns = batch.arrays.iter().zip(&self.columns).zip(&self.keys);
        let columns: Vec<_> = columns
            .map(|((array, column), key)| (key, array.nulls(), Values::of(array, column.kind), column.big_ints))
            .collect();
        for row in 0..batch.rows() {
            if self.is_document {
                self.held.buffer.extend_from_slice(if self.has_rows { b",\n" } else { b"\n" });
            }
            self.has_rows = true;
            for (key, nulls, values, big_ints) in &columns {
                let out = &mut self.held.buffer;
                out.extend_from_slice(key);
                match values {
                    _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => out.extend_from_slice(b"null"),
                    Values::Text(texts) => string(out, texts.value(row)),
                    Values::Int(_) if !big_ints => values.spell(row, out),
                    Values::Float(floats) if floats[row].is_finite() => values.spell(row, out),
                    Values::Bool(_) | Values::Json(_) => values.spell(row, out),
                    _ => {
                        out.push(b'"');
                        values.spell(row, out);
                        out.push(b'"');
                    }
                }
                self.held.settle()?;
            }
            let end: &[u8] = if columns.is_empty() { b"{}\n" } else { b"}\n" };
            self.held.buffer.extend_from_slice(&end[..end.len() - usize::from(self.is_document)]);
            self.held.settle()?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, report: &Report) -> Result<Payload> {
        let mut head = Vec::new();
        if self.is_document {
            head = report.to_json().into_bytes();
            head.pop();
            head.extend_from_slice(b",\"rows\":[");
            self.held.buffer.extend_from_slice(b"]}\n");
        }
        self.held.finish(head, |head, length| head.resize(length, b' '))
    }

    fn bytes(&self) -> u64 {
        self.held.bytes()
    }
}

fn string(out: &mut Vec<u8>, text: &str) {
    serde_json::to_writer(out, text).expect("writing to memory cannot fail");
}
