//! Turning a frame's column of JSON text into lists, structs and maps. `gateway::verify::batch` describes the layout.

use arrow_buffer::BooleanBufferBuilder;
use indexmap::IndexMap;

use super::frame::FrameBuffer;
use super::inferred::Inferred;
use super::little_endian;
use crate::model::column::Type;
use crate::model::nested::Nested;
use crate::value::inner::{self, Scratch};
use crate::value::{Scalar, Value, json};
use crate::worker::table::Rules;
use crate::worker::table::infer::decide::Decision;
use crate::worker::table::infer::nested::{each_entry, float32};
use crate::worker::table::infer::reading::Reading;
use crate::worker::table::infer::stats::WordShare;

/// Why a column could not be rebuilt.
pub enum Unbuilt {
    /// A value is not of the inner types, so the frame must not be sent.
    Misfit,
    /// The values up to the row at this index weigh more than there is room for.
    TooHeavy(usize),
}

/// The most that a cell can [weigh](Nested::weight), going by how many items its text could have.
pub struct Scales {
    own: usize,
    heaviest_item: usize,
}

impl Scales {
    pub fn new(nested: &Nested) -> Self {
        fn heaviest(nested: &Nested) -> usize {
            nested.children().map(heaviest).fold(nested.item_weight(), usize::max)
        }
        Self { own: nested.weight(), heaviest_item: heaviest(nested) }
    }

    pub fn weigh(&self, text: &[u8]) -> usize {
        self.own + self.heaviest_item * text.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{')).count()
    }
}

/// Replaces the frame's last column, which begins at `start`. What it weighs is taken from `room`.
pub fn rebuild(
    frame: &mut FrameBuffer,
    (start, rows): (usize, usize),
    nested: &Nested,
    rules: &Rules,
    room: &mut usize,
) -> Result<(), Unbuilt> {
    let (mut column, weight) = (Builder::new(nested), nested.weight());
    let mut work = Work { rules, room: Some(*room), scratch: Scratch::default() };
    for (index, text) in frame.texts(start, rows).enumerate() {
        if work.charge(weight).and_then(|()| column.push(text.unwrap_or("null"), &mut work)).is_none() {
            return Err(if work.room.is_none() { Unbuilt::TooHeavy(index) } else { Unbuilt::Misfit });
        }
    }
    (frame.end, *room) = (start, work.room.unwrap_or(0));
    column.write(frame);
    Ok(())
}

struct Work<'a> {
    rules: &'a Rules,
    /// `None` once it has run out.
    room: Option<usize>,
    scratch: Scratch,
}

impl Work<'_> {
    fn charge(&mut self, weight: usize) -> Option<()> {
        self.room = self.room?.checked_sub(weight);
        self.room.map(drop)
    }
}

struct Builder<'n> {
    validity: BooleanBufferBuilder,
    values: Values<'n>,
}

enum Values<'n> {
    Bools(BooleanBufferBuilder),
    /// With the bytes in each.
    Fixed(Type, usize, Vec<u8>),
    Float32(Vec<u8>),
    Spans(Type, Vec<i32>, Vec<u8>),
    /// A list has one part, and a map two.
    Items {
        offsets: Vec<i32>,
        parts: Vec<Builder<'n>>,
        item_weight: usize,
    },
    Fields(IndexMap<&'n str, Builder<'n>>),
}

impl<'n> Builder<'n> {
    fn new(nested: &'n Nested) -> Self {
        let values = match nested {
            Nested::Plain(Type::Bool) => Values::Bools(BooleanBufferBuilder::new(0)),
            Nested::Plain(kind) => match kind.arrow().primitive_width() {
                Some(width) => Values::Fixed(*kind, width, Vec::new()),
                None => Values::Spans(*kind, vec![0], Vec::new()),
            },
            Nested::Float32 => Values::Float32(Vec::new()),
            Nested::List(_) | Nested::Map(_) => {
                let parts = nested.children().map(Self::new).collect();
                Values::Items { offsets: vec![0], parts, item_weight: nested.item_weight() }
            }
            Nested::Struct(fields) => {
                Values::Fields(fields.iter().map(|(name, field)| (name.as_str(), Self::new(field))).collect())
            }
        };
        Self { validity: BooleanBufferBuilder::new(0), values }
    }

    fn len(&self) -> usize {
        self.validity.len()
    }

    /// `text` is valid JSON with no space between its tokens.
    fn push(&mut self, text: &str, work: &mut Work<'_>) -> Option<()> {
        if text == "null" {
            self.push_null();
            return Some(());
        }
        self.validity.append(true);
        match &mut self.values {
            Values::Bools(bits) => bits.append(text.parse().ok()?),
            Values::Fixed(kind, width, bytes) => {
                bytes.extend_from_slice(&little_endian::<32>(&scalar(text, *kind, work)?)[..*width]);
            }
            Values::Float32(bytes) => bytes.extend_from_slice(&float32(text)?.to_le_bytes()),
            Values::Spans(kind, offsets, bytes) => {
                bytes.extend_from_slice(match (*kind, inner::read(text, kind.stated(), &mut work.scratch)) {
                    (Type::Json, _) => text.as_bytes(),
                    (Type::Text, Some(Value::String(text))) => text.as_bytes(),
                    (Type::Bytes, Some(Value::Bytes(bytes))) => bytes,
                    _ => return None,
                });
                offsets.push(bytes.len().try_into().ok()?);
            }
            Values::Items { offsets, parts, item_weight } => {
                let is_list = parts.len() == 1;
                let mut add = |texts: &[&str]| {
                    work.charge(*item_weight)?;
                    parts.iter_mut().zip(texts).try_for_each(|(part, text)| part.push(text, work))
                };
                match is_list {
                    true if text.starts_with('[') => json::each_part(text, |_, item| add(&[item]))?,
                    true => return None,
                    false => each_entry(text, |entry| add(&entry))?,
                }
                offsets.push(parts[0].len() as i32);
            }
            Values::Fields(fields) if text.starts_with('{') => {
                let length = self.validity.len();
                json::each_part(text, |key, value| {
                    fields.get_mut(key).filter(|field| field.len() < length)?.push(value, work)
                })?;
                fields.values_mut().filter(|field| field.len() < length).for_each(Self::push_null);
            }
            Values::Fields(_) => return None,
        }
        Some(())
    }

    fn push_null(&mut self) {
        self.validity.append(false);
        match &mut self.values {
            Values::Bools(bits) => bits.append(false),
            Values::Fixed(_, width, bytes) => bytes.resize(bytes.len() + *width, 0),
            Values::Float32(bytes) => bytes.extend_from_slice(&[0; 4]),
            Values::Spans(_, offsets, _) | Values::Items { offsets, .. } => offsets.push(offsets[offsets.len() - 1]),
            Values::Fields(fields) => fields.values_mut().for_each(Self::push_null),
        }
    }

    fn write(&self, frame: &mut FrameBuffer) {
        use arrow_buffer::ToByteSlice;
        frame.put_part(self.validity.as_slice());
        match &self.values {
            Values::Bools(bits) => frame.put_part(bits.as_slice()),
            Values::Fixed(_, _, bytes) | Values::Float32(bytes) => frame.put_part(bytes),
            Values::Spans(_, offsets, bytes) => {
                frame.put_part(offsets.to_byte_slice());
                frame.put_part(bytes);
            }
            Values::Items { offsets, parts, .. } => {
                frame.put_part(offsets.to_byte_slice());
                parts.iter().for_each(|part| part.write(frame));
            }
            Values::Fields(fields) => fields.values().for_each(|field| field.write(frame)),
        }
    }
}

fn scalar(text: &str, kind: Type, work: &mut Work<'_>) -> Option<Scalar<'static>> {
    let reading = Reading::of(inner::read(text, kind.stated(), &mut work.scratch)?, work.rules).ok()?;
    Inferred { decision: Decision::of(kind), earlier: WordShare::default() }.scalar(&reading)
}
