//! Decoding a frame of rows into Arrow arrays, with the validating constructors.
//!
//! A frame holds the row count and each row's number (all `u32`), then for each column its validity bitmap and its
//! values: a bitmap, fixed-width numbers, or `i32` offsets and then bytes. Each part is padded to [`ALIGNMENT`].
//!
//! After its own bitmap, a struct has each of its fields, laid out like a column. A list has `i32` offsets and then its
//! items, and a map offsets, its keys and its values. The last offset is the only statement of how many those are.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Decimal256Type};
use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Float32Array, Float64Array, Int64Array, ListArray, MapArray,
    StringArray, StructArray, make_array,
};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;

use super::violation;
use crate::model::column::{Column, Type};
use crate::model::limits::Limits;
use crate::model::nested::Nested;
use crate::model::problem::{Problem, Result};
use crate::protocol::{ALIGNMENT, FRAME_CELLS};
use crate::value::calendar::NANOS_PER_DAY;
use crate::value::json;

/// Rows whose every offset and value has been checked. Only this file can make one.
pub struct Batch {
    numbers: ScalarBuffer<u32>,
    arrays: Vec<ArrayRef>,
    frame_bytes: u64,
}

impl Batch {
    pub fn rows(&self) -> usize {
        self.numbers.len()
    }

    /// Each row's number in the file.
    pub fn numbers(&self) -> &[u32] {
        &self.numbers
    }

    pub(super) fn last_number(&self) -> u32 {
        self.numbers[self.numbers.len() - 1]
    }

    /// One for each of the table's columns, of the type that was announced.
    pub fn arrays(&self) -> &[ArrayRef] {
        &self.arrays
    }

    /// The size of the frame that it came in.
    pub fn frame_bytes(&self) -> u64 {
        self.frame_bytes
    }

    /// Leaves out the rows with these numbers, which must be in order.
    pub(super) fn without(self, bad: &[u32]) -> Result<Self> {
        if bad.is_empty() {
            return Ok(self);
        }
        let is_good = |number: &u32| bad.binary_search(number).is_err();
        let kept: BooleanArray = self.numbers.iter().map(|number| Some(is_good(number))).collect();
        let filter = |array: &ArrayRef| arrow_select::filter::filter(array, &kept).map_err(Problem::internal);
        Ok(Self {
            numbers: self.numbers.iter().copied().filter(is_good).collect(),
            arrays: self.arrays.iter().map(filter).collect::<Result<_>>()?,
            frame_bytes: self.frame_bytes,
        })
    }
}

/// The batch has at least one row.
pub fn decode(frame: Buffer, columns: &[Column], limits: &Limits) -> Result<Batch> {
    let mut cursor = Cursor { frame, at: 0, room: limits.nested_weight() };
    let rows = cursor.values::<u32>(1)?[0] as usize;
    let numbers = cursor.values(rows)?;
    if rows > 1 && rows * columns.len().max(1) > FRAME_CELLS {
        return Err(violation("a frame has too many cells"));
    }
    let array = |column: &Column| match &column.nested {
        Some(nested) => cursor.charge(rows, nested.weight()).and_then(|()| cursor.nested(nested, rows, limits)),
        None => cursor.array(column.kind, rows, limits),
    };
    let arrays = columns.iter().map(array).collect::<Result<_>>()?;
    if rows == 0 || cursor.at != cursor.frame.len() {
        return Err(violation("a frame is longer than its rows"));
    }
    Ok(Batch { numbers, arrays, frame_bytes: cursor.frame.len() as u64 })
}

fn strings(offsets: OffsetBuffer<i32>, bytes: Buffer, nulls: Option<NullBuffer>) -> Option<StringArray> {
    if bytes.is_ascii() {
        return StringArray::try_new(offsets, bytes, nulls).ok();
    }
    // Arrow's own check is slow on other than ASCII. A SIMD check and a copy together take a fraction of its time.
    let text = simdutf8::basic::from_utf8(&bytes).ok()?;
    let mut strings = StringBuilder::with_capacity(offsets.len(), text.len());
    for (row, span) in offsets.windows(2).enumerate() {
        let value = text.get(span[0] as usize..span[1] as usize)?;
        strings.append_option(Some(value).filter(|_| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))));
    }
    Some(strings.finish())
}

struct Cursor {
    frame: Buffer,
    at: usize,
    /// What nested values may yet weigh. A bit in a frame can stand for a long name in JSON.
    room: usize,
}

impl Cursor {
    fn bytes(&mut self, length: usize) -> Result<Buffer> {
        let start = self.at;
        self.at = start + length.next_multiple_of(ALIGNMENT);
        if self.at > self.frame.len() {
            return Err(violation("a frame is shorter than its rows"));
        }
        Ok(self.frame.slice_with_length(start, length))
    }

    fn values<T: ArrowNativeType>(&mut self, count: usize) -> Result<ScalarBuffer<T>> {
        Ok(self.bytes(count * size_of::<T>())?.into())
    }

    fn bits(&mut self, count: usize) -> Result<BooleanBuffer> {
        Ok(BooleanBuffer::new(self.bytes(count.div_ceil(8))?, 0, count))
    }

    fn nulls(&mut self, count: usize) -> Result<Option<NullBuffer>> {
        Ok(Some(NullBuffer::new(self.bits(count)?)).filter(|nulls| nulls.null_count() > 0))
    }

    fn charge(&mut self, count: usize, weight: usize) -> Result {
        let left = self.room.checked_sub(count.saturating_mul(weight));
        self.room = left.ok_or_else(|| violation("a frame has too many nested values"))?;
        Ok(())
    }

    fn nested(&mut self, nested: &Nested, count: usize, limits: &Limits) -> Result<ArrayRef> {
        if let Nested::Plain(kind) = nested {
            return self.array(*kind, count, limits);
        }
        let nulls = self.nulls(count)?;
        let children = |cursor: &mut Self, count| -> Result<Vec<_>> {
            nested.children().map(|child| cursor.nested(child, count, limits)).collect()
        };
        let malformed = |_| violation("a nested value is malformed");
        Ok(match nested.field("").data_type().clone() {
            DataType::Struct(fields) => {
                Arc::new(StructArray::try_new(fields, children(self, count)?, nulls).map_err(malformed)?)
            }
            DataType::List(item) => {
                let offsets = self.item_offsets(count, nulls.as_ref(), nested.item_weight())?;
                let items = children(self, offsets[count] as usize)?.remove(0);
                Arc::new(ListArray::try_new(item, offsets, items, nulls).map_err(malformed)?)
            }
            DataType::Map(entry, is_sorted) => {
                let DataType::Struct(parts) = entry.data_type().clone() else { unreachable!("an entry is a struct") };
                let offsets = self.item_offsets(count, nulls.as_ref(), nested.item_weight())?;
                // This refuses a null key.
                let entries = StructArray::try_new(parts, children(self, offsets[count] as usize)?, None);
                Arc::new(
                    MapArray::try_new(entry, offsets, entries.map_err(malformed)?, nulls, is_sorted)
                        .map_err(malformed)?,
                )
            }
            _ => Arc::new(Float32Array::new(self.values(count)?, nulls)),
        })
    }

    /// Of lists or maps. A null has no items, which readers of Arrow do not all pass over.
    fn item_offsets(&mut self, count: usize, nulls: Option<&NullBuffer>, weight: usize) -> Result<OffsetBuffer<i32>> {
        let offsets = self.values::<i32>(count + 1)?;
        let is_sound = |(row, step): (usize, &[i32])| {
            step[0] == step[1] || (step[0] < step[1] && nulls.is_none_or(|nulls| nulls.is_valid(row)))
        };
        if offsets[0] != 0 || !offsets.windows(2).enumerate().all(is_sound) {
            return Err(violation("the offsets of a list or map are out of order"));
        }
        self.charge(offsets[count] as usize, weight)?;
        Ok(OffsetBuffer::new(offsets))
    }

    fn array(&mut self, kind: Type, rows: usize, limits: &Limits) -> Result<ArrayRef> {
        let nulls = self.nulls(rows)?;
        match kind {
            Type::Bool => Ok(Arc::new(BooleanArray::new(self.bits(rows)?, nulls))),
            Type::Int => Ok(Arc::new(Int64Array::new(self.values(rows)?, nulls))),
            Type::Float => Ok(Arc::new(Float64Array::new(self.values(rows)?, nulls))),
            Type::Bytes => {
                let (offsets, bytes) = self.spans(rows, limits)?;
                Ok(Arc::new(
                    BinaryArray::try_new(offsets, bytes, nulls).map_err(|_| violation("bytes are out of place"))?,
                ))
            }
            Type::Text | Type::Json => {
                let (offsets, bytes) = self.spans(rows, limits)?;
                let array = strings(offsets, bytes, nulls).ok_or_else(|| violation("text is not UTF-8"))?;
                if kind == Type::Json && !array.iter().flatten().all(|text| json::is_compact(text, limits.nesting)) {
                    return Err(violation("a json value is not valid"));
                }
                Ok(Arc::new(array))
            }
            _ => self.fixed(kind, rows, nulls),
        }
    }

    fn spans(&mut self, rows: usize, limits: &Limits) -> Result<(OffsetBuffer<i32>, Buffer)> {
        let offsets = self.values::<i32>(rows + 1)?;
        // Base64 makes the longest cell a third longer in a text column.
        let longest = (limits.cell.div_ceil(3) * 4).max(64) as u32;
        let steps = offsets.iter().zip(&offsets[1..]);
        let in_order =
            steps.fold(true, |ok, (start, end)| ok & (start <= end) & (end.wrapping_sub(*start) as u32 <= longest));
        if offsets[0] != 0 || !in_order {
            return Err(violation("offsets are out of order, or a cell is over the limit"));
        }
        let bytes = self.bytes(offsets[rows] as usize)?;
        Ok((OffsetBuffer::new(offsets), bytes))
    }

    fn fixed(&mut self, kind: Type, rows: usize, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        let data_type = kind.arrow();
        let values = self.bytes(rows * data_type.primitive_width().expect("the other types are handled above"))?;
        let data = ArrayData::builder(data_type).len(rows).nulls(nulls).add_buffer(values.clone()).build();
        let array = make_array(data.map_err(|_| violation("a column is malformed"))?);
        let in_range = match (kind, array.data_type()) {
            (Type::Time(unit), _) => {
                let day = 0..NANOS_PER_DAY / unit.nanos();
                values.typed_data::<i64>().iter().all(|time| day.contains(time))
            }
            (_, DataType::Decimal128(digits, _)) => {
                array.as_primitive::<Decimal128Type>().validate_decimal_precision(*digits).is_ok()
            }
            (_, DataType::Decimal256(digits, _)) => {
                array.as_primitive::<Decimal256Type>().validate_decimal_precision(*digits).is_ok()
            }
            _ => true,
        };
        if in_range { Ok(array) } else { Err(violation("a value is out of range")) }
    }
}
