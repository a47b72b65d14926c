//! The policy for an inferred type: each value is read for all that it could mean, counted, and then cast.

use arrow_buffer::i256;

use super::Cast;
use crate::model::column::{Type, Unit};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::value::json::{self, Flaw};
use crate::value::marks::{DateOrder, DecimalMark};
use crate::value::number::{EXACT_IN_A_DOUBLE, digit_count};
use crate::value::{Scalar, Value};
use crate::worker::table::Rules;
use crate::worker::table::cells::cell::Cell;
use crate::worker::table::infer::decide::Decision;
use crate::worker::table::infer::reading::Reading;
use crate::worker::table::infer::stats::{ColumnStats, WordShare};
use crate::worker::table::tidy::cells::{Tidier, compact_date};

pub struct Inferred {
    pub decision: Decision,
    pub earlier: WordShare,
}

/// `None` for a cell that is empty, or is one of `nulls`.
#[inline(always)]
pub fn value<'a>(cell: Cell, memory: &'a [u8], rules: &Rules, scratch: &mut Vec<u8>) -> Result<Option<Value<'a>>> {
    let value = rules.value(cell, memory)?;
    let mut is_null = matches!(value, Value::Null);
    if !rules.options.nulls.is_empty() {
        let text = value.formatted_in(scratch);
        is_null |=
            rules.options.nulls.iter().any(|null| null.as_bytes() == text || null.as_bytes() == text.trim_ascii());
    }
    Ok(if is_null { None } else { Some(value) })
}

impl Inferred {
    /// Where no cell so far depends on the mark or the order, any will do.
    pub fn decimal(&self) -> DecimalMark {
        self.decision.decimal.unwrap_or(DecimalMark::Dot)
    }

    pub fn order(&self) -> DateOrder {
        self.decision.order.unwrap_or(DateOrder::Dmy)
    }

    #[inline(always)]
    pub fn cast<'a>(
        &self,
        value: Value<'a>,
        row: u32,
        rules: &Rules,
        stats: &mut ColumnStats,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Cast<'a>> {
        let kind = self.decision.kind;
        let is_plain_text = kind == Type::Text && (self.earlier.is_plain_text || stats.is_plain_text);
        if let (true, Value::Raw(text) | Value::String(text)) = (is_plain_text, value) {
            return Ok(as_text(text, row, rules, stats));
        }
        let reading = if rules.options.tidy.any() {
            Tidier::new(rules, stats, row).read(value)?
        } else {
            Reading::of(value, rules)?
        };
        stats.observe(&reading, row, self.earlier);
        // A later cell may yet make the column text, and then the report must count this one as trimmed.
        if let (true, Value::Raw(text) | Value::String(text)) = (kind != Type::Text && rules.options.tidy.any(), value)
            && !matches!(reading, Reading::Null)
        {
            Tidier::new(rules, stats, row).text(text);
        }
        Ok(match (kind, reading) {
            (_, Reading::Null | Reading::Error | Reading::Uncached) => Cast::Null,
            (Type::Json | Type::Text, Reading::Json(text)) => Cast::Bytes(compact(text, row, rules, scratch)?),
            (Type::Text, _) => match value {
                Value::Raw(text) | Value::String(text) => as_text(text, row, rules, stats),
                typed => Cast::Bytes(typed.formatted_in(scratch)),
            },
            (_, Reading::NullWord) => Cast::Null,
            (Type::Bytes, Reading::Bytes(bytes)) => Cast::Bytes(bytes),
            _ => self.scalar(&reading).map_or(Cast::Misfit("is not of its column's type".into()), Cast::Scalar),
        })
    }

    /// For a type of fixed width. `None` if the reading is of another type, or would lose something.
    #[inline(always)]
    pub fn scalar(&self, reading: &Reading<'_>) -> Option<Scalar<'static>> {
        Some(match (self.decision.kind, reading) {
            (Type::Bool, Reading::Bool(value)) => Scalar::Bool(*value),
            (Type::Int, Reading::Int(int)) => Scalar::Int(*int),
            (Type::Int, Reading::Numeral(numeral)) => Scalar::Int(numeral.under(self.decimal())?.to_i64()?),
            (Type::Float, Reading::Float(float) | Reading::FloatWord(float)) => Scalar::Float(*float),
            (Type::Float, Reading::Int(int)) if int.unsigned_abs() <= EXACT_IN_A_DOUBLE => Scalar::Float(*int as f64),
            (Type::Float, Reading::Numeral(numeral)) => Scalar::Float(numeral.under(self.decimal())?.to_f64()),
            (Type::Decimal { precision, scale }, Reading::Numeral(numeral) | Reading::Decimal(numeral)) => {
                Scalar::Decimal(numeral.under(self.decimal())?.unscaled(precision, scale)?)
            }
            (Type::Decimal { precision, scale }, Reading::Int(int))
                if digit_count(int.unsigned_abs()) <= usize::from(precision - scale) =>
            {
                Scalar::Decimal(i256::from_i128((*int).into()) * i256::from_i128(10).wrapping_pow(scale.into()))
            }
            (Type::Date, Reading::DateTime(date)) if date.clock.is_none() => Scalar::Int(date.days(self.order())?),
            (Type::Date, Reading::Int(_) | Reading::Numeral(_)) => {
                Scalar::Int(compact_date(reading)?.days(self.order())?)
            }
            (Type::Timestamp(unit), Reading::DateTime(time)) if !time.zoned => {
                in_unit(time.nanos(self.order())?, unit)?
            }
            (Type::TimestampTz(unit), Reading::DateTime(time)) if time.zoned => {
                in_unit(time.nanos(self.order())?, unit)?
            }
            (Type::Time(unit), Reading::Time(nanos)) => in_unit((*nanos).into(), unit)?,
            (Type::Duration(unit), Reading::Duration(nanos)) => in_unit(*nanos, unit)?,
            (Type::Duration(unit), Reading::Time(nanos)) => in_unit((*nanos).into(), unit)?,
            _ => return None,
        })
    }
}

#[inline(always)]
fn as_text<'a>(text: &'a str, row: u32, rules: &Rules, stats: &mut ColumnStats) -> Cast<'a> {
    Tidier::new(rules, stats, row).text(text).map_or(Cast::Null, |text| Cast::Bytes(text.as_bytes()))
}

/// `None` if a digit would be lost, or 64 bits do not reach.
fn in_unit(nanos: i128, unit: Unit) -> Option<Scalar<'static>> {
    let unit = i128::from(unit.nanos());
    if nanos % unit != 0 {
        return None;
    }
    i64::try_from(nanos / unit).ok().map(Scalar::Int)
}

fn compact<'s>(text: &str, row: u32, rules: &Rules, scratch: &'s mut Vec<u8>) -> Result<&'s [u8]> {
    scratch.clear();
    match json::compact(text, rules.limits.nesting, |byte| scratch.push(byte)) {
        Ok(()) => Ok(scratch),
        Err(Flaw::Invalid) => Err(Problem::parser_failed("sent a json cell that is not JSON")),
        Err(Flaw::TooDeep) => Err(Problem::over(Limit::Nesting, "a value is nested too deeply").at(Some(row), None)),
    }
}
