//! The fast paths: one for each common type, over the readers in [`super::swar`].
//!
//! A fast path may decline any cell. For those that it takes, it gives the value and the statistics that a full
//! reading would, whatever came before them. The kernel's tests hold each one to that.

use super::swar::{self, WINDOW, Window};
use super::{ColumnPlan, Policy};
use crate::model::column::{Type, Unit};
use crate::model::schema::FieldType;
use crate::protocol::abi::kind;
use crate::value::calendar;
use crate::value::datetime::DateForm;
use crate::value::marks::{DateOrder, DecimalMark};
use crate::value::number::{EXACT_IN_A_DOUBLE, digit_count, whole};
use crate::worker::table::Rules;
use crate::worker::table::cells::cell::Cell;
use crate::worker::table::cells::chunk::Chunk;
use crate::worker::table::infer::stats::{Category, ColumnStats, Tally};

/// Converts cells to values of `N` bytes, and keeps a summary of them that is cheap enough for every cell.
pub trait FastPath<const N: usize>: Copy {
    /// Of every value that it takes. The kernel counts those.
    fn category(&self) -> Category;
    /// `window` starts at the cell. A cell that is declined must leave the summary as it was.
    fn take(&mut self, cell: Cell, window: &Window, row: u32) -> Option<[u8; N]>;
    fn add_to(self, stats: &mut ColumnStats);
}

/// Converts cells into `places` until one is declined, and returns how many that was.
///
/// In a function of its own, and on a copy of the summary, the loop keeps what it needs in registers.
#[inline(never)]
pub fn run<const N: usize>(
    summary: &mut impl FastPath<N>,
    chunk: Chunk<'_>,
    column: usize,
    places: &mut [[u8; N]],
) -> usize {
    let (mut fast, mut taken) = (*summary, 0);
    for (place, row) in places.iter_mut().zip(chunk.rows) {
        let cell = chunk.cell(*row, column);
        let window = chunk.memory.get(cell.address()..cell.address() + WINDOW).and_then(<[u8]>::first_chunk);
        let Some(value) = window.and_then(|window| fast.take(cell, window, row.number)) else { break };
        *place = value;
        taken += 1;
    }
    *summary = fast;
    taken
}

/// Whether some fast path might take a cell that reads as this missing value, as it would take `-999`.
pub fn could_take(missing_value: &str) -> bool {
    missing_value.contains(|c: char| c.is_ascii_digit())
        || ["true", "false", "nan", "infinity", "-infinity"].iter().any(|word| missing_value.eq_ignore_ascii_case(word))
}

/// Names the absent fast path of a type that has none.
#[derive(Clone, Copy)]
pub enum NoFastPath {}

impl<const N: usize> FastPath<N> for NoFastPath {
    fn category(&self) -> Category {
        match *self {}
    }

    fn take(&mut self, _: Cell, _: &Window, _: u32) -> Option<[u8; N]> {
        match *self {}
    }

    fn add_to(self, _: &mut ColumnStats) {}
}

#[derive(Clone, Copy)]
pub struct FastBools {
    /// A schema does not take a mix such as `tRUE`.
    takes_any_case: bool,
}

impl FastBools {
    pub fn open(plan: &ColumnPlan<'_>) -> Option<Self> {
        match plan.policy {
            Policy::Inferred(_) => Some(Self { takes_any_case: true }),
            Policy::Declared(field, _) if field.true_values.is_some() || field.false_values.is_some() => None,
            Policy::Declared(..) | Policy::Forced(..) => Some(Self { takes_any_case: false }),
        }
    }
}

impl FastPath<1> for FastBools {
    fn category(&self) -> Category {
        Category::Bool
    }

    #[inline(always)]
    fn take(&mut self, cell: Cell, window: &Window, _: u32) -> Option<[u8; 1]> {
        match (cell.kind(), cell.length()) {
            (kind::RAW, length) => {
                let value = swar::boolean(window, length)?;
                let is_taken =
                    self.takes_any_case || matches!(&window[..length], b"true" | b"false" | b"TRUE" | b"FALSE");
                is_taken.then_some([value.into()])
            }
            (kind::BOOL, 1) if window[0] < 2 => Some([window[0]]),
            _ => None,
        }
    }

    fn add_to(self, _: &mut ColumnStats) {}
}

#[derive(Clone, Copy)]
pub struct FastInts {
    whole_floats: bool,
    largest: u64,
    long: Tally,
}

impl FastInts {
    pub fn open(plan: &ColumnPlan<'_>, rules: &Rules) -> Option<Self> {
        match plan.policy {
            Policy::Declared(field, _) if field.kind == FieldType::Year => None,
            _ => Some(Self { whole_floats: rules.traits.whole_floats, largest: 0, long: Tally::default() }),
        }
    }
}

impl FastPath<8> for FastInts {
    fn category(&self) -> Category {
        Category::Number
    }

    #[inline(always)]
    fn take(&mut self, cell: Cell, window: &Window, row: u32) -> Option<[u8; 8]> {
        let int = match (cell.kind(), cell.length()) {
            (kind::RAW | kind::NUMBER, length) => swar::int(window, length)?,
            (kind::INT, 8) => i64::from_le_bytes(*window.first_chunk()?),
            (kind::FLOAT, 8) if self.whole_floats => whole(f64::from_le_bytes(*window.first_chunk()?))?,
            _ => return None,
        };
        self.largest = self.largest.max(int.unsigned_abs());
        if int.unsigned_abs() > EXACT_IN_A_DOUBLE {
            std::hint::cold_path();
            self.long.add(row);
        }
        Some(int.to_le_bytes())
    }

    fn add_to(self, stats: &mut ColumnStats) {
        for under in &mut stats.numbers.under {
            under.widen(digit_count(self.largest), 0);
            under.long.merge(self.long);
        }
    }
}

#[derive(Clone, Copy)]
pub struct FastFloats {
    /// The decimal mark in raw text.
    mark: DecimalMark,
    /// Whether `thousands` lets that mark be a thousands mark too.
    may_group: bool,
    whole_floats: bool,
    /// The most digits before and after the point, as the cells read with `mark`, and with the other mark.
    digits: (usize, usize),
    other_digits: (usize, usize),
    /// Cells such as `1.25`, which are no number with the other mark.
    proofs: Tally,
    /// Cells such as `1.250`, which are another number with it.
    differing: Tally,
    largest_whole_float: u64,
    has_binary: bool,
}

impl FastFloats {
    pub fn open(plan: &ColumnPlan<'_>, rules: &Rules) -> Option<Self> {
        let mark = match &plan.policy {
            Policy::Inferred(inferred) => inferred.decimal(),
            Policy::Forced(..) => return None,
            Policy::Declared(field, _) => match field.decimal_char {
                None | Some('.') => DecimalMark::Dot,
                Some(',') => DecimalMark::Comma,
                Some(_) => return None,
            },
        };
        Some(Self {
            mark,
            may_group: rules.options.marks.thousands.is_none_or(|given| given == mark.as_thousands()),
            whole_floats: rules.traits.whole_floats,
            digits: (0, 0),
            other_digits: (0, 0),
            proofs: Tally::default(),
            differing: Tally::default(),
            largest_whole_float: 0,
            has_binary: false,
        })
    }

    /// Lengths vary at random from cell to cell, so nothing here branches on them.
    #[inline(always)]
    fn take_raw(&mut self, window: &Window, length: usize, row: u32) -> Option<f64> {
        let swar::Fraction { value, magnitude, scale } = swar::fraction(window, length, self.mark.byte())?;
        let differs = self.may_group & (scale == 3) & (magnitude.wrapping_sub(1) < 3);
        let is_proof = (scale > 0) & !differs;
        self.differing.add_if(differs, row);
        self.proofs.add_if(is_proof, row);
        self.digits = (self.digits.0.max(magnitude), self.digits.1.max(scale));
        // With the other mark, all its digits stand before the point.
        self.other_digits.0 = self.other_digits.0.max(std::hint::select_unpredictable(is_proof, 0, magnitude + scale));
        Some(value)
    }

    /// A number that its format states has a decimal point, whatever the column's mark is.
    #[inline(always)]
    fn take_stated(&mut self, window: &Window, length: usize) -> Option<f64> {
        let swar::Fraction { value, magnitude, scale } = swar::fraction(window, length, b'.')?;
        for digits in [&mut self.digits, &mut self.other_digits] {
            *digits = (digits.0.max(magnitude), digits.1.max(scale));
        }
        Some(value)
    }

    #[inline(always)]
    fn take_binary(&mut self, float: f64) -> f64 {
        if self.whole_floats
            && let Some(int) = whole(float)
        {
            self.largest_whole_float = self.largest_whole_float.max(int.unsigned_abs());
            return int as f64;
        }
        self.has_binary = true;
        float
    }
}

impl FastPath<8> for FastFloats {
    fn category(&self) -> Category {
        Category::Number
    }

    #[inline(always)]
    fn take(&mut self, cell: Cell, window: &Window, row: u32) -> Option<[u8; 8]> {
        let float = match (cell.kind(), cell.length()) {
            (kind::RAW, length) => self.take_raw(window, length, row)?,
            (kind::NUMBER, length) => self.take_stated(window, length)?,
            (kind::FLOAT, 8) => self.take_binary(f64::from_le_bytes(*window.first_chunk()?)),
            _ => return None,
        };
        Some(float.to_le_bytes())
    }

    fn add_to(self, stats: &mut ColumnStats) {
        let numbers = &mut stats.numbers;
        for (mark, (magnitude, scale)) in [(self.mark, self.digits), (self.mark.other(), self.other_digits)] {
            let under = &mut numbers.under[mark as usize];
            under.widen(magnitude.max(digit_count(self.largest_whole_float)), scale);
            under.has_fraction |= scale > 0 || self.has_binary;
        }
        let other = &mut numbers.under[self.mark.other() as usize];
        other.misfits.merge(self.proofs);
        if let Some(row) = self.differing.first_row() {
            other.thousands.add(self.mark.as_thousands(), row);
            numbers.differs_by_comma |= self.mark == DecimalMark::Comma;
        }
        numbers.differing.merge(self.differing);
        numbers.has_binary |= self.has_binary;
    }
}

/// Days from 1970 that 64 bits of nanoseconds reach, less a margin for the same date in the other order.
const DAYS_IN_NANOS: std::ops::Range<i64> = -106_000..106_000;

#[derive(Clone, Copy)]
pub struct FastDates {
    /// For dates that end in their year. `None` if only ISO 8601 is taken.
    order: Option<DateOrder>,
    takes_strings: bool,
    /// The dates that end in their year, and of those: the ones that are another date in the other order, or none.
    year_last: Tally,
    differing: Tally,
    proofs: Tally,
    form: DateForm,
}

/// A date that has been read and not yet counted, since a time may still follow that is declined.
enum TextDate {
    Iso,
    YearLast { day: u32, month: u32, form: DateForm },
}

impl FastDates {
    pub fn open(plan: &ColumnPlan<'_>, rules: &Rules) -> Option<Self> {
        let (order, takes_strings) = match &plan.policy {
            Policy::Inferred(inferred) if inferred.order() == DateOrder::Ymd => (None, rules.traits.iso_strings),
            Policy::Inferred(inferred) => (Some(inferred.order()), rules.traits.iso_strings),
            Policy::Declared(field, _) if field.time_pattern().is_some() => return None,
            Policy::Declared(..) | Policy::Forced(..) => (None, true),
        };
        let (year_last, differing, proofs) = Default::default();
        Some(Self { order, takes_strings, year_last, differing, proofs, form: DateForm::Sure })
    }

    /// The date at the start of a cell of text, in days from 1970.
    #[inline(always)]
    fn read(&self, cell: Cell, window: &Window) -> Option<(i64, TextDate)> {
        let (days, date) = match (cell.kind(), self.order) {
            (kind::RAW, Some(order)) if window[4] != b'-' => {
                let form = if window[2] == b'.' { DateForm::Dotted } else { DateForm::Slashed };
                let (year, first, second) = swar::year_last(window, form == DateForm::Dotted)?;
                let (day, month) = if order == DateOrder::Dmy { (first, second) } else { (second, first) };
                (calendar::days(year, month, day)?, TextDate::YearLast { day, month, form })
            }
            (kind::RAW, _) => (swar::iso_date(window)?, TextDate::Iso),
            (kind::STRING, _) if self.takes_strings => (swar::iso_date(window)?, TextDate::Iso),
            _ => return None,
        };
        DAYS_IN_NANOS.contains(&days).then_some((days, date))
    }

    #[inline(always)]
    fn count(&mut self, date: TextDate, row: u32) {
        if let TextDate::YearLast { day, month, form } = date {
            self.year_last.add(row);
            self.differing.add_if(day != month, row);
            self.proofs.add_if(day > 12, row);
            self.form = self.form.max(form);
        }
    }
}

impl FastPath<4> for FastDates {
    fn category(&self) -> Category {
        Category::DateTime
    }

    #[inline(always)]
    fn take(&mut self, cell: Cell, window: &Window, row: u32) -> Option<[u8; 4]> {
        match (cell.kind(), cell.length()) {
            (_, 10) => {
                let (days, date) = self.read(cell, window)?;
                self.count(date, row);
                Some((days as i32).to_le_bytes())
            }
            (kind::DATE, 4) => {
                let days = *window.first_chunk()?;
                DAYS_IN_NANOS.contains(&i32::from_le_bytes(days).into()).then_some(days)
            }
            _ => None,
        }
    }

    fn add_to(self, stats: &mut ColumnStats) {
        let other = if self.order == Some(DateOrder::Dmy) { DateOrder::Mdy } else { DateOrder::Dmy };
        let dates = &mut stats.dates;
        dates.misfits[other as usize].merge(self.proofs);
        dates.misfits[DateOrder::Ymd as usize].merge(self.year_last);
        dates.differing.merge(self.differing);
        dates.form = dates.form.max(self.form);
    }
}

#[derive(Clone, Copy)]
pub struct FastTimestamps {
    dates: FastDates,
    zoned: bool,
    unit: Unit,
    has_taken: bool,
    needs_nanos: bool,
}

impl FastTimestamps {
    pub fn open(plan: &ColumnPlan<'_>, rules: &Rules) -> Option<Self> {
        let (zoned, unit) = match plan.kind {
            Type::Timestamp(unit) => (false, unit),
            Type::TimestampTz(unit) => (true, unit),
            _ => return None,
        };
        Some(Self { dates: FastDates::open(plan, rules)?, zoned, unit, has_taken: false, needs_nanos: false })
    }
}

impl FastPath<8> for FastTimestamps {
    fn category(&self) -> Category {
        if self.zoned { Category::Zoned } else { Category::DateTime }
    }

    #[inline(always)]
    fn take(&mut self, cell: Cell, window: &Window, row: u32) -> Option<[u8; 8]> {
        let typed = if self.zoned { kind::TIMESTAMPTZ } else { kind::TIMESTAMP };
        let value = if cell.kind() == typed && cell.length() == 16 {
            let nanos = i64::try_from(i128::from_le_bytes(*window.first_chunk()?)).ok()?;
            match self.unit {
                Unit::Micros if nanos % 1000 != 0 => return None,
                Unit::Micros => nanos / 1000,
                Unit::Nanos => {
                    self.needs_nanos |= nanos % 1000 != 0;
                    nanos
                }
            }
        } else {
            let (days, date) = self.dates.read(cell, window)?;
            let micros = swar::timestamp(window, cell.length(), days, self.zoned)?;
            self.dates.count(date, row);
            if self.unit == Unit::Nanos { micros * 1000 } else { micros }
        };
        self.has_taken = true;
        Some(value.to_le_bytes())
    }

    fn add_to(self, stats: &mut ColumnStats) {
        self.dates.add_to(stats);
        stats.dates.has_clock |= self.has_taken;
        stats.needs_nanos |= self.needs_nanos;
    }
}
