//! What a column's cells have shown so far: enough to decide its type for the whole file.

use super::cell::Value;
use super::moment::{Form, Moment};
use super::number::{Digits, EXACT_IN_A_DOUBLE, Numeral};
use super::reading::Reading;
use crate::options::{DateOrder, DecimalMark, Thousands};
use crate::text::quoted;

pub const MARKS: [DecimalMark; 2] = [DecimalMark::Dot, DecimalMark::Comma];
pub const ORDERS: [DateOrder; 3] = [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd];

/// Kinds of value that can share a typed column.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Family {
    Bool,
    Number,
    Moment,
    Zoned,
    Time,
    Duration,
    Bytes,
    Json,
    Word,
}

impl Family {
    pub const ALL: [Self; 9] = [
        Self::Bool,
        Self::Number,
        Self::Moment,
        Self::Zoned,
        Self::Time,
        Self::Duration,
        Self::Bytes,
        Self::Json,
        Self::Word,
    ];

    pub fn of(reading: &Reading<'_>) -> Option<Self> {
        Some(match reading {
            Reading::Null | Reading::NullWord | Reading::Error | Reading::Uncached => return None,
            Reading::Bool(_) => Self::Bool,
            Reading::Int(_) | Reading::Float(_) | Reading::FloatWord(_) => Self::Number,
            Reading::Numeral(_) | Reading::Decimal(_) | Reading::Code => Self::Number,
            Reading::Moment(moment) if moment.zoned => Self::Zoned,
            Reading::Moment(_) => Self::Moment,
            Reading::Time(_) => Self::Time,
            Reading::Duration(_) => Self::Duration,
            Reading::Bytes(_) => Self::Bytes,
            Reading::Json(_) => Self::Json,
            Reading::Word => Self::Word,
        })
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Bool => "true or false",
            Self::Number => "numbers",
            Self::Moment => "dates",
            Self::Zoned => "times with an offset",
            Self::Time => "times",
            Self::Duration => "durations",
            Self::Bytes => "binary data",
            Self::Json => "nested values",
            Self::Word => "text",
        }
    }
}

/// How often something was seen, and where first.
#[derive(Clone, Default)]
pub struct Tally {
    pub count: u64,
    pub first: Option<Box<Place>>,
}

#[derive(Clone)]
pub struct Place {
    pub row: u32,
    /// The cell, quoted and cut short.
    pub text: String,
}

/// The cell under observation.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub row: u32,
    pub value: Value<'a>,
}

impl Tally {
    #[inline]
    fn add(&mut self, seen: &Seen<'_>) {
        self.count += 1;
        if self.first.is_none() {
            self.first = Some(Box::new(Place { row: seen.row, text: quoted(&seen.value.spelt()) }));
        }
    }

    pub fn any(&self) -> bool {
        self.count > 0
    }
}

#[derive(Clone, Default)]
pub struct Evidence {
    families: [Tally; Family::ALL.len()],
    /// The column is text whatever follows, and not for want of a few cells, so its text need not be read.
    pub is_plain_text: bool,
    pub has_null_words: bool,
    pub errors: Tally,
    pub uncached: Tally,
    pub numbers: Numbers,
    pub moments: Moments,
    /// For times, timestamps and durations.
    pub needs_nanos: bool,
    pub beyond_nanos: bool,
    pub beyond_micros: bool,
}

#[derive(Clone, Default)]
pub struct Numbers {
    /// The column as it reads with each decimal mark.
    pub under: [NumbersUnder; 2],
    /// Cells whose value depends on the mark.
    pub differing: Tally,
    /// Whether one of those has a comma.
    pub differs_by_comma: bool,
    pub soft: Tally,
    /// Values that no decimal can hold: binary floats, NaN and infinities.
    pub has_binary: bool,
    pub has_exact: bool,
}

#[derive(Clone, Default)]
pub struct NumbersUnder {
    pub misfits: Tally,
    pub has_fraction: bool,
    /// Cells that a double would round.
    pub long: Tally,
    pub magnitude: usize,
    pub scale: usize,
    pub thousands: Option<Thousands>,
    pub mixes_thousands: bool,
}

#[derive(Clone, Default)]
pub struct Moments {
    /// For each order, the cells that are no date in it.
    pub misfits: [Tally; 3],
    /// Cells that are different dates with the day first and with the month first.
    pub differing: Tally,
    pub short_years: Tally,
    /// The least certain form seen.
    pub form: Form,
    pub has_clock: bool,
}

impl Evidence {
    /// With this many words, and more words than anything else, a column is not worth reading further.
    const PLAINLY_TEXT: u64 = 32;

    pub fn tally(&self, family: Family) -> &Tally {
        &self.families[family as usize]
    }

    /// Counts cells that showed nothing new. The family's first cell must have been observed.
    pub fn count(&mut self, family: Family, cells: u64) {
        self.families[family as usize].count += cells;
    }

    pub fn values(&self) -> u64 {
        self.families.iter().map(|tally| tally.count).sum()
    }

    pub fn observe(&mut self, reading: &Reading<'_>, seen: &Seen<'_>) {
        if let Some(family) = Family::of(reading) {
            self.families[family as usize].add(seen);
        }
        match *reading {
            Reading::Null | Reading::Bool(_) | Reading::Bytes(_) | Reading::Json(_) => {}
            Reading::NullWord => self.has_null_words = true,
            Reading::Error => self.errors.add(seen),
            Reading::Uncached => self.uncached.add(seen),
            Reading::Code => self.is_plain_text = true,
            Reading::Word => {
                let words = self.tally(Family::Word).count;
                self.is_plain_text |= words >= Self::PLAINLY_TEXT && words * 2 > self.values();
            }
            Reading::Int(int) => self.numbers.observe_int(int, seen),
            Reading::Float(_) => {
                self.numbers.has_binary = true;
                self.numbers.under.iter_mut().for_each(|under| under.has_fraction = true);
            }
            Reading::FloatWord(_) => {
                self.numbers.has_binary = true;
                self.numbers.soft.add(seen);
            }
            Reading::Numeral(numeral) => self.numbers.observe(&numeral, seen),
            Reading::Decimal(numeral) => {
                self.numbers.has_exact = true;
                self.numbers.observe(&numeral, seen);
            }
            Reading::Moment(moment) => {
                self.moments.observe(&moment, seen);
                ORDERS.iter().filter_map(|order| moment.nanos(*order)).for_each(|nanos| self.observe_range(nanos));
                self.needs_nanos |= moment.clock.is_some_and(|clock| clock % 1000 != 0);
            }
            Reading::Time(nanos) => self.needs_nanos |= nanos % 1000 != 0,
            Reading::Duration(nanos) => {
                self.observe_range(nanos);
                self.needs_nanos |= nanos % 1000 != 0;
            }
        }
    }

    fn observe_range(&mut self, nanos: i128) {
        self.beyond_nanos |= i64::try_from(nanos).is_err();
        self.beyond_micros |= !(i128::from(i64::MIN) * 1000..=i128::from(i64::MAX) * 1000).contains(&nanos);
    }
}

impl Numbers {
    pub fn under(&self, mark: DecimalMark) -> &NumbersUnder {
        &self.under[mark as usize]
    }

    /// Whether it matters which mark the column is read with.
    pub fn are_marked(&self) -> bool {
        self.differing.any() || self.under.iter().any(|under| under.misfits.any())
    }

    fn observe(&mut self, numeral: &Numeral<'_>, seen: &Seen<'_>) {
        for (mark, under) in MARKS.into_iter().zip(&mut self.under) {
            match numeral.under(mark) {
                Some(digits) => under.observe(digits, numeral.is_soft, seen),
                None => under.misfits.add(seen),
            }
        }
        if numeral.differs {
            self.differing.add(seen);
            self.differs_by_comma |= numeral.under(DecimalMark::Dot).is_some_and(Digits::is_integer);
        }
        if numeral.is_soft {
            self.soft.add(seen);
        }
    }

    fn observe_int(&mut self, int: i64, seen: &Seen<'_>) {
        for under in &mut self.under {
            under.magnitude =
                under.magnitude.max(int.unsigned_abs().checked_ilog10().map_or(0, |log| log as usize + 1));
            if int.unsigned_abs() > EXACT_IN_A_DOUBLE {
                under.long.add(seen);
            }
        }
    }
}

impl NumbersUnder {
    fn observe(&mut self, digits: &Digits<'_>, is_soft: bool, seen: &Seen<'_>) {
        self.has_fraction |= !digits.is_integer() && !is_soft;
        self.magnitude = self.magnitude.max(digits.magnitude());
        self.scale = self.scale.max(digits.scale());
        if digits.outgrows_a_double() {
            self.long.add(seen);
        }
        if let Some(mark) = digits.thousands {
            self.mixes_thousands |= *self.thousands.get_or_insert(mark) != mark;
        }
    }
}

impl Moments {
    pub fn fit(&self, order: DateOrder) -> bool {
        !self.misfits[order as usize].any()
    }

    fn observe(&mut self, moment: &Moment, seen: &Seen<'_>) {
        self.has_clock |= moment.clock.is_some();
        if moment.form == Form::Sure {
            return;
        }
        self.form = self.form.max(moment.form);
        for (order, misfits) in ORDERS.into_iter().zip(&mut self.misfits) {
            if moment.days(order).is_none() {
                misfits.add(seen);
            }
        }
        if moment.days(DateOrder::Dmy) != moment.days(DateOrder::Mdy) {
            self.differing.add(seen);
        }
        if moment.form == Form::ShortYear {
            self.short_years.add(seen);
        }
    }
}
