//! Lists, structs and maps as JSON text, for whatever takes only text.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Float32Type;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use super::{Encoder, Payload, Rows, json_string};
use crate::model::column::{Column, Type};
use crate::model::nested::Nested;
use crate::model::problem::Result;
use crate::model::report::Report;
use crate::model::values::Values;

/// Rows are passed on once their text has reached this.
const TEXT_BYTES_AT_ONCE: usize = 1 << 20;

/// Stands before an encoder that knows json only as text.
pub struct AsText {
    nested: Vec<Option<Nested>>,
    encoder: Box<dyn Encoder>,
}

impl AsText {
    pub fn before(encoder: Box<dyn Encoder>, columns: &[Column]) -> Box<dyn Encoder> {
        if columns.iter().all(|column| column.nested.is_none()) {
            return encoder;
        }
        Box::new(Self { nested: columns.iter().map(|column| column.nested.clone()).collect(), encoder })
    }
}

impl Encoder for AsText {
    fn write(&mut self, batch: &Rows) -> Result {
        let columns: Vec<_> = self.nested.iter().map(Option::as_ref).zip(&batch.arrays).collect();
        as_text(&columns, batch.count, |rows| self.encoder.write(&rows))
    }

    fn end_rows(&mut self) -> Result {
        self.encoder.end_rows()
    }

    fn finish(self: Box<Self>, report: &Report) -> Result<Payload> {
        self.encoder.finish(report)
    }

    fn bytes(&self) -> u64 {
        self.encoder.bytes()
    }
}

/// Gives `take` the `count` rows of some columns, a few at a time, with those that are nested as text.
pub fn as_text(columns: &[(Option<&Nested>, &ArrayRef)], count: usize, mut take: impl FnMut(Rows) -> Result) -> Result {
    let spellers = columns.iter().map(|(nested, array)| nested.map(|nested| Speller::new(nested, array)));
    let mut spelt: Vec<_> = spellers.map(|speller| Some((speller?, StringBuilder::with_capacity(0, 0)))).collect();
    let (mut start, mut bytes, mut text) = (0, 0, Vec::new());
    for row in 0..count {
        for (speller, texts) in spelt.iter_mut().flatten() {
            text.clear();
            speller.spell(row, &mut text);
            bytes += text.len();
            texts.append_option(str::from_utf8(&text).ok().filter(|_| !speller.is_null(row)));
        }
        if bytes >= TEXT_BYTES_AT_ONCE || row + 1 == count {
            let arrays = columns.iter().zip(&mut spelt).map(|((_, array), spelt)| match spelt {
                Some((_, texts)) => Arc::new(texts.finish()),
                None => array.slice(start, row + 1 - start),
            });
            take(Rows { count: row + 1 - start, arrays: arrays.collect() })?;
            (start, bytes) = (row + 1, 0);
        }
    }
    Ok(())
}

struct Speller<'a> {
    nulls: Option<&'a NullBuffer>,
    parts: Parts<'a>,
}

enum Parts<'a> {
    Plain(Values<'a>),
    Float32(&'a [f32]),
    List(&'a [i32], Box<Speller<'a>>),
    /// Each field with its key, such as `"city":`.
    Struct(Vec<(Vec<u8>, Speller<'a>)>),
    Map {
        offsets: &'a [i32],
        parts: Box<[Speller<'a>; 2]>,
        is_object: bool,
    },
}

impl<'a> Speller<'a> {
    fn new(nested: &Nested, array: &'a ArrayRef) -> Self {
        let parts = match nested {
            Nested::Plain(kind) => Parts::Plain(Values::of(array, *kind)),
            Nested::Float32 => Parts::Float32(array.as_primitive::<Float32Type>().values()),
            Nested::List(item) => {
                let list = array.as_list::<i32>();
                Parts::List(list.value_offsets(), Self::new(item, list.values()).into())
            }
            Nested::Struct(fields) => {
                let field = |((name, field), array): (&(String, Nested), _)| {
                    let mut key = Vec::new();
                    quote(&mut key, |out| json_string::escape(out, name.as_bytes()));
                    key.push(b':');
                    (key, Self::new(field, array))
                };
                Parts::Struct(fields.iter().zip(array.as_struct().columns()).map(field).collect())
            }
            Nested::Map(types) => {
                let map = array.as_map();
                let parts = [Self::new(&types[0], map.keys()), Self::new(&types[1], map.values())].into();
                Parts::Map { offsets: map.value_offsets(), parts, is_object: types[0] == Nested::Plain(Type::Text) }
            }
        };
        Self { nulls: array.nulls(), parts }
    }

    fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    fn spell(&self, row: usize, out: &mut Vec<u8>) {
        let items = |offsets: &[i32]| offsets[row] as usize..offsets[row + 1] as usize;
        match &self.parts {
            _ if self.is_null(row) => out.extend_from_slice(b"null"),
            Parts::Plain(Values::Text(texts)) => {
                quote(out, |out| json_string::escape(out, texts.value(row).as_bytes()))
            }
            Parts::Plain(values @ Values::Float(floats)) if floats[row].is_finite() => values.format(row, out),
            Parts::Plain(values @ (Values::Bool(_) | Values::Int(_) | Values::Json(_))) => values.format(row, out),
            Parts::Plain(values) => quote(out, |out| values.format(row, out)),
            Parts::Float32(floats) if floats[row].is_finite() => {
                out.extend_from_slice(zmij::Buffer::new().format_finite(floats[row]).as_bytes());
            }
            Parts::Float32(floats) => quote(out, |out| crate::value::format::float(out, floats[row].into())),
            Parts::List(offsets, item) => enclose(out, *b"[]", items(offsets), |out, index| item.spell(index, out)),
            Parts::Struct(fields) => enclose(out, *b"{}", fields.iter(), |out, (key, field)| {
                out.extend_from_slice(key);
                field.spell(row, out);
            }),
            Parts::Map { offsets, parts, is_object } => {
                let (brackets, [before, between, after]) =
                    if *is_object { (*b"{}", ["", ":", ""]) } else { (*b"[]", [r#"{"key":"#, r#","value":"#, "}"]) };
                enclose(out, brackets, items(offsets), |out, entry| {
                    out.extend_from_slice(before.as_bytes());
                    parts[0].spell(entry, out);
                    out.extend_from_slice(between.as_bytes());
                    parts[1].spell(entry, out);
                    out.extend_from_slice(after.as_bytes());
                });
            }
        }
    }
}

fn quote(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    write(out);
    out.push(b'"');
}

fn enclose<T>(
    out: &mut Vec<u8>,
    [open, close]: [u8; 2],
    items: impl Iterator<Item = T>,
    write: impl Fn(&mut Vec<u8>, T),
) {
    out.push(open);
    for (index, item) in items.enumerate() {
        out.extend((index > 0).then_some(b','));
        write(out, item);
    }
    out.push(close);
}
