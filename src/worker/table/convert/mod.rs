//! The conversion kernel: a chunk and a plan give a column of a frame, and statistics that merge.
//!
//! It is the same for inferred types, for `cast` and for a schema. They differ only in their [`Policy`]: how a value is cast, and
//! what a cell that does not fit does. Cells in the commonest spellings take a [`fast`] path, which gives the same
//! values and the same statistics as reading them in full.

mod declared;
mod fast;
mod forced;
mod frame;
mod inferred;
pub mod nested;
mod swar;
#[cfg(test)]
mod tests;

use arrow_buffer::i256;

use self::fast::{FastBools, FastDates, FastFloats, FastInts, FastPath, FastTimestamps, NoFastPath};
pub use self::frame::FrameBuffer;
use self::inferred::Inferred;
pub use self::swar::WINDOW;
use super::Rules;
use super::cells::chunk::{Chunk, Row};
use super::infer::decide::Decision;
use super::infer::stats::{ColumnStats, Tally, WordShare};
use super::tidy::cells::may_be_padded;
use crate::model::column::Type;
use crate::model::problem::Result;
use crate::model::reject::{Reject, RejectCode};
use crate::model::schema::cleaning::Cleaning;
use crate::model::schema::{Field, Why};
use crate::model::tidy::Step;
use crate::protocol::abi::kind;
use crate::value::number::NARROW_DECIMAL;
use crate::value::{Scalar, Value};

/// How to make one column of the result.
pub struct ColumnPlan<'a> {
    /// The file's column; `None` for a schema's field that the file lacks.
    pub source: Option<usize>,
    kind: Type,
    policy: Policy<'a>,
}

enum Policy<'a> {
    /// A cell that does not fit shows that the type is wrong, and voids the frame.
    Inferred(Inferred),
    /// A cell that does not fit is wrong itself, and becomes a reject.
    Declared(&'a Field, &'a Cleaning),
    /// The same, for a type that `cast` gives to the column of this name.
    Forced(Inferred, &'a str),
}

impl<'a> ColumnPlan<'a> {
    /// `earlier` is of the rows above the chunk, so that reading stops at the same cell however the rows are cut.
    pub fn inferred(source: usize, decision: Decision, earlier: WordShare) -> Self {
        Self { source: Some(source), kind: decision.kind, policy: Policy::Inferred(Inferred { decision, earlier }) }
    }

    pub fn forced(source: usize, decision: Decision, name: &'a str) -> Self {
        let policy = Policy::Forced(Inferred { decision, earlier: WordShare::default() }, name);
        Self { source: Some(source), kind: decision.kind, policy }
    }

    pub fn declared(source: Option<usize>, field: &'a Field, cleaning: &'a Cleaning, kind: Type) -> Self {
        Self { source, kind, policy: Policy::Declared(field, cleaning) }
    }
}

#[derive(Default)]
pub struct Converted {
    /// Of this chunk alone. Under a schema they have only errors, formulas with no result, a count of numbers, and `tidy`.
    pub stats: ColumnStats,
    /// A cell does not fit its inferred type, so the frame must not be sent.
    pub is_void: bool,
    /// The cells that do not fit their field. They are null in the frame.
    pub rejects: Vec<Reject>,
}

/// What a policy makes of one value.
enum Cast<'a> {
    Null,
    Scalar(Scalar<'a>),
    /// A value of variable width, as it goes into the frame.
    Bytes(&'a [u8]),
    Misfit(Why),
}

/// Appends one column of `chunk` to `frame`. `converted` starts empty; returning it would copy it for every column.
pub fn column(
    chunk: Chunk<'_>,
    plan: &ColumnPlan<'_>,
    rules: &Rules,
    frame: &mut FrameBuffer,
    converted: &mut Converted,
) -> Result {
    let column = plan.source.unwrap_or(usize::MAX);
    let mut kernel = Kernel { chunk, column, plan, rules, converted };
    match plan.kind {
        Type::Text | Type::Json | Type::Bytes => kernel.variable_width(frame)?,
        Type::Bool => {
            kernel.fixed_width(FastBools::open(plan), frame)?;
            frame.pack_booleans(chunk.rows.len());
        }
        Type::Int => kernel.fixed_width(FastInts::open(plan, rules), frame)?,
        Type::Float => kernel.fixed_width(FastFloats::open(plan, rules), frame)?,
        Type::Date => kernel.fixed_width(FastDates::open(plan, rules), frame)?,
        Type::Timestamp(_) | Type::TimestampTz(_) => kernel.fixed_width(FastTimestamps::open(plan, rules), frame)?,
        Type::Time(_) | Type::Duration(_) => kernel.fixed_width::<8, NoFastPath>(None, frame)?,
        Type::Decimal { precision: ..=NARROW_DECIMAL, .. } => kernel.fixed_width::<16, NoFastPath>(None, frame)?,
        Type::Decimal { .. } => kernel.fixed_width::<32, NoFastPath>(None, frame)?,
    }
    Ok(())
}

struct Kernel<'a> {
    chunk: Chunk<'a>,
    /// Past the end of every row if the file lacks the column, so that each cell is null.
    column: usize,
    plan: &'a ColumnPlan<'a>,
    rules: &'a Rules,
    converted: &'a mut Converted,
}

impl<'a> Kernel<'a> {
    /// Runs along the fast path for as long as it takes the cells, reads one cell in full, and goes on.
    #[inline(never)]
    fn fixed_width<const N: usize, F: FastPath<N>>(&mut self, mut fast: Option<F>, frame: &mut FrameBuffer) -> Result {
        let (chunk, mut scratch) = (self.chunk, Vec::new());
        let validity = frame.bitmap(chunk.rows.len());
        let values = frame.part(chunk.rows.len() * N);
        fast.take_if(|_| self.has_spellings());
        let looks_up_each_cell = self.has_missing_value(fast::could_take);
        let mut index = 0;
        while index < chunk.rows.len() {
            if let Some(fast) = &mut fast {
                let mut rows = &chunk.rows[index..];
                if looks_up_each_cell {
                    rows = if self.value(rows[0], &mut scratch)?.is_some() { &rows[..1] } else { &[] };
                }
                let places = frame.bytes[values.start + index * N..values.end].as_chunks_mut().0;
                let taken = fast::run(fast, chunk.with_rows(rows), self.column, places);
                if taken > 0 {
                    self.converted.stats.count(fast.category(), Tally::new(taken as u64, rows[0].number));
                    index += taken;
                    if taken == rows.len() {
                        continue;
                    }
                }
            }
            let value = match self.cast(chunk.rows[index], &mut scratch)? {
                Cast::Scalar(scalar) => Some(little_endian::<N>(&scalar)),
                _ => None,
            };
            frame.set(validity, values.start, index, value);
            index += 1;
        }
        if let Some(fast) = fast {
            fast.add_to(&mut self.converted.stats);
        }
        // Whether a later `+5` is a number depends on this, which the fast path does not keep.
        let is_negative = |int: &[u8; N]| int[N - 1].cast_signed() < 0;
        if self.plan.kind == Type::Int
            && self.rules.options.tidy.has(Step::Amounts)
            && frame.bytes[values].as_chunks().0.iter().any(is_negative)
        {
            self.converted.stats.tidy_mut().has_minus = true;
        }
        Ok(())
    }

    /// Text, json and bytes. Text that need not be read is copied unchecked, and the frame checks it all at the end.
    #[inline(never)]
    fn variable_width(&mut self, frame: &mut FrameBuffer) -> Result {
        let (chunk, mut scratch) = (self.chunk, Vec::new());
        let spans = frame.spans(chunk.rows.len());
        let is_text = self.plan.kind == Type::Text;
        let may_copy = is_text && !self.has_spellings() && !self.has_missing_value(|text| !text.is_empty());
        let trims = self.rules.options.tidy.has(Step::Text);
        let is_bare = |bytes: &[u8]| !(trims && may_be_padded(bytes[0], bytes[bytes.len() - 1]));
        let mut index = 0;
        while index < chunk.rows.len() {
            let copies = may_copy && self.is_plain_text();
            index += match (copies, trims) {
                (false, _) => 0,
                (true, false) => frame.copy_short_texts(&spans, chunk, (self.column, index), |_| true),
                (true, true) => frame.copy_short_texts(&spans, chunk, (self.column, index), is_bare),
            };
            let Some(&row) = chunk.rows.get(index) else { break };
            let cell = chunk.cell(row, self.column);
            if copies && cell.is_text() && cell.length() > 0 && is_bare(cell.bytes(chunk.memory)) {
                frame.append(cell.bytes(chunk.memory));
            } else {
                match self.cast(row, &mut scratch)? {
                    Cast::Bytes(bytes) => frame.append(bytes),
                    Cast::Scalar(Scalar::Text(text)) => frame.append(text.as_bytes()),
                    _ => frame.clear_bit(spans.validity, index),
                }
            }
            frame.end_span(&spans, index);
            index += 1;
        }
        frame.end_spans(&spans, is_text)
    }

    /// Reads one cell in full. A misfit has been dealt with by the time that it is returned.
    #[inline(always)]
    fn cast<'s>(&mut self, row: Row, scratch: &'s mut Vec<u8>) -> Result<Cast<'s>>
    where
        'a: 's,
    {
        // Empty cells are common, and are not worth a call.
        let cell = self.chunk.cell(row, self.column);
        let is_inferred = matches!(self.plan.policy, Policy::Inferred(_));
        if cell.kind() == kind::NULL || (is_inferred && cell.kind() == kind::RAW && cell.length() == 0) {
            return Ok(self.missing());
        }
        self.cast_in_full(row, scratch)
    }

    /// What stands for a cell that is missing.
    #[inline(always)]
    fn missing(&self) -> Cast<'a> {
        if let Policy::Declared(_, cleaning) = self.plan.policy { declared::default(cleaning) } else { Cast::Null }
    }

    /// Whether a schema may put another value in any cell's place.
    fn has_spellings(&self) -> bool {
        matches!(self.plan.policy, Policy::Declared(_, cleaning) if cleaning.has_spellings())
    }

    #[inline(never)]
    fn cast_in_full<'s>(&mut self, row: Row, scratch: &'s mut Vec<u8>) -> Result<Cast<'s>>
    where
        'a: 's,
    {
        let Some(value) = self.value(row, scratch)? else { return Ok(self.missing()) };
        let (stats, rules) = (&mut self.converted.stats, self.rules);
        let cast = match &self.plan.policy {
            Policy::Inferred(inferred) => inferred.cast(value, row.number, rules, stats, scratch)?,
            Policy::Declared(field, cleaning) => {
                declared::cast(value, row.number, (field, cleaning), self.plan.kind, rules, stats)
            }
            Policy::Forced(inferred, _) => forced::cast(inferred, value, row.number, rules, stats)?,
        };
        let Cast::Misfit(why) = &cast else { return Ok(cast) };
        let reject =
            |name: &str, why: &str| Reject::of_cell(row.number, name, Some(&value.to_text()), RejectCode::Type, why);
        match &self.plan.policy {
            Policy::Inferred(_) => self.converted.is_void = true,
            Policy::Declared(field, _) => {
                self.converted.rejects.push(reject(&field.name, &format!("{why}{}", field.advice(self.plan.kind))))
            }
            Policy::Forced(_, name) => self.converted.rejects.push(reject(name, why)),
        }
        Ok(cast)
    }

    /// `None` for a cell that is null, or is spelt as a missing value.
    #[inline(always)]
    fn value(&self, row: Row, scratch: &mut Vec<u8>) -> Result<Option<Value<'a>>> {
        let (cell, memory) = (self.chunk.cell(row, self.column), self.chunk.memory);
        match &self.plan.policy {
            Policy::Inferred(_) | Policy::Forced(..) => inferred::value(cell, memory, self.rules, scratch),
            Policy::Declared(field, _) => declared::value(cell, memory, field, self.plan.kind, self.rules, scratch),
        }
    }

    /// Whether any of the column's spellings of null passes `test`.
    fn has_missing_value(&self, test: fn(&str) -> bool) -> bool {
        match &self.plan.policy {
            Policy::Inferred(_) | Policy::Forced(..) => self.rules.options.nulls.iter().any(|text| test(text)),
            Policy::Declared(field, _) => self.rules.missing_values(field).any(|text| test(text)),
        }
    }

    /// Whether a text column stays one whatever its cells say.
    #[inline(always)]
    fn is_plain_text(&self) -> bool {
        match &self.plan.policy {
            Policy::Inferred(inferred) => inferred.earlier.is_plain_text || self.converted.stats.is_plain_text,
            Policy::Declared(..) | Policy::Forced(..) => true,
        }
    }
}

/// A policy gives only values that fit their type, so the bytes that are cut off hold nothing but the sign.
#[inline(always)]
fn little_endian<const N: usize>(scalar: &Scalar<'_>) -> [u8; N] {
    let widest = match scalar {
        Scalar::Bool(value) => i256::from_i128((*value).into()),
        Scalar::Int(value) => i256::from_i128((*value).into()),
        Scalar::Float(value) => i256::from_i128(value.to_bits().into()),
        Scalar::Decimal(value) => *value,
        Scalar::Text(_) => unreachable!("no type of fixed width is cast to text"),
    };
    *widest.to_le_bytes().first_chunk().expect("no type is wider than 256 bits")
}
