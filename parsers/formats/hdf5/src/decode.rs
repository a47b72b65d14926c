//! An element's bytes as a cell, or as JSON if it is nested.

use rowgate_dates::NANOS_PER_SECOND;
use rowgate_sdk::{Cell, ColumnType, Inner, Result};
use rowgate_text::Encoding;
use rowgate_values::{format, json, records};

use crate::damaged;
use crate::format::datatype::{Class, Clock, Datatype, Padding};
use crate::format::global_heap::GlobalHeap;
use crate::format::number::Float;
use crate::plan::{Column, Missing, Plan};

/// NumPy's "not a time".
const NAT: i128 = i64::MIN as i128;

pub struct Decoder<'a> {
    pub heap: GlobalHeap<'a>,
    /// What was wrong with a value that was decoded since this was last taken.
    pub doubt: Option<Doubt>,
    plan: &'a Plan<'a>,
    scratch: String,
    json: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    /// A float has more digits than a double.
    Rounded,
    /// Text that is marked as ASCII is not even UTF-8, and was read as windows-1252.
    Guessed,
    /// Text is not in the encoding that was stated for it, and has no value.
    Undecodable,
}

impl<'a> Decoder<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        Self { heap: GlobalHeap::new(plan.file), doubt: None, plan, scratch: String::new(), json: String::new() }
    }

    pub fn declare(&self, column: &Column) -> rowgate_sdk::Column {
        let datatype = &column.categories.as_ref().map_or(column, |categories| &categories.column).datatype;
        self.declare_part(&column.name, datatype)
    }

    fn declare_part(&self, name: &str, datatype: &Datatype) -> rowgate_sdk::Column {
        let part = |name: &str, datatype: &Datatype| match datatype.class {
            Class::Float { layout: Float::SINGLE, .. } => rowgate_sdk::Column::new(name).of_type(ColumnType::Float32),
            _ => self.declare_part(name, datatype),
        };
        let column = rowgate_sdk::Column::new(name);
        match &datatype.class {
            Class::Array(item) | Class::List(item) if self.plan.options.inner_types => {
                column.holding(Inner::List(part("", item)))
            }
            Class::Compound(members) if self.plan.options.inner_types => {
                column.holding(Inner::Struct(members.iter().map(|it| part(&it.name, &it.datatype)).collect()))
            }
            _ => column.of_type(self.type_of(datatype)),
        }
    }

    fn type_of(&self, datatype: &Datatype) -> ColumnType {
        match datatype.class {
            Class::Bool(_) => ColumnType::Bool,
            Class::Bits(_) if self.plan.is_pytables && datatype.size == 1 => ColumnType::Bool,
            Class::Enum(..) if self.plan.options.labels => ColumnType::Text,
            Class::Int(_) | Class::Bits(_) | Class::Enum(..) => ColumnType::Int,
            Class::Float { .. } => ColumnType::Float,
            Class::Time(_, Clock::Timestamp { is_utc: false, .. }) => ColumnType::Timestamp,
            Class::Time(_, Clock::Timestamp { .. } | Clock::Timeval) => ColumnType::TimestampTz,
            Class::Time(_, Clock::Duration { .. }) => ColumnType::Duration,
            Class::Time(_, Clock::Date { .. }) => ColumnType::Date,
            Class::Text { .. } | Class::HeapText { .. } | Class::CodePoints(_) => ColumnType::Text,
            Class::Opaque | Class::Unread(_) => ColumnType::Bytes,
            Class::Compound(_) | Class::Array(_) | Class::List(_) => ColumnType::Json,
        }
    }

    /// The value of `column` in a row of its source.
    pub fn cell<'c>(&'c mut self, column: &'c Column, row: &'c [u8]) -> Result<Cell<'c>> {
        let (datatype, bytes) = (&*column.datatype, column.bytes_in(row));
        if let (Some(categories), Class::Int(int)) = (&column.categories, &datatype.class) {
            let Ok(code) = usize::try_from(int.get(bytes).min(i32::MAX.into())) else { return Ok(Cell::Null) };
            self.plan.file.count_unpacked(categories.column.datatype.size as u64)?;
            let row = categories.rows.chunks_exact(categories.row_bytes).nth(code);
            return self.cell(&categories.column, row.ok_or_else(|| damaged("a code is of no category"))?);
        }
        if matches!(datatype.class, Class::Compound(_) | Class::Array(_) | Class::List(_)) {
            let mut text = std::mem::take(&mut self.json);
            text.clear();
            self.nested(datatype, bytes, &mut text)?;
            self.json = text;
            return Ok(Cell::Json(&self.json));
        }
        Ok(match (self.scalar(datatype, bytes)?, &column.missing) {
            (Cell::Float(value), Missing::NaN) if value.is_nan() => Cell::Null,
            (Cell::String(text), Missing::Text(mark)) if *text == **mark => Cell::Null,
            (cell, _) => cell,
        })
    }

    fn nested(&mut self, datatype: &Datatype, bytes: &[u8], out: &mut String) -> Result {
        records::check_length(out, &self.plan.file.limits)?;
        match &datatype.class {
            Class::Compound(members) => {
                out.push('{');
                for (index, member) in members.iter().enumerate() {
                    out.push_str(if index > 0 { "," } else { "" });
                    format::json_string(out, &member.name);
                    out.push(':');
                    self.nested(&member.datatype, &bytes[member.offset..][..member.datatype.size], out)?;
                }
                out.push('}');
            }
            Class::Array(item) => self.items(item, bytes, out)?,
            Class::List(item) => {
                let items = self.heap.items(bytes, item.size)?.to_vec();
                self.items(item, &items, out)?;
            }
            _ => json::push(out, self.scalar(datatype, bytes)?),
        }
        Ok(())
    }

    fn items(&mut self, item: &Datatype, items: &[u8], out: &mut String) -> Result {
        out.push('[');
        for (index, bytes) in items.chunks_exact(item.size).enumerate() {
            out.push_str(if index > 0 { "," } else { "" });
            self.nested(item, bytes, out)?;
        }
        out.push(']');
        Ok(())
    }

    fn scalar<'c>(&'c mut self, datatype: &'c Datatype, bytes: &'c [u8]) -> Result<Cell<'c>> {
        let Self { heap, doubt, plan, scratch, .. } = self;
        scratch.clear();
        Ok(match &datatype.class {
            Class::Bits(int) if plan.is_pytables && datatype.size == 1 => Cell::Bool(int.get(bytes) != 0),
            Class::Bool(int) => Cell::Bool(int.get(bytes) != 0),
            Class::Enum(int, labels) if plan.options.labels => match labels.get(&int.get(bytes)) {
                Some(label) => Cell::String(label),
                None => Cell::String(digits(int.get(bytes), scratch)),
            },
            Class::Int(int) | Class::Bits(int) | Class::Enum(int, _) => {
                let value = int.get(bytes);
                i64::try_from(value).map_or_else(|_| Cell::Number(digits(value, scratch)), Cell::Int)
            }
            Class::Float { layout, is_big_endian } => {
                let (value, is_rounded) = layout.get(bytes, *is_big_endian);
                *doubt = doubt.or(is_rounded.then_some(Doubt::Rounded));
                Cell::Float(value)
            }
            Class::Time(int, clock) => time(int.get(bytes), *clock)?,
            Class::Text { padding, is_utf8 } => {
                text(unpadded(bytes, *padding), *is_utf8, plan.encoding, scratch, doubt)
            }
            Class::HeapText { is_utf8 } => text(heap.items(bytes, 1)?, *is_utf8, plan.encoding, scratch, doubt),
            Class::CodePoints(int) => {
                for code in heap.items(bytes, 4)?.as_chunks::<4>().0 {
                    match char::from_u32(int.get(code) as u32) {
                        Some(character) => scratch.push(character),
                        None => *doubt = Some(Doubt::Undecodable),
                    }
                }
                Cell::String(scratch)
            }
            _ => Cell::Bytes(bytes),
        })
    }
}

#[inline]
pub fn unpadded(mut bytes: &[u8], padding: Padding) -> &[u8] {
    let space = match padding {
        Padding::EndsAtNul => return &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())],
        Padding::Nuls => 0,
        Padding::Spaces => b' ',
    };
    while let Some((front, word)) = bytes.split_last_chunk()
        && u64::from_le_bytes(*word) == 0
    {
        bytes = front;
    }
    &bytes[..bytes.iter().rposition(|byte| *byte != 0 && *byte != space).map_or(0, |last| last + 1)]
}

/// Most writers mark all text as ASCII, whatever it is, so UTF-8 is tried first.
fn text<'c>(
    bytes: &'c [u8],
    is_utf8: bool,
    stated: Option<Encoding>,
    scratch: &'c mut String,
    doubt: &mut Option<Doubt>,
) -> Cell<'c> {
    let encoding = match (stated, simdutf8::basic::from_utf8(bytes)) {
        (Some(Encoding::Other(encoding)), _) => Some(encoding),
        (None | Some(Encoding::Utf8), Ok(text)) => return Cell::String(text),
        (None, Err(_)) if !is_utf8 => {
            *doubt = doubt.or(Some(Doubt::Guessed));
            Some(encoding_rs::WINDOWS_1252)
        }
        _ => None,
    };
    match encoding.and_then(|encoding| encoding.decode_without_bom_handling_and_without_replacement(bytes)) {
        Some(text) => scratch.push_str(&text),
        None => *doubt = Some(Doubt::Undecodable),
    }
    Cell::String(scratch)
}

#[inline(always)]
pub fn time(count: i128, clock: Clock) -> Result<Cell<'static>> {
    let nanos = |tick: i64| count * i128::from(tick);
    Ok(match clock {
        _ if count == NAT => Cell::Null,
        Clock::Timestamp { tick, is_utc: false } => Cell::Timestamp(nanos(tick)),
        Clock::Timestamp { tick, is_utc: true } => Cell::TimestampTz(nanos(tick)),
        Clock::Duration { tick } => Cell::Duration(nanos(tick)),
        Clock::Date { epoch } => {
            Cell::Date(i32::try_from(count - i128::from(epoch)).map_err(|_| damaged("a date is beyond any calendar"))?)
        }
        Clock::Timeval => {
            Cell::TimestampTz((count >> 32) * i128::from(NANOS_PER_SECOND) + i128::from(count as i32) * 1000)
        }
    })
}

fn digits(value: i128, scratch: &mut String) -> &str {
    format::int(scratch, value);
    scratch
}
