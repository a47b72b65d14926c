//! Converting one column of a chunk to its decided type, while its evidence is kept up to date.
//!
//! A cell in a common spelling takes a quick path, which is open only while such a cell could show nothing new.
//! Any other cell is read in full and observed.

use arrow_buffer::i256;

use super::Rules;
use super::cell::{Cell, Value, kind};
use super::chunk::{Chunk, Row};
use super::decide::Decision;
use super::evidence::{Evidence, Family, Seen};
use super::frame::FrameBuffer;
use super::moment::Form;
use super::number::EXACT_IN_A_DOUBLE;
use super::quick::{self, Window};
use super::reading::{Reading, whole};
use crate::calendar;
use crate::json_text::{self, Flaw};
use crate::limits::Limit;
use crate::options::{DateOrder, DecimalMark};
use crate::problem::{Problem, Result};
use crate::rows::{Type, Unit};

pub struct Converter<'a> {
    pub chunk: Chunk<'a>,
    pub column: usize,
    pub decision: Decision,
    pub rules: &'a Rules,
    pub evidence: &'a mut Evidence,
    pub frame: &'a mut FrameBuffer,
    pub outcome: &'a mut Outcome,
    pub scratch: &'a mut Vec<u8>,
}

#[derive(Default)]
pub struct Outcome {
    /// The evidence changed, so the decisions may have.
    pub observed: bool,
    /// A cell does not fit its column's type, so the frame is void.
    pub misfit: bool,
}

impl<'a> Converter<'a> {
    pub fn run(mut self) -> Result {
        let mark = self.decision.decimal.unwrap_or(DecimalMark::Dot);
        let order = self.decision.order.unwrap_or(DateOrder::Dmy);
        let in_unit = |nanos: i128, unit: Unit| {
            let unit = i128::from(unit.nanos());
            i64::try_from(nanos / unit).ok().filter(|_| nanos % unit == 0).map(i64::to_le_bytes)
        };
        match self.decision.kind {
            Type::Text | Type::Json | Type::Bytes => self.spans(),
            Type::Bool => self.booleans(),
            Type::Int => self.ints(mark),
            Type::Float => self.floats(mark),
            Type::Decimal { precision, scale } => {
                let unscaled = move |reading: &Reading<'_>| match reading {
                    Reading::Numeral(numeral) | Reading::Decimal(numeral) => {
                        numeral.under(mark)?.unscaled(precision, scale)
                    }
                    Reading::Int(int) => {
                        i256::from_i128((*int).into()).checked_mul(i256::from_i128(10).checked_pow(scale.into())?)
                    }
                    _ => None,
                };
                match precision {
                    ..=Type::NARROW_DECIMAL => self.plain(|reading| Some(unscaled(reading)?.to_i128()?.to_le_bytes())),
                    _ => self.plain(|reading| Some(unscaled(reading)?.to_le_bytes())),
                }
            }
            Type::Date => self.dates(order),
            Type::Timestamp(unit) | Type::TimestampTz(unit) => self.timestamps(order, unit, in_unit),
            Type::Time(unit) => self.plain(|reading| match reading {
                Reading::Time(nanos) => in_unit((*nanos).into(), unit),
                _ => None,
            }),
            Type::Duration(unit) => self.plain(|reading| match reading {
                Reading::Duration(nanos) => in_unit(*nanos, unit),
                _ => None,
            }),
        }
    }

    fn ints(&mut self, mark: DecimalMark) -> Result {
        let is_long = self.evidence.numbers.under.iter().all(|under| under.long.any());
        let (most_digits, largest) = if is_long { (18, 10_u64.pow(18) - 1) } else { (15, 10_u64.pow(15) - 1) };
        let whole_floats = self.rules.traits.whole_floats;
        let quick = |cell: Cell, window: &Window| {
            let int = match (cell.kind(), cell.length()) {
                (kind::RAW | kind::NUMBER, length) => {
                    return quick::int(window, length, most_digits).map(i64::to_le_bytes);
                }
                (kind::INT, 8) => i64::from_le_bytes(*window.first_chunk()?),
                (kind::FLOAT, 8) if whole_floats => whole(f64::from_le_bytes(*window.first_chunk()?))?,
                _ => return None,
            };
            (int.unsigned_abs() <= largest).then_some(int.to_le_bytes())
        };
        let cast = |reading: &Reading<'_>| match reading {
            Reading::Int(int) => Some(int.to_le_bytes()),
            Reading::Numeral(numeral) => numeral.under(mark)?.to_i64().map(i64::to_le_bytes),
            _ => None,
        };
        if self.fixed(Family::Number, quick, cast)? > 0 {
            self.evidence.numbers.under.iter_mut().for_each(|under| under.magnitude = under.magnitude.max(most_digits));
        }
        Ok(())
    }

    fn floats(&mut self, mark: DecimalMark) -> Result {
        let (numbers, other) = (&self.evidence.numbers, 1 - mark as usize);
        // The first cell that proves the mark is news, and so is the first that could be read both ways.
        let is_proved = numbers.under[other].misfits.any();
        let may_differ =
            is_proved || (numbers.differing.any() && (mark == DecimalMark::Dot || numbers.differs_by_comma));
        let (has_fraction, has_binary) = (numbers.under(mark).has_fraction, numbers.has_binary);
        let has_stated_fraction = has_fraction && numbers.under[other].has_fraction;
        let mark_byte = if mark == DecimalMark::Dot { b'.' } else { b',' };
        let (mut scale, mut proofs) = (0, 0);
        let quick = |cell: Cell, window: &Window| {
            let (number, is_news) = match (cell.kind(), cell.length()) {
                (kind::RAW, length) => {
                    let number = quick::fraction(window, length, mark_byte)?;
                    let is_known = has_fraction & (is_proved | (may_differ & !number.proves_mark));
                    proofs += u64::from(is_known & number.proves_mark);
                    let is_news = !is_known & (number.scale > 0);
                    (number, is_news)
                }
                (kind::NUMBER, length) => (quick::fraction(window, length, b'.')?, !has_stated_fraction),
                (kind::FLOAT, 8) if has_binary && has_stated_fraction => return window.first_chunk().copied(),
                _ => return None,
            };
            scale = scale.max(number.scale);
            (!is_news).then_some(number.value.to_le_bytes())
        };
        let cast = |reading: &Reading<'_>| {
            let float = match reading {
                Reading::Float(float) | Reading::FloatWord(float) => *float,
                Reading::Int(int) if int.unsigned_abs() <= EXACT_IN_A_DOUBLE => *int as f64,
                Reading::Numeral(numeral) => numeral.under(mark)?.to_f64(),
                _ => return None,
            };
            Some(float.to_le_bytes())
        };
        if self.fixed(Family::Number, quick, cast)? > 0 {
            self.evidence.numbers.under[other].misfits.count += proofs;
            for under in &mut self.evidence.numbers.under {
                under.magnitude = under.magnitude.max(quick::FRACTION_MAGNITUDE);
                under.scale = under.scale.max(scale);
            }
        }
        Ok(())
    }

    fn quick_dates(&self, order: DateOrder) -> QuickDates {
        let moments = &self.evidence.moments;
        let other = if order == DateOrder::Dmy { DateOrder::Mdy } else { DateOrder::Dmy };
        let is_proved = order != DateOrder::Ymd && !moments.fit(other) && moments.differing.any();
        QuickDates {
            proved: is_proved.then_some(order),
            form: moments.form,
            iso_strings: self.rules.traits.iso_strings,
        }
    }

    fn dates(&mut self, order: DateOrder) -> Result {
        let dates = self.quick_dates(order);
        let quick = |cell: Cell, window: &Window| match (cell.kind(), cell.length()) {
            (_, 10) => Some((dates.read(cell, window)? as i32).to_le_bytes()),
            (kind::DATE, 4) => {
                window.first_chunk().copied().filter(|days| within_nanos(&i32::from_le_bytes(*days).into()))
            }
            _ => None,
        };
        let cast = |reading: &Reading<'_>| match reading {
            Reading::Moment(moment) if moment.clock.is_none() => Some((moment.days(order)? as i32).to_le_bytes()),
            _ => None,
        };
        self.fixed(Family::Moment, quick, cast).map(drop)
    }

    fn timestamps(&mut self, order: DateOrder, unit: Unit, in_unit: impl Fn(i128, Unit) -> Option<[u8; 8]>) -> Result {
        let zoned = matches!(self.decision.kind, Type::TimestampTz(_));
        let (family, typed) =
            if zoned { (Family::Zoned, kind::TIMESTAMP_TZ) } else { (Family::Moment, kind::TIMESTAMP) };
        let dates = self.quick_dates(order);
        let quick = |cell: Cell, window: &Window| {
            let nanos = if cell.kind() == typed && cell.length() == 16 {
                i64::try_from(i128::from_le_bytes(*window.first_chunk()?)).ok()?
            } else {
                quick::timestamp(window, cell.length(), dates.read(cell, window)?, zoned)? * 1000
            };
            match unit {
                Unit::Nanos => Some(nanos.to_le_bytes()),
                Unit::Micros => (nanos % 1000 == 0).then_some((nanos / 1000).to_le_bytes()),
            }
        };
        let cast = |reading: &Reading<'_>| match reading {
            Reading::Moment(moment) if moment.zoned == zoned => in_unit(moment.nanos(order)?, unit),
            _ => None,
        };
        self.fixed(family, quick, cast).map(drop)
    }

    fn booleans(&mut self) -> Result {
        let quick = |cell: Cell, window: &Window| match (cell.kind(), cell.length()) {
            (kind::RAW, length) => quick::boolean(window, length).map(|value| [value.into()]),
            (kind::BOOL, 1) if window[0] < 2 => Some([window[0]]),
            _ => None,
        };
        let cast =
            |reading: &Reading<'_>| if let Reading::Bool(value) = reading { Some([u8::from(*value)]) } else { None };
        self.fixed(Family::Bool, quick, cast)?;
        self.frame.pack_booleans(self.chunk.rows.len());
        Ok(())
    }

    /// A type with no quick path.
    fn plain<const N: usize>(&mut self, cast: impl Fn(&Reading<'_>) -> Option<[u8; N]>) -> Result {
        self.fixed(Family::Word, |_, _| None, cast).map(drop)
    }

    /// Returns how many cells took the quick path.
    #[inline(never)]
    fn fixed<const N: usize>(
        &mut self,
        family: Family,
        mut quick: impl FnMut(Cell, &Window) -> Option<[u8; N]>,
        cast: impl Fn(&Reading<'_>) -> Option<[u8; N]>,
    ) -> Result<u64> {
        let (chunk, column) = (self.chunk, self.column);
        let validity = self.frame.bitmap(chunk.rows.len());
        let values = self.frame.part(chunk.rows.len() * N);
        let is_open = self.evidence.tally(family).any();
        let has_nulls = !self.rules.options.nulls.is_empty();
        let (mut index, mut hits) = (0, 0);
        while let Some(&row) = chunk.rows.get(index) {
            let is_null = has_nulls && self.is_given_null(chunk.cell(row, column))?;
            if is_open && !is_null {
                // As far as the quick path goes without a break; with `nulls` each cell must be looked up first.
                let rows = &chunk.rows[index..if has_nulls { index + 1 } else { chunk.rows.len() }];
                let places = self.frame.bytes[values.start + index * N..values.end].as_chunks_mut().0;
                let run = quick::run_along(chunk.with_rows(rows), column, places, &mut quick);
                (index, hits) = (index + run, hits + run as u64);
                if run == rows.len() {
                    continue;
                }
            }
            let row = chunk.rows[index];
            let cell = chunk.cell(row, column);
            let value = if is_null || self.is_null(cell) { None } else { self.observe_and_cast(cell, row, &cast)? };
            self.frame.set(validity, values.start, index, value);
            index += 1;
        }
        self.evidence.count(family, hits);
        Ok(hits)
    }

    #[inline(never)]
    fn observe_and_cast<T>(
        &mut self,
        cell: Cell,
        row: Row,
        cast: impl Fn(&Reading<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        let reading = self.observe(self.rules.value(cell, self.chunk.memory)?, row)?;
        if Family::of(&reading).is_none() {
            return Ok(None);
        }
        let value = cast(&reading);
        self.outcome.misfit |= value.is_none();
        Ok(value)
    }

    #[inline(always)]
    fn observe(&mut self, value: Value<'a>, row: Row) -> Result<Reading<'a>> {
        let reading = self.rules.read(value)?;
        self.evidence.observe(&reading, &Seen { row: row.number, value });
        self.outcome.observed = true;
        Ok(reading)
    }

    #[inline(always)]
    fn is_null(&self, cell: Cell) -> bool {
        cell.is_blank() && (self.rules.is_grid || cell.kind() != kind::STRING)
    }

    fn is_given_null(&mut self, cell: Cell) -> Result<bool> {
        let mut text = cell.bytes(self.chunk.memory);
        if !cell.is_text() {
            self.scratch.clear();
            self.rules.value(cell, self.chunk.memory)?.spell(self.scratch);
            text = self.scratch;
        }
        Ok(self.rules.options.nulls.iter().any(|null| null.as_bytes() == text || null.as_bytes() == text.trim_ascii()))
    }

    /// Text, json and bytes.
    #[inline(never)]
    fn spans(&mut self) -> Result {
        let (chunk, column) = (self.chunk, self.column);
        let spans = self.frame.spans(chunk.rows.len());
        let (is_text, has_nulls) = (self.decision.kind == Type::Text, !self.rules.options.nulls.is_empty());
        let mut index = 0;
        while index < chunk.rows.len() {
            let is_plain = is_text && self.evidence.is_plain_text;
            if is_plain && !has_nulls {
                index += self.frame.copy_short_texts(&spans, chunk, column, index);
            }
            let Some(&row) = chunk.rows.get(index) else { break };
            let cell = chunk.cell(row, column);
            if self.is_null(cell) || (has_nulls && self.is_given_null(cell)?) {
                self.frame.clear_bit(spans.validity, index);
            } else if is_plain && cell.is_text() {
                self.frame.append(cell.bytes(chunk.memory));
            } else if !self.observe_and_copy(cell, row)? {
                self.frame.clear_bit(spans.validity, index);
            }
            self.frame.end_span(&spans, index);
            index += 1;
        }
        self.frame.end_spans(&spans, is_text)
    }

    /// Returns whether the cell has a value.
    #[inline(never)]
    fn observe_and_copy(&mut self, cell: Cell, row: Row) -> Result<bool> {
        let value = self.rules.value(cell, self.chunk.memory)?;
        let reading = self.observe(value, row)?;
        self.scratch.clear();
        match (self.decision.kind, reading) {
            (_, Reading::Null | Reading::Error | Reading::Uncached) | (Type::Json | Type::Bytes, Reading::NullWord) => {
                return Ok(false);
            }
            (Type::Json | Type::Text, Reading::Json(text)) => {
                json_text::compact(text, self.rules.limits.nesting, |byte| self.scratch.push(byte)).map_err(
                    |flaw| match flaw {
                        Flaw::Invalid => Problem::parser_failed("sent a json cell that is not JSON"),
                        Flaw::TooDeep => {
                            Problem::over(Limit::Nesting, "a value is nested too deeply").at(Some(row.number), None)
                        }
                    },
                )?;
            }
            (Type::Bytes, Reading::Bytes(bytes)) => self.frame.append(bytes),
            (Type::Text, _) => value.spell(self.scratch),
            _ => self.outcome.misfit = true,
        }
        self.frame.append(self.scratch);
        Ok(true)
    }
}

/// The forms of date that are no news for a column.
#[derive(Clone, Copy)]
struct QuickDates {
    proved: Option<DateOrder>,
    form: Form,
    iso_strings: bool,
}

impl QuickDates {
    /// The date at the start of a cell of text.
    #[inline(always)]
    fn read(self, cell: Cell, window: &Window) -> Option<i64> {
        let days = match (cell.kind(), self.proved) {
            (kind::RAW, Some(order)) if window[4] != b'-' => {
                let (year, first, second) = quick::year_last(window, self.form == Form::Dotted)?;
                let (month, day) = if order == DateOrder::Dmy { (second, first) } else { (first, second) };
                calendar::days(year, month, day)
            }
            (kind, _) if kind == kind::RAW || (kind == kind::STRING && self.iso_strings) => quick::iso_date(window),
            _ => None,
        };
        days.filter(within_nanos)
    }
}

/// Days that 64 bits of nanoseconds reach. One outside them is news, should the column need that unit.
fn within_nanos(days: &i64) -> bool {
    (-106_750..106_750).contains(days)
}
