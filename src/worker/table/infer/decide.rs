//! From a column's statistics to its type. Where they do not settle it, the column says why.

use super::codes;
use super::dates::Orders;
use super::margin::Verdict;
use super::marks::Locale;
use super::stats::{Category, ColumnStats, Tally};
use crate::model::column::{Type, Unit};
use crate::model::options::CastType;
use crate::value::datetime::{DateForm, DateTime};
use crate::value::marks::{DateOrder, DecimalMark, Marks, Thousands};
use crate::value::number::{NARROW_DECIMAL, WIDE_DECIMAL};
use crate::worker::table::columns::SourceColumn;
use crate::worker::table::tidy::vetoes;
use crate::worker::table::vocabulary::{self, Topic};

/// Odd cells are few, and so probably mistakes, if they are at most one in this many…
const FEW_IS_ONE_IN: u64 = 10;
/// …or, in a short column, at most this many.
const ALWAYS_FEW: u64 = 2;

/// How to convert one column.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Decision {
    pub kind: Type,
    /// These two are set only where they make a difference.
    pub decimal: Option<DecimalMark>,
    pub order: Option<DateOrder>,
    /// Some integer is too large for a double.
    pub big_ints: bool,
}

impl Decision {
    pub const TEXT: Self = Self::of(Type::Text);

    pub const fn of(kind: Type) -> Self {
        Self { kind, decimal: None, order: None, big_ints: false }
    }
}

/// What a column leaves open, with the cells that are to blame.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Doubt {
    /// They are unlike the rest, which are `most`.
    Mixed { most: Category, odd: Tally },
    /// Their mark could be a decimal or a thousands mark.
    Number(Tally),
    /// They could be numbers, or each be what is named.
    Codes(Tally, &'static str),
    /// They could have the day or the month first.
    Order(Tally),
    /// Their years have two digits.
    Century(Tally),
    /// Their years are far from now.
    Year(Tally),
    /// They could be times with an offset, or spans of time.
    Span(Tally),
}

impl Doubt {
    pub fn cells(self) -> Tally {
        match self {
            Self::Mixed { odd: cells, .. } | Self::Number(cells) | Self::Codes(cells, _) | Self::Order(cells) => cells,
            Self::Century(cells) | Self::Year(cells) | Self::Span(cells) => cells,
        }
    }
}

/// With a doubt, a column is text if two readings are level, and otherwise has the likelier.
#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Inference {
    pub decision: Decision,
    pub doubt: Option<Doubt>,
}

impl Inference {
    const TEXT: Self = Self::of(Decision::TEXT);

    const fn of(decision: Decision) -> Self {
        Self { decision, doubt: None }
    }

    fn text(doubt: Doubt) -> Self {
        Self { doubt: Some(doubt), ..Self::TEXT }
    }
}

/// What the uploader gave, and what the file's columns show between them.
pub struct Context {
    given: Marks,
    locale: Locale,
    orders: Orders,
}

impl Context {
    pub fn new(mut given: Marks, columns: &[SourceColumn], delimiter: Option<&str>) -> Self {
        given.decimal = given.decimal.or(match given.thousands {
            Some(Thousands::Comma) => Some(DecimalMark::Dot),
            Some(Thousands::Dot) => Some(DecimalMark::Comma),
            _ => None,
        });
        Self { given, locale: Locale::new(columns, delimiter), orders: Orders::new(columns) }
    }

    /// A column gets a type only if every value in it has that type, or if the uploader has asked for one.
    pub fn decide(&self, column: &SourceColumn) -> Inference {
        let (stats, declared) = (&column.stats, column.declared);
        if let Some(wanted) = column.cast {
            return self.decide_cast(column, wanted);
        }
        if stats.is_plain_text || declared == Some(Type::Text) {
            return Inference::TEXT;
        }
        let present = || Category::ALL.into_iter().filter(|category| stats.tally(*category).any());
        let Some(most) = present().max_by_key(|category| stats.tally(*category).count) else {
            // With no values to go by, `NA` may be one.
            return declared
                .filter(|_| !stats.has_null_words)
                .map_or(Inference::TEXT, |kind| Inference::of(Decision::of(kind)));
        };
        // A sheet shows 7:30 and 37:30 hours in one format.
        if present().eq([Category::Time, Category::Duration]) {
            return Inference::of(timed(stats, Type::Duration));
        }
        let mut odd = Tally::default();
        present().filter(|category| *category != most).for_each(|category| odd.merge(stats.tally(category)));
        if odd.any() {
            let are_spans = column.clues.are_spans == Some(true);
            return if are_spans || has_named_labels(column, most, odd) {
                Inference::TEXT
            } else {
                mixed(stats, most, odd)
            };
        }
        Inference::of(match most {
            Category::Number => return self.decide_number(column),
            Category::DateTime | Category::Zoned => return self.decide_datetime(column, most),
            Category::Time => timed(stats, Type::Time),
            Category::Duration => timed(stats, Type::Duration),
            Category::Bool if vetoes::are_no_booleans(column) => Decision::TEXT,
            Category::Bool => Decision::of(Type::Bool),
            Category::Bytes => Decision::of(Type::Bytes),
            Category::Json => Decision::of(Type::Json),
            Category::Word => Decision::TEXT,
        })
    }

    /// The narrowest type that loses no digit.
    ///
    /// ```text
    /// int    float    decimal                   text
    /// 12     12.5     12.5                      1e5      With no other float beside it,
    /// 13     1e5      0.12345678901234567891    12       `1e5` is as likely a code.
    /// ```
    fn decide_number(&self, column: &SourceColumn) -> Inference {
        let (stats, declared, numbers) = (&column.stats, column.declared, &column.stats.numbers);
        if vetoes::are_no_numbers(column, numbers.under.iter().any(|under| under.has_fraction)) {
            return Inference::TEXT;
        }
        if vetoes::are_compact_dates(column) {
            return Inference::of(Decision::of(Type::Date));
        }
        let (mark, mut doubt) = match self.decimal_mark(column) {
            Verdict::Proved(mark) => (mark, None),
            Verdict::Likely(mark) => (mark, Some(Doubt::Number(numbers.differing))),
            Verdict::Level => return Inference::text(Doubt::Number(numbers.differing)),
        };
        let under = numbers.under(mark);
        if under.misfits.any() {
            // Numbers in two styles are always worth a word, however many there are of each.
            return Inference::text(Doubt::Mixed { most: Category::Number, odd: under.misfits });
        }
        let has_exponents = numbers.soft.any() && vetoes::are_exponents_numbers(column);
        if numbers.soft.any() && !under.has_fraction && !has_exponents {
            return mixed(stats, Category::Number, numbers.soft);
        }
        let open_locale = self.given.decimal.is_none().then_some(&self.locale);
        let suspicion =
            column.clues.spelling.as_ref().and_then(|spelling| codes::suspect(spelling, (mark, under), open_locale));
        if let Some(codes::Suspicion { lead, cells, what }) = suspicion {
            match Verdict::by_margin(lead, Type::Text, Type::Float) {
                Verdict::Proved(Type::Text) => return Inference::TEXT,
                Verdict::Likely(Type::Text) => return Inference::text(Doubt::Codes(cells, what)),
                Verdict::Likely(_) | Verdict::Level => doubt = doubt.or(Some(Doubt::Codes(cells, what))),
                Verdict::Proved(_) => {}
            }
        }
        // A workbook's numbers beside its amounts are binary, so that column cannot be exact.
        let is_money = stats.tidy.as_ref().is_some_and(|tidy| tidy.currency().is_some()) && !numbers.has_binary;
        let has_fraction = under.has_fraction || has_exponents;
        let kind = if numbers.has_exact || is_money || (has_fraction && under.long.any()) {
            let declared_scale = if let Some(Type::Decimal { scale, .. }) = declared { scale.into() } else { 0 };
            match decimal(under.magnitude, under.scale.max(declared_scale)).filter(|_| !numbers.has_binary) {
                Some(kind) => kind,
                None => return mixed(stats, Category::Number, under.long),
            }
        } else if has_fraction || (declared == Some(Type::Float) && !under.long.any()) {
            Type::Float
        } else {
            Type::Int
        };
        let big_ints = kind == Type::Int && under.long.any();
        Inference {
            decision: Decision { kind, decimal: numbers.are_marked().then_some(mark), order: None, big_ints },
            doubt,
        }
    }

    /// By the option, else by the column's own cells, else by weighing all that the file offers.
    fn decimal_mark(&self, column: &SourceColumn) -> Verdict<DecimalMark> {
        use DecimalMark::{Comma, Dot};
        let misfits = |mark| column.stats.numbers.under(mark).misfits.count;
        let verdict = match self.given.decimal {
            Some(given) => return Verdict::Proved(given),
            None if column.stats.numbers.is_mark_open() => self.locale.decimal_mark(column),
            None => Verdict::Proved(if misfits(Comma) < misfits(Dot) { Comma } else { Dot }),
        };
        // One member's `1.5` must not turn another's `1.200`, which that one proves to be 1200, into 1.2.
        let could_misread = column.stats.numbers.differing.any() && misfits(Comma).min(misfits(Dot)) == 0;
        if could_misread { verdict.unless_contradicted(column.clues.marks_alone) } else { verdict }
    }

    fn decide_datetime(&self, column: &SourceColumn, category: Category) -> Inference {
        let (stats, dates, is_given) = (&column.stats, &column.stats.dates, self.given.date_order.is_some());
        // `03/04/24` does not say its century. `45/67/89` is no date at all, and needs no warning.
        let has_short_years = !is_given && dates.short_years.any();
        let is_tidied =
            || matches!(self.date_order(column), Verdict::Proved(order) if vetoes::may_read_short_years(column, order));
        if has_short_years && !is_tidied() {
            let are_dates = DateOrder::ALL.into_iter().any(|order| dates.fit(order));
            return if are_dates { Inference::text(Doubt::Century(dates.short_years)) } else { Inference::TEXT };
        }
        if dates.have_unlikely_years(stats.values()) {
            let first = dates.unlikely_years.first_row().and_then(|row| DateTime::parse(column.example(row)?.trim()));
            let is_a_code = first.is_some_and(|first| first.is_a_code());
            return if is_a_code { Inference::TEXT } else { Inference::text(Doubt::Year(dates.unlikely_years)) };
        }
        if column.clues.are_spans == Some(true) {
            return Inference::text(Doubt::Span(stats.tally(category)));
        }
        let (order, doubt) = match self.date_order(column) {
            Verdict::Proved(order) if has_short_years => (order, Some(Doubt::Century(dates.short_years))),
            Verdict::Proved(order) => (order, dates.unlikely_years.any().then_some(Doubt::Year(dates.unlikely_years))),
            Verdict::Likely(order) => (order, Some(Doubt::Order(dates.differing))),
            Verdict::Level => return Inference::text(Doubt::Order(dates.differing)),
        };
        if !dates.fit(order) {
            return Inference::text(Doubt::Mixed { most: category, odd: dates.misfits[order as usize] });
        }
        let decision = match category {
            Category::Zoned => timed(stats, Type::TimestampTz),
            _ if dates.has_clock => timed(stats, Type::Timestamp),
            _ => Decision::of(Type::Date),
        };
        if decision.kind == Type::Text {
            return Inference::TEXT;
        }
        let order_matters = dates.differing.any() || dates.short_years.any();
        Inference { decision: Decision { order: order_matters.then_some(order), ..decision }, doubt }
    }

    /// By the option, else by the column's own cells, else by weighing all that the file offers.
    fn date_order(&self, column: &SourceColumn) -> Verdict<DateOrder> {
        use DateOrder::{Dmy, Mdy};
        let misfits = |order: DateOrder| column.stats.dates.misfits[order as usize].count;
        let verdict = match self.given.date_order {
            Some(given) => return Verdict::Proved(given),
            None if column.stats.dates.is_order_open() => self.orders.order(column),
            None => Verdict::Proved(if misfits(Mdy) < misfits(Dmy) { Mdy } else { Dmy }),
        };
        let could_misread = column.stats.dates.differing.any() && misfits(Mdy).min(misfits(Dmy)) == 0;
        if could_misread { verdict.unless_contradicted(column.clues.orders_alone) } else { verdict }
    }

    /// The type is given, and the marks are still found. Where they are level, the cells that need them are rejects.
    fn decide_cast(&self, column: &SourceColumn, wanted: CastType) -> Inference {
        let (stats, numbers, dates) = (&column.stats, &column.stats.numbers, &column.stats.dates);
        let (mark, of_mark) = self.decimal_mark(column).settled(Doubt::Number(numbers.differing));
        let (order, of_order) = self.date_order(column).settled(Doubt::Order(dates.differing));
        let order = order.filter(|_| self.given.date_order.is_some() || dates.form < DateForm::ShortYear);
        let under = numbers.under(mark.unwrap_or(DecimalMark::Dot));
        let number = |kind| {
            let big_ints = kind == Type::Int && under.long.any();
            let decision = Decision { kind, decimal: mark.filter(|_| numbers.are_marked()), order: None, big_ints };
            Inference { decision, doubt: of_mark }
        };
        let date = |kind| {
            let order = order.filter(|_| dates.differing.any() || dates.short_years.any());
            Inference { decision: Decision { order, ..Decision::of(kind) }, doubt: of_order }
        };
        let unit = if stats.needs_nanos && !stats.beyond_nanos { Unit::Nanos } else { Unit::Micros };
        let widest = Type::Decimal { precision: WIDE_DECIMAL, scale: under.scale.min(NARROW_DECIMAL.into()) as u8 };
        match wanted {
            CastType::Text => Inference::TEXT,
            CastType::Bool => Inference::of(Decision::of(Type::Bool)),
            CastType::Int => number(Type::Int),
            CastType::Float => number(Type::Float),
            CastType::Decimal => number(decimal(under.magnitude, under.scale).unwrap_or(widest)),
            CastType::Date => date(Type::Date),
            CastType::Time => Inference::of(Decision::of(Type::Time(unit))),
            CastType::Timestamp => date(Type::Timestamp(unit)),
            CastType::TimestampTz => date(Type::TimestampTz(unit)),
        }
    }
}

/// The narrowest decimal that holds so many digits before and after its point.
fn decimal(magnitude: usize, scale: usize) -> Option<Type> {
    let holds_all = |precision: &u8| magnitude + scale <= usize::from(*precision);
    let precision = [NARROW_DECIMAL, WIDE_DECIMAL].into_iter().find(holds_all)?;
    Some(Type::Decimal { precision, scale: scale as u8 })
}

/// Groups that are mostly numbered may have a name or two, which is no mistake.
///
/// ```text
/// district
/// 1
/// At-Large
/// ```
fn has_named_labels(column: &SourceColumn, most: Category, odd: Tally) -> bool {
    let are_whole = most == Category::Number && !column.stats.numbers.under(DecimalMark::Dot).has_fraction;
    let first = odd.first_row().and_then(|row| column.example(row)).unwrap_or_default().trim();
    are_whole
        && !vocabulary::is_placeholder(first)
        && column.name.as_deref().is_some_and(|name| vocabulary::topic(name) == Topic::Label)
}

/// A column of several kinds is text. That is worth a warning only if a few cells have spoilt a typed column.
///
/// ```text
/// warned    quiet
/// 12        12
/// 13        12b          Rooms and sizes mix numbers and words by nature.
/// l4        annex
/// ```
fn mixed(column: &ColumnStats, most: Category, odd: Tally) -> Inference {
    let values = column.values();
    let are_few = odd.count * 2 < values && odd.count <= (values / FEW_IS_ONE_IN).max(ALWAYS_FEW);
    if odd.any() && are_few && most != Category::Word {
        Inference::text(Doubt::Mixed { most, odd })
    } else {
        Inference::TEXT
    }
}

/// Microseconds unless a value needs nanoseconds, and text where 64 bits cannot hold both the range and the digits.
///
/// ```text
/// 2024-03-01T10:20:30.123456789      Nanoseconds reach only to the year 2262,
/// 9999-12-31T00:00:00                so these two together are text.
/// ```
fn timed(column: &ColumnStats, kind: fn(Unit) -> Type) -> Decision {
    match (column.needs_nanos, column.beyond_nanos, column.beyond_micros) {
        (true, false, _) => Decision::of(kind(Unit::Nanos)),
        (false, _, false) => Decision::of(kind(Unit::Micros)),
        _ => Decision::TEXT,
    }
}
