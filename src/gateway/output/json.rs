//! JSON and NDJSON.
//!
//! Short values are spelt a column at a time, in tight loops, into slots of one size. Rows are then put together by
//! copying keys and slots whole and stepping back over what was too much.

use std::io::Write;
use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use super::Rows;
use super::json_string::{self, has_escapes};
use super::{Encoder, Payload, SpillBuffer};
use crate::model::column::Column;
use crate::model::problem::Result;
use crate::model::report::Report;
use crate::model::values::Values;
use crate::value::format::{self, ByteSink, SliceWriter};

/// A spelling, and its length in the last byte. The longest, a quoted timestamp in a far year, has 35.
type ValueSlot = [u8; 48];
/// In place of a length: the value is not in its slot.
const ELSEWHERE: u8 = u8::MAX;
/// Few enough to stay in the processor's nearest caches.
const SLOTS_AT_ONCE: usize = 2048;
const SHORT_KEY: usize = 32;
const STAGED_BYTES: usize = 256 * 1024;

pub struct JsonRows {
    columns: Vec<Column>,
    keys: Vec<JsonKey>,
    /// Whether the rows end a JSON document that starts with the report.
    is_document: bool,
    /// What the document starts with instead.
    head: Option<String>,
    has_rows: bool,
    slots: Vec<ValueSlot>,
    staged: Staged,
}

/// What goes before a column's value, escaped once: `{"id":` or `,"name":`.
struct JsonKey {
    whole: Vec<u8>,
    short: [u8; SHORT_KEY],
}

/// Output on its way to [`SpillBuffer`]. The vector is longer than what is in it.
struct Staged {
    bytes: Vec<u8>,
    used: usize,
    spill: SpillBuffer,
}

impl JsonRows {
    pub fn document(columns: &[Column], spill: SpillBuffer) -> Self {
        Self { is_document: true, ..Self::lines(columns, spill) }
    }

    /// `head` is the start of an object, up to the opening of its last member, an array.
    pub fn after(head: String, columns: &[Column], spill: SpillBuffer) -> Self {
        Self { head: Some(head), ..Self::document(columns, spill) }
    }

    pub fn lines(columns: &[Column], spill: SpillBuffer) -> Self {
        let key = |(index, column): (usize, &Column)| {
            let mut whole = vec![if index == 0 { b'{' } else { b',' }, b'"'];
            json_string::escape(&mut whole, column.name.as_bytes());
            whole.put(b"\":");
            JsonKey { short: std::array::from_fn(|at| whole.get(at).copied().unwrap_or(0)), whole }
        };
        let (keys, staged) =
            (columns.iter().enumerate().map(key).collect(), Staged { bytes: Vec::new(), used: 0, spill });
        Self {
            columns: columns.into(),
            keys,
            is_document: false,
            head: None,
            has_rows: false,
            slots: Vec::new(),
            staged,
        }
    }

    /// The slots hold `rows` of each member in turn.
    fn assemble(&mut self, members: &[Member<'_>], rows: Range<usize>) -> Result {
        let short_row = members.len() * (SHORT_KEY + size_of::<ValueSlot>()) + 8;
        for (offset, row) in rows.clone().enumerate() {
            let mut out = self.staged.room(short_row)?;
            if self.is_document {
                out.put(if std::mem::replace(&mut self.has_rows, true) { b",\n" } else { b"\n" });
            }
            for ((member, key), slots) in members.iter().zip(&self.keys).zip(self.slots.chunks_exact(rows.len())) {
                let [.., length] = slots[offset];
                if length != ELSEWHERE && key.whole.len() <= SHORT_KEY {
                    out.put_prefix(&key.short, key.whole.len());
                    out.put_prefix(&slots[offset], length.into());
                } else {
                    self.staged.used = out.used;
                    self.staged.long_member(key, member, row, &slots[offset])?;
                    out = self.staged.room(short_row)?;
                }
            }
            out.put_prefix(b"{", members.is_empty().into());
            out.put_prefix(b"}\n", 2 - usize::from(self.is_document));
            self.staged.used = out.used;
        }
        Ok(())
    }
}

impl Encoder for JsonRows {
    fn write(&mut self, batch: &Rows) -> Result {
        let members: Vec<_> =
            batch.arrays.iter().zip(&self.columns).map(|(array, column)| Member::new(array, column)).collect();
        let step = (SLOTS_AT_ONCE / members.len().max(1)).max(8);
        for start in (0..batch.count).step_by(step) {
            let rows = start..batch.count.min(start + step);
            self.slots.resize(self.slots.len().max(rows.len() * members.len()), [0; _]);
            for (member, slots) in members.iter().zip(self.slots.chunks_exact_mut(rows.len())) {
                member.fill(start, slots);
            }
            self.assemble(&members, rows)?;
        }
        Ok(())
    }

    fn end_rows(&mut self) -> Result {
        let Staged { bytes, used, spill } = &mut self.staged;
        self.slots = Vec::new();
        spill.write_all(&std::mem::take(bytes)[..std::mem::take(used)])?;
        Ok(())
    }

    fn finish(self: Box<Self>, report: &Report) -> Result<Payload> {
        let Staged { bytes, used, mut spill } = self.staged;
        spill.write_all(&bytes[..used])?;
        let mut head = Vec::new();
        if self.is_document {
            let with_report = || {
                let mut head = report.to_json();
                head.pop();
                head + ",\"rows\":["
            };
            head = self.head.unwrap_or_else(with_report).into_bytes();
            spill.buffer.put(b"]}\n");
        }
        spill.finish(head, |head, length| head.resize(length, b' '))
    }

    fn bytes(&self) -> u64 {
        self.staged.spill.bytes() + self.staged.used as u64
    }
}

impl Staged {
    #[inline(always)]
    fn room(&mut self, bytes: usize) -> Result<SliceWriter<'_>> {
        if self.used + bytes > self.bytes.len() {
            self.make_room(bytes)?;
        }
        Ok(SliceWriter { bytes: &mut self.bytes, used: self.used })
    }

    #[cold]
    fn make_room(&mut self, bytes: usize) -> Result {
        if self.used >= STAGED_BYTES {
            self.spill.write_all(&self.bytes[..std::mem::take(&mut self.used)])?;
        }
        self.bytes.resize(self.bytes.len().max((self.used + bytes).next_multiple_of(16 * 1024)), 0);
        Ok(())
    }

    #[inline(never)]
    fn long_member(&mut self, key: &JsonKey, member: &Member<'_>, row: usize, slot: &ValueSlot) -> Result {
        self.put(&key.whole)?;
        match (slot, &member.values) {
            ([spelling @ .., length], _) if *length != ELSEWHERE => self.put(&spelling[..usize::from(*length)]),
            (_, Values::Json(texts)) => self.put(texts.value(row).as_bytes()),
            (_, Values::Text(texts)) if member.needs_escapes => {
                self.put(b"\"")?;
                for piece in texts.value(row).as_bytes().chunks(16 * 1024) {
                    let mut out = self.room(json_string::most_bytes(piece))?;
                    json_string::escape(&mut out, piece);
                    self.used = out.used;
                }
                self.put(b"\"")
            }
            (_, Values::Text(texts)) => {
                [b"\"", texts.value(row).as_bytes(), b"\""].into_iter().try_for_each(|piece| self.put(piece))
            }
            (_, values) => {
                let mut quoted = vec![b'"'];
                values.format(row, &mut quoted);
                quoted.push(b'"');
                self.put(&quoted)
            }
        }
    }

    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) -> Result {
        self.room(bytes.len())?.put(bytes);
        self.used += bytes.len();
        Ok(())
    }
}

/// One column of a batch, with what can be settled once for all its rows.
struct Member<'a> {
    nulls: Option<&'a NullBuffer>,
    values: Values<'a>,
    big_ints: bool,
    needs_escapes: bool,
}

impl<'a> Member<'a> {
    fn new(array: &'a ArrayRef, column: &Column) -> Self {
        let values = Values::of(array, column.kind);
        let needs_escapes = matches!(&values, Values::Text(texts) if has_escapes(texts.value_data()));
        Self { nulls: array.nulls(), values, big_ints: column.big_ints, needs_escapes }
    }

    /// Spells the rows from `start` on.
    fn fill(&self, start: usize, slots: &mut [ValueSlot]) {
        macro_rules! each {
            ($row:ident, $out:ident => $($step:expr),+) => {
                for (slot, $row) in slots.iter_mut().zip(start..) {
                    let $out = &mut SliceWriter { bytes: slot, used: 0 };
                    $($step;)+
                    slot[size_of::<ValueSlot>() - 1] = $out.used as u8;
                }
            };
        }
        let nanos = |value: i64, unit: &i64| i128::from(value) * i128::from(*unit);
        match &self.values {
            Values::Bool(values) => each!(row, out => format::boolean(out, values.value(row))),
            Values::Int(values) if self.big_ints => {
                each!(row, out => out.put(b"\""), format::int(out, values[row]), out.put(b"\""))
            }
            Values::Int(values) => each!(row, out => format::int(out, values[row])),
            Values::Float(values) => each!(row, out => match values[row] {
                finite if finite.is_finite() => format::float(out, finite),
                _ => out.used = ELSEWHERE.into(),
            }),
            Values::Date(values) => {
                each!(row, out => out.put(b"\""), format::date(out, values[row].into()), out.put(b"\""))
            }
            Values::Time(values, unit) => {
                each!(row, out => out.put(b"\""), format::time(out, values[row] * unit), out.put(b"\""))
            }
            Values::Timestamp(values, unit, zoned) => {
                each!(row, out => out.put(b"\""), format::timestamp(out, nanos(values[row], unit), *zoned), out.put(b"\""));
            }
            Values::Text(texts) if !self.needs_escapes => {
                let (ends, bytes) = (texts.value_offsets(), texts.value_data());
                each!(row, out => match (bytes[ends[row] as usize..].first_chunk::<45>(), (ends[row + 1] - ends[row]) as usize) {
                    (Some(block), length @ ..=45) => {
                        out.put(b"\"");
                        out.put_prefix(block, length);
                        out.put(b"\"");
                    }
                    _ => out.used = ELSEWHERE.into(),
                });
            }
            _ => each!(_row, out => out.used = ELSEWHERE.into()),
        }
        if let Some(nulls) = self.nulls {
            for (slot, _) in slots.iter_mut().zip(start..).filter(|(_, row)| nulls.is_null(*row)) {
                slot[..4].copy_from_slice(b"null");
                slot[size_of::<ValueSlot>() - 1] = 4;
            }
        }
    }
}
