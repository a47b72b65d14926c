//! What a column's cells have shown: enough to decide its type for the whole file.
//!
//! Every field is a count, a first row, a maximum or a flag. So the statistics of two runs of rows [merge] into those
//! of both, in either order.
//!
//! [merge]: ColumnStats::merge

use serde::{Deserialize, Serialize};

use super::reading::Reading;
use crate::value::datetime::{DateForm, DateTime};
use crate::value::marks::{DateOrder, DecimalMark, Thousands};
use crate::value::number::{Digits, EXACT_IN_A_DOUBLE, Numeral, digit_count};
use crate::worker::table::tidy::stats::TidyStats;

/// Kinds of value that can share a typed column.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Category {
    Bool,
    Number,
    /// Dates, with or without a time.
    DateTime,
    /// Dates with a time and an offset from UTC.
    Zoned,
    Time,
    Duration,
    Bytes,
    Json,
    /// Any other text.
    Word,
}

impl Category {
    pub const ALL: [Self; 9] = [
        Self::Bool,
        Self::Number,
        Self::DateTime,
        Self::Zoned,
        Self::Time,
        Self::Duration,
        Self::Bytes,
        Self::Json,
        Self::Word,
    ];

    /// `None` for a cell that says nothing of its column's type.
    pub fn of(reading: &Reading<'_>) -> Option<Self> {
        Some(match reading {
            Reading::Null | Reading::NullWord | Reading::Error | Reading::Uncached => return None,
            Reading::Bool(_) => Self::Bool,
            Reading::Int(_) | Reading::Float(_) | Reading::FloatWord(_) => Self::Number,
            Reading::Numeral(_) | Reading::Decimal(_) | Reading::Code => Self::Number,
            Reading::DateTime(datetime) if datetime.zoned => Self::Zoned,
            Reading::DateTime(_) => Self::DateTime,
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
            Self::DateTime => "dates",
            Self::Zoned => "times with an offset",
            Self::Time => "times",
            Self::Duration => "durations",
            Self::Bytes => "binary data",
            Self::Json => "nested values",
            Self::Word => "text",
        }
    }
}

/// How often something was seen, and in which row first.
#[derive(Clone, Copy, Default, PartialEq, Debug, Serialize, Deserialize)]
#[serde(from = "(u64, u32)", into = "(u64, u32)")]
pub struct Tally {
    pub count: u64,
    /// 0, which no row has, while the count is 0.
    first_row: u32,
}

/// A survey has some forty for each column, so it leaves out the names of their fields.
impl From<Tally> for (u64, u32) {
    fn from(tally: Tally) -> Self {
        (tally.count, tally.first_row)
    }
}

impl From<(u64, u32)> for Tally {
    fn from((count, first_row): (u64, u32)) -> Self {
        Self { count, first_row }
    }
}

impl Tally {
    pub fn new(count: u64, first_row: u32) -> Self {
        Self { count, first_row }
    }

    /// Rows must come in order.
    #[inline(always)]
    pub fn add(&mut self, row: u32) {
        self.add_if(true, row);
    }

    /// For the fast paths' sake, its one branch is easy to predict even where `holds` is not.
    #[inline(always)]
    pub fn add_if(&mut self, holds: bool, row: u32) {
        if self.count < u64::from(holds) {
            std::hint::cold_path();
            self.first_row = row;
        }
        self.count += u64::from(holds);
    }

    #[inline]
    pub fn merge(&mut self, other: Self) {
        if other.any() && (!self.any() || other.first_row < self.first_row) {
            self.first_row = other.first_row;
        }
        self.count += other.count;
    }

    /// Numbers its row as if so many others stood above.
    pub fn shift(&mut self, rows: u32) {
        self.first_row = self.first_row().map_or(0, |row| row.saturating_add(rows));
    }

    pub fn any(self) -> bool {
        self.count > 0
    }

    pub fn first_row(self) -> Option<u32> {
        self.any().then_some(self.first_row)
    }
}

#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct ColumnStats {
    categories: [Tally; Category::ALL.len()],
    /// The column is text whatever follows, and needs no warning about that. From here on its text is copied unread,
    /// so only `errors` and `uncached` stay complete.
    pub is_plain_text: bool,
    pub has_null_words: bool,
    pub errors: Tally,
    pub uncached: Tally,
    pub numbers: NumberStats,
    pub dates: DateStats,
    /// Of times, timestamps and durations: whether one is finer than a microsecond, and whether one is too large for
    /// 64 bits of each unit.
    pub needs_nanos: bool,
    pub beyond_nanos: bool,
    pub beyond_micros: bool,
    /// Only once a step of `tidy` has met something.
    pub tidy: Option<Box<TidyStats>>,
}

#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct NumberStats {
    /// The column as it reads with each [`DecimalMark`].
    pub under: [NumbersUnder; 2],
    /// Cells whose value depends on the mark, such as `1,250`.
    pub differing: Tally,
    /// Whether one of those has a comma.
    pub differs_by_comma: bool,
    /// Cells that are numbers only beside other floats, such as `1e5` and `NaN`.
    pub soft: Tally,
    /// Values that no decimal can hold: binary floats, NaN and infinities.
    pub has_binary: bool,
    /// Values that their format says are exact.
    pub has_exact: bool,
}

#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct NumbersUnder {
    /// Cells that are numbers only with the other mark.
    pub misfits: Tally,
    pub has_fraction: bool,
    /// Cells that a double would round.
    pub long: Tally,
    /// The most digits before the point, and after it.
    pub magnitude: usize,
    pub scale: usize,
    pub thousands: ThousandsSeen,
}

#[derive(Clone, Copy, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct ThousandsSeen {
    /// With its row.
    first: Option<(u32, Thousands)>,
    pub is_mixed: bool,
}

#[derive(Clone, Default, PartialEq, Debug, Serialize, Deserialize)]
pub struct DateStats {
    /// For each [`DateOrder`], the cells that are no date in it.
    pub misfits: [Tally; 3],
    /// Cells that do not give the same date with the day first and with the month first.
    pub differing: Tally,
    pub short_years: Tally,
    pub unlikely_years: Tally,
    /// The least certain form seen.
    pub form: DateForm,
    pub has_clock: bool,
}

/// How much of a column, so far, is words.
#[derive(Clone, Copy, Default)]
pub struct WordShare {
    pub is_plain_text: bool,
    words: u64,
    values: u64,
}

/// A column is plain text as soon as it has had this many words, and more words than other values.
///
/// ```text
/// Ada        Fewer might be the few odd cells of a column of numbers, which deserve a warning.
/// Grace      Beyond this, trying each cell as a number and as a date would only waste time.
/// Edsger
/// ```
pub const WORDS_FOR_PLAIN_TEXT: u64 = 32;

impl ColumnStats {
    pub fn tally(&self, category: Category) -> Tally {
        self.categories[category as usize]
    }

    /// The cells that have a category.
    pub fn values(&self) -> u64 {
        self.categories.iter().map(|tally| tally.count).sum()
    }

    pub fn is_mostly(&self, category: Category) -> bool {
        self.tally(category).count * 2 > self.values()
    }

    pub fn tidy_mut(&mut self) -> &mut TidyStats {
        self.tidy.get_or_insert_default()
    }

    pub fn word_share(&self) -> WordShare {
        WordShare { is_plain_text: self.is_plain_text, words: self.tally(Category::Word).count, values: self.values() }
    }

    /// For cells that a fast path has taken.
    #[inline]
    pub fn count(&mut self, category: Category, cells: Tally) {
        self.categories[category as usize].merge(cells);
    }

    /// `earlier` is of the rows above those that these statistics are about.
    pub fn observe(&mut self, reading: &Reading<'_>, row: u32, earlier: WordShare) {
        if let Some(category) = Category::of(reading) {
            self.categories[category as usize].add(row);
        }
        match *reading {
            Reading::Null | Reading::Bool(_) | Reading::Bytes(_) | Reading::Json(_) => {}
            Reading::NullWord => self.has_null_words = true,
            Reading::Error => self.errors.add(row),
            Reading::Uncached => self.uncached.add(row),
            Reading::Code => self.is_plain_text = true,
            Reading::Word => {
                let words = earlier.words + self.tally(Category::Word).count;
                self.is_plain_text |= words >= WORDS_FOR_PLAIN_TEXT && words * 2 > earlier.values + self.values();
            }
            Reading::Int(int) => self.numbers.observe_int(int, row),
            Reading::Float(_) => {
                self.numbers.has_binary = true;
                self.numbers.under.iter_mut().for_each(|under| under.has_fraction = true);
            }
            Reading::FloatWord(_) => {
                self.numbers.has_binary = true;
                self.numbers.soft.add(row);
            }
            Reading::Numeral(numeral) => self.numbers.observe(&numeral, row),
            Reading::Decimal(numeral) => {
                self.numbers.has_exact = true;
                self.numbers.observe(&numeral, row);
            }
            Reading::DateTime(datetime) => {
                self.dates.observe(&datetime, row);
                for nanos in DateOrder::ALL.into_iter().filter_map(|order| datetime.nanos(order)) {
                    self.observe_range(nanos);
                }
                self.needs_nanos |= datetime.clock.is_some_and(|clock| clock % 1000 != 0);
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

    /// The patterns here name every field, so that a new one cannot be forgotten.
    pub fn merge(&mut self, other: &Self) {
        let Self {
            categories,
            is_plain_text,
            has_null_words,
            errors,
            uncached,
            numbers,
            dates,
            needs_nanos,
            beyond_nanos,
            beyond_micros,
            tidy,
        } = other;
        merge_each(&mut self.categories, categories);
        self.is_plain_text |= is_plain_text;
        self.has_null_words |= has_null_words;
        self.errors.merge(*errors);
        self.uncached.merge(*uncached);
        self.numbers.merge(numbers);
        self.dates.merge(dates);
        self.needs_nanos |= needs_nanos;
        self.beyond_nanos |= beyond_nanos;
        self.beyond_micros |= beyond_micros;
        tidy.iter().for_each(|tidy| self.tidy_mut().merge(tidy));
    }

    /// Every tally whose first cell a warning can quote.
    pub fn tallies(&mut self) -> impl Iterator<Item = &mut Tally> {
        let NumberStats { under: [dot, comma], differing, soft, .. } = &mut self.numbers;
        let numbers = [differing, soft, &mut dot.misfits, &mut dot.long, &mut comma.misfits, &mut comma.long];
        let DateStats { misfits, differing, short_years, unlikely_years, .. } = &mut self.dates;
        let others = [&mut self.errors, &mut self.uncached, differing, short_years, unlikely_years];
        let tidied = self.tidy.iter_mut().flat_map(|tidy| tidy.tallies());
        self.categories.iter_mut().chain(others).chain(numbers).chain(misfits).chain(tidied)
    }
}

impl NumberStats {
    pub fn under(&self, mark: DecimalMark) -> &NumbersUnder {
        &self.under[mark as usize]
    }

    /// Whether it matters which mark the column is read with.
    pub fn are_marked(&self) -> bool {
        self.differing.any() || self.under.iter().any(|under| under.misfits.any())
    }

    /// Whether the mark matters, and no cell shows which it is.
    pub fn is_mark_open(&self) -> bool {
        self.differing.any() && !self.under.iter().any(|under| under.misfits.any())
    }

    fn observe(&mut self, numeral: &Numeral<'_>, row: u32) {
        for (mark, under) in DecimalMark::ALL.into_iter().zip(&mut self.under) {
            match numeral.under(mark) {
                Some(digits) => under.observe(digits, numeral.is_soft, row),
                None => under.misfits.add(row),
            }
        }
        if numeral.differs {
            self.differing.add(row);
            self.differs_by_comma |=
                numeral.under(DecimalMark::Dot).is_some_and(|digits| digits.thousands == Some(Thousands::Comma));
        }
        self.soft.add_if(numeral.is_soft, row);
    }

    fn observe_int(&mut self, int: i64, row: u32) {
        for under in &mut self.under {
            under.widen(digit_count(int.unsigned_abs()), 0);
            under.long.add_if(int.unsigned_abs() > EXACT_IN_A_DOUBLE, row);
        }
    }

    fn merge(&mut self, Self { under, differing, differs_by_comma, soft, has_binary, has_exact }: &Self) {
        self.under.iter_mut().zip(under).for_each(|(ours, theirs)| ours.merge(theirs));
        self.differing.merge(*differing);
        self.differs_by_comma |= differs_by_comma;
        self.soft.merge(*soft);
        self.has_binary |= has_binary;
        self.has_exact |= has_exact;
    }
}

impl NumbersUnder {
    pub fn widen(&mut self, magnitude: usize, scale: usize) {
        self.magnitude = self.magnitude.max(magnitude);
        self.scale = self.scale.max(scale);
    }

    fn observe(&mut self, digits: &Digits<'_>, is_soft: bool, row: u32) {
        self.has_fraction |= !digits.is_integer() && !is_soft;
        self.widen(digits.magnitude(), digits.scale());
        self.long.add_if(digits.outgrows_a_double(), row);
        if let Some(mark) = digits.thousands {
            self.thousands.add(mark, row);
        }
    }

    fn merge(&mut self, Self { misfits, has_fraction, long, magnitude, scale, thousands }: &Self) {
        self.misfits.merge(*misfits);
        self.has_fraction |= has_fraction;
        self.long.merge(*long);
        self.widen(*magnitude, *scale);
        if let Some((row, mark)) = thousands.first {
            self.thousands.add(mark, row);
        }
        self.thousands.is_mixed |= thousands.is_mixed;
    }
}

impl ThousandsSeen {
    pub fn add(&mut self, mark: Thousands, row: u32) {
        self.is_mixed |= self.first().is_some_and(|first| first != mark);
        if self.first.is_none_or(|(first_row, _)| row < first_row) {
            self.first = Some((row, mark));
        }
    }

    pub fn first(self) -> Option<Thousands> {
        self.first.map(|(_, mark)| mark)
    }
}

impl DateStats {
    /// Whether every cell is a date in this order.
    pub fn fit(&self, order: DateOrder) -> bool {
        !self.misfits[order as usize].any()
    }

    /// Whether the order of day and month matters, and no cell shows which it is.
    pub fn is_order_open(&self) -> bool {
        self.differing.any() && self.fit(DateOrder::Dmy) && self.fit(DateOrder::Mdy)
    }

    /// Whether most of a column's `values` do, so that they are in another calendar or are no dates.
    pub fn have_unlikely_years(&self, values: u64) -> bool {
        self.unlikely_years.count * 2 > values
    }

    fn observe(&mut self, datetime: &DateTime, row: u32) {
        self.has_clock |= datetime.clock.is_some();
        self.form = self.form.max(datetime.form);
        for (order, misfits) in DateOrder::ALL.into_iter().zip(&mut self.misfits) {
            misfits.add_if(datetime.days(order).is_none(), row);
        }
        self.differing.add_if(datetime.days(DateOrder::Dmy) != datetime.days(DateOrder::Mdy), row);
        self.short_years.add_if(datetime.form == DateForm::ShortYear, row);
        self.unlikely_years.add_if(datetime.unlikely_year().is_some(), row);
    }

    fn merge(&mut self, Self { misfits, differing, short_years, unlikely_years, form, has_clock }: &Self) {
        merge_each(&mut self.misfits, misfits);
        self.differing.merge(*differing);
        self.short_years.merge(*short_years);
        self.unlikely_years.merge(*unlikely_years);
        self.form = self.form.max(*form);
        self.has_clock |= has_clock;
    }
}

fn merge_each(ours: &mut [Tally], theirs: &[Tally]) {
    ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| ours.merge(*theirs));
}
