//! An array with its type resolved, once a batch, to slices that a row number can index.
//!
//! The field says what the values mean, and the array only how they are stored: Parquet's are read as their bare
//! physical types. The decoders have validated every offset and key, and never slice what they return.

use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field};
use rowgate_sdk::Result;
use rowgate_values::format;

use crate::period::Frequency;
use crate::scalar::Scalar;
use crate::{columns, damaged};

pub struct View<'a> {
    nulls: Option<&'a [u8]>,
    pub values: Values<'a>,
}

#[repr(u8)]
pub enum Values<'a> {
    Null,
    Bool(BooleanBuffer),
    Int(Ints<'a>),
    Double(&'a [[u8; 8]]),
    Text(Blobs<'a>),
    Json(Blobs<'a>),
    Scalar(Scalar<'a>),
    /// A dictionary or runs.
    Encoded(Lookup<'a>, Box<View<'a>>),
    List(Spans<'a>, Box<View<'a>>),
    /// A map with text keys, then its values.
    Object(Spans<'a>, Box<[View<'a>; 2]>),
    /// Each member's name is held as a JSON key, with its colon.
    Struct(Vec<(String, View<'a>)>),
    Union {
        tags: Ints<'a>,
        offsets: Option<Ints<'a>>,
        members: Vec<(i8, View<'a>)>,
    },
}

impl<'a> View<'a> {
    pub fn new(field: &Field, data: &'a ArrayData) -> Result<Self> {
        use DataType::*;
        let meaning = field.data_type();
        let child = |index: usize| match (columns::children(meaning).get(index), data.child_data().get(index)) {
            (Some(field), Some(data)) => Self::new(field, data).map(Box::new),
            _ => Err(mismatch()),
        };
        let ints = |index, width| Ints::new(buffer(data, index), width, true);
        let values = match data.data_type() {
            Dictionary(keys, _) => {
                let keys = Ints::new(buffer(data, 0), width(keys), keys.is_signed_integer());
                let values = Self::new(field, data.child_data().first().ok_or_else(mismatch)?)?;
                Values::Encoded(Lookup::Keys(keys), values.into())
            }
            RunEndEncoded(ends, _) => Values::Encoded(Lookup::runs(ends.data_type(), data)?, child(1)?),
            List(_) => Values::List(Spans::Offsets(ints(0, 4)), child(0)?),
            LargeList(_) => Values::List(Spans::Offsets(ints(0, 8)), child(0)?),
            ListView(_) => Values::List(Spans::Sized(ints(0, 4), ints(1, 4)), child(0)?),
            LargeListView(_) => Values::List(Spans::Sized(ints(0, 8), ints(1, 8)), child(0)?),
            FixedSizeList(_, size) => Values::List(Spans::Fixed(*size as usize), child(0)?),
            Map(..) => map(meaning, Spans::Offsets(ints(0, 4)), *child(0)?)?,
            Struct(_) => Values::Struct(members(meaning, data)?),
            Union(fields, _) => Values::Union {
                tags: ints(0, 1),
                offsets: (data.buffers().len() > 1).then(|| ints(1, 4)),
                members: fields.iter().zip(members(meaning, data)?).map(|((tag, _), (_, view))| (tag, view)).collect(),
            },
            _ => leaf(field, data)?,
        };
        let nulls = data.nulls().filter(|nulls| nulls.null_count() > 0);
        if data.offset() != 0 || nulls.is_some_and(|nulls| nulls.offset() != 0) {
            return Err(mismatch());
        }
        Ok(Self { nulls: nulls.map(NullBuffer::validity), values })
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|valid| valid[row / 8] >> (row % 8) & 1 == 0)
    }
}

fn leaf<'a>(field: &Field, data: &'a ArrayData) -> Result<Values<'a>> {
    use DataType::*;
    if let Some(frequency) = Frequency::of(field) {
        return Ok(Values::Scalar(Scalar::Period(Ints::of(data, true), frequency)));
    }
    let extension = columns::extension(field);
    Ok(match columns::value_type(field.data_type()) {
        Null => Values::Null,
        Boolean => {
            Values::Bool(BooleanBuffer::new(data.buffers().first().ok_or_else(mismatch)?.clone(), 0, data.len()))
        }
        Int8 if extension == Some(columns::BOOL8) => Values::Scalar(Scalar::Flag(Ints::of(data, true))),
        Int8 | Int16 | Int32 | Int64 => Values::Int(Ints::of(data, true)),
        UInt8 | UInt16 | UInt32 => Values::Int(Ints::of(data, false)),
        Float64 => Values::Double(buffer(data, 0).as_chunks().0),
        text if columns::is_text(text) && extension == Some(columns::JSON) => Values::Json(Blobs::of(data)),
        text if columns::is_text(text) => Values::Text(Blobs::of(data)),
        other => Values::Scalar(Scalar::new(other, extension, data).ok_or_else(mismatch)?),
    })
}

fn members<'a>(meaning: &DataType, data: &'a ArrayData) -> Result<Vec<(String, View<'a>)>> {
    let fields = columns::children(meaning);
    if fields.len() != data.child_data().len() {
        return Err(mismatch());
    }
    let member = |(field, data): (&arrow_schema::FieldRef, _)| Ok((key(field.name()), View::new(field, data)?));
    fields.into_iter().zip(data.child_data()).map(member).collect()
}

fn key(name: &str) -> String {
    let mut key = String::with_capacity(name.len() + 3);
    format::json_string(&mut key, name);
    key + ":"
}

/// Writers disagree on what to call an entry's two parts, so the names are ours.
fn map<'a>(meaning: &DataType, spans: Spans<'a>, entries: View<'a>) -> Result<Values<'a>> {
    let Values::Struct(parts) = entries.values else { return Err(mismatch()) };
    let [(_, keys), (_, values)] = <[_; 2]>::try_from(parts).map_err(|_| mismatch())?;
    if columns::has_text_keys(columns::value_type(meaning)) {
        return Ok(Values::Object(spans, Box::new([keys, values])));
    }
    let values = Values::Struct(vec![(key("key"), keys), (key("value"), values)]);
    Ok(Values::List(spans, Box::new(View { nulls: entries.nulls, values })))
}

fn mismatch() -> rowgate_sdk::Error {
    damaged("a column's values do not have the type that the schema gives them")
}

pub fn buffer(data: &ArrayData, index: usize) -> &[u8] {
    data.buffers().get(index).map_or(&[], |buffer| buffer.as_slice())
}

fn width(data_type: &DataType) -> usize {
    data_type.primitive_width().unwrap_or(0)
}

/// Little-endian integers, at any alignment.
#[derive(Clone, Copy)]
pub enum Ints<'a> {
    I64(&'a [[u8; 8]]),
    I32(&'a [[u8; 4]]),
    U32(&'a [[u8; 4]]),
    I16(&'a [[u8; 2]]),
    U16(&'a [[u8; 2]]),
    I8(&'a [u8]),
    U8(&'a [u8]),
}

impl<'a> Ints<'a> {
    pub fn of(data: &'a ArrayData, signed: bool) -> Self {
        Self::new(buffer(data, 0), width(data.data_type()), signed)
    }

    fn new(bytes: &'a [u8], width: usize, signed: bool) -> Self {
        match (width, signed) {
            (8, _) => Self::I64(bytes.as_chunks().0),
            (4, true) => Self::I32(bytes.as_chunks().0),
            (4, false) => Self::U32(bytes.as_chunks().0),
            (2, true) => Self::I16(bytes.as_chunks().0),
            (2, false) => Self::U16(bytes.as_chunks().0),
            (_, true) => Self::I8(bytes),
            (_, false) => Self::U8(bytes),
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> i64 {
        match self {
            Self::I64(values) => i64::from_le_bytes(values[row]),
            Self::I32(values) => i32::from_le_bytes(values[row]).into(),
            Self::U32(values) => u32::from_le_bytes(values[row]).into(),
            Self::I16(values) => i16::from_le_bytes(values[row]).into(),
            Self::U16(values) => u16::from_le_bytes(values[row]).into(),
            Self::I8(values) => values[row].cast_signed().into(),
            Self::U8(values) => values[row].into(),
        }
    }
}

/// Strings of bytes.
pub enum Blobs<'a> {
    Views(&'a [[u8; 16]], Vec<&'a [u8]>),
    Offsets(Ints<'a>, &'a [u8]),
    Fixed(usize, &'a [u8]),
}

impl<'a> Blobs<'a> {
    pub fn of(data: &'a ArrayData) -> Self {
        use DataType::*;
        let first = buffer(data, 0);
        match data.data_type() {
            Utf8View | BinaryView => {
                Self::Views(first.as_chunks().0, data.buffers().iter().skip(1).map(|block| block.as_slice()).collect())
            }
            Utf8 | Binary => Self::Offsets(Ints::new(first, 4, true), buffer(data, 1)),
            LargeUtf8 | LargeBinary => Self::Offsets(Ints::new(first, 8, true), buffer(data, 1)),
            FixedSizeBinary(size) => Self::Fixed(*size as usize, first),
            other => Self::Fixed(width(other), first),
        }
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &'a [u8] {
        const INLINE_BYTES: usize = 12;
        match self {
            Self::Views(views, blocks) => {
                let view = &views[row];
                let word = |index: usize| u32::from_le_bytes(view.as_chunks().0[index]) as usize;
                let length = word(0);
                if length <= INLINE_BYTES { &view[4..4 + length] } else { &blocks[word(2)][word(3)..][..length] }
            }
            Self::Offsets(offsets, bytes) => &bytes[offsets.get(row) as usize..offsets.get(row + 1) as usize],
            Self::Fixed(size, bytes) => &bytes[row * size..][..*size],
        }
    }
}

/// Which of a child's values belong to each row.
pub enum Spans<'a> {
    Offsets(Ints<'a>),
    Sized(Ints<'a>, Ints<'a>),
    Fixed(usize),
}

impl Spans<'_> {
    pub fn get(&self, row: usize) -> std::ops::Range<usize> {
        match self {
            Self::Offsets(offsets) => offsets.get(row) as usize..offsets.get(row + 1) as usize,
            Self::Sized(starts, sizes) => starts.get(row) as usize..(starts.get(row) + sizes.get(row)) as usize,
            Self::Fixed(size) => row * size..(row + 1) * size,
        }
    }
}

/// Which of the distinct values each row holds.
pub enum Lookup<'a> {
    Keys(Ints<'a>),
    RunEnds(Vec<i64>),
}

impl Lookup<'_> {
    fn runs(end_type: &DataType, data: &ArrayData) -> Result<Self> {
        let stored = data.child_data().first().ok_or_else(mismatch)?;
        let ends = Ints::new(buffer(stored, 0), width(end_type), true);
        let ends: Vec<_> = (0..stored.len()).map(|run| ends.get(run)).collect();
        if ends.last().copied().unwrap_or(0) < data.len() as i64 {
            return Err(damaged("a column's runs end before its last row"));
        }
        Ok(Self::RunEnds(ends))
    }

    #[inline]
    pub fn get(&self, row: usize) -> usize {
        match self {
            Self::Keys(keys) => keys.get(row) as usize,
            Self::RunEnds(ends) => ends.partition_point(|end| *end <= row as i64),
        }
    }
}
